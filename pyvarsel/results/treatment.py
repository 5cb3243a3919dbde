"""The result of `treatment_effect`."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from pyvarsel.inputs.syntax import listing
from pyvarsel.options import share
from pyvarsel.results import plain_data, report
from pyvarsel.results.text import without_arrow

_CAVEAT = "It is causal only if the candidates hold all confounders, and none of its outcomes."


@dataclass(frozen=True, repr=False)
class TreatmentEffect(report.Reported):
    """The effect of one term, with a standard error that allows for the choice of its controls.

    Attributes
    ----------
    term : str
        The treatment's coefficient. For two levels, the second against the first.
    estimate, se : float
        The effect, and its sandwich (HC3) standard error.
    df : int
        The residual degrees of freedom.
    controls : list of str
        The terms that were chosen for the response or for the treatment, with those in `keep`.
    """

    term: str
    estimate: float
    se: float
    df: int
    controls: list[str]
    response: str
    nobs: int
    notes: tuple[str, ...]

    def conf_int(self, alpha: float = 0.05) -> tuple[float, float]:
        """The ends of a 1 - `alpha` confidence interval."""
        reach = float(-stdtrit(self.df, share("alpha", alpha) / 2)) * self.se
        return self.estimate - reach, self.estimate + reach

    def tidy(self, alpha: float = 0.05) -> pd.DataFrame:
        """One row, under broom's headings."""
        with np.errstate(divide="ignore", invalid="ignore"):
            t = np.float64(self.estimate) / self.se
        row = [
            self.term,
            self.estimate,
            self.se,
            t,
            2 * stdtr(self.df, -abs(t)),
            *self.conf_int(alpha),
        ]
        headings = [
            "term",
            "estimate",
            "std.error",
            "statistic",
            "p.value",
            "conf.low",
            "conf.high",
        ]
        return without_arrow(pd.DataFrame([row], columns=headings))

    def to_dict(self, alpha: float = 0.05) -> dict[str, Any]:
        """The attributes, `alpha` and the table of `tidy`, as plain data for strict JSON."""
        derived = {"alpha": alpha, "tidy": self.tidy(alpha)}
        return plain_data.plain(plain_data.STAMP | asdict(self) | derived)

    def summary(self, alpha: float = 0.05) -> report.Report:
        """The effect, its interval and its controls."""
        level = f"{100 * (1 - alpha):g}%"
        title = f"Effect on {self.response}, from {self.nobs:,} rows, with a {level} interval"
        controls = f"Controls: {listing(self.controls, 20, str) or 'none'}"
        return report.report(
            report.table(self.tidy(alpha), title),
            report.lines(controls),
            report.notes([*self.notes, _CAVEAT]),
        )
