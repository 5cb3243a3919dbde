"""Random tables, through every selector."""

import json

import numpy as np
import pandas as pd
import pytest

import pyvarsel as pv
from tests.api.every_selector.checks import assert_refits, assert_same, every_selector

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

COLUMNS = [
    lambda rng, n: rng.normal(size=n) * 10.0 ** rng.integers(-6, 7),
    lambda rng, n: rng.standard_cauchy(n).astype("float32"),
    lambda rng, n: rng.integers(0, 3, n).astype("int8"),
    lambda rng, n: rng.random(n) < rng.random(),
    lambda rng, n: rng.choice(list("pqrst")[: rng.integers(1, 6)], n),
    lambda rng, n: pd.Categorical(rng.integers(0, 3, n), categories=[3, 2, 1, 0]),
    lambda rng, n: pd.array(rng.integers(0, 9, n), dtype="Int64"),
    lambda rng, n: rng.normal(size=n).astype(object),
    lambda rng, n: np.full(n, 0.1),
    lambda rng, n: np.arange(n) % 2.0,
    lambda rng, n: [f"row {i}" for i in range(n)],
]


def mixed_problem(seed):
    rng = np.random.default_rng(seed)
    n, p = rng.choice([5, 8, 15, 40, 90]), rng.choice([2, 3, 6, 25])
    frame = pd.DataFrame({f"v{j}": COLUMNS[rng.integers(len(COLUMNS))](rng, n) for j in range(p)})
    signal = [pd.factorize(frame[name], sort=True)[0] for name in ("v0", "v1")]
    frame["y"] = sum(3 * x / max(x.max(), 1) for x in signal) + 0.3 * rng.standard_t(3, n)
    for name in rng.choice(frame.columns, rng.integers(3)):
        frame[name] = frame[name].mask(rng.random(n) < 0.1)
    return frame, rng.choice([0, 0.5, 1, 1, 2, 3], n) if seed % 3 == 0 else None


@every_selector
@pytest.mark.filterwarnings("ignore::pyvarsel.SelectionWarning")
@pytest.mark.parametrize("right", [".", ". - 1", ". + v0:v1", "v0:v1 + v1"])
def test_random_frames_give_a_sound_fit_or_a_refusal(select, right):
    select.keywords.update({"folds": 3} if select.name == "lasso" else {})  # for speed
    fitted = 0
    for seed in range(30):
        frame, weights = mixed_problem(seed)
        try:
            fit = select(f"y ~ {right}", frame, weights=weights)
        except pv.InputError:
            continue
        fitted += 1
        assert np.isfinite(fit.predict(frame[fit.rows])).all(), seed
        assert np.isfinite(fit.coef).all() or any("alias" in note for note in fit.notes), seed
        json.dumps(fit.to_dict(), allow_nan=False)
        if select.name != "lasso":
            assert_refits(fit, frame, weights)
        if right == ".":
            assert_same(fit, select(frame.drop(columns="y"), frame.y, weights=weights))
    assert fitted >= 12
