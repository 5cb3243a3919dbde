"""The selectors as scikit-learn transformers, and the average over models as its predictors."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import _safe_indexing, check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

import pyvarsel
from pyvarsel.arrays import Mask, Matrix, Vector
from pyvarsel.errors import DataError, LimitError, OptionError, SelectionWarning, warn
from pyvarsel.inputs.limits import MAX_CELLS
from pyvarsel.inputs.outcome import labels_note
from pyvarsel.inputs.tables.table import as_frame
from pyvarsel.options import flag, whole
from pyvarsel.responses import family_named
from pyvarsel.results.selection import Selection

__all__ = ["AELSelector", "AverageClassifier", "AverageRegressor", "R2Selector", "StepwiseSelector"]


class _Selector(SelectorMixin, BaseEstimator):
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Choose columns of `X`.

        Whole `sample_weight`s count rows, as scikit-learn requires. Any others are precision
        weights, as in R's `lm`.
        """
        return self._fit(X, y, sample_weight)

    def _fit(self, X: Any, y: Any, sample_weight: Any, **by_row: Any) -> Self:
        family = getattr(self, "family", None)
        is_labelled = isinstance(getattr(y, "dtype", None), pd.CategoricalDtype)
        X, y = _validated(self, X, y, len(family_named(family).pair) > 0)
        check_consistent_length(X, *by_row.values())
        X, rows, weights = _weigh(X, np.arange(len(y)), sample_weight)
        y, options = y[rows], {name: np.asarray(x)[rows] for name, x in by_row.items()}
        names = list(map(str, X.columns)) if isinstance(X, pd.DataFrame) else None
        if y.size == len(y) and (is_labelled or _are_labels(y, family)):
            y = pd.Categorical(np.ravel(y))  # classes such as -1 and 1
        options |= self.get_params() | {"weights": weights, "missing": "raise"}
        self.selection_ = self._select(X, y, **options)
        if family is None and self.selection_.model.family.is_linear:
            for note in labels_note(self.selection_.refit.response, "y"):
                warn(SelectionWarning(note))  # a pipeline shows no summary
        if names is None:
            self.support_ = np.isin(np.arange(X.shape[1]), self.selection_.positions)
        else:
            self.support_ = pd.Index(names).isin(self.selection_.selected)
        return self

    def transform(self, X: Any) -> Any:
        """Reduce `X` to the chosen columns."""
        if isinstance(X, pd.DataFrame) and self.get_support().any():
            validate_data(self, X, reset=False, skip_check_array=True)
            chosen = X.iloc[:, self.support_]
            if (chosen.dtypes == np.float64).all():  # spares an array of the whole table
                return chosen.to_numpy(copy=True)
        return super().transform(X)

    @abstractmethod
    def _select(self, X: Any, y: Any, **options: Any) -> Selection: ...

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.target_tags.required = True
        return tags


def _validated(estimator: BaseEstimator, X: Any, y: Any, paired: bool = False) -> tuple[Any, Any]:
    """If `paired`, y may have two columns. scikit-survival's has two fields."""
    if isinstance(X := as_frame(X), pd.DataFrame) and y is not None:
        # A table goes on as it is: an array would copy it, and lose its factors.
        validate_data(estimator, X, y, skip_check_array=True)
        check_consistent_length(X, y)
        return X, np.asarray(y)
    checks = {"accept_sparse": ["csc", "csr"], "ensure_min_samples": 4}
    if y is not None and (np.asarray(y).dtype.names or (paired and np.ndim(y) == 2)):
        check_consistent_length(X, y)
        return validate_data(estimator, X, np.zeros(len(y)), **checks)[0], np.asarray(y)
    return validate_data(estimator, X, y, **checks)


def _are_labels(y: Any, family: str | None) -> bool:
    """Under a family that takes classes, anything but shares."""
    are_shares = y.dtype.kind == "f" and (y % 1).any() and y.min() >= 0 and y.max() <= 1
    return family_named(family).most_levels > 0 and not are_shares


def _weigh(X: Any, y: Any, sample_weight: Any) -> tuple[Any, Any, Vector | None]:
    """The data and its precision weights. Counts repeat rows, since every criterion uses n."""
    if sample_weight is None:
        return X, y, None
    weights = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    check_consistent_length(X, y, weights)
    if weights.ndim != 1 or weights.min() < 0 or not weights.any():
        raise DataError("sample_weight must be a vector, never negative and not all zero")
    if weights.max() <= 1 or (weights % 1).any():
        return X, y, weights
    if weights.sum() * (X.size / len(y) + 10) > MAX_CELLS:
        raise LimitError(
            f"whole sample weights repeat rows, here to more than {MAX_CELLS:,} cells; "
            "divide them by their maximum to use them as precision weights"
        )
    rows = np.arange(len(y)).repeat(weights.astype(int))
    return _safe_indexing(X, rows), y[rows], None


@dataclass(kw_only=True, eq=False, repr=False)
class AELSelector(_Selector):
    """Select features by screening and adjusted empirical likelihood.

    To classify, pass `family="binomial"` for two classes or `"multinomial"` for more. By default
    the target is a number, or scikit-survival's array of events and times.

    Parameters
    ----------
    iterate : bool
        Whether to use `isis_ael` or `sis_ael`.
    criterion, algorithm, screen_size, robust, family, likelihood, keep, max_terms
        As in those functions.

    Attributes
    ----------
    selection_ : Selection
    support_ : ndarray of bool
    """

    iterate: bool = True
    criterion: str = "bic"
    algorithm: str = "default"
    screen_size: int | None = None
    robust: bool = True
    family: str | None = None
    likelihood: str = "adjusted"
    keep: Any = None
    max_terms: int | None = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None, cluster: Any = None) -> Self:
        """Choose columns of `X`. Rows with the same label in `cluster` are not independent.

        Whole `sample_weight`s count rows, and any others are precision weights.
        """
        return self._fit(X, y, sample_weight, **({} if cluster is None else {"cluster": cluster}))

    def _select(self, X: Any, y: Any, **options: Any) -> Selection:
        iterate = flag("iterate", options.pop("iterate"))
        return (pyvarsel.isis_ael if iterate else pyvarsel.sis_ael)(X, y, **options)


@dataclass(kw_only=True, eq=False, repr=False)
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

    penalty: str | float = "auto"
    covariance: Any = "auto"
    keep: Any = None
    max_terms: int | None = None

    def _select(self, X: Any, y: Any, **options: Any) -> Selection:
        return pyvarsel.r2_select(X, y, **options)


@dataclass(kw_only=True, eq=False, repr=False)
class StepwiseSelector(_Selector):
    """Select features as R's `step` does.

    Parameters
    ----------
    direction, k, family, keep, max_terms
        As in `step`, but by default it goes forward if there are too few rows to go backward.
        For classes, use `family="binomial"` or `"multinomial"`.

    Attributes
    ----------
    selection_ : Selection
    support_ : ndarray of bool
    """

    direction: str | None = None
    k: float = 2
    family: str | None = None
    keep: Any = None
    max_terms: int | None = None

    def _select(self, X: Any, y: Any, **options: Any) -> Selection:
        rows = X.shape[0] if options["weights"] is None else np.count_nonzero(options["weights"])
        if self.direction is None and X.shape[1] + 1 >= rows:
            options["direction"] = "forward"
        return pyvarsel.step(X, y, **options)


@dataclass(kw_only=True, eq=False, repr=False)
class _Average(BaseEstimator):
    keep: Any = None
    max_terms: int | None = None
    random_state: int = 0

    def _fit(self, X: Any, y: Any, weights: Vector | None, **options: Any) -> Self:
        options |= self.get_params()
        options["seed"] = whole("random_state", options.pop("random_state"))
        self.average_ = pyvarsel.model_average(X, y, weights=weights, missing="raise", **options)
        self.intercept_, self.coef_ = self.average_.model.coef[0], self.average_.model.coef[1:]
        return self

    def _mean(self, X: Any) -> Vector:
        check_is_fitted(self)
        if (
            isinstance(X := as_frame(X), pd.DataFrame)
            and not self.average_.model.is_plain[1:].all()
        ):
            validate_data(self, X, reset=False, skip_check_array=True)
        else:
            X = validate_data(self, X, reset=False, accept_sparse=["csc", "csr"])
        mean = np.asarray(self.average_.predict(X))
        if np.isnan(mean).any():
            raise DataError("X has missing values (NaN)")
        return mean

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


@dataclass(kw_only=True, eq=False, repr=False)
class AverageRegressor(RegressorMixin, _Average):
    """Predict a number or a count by averaging over models.

    Parameters
    ----------
    family : {"gaussian", "poisson"}
    robust, keep, max_terms, random_state
        As in `model_average`, whose `seed` is `random_state`.

    Attributes
    ----------
    average_ : ModelAverage
    intercept_, coef_ : float and ndarray
        A factor has a coefficient for each contrast.
    """

    family: str = "gaussian"
    robust: bool = True

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Whole `sample_weight`s count rows, and any others are precision weights."""
        family_named(self.family).require_canonical("AverageRegressor")
        if family_named(self.family).most_levels:
            raise OptionError(f"for family={self.family!r}, use AverageClassifier")
        return self._fit(*_weigh(*_validated(self, X, y), sample_weight))

    def predict(self, X: Any) -> Vector:
        return self._mean(X)


class AverageClassifier(ClassifierMixin, _Average):
    """Predict one of two classes by averaging over logistic models.

    Parameters
    ----------
    keep, max_terms, random_state
        As in `model_average`, whose `seed` is `random_state`.

    Attributes
    ----------
    average_ : ModelAverage
    classes_ : ndarray
    intercept_, coef_ : float and ndarray
        Of the log odds of the second class.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Whole `sample_weight`s count rows, and any others weigh the log likelihood."""
        X, y, weights = _weigh(*_validated(self, X, y), sample_weight)
        check_classification_targets(y)
        self.classes_, codes = np.unique(column_or_1d(y, warn=True), return_inverse=True)
        if (count := len(np.unique(codes if weights is None else codes[weights > 0]))) < 2:
            raise DataError("y must have two classes; got one class")
        if len(self.classes_) > 2:
            raise DataError(f"Only binary classification is supported. y has {count} classes.")
        return self._fit(X, codes, weights, family="binomial")

    def predict_proba(self, X: Any) -> Matrix:
        second = self._mean(X)
        return np.column_stack([1 - second, second])

    def predict(self, X: Any) -> Any:
        second = self._mean(X) > 0.5
        return self.classes_[second.astype(int)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
