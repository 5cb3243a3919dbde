"""The selector that is given to `stability` and `split_inference`."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyvarsel
from pyvarsel import options
from pyvarsel.arrays import Indices
from pyvarsel.errors import InputError, OptionError
from pyvarsel.inputs.model_frame import ModelFrame
from pyvarsel.inputs.prepare import prepare
from pyvarsel.results.selection import Selection

SELECTORS = ("isis_ael", "sis_ael", "r2_select", "step", "lasso")
SHARED = ("keep", "weights", "offset", "family", "max_terms", "missing", "cluster")


@dataclass(frozen=True)
class Selector:
    """A selector with its options, and the data, which is read only once."""

    selector: Callable[[ModelFrame], Any]
    frame: ModelFrame

    @classmethod
    def of(cls, selector: Any, first: Any, data: Any, y: Any, given: dict[str, Any]) -> Selector:
        if isinstance(selector, partial) and not selector.args:
            selector, given = selector.func, selector.keywords | given
        if not callable(selector):
            selector = getattr(pyvarsel, options.one_of("selector", selector, SELECTORS))
        own = {name: value for name, value in given.items() if name not in SHARED}
        shared = {name: value for name, value in given.items() if name in SHARED}
        return cls(_of_one_argument(selector, own), prepare(first, data, y, **shared))

    def select(self, rows: Indices) -> Selection:
        try:
            fit = self.selector(self.frame.subsample(rows))
        except InputError as error:
            if isinstance(error, OptionError):
                raise
            count = len(self.frame.problem.rows_of(rows))
            raise type(error)(f"on a half-sample of {count:,} rows: {error}") from None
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
        return lambda frame: selector(frame, None, **own)
    return partial(selector, **own)
