"""The search for a GLM: least squares on the working response proposes, the deviance decides."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import log

from pyvarsel.arrays import Terms
from pyvarsel.problem import Problem
from pyvarsel.responses.base import Response
from pyvarsel.search.criteria import Criterion
from pyvarsel.search.ranking import partial_r2, strongest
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
    response: Response

    def penalty(self, rank: int, size: int) -> float:
        """Its n counts the response's own observations: rows, events or trials."""
        penalty = super().penalty(rank, size) + size * log(self.response.size / self.n)
        return penalty * self.response.overshoot(rank)

    def __call__(self, rss: float, rank: int, size: int) -> float:
        rise, whole = rss - self.current, max(self.tss - self.current, self.floor)
        if rise > 0:
            rise += min(rise / whole, 1) ** 2 * max(self.gained - whole, 0)
        return rise - self.gained + self.penalty(rank, size)


class BinaryBIC(DevianceBIC):
    """The same with 2 k log p for the search on wide data, so that later terms are no cheaper.

    The deviance of binary data overshoots chi-squared in its far tail, the more so the better the
    model already separates the classes.
    """

    def search(self, size: int) -> float:
        wide = min(self.candidates / self.n, 1)
        return wide * size * super().search(1) + (1 - wide) * super().search(size)


def criterion(working: Working, current: Terms) -> Callable[..., Criterion]:
    problem = working.judged
    gained = problem.fit(problem.keep).deviance - problem.fit(current).deviance
    kind = BinaryBIC if problem.response.long_tailed_deviance else DevianceBIC
    rss = working.linear.least_squares(current).rss
    return partial(kind, current=rss, gained=gained, response=problem.response)


def best(working: Working, current: Terms, search: Search) -> Terms:
    """The best by true deviance among `current` and the search's close contenders."""
    problem, proposed = working.judged, search.terms(search.best)
    contenders = {current, problem.with_margins(current + proposed)}
    bound = search.best.score + search.settings.close
    contenders |= {each.terms for each in search.nested(proposed) if each.score < bound}

    start = problem.fit(current).eta

    def score(terms: Terms) -> float:
        rank = problem.width(terms) - problem.width(problem.keep)
        size = len(terms) - len(problem.keep)
        return problem.fit(terms, start).deviance + search.criterion.penalty(rank, size)

    allowed = (terms for terms in sorted(contenders) if len(terms) <= search.most_terms)
    return min(allowed, key=score)


def forward(problem: Problem, terms: Terms, criterion: Criterion) -> Terms:
    """The best model on a forward path from `terms`, by a criterion that needs no dispersion.

    At a model that lacks strong terms, their effects look like overdispersion and hide them.
    True overdispersion flatters noise terms, so the penalty is raised.
    """
    path, keep = dict[Terms, float](), problem.keep
    best, most = terms, problem.n_terms if problem.max_terms is None else problem.max_terms
    while terms not in path and len(terms) <= min(most, len(best) + criterion.settings.look_ahead):
        if 2 * problem.width(terms) > criterion.df:
            break
        fit = problem.fit(terms)
        rank, size = problem.width(terms) - problem.width(keep), len(terms) - len(keep)
        penalty = criterion.settings.forward_penalty * criterion.penalty(rank, size)
        path[terms] = (criterion.df - rank) * log(max(fit.deviance, 1e-9)) + penalty
        best, linear = min(path, key=path.__getitem__), problem.linearised(fit)
        shares, df, _ = partial_r2(linear, terms)
        terms = problem.with_margins([*terms, *strongest(linear, shares, df, 1)])
    return best
