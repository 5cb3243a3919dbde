"""Names for the kinds of array that the numerical code passes around."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]
Matrix = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Terms = tuple[int, ...]  # terms by their numbers


def spans(starts: Indices, terms: Iterable[int]) -> Indices:
    """The ranges `starts[t]:starts[t + 1]` of `terms`, one after another."""
    index = np.asarray(terms if isinstance(terms, np.ndarray) else list(terms), dtype=np.intp)
    if starts[-1] == len(starts) - 1:
        return index
    ends = starts[index + 1]
    widths = ends - starts[index]
    return np.repeat(ends - widths.cumsum(), widths) + np.arange(widths.sum())
