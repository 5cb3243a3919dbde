"""The r² selector: the subset with the highest explained variation less a penalty, r² - f(k)."""

from dataclasses import dataclass
from functools import partial
from math import exp, log

import numpy as np

from pyvarsel.design.design import Design
from pyvarsel.design.steps import Choice, steps_through
from pyvarsel.screening import isis
from pyvarsel.screening.criteria import Criterion
from pyvarsel.screening.search import Rung
from pyvarsel.screening.shortlist import Shortlist, few_enough
from pyvarsel.screening.working import Errors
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
        P = self.penalty(rank, size * self.screening) - rank
        return unexplained * exp(min(P / max(self.df - rank, 1), 300))


def r2_choice(design: Design, penalty: float | None, covariance: Covariance) -> Choice:
    """Search by adjusted R². Another `covariance` then judges the models along the path."""
    variance = float(design.weights @ design.centred(design.y) ** 2) / (design.n - design.intercept)
    kind = partial(
        PenalisedR2, variance=variance, per_column=penalty, screening=not few_enough(design)
    )
    found = isis.iterate(Errors(design, robust=False), Shortlist(design), kind)
    criterion, forced = found.search.criterion, found.search.base.rank
    assert isinstance(criterion, PenalisedR2)
    sample = isinstance(covariance, str) and covariance in ("auto", "sample")

    def explained(rung: Rung) -> float:
        if sample:
            return 1 - float(criterion.unexplained(rung.rss, rung.rank - forced))
        columns = design.columns(rung.terms)
        return estimate(
            design.store.take(columns),
            design.y,
            covariance=restrict(covariance, columns),
            weights=design.weights,
            intercept=design.intercept,
        ).raw

    rungs = found.search.climb(found.terms)
    r2 = [explained(rung) for rung in rungs]
    penalised = [
        1
        - criterion.loss(max(1 - value, 0), rung.rank - forced, len(rung.terms) - len(design.keep))
        for value, rung in zip(r2, rungs, strict=True)
    ]
    terms = found.terms if sample else tuple(sorted(rungs[int(np.argmax(penalised))].terms))
    steps = steps_through("search", [rung.terms for rung in rungs], r2, penalised)
    details = {"r2": next(step.statistic for step in steps if step.size == len(terms))}
    cautions = () if found.settled else (isis.UNSETTLED,)
    return Choice(terms, tuple(steps), terms, (), cautions, details)
