"""A fitted model: all that predicting takes, and none of the rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyvarsel import options
from pyvarsel.arrays import Mask, Matrix, Vector
from pyvarsel.inputs.encoder import Encoder
from pyvarsel.responses.base import Response


@dataclass(frozen=True, eq=False)
class FittedModel:
    encoder: Encoder
    family: type[Response]
    labels: list[str]
    coef: Vector
    aliased: Mask  # held at 0
    std_error: Vector | None  # None if the coefficients are penalised
    df: float  # of their t statistics; infinite if the dispersion is known

    def table(self) -> pd.DataFrame:
        """The coefficients and their Wald tests, under broom's headings."""
        from scipy.special import stdtr

        columns: dict[str, Any] = {"term": self.labels, "estimate": self.coef}
        if self.std_error is not None:
            with np.errstate(divide="ignore", invalid="ignore"):
                statistic = self.coef / self.std_error
            p = 2 * stdtr(self.df, -np.abs(statistic))
            columns |= {"std.error": self.std_error, "statistic": statistic, "p.value": p}
        return pd.DataFrame(columns)

    def wald(self, centre: Vector, std_error: Any, alpha: float) -> Matrix:
        """A lower and an upper bound for each of `centre`."""
        from scipy.special import stdtrit

        reach = -stdtrit(self.df, alpha / 2) * std_error
        return np.column_stack([centre - reach, centre + reach])


def predict(models: Sequence[FittedModel], new: Any, offset: Any, which: str) -> Any:
    """The models' mean prediction for the rows of `new`."""
    total: Any = 0
    for model in models:
        Z, shift = model.encoder(new, offset)
        total += on_scale(model.family, Z @ model.coef + shift, which)
    values = total / len(models)
    return pd.Series(values, index=new.index) if isinstance(new, pd.DataFrame) else values


def on_scale(family: type[Response], eta: Vector, which: str) -> Vector:
    return family.mean(eta) if options.one_of("which", which, ("mean", "linear")) == "mean" else eta
