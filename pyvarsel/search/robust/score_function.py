"""The errors' own score function, with which least squares becomes efficient for any errors."""

from math import sqrt
from typing import NamedTuple

import numpy as np

from pyvarsel.arrays import Matrix, Vector
from pyvarsel.compiled import kernel

MAD = 1.4826  # a normal sd, in median absolute deviations
HUBER = 1.345  # robust standard deviations; 95% efficient under normal errors

Triple = tuple[float, float, float]  # a value for each shape


class Score(NamedTuple):
    """An estimate of psi = -f'/f, where f is the errors' density, scaled to a mean slope of 1.

    It is a sum of three bounded shapes: one that levels off, one that returns to zero, and an even
    one, for skew. Score matching finds the sum with the least variance, E psi² / (E psi')², by one
    small linear solve.
    """

    centre: float
    scale: float
    coef: Triple
    variance: float

    @classmethod
    def of(cls, residuals: Vector, ridge: float) -> Score | None:
        """The estimate, or None if most residuals are equal, so that they have no density."""
        centre, scale = centre_and_scale(residuals)
        if not scale:
            return None
        n, values = len(residuals), np.empty((3, len(residuals)))
        slope, more = _shapes(residuals, centre, scale, values), 1 + ridge / n
        (aa, ab, ac), (_, bb, bc), (_, _, cc) = values.dot(values.T).tolist()
        first, second, third = (
            (aa * more + 1e-12 * n, ab, ac),
            (ab, bb * more + 1e-12 * n, bc),
            (ac, bc, cc * more + 1e-12 * n),
        )
        # Cramer's rule, but for a common factor.
        a, b, c = _det(slope, second, third), _det(first, slope, third), _det(first, second, slope)
        total = a * slope[0] + b * slope[1] + c * slope[2]
        a, b, c = a / total, b / total, c / total
        squares = a * a * aa + b * b * bb + c * c * cc + 2 * (a * b * ab + a * c * ac + b * c * bc)
        variance = squares / n * scale * scale
        return cls(centre, scale, (a, b, c), variance) if variance > 0 else None

    def __call__(self, residuals: Vector) -> Vector:
        values = np.empty((3, len(residuals)))
        _shapes(residuals, self.centre, self.scale, values)
        return np.multiply(self.coef, self.scale).dot(values)


def _det(u: Triple, v: Triple, w: Triple) -> float:
    (a, b, c), (d, e, f), (g, h, i) = u, v, w
    return a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g)


@kernel
def _shapes(residuals: Vector, centre: float, scale: float, values: Matrix) -> Triple:
    """Fill in the three shapes less their means, and return their mean slopes."""
    n, level, returning, even = len(residuals), values[0], values[1], values[2]
    a = b = c = da = db = dc = 0.0
    for i in range(n):
        u = (residuals[i] - centre) * (1 / scale)
        near, far = 1 / (1 + u * u), 1 / (1 + u * u / 4)
        level[i], returning[i], even[i] = u * sqrt(near), u * far, near
        a, b, c = a + u * sqrt(near), b + u * far, c + near
        da, db, dc = da + near * sqrt(near), db + far * (2 * far - 1), dc - 2 * u * near * near
    for i in range(n):
        level[i], returning[i], even[i] = level[i] - a / n, returning[i] - b / n, even[i] - c / n
    return da / n, db / n, dc / n


def huber_residuals(basis: Matrix, residuals: Vector) -> Vector:
    """Move from the least-squares `residuals` on an orthonormal `basis` to Huber's."""
    for _ in range(50):
        centre, scale = centre_and_scale(residuals)
        clipped = np.minimum(np.maximum(residuals - centre, -HUBER * scale), HUBER * scale)
        step = basis @ clipped / 0.82  # the share of normal errors that are not clipped
        residuals = residuals - step @ basis
        if step.dot(step) <= 0.25 * scale**2:  # half a standard error
            break
    return residuals


def centre_and_scale(values: Vector) -> tuple[float, float]:
    """The median, and the median absolute deviation scaled to estimate a normal sd.

    The scale is 0 if it is mere rounding.
    """
    (ordered := values.copy()).sort()
    return _centre_and_scale(ordered)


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
    return centre, 0.0 if rounding else MAD * deviation


def median(values: Vector) -> float:
    return centre_and_scale(values)[0]  # several times faster than np.median
