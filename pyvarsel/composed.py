"""A matrix that would be dense, held as the product of two sparse ones.

Dummies less their group means are one: `[dummies, groups] @ [identity; -means]`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy.sparse import block_diag, csr_array, eye_array, hstack


@dataclass(frozen=True)
class Composed:
    """`left @ right`, with as much of the interface of scipy's sparse arrays as is needed."""

    left: Any
    right: Any

    ndim = 2
    __array_ufunc__ = None  # so that `array @ composed` comes here

    @classmethod
    def of(cls, Z: Any) -> Composed:
        return Z if isinstance(Z, cls) else cls(csr_array(Z), eye_array(Z.shape[1], format="csr"))

    @classmethod
    def beside(cls, blocks: Sequence[Any]) -> Composed:
        parts = list(map(cls.of, blocks))
        right = csr_array(block_diag([part.right for part in parts]))
        return cls(hstack([part.left for part in parts], format="csr"), right)

    @property
    def shape(self) -> tuple[int, int]:
        return self.left.shape[0], self.right.shape[1]

    @property
    def T(self) -> Composed:
        return Composed(self.right.T, self.left.T)

    def __getitem__(self, key: Any) -> Composed:
        """Some rows, or `[:, columns]`. What they do not use of the two factors is let go."""
        is_columns = isinstance(key, tuple)
        left, right = (self.left, self.right[key]) if is_columns else (self.left[key], self.right)
        used = np.bincount(left.indices, minlength=left.shape[1]) * np.diff(right.indptr) > 0
        return Composed(left, right) if used.all() else Composed(left[:, used], right[used])

    def __matmul__(self, V: Any) -> Any:
        if isinstance(V, Composed):
            return self @ V.left @ V.right
        return self.left @ (self.right @ V)

    def __rmatmul__(self, V: Any) -> Any:
        return V @ self.left @ self.right

    def tocsr(self) -> Any:
        return self.left @ self.right

    def toarray(self, order: Literal["C", "F"] = "F") -> Any:
        return np.asarray(self.left @ self.right.toarray(), order=order)
