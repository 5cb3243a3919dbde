import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import pyvarsel as pv
from pyvarsel.interfaces.cli import main


@pytest.fixture
def data():
    """`a` drives the treatment and hardly the response, and `g` only the response."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(150, 300))).add_prefix("x").rename(columns={"x7": "a"})
    frame = frame.assign(
        d=2 * frame.a + rng.normal(size=150), g=list("uvw") * 50, w=rng.uniform(1, 2, 150)
    )
    return frame.assign(
        y=0.5 * frame.d + 0.2 * frame.a + 2 * (frame.g == "v") + rng.normal(size=150)
    )


@pytest.mark.parametrize("weights", [None, "w"])
def test_the_effect_is_the_sandwich_fit_on_both_sets_of_controls(data, weights):
    effect = pv.treatment_effect(
        "y ~ .", data, treatment="d", keep="x3", weights=weights, offset=data.x1 / 9
    )
    assert {"a", "g", "x3"} <= set(effect.controls)
    formula = f"I(y - x1 / 9) ~ d + {' + '.join(effect.controls)}"
    peer = smf.wls(formula, data, weights=data.w if weights else 1).fit(cov_type="HC3", use_t=True)
    expected = [
        peer.params.d,
        peer.bse.d,
        peer.tvalues.d,
        peer.pvalues.d,
        *peer.conf_int(0.1).loc["d"],
    ]
    assert effect.tidy(0.1).iloc[0, 1:].tolist() == pytest.approx(expected)


def test_keep_alone_misses_the_confounder_and_says_where_to_go(data):
    fit = pv.isis_ael("y ~ .", data, keep="d")
    assert "a" not in fit.selected and "treatment_effect" in fit.summary()


def test_two_levels_and_no_controls(data):
    effect = pv.treatment_effect(
        "y ~ arm", data.assign(arm=np.where(data.d > 0, "new", "control")), treatment="arm"
    )
    assert (effect.term, effect.controls) == ("arm[T.new]", [])
    assert effect.estimate == pytest.approx(data.y[data.d > 0].mean() - data.y[data.d <= 0].mean())


@pytest.mark.parametrize(
    ("right", "treatment", "message"),
    [
        ("d + g", "g", "two levels"),
        ("d * a", "d", "interaction"),
        ("d + a - 1", "d", "intercept"),
        ("d + a", ["d", "a"], "one term"),
        ("d + a", "dd", "did you mean"),
        ("d + I(2 * d)", "d", "determine"),
        ("I(0 * d) + a", "I(0 * d)", "constant"),
        ("I(d == d.max())", "I(d == d.max())", "fitted exactly"),
    ],
)
def test_refusals(data, right, treatment, message):
    with pytest.raises(pv.InputError, match=message):
        pv.treatment_effect(f"y ~ {right}", data, treatment=treatment)


def test_the_command(data, tmp_path, capsys):
    data.to_csv(file := tmp_path / "data.csv", index=False)
    assert main([str(file), "y ~ .", "--treatment", "d", "--level", "0.9", "--json"]) == 0
    printed, effect = (
        json.loads(capsys.readouterr().out),
        pv.treatment_effect("y ~ .", data, treatment="d"),
    )
    assert printed["controls"] == effect.controls
    assert printed["tidy"]["conf.low"] == pytest.approx([effect.conf_int(0.1)[0]])
    assert main([str(file), "y ~ .", "--treatment", "d", "--method", "lasso"]) == 1


def test_split_inference_gives_a_kept_term_its_controls():
    covered = []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(200, 100))
        X[:, 0] += 3 * X[:, 1]
        y = 0.5 * X[:, 0] + 0.7 * X[:, 1] + rng.normal(size=200)
        tests = pv.split_inference("isis_ael", X, y, keep="x0", splits=5)
        covered.append(tests.loc["x0", "lower"] < 0.5 < tests.loc["x0", "upper"] < np.inf)
    assert sum(covered) >= 11
