import io
import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import pyvarsel as pv
from pyvarsel.interfaces.cli import main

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

    monkeypatch.setattr("pyvarsel.inputs.files.read.read_table", interrupt)
    assert run(file, FORMULA) == (130, "", "pyvarsel: interrupted\n")


def test_a_closed_pipe_is_quiet(file):
    reader, writer = os.pipe()
    os.close(reader)
    done = command(file, FORMULA, "--method=step", stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.fixture
def claims(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(200, 4)), columns=["a", "b", "c", "exposure"])
    table["n"] = rng.poisson(np.exp(0.8 * table["b"] + table["exposure"]))
    table.to_csv(tmp_path / "claims.csv", index=False)
    flags = [tmp_path / "claims.csv", "n ~ .", "--family", "poisson", "--offset", "exposure"]
    return flags, ("n ~ .", table), {"family": "poisson", "offset": "exposure"}


def test_stability_is_the_function_s(run, claims, tmp_path):
    flags, problem, model = claims
    flags += ["--stability", "--method", "step", "--pairs", 5, "--seed", 3, "--threshold", 0.9]
    expected = pv.stability(pv.step, *problem, pairs=5, seed=3, threshold=0.9, **model)
    assert json.loads(run(*flags, "--json")[1]) == expected.to_dict()
    assert "Selected at 0.9: b\n" in run(*flags, "--plot", tmp_path / "out.png")[1]
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")


def test_split_inference_is_the_function_s(run, claims):
    flags, problem, model = claims
    flags += ["--split-inference", "--splits", 5, "--level", 0.9]
    expected = pv.split_inference(pv.isis_ael, *problem, splits=5, alpha=0.1, **model)
    table = json.loads(run(*flags, "--json")[1])["table"]
    assert table["term"] == ["a", "b", "c"]
    assert table["pvalue"] == pytest.approx(expected["pvalue"].tolist(), rel=1e-6, abs=0)
    assert table["lower"] == [None, pytest.approx(expected["lower"]["b"]), None]
    assert table["lower"][1] < 0.8 < table["upper"][1]
    assert run(*flags)[1].splitlines()[1].startswith("b ")


def test_el_test_is_the_function_s(run, claims):
    flags, problem, model = claims
    flags += ["--el-test", "a", "--el-test", "c", "--likelihood", "euclidean"]
    expected = pv.el_test(*problem, drop=["a", "c"], likelihood="euclidean", **model)
    found = json.loads(run(*flags, "--json")[1])
    assert (found["df"], found["statistic"]) == (2, pytest.approx(expected.statistic))
    assert run(*flags)[1] == f"{expected}\n"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--pairs 5", "--pairs does not apply"),
        ("--stability --splits 5", "--splits does not apply"),
        ("--stability --split-inference", "not allowed with"),
        ("--stability --method all", "--method all"),
        ("--stability --method r2 --family poisson", "--family does not apply"),
        ("--split-inference --plot out.png", "--plot does not apply"),
        ("--split-inference --level 95", "level must"),
        ("--el-test spend --method step", "--method does not apply"),
        ("--el-test spent", "spend"),
    ],
)
def test_an_analysis_refuses_what_it_would_ignore(run, file, flags, cause):
    status, out, err = run(file, FORMULA, *flags.split())
    assert status and not out
    assert cause in err and err.count("\n") == 1


def test_a_saved_model_predicts_a_file(run, file, restaurant, tmp_path):
    model, fit = tmp_path / "model.json", pv.isis_ael(FORMULA, restaurant)
    assert run(file, "--save", model, FORMULA)[1] == fit.summary() + "\n"
    restaurant.loc[2, "spend"] = np.nan
    restaurant[CHOSEN[::-1]].to_csv(new := tmp_path / "new.csv", index=False)
    plain = pd.read_csv(io.StringIO(run(new, "--predict", model)[1]))
    np.testing.assert_allclose(plain["fit"], fit.predict(restaurant), rtol=1e-14)
    bands = run(new, "--predict", model, "--interval", "prediction", "--level", "0.9")[1]
    pd.testing.assert_frame_equal(
        pd.read_csv(io.StringIO(bands)), fit.predict(restaurant, interval="prediction", alpha=0.1)
    )


def test_new_data_may_be_one_column(run, tmp_path, pupils):
    (fit := pv.isis_ael("weight ~ .", pupils)).save(tmp_path / "model.json")
    (tmp_path / "new.csv").write_text("height\n60\nNA\n")
    printed = run(tmp_path / "new.csv", "--predict", tmp_path / "model.json")[1].split()
    assert printed[::2] == ["fit", "NA"]
    assert float(printed[1]) == pytest.approx(fit.coef @ [1, 60])


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([FORMULA, "--predict", "m.json"], 2, "or else"),
        (["--predict", "m.json", "--method", "step"], 1, "does not apply"),
        (["--predict", "m.json", "--level", "0.9"], 1, "without --interval"),
        ([FORMULA, "--interval", "prediction"], 1, "does not apply"),
        ([FORMULA, "--save", "m.json", "--method", "all"], 1, "does not apply"),
        ([FORMULA, "--save", "m.json", "--stability"], 1, "does not apply"),
        ([FORMULA, "--save", "restaurant.csv"], 1, "replace the input"),
        ([FORMULA, "--save", "other.csv"], 1, "must end in .json"),
        (["--predict", "restaurant.csv"], 1, "not a saved selection"),
    ],
)
def test_saving_and_predicting_refuse(run, file, monkeypatch, arguments, status, message):
    monkeypatch.chdir(file.parent)
    found, printed, said = run(file, *arguments)
    assert (found, printed, os.listdir()) == (status, "", [file.name])
    assert message in said
