"""A formula resolved against a table: its response, offsets and terms."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from pyvarsel.arrays import Indices, Mask
from pyvarsel.errors import FormulaError
from pyvarsel.inputs import syntax
from pyvarsel.inputs.formula.algebra import Parser
from pyvarsel.inputs.formula.response import Pair, pair
from pyvarsel.inputs.formula.terms import Column, Source
from pyvarsel.inputs.tables.review import review
from pyvarsel.inputs.tables.table import Table


@dataclass
class Formula:
    """Variables are numbered: first the table's columns, then the expressions."""

    table: Table
    mains: Indices
    interactions: list[tuple[int, ...]] = field(default_factory=list)
    expressions: list[Source] = field(default_factory=list)
    intercept: bool = True
    offsets: list[Source] = field(default_factory=list)
    named: Collection[int] = ()  # the variables that did not come through `.` alone
    strata: list[Source] = field(default_factory=list)

    def source(self, variable: int) -> Source:
        p = len(self.table.names)
        return (
            Column(self.table.names[variable]) if variable < p else self.expressions[variable - p]
        )

    def leave_out(self, variables: Collection[int]) -> None:
        self.mains = self.mains[~np.isin(self.mains, list(variables))]
        self.interactions = [x for x in self.interactions if not any(v in variables for v in x)]

    def review(self, rows: Mask) -> list[str]:
        """Drop the columns that only tell rows apart, unless named. Returns notes on them all."""
        if not isinstance(self.table.names, list):
            return []
        used = np.zeros(len(self.table.names) + len(self.expressions), bool)
        used[self.mains] = True
        used[list(set().union(*self.interactions))] = True
        identifiers, notes = review(self.table, used[: len(self.table.names)], self.named, rows)
        if identifiers:
            self.leave_out(identifiers)
        return notes


def source_of(text: str, table: Table) -> Source:
    """What `weights=` or `offset=` names: a column, or an expression such as log(t)."""
    if table.positions.get(text) is not None or not re.search(r"[-+*/^(`]", text):
        return Column(text)
    variables = _Variables(table)
    return variables.formula.source(variables.number(syntax.tokenize(text)))


def _places(table: Table, reserved: Collection[str]) -> list[int]:
    """Of those that name a column. As in R, the columns within an expression stay in `.`."""
    sources = (source_of(text, table) for text in reserved)
    return [table.position(source.name) for source in sources if isinstance(source, Column)]


def all_columns(table: Table, reserved: Collection[str]) -> Formula:
    """What `.` would give, for a call with X and y."""
    formula = Formula(table, np.arange(len(table.names)))
    if reserved:
        formula.leave_out(_places(table, reserved))
    return formula


def resolve(text: str, table: Table, reserved: Collection[str]) -> tuple[Source | Pair, Formula]:
    """The response and the rest. `.` skips the response's columns and those in `reserved`."""
    sides = syntax.split(syntax.tokenize(text), "~")
    if len(sides) != 2 or not sides[0]:
        raise FormulaError(
            f"a formula needs a response, one ~ and terms, as in 'y ~ .'; got {text[:60]!r}"
        )
    variables = _Variables(table)
    response = pair(sides[0], variables.source) or variables.source(sides[0])
    outcomes = [] if isinstance(response, Pair) else [variables.number(sides[0])]
    variables.skipped = {*map(table.position, response.columns), *_places(table, reserved)}
    parser = Parser(sides[1], variables.number, variables.dot)
    terms, formula = parser.parse(), variables.formula
    formula.named = set(variables.first_seen)
    formula.mains = np.fromiter(terms.mains, np.intp, len(terms.mains))
    ordered = (tuple(sorted(product, key=variables.rank)) for product in terms.interactions)
    formula.interactions = sorted(ordered, key=len)
    formula.intercept = terms.intercept is not False
    formula.offsets = [
        formula.source(v) for v in dict.fromkeys(map(variables.number, parser.offsets))
    ]
    if not all(parser.strata):
        raise FormulaError("strata() needs the columns that make the strata")
    strata = list(dict.fromkeys(map(variables.number, parser.strata)))
    formula.strata = list(map(formula.source, strata))
    if terms.interactions or not terms.mains.keys().isdisjoint(outcomes):
        formula.leave_out(outcomes)
    if strata:  # the baselines absorb their main effects
        formula.mains = formula.mains[~np.isin(formula.mains, strata)]
    return response, formula


class _Variables:
    """Numbers the variables, and remembers the order in which the formula brought them up."""

    def __init__(self, table: Table) -> None:
        self.table, self.formula = table, Formula(table, np.arange(0))
        self.skipped: set[int] = set()
        self.first_seen: dict[int, int] = {}
        self.by_spelling: dict[str, int] = {}
        self.dot_seen: int | None = None

    def number(self, tokens: list[str]) -> int:
        if (name := syntax.lone_name(tokens)) is not None:
            variable = self.table.position(name)
        else:
            from pyvarsel.inputs.formula.expressions import Expression

            expression = Expression.of(tokens, self.table)
            fresh = len(self.table.names) + len(self.formula.expressions)
            if (variable := self.by_spelling.setdefault(expression.spelling, fresh)) == fresh:
                self.formula.expressions.append(expression)
        self.first_seen.setdefault(variable, len(self.first_seen))
        return variable

    def source(self, tokens: list[str]) -> Source:
        return self.formula.source(self.number(tokens))

    def dot(self) -> dict[int, None]:
        if self.dot_seen is None:
            self.dot_seen = len(self.first_seen)
        columns = dict.fromkeys(range(len(self.table.names)))
        for j in self.skipped:
            del columns[j]
        return columns

    def rank(self, variable: int) -> tuple[float, int]:
        """R writes an interaction's variables in the order of their first mention."""
        seen: float = self.first_seen.get(variable, np.inf)
        if self.dot_seen is not None and variable < len(self.table.names):
            seen = min(seen, self.dot_seen - 0.5)
        return seen, variable
