import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import pyvarsel as pv

SIX = pd.DataFrame({"v": [1, 2, 3, 4, 5, 6]})


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(60, 3)), columns=list("abc"))
    return frame.assign(g=list("uvw") * 20, y=frame["a"] + rng.normal(size=60))


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(("label", "column", "value"), [("a", 1, 0.8), ("b", 2, 0)])
def test_plain_likelihood_agrees_with_statsmodels(data, label, column, value):
    ols = sm.OLS(data["y"].to_numpy(), sm.add_constant(data[["a", "b"]].to_numpy())).fit()
    found = pv.el_test(
        "y ~ a + b", data, coef={label: value}, likelihood="empirical", calibration="chi-squared"
    )
    expected = ols.el_test(np.array([value]), np.array([column]))
    assert (found.statistic, found.pvalue) == pytest.approx(tuple(expected)[:2], abs=1e-4)
    assert found.coef[label] == value


def test_prostate_agrees_with_melt(dataset):
    data = dataset("prostate")
    found = [
        pv.el_test("lpsa ~ .", data, drop=name, likelihood="empirical").statistic
        for name in data.columns[1:]
    ]
    melt = [43.3800, 9.1786, 4.6769, 2.9574, 10.2226, 1.7291, 0.1380, 1.1108]
    assert found == pytest.approx(melt, abs=1e-4)


def test_the_convex_hull():
    for outside in (10, 6):
        found = pv.el_test(
            "v ~ 1", SIX, coef=outside, likelihood="empirical", calibration="chi-squared"
        )
        assert (found.statistic, found.pvalue) == (np.inf, 0)
        assert "convex hull" in repr(found)
    inside = pv.el_test("v ~ 1", SIX, coef=5.999999, likelihood="empirical")
    assert inside.statistic == pytest.approx(-2 * np.log(6 * inside.probabilities).sum())
    assert inside.probabilities @ SIX["v"] == pytest.approx(5.999999, abs=1e-10)
    for mean in (10, 5.999999):
        found, g = pv.el_test("v ~ 1", SIX, coef=[mean]), SIX["v"].to_numpy() - mean
        assert np.isfinite(found.statistic)
        assert (found.probabilities > 0).all()
        assert found.probabilities.sum() == pytest.approx(1)
        assert found.probabilities @ np.append(g, -g.mean()) == pytest.approx(0, abs=1e-9)


def test_ways_to_state_one_hypothesis(data):
    found = pv.el_test("y ~ a + g", data, drop="g")
    assert found.df == 2
    zeros = pv.el_test("y ~ a + g", data, coef={"g[T.v]": 0, "g[T.w]": 0})
    assert zeros.statistic == found.statistic
    for coef in (found.coef, found.coef[::-1], found.coef.tolist()):
        fixed = pv.el_test("y ~ a + g", data, coef=coef)
        assert (fixed.statistic, fixed.df) == (pytest.approx(found.statistic), 4)
    assert pv.el_test("y ~ a + g", data).hypothesis.keys() == {"a", "g[T.v]", "g[T.w]"}


def test_aliased_columns_add_no_degrees_of_freedom(data):
    data["a2"] = data["a"]
    alone = pv.el_test("y ~ a + a2 + b", data, drop="a")
    assert (alone.df, alone.pvalue) == (0, 1)
    assert "Only 0 of the 1" in repr(alone)
    both = pv.el_test("y ~ a + a2 + b", data, drop=["a", "a2"])
    assert both.df == 1
    assert both.statistic == pytest.approx(pv.el_test("y ~ a + b", data, drop="a").statistic)
    table = pv.ael_subsets("y ~ a + a2 + b", data).set_index("terms")["statistic"].to_dict()
    assert table["a",] == pytest.approx(table["a2",])


def test_result_is_escaped_and_pickles(data):
    found = pv.el_test("y ~ .", data.rename(columns={"b": "<b>"}), drop="<b>")
    assert "&lt;b&gt;" in found._repr_html_()
    assert repr(pickle.loads(pickle.dumps(found))) == repr(found)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"drop": "aa"}, "not among the terms"),
        ({"drop": []}, "nothing to test"),
        ({"drop": "a", "coef": [0, 0]}, "not both"),
        ({"coef": [0]}, "each of the 2"),
        ({"coef": {"aa": 0}}, "not a coefficient"),
        ({"coef": {"a": np.nan}}, "must be a number"),
        ({"likelihood": "plain"}, "likelihood must be"),
    ],
)
def test_refusals(data, options, message):
    with pytest.raises(pv.InputError, match=message):
        pv.el_test("y ~ a", data, **options)


def test_subsets_of_the_examples(restaurant, pupils):
    table = pv.ael_subsets("turnover ~ .", restaurant)
    assert len(table) == 32
    assert table["terms"][0] == ("residents", "spend", "distance")
    assert table["ebic"][0] == pytest.approx(1.7415 + 3 * np.log(25), abs=1e-4)
    assert pv.ael_subsets("weight ~ .", pupils)["eaic"].min() == pytest.approx(4.6694, abs=1e-4)


def test_the_statistic_never_rises_with_a_term(restaurant):
    table = pv.ael_subsets("turnover ~ .", restaurant)
    rows = list(zip(map(set, table["terms"]), table["statistic"], strict=True))
    assert all(high >= low - 1e-9 for small, high in rows for large, low in rows if small < large)


def test_subsets_respect_margins_keep_and_max_terms(data):
    def listed(**options):
        return {" ".join(terms) for terms in pv.ael_subsets("y ~ a*g", data, **options)["terms"]}

    assert listed() == {"", "a", "g", "a g", "a g a:g"}
    assert listed(keep="g", max_terms=2) == {"g", "a g"}


def test_subsets_limits():
    X = np.random.default_rng(0).normal(size=(50, 60))
    with pytest.raises(pv.DataError, match="more rows than"):
        pv.ael_subsets(X[:, 1:], X[:, 0])
    with pytest.raises(pv.LimitError, match="max_terms"):
        pv.ael_subsets(X[:, 1:40], X[:, 0])
    assert len(pv.ael_subsets(X[:, 1:40], X[:, 0], max_terms=1)) == 40
