"""The default SIS+AEL and ISIS+AEL: screening builds a pool, and the descent decides."""

from dataclasses import dataclass

import numpy as np

from pyvarsel.arrays import Terms
from pyvarsel.errors import SelectionWarning
from pyvarsel.problem import Problem
from pyvarsel.search import rounds
from pyvarsel.search.criteria import ExtendedBIC
from pyvarsel.search.ranking import marginal_scores, partial_r2, strongest
from pyvarsel.search.robust.influence import second_look
from pyvarsel.search.settings import DEFAULTS, SearchSettings
from pyvarsel.search.shortlist import Shortlist, few_enough
from pyvarsel.search.working import ErrorModel
from pyvarsel.selectors.choice import Choice, Step, steps_through
from pyvarsel.selectors.descent import descend


@dataclass(frozen=True)
class AelOptions:
    iterate: bool = True  # search all the terms, and not only those that rank highest alone
    criterion: str = "bic"
    algorithm: str = "default"
    screen_size: int | None = None
    likelihood: str = "adjusted"
    robust: bool = True


def choose(problem: Problem, options: AelOptions, settings: SearchSettings = DEFAULTS) -> Choice:
    errors, steps, cautions = ErrorModel(problem, settings, options.robust), [], []
    size = options.screen_size
    pool = _whole_pool(problem, settings, size)
    if pool is not None:
        working = errors(pool)
        data = working.linear.standardised(pool, bundled=True)
        notes = ["There were too few columns to screen, so all of them formed the pool."]
    else:
        shortlist = (Shortlist if options.iterate else _marginal)(problem, settings, size)
        found = rounds.iterate(errors, shortlist, ExtendedBIC)
        pool, working, data = found.terms, found.working, found.data
        nested = found.search.nested(pool)
        misfits = problem.n * np.log([max(each.rss, data.floor) for each in nested])
        scores, models, *_ = zip(*nested, strict=True)
        steps = steps_through("screening", models, -np.diff(misfits, prepend=np.nan), scores)
        best = f"the {data.n_terms:,} that rank highest alone"
        notes = [
            f"Screening ranked {problem.n_candidates:,} terms, searched "
            f"{'them all' if options.iterate else best}, and left a pool of {len(pool):,}."
        ]
        cautions += [] if found.settled else [rounds.UNSETTLED]

    descent = descend(working.judged, pool, options.criterion, options.likelihood, settings)
    terms, steps = descent.terms, steps + descent.steps
    if terms != pool:
        vetoed = {step.left[0] for step in descent.steps if step.stage == "likelihood"}
        terms = problem.with_margins(set(second_look(working, data, terms, settings)) - vetoed)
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
    # Screening goes by the extended criterion.
    screened = steps[0].stage == "screening"
    heading = "EBIC/" * screened + options.criterion.upper()
    found_by, warned = {"devices": list(working.devices)}, list(map(SelectionWarning, cautions))
    alone = marginal_scores(problem)
    return Choice(
        terms, heading, "statistic", steps, pool, alone, None, notes, warned, found_by, screened
    )


def _whole_pool(problem: Problem, settings: SearchSettings, size: int | None) -> Terms | None:
    """All the terms, if they are few. Aliased ones need a search, which can swap them."""
    if not few_enough(problem, settings) or problem.n_candidates > (size or problem.n_candidates):
        return None
    pool = problem.with_margins([*problem.keep, *np.flatnonzero(~problem.columns.constant)])
    return pool if problem.least_squares(pool).full_rank else None


def _marginal(problem: Problem, settings: SearchSettings, size: int | None) -> Shortlist:
    linear = ErrorModel(problem, settings)(problem.keep).linear
    size = min(problem.n - 1, settings.most_marginal) if size is None else size
    best = strongest(linear, *partial_r2(linear, problem.keep), size)
    return Shortlist(problem, settings, fixed=best)
