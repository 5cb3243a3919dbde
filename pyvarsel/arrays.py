"""Names for the kinds of array that the numerical code passes around."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, hstack

from pyvarsel.composed import Composed
from pyvarsel.errors import LimitError

MAX_CELLS = 250_000_000  # of any dense matrix that is built

Vector = NDArray[np.float64]
Matrix = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Terms = tuple[int, ...]  # terms by their numbers
# A model matrix, which a large factor makes sparse. That of a working problem may be `Composed`.
type Design = Matrix | csc_array


def distinct(values: Indices) -> Indices:
    """As `np.unique`, which takes several times as long over a few thousand."""
    (ordered := values.copy()).sort()
    is_new = np.empty(len(ordered), bool)
    is_new[:1], is_new[1:] = True, ordered[1:] != ordered[:-1]
    return ordered[is_new]


def numbers(terms: Iterable[int]) -> Indices:
    given = isinstance(terms, np.ndarray)
    return np.asarray(terms, np.intp) if given else np.fromiter(terms, np.intp)


def full(count: int, value: int) -> Indices:
    """As `np.full`, in a third of the time."""
    (found := np.empty(count, np.intp)).fill(value)
    return found


def spans(starts: Indices, terms: Iterable[int]) -> Indices:
    """The ranges `starts[t]:starts[t + 1]` of `terms`, one after another."""
    index = numbers(terms)
    if starts.item(-1) == len(starts) - 1:
        return index
    ends = starts[index + 1]
    widths = ends - starts[index]
    return np.repeat(ends - widths.cumsum(), widths) + np.arange(widths.sum())


def dense(Z: Design) -> Matrix:
    if isinstance(Z, np.ndarray):
        return Z
    if Z.shape[0] * Z.shape[1] > MAX_CELLS:
        raise LimitError(
            f"this needs {Z.shape[1]:,} sparse columns of {Z.shape[0]:,} rows as a dense matrix, "
            f"and the limit is {MAX_CELLS:,} cells; merge levels or drop terms"
        )
    return Z.toarray()


def beside(blocks: Sequence[Design]) -> Design:
    """The columns of all the `blocks`: sparse if those of any are."""
    if all(isinstance(block, np.ndarray) for block in blocks):
        return np.hstack(blocks)
    if any(isinstance(block, Composed) for block in blocks):
        return Composed.beside([compressed(block) for block in blocks])
    return hstack([compressed(block) for block in blocks], format="csc")


def compressed(Z: Design) -> csc_array:
    """As `csc_array(Z)`, but several times faster on a matrix with few zeros."""
    if not isinstance(Z, np.ndarray):
        return Z
    stored = Z.T != 0
    index = np.int32 if Z.size < 2**31 else np.int64
    rows = np.broadcast_to(np.arange(len(Z), dtype=index), stored.shape)[stored]
    starts = np.append(0, stored.sum(axis=1).cumsum()).astype(index)
    return csc_array((Z.T[stored], rows, starts), shape=Z.shape)


def scaled(Z: Any, factors: Vector | Mask) -> Any:
    """A dense, composed, CSC or CSR matrix with each row multiplied by its factor."""
    if isinstance(Z, Composed):
        return Composed(scaled(Z.left, factors), Z.right)
    if isinstance(Z, np.ndarray):
        return Z * factors[:, None]
    each = factors[Z.indices] if Z.format == "csc" else factors.repeat(np.diff(Z.indptr))
    return type(Z)((Z.data * each, Z.indices, Z.indptr), shape=Z.shape)


def filled(Z: Any) -> Mask:
    """The columns with too few zeros to be worth holding sparse."""
    if isinstance(Z, Composed):  # those that are just one such column of the left factor
        return (np.diff(Z.right.tocsc().indptr) == 1) & (filled(Z.left) @ abs(Z.right) > 0)
    counts = np.diff(Z.indptr) if Z.format == "csc" else np.bincount(Z.indices, None, Z.shape[1])
    return 4 * counts > Z.shape[0]
