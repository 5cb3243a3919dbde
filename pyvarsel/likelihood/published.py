"""SIS+AEL and ISIS+AEL as the thesis has them, with the pool's equations and an intercept."""

import math
from dataclasses import replace

import numpy as np

from pyvarsel.design.arrays import Vector
from pyvarsel.design.design import Design, Terms
from pyvarsel.design.regression import regress_on
from pyvarsel.design.steps import Choice, Step
from pyvarsel.errors import LimitError
from pyvarsel.likelihood.minimum import BOUNDED, Minimum, minimum
from pyvarsel.likelihood.profile import ceiling
from pyvarsel.likelihood.subsets import Pool, aliased, owners
from pyvarsel.screening.ranking import evidence, partial_r2

MOST_COLUMNS = 1000  # the default pool of 9,000 rows
ROUNDING = 1e-20  # a fit that leaves less than this share of the deviance is exact


def published(
    design: Design,
    *,
    iterate: bool,
    criterion: str = "bic",
    screen_size: int | None = None,
    kind: str = "adjusted",
) -> Choice:
    """Screen by correlation, and take the subset of the pool with the lowest EAIC or EBIC.

    With `iterate`, do so again on the residual and the remaining terms, until a round adds
    nothing or the union would leave no residual.
    """
    price = 2.0 if criterion == "aic" else math.log(design.n)
    size = int(design.n / math.log(design.n)) if screen_size is None else screen_size
    chosen = tuple(sorted(design.keep))
    pools: list[Terms] = []
    rounds: list[Minimum] = []
    steps: list[Step] = []
    spent = 0.0
    while True:
        fit = regress_on(design, chosen)
        if rounds and fit.deviance <= spent:
            break
        spent = spent or ROUNDING * fit.deviance
        pool = _screen(design, design.y - design.family.mean(fit.eta), chosen, size)
        if rounds:
            found = minimum(Pool(_remaining(design, chosen, pool, fit.eta), pool, kind), price)
        else:
            found = minimum(Pool(design, chosen + pool, kind), price)
        entered = tuple(term for term in found.terms if term not in chosen)
        if rounds and len(design.columns(chosen + entered)) + design.intercept >= design.n:
            break
        pools.append(tuple(sorted(chosen + pool)))
        rounds.append(found)
        chosen = tuple(sorted(chosen + entered))
        stage = f"round {len(rounds)}"
        steps.append(Step(stage, entered, (), len(chosen), found.statistic, found.criterion))
        if not (iterate and entered) or len(chosen) == design.max_terms:
            break
    notes = _notes(design, pools[0], rounds)
    return Choice(chosen, tuple(steps), pools[0], notes, _cautions(design.n, kind, rounds))


def _screen(design: Design, residual: Vector, chosen: Terms, size: int) -> Terms:
    """The terms most correlated with `residual`, with their margins, in at most `size` columns."""
    shares, df = partial_r2(design.working(residual), ())
    ranked = np.argsort(-evidence(design, shares, df), kind="stable")
    ranked = ranked[(design.n - 1) * np.sqrt(shares[ranked]) >= 0.001]
    room = design.n - 1 - design.intercept - len(design.columns(chosen))
    pool, used = dict.fromkeys(chosen), 0
    for term in ranked.tolist():
        new = [t for t in (*design.requires.get(term, ()), term) if t not in pool]
        width = int(design.widths[new].sum())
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
    useful = owners(design, pool)[~aliased(design.matrix(pool), design)]
    return tuple(term for term in design.with_margins(useful[useful >= 0]) if term not in chosen)


def _remaining(design: Design, chosen: Terms, pool: Terms, eta: Vector) -> Design:
    """The problem that `chosen` leaves. Its fit becomes the offset, so `y` acts as a residual."""
    requires = {
        term: tuple(margin for margin in design.requires[term] if margin not in chosen)
        for term in pool
        if term in design.requires
    }
    most = None if design.max_terms is None else design.max_terms - len(chosen)
    return replace(design, offset=eta, requires=requires, keep=(), max_terms=most)


def _notes(design: Design, pool: Terms, rounds: list[Minimum]) -> tuple[str, ...]:
    searches = " and ".join(dict.fromkeys(found.search for found in rounds))
    notes = [
        f"The published algorithm screened {design.n_terms:,} terms to a pool of {len(pool):,}, "
        f"and chose among its subsets by {searches}."
    ]
    if "local" in searches:
        notes.append(
            f"A pool of more than {BOUNDED} terms is searched locally, so a subset with a lower "
            "criterion may exist."
        )
    return tuple(notes)


def _cautions(n: int, kind: str, rounds: list[Minimum]) -> tuple[str, ...]:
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
    return tuple(cautions)
