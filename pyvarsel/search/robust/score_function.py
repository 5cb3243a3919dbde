"""The errors' own score function, with which least squares becomes efficient for any errors."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pyvarsel.arrays import Matrix, Vector
from pyvarsel.compiled import kernel

HUBER = 1.345  # robust standard deviations; 95% efficient under normal errors
_EYE = np.eye(3)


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
        centre, scale = centre_and_scale(residuals)
        if not scale > 1e-14 * np.abs(residuals).max():
            return None
        n, (values, slope) = len(residuals), _shapes((residuals - centre) / scale)
        gram = values @ values.T / n
        coef = np.linalg.solve(gram * (1 + ridge / n * _EYE) + 1e-12 * _EYE, slope)
        coef /= coef @ slope
        variance = scale**2 * float(coef @ gram @ coef)
        return cls(centre, scale, coef.astype(float), variance) if variance > 0 else None

    def __call__(self, residuals: Vector) -> Vector:
        return self.scale * self.coef @ _shapes((residuals - self.centre) / self.scale)[0]


@kernel
def _shapes(u: Vector) -> tuple[Matrix, Vector]:
    """The three shapes less their means, and their mean slopes."""
    n = len(u)
    values, slope = np.empty((3, n)), np.zeros(3)
    for i in range(n):
        near, far = 1 / (1 + u[i] * u[i]), 1 / (1 + u[i] * u[i] / 4)
        values[0, i], values[1, i], values[2, i] = u[i] * np.sqrt(near), u[i] * far, near
        slope[0] += near * np.sqrt(near) / n
        slope[1] += far * (2 * far - 1) / n
        slope[2] -= 2 * u[i] * near * near / n
    for shape in range(3):
        mean = values[shape].sum() / n
        for i in range(n):
            values[shape, i] -= mean
    return values, slope


def huber_residuals(basis: Matrix, residuals: Vector) -> Vector:
    """Move from the least-squares `residuals` on an orthonormal `basis` to Huber's."""
    for _ in range(50):
        centre, scale = centre_and_scale(residuals)
        clipped = (residuals - centre).clip(-HUBER * scale, HUBER * scale)
        step = basis @ clipped / 0.82  # the share of normal errors that are not clipped
        residuals = residuals - step @ basis
        if step @ step <= 0.25 * scale**2:  # half a standard error
            break
    return residuals


def centre_and_scale(values: Vector) -> tuple[float, float]:
    """The median, and the median absolute deviation scaled to estimate a normal sd."""
    centre = median(values)
    return centre, 1.4826 * median(np.abs(values - centre))


def median(values: Vector) -> float:
    ordered = np.sort(values)  # several times faster than np.median
    return float(ordered[(len(values) - 1) // 2] + ordered[len(values) // 2]) / 2
