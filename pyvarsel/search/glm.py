"""The search for a GLM: least squares on the working response proposes, the deviance decides."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import log

from pyvarsel.arrays import Terms
from pyvarsel.search.criteria import Criterion, search_price
from pyvarsel.search.subsets import Search
from pyvarsel.search.working import Working


@dataclass(frozen=True)
class DevianceBIC(Criterion):
    """Deviance + k log n + 2 log choose(p, k), with the deviance read off the working RSS.

    Near the current model, the two move together. Towards the base the RSS rises too slowly (the
    Hauck-Donner effect), so its rise is bent to reach the base's true deviance.
    """

    current: float  # the current model's RSS
    gained: float  # how much lower its deviance is than the base's

    def __call__(self, rss: float, rank: int, size: int) -> float:
        rise, whole = rss - self.current, max(self.tss - self.current, self.floor)
        if rise > 0:
            rise += min(rise / whole, 1) ** 2 * max(self.gained - whole, 0)
        return rise - self.gained + self.penalty(rank, size)


class BinaryBIC(DevianceBIC):
    """The same with 2 k log p for the search, so that later terms get no discount.

    The deviance of binary data overshoots chi-squared in its far tail, the more so the better the
    model already separates the classes.
    """

    def penalty(self, rank: int, size: int) -> float:
        return rank * log(self.n) + size * search_price(self.candidates, 1)


def criterion(working: Working, current: Terms) -> Callable[..., Criterion]:
    problem = working.judged
    gained = problem.fit(problem.keep).deviance - problem.fit(current).deviance
    kind = BinaryBIC if problem.response.long_tailed_deviance else DevianceBIC
    return partial(kind, current=working.linear.least_squares(current).rss, gained=gained)


def best(working: Working, current: Terms, search: Search) -> Terms:
    """The best by true deviance among `current` and the search's close contenders."""
    problem, proposed = working.judged, search.terms(search.best)
    contenders = {current, problem.with_margins(current + proposed)}
    bound = search.best.score + search.settings.close
    contenders |= {each.terms for each in search.nested(proposed) if each.score < bound}

    def score(terms: Terms) -> float:
        rank, size = problem.width(terms), len(terms) - len(problem.keep)
        return problem.fit(terms).deviance + search.criterion.penalty(rank, size)

    allowed = (terms for terms in sorted(contenders) if len(terms) <= search.most_terms)
    return min(allowed, key=score)
