"""Moves between models by refitting, and which of those refits a GLM can do without.

Let Newton's first step to a neighbouring model move the linear predictors by d, under the working
weights w. Then S = sum w d² is the score statistic of an addition, or Wald's of a drop. Under the
logit and log links a weight changes no faster than its linear predictor, and convex duality gives

    the deviance changes by S, give or take sum w |d|³,    if max |d| <= 1
    a drop raises it by at least S / (1 + max |d|),        always
    an addition lowers it by at most the deviance of mu + V(mu) d from mu, if those are valid means

So a term whose bound is worse than another's refit cannot be the best move. Rows that a fit
separates can only add to another's deviance, so bounds on the other rows hold for all.

Under any likelihood, a drop can only raise a deviance. So that of a move, once it has been
fitted, bounds the same move after later drops.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np

from pyvarsel.arrays import Indices, Matrix, Terms, Vector
from pyvarsel.linalg.absorbed import Absorbed, fitted
from pyvarsel.linalg.least_squares import LeastSquares
from pyvarsel.problem import Problem
from pyvarsel.responses.base import Response


def has_bounds(response: Response) -> bool:
    return response.known_dispersion


def most_rank(problem: Problem) -> int:
    """The rank, less an intercept's, that leaves one residual degree of freedom."""
    return problem.n * problem.response.predictors - problem.intercept - 1


class Refitted:
    """A model with the moves of `LeastSquares`.

    Given `k`, the penalty for a coefficient, moves that cannot be the best are left out.
    """

    def __init__(
        self, problem: Problem, members: Iterable[int], k: float | None, start: Vector | None = None
    ) -> None:
        self.problem, self.members, self.k = problem, tuple(map(int, members)), k
        self.fit = problem.fit(self.members, start)
        self.rank = self.fit.rank - problem.intercept
        self.converged = self.fit.converged  # and so did every neighbour that was tried
        self._tried: dict[int, Refitted] = {}
        self._floors: dict[int, float] = {}  # the least deviance that each term's move can leave

    def add(self, term: int, step: Vector | float = 0.0) -> Refitted:
        """The model with `term`, or without it if it is a member."""
        if term not in self._tried:
            others = [t for t in self.members if t != term]
            members = others if term in self.members else [*others, term]
            self._tried[term] = Refitted(self.problem, members, self.k, self.fit.eta + step)
        return self._tried[term]

    def drop(self, term: int) -> Refitted:
        smaller = self.add(term)
        if self.fit.converged:
            smaller._floors = self._floors | {term: self.fit.deviance}
        return smaller

    def additions(self) -> tuple[Vector, Indices]:
        present, requires = set(self.members), self.problem.requires
        absent = (t for t in range(self.problem.n_terms) if t not in present)
        return self._score(tuple(t for t in absent if present >= {*requires.get(t, ())}), 1)

    def removals(self) -> tuple[Vector, Indices]:
        return self._score(self.problem.removable(self.members), -1)

    def _score(self, terms: Terms, sign: int) -> tuple[Vector, Indices]:
        """The deviance and the df of adding (`sign` 1) or dropping (-1) each of `terms`."""
        deviance = np.full(self.problem.n_terms, np.inf)
        df, most = np.zeros(len(deviance), np.intp), most_rank(self.problem)
        bounds, steps = self._bounds(terms, sign)
        for at, term in enumerate(terms):
            if self.k is not None and term in self._floors:
                penalty = self.k * (1 if sign > 0 else -self.problem.width([term]))
                bounds[at] = max(bounds[at], self._floors[term] - self.fit.deviance + penalty)
        best = 0.0 if sign > 0 else np.inf  # above max_terms, even a drop that loses is taken
        for at in bounds.argsort(kind="stable"):
            if bounds[at] > best + 1e-6 + 1e-9 * self.fit.deviance:
                break
            term = terms[at]
            other = self.add(term, steps[at])
            deviance[term], df[term] = other.fit.deviance, abs(other.rank - self.rank)
            self.converged &= other.converged
            if df[term] and other.converged:
                self._floors[term] = other.fit.deviance
            if self.k is not None and df[term] and other.rank <= most:
                best = min(best, deviance[term] - self.fit.deviance + self.k * sign * df[term])
        return deviance, df

    def _bounds(self, terms: Terms, sign: int) -> tuple[Vector, Matrix]:
        """The least that each move can add to AIC, and a step towards its linear predictor."""
        glm = self.problem.response.canonical
        if self.k is not None and glm and terms and (regular := self._regular) is not None:
            rise, df, steps = regular._rises(terms, sign)
            if regular is not self:
                rise += regular.fit.deviance - self.fit.deviance
                df = df if sign > 0 else self.problem.columns.widths[list(terms)]
                steps = np.zeros(len(terms))
            return np.where(df > 0, rise + sign * self.k * df, -np.inf), steps
        least = self.k - self.fit.deviance if self.k is not None and sign > 0 else -np.inf
        return np.full(len(terms), least), np.zeros(len(terms))

    def _rises(self, terms: Terms, sign: int) -> tuple[Vector, Indices, Matrix]:
        """The least that each move adds to the deviance, its df, and its step."""
        model, weights = self._linearised
        steps = _entering(model, terms) if sign > 0 else _leaving(model, terms)
        df = (model.additions() if sign > 0 else model.removals())[1][list(terms)]
        squares = steps**2
        steps /= np.sqrt(weights)
        sizes, statistic = np.abs(steps), squares.sum(axis=1)
        longest = sizes.max(axis=1)
        rise, far = -sign * statistic - np.vecdot(squares, sizes), longest > 1
        rise[far] = -self._most_gain(steps[far]) if sign > 0 else (statistic / (1 + longest))[far]
        steps[far] = 0  # these can overshoot
        return rise, df, steps

    def _most_gain(self, steps: Matrix) -> Vector:
        response = self.problem.response
        mu = response.mean(self.fit.eta)
        moved = mu + response.variance(mu) * steps
        gains = replace(response, y=moved).deviances(mu) @ response.weights
        return np.where((response.variance(moved) >= 0).all(axis=1), gains, self.fit.deviance)

    @property
    def _regular(self) -> Refitted | None:
        """This fit, or under separation that of the other rows, if its bounds can be relied on."""
        model = self._unseparated or self
        sound = model.fit.converged and not model.fit.separated
        return model if sound and model._linearised[0].rank == model.rank else None

    @cached_property
    def _unseparated(self) -> Refitted | None:
        """If this fit separates some rows and leaves enough others, the fit of those."""
        fit, response = self.fit, self.problem.response
        if not (fit.separated and fit.deviance) or fit.aliased.any():
            return None
        rows = np.flatnonzero(response.working(fit.eta)[1] > 1e-8 * response.weights)
        if len(rows) <= self.rank + 1:
            return None
        return Refitted(self.problem.subsample(rows), self.members, self.k, fit.eta[rows])

    @cached_property
    def _linearised(self) -> tuple[LeastSquares, Vector]:
        """The weighted least squares that matches this fit, and its weights."""
        working = self.problem.linearised(self.fit)
        model = fitted(working.standardised(range(working.n_terms)), self.members)
        return model, working.response.weights


def _entering(model: LeastSquares, terms: Terms) -> Matrix:
    """What each term adds to the fitted values."""
    if isinstance(model, Absorbed):
        return np.array([model.residual - model.add(term).residual for term in terms])
    data = model.data
    new = data.columns[data.starts[list(terms)]]
    new -= new @ model.basis.T @ model.basis
    new *= (new @ model.residual / np.maximum(np.vecdot(new, new), 1e-300))[:, None]
    for at in np.flatnonzero(data.widths[list(terms)] > 1):
        new[at] = model.residual - model.add(terms[at]).residual
    return new


def _leaving(model: LeastSquares, terms: Terms) -> Matrix:
    """What dropping each term adds to the fitted values."""
    places = list(map(model.members.index, terms))
    if isinstance(model, Absorbed):
        return -model.own_fits[places]
    own = model.leaving[places]
    return -np.einsum("td,tdk->tk", own @ model.along, own) @ model.basis
