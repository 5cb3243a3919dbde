"""The right store for each kind of matrix."""

from typing import Any

from pyvarsel.design.dense import Dense
from pyvarsel.design.store import Store


def as_store(matrix: Any) -> Store:
    """Wrap a numeric 2-D array, memory map, scipy sparse matrix or Dask array."""
    # The imports wait until they are needed: scipy's is slow, and Dask is optional.
    if hasattr(matrix, "__dask_graph__"):
        from pyvarsel.design.distributed import Distributed

        return Distributed(matrix)
    if hasattr(matrix, "tocsc"):
        from pyvarsel.design.sparse import Sparse

        return Sparse(matrix)
    return Dense(matrix)
