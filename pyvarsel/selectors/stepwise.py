"""Stepwise selection by AIC, with the moves of R's `step`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pyvarsel.arrays import Indices, Terms, Vector
from pyvarsel.errors import DataError
from pyvarsel.linalg.least_squares import LeastSquares
from pyvarsel.problem import Problem

NONE = -1  # in place of a term: the move that changes nothing


@dataclass(frozen=True)
class Moves:
    """The moves that were open to a model, best first."""

    terms: Indices
    df: Indices  # the change in rank: negative for a drop
    deviance: Vector
    aic: Vector


@dataclass(frozen=True)
class Visit:
    """One model on the way, and what was done next."""

    members: Terms  # in R's order: by degree, then by time of entry
    rank: int  # with the intercept
    deviance: float
    aic: float
    move: int  # the term to add or drop next, or NONE at the end
    moves: Moves | None  # None where an aliased term is dropped without a comparison
    converged: bool


def stepwise(
    problem: Problem, start: Terms, direction: str, k: float, degrees: Sequence[int]
) -> Iterator[Visit]:
    """Walk from the model `start`. The problem's terms are the upper scope, and `keep` the lower.

    `degrees` orders terms as R's formulas do: main effects, then pairs, and so on.
    """
    model: LeastSquares | _Refitted
    if problem.response.is_linear:
        model = LeastSquares(problem.standardised(range(problem.n_terms)).compressed(), start)
        # Updates cannot resolve a column that is all but aliased, and that lm would still fit.
        if not model.full_rank and (refitted := _Refitted(problem, start)).rank > model.rank:
            model = refitted
    else:
        model = _Refitted(problem, start)
    most = problem.n - problem.intercept - 1
    if model.rank > most:
        raise DataError(
            f"step cannot start from {len(start):,} terms: they fit all {problem.n} rows exactly. "
            "Screen the columns with isis_ael or sis_ael, or use direction='forward'"
        )
    aic, limit = _Criterion(problem, k), np.inf if problem.max_terms is None else problem.max_terms
    while True:
        members = np.array(sorted(model.members, key=degrees.__getitem__), dtype=np.intp)
        too_many = len(members) > limit
        aliased = np.empty(0, np.intp)
        options = [(np.array([NONE]), np.array([0]), np.array([_deviance(model)]))]
        if direction != "forward" or too_many:
            after, lost = model.removals()
            after[list(problem.keep)] = np.inf
            able = members[np.isfinite(after[members])]
            aliased = able[lost[able] == 0]
            options.append((able, -lost[able], after[able]))
        if direction != "backward" and len(members) < limit and not len(aliased):
            after, gained = model.additions()
            able = np.flatnonzero(np.isfinite(after) & (gained > 0) & (model.rank + gained <= most))
            options.append((able, gained[able], after[able]))

        terms, df, deviance = map(np.concatenate, zip(*options, strict=True))
        scores = aic(deviance, model.rank + df)
        order = _ranking(scores)
        moves = Moves(terms[order], df[order], deviance[order], scores[order])
        # Above max_terms the best drop is taken, even if no change would be better.
        move = aliased[-1] if len(aliased) else moves.terms[int(too_many and order[0] == 0)]
        yield Visit(
            tuple(members.tolist()),
            model.rank + problem.intercept,
            _deviance(model),
            float(scores[0]),
            int(move),
            None if len(aliased) else moves,
            not isinstance(model, _Refitted) or model.converged,
        )
        if move == NONE:
            return
        model = model.drop(move) if move in members else model.add(move)


def _ranking(scores: Vector) -> Indices:
    """The order of `scores`, in which those that differ only by rounding keep their places."""
    order = scores.argsort(kind="stable")
    groups = np.append(0, np.cumsum(np.diff(scores[order]) > 1e-9))
    return order[np.lexsort((order, groups))]


class _Criterion:
    """R's `extractAIC`: n log(RSS / n) + k rank for least squares, else -2 log L + k rank."""

    def __init__(self, problem: Problem, k: float) -> None:
        self.problem, self.k, y = problem, k, problem.response.varying()
        # What is left of an exact fit is rounding error, which must not decide anything.
        X = problem.columns
        self.floor = X.weights @ (1e-22 * X.centred(y) ** 2 + 1e-30 * y**2)
        self.saturated = -2 * problem.response.log_likelihood(0.0)

    def __call__(self, deviance: Vector, rank: Indices) -> Vector:
        n, penalty = self.problem.n, self.k * (rank + self.problem.intercept)
        if self.problem.response.is_linear:
            return n * np.log(np.maximum(deviance, self.floor) / n) + penalty
        return deviance + self.saturated + penalty


class _Refitted:
    """A model with the moves of `LeastSquares`, each by a refit."""

    def __init__(
        self, problem: Problem, members: Iterable[int], start: Vector | None = None
    ) -> None:
        self.problem, self.members = problem, tuple(map(int, members))
        self.fit = problem.response.fit(problem.matrix(self.members), start)
        self.rank = int((~self.fit.aliased).sum()) - problem.intercept
        self.converged = self.fit.converged  # and so did every neighbour that was tried

    def add(self, term: int) -> _Refitted:
        return _Refitted(self.problem, (*self.members, term), self.fit.eta)

    def drop(self, term: int) -> _Refitted:
        return _Refitted(self.problem, [t for t in self.members if t != term], self.fit.eta)

    def additions(self) -> tuple[Vector, Indices]:
        present, requires = set(self.members), self.problem.requires
        absent = (t for t in range(self.problem.n_terms) if t not in present)
        return self._score((t, self.add(t)) for t in absent if present >= {*requires.get(t, ())})

    def removals(self) -> tuple[Vector, Indices]:
        requires = self.problem.requires
        held = set(self.problem.keep).union(*(requires.get(t, ()) for t in self.members))
        return self._score((t, self.drop(t)) for t in self.members if t not in held)

    def _score(self, neighbours: Iterable[tuple[int, _Refitted]]) -> tuple[Vector, Indices]:
        deviance = np.full(self.problem.n_terms, np.inf)
        df = np.zeros(len(deviance), np.intp)
        for term, other in neighbours:
            deviance[term], df[term] = other.fit.deviance, abs(other.rank - self.rank)
            self.converged &= other.converged
        return deviance, df


def _deviance(model: LeastSquares | _Refitted) -> float:
    return model.fit.deviance if isinstance(model, _Refitted) else model.rss
