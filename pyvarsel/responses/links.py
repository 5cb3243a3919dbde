"""The inverse links, for compiled loops."""

import math

from pyvarsel.arrays import Matrix, Vector
from pyvarsel.compiled import kernel

IDENTITY, LOGIT, LOG = range(3)


@kernel
def inverse_link(link: int, eta: float) -> tuple[float, float, float]:
    """The mean, its slope, and the slope of the log of that."""
    if link == LOGIT:
        mu = 1 / (1 + math.exp(-eta))
        return mu, mu * (1 - mu), 1 - 2 * mu
    if link == LOG:
        mu = math.exp(min(eta, 300))
        return mu, mu, 1.0
    return eta, 1.0, 0.0


@kernel
def linearise(
    link: int, low: float, high: float, y: Vector, weights: Vector, eta: Vector, out: Matrix
) -> None:
    """The working residuals and weights at one `eta`, or at several in a row, within bounds."""
    for first in range(0, len(eta), len(y)):
        for i in range(len(y)):
            at = eta[first + i]
            mu, slope, _ = inverse_link(link, low if at < low else high if at > high else at)
            out[0, first + i], out[1, first + i] = (y[i] - mu) / slope, weights[i] * slope
