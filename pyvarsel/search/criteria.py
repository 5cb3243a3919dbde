"""What a model must pay to be chosen after a search. Lower is better, on the scale of deviance."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from math import lgamma, log

from pyvarsel.search.settings import SearchSettings


def search_price(candidates: int, size: int) -> float:
    """What the `size`-th term pays for having been picked from so many: 2 log((p - j + 1) / j)."""
    return 2 * log(max((candidates - size + 1) / size, 1))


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
        """k log n + 2 log choose(p, size): the search prices added up, so level past p / 2."""
        p, j = self.candidates, min(size, self.candidates // 2)
        return rank * log(self.n) + 2 * (lgamma(p + 1) - lgamma(j + 1) - lgamma(p - j + 1))


class ExtendedBIC(Criterion):
    """(n - k - 1) log(RSS / TSS) + k log n + 2 log choose(p, k).

    The first factor, n - k - 1 in place of n, keeps a thorough search from overfitting at small n.
    It also charges each column -log(RSS / TSS), so that the stronger the model, the more a further
    term must bring. That charge stops a little above what chance explains, or one huge effect would
    hide all moderate ones.
    """

    def __call__(self, rss: float, rank: int, size: int) -> float:
        explained = log(max(self.tss, self.floor)) - log(max(rss, self.floor))
        penalty = self.penalty(rank, size)
        chance = penalty / max(self.df - rank, 1)
        charge = min(explained, chance + self.settings.df_charge)
        return penalty - self.df * explained + rank * charge
