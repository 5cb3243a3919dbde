"""The left-out terms that could take a chosen term's place."""

import numpy as np

from pyvarsel.arrays import Indices, Terms
from pyvarsel.linalg.absorbed import fitted
from pyvarsel.search.evidence import Tests, paying
from pyvarsel.search.settings import SearchSettings


def rivals(
    tests: Tests, among: Indices, which: Terms, settings: SearchSettings
) -> dict[int, Terms]:
    """For each of `which`, those `among` that have nearly its evidence in its place, best first."""
    terms = tests.terms
    found: dict[int, Terms] = dict.fromkeys(which, ())
    if not which or (len(among) <= len(terms) and set(among.tolist()) <= set(terms)):
        return found
    data = tests.linear.shortlist(among, terms)
    if data.requires:  # a rival takes just one place, so its margins must be in already
        data = tests.linear.standardised(data.terms)
    listed, data = data.terms, data.compressed()
    model = fitted(data, data.local(terms))
    (rss, change), (rise, lost) = model.swaps(), model.losses
    for t, margins in data.requires.items():
        rss[[member in margins for member in model.members], t] = np.inf
    for term, at in zip(which, map(terms.index, which), strict=True):
        least = max(tests.wald[at] - settings.rival, settings.rival_floor)
        spare = tests.dispersion_df if tests.fit else tests.residual_df + lost.item(at)
        entries = model.rss + rise.item(at), rss[at], change[at] + lost[at]
        best = tuple(map(listed.item, paying(*entries, least, data.floor, spare, bool(tests.fit))))
        found[term] = _refitted(tests, at, best, settings) if tests.fit and best else best
    return found


def _refitted(tests: Tests, at: int, proposed: Terms, settings: SearchSettings) -> Terms:
    """Score tests order the proposed rivals. The deviance decides, until a few in a row fail."""
    problem, others = tests.problem, tests.terms[:at] + tests.terms[at + 1 :]
    least = max(tests.exact([at])[0] - settings.rival, settings.rival_floor)
    (smaller,), found, failures = tests.smaller([at]), dict[int, float](), 0
    if len(proposed) > settings.refitted and not smaller.separated:
        data = problem.linearised(smaller).shortlist(np.array(others + proposed))
        rss = fitted(data, data.local(others)).additions()[0][data.local(proposed)]
        proposed = tuple(np.take(proposed, rss.argsort(kind="stable")).tolist())
    for term in proposed[: settings.most_rivals]:
        fit = problem.fit(tuple(sorted((*others, term))), smaller.eta)
        if (paid := tests.between(fit, smaller)) > least:
            found[term], failures = paid, 0
        elif (failures := failures + 1) == settings.refitted:
            break
    return tuple(sorted(found, key=found.__getitem__, reverse=True))
