from dataclasses import replace

import numpy as np

from pyvarsel.inputs.prepare import prepare


def test_a_subsample_takes_whole_sampling_units():
    X, y = np.random.default_rng(0).normal(size=(8, 2)), np.arange(8.0)
    problem = replace(prepare(X, y).problem, units=np.array([0, 0, 1, 2, 2, 1, 3, 3]))
    part = problem.subsample(np.array([1, 3]))
    assert (problem.n_units, part.n_units, part.units.tolist()) == (4, 2, [0, 0, 1, 1])
    assert part.response.y.tolist() == [2, 5, 6, 7]
    assert (part.matrix([0, 1])[:, 1:] == X[[2, 5, 6, 7]]).all()
