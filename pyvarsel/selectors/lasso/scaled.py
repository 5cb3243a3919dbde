"""The elastic net's problem: standardised columns, and the model that has no penalised one."""

from dataclasses import replace

import numpy as np

from pyvarsel.arrays import Indices, Mask, Matrix, Vector
from pyvarsel.problem import Problem


class Scaled:
    """On the rows of `problem` that are not `held_out`."""

    def __init__(self, problem: Problem, alpha: float, held_out: Mask | None = None) -> None:
        self.problem, self.alpha, self.response = problem, alpha, problem.response
        self.held_out = np.zeros(problem.n, bool) if held_out is None else held_out
        rows = replace(problem, units=None)  # the folds already keep each cluster whole
        used = problem if held_out is None else rows.subsample(np.flatnonzero(~held_out))
        self.n = used.n
        self.weights = self.response.weights * ~self.held_out / used.response.weights.sum()
        self.centre = used.columns.moments.mean * problem.intercept
        spread = np.sqrt(used.columns.moments.squares / used.response.weights.sum())
        self.scale = 1 / np.where(spread > 0, spread, np.inf)

        self.kept = problem.columns.of(problem.keep)
        self.penalised = spread > 0
        self.penalised[self.kept] = False
        # glmnet's penalty factors, here 0 or 1, are rescaled to average 1.
        self.factor = len(spread) / max(len(spread) - len(self.kept), 1)

        ones = np.ones((problem.n, int(problem.intercept)))
        free = np.hstack([ones, self.standardised(self.kept)])
        response = replace(used.response, weights=self.weights[~self.held_out])
        fit = response.fit(free[~self.held_out])
        null = response.fit(ones[~self.held_out]) if len(self.kept) else fit
        self.aliased, self.null_deviance = fit.aliased, null.deviance
        self.free, self.base = free[:, ~self.aliased], fit.coef[~self.aliased]
        self.offset = eta = self.free @ self.base + problem.response.offset
        self.unit = float(np.sqrt(self.weights @ self.response.residuals(eta) ** 2))

        probes = np.random.default_rng(0).normal(size=(2, problem.n)) * np.sqrt(self.weights)
        pull = self.response.residuals(eta) * self.weights
        gradient, *marks = np.abs(self._products(np.vstack([pull, probes])))
        if alpha == 1:  # which leaves open how copies share a coefficient: the first takes all
            self.penalised &= _first_copies(*marks)
        nothing_left = fit.separated and fit.deviance < 1e-8
        nothing_left |= fit.deviance <= 1e-20 * null.deviance
        nothing_left |= gradient.max(initial=0) <= 1e-10 * self.unit
        self.top = 0.0 if nothing_left else gradient.max() / max(alpha, 1e-3) / self.factor
        self.explained = 1 - fit.deviance / null.deviance if null.deviance > 0 else 0.0
        self.first_gradient = gradient

    def standardised(self, columns: Indices) -> Matrix:
        Z = self.problem.columns.store.take(columns)
        Z -= self.centre[columns]
        Z *= self.scale[columns]
        return Z

    def gradients(self, eta: Matrix) -> Matrix:
        """Minus the gradient of the loss, for each row of `eta` and every penalised column."""
        return self._products(self.response.residuals(eta) * self.weights)

    def _products(self, V: Matrix) -> Matrix:
        """Of the rows of `V` with the standardised columns that are penalised."""
        V -= V.sum(axis=1, keepdims=True) * self.weights * self.problem.intercept
        products = self.problem.columns.store.cross(V)
        products *= self.scale * self.penalised
        return products


def _first_copies(first: Vector, second: Vector) -> Mask:
    """The columns that copy no earlier one, from their products with two random vectors."""
    order = first.argsort()
    gaps = np.abs(np.diff([first[order], second[order]], prepend=-1.0)).max(axis=0)
    earliest = np.zeros(len(order), bool)
    earliest[np.minimum.reduceat(order, np.flatnonzero(gaps > 1e-10))] = True
    return earliest
