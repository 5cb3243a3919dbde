"""The package's errors and warnings."""

import sys
import warnings
from contextvars import ContextVar
from types import FrameType


class InputError(ValueError):
    """Input that pyvarsel refuses. The message names the cause."""


class DataError(InputError):
    """A file, table or matrix that cannot be used as it is."""


class FormulaError(InputError):
    """A formula that cannot be read, or a name that the data lacks."""


class OptionError(InputError):
    """An option outside what the function accepts."""


class LimitError(InputError):
    """A request past one of the limits in docs/limits.md."""


class SelectionWarning(UserWarning):
    """A result that stands, but that should not be taken at face value."""


class ConvergenceWarning(SelectionWarning):
    """A solver stopped before it reached its tolerance."""


# Python's own record of warnings is shared by all threads, so a worker collects ours here.
collected: ContextVar[list[Warning] | None] = ContextVar("collected", default=None)


def caller() -> tuple[FrameType, int]:
    """The frame that called into the package, and how far up it is."""
    frame, level, ours = sys._getframe(), 0, ("pyvarsel.", "r_compat", "contextlib")
    while frame.f_back and str(frame.f_globals.get("__name__")).startswith(ours):
        frame, level = frame.f_back, level + 1
    return frame, level


def warn(caution: Warning) -> str:
    """Issue `caution` at the caller's own line, and return its text."""
    if (record := collected.get()) is None:
        warnings.warn(caution, stacklevel=caller()[1])
    else:
        record.append(caution)
    return str(caution)
