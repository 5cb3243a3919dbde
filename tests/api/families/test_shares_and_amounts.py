import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

import pyvarsel as pv


def expanded(data, successes, failures):
    parts = (
        data.loc[data.index.repeat(data[x])].assign(y=y) for x, y in ((successes, 1), (failures, 0))
    )
    return pd.concat(parts, ignore_index=True)


def titanic(table):
    cells = table("datasets", "Titanic").pivot_table("Freq", ["Class", "Sex", "Age"], "Survived")
    return cells.astype(int).reset_index().rename(
        columns={"Yes": "s", "No": "f"}
    ), "Class + Sex + Age"


def esoph(table):
    cells = table("datasets", "esoph").rename(columns={"ncases": "s", "ncontrols": "f"})
    return cells, "agegp + alcgp + tobgp"


@pytest.mark.parametrize("select", [pv.isis_ael, pv.step])
@pytest.mark.parametrize("case", [titanic, esoph])
def test_counts_shares_and_single_rows_give_one_fit(table, case, select):
    cells, terms = case(table)
    single = select(f"y ~ {terms}", expanded(cells, "s", "f"), family="binomial")
    shares = cells.assign(n=cells["s"] + cells["f"]).eval("share = s / n")
    for fit in (
        select("cbind(s, f) ~ .", cells, family="binomial"),
        select(cells.drop(columns=["s", "f"]), cells[["s", "f"]].to_numpy(), family="binomial"),
        select(f"share ~ {terms}", shares, weights="n", family="binomial"),
    ):
        assert len(fit.selected) == 3
        ours, theirs = (x.tidy().set_index("term").sort_index() for x in (fit, single))
        pd.testing.assert_frame_equal(ours, theirs, rtol=1e-5)


def test_the_aic_of_counts_is_that_of_statsmodels(table):
    cells, terms = esoph(table)
    peer = smf.glm(f"s + f ~ {terms}", cells, family=sm.families.Binomial()).fit()
    found = pv.step("cbind(s, f) ~ .", cells, family="binomial").glance()
    np.testing.assert_allclose(found[["deviance", "AIC"]], [peer.deviance, peer.aic])


def litters(seed):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.normal(size=(100, 30))).add_prefix("x")
    n = rng.integers(5, 60, 100)
    s = rng.binomial(n, 1 / (1 + np.exp(-data["x3"] + rng.normal(0, 0.8, 100))))
    return data.assign(s=s, f=n - s)


@pytest.mark.parametrize("family", ["binomial", "quasibinomial"])
def test_overdispersed_counts_let_little_noise_in(family):
    fits = [pv.isis_ael("cbind(s, f) ~ .", litters(seed), family=family) for seed in range(15)]
    assert all("x3" in fit.selected for fit in fits)
    assert sum(len(fit.selected) - 1 for fit in fits) <= 5


@pytest.mark.parametrize(
    ("family", "response", "theirs"),
    [
        ("quasibinomial", "I(s / (s + f))", sm.families.Binomial()),
        ("quasipoisson", "s", sm.families.Poisson()),
        ("gamma", "I(s + 0.5)", sm.families.Gamma(sm.families.links.Log())),
    ],
)
def test_families_with_a_dispersion_match_statsmodels(family, response, theirs):
    data, w = litters(0), np.linspace(0.5, 2, 100)
    fit = pv.isis_ael(f"{response} ~ x0 + x3", data, family=family, keep="x0", weights=w)
    model = smf.glm(f"{response} ~ x0 + x3", data, family=theirs, var_weights=w)
    peer = model.fit(scale="X2", use_t=True, tol=1e-14)
    expected = np.column_stack([peer.params, peer.bse, peer.tvalues, peer.pvalues])
    np.testing.assert_allclose(fit.tidy().iloc[:, 1:5], expected, rtol=1e-5)
    np.testing.assert_allclose(fit.to_statsmodels().bse, peer.bse, rtol=1e-4)


@pytest.mark.parametrize("scale", [1e-20, 1, 1e20])
def test_a_tree_is_a_cone_in_any_unit(table, scale):
    """Wood's gamma model of the cherry trees has the powers 1.98 and 1.13."""
    trees = table("datasets", "trees").assign(Volume=lambda d: d["Volume"] * scale)
    fit = pv.isis_ael("Volume ~ log(Girth) + log(Height)", trees, family="gamma")
    assert fit.coef.round(2).tolist()[1:] == [1.98, 1.13]


def test_very_skewed_amounts_on_wide_data():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 500))
    y = rng.gamma(0.3, np.exp(X[:, 1] - X[:, 4]))
    assert pv.isis_ael(X, y, family="gamma").selected == ["x1", "x4"]


@pytest.mark.parametrize(
    ("formula", "family", "message"),
    [
        ("cbind(s, f) ~ .", None, 'family="binomial"'),
        ("cbind(s, f, s) ~ .", "binomial", "two columns"),
        ("cbind(s, f - 30) ~ .", "binomial", "got -"),
        ("cbind(s / 7, f) ~ .", "binomial", "whole counts"),
        ("I(s / (s + f)) ~ .", "binomial", "trials as weights"),
        ("I(s - 1) ~ .", "gamma", "must be positive"),
    ],
)
def test_bad_responses_are_refused(formula, family, message):
    with pytest.raises(pv.InputError, match=message):
        pv.isis_ael(formula, litters(0), family=family)


def test_huge_counts_keep_their_deviance():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 20))
    y = rng.poisson(1e15 * np.exp(X[:, 0] + 0.2 * X[:, 1]))
    assert pv.isis_ael(X, y, family="poisson").selected == ["x0", "x1"]
