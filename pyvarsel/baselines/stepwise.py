"""Stepwise selection by AIC, with the moves of R's `step`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pyvarsel.design.arrays import Indices, Vector
from pyvarsel.design.design import Design, Terms
from pyvarsel.design.families import GAUSSIAN, POISSON
from pyvarsel.design.regression import regress
from pyvarsel.errors import DataError
from pyvarsel.screening.engine import Model
from pyvarsel.screening.space import Space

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
    design: Design, start: Terms, direction: str, k: float, degrees: Sequence[int]
) -> Iterator[Visit]:
    """Walk from the model `start`. The design's terms are the upper scope, and `keep` the lower.

    `degrees` orders terms as R's formulas do: main effects, then pairs, and so on.
    """
    model: Model | _Glm
    if design.family == GAUSSIAN:
        model = Model(Space.of(design, range(design.n_terms)), start)
    else:
        model = _Glm(design, start)
    most = design.n - design.intercept - 1
    if model.rank > most:
        raise DataError(
            f"step cannot start from {len(start):,} terms: they fit all {design.n} rows exactly. "
            "Screen the columns with isis_ael or sis_ael, or use direction='forward'"
        )
    aic, limit = _Criterion(design, k), np.inf if design.max_terms is None else design.max_terms
    while True:
        members = np.array(sorted(model.members, key=degrees.__getitem__), dtype=np.intp)
        too_many = len(members) > limit
        aliased = np.empty(0, np.intp)
        options = [(np.array([NONE]), np.array([0]), np.array([_deviance(model)]))]
        if direction != "forward" or too_many:
            after, lost = model.removals()
            after[list(design.keep)] = np.inf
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
            model.rank + design.intercept,
            _deviance(model),
            float(scores[0]),
            int(move),
            None if len(aliased) else moves,
            not isinstance(model, _Glm) or model.converged,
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

    def __init__(self, design: Design, k: float) -> None:
        self.design, self.k, y = design, k, design.y - design.offset
        # What is left of an exact fit is rounding error, which must not decide anything.
        self.floor = design.weights @ (1e-22 * design.centred(y) ** 2 + 1e-30 * y**2)
        self.saturated = 0.0
        if design.family == POISSON:
            from scipy.special import gammaln, xlogy

            y = design.y
            self.saturated = -2 * design.weights @ (xlogy(y, y) - y - gammaln(y + 1))

    def __call__(self, deviance: Vector, rank: Indices) -> Vector:
        n, penalty = self.design.n, self.k * (rank + self.design.intercept)
        if self.design.family == GAUSSIAN:
            return n * np.log(np.maximum(deviance, self.floor) / n) + penalty
        return deviance + self.saturated + penalty


class _Glm:
    """A generalised linear model with the moves of the least-squares `Model`, each by a refit."""

    def __init__(self, design: Design, members: Iterable[int], start: Vector | None = None) -> None:
        self.design, self.members = design, tuple(map(int, members))
        Z = design.matrix(self.members)
        self.fit = regress(Z, design.y, design.weights, design.offset, design.family, start)
        self.rank = int((~self.fit.aliased).sum()) - design.intercept
        self.converged = self.fit.converged  # and so did every neighbour that was tried

    def add(self, term: int) -> _Glm:
        return _Glm(self.design, (*self.members, term), self.fit.eta)

    def drop(self, term: int) -> _Glm:
        return _Glm(self.design, [t for t in self.members if t != term], self.fit.eta)

    def additions(self) -> tuple[Vector, Indices]:
        present, requires = set(self.members), self.design.requires
        absent = (t for t in range(self.design.n_terms) if t not in present)
        return self._score((t, self.add(t)) for t in absent if present >= {*requires.get(t, ())})

    def removals(self) -> tuple[Vector, Indices]:
        held = set(self.design.keep).union(*(self.design.requires.get(t, ()) for t in self.members))
        return self._score((t, self.drop(t)) for t in self.members if t not in held)

    def _score(self, neighbours: Iterable[tuple[int, _Glm]]) -> tuple[Vector, Indices]:
        deviance, df = np.full(self.design.n_terms, np.inf), np.zeros(self.design.n_terms, np.intp)
        for term, other in neighbours:
            deviance[term], df[term] = other.fit.deviance, abs(other.rank - self.rank)
            self.converged &= other.converged
        return deviance, df


def _deviance(model: Model | _Glm) -> float:
    return model.fit.deviance if isinstance(model, _Glm) else model.rss
