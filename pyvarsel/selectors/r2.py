"""The r² selector: the subset with the highest explained variation less a penalty, r² - f(k)."""

from dataclasses import dataclass, replace
from functools import partial
from math import exp, log

import numpy as np

from pyvarsel.errors import SelectionWarning
from pyvarsel.matrices.dense import Dense
from pyvarsel.problem import Problem
from pyvarsel.search import rounds
from pyvarsel.search.criteria import Criterion
from pyvarsel.search.evidence import Tests
from pyvarsel.search.ranking import marginal_scores
from pyvarsel.search.settings import DEFAULTS
from pyvarsel.search.shortlist import Shortlist, few_enough
from pyvarsel.search.subsets import Subset
from pyvarsel.search.working import ErrorModel
from pyvarsel.selectors.choice import Choice, steps_through
from pyvarsel.selectors.rivals import rivals
from pyvarsel.variation.estimate import estimate
from pyvarsel.variation.spectrum import Covariance, restrict


@dataclass(frozen=True)
class PenalisedR2(Criterion):
    """n log(1 - r² + f(k)). With the sample covariance, r² is adjusted R², so RSS gives it.

    A noise column moves r² by about (1 - r²)(chi² - 1) / (n - k), so the automatic penalty scales
    with what is unexplained: f(k) = (1 - r²)(exp(P / (n - k - 1)) - 1), where
    P = k (log n - 1) + 2 log choose(p, k). The last part pays for screening, if there is any.
    """

    variance: float  # of the response
    per_column: float | None  # None for the automatic penalty
    screening: bool

    def __call__(self, rss: float, rank: int, size: int) -> float:
        return self.n * log(self.loss(self.unexplained(rss, rank), rank, size))

    def unexplained(self, rss: float, rank: int) -> float:
        """1 - r²."""
        return max(rss, self.floor) / max(self.df - rank, 1) / self.variance

    def loss(self, unexplained: float, rank: int, size: int) -> float:
        """1 - r² + f(k)."""
        if self.per_column is not None:
            return unexplained + self.per_column * rank
        P = self.penalty(rank, size) - rank - (0 if self.screening else self.search(size))
        return unexplained * exp(min(P / max(self.df - rank, 1), 300))


def choose(problem: Problem, penalty: float | None, covariance: Covariance) -> Choice:
    """Search by adjusted R². Another `covariance` then judges the models along the path."""
    X, y = problem.columns, problem.response.varying()
    variance = float(X.weights @ X.centred(y) ** 2) / (problem.n - problem.intercept)
    screening = not few_enough(problem, DEFAULTS)
    kind = partial(PenalisedR2, variance=variance, per_column=penalty, screening=screening)
    errors, shortlist = ErrorModel(problem, DEFAULTS), Shortlist(problem, DEFAULTS)
    found = rounds.iterate(errors, shortlist, kind)
    criterion, forced = found.search.criterion, found.search.base.rank
    assert isinstance(criterion, PenalisedR2)
    sample = isinstance(covariance, str) and covariance in ("auto", "sample")

    def explained(subset: Subset) -> float:
        if sample:
            return 1 - float(criterion.unexplained(subset.rss, subset.rank - forced))
        columns = X.of(subset.terms)
        some = replace(X, store=Dense(X.store.take(columns)), starts=np.arange(len(columns) + 1))
        return estimate(some, y, restrict(covariance, columns)).raw

    subsets = found.search.nested(found.terms)
    r2 = [explained(subset) for subset in subsets]
    sizes = [(each.rank - forced, len(each.terms) - len(problem.keep)) for each in subsets]
    penalised = [1 - criterion.loss(max(1 - r, 0), *k) for r, k in zip(r2, sizes, strict=True)]
    terms = found.terms if sample else tuple(sorted(subsets[int(np.argmax(penalised))].terms))
    steps = steps_through("search", [subset.terms for subset in subsets], r2, penalised)
    details = {"penalty": "auto" if penalty is None else penalty}
    details["r2"] = next(step.statistic for step in steps if step.size == len(terms))
    cautions = [] if found.settled else [SelectionWarning(rounds.UNSETTLED)]
    tests, free = Tests(errors.plain, terms), problem.removable(terms)
    among = np.append(found.data.terms, shortlist.stand_ins(problem, terms, DEFAULTS))
    return Choice(
        terms,
        "penalised r2",
        statistic="r2",
        steps=steps,
        pool=terms,
        scores=marginal_scores(problem),
        cautions=cautions,
        details=details,
        evidence={term: tests.of(term) for term in free},
        rivals=rivals(tests, among, free, DEFAULTS),
        screened=screening,
    )
