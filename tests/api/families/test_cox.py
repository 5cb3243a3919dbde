import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from statsmodels.duration.hazard_regression import PHReg

import pyvarsel as pv


def draw(seed=0, n=150, p=8):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.normal(size=(n, p))).add_prefix("x")
    times, ends = rng.exponential(np.exp(data["x4"] - data["x1"])), rng.exponential(3, n)
    return data.assign(time=np.minimum(times, ends).round(1), dead=(times <= ends).astype(int))


def refit(formula, data, **options):
    return pv.step(formula, data, k=0, **options)


def test_the_refit_is_that_of_statsmodels_with_ties_strata_and_an_offset():
    data = draw().assign(g=np.resize(list("abc"), 150))
    fit = refit("Surv(time, dead) ~ x0 + x1 + x4 + offset(x2) + strata(g)", data)
    given = {"status": data["dead"], "strata": data["g"], "offset": data["x2"], "ties": "efron"}
    peer = PHReg(data["time"], data[["x0", "x1", "x4"]], **given).fit()
    np.testing.assert_allclose(fit.coef, peer.params, atol=1e-8)
    np.testing.assert_allclose(fit.tidy()["std.error"], peer.bse, rtol=1e-7)
    assert fit.glance()["logLik"] == pytest.approx(peer.llf)
    np.testing.assert_allclose(fit.to_statsmodels().params, peer.params, atol=1e-8)
    linear = data[["x0", "x1", "x4"]] @ peer.params + data["x2"]
    np.testing.assert_allclose(fit.predict(data.drop(columns="g")), linear, atol=1e-7)
    np.testing.assert_allclose(fit.predict(), linear, atol=1e-7)
    assert refit(fit.formula, data).coef.equals(fit.coef)


def test_the_veterans_survive_by_their_score_and_cell_type(table):
    """Kalbfleisch and Prentice's lung cancer trial, in which the treatment does nothing."""
    fit = pv.isis_ael("Surv(time, status) ~ .", table("survival", "veteran"))
    assert fit.family == "cox" and fit.selected == ["celltype", "karno"]


def test_every_spelling_of_the_response_gives_one_fit():
    data = draw()
    X, expected = data.iloc[:, :8], pv.isis_ael("Surv(time, dead) ~ .", data)
    assert expected.selected == ["x1", "x4"]
    pair = data[["time", "dead"]]
    fits = [
        pv.isis_ael("Surv(time, dead) ~ .", data.assign(dead=data["dead"] + 1)),
        pv.isis_ael("Surv(time, dead) ~ .", data.assign(dead=data["dead"] == 1)),
        pv.isis_ael("survival::Surv(event = dead, time) ~ .", data),
        pv.isis_ael(
            "Surv(exp(time), dead == 'yes') ~ .", data.replace({"dead": {0: "no", 1: "yes"}})
        ),
        pv.isis_ael(X, pair.to_numpy(), family="cox"),
        pv.isis_ael(X, pair.to_numpy().tolist(), family="cox"),
        pv.isis_ael(data, pair, family="cox"),
        pv.isis_ael(X, np.rec.fromarrays([data["dead"] == 1, data["time"]])),
        pv.isis_ael("Surv(time, dead) ~ .", data.assign(x1=data["x1"] + 1e6).iloc[::-1]),
    ]
    for fit in fits:
        pd.testing.assert_series_equal(fit.coef, expected.coef, rtol=1e-7)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("Surv(x0, time, dead) ~ .", {}, "Start and stop"),
        ("Surv(time) ~ .", {}, "a time and a status"),
        ("Surv(time, dead, type='left') ~ .", {}, "right censoring"),
        ("Surv(time, dead + (x0 > 0)) ~ .", {}, "status == 2"),
        ("Surv(time, ifelse(dead, 'd', 'c')) ~ .", {}, "which is the event"),
        ("Surv(time, 0 * dead) ~ .", {}, "censored"),
        ("Surv(time, dead) ~ .", {"family": "poisson"}, "cox"),
        ("Surv(time, dead) ~ x0 - 1", {}, "no intercept"),
        ("Surv(time, dead) ~ x0 * strata(dead)", {}, "only be added"),
        ("time ~ .", {"family": "cox"}, "Surv"),
        ("time ~ x0 + strata(dead)", {}, "Cox"),
    ],
)
def test_bad_responses_are_refused(formula, options, message):
    with pytest.raises(pv.InputError, match=message):
        pv.isis_ael(formula, draw(), **options)


def test_a_column_that_is_level_within_strata_is_never_chosen():
    data = draw(n=300, p=60).assign(site=np.arange(300) % 6)
    data = data.assign(time=data["time"] * 3.0 ** data["site"], x0=data["site"] * 0.1)
    assert pv.isis_ael("Surv(time, dead) ~ . + strata(site)", data).selected == ["x1", "x4"]
    assert "x0" in pv.isis_ael("Surv(time, dead) ~ . - site", data).selected


@pytest.mark.parametrize("group", ["without events", "of the first to die"])
def test_a_group_that_separates_gets_firths_estimate(group):
    if group == "without events":
        data = draw(n=60).assign(g=lambda d: (d["dead"] == 0) & (d["x0"] > 0))
    else:  # it has next to no information at zero, so that a first step overshoots by far
        data = draw(n=3000).assign(g=lambda d: d.index == 0, time=lambda d: d["time"] + 1)
        data.loc[0, ["time", "dead"]] = 0.5, 1
    data["g"] = data["g"].astype(float)
    fit = refit("Surv(time, dead) ~ x1 + g", data)
    peer = PHReg(data["time"], data[["x1", "g"]], data["dead"], ties="efron")
    best = minimize(
        lambda b: -peer.loglike(b) - np.linalg.slogdet(-peer.hessian(b))[1] / 2,
        [0, 0],
        method="Nelder-Mead",
        options={"xatol": 1e-7, "fatol": 1e-12},
    )
    assert "Perfect separation" in fit.summary()
    np.testing.assert_allclose(fit.coef, best.x, atol=1e-5)


def test_wide_data_and_noise():
    data = draw(n=200, p=1000)
    assert pv.isis_ael("Surv(time, dead) ~ .", data).selected == ["x1", "x4"]
    assert set(pv.screen("Surv(time, dead) ~ .", data)["term"][:2]) == {"x1", "x4"}
    noise = (draw(seed, p=300) for seed in range(20))
    assert sum(bool(pv.isis_ael("Surv(time, dead) ~ . - x1 - x4", d).selected) for d in noise) <= 2
