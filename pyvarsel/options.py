"""Checks on options. Each error gives the argument, the rule and the value."""

import math
from collections.abc import Collection
from numbers import Real

import numpy as np

from pyvarsel.errors import OptionError


def one_of(name: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise OptionError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}")
    return value


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise OptionError(f"{name} must be True or False; got {value!r}")
    return bool(value)


def number(name: str, value: object, low: float = 0, high: float = math.inf) -> float:
    """A finite number from `low` to `high`, both included."""
    if not (_is_finite(value) and low <= (result := float(value)) <= high):  # type: ignore[arg-type]
        rule = f"of at least {low}" if high == math.inf else f"from {low} to {high}"
        raise OptionError(f"{name} must be a number {rule}; got {value!r}")
    return result


def share(name: str, value: object) -> float:
    """A number strictly between 0 and 1."""
    if not (_is_finite(value) and 0 < (result := float(value)) < 1):  # type: ignore[arg-type]
        raise OptionError(f"{name} must be a number between 0 and 1; got {value!r}")
    return result


def whole(name: str, value: object, low: int = 0) -> int:
    """An integer of at least `low`. R sends 10 as 10.0, so whole floats count."""
    if not (_is_finite(value) and low <= (result := int(value)) == value):  # type: ignore[call-overload]
        raise OptionError(f"{name} must be a whole number of at least {low}; got {value!r}")
    return int(result)


def _is_finite(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
