"""Small inputs that have broken neighbouring tools, each through every selector.

The lasso and `step` with AIC let some noise in by design, so where the others must find exactly
the true terms, those two must find at least them.
"""

import pandas as pd
import pytest

import pyvarsel as pv

NAMES = ["isis_ael", "sis_ael", "r2_select", "step", "lasso"]
every_selector = pytest.mark.parametrize("select", NAMES, indirect=True)
all_but_lasso = pytest.mark.parametrize("select", NAMES[:-1], indirect=True)


def noise(rng, n, names):
    names = [f"x{j}" for j in range(names)] if isinstance(names, int) else list(names)
    return pd.DataFrame(rng.normal(size=(n, len(names))), columns=names)


def wide(select):
    """`step` cannot start from more columns than rows."""
    return {"direction": "forward", "max_terms": 5} if select.name == "step" else {}


def assert_finds(fit, truth):
    if fit.method in ("step", "lasso"):
        assert set(truth) <= set(fit.selected)
    else:
        assert fit.selected == truth


def assert_same(fit, other):
    assert fit.selected == other.selected
    pd.testing.assert_series_equal(fit.coef, other.coef, rtol=1e-6, check_names=False)


def assert_refits(fit, data, weights=None):
    """The printed formula, with all its terms kept, gives `coef` on the rows used."""
    weights = None if weights is None else weights[fit.rows]
    refit = pv.step(fit.formula, data[fit.rows], weights=weights, keep=fit.selected)
    assert refit.selected == fit.selected
    if fit.method != "lasso":
        assert_same(fit, refit)
