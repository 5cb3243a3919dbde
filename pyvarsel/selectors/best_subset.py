"""The subset of a pool with the lowest W* + price * k."""

import math
from dataclasses import dataclass, replace

import numpy as np

from pyvarsel.arrays import Terms
from pyvarsel.likelihood.pool import Pool, allowed, profiles, subsets
from pyvarsel.linalg.absorbed import fitted
from pyvarsel.linalg.standardised import Standardised

ENUMERATED = 7  # the most optional terms whose subsets are all tried
BOUNDED = 21  # the most for branch and bound: the whole pool, up to n = 100
PROMISING = 3  # the additions, removals and swaps that a local search tries at each step
TIE = 1e-7


@dataclass(frozen=True)
class Minimum:
    terms: Terms
    statistic: float
    criterion: float
    search: str  # "enumeration", "branch and bound" or "local search"
    doubtful: bool  # the winner or a close rival did not converge


def minimum(pool: Pool, price: float) -> Minimum:
    """Search the subsets that hold `keep` and respect margins and `max_terms`."""
    search = _Search(pool, price)
    if len(search.optional) <= ENUMERATED:
        for subset, found in profiles(pool, subsets(pool.problem, pool.terms)):
            search.record(subset, found.statistic, found.converged)
        name = "enumeration"
    else:
        search.locally()  # a good first answer also makes the bounds bite
        name = "local search"
        if len(search.optional) <= BOUNDED:
            search.branch(pool.problem.keep, search.by_importance(), 0.0)
            name = "branch and bound"
    doubtful = search.lowest_unconverged <= search.best.criterion + price
    return replace(search.best, search=name, doubtful=doubtful)


class _Search:
    def __init__(self, pool: Pool, price: float) -> None:
        self.pool, self.price, self.problem = pool, price, pool.problem
        self.optional = [term for term in pool.terms if term not in self.problem.keep]
        self.best = Minimum(tuple(sorted(self.problem.keep)), math.inf, math.inf, "", False)
        self.lowest_unconverged = math.nan
        self.tried: set[Terms] = set()

    def cost(self, subset: Terms) -> float:
        return self.price * self.problem.width(subset)

    def record(self, subset: Terms, statistic: float, converged: bool) -> None:
        criterion = statistic + self.cost(subset)
        if not converged:
            self.lowest_unconverged = min(criterion, self.lowest_unconverged)
        if criterion < self.best.criterion - TIE:
            self.best = replace(self.best, terms=subset, statistic=statistic, criterion=criterion)

    def attempt(self, subset: Terms) -> None:
        """Record `subset` if it is allowed and could win."""
        subset = tuple(sorted(subset))
        hopeless = self.cost(subset) >= self.best.criterion
        if hopeless or subset in self.tried or not allowed(self.problem, subset):
            return
        self.tried.add(subset)
        free = self.pool.free(subset)
        found = self.pool.profile(free, rough=True)
        if found.statistic + self.cost(subset) < self.best.criterion + 1:
            found = self.pool.profile(free)
        self.record(subset, found.statistic, found.converged)

    def branch(self, inside: Terms, undecided: Terms, floor: float) -> None:
        """Search `inside` with every subset of `undecided`. None has a W* below `floor`.

        W* never falls when a term leaves, so the largest subset bounds all the others.
        """
        room = self.best.criterion - floor - self.cost(inside)
        if room <= 0:
            return
        if room <= self.price or not undecided or len(inside) == self.problem.max_terms:
            self.attempt(inside)
            return
        term, rest = undecided[0], undecided[1:]
        self.branch((*inside, term), rest, floor)
        if any(term in self.problem.requires.get(member, ()) for member in inside):
            return
        if rest:
            floor = max(
                floor, self.pool.profile(self.pool.free(inside + rest), rough=True).statistic
            )
        self.branch(inside, rest, floor)

    def by_importance(self) -> Terms:
        """The best subset's terms and then the others, each by the rise in W* without it."""

        def rank(term: int) -> tuple[bool, float]:
            free = self.pool.free(set(self.pool.terms) - {term})
            return term not in self.best.terms, -self.pool.profile(free, rough=True).statistic

        return tuple(sorted(self.optional, key=rank))

    def locally(self) -> None:
        """Start where least squares points, and make the moves that it finds most promising."""
        terms, keep = self.pool.terms, self.problem.keep
        data, kept = self._standardised(), [terms.index(term) for term in keep]

        def named(members: Terms) -> Terms:
            return tuple(terms[member] for member in members)

        self.attempt(keep)
        model = fitted(data, kept)
        path = [model]
        while len(model.members) != self.problem.max_terms:
            if np.isinf((rss := model.additions()[0]).min()):
                break
            model = model.add(int(((rss - model.rss) / data.widths).argmin()))
            path.append(model)
        with np.errstate(divide="ignore"):
            fits = self.problem.n * np.log([each.rss for each in path])
        scores = fits + [self.cost(named(each.members)) for each in path]
        for at in (*np.argsort(scores, kind="stable")[:PROMISING], *range(len(path))[:PROMISING]):
            self.attempt(named(path[at].members))

        start = None
        while start != self.best.terms:
            start = self.best.terms
            model = fitted(data, [terms.index(term) for term in start])
            leaving = [m for m in np.argsort(model.removals()[0]) if m in model.members]
            leaving = [member for member in leaving if member not in kept][:PROMISING]
            entering = [m for m in np.argsort(model.additions()[0]) if m not in model.members]
            for member in entering[:PROMISING]:
                self.attempt(self.problem.with_margins((*start, terms[member])))
            for member in leaving:
                smaller = model.drop(member)
                self.attempt(named(smaller.members))
                rss = smaller.additions()[0]
                rss[member] = np.inf
                if np.isfinite(rss.min()):
                    self.attempt(named((*smaller.members, int(rss.argmin()))))

    def _standardised(self) -> Standardised:
        """The pool for least squares; for a GLM, linearised at the fit of `keep`."""
        problem = self.problem
        if not problem.response.is_linear:
            problem = problem.linearised(problem.fit(problem.keep))
        return problem.standardised(self.pool.terms).compressed()
