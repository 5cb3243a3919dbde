from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm

from pyvarsel.inputs.prepare import prepare


def test_a_subsample_takes_whole_sampling_units():
    X, y = np.random.default_rng(0).normal(size=(8, 2)), np.arange(8.0)
    problem = replace(prepare(X, y).problem, units=np.array([0, 0, 1, 2, 2, 1, 3, 3]))
    part = problem.subsample(np.array([1, 3]))
    assert (problem.n_units, part.n_units, part.units.tolist()) == (4, 2, [0, 0, 1, 1])
    assert part.response.y.tolist() == [2, 5, 6, 7]
    assert (part.matrix([0, 1])[:, 1:] == X[[2, 5, 6, 7]]).all()


def test_a_fit_that_is_remembered_follows_a_new_dispersion():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(50, 2)), rng.poisson(3, 50)
    problem = prepare(X, y, family="poisson").problem
    problem.fit((0, 1))
    for factor in 0.25, rng.uniform(0.1, 1, 50):
        weights = np.ones(50) * factor
        peer = sm.GLM(y, sm.add_constant(X), sm.families.Poisson(), var_weights=weights).fit()
        assert problem.reweighted(factor).fit((0, 1)).deviance == pytest.approx(peer.deviance)
