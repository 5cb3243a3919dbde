import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import pyvarsel as pv


def draw(seed=0, n=300, p=8):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.normal(size=(n, p))).add_prefix("x")
    utility = data[["x1", "x4"]].to_numpy() @ [[0, 1.5, 0], [0, 0, -1.5]] + rng.gumbel(size=(n, 3))
    return data.assign(y=np.array(list("abc"))[utility.argmax(axis=1)])


def select(formula, data, **options):
    return pv.isis_ael(formula, data, family="multinomial", **options)


def test_the_refit_is_that_of_statsmodels():
    fit = select("y ~ .", data := draw())
    X = sm.add_constant(data[["x1", "x4"]])
    peer = sm.MNLogit(data["y"], X).fit(disp=False)
    assert list(fit.coef.index) == [f"{k}:{x}" for k in "bc" for x in ("Intercept", "x1", "x4")]
    np.testing.assert_allclose(fit.coef, peer.params.T.stack(), atol=1e-8)
    np.testing.assert_allclose(fit.tidy()["std.error"], peer.bse.T.stack(), rtol=1e-7)
    np.testing.assert_allclose(fit.glance()[["AIC", "BIC"]], [peer.aic, peer.bic])
    assert list(fit.predict(data).columns) == fit.classes == list("abc")
    for ours in fit.predict(data), fit.predict(), fit.to_statsmodels().predict(data):
        np.testing.assert_allclose(ours, peer.predict(X), atol=1e-8)


def test_the_reference_class_changes_nothing():
    data = draw(p=400)
    fit, other = select("y ~ .", data), select("y ~ .", data.replace({"y": {"a": "z"}}))
    assert fit.selected == other.selected == ["x1", "x4"]
    np.testing.assert_allclose(fit.predict(data), other.predict(data)[list("zbc")], atol=1e-8)
    scores = (pv.screen("y ~ .", d, family="multinomial") for d in (data, data.replace("a", "z")))
    pd.testing.assert_frame_equal(*scores)


def test_two_classes_are_the_logistic_model_also_under_separation():
    data = draw(n=40).assign(y=lambda d: d["x1"] + d["x4"] > 0)
    for formula in "y ~ x1 + x4", "y ~ x1":
        ours, logistic = select(formula, data), pv.isis_ael(formula, data, family="binomial")
        np.testing.assert_allclose(ours.coef, logistic.coef, rtol=1e-5)


def test_housing_satisfaction_depends_on_all_three_factors(table):
    """Venables and Ripley's table of counts, and its 1,681 residents."""
    housing = table("MASS", "housing")
    fit = select("Sat ~ Infl + Type + Cont", housing, weights="Freq")
    expanded = select(
        "Sat ~ Infl + Type + Cont", housing.loc[housing.index.repeat(housing["Freq"])]
    )
    assert fit.selected == ["Infl", "Type", "Cont"]
    assert fit.glance()["deviance"] == pytest.approx(3470.084, abs=1e-3)
    pd.testing.assert_frame_equal(fit.tidy(), expanded.tidy(), rtol=1e-5)


def test_labels_point_to_the_family(table):
    iris = table("datasets", "iris")
    for family in None, "binomial", "poisson":
        with pytest.raises(pv.DataError, match='use family="multinomial"'):
            pv.isis_ael("Species ~ .", iris, family=family)
    numbered = iris.assign(Species=pd.factorize(iris["Species"])[0])
    assert "multinomial" in pv.isis_ael("Species ~ .", numbered).summary()
    assert "multinomial" not in pv.isis_ael("Species ~ .", numbered, family="gaussian").summary()


def test_what_has_no_meaning_for_classes_is_refused():
    fit = select("y ~ .", data := draw())
    for call, message in (
        (lambda: select("y ~ x1 + offset(x0)", data), "no offset"),
        (lambda: select("x0 ~ x1", data), "whole numbers"),
        (lambda: select("y ~ x1", data.assign(y=range(300))), "50 classes"),
        (lambda: fit.predict(data, interval="confidence"), "without intervals"),
        (lambda: fit.predict(data, offset=1), "no offset"),
    ):
        with pytest.raises(pv.InputError, match=message):
            call()


def test_a_half_sample_may_lack_a_class():
    data = draw(n=200)
    data.loc[0, "y"] = "rare"
    stable = pv.stability("isis_ael", "y ~ .", data, family="multinomial", pairs=3)
    assert stable.selected == ["x1", "x4"]
    np.testing.assert_allclose(stable.predict(data).sum(axis=1), 1)
