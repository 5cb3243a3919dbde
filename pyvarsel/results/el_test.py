"""The result of an empirical likelihood ratio test."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from pyvarsel.arrays import Vector
from pyvarsel.inputs.syntax import listing
from pyvarsel.results import plain_data, report


@dataclass(frozen=True, eq=False, repr=False)
class ELTest(report.Reported):
    """A test that some coefficients have given values, with the others profiled out.

    Attributes
    ----------
    statistic : float
        Minus twice the log likelihood ratio. It is infinite if no probabilities on the rows can
        meet the hypothesis.
    df : int
        The number of coefficients tested, less those that the data cannot test.
    pvalue : float
        Calibrated for small samples, unless the chi-squared one was asked for.
    hypothesis : dict
        The tested coefficients' labels and values.
    probabilities : ndarray
        One for each row used, and under the adjusted likelihood a last one for the extra row.
        Euclidean probabilities can be negative. They are NaN if none were found.
    converged : bool
        If false, the statistic is only an upper bound, and `status` says why.
    """

    statistic: float
    df: int
    pvalue: float
    hypothesis: dict[str, float]
    probabilities: Vector
    converged: bool
    status: str
    likelihood: str
    nobs: int
    notes: tuple[str, ...]
    _labels: list[str]
    _coef: Vector

    @cached_property
    def coef(self) -> pd.Series:
        """The most likely coefficients under the hypothesis."""
        return pd.Series(self._coef, index=self._labels, name="coef")

    def to_dict(self) -> dict[str, Any]:
        """The attributes, bar `probabilities`, as plain data that is ready for strict JSON."""
        names = "statistic df pvalue hypothesis converged status likelihood nobs notes"
        data = {name: getattr(self, name) for name in names.split()}
        return plain_data.plain({**plain_data.STAMP, **data, "coef": self.coef.to_dict()})

    def summary(self) -> report.Report:
        name = f"{self.likelihood} empirical".replace("empirical ", "").capitalize()
        claims = [f"{label} = {value:g}" for label, value in self.hypothesis.items()]
        title = f"{name} likelihood test of {listing(claims, spell=str)}"
        row = {"statistic": self.statistic, "df": self.df, "p-value": self.pvalue}
        row["rows"] = self.nobs
        status = [] if self.status == "converged" else [f"Status: {self.status}."]
        remarks = report.lines(*status, *self.notes)
        return report.report(report.table(pd.DataFrame([row]), title), remarks, gap="\n")
