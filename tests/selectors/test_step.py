import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pyvarsel as pv
from pyvarsel.inputs.prepare import prepare
from pyvarsel.problem import Problem


def noise(n, names, seed=0):
    values = np.random.default_rng(seed).normal(size=(n, len(names)))
    return pd.DataFrame(values, columns=list(names))


def test_recorded_values_of_r(restaurant, pupils):
    fit = pv.step("turnover ~ .", restaurant)
    assert list(fit.path["Step"]) == ["", "- income", "- restaurants"]
    assert_allclose(fit.path["AIC"], [123.39384391, 121.80789581, 120.68558946], atol=1e-8, rtol=0)
    fit = pv.step("weight ~ .", pupils)
    assert fit.selected == ["height"]
    assert_allclose(fit.path["AIC"], [94.929936282, 94.067356314, 93.780394884], atol=1e-8, rtol=0)


def test_recorded_glm_values_of_r(restaurant, pupils):
    fit = pv.step("sex ~ age + height + weight", pupils, family="binomial")
    assert_allclose(fit.path["AIC"], [25.436260658, 23.723443521], atol=1e-8, rtol=0)
    formula = "restaurants ~ turnover + residents + spend + distance"
    fit = pv.step(formula, restaurant, family="poisson", offset=np.log(restaurant["income"]) / 10)
    assert list(fit.path["Step"]) == ["", "- spend", "- distance"]
    assert_allclose(fit.path["AIC"], [154.33961638, 152.48365095, 151.9095275], atol=1e-8, rtol=0)


def test_the_trace_is_printed_only_when_asked_for(restaurant, capsys):
    fit = pv.step("turnover ~ .", restaurant)
    assert capsys.readouterr().out == ""
    pv.step("turnover ~ .", restaurant, trace=True)
    assert capsys.readouterr().out == fit.details["trace"]
    assert "- income       1     35.96 2189.0 121.81\n" in fit.details["trace"]


def test_every_way_to_go_forward_agrees(restaurant):
    X, y = restaurant.drop(columns="turnover"), restaurant["turnover"]
    upper = "~ " + " + ".join(X.columns)
    expected = pv.step("turnover ~ 1", restaurant, scope=upper, direction="forward").path
    assert len(expected) == 4
    for fit in (
        pv.step("turnover ~ .", restaurant, direction="forward"),
        pv.step("turnover ~ .", restaurant, direction="forward", scope={"lower": "~ 1"}),
        pv.step(X, y, direction="forward"),
        pv.step(prepare(X, y), start=[]),
    ):
        pd.testing.assert_frame_equal(fit.path, expected)


def test_start_and_keep_stand_in_for_a_scope(restaurant):
    scope = {"lower": "~ income", "upper": "~ . + residents + spend + distance"}
    expected = pv.step("turnover ~ income + restaurants", restaurant, scope=scope)
    fit = pv.step(prepare("turnover ~ .", restaurant), start="restaurants", keep="income")
    pd.testing.assert_frame_equal(fit.path, expected.path)
    assert "income" in fit.selected


def test_a_scope_that_offers_nothing_warns(restaurant):
    with pytest.warns(pv.SelectionWarning, match="starting terms"):
        assert pv.step("turnover ~ 1", restaurant, scope="~ .").selected == []


def test_a_scope_keeps_odd_names_and_skips_identifiers(pupils):
    d = pupils.rename(columns={"height": "height (in) ~ ."})
    fit = pv.step("weight ~ .", d, scope="~ . + `height (in) ~ .`:age", k=np.log(19))
    assert fit.selected == ["height (in) ~ ."]


@pytest.mark.parametrize("direction", ["backward", "forward", "both"])
@pytest.mark.parametrize("most", [0, 1, 2])
def test_max_terms(restaurant, direction, most):
    fit = pv.step("turnover ~ .", restaurant, direction=direction, max_terms=most)
    assert len(fit.selected) == most


def test_more_columns_than_rows():
    d = noise(10, "yabcdefghijklmno")
    with pytest.raises(pv.DataError, match="isis_ael"):
        pv.step("y ~ .", d)
    assert pv.step("y ~ .", d, direction="forward", k=0).path["Resid. Df"].iloc[-1] == 1


@pytest.mark.parametrize(("change", "selected"), [(1e-4, []), (-1e-4, ["x0"])])
def test_moves_are_decided_on_unrounded_values(change, selected):
    n = 40
    _, x, e = np.linalg.qr(np.column_stack([np.ones(n), noise(n, "xe")]))[0].T
    y = x * np.sqrt(np.expm1((2 - change) / n)) + e
    for direction in ("forward", "backward"):
        assert pv.step(x[:, None], y, direction=direction).selected == selected


@pytest.mark.parametrize("direction", ["backward", "forward", "both"])
def test_an_exact_fit_a_duplicate_and_a_constant(direction):
    d = noise(30, "abcdefgh").assign(a2=lambda d: d.a, flat=0.1, y=lambda d: 7 + d.a - 2 * d.e)
    assert pv.step("y ~ .", d, direction=direction).selected == ["a", "e"]


@pytest.mark.parametrize("seed", range(5))
def test_units_and_zero_weights_change_no_move(seed):
    d = noise(50, "yabcde", seed).assign(y=lambda d: d.y + d.a + 0.3 * d.b)
    expected = list(pv.step("y ~ .", d).path["Step"])
    assert list(pv.step("y ~ .", d.assign(y=d.y * 1e-12, a=d.a + 1e8)).path["Step"]) == expected
    padded = pd.concat([d, d.assign(y=1000)], ignore_index=True)
    assert list(pv.step("y ~ .", padded, weights=np.repeat([1, 0], 50)).path["Step"]) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"direction": "up"}, "direction"),
        ({"family": "quasipoisson"}, "AIC"),
        ({"k": -1}, "k must"),
        ({"scope": ["spend"]}, "scope must"),
        ({"scope": {"top": "~ spend"}}, "scope must"),
        ({"scope": {"lower": "~ income"}}, "lower scope"),
        ({"scope": "~ . + income", "start": []}, "start"),
        ({"scope": "~ incme"}, "income"),
        ({"start": "spnd"}, "spend"),
    ],
)
def test_refusals(restaurant, options, message):
    with pytest.raises(pv.InputError, match=message):
        pv.step("turnover ~ spend", restaurant, **options)


@pytest.mark.filterwarnings("ignore::pyvarsel.SelectionWarning")
@pytest.mark.parametrize("family", ["binomial", "poisson"])
@pytest.mark.parametrize("seed", range(18))
def test_bounds_spare_no_refit_that_would_change_a_move(family, seed, capsys):
    """Few rows, long tails, rare levels and copies, where score and Wald statistics mislead."""
    rng, n = np.random.default_rng(seed), [40, 80, 400][seed // 6]
    d = pd.DataFrame(rng.standard_t(3, (n, 8)), columns=list("abcdefgh"))
    d = d.assign(twin=d.a, rare=1.0 * (d.h > 2), level=rng.choice(list("pqrrrrss"), n))
    eta = (d.a + 0.4 * d.b + 0.2 * d.c + (d.level == "q")).clip(-4, 4)
    d["y"] = rng.poisson(np.exp(eta)) if family == "poisson" else eta > rng.logistic(size=n)
    options = {"family": family, "direction": ["backward", "forward", "both"][seed % 3]}
    options |= {"max_terms": [None, 2][seed % 2], "offset": rng.normal(0, 0.3, n)}
    quick, whole = (pv.step("y ~ . + a:b", d, trace=flag, **options) for flag in (False, True))
    pd.testing.assert_frame_equal(quick.path, whole.path, rtol=0, atol=1e-6)
    assert quick.details["trace"] == capsys.readouterr().out


@pytest.mark.filterwarnings("ignore::pyvarsel.SelectionWarning")
@pytest.mark.parametrize("family", ["cox", "multinomial"])
@pytest.mark.parametrize("seed", range(8))
def test_earlier_refits_spare_later_ones_and_change_no_move(family, seed, monkeypatch, capsys):
    rng, n = np.random.default_rng(seed), [50, 200][seed // 4]
    X = pd.DataFrame(rng.standard_t(3, (n, 9)), columns=list("abcdefghi"))
    X = X.assign(b=X.a + X.b / 3, rare=1.0 * (X.h > 2), level=rng.choice(list("pqrrrrss"), n))
    latent = (X.a + 0.4 * X.c + 0.2 * X.d + (X.level == "q")).to_numpy() + rng.logistic(size=n)
    y = np.digitize(latent, [-1, 1])
    y = np.column_stack([np.exp(-latent / 3), rng.random(n) < 0.8]) if family == "cox" else y
    options = {"family": family, "direction": ["backward", "both"][seed % 2]}
    fits, fit, found = [], Problem.fit, []
    monkeypatch.setattr(Problem, "fit", lambda *given: fits.append(len(found)) or fit(*given))
    for flag in False, True:
        found.append(pv.step(X, y, trace=flag, **options))
    pd.testing.assert_frame_equal(found[0].path, found[1].path, rtol=0, atol=1e-5)
    assert fits.count(0) < fits.count(1)
    assert found[0].details["trace"] == capsys.readouterr().out


def test_a_deferred_trace_is_that_of_the_data_as_it_was():
    X, y = noise(60, "abcd").to_numpy(copy=True), np.arange(60.0) % 2
    expected = pv.step(X, y, family="binomial").to_dict()["details"]
    fit = pv.step(X, y, family="binomial")
    X[:], y[:] = 0, 0
    assert pickle.loads(pickle.dumps(fit)).details == fit.details == expected


@pytest.mark.filterwarnings("ignore::pyvarsel.SelectionWarning")
@pytest.mark.parametrize("family", ["binomial", "poisson"])
@pytest.mark.parametrize("seed", range(6))
def test_bounds_hold_beside_a_level_without_events(family, seed, monkeypatch):
    rng, n = np.random.default_rng(seed), 300
    d = pd.DataFrame(rng.normal(size=(n, 8)), columns=list("abcdefgh"))
    d = d.assign(level=rng.choice(list("pqrrrrrsss"), n), rare=1.0 * (np.arange(n) < 2))
    eta = np.where((d.level == "q") | (d.rare == 1), -99, d.a + 0.4 * d.b + 0.2 * d.c)
    d["y"] = rng.poisson(np.exp(eta)) if family == "poisson" else eta > rng.logistic(size=n)
    options = {"family": family, "direction": ["backward", "forward", "both"][seed % 3]}
    fits, fit, paths = [], Problem.fit, []
    monkeypatch.setattr(Problem, "fit", lambda *given: fits.append(len(paths)) or fit(*given))
    for flag in False, True:
        paths.append(pv.step("y ~ .", d, trace=flag, **options).path)
    pd.testing.assert_frame_equal(*paths, rtol=0, atol=1e-6)
    assert fits.count(0) < fits.count(1)
