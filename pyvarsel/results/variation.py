"""The result of `explained_variation`."""

from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from pyvarsel.options import share
from pyvarsel.results import report
from pyvarsel.variation.estimate import Estimate


@dataclass(frozen=True, repr=False)
class ExplainedVariation(report.Reported, Estimate):
    """The share of the response's variance that all the terms explain together.

    Attributes
    ----------
    estimate, raw : float
        The share within 0 to 1, and as computed.
    se : float
        Its standard error, which does not assume normal errors; or the posterior's sd.
    lam : float
        The value of `lam` that was used; after a model average, the best for the estimate.
    covariance : str
        "sample", "independent", "known" or "extra rows"; or "model average", which needs none.
    nobs, p : int
        The rows and the columns that counted.
    """

    response: str
    nobs: int
    notes: tuple[str, ...]

    def conf_int(self, alpha: float = 0.05) -> tuple[float, float]:
        """The ends of a 1 - `alpha` confidence interval, within 0 to 1."""
        return self.interval(share("alpha", alpha))

    def tidy(self, alpha: float = 0.05) -> pd.DataFrame:
        """One row, under broom's headings."""
        row = [self.estimate, self.se, *self.conf_int(alpha)]
        return pd.DataFrame([row], columns=["estimate", "std.error", "conf.low", "conf.high"])

    def to_dict(self) -> dict[str, Any]:
        """Plain data, ready for JSON."""
        derived = {"estimate": self.estimate, "conf_int": self.conf_int()}
        fields = {"format": 1, **derived, **asdict(self)}
        return {name: list(x) if isinstance(x, tuple) else x for name, x in fields.items()}

    def summary(self) -> report.Report:
        low, high = self.conf_int()
        figures = f"{self.estimate:.4f} (se {self.se:.4f}, 95% interval {low:.4f} to {high:.4f})"
        remarks = [f"Rows: {self.nobs}. Columns: {self.p}. Covariance: {self.covariance}."]
        if self.raw != self.estimate:
            remarks.append(f"The raw estimate, {self.raw:.4f}, lies outside 0 to 1.")
        title = f"Explained variation of {self.response}: {figures}"
        return report.report(report.lines(title, *remarks, *self.notes))
