"""A fitted model: all that predicting takes, and none of the rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyvarsel import options
from pyvarsel.arrays import Mask, Matrix, Vector
from pyvarsel.errors import OptionError
from pyvarsel.inputs.encoder import Encoder
from pyvarsel.responses.base import Response


@dataclass(frozen=True, eq=False)
class FittedModel:
    encoder: Encoder | None  # None if a file lacks the coding of its terms
    family: type[Response]
    labels: list[str]
    coef: Vector
    aliased: Mask  # held at 0
    std_error: Vector | None  # None if the coefficients are penalised
    root: Matrix | None  # times its transpose, their covariance
    df: float  # of their t statistics; infinite if the dispersion is known
    sigma: float  # the sd of an error of weight 1; NaN for a GLM
    weighted: bool

    @property
    def penalised(self) -> bool:
        return self.std_error is None

    def encode(self, new: Any, offset: Any, unseen: str = "raise") -> tuple[Matrix, Vector]:
        """The model matrix and the offset of new rows."""
        if self.encoder is None:
            raise OptionError(
                "this result was stored without the coding of its factors, transforms or offset, "
                "so it cannot predict; fit it again, and store it with save or --save"
            )
        return self.encoder(new, offset, unseen)

    def bands(self, Z: Matrix, eta: Vector, alpha: float, weights: Any = None) -> Matrix:
        """Intervals for the linear predictor; given their `weights`, for new responses."""
        if self.root is None:
            raise OptionError(
                "penalised coefficients give no intervals; model_average does"
                if self.penalised
                else "this result was stored without its covariance; store it with save or --save"
            )
        variance = np.square(Z @ self.root).sum(axis=1)
        return self.wald(
            eta, np.sqrt(variance + (0 if weights is None else self.sigma**2 / weights)), alpha
        )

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


def predict(
    models: Sequence[FittedModel], new: Any, offset: Any, which: str, unseen: str = "raise"
) -> Any:
    """The models' mean prediction for the rows of `new`."""
    total: Any = 0
    for model in models:
        Z, shift = model.encode(new, offset, unseen)
        total += on_scale(model.family, Z @ model.coef + shift, which)
    values = total / len(models)
    return pd.Series(values, index=new.index) if isinstance(new, pd.DataFrame) else values


def on_scale(family: type[Response], eta: Vector, which: str) -> Vector:
    return family.mean(eta) if options.one_of("which", which, ("mean", "linear")) == "mean" else eta
