"""How far a term's evidence rests on single rows, or on errors of equal variance."""

from functools import cached_property

import numpy as np

from pyvarsel.arrays import Indices, Matrix, Terms, Vector
from pyvarsel.linalg import gram
from pyvarsel.linalg.absorbed import Absorbed
from pyvarsel.problem import Problem
from pyvarsel.search.evidence import evidence


class Influence:
    """Diagnostics of a least-squares fit. Each has a value for every term."""

    def __init__(self, problem: Problem, terms: Terms) -> None:
        self.model = model = problem.least_squares(terms)
        weights = problem.response.weights
        self.leverage = (
            np.vecdot(model.basis.T, model.basis.T) + problem.intercept * weights / weights.sum()
        )
        self.own = model.leaving @ model.basis  # the directions that only a term provides
        self.along = model.leaving @ model.along
        self.df = model.leaving.any(axis=2).sum(axis=1)
        self.residual_df = problem.n - problem.intercept - model.rank

    @cached_property
    def own_leverage(self) -> Matrix:
        return np.einsum("tdi,tdi->ti", self.own, self.own)

    def direction(self, at: int) -> Vector:
        """The one that a single column provides."""
        return self.own[at, 0]

    def own_fits(self) -> tuple[Matrix, Vector]:
        """What the fitted values lose without each term, and its sum of squares."""
        return np.einsum("td,tdi->ti", self.along, self.own), np.vecdot(self.along, self.along)

    @property
    def jackknifed(self) -> Vector:
        """Each row's residual from the fit without it."""
        return self.model.residual / np.maximum(1 - self.leverage, 1e-9)

    @cached_property
    def sandwich(self) -> Vector:
        """The Wald statistic with the jackknife's covariance (HC3)."""
        model = self.model
        scores = self.own * self.jackknifed
        padding = np.eye(scores.shape[1]) * (model.data.floor + 1e-12 * model.rss)
        solved = np.linalg.solve(
            scores @ scores.transpose(0, 2, 1) + padding, self.along[..., None]
        )
        return np.vecdot(self.along, solved[..., 0])

    @cached_property
    def sandwich_evidence(self) -> Vector:
        return evidence(self.sandwich, self.df, self.residual_df)

    def inflation(self, variances: Vector) -> Vector:
        """By how much the ordinary test overstates a statistic, if the errors vary like this."""
        squares = self.model.residual**2
        expected = (
            self.own_leverage @ variances / np.maximum(self.df, 1) * np.mean(squares / variances)
        )
        return np.maximum(expected / max(squares.mean(), 1e-300), 1)

    @cached_property
    def unevenness(self) -> Vector:
        """Koenker's z for errors that are larger in the rows on which the term rests."""
        squares = self.model.residual**2
        squares -= squares.mean()
        shares = self.own_leverage - self.own_leverage.mean(axis=1, keepdims=True)
        return shares @ squares / np.sqrt(np.vecdot(shares, shares) * np.mean(squares**2) + 1e-300)

    @cached_property
    def without_best_row(self) -> tuple[Indices, Vector, Vector]:
        """The row that adds most to a term's F statistic, and its evidence with and without it.

        Leaving out a row with residual e and leverage h lowers an RSS by e² / (1 - h).
        """
        model, floor, room = self.model, self.model.data.floor, 1 + 1e-9 - self.leverage
        lost, rise = self.own_fits()
        residuals = model.residual + lost
        smaller = np.maximum(model.rss - model.residual**2 / room, floor)
        ratios = ((model.rss + rise)[:, None] - residuals**2 / (room + self.own_leverage)) / smaller
        rows, rest = ratios.argmin(axis=1), self.residual_df
        statistics = [rest * rise / max(model.rss, floor), (rest - 1) * (ratios.min(axis=1) - 1)]
        whole, without = evidence(np.array(statistics), self.df, rest)
        return rows, whole, without


class SparseInfluence(Influence):
    """The same beside large factors, whose directions are too many to form."""

    model: Absorbed

    def __init__(self, problem: Problem, model: Absorbed) -> None:
        self.model, self.leverage = model, model.qr.leverages()
        self.df = np.array([len(own) for own in model.own])
        self.residual_df = problem.n - problem.intercept - model.rank

    @cached_property
    def own_leverage(self) -> Matrix:
        return np.array([self.model.qr.basis.leverages(own) for own in self.model.own])

    def direction(self, at: int) -> Vector:
        return self.model.own[at][0] @ self.model.basis

    def own_fits(self) -> tuple[Matrix, Vector]:
        return self.model.own_fits, np.vecdot(self.model.own_fits, self.model.own_fits)

    @cached_property
    def sandwich(self) -> Vector:
        model, basis = self.model, self.model.qr.basis
        meat = basis.gram(self.jackknifed**2 + model.data.floor + 1e-12 * model.rss)
        along = basis @ model.data.y
        return np.array([gram.quadratic_form(own @ meat @ own.T, own @ along) for own in model.own])


def influence_of(problem: Problem, terms: Terms) -> Influence:
    if isinstance(model := problem.least_squares(terms), Absorbed):
        return SparseInfluence(problem, model)
    return Influence(problem, terms)


def supported(problem: Problem, terms: Terms, price: float) -> Terms:
    """`terms`, less those that cannot pay `price` without their best row.

    Among thousands of heavy-tailed columns, some spike will fall on the largest residual.
    """
    while free := list(map(terms.index, problem.removable(terms))):
        paid = influence_of(problem, terms).without_best_row[2][free]
        if paid.min() >= price:
            break
        terms = tuple(np.delete(terms, free[paid.argmin()]).tolist())
    return terms
