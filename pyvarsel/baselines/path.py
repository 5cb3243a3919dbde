"""The elastic-net path, under glmnet's conventions.

    minimise  deviance / (2 sum w)  +  lambda (alpha |b|_1 + (1 - alpha) |b|² / 2)

where `b` belongs to columns of unit variance. The path is solved a stretch at a time on a working
set, and one pass over X then confirms that no other column should have entered.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pyvarsel.baselines.quadratic import EXACT, ROUGH, Quadratic, violations
from pyvarsel.design.arrays import Indices, Mask, Matrix, Vector
from pyvarsel.design.design import Design
from pyvarsel.design.families import BINOMIAL, GAUSSIAN, POISSON
from pyvarsel.design.regression import regress

STRETCH = 12  # values of lambda between passes over X


@dataclass(frozen=True)
class Point:
    """The solution at one lambda, for standardised columns."""

    lam: float
    columns: Indices  # the penalised columns that are not zero
    coef: Vector
    free: Vector  # of the intercept and the kept columns
    held_out: Vector  # the linear predictor on the rows that were left out
    dev_ratio: float
    converged: bool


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
        self.free = free[:, ~self.aliased]
        eta = self.free @ fit.coef[~self.aliased] + design.offset
        self.unit = np.sqrt(self.weights @ (design.y - self.family.mean(eta)) ** 2)

        gradient = np.abs(self.gradients(eta[None])[0])
        nothing_left = fit.separated and fit.deviance < 1e-8
        nothing_left |= fit.deviance <= 1e-20 * null.deviance
        nothing_left |= gradient.max(initial=0) <= 1e-10 * self.unit
        top = 0.0 if nothing_left else gradient.max() / max(alpha, 1e-3) / self.factor
        explained = 1 - fit.deviance / null.deviance if null.deviance > 0 else 0.0
        none = np.empty(0, np.intp)
        coef = fit.coef[~self.aliased]
        self.first = Point(top, none, np.empty(0), coef, eta[self.held_out], explained, True)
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
        slack = self.unit * (100 * EXACT if exact else ROUGH)
        priority, working = self.first_gradient, None
        if start is not self.first:
            priority = np.abs(self.gradients(self._eta(start)[None])[0])
        missed = np.empty(0, np.intp)
        while len(lams):
            if working is None or not working.complete:
                working = _WorkingSet(self, self._candidates(priority, start, missed))
            points, eta = working.solve(lams[:STRETCH], start, exact)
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

    def _eta(self, point: Point) -> Vector:
        linear = self.standardised(point.columns) @ point.coef + self.free @ point.free
        return linear + self.design.offset

    def _candidates(self, priority: Vector, start: Point, tried: Indices) -> Indices:
        """The columns in the model or just `tried`, and the likeliest of the others to enter."""
        wanted = np.union1d(start.columns, tried)
        size = len(wanted) + max(len(wanted), 60)
        if size >= self.penalised.sum() / 2 or len(self.scale) <= min(self.n / 2, 500):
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
    """The problem on a few columns, which are held in memory."""

    def __init__(self, problem: Problem, columns: Indices) -> None:
        self.problem, self.columns, self.Z = problem, columns, problem.standardised(columns)
        self.complete = len(columns) == problem.penalised.sum()

    def solve(self, lams: Vector, start: Point, exact: bool) -> tuple[list[Point], Matrix]:
        """The solution at each lambda, and the linear predictors as rows."""
        problem = self.problem
        l1, l2 = problem.penalties(lams)
        coef = np.zeros(len(self.columns))
        coef[np.searchsorted(self.columns, start.columns)] = start.coef
        if problem.family == GAUSSIAN:
            coefs = self._least_squares.solve(l1, l2, coef, exact)
            free = self._least_squares.free_coef(coefs)
        else:
            fits = [(coef, start.free)]
            for penalties in zip(l1, l2, strict=True):
                fits.append(self._reweight(*self._ahead(fits[-3:]), *penalties, exact))
            coefs, free = (np.array(part) for part in zip(*fits[1:], strict=True))
        eta = self._eta(coefs, free)
        converged = np.ones(len(lams), bool)
        if exact or problem.family != GAUSSIAN:
            wrong = self._violations(coefs, eta, l1[:, None], l2[:, None]).max(axis=1)
            converged = wrong <= (1e-7 if exact else 2 * ROUGH) * problem.unit
        ratios = 1 - problem.deviance(eta) / problem.null_deviance
        rest = zip(free, eta[:, problem.held_out], ratios, converged, strict=True)
        points = [
            Point(lam, self.columns[support], row[support], *others)
            for lam, row, support, others in zip(lams, coefs, coefs != 0, rest, strict=True)
        ]
        return points, eta

    @cached_property
    def _least_squares(self) -> Quadratic:
        problem, design = self.problem, self.problem.design
        y = design.y - design.offset
        return Quadratic(self.Z, problem.free, y, problem.weights, problem.unit)

    def _eta(self, coef: Matrix, free: Matrix) -> Matrix:
        return coef @ self.Z.T + free @ self.problem.free.T + self.problem.design.offset

    def _violations(self, coef: Matrix, eta: Matrix, l1: Vector, l2: Vector) -> Matrix:
        """For the penalised columns, and then the free ones."""
        problem = self.problem
        residuals = (problem.design.y - problem.family.mean(eta)) * problem.weights
        penalised = violations(residuals @ self.Z, coef, l1, l2)
        return np.concatenate([penalised, np.abs(residuals @ problem.free)], axis=-1)

    @staticmethod
    def _ahead(fits: list[tuple[Vector, Vector]]) -> tuple[Vector, Vector]:
        """Extend the path in a straight line, which leaves one Newton step to take."""
        if len(fits) < 3:
            return fits[-1]
        (before, free_before), (coef, free) = fits[-2:]
        ahead = 2 * coef - before
        return ahead * (ahead * coef > 0), 2 * free - free_before

    def _reweight(
        self, coef: Vector, free: Vector, l1: Vector, l2: Vector, exact: bool
    ) -> tuple[Vector, Vector]:
        """Proximal Newton steps for a GLM, each halved until it lowers the objective."""
        problem, design = self.problem, self.problem.design

        def objective(coef: Vector, eta: Vector) -> Vector:
            return problem.deviance(eta) + 2 * l1 * np.abs(coef).sum() + l2 * coef @ coef

        eta = self._eta(coef, free)
        for steps in range(50):
            wrong = self._violations(coef, eta, l1, l2)
            moving = np.flatnonzero((coef != 0) | (wrong[: len(coef)] > -0.02 * l1))
            if steps and wrong.max() <= (1e-10 if exact else ROUGH) * problem.unit:
                break
            moving = moving if len(moving) else np.arange(1)
            mu = problem.family.mean(eta)
            slope = np.maximum(problem.family.variance(mu), 1e-9)
            response, weights = (
                eta - design.offset + (design.y - mu) / slope,
                problem.weights * slope,
            )
            local = Quadratic(self.Z[:, moving], problem.free, response, weights, problem.unit)
            solved = local.solve(np.array([l1]), np.array([l2]), coef[moving], exact)[0]
            new, new_free = np.zeros_like(coef), local.free_coef(solved)
            new[moving] = solved
            before = objective(coef, eta)
            for _ in range(30):
                eta = self._eta(new, new_free)
                if objective(new, eta) <= before + 1e-9 * problem.null_deviance:
                    break
                new, new_free = (new + coef) / 2, (new_free + free) / 2
            coef, free = new, new_free
        return coef, free
