"""What a model must pay to be chosen after a search. Lower is better, on the scale of deviance."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from math import lgamma, log

from scipy.special import chdtrc, chdtri

from pyvarsel.search.settings import SearchSettings


@dataclass(frozen=True)
class Criterion(ABC):
    """A score for models that extend a base: the intercept and the terms forced in."""

    n: int
    df: int  # the base's residual degrees of freedom
    tss: float  # the base's residual sum of squares
    floor: float  # an RSS below this is an exact fit
    candidates: int  # the terms that the search could choose from
    settings: SearchSettings

    @abstractmethod
    def __call__(self, rss: float, rank: int, size: int) -> float:
        """Score a model with this RSS, which adds `size` terms of total `rank` to the base."""

    def penalty(self, rank: int, size: int) -> float:
        """Each term's price, as if it were one column, and what its further columns add."""
        if (penalty := self._by_size.get(size)) is None:
            penalty = self._by_size[size] = size * log(self.n) + self.search(size)
        return penalty + self.further(rank - size) if rank > size else penalty

    @cached_property
    def _by_size(self) -> dict[int, float]:
        return {}

    def search(self, size: int) -> float:
        """The search prices added up: about 2 log choose(p, size), and level past p / 2."""
        if not size:
            return 0.0
        p, first = self._odds
        j = min(size, p // 2) or 1
        return first + 2 * (lgamma(p) - lgamma(j + 1) - lgamma(p - j + 1))

    @cached_property
    def _odds(self) -> tuple[int, float]:
        """The candidates that later terms are charged for, and the first term's price."""
        p = self.candidates
        return self.settings.charged_for(p, 2), self.settings.search_price(p, 1)

    def further(self, columns: int) -> float:
        """What takes a one-column price to the chi-squared with the same tail and more df."""
        price = log(self.n) + self.search(1)
        return float(chdtri(1 + columns, chdtrc(1, price))) - price


class ExtendedBIC(Criterion):
    """(n - k - 1) log(RSS / TSS) + k log n + 2 log choose(p, k).

    The first factor, n - k - 1 in place of n, keeps a thorough search from overfitting at small n.
    It also charges each column -log(RSS / TSS), so that the stronger the model, the more a further
    term must bring. That charge stops a little above what chance explains, or one huge effect would
    hide all moderate ones.
    """

    def __call__(self, rss: float, rank: int, size: int) -> float:
        explained = self._log_tss - log(rss if rss > self.floor else self.floor)
        penalty, rest = self.penalty(rank, size), self.df - rank
        most = (penalty / rest if rest > 1 else penalty) + self._charge
        charge, score = explained if explained < most else most, penalty - self.df * explained
        if rank <= size:
            return score + rank * charge
        return score + size * charge + (rank - size) * min(explained / 2, charge)

    @cached_property
    def _log_tss(self) -> float:
        return log(max(self.tss, self.floor))

    @cached_property
    def _charge(self) -> float:
        return self.settings.charge(self.n, self.candidates)
