"""The one way from a caller's arguments to a `Problem`."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pyvarsel import options
from pyvarsel.arrays import Mask, Vector
from pyvarsel.errors import DataError, OptionError
from pyvarsel.inputs.encoder import Recipe
from pyvarsel.inputs.formula.coding import Candidates, code
from pyvarsel.inputs.formula.resolve import Formula, all_columns, resolve, source_of
from pyvarsel.inputs.formula.response import Pair, labels_of
from pyvarsel.inputs.formula.terms import Source
from pyvarsel.inputs.missing import Gaps, fill
from pyvarsel.inputs.model_frame import ModelFrame
from pyvarsel.inputs.outcome import Outcome, clusters, labels_note, read_labels, read_response
from pyvarsel.inputs.syntax import listing, quote
from pyvarsel.inputs.tables import vectors
from pyvarsel.inputs.tables.columns import Factor, absent, as_numbers, refuse_infinite
from pyvarsel.inputs.tables.table import Numbered, Table, as_table
from pyvarsel.matrices.columns import Columns
from pyvarsel.problem import Problem

POLICIES = ("drop", "raise", "mean")


def prepare(
    first: Any,
    data: Any = None,
    y: Any = None,
    keep: Any = None,
    weights: Any = None,
    offset: Any = None,
    family: str | None = None,
    max_terms: int | None = None,
    missing: str | None = None,
    cluster: Any = None,
) -> ModelFrame:
    """Read `(formula, data)` or `(X, y)`, or apply `keep` and `max_terms` to a `ModelFrame`."""
    if isinstance(first, ModelFrame):
        if data is not None or y is not None:
            raise OptionError("a prepared problem holds its data already")
        same = family in (None, first.problem.response.name)
        if not (same and weights is None and offset is None and cluster is None):
            raise OptionError(
                "give family, weights, offset and cluster here, not inside the selector"
            )
        return constrain(first, keep, max_terms)
    reserved = [name for name in (weights, offset, cluster) if isinstance(name, str)]
    read = _from_formula if isinstance(first, str) else _from_matrix
    response, formula, notes = read(first, data, y, reserved)
    table = formula.table
    width = None if isinstance(first, str) else len(table.names)
    recipe = Recipe(tuple(formula.offsets), False, width, not isinstance(table.names, Numbered))
    frame = assemble(
        table,
        response,
        lambda rows: code(formula, rows),
        recipe,
        lambda rows: notes + formula.review(rows),
        formula.intercept,
        *(weights, offset, family, missing, cluster),
    )
    return constrain(frame, keep, max_terms)


def _from_formula(
    text: str, data: Any, y: Any, reserved: list[str]
) -> tuple[Outcome, Formula, list[str]]:
    if data is None or y is not None:
        raise OptionError("a formula goes with a table, given as data, and without y")
    table = as_table(data, "data")
    source, formula = resolve(text, table, reserved)
    reading = source.learn(table, np.ones(table.n, bool))
    is_survival = isinstance(source, Pair) and source.function == "Surv"
    strata = [(each.spelling, labels_of(each, table)) for each in formula.strata]
    return Outcome(source.name, source.spelling, reading, is_survival, strata), formula, []


def _from_matrix(
    X: Any, data: Any, y: Any, reserved: list[str]
) -> tuple[Outcome, Formula, list[str]]:
    if (data is None) == (y is None):
        raise OptionError("give a formula and its data, or X and one response y")
    table, y = as_table(X, "X"), data if y is None else y
    if not len(table.names):
        raise DataError("X has no columns")
    if isinstance(y, str) and "~" in y and table.positions.get(y) is None:
        raise OptionError("the formula comes first, and the data second")
    if isinstance(y, str):
        return Outcome(y, quote(y), table.read(y)), all_columns(table, [y, *reserved]), []
    reading, is_survival = read_response(y, table)
    if np.ndim(reading[0] if isinstance(reading, Factor) else reading) == 2:
        own = [x for x in getattr(y, "columns", ()) if _is_column(table, x, y[x])]
        notes = [f"{name!r} was left out of X: it is part of the response." for name in own]
        return Outcome("y", "y", reading, is_survival), all_columns(table, own + reserved), notes
    if table.index is None and isinstance(y, pd.Series):
        table.index = y.index
    name, notes = getattr(y, "name", None), []
    if not isinstance(name, str) or not name or hasattr(y, "dask"):
        name = "y"
    if _is_column(table, name, y):
        reserved, notes = [name, *reserved], [f"{name!r} was left out of X: it is the response."]
    while not notes and table.positions.get(name) is not None:
        name += "_"
    return Outcome(name, quote(name), reading), all_columns(table, reserved), notes


def _is_column(table: Table, name: Any, values: Any) -> bool:
    if not isinstance(name, str) or (j := table.positions.get(name)) is None:
        return False
    return pd.Series(table.column(j)).reset_index(drop=True).equals(pd.Series(np.ravel(values)))


def assemble(
    table: Table,
    response: Outcome,
    candidates: Callable[[Mask], Candidates],
    recipe: Recipe,
    screen_columns: Callable[[Mask], list[str]],
    intercept: bool,
    weights: Any = None,
    offset: Any = None,
    family: str | None = None,
    missing: str | None = None,
    cluster: Any = None,
    subset: Mask | None = None,
) -> ModelFrame:
    """Settle the rows, among those of any `subset`, and build the problem on them."""
    kind = response.family(family)
    if not (intercept or kind.has_intercept):
        raise OptionError(f"a {kind.name} model has no intercept to remove")
    policy = None if missing is None else options.one_of("missing", missing, POLICIES)
    subset = np.ones(table.n, bool) if subset is None else subset
    gaps, w = Gaps(subset, policy), np.ones(table.n)
    if weights is not None:
        w = vectors.check_weights(np.where(subset, vectors.numbers(weights, "weights", table), 1))
        gaps.rows = subset & (w != 0)
        gaps.drop("weights", np.isnan(w))
    gaps.require_enough()
    notes = screen_columns(gaps.rows)
    if zeros := np.count_nonzero(w == 0):
        notes.append(f"Rows with weight 0 were left out: {zeros:,}.")
    gaps.drop(response.name, absent(response.reading))
    if len(kind.widths) > 1 and not isinstance(response.reading, Factor):
        empty = gaps.rows & absent(kind.recoded(response.reading))
        gaps.rows = gaps.rows & ~empty
        notes += [f"Rows with no trials were left out: {empty.sum():,}."] * bool(empty.any())
    labels = None if cluster is None else read_labels(cluster, "cluster", table)
    for name, groups in [*response.strata, *([] if labels is None else [("cluster", labels)])]:
        gaps.drop(name, absent(groups))
    strata = tuple(name for name, _ in response.strata)
    recipe = replace(recipe, strata=strata, fills=policy == "mean")
    recipe, shift = _offset(table, recipe, offset, gaps)

    def build() -> ModelFrame:
        gaps.require_enough()
        rows = gaps.rows
        y, coded = response.response(kind, rows, w, shift)
        coded += labels_note(y, response.name) if family is None and y.is_linear else []
        x = candidates(rows)
        columns = Columns(x.store, x.starts, y.weights, intercept)
        units = None if labels is None else clusters(labels, rows)
        problem = Problem(y, columns, x.requires, units=units)
        remarks = (*notes, *gaps.notes(), *coded)
        return ModelFrame(problem, response.spelling, x.terms, rows, remarks, recipe)

    # The moments are needed anyway, and show which columns, if any, deserve a closer look.
    frame = build()
    while len(suspects := (~np.isfinite(frame.problem.columns.moments.squares)).nonzero()[0]):
        if policy != "mean":
            gaps.scan(frame.problem, frame.terms, suspects)
            frame = build()
            continue
        filled = Gaps(gaps.rows, policy)
        filled.scan(frame.problem, frame.terms, suspects)
        note = f"Missing values were replaced by means in {listing(list(filled.counts))}."
        problem = fill(frame.problem, suspects)
        frame = replace(frame, problem=problem, notes=(*frame.notes, note))
    vectors.check_offset(frame.problem.response.offset, intercept, kind)
    vectors.require_variation(frame.problem.response, response.name)
    return frame


def _offset(table: Table, recipe: Recipe, offset: Any, gaps: Gaps) -> tuple[Recipe, Vector]:
    """The sum of the formula's offsets and the argument."""
    sources: tuple[Source, ...] = recipe.offsets
    if isinstance(offset, str):
        named = source_of(offset, table)
        sources += (named,) * all(source.spelling != named.spelling for source in sources)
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


def constrain(frame: ModelFrame, keep: Any, max_terms: int | None) -> ModelFrame:
    if keep is None and max_terms is None:
        return frame
    old = frame.problem
    kept = old.keep if keep is None else old.with_margins(frame.find(keep, "keep"))
    most = old.max_terms if max_terms is None else options.whole("max_terms", max_terms)
    if most is not None and len(kept) > most:
        raise OptionError(
            f"keep forces in {len(kept)} terms, margins included, but max_terms is {most}"
        )
    return replace(frame, problem=replace(old, keep=kept, max_terms=most))
