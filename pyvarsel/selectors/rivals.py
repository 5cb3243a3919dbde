"""The left-out terms that could take a chosen term's place."""

import numpy as np

from pyvarsel.arrays import Indices, Terms
from pyvarsel.linalg.absorbed import fitted
from pyvarsel.search.evidence import Tests, evidence
from pyvarsel.search.settings import SearchSettings


def rivals(
    tests: Tests, among: Indices, which: Terms, settings: SearchSettings
) -> dict[int, Terms]:
    """For each of `which`, those `among` that have nearly its evidence in its place, best first."""
    problem, terms = tests.problem, tests.terms
    if not which or set(among.tolist()) <= set(terms):
        return dict.fromkeys(which, ())
    data = tests.linear.shortlist(np.append(among, np.array(terms, np.intp)))
    if data.requires:  # a rival takes just one place, so its margins must be in already
        data = tests.linear.standardised(data.terms)
    listed, data = data.terms, data.compressed()
    model = fitted(data, data.local(terms))
    (rss, change), (without, lost) = model.swaps(), model.removals()
    found: dict[int, Terms] = dict.fromkeys(which, ())
    for term in which:
        row = terms.index(term)
        member, floor = model.members[row], data.floor
        after, df = np.maximum(rss[row], floor), change[row] + lost[member]
        able = np.isfinite(after) & (df > 0)
        for t, margins in data.requires.items():
            able[t] &= member not in margins
        least = max(float(tests.wald[row]) - settings.rival, settings.rival_floor)
        after[~able] = without[member] + floor
        if tests.fit is None:
            rest = np.maximum(tests.residual_df - change[row], 1)
            statistic = (without[member] - after) * rest / after
        else:
            rest, statistic = np.full(len(df), tests.dispersion_df), without[member] - after
        near = np.flatnonzero(able & (statistic > least))  # evidence never exceeds its statistic
        if not len(near):
            continue
        paid = evidence(statistic[near], df[near], tests.dispersion_df if tests.fit else rest[near])
        order = np.argsort(-paid, kind="stable")
        found[term] = tuple(listed[near[order[paid[order] > least]]].tolist())
        if tests.fit is not None:  # the working response proposes, and the deviance decides
            others, least = terms[:row] + terms[row + 1 :], tests.of(term) - settings.rival
            exact = {
                t: Tests(problem, tuple(sorted((*others, t))), tests.dispersion_df, tests).of(t)
                for t in found[term][: settings.most_rivals]
            }
            found[term] = tuple(
                sorted(
                    (t for t in exact if exact[t] > max(least, settings.rival_floor)),
                    key=exact.__getitem__,
                    reverse=True,
                )
            )
    return found
