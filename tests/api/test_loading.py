import json
import math
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal, assert_series_equal

import pyvarsel as pv

STORED = Path(__file__).parents[1] / "reference" / "stored"
KNOTS = np.array([-0.5, 0.5])


def cube(x):
    return x**3


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(150, 3)), columns=["a", "b", "c d"])
    frame = frame.assign(
        g=rng.choice(["u", "v", "ü"], 150), k=rng.integers(1, 4, 150), t=rng.uniform(1, 3, 150)
    )
    return frame.assign(
        y=rng.poisson(frame.t * np.exp(frame.a / 2)), on=frame.b > 0, bin=pd.cut(frame.a, 3)
    )


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


def edited(path, change):
    stored = json.loads(path.read_text())
    change(stored)
    path.write_text(json.dumps(stored))
    return path


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_another_process_predicts_the_same(data, path, family):
    fit = pv.step(
        "y ~ g * a + poly(b, 2) + bs(`c d`, df=5) + offset(log(t))", data, k=0, family=family
    )
    fit.save(path)
    new = data.drop(columns="bin").iloc[:7]
    new.to_pickle(path.with_suffix(".pkl"))
    code = (
        "import sys, json, pandas, pyvarsel; new = pandas.read_pickle(sys.argv[2]);"
        "print(pyvarsel.load(sys.argv[1]).predict(new, interval='confidence').values.tolist())"
    )
    printed = subprocess.check_output([sys.executable, "-c", code, path, path.with_suffix(".pkl")])
    assert len(fit.selected) == 5
    assert_allclose(json.loads(printed), fit.predict(new, interval="confidence"), rtol=1e-12)
    assert_allclose(np.array(json.loads(printed))[:, 0], fit.predict()[:7], rtol=1e-12)


@pytest.mark.parametrize(
    "right",
    [
        "1",
        "0",
        "0 + g + a:g",
        "C(g, Sum) * on + factor(k) + bin",
        "relevel(g, 'v') + C(k, Poly)",
        "scale(a) + center(b) + standardize(t) + poly(k, 2, raw=TRUE)",
        "cr(a, df=4, constraints='center') + cc(b, df=3)",
        "te(cr(a, df=3), cr(b, df=3), constraints='center')",
        "bs(a, knots=KNOTS, degree=2) + I(t^-2)",
        "I(a - a.mean()) + I(t / np.max(t)) + I((b - b.min())^2)",
        "np.arctan(a * math.pi) + ifelse(a > 0 & b < 1, t, 0) + b.clip(-1, 1) + round(t)",
        "I(g == 'u') + k.isin([1, 2]) + I((a > 0).astype(float))",
        "a + I(2 * a)",
    ],
)
def test_a_loaded_model_is_the_model(data, path, right):
    assert math.pi  # the formulas take it from here
    fit = pv.step(f"y ~ {right}", data, keep=None, k=0, weights="t")
    fit.save(path)
    loaded = pickle.loads(pickle.dumps(pv.load(path)))
    assert_allclose(loaded.predict(data.iloc[[3]]), fit.predict()[[3]], rtol=1e-10)
    assert_allclose(loaded.predict(data), fit.predict(data), rtol=1e-12)
    assert loaded.summary(trace=True) == fit.summary(trace=True)
    assert loaded.to_dict() == fit.to_dict()
    assert_frame_equal(loaded.tidy(conf_int=True), fit.tidy(conf_int=True))
    loaded.save(again := path.with_name("again.json"))
    assert again.read_text() == path.read_text()


@pytest.mark.parametrize("name", ["isis_ael", "sis_ael", "r2_select", "step", "lasso"])
def test_every_selector_on_a_matrix(name, path):
    drawn = pv.simulate("note", p=30)
    drawn.X[4, 2] = np.nan
    fit = getattr(pv, name)(drawn.X, drawn.y)
    fit.save(path)
    loaded = pv.load(path)
    assert_allclose(loaded.predict(drawn.X), fit.predict(drawn.X))
    assert (loaded.rows == fit.rows).all() and repr(loaded) == repr(fit)
    assert_frame_equal(loaded.path, fit.path)
    assert_series_equal(loaded.glance(), fit.glance())
    assert loaded.plot().axes
    assert pv.compare(loaded, fit).T.nunique().max() == 1


def test_quasi_poisson_tests_and_rivals_are_kept(path):
    drawn = pv.simulate("overdispersed", n=80, p=8, k=2, rho=0.95)
    fit = pv.isis_ael(drawn.X, drawn.y, family="poisson")
    fit.save(path)
    assert any(fit.rivals.values()) and "quasipoisson" in fit.summary()
    assert pv.load(path).rivals == fit.rivals
    assert_frame_equal(pv.load(path).tidy(), fit.tidy())


def test_the_file_holds_no_rows(data, path):
    pv.step("t ~ poly(a, 2) + scale(b) + g", data, k=0).save(path)
    text = path.read_text()
    assert not any(f"{value:.12f}"[:-2] in text for value in data[["a", "b", "t"]].to_numpy().flat)
    loaded = pv.load(path)
    for needs_rows in loaded.predict, loaded.to_statsmodels, lambda: loaded.plot("residuals"):
        with pytest.raises(pv.OptionError, match="holds none"):
            needs_rows()


def test_an_own_function_must_be_passed(data, path):
    fit = pv.step("y ~ cube(a)", data, k=0)
    fit.save(path)
    with pytest.raises(pv.FormulaError, match=r"'cube'.*pass it to load"):
        pv.load(path)
    for functions in [cube], {"cube": cube}:
        assert_allclose(pv.load(path, functions=functions).predict(data), fit.predict())


@pytest.mark.parametrize("term", ["a.apply(lambda x: x * 2)", "a.rank()"])
def test_what_cannot_be_loaded_is_not_saved(data, path, term):
    path.write_text("earlier")
    with pytest.raises(pv.FormulaError, match="compute it as a column"):
        pv.step(f"y ~ {term}", data, k=0).save(path)
    assert path.read_text() == "earlier"


def test_a_failed_write_leaves_the_old_file(data, path, monkeypatch):
    fit = pv.step("y ~ a", data)
    path.write_text("earlier")
    path.chmod(0o600)
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", lambda _: os.stat("no such file"))
        with pytest.raises(OSError):
            fit.save(path)
    assert path.read_text() == "earlier" and list(path.parent.iterdir()) == [path]
    fit.save(path)
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "code",
    [
        "__import__('os').getcwd()",
        "_column0.__class__",
        "_column0.to_csv('written')",
        "np.load('file')",
        "eval('1')",
        "(lambda: 1)()",
        "[x for x in _column0]",
        "_column0.map(open)",
        "log(**{'x': _column0})",
        "1 << 10000000000",
    ],
)
def test_a_file_is_never_code(data, path, code):
    pv.step("y ~ log(t)", data, k=0).save(path)
    edited(path, lambda stored: stored["model"]["terms"][0][0].update(code=code))
    with pytest.raises(pv.DataError, match="not allowed"):
        pv.load(path)


@pytest.mark.parametrize(
    "code", ["9 ** 9 ** 9 ** 9", "'a' * 10000000000000", "np.multiply('a', 10000000000000)"]
)
def test_stored_arithmetic_is_on_numbers(data, path, code):
    pv.step("y ~ log(t)", data, k=0).save(path)
    edited(path, lambda stored: stored["model"]["terms"][0][0].update(code=code))
    with pytest.raises(pv.FormulaError, match=r"log\(t\)"):
        pv.load(path).predict(data)


def test_damage_is_named(data, path):
    pv.step("y ~ g + poly(a, 2)", data, k=0).save(path)
    whole = path.read_text()
    texts = ["", "[]", "null", whole[: len(whole) // 2], "[" * 100_000, whole.replace('"v"', '"w"')]
    texts += [
        json.dumps(json.loads(whole) | {key: 1.5})
        for key in json.loads(whole).keys() - {"format", "version", "needs_offset", "test_df"}
    ]
    for text in texts:
        path.write_text(text)
        with pytest.raises(pv.DataError, match="damaged"):
            pv.load(path)
    path.write_text(whole)
    with pytest.raises(pv.DataError, match="disagree"):
        pv.load(edited(path, lambda stored: stored["coef"].update(Intercept=1)))
    with pytest.raises(pv.DataError, match=r"format 99.*upgrade"):
        pv.load(edited(path, lambda stored: stored.update(format=99)))


@pytest.mark.parametrize("file", sorted(STORED.glob("*.json")), ids=lambda file: file.stem)
def test_format_1_opens_whole(file):
    stored, fit = json.loads(file.read_text()), pv.load(file)
    for (
        key
    ) in "method family response formula selected positions nobs n_candidates details".split():  # noqa: SIM905
        assert getattr(fit, key) == stored[key]
    assert (list(fit.notes), fit.coef.to_dict()) == (stored["notes"], stored["coef"])
    assert fit.glance().to_dict() == stored["glance"]
    for table, key in (fit.tidy(), "tidy"), (fit.path, "path"), (fit.scores, "scores"):
        expected = pd.DataFrame(stored[key]).fillna(np.nan).infer_objects()
        assert_frame_equal(table, expected, check_dtype=False, rtol=1e-13, atol=0)
    assert fit.to_dict() == stored
    assert stored["formula"] in fit.summary()


@pytest.mark.parametrize("name", ["isis_restaurant", "lasso_restaurant", "binomial_class"])
def test_format_1_predicts_from_plain_columns(name, restaurant, pupils):
    data, fit = (pupils if "class" in name else restaurant), pv.load(STORED / f"{name}.json")
    linear = fit.coef["Intercept"] + data[fit.selected] @ fit.coef[fit.selected]
    assert_allclose(fit.predict(data, which="linear"), linear)
    assert fit.predict(data).mean() == pytest.approx(
        (data.sex == "M" if "class" in name else data.turnover).mean()
    )


def test_a_dict_predicts_only_what_it_describes(data, pupils, path):
    with pytest.raises(pv.OptionError, match="cannot predict"):
        pv.load(STORED / "step_class.json").predict(pupils)
    path.write_text(json.dumps(pv.step("y ~ a", data, offset=data.b).to_dict()))
    with pytest.raises(pv.DataError, match="needs offset"):
        pv.load(path).predict(data)
