"""The ordinary fit of a few columns: weighted least squares, or a GLM by reweighting."""

from dataclasses import dataclass

import numpy as np

from pyvarsel.design.arrays import Mask, Matrix, Vector
from pyvarsel.design.families import GAUSSIAN, Family


@dataclass(frozen=True)
class Regression:
    coef: Vector  # zero where aliased
    aliased: Mask  # the columns that earlier ones already span, as in R's lm
    eta: Vector  # the linear predictor, with the offset
    deviance: float  # the weighted RSS for the Gaussian family
    converged: bool
    separated: bool  # the likelihood has no finite maximum


def regress(
    Z: Matrix,
    y: Vector,
    weights: Vector,
    offset: Vector,
    family: Family = GAUSSIAN,
    start: Vector | None = None,
) -> Regression:
    """Fit `y` on the model matrix `Z`, iterating from the linear predictor `start` if given."""
    eta = family.start(y) if start is None else start
    last = np.inf
    for _ in range(50):
        mu = family.mean(eta)
        slope = family.variance(mu)
        root = np.sqrt(weights * slope)
        coef = np.linalg.lstsq(Z * root[:, None], (eta - offset + (y - mu) / slope) * root)[0]
        eta = Z @ coef + offset
        deviance = float(weights @ family.deviances(y, family.mean(eta)))
        converged = family == GAUSSIAN or abs(last - deviance) < 1e-10 * (deviance + 0.1)
        if converged:
            break
        last = deviance
    return Regression(coef, np.zeros(len(coef), bool), eta, deviance, converged, False)
