"""Shares whose dispersion is always estimated, as under R's quasibinomial. They need no trials."""

import numpy as np

from pyvarsel.arrays import Mask, Vector
from pyvarsel.linalg.newton import Fit
from pyvarsel.responses.binomial import Binomial
from pyvarsel.responses.dispersion import Quasi


class Quasibinomial(Quasi, Binomial):
    name = "quasibinomial"
    rule = "must lie between 0 and 1, have two levels, or be counts that are not negative"

    @staticmethod
    def admits(y: Vector, weights: Vector) -> Mask:
        return (y >= 0) & (y <= (1 if y.ndim == 1 else np.inf))

    def allowed_dispersion(self, fit: Fit) -> tuple[float, float]:
        """Separation leaves no residuals from which to estimate it."""
        if fit.separated and fit.deviance < 1e-6 * self.weights.sum():
            return self.kish, np.inf
        return super().allowed_dispersion(fit)
