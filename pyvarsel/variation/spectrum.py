"""The four ways to decorrelate the columns, and the eigenvalues of M = Z Z' / p that result."""

from dataclasses import dataclass

import numpy as np

from pyvarsel.arrays import Indices, Matrix, Vector
from pyvarsel.errors import DataError, LimitError, OptionError
from pyvarsel.matrices.columns import Columns
from pyvarsel.threads import interruptible

MAX_SIDE = 10_000  # the rows or the columns, whichever are fewer: that side is decomposed
_BLOCK = 2**21  # values of a wide matrix that are standardised at a time
_CHOICES = (
    "Pass as covariance= the columns' known covariance matrix, a table of extra rows without a "
    "response, or 'independent' to accept the bias"
)


class Correlated(DataError):
    """The columns are correlated, and too many to decorrelate."""


@dataclass(frozen=True, eq=False)
class Known:
    """The columns' population covariance, p by p."""

    matrix: Matrix


@dataclass(frozen=True, eq=False)
class Extra:
    """Further rows of the same p columns, which have no response."""

    rows: Matrix


Covariance = str | Known | Extra


@dataclass(frozen=True, eq=False)
class Spectrum:
    """M = vectors diag(values) vectors', without its zero eigenvalues."""

    values: Vector
    vectors: Matrix
    p: int  # the columns of Z
    kind: str  # "sample", "independent", "known" or "extra rows"
    freedom: float = np.inf  # the degrees of freedom behind the covariance that was used


def restrict(covariance: Covariance, columns: Indices) -> Covariance:
    """The same way to decorrelate, for these columns only."""
    if isinstance(covariance, Known):
        return Known(covariance.matrix[np.ix_(columns, columns)])
    return Extra(covariance.rows[:, columns]) if isinstance(covariance, Extra) else covariance


def spectrum(X: Columns, covariance: Covariance) -> Spectrum:
    """Decorrelate the columns that are not constant, and decompose M on its smaller side."""
    columns = np.flatnonzero(X.squares)
    p, freedom = len(columns), X.n - X.intercept
    covariance = restrict(covariance, columns)
    if min(X.n, p) > MAX_SIDE:
        raise LimitError(
            f"explained variation takes at most {MAX_SIDE:,} rows or at most {MAX_SIDE:,} columns; "
            f"got {X.n:,} x {p:,}: take a sample of the rows"
        )
    if p == 0:
        return Spectrum(np.empty(0), np.empty((X.n, 0)), 0, "sample", freedom)
    if isinstance(covariance, Known):
        return _known(X, columns, covariance.matrix)
    if isinstance(covariance, Extra):
        return _pooled(X, columns, covariance.rows)
    if covariance != "independent" and p < freedom:
        basis = _decompose(_standardised(X, columns))[1]
        rank = basis.shape[1]
        return Spectrum(np.full(rank, freedom / rank), basis, rank, "sample", freedom)
    if covariance == "sample":
        raise OptionError(
            f"covariance='sample' needs fewer than {freedom} columns at {X.n} rows; "
            f"got {p}. {_CHOICES}"
        )
    found = _independent(X, columns)
    if covariance == "auto" and not _looks_independent(found, freedom):
        raise Correlated(
            f"The {p} columns are correlated, and {X.n} rows are too few to estimate how. "
            f"Treating them as independent would bias the estimate. {_CHOICES}"
        )
    return found


def rescaled(X: Columns, values: Matrix) -> Matrix:
    """Centred `values`, each row times the root of its weight, the weights averaging 1."""
    return (X.centred(values).T * np.sqrt(X.weights / X.weights.mean())).T


def _standardised(X: Columns, columns: Indices) -> Matrix:
    variances = X.squares[columns] / X.weights.mean() / (X.n - X.intercept)
    return rescaled(X, X.store.take(columns)) / np.sqrt(variances)


def _independent(X: Columns, columns: Indices) -> Spectrum:
    n, p = X.n, len(columns)
    if p < n:
        values, vectors = _decompose(_standardised(X, columns))
    else:
        gram = np.zeros((n, n))
        for block in np.array_split(columns, min(p, 1 + n * p // _BLOCK)):
            Z = _standardised(X, block)
            gram += interruptible(np.matmul)(Z, Z.T)
        values, vectors = positive_eigen(gram)
    return Spectrum(values / p, vectors, p, "independent")


def _looks_independent(found: Spectrum, freedom: int) -> bool:
    """Is a column's sum of squared correlations with the others, beyond chance, negligible?

    tr(M²) gives that excess. It is 0.67 for correlations 0.5^|i-j|, and under independence its
    standard deviation is about 2 / n. An excess of 0.05 moves the estimate very little.
    """
    excess = found.p * (found.values @ found.values) / freedom**2 - 1 - (found.p - 1) / freedom
    return bool(excess < 0.05 + 3 * 2 / freedom)


def _known(X: Columns, columns: Indices, matrix: Matrix) -> Spectrum:
    from scipy.linalg import solve_triangular

    try:
        root = np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        raise OptionError("A known covariance matrix must be positive definite") from None
    Z = solve_triangular(root, rescaled(X, X.store.take(columns)).T, lower=True).T
    values, vectors = _decompose(Z)
    return Spectrum(values / len(columns), vectors, len(columns), "known")


def _pooled(X: Columns, columns: Indices, rows: Matrix) -> Spectrum:
    """Whiten by the covariance within the data and the extra rows, taken together."""
    extra = rows - rows.mean(axis=0) if X.intercept else rows
    both = np.vstack([rescaled(X, X.store.take(columns)), extra])
    freedom = len(both) - 2 * X.intercept
    if len(columns) >= freedom:
        raise OptionError(
            f"{len(columns)} columns need at least {len(rows) + len(columns) - freedom + 1} "
            f"extra rows in covariance=; got {len(rows)}"
        )
    basis = _decompose(both / np.linalg.norm(both, axis=0))[1]
    values, vectors = _decompose(basis[: X.n])
    rank = basis.shape[1]
    return Spectrum(values * freedom / rank, vectors, rank, "extra rows", freedom)


@interruptible
def _decompose(Z: Matrix) -> tuple[Vector, Matrix]:
    """The positive eigenvalues of Z Z' and their vectors."""
    if len(Z) <= Z.shape[1]:
        return positive_eigen(Z @ Z.T)
    values, right = np.linalg.eigh(Z.T @ Z)
    if values[0] > 1e-4 * values[-1]:  # the fast way, where squaring loses few digits
        return values, Z @ (right / np.sqrt(values))
    vectors, roots, _ = np.linalg.svd(Z, full_matrices=False)
    kept = roots > 1e-8 * roots[0]
    return roots[kept] ** 2, vectors[:, kept]


@interruptible
def positive_eigen(gram: Matrix) -> tuple[Vector, Matrix]:
    """The positive eigenvalues of a Gram matrix, and their vectors."""
    values, vectors = np.linalg.eigh(gram)
    kept = values > 1e-12 * values[-1]
    return values[kept], vectors[:, kept]
