"""How large a model matrix may be, whether Python builds it or R."""

from collections.abc import Mapping

from pyvarsel.arrays import MAX_CELLS
from pyvarsel.errors import LimitError

MAX_LEVELS = 2_000
MAX_BUILT = 200_000


def check_levels(count: int, name: str, spelling: str) -> None:
    if count > MAX_LEVELS:
        raise LimitError(
            f"{name!r} has {count:,} levels, and a factor may have at most "
            f"{MAX_LEVELS:,}; merge rare levels, or leave it out with - {spelling}"
        )


def check_columns(n: int, widths: Mapping[str, int], per_row: Mapping[str, int]) -> None:
    """`widths` has the number of columns of each term that must be built.

    One that is held sparse has a number of cells `per_row`. A fit then forms the products of its
    columns with the others', of which no more than n can be independent.
    """
    total = sum(widths.values())
    held = n * sum((dict(widths) | dict(per_row)).values())
    if total > MAX_BUILT or max(held, min(n, total) * total) > MAX_CELLS:
        raise too_large(n, widths, f"the limits are {MAX_BUILT:,} columns and {MAX_CELLS:,} cells")


def too_large(n: int, widths: Mapping[str, int], reason: str) -> LimitError:
    return LimitError(
        f"factors, interactions and transforms make {sum(widths.values()):,} columns of {n:,} "
        f"rows, and {reason}; merge levels or drop terms; the widest is "
        f"{max(widths, key=widths.__getitem__)!r}"
    )
