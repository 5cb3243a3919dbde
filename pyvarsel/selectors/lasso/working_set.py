"""The elastic net on the columns that are likely to enter, and the choice of a solver for them."""

from typing import Any

import numpy as np
from scipy import sparse

from pyvarsel.arrays import Indices, Matrix, Vector
from pyvarsel.compiled import kernel
from pyvarsel.selectors.lasso.active_set import Newton
from pyvarsel.selectors.lasso.coordinate_descent import Descent
from pyvarsel.selectors.lasso.gram import Gram, Reweighted
from pyvarsel.selectors.lasso.scaled import Scaled
from pyvarsel.variation.spectrum import positive_eigen

# How far a gradient may be from optimal, in standard deviations of the response. glmnet stops
# when no update moves a coefficient by more than the root of 1e-7, which is 3.2e-4.
ROUGH, EXACT = 3e-4, 1e-11

FACTORED = 2000  # the most rows of a matrix whose Cholesky factor is cheaper than descent
COSTLY = 10**6  # the work of a Gram matrix, above which tall data do well to keep one
THIN = 0.1  # the share of cells that are not zero, under which descent skips the others
DENSE = 2**24  # the most cells of a thin matrix that are made dense, for an exact solution


class WorkingSet:
    """The free columns of `net` and some others, in memory, for a whole `path` or for less."""

    def __init__(self, net: Scaled, columns: Indices, exact: bool, path: bool) -> None:
        self.net, self.columns, self.free = net, columns, len(net.base)
        self.slack = net.unit * (EXACT if exact else ROUGH)
        n, m = net.problem.n, self.free + len(columns)
        linear, intercept = net.response.is_linear, net.problem.intercept
        y, weights, offset = np.array(net.response.y), net.weights, net.offset
        if linear:
            y, offset = y - offset, np.zeros(n)
        self.outcome = outcome = y, weights, offset, net.response.link

        self.solver: Gram | Reweighted | Newton | Descent
        self.ZT: Any
        self.axes: Matrix | None = None  # of the coefficients, if the columns are rotated
        self.centres = np.zeros(len(columns))  # which the columns have not lost
        tall = n > 4 * m and m <= FACTORED and n * m * m > COSTLY
        whole = tall and n > 4 * len(net.scale)  # and not only this part of a wide matrix
        thin = self._thin() if whole or not exact or n * m > DENSE else None
        if thin is not None and not whole:
            self.ZT, self.solver = thin, Descent(thin, outcome, self.free, intercept)
            return
        self.ZT = ZT = self._dense(path and net.alpha == 0) if thin is None else thin.tocsc()
        if linear and (tall or (net.alpha == 1 and m <= FACTORED)):
            self.solver, self.slack = Gram(ZT, y, weights, self.free), net.unit * EXACT
            return
        if tall:
            self.solver = Reweighted(ZT, outcome, self.free)
            return
        if linear and n > 4 * m:  # a root of the Gram matrix has the same sums in fewer rows
            rows = np.vstack([ZT, y / net.unit]) * np.sqrt(weights)
            values, vectors = np.linalg.eigh(rows @ rows.T)
            rows = np.ascontiguousarray(vectors * np.sqrt(values.clip(0)))
            outcome = rows[-1] * net.unit, np.ones(m + 1), np.zeros(m + 1), net.response.link
            ZT, intercept = rows[:-1], False
        if exact and min(n, m) <= FACTORED:
            self.solver = Newton(ZT, outcome, self.free)
        else:
            self.solver = Descent(ZT, outcome, self.free, intercept)

    def follow(
        self, free: Vector, coef: Vector, l1: Vector, l2: Vector
    ) -> tuple[Matrix, Matrix, Matrix, list[bool]]:
        """From the solution `free` and `coef`, the same two at each penalty, then the linear
        predictors and whether each converged.
        """
        start = np.append(free, coef if self.axes is None else self.axes @ coef)
        start[:1] -= self.centres @ coef
        coefs, converged = np.tile(start, (len(l1) + 1, 1)), []
        for at, penalties in enumerate(zip(l1.tolist(), l2.tolist(), strict=True), 1):
            _guess(coefs, at, self.free, self.solver.momentum)
            done = self.solver.minimise(coefs[at], *penalties, self.slack)
            if not done and self._falls_back():
                coefs[at] = coefs[at - 1]
                done = self.solver.minimise(coefs[at], *penalties, self.slack)
            converged.append(done)
        eta = coefs[1:] @ self.ZT
        eta += self.net.offset
        a, b = coefs[1:, : self.free].copy(), coefs[1:, self.free :]
        b = b if self.axes is None else b @ self.axes
        a[:, :1] += (b @ self.centres)[:, None]
        return a, b, eta, converged

    def _falls_back(self) -> bool:
        """Turn to Newton's method, the surest, or to descent if the columns cannot be dense."""
        thin = sparse.issparse(self.ZT)
        too_large = thin and np.prod(self.ZT.shape) > DENSE
        if isinstance(self.solver, Descent if too_large else Newton):
            return False
        if too_large:
            intercept = self.net.problem.intercept
            self.solver = Descent(self.ZT.tocsr(), self.outcome, self.free, intercept)
        else:
            self.solver = Newton(self.ZT.toarray("C") if thin else self.ZT, self.outcome, self.free)
        return True

    def _dense(self, rotated: bool) -> Matrix:
        """A ridge penalty is the same on any axes, so if `rotated`, n principal components do."""
        net, Z = self.net, self.net.standardised(self.columns)
        if rotated and len(Z) <= min(len(self.columns), FACTORED):
            rows = Z * np.sqrt(net.weights)[:, None]
            values, vectors = positive_eigen(rows @ rows.T)
            self.axes = (vectors / np.sqrt(values)).T @ rows
            Z = Z @ self.axes.T
        return np.concatenate([net.free.T, Z.T], out=np.empty((self.free + Z.shape[1], len(Z))))

    def _thin(self) -> Any:
        """The columns as sparse rows, or None unless they are thin.

        They are centred only where that fills no cell. The intercept makes up for it.
        """
        net, store = self.net, self.net.problem.columns.store
        if not store.sparse[self.columns].any():
            return None
        if (Z := store.take_sparse(self.columns)).nnz >= THIN * Z.shape[0] * Z.shape[1]:
            return None
        stored, centre, scale = np.diff(Z.indptr), net.centre[self.columns], net.scale[self.columns]
        full = stored == net.problem.n
        Z.data = (Z.data - (centre * full).repeat(stored)) * scale.repeat(stored)
        self.centres = centre * ~full * scale
        return sparse.hstack([sparse.csc_array(net.free), Z], format="csc").T


@kernel
def _guess(coefs: Matrix, at: int, free: int, momentum: float) -> None:
    """Start a row from the one before, plus a share of its last change, but not past zero."""
    for j in range(coefs.shape[1]):
        last = coefs[at - 1, j]
        guess = last + momentum * (last - coefs[max(at - 2, 0), j])
        coefs[at, j] = guess if j < free or guess * last > 0 else 0.0
