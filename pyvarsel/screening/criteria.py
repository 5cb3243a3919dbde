"""What a model must pay to be chosen after a search. Lower is better, on the scale of deviance."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pyvarsel.design.arrays import Vector


def search_price(candidates: int, size: Any) -> Any:
    """What the `size`-th term pays for having been picked from so many: 2 log((p - j + 1) / j).

    Up to half of the candidates, these add up to 2 log choose(p, size).
    """
    return 2 * np.log(np.maximum((candidates - size + 1) / size, 1))


@dataclass(frozen=True)
class Criterion(ABC):
    """A score for models that extend a base: the intercept and the terms forced in."""

    n: int
    df: int  # the base's residual degrees of freedom
    tss: float  # the base's residual sum of squares
    floor: float  # an RSS below this is an exact fit
    candidates: int  # the terms that the search could choose from

    @abstractmethod
    def __call__(self, rss: Any, rank: Any, size: Any) -> Any:
        """Score models with this RSS, which add `size` terms of total `rank` to the base."""

    def penalty(self, rank: Any, size: Any) -> Any:
        """k log n + 2 log choose(p, size)."""
        return rank * np.log(self.n) + self._searching[size]

    @cached_property
    def _searching(self) -> Vector:
        sizes = np.arange(1, min(self.candidates, self.n) + 2)
        return np.concatenate([[0], search_price(self.candidates, sizes).cumsum()])


class ExtendedBIC(Criterion):
    """(n - k - 1) log(RSS / TSS) + k log n + 2 log choose(p, k).

    The first factor, n - k - 1 in place of n, keeps a thorough search from overfitting at small n.
    It also charges each column -log(RSS / TSS), so that the stronger the model, the more a further
    term must bring. That charge stops at 3 above what chance explains, or one huge effect would
    hide all moderate ones.
    """

    def __call__(self, rss: Any, rank: Any, size: Any) -> Any:
        explained = np.log(max(self.tss, self.floor)) - np.log(np.maximum(rss, self.floor))
        penalty = self.penalty(rank, size)
        chance = penalty / np.maximum(self.df - rank, 1e-9)
        return penalty - self.df * explained + rank * np.minimum(abs(explained), chance + 3)


class QuasiBIC(Criterion):
    """Deviance + k log n + 2 log choose(p, k), for a GLM's working response or its deviance."""

    def __call__(self, rss: Any, rank: Any, size: Any) -> Any:
        return rss - self.tss + self.penalty(rank, size)
