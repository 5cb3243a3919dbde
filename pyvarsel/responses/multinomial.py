"""One of several classes. Each class but the first has its log odds against the first."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from pyvarsel.arrays import Design, Indices, Mask, Matrix, Vector
from pyvarsel.errors import DataError, LimitError, OptionError
from pyvarsel.linalg.orthonormal import Unformed
from pyvarsel.matrices.columns import Columns
from pyvarsel.matrices.stacked import StackedColumns
from pyvarsel.responses.base import Given
from pyvarsel.responses.dispersion import RelativeWeights
from pyvarsel.responses.joint import Joint

MOST_CLASSES = 50
MOST_CELLS = 250_000_000  # of the stacked columns that a search holds


@dataclass(frozen=True, eq=False)
class Multinomial(RelativeWeights, Joint):
    """`y` numbers the classes from 0."""

    name = "multinomial"
    rule = "must hold labels or whole numbers"
    most_levels = np.inf
    takes_offset = False
    long_tailed_deviance = True

    @staticmethod
    def admits(y: Vector, weights: Vector) -> Mask:
        return y % 1 == 0

    @classmethod
    def of(cls, given: Given) -> Self:
        used, codes = np.unique(given.y, return_inverse=True)
        if len(used) > MOST_CLASSES:
            raise LimitError(f"a response may have {MOST_CLASSES} classes; got {len(used):,}")
        if len(used) > max(len(codes) / 2, 2):
            raise DataError(f"{len(codes)} rows are too few for {len(used)} classes")
        classes = given.levels or list(map(int, used))
        return cls(codes.astype(float), given.weights, given.offset, classes=tuple(classes))

    @property
    def predictors(self) -> int:
        return len(self.classes) - 1

    @staticmethod
    def mean(eta: Matrix) -> Matrix:
        """The probabilities of all the classes."""
        return np.exp(_log_probabilities(eta)).T

    def predictor(self, Z: Design, coef: Vector) -> Matrix:
        return Z @ coef.reshape(self.predictors, -1).T

    @cached_property
    def _observed(self) -> Mask:
        return self.y == np.arange(len(self.classes))[:, None]

    def kinds(self) -> Indices:
        return self.y.astype(np.intp)

    def deviance(self, eta: Matrix) -> float:
        return -2 * float(np.vdot(self._observed * self.weights, _log_probabilities(eta)))

    def log_likelihood(self, deviance: float) -> float:
        return -deviance / 2

    def residuals(self, eta: Matrix) -> Matrix:
        return self._observed[1:].T - self.mean(eta)[:, 1:]

    def scores(self, Z: Matrix, eta: Matrix) -> Matrix:
        residuals = self.residuals(eta) * self.weights[:, None]
        return (residuals[:, :, None] * Z[:, None, :]).reshape(len(Z), -1)

    def derivatives(self, X: Matrix | Unformed, eta: Matrix) -> tuple[float, Vector, Matrix]:
        logs, counts = _log_probabilities(eta), self._observed * self.weights
        p = np.exp(logs[1:])
        score = ((counts[1:] - p * self.weights) @ X).ravel()
        if isinstance(X, Unformed):
            information = _by_blocks(X, p)
        else:
            information = _at_once(X.T * np.sqrt(self.weights), p, logs.max(axis=0) == 0)
        return -2 * float(np.vdot(counts, logs)), score, information

    def prior_score(self, X: Matrix, eta: Matrix, root: Matrix) -> Vector:
        """That of imagined counts: half of each cell's leverage (Kosmidis and Firth 2011)."""
        p, each = self.mean(eta).T, [X @ part for part in np.split(root, self.predictors)]
        loadings = np.array([np.zeros_like(each[0]), *each])
        loadings -= np.einsum("ai,aij->ij", p, loadings)
        counts = self.weights * p * np.vecdot(loadings, loadings) / 2
        return ((counts - p * counts.sum(axis=0))[1:] @ X).ravel()

    def separated_by(self, linear: Matrix) -> bool:
        logs = _log_probabilities(linear)
        return bool(logs[self._observed].min() > -np.log(2))

    def linearised(self, columns: Columns, eta: Matrix) -> tuple[Vector, Columns]:
        """A row's weight diag(p) - p p' has the root (I - c u u') diag(u), where u² = p."""
        n, q = eta.shape
        if n * q * q * min(columns.store.shape[1], 100) > MOST_CELLS:
            raise LimitError(
                f"{q + 1} classes on {n:,} rows would make more than {MOST_CELLS:,} cells; "
                "merge classes, or take a sample of the rows"
            )
        logs = _log_probabilities(eta).clip(-30).T
        first, u = np.exp(logs[:, :1] / 2), np.exp(logs[:, 1:] / 2)
        c = 1 / (1 + first)
        roots = (np.eye(q) - (c * u)[:, :, None] * u[:, None, :]) * u[:, None, :]
        v = self._observed[1:].T / u - u
        pearson = v + c * u * (first - self._observed[0][:, None] / first)
        y = np.einsum("iab,ib->ia", roots, logs[:, 1:] - logs[:, :1]) + pearson
        scale = np.sqrt(self.weights)[:, None]
        stacked = StackedColumns.over(columns, roots * scale[:, :, None])
        return stacked.store.cleared((y * scale).ravel()), stacked

    def counting(self, cells: Indices, crossed: bool) -> Self:
        """A table lists each cell with every class, as a sample of individuals does not."""
        rows = np.bincount(cells)
        distinct = len(np.unique(cells * len(self.classes) + self.kinds())) == len(cells)
        return replace(self, counted=bool(distinct and 2 * rows[rows > 1].sum() >= len(cells)))

    def to_statsmodels(self, endog: Any, exog: Any) -> Any:
        import statsmodels.api as sm

        if (self.weights != 1).any():
            raise OptionError("statsmodels has no multinomial model with weights")
        return sm.MNLogit(endog, exog).fit(disp=False, maxiter=100)


def _at_once(root: Matrix, p: Matrix, certain: Mask) -> Matrix:
    """The information of columns times `root` weights. `certain` rows would add only rounding."""
    if certain.any():
        p, root = p.compress(~certain, axis=1), root.compress(~certain, axis=1)
    k, n = root.shape
    spread = (p[:, None, :] * root).reshape(len(p) * k, n)
    information, blocks = -(spread @ spread.T), spread @ root.T
    for own in (slice(a * k, (a + 1) * k) for a in range(len(p))):
        information[own, own] += blocks[own]
    return information


def _by_blocks(X: Unformed, p: Matrix) -> Matrix:
    """The same for sparse columns, with a block for each pair of classes."""
    q, k = len(p), X.shape[1]
    information = np.empty((q, k, q, k))
    for a in range(q):
        information[a, :, a] = X.basis.gram(p[a] * (1 - p[a]))
        for b in range(a):
            information[a, :, b] = information[b, :, a] = -X.basis.gram(p[a] * p[b])
    return information.reshape(q * k, q * k)


def _log_probabilities(eta: Matrix) -> Matrix:
    """A row for each class."""
    logs = np.zeros((eta.shape[1] + 1, len(eta)))
    logs[1:] = eta.T
    logs -= logs.max(axis=0)
    return logs - np.log(np.exp(logs).sum(axis=0))
