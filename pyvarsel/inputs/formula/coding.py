"""From a formula's terms to the columns of the store.

R codes a factor by contrasts or by indicators according to the other terms in the model. A
search cannot recode at every step, so candidates get contrasts only where the terms that they
require make up for it. Any model that respects margins then spans what R's would, and
`as_in_r` drops the spare columns once the model is chosen.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from pyvarsel.arrays import Indices, Mask, Matrix, Terms
from pyvarsel.inputs import limits
from pyvarsel.inputs.formula.catalogue import Catalogue, TableCatalogue
from pyvarsel.inputs.formula.resolve import Formula
from pyvarsel.inputs.formula.terms import Term, Variable
from pyvarsel.inputs.tables.table import side_by_side
from pyvarsel.matrices.dense import Dense
from pyvarsel.matrices.store import Store


@dataclass(frozen=True)
class Candidates:
    terms: Catalogue
    store: Store
    starts: Indices
    requires: Mapping[int, Terms]


def on_rows(store: Store, rows: Mask) -> Store:
    return store if rows.all() else store.rows(np.flatnonzero(rows))


def code(formula: Formula, rows: Mask) -> Candidates:
    """The candidates on these rows, with NaN where a value is missing."""
    table, mains, p = formula.table, formula.mains, len(formula.table.names)
    plain = np.append(table.plain, np.zeros(len(formula.expressions), bool))[mains]
    store = on_rows(table.store(mains[plain]), rows)
    if plain.all() and not formula.interactions:
        terms = TableCatalogue(table.names, table.positions, mains, {})
        return Candidates(terms, store, np.arange(len(mains) + 1), {})

    products: dict[int, tuple[int, ...]]
    products = {t: (int(mains[t]),) for t in np.flatnonzero(~plain).tolist()}
    products |= dict(enumerate(formula.interactions, len(mains)))
    learnt = {
        v: Variable.learn(formula.source(v), table, rows)
        for v in sorted(set().union(*products.values()))
    }
    numbers = {product: t for t, product in products.items()}
    numbers |= {(int(mains[t]),): t for t in np.flatnonzero(np.isin(mains, list(learnt))).tolist()}
    factors = {v for v, (variable, _) in learnt.items() if variable.levels}
    built, requires = {}, {}
    for t, product in products.items():
        subsets = (x for size in range(1, len(product)) for x in combinations(product, size))
        if margins := [subset for subset in subsets if subset in numbers]:
            requires[t] = tuple(sorted(numbers[margin] for margin in margins))
        # Without an intercept, R gives indicators to whichever factor comes first in a model.
        led = formula.intercept or any(factors.intersection(margin) for margin in margins)
        rests = {v: tuple(other for other in product if other != v) for v in product}
        spanned = {v for v, rest in rests.items() if led and (not rest or rest in numbers)}
        full = tuple(v in factors and v not in spanned for v in product)
        built[t] = Term(tuple(learnt[v][0] for v in product), full)

    widths = {t: term.width for t, term in built.items()}
    block, end = _allocate(store.shape[0], built, widths), 0
    with np.errstate(over="ignore", invalid="ignore"):
        for t, term in built.items():
            block[:, end : end + widths[t]] = term.matrix(learnt[v][1] for v in products[t])
            end += widths[t]
    columns = np.append(np.where(mains < p, mains, -1), np.full(len(formula.interactions), -1))
    all_widths = np.ones(len(columns), np.intp)
    all_widths[list(widths)] = list(widths.values())
    is_plain = np.append(plain, np.zeros(len(formula.interactions), bool))
    return Candidates(
        TableCatalogue(table.names, table.positions, columns.astype(np.intp), built),
        interleave(store, np.arange(store.shape[1]), block, np.repeat(~is_plain, all_widths)),
        np.append(0, all_widths.cumsum()),
        requires,
    )


def interleave(store: Store, kept: Indices, block: Matrix, is_new: Mask) -> Store:
    """The columns of `block` where `is_new`, and between them the `kept` columns of `store`."""
    if not len(kept):
        return Dense(block)
    places = np.empty(len(is_new), np.intp)
    places[~is_new], places[is_new] = kept, store.shape[1] + np.arange(block.shape[1])
    return side_by_side([store, Dense(block)], places)


def _allocate(n: int, built: Mapping[int, Term], widths: Mapping[int, int]) -> Matrix:
    named = {built[t].name: width for t, width in widths.items()}
    limits.check_columns(n, named)
    try:
        return np.empty((n, sum(widths.values())), order="F")
    except MemoryError as error:
        raise limits.too_large(n, named, "that is more than memory holds") from error


def as_in_r(model: Sequence[Term], intercept: bool) -> Iterator[tuple[Term, Matrix] | None]:
    """Each term as R codes it in just this model, with the map from its old columns, if changed.

    A factor gets contrasts if the rest of its term lies within an earlier term. Without an
    intercept, the first factor keeps its indicators. An interaction's
    variables stand in the order of their first mention.
    """
    earlier: list[set[str]] = [set()]
    mention: dict[str, int] = {}
    led = intercept
    for term in model:
        names = [variable.source.spelling for variable in term.variables]
        ranks = [mention.setdefault(name, len(mention)) for name in names]
        order, full = sorted(range(len(names)), key=ranks.__getitem__), list(term.full)
        for i in order:
            rest = set(names) - {names[i]}
            if term.variables[i].levels:
                full[i] &= not (led and any(rest <= other for other in earlier))
                led = True
        earlier.append(set(names))
        same = tuple(full) == term.full and order == sorted(order)
        yield None if same else term.recoded(full, order)
