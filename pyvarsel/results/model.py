"""A fitted model: all that predicting takes, and none of the rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pyvarsel import options
from pyvarsel.arrays import Design, Mask, Matrix, Vector
from pyvarsel.errors import OptionError, SelectionWarning, warn
from pyvarsel.inputs.encoder import Encoder
from pyvarsel.inputs.tables import vectors
from pyvarsel.inputs.tables.table import as_table
from pyvarsel.responses.base import Response
from pyvarsel.results import wald

_CELLS = 2**22  # of the new rows times the covariance's root, formed at a time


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
    # Each class but the first has its own coefficients.
    classes: tuple[Any, ...] = field(default=(), kw_only=True)

    @property
    def penalised(self) -> bool:
        return self.std_error is None

    def encode(self, new: Any, offset: Any, unseen: str = "raise") -> tuple[Design, Vector]:
        """The model matrix and the offset of new rows."""
        if self.encoder is None:
            raise OptionError(
                "this result was stored without the coding of its factors, transforms or offset, "
                "so it cannot predict; fit it again, and store it with save or --save"
            )
        return self.encoder.design(new, offset, unseen)

    def predictor(self, Z: Design, offset: Vector) -> Vector:
        if not self.classes:
            return Z @ self.coef + offset
        if offset.any():
            raise OptionError("a multinomial model takes no offset")
        return Z @ self.coef.reshape(len(self.classes) - 1, -1).T

    def check_interval(self, interval: str | None, alpha: float) -> None:
        if interval is None:
            if alpha != 0.05:
                raise OptionError("alpha belongs to an interval; pass interval too")
            return
        if self.classes:
            raise OptionError("a multinomial model predicts without intervals")
        options.one_of("interval", interval, ("confidence", "prediction"))
        if interval == "prediction" and not self.family.is_linear:
            raise OptionError(f'a {self.family.name} model has only interval="confidence"')

    def precisions(self, new: Any, weights: Any) -> Vector:
        """The weights of new responses: one for all, or one for each row."""
        if weights is None and self.weighted:
            warn(SelectionWarning("The fit had weights, and the new rows are given weight 1."))
        if weights is None or isinstance(weights, Real):
            return vectors.check_weights(np.array([1 if weights is None else weights], float))
        return vectors.check_weights(
            vectors.numbers(weights, "weights", as_table(new, "the new data"))
        )

    def bands(self, Z: Design, eta: Vector, alpha: float, weights: Any = None) -> Matrix:
        """Intervals for the linear predictor; given their `weights`, for new responses."""
        if self.root is None:
            raise OptionError(
                "penalised coefficients give no intervals; model_average does"
                if self.penalised
                else "this result was stored without its covariance; store it with save or --save"
            )
        step, variance = _CELLS // (Z.shape[0] + 1) + 1, np.zeros(Z.shape[0])
        for first in range(0, self.root.shape[1], step):
            variance += np.square(Z @ self.root[:, first : first + step]).sum(axis=1)
        return self.wald(
            eta, np.sqrt(variance + (0 if weights is None else self.sigma**2 / weights)), alpha
        )

    def table(self) -> pd.DataFrame:
        """The coefficients and their Wald tests, under broom's headings."""
        columns: dict[str, Any] = {"term": self.labels, "estimate": self.coef}
        if self.std_error is not None:
            columns |= wald.tests(self.coef, self.std_error, self.df)
        return pd.DataFrame(columns)

    def wald(self, centre: Vector, std_error: Any, alpha: float) -> Matrix:
        return wald.bounds(centre, std_error, self.df, alpha)


def predict(
    models: Sequence[FittedModel], new: Any, offset: Any, which: str, unseen: str = "raise"
) -> Any:
    """The models' mean prediction for the rows of `new`."""
    total: Any = 0
    for model in models:
        Z, shift = model.encode(new, offset, unseen)
        total += on_scale(model.family, model.predictor(Z, shift), which)
    values = total / len(models)
    if not isinstance(new, pd.DataFrame):
        return values
    if classes := models[0].classes:
        return pd.DataFrame(values, new.index, list(classes[-values.shape[1] :]))
    return pd.Series(values, index=new.index)


def on_scale(family: type[Response], eta: Vector, which: str) -> Vector:
    return family.mean(eta) if options.one_of("which", which, ("mean", "linear")) == "mean" else eta
