"""The least-squares problem that stands in for a GLM over the whole of its posterior.

The working response at one fit suits only the models near that fit, and under separation none. So
each row's score and weight are averaged over the posterior of its linear predictor, which is the
fixed point of a Gaussian variational approximation (Opper and Archambeau 2009).
"""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from pyvarsel.arrays import Matrix, Terms, Vector
from pyvarsel.inference.averaging.posterior import Posterior
from pyvarsel.inference.averaging.rotation import Rotation
from pyvarsel.inference.averaging.scaling import Scaled, Scaling
from pyvarsel.inference.averaging.settings import AverageSettings
from pyvarsel.matrices.products import product
from pyvarsel.problem import Problem
from pyvarsel.progress import progress
from pyvarsel.responses.glm import Glm
from pyvarsel.search.clusters import Correlation

_NODES, _MASSES = np.polynomial.hermite_e.hermegauss(24)  # for expectations under a normal
_MASSES /= _MASSES.sum()


def linearised(
    problem: Problem,
    scaling: Scaling,
    starts: Sequence[Terms],
    settings: AverageSettings,
    rng: Generator,
    correlation: Correlation,
) -> Posterior:
    """The posterior of the last of several short runs, each with a fresh working response.

    The `correlation` is that within clusters, if there are any.
    """
    response = problem.response
    assert isinstance(response, Glm)
    # The priors' scale is that of the working errors under no terms, and must not follow the fit.
    unit = float(response.working(problem.fit(()).eta)[1].mean())
    short, grids = settings.brief(1), None
    eta = response.start()
    weights, pull = _sites(response, eta, np.zeros(problem.n))
    for _ in progress(range(settings.refreshes), "Linearising"):
        linear = problem.linear(pull / weights, weights)
        if problem.units is not None:
            linear = correlation.whitened(linear, problem.units)
        rotation = Rotation.of(Scaled(linear.columns, scaling, unit))
        posterior = Posterior.of(linear, rotation, starts, short, rng, 1 / unit, grids)
        starts, grids = posterior.ends
        draws = _predictors(problem, posterior.coefficients(60, rng)) + response.offset[:, None]
        spread = np.square(draws[:, 1:] - draws[:, :1]).mean(axis=1)
        # Newton's step can overshoot by far where the link is steep.
        moved, eta = draws[:, 0] - eta, np.minimum(draws[:, 0], eta.max() + 2)
        if weights @ moved**2 < settings.settled * (weights @ spread):
            break
        new_weights, new_pull = _sites(response, eta, spread)
        weights, pull = weights + 0.8 * (new_weights - weights), pull + 0.8 * (new_pull - pull)
    return posterior


def _sites(response: Glm, eta: Vector, variance: Vector) -> tuple[Vector, Vector]:
    """Each row's weight, and its working response times that weight."""
    mu = response.mean((eta[:, None] + np.outer(np.sqrt(variance), _NODES)).clip(-30, 30))
    weights = response.weights * (response.variance(mu) @ _MASSES)
    score = response.weights * (response.y - mu @ _MASSES)
    return weights, weights * (eta - response.offset) + score


def _predictors(problem: Problem, coef: Matrix) -> Matrix:
    level = coef[0] if problem.intercept else 0
    return level + product(problem.columns.store, coef[int(problem.intercept) :])
