"""The errors' own score function, with which least squares becomes efficient for any errors."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pyvarsel.design.arrays import Matrix, Vector

HUBER = 1.345  # robust standard deviations; 95% efficient under normal errors
RIDGE = 4  # rows' worth of shrinkage, which steadies three shapes that are much alike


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
    def of(cls, residuals: Vector) -> Score | None:
        """The estimate, or None if most residuals are equal, so that they have no density."""
        centre, scale = centre_and_scale(residuals)
        if not scale > 1e-14 * np.abs(residuals).max():
            return None
        n, (values, slopes) = len(residuals), _shapes((residuals - centre) / scale)
        values -= values.sum(axis=1, keepdims=True) / n
        gram, slope = values @ values.T / n, slopes.sum(axis=1) / n
        coef = np.linalg.solve(gram + np.diag(RIDGE * gram.diagonal() / n + 1e-12), slope)
        coef /= coef @ slope
        variance = scale**2 * float(coef @ gram @ coef)
        return cls(centre, scale, coef, variance) if variance > 0 else None

    def __call__(self, residuals: Vector) -> Vector:
        psi = self.coef @ _shapes((residuals - self.centre) / self.scale)[0]
        return self.scale * (psi - psi.mean())


def _shapes(u: Vector) -> tuple[Matrix, Matrix]:
    """The three shapes, and their slopes."""
    near, far = 1 / (1 + u * u), 1 / (1 + u * u / 4)
    root = np.sqrt(near)
    values = np.array([u * root, u * far, near])
    return values, np.array([near * root, far * (2 * far - 1), -2 * u * near * near])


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
