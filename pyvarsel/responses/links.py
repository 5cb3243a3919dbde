"""The inverse links, for compiled loops."""

import math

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
