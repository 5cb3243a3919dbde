"""One model from the elastic-net path: at a given lambda, or by cv.glmnet's cross-validation."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, takewhile
from threading import Event

import numpy as np

from pyvarsel.arrays import Indices, Matrix, Terms, Vector
from pyvarsel.problem import Problem
from pyvarsel.progress import progress
from pyvarsel.selectors.lasso.path import ElasticNet, Point, interpolate
from pyvarsel.threads import THREADS, serial_blas, threaded

_CELLS_A_THREAD = 2**14  # of X; with fewer, threads would only queue for the interpreter
_CELLS_COPIED = 2**24  # by all threads together


@dataclass(frozen=True)
class Validation:
    """The mean held-out deviance at each lambda of the path, and its standard error."""

    mean: Vector
    se: Vector
    converged: bool

    @property
    def lowest(self) -> int:
        return int(self.mean.argmin())

    @property
    def within_one_se(self) -> int:
        return int(np.argmax(self.mean <= (self.mean + self.se)[self.lowest]))


@dataclass(frozen=True)
class Lasso:
    terms: Terms  # kept, or with a column that is not zero
    coef: Vector  # on the data's scale, one for each column of `problem.matrix(terms)`
    lam: float
    lams: Vector
    supports: tuple[Indices, ...]  # the columns in the model at each of `lams`
    dev_ratio: Vector
    validation: Validation | None
    converged: bool
    coef_path: Callable[[Terms], Matrix]  # as `coef` for these terms, a column for each lambda


@serial_blas()
def elastic_net(
    problem: Problem,
    alpha: float,
    lam: float | str,
    folds: Indices | None,
    exact: bool,
    given: Vector | None = None,
) -> Lasso:
    """Fit at the number `lam`, or choose it by the rule "min" or "1se" over `folds`.

    Falling values that are `given` take the place of the grid.

    The model that is returned is solved to rounding error. So are the rest of the path and the
    folds if `exact`; otherwise they are solved as closely as glmnet's default solves them.
    """
    net = ElasticNet(problem, alpha)

    def terms(point: Point) -> Terms:
        return tuple(sorted({*problem.keep, *problem.columns.owners(point.columns).tolist()}))

    def allowed(point: Point) -> bool:
        return problem.max_terms is None or len(terms(point)) <= problem.max_terms

    if isinstance(lam, str):
        points = _path(net, given, exact)
    elif lam >= net.first.lam:
        points = iter([replace(net.first, lam=lam)])
    else:
        grid = net.grid()
        lams = np.append(grid[grid > lam][1:], lam)
        points = chain([net.first], net.follow(lams, net.first, exact))
    path = list(takewhile(allowed, points))

    validation, index = None, len(path) - 1
    lams = np.array([point.lam for point in path])
    if folds is not None:
        validation = _validate(problem, alpha, lams, folds, exact, given)
        index = validation.lowest if lam == "min" else validation.within_one_se
    for chosen in range(index, 0, -1):
        path[chosen] = next(net.follow(lams[chosen : chosen + 1], path[chosen], exact=True))
        if allowed(path[chosen]):
            break
        index -= 1
    point = path[index]
    coef = _on_data_scale(net, point, terms(point))
    supports = tuple(np.union1d(net.kept, each.columns) for each in path)
    ratios = np.array([each.dev_ratio for each in path])
    converged = point.converged and (validation is None or validation.converged)

    def coef_path(among: Terms) -> Matrix:
        return np.column_stack([_on_data_scale(net, each, among) for each in path])

    return Lasso(
        terms(point),
        coef,
        float(point.lam),
        lams,
        supports,
        ratios,
        validation,
        converged,
        coef_path,
    )


def _path(net: ElasticNet, given: Vector | None, exact: bool) -> Iterator[Point]:
    if given is None:
        return net.path(exact)
    empty = (replace(net.first, lam=lam) for lam in given[given >= net.first.lam])
    return chain(empty, net.follow(given[given < net.first.lam], net.first, exact))


def _threads(problem: Problem, exact: bool) -> int:
    """How many folds are fitted at a time. On tall data each holds a copy of X."""
    n, p = problem.columns.store.shape
    if n < p:
        return 1 if exact else THREADS
    return max(min(THREADS, n * p // _CELLS_A_THREAD, _CELLS_COPIED // (n * p or 1)), 1)


def _validate(
    problem: Problem, alpha: float, lams: Vector, folds: Indices, exact: bool, given: Vector | None
) -> Validation:
    """Each fold follows its own grid, and its predictions are interpolated at `lams`."""
    count = int(folds.max()) + 1
    means, spreads, converged = np.empty((count, len(lams))), np.empty((count, len(lams))), True
    over = Event()  # so that after Ctrl-C the folds in other threads stop too

    def path_without(fold: int) -> tuple[Vector, Matrix, bool]:
        """Its lambdas, its predictions of the fold, and whether all converged."""
        path = []
        for point in _path(ElasticNet(problem, alpha, folds == fold), given, exact):
            path.append(point)
            if point.lam <= lams[-1] or over.is_set():
                break
        own, eta = np.array([p.lam for p in path]), np.array([p.held_out for p in path])
        return own, eta, all(point.converged for point in path)

    running = threaded(path_without, range(count), _threads(problem, exact))
    try:
        paths = list(progress(running, "Cross-validating", count))
    finally:
        over.set()
    for fold, (own, eta, solved) in enumerate(paths):
        converged &= solved
        response, eta = problem.response.subsample(folds == fold), interpolate(eta, own, lams)
        losses, weights = response.held_out_deviances(eta), response.weights
        means[fold] = np.average(losses, axis=1, weights=weights)
        spreads[fold] = np.average((losses - means[fold, :, None]) ** 2, axis=1, weights=weights)
    shares = np.bincount(folds, problem.response.weights) / problem.response.weights.sum()
    mean = shares @ means
    variance = shares @ (means - mean) ** 2
    if problem.n < 3 * count:  # folds this small are not grouped: each row counts alone
        variance, count = variance + shares @ spreads, problem.n
    return Validation(mean, np.sqrt(variance / (count - 1)), converged)


def _on_data_scale(net: ElasticNet, point: Point, terms: Terms) -> Vector:
    problem = net.problem
    free = np.zeros(len(net.aliased))
    free[~net.aliased] = net.base + point.free
    intercept, kept = np.split(free, [int(problem.intercept)])
    coef = np.zeros(len(net.scale))
    coef[point.columns], coef[net.kept] = point.coef, kept
    coef *= net.scale
    return np.append(intercept - net.centre @ coef, coef[problem.columns.of(terms)])
