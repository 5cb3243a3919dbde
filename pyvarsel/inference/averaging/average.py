"""From a problem to its averaged coefficients, probabilities and groups."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from pyvarsel.arrays import Matrix, Terms, Vector
from pyvarsel.errors import DataError, LimitError
from pyvarsel.inference.averaging import glm
from pyvarsel.inference.averaging.groups import Group, grow
from pyvarsel.inference.averaging.posterior import Posterior
from pyvarsel.inference.averaging.rotation import Rotation
from pyvarsel.inference.averaging.scaling import Scaled, Scaling
from pyvarsel.inference.averaging.settings import DEFAULTS, AverageSettings
from pyvarsel.problem import Problem
from pyvarsel.search import settings as search
from pyvarsel.search.clusters import Correlation
from pyvarsel.search.working import ErrorModel
from pyvarsel.selectors.ael import AelOptions, choose

MAX_SIDE = 5_000  # the rows or the columns, whichever are fewer: that side is decomposed
MAX_WORK = 2 * 10**12  # rows times columns times that side
MAX_WIDTH = 300  # of one term, whose block is factorised in every move

# The chains search too, so their start is not worth a wide beam.
_QUICK_SEARCH = replace(search.DEFAULTS, widest_beam=search.DEFAULTS.beam)


@dataclass(frozen=True)
class Average:
    probability: Vector  # of each term
    groups: list[Group]  # before they are cut at a level
    coef: Vector  # the intercept, if any, and every column
    root: Matrix  # times its transpose, their covariance
    sigma: float  # the sd of an error of weight 1; NaN for a GLM
    ridge: float  # the probability of a ridge term beside the terms of `probability`
    devices: tuple[str, ...]
    shortlist: int  # the terms among which models were drawn
    sweeps: int  # this and the next two describe the chains behind `probability`
    error: float
    mixed: bool


def average(
    problem: Problem, robust: bool, rng: Generator, settings: AverageSettings = DEFAULTS
) -> Average:
    """Predictions follow y, and probabilities the robust response if that estimates the mean.

    A second posterior has a share in the predictions. It is that of the probabilities; or, if the
    errors are uneven, that of y under row weights, since pseudo-responses then miss the mean.
    """
    scaling, starts = _begin(problem, robust, settings)
    errors, p = ErrorModel(problem, search.DEFAULTS, robust), problem.columns.starts[-1]
    working = errors(starts[0])
    sound = problem.units is not None or errors.follows_mean(working, starts[0])
    brief, naming = settings.brief(settings.batches), settings.for_naming(problem.n, p)
    units, correlation = problem.units, working.correlation or Correlation()
    if units is not None and problem.response.is_linear:
        plain = _linear(working.linear, scaling, starts, brief, rng)
        second = evidence = plain.again(naming, rng, starts)
    elif problem.response.is_linear:
        plain = weighted = _linear(problem, scaling, starts, brief, rng)
        if not np.array_equal(working.linear.columns.weights, problem.columns.weights):
            uneven = working.linear.linear(plain.problem.response.y)
            weighted = _linear(uneven, scaling, starts, brief, rng)
        if sound:
            evidence = Posterior.of(working.linear, weighted.rotation, starts, naming, rng)
        else:
            evidence = plain.again(naming, rng, starts)
        second = evidence if weighted is plain else weighted
    else:
        judged = working.judged if units is None else problem
        plain = glm.linearised(judged, scaling, starts, settings, rng, correlation).again(
            brief, rng
        )
        second = evidence = plain.again(naming, rng, starts)

    draws = plain.coefficients(settings.draws(p), rng)
    coef = _blended(draws[:, 0], plain, second, settings.second_share, rng)
    variance = plain.sample.draws.variance.mean() * plain.rotation.Z.unit
    variance *= correlation.variance
    return Average(
        probability=evidence.probability,
        groups=grow(evidence, settings.purity),
        coef=_towards_ridge(coef, plain, settings, rng),
        root=_root(draws[:, 1:] - draws[:, :1]),
        sigma=float(np.sqrt(variance)) if problem.response.is_linear else np.nan,
        ridge=float(np.mean(evidence.sample.draws.lam > 0)),
        devices=working.devices if sound else (),
        shortlist=len(evidence.terms),
        sweeps=len(evidence.sample.draws.lam),
        error=evidence.sample.error,
        mixed=evidence.sample.mixed,
    )


def explained(
    problem: Problem, rng: Generator, settings: AverageSettings = DEFAULTS
) -> tuple[Vector, bool]:
    """Draws of the share of variance that is explained, and whether the chains agree."""
    scaling, starts = _begin(problem, False, settings)
    shares = _linear(problem, scaling, starts, settings.for_variation(), rng).explained(rng)
    first, second = shares.reshape(2, -1).mean(axis=1)
    return shares, bool(abs(first - second) <= shares.std())


def _begin(
    problem: Problem, robust: bool, settings: AverageSettings
) -> tuple[Scaling, list[Terms]]:
    """One chain starts from the model of `isis_ael`, and the other from nothing."""
    _check_size(problem)
    found = choose(problem, AelOptions(robust=robust), _QUICK_SEARCH).terms
    return Scaling.of(problem.columns, settings.kurtosis), [found, problem.keep]


def _check_size(problem: Problem) -> None:
    X = problem.columns
    n, p, advice = X.n, int(X.starts[-1]), "choose terms with isis_ael, or screen them first"
    if min(n, p) > MAX_SIDE or n * p * min(n, p) > MAX_WORK:
        raise LimitError(
            f"averaging takes at most {MAX_SIDE:,} rows or at most {MAX_SIDE:,} columns, and rows "
            f"x columns x the smaller up to {MAX_WORK:.0e}; got {n:,} x {p:,}: {advice}"
        )
    if (widest := X.widths.max(initial=0)) > MAX_WIDTH:
        raise LimitError(
            f"averaging takes terms of at most {MAX_WIDTH} columns; got one of {widest:,}: "
            "merge rare levels, or leave it out"
        )
    if not p or X.constant.all():
        raise DataError("no term varies, so there are no models to average")


def _linear(
    problem: Problem,
    scaling: Scaling,
    starts: list[Terms],
    settings: AverageSettings,
    rng: Generator,
) -> Posterior:
    problem = problem.linear(problem.response.varying())
    rotation = Rotation.of(Scaled(problem.columns, scaling, float(problem.columns.weights.mean())))
    return Posterior.of(problem, rotation, starts, settings, rng)


def _blended(
    coef: Vector, plain: Posterior, second: Posterior, share: float, rng: Generator
) -> Vector:
    change = second.coefficients(0, rng)[:, 0] - coef
    if plain.problem.intercept:  # the mean prediction stays the mean response
        change[0] = -plain.problem.columns.moments.mean @ change[1:]
    return coef + share * change


def _towards_ridge(
    coef: Vector, plain: Posterior, settings: AverageSettings, rng: Generator
) -> Vector:
    """Move towards the ridge term alone, by less the larger its expected error.

    If the posterior is right, that raises the squared error by at most a sixteenth.
    """
    problem = replace(plain.problem, max_terms=len(plain.problem.keep))
    variance, starts = plain.target.variance, [problem.keep] * 2
    grids = [np.array([plain.target.w.shape[0] * k // 3, 0]) for k in (1, 2)]
    ridge = Posterior.of(problem, plain.rotation, starts, settings.brief(1), rng, variance, grids)
    share = settings.ridge_share * min(plain.expected_error / ridge.expected_error, 1)
    return coef + share * (ridge.coefficients(0, rng)[:, 0] - coef)


def _root(deviations: Matrix) -> Matrix:
    root = deviations / np.sqrt(deviations.shape[1])
    return np.transpose(np.linalg.qr(root.T, mode="r")) if len(root) < root.shape[1] else root
