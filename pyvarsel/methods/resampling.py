"""Running a selector on many half-samples, for `stability` and `split_inference`."""

import inspect
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np

import pyvarsel
from pyvarsel import options
from pyvarsel.design.arrays import Indices
from pyvarsel.design.design import Design
from pyvarsel.errors import DataError, InputError, LimitError, OptionError, SelectionWarning
from pyvarsel.inputs.prepare import prepare
from pyvarsel.inputs.prepared import Prepared
from pyvarsel.progress import progress
from pyvarsel.results.selection import Selection

T = TypeVar("T")

SELECTORS = ("isis_ael", "sis_ael", "r2_select", "step", "lasso")
SHARED = ("keep", "weights", "offset", "family", "max_terms", "missing")
FEWEST_ROWS = 8
MOST_HALVES = 100_000


@dataclass(frozen=True)
class Problem:
    """A selector with its options, and the data, which is read only once."""

    selector: Callable[[Prepared], Any]
    prepared: Prepared

    @classmethod
    def of(cls, selector: Any, first: Any, data: Any, y: Any, given: dict[str, Any]) -> "Problem":
        if isinstance(selector, partial) and not selector.args:
            selector, given = selector.func, selector.keywords | given
        if not callable(selector):
            selector = getattr(pyvarsel, options.one_of("selector", selector, SELECTORS))
        own = {name: value for name, value in given.items() if name not in SHARED}
        shared = {name: value for name, value in given.items() if name in SHARED}
        return cls(_of_one_argument(selector, own), prepare(first, data, y, **shared))

    def select(self, rows: Indices) -> Selection:
        try:
            fit = self.selector(self.prepared.subsample(rows))
        except InputError as error:
            if isinstance(error, OptionError):
                raise
            raise type(error)(f"on a half-sample of {len(rows):,} rows: {error}") from None
        if not isinstance(fit, Selection):
            raise OptionError(f"selector must return a Selection; got {type(fit).__name__}")
        return fit


def _of_one_argument(selector: Callable[..., Any], own: dict[str, Any]) -> Callable[..., Any]:
    """The prepared data stands for the formula, so a second argument is None."""
    signature = inspect.signature(selector)
    try:
        signature.bind_partial(None, **own)
    except TypeError as error:
        raise OptionError(f"the selector {error}") from None
    try:
        signature.bind(None, **own)
    except TypeError:
        return lambda prepared: selector(prepared, None, **own)
    return partial(selector, **own)


def halves(design: Design, count: int, seed: object) -> list[Indices]:
    """`count` half-samples, in disjoint pairs.

    If one response fills half of the rows, as a binary one does, the other rows are shared out
    evenly, so that no half is constant.
    """
    if count > MOST_HALVES:
        raise LimitError(f"at most {MOST_HALVES:,} half-samples are drawn; got {count:,}")
    if design.n < FEWEST_ROWS:
        raise DataError(f"splitting in half needs at least {FEWEST_ROWS} rows; got {design.n}")
    values, counts = np.unique(design.y, return_counts=True)
    strata = (design.y != values[counts.argmax()]) & (2 * counts.max() >= design.n)
    if 0 < strata.sum() < 4:
        raise DataError(
            f"splitting in half needs at least 4 rows whose response is not "
            f"{values[counts.argmax()] + 0:g}; got {strata.sum()}"
        )
    random = np.random.default_rng(options.whole("seed", seed))
    drawn = []
    for _ in range(-(-count // 2)):
        order = random.permutation(design.n)[: design.n // 2 * 2]
        order = order[np.argsort(strata[order], kind="stable")]
        drawn += [np.sort(order[::2]), np.sort(order[1::2])]
    return drawn[:count]


def run(
    task: Callable[..., T], jobs: Sequence[tuple[Any, ...]], label: str, n_jobs: Any
) -> list[T]:
    """`task` on each tuple of arguments, through joblib. Their warnings come back as one a kind."""
    from joblib import Parallel, delayed

    if n_jobs is not None and (n_jobs := options.whole("n_jobs", n_jobs, -1)) == 0:
        raise OptionError("n_jobs must be a positive number, or -1 for every core; got 0")
    # Threads share the warning filters, so this outer catch restores them and takes any strays.
    with warnings.catch_warnings(record=True) as strays:
        done = Parallel(n_jobs)(delayed(_recorded)(task, *job) for job in progress(jobs, label))
    raised = [each for _, caught in done for each in caught]
    raised += [(stray.category, str(stray.message)) for stray in strays]
    for category, count in Counter(category for category, _ in raised).items():
        first = next(message for kind, message in raised if kind is category)
        warnings.warn(f"{count:,} times in {len(jobs):,} {label}: {first}", category, stacklevel=3)
    return [result for result, _ in done]


def _recorded(task: Callable[..., T], *job: Any) -> tuple[T, list[tuple[type[Warning], str]]]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", SelectionWarning)
        result = task(*job)
    return result, [(each.category, str(each.message)) for each in caught]
