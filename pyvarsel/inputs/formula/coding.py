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

from pyvarsel.arrays import Indices, Mask, Matrix, Terms, beside, spans
from pyvarsel.inputs import limits
from pyvarsel.inputs.formula.catalogue import Catalogue, TableCatalogue
from pyvarsel.inputs.formula.resolve import Formula
from pyvarsel.inputs.formula.terms import Term, Variable
from pyvarsel.inputs.tables.columns import Reading
from pyvarsel.inputs.tables.table import side_by_side
from pyvarsel.matrices.columns import is_large
from pyvarsel.matrices.dense import Dense
from pyvarsel.matrices.sparse import Sparse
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
    plain = np.concatenate([table.plain, np.zeros(len(formula.expressions), bool)])[mains]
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

    columns = np.append(np.where(mains < p, mains, -1), np.full(len(formula.interactions), -1))
    readings = {t: [learnt[v][1] for v in product] for t, product in products.items()}
    widths, sources = np.ones(len(columns), np.intp), np.zeros(len(columns), np.intp)
    widths[list(built)] = [term.width for term in built.values()]
    stores = [store]
    for which, made in _stores(store.shape[0], built, readings):
        sources[which] = len(stores)
        stores.append(made)
    return Candidates(
        TableCatalogue(table.names, table.positions, columns.astype(np.intp), built),
        interleave(stores, sources.repeat(widths)),
        np.append(0, widths.cumsum()),
        requires,
    )


def interleave(stores: Sequence[Store], sources: Indices | Mask) -> Store:
    """Each column is the next one of the store that `sources` names."""
    places = sources.argsort(kind="stable").argsort()
    return side_by_side([store for store in stores if store.shape[1]], places)


def stored_by_term(X: Store, starts: Indices) -> Store:
    """A ready-made model matrix, held as `code` holds its own: only large terms are sparse."""
    n, widths = X.shape[0], np.diff(starts)
    blocks = {}
    for t in np.flatnonzero(widths > 1).tolist():
        if is_large(n, int(widths[t])):
            block = X.take_sparse(spans(starts, [t]))
            if 4 * np.count_nonzero(np.nan_to_num(block.data)) <= n * widths[t]:
                blocks[t] = block
    if not blocks:
        return X
    is_sparse = np.isin(np.arange(len(widths)), list(blocks)).repeat(widths)
    rest = Dense(X.take(np.flatnonzero(~is_sparse)))
    return interleave([rest, Sparse(beside([*blocks.values()]))], is_sparse)


def _stores(
    n: int, built: Mapping[int, Term], readings: Mapping[int, list[Reading]]
) -> list[tuple[list[int], Store]]:
    """The built terms that are held dense and those that are held sparse, with their stores."""
    sparse = [t for t, term in built.items() if term.is_sparse(n)]
    full, stores = sorted(built.keys() - sparse), list[tuple[list[int], Store]]()
    widths = {term.name: term.width for term in built.values()}
    limits.check_columns(n, widths, {built[t].name: built[t].per_row for t in sparse})
    try:
        with np.errstate(over="ignore", invalid="ignore"):
            if full:
                block, end = np.empty((n, sum(built[t].width for t in full)), order="F"), 0
                for t in full:
                    values = built[t].matrix(readings[t])
                    block[:, end : (end := end + values.shape[1])] = values
                stores.append((full, Dense(block)))
            if sparse:
                blocks = [built[t].sparse(readings[t]) for t in sparse]
                stores.append((sparse, Sparse(beside(blocks))))
    except MemoryError as error:
        raise limits.too_large(n, widths, "that is more than memory holds") from error
    return stores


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
