"""Which terms are brought into memory for a round of the search."""

import numpy as np

from pyvarsel.arrays import Indices, Terms, Vector
from pyvarsel.linalg.standardised import Standardised
from pyvarsel.problem import Problem
from pyvarsel.search.ranking import partial_r2, strongest
from pyvarsel.search.settings import SearchSettings
from pyvarsel.search.working import Working


def few_enough(problem: Problem, settings: SearchSettings) -> bool:
    """Whether the candidates are so few that they need no screening, however wide they are."""
    if not settings.needs_no_screening(problem.n_candidates, problem.n_units):
        return False
    spare = problem.n - problem.intercept - problem.columns.widths[~problem.columns.constant].sum()
    return int(spare) >= (0 if problem.response.known_dispersion else problem.n / 4)


class Shortlist:
    """A fixed list of terms, or the most promising given each of the last few models.

    Once that would be half of the terms, a ranking saves nothing, and the list is all of them.
    """

    def __init__(
        self,
        problem: Problem,
        settings: SearchSettings,
        size: int | None = None,
        fixed: Indices | None = None,
    ) -> None:
        units = problem.n_units
        columns = settings.shortlist_size(units, problem.n_terms)
        self.size = columns // problem.response.predictors if size is None else size
        self.remembered = settings.remembered if units < settings.few_rows else 1
        self.fixed, self._is_given = fixed, size is not None
        self.overlap: Vector | None = None  # each column's, with the model of the last ranking
        self._ranked: list[Indices] = []

    def read(self, working: Working, terms: Terms, also: Terms = ()) -> Standardised:
        """The shortlist given `terms`, with them and `also`. Unless fixed, it takes a pass."""
        problem, among = working.linear, self.fixed
        count = self.size + 2 * len(terms)
        if among is None and problem.n_terms <= (self.size if self._is_given else 2 * count):
            among = self.fixed = (~problem.columns.constant).nonzero()[0]
        if among is None:
            others = [] if working.unclipped is None else [working.unclipped]
            shares, df, self.overlap = partial_r2(problem, terms, others)
            best = strongest(problem, shares, df, count)
            self._ranked = [*self._ranked, best][-self.remembered :]
            among = np.concatenate(self._ranked)
        return problem.shortlist(among, terms + also)

    def stand_ins(self, problem: Problem, terms: Terms, settings: SearchSettings) -> Indices:
        """Terms that resemble the model. They rank low beside it, but could replace a member."""
        if self.overlap is None:
            return np.empty(0, np.intp)
        alike = np.flatnonzero(self.overlap > len(terms) / problem.n + settings.stand_in)
        closest = alike[np.argsort(-self.overlap[alike], kind="stable")[: settings.longest]]
        return problem.columns.owners(closest)
