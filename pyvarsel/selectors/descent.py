"""The descent: from the whole pool, remove the weakest term until each one left pays its price.

A term that pays by the ordinary test must then answer three objections, each of which is raised
only where the data give cause: that it rests on one row, that it only changes the spread of
skewed errors, and that it owes its evidence to errors of unequal variance. In clustered rows one
test stands for all three: the jackknife that leaves out a cluster at a time.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from math import sqrt
from operator import itemgetter

import numpy as np

from pyvarsel.arrays import Terms
from pyvarsel.likelihood.pool import Pool
from pyvarsel.likelihood.profile import ceiling
from pyvarsel.responses.joint import Joint
from pyvarsel.search.clusters import jackknife_evidence
from pyvarsel.search.evidence import Tests, evidence
from pyvarsel.search.robust.influence import Influence, influence_of
from pyvarsel.search.settings import SearchSettings
from pyvarsel.search.working import Working
from pyvarsel.selectors.choice import Step
from pyvarsel.selectors.prices import Prices


@dataclass
class Descent:
    working: Working
    prices: Prices
    likelihood: str
    settings: SearchSettings
    steps: list[Step] = field(default_factory=list)
    paid: dict[int, float] = field(default_factory=dict)  # by the terms that stayed
    unconverged: set[int] = field(default_factory=set)  # terms whose profile failed

    def run(
        self, pool: Terms, stage: str = "pool", entered: dict[int, float] | None = None
    ) -> Tests:
        """Descend from `pool`. Terms that `entered` on other evidence are not judged again."""
        problem, entered = self.working.judged, entered or {}
        most = len(pool) if problem.max_terms is None else problem.max_terms
        tests = Tests(problem, pool, self.working.dispersion_df)
        self._record(stage, tuple(entered), (), tests, min(entered.values(), default=np.nan))
        tests = self._by_f(tests, entered)
        while (smaller := self._by_wald(tests, entered)) is not tests:
            tests = smaller
        while True:
            price = self.prices(len(tests.terms) - len(problem.keep))
            verdicts = self._verdicts(tests, entered, np.inf if len(tests.terms) > most else price)
            self.paid = dict(entered)
            for stage, at, paid in verdicts:
                if (
                    paid < (self._price_by_clusters(tests) if stage == "clusters" else price)
                    or len(tests.terms) > most
                ):
                    left, tests = tests.terms[at], tests.without(at)
                    self._record(stage, (), (left,), tests, paid)
                    break
                self.paid[tests.terms[at]] = min(paid, self.paid.get(tests.terms[at], np.inf))
            else:
                return tests

    def _by_f(self, tests: Tests, entered: Collection[int]) -> Tests:
        """Single columns leave without a refit while even their F statistics fall short."""
        problem, model, spare = tests.problem, tests.model, tests.residual_df
        if tests.fit or model.rss <= model.data.floor or spare < 1:
            return tests
        held = list(map(tests.terms.index, {*problem.keep, *entered}))
        terms, rss = list(tests.terms), model.rss
        for _, at, raised in model.eliminations(held):
            statistic, rss = (raised / rss - 1) * spare, raised
            if statistic >= self.prices(len(terms) - len(problem.keep)):
                break
            terms.remove(left := tests.terms[at])
            paid, spare = evidence(statistic, 1, spare), spare + 1
            value = self._criterion(tests.misfit_at(rss), len(terms))
            self.steps.append(Step("descent", (), (left,), len(terms), paid, value))
        if len(terms) == len(tests.terms):
            return tests
        return Tests(problem, tuple(terms), tests.dispersion_df)

    def _by_wald(self, tests: Tests, entered: Collection[int]) -> Tests:
        """With many rows, a GLM's idle terms hardly move the fit, and leave on one refit.

        Wald statistics that add up to S move the linear predictor by the root of S / sum(w), in
        the mean. It may still move far in a few rows, so the refit must bear them out: each term
        must fall short even if given all the deviance that they missed.
        """
        problem, rough, path = tests.problem, tests, []
        if not (tests.fit and tests.is_regular):
            return tests
        if isinstance(problem.response, Joint) and not problem.columns.any_large(tests.terms):
            return tests  # its working problem is rough, and its refits are cheap
        most = tests.misfit + self.settings.wald_move**2 * tests.linear.response.weights.sum()
        while order := _weakest_first(rough, entered):
            at, price = order[0], self.prices(len(rough.terms) - len(problem.keep))
            rise, df = (each[at] for each in rough.model.losses)
            if rough.wald[at] > price / 2 or rough.misfit + rise > most:
                break
            left, paid, rough = rough.terms[at], rough.wald[at], rough.roughly_without(at)
            path.append((rough, left, paid, (rise, df, price)))
        while path:
            rough = path[-1][0]
            fit = problem.fit(rough.terms, tests.fit.eta)
            missed = max(fit.deviance - rough.misfit, 0)
            if all(
                evidence(rise + missed, df, tests.dispersion_df) < price
                for *_, (rise, df, price) in path
            ):
                tests = Tests(problem, rough.terms, tests.dispersion_df, fit)
                for each, left, paid, _ in path:
                    self._record("descent", (), (left,), tests if each is rough else each, paid)
                break
            del path[len(path) // 2 :]
        return tests

    def _price_by_clusters(self, tests: Tests) -> float:
        assert self.working.clusters is not None
        prices = replace(self.prices, n=int(self.working.clusters.max()) + 1, by_f_test=False)
        size = len(tests.terms) - len(tests.problem.keep)
        return min(prices(size), self.prices(size))

    def _verdicts(
        self, tests: Tests, entered: Collection[int], price: float
    ) -> Iterator[tuple[str, int, float]]:
        """Each term's evidence by each test that applies to it: the cheap and the weak first."""
        order = _weakest_first(tests, entered)
        if tests.fit is None:
            yield from (("descent", at, tests.wald[at]) for at in order)
        else:
            thin, rest = (
                [x for x in order if tests.is_thin(x)],
                [x for x in order if not tests.is_thin(x)],
            )
            few = len(order) if tests.fit.separated else self.settings.refitted
            for batch in filter(None, (thin, rest[:few], rest[few:])):
                pairs = zip(batch, tests.exact(batch), strict=True)
                yield from (("descent", *pair) for pair in sorted(pairs, key=itemgetter(1)))
        if not order or (tests.fit and tests.fit.separated):
            return
        if self.working.clusters is not None:
            robust = jackknife_evidence(tests.linear, self.working.clusters, tests.terms)
            yield from (("clusters", at, robust[at]) for at in sorted(order, key=robust.item))
        if self.working.clusters is not None or tests.problem.response.counted:
            return
        influence = influence_of(tests.linear, tests.terms)
        _, whole, without = influence.without_best_row
        for at in order:
            if sqrt(whole[at]) - sqrt(without[at]) > self.settings.influential:
                yield "one row", at, without_one_row(tests, influence, at, price)
        if self.working.unclipped is not None:
            for at in (at for at in order if tests.terms[at] in self.working.drivers):
                weighted = Tests(tests.problem.linear(self.working.unclipped), tests.terms)
                yield "spread", at, weighted.of(tests.terms[at])
        uneven = (at for at in order if influence.unevenness[at] > self.settings.uneven)
        doubted = (at for at in uneven if influence.sandwich_evidence(at) < price)
        work = tests.problem.n * tests.model.rank**2
        if work > self.settings.likelihood_work and tests.problem.columns.any_large(tests.terms):
            yield from (("sandwich", at, influence.sandwich_evidence(at)) for at in doubted)
        else:
            yield from self._by_likelihood(tests, doubted, price)

    def _by_likelihood(
        self, tests: Tests, places: Iterable[int], price: float
    ) -> Iterator[tuple[str, int, float]]:
        problem, pool = tests.problem, None
        for at in places:
            term, room = tests.terms[at], ceiling(problem.n) / 2
            if self.likelihood == "adjusted" and evidence(room, problem.width([term])) < price:
                continue  # so near its ceiling, W* cannot judge
            pool = pool or Pool(problem, tests.terms, self.likelihood)
            found = pool.profile(pool.owner != term, rough=True)
            if not found.converged:
                self.unconverged.add(term)
            elif found.df:
                yield "likelihood", at, evidence(found.statistic, found.df)

    def _record(self, stage: str, entered: Terms, left: Terms, tests: Tests, paid: float) -> None:
        value = self._criterion(tests.misfit, tests.model.rank)
        self.steps.append(Step(stage, entered, left, len(tests.terms), paid, value))

    def _criterion(self, misfit: float, rank: int) -> float:
        return misfit + self.prices.per_column * (rank + self.working.judged.intercept)


def _weakest_first(tests: Tests, entered: Collection[int]) -> list[int]:
    """The places of the terms that may leave. Of equals, the later comes first."""
    free = set(tests.problem.removable(tests.terms)).difference(entered)
    places = [at for at, term in enumerate(tests.terms) if term in free]
    return sorted(places, key=lambda at: (tests.wald[at], -at))


def without_one_row(tests: Tests, influence: Influence, at: int, price: float) -> float:
    """A term's evidence without its best row; infinite if that cannot decide.

    In a model that is near saturation every row is needed, and none can be spared for the test.
    And a row may only tell the term from a similar one: the others then show its effect alone.
    """
    (rows, _, without), problem, term = influence.without_best_row, tests.problem, tests.terms[at]
    if without[at] > 2 * price or 2 * influence.residual_df < problem.n:
        return np.inf
    rest = problem.subsample(
        np.delete(np.arange(problem.n), rows[at] // problem.response.predictors)
    )
    if tests.fit is None and influence.leverage[rows[at]] < 1 - 1e-6:
        paid, shared = without[at], True
    else:
        among = Tests(rest, tests.terms, tests.dispersion_df)
        paid, shared = among.of(term), among.model.rank == tests.model.rank
    if shared:  # the row has no coefficient to itself
        alone = Tests(rest, problem.with_margins([*problem.keep, term]), tests.dispersion_df)
        if alone.of(term) >= price:
            return np.inf
    return paid
