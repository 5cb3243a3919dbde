"""The default SIS+AEL and ISIS+AEL: screening builds a pool, and the descent decides."""

import numpy as np

from pyvarsel.design.design import Design, Terms
from pyvarsel.design.steps import Choice, Step, steps_through
from pyvarsel.likelihood.descent import descend
from pyvarsel.screening import isis
from pyvarsel.screening.criteria import ExtendedBIC
from pyvarsel.screening.engine import Model
from pyvarsel.screening.influence import second_look
from pyvarsel.screening.ranking import partial_r2, strongest
from pyvarsel.screening.shortlist import Shortlist, few_enough
from pyvarsel.screening.space import Space
from pyvarsel.screening.working import Errors

MOST_MARGINAL = 1000  # SIS keeps n - 1 terms, but by default no more than this


def default(
    design: Design,
    *,
    iterate: bool,
    criterion: str = "bic",
    screen_size: int | None = None,
    kind: str = "adjusted",
    robust: bool = True,
) -> Choice:
    """Search all the terms if `iterate`, and otherwise those that rank highest alone."""
    errors, steps, cautions = Errors(design, robust), [], []
    pool = _whole_pool(design, screen_size)
    if pool is not None:
        working = errors(pool)
        space = Space.read(working.linear, np.array(pool, dtype=np.intp), bundled=True)
        notes = ["There were too few columns to screen, so all of them formed the pool."]
    else:
        shortlist = Shortlist(design, screen_size) if iterate else _marginal(design, screen_size)
        found = isis.iterate(errors, shortlist, ExtendedBIC)
        pool, working, space = found.terms, found.working, found.space
        rungs = found.search.climb(pool)
        rises = -design.n * np.diff(
            np.log([max(r.rss, space.floor) for r in rungs]), prepend=np.nan
        )
        steps = steps_through(
            "screening", [r.terms for r in rungs], rises, [r.score for r in rungs]
        )
        searched = "them all" if iterate else f"the {space.n_terms:,} that rank highest alone"
        notes = [
            f"Screening ranked {design.n_candidates:,} terms, searched {searched}, "
            f"and left a pool of {len(pool):,}."
        ]
        cautions += [] if found.settled else [isis.UNSETTLED]

    descent = descend(working.judged, pool, criterion, kind)
    terms, steps = descent.terms, steps + descent.steps
    if terms != pool:
        vetoed = {step.left[0] for step in descent.steps if step.stage == "likelihood"}
        terms = design.with_margins(set(second_look(working, space, terms)) - vetoed)
    if added := tuple(term for term in terms if term not in descent.terms):
        steps.append(Step("second look", added, (), len(terms), np.nan, np.nan))
    if descent.unconverged:
        cautions.append(
            f"The likelihood did not converge for {descent.unconverged} of the terms, "
            "so the ordinary fit alone judged them."
        )
    used = " and ".join(working.devices)
    if used:
        notes.append(f"Robust devices that helped to choose the terms: {used}.")
    elif errors.robust:
        notes.append("No robust device was used: the residuals called for none, or were too few.")
    details = {"devices": list(working.devices)}
    return Choice(terms, tuple(steps), pool, tuple(notes), tuple(cautions), details)


def _whole_pool(design: Design, screen_size: int | None) -> Terms | None:
    """All the terms, if they are few. Aliased ones need a search, which can swap them."""
    if not few_enough(design) or design.n_candidates > (screen_size or design.n_candidates):
        return None
    pool = design.with_margins([*design.keep, *np.flatnonzero(~design.constant)])
    return pool if Model.of(design, pool).full_rank else None


def _marginal(design: Design, size: int | None) -> Shortlist:
    linear = Errors(design, robust=False)(design.keep).linear
    size = min(design.n - 1, MOST_MARGINAL) if size is None else size
    return Shortlist(design, fixed=strongest(linear, *partial_r2(linear, design.keep), size))
