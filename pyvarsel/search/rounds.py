"""Iterated screening: rank every term, search the best few hundred, and repeat."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import count
from math import isfinite, log

from pyvarsel.arrays import Terms
from pyvarsel.linalg.standardised import Standardised
from pyvarsel.problem import Problem
from pyvarsel.progress import progress
from pyvarsel.search import glm
from pyvarsel.search.criteria import Criterion
from pyvarsel.search.robust.influence import supported
from pyvarsel.search.shortlist import Shortlist
from pyvarsel.search.subsets import Search
from pyvarsel.search.working import ErrorModel, Working

UNSETTLED = "Screening had not settled within its limit of rounds, so a better model may exist."


@dataclass(frozen=True)
class Round:
    """A search around one model, and the terms that it proposes."""

    start: Terms
    terms: Terms
    working: Working
    data: Standardised
    search: Search
    settled: bool = False


def iterate(errors: ErrorModel, shortlist: Shortlist, kind: Callable[..., Criterion]) -> Round:
    """Go from model to model until one comes up again, then try to beat it.

    The beam that tries is widened only if it has found nothing decisive, and to the widest only if
    it has found nothing at all, or has shown that chance outranks better terms here.
    """
    rounds, problem = _Rounds(errors, shortlist, kind), errors.problem
    found = rounds.run(problem.keep)
    first, modest, widest = errors.settings.beam_widths(problem.n_units, problem.response.is_linear)
    found = rounds.challenge(found, first)
    if found.settled and not found.search.decisive and first < widest:
        outranked = any(set(after) - set(before) for before, after in rounds.checked.items())
        found = rounds.challenge(
            found, widest if outranked or found.terms == problem.keep else modest
        )
    terms = found.search.data.first_of_twins(found.terms, problem.keep)
    return replace(found, terms=terms, working=rounds.seen.get(found.terms, found.working))


class _Rounds:
    def __init__(self, errors: ErrorModel, shortlist: Shortlist, kind: Callable[..., Criterion]):
        self.errors, self.shortlist, self.kind = errors, shortlist, kind
        self.problem, self.settings = errors.problem, errors.settings
        self.seen: dict[Terms, Working] = {}
        self.tried: list[Terms] = []
        self.checked: dict[Terms, Terms] = {}
        self.plain: Search | None = None
        self.width, self.plain_searched = self.settings.beam, False

    def challenge(self, found: Round, width: int) -> Round:
        """Settle and restart, checking each model by a beam of this width.

        A robust fit that does not estimate the mean will be set aside, so it is not restarted.
        """
        self.width, self.plain_searched, self.checked = width, False, {}
        found, errors = self.settle(found), self.errors
        working = self.seen.get(found.terms, found.working)
        if errors.robust and not errors.follows_mean(working, found.terms):
            return found
        return self.restart(found)

    def run(self, current: Terms, rival: Terms = ()) -> Round:
        """Adapt to the errors at `current`, rank all terms given it, and search on from it."""
        working = self.errors(current)
        data = self.shortlist.read(working, current, rival)
        kind = self.kind if working.judged.response.is_linear else glm.criterion(working, current)
        search = self._search(working.linear, data, kind)
        if rival:
            search.meet(rival)
        search.around(current)
        return Round(current, self._best(working, current, search), working, data, search)

    def settle(self, now: Round) -> Round:
        """Run rounds until a model comes up again, and still does after it has been checked."""
        for _ in progress(count(), "Rounds of screening"):
            self.seen[now.start], terms = now.working, now.terms
            if terms in self.seen and terms not in self.checked:
                self.checked[terms] = self._check(now)
            terms = self.checked.get(terms, terms)
            if terms in self.seen or len(self.seen) >= self.settings.rounds:
                break
            now = self.run(terms)
        return replace(now, terms=terms, settled=terms in self.seen)

    def restart(self, found: Round) -> Round:
        """Start again from other models.

        Weights and pseudo-responses flatter the model to which they were fitted, so a restart
        counts only if it finds a new model whose terms pay with a margin.
        """
        latest = found
        while found.settled and len(self.tried) < self.settings.restarts:
            starts = self._starts(found, latest)
            start = next((s for s in starts if s not in self.tried and s not in self.seen), None)
            if start is None:
                break
            self.tried.append(start)
            latest = self.run(start, rival=found.terms)
            if (proposal := latest.search.priced(self.settings.restart_margin)) not in self.seen:
                same = proposal == start == latest.terms
                found = latest = self.settle(latest if same else self.run(proposal))
        return found

    def _starts(self, found: Round, latest: Round) -> Iterator[Terms]:
        problem, settings = self.errors.plain, self.settings
        working = self.seen[found.terms]
        if latest is found and isfinite(working.dispersion_df):
            yield glm.forward(self.errors.problem, found.terms, found.search.criterion)
        few = problem.n_units < settings.few_rows
        if self.errors.robust and working.devices and few and not self.plain_searched:
            # With few rows, the devices can fit a wrong model so well that it never moves.
            self.plain_searched = True
            data = problem.shortlist(found.data.terms)
            plain = self._search(problem, data, self.kind)
            plain.meet(found.terms)
            plain.widely(self.width)
            best = self._supported(problem, plain.terms(plain.best), log(problem.n_units))
            if not set(best) <= set(found.terms):
                yield best
        # Beside several terms that all but paid, others may come to light.
        most = len(latest.start) + problem.n // 10
        ahead = latest.search.priced(-settings.restart_margin, most)
        if len(ahead) >= len(found.terms) + 2:
            yield ahead

    def _search(
        self, linear: Problem, data: Standardised, kind: Callable[..., Criterion]
    ) -> Search:
        """Plain least squares on the same terms as before goes on with the same search."""
        if linear is not self.errors.plain:
            return Search(linear, data, kind, self.settings)
        if self.plain is None or self.plain.data.terms.tobytes() != data.terms.tobytes():
            self.plain = Search(linear, data, kind, self.settings)
        return self.plain

    def _check(self, now: Round) -> Terms:
        now.search.widely(self.width)
        terms = self._best(now.working, now.start, now.search)
        return self._supported(now.working.linear, terms)

    def _supported(self, problem: Problem, terms: Terms, extra: float = 0) -> Terms:
        if not (self.errors.robust and self.settings.single_rows):
            return terms
        size = len(terms) - len(problem.keep)
        return supported(
            problem, terms, extra + self.settings.search_price(problem.n_candidates, size)
        )

    def _best(self, working: Working, current: Terms, search: Search) -> Terms:
        if working.judged.response.is_linear:
            return search.terms(search.best)
        return glm.best(working, current, search)
