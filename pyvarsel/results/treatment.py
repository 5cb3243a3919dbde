"""The result of `treatment_effect`."""

from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from pyvarsel.inputs.syntax import listing
from pyvarsel.options import share
from pyvarsel.results import plain_data, report, wald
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
        lower, upper = wald.bounds(self.estimate, self.se, self.df, share("alpha", alpha))[0]
        return float(lower), float(upper)

    def tidy(self, alpha: float = 0.05) -> pd.DataFrame:
        """One row, under broom's headings."""
        lower, upper = self.conf_int(alpha)
        row = {"term": self.term, "estimate": self.estimate}
        row |= wald.tests(self.estimate, self.se, self.df) | {"conf.low": lower, "conf.high": upper}
        return without_arrow(pd.DataFrame([row]))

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
