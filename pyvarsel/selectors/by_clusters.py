"""The second look and the rivals, when the cluster jackknife has the last word."""

from pyvarsel.arrays import Terms
from pyvarsel.search.clusters import jackknife_evidence
from pyvarsel.search.evidence import Tests, evidence
from pyvarsel.search.ranking import partial_r2, strongest
from pyvarsel.search.settings import SearchSettings
from pyvarsel.search.working import ErrorModel, Working


def evidence_in_refit(errors: ErrorModel, terms: Terms) -> dict[int, float]:
    """Each term's evidence in the fit that is reported, by the ordinary and the clustered test."""
    working = errors.unwhitened(terms)
    assert working.clusters is not None
    found = jackknife_evidence(working.linear, working.clusters, terms)
    ordinary = Tests(working.linear, terms).wald
    return dict(zip(terms, map(min, found.tolist(), ordinary, strict=True), strict=True))


def second_look(errors: ErrorModel, price: float, terms: Terms) -> dict[int, float]:
    """A term that whitening hid, as it acts between clusters more than within them."""
    problem, working = errors.problem, errors.unwhitened(terms)
    shares, df, _ = partial_r2(working.linear, terms)
    found = {}
    for term in set(
        strongest(working.linear, shares, df, errors.settings.look_ahead).tolist()
    ) - set(terms):
        model = problem.with_margins([*terms, term])
        fits = problem.max_terms is None or len(model) <= problem.max_terms
        # The clustered test of a term too wide for the clusters is missing, and cannot admit it.
        judged = 2 * problem.width([term]) <= problem.n_units
        if fits and judged and evidence(shares[term] * working.linear.n, df[term]) > price / 2:
            found[term] = evidence_in_refit(errors, model)[term]
    best = max(found, key=found.__getitem__, default=None)
    return {} if best is None or found[best] < price else {best: found[best]}


def confirmed(
    rivals: dict[int, Terms], working: Working, terms: Terms, settings: SearchSettings
) -> dict[int, Terms]:
    """Those `rivals` that also have nearly a term's evidence by the jackknife."""
    clusters = working.clusters
    assert clusters is not None

    def paid(term: int, others: Terms) -> float:
        model = tuple(sorted((*others, term)))
        return jackknife_evidence(working.linear, clusters, model)[model.index(term)]

    found = dict(rivals)
    for term in filter(rivals.get, rivals):
        others = tuple(t for t in terms if t != term)
        least = max(paid(term, others) - settings.rival, settings.rival_floor)
        close = rivals[term][: settings.most_rivals]
        found[term] = tuple(rival for rival in close if paid(rival, others) >= least)
    return found
