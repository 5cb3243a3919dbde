"""The result of averaging over models."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pyvarsel import options
from pyvarsel.errors import OptionError
from pyvarsel.inference.averaging.groups import Group, at_level
from pyvarsel.results import plain_data, report
from pyvarsel.results.averaged_model import AveragedModel
from pyvarsel.results.model import on_scale
from pyvarsel.results.saving import write_json
from pyvarsel.results.text import shorten

if TYPE_CHECKING:
    from matplotlib.axes import Axes

METHOD = "model_average"
LEADERS = 10  # terms that the summary shows beside the groups
NAMED = 5  # terms of each group that it names


@dataclass(frozen=True, eq=False, repr=False)
class ModelAverage(report.Reported):
    """The average over sparse models, each with a ridge term for the other columns.

    Attributes
    ----------
    probability : Series
        Each term's probability of being in the model, in the formula's order.
    coef : Series
        The averaged coefficient of every column. Where the ridge term counts, none is 0.
    details : dict
        `ridge`, the probability of a ridge term; the robust `devices` used; the `sweeps` kept;
        `error`, the largest Monte Carlo standard error of a probability; and `mixed`, whether
        the two chains agreed.
    """

    probability: pd.Series
    response: str
    nobs: int
    notes: tuple[str, ...]
    details: dict[str, Any]
    model: AveragedModel
    _grown: list[Group]

    @property
    def family(self) -> str:
        return self.model.family.name

    @property
    def coef(self) -> pd.Series:
        return pd.Series(self.model.coef, self.model.labels, name="coef", copy=True)

    def groups(self, level: float = 0.95) -> pd.DataFrame:
        """Groups of correlated terms, each of which holds a true one with probability `level`.

        Parameters
        ----------
        level : float
            From 0.5 to 1.

        Returns
        -------
        DataFrame
            `terms`, a list led by the likeliest, and the `probability` that one of them is in the
            model. The groups do not overlap, and the smallest come first.
        """
        found, chances = at_level(self._grown, level), self.probability.to_numpy()
        ranked = [sorted(group.terms, key=lambda t: -chances[t]) for group in found]
        terms = pd.Series([self.probability.index[t].tolist() for t in ranked], dtype=object)
        return pd.DataFrame({"terms": terms, "probability": np.array([g.cover[-1] for g in found])})

    def predict(
        self,
        new: Any,
        *,
        offset: Any = None,
        which: str = "mean",
        interval: str | None = None,
        alpha: float = 0.05,
        weights: Any = None,
        unseen: str = "raise",
    ) -> Any:
        """The averaged prediction for the rows of `new`, which needs all the columns.

        The arguments and the result are those of `Selection.predict`, but the intervals allow for
        the search.
        """
        model, family, alpha = self.model, self.model.family, options.share("alpha", alpha)
        model.check_interval(interval, alpha)
        if weights is not None and interval != "prediction":
            raise OptionError('weights belong to interval="prediction"')
        noise: Any = 0
        if interval == "prediction":
            with np.errstate(divide="ignore"):
                noise = model.sigma**2 / model.precisions(new, weights)
        eta, variance = model.linear(new, offset, unseen, interval is not None)
        fit = on_scale(family, eta, which)
        index = new.index if isinstance(new, pd.DataFrame) else None
        if interval is None:
            return fit if index is None else pd.Series(fit, index)
        bands = on_scale(family, model.wald(eta, np.sqrt(variance + noise), alpha), which)
        return pd.DataFrame(np.column_stack([fit, bands]), index, ["fit", "lower", "upper"])

    def tidy(self, level: float = 0.95) -> pd.DataFrame:
        """A row for each `term`, with its `probability` and the number of its `group`, if any."""
        table = self.probability.reset_index()
        numbers = {t: k for k, terms in enumerate(self.groups(level)["terms"], 1) for t in terms}
        return table.assign(group=table["term"].map(numbers).astype("Int64"))

    def summary(self, level: float = 0.95) -> report.Report:
        """The groups at `level`, the likeliest terms outside them, and the notes."""
        groups, terms = self.groups(level), self.tidy(level)
        title = (
            f"Average over {self.family} models for {self.response}: {self.nobs:,} rows, "
            f"{len(terms):,} terms, {self.probability.sum():.1f} in a model on average"
        )
        claim = f"holds a true term with probability {level:g} or more"
        listed = pd.DataFrame(
            {
                "group": np.arange(len(groups)) + 1,
                "probability": groups["probability"].round(2),
                "size": groups["terms"].map(len),
                "terms": groups["terms"].map(_listed),
            }
        )
        others = terms[terms["group"].isna() & (terms["probability"] >= 0.005)]
        others = others.nlargest(LEADERS, "probability").drop(columns="group").round(2)
        return report.report(
            report.lines(title),
            report.table(listed, f"Each group {claim}")
            if len(groups)
            else report.lines(f"No group of correlated terms {claim}."),
            report.table(others, "The likeliest terms in no group") if len(others) else None,
            report.notes(self.notes) if self.notes else None,
        )

    def plot(self, ax: Axes | None = None, *, level: float = 0.95) -> Axes:
        """Draw each term's probability along the columns, with the groups at `level` marked."""
        from pyvarsel.results.average_plot import plot_probability

        return plot_probability(self.probability, self.groups(level), level, ax)

    def to_dict(self) -> dict[str, Any]:
        """The result as plain data, ready for strict JSON, with the groups at 0.95."""
        return plain_data.plain(
            {
                **plain_data.STAMP,
                "method": METHOD,
                **{key: getattr(self, key) for key in ("family", "response", "nobs")},
                "groups": self.groups(),
                "probability": self.probability.to_dict(),
                "coef": self.coef.to_dict(),
                "notes": self.notes,
                "details": self.details,
            }
        )

    def save(self, path: Any) -> None:
        """Write the result as JSON, from which `pyvarsel.load` restores it. It holds no rows."""
        write_json(path, self.to_dict() | {"model": self.model.stored(), "grown": self._grown})

    @classmethod
    def restore(cls, stored: Mapping[str, Any], functions: Mapping[str, Any]) -> ModelAverage:
        if "model" not in stored:
            raise ValueError("it came from to_dict or --json; an average needs save or --save")
        chances = pd.Series(stored["probability"], dtype=float, name="probability")
        numbers = range(len(chances))
        grown = [Group([*map(numbers.index, a)], [*map(float, b)]) for a, b in stored["grown"]]
        if not chances.between(0, 1).all() or any(len(a) != len(b) for a, b in grown):
            raise ValueError("its probabilities are not sound")
        return cls(
            probability=chances.rename_axis("term"),
            response=stored["response"],
            nobs=stored["nobs"],
            notes=tuple(stored["notes"]),
            details=dict(stored["details"]),
            model=AveragedModel.restore(stored, functions),
            _grown=grown,
        )


def _listed(terms: list[str]) -> str:
    return ", ".join(shorten(name, 30) for name in terms[:NAMED]) + ", ..." * (len(terms) > NAMED)
