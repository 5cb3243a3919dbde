"""The default SIS+AEL and ISIS+AEL: screening builds a pool, and the descent decides."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pyvarsel.arrays import Indices, Terms, distinct
from pyvarsel.errors import SelectionWarning
from pyvarsel.problem import Problem
from pyvarsel.search import rounds
from pyvarsel.search.criteria import ExtendedBIC
from pyvarsel.search.dismissal import without_idle_factors
from pyvarsel.search.evidence import Tests, evidence, ordinary
from pyvarsel.search.ranking import marginal_scores, partial_r2, strongest
from pyvarsel.search.settings import DEFAULTS, SearchSettings
from pyvarsel.search.shortlist import Shortlist, few_enough
from pyvarsel.search.working import ErrorModel, Working
from pyvarsel.selectors import by_clusters
from pyvarsel.selectors.choice import Choice, Step, steps_through
from pyvarsel.selectors.descent import Descent
from pyvarsel.selectors.prices import Prices
from pyvarsel.selectors.rivals import rivals
from pyvarsel.selectors.second_look import SecondLook

_NOT_THE_MEAN = (
    "The errors depend on the columns, so a robust fit does not estimate the mean, and least "
    "squares alone chose the terms."
)
_BETWEEN = (
    "Effects within clusters differ from those between them, so the ordinary fit, which mixes the "
    "two, judged the pool. For effects within clusters, keep their factor in the model."
)
_WITHIN = (
    "Whitening compares rows within clusters, and so shows effects that the ordinary fit, and its "
    "standard errors, do not. To estimate those effects, keep the clusters' factor in the model."
)
_UNCONVERGED = (
    "The likelihood did not converge for {} of the terms, so the ordinary fit judged them."
)


@dataclass(frozen=True)
class AelOptions:
    iterate: bool = True  # search all the terms, and not only those that rank highest alone
    criterion: str = "bic"
    algorithm: str = "default"
    screen_size: int | None = None
    likelihood: str = "adjusted"
    robust: bool = True


class _Pool(NamedTuple):
    terms: Terms
    working: Working
    among: Indices  # the terms that came near the pool
    note: str
    steps: tuple[Step, ...] = ()
    settled: bool = True


def choose(problem: Problem, options: AelOptions, settings: SearchSettings = DEFAULTS) -> Choice:
    errors = ErrorModel(problem, settings, options.robust)
    pool = _whole(errors, options) or _screened(errors, options)
    if not errors.follows_mean(pool.working, pool.terms):
        if problem.units is None:
            choice = choose(problem, replace(options, robust=False), settings)
            return replace(choice, notes=[*choice.notes, _NOT_THE_MEAN])
        pool = pool._replace(working=errors.unwhitened(pool.terms), note=f"{pool.note} {_BETWEEN}")

    descent = Descent(
        pool.working, Prices.of(problem, options.criterion, settings), options.likelihood, settings
    )
    tests, added = descent.run(pool.terms), dict[int, float]()
    price, clustered = descent.prices.second_look, problem.units is not None
    look: Callable[[Terms], dict[int, float]] = (
        partial(by_clusters.second_look, errors, price)
        if clustered
        else SecondLook(errors.plain, pool.working, pool.among, price, settings)
    )
    while settings.second_look and not problem.response.counted and (found := look(tests.terms)):
        added |= found
        tests = descent.run(problem.with_margins([*tests.terms, *found]), "second look", added)

    terms, paid, devices = tests.terms, descent.paid, pool.working.devices
    own = tuple(sorted(paid.keys() - added.keys()))
    stand_ins, notes, disputed = rivals(tests, pool.among, own, settings), [pool.note], []
    if clustered:
        stand_ins = by_clusters.confirmed(stand_ins, pool.working, terms, settings)
        shown = by_clusters.evidence_in_refit(errors, terms) if devices and own else {}
        notes += [_WITHIN] * any(shown.get(term, np.inf) < settings.disputed for term in own)
    elif added:
        plain = ordinary(errors.plain, terms)
        late = tuple(term for term in problem.removable(terms) if term in added)
        stand_ins |= rivals(plain, pool.among, late, settings)
    if devices and not clustered:
        plain = ordinary(errors.plain, terms)
        disputed = [term for term in own if plain.of(term) < settings.disputed]
        enough = settings.overwhelming * price
        for term in (term for term in own if plain.of(term) < enough):
            paid[term] = min(paid[term], _unflattered(errors, pool, terms, term))
    if devices:
        notes.append(f"The choice allowed for the errors by {' and '.join(devices)}.")
    cautions = [] if pool.settled else [rounds.UNSETTLED]
    if descent.unconverged:
        cautions.append(_UNCONVERGED.format(len(descent.unconverged)))
    return Choice(
        terms,
        options.criterion.upper(),
        steps=[*pool.steps, *descent.steps],
        pool=pool.terms,
        scores=marginal_scores(problem),
        notes=notes,
        cautions=list(map(SelectionWarning, cautions)),
        details={"devices": list(devices)},
        evidence=paid,
        rivals=stand_ins,
        disputed=tuple(disputed),
        screened=bool(pool.steps),
    )


def _unflattered(errors: ErrorModel, pool: _Pool, terms: Terms, term: int) -> float:
    """A term's evidence by weights and pseudo-responses that were fitted without it.

    They flatter the terms with which they were fitted, and can make even noise look certain.
    """
    working = errors(tuple(other for other in terms if other != term), searching=bool(pool.steps))
    return Tests(working.judged, terms, working.dispersion_df).of(term)


def _whole(errors: ErrorModel, options: AelOptions) -> _Pool | None:
    """All the terms, if they are few. If one is aliased, a search must choose which goes."""
    problem = errors.problem
    if not few_enough(problem, errors.settings) or problem.n_candidates > (
        options.screen_size or np.inf
    ):
        return None
    terms = problem.with_margins(
        [*problem.keep, *(~problem.columns.constant).nonzero()[0].tolist()]
    )
    response = problem.response
    linear = errors.plain if response.is_linear else problem.linear(response.varying())
    if not (whole := Tests(linear, terms)).identified:
        return None
    terms, working = without_idle_factors(errors, whole)
    note = "There were too few terms to screen, so all of them formed the pool."
    if idle := len(whole.terms) - len(terms):
        note += f" Large factors with no sign of an effect were dismissed first: {idle}."
    return _Pool(terms, working, np.array(terms, np.intp), note)


def _screened(errors: ErrorModel, options: AelOptions) -> _Pool:
    problem, settings = errors.problem, errors.settings
    shortlist = (Shortlist if options.iterate else _marginal)(
        problem, settings, options.screen_size
    )
    found = rounds.iterate(errors, shortlist, ExtendedBIC)
    scores, models, rss, ranks = zip(*found.search.nested(found.terms), strict=True)
    left = [max(each, found.data.floor) for each in rss]
    df = found.working.linear.n - found.working.linear.intercept
    paid = [
        evidence((before / after - 1) * (df - rank), rank - fewer, df - rank)
        for (before, after), (fewer, rank) in zip(pairwise(left), pairwise(ranks), strict=True)
    ]
    steps = steps_through("screening", models, [np.nan, *paid], scores)
    searched = (
        "them all" if options.iterate else f"the {found.data.n_terms:,} that rank highest alone"
    )
    note = (
        f"Screening ranked {problem.n_candidates:,} terms, searched {searched}, "
        f"and left a pool of {len(found.terms):,}."
    )
    among = distinct(
        np.append(found.data.terms, shortlist.stand_ins(problem, found.terms, settings))
    )
    return _Pool(found.terms, found.working, among, note, tuple(steps), found.settled)


def _marginal(problem: Problem, settings: SearchSettings, size: int | None) -> Shortlist:
    linear = ErrorModel(problem, settings)(problem.keep).linear
    size = min(problem.n - 1, settings.most_marginal) if size is None else size
    best = strongest(linear, *partial_r2(linear, problem.keep)[:2], size)
    return Shortlist(problem, settings, fixed=best)
