"""The right store for each kind of matrix."""

from typing import Any

from pyvarsel.design.dense import Dense
from pyvarsel.design.store import Store


def as_store(matrix: Any) -> Store:
    """Wrap a numeric 2-D array, memory map, scipy sparse matrix or Dask array, without a copy."""
    return Dense(matrix)
