import pickle
from functools import partial

import joblib
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import pyvarsel as pv
from pyvarsel.api.resampling import SELECTORS
from pyvarsel.errors import warn
from pyvarsel.inference.halves import halves
from pyvarsel.inputs.prepare import prepare


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(161, 5)), columns=list("abcde"))
    frame["g"] = rng.choice(list("uvw"), 161)
    return frame.assign(y=2 * frame["a"] + 3 * (frame["g"] == "v") + rng.normal(size=161))


def test_halves_are_disjoint_and_share_out_a_rare_outcome(data):
    design = prepare(data[["a"]], np.arange(161) < 4, family="binomial").problem
    drawn = halves(design, 40, 0)
    for first, second in zip(drawn[::2], drawn[1::2], strict=True):
        assert len(first) == len(second) == 80
        assert not set(first) & set(second)
        assert {design.response.y[first].sum(), design.response.y[second].sum()} <= {1, 2}


@pytest.mark.parametrize("selector", SELECTORS)
def test_every_selector(selector, data):
    assert {"a", "g"} <= set(pv.stability(selector, "y ~ .", data, pairs=2).selected)
    table = pv.split_inference(selector, "y ~ .", data, splits=4)
    assert list(table.index[table["pvalue"] < 0.05]) == ["a", "g"]
    assert table.loc["a", "lower"] < 2 < table.loc["a", "upper"]
    assert table.loc["g", ["estimate", "lower", "upper"]].isna().all()


def test_stability_is_the_selector_run_on_each_half(data):
    found = pv.stability(pv.step, "y ~ .", data, pairs=3, seed=5, threshold=0.75, keep="b")
    drawn = halves(prepare("y ~ .", data).problem, 6, 5)
    fits = [pv.step("y ~ .", data.iloc[rows], keep="b") for rows in drawn]
    counts = pd.Series([term for fit in fits for term in fit.selected]).value_counts()
    assert found.frequency[found.frequency > 0].to_dict() == (counts / 6).to_dict()
    assert found.bound == pytest.approx(min((counts.sum() / 6 - 1) ** 2 / (5 * 0.5), 5))
    pd.testing.assert_series_equal(found.predict(data), sum(f.predict(data) for f in fits) / 6)


def test_ways_to_name_a_selector(data):
    expected = pv.stability("step", "y ~ .", data, pairs=3, k=0.5).frequency
    assert expected.sum() > pv.stability("step", "y ~ .", data, pairs=3).frequency.sum()
    for selector in (
        partial(pv.step, k=0.5),
        lambda formula, table: pv.step(formula, table, k=0.5),
        lambda problem: pv.step(problem, k=0.5),
    ):
        assert pv.stability(selector, "y ~ .", data, pairs=3).frequency.equals(expected)


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_workers_change_nothing(data, backend):
    def both():
        formula = "y ~ a + b + np.exp(c) + g"
        return (
            pv.stability("step", formula, data, pairs=2).predict(data),
            pv.split_inference("step", formula, data, splits=4),
        )

    with joblib.parallel_config(backend, n_jobs=2):
        predicted, table = both()
    pd.testing.assert_series_equal(predicted, both()[0])
    pd.testing.assert_frame_equal(table, both()[1])


def test_a_dask_cluster_does_the_work(data):
    distributed = pytest.importorskip("distributed")

    def on_a_worker(problem):
        distributed.get_worker()
        return pv.step(problem)

    local = {"n_workers": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.Client(**local), joblib.parallel_config("dask"):
        found = pv.stability(on_a_worker, "y ~ .", data, pairs=2)
    assert found.frequency.equals(pv.stability("step", "y ~ .", data, pairs=2).frequency)


@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_families(family):
    drawn = pv.simulate("logistic" if family == "binomial" else family, n=600, p=8, k=2)
    selector = partial(pv.step, family=family, k=8)
    found = pv.stability(selector, drawn.X, drawn.y, pairs=3)
    assert found.selected == drawn.truth
    assert found.predict(drawn.X).mean() == pytest.approx(drawn.y.mean(), rel=0.02)
    table = pv.split_inference(selector, drawn.X, drawn.y, splits=6)
    assert list(table.index[table["pvalue"] < 0.05]) == drawn.truth
    assert ((table["lower"] < drawn.coef) & (drawn.coef < table["upper"])).all()


def test_one_split_is_the_weaker_of_two_tests_on_the_other_rows(data):
    data["y"] = 0.4 * data["a"] + 0.3 * data["b"] + data["e"]
    table = pv.split_inference("step", "y ~ a + b", data, splits=1, keep=["a", "b"])
    held = data.drop(index=halves(prepare("y ~ a", data).problem, 1, 0)[0])
    ols = smf.ols("y ~ a + b", held).fit()
    for term in "ab":
        test, own = (
            pv.el_test("y ~ a + b", held, drop=term),
            smf.ols(f"{term} ~ {'ab'.replace(term, '')}", held).fit().resid,
        )
        excess = max(stats.kurtosis(own * ols.resid), 0)
        ael = stats.f.sf(test.statistic * 78 / (81 + excess), 1, 78)
        assert test.pvalue == pytest.approx(max(ael, ols.pvalues[term]))
        assert table.loc[term, "pvalue"] == pytest.approx(2 * max(ael, ols.pvalues[term]))
        assert table.loc[term, "estimate"] == pytest.approx(ols.params[term])


def test_an_interval_ends_where_the_p_value_reaches_alpha(data):
    infer = partial(pv.split_inference, "step", "y ~ a + b", splits=7, keep=["a", "b"], alpha=0.1)
    for bound in infer(data).loc["a", ["lower", "upper"]]:
        moved = data.assign(y=data["y"] - bound * data["a"])
        assert infer(moved).loc["a", "pvalue"] == pytest.approx(0.1, abs=1e-5)


@pytest.mark.filterwarnings("ignore:.*could not have been significant")
def test_rare_columns_are_not_false_discoveries():
    errors = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        X = 1.0 * (rng.random((200, 3)) < 0.02)
        table = pv.split_inference(
            "step", X, rng.normal(size=200), splits=6, keep=["x0", "x1", "x2"]
        )
        errors += table["pvalue"].min() < 0.05
    assert errors <= stats.binom.ppf(0.95, 20, 0.05)


def test_too_few_rows_for_significance_are_pointed_out(pupils):
    with pytest.warns(pv.SelectionWarning, match="could not have been significant"):
        table = pv.split_inference("step", "weight ~ height", pupils, splits=4)
    assert table.loc["height", "pvalue"] > 0.05


def test_warnings_come_back_once(data):
    def grumbling(problem):
        warn(pv.ConvergenceWarning("unsure"))
        return pv.step(problem)

    with pytest.warns(pv.ConvergenceWarning, match="4 times.*unsure") as caught:
        pv.stability(grumbling, "y ~ .", data, pairs=2)
    assert len(caught) == 1


def test_text_html_plot_and_pickle(data):
    found = pv.stability("step", "y ~ .", data.rename(columns={"a": "<a>"}), pairs=2)
    assert "<a>" in repr(found)
    assert "&lt;a&gt;" in found._repr_html_()
    assert len(found.plot().patches) == (found.frequency > 0).sum()
    assert repr(pickle.loads(pickle.dumps(found))) == repr(found)
    empty = pv.stability("step", "y ~ .", data, pairs=2, max_terms=0)
    assert (empty.selected, empty.bound) == ([], 0)
    assert "nothing" in repr(empty)
    assert "nothing" in empty._repr_html_()


@pytest.mark.parametrize(
    ("selector", "options", "message"),
    [
        ("ridge", {}, "selector must be one of"),
        (lambda problem: 1, {}, "must return a Selection"),
        ("step", {"lam": 1}, "unexpected keyword"),
        ("step", {"threshold": 0.5}, "above 0.5"),
        ("step", {"n_jobs": 0}, "n_jobs"),
        ("step", {"pairs": 10**9}, "at most"),
    ],
)
def test_refusals(data, selector, options, message):
    with pytest.raises(pv.InputError, match=message):
        pv.stability(selector, "y ~ .", data, **options)


def test_weights_hidden_from_the_tests_are_refused(data):
    with pytest.raises(pv.OptionError, match="not inside the selector"):
        pv.split_inference(lambda p: pv.step(p, weights=np.arange(161) + 1), "y ~ .", data)
