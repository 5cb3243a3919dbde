"""Drawing half-samples, and working on them in parallel."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pyvarsel import options
from pyvarsel.arrays import Indices
from pyvarsel.errors import DataError, LimitError, OptionError, collected, warn
from pyvarsel.problem import FEWEST_CLUSTERS, Problem
from pyvarsel.progress import progress

FEWEST_ROWS = 8
MOST_HALVES = 100_000


def halves(problem: Problem, count: int, seed: object) -> list[Indices]:
    """`count` half-samples of the sampling units, in disjoint pairs."""
    if count > MOST_HALVES:
        raise LimitError(f"at most {MOST_HALVES:,} half-samples are drawn; got {count:,}")
    clustered, kinds = problem.units is not None, problem.response.kinds()
    fewest, what = (2 * FEWEST_CLUSTERS, "clusters") if clustered else (FEWEST_ROWS, "rows")
    if problem.n_units < fewest:
        raise DataError(f"splitting in half needs at least {fewest} {what}; got {problem.n_units}")
    strata = np.zeros(problem.n_units, np.intp)
    np.maximum.at(strata, np.arange(problem.n) if problem.units is None else problem.units, kinds)
    if 0 < (rare := np.count_nonzero(strata)) < 4:
        usual = (
            f"{problem.response.y[kinds == 0][0] + 0:g}"
            if problem.response.has_intercept
            else "censored"
        )
        raise DataError(
            f"splitting in half needs at least 4 {what} whose response is not {usual}; got {rare}"
        )
    random = np.random.default_rng(options.whole("seed", seed))
    drawn = []
    for _ in range(-(-count // 2)):
        order = random.permutation(problem.n_units)[: problem.n_units // 2 * 2]
        order = order[np.argsort(strata[order], kind="stable")]
        drawn += [np.sort(order[::2]), np.sort(order[1::2])]
    return drawn[:count]


def run[T](
    task: Callable[..., T], jobs: Sequence[tuple[Any, ...]], label: str, n_jobs: Any
) -> list[T]:
    """`task` on each tuple of arguments, through joblib. Their warnings come back as one a kind."""
    from joblib import Parallel, delayed

    if n_jobs is not None and (n_jobs := options.whole("n_jobs", n_jobs, -1)) == 0:
        raise OptionError("n_jobs must be a positive number, or -1 for every core; got 0")
    done = Parallel(n_jobs)(delayed(_recorded)(task, *job) for job in progress(jobs, label))
    raised = [each for _, caught in done for each in caught]
    for kind, count in Counter(map(type, raised)).items():
        first = next(each for each in raised if type(each) is kind)
        warn(kind(f"{count:,} times in {len(jobs):,} {label}: {first}"))
    return [result for result, _ in done]


def _recorded[T](task: Callable[..., T], *job: Any) -> tuple[T, list[Warning]]:
    caught: list[Warning] = []
    token = collected.set(caught)
    try:
        return task(*job), caught
    finally:
        collected.reset(token)
