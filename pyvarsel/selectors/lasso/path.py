"""The elastic-net path, under glmnet's conventions.

    minimise  deviance / (2 sum w)  +  lambda (alpha |b|_1 + (1 - alpha) |b|² / 2)

where `b` belongs to columns of unit variance. The path is solved a stretch at a time on a working
set, and one pass over X then confirms that no other column should have entered.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pyvarsel.arrays import Indices, Matrix, Vector
from pyvarsel.selectors.lasso.scaled import Scaled
from pyvarsel.selectors.lasso.working_set import EXACT, ROUGH, WorkingSet

STRETCH = 13  # values of lambda between passes over X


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


class ElasticNet(Scaled):
    @cached_property
    def first(self) -> Point:
        """The solution at the lowest lambda that selects nothing."""
        none, zeros, eta = np.empty(0, np.intp), np.zeros_like(self.base), self.offset
        return Point(self.top, none, np.empty(0), zeros, eta[self.held_out], self.explained, True)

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
        priority, working, complete = self.first_gradient, None, False
        if start is not self.first:
            coef = start.coef * self.scale[start.columns]
            eta = self.free @ start.free - self.centre[start.columns] @ coef
            for batch in np.array_split(np.arange(len(coef)), 1 + len(coef) * self.n // 2**22):
                eta += self.problem.columns.store.take(start.columns[batch]) @ coef[batch]
            priority = np.abs(self.gradients(eta[None] + self.offset)[0])
        missed = np.empty(0, np.intp)
        while len(lams):
            if working is None or not complete:
                columns = self._candidates(priority, start, missed)
                working = WorkingSet(self, columns, exact, start is self.first)
                complete = len(columns) == self.penalised.sum()
            points, eta = self._solve(working, lams[: STRETCH * (1 + complete)], start)
            good = len(points)
            if not complete:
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

    def _solve(self, working: WorkingSet, lams: Vector, start: Point) -> tuple[list[Point], Matrix]:
        """The solution at each lambda within `working`, and the linear predictors as rows."""
        coef = np.zeros(len(working.columns))
        coef[np.searchsorted(working.columns, start.columns)] = start.coef
        a, b, eta, converged = working.follow(start.free, coef, *self.penalties(lams))
        deviances = self.response.deviances(self.response.mean(eta)) @ self.weights
        ratios = (1 - deviances / self.null_deviance).tolist()
        rest = zip(a, eta[:, self.held_out], ratios, converged, strict=True)
        points = [
            Point(lam, working.columns[support], row[support], *others)
            for lam, row, support, others in zip(lams.tolist(), b, b != 0, rest, strict=True)
        ]
        return points, eta

    def _candidates(self, priority: Vector, start: Point, tried: Indices) -> Indices:
        """The columns in the model or just `tried`, and the likeliest of the others to enter."""
        wanted = tried if len(tried) else start.columns  # a set that was tried holds the model
        # A column that is missed costs a pass over X, so a wider X earns more spare columns.
        size = len(wanted) + max(len(wanted) // 2, 60, min(len(self.scale) // 50, self.n, 400))
        few = len(self.scale) <= min(self.n / 2, 500)
        if few or self.alpha == 0 or size >= self.penalised.sum() / 3:
            return np.flatnonzero(self.penalised)
        priority = np.where(self.penalised, priority, -1)
        priority[wanted] = np.inf
        return np.flatnonzero(priority >= np.partition(priority, -size)[-size])
