"""What a term must pay to stay in the descent, or to enter at the second look."""

from dataclasses import dataclass
from math import log
from typing import Self

from pyvarsel.problem import Problem
from pyvarsel.search.settings import SearchSettings


@dataclass(frozen=True)
class Prices:
    """The evidence that a term needs."""

    n: float
    candidates: int
    aic: bool
    by_f_test: bool
    settings: SearchSettings

    @classmethod
    def of(cls, problem: Problem, criterion: str, settings: SearchSettings) -> Self:
        response = problem.response
        return cls(
            response.size, problem.n_candidates, criterion == "aic", response.is_linear, settings
        )

    @property
    def per_column(self) -> float:
        return 2.0 if self.aic else log(self.n)

    def __call__(self, size: int) -> float:
        """In a model with `size` terms that were not forced in: log n, and the search's price.

        Past half of the candidates the odds favour a term, and it pays just what BIC asks. By
        Bartlett's factor, that is less than log n on the scale of an F test.
        """
        if self.aic:
            return 2.0
        if self.by_f_test and 2 * size > self.candidates + 1:
            return max(log(self.n) * (1 - (size + 1.5) / self.n), 2)
        return log(self.n) + self.settings.search_price(self.candidates, size)

    @property
    def second_look(self) -> float:
        """It is a second search, so each of its terms pays as the first of a search does."""
        search = self.settings.search_price(self.candidates, 1)
        return log(self.n) + search + self.settings.charge(self.n, self.candidates)
