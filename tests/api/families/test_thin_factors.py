"""With few rows to a level, the deviance of a factor is far above chi-squared."""

import numpy as np
import pandas as pd
import pytest

import pyvarsel as pv


def draw(seed, family, spread):
    rng = np.random.default_rng(seed)
    codes = rng.integers(50, size=(2, 300))
    data = pd.DataFrame({"x": rng.normal(size=300), "f": codes[0], "g": codes[1]})
    eta = data["x"].to_numpy() + rng.normal(0, spread, 50)[codes[0]]
    responses = {
        "binomial": eta > rng.logistic(size=300),
        "poisson": rng.poisson(np.exp(eta / 2 - 1)),
        "multinomial": (np.outer(eta, [0, 1, -1]) + rng.gumbel(size=(300, 3))).argmax(axis=1),
        "cox": np.column_stack([rng.exponential(np.exp(-eta)), rng.random(300) < 0.6]),
    }
    return data.astype({"f": "category", "g": "category"}), responses[family]


@pytest.mark.parametrize("family", ["binomial", "poisson", "multinomial", "cox"])
@pytest.mark.parametrize(("spread", "expected"), [(0, ["x"]), (2, ["x", "f"])])
def test_only_a_true_factor_is_chosen(family, spread, expected):
    fits = (pv.isis_ael(*draw(seed, family, spread), family=family) for seed in range(6))
    assert sum(fit.selected == expected for fit in fits) >= 5
