"""A large factor is dismissed only if it shows nothing, with the other terms or without them."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import pyvarsel as pv

N, LEVELS = 3000, 50


def table():
    rng = np.random.default_rng(2)
    codes = {name: rng.integers(LEVELS, size=N) for name in ("a", "idle")}
    codes["moved"] = np.where(rng.random(N) < 0.98, codes["a"], rng.integers(LEVELS, size=N))
    data, effects = pd.DataFrame(codes).astype("category"), rng.normal(size=LEVELS)
    data["x"], data["unit"] = rng.normal(size=N), rng.integers(150, size=N)
    eta = data.x + effects[codes["a"]]
    return data.assign(
        y=eta + rng.normal(size=N),
        event=eta + rng.logistic(size=N) > 0,
        time=rng.exponential(np.exp(-eta / 2)),
        status=1,
        kind=np.array(list("uvw"))[np.digitize(eta + rng.logistic(size=N), [-1, 1])],
        gap=data.x + effects[codes["a"]] - effects[codes["moved"]] + rng.normal(size=N) * 0.7,
    )


DATA = table()


@pytest.mark.parametrize(
    ("left", "options"),
    [
        ("y", {}),
        ("y", {"cluster": "unit"}),
        ("event", {"family": "binomial"}),
        ("Surv(time, status)", {}),
        ("kind", {"family": "multinomial"}),
    ],
)
def test_an_idle_factor_never_reaches_the_pool(left, options):
    fit = pv.isis_ael(f"{left} ~ x + a + idle", DATA, **options)
    assert fit.details["pool"] == ["x", "a"]
    assert sorted(fit.selected) == ["a", "x"]
    assert any("were dismissed first: 1." in note for note in fit.notes)


def test_factors_that_matter_only_together_stay():
    assert pv.isis_ael("gap ~ x + a", DATA, robust=False).details["pool"] == ["x"]
    assert sorted(pv.isis_ael("gap ~ x + a + moved", DATA, robust=False).selected) == [
        "a",
        "moved",
        "x",
    ]


def test_factors_that_stand_in_for_each_other_stay():
    data = DATA.assign(y=DATA.y + np.random.default_rng(1).normal(size=N) * 8)
    both, one = (smf.ols(f"y ~ x + moved{more}", data).fit() for more in (" + a", ""))
    assert both.compare_f_test(one)[1] > 0.05
    assert pv.isis_ael("y ~ x + a + moved", data).details["pool"] == ["x", "a", "moved"]


def test_a_kept_factor_stays():
    assert "idle" in pv.isis_ael("y ~ x + a + idle", DATA, keep="idle").selected
