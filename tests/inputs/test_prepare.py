import pickle
import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from pyvarsel import DataError, FormulaError, OptionError
from pyvarsel.inputs.prepare import prepare
from pyvarsel.interfaces.r import _prepare

RNG = np.random.default_rng(0)
X, y = RNG.normal(size=(20, 3)), RNG.normal(size=20)
FRAME = pd.DataFrame(X, columns=["x0", "x1", "x2"])


def columns(prepared):
    return prepared.problem.matrix(range(len(prepared.terms)))[:, 1:]


@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        np.ma.masked_invalid,
        sparse.coo_array,
        sparse.csr_matrix,
        lambda X: X.astype(object),
        lambda X: X.astype(">f8"),
        lambda X: FRAME,
        lambda X: FRAME.to_dict("list"),
        lambda X: FRAME.to_records(index=False),
        lambda X: FRAME.convert_dtypes(),
        lambda X: pytest.importorskip("polars").DataFrame(FRAME.to_dict("list")),
        lambda X: pytest.importorskip("pyarrow").table(FRAME.to_dict("list")),
        lambda X: pytest.importorskip("dask.array").from_array(X, chunks=(7, 2)),
    ],
)
def test_every_container_gives_the_same_design_and_serves_as_new_data(convert):
    prepared = prepare(convert(X), y)
    assert list(prepared.terms) == ["x0", "x1", "x2"]
    np.testing.assert_array_equal(columns(prepared), X)
    np.testing.assert_array_equal(prepared.encoder([2])(convert(X))[0][:, 1], X[:, 2])


def test_polars_keeps_its_types_and_nulls():
    pl = pytest.importorskip("polars")
    table = pl.DataFrame(
        {
            "y": y,
            "k": [None, *range(19)],
            "g": ["a", "b"] * 10,
            "t": [True, None, *(y[2:] > 0).tolist()],
        }
    )
    prepared = prepare("y ~ .", table)
    assert prepared.labels([0, 1, 2]) == ["Intercept", "k", "g[T.b]", "t[T.True]"]
    assert prepared.rows.tolist() == [False, False] + [True] * 18


@pytest.mark.parametrize("how", ["assign", "insert", "concat", "matrix", "gap", "filled"])
def test_wide_data_is_not_copied(how):
    wide, response = np.random.default_rng(0).normal(size=(1000, 4000)), np.arange(1000.0)
    wide[0, 0] = np.nan if how in ("gap", "filled") else 0
    call = "y ~ .", pd.DataFrame(wide).assign(y=response)
    if how == "insert":
        call[1].insert(100, "y", call[1].pop("y"))
    elif how == "concat":
        call = "y ~ .", pd.concat([pd.Series(response, name="y"), pd.DataFrame(wide)], axis=1)
    elif how == "matrix":
        call = wide, response
    missing = "mean" if how == "filled" else "drop"
    prepare(*call, missing=missing)  # compiles
    tracemalloc.start()
    prepared = prepare(*call, missing=missing)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < wide.nbytes / 4
    np.testing.assert_array_equal(prepared.problem.matrix([200])[:, 1], wide[prepared.rows, 200])
    assert len(pickle.dumps(prepared.encoder([200]))) < 2000


@pytest.mark.parametrize(
    "values",
    [
        np.arange(20).astype(object),
        [f" {i} " for i in range(20)],
        [Decimal(i) for i in range(20)],
        pd.array(range(20), dtype="UInt8"),
        np.arange(20, dtype=np.float16),
    ],
)
def test_numbers_are_numbers_however_stored(values):
    prepared = prepare("y ~ .", pd.DataFrame({"y": y, "v": values}))
    np.testing.assert_array_equal(columns(prepared)[:, 0], np.arange(20))


@pytest.mark.parametrize(
    "form",
    [
        "{},5",
        "${}",
        "{}%",
        "{:02}/01/2024",
        "{} Jul 2002",
        "July {}, 2002",
        "{:02}jul2002",
        "1 {:03}",
    ],
)
def test_dressed_numbers_and_dates_are_neither_levels_nor_identifiers(form):
    frame = FRAME.assign(y=y, v=[form.format(i // 2 + 1) for i in range(20)])
    with pytest.raises(DataError, match=r"'v' .* in row 1 "):
        prepare("y ~ .", frame)
    assert len(prepare("y ~ . - v", frame).terms) == 3
    assert prepare("y ~ factor(v)", frame).problem.columns.store.shape == (20, 9)


@pytest.mark.parametrize("name", ["id", "Unnamed: 0", "序号"])
def test_row_numbers_enter_only_if_named(name):
    frame = FRAME.assign(y=y, time=range(20), **{name: range(1, 21)})
    assert list(prepare("y ~ .", frame).terms) == ["x0", "x1", "x2", "time"]
    assert list(prepare(f"y ~ `{name}`", frame).terms) == [name]


def test_what_reticulate_sends():
    counts = np.asfortranarray(np.arange(60, dtype=np.int32).reshape(20, 3))
    counts[4, 1] = -(2**31)
    counts.flags.writeable = False
    response = [-(2**31), *range(19)]
    for first in counts, pd.DataFrame(counts):
        prepared = prepare(first, response, max_terms=2.0)
        assert np.flatnonzero(~prepared.rows).tolist() == [0, 4]
    scaled = prepare("y ~ z", {"y": y, "z": X[:, :1]}, keep="z", weights=np.ones((20, 1)))
    np.testing.assert_array_equal(columns(scaled), X[:, :1])


def test_means_fill_predictors_but_never_the_response():
    frame = pd.DataFrame({"y": [1, 2, 3, 5, 4, np.nan], "x": [np.nan, 1, 2, 3, 4, 100]})
    frame = frame.assign(g=["a", "b", None, "b", "b", "c"], c=[0.1, 0.1, np.nan, 0.1, 0.1, 0.1])
    prepared = prepare("y ~ .", frame, weights=[1, 1, 1, 1, 5, 1], missing="mean")
    expected = [[26 / 8, 1, 2, 3, 4], [0, 1, 7 / 8, 1, 1], [0.1] * 5]
    np.testing.assert_allclose(columns(prepared).T, expected)
    assert prepared.problem.columns.constant.tolist() == [False, False, True]
    part = prepared.subsample(np.array([0, 2]))
    np.testing.assert_allclose(
        part.problem.columns.store.cross(np.ones((1, 2))), [[42 / 8, 7 / 8, 0.2]]
    )
    assert np.flatnonzero(part.rows).tolist() == [0, 2]


def test_a_column_that_serves_another_purpose_is_no_candidate():
    frame = FRAME.assign(y=y, w=1.0)
    for call in ("y ~ .", frame), (frame, frame.y), (frame, "y"):
        prepared = prepare(*call, weights="w", offset="x1")
        assert prepared.formula(range(len(prepared.terms))) == "y ~ x0 + x2 + offset(x1)"


def test_offsets_add_up_and_new_data_must_bring_them():
    prepared = prepare("y ~ x0 + offset(2 * x1)", FRAME.assign(y=y), offset=X[:, 2])
    np.testing.assert_allclose(prepared.problem.response.offset, 2 * X[:, 1] + X[:, 2])
    np.testing.assert_allclose(prepared.encoder([])(FRAME, 1.0)[1], 2 * X[:, 1] + 1)
    with pytest.raises(DataError, match="needs offset="):
        prepared.encoder([])(FRAME)


@pytest.mark.parametrize(
    ("response", "event"),
    [
        (y > 0, "True"),
        (np.where(y > 0, "yes", "no"), "'yes'"),
        (pd.Categorical(np.where(y > 0, "a", "b"), categories=["unused", "b", "a"]), "'a'"),
    ],
)
def test_two_levels_need_the_binomial_family(response, event):
    prepared = prepare(X, response, family="binomial")
    np.testing.assert_array_equal(prepared.problem.response.y, y > 0)
    assert f"The event is y = {event}" in prepared.notes[0]
    with pytest.raises(DataError, match='family="binomial"'):
        prepare(X, response)


@pytest.mark.parametrize(
    ("given", "error", "message"),
    [
        ({"family": "binomial"}, DataError, "0 or 1"),
        ({"family": "poisson"}, DataError, "not be negative"),
        ({"family": "tweedie"}, OptionError, "family"),
        ({"weights": y}, DataError, "not negative"),
        ({"weights": [1, 2]}, DataError, "each of the 20 rows"),
        ({"weights": np.zeros(20)}, DataError, "positive weight"),
        ({"offset": np.full(20, np.inf)}, DataError, "inf in row 1"),
        ({"keep": 1}, OptionError, "name"),
        ({"keep": "x01"}, FormulaError, "did you mean"),
        ({"keep": ["x0", "x1"], "max_terms": 1}, OptionError, "max_terms is 1"),
        ({"max_terms": 2.5}, OptionError, "whole"),
    ],
)
def test_bad_options(given, error, message):
    with pytest.raises(error, match=message):
        prepare(X, y, **given)


@pytest.mark.parametrize("given", [{"family": "poisson"}, {"weights": y}, {"offset": y}])
def test_a_model_frame_keeps_its_response(given):
    with pytest.raises(OptionError, match="not inside the selector"):
        prepare(prepare(X, y), **given)


def test_keep_takes_any_spelling_and_brings_the_margins():
    prepared = prepare("y ~ x0*x1 + poly(x2, 2)", FRAME.assign(y=y), keep="x1 : `x0`")
    assert prepared.problem.keep == (0, 1, 3)
    assert prepare(prepared, keep="poly(x2,2)").problem.keep == (2,)


def test_a_model_matrix_from_r_keeps_its_names():
    prepared = _prepare(
        {"keep": "`a b`:g"},
        X,
        y,
        assign=[1.0, 2.0, 2.0],
        terms=["`a b`", "`a b`:g"],
        labels=["`a b`", "`a b`:gq", "`a b`:gr"],
        response="log(y)",
        requires={"2": 1.0},
        intercept=False,
    )
    assert prepared.problem.keep == (0, 1)
    assert prepared.formula([0, 1]) == "log(y) ~ `a b` + `a b`:g - 1"
    assert prepared.labels([1]) == ["`a b`:gq", "`a b`:gr"]
    np.testing.assert_array_equal(prepared.encoder([1])(X)[0], X[:, 1:])
