import io
import json

import numpy as np
import pandas as pd
import pytest

import pyvarsel as pv
from pyvarsel.interfaces.cli import main


@pytest.fixture
def command(tmp_path):
    pv.datasets.load("restaurant").to_csv(tmp_path / "data.csv", index=False)
    return [str(tmp_path / "data.csv"), "turnover ~ .", "--method", "average"]


def test_the_command_averages_saves_and_predicts(command, tmp_path, capsys):
    data, model, picture = pd.read_csv(command[0]), str(tmp_path / "m.json"), tmp_path / "p.png"
    avg = pv.model_average("turnover ~ .", data, seed=3, robust=False)
    more = ["--seed", "3", "--no-robust", "--json", "--save", model, "--plot", str(picture)]
    assert main([*command, *more]) == 0
    assert json.loads(capsys.readouterr().out) == avg.to_dict() and picture.exists()
    assert main([command[0], "--predict", model, "--interval", "prediction"]) == 0
    printed = pd.read_csv(io.StringIO(capsys.readouterr().out))
    np.testing.assert_allclose(printed, avg.predict(data, interval="prediction"))


@pytest.mark.parametrize("option", [["--trace"], ["--stability"], ["--criterion", "aic"]])
def test_options_of_the_selectors_are_refused(command, option, capsys):
    assert main([*command, *option]) == 1
    assert f"{option[0]} does not apply to --method average" in capsys.readouterr().err
