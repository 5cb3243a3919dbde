"""Iterated screening: rank every term, search the best few hundred, and repeat."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from pyvarsel.design.design import Terms
from pyvarsel.design.families import GAUSSIAN
from pyvarsel.screening.engine import Model
from pyvarsel.screening.criteria import GLMBIC, Criterion
from pyvarsel.screening.influence import second_look, supported
from pyvarsel.screening.search import Search
from pyvarsel.screening.shortlist import Shortlist
from pyvarsel.screening.space import Space
from pyvarsel.screening.working import Errors, Working, deviance

ROUNDS = 40
VENTURES = 8
LENIENCY = 4  # what a venture takes off each term's price
STRICT = 4
REACH = 10
UNSETTLED = f"Screening had not settled after {ROUNDS} rounds, so a better model may exist."


@dataclass(frozen=True)
class Screened:
    terms: Terms
    working: Working  # at `terms`
    space: Space  # the shortlist in which they were found
    search: Search
    rounds: int
    settled: bool


def iterate(errors: Errors, shortlist: Shortlist, kind: Callable[..., Criterion]) -> Screened:
    """Go from model to model until one comes up again.

    A round adapts to the errors at the current model, ranks all terms given it, and searches on.
    A model that comes up again is checked once, by a wide search and for influential rows.

    Then, if two or more further terms all but paid, a venture takes them as the current model:
    beside them, others may come to light. Weights and pseudo-responses that were fitted to a
    venture flatter its terms, so there only those that pay with a margin are passed on.
    """
    design = errors.design
    gaussian = design.family == GAUSSIAN
    seen: dict[Terms, Working] = {}
    checked: dict[Terms, Terms] = {}
    current, venturing, ventures = design.keep, False, 0
    while current not in seen and len(seen) < ROUNDS and ventures <= VENTURES:
        working = seen[current] = errors(current)
        space = shortlist.space(working, current)
        search = Search(working.linear, space, kind if gaussian else _glm_kind(working, current))
        search.around(current)
        if venturing:
            proposal = search.priced(STRICT)
        else:
            proposal = _best(working, current, search)
            if proposal in seen and proposal not in checked:
                search.widely()
                terms = _best(working, current, search)
                if errors.robust and gaussian:
                    terms = second_look(working, space, supported(working.linear, terms))
                checked[proposal] = terms
            proposal = checked.get(proposal, proposal)
            answer = proposal, seen.get(proposal, working), space, search
        last, current, venturing = current, proposal, proposal in seen
        if (
            venturing
            and len(ahead := search.priced(-LENIENCY, len(last) + design.n // REACH))
            >= len(proposal) + 2
        ):
            current, ventures = ahead, ventures + 1
    terms, working, space, search = answer
    named = space.first_of_twins(terms, design.keep)
    return Screened(named, working, space, search, len(seen), settled=terms in seen)


def _best(working: Working, current: Terms, search: Search) -> Terms:
    """The best model met. A GLM is only approximated, so its close contenders are fitted exactly."""
    design, best = working.judged, search.terms(search.best)
    if design.family == GAUSSIAN:
        return best
    close = [rung.terms for rung in search.climb(best) if rung.score < search.best.score + 12]
    contenders = {current, design.with_margins(current + best)}
    contenders.update(close)

    def score(terms: Terms) -> float:
        if len(terms) > search.most_terms:
            return np.inf
        rank = design.widths[list(terms)].sum()
        return deviance(design, terms) + search.criterion.penalty(
            rank, len(terms) - len(design.keep)
        )

    return min(sorted(contenders), key=score)


def _glm_kind(working: Working, current: Terms) -> Callable[..., Criterion]:
    design = working.judged
    gained = deviance(design, design.keep) - deviance(design, current)
    return partial(GLMBIC, current=Model.of(working.linear, current).rss, gained=gained)
