"""The errors' own score function, with which least squares becomes efficient for any errors."""

from __future__ import annotations

from dataclasses import dataclass
from math import sqrt

import numpy as np

from pyvarsel.arrays import Matrix, Vector
from pyvarsel.compiled import kernel
from pyvarsel.linalg.cholesky import factor, solve

HUBER = 1.345  # robust standard deviations; 95% efficient under normal errors


@dataclass(frozen=True)
class Score:
    """An estimate of psi = -f'/f, where f is the errors' density, scaled to a mean slope of 1.

    It is a sum of three bounded shapes: one that levels off, one that returns to zero, and an even
    one, for skew. Score matching finds the sum with the least variance, E psi² / (E psi')², by one
    small linear solve.
    """

    centre: float
    scale: float
    coef: Vector
    variance: float

    @classmethod
    def of(cls, residuals: Vector, ridge: float) -> Score | None:
        """The estimate, or None if most residuals are equal, so that they have no density."""
        coef = np.empty(3)
        centre, scale, variance = _match(np.sort(residuals), ridge, coef)
        return cls(centre, scale, coef, variance) if variance > 0 else None

    def __call__(self, residuals: Vector) -> Vector:
        values = np.empty(len(residuals))
        _evaluate(residuals, self.centre, self.scale, self.coef, values)
        return values


@kernel
def _shapes(u: float) -> tuple[float, float, float]:
    return u / sqrt(1 + u * u), u / (1 + u * u / 4), 1 / (1 + u * u)


@kernel
def _match(ordered: Vector, ridge: float, coef: Vector) -> tuple[float, float, float]:
    """Fill in the shapes' coefficients, and return the centre, the scale and the variance."""
    n, (centre, scale) = len(ordered), _centre_and_scale(ordered)
    if not scale:
        return centre, 0.0, 0.0
    a = b = c = aa = ba = bb = ca = cb = cc = da = db = dc = 0.0
    for i in range(n):
        u = (ordered[i] - centre) * (1 / scale)
        (level, returning, even), far = _shapes(u), 1 / (1 + u * u / 4)
        a, b, c = a + level, b + returning, c + even
        aa, bb, cc = aa + level * level, bb + returning * returning, cc + even * even
        ba, ca, cb = ba + returning * level, ca + even * level, cb + even * returning
        da, db, dc = da + even * sqrt(even), db + far * (2 * far - 1), dc - 2 * u * even * even
    aa, bb, cc = aa - a * a / n, bb - b * b / n, cc - c * c / n
    G, raised, floor = np.empty((3, 3)), ridge / n, 1e-12 * n
    G[1, 0], G[2, 0], G[2, 1] = ba - b * a / n, ca - c * a / n, cb - c * b / n
    G[0, 0], G[1, 1], G[2, 2] = (
        aa * (1 + raised) + floor,
        bb * (1 + raised) + floor,
        cc * (1 + raised) + floor,
    )
    coef[0], coef[1], coef[2] = da, db, dc
    factor(G)
    form, shrinkage = solve(G, coef), 0.0
    for k, square in enumerate((aa, bb, cc)):
        coef[k] *= n / form
        shrinkage += coef[k] * coef[k] * (raised * square + floor)
    return centre, scale, scale * scale * (n / form - shrinkage / n)


@kernel
def _evaluate(residuals: Vector, centre: float, scale: float, coef: Vector, values: Vector) -> None:
    a, b, c, mean = scale * coef[0], scale * coef[1], scale * coef[2], 0.0
    for i in range(len(values)):
        level, returning, even = _shapes((residuals[i] - centre) * (1 / scale))
        values[i] = a * level + b * returning + c * even
        mean += values[i]
    for i in range(len(values)):
        values[i] -= mean / len(values)


def huber_residuals(basis: Matrix, residuals: Vector) -> Vector:
    """Move from the least-squares `residuals` on an orthonormal `basis` to Huber's."""
    clipped = np.empty(len(residuals))
    for _ in range(50):
        scale = _clip(residuals, np.sort(residuals), clipped)
        step = basis @ clipped
        residuals = residuals - step @ basis
        if step.dot(step) <= 0.25 * scale**2:  # half a standard error
            break
    return residuals


@kernel
def _clip(residuals: Vector, ordered: Vector, clipped: Vector) -> float:
    """Fill in Huber's score, over the share of normal errors that it does not clip."""
    centre, scale = _centre_and_scale(ordered)
    for i in range(len(residuals)):
        u, bound = residuals[i] - centre, HUBER * scale
        clipped[i] = (bound if u > bound else -bound if u < -bound else u) / 0.82
    return scale


def centre_and_scale(values: Vector) -> tuple[float, float]:
    """The median, and the median absolute deviation scaled to estimate a normal sd.

    The scale is 0 if it is mere rounding.
    """
    return _centre_and_scale(np.sort(values))


@kernel
def _centre_and_scale(ordered: Vector) -> tuple[float, float]:
    """The k values nearest to the median are neighbours, so one sort serves both medians."""
    n, deviation = len(ordered), 0.0
    centre = (ordered[(n - 1) // 2] + ordered[n // 2]) / 2
    for k in ((n - 1) // 2, n // 2):
        first, last = 0, n - 1 - k
        while first < last:  # bisection for the first of the nearest k + 1
            middle = (first + last) // 2
            if centre - ordered[middle] > ordered[middle + k + 1] - centre:
                first = middle + 1
            else:
                last = middle
        below, above = centre - ordered[first], ordered[first + k] - centre
        deviation += (below if below > above else above) / 2
    rounding = deviation <= -1e-14 * ordered[0] or deviation <= 1e-14 * ordered[-1]
    return centre, 0.0 if rounding else 1.4826 * deviation


def median(values: Vector) -> float:
    return centre_and_scale(values)[0]  # several times faster than np.median
