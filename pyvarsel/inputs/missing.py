"""Missing values: finding them without a copy of X, and dropping, refusing or filling them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from pyvarsel.arrays import Design, Indices, Mask, Matrix, Vector, compressed, scaled
from pyvarsel.errors import DataError
from pyvarsel.inputs.formula.catalogue import Catalogue
from pyvarsel.inputs.syntax import listing
from pyvarsel.inputs.tables.columns import refuse_infinite, row_name
from pyvarsel.matrices.dense import Dense
from pyvarsel.matrices.sparse import Sparse
from pyvarsel.matrices.store import Joined, Moments, Store
from pyvarsel.problem import Problem

MIN_ROWS = 4
_CHUNK = 2_000_000  # cells


@dataclass
class Gaps:
    """The rows still in use, and the record of those lost."""

    rows: Mask
    policy: str | None  # None drops rows, but no more than half
    counts: Counter[str] = field(default_factory=Counter)
    dropped: int = 0
    in_predictors: bool = False

    def drop(self, name: str, missing: Mask) -> None:
        """Give up the rows where the response, a weight or an offset is missing."""
        if (missing := missing & self.rows).any():
            self._record(name, int(missing.sum()), int(missing.argmax()))
            self._remove(missing)

    def scan(self, problem: Problem, terms: Catalogue, suspects: Indices) -> None:
        """Look into the columns whose moments are not finite. Under "drop", give up rows."""
        owners = problem.columns.owners(suspects)
        used, lost, done = np.flatnonzero(self.rows), np.zeros(problem.n, bool), 0
        for block in _blocks(problem.columns.store, suspects):
            missing, infinite = np.isnan(block), np.isinf(block).sum(axis=0)
            counts, firsts = missing.sum(axis=0).tolist(), used[missing.argmax(axis=0)].tolist()
            for j, t in enumerate(owners[done : done + block.shape[1]].tolist()):
                if infinite[j]:
                    refuse_infinite(block[:, j], self.rows, terms[t])
                if not counts[j]:
                    raise DataError(f"{terms[t]!r} has values too large to square; rescale it")
                self._record(terms[t], counts[j], firsts[j])
            lost |= missing.any(axis=1)
            done += block.shape[1]
        if self.policy != "mean":
            self.in_predictors = True
            self._remove(used[lost])

    def require_enough(self) -> None:
        n = int(np.count_nonzero(self.rows))
        unasked = self.policy is None and self.dropped > n
        if n >= MIN_ROWS and not unasked:
            return
        if not self.dropped:
            raise DataError(f"at least {MIN_ROWS} rows with positive weight are needed; got {n}")
        choices = ["leave those columns out", 'use missing="mean"'] * self.in_predictors
        choices += ['use missing="drop" to go on with those rows'] * (n >= MIN_ROWS)
        raise DataError(
            f"only {n:,} of {n + self.dropped:,} rows are complete, which is "
            f"{'too few' if n < MIN_ROWS else 'under half'}: values are missing in "
            f"{self._culprits(20)}" + "; " * bool(choices) + ", or ".join(choices)
        )

    def notes(self) -> list[str]:
        if not self.dropped:
            return []
        rows = "1 row was" if self.dropped == 1 else f"{self.dropped:,} rows were"
        return [f"{rows} dropped for missing values in {self._culprits()}."]

    def _culprits(self, most: int = 6) -> str:
        return listing([name for name, _ in self.counts.most_common()], most)

    def _record(self, name: str, count: int, first: int) -> None:
        if self.policy == "raise":
            raise DataError(
                f'{name!r} has a missing value in {row_name(first)}; use missing="drop" or "mean"'
            )
        self.counts[name] = max(count, self.counts[name])

    def _remove(self, rows: Mask | Indices) -> None:
        before = np.count_nonzero(self.rows)
        self.rows = self.rows.copy()
        self.rows[rows] = False
        self.dropped += int(before - np.count_nonzero(self.rows))


class Filled(Store):
    """Some columns of a store, with `means` in place of NaN. They are read a block at a time."""

    def __init__(self, store: Store, columns: Indices, means: Vector) -> None:
        self.store, self.columns, self.means = store, columns, means
        self.shape = (store.shape[0], len(columns))

    def moments(self, weights: Vector) -> Moments:
        return Moments(*np.hstack([Dense(block).moments(weights) for block in self._all()]))

    def cross(self, V: Matrix) -> Matrix:
        return np.hstack([V @ block for block in self._all()])

    def take(self, columns: Indices) -> Matrix:
        return filled(self.store.take(self.columns[columns]), self.means[columns])

    def rows(self, rows: Indices) -> Store:
        return Filled(self.store.rows(rows), self.columns, self.means)

    def _all(self) -> Iterator[Matrix]:
        return _blocks(self, np.arange(self.shape[1]))


def filled(block: Design, means: Vector) -> Design:
    """With `means` in place of NaN. In a sparse term, one NaN stands for the whole row."""
    if isinstance(block, np.ndarray):
        return np.where(np.isnan(block), means, block)
    missing = np.isnan(block.sum(axis=1))
    block = scaled(block, 1.0 - missing)
    np.nan_to_num(block.data, copy=False)
    return block + compressed(missing[:, None] * 1.0) @ compressed(means[None])


@np.errstate(invalid="ignore")  # R's NA is a signalling NaN
def fill(problem: Problem, columns: Indices) -> Problem:
    """`problem` with the missing values of `columns` replaced by those columns' weighted means."""
    X, weights, owners = problem.columns, problem.response.weights, problem.columns.owners(columns)
    parts, replaced = list[Store](), list[Indices]()
    for term in sorted(X.large.intersection(owners.tolist())):
        block, columns = X.take([term]), np.setdiff1d(columns, X.of([term]))
        present = weights @ ~np.isnan(block.sum(axis=1))
        sums = weights @ filled(block, np.zeros(block.shape[1]))
        parts.append(Sparse(filled(block, sums / (present or 1))))
        replaced.append(X.of([term]))
    if len(columns):
        means = [_means(block, weights) for block in _blocks(X.store, columns)]
        parts.append(Filled(X.store, columns, np.concatenate(means)))
        replaced.append(columns)
    places, columns = np.arange(X.store.shape[1]), np.concatenate(replaced)
    places[columns] = len(places) + np.arange(len(columns))
    return replace(problem, columns=replace(X, store=Joined([X.store, *parts], places)))


def _means(block: Matrix, weights: Vector) -> Vector:
    # Measured from a value that occurs, the mean of a constant column is exact.
    origin, present = np.nan_to_num(np.fmin.reduce(block)), weights @ ~np.isnan(block)
    return origin + weights @ np.nan_to_num(block - origin) / np.where(present > 0, present, 1)


def _blocks(store: Store, columns: Indices) -> Iterator[Matrix]:
    step = max(1, _CHUNK // store.shape[0])
    return (store.take(columns[i : i + step]) for i in range(0, len(columns), step))
