"""One model from the elastic-net path: at a given lambda, or by cv.glmnet's cross-validation."""

from dataclasses import dataclass, replace
from itertools import chain, takewhile

import numpy as np

from pyvarsel.baselines.path import Point, Problem, interpolate
from pyvarsel.baselines.quadratic import quiet_descent
from pyvarsel.design.arrays import Indices, Vector
from pyvarsel.design.design import Design, Terms
from pyvarsel.design.families import BINOMIAL
from pyvarsel.progress import progress
from pyvarsel.threads import THREADS, serial_blas, threaded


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
    coef: Vector  # on the data's scale, one for each column of `design.matrix(terms)`
    lam: float
    lams: Vector
    supports: tuple[Indices, ...]  # the columns in the model at each of `lams`
    dev_ratio: Vector
    validation: Validation | None
    converged: bool


@quiet_descent()
@serial_blas()
def elastic_net(
    design: Design, alpha: float, lam: float | str, folds: Indices | None, exact: bool
) -> Lasso:
    """Fit at the number `lam`, or choose it by the rule "min" or "1se" over `folds`.

    The model that is returned is solved to rounding error. So are the rest of the path and the
    folds if `exact`; otherwise they are solved as closely as glmnet's default solves them.
    """
    problem = Problem(design, alpha)
    owner = np.repeat(np.arange(design.n_terms), design.widths)

    def terms(point: Point) -> Terms:
        return tuple(sorted({*design.keep, *owner[point.columns].tolist()}))

    def allowed(point: Point) -> bool:
        return design.max_terms is None or len(terms(point)) <= design.max_terms

    if isinstance(lam, str):
        points = problem.path(exact)
    elif lam >= problem.first.lam:
        points = iter([replace(problem.first, lam=lam)])
    else:
        grid = problem.grid()
        lams = np.append(grid[grid > lam][1:], lam)
        points = chain([problem.first], problem.follow(lams, problem.first, exact))
    path = list(takewhile(allowed, (_without_twins(problem, point) for point in points)))

    validation, index = None, len(path) - 1
    lams = np.array([point.lam for point in path])
    if folds is not None:
        validation = _validate(design, alpha, lams, folds, exact)
        index = validation.lowest if lam == "min" else validation.within_one_se
    for chosen in range(index, 0, -1):
        refined = next(problem.follow(lams[chosen : chosen + 1], path[chosen], exact=True))
        path[chosen] = _without_twins(problem, refined)
        if allowed(path[chosen]):
            break
        index -= 1
    point = path[index]
    return Lasso(
        terms(point),
        _on_data_scale(problem, point, terms(point)),
        float(point.lam),
        lams,
        tuple(np.union1d(problem.kept, point.columns) for point in path),
        np.array([point.dev_ratio for point in path]),
        validation,
        point.converged and (validation is None or validation.converged),
    )


def _validate(
    design: Design, alpha: float, lams: Vector, folds: Indices, exact: bool
) -> Validation:
    """Each fold follows its own grid, and its predictions are interpolated at `lams`."""
    count = folds.max() + 1
    means, spreads, converged = np.empty((count, len(lams))), np.empty((count, len(lams))), True

    def path_without(fold: int) -> list[Point]:
        path = []
        for point in Problem(design, alpha, folds == fold).path(exact):
            path.append(point)
            if point.lam <= lams[-1]:
                break
        return path

    # Small problems would only queue for the interpreter, and tall ones each hold a copy of X.
    wide = design.n < design.store.shape[1]
    paths = threaded(path_without, range(count), THREADS if wide and not exact else 1)
    for fold, path in enumerate(progress(paths, "Cross-validating", count)):
        held_out = folds == fold
        converged &= all(point.converged for point in path)
        eta = np.array([point.held_out for point in path])
        mu = design.family.mean(interpolate(eta, np.array([point.lam for point in path]), lams))
        if design.family == BINOMIAL:  # so that one confident mistake cannot decide
            mu = mu.clip(1e-5, 1 - 1e-5)
        losses, weights = design.family.deviances(design.y[held_out], mu), design.weights[held_out]
        means[fold] = np.average(losses, axis=1, weights=weights)
        spreads[fold] = np.average((losses - means[fold, :, None]) ** 2, axis=1, weights=weights)
    shares = np.bincount(folds, design.weights) / design.weights.sum()
    mean = shares @ means
    variance = shares @ (means - mean) ** 2
    if design.n < 3 * count:  # folds this small are not grouped: each row counts alone
        variance, count = variance + shares @ spreads, design.n
    return Validation(mean, np.sqrt(variance / (count - 1)), converged)


def _without_twins(problem: Problem, point: Point) -> Point:
    """The lasso may split a coefficient among copies of a column. Give it all to the first."""
    if problem.alpha < 1 or len(point.columns) < 2:
        return point
    marks = problem.first_gradient[point.columns] / problem.unit  # copies share their gradient
    order = np.argsort(marks)
    coef = point.coef.copy()
    for i in np.flatnonzero(np.diff(marks[order]) < 1e-9):
        first, second = sorted(order[i : i + 2])
        a, b = problem.standardised(point.columns[[first, second]]).T
        sign = np.sign(a @ b)
        if np.allclose(a, sign * b, rtol=0, atol=1e-9):
            coef[first], coef[second] = coef[first] + sign * coef[second], 0
            order[i + 1] = first
    return replace(point, columns=point.columns[coef != 0], coef=coef[coef != 0])


def _on_data_scale(problem: Problem, point: Point, terms: Terms) -> Vector:
    design = problem.design
    free = np.zeros(len(problem.aliased))
    free[~problem.aliased] = problem.base + point.free
    intercept, kept = np.split(free, [int(design.intercept)])
    coef = np.zeros(len(problem.scale))
    coef[point.columns], coef[problem.kept] = point.coef, kept
    coef *= problem.scale
    return np.append(intercept - problem.centre @ coef, coef[design.columns(terms)])
