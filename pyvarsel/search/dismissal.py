"""Large factors that show no effect are dismissed before any fit has to carry them."""

from math import sqrt

from pyvarsel.arrays import Terms
from pyvarsel.search.evidence import Tests
from pyvarsel.search.ranking import normal_scores, partial_r2
from pyvarsel.search.working import ErrorModel, Working


def without_idle_factors(errors: ErrorModel, whole: Tests) -> tuple[Terms, Working]:
    """The terms of `whole` that remain, and their working problem.

    A large term remains if it shows in `whole`, which is least squares on all the terms, or in its
    score test beside those that remain. The first finds factors that matter only together.
    """
    problem, least = errors.problem, errors.settings.dismissal
    fewest = max(sqrt(errors.settings.dismissed_work / problem.n), 3)
    large = (
        at for at, term in enumerate(whole.terms) if problem.columns.widths.item(term) > fewest
    )
    idle = {whole.terms[at] for at in large if whole.wald[at] < least**2} - set(problem.keep)
    while True:
        terms = problem.with_margins(set(whole.terms) - idle)
        working = errors(terms, searching=False)
        if not (idle := idle - set(terms)):
            return terms, working
        shares, df, _ = partial_r2(working.linear, terms)
        scores = normal_scores(working.linear, shares, df)
        if not (shown := {term for term in idle if scores[term] > least}):
            return terms, working
        idle -= shown
