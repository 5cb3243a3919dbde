"""Which terms are brought into memory for a round of the search."""

import numpy as np

from pyvarsel.design.arrays import Indices
from pyvarsel.design.design import Design, Terms
from pyvarsel.screening.ranking import partial_r2, strongest
from pyvarsel.screening.search import FEW_ROWS
from pyvarsel.screening.space import Space
from pyvarsel.screening.working import Working


def few_enough(design: Design) -> bool:
    """Whether there are so few candidate columns that they need no screening."""
    free = ~design.constant
    free[list(design.keep)] = False
    columns = design.widths[free].sum()
    spare = design.n - design.intercept - design.widths[list(design.keep)].sum() - columns
    return bool(columns <= min(design.n / np.log(design.n), 20) and spare > 0)


class Shortlist:
    """A fixed list of terms, or the most promising given each of the last few models."""

    def __init__(
        self, design: Design, size: int | None = None, fixed: Indices | None = None
    ) -> None:
        # The fewer the rows and the more the terms, the further down a true term can be ranked.
        depth = 3e6 / design.n**2 * min(max(design.n_terms / 2000, 1), 2)
        self.size = int(min(max(depth, 100), 2000)) if size is None else size
        if fixed is None and design.n_terms <= (2 * self.size if size is None else size):
            fixed = np.flatnonzero(~design.constant)
        self.fixed = fixed
        self._ranked: list[Indices] = []
        self._last: tuple[Design, Space] | None = None

    def space(self, working: Working, terms: Terms, also: Terms = ()) -> Space:
        """The shortlist given `terms`, with them and `also`. Unless fixed, it takes a pass."""
        design, among = working.linear, self.fixed
        if among is None:
            others = [] if working.unclipped is None else [working.unclipped]
            best = strongest(design, *partial_r2(design, terms, others), self.size + 2 * len(terms))
            self._ranked = [*self._ranked, best][-3 if design.n < FEW_ROWS else -1 :]
            among = np.concatenate(self._ranked)
        listed = np.union1d(among, np.array(terms + also, dtype=np.intp))
        if design.requires:
            listed = np.array(design.with_margins(listed), dtype=np.intp)
        if self._last is not None:
            before, space = self._last
            if before.weights is design.weights and np.array_equal(listed, space.terms):
                return space.responding(design)
        self._last = design, Space.read(design, listed, bundled=True)
        return self._last[1]
