"""The one way from a caller's arguments to a `Design`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pyvarsel import options
from pyvarsel.design.arrays import Mask, Vector
from pyvarsel.design.design import Design
from pyvarsel.design.families import FAMILIES, GAUSSIAN, Family
from pyvarsel.errors import DataError, OptionError
from pyvarsel.inputs import vectors
from pyvarsel.inputs.catalogue import GivenCatalogue
from pyvarsel.inputs.coding import Candidates, code, on_rows
from pyvarsel.inputs.columns import Reading, absent, as_numbers, refuse_infinite
from pyvarsel.inputs.encoder import Recipe
from pyvarsel.inputs.formula import Formula, all_columns, resolve
from pyvarsel.inputs.missing import Gaps, fill
from pyvarsel.inputs.prepared import Prepared
from pyvarsel.inputs.syntax import listing, quote
from pyvarsel.inputs.tables import Numbered, Table, as_table
from pyvarsel.inputs.terms import Column, Source


@dataclass(frozen=True)
class _Response:
    name: str
    spelling: str
    reading: Reading


def prepare(
    first: Any,
    data: Any = None,
    y: Any = None,
    *,
    keep: Any = None,
    weights: Any = None,
    offset: Any = None,
    family: str = "gaussian",
    max_terms: int | None = None,
    missing: str = "drop",
) -> Prepared:
    """Read `(formula, data)` or `(X, y)`, or apply further options to a `Prepared`."""
    if isinstance(first, Prepared):
        if data is not None or y is not None:
            raise OptionError("a prepared problem holds its data already")
        return _constrain(_amend(first, weights, offset, _family(family)), keep, max_terms)
    reserved = [name for name in (weights, offset) if isinstance(name, str)]
    read = _from_formula if isinstance(first, str) else _from_matrix
    response, formula, notes = read(first, data, y, reserved)
    table = formula.table
    width = None if isinstance(first, str) else len(table.names)
    recipe = Recipe(tuple(formula.offsets), False, width, not isinstance(table.names, Numbered))
    prepared = _assemble(
        table,
        response,
        lambda rows: code(formula, rows),
        recipe,
        lambda rows: notes + formula.leave_out_identifiers(rows),
        intercept=formula.intercept,
        weights=weights,
        offset=offset,
        family=family,
        missing=missing,
    )
    return _constrain(prepared, keep, max_terms)


def prepare_columns(
    X: Any,
    y: Any,
    *,
    assign: Any,
    terms: Sequence[str] | str,
    labels: Sequence[str] | str,
    response: str,
    requires: Mapping[Any, Any] | None,
    intercept: bool,
    keep: Any = None,
    max_terms: int | None = None,
    **others: Any,
) -> Prepared:
    """Read a model matrix that R has built, less its intercept column.

    `assign` gives each column's term and `requires` each term's margins, counting terms from 0.
    A term's columns are adjacent. `terms`, `labels` and `response` are used as they are spelt.
    """
    table = as_table(X, "X")
    names, labels = ([x] if isinstance(x, str) else list(x) for x in (terms, labels))
    owners, p = np.atleast_1d(assign).astype(np.intp), len(table.names)
    starts = np.append(np.flatnonzero(np.diff(owners, prepend=-1)), p)
    if not (len(owners) == len(labels) == p and table.plain.all()):
        raise DataError("X must be numeric, with an entry of assign and a label for each column")
    if not np.array_equal(owners[starts[:-1]], np.arange(len(names))):
        raise DataError("assign must run through the terms in order, counting from 0")
    margins = {
        int(t): tuple(sorted(np.atleast_1d(needed).astype(int).tolist()))
        for t, needed in (requires or {}).items()
        if np.size(needed)
    }
    catalogue, store = GivenCatalogue(names, labels, starts, Numbered(p)), table.store(np.arange(p))
    prepared = _assemble(
        table,
        _Response(response, response, vectors.by_row(y, "y", table.n, table.index)),
        lambda rows: Candidates(catalogue, on_rows(store, rows), starts, margins),
        Recipe(width=p, named=False),
        lambda rows: [],
        intercept=options.flag("intercept", intercept),
        **others,
    )
    return _constrain(prepared, keep, max_terms)


def _from_formula(
    text: str, data: Any, y: Any, reserved: list[str]
) -> tuple[_Response, Formula, list[str]]:
    if data is None or y is not None:
        raise OptionError("a formula goes with a table, given as data, and without y")
    table = as_table(data, "data")
    source, formula = resolve(text, table, reserved)
    reading = source.learn(table, np.ones(table.n, bool))
    return _Response(source.name, source.spelling, reading), formula, []


def _from_matrix(
    X: Any, data: Any, y: Any, reserved: list[str]
) -> tuple[_Response, Formula, list[str]]:
    if (data is None) == (y is None):
        raise OptionError("give a formula and its data, or X and one response y")
    table, y = as_table(X, "X"), data if y is None else y
    if not len(table.names):
        raise DataError("X has no columns")
    if isinstance(y, str) and "~" in y and table.positions.get(y) is None:
        raise OptionError("the formula comes first, and the data second")
    if isinstance(y, str):
        return _Response(y, quote(y), table.read(y)), all_columns(table, [y, *reserved]), []
    reading = vectors.by_row(y, "y", table.n, table.index)
    if table.index is None and isinstance(y, pd.Series):
        table.index = y.index
    name, notes = getattr(y, "name", None), []
    if not isinstance(name, str) or not name or hasattr(y, "dask"):
        name = "y"
    if (j := table.positions.get(name)) is not None and (
        pd.Series(table.column(j)).reset_index(drop=True).equals(pd.Series(np.ravel(y)))
    ):
        reserved, notes = [name, *reserved], [f"{name!r} was left out of X: it is the response."]
    while not notes and table.positions.get(name) is not None:
        name += "_"
    return _Response(name, quote(name), reading), all_columns(table, reserved), notes


def _assemble(
    table: Table,
    response: _Response,
    candidates: Callable[[Mask], Candidates],
    recipe: Recipe,
    screen_columns: Callable[[Mask], list[str]],
    *,
    intercept: bool,
    weights: Any = None,
    offset: Any = None,
    family: str = "gaussian",
    missing: str = "drop",
) -> Prepared:
    """Settle the rows, and build the design on them."""
    kind, policy = _family(family), options.one_of("missing", missing, ("drop", "raise", "mean"))
    gaps, w = Gaps(np.ones(table.n, bool), policy), np.ones(table.n)
    if weights is not None:
        w = vectors.check_weights(vectors.numbers(weights, "weights", table))
        gaps.rows = w != 0
        gaps.drop("weights", np.isnan(w))
    gaps.require_enough()
    notes = screen_columns(gaps.rows)
    if zeros := np.count_nonzero(w == 0):
        notes.append(f"Rows with weight 0 were left out: {zeros:,}.")
    gaps.drop(response.name, absent(response.reading))
    recipe, shift = _offset(table, recipe, offset, gaps)

    def build() -> Prepared:
        gaps.require_enough()
        rows = gaps.rows
        y, coded = vectors.response(response.reading, response.name, rows, kind)
        x = candidates(rows)
        design = Design(y, x.store, x.starts, w[rows], shift[rows], kind, intercept, x.requires)
        return Prepared(
            design, response.spelling, x.terms, rows, (*notes, *gaps.notes(), *coded), recipe
        )

    # The moments are needed anyway, and show which columns, if any, deserve a closer look.
    prepared = build()
    while len(suspects := np.flatnonzero(~np.isfinite(prepared.design.moments.squares))):
        if policy != "mean":
            gaps.scan(prepared.design, prepared.terms, suspects)
            prepared = build()
            continue
        filled = Gaps(gaps.rows, policy)
        filled.scan(prepared.design, prepared.terms, suspects)
        note = f"Missing values were replaced by means in {listing(list(filled.counts))}."
        design = fill(prepared.design, suspects)
        prepared = replace(prepared, design=design, notes=(*prepared.notes, note))
    vectors.require_variation(prepared.design.y, prepared.design.offset, response.name, kind)
    return prepared


def _offset(table: Table, recipe: Recipe, offset: Any, gaps: Gaps) -> tuple[Recipe, Vector]:
    """The sum of the formula's offsets and the argument."""
    sources: tuple[Source, ...] = recipe.offsets
    if isinstance(offset, str) and all(source.name != offset for source in sources):
        sources += (Column(offset),)
    parts = [(x.name, as_numbers(x.learn(table, gaps.rows), x.name)) for x in sources]
    if given := offset is not None and not isinstance(offset, str):
        parts.append(("offset", vectors.numbers(offset, "offset", table)))
    total = np.zeros(table.n)
    for name, values in parts:
        if values.ndim != 1:
            raise DataError(f"the offset {name!r} must be a single column")
        gaps.drop(name, np.isnan(values))
        refuse_infinite(values[gaps.rows], gaps.rows, name)
        total[gaps.rows] += values[gaps.rows]
    return (replace(recipe, offsets=sources, needs_offset=given) if parts else recipe), total


def _amend(prepared: Prepared, weights: Any, offset: Any, family: Family) -> Prepared:
    """Vectors cover the caller's rows. Weights replace the old ones, and an offset is added."""
    design, rows, name = prepared.design, prepared.rows, prepared.response
    if weights is None and offset is None and family in (GAUSSIAN, design.family):
        return prepared

    def given(values: Any, argument: str) -> Vector:
        numbers = as_numbers(vectors.by_row(values, argument, len(rows)), argument)[rows]
        refuse_infinite(numbers, rows, argument)
        if np.isnan(numbers).any():
            raise DataError(f"{argument} has a missing value in a row that is used")
        return numbers

    if family != GAUSSIAN:
        vectors.response(design.y, name, np.ones(design.n, bool), family)
        design = replace(design, family=family)
    if offset is not None:
        design = replace(design, offset=design.offset + given(offset, "offset"))
        prepared = replace(prepared, recipe=replace(prepared.recipe, needs_offset=True))
    if weights is not None:
        design = replace(design, weights=vectors.check_weights(given(weights, "weights")))
    prepared = replace(prepared, design=design)
    if not design.weights.all():
        Gaps(design.weights > 0, "drop").require_enough()
        prepared = prepared.subsample(np.flatnonzero(design.weights))
    vectors.require_variation(prepared.design.y, prepared.design.offset, name, design.family)
    return prepared


def _constrain(prepared: Prepared, keep: Any, max_terms: int | None) -> Prepared:
    if keep is None and max_terms is None:
        return prepared
    old = prepared.design
    kept = old.keep if keep is None else old.with_margins(prepared.find(keep, "keep"))
    most = old.max_terms if max_terms is None else options.whole("max_terms", max_terms)
    if most is not None and len(kept) > most:
        raise OptionError(
            f"keep forces in {len(kept)} terms, margins included, but max_terms is {most}"
        )
    design = replace(old, keep=kept, max_terms=most)
    vars(design)["moments"] = old.moments  # saves a pass over X
    return replace(prepared, design=design)


def _family(name: object) -> Family:
    return FAMILIES[options.one_of("family", name, FAMILIES)]
