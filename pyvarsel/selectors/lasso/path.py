"""The elastic-net path, under glmnet's conventions.

    minimise  deviance / (2 sum w)  +  lambda (alpha |b|_1 + (1 - alpha) |b|² / 2)

where `b` belongs to columns of unit variance. The path is solved a stretch at a time on a working
set, and one pass over X then confirms that no other column should have entered.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from pyvarsel.arrays import Indices, Mask, Matrix, Vector
from pyvarsel.problem import Problem
from pyvarsel.selectors.lasso.active_set import finish
from pyvarsel.selectors.lasso.coordinate_descent import descend

STRETCH = 13  # values of lambda between passes over X

# How far a gradient may be from optimal, in standard deviations of the response. glmnet stops
# when no update moves a coefficient by more than the root of 1e-7, which is 3.2e-4.
ROUGH, EXACT = 3e-4, 1e-11


@dataclass(frozen=True)
class Point:
    """The solution at one lambda, for standardised columns."""

    lam: float
    columns: Indices  # the penalised columns that are not zero
    coef: Vector
    free: Vector  # the intercept and the kept columns, less `ElasticNet.base`
    held_out: Vector  # the linear predictor on the rows that were left out
    dev_ratio: float
    converged: bool


def interpolate(rows: Matrix, known: Vector, lams: Vector) -> Matrix:
    """From `rows` at the falling values `known` to rows at `lams`, level beyond the ends."""
    place = np.interp(-lams, -known, np.arange(len(rows)))
    return np.maximum(1 - np.abs(place[:, None] - np.arange(len(rows))), 0) @ rows


class ElasticNet:
    """The elastic net on the rows of `problem` that are not `held_out`."""

    def __init__(self, problem: Problem, alpha: float, held_out: Mask | None = None) -> None:
        self.problem, self.alpha, self.response = problem, alpha, problem.response
        self.held_out = np.zeros(problem.n, bool) if held_out is None else held_out
        used = problem if held_out is None else problem.subsample(np.flatnonzero(~held_out))
        self.n = used.n
        self.weights = self.response.weights * ~self.held_out / used.response.weights.sum()
        self.centre = used.columns.moments.mean * problem.intercept
        spread = np.sqrt(used.columns.moments.squares / used.response.weights.sum())
        self.scale = 1 / np.where(spread > 0, spread, np.inf)

        self.kept = problem.columns.of(problem.keep)
        self.penalised = spread > 0
        self.penalised[self.kept] = False
        # glmnet's penalty factors, here 0 or 1, are rescaled to average 1.
        self.factor = len(spread) / max(len(spread) - len(self.kept), 1)

        ones = np.ones((problem.n, int(problem.intercept)))
        free = np.hstack([ones, self.standardised(self.kept)])
        response = replace(used.response, weights=self.weights[~self.held_out])
        fit = response.fit(free[~self.held_out])
        null = response.fit(ones[~self.held_out]) if len(self.kept) else fit
        self.aliased, self.null_deviance = fit.aliased, null.deviance
        self.free, self.base = free[:, ~self.aliased], fit.coef[~self.aliased]
        self.offset = eta = self.free @ self.base + problem.response.offset
        self.unit = np.sqrt(self.weights @ self.response.residuals(eta) ** 2)

        gradient = np.abs(self.gradients(eta[None])[0])
        nothing_left = fit.separated and fit.deviance < 1e-8
        nothing_left |= fit.deviance <= 1e-20 * null.deviance
        nothing_left |= gradient.max(initial=0) <= 1e-10 * self.unit
        top = 0.0 if nothing_left else gradient.max() / max(alpha, 1e-3) / self.factor
        explained = 1 - fit.deviance / null.deviance if null.deviance > 0 else 0.0
        none, zeros = np.empty(0, np.intp), np.zeros_like(self.base)
        self.first = Point(top, none, np.empty(0), zeros, eta[self.held_out], explained, True)
        self.first_gradient = gradient

    def grid(self) -> Vector:
        """100 values of lambda, even in the logarithm, from the lowest that selects nothing."""
        ratio = 1e-2 if self.n < len(self.scale) else 1e-4
        return self.first.lam * ratio ** np.linspace(0, 1, 100 if self.first.lam else 1)

    def path(self, exact: bool) -> Iterator[Point]:
        """The solutions along the grid, until little more is to be gained."""
        yield self.first
        ratios = [self.first.dev_ratio]
        for point in self.follow(self.grid()[1:], self.first, exact):
            yield point
            ratios.append(point.dev_ratio)
            if len(ratios) >= 5 and (ratios[-1] > 0.999 or self.response.has_levelled(ratios)):
                return

    def follow(self, lams: Vector, start: Point, exact: bool) -> Iterator[Point]:
        """The solutions at falling values of lambda, beginning from the solution `start`."""
        slack = self.unit * (10 * EXACT if exact else ROUGH)
        priority, working = self.first_gradient, None
        if start is not self.first:
            eta = self.standardised(start.columns) @ start.coef + self.free @ start.free
            priority = np.abs(self.gradients(eta[None] + self.offset)[0])
        missed = np.empty(0, np.intp)
        while len(lams):
            if working is None or not working.complete:
                working = _WorkingSet(self, self._candidates(priority, start, missed))
            points, eta = working.solve(lams[: STRETCH * (1 + working.complete)], start, exact)
            good = len(points)
            if not working.complete:
                gradients = np.abs(self.gradients(eta))
                outside = gradients > self.penalties(lams[:good])[0][:, None] + slack
                outside[:, working.columns] = False
                good = int(np.cumprod(~outside.any(axis=1)).sum())
                priority = gradients[-1] if good else gradients[0]
                missed = np.empty(0, np.intp) if good else working.columns
            yield from points[:good]
            lams, start = lams[good:], points[good - 1] if good else start

    def penalties(self, lams: Vector) -> tuple[Vector, Vector]:
        """l1 and l2. glmnet fits a Gaussian response at unit variance, which rescales the ridge."""
        spread = np.sqrt(self.null_deviance) if self.response.is_linear else 1
        return lams * self.factor * self.alpha, lams * self.factor * (1 - self.alpha) / spread

    def standardised(self, columns: Indices) -> Matrix:
        Z = self.problem.columns.store.take(columns)
        Z -= self.centre[columns]
        Z *= self.scale[columns]
        return Z

    def gradients(self, eta: Matrix) -> Matrix:
        """Minus the gradient of the loss, for each row of `eta` and every penalised column."""
        residuals = self.response.residuals(eta) * self.weights
        residuals -= residuals.sum(axis=1, keepdims=True) * self.weights * self.problem.intercept
        products = self.problem.columns.store.cross(residuals)
        products *= self.scale * self.penalised
        return products

    def _candidates(self, priority: Vector, start: Point, tried: Indices) -> Indices:
        """The columns in the model or just `tried`, and the likeliest of the others to enter."""
        wanted = tried if len(tried) else start.columns  # a set that was tried holds the model
        # A column that is missed costs a pass over X, so a wider X earns more spare columns.
        size = len(wanted) + max(len(wanted) // 2, 60, min(len(self.scale) // 50, self.n, 400))
        few = len(self.scale) <= min(self.n / 2, 500)
        if few or self.alpha == 0 or size >= self.penalised.sum() / 2:
            return np.flatnonzero(self.penalised)
        priority = np.where(self.penalised, priority, -1)
        priority[wanted] = np.inf
        return np.flatnonzero(priority >= np.partition(priority, -size)[-size])


class _WorkingSet:
    """The problem on the free columns and a few others, which are held in memory."""

    def __init__(self, net: ElasticNet, columns: Indices) -> None:
        self.net, self.columns, self.free = net, columns, len(net.base)
        self.complete = len(columns) == net.penalised.sum()
        self.ZT = ZT = np.empty((self.free + len(columns), net.problem.n))
        np.concatenate([net.free.T, net.standardised(columns).T], out=ZT)
        y, weights, offset = np.array(net.response.y), net.weights, net.offset
        if net.response.is_linear:
            y = y - offset
            if len(y) > 4 * len(ZT):  # a root of the Gram matrix has the same sums in fewer rows
                rows = np.vstack([ZT, y / net.unit]) * np.sqrt(weights)
                values, vectors = np.linalg.eigh(rows @ rows.T)
                rows = np.ascontiguousarray(vectors * np.sqrt(values.clip(0)))
                ZT, y, weights = rows[:-1], rows[-1] * net.unit, np.ones(len(rows))
            offset = np.zeros(len(y))
        self.data = ZT, y, weights, offset, net.response.link

    def solve(self, lams: Vector, start: Point, exact: bool) -> tuple[list[Point], Matrix]:
        """The solution at each lambda, and the linear predictors as rows."""
        net, free = self.net, self.free
        l1, l2 = net.penalties(lams)
        coef = np.append(start.free, np.zeros(len(self.columns)))
        coef[free + np.searchsorted(self.columns, start.columns)] = start.coef
        coefs = np.tile(coef, (len(lams), 1))
        converged = np.zeros(len(lams), bool)
        if l1[-1]:  # otherwise there is no support to find
            move = ROUGH * net.unit / (2 if net.response.is_linear else 8)  # a link magnifies it
            converged = descend(self.data, free, coefs, l1, l2, move**2)
        if exact or not converged.all():
            slack = net.unit * (EXACT if exact else ROUGH)
            converged = finish(self.data, free, coefs, l1, l2, slack)
        eta = coefs @ self.ZT + net.offset
        ratios = (
            1 - net.response.deviances(net.response.mean(eta)) @ net.weights / net.null_deviance
        )
        a, b = coefs[:, :free].copy(), coefs[:, free:]
        rest = zip(a, eta[:, net.held_out], ratios, converged, strict=True)
        points = [
            Point(lam, self.columns[support], row[support], *others)
            for lam, row, support, others in zip(lams, b, b != 0, rest, strict=True)
        ]
        return points, eta
