"""An `Encoder` as plain data and back: levels, contrasts, knots and centres, and no rows."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from pyvarsel.inputs.encoder import Encoder, Recipe
from pyvarsel.inputs.formula.expressions import Expression, StoredExpression
from pyvarsel.inputs.formula.terms import Column, Source, Term, Variable
from pyvarsel.inputs.limits import MAX_LEVELS


def encoder_to_dict(encoder: Encoder) -> dict[str, Any]:
    recipe = encoder.recipe
    terms = [term for term in encoder.terms if isinstance(term, Term)]
    return {
        "terms": [list(map(_variable, term.variables, term.full, strict=True)) for term in terms],
        "offsets": list(map(_source, recipe.offsets)),
        "needs_offset": recipe.needs_offset,
        "width": recipe.width,
        "named": recipe.named,
        "means": encoder.means,
        "positions": encoder.positions if recipe.width else dict.fromkeys(encoder.positions, 0),
    }


def encoder_from_dict(
    stored: Mapping[str, Any], intercept: bool, functions: Mapping[str, Any]
) -> Encoder:
    def source(entry: Mapping[str, Any]) -> Source:
        if "code" in entry:
            return StoredExpression.restore(entry, functions)
        return Column(entry["name"])

    def variable(entry: Mapping[str, Any]) -> Variable:
        suffixes, levels, contrasts = entry["suffixes"], entry["levels"], entry["contrasts"]
        if levels is not None and not 0 < len(set(levels)) == len(levels) <= MAX_LEVELS:
            raise ValueError(f"the levels of {entry['name']!r} repeat, or are too many")
        if contrasts is not None:
            contrasts = np.array(contrasts, dtype=float).reshape(len(levels), len(suffixes))
        elif levels is not None and [f"[T.{level}]" for level in levels[1:]] != suffixes:
            raise ValueError(f"the levels of {entry['name']!r} do not match its columns")
        return Variable(source(entry), suffixes, levels, contrasts)

    terms = [
        Term(tuple(map(variable, term)), tuple(bool(entry["full"]) for entry in term))
        for term in stored["terms"]
    ]
    width = None if stored["width"] is None else int(stored["width"])
    offsets = tuple(map(source, stored["offsets"]))
    recipe = Recipe(offsets, bool(stored["needs_offset"]), width, bool(stored["named"]))
    positions = {name: range(width or 1).index(j) for name, j in stored["positions"].items()}
    if (means := stored.get("means")) is not None:
        means = np.array(means, dtype=float).reshape(intercept + sum(term.width for term in terms))
    return Encoder(tuple(terms), intercept, recipe, positions, means)


def _variable(variable: Variable, full: bool) -> dict[str, Any]:
    return _source(variable.source) | {
        "suffixes": list(variable.suffixes),
        "levels": None if variable.levels is None else list(map(plain_level, variable.levels)),
        "contrasts": variable.contrasts,
        "full": full,
    }


def _source(source: Source) -> dict[str, Any]:
    return source.stored() if isinstance(source, Expression) else {"name": source.name}


def plain_level(level: Any) -> Any:
    """One that JSON lacks, such as an interval, is matched by its text."""
    finite = isinstance(level, float) and math.isfinite(level)
    return level if finite or isinstance(level, str | int) else str(level)
