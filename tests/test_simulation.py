import numpy as np
import pytest

import pyvarsel as pv
from pyvarsel.simulation import DESIGNS


@pytest.mark.parametrize("design", DESIGNS)
def test_a_seed_repeats(design):
    size = {"X": np.eye(30) + 1} if design == "planted" else {"n": 30, "p": 30}
    first, again, other = (pv.simulate(design, seed=seed, **size) for seed in (1, 1, 2))
    data, truth = first
    assert data.shape == (30, 31)
    assert set(truth) <= set(data.columns[1:])
    assert data.equals(again.data)
    assert not data.equals(other.data)


def test_design_ii_hides_its_fourth_column():
    correlations = pv.simulate("II", n=50_000, p=6).data.corr()
    assert correlations.loc["x3", ["y", "x0", "x5"]].tolist() == pytest.approx(
        [0, 0.5**0.5, 0.5**0.5], abs=0.015
    )
    assert correlations.loc["x0", "x5"] == pytest.approx(0.5, abs=0.015)


def test_ar_columns_have_their_correlations():
    X = pv.simulate("ar", n=50_000, p=8).X
    assert np.cov(X.T)[0] == pytest.approx(0.5 ** np.arange(8), abs=0.02)


@pytest.mark.parametrize(
    ("design", "settings", "message"),
    [
        ("III", {}, "design"),
        ("I", {"k": 2}, "has no k"),
        ("II", {"p": 3}, "at least 4"),
        ("planted", {}, "needs X"),
    ],
)
def test_refusals(design, settings, message):
    with pytest.raises(pv.OptionError, match=message):
        pv.simulate(design, **settings)
