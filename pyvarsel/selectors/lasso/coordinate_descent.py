"""Penalised least squares on a working set of columns, by scikit-learn's coordinate descent.

    minimise  sum_i w_i (y_i - f_i'a - z_i'b)² / 2  +  l1 |b|_1  +  l2 |b|² / 2

Descent finds the support quickly but the last digits slowly, so it is cut short and runs in
single precision. `active_set.finish` checks its answers and goes on from them.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from pyvarsel.arrays import Matrix, Vector

SWEEPS = 10  # at each penalty


@contextmanager
def quiet_descent() -> Iterator[None]:
    """Descent is cut short on purpose, so its warnings are noise."""
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        yield


class Quadratic:
    """One problem for several penalties. The first `free` rows of `ZT` have no penalty."""

    def __init__(self, ZT: Matrix, free: int, y: Vector, weights: Vector, unit: float) -> None:
        root = np.sqrt(weights)
        basis, triangle = np.linalg.qr((ZT[:free] * root).T)
        rows, basis = np.empty((len(ZT) - free + 1, len(y)), np.float32), basis.astype(np.float32)
        rows[:-1], rows[-1] = ZT[free:], y / unit
        rows *= root.astype(np.float32)
        along = rows @ basis
        rows -= np.dot(along, basis.T)
        self.Z, self.y, self.unit = rows[:-1].T, rows[-1], unit
        self.to_free = along @ np.linalg.inv(triangle).T
        wide = len(rows) > max(2 * len(y), 1000)  # a Gram matrix would outgrow Z
        self.gram, self.q = False if wide else self.Z.T @ self.Z, self.y @ self.Z

    def descend(self, l1: Vector, l2: Vector, start: Vector) -> Matrix:
        """A row (a, b) for each of the falling penalties, from b = `start`. l2 / l1 is fixed."""
        import sklearn
        from sklearn.linear_model import enet_path

        total = l1 / self.unit + l2
        with sklearn.config_context(skip_parameter_validation=True):
            b = enet_path(
                self.Z,
                self.y,
                l1_ratio=l1[0] / self.unit / total[0],
                alphas=total / len(self.y),
                precompute=self.gram,
                Xy=self.q,
                coef_init=(start / self.unit).astype(np.float32),
                check_input=False,
                max_iter=SWEEPS,
                tol=1e-6,
            )[1].T
        return np.hstack([self.to_free[-1] - b @ self.to_free[:-1], b]) * self.unit
