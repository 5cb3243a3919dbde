"""Two rules for the dispersion that several families share."""

import math

from pyvarsel.linalg.newton import Fit
from pyvarsel.responses.base import Response


class RelativeWeights(Response):
    """Outcomes that show no dispersion of their own, so that nothing reveals the weights' scale."""

    @property
    def kish(self) -> float:
        """The dispersion that relative weights bring."""
        return float(self.weights @ self.weights / self.weights.sum())

    def allowed_dispersion(self, fit: Fit) -> tuple[float, float]:
        return 1.0 if self.counted else self.kish, math.inf

    def may_count(self) -> bool:
        return bool(self.weights.max() > 1) and not (self.weights % 1).any()

    def remarks(self, fit: Fit, quasi: bool) -> list[str]:
        total = self.weights.sum()
        if not (quasi and self.is_weighted):
            return []
        if self.counted:
            return [
                f"The weights were read as counts of {total:,.0f} observations, since they are "
                "whole and the rows list the outcomes for each cell."
            ]
        return [
            "The weights were read as relative, as in a survey: their scale means nothing, and the "
            f"rows are worth {total / self.kish:,.0f} observations. If they are counts, "
            "repeat each row that many times."
        ]


class Quasi(Response):
    """Only the mean and the variance are modelled, so there is no likelihood and no AIC."""

    known_dispersion = False

    def allowed_dispersion(self, fit: Fit) -> tuple[float, float]:
        return Response.allowed_dispersion(self, fit)

    def log_likelihood(self, deviance: float) -> float:
        return math.nan

    def may_count(self) -> bool:
        return False

    def remarks(self, fit: Fit, quasi: bool) -> list[str]:
        return [f"The dispersion is estimated as {self.allowed_dispersion(fit)[0]:.3g}."]
