"""SIS+AEL and ISIS+AEL as the thesis has them, with the pool's equations and an intercept."""

import math
from dataclasses import replace

import numpy as np

from pyvarsel.arrays import Terms, Vector
from pyvarsel.errors import LimitError, SelectionWarning
from pyvarsel.likelihood.pool import Pool, aliased, owners
from pyvarsel.likelihood.profile import ceiling
from pyvarsel.problem import Problem
from pyvarsel.search.ranking import marginal_scores, normal_scores, partial_r2
from pyvarsel.selectors.ael import AelOptions
from pyvarsel.selectors.best_subset import BOUNDED, Minimum, minimum
from pyvarsel.selectors.choice import Choice, Step

MOST_COLUMNS = 1000  # the default pool of 9,000 rows
ROUNDING = 1e-20  # a fit that leaves less than this share of the deviance is exact


def choose(problem: Problem, options: AelOptions) -> Choice:
    """Screen by correlation, and take the subset of the pool with the lowest EAIC or EBIC.

    With `iterate`, do so again on the residual and the remaining terms, until a round adds
    nothing or the union would leave no residual.
    """
    price = 2.0 if options.criterion == "aic" else math.log(problem.n)
    size = options.screen_size or int(problem.n / math.log(problem.n))
    chosen, kind = tuple(sorted(problem.keep)), options.likelihood
    pools: list[Terms] = []
    rounds: list[Minimum] = []
    steps: list[Step] = []
    spent = 0.0
    while True:
        fit = problem.fit(chosen)
        if rounds and fit.deviance <= spent:
            break
        spent = spent or ROUNDING * fit.deviance
        pool = _screen(problem, problem.response.residuals(fit.eta), chosen, size)
        if rounds:
            found = minimum(Pool(_remaining(problem, chosen, pool, fit.eta), pool, kind), price)
        else:
            found = minimum(Pool(problem, chosen + pool, kind), price)
        entered = tuple(term for term in found.terms if term not in chosen)
        if rounds and problem.width(chosen + entered) + problem.intercept >= problem.n:
            break
        pools.append(tuple(sorted(chosen + pool)))
        rounds.append(found)
        chosen = tuple(sorted(chosen + entered))
        stage = f"round {len(rounds)}"
        steps.append(Step(stage, entered, (), len(chosen), found.statistic, found.criterion))
        if not (options.iterate and entered) or len(chosen) == problem.max_terms:
            break
    notes, cautions = _notes(problem, pools[0], rounds), _cautions(problem.n, kind, rounds)
    heading, scores = f"E{options.criterion.upper()}", marginal_scores(problem)
    return Choice(
        chosen,
        heading,
        steps=steps,
        pool=pools[0],
        scores=scores,
        notes=notes,
        cautions=cautions,
        screened=problem.width(range(problem.n_terms)) > size,
    )


def _screen(problem: Problem, residual: Vector, chosen: Terms, size: int) -> Terms:
    """The terms most correlated with `residual`, with their margins, in at most `size` columns."""
    shares, df, _ = partial_r2(problem.linear(residual), ())
    ranked = np.argsort(-normal_scores(problem, shares, df), kind="stable")
    ranked = ranked[(problem.n - 1) * np.sqrt(shares[ranked]) >= 0.001]
    room = problem.n - 1 - problem.intercept - problem.width(chosen)
    pool, used = dict.fromkeys(chosen), 0
    for term in ranked.tolist():
        new = [t for t in (*problem.requires.get(term, ()), term) if t not in pool]
        width = int(problem.columns.widths[new].sum())
        if used + width <= (min(size, room) if used else room):
            pool, used = pool | dict.fromkeys(new), used + width
        if used >= min(size, room):
            break
    if used > MOST_COLUMNS:
        raise LimitError(
            f'algorithm="published" takes a pool of at most {MOST_COLUMNS:,} columns, and this one '
            f"has {used:,}; pass a smaller screen_size, or use the default algorithm"
        )
    # A term that stronger ones span is dropped.
    useful = owners(problem, pool)[~aliased(problem.matrix(pool), problem)]
    return tuple(term for term in problem.with_margins(useful[useful >= 0]) if term not in chosen)


def _remaining(problem: Problem, chosen: Terms, pool: Terms, eta: Vector) -> Problem:
    """The problem that `chosen` leaves. Its fit becomes the offset, so `y` acts as a residual."""
    requires = {
        term: tuple(margin for margin in problem.requires[term] if margin not in chosen)
        for term in pool
        if term in problem.requires
    }
    most = None if problem.max_terms is None else problem.max_terms - len(chosen)
    response = replace(problem.response, offset=eta)
    return replace(problem, response=response, requires=requires, keep=(), max_terms=most)


def _notes(problem: Problem, pool: Terms, rounds: list[Minimum]) -> tuple[str, ...]:
    searches = " and ".join(dict.fromkeys(found.search for found in rounds))
    notes = [
        f"The published algorithm screened {problem.n_terms:,} terms to a pool of {len(pool):,}, "
        f"and chose among its subsets by {searches}."
    ]
    if "local" in searches:
        notes.append(
            f"A pool of more than {BOUNDED} terms is searched locally, so a subset with a lower "
            "criterion may exist."
        )
    return tuple(notes)


def _cautions(n: int, kind: str, rounds: list[Minimum]) -> list[Warning]:
    cautions = []
    highest = max(found.statistic for found in rounds)
    if kind == "adjusted" and highest > ceiling(n) / 2:
        at = 1 + [found.statistic for found in rounds].index(highest)
        cautions.append(
            f"The best subset's statistic{f' in round {at}' if len(rounds) > 1 else ''}, "
            f"{highest:.1f}, is above half of its ceiling of {ceiling(n):.1f}, so the ceiling may "
            "have kept strong terms out. The default algorithm allows for the ceiling."
        )
    if highest == math.inf:
        cautions.append(
            'No allowed subset has a finite likelihood, so none was preferred; use "adjusted".'
        )
    if any(found.doubtful for found in rounds):
        cautions.append(
            "The likelihood did not converge for the best subset or a close rival, so the "
            "selection may not have the lowest criterion."
        )
    return list(map(SelectionWarning, cautions))
