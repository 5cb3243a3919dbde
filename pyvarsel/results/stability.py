"""The result of stability selection."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from pyvarsel import options
from pyvarsel.design.arrays import Vector
from pyvarsel.design.families import Family
from pyvarsel.results import html, stored, text
from pyvarsel.results.report import RUNNERS_UP

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from pyvarsel.inputs.encoder import Encoder
    from pyvarsel.results.selection import Selection


@dataclass(frozen=True)
class Submodel:
    """What is kept of a half-sample's `Selection`: enough to predict, and none of its rows."""

    method: str
    terms: list[int]
    encoder: Encoder
    coef: Vector
    family: Family

    @classmethod
    def of(cls, fit: Selection) -> Submodel:
        return cls(fit.method, fit.positions, fit._encoder, fit.refit.fit.coef, fit.refit.family)

    def predict(self, new: Any, offset: Any, which: str) -> Vector:
        Z, shift = self.encoder(new, offset)
        eta = Z @ self.coef + shift
        return self.family.mean(eta) if which == "mean" else eta


@dataclass(frozen=True, eq=False, repr=False)
class Stability:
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
    _models: tuple[Submodel, ...]

    def predict(self, new: Any, *, offset: Any = None, which: str = "mean") -> Any:
        """The average of the half-samples' predictions. Arguments are as in `Selection.predict`.

        `new` needs every column that any half-sample chose, not only those in `selected`.
        """
        options.one_of("which", which, ("mean", "linear"))
        values = sum(model.predict(new, offset, which) for model in self._models) / len(
            self._models
        )
        return pd.Series(values, index=new.index) if isinstance(new, pd.DataFrame) else values

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the highest frequencies against the threshold."""
        from pyvarsel.results.plots import plot_frequency

        return plot_frequency(self.frequency, self.threshold, ax)

    def to_dict(self) -> dict[str, Any]:
        """The attributes as plain data, ready for strict JSON."""
        names = ("selected", "threshold", "bound", "mean_size", "nobs", "notes")
        data = {name: getattr(self, name) for name in names}
        return stored.plain({**stored.STAMP, **data, "frequency": self.frequency.to_dict()})

    def __repr__(self) -> str:
        table = [text.table(self._table)] if len(self._table) else []
        return "\n".join([self._title, *table, *map(text.visible, self._remarks)])

    def _repr_html_(self) -> str:
        return html.table(self._table, self._title, self._remarks)

    @property
    def _title(self) -> str:
        return (
            f"Stability of {self._models[0].method} over {len(self._models):,} halves of "
            f"{self.nobs:,} rows, which chose {self.mean_size:.1f} terms on average"
        )

    @property
    def _table(self) -> pd.DataFrame:
        ranked = self.frequency[self.frequency > 0].sort_values(ascending=False, kind="stable")
        table = ranked.head(len(self.selected) + RUNNERS_UP).reset_index()
        stable = table["frequency"] >= self.threshold
        return table.assign(selected=stable.map({True: "yes", False: ""}))

    @property
    def _remarks(self) -> list[str]:
        return [
            f"Selected at {self.threshold:g}: {', '.join(self.selected) or 'nothing'}",
            f"Expected false selections: at most {self.bound:.2g}",
            *self.notes,
        ]
