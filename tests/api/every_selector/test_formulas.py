"""Awkward formulas and names, through every selector."""

import builtins
import sys

import numpy as np
import pytest

import pyvarsel as pv
from tests.api.every_selector.checks import (
    assert_finds,
    assert_refits,
    assert_same,
    every_selector,
    noise,
    wide,
)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@every_selector
def test_twenty_thousand_columns(select, rng):
    X = noise(rng, 30, 20_000)
    y, limit = 5 * X.x7.to_numpy() + rng.normal(size=30), sys.getrecursionlimit()
    expected, frame = select(X.to_numpy(), y, **wide(select)), X.assign(y=y)
    assert "x7" in expected.selected
    assert_same(select("y ~ .", frame, **wide(select)), expected)
    assert_same(select("y ~ . - id", frame.assign(id=y), **wide(select)), expected)
    assert_same(select("y ~ " + " + ".join(X), frame, **wide(select)), expected)
    assert sys.getrecursionlimit() == limit


@every_selector
def test_unusual_names(select, rng):
    names = ["blood.pressure", "HLA-A", "1007_s_at", "900 nm", "lambda", "C", "Q", "Intercept"]
    names += ["体重（kg）", "µg", "x", "x.T"]
    frame = noise(rng, 200, names)
    frame["y"] = frame @ np.arange(1, 13) + 0.1 * rng.normal(size=200)
    for right in ".", " + ".join(f"`{name}`" for name in names):
        fit = select(f"y ~ {right}", frame)
        assert fit.selected == names
        assert list(fit.coef.index) == ["Intercept", *names[:7], "`Intercept`", *names[8:]]
        assert list(fit.coef[1:]) == pytest.approx(range(1, 13), abs=0.5)
        assert_refits(fit, frame)


@every_selector
def test_rs_meaning_of_powers_and_functions(select, rng):
    frame = noise(rng, 300, "abu").assign(
        k=rng.integers(-3, 4, 300), g=rng.integers(0, 3, 300), x=rng.lognormal(size=300)
    )
    parts = [frame.k**2, np.log(frame.x), np.sqrt(frame.x), 2 * (frame.g == 1), frame.u**2]
    frame["y"] = sum(parts) + frame.a + frame.b + frame.a * frame.b + 0.01 * rng.normal(size=300)
    fit = select("y ~ I(k^2) + (a + b)^2 + log(x) + sqrt(x) + factor(g) + poly(u, 2)", frame)
    terms = ["a", "b", "poly(u, 2)", "I(k^2)", "factor(g)", "log(x)", "sqrt(x)", "a:b"]
    assert fit.selected == terms
    assert list(fit.coef[fit.coef.index.intersection(terms)]) == pytest.approx([1] * 6, abs=0.15)
    assert_refits(fit, frame)


@every_selector
def test_a_transformed_response_is_no_predictor(select, data):
    fit = select("log(y) ~ .", data.assign(y=np.exp(data.y)))
    assert_same(fit, select("y ~ .", data))
    assert fit.formula.startswith("log(y) ~ ")


@every_selector
def test_an_interaction_brings_its_margins(select, rng):
    frame = noise(rng, 100, "abc")
    fit = select("y ~ a*b + c", frame.assign(y=4 * frame.a * frame.b + rng.normal(size=100)))
    assert_finds(fit, ["a:b"] if select.name == "lasso" else ["a", "b", "a:b"])


@every_selector
def test_no_intercept_in_any_stage(select, rng):
    # The column `a` is worth having only as a stand-in for the intercept.
    frame = noise(rng, 80, "ab")
    frame = frame.assign(a=1 + 0.1 * frame.a, y=5 + 2 * frame.b + 0.5 * rng.normal(size=80))
    fit = select("y ~ a + b - 1", frame)
    assert list(fit.coef.index) == ["a", "b"]
    assert list(fit.predict(0 * frame[:1])) == [0]
    assert fit.formula == "y ~ a + b - 1"
    if select.name != "lasso":
        np.testing.assert_allclose(fit.coef, np.linalg.lstsq(frame[["a", "b"]], frame.y)[0])


@every_selector
@pytest.mark.parametrize("term", ["heigth", "log(heigth)", "I(age * heigth)"])
def test_a_misspelt_name_never_finds_the_callers_variable(select, pupils, term):
    heigth = pupils.height  # noqa: F841
    with pytest.raises(pv.FormulaError, match="did you mean 'height'"):
        select(f"weight ~ {term}", pupils)


@every_selector
def test_keep_matches_whole_names(select, rng):
    X = noise(rng, 60, [*(f"x{j}" for j in range(90)), "a.b", "aXb", "age"])
    y = 4 * X.x50.to_numpy() + rng.normal(size=60)
    fit = select(X, y, keep=["x1", "a.b"], **wide(select))
    assert_finds(fit, ["x1", "x50", "a.b"])
    assert select(X, y, **wide(select) | {"keep": ["x1", "a.b"], "max_terms": 2}).selected == [
        "x1",
        "a.b",
    ]
    assert_finds(select(X, y, keep="age", **wide(select)), ["x50", "age"])
    with pytest.raises(pv.FormulaError, match="'x99'"):
        select(X, y, keep=["x99"])


@every_selector
def test_names_that_are_code_or_markup_stay_text(select, rng):
    code = "setattr(__import__('builtins'), 'pyvarsel_ran_a_name', 1)"
    names = [code, f"` + {code} + `", 'stop("ran")', "<script>alert(1)</script>"]
    frame = noise(rng, 60, names)
    frame["y"] = frame.sum(axis=1) + 0.1 * rng.normal(size=60)
    fit = select("y ~ .", frame)
    assert fit.selected == names
    assert_refits(fit, frame)
    assert np.isfinite(fit.predict(frame)).all()
    assert "<script>" not in fit._repr_html_()
    assert "&lt;script&gt;" in fit._repr_html_()
    assert not hasattr(builtins, "pyvarsel_ran_a_name")
