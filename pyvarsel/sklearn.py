"""The selectors as scikit-learn transformers."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

import pyvarsel
from pyvarsel.design.arrays import Mask
from pyvarsel.options import flag
from pyvarsel.results.selection import Selection

__all__ = ["AELSelector", "R2Selector", "StepwiseSelector"]


class _Selector(SelectorMixin, BaseEstimator):
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Choose columns of `X`. `sample_weight` holds precision weights, as in R's `lm`."""
        if isinstance(X, pd.DataFrame) and y is not None:
            # A table goes on as it is: an array would copy it, and lose its factors.
            validate_data(self, X, y, skip_check_array=True)
            names, y = list(map(str, X.columns)), np.asarray(y)
        else:
            X, y = validate_data(self, X, y, accept_sparse=["csc", "csr"], ensure_min_samples=4)
            names = None
        if self.get_params().get("family") == "binomial":
            y = pd.Categorical(np.ravel(y))  # classes such as -1 and 1
        weights = None if sample_weight is None else np.asarray(sample_weight)
        self.selection_ = self._select(X, y, weights=weights, missing="raise", **self.get_params())
        if names is None:
            self.support_ = np.isin(np.arange(X.shape[1]), self.selection_.positions)
        else:
            self.support_ = pd.Index(names).isin(self.selection_.selected)
        return self

    @abstractmethod
    def _select(self, X: Any, y: Any, **options: Any) -> Selection: ...

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.target_tags.required = True
        return tags


class AELSelector(_Selector):
    """Select features by screening and adjusted empirical likelihood.

    Parameters
    ----------
    iterate : bool
        Whether to use `isis_ael` or `sis_ael`.
    criterion, algorithm, screen_size, robust, family, likelihood, keep, max_terms
        As in those functions. For two classes, use `family="binomial"`.

    Attributes
    ----------
    selection_ : Selection
    support_ : ndarray of bool
    """

    def __init__(
        self,
        *,
        iterate: bool = True,
        criterion: str = "bic",
        algorithm: str = "default",
        screen_size: int | None = None,
        robust: bool = True,
        family: str = "gaussian",
        likelihood: str = "adjusted",
        keep: Any = None,
        max_terms: int | None = None,
    ) -> None:
        self.iterate = iterate
        self.criterion = criterion
        self.algorithm = algorithm
        self.screen_size = screen_size
        self.robust = robust
        self.family = family
        self.likelihood = likelihood
        self.keep = keep
        self.max_terms = max_terms

    def _select(self, X: Any, y: Any, **options: Any) -> Selection:
        iterate = flag("iterate", options.pop("iterate"))
        return (pyvarsel.isis_ael if iterate else pyvarsel.sis_ael)(X, y, **options)


class R2Selector(_Selector):
    """Select features by penalised explained variation.

    Parameters
    ----------
    penalty, covariance, keep, max_terms
        As in `r2_select`.

    Attributes
    ----------
    selection_ : Selection
    support_ : ndarray of bool
    """

    def __init__(
        self,
        *,
        penalty: str | float = "auto",
        covariance: Any = "auto",
        keep: Any = None,
        max_terms: int | None = None,
    ) -> None:
        self.penalty = penalty
        self.covariance = covariance
        self.keep = keep
        self.max_terms = max_terms

    def _select(self, X: Any, y: Any, **options: Any) -> Selection:
        return pyvarsel.r2_select(X, y, **options)


class StepwiseSelector(_Selector):
    """Select features as R's `step` does.

    Parameters
    ----------
    direction, k, family, keep, max_terms
        As in `step`. For two classes, use `family="binomial"`.

    Attributes
    ----------
    selection_ : Selection
    support_ : ndarray of bool
    """

    def __init__(
        self,
        *,
        direction: str | None = None,
        k: float = 2,
        family: str = "gaussian",
        keep: Any = None,
        max_terms: int | None = None,
    ) -> None:
        self.direction = direction
        self.k = k
        self.family = family
        self.keep = keep
        self.max_terms = max_terms

    def _select(self, X: Any, y: Any, **options: Any) -> Selection:
        return pyvarsel.step(X, y, **options)
