"""The result of stability selection."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from pyvarsel.results import plain_data, report
from pyvarsel.results.model import FittedModel, predict
from pyvarsel.results.summary import RUNNERS_UP

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Stability(report.Reported):
    """How often each term was chosen.

    Attributes
    ----------
    frequency : Series
        The share of half-samples that chose each term, in the formula's order.
    selected : list of str
        The terms that reach the threshold, in the data's order.
    threshold : float
        The frequency that the terms in `selected` reach.
    bound : float
        An upper bound on the expected number of false terms in `selected`.
    mean_size : float
        The mean number of terms that a half-sample chose.
    """

    frequency: pd.Series
    selected: list[str]
    threshold: float
    bound: float
    mean_size: float
    nobs: int
    notes: tuple[str, ...]
    _method: str
    _models: Sequence[FittedModel]  # of each half-sample
    _positions: Sequence[list[int]]

    def predict(self, new: Any, *, offset: Any = None, which: str = "mean") -> Any:
        """The average of the half-samples' predictions. Arguments are as in `Selection.predict`.

        `new` needs every column that any half-sample chose, not only those in `selected`.
        """
        return predict(self._models, new, offset, which)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the highest frequencies against the threshold."""
        from pyvarsel.results.plots import plot_frequency

        return plot_frequency(self.frequency, self.threshold, ax)

    def to_dict(self) -> dict[str, Any]:
        """The attributes as plain data, ready for strict JSON."""
        names = ("selected", "threshold", "bound", "mean_size", "nobs", "notes")
        data = {name: getattr(self, name) for name in names}
        return plain_data.plain({**plain_data.STAMP, **data, "frequency": self.frequency.to_dict()})

    def summary(self) -> report.Report:
        ranked = self.frequency[self.frequency > 0].sort_values(ascending=False, kind="stable")
        table = ranked.head(len(self.selected) + RUNNERS_UP).reset_index()
        table["selected"] = (table["frequency"] >= self.threshold).map({True: "yes", False: ""})
        title = (
            f"Stability of {self._method} over {len(self._models):,} halves of "
            f"{self.nobs:,} rows, which chose {self.mean_size:.1f} terms on average"
        )
        remarks = report.lines(
            f"Selected at {self.threshold:g}: {', '.join(self.selected) or 'nothing'}",
            f"Expected false selections: at most {self.bound:.2g}",
            *self.notes,
        )
        top = report.table(table, title) if len(table) else report.lines(title)
        return report.report(top, remarks, gap="\n")
