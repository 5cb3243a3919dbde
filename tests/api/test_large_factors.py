"""Large factors are held sparse, and give the answers of their dense dummies."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy.signal import lfilter

import pyvarsel as pv
from pyvarsel.inputs.prepare import prepare
from pyvarsel.matrices import columns


def drawn(n=700):
    """`a` and `small` matter and `b` does not. `a` is nested in `coarse`, and fixes `of_a`."""
    rng = np.random.default_rng(0)
    a, b, small = (rng.integers(count, size=n) for count in (50, 40, 8))
    data = pd.DataFrame(rng.normal(size=(n, 4))).add_prefix("x")
    data["of_a"], data["w"] = rng.normal(size=50)[a], rng.uniform(0.5, 2, n)
    for name, codes in {"a": a, "b": b, "small": small, "coarse": a // 5, "twin": a}.items():
        data[name] = [f"{name}{code}" for code in codes]
    eta = data.x0 - data.x1 / 2 + rng.normal(size=50)[a] + rng.normal(size=8)[small]
    return data.assign(
        y=eta + rng.normal(size=n),
        heavy=eta + rng.standard_t(2, n),
        uneven=eta + rng.normal(size=n) * np.exp(data.x0 / 2) * np.where(a == 3, 8, 1),
        sloped=eta + rng.normal(size=50)[a] * data.x0 + rng.normal(size=n),
        exact=data.x0 + rng.normal(size=50)[a],
        huge=1e7 * rng.normal(size=50)[a] + data.x0 + rng.normal(size=n),
        event=rng.random(n) < 1 / (1 + np.exp(-eta)),
        count=rng.poisson(np.exp(eta / 2)),
        time=rng.exponential(np.exp(-eta / 2)),
        gappy=data.a.mask(rng.random(n) < 0.03),
        unit=np.arange(n) // 5,
        region=np.arange(n) % 9,
        day=np.ceil(rng.exponential(np.exp(-eta)) * 5),
        seen=rng.random(n) < 0.8,
        kind=np.digitize(eta + rng.logistic(size=n), [-1, 1]),
        serial=eta + lfilter([1], [1, -0.8], rng.normal(size=n)),
    )


DATA, RIGHT = drawn(), "x0 + x1 + x2 + x3 + a + b + small"
MANY = DATA.join(pd.DataFrame(np.random.default_rng(1).normal(size=(700, 250))).add_prefix("z"))
Z = " + ".join(f"z{j}" for j in range(250))


@pytest.fixture
def both_ways(monkeypatch):
    """The results of a call with every factor dense, and with every factor sparse."""

    def results(call):
        for work in np.inf, 0:
            monkeypatch.setattr(columns, "SPARSE_WORK", work)
            assert len(prepare("y ~ a + small", DATA).problem.columns.large) == 2 * (work == 0)
            yield call()

    return results


@pytest.mark.filterwarnings("ignore::pyvarsel.SelectionWarning")
@pytest.mark.parametrize(
    ("select", "formula", "options"),
    [
        (pv.isis_ael, f"y ~ {RIGHT}", {}),
        (pv.isis_ael, f"y ~ {RIGHT} + {Z}", {"weights": "w"}),
        (pv.isis_ael, f"heavy ~ {RIGHT} + {Z}", {}),
        (pv.isis_ael, f"uneven ~ {RIGHT}", {}),
        (pv.isis_ael, f"sloped ~ {RIGHT} + a:x0 + small:x2", {}),
        (pv.isis_ael, f"y ~ of_a + coarse + {RIGHT}", {}),
        (pv.isis_ael, f"y ~ {RIGHT} + coarse + of_a", {"keep": ["coarse", "of_a"]}),
        (pv.isis_ael, f"y ~ {RIGHT} + twin", {}),
        (pv.isis_ael, f"y ~ 0 + {RIGHT}", {}),
        (pv.isis_ael, f"huge ~ {RIGHT} + {Z}", {}),
        (pv.isis_ael, "y ~ x0 + x2 + gappy + b", {}),
        (pv.isis_ael, "y ~ x0 + x2 + gappy + b", {"missing": "mean"}),
        (pv.isis_ael, f"y ~ {RIGHT}", {"cluster": "unit"}),
        (pv.isis_ael, f"y ~ {RIGHT} + {Z}", {"cluster": "region", "weights": "w"}),
        (pv.isis_ael, f"y ~ {RIGHT} + of_a", {"cluster": "twin", "keep": "a"}),
        (pv.isis_ael, f"y ~ {RIGHT}", {"cluster": "coarse", "keep": "a"}),
        (pv.isis_ael, f"serial ~ {RIGHT}", {"cluster": "unit"}),
        (pv.isis_ael, f"count ~ {RIGHT}", {"cluster": "unit", "family": "poisson"}),
        (pv.isis_ael, f"event ~ {RIGHT}", {"family": "binomial"}),
        (pv.isis_ael, f"count ~ {RIGHT} + {Z}", {"family": "poisson", "max_terms": 3}),
        (pv.isis_ael, f"time ~ {RIGHT}", {"family": "gamma"}),
        (pv.isis_ael, f"Surv(time, event) ~ {RIGHT}", {}),
        (pv.isis_ael, f"Surv(day, seen) ~ {RIGHT} + {Z}", {"weights": "w"}),
        (pv.isis_ael, f"Surv(day, seen) ~ {RIGHT} + of_a + strata(coarse)", {}),
        (pv.isis_ael, f"Surv(day, seen) ~ {RIGHT} + strata(coarse)", {"cluster": "unit"}),
        (pv.isis_ael, f"kind ~ {RIGHT} + coarse", {"family": "multinomial", "keep": "a"}),
        (
            pv.isis_ael,
            f"kind ~ {RIGHT} + {Z}",
            {"family": "multinomial", "weights": "w", "keep": "a"},
        ),
        (pv.isis_ael, f"kind ~ {RIGHT}", {"family": "multinomial", "cluster": "unit", "keep": "a"}),
        (pv.step, f"Surv(day, seen) ~ {RIGHT}", {}),
        (pv.step, f"kind ~ {RIGHT}", {"family": "multinomial"}),
        (pv.sis_ael, f"y ~ {RIGHT} + {Z}", {"screen_size": 20}),
        (pv.r2_select, f"y ~ {RIGHT} + {Z}", {}),
        (pv.step, f"sloped ~ {RIGHT} + a:x0 + coarse", {}),
        (pv.step, f"count ~ {RIGHT}", {"family": "poisson"}),
        (pv.step, f"count ~ {RIGHT}", {"family": "poisson", "direction": "forward"}),
        (pv.lasso, f"y ~ {RIGHT}", {"lam": 0.02}),
    ],
    ids=lambda value: getattr(value, "__name__", str(value)[:30]),
)
def test_a_selection_is_that_of_the_dummies(both_ways, select, formula, options):
    dense, sparse = both_ways(lambda: select(formula, MANY, **options))
    assert sparse.selected == dense.selected
    assert {"a", "gappy"} & {*sparse.selected}
    assert (sparse.notes, sparse.rivals) == (dense.notes, dense.rivals)
    assert_frame_equal(sparse.tidy(), dense.tidy())
    assert_allclose(sparse.glance(), dense.glance())
    assert_allclose(sparse.predict(MANY), dense.predict(MANY), atol=1e-6)


def test_screening_and_treatment_effects_are_those_of_the_dummies(both_ways):
    formula = f"sloped ~ {RIGHT} + a:x0 + of_a + coarse"
    assert_frame_equal(*both_ways(lambda: pv.screen(formula, DATA, keep="small")))
    effects = both_ways(lambda: pv.treatment_effect(f"y ~ {RIGHT}", DATA, treatment="x1").tidy())
    assert_frame_equal(*effects)


def test_an_exact_fit_takes_no_further_term(both_ways):
    for fit in both_ways(lambda: pv.isis_ael(f"exact ~ {RIGHT} + {Z}", MANY)):
        assert fit.selected == ["x0", "a"]


def test_intervals_are_those_of_statsmodels(both_ways):
    expected = smf.ols("y ~ x0 + a", DATA).fit().get_prediction(DATA).conf_int()
    new = DATA.assign(a=DATA.a.mask(DATA.index == 0, "unheard of"))
    expected[0] = np.nan
    for fit in both_ways(lambda: pv.step("y ~ x0 + a", DATA)):
        found = fit.predict(new, interval="confidence", unseen="nan")
        assert_allclose(found[["lower", "upper"]], expected)


def test_tall_data_never_hold_dense_dummies():
    rng, n = np.random.default_rng(0), 30_000
    data = pd.DataFrame({name: rng.integers(500, size=n) for name in "ab"})
    data["x"] = rng.normal(size=n)
    data["y"] = data.x + rng.normal(size=500)[data.a] + rng.normal(size=n)
    pv.isis_ael("y ~ x + factor(a) + factor(b)", data[:15_000])  # compiling takes memory too
    tracemalloc.start()
    fit = pv.isis_ael("y ~ x + factor(a) + factor(b)", data)
    fit.summary(), fit.predict(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert fit.selected == ["factor(a)", "x"]
    assert peak < n * 500 * 8 / 3
    within = data[["x", "y"]] - data.groupby("a")[["x", "y"]].transform("mean")
    assert fit.coef["x"] == pytest.approx(within.x @ within.y / (within.x @ within.x))


@pytest.mark.parametrize(
    ("response", "options"),
    [
        ("Surv(exp(y), y < 2) ~", {}),
        ("Surv(exp(y), y < 2) ~ strata(g) +", {}),
        ("I(sign(y) * (abs(y) > 0.5)) ~", {"family": "multinomial"}),
        ("y ~", {"cluster": "g"}),
        ("y ~", {"cluster": "a"}),
    ],
)
def test_nor_do_other_families_and_clusters(response, options):
    rng, n, levels = np.random.default_rng(0), 100_000, 250
    data = pd.DataFrame({"a": rng.integers(levels, size=n), "g": rng.integers(1000, size=n)})
    data["x"] = rng.normal(size=n)
    data["y"] = data.x + rng.normal(size=levels)[data.a] / 2 + rng.normal(size=n)
    formula = f"{response} x + factor(a)"
    pv.isis_ael(formula, data[:20_000], **options)  # compiling takes memory too
    tracemalloc.start()
    fit = pv.isis_ael(formula, data, **options)
    fit.summary()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert fit.selected == ["factor(a)", "x"]
    copies = 4 if "family" in options else 1  # three classes double the rows and the columns
    assert peak < n * levels * copies * 8 / 2


def test_a_factor_may_have_as_many_columns_as_there_are_terms():
    rng, n = np.random.default_rng(0), 50_000
    data = pd.DataFrame(rng.normal(size=(n, 11))).add_prefix("x")
    data["a"] = pd.Categorical(codes := rng.integers(13, size=n))
    data["y"] = data.x0 + codes / 10 + rng.normal(size=n)
    assert pv.isis_ael("y ~ .", data).selected == ["x0", "a"]


def test_uneven_errors_are_judged_without_dense_dummies():
    rng, n = np.random.default_rng(0), 30_000
    data = pd.DataFrame({"a": rng.integers(800, size=n), "x": rng.random(n) < 0.05})
    errors = rng.normal(size=n) * np.where(data.x, 5, 1)
    errors[data.x] += 0.2 - errors[data.x].mean()  # t is 5 by least squares, and 1.5 by HC3
    data["y"] = 3 * rng.normal(size=800)[data.a] + errors
    fit = pv.isis_ael("y ~ x + factor(a)", data, robust=False)
    assert fit.selected == ["factor(a)"]
    assert fit.path["stage"].iloc[-1] == "sandwich"
