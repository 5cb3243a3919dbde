"""Awkward data, through every selector."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest

import pyvarsel as pv
from tests.api.every_selector.checks import (
    all_but_lasso,
    assert_finds,
    assert_same,
    every_selector,
    noise,
    wide,
)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@every_selector
@pytest.mark.parametrize("unit", [1, 1e-9])
def test_constant_and_nearly_constant_columns(select, rng, unit):
    X = noise(rng, 40, 60).assign(x0=0.0, x1=0.1, x2=np.eye(40)[3])
    y = 3 * X.x5 + rng.normal(size=40)
    fit = select(X.assign(x5=X.x5 * unit), y.to_numpy(), **wide(select))
    assert_finds(fit, ["x5"])
    assert not {"x0", "x1"} & set(fit.selected)
    assert np.isfinite(fit.coef).all()
    assert any("onstant" in note and "x0" in note and "x1" in note for note in fit.notes)


def test_constant_columns_are_never_ranked(rng):
    X = noise(rng, 40, 60).assign(x0=0.0, x1=0.1)
    ranking = pv.screen(X, 3 * X.x5.to_numpy() + rng.normal(size=40))
    terms = list(ranking.get("term", ranking.index))
    assert terms[0] == "x5"
    assert not {"x0", "x1"} & set(terms)


@every_selector
@pytest.mark.parametrize(("shift", "unit"), [(1e8, 1), (0, 1e-12), (0, 1e12)])
def test_shifts_and_scales_change_nothing(select, data, shift, unit):
    moved = data.assign(b=data.b + shift, y=data.y * unit)
    assert select("y ~ .", moved).selected == select("y ~ .", data).selected


@every_selector
def test_duplicate_columns(select, rng):
    X = noise(rng, 200, "abc")
    X.insert(1, "a2", X.a)
    e = rng.normal(size=200)
    fit = select("y ~ .", X.assign(y=X.b + e))
    assert_finds(fit, ["b"])
    assert fit.coef["b"] == pytest.approx(1, abs=0.4)
    fit = select("y ~ .", X.assign(y=X.a + e))
    assert_finds(fit, ["a"])
    assert "a2" not in fit.selected
    assert any("a2" in note and "uplicate" in note for note in fit.notes)


@every_selector
def test_an_exact_response(select, rng):
    X = noise(rng, 50, 6)
    assert select("y ~ .", X.assign(y=1 + 2 * X.x1 - 3 * X.x4)).selected == ["x1", "x4"]


@every_selector
def test_a_constant_response_and_three_rows_are_refused(select, data):
    with pytest.raises(pv.DataError, match="constant"):
        select("y ~ .", data.assign(y=0.1))
    with pytest.raises(pv.DataError, match="rows"):
        select("y ~ b", data[:3])


@every_selector
@pytest.mark.parametrize("p", [4, 150])
def test_responses_with_many_ties(select, rng, p):
    X = noise(rng, 100, p)
    latent = 3 * X.x1 + rng.normal(size=100)
    for y in np.maximum(latent - latent.quantile(0.7), 0), np.digitize(latent, [-1, 1]):
        fit = select("y ~ .", X.assign(y=y), **wide(select))
        assert "x1" in fit.selected
        assert np.isfinite(fit.coef).all()


@every_selector
def test_one_predictor_and_one_new_row(select, data):
    for fit in select("y ~ b", data), select(data[["b"]], data.y):
        assert fit.selected == ["b"]
        assert list(fit.predict(data[:1])) == pytest.approx([fit.coef @ [1, data.b[0]]])
    fit = select(data.b.to_numpy(), data.y.to_numpy())
    assert fit.predict(np.array([[1.0]])).shape == (1,)


@every_selector
def test_an_empty_model(select, data):
    from matplotlib import pyplot

    Z = np.column_stack([np.ones(60), data[["a", "c"]]])
    data["y"] = 5 + data.y - Z @ np.linalg.lstsq(Z, data.y)[0] + 1e-3 * data.a
    fit = select("y ~ a + c", data)
    assert (fit.selected, fit.formula, list(fit.coef.index)) == ([], "y ~ 1", ["Intercept"])
    assert list(fit.predict(data[:2])) == pytest.approx([data.y.mean()] * 2)
    assert "Intercept" in str(fit.summary())
    assert json.loads(json.dumps(fit.to_dict(), allow_nan=False))["selected"] == []
    assert len(fit.tidy()) == 1
    pyplot.close(fit.plot())


@every_selector
def test_rows_of_weight_zero_count_for_nothing(select, rng, data):
    padding = noise(rng, 200, "abc").assign(y=1000.0, w=0)
    both = pd.concat([data[:50].assign(w=1), padding], ignore_index=True)
    fit = select("y ~ .", both, weights="w")
    assert_same(fit, select("y ~ .", data[:50]))
    assert (fit.nobs, fit.rows.tolist()) == (50, [True] * 50 + [False] * 200)


@all_but_lasso
@pytest.mark.parametrize("levels", ["pqrst", "rpqst", "ZpqYrst"])
def test_a_factor_enters_whole(select, rng, levels):
    g = np.tile(list("pqrst"), 30)
    frame = noise(rng, 150, "ab").assign(y=2 * (g == "r") + rng.normal(size=150))
    fit = select("y ~ .", frame.assign(g=pd.Categorical(g, categories=list(levels))))
    assert_finds(fit, ["g"])
    assert fit.coef.index.str.startswith("g[T.").sum() == 4
    assert fit.to_statsmodels().df_resid == 150 - 4 - len(fit.selected)
    np.testing.assert_allclose(
        fit.predict(frame.assign(g=g)),
        select("y ~ .", frame.assign(g=g)).predict(frame.assign(g=g)),
    )


def test_the_lasso_works_on_a_factors_columns(rng):
    g = np.tile(list("pqrst"), 30)
    fit = pv.lasso("y ~ g", {"g": g, "y": 2 * (g == "r") + rng.normal(size=150)})
    assert fit.selected == ["g"]
    assert list(fit.coef[fit.coef != 0].index) == ["Intercept", "g[T.r]"]


@every_selector
def test_a_large_factor_with_large_effects(select, rng):
    codes = np.arange(100) % 15
    y = 10 * rng.normal(size=15)[codes] + rng.normal(size=100)
    assert_finds(
        select("y ~ .", noise(rng, 100, "abc").assign(g=[f"g{k}" for k in codes], y=y)), ["g"]
    )


@every_selector
def test_an_identifier_is_left_out(select, pupils):
    fit = select("weight ~ .", pupils)
    assert_same(fit, select("weight ~ sex + age + height", pupils))
    assert "'name' was left out as an identifier" in " ".join(str(fit.summary()).split())


@every_selector
@pytest.mark.parametrize("backend", ["numpy_nullable", "pyarrow", "object"])
def test_stored_types_are_read_as_their_values(select, rng, backend):
    if backend == "pyarrow":
        pytest.importorskip("pyarrow")
    plain = pd.DataFrame(
        {"k": rng.integers(0, 9, 80), "t": rng.random(80) < 0.5, "g": rng.choice(["u", "v"], 80)}
    )
    plain["y"] = plain.k + 4 * plain.t - 4 * (plain.g == "v") + rng.normal(size=80)
    stored = (
        plain.astype(object) if backend == "object" else plain.convert_dtypes(dtype_backend=backend)
    )
    stored.loc[0, "k"] = stored.loc[1, "t"] = stored.loc[2, "g"] = pd.NA
    fit = select("y ~ .", stored)
    assert list(fit.coef.index) == ["Intercept", "k", "t[T.True]", "g[T.v]"]
    assert_same(fit, select("y ~ .", plain[3:]))


@every_selector
def test_small_integers_do_not_overflow(select, rng):
    frame = pd.DataFrame(rng.integers(-120, 120, (80, 2)).astype(float), columns=["j", "k"])
    frame["y"] = frame.k**2 + frame.j * frame.k + 100 * rng.normal(size=80)
    fit = select("y ~ I(k^2) + j:k", frame.astype({"j": "int8", "k": "int8"}))
    assert_same(fit, select("y ~ I(k^2) + j:k", frame))
    assert list(fit.coef[1:]) == pytest.approx([1, 1], abs=0.1)


@every_selector
@pytest.mark.parametrize("value", ["n/a", "<0.5", np.inf])
def test_a_bad_value_is_named(select, data, value):
    data["c"] = [*data.c[:7], value, *data.c[8:]]
    for call in ("y ~ .", data), (data.drop(columns="y"), data.y):
        with pytest.raises(pv.DataError, match=f"'c' .*{value}.* in row 8"):
            select(*call)


@every_selector
def test_unclear_dates_and_duplicate_names_are_refused(select, data):
    with pytest.raises(pv.DataError, match=r"'day' holds dates.*01/01/2024"):
        select(
            "y ~ .", data.assign(day=pd.date_range("2024-01-01", periods=60).strftime("%d/%m/%Y"))
        )
    with pytest.raises(pv.DataError, match="duplicate column names: 'a'"):
        select("y ~ .", data.set_axis(list("abay"), axis=1))


@every_selector
def test_missing_values_fix_one_set_of_rows(select, data):
    data.loc[1, "a"] = data.loc[2, "c"] = data.loc[3, "y"] = np.nan
    fit = select("y ~ .", data)
    assert_same(fit, select("y ~ .", data.dropna()))
    assert (fit.nobs, np.flatnonzero(~fit.rows).tolist()) == (57, [1, 2, 3])
    assert "3 rows were dropped" in str(fit.summary())
    with pytest.raises(pv.DataError, match="'y' has a missing value in row 4"):
        select("y ~ .", data, missing="raise")


@every_selector
def test_too_few_complete_rows(select, data):
    data.loc[:29, "a"] = data.loc[32:, "c"] = np.nan
    with pytest.raises(pv.DataError, match=r"""'a', 'c'.*missing="mean\""""):
        select("y ~ .", data)
    assert_same(select("y ~ .", data, missing="mean"), select("y ~ .", data.fillna(data.mean())))


@every_selector
def test_x_and_y_must_pair_up(select, data):
    X = data.drop(columns="y")
    with pytest.raises(pv.DataError, match="60 rows; got 59"):
        select(X.to_numpy(), data.y.to_numpy()[1:])
    with pytest.raises(pv.DataError, match="index"):
        select(X, data.y.sort_values())
    with pytest.raises(pv.DataError, match="index"):
        select("y ~ .", data, weights=data.y.abs().sort_values())


@every_selector
def test_prediction_matches_by_name(select, rng, data):
    data["g"] = rng.choice(["u", "v"], 60)
    data["y"] += 4 * (data.g == "v")
    fit = select("y ~ .", data)
    assert {"b", "g"} <= set(fit.selected)
    expected = np.asarray(fit.predict(data))
    new = data[fit.selected[::-1]].assign(extra="text")
    np.testing.assert_array_equal(fit.predict(new), expected)
    new.loc[1, "b"], new.loc[2, "g"] = np.nan, None
    np.testing.assert_allclose(fit.predict(new), np.where(new.isna().any(axis=1), np.nan, expected))
    with pytest.raises(pv.DataError, match="'g' has the level 'w'"):
        fit.predict(new.assign(g="w"))
    with pytest.raises(pv.InputError, match="no column 'b'"):
        fit.predict(new.drop(columns="b"))


@every_selector
def test_fits_change_nothing_repeat_and_pickle(select, data):
    data.loc[0, "a"] = np.nan
    before, X = data.copy(), data.to_numpy(copy=True)
    fit = select("y ~ a + poly(b, 2) + center(c)", data, missing="mean")
    select(X[:, :3], X[:, 3], missing="mean")
    pd.testing.assert_frame_equal(data, before)
    np.testing.assert_array_equal(X, before)
    assert fit.to_dict() == select("y ~ a + poly(b, 2) + center(c)", data, missing="mean").to_dict()
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(fit)).predict(data), fit.predict(data))
