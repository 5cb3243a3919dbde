"""Stepwise selection by AIC, with the moves of R's `step`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pyvarsel.arrays import Indices, Mask, Terms, Vector
from pyvarsel.errors import DataError
from pyvarsel.linalg.absorbed import fitted
from pyvarsel.linalg.least_squares import LeastSquares
from pyvarsel.problem import Problem
from pyvarsel.selectors.refitted import Refitted, has_bounds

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
    problem: Problem, start: Terms, direction: str, k: float, degrees: Sequence[int], whole: bool
) -> Iterator[Visit]:
    """Walk from the model `start`. The problem's terms are the upper scope, and `keep` the lower.

    `degrees` orders terms as R's formulas do: main effects, then pairs, and so on. Unless the
    `whole` of each table of moves is wanted, those that cannot be the best may be left out.
    """
    start = tuple(sorted(start, key=degrees.__getitem__))
    penalty = None if whole or not has_bounds(problem.response) else k
    model: LeastSquares | Refitted
    refitted = None
    if problem.response.is_linear:
        model = fitted(problem.standardised(range(problem.n_terms)).compressed(), start)
        # Updates cannot resolve a column that is all but aliased, and that lm would still fit.
        if not model.full_rank:
            refitted = Refitted(problem, start, None)
            model = refitted if refitted.rank > model.rank else model
    else:
        model = refitted = Refitted(problem, start, penalty)
    most = problem.n - problem.intercept - 1
    if model.rank > most:
        raise DataError(
            f"step cannot start from {len(start):,} terms: they fit all {problem.n} rows exactly. "
            "Screen the columns with isis_ael or sis_ael, or use direction='forward'"
        )
    aic, limit = _Criterion(problem, k), np.inf if problem.max_terms is None else problem.max_terms
    if refitted is not None and direction != "forward":
        rank, left = model.rank + problem.intercept, _deviance(model)
        level = float(aic(np.array([left]), np.array([model.rank]))[0])
        for term in _redundant(problem, start, refitted.fit.aliased):
            yield Visit(start, rank, left, level, term, None, refitted.converged)
            start = tuple(t for t in start if t != term)
        if start != model.members:
            model = (
                fitted(model.data, start)
                if isinstance(model, LeastSquares)
                else Refitted(problem, start, penalty, model.fit.eta)
            )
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
            not isinstance(model, Refitted) or model.converged,
        )
        if move == NONE:
            return
        model = model.drop(move) if move in members else model.add(move)


def _redundant(problem: Problem, members: Terms, aliased: Mask) -> Iterator[int]:
    """The terms that R drops first, as far as the `aliased` columns of one fit can tell them.

    R drops the last term that costs no rank. If the last term with an aliased column has no
    other kind, then that is the one, and the fit stays as it is.
    """
    ends = problem.columns.widths[list(members)].cumsum()
    present = list(members)
    if len(aliased) != problem.width(members) + problem.intercept:  # several to each column
        return
    parts = np.split(aliased[int(problem.intercept) :], ends)[:-1]
    for term, columns in zip(members[::-1], parts[::-1], strict=True):
        if columns.any():
            if not columns.all() or term not in problem.removable(tuple(present)):
                return
            yield term
            present.remove(term)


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


def _deviance(model: LeastSquares | Refitted) -> float:
    return model.fit.deviance if isinstance(model, Refitted) else model.rss
