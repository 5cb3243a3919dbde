"""How far a term's evidence rests on single rows, or on errors of equal variance."""

import numpy as np

from pyvarsel.arrays import Indices, Matrix, Terms, Vector
from pyvarsel.compiled import kernel
from pyvarsel.lazy import cached_property
from pyvarsel.linalg import gram
from pyvarsel.linalg.absorbed import Absorbed
from pyvarsel.problem import Problem
from pyvarsel.search.evidence import evidence


class Influence:
    """Diagnostics of a least-squares fit. Each has a value for every term."""

    def __init__(self, problem: Problem, terms: Terms) -> None:
        self.model = model = problem.least_squares(terms)
        weights, (k, d, rank) = problem.response.weights, model.leaving.shape
        self.leverage = np.einsum("ki,ki->i", model.basis, model.basis)
        self.leverage += weights * (problem.intercept / weights.sum())
        # The directions that only a term provides.
        self.own = (model.leaving.reshape(k * d, rank) @ model.basis).reshape(k, d, problem.n)
        self.along, self.df = model.lost, model.losses[1]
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
        squares, shares, n = self.model.residual**2, self.own_leverage, len(self.leverage)
        squares -= squares.sum() / n
        spread = np.maximum(np.vecdot(shares, shares) - self.df**2 / n, 1e-12 / n)
        return shares.dot(squares) / np.sqrt(spread * (squares.dot(squares) / n) + 1e-300)

    @cached_property
    def without_best_row(self) -> tuple[Indices, Vector, Vector]:
        """The row that adds most to a term's F statistic, and its evidence with and without it.

        Leaving out a row with residual e and leverage h lowers an RSS by e² / (1 - h).
        """
        model, rest, floor = self.model, self.residual_df, self.model.data.floor
        (lost, rise), own = self.own_fits(), np.ascontiguousarray(self.own_leverage)
        rows, statistics = np.zeros(len(rise), np.intp), np.empty((2, len(rise)))
        given = model.residual, self.leverage, np.ascontiguousarray(lost), own, rise
        _best_rows(*given, model.rss, floor, rows, statistics[1])
        statistics[0], statistics[1] = (
            rise * (rest / max(model.rss, floor)),
            statistics[1] * (rest - 1),
        )
        whole, without = evidence(statistics, self.df, np.array([[rest], [rest - 1]]))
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
        self.df = np.array([len(own) for own in model.own])
        self.residual_df = problem.n - problem.intercept - model.rank

    @cached_property
    def own_leverage(self) -> Matrix:
        return np.array([self.model.qr.basis.squares(own) for own in self.model.own])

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
