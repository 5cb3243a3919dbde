import gc
import json
import pickle
import weakref

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import sparse

import pyvarsel as pv
from pyvarsel.api.labelling import selection
from pyvarsel.inputs.prepare import prepare
from pyvarsel.results.text import shorten, table, width
from pyvarsel.selectors.choice import Choice

SELECTORS = ["isis_ael", "sis_ael", "r2_select", "step", "lasso"]


def choose(first, data, terms=None, coef=None, **options):
    """A selection of these term numbers, or of all, with no search behind it."""
    prepared = prepare(first, data, **options)
    terms = range(prepared.problem.n_terms) if terms is None else terms
    return selection(prepared, Choice(terms, "BIC", coef=coef), "given")


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(80, 3)), columns=["a", "b", "c"])
    return data.assign(
        g=rng.choice(["u", "v", "w"], 80),
        w=rng.integers(1, 4, 80),
        o=rng.normal(size=80) / 4,
        y=2 * data.a + rng.normal(size=80),
        event=rng.binomial(1, 1 / (1 + np.exp(-data.a))),
        count=rng.poisson(np.exp(1 + data.a / 2)),
    )


def test_the_restaurant_has_its_published_coefficients(restaurant):
    published = [4.2604768, 0.1273254, 0.1605660, 0.0007636, -0.3331990, -0.5746462]
    assert_allclose(choose("turnover ~ .", restaurant).coef, published, atol=5e-8)


@pytest.mark.parametrize("formula", ["y ~ g + a", "y ~ a + b - 1"])
def test_least_squares_inference_matches_statsmodels(frame, formula):
    fit, peer = choose(formula, frame, weights="w"), smf.wls(formula, frame, weights=frame.w).fit()
    tidy = fit.tidy(conf_int=True, alpha=0.1).set_index("term").loc[peer.params.index]
    expected = [peer.params, peer.bse, peer.tvalues, peer.pvalues, peer.conf_int(0.1)]
    assert_allclose(tidy, np.column_stack(expected), rtol=1e-9)
    # R counts the error variance as a parameter, and statsmodels does not.
    assert_allclose(
        fit.glance()[["r.squared", "adj.r.squared", "sigma", "logLik", "AIC", "BIC"]],
        [
            *(peer.rsquared, peer.rsquared_adj, peer.scale**0.5, peer.llf),
            *(peer.aic + 2, peer.bic + np.log(80)),
        ],
    )
    assert_allclose(fit.to_statsmodels().params, fit.coef)
    assert_allclose(fit.predict(frame), peer.fittedvalues)


@pytest.mark.parametrize(
    ("response", "family"), [("event", sm.families.Binomial()), ("count", sm.families.Poisson())]
)
def test_glm_inference_matches_statsmodels(frame, response, family):
    formula, name = f"{response} ~ g + a", type(family).__name__.lower()
    fit = choose(formula, frame, family=name, weights="w", offset="o")
    peer = smf.glm(formula, frame, family=family, offset=frame.o, freq_weights=frame.w)
    peer = peer.fit(tol=1e-13)
    tidy = fit.tidy(conf_int=True).set_index("term").loc[peer.params.index]
    expected = [peer.params, peer.bse, peer.tvalues, peer.pvalues, peer.conf_int()]
    assert_allclose(tidy, np.column_stack(expected), rtol=1e-5)
    measures = fit.glance()[["deviance", "null.deviance", "AIC"]]
    assert_allclose(measures, [peer.deviance, peer.null_deviance, peer.aic])
    assert_allclose(fit.to_statsmodels().params, fit.coef, rtol=1e-6)
    assert_allclose(fit.predict(frame), peer.fittedvalues)
    assert_allclose(fit.predict(which="linear"), family.link(peer.fittedvalues))


def test_ael_intervals_end_where_the_test_rejects(restaurant):
    fit = pv.isis_ael("turnover ~ .", restaurant)
    bounds = fit.conf_int(0.1)
    assert bounds.attrs["method"] == "ael" and "ignore the selection" in bounds.attrs["note"]
    for end in bounds.loc["spend"]:
        test = pv.el_test(fit.formula, restaurant, coef={"spend": end})
        assert test.pvalue == pytest.approx(0.1, abs=1e-4)


def test_the_lasso_has_no_intervals(restaurant):
    fit = pv.lasso("turnover ~ .", restaurant)
    with pytest.raises(pv.OptionError, match="split_inference"):
        fit.conf_int()
    assert list(fit.tidy()) == ["term", "estimate"]


def test_given_coefficients_follow_their_terms(frame):
    fit = choose("y ~ a + b + c", frame, [0, 2], coef=np.array([1.0, 10.0, 30.0]))
    assert fit.coef.to_dict() == {"Intercept": 1, "a": 10, "c": 30}


def test_separation_gives_finite_coefficients_and_says_so():
    group = np.repeat([0.0, 1.0], [6, 9])
    fit = choose(group[:, None], group, family="binomial")
    assert_allclose(fit.coef.cumsum(), np.log([0.5 / 6.5, 9.5 / 0.5]), atol=1e-6)
    assert "Firth" in fit.summary() and fit.to_dict()["separated"]
    assert np.isfinite(fit.conf_int()).all(axis=None)
    with pytest.raises(pv.OptionError, match="separation"):
        fit.conf_int(method="ael")


def test_overdispersion_is_reported(frame):
    assert not choose("count ~ a", frame, family="poisson").notes
    assert "times as much" in choose("I(5 * count) ~ a", frame, family="poisson").notes[0]


def test_an_aliased_column_is_held_at_zero(frame):
    fit, lean = choose("y ~ a + b + I(a + b)", frame), choose("y ~ a + b", frame)
    assert_allclose(fit.coef, [*lean.coef, 0])
    for method in ("t", "ael"):
        assert_allclose(
            fit.conf_int(method=method), [*lean.conf_int(method=method).values, [np.nan] * 2]
        )
    assert_allclose(fit.to_statsmodels().params, lean.coef)
    assert fit.to_dict()["aliased"] == ["I(a + b)"] and "Aliased" in fit.summary()


@pytest.mark.parametrize("kind", [np.asarray, np.float32, sparse.csc_array])
def test_constants_and_duplicates_are_reported(kind):
    rng = np.random.default_rng(1)
    X = rng.integers(0, 9, size=(40, 60)).astype(float)
    X[:, 7], X[:, 8], X[:, 20], X[:, 30] = 0, 0.1, X[:, 5], 4 - 3 * X[:, 5]
    constant, twins = choose(kind(X), X[:, 5] + rng.normal(size=40), [5, 6]).notes
    assert constant.endswith(": x7, x8.")
    assert twins.startswith("x20, x30 are duplicates of x5")


def test_an_equal_correlation_is_not_a_duplicate():
    assert not choose(np.eye(8)[:, :4], np.repeat([1.0, 0.0], 4), [0]).notes


def test_a_repeated_factor_is_a_duplicate_and_one_of_its_levels_is_not(frame):
    data = frame.assign(h=frame.g, level=1.0 * (frame.g == "v"))
    (note,) = choose("y ~ g + h + level", data, [0]).notes
    assert note.startswith("h is a duplicate of g")


def test_prediction_matches_names_and_keeps_the_index(frame):
    fit = choose("y ~ a + b + g", frame, [0, 2])
    new = pd.DataFrame({"g": ["w", "u"], "a": [2.0, np.nan]}, index=["p", "q"])
    expected = pd.Series({"p": fit.coef @ [1, 2, 0, 1], "q": np.nan})
    pd.testing.assert_series_equal(fit.predict(new), expected)
    assert_allclose(fit.predict(new[:1]), expected[:1])


@pytest.mark.parametrize("formula", ["y ~ a", "y ~ a - 1"])
@pytest.mark.parametrize("terms", [[], [0]])
def test_the_smallest_models_do_everything(frame, formula, terms):
    fit = choose(formula, frame, terms)
    k = len(terms) + ("- 1" not in formula)
    assert fit.coef.shape == (k,) and fit.tidy(conf_int=True).shape == (k, 7)
    assert fit.conf_int(method="ael").shape == (k, 2)
    assert_allclose(fit.predict(frame[:1]), fit.predict()[:1])
    assert fit.formula in fit.summary() and fit.formula in repr(fit)
    assert fit.formula in fit._repr_html_()
    assert json.loads(json.dumps(fit.to_dict(), allow_nan=False))["selected"] == fit.selected


@pytest.mark.parametrize("name", SELECTORS)
def test_results_survive_json_and_pickle(restaurant, name):
    restaurant.loc[3, "spend"] = np.nan
    fit = getattr(pv, name)("turnover ~ .", restaurant)
    data = fit.to_dict()
    assert json.loads(json.dumps(data, allow_nan=False)) == data
    assert (data["format"], data["nobs"], data["rows_left_out"]) == (1, 24, [3])
    assert data["coef"] == fit.coef.to_dict() and list(data["path"]) == list(fit.path)
    copy = pickle.loads(pickle.dumps(fit))
    assert copy.to_dict() == data and copy.summary() == fit.summary()
    assert_allclose(copy.predict(restaurant), fit.predict(restaurant))
    assert pickle.loads(pickle.dumps(fit.summary()))._repr_html_() == fit.summary()._repr_html_()


def test_a_selection_lets_go_of_the_data():
    data = np.random.default_rng(2).normal(size=(50, 5000))
    fit, alive = choose(data[:, 1:], data[:, 0], [3]), weakref.ref(data)
    del data
    gc.collect()
    assert alive() is None and len(pickle.dumps(fit)) < 10_000


def test_scores_keep_the_leaders_and_the_chosen():
    rng = np.random.default_rng(3)
    prepared = prepare(rng.normal(size=(30, 100)), rng.normal(size=30))
    scores = np.linspace(-1, -0.01, 100)
    fit = selection(prepared, Choice((2, 70), "BIC", scores=scores), "given")
    assert fit.scores["term"].tolist() == [f"x{j}" for j in [*range(20), 70]]
    assert fit.scores["rank"].tolist() == [*range(1, 21), 71]


def test_names_stay_text(frame):
    data = frame[["y", "a"]].rename(columns={"a": "<script>\x1b[2J"})
    fit = pv.step("y ~ .", data)
    for markup in (fit._repr_html_(), fit.summary(trace=True)._repr_html_()):
        assert "<script>" not in markup and "&lt;script&gt;" in markup
    assert "\x1b" not in fit.summary(trace=True) + repr(fit)


def test_text_tables_line_up():
    names = pd.DataFrame(
        {"term": ["体重（kg）", "e\u0301", "spend"], "value": [1.5, -20.0, np.nan]}
    )
    assert table(names).split("\n") == [
        "term        value",
        "体重（kg）    1.5",
        "e\u0301           -20",
        "spend",
    ]
    short = shorten("人均餐费" * 10 + "甲", 20)
    assert width(short) <= 20 and short.endswith("甲")


def test_compare_lists_terms_by_method(frame):
    data = frame.rename(columns={"b": "AIC"})
    one, two = (choose("y ~ a + AIC + c + g", data, terms) for terms in ([3], [0, 1]))
    found = pv.compare(one, two, again=one)
    assert list(found) == ["given", "given 2", "again"]
    assert found["given 2"][:4].to_dict() == {"a": "x", "`AIC`": "x", "g": "", "terms": 2}
    assert found.loc["r.squared", "again"] == pytest.approx(smf.ols("y ~ g", data).fit().rsquared)
    with pytest.warns(pv.SelectionWarning, match="cannot be compared"):
        pv.compare(one, choose("y ~ a", data[1:]))
    with pytest.raises(pv.OptionError, match="got list"):
        pv.compare([one, two])


def test_selected_follows_the_data_and_the_rest_the_formula(restaurant):
    formula, terms = "turnover ~ distance * log(spend) + residents", "distance:log(spend)"
    fit = pv.step(formula, restaurant, keep=[terms, "residents"])
    assert fit.selected == ["residents", "log(spend)", "distance", terms]
    assert list(pv.compare(fit).index[:4]) == list(fit.coef.index[1:])
    assert list(fit.coef.index) == ["Intercept", "distance", "log(spend)", "residents", terms]
    stable = pv.stability(pv.step, formula, restaurant, keep=[terms, "residents"], pairs=2)
    assert stable.selected == fit.selected


def test_each_criterion_has_a_column_of_its_own(restaurant):
    path = pv.isis_ael("y ~ .", pv.simulate("note").data).path
    assert path["EBIC"].notna().equals(path["stage"] == "screening")
    assert path["BIC"].notna().equals(path["EBIC"].isna())
    assert pv.isis_ael("turnover ~ .", restaurant).path.columns[-1] == "BIC"
