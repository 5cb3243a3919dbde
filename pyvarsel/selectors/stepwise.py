"""Stepwise selection by AIC, with the moves of R's `step`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pyvarsel.arrays import Indices, Mask, Terms, Vector
from pyvarsel.errors import DataError
from pyvarsel.linalg.absorbed import fitted
from pyvarsel.linalg.least_squares import LeastSquares
from pyvarsel.problem import Problem
from pyvarsel.selectors.refitted import Refitted, has_bounds, most_rank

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
    listed: bool = True  # R's $anova leaves out a last model whose AIC turned out higher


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
    most = most_rank(problem)
    if model.rank > most:
        raise DataError(
            f"step cannot start from {len(start):,} terms: they fit all {problem.n} rows exactly. "
            "Screen the columns with isis_ael or sis_ael, or use direction='forward'"
        )
    aic, limit = _Criterion(problem, k), np.inf if problem.max_terms is None else problem.max_terms

    def visit(members: Iterable[int], move: int, moves: Moves | None = None) -> Visit:
        rank, converged = model.rank + problem.intercept, getattr(model, "converged", True)
        terms = tuple(map(int, members))
        return Visit(terms, rank, _deviance(model), aic.of(model), int(move), moves, converged)

    if refitted is not None and direction != "forward":
        for term in _redundant(problem, start, refitted.fit.aliased):
            yield visit(start, term)
            start = tuple(t for t in start if t != term)
        if start != model.members:
            model = (
                fitted(model.data, start)
                if isinstance(model, LeastSquares)
                else Refitted(problem, start, penalty, model.fit.eta)
            )
    before = np.inf
    while True:
        members = np.array(sorted(model.members, key=degrees.__getitem__), dtype=np.intp)
        if aic.is_approximate and aic.of(model) >= before + 1e-7:
            yield replace(visit(members, NONE), listed=False)
            return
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
            for term in able[after[able] < 1e-6 * _deviance(model)]:  # an update loses these digits
                after[term] = _deviance(model.add(term))
            options.append((able, gained[able], after[able]))

        terms, df, deviance = map(np.concatenate, zip(*options, strict=True))
        scores = aic(model, deviance, df)
        order = _ranking(scores)
        moves = Moves(terms[order], df[order], deviance[order], scores[order])
        # Above max_terms the best drop is taken, even if no change would be better.
        move = aliased[-1] if len(aliased) else moves.terms[int(too_many and order[0] == 0)]
        yield visit(members, move, None if len(aliased) else moves)
        if move == NONE:
            return
        before = np.inf if too_many else scores[0]
        model = model.drop(move) if move in members else model.add(move)


def _redundant(problem: Problem, members: Terms, aliased: Mask) -> Iterator[int]:
    """The terms that R drops first, as far as the `aliased` columns of one fit can tell them.

    R drops the last term that costs no rank. If the last term with an aliased column has no
    other kind, then that is the one, and the fit stays as it is.
    """
    ends = problem.columns.widths[list(members)].cumsum()
    present = list(members)
    if problem.response.predictors > 1:  # `aliased` has several entries for each column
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
        self.problem, self.k, response = problem, k, problem.response
        # A GLM that estimates its dispersion judges each move at that of the present model.
        self.is_approximate = not (response.is_linear or response.known_dispersion)
        if response.is_linear:
            # What is left of an exact fit is rounding error, which must not decide anything.
            X, y = problem.columns, response.varying()
            self.floor = X.weights @ (1e-22 * X.centred(y) ** 2 + 1e-30 * y**2)
        else:
            self.saturated = -2 * response.log_likelihood(0.0)

    def of(self, model: LeastSquares | Refitted) -> float:
        return float(self(model, np.array([_deviance(model)]), np.array([0]))[0])

    def __call__(self, model: LeastSquares | Refitted, deviance: Vector, df: Indices) -> Vector:
        """For the moves from `model` that leave these deviances, and change its rank by `df`."""
        n, response = self.problem.n, self.problem.response
        penalty = self.k * (model.rank + df + self.problem.intercept)
        if response.is_linear:
            return n * np.log(np.maximum(deviance, self.floor) / n) + penalty
        if not (self.is_approximate and isinstance(model, Refitted)):
            return deviance + self.saturated + penalty
        # As above, an exact fit has a floor. R charges 2 for the dispersion, whatever k is.
        left = max(model.fit.deviance, 1e-12 * n)
        rise = np.maximum(deviance, 1e-12 * n) - left
        dispersion = max(response.dispersion(model.fit), 1e-12)
        return 2 - 2 * response.log_likelihood(left) + rise / dispersion + penalty


def _deviance(model: LeastSquares | Refitted) -> float:
    return model.fit.deviance if isinstance(model, Refitted) else model.rss
