"""The parts of a formula that belong to the response: `Surv()`, `cbind()` and `strata()`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pyvarsel.arrays import Mask
from pyvarsel.errors import DataError, FormulaError
from pyvarsel.inputs import syntax
from pyvarsel.inputs.formula.terms import Column, Source
from pyvarsel.inputs.tables.columns import Factor, Reading, as_factor, as_numbers
from pyvarsel.inputs.tables.table import Table

_COUNTING = (
    "Surv takes a time and a status, for right censoring. Start and stop times, and other kinds of "
    "censoring, are not supported"
)


@dataclass(frozen=True)
class Pair:
    """A response of two columns."""

    function: str
    parts: tuple[Source, Source]

    @property
    def name(self) -> str:
        return f"{self.function}({', '.join(part.written for part in self.parts)})"

    @property
    def spelling(self) -> str:
        return f"{self.function}({', '.join(part.spelling for part in self.parts)})"

    @property
    def columns(self) -> list[str]:
        return [name for part in self.parts for name in part.columns]

    def learn(self, table: Table, rows: Mask) -> Reading:
        return side_by_side([(part.name, part.learn(table, rows)) for part in self.parts])


def side_by_side(parts: list[tuple[str, Reading]]) -> Reading:
    for name, reading in parts:
        if isinstance(reading, Factor) and set(reading.levels) - {False, True}:
            raise DataError(
                f"{name!r} has the levels {syntax.listing(reading.levels)}, and must hold numbers; "
                f"for a status, say which is the event, as in {name} == {reading.levels[-1]!r}"
            )
    return np.column_stack([as_numbers(reading, name) for name, reading in parts])


def labels_of(source: Source, table: Table) -> Factor:
    """The values as labels of groups, whatever they look like."""
    is_column, rows = isinstance(source, Column), np.ones(table.n, bool)
    reading = source(table, True) if is_column else source.learn(table, rows)
    if not isinstance(reading, Factor) and reading.ndim != 1:
        raise DataError(f"{source.name!r} must be a single column")
    return reading if isinstance(reading, Factor) else as_factor(reading, source.name)


def arguments(tokens: list[str], function: str) -> list[list[str]] | None:
    """The arguments, if `tokens` are one call of `function`, with or without R's package."""
    tokens = tokens[3:] if tokens[:3] == ["survival", ":", ":"] else tokens
    depths = np.cumsum([syntax.nesting(token) for token in tokens[1:]])
    is_call = tokens[:2] == [function, "("] and depths[:-1].all()
    return syntax.split(tokens[2:-1], ",") if is_call else None


def pair(tokens: list[str], source: Callable[[list[str]], Source]) -> Pair | None:
    """The left side of a formula, if it is a call of `Surv` or `cbind`."""
    if (given := arguments(tokens, "cbind")) is not None:
        if len(given) != 2 or not all(given):
            raise FormulaError("cbind as a response takes two columns: successes and failures")
        first, second = (run[2:] if run[1:2] == ["="] else run for run in given)
        return Pair("cbind", (source(first), source(second)))
    if (given := arguments(tokens, "Surv")) is None:
        return None
    named = {run[0]: run[2:] for run in given if run[1:2] == ["="]}
    unnamed = [run for run in given if run[1:2] != ["="]]
    if named.pop("type", ["'right'"]) not in (["'right'"], ['"right"']):
        raise FormulaError(_COUNTING)
    places = [name for name in ("time", "event") if name not in named]
    named |= zip(places, unnamed, strict=False)
    time, status = named.get("time"), named.get("event")
    if len(named) != 2 or len(unnamed) > len(places) or not (time and status):
        raise FormulaError(_COUNTING)
    return Pair("Surv", (source(time), source(status)))
