"""The elastic-net path, under glmnet's conventions.

    minimise  deviance / (2 sum w)  +  lambda (alpha |b|_1 + (1 - alpha) |b|² / 2)

where `b` belongs to columns of unit variance. The path is solved a stretch at a time on a working
set, and one pass over X then confirms that no other column should have entered.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pyvarsel.baselines.newton import IDENTITY, LOG, LOGIT, finish
from pyvarsel.baselines.quadratic import Quadratic
from pyvarsel.design.arrays import Indices, Mask, Matrix, Vector
from pyvarsel.design.design import Design
from pyvarsel.design.families import BINOMIAL, GAUSSIAN, POISSON
from pyvarsel.design.regression import regress

STRETCH = 13  # values of lambda between passes over X
LINKS = {GAUSSIAN: IDENTITY, BINOMIAL: LOGIT, POISSON: LOG}

# How far a gradient may be from optimal, in standard deviations of the response. glmnet stops
# when no update moves a coefficient by more than the root of 1e-7, which is 3.2e-4.
ROUGH, EXACT = 3e-4, 1e-11


@dataclass(frozen=True)
class Point:
    """The solution at one lambda, for standardised columns."""

    lam: float
    columns: Indices  # the penalised columns that are not zero
    coef: Vector
    free: Vector  # the intercept and the kept columns, less `Problem.base`
    held_out: Vector  # the linear predictor on the rows that were left out
    dev_ratio: float
    converged: bool


def interpolate(rows: Matrix, known: Vector, lams: Vector) -> Matrix:
    """From `rows` at the falling values `known` to rows at `lams`, level beyond the ends."""
    place = np.interp(-lams, -known, np.arange(len(rows)))
    return np.maximum(1 - np.abs(place[:, None] - np.arange(len(rows))), 0) @ rows


class Problem:
    """The elastic net on the rows of `design` that are not `held_out`."""

    def __init__(self, design: Design, alpha: float, held_out: Mask | None = None) -> None:
        self.design, self.alpha, self.family = design, alpha, design.family
        self.held_out = np.zeros(design.n, bool) if held_out is None else held_out
        used = design if held_out is None else design.subsample(np.flatnonzero(~held_out))
        self.n, self.weights = used.n, design.weights * ~self.held_out / used.weights.sum()
        self.centre = used.moments.mean * design.intercept
        spread = np.sqrt(used.moments.squares / used.weights.sum())
        self.scale = 1 / np.where(spread > 0, spread, np.inf)

        self.kept = design.columns(design.keep)
        self.penalised = spread > 0
        self.penalised[self.kept] = False
        # glmnet's penalty factors, here 0 or 1, are rescaled to average 1.
        self.factor = len(spread) / max(len(spread) - len(self.kept), 1)

        ones = np.ones((design.n, int(design.intercept)))
        free = np.hstack([ones, self.standardised(self.kept)])
        data = used.y, used.weights / used.weights.sum(), used.offset, self.family
        fit = regress(free[~self.held_out], *data)
        null = regress(ones[~self.held_out], *data) if len(self.kept) else fit
        self.aliased, self.null_deviance = fit.aliased, null.deviance
        self.free, self.base = free[:, ~self.aliased], fit.coef[~self.aliased]
        self.offset = eta = self.free @ self.base + design.offset
        self.unit = np.sqrt(self.weights @ (design.y - self.family.mean(eta)) ** 2)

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
            if len(ratios) >= 5 and (ratios[-1] > 0.999 or self._has_levelled(ratios)):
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
        spread = np.sqrt(self.null_deviance) if self.family == GAUSSIAN else 1
        return lams * self.factor * self.alpha, lams * self.factor * (1 - self.alpha) / spread

    def standardised(self, columns: Indices) -> Matrix:
        Z = self.design.store.take(columns)
        Z -= self.centre[columns]
        Z *= self.scale[columns]
        return Z

    def gradients(self, eta: Matrix) -> Matrix:
        """Minus the gradient of the loss, for each row of `eta` and every penalised column."""
        residuals = (self.design.y - self.family.mean(eta)) * self.weights
        residuals -= residuals.sum(axis=1, keepdims=True) * self.weights * self.design.intercept
        products = self.design.store.cross(residuals)
        products *= self.scale * self.penalised
        return products

    def deviance(self, eta: Matrix) -> Vector:
        return self.family.deviances(self.design.y, self.family.mean(eta)) @ self.weights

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

    def _has_levelled(self, ratios: list[float]) -> bool:
        """glmnet's rule, which differs by family."""
        if self.family == BINOMIAL:
            return ratios[-1] - ratios[-2] < 1e-5
        if self.family == POISSON:
            return ratios[-1] - ratios[-5] < 1e-4 * ratios[-1]
        return ratios[-1] - ratios[-2] < 1e-5 * ratios[-1]


class _WorkingSet:
    """The problem on the free columns and a few others, which are held in memory."""

    def __init__(self, problem: Problem, columns: Indices) -> None:
        self.problem, self.columns, self.free = problem, columns, len(problem.base)
        self.complete = len(columns) == problem.penalised.sum()
        self.ZT = ZT = np.empty((self.free + len(columns), problem.design.n))
        np.concatenate([problem.free.T, problem.standardised(columns).T], out=ZT)
        y, weights, offset = np.array(problem.design.y), problem.weights, problem.offset
        if problem.family == GAUSSIAN:
            y = y - offset
            if len(y) > 4 * len(ZT):  # a root of the Gram matrix has the same sums in fewer rows
                rows = np.vstack([ZT, y / problem.unit]) * np.sqrt(weights)
                values, vectors = np.linalg.eigh(rows @ rows.T)
                rows = np.ascontiguousarray(vectors * np.sqrt(values.clip(0)))
                ZT, y, weights = rows[:-1], rows[-1] * problem.unit, np.ones(len(rows))
            offset = np.zeros(len(y))
            self.quadratic = Quadratic(ZT, self.free, y, weights, problem.unit)
        self.data = ZT, y, weights, offset, LINKS[problem.family]

    def solve(self, lams: Vector, start: Point, exact: bool) -> tuple[list[Point], Matrix]:
        """The solution at each lambda, and the linear predictors as rows."""
        problem, free = self.problem, self.free
        l1, l2 = problem.penalties(lams)
        coef = np.append(start.free, np.zeros(len(self.columns)))
        coef[free + np.searchsorted(self.columns, start.columns)] = start.coef
        coefs = np.tile(coef, (len(lams), 1))
        if l1[-1]:  # otherwise there is no support to find
            quadratic = self.quadratic if problem.family == GAUSSIAN else self._near(coef)
            stride = 5 if exact else 1  # Newton's steps need only a guess
            some = slice((len(lams) - 1) % stride, None, stride)
            found = np.vstack([coef, quadratic.descend(l1[some], l2[some], coef[free:])])
            coefs = interpolate(found, np.append(start.lam, lams[some]), lams)
        slack = problem.unit * (EXACT if exact else ROUGH)
        converged = finish(self.data, free, coefs, l1, l2, slack)
        eta = coefs @ self.ZT + problem.offset
        ratios = 1 - problem.deviance(eta) / problem.null_deviance
        a, b = coefs[:, :free].copy(), coefs[:, free:]
        rest = zip(a, eta[:, problem.held_out], ratios, converged, strict=True)
        points = [
            Point(lam, self.columns[support], row[support], *others)
            for lam, row, support, others in zip(lams, b, b != 0, rest, strict=True)
        ]
        return points, eta

    def _near(self, coef: Vector) -> Quadratic:
        """The least-squares problem that matches a GLM's deviance to second order at `coef`."""
        problem, linear = self.problem, coef @ self.ZT
        mu = problem.family.mean(linear + problem.offset)
        slope = np.maximum(problem.family.variance(mu), 1e-9)
        response = linear + (problem.design.y - mu) / slope
        return Quadratic(self.ZT, self.free, response, problem.weights * slope, problem.unit)
