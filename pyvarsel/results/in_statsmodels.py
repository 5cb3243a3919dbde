"""The refit as a statsmodels result that knows its terms, as one from a formula does."""

from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import patsy
from statsmodels.base.data import PandasData

from pyvarsel.arrays import Mask, Matrix, dense
from pyvarsel.inputs.encoder import Encoder
from pyvarsel.results.refit import Refit


def to_statsmodels(refit: Refit, response: str, formula: str) -> Any:
    # statsmodels would spread a coefficient over the columns that are aliased with it.
    used, classes = refit.estimated[: refit.Z.shape[1]], refit.response.classes
    labels = [x.removeprefix(f"{classes[1]}:") for x in refit.labels] if classes else refit.labels
    exog = pd.DataFrame(dense(refit.Z), columns=labels[: len(used)]).loc[:, used]
    result = refit.response.to_statsmodels(pd.Series(refit.response.y, name=response), exog)
    coding = _Coding(refit.encoder, list(exog.columns), used)
    result.model.formula, result.model.data.coding = formula, coding
    result.model.data.__class__ = _Data
    if refit.units is not None and refit.model.root is not None:
        root, own = refit.model.root[refit.estimated], getattr(result, "_results", result)
        own.cov_params_default, own.df_resid_inference = root @ root.T, refit.test_df
        own.cov_type, own.use_t = "cluster", True
        own.cov_kwds = {"description": "Standard errors allow for clusters."}
    if refit.response.offset.any():
        for name in filter(partial(hasattr, result), ("predict", "get_prediction")):
            method = getattr(result, name)
            setattr(result, name, partial(_with_offset, method, coding, refit.response.is_linear))
    return result


@dataclass(frozen=True, eq=False)
class _Coding:
    encoder: Encoder
    labels: list[str]  # of the columns that are used
    used: Mask

    def is_model_matrix(self, new: Any) -> bool:
        if isinstance(new, pd.DataFrame):
            return list(new.columns) == self.labels
        if not isinstance(new, np.ndarray | list) or np.shape(new)[-1] != len(self.labels):
            return False
        return not self.encoder.intercept or bool((np.atleast_2d(new)[:, 0] == 1).all())

    def columns(self, t: int, new: Any) -> Matrix:
        """Those of term `t` that are used."""
        own = self.owners == t
        if self.is_model_matrix(new):
            return np.atleast_2d(new)[:, own[self.used]]
        return self.encoder.block(t, self.encoder.table(new))[:, self.used[own]]

    @property
    def owners(self) -> Any:
        widths = [self.encoder.intercept, *(term.width for term in self.encoder.terms)]
        return np.arange(-1, len(widths) - 1).repeat(widths)

    def design_info(self) -> patsy.DesignInfo:
        infos, codings = {}, OrderedDict()
        if self.encoder.intercept:
            codings[patsy.INTERCEPT] = [patsy.SubtermInfo([], {}, 1)]
        owners = self.owners[self.used]
        numbers = dict.fromkeys(owners[owners >= 0].tolist())
        factors = {
            t: _Factor(self.encoder.terms[t].name, partial(self.columns, t)) for t in numbers
        }
        parts = {t: self.encoder.terms[t].parts for t in numbers}
        for t, factor in factors.items():
            width = int((owners == t).sum())
            infos[factor] = patsy.FactorInfo(factor, "numerical", {}, num_columns=width)
            # An analysis of variance tells a term's margins by the factors that it lists.
            term = _Term([factors[m] for m in numbers if parts[m] < parts[t]] + [factor])
            codings[term] = [patsy.SubtermInfo([factor], {}, width)]
        return patsy.DesignInfo(self.labels, infos, codings)


@dataclass(frozen=True, eq=False)
class _Factor:
    """patsy's protocol for a factor. Here one gives all the columns of a term."""

    label: str
    columns: Callable[[Any], Matrix]
    origin = None

    def name(self) -> str:
        return self.label

    def eval(self, state: Any, data: Any) -> Matrix:
        return self.columns(data)


class _Term(patsy.Term):
    def name(self) -> str:
        return str(self.factors[-1].name())


class _Data(PandasData):
    """patsy's objects cannot be pickled, so they are built when statsmodels asks."""

    coding: _Coding
    model_spec = design_info = property(lambda self: self.coding.design_info())


def _with_offset(
    method: Any, coding: _Coding, linear: bool, exog: Any = None, *args: Any, **options: Any
) -> Any:
    """statsmodels would leave out the offset of new rows."""
    if exog is None or coding.is_model_matrix(exog):
        return method(exog, *args, **options)
    offset = coding.encoder(exog, options.pop("offset", None))[1]
    if not linear:
        return method(exog, *args, offset=offset, **options)
    found = method(exog, *args, **options)
    if hasattr(found, "predicted"):
        found.predicted = found.predicted + offset
        return found
    return found + offset
