"""The candidate terms by number. Plain columns are described only when they are asked for."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pyvarsel.arrays import Indices
from pyvarsel.errors import InputError
from pyvarsel.inputs import syntax
from pyvarsel.inputs.formula.terms import Column, GivenTerm, Term, Variable
from pyvarsel.inputs.tables.table import Numbered


class Catalogue(Sequence[str]):
    """The terms' names."""

    built: Mapping[int, Term]  # the terms that are not plain numeric columns
    positions: Mapping[str, int] | Numbered  # of the table's columns

    @abstractmethod
    def name(self, t: int) -> str: ...

    @abstractmethod
    def term(self, t: int) -> Term | GivenTerm: ...

    @abstractmethod
    def number(self, name: str) -> int | None: ...

    def in_data_order(self, terms: Iterable[int]) -> list[int]:
        """`terms` in the order of the table's columns, main effects before interactions."""
        return sorted(terms)

    def __getitem__(self, t: Any) -> Any:
        numbers = range(len(self))[t]
        return list(map(self.name, numbers)) if isinstance(t, slice) else self.name(numbers)

    def __iter__(self) -> Iterator[str]:
        return map(self.name, range(len(self)))


@dataclass(frozen=True, eq=False, repr=False)
class TableCatalogue(Catalogue):
    names: Sequence[str]
    positions: Mapping[str, int] | Numbered
    columns: Indices  # for each term, its column in the table if it is just that, or else -1
    built: Mapping[int, Term]
    _described: dict[int, Term] = field(default_factory=dict, init=False)
    _numbers: dict[frozenset[str], int] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.columns)

    def name(self, t: int) -> str:
        column = self.columns.item(t)
        return self.names[column] if column >= 0 else self.built[t].name

    def term(self, t: int) -> Term:
        if t not in self._described:
            self._described[t] = self.built.get(t) or Term((Variable(Column(self.name(t))),))
        return self._described[t]

    def in_data_order(self, terms: Iterable[int]) -> list[int]:
        def place(t: int) -> tuple[int, list[Any], int]:
            if (column := self.columns.item(t)) >= 0:
                return 1, [column], t
            term = self.built[t]
            return len(term.variables), sorted(self.positions.get(c) or 0 for c in term.columns), t

        return sorted(terms, key=place)

    def number(self, name: str) -> int | None:
        """By the exact name, or by any spelling: `a b`, poly(x,2), b:a for a:b."""
        key = _key(name)
        for column in (name, *(key if len(key) == 1 else ())):
            j = self.positions.get(column)
            if j is not None and len(found := np.flatnonzero(self.columns == j)):
                return int(found[0])
        if not self._numbers:
            for t, term in self.built.items():
                sources = [variable.source for variable in term.variables]
                self._numbers[_key(term.spelling)] = t
                self._numbers[_key(":".join(source.written for source in sources))] = t
        return self._numbers.get(key)


def _key(name: str) -> frozenset[str]:
    """The variables of a term, free of order, spacing and backticks."""
    try:
        tokens = syntax.tokenize(name)
    except InputError:
        return frozenset()
    runs = syntax.split(tokens, ":")
    return frozenset(" ".join(map(syntax.unquote, run)) for run in runs)


@dataclass(frozen=True, eq=False, repr=False)
class GivenCatalogue(Catalogue):
    names: Sequence[str]
    labels: Sequence[str]
    starts: Indices
    positions: Numbered
    built: Mapping[int, Term] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.names)

    def name(self, t: int) -> str:
        return self.names[t]

    def term(self, t: int) -> GivenTerm:
        span = slice(self.starts[t], self.starts[t + 1])
        return GivenTerm(self.names[t], list(self.labels[span]), self.positions[span])

    def number(self, name: str) -> int | None:
        spellings = (name, syntax.backticked(name))
        return next((self.names.index(x) for x in spellings if x in self.names), None)
