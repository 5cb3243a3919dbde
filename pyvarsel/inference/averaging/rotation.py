"""The rotation of the rows under which the ridge term is only a weight for each.

With Z Z' = U D U', the rows of U'y are independent, with variances 1 + lam d. Only the smaller of
Z Z' and Z'Z is formed.
"""

from dataclasses import dataclass

import numpy as np

from pyvarsel.arrays import Indices, Matrix, Vector
from pyvarsel.inference.averaging.scaling import Scaled, added
from pyvarsel.variation.spectrum import positive_eigen

_HELD = 2**22  # cells of a wide matrix
_LEAST_NOISE = 1e-8  # in an exact fit the prior would pass for the errors, and favour spare terms


@dataclass(frozen=True, eq=False)
class Rotation:
    """U'Z, which is held if it is small, and otherwise applied by a pass over X."""

    Z: Scaled
    values: Vector  # the positive eigenvalues
    U: Matrix  # empty for tall data
    held: Matrix | None

    @classmethod
    def of(cls, Z: Scaled) -> Rotation:
        n, p = Z.X.n, Z.X.starts[-1]
        if p < n:
            values, V = positive_eigen(added(band.T @ band for _, band in Z.by_rows()))
            return cls(Z, values, np.empty((0, 0)), (V * np.sqrt(values)).T)
        if n * p <= _HELD:
            whole = Z.read(np.arange(p))
            values, U = positive_eigen(whole @ whole.T)
            return cls(Z, values, U, (whole.T @ U).T)
        return cls(Z, *positive_eigen(added(part @ part.T for _, part in Z.by_columns())), None)

    def response(self, y: Vector) -> tuple[Vector, float]:
        """U'y for the centred, weighted `y`, and the sum of squares that U does not span."""
        y = self.Z.X.centred(y) * self.Z.root
        if not self.U.size:
            rotated = self.times(added(y[rows] @ band for rows, band in self.Z.by_rows()))
            rotated /= self.values
        else:
            rotated = y @ self.U
        return rotated, max(float(y @ y - rotated @ rotated), _LEAST_NOISE * float(y @ y))

    def columns(self, columns: Indices) -> Matrix:
        return self.Z.read(columns).T.dot(self.U).T if self.held is None else self.held[:, columns]

    def times(self, coef: Matrix) -> Matrix:
        """U'Z `coef`."""
        return self.Z.times(coef).T.dot(self.U).T if self.held is None else self.held @ coef

    def cross(self, rotated: Matrix) -> Matrix:
        """Z'U `rotated`."""
        if self.held is not None:
            return self.held.T @ rotated
        rows = self.U @ rotated
        return np.vstack([part.T @ rows for _, part in self.Z.by_columns()])
