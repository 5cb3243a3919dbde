"""Iterated screening: rank every term, search the best few hundred, and repeat."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import count

from pyvarsel.design.design import Terms
from pyvarsel.design.families import GAUSSIAN
from pyvarsel.progress import progress
from pyvarsel.screening import glm
from pyvarsel.screening.criteria import Criterion
from pyvarsel.screening.influence import second_look, supported
from pyvarsel.screening.search import FEW_ROWS, Search
from pyvarsel.screening.shortlist import Shortlist
from pyvarsel.screening.space import Space
from pyvarsel.screening.working import Errors, Working

ROUNDS = 40
VENTURES = 8
MARGIN = 4  # what a venture takes off each term's price on the way out, and adds on the way back
UNSETTLED = f"Screening had not settled after {ROUNDS} rounds, so a better model may exist."


@dataclass(frozen=True)
class Round:
    """A search around one model, and the terms that it proposes."""

    start: Terms
    terms: Terms
    working: Working
    space: Space
    search: Search
    settled: bool = False


def iterate(errors: Errors, shortlist: Shortlist, kind: Callable[..., Criterion]) -> Round:
    """Go from model to model until one comes up again, then venture from other starts.

    Weights and pseudo-responses flatter the model to which they were fitted, so a venture counts
    only if it finds a new model whose terms pay with a margin.
    """
    rounds = _Rounds(errors, shortlist, kind)
    found = latest = rounds.settle(errors.design.keep)
    tried: list[Terms] = []
    while found.settled and len(tried) < VENTURES:
        starts = rounds.ventures(found, latest)
        start = next((s for s in starts if s not in tried and s not in rounds.seen), None)
        if start is None:
            break
        tried.append(start)
        latest = rounds.run(start, rival=found.terms)
        if (proposal := latest.search.priced(MARGIN)) not in rounds.seen:
            found = latest = rounds.settle(proposal)
    return replace(found, terms=found.search.space.first_of_twins(found.terms, errors.design.keep))


class _Rounds:
    def __init__(self, errors: Errors, shortlist: Shortlist, kind: Callable[..., Criterion]):
        self.errors, self.design, self.shortlist, self.kind = errors, errors.design, shortlist, kind
        self.seen: dict[Terms, Working] = {}
        self.checked: dict[Terms, Terms] = {}

    def run(self, current: Terms, rival: Terms = ()) -> Round:
        """Adapt to the errors at `current`, rank all terms given it, and search on from it."""
        working = self.errors(current)
        space = self.shortlist.space(working, current, rival)
        kind = self.kind if self.design.family == GAUSSIAN else glm.criterion(working, current)
        search = Search(working.linear, space, kind)
        if rival:
            search.meet(rival)
        search.around(current)
        return Round(current, self._best(working, current, search), working, space, search)

    def settle(self, terms: Terms) -> Round:
        """Run rounds until a model comes up again, and still does after it has been checked."""
        for _ in progress(count(), "Rounds of screening"):
            now = self.run(terms)
            self.seen[now.start], terms = now.working, now.terms
            if terms in self.seen and terms not in self.checked:
                self.checked[terms] = self._check(now)
            terms = self.checked.get(terms, terms)
            if terms in self.seen or len(self.seen) >= ROUNDS:
                break
        working = self.seen.get(terms, now.working)
        return replace(now, terms=terms, working=working, settled=terms in self.seen)

    def ventures(self, found: Round, latest: Round) -> Iterator[Terms]:
        """Models to start again from."""
        design = self.errors.plain
        if latest is found and self.errors.robust and found.working.devices and design.n < FEW_ROWS:
            # With few rows, the devices can fit a wrong model so well that it never moves.
            plain = Search(design, Space.read(design, found.space.terms, bundled=True), self.kind)
            plain.meet(found.terms)
            plain.widely()
            best = supported(design, plain.terms(plain.best), rows=2)
            if not set(best) <= set(found.terms):
                yield best
        # Beside several terms that all but paid, others may come to light.
        ahead = latest.search.priced(-MARGIN, most=len(latest.start) + design.n // 10)
        if len(ahead) >= len(found.terms) + 2:
            yield ahead

    def _check(self, now: Round) -> Terms:
        now.search.widely()
        terms = self._best(now.working, now.start, now.search)
        if self.errors.robust:
            terms = second_look(now.working, now.space, supported(now.working.linear, terms))
        return terms

    def _best(self, working: Working, current: Terms, search: Search) -> Terms:
        if self.design.family == GAUSSIAN:
            return search.terms(search.best)
        return glm.best(working, current, search)
