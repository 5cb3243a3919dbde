import json
import os
import subprocess
import sys

import numpy as np
import pytest

import pyvarsel as pv
from pyvarsel.cli import main

FORMULA, CHOSEN = "turnover ~ .", ["residents", "spend", "distance"]


@pytest.fixture
def file(restaurant, tmp_path):
    restaurant.to_csv(tmp_path / "restaurant.csv", index=False)
    return tmp_path / "restaurant.csv"


@pytest.fixture
def run(capsys):
    def call(*arguments):
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return call


def command(*arguments, flags=(), **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.run([sys.executable, *flags, "-m", "pyvarsel", *arguments], **options)


def imported(*arguments):
    done = command(*arguments, flags=["-X", "importtime"], text=True, check=True)
    return {line.split("|")[-1].strip() for line in done.stderr.splitlines()}


def test_the_report_names_the_selection(run, file):
    status, out, err = run(file, FORMULA)
    assert (status, err) == (0, "")
    assert "turnover ~ residents + spend + distance" in out


def test_start_up_imports_little(file):
    assert "numpy" not in imported("--help")
    modules = imported(file, FORMULA)
    assert "pandas" in modules
    assert not modules & {"statsmodels", "scipy.stats", "sklearn", "matplotlib"}


@pytest.mark.parametrize(
    ("flags", "function", "options"),
    [
        ("--keep income --max-terms 2", "isis_ael", {"keep": "income", "max_terms": 2}),
        (
            "--method sis-ael --algorithm published --criterion aic",
            "sis_ael",
            {"algorithm": "published", "criterion": "aic"},
        ),
        (
            "--method r2 --penalty 0 --weights income",
            "r2_select",
            {"penalty": 0, "weights": "income"},
        ),
        ("--method step --criterion bic", "step", {"k": np.log(25)}),
        ("--method lasso --lam min --seed 3", "lasso", {"lam": "min", "seed": 3}),
    ],
)
def test_json_is_the_python_result(run, file, restaurant, flags, function, options):
    found = json.loads(run(file, FORMULA, "--json", *flags.split())[1])
    fit = getattr(pv, function)(FORMULA, restaurant, **options)
    assert found["selected"] == fit.selected
    assert found["coef"] == pytest.approx(fit.coef.to_dict())
    assert found["path"][fit.criterion] == pytest.approx(fit.to_dict()["path"][fit.criterion])


def test_all_methods(run, file):
    found = json.loads(run(file, FORMULA, "--method", "all", "--json")[1])
    assert list(found) == ["isis-ael", "sis-ael", "r2", "step", "lasso"]
    assert found["r2"]["selected"] == found["step"]["selected"] == CHOSEN
    assert run(file, FORMULA, "--method", "all")[1].split("\n")[0].split() == list(found)


def test_a_method_that_cannot_run_is_left_out_with_a_warning(run, file):
    status, out, err = run(file, "restaurants ~ .", "--method=all", "--family=poisson", "--json")
    assert status == 0 and list(json.loads(out)) == ["isis-ael", "sis-ael", "step", "lasso"]
    assert "pyvarsel: warning: r2 was left out" in err


def test_reading_flags_and_standard_input(restaurant):
    data = restaurant.rename(columns={"turnover": "营业额", "spend": "人均餐费"})
    text = "title\n" + data.to_csv(index=False, sep=";", decimal=",")
    flags = ["--encoding=gbk", "--sep=;", "--decimal=,", "--skip=1", "--method=step", "--json"]
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = command("-", "营业额 ~ .", *flags, input=text.encode("gbk"), env=environment)
    assert json.loads(done.stdout)["selected"] == ["residents", "人均餐费", "distance"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["turnover ~ spent"], "spend"),
        (["turnover ~ (\n"], "error"),
        ([FORMULA, "--method", "best"], "invalid choice"),
        ([FORMULA, "--method", "lasso", "--criterion", "aic"], "--criterion does not apply"),
        ([FORMULA, "--method", "all", "--keep", "nothing"], "nothing"),
        ([FORMULA, "--plot", "picture.doc"], ".png"),
        ([FORMULA, "--plot", "no/such/folder/picture.png"], "cannot write"),
        ([], "FORMULA"),
    ],
)
def test_bad_input_gets_one_line(run, file, arguments, cause):
    status, out, err = run(file, *arguments)
    assert status != 0 and out == "" and err.count("\n") == 1
    assert cause in err and "unexpected" not in err


def test_a_missing_file_is_named(run, tmp_path):
    status, _, err = run(tmp_path / "absent.csv", FORMULA)
    assert status == 1 and "absent.csv" in err


@pytest.mark.parametrize("method", ["step", "all"])
def test_plot_writes_one_whole_file(run, file, method):
    target = file.with_name("out.png")
    assert run(file, FORMULA, "--method", method, "--plot", target)[0] == 0
    assert target.read_bytes().startswith(b"\x89PNG")
    assert {*file.parent.iterdir()} == {file, target}


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_plot_never_replaces_the_input(run, file, link):
    before, target = file.read_bytes(), file.with_name("out.png")
    link(file, target)
    status, _, err = run(file, FORMULA, "--plot", target)
    assert status == 1 and "replace the input" in err and file.read_bytes() == before


def test_an_interrupted_plot_leaves_the_old_one(run, file, monkeypatch):
    def interrupt(self, path, **_):
        path.write_bytes(b"half")
        raise KeyboardInterrupt

    target = file.with_name("out.png")
    target.write_bytes(b"old")
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", interrupt)
    assert run(file, FORMULA, "--plot", target) == (130, "", "pyvarsel: interrupted\n")
    assert target.read_bytes() == b"old" and {*file.parent.iterdir()} == {file, target}


def test_a_wrapped_interrupt_is_an_interrupt(run, file, monkeypatch):
    def interrupt(*_):
        raise RuntimeError from KeyboardInterrupt()

    monkeypatch.setattr("pyvarsel.inputs.files.read_table", interrupt)
    assert run(file, FORMULA) == (130, "", "pyvarsel: interrupted\n")


def test_a_closed_pipe_is_quiet(file):
    reader, writer = os.pipe()
    os.close(reader)
    done = command(file, FORMULA, "--method=step", stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")
