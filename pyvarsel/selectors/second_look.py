"""The second look: no term is left out that is strong for the mean of the response itself.

Weights and pseudo-responses follow the bulk of the rows, and can hide such a term: a rare column
with a large effect, for one, since its rows look like outliers.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from pyvarsel.arrays import Indices, Terms
from pyvarsel.problem import Problem
from pyvarsel.search.criteria import ExtendedBIC
from pyvarsel.search.evidence import ordinary, paying
from pyvarsel.search.robust.influence import influence_of
from pyvarsel.search.settings import SearchSettings
from pyvarsel.search.subsets import Search
from pyvarsel.search.working import Working
from pyvarsel.selectors.descent import without_one_row


@dataclass(frozen=True)
class SecondLook:
    problem: Problem  # with no offset if it is linear
    working: Working  # on which the terms were chosen
    among: Indices
    price: float
    settings: SearchSettings

    def __call__(self, terms: Terms) -> dict[int, float]:
        """Terms that pay beside `terms` by the ordinary and the sandwich test, with the lesser."""
        most = self.problem.max_terms
        if len(self.among) <= len(terms) and set(self.among.tolist()) <= set(terms):
            return {}
        tried = set[Terms]()
        for model in map(self.problem.with_margins, self._larger(terms)):
            allowed = model not in tried and (most is None or len(model) <= most)
            if allowed and (found := self._paying(model, terms)):
                return found
            tried.add(model)
        return {}

    def _larger(self, terms: Terms) -> Iterator[Terms]:
        """The promising models that hold `terms`: with one more, and then the best of any size."""
        problem = self.problem
        linear = problem if problem.response.is_linear else problem.linearised(problem.fit(terms))
        data = linear.shortlist(self.among, terms)
        search = Search(linear, data, ExtendedBIC, self.settings, forced=terms)
        (rss, df), spare, floor = search.base.additions(), search.criterion.df, search.data.floor
        least = self.price / (1 if problem.response.is_linear else 2)  # a score test may understate
        alone = paying(search.base.rss, rss, df, least, floor, spare)
        for at in islice((at for at in alone if df[at] < spare), self.settings.look_ahead):
            yield (*terms, data.terms.item(at))
        if self.working.devices and data.n_terms > len(terms) + 1 and search.most_f() > least:
            if search.needs_paths:
                search.around(terms)
            search.from_all()
            yield search.terms(search.best)

    def _paying(self, model: Terms, old: Terms) -> dict[int, float]:
        if not (new := [term for term in self.problem.removable(model) if term not in old]):
            return {}
        tests, found = ordinary(self.problem, model), dict[int, float]()
        if not (new := [term for term in new if tests.of(term) >= self.price]):
            return found
        influence, response = influence_of(tests.linear, model), self.problem.response
        for term in new:
            at, paid = model.index(term), tests.of(term)
            if response.is_linear:  # a fit can hide from the sandwich which rows are noisy
                weights = self.working.judged.response.weights
                paid /= influence.inflation(at, response.weights / weights)
            if (
                paid >= self.price
                and (paid := min(paid, influence.sandwich_evidence(at))) >= self.price
                and without_one_row(tests, influence, at, self.price) >= self.price
            ):
                found[term] = paid
        return found
