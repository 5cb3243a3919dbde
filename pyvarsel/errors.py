"""The package's errors and warnings."""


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
