"""How far a term's evidence rests on single rows, or on errors of equal variance."""

from functools import cached_property
from math import sqrt

import numpy as np

from pyvarsel.arrays import Indices, Matrix, Terms, Vector
from pyvarsel.compiled import kernel
from pyvarsel.linalg import gram
from pyvarsel.linalg.absorbed import Absorbed
from pyvarsel.problem import Problem
from pyvarsel.search.evidence import evidence


class Influence:
    """Diagnostics of a least-squares fit. Each has a value for every term."""

    def __init__(self, problem: Problem, terms: Terms) -> None:
        self.model = model = problem.least_squares(terms)
        basis, (k, d, rank) = model.basis, model.leaving.shape
        self.leverage = np.einsum("ki,ki->i", basis, basis)
        if problem.intercept:
            self.leverage += problem.columns.shares
        # The directions that only a term provides.
        self.own = (model.leaving.reshape(k * d, rank) @ basis).reshape(k, d, problem.n)
        self.along, self.df = model.lost, model.losses[1].tolist()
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

    @cached_property
    def jackknifed(self) -> Vector:
        """Each row's residual from the fit without it."""
        return self.model.residual / np.maximum(1 - self.leverage, 1e-9)

    def sandwich(self, at: int) -> float:
        """The Wald statistic with the jackknife's covariance (HC3)."""
        scores, along = self.own[at] * self.jackknifed, self.along[at]
        ridge = self.model.data.floor + 1e-12 * self.model.rss
        return float(along.dot(gram.solution(scores.dot(scores.T), along, ridge)))

    def sandwich_evidence(self, at: int) -> float:
        return evidence(self.sandwich(at), self.df[at], self.residual_df)

    def inflation(self, at: int, variances: Vector) -> float:
        """By how much the ordinary test overstates a statistic, if the errors vary like this."""
        residual = self.model.residual
        expected = self.own_leverage[at].dot(variances) * residual.dot(residual / variances)
        return max(float(expected) / max(self.df[at] * residual.dot(residual), 1e-300), 1)

    @cached_property
    def unevenness(self) -> list[float]:
        """Koenker's z for errors that are larger in the rows on which the term rests."""
        squares, shares, n = self.model.residual**2, self.own_leverage, len(self.leverage)
        squares -= self.model.rss / n
        variance = float(squares.dot(squares)) / n
        sums = shares.dot(squares).tolist(), np.vecdot(shares, shares).tolist(), self.df
        return [
            product / sqrt(max(square - df**2 / n, 1e-12 / n) * variance + 1e-300)
            for product, square, df in zip(*sums, strict=True)
        ]

    @cached_property
    def without_best_row(self) -> tuple[Indices, list[float], list[float]]:
        """The row that adds most to a term's F statistic, and its evidence with and without it.

        Leaving out a row with residual e and leverage h lowers an RSS by e² / (1 - h).
        """
        model, rest, floor = self.model, self.residual_df, self.model.data.floor
        (lost, rise), own = self.own_fits(), np.ascontiguousarray(self.own_leverage)
        rows, least = np.zeros(len(rise), np.intp), np.empty(len(rise))
        given = model.residual, self.leverage, np.ascontiguousarray(lost), own, rise
        _best_rows(*given, model.rss, floor, rows, least)
        whole, without = [], []
        for each, share, df in zip(rise.tolist(), least.tolist(), self.df, strict=True):
            whole.append(evidence(each / max(model.rss, floor) * rest, df, rest))
            without.append(evidence(share * (rest - 1), df, rest - 1))
        return rows, whole, without


@kernel
def _best_rows(
    residual: Vector,
    leverage: Vector,
    lost: Matrix,
    own_leverage: Matrix,
    rise: Vector,
    rss: float,
    floor: float,
    rows: Indices,
    least: Vector,
) -> None:
    """For each term, the row without which its rise in RSS is relatively `least`."""
    for t in range(len(rise)):
        lowest = np.inf
        for i in range(len(residual)):
            e, f, room = residual[i], residual[i] + lost[t, i], 1 + 1e-9 - leverage[i]
            with_term = rss - e * e / room
            with_term = with_term if with_term > floor else floor
            without = rss + rise[t] - f * f / (room + own_leverage[t, i])
            if without < lowest * with_term:
                lowest, rows[t] = without / with_term, i
        least[t] = lowest - 1


class SparseInfluence(Influence):
    """The same beside large factors, whose directions are too many to form."""

    model: Absorbed

    def __init__(self, problem: Problem, model: Absorbed) -> None:
        self.model, self.leverage = model, model.qr.leverages()
        self.df = [len(own) for own in model.own]
        self.residual_df = problem.n - problem.intercept - model.rank

    @cached_property
    def own_leverage(self) -> Matrix:
        return np.array([self.model.qr.basis.squares(own) for own in self.model.own])

    def direction(self, at: int) -> Vector:
        return self.model.own[at][0] @ self.model.basis

    def own_fits(self) -> tuple[Matrix, Vector]:
        return self.model.own_fits, np.vecdot(self.model.own_fits, self.model.own_fits)

    def sandwich(self, at: int) -> float:
        own, (meat, along) = self.model.own[at], self._meat_and_coordinates
        return gram.quadratic_form(own @ meat @ own.T, own @ along)

    @cached_property
    def _meat_and_coordinates(self) -> tuple[Matrix, Vector]:
        model, basis = self.model, self.model.qr.basis
        meat = basis.gram(self.jackknifed**2 + model.data.floor + 1e-12 * model.rss)
        return meat, basis @ model.data.y


def influence_of(problem: Problem, terms: Terms) -> Influence:
    if isinstance(model := problem.least_squares(terms), Absorbed):
        return SparseInfluence(problem, model)
    return Influence(problem, terms)


def supported(problem: Problem, terms: Terms, price: float) -> Terms:
    """`terms`, less those that cannot pay `price` without their best row.

    Among thousands of heavy-tailed columns, some spike will fall on the largest residual.
    """
    while free := list(map(terms.index, problem.removable(terms))):
        paid = influence_of(problem, terms).without_best_row[2]
        if paid[weakest := min(free, key=paid.__getitem__)] >= price:
            break
        terms = terms[:weakest] + terms[weakest + 1 :]
    return terms
