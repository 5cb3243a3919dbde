"""What a reader of a selection should be told about its columns and its fit."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from pyvarsel.design.arrays import Indices, Matrix
from pyvarsel.design.design import Design, Terms
from pyvarsel.design.families import POISSON
from pyvarsel.inputs.prepared import Prepared
from pyvarsel.results.refit import Refit

LISTED = 10  # names in one sentence
BLOCK = 2**21  # cells of X in memory at once


def column_notes(prepared: Prepared, terms: Terms, refit: Refit) -> list[str]:
    """Sentences on the constant columns, and on duplicates of the chosen ones."""
    design, names, notes = prepared.design, prepared.terms, []
    if len(constant := np.flatnonzero(design.constant)):
        notes.append(f"Constant, and so never ranked: {_listing(names, constant)}.")
    for term, twins in duplicates(design, terms, refit.Z[:, design.intercept :]).items():
        verb = "is a duplicate" if len(twins) == 1 else "are duplicates"
        notes.append(
            f"{_listing(names, twins)} {verb} of {names[term]}, up to scale: "
            "the data cannot tell them apart."
        )
    return notes


def fit_notes(refit: Refit) -> list[str]:
    """Sentences on aliasing, separation and overdispersion."""
    notes = []
    if len(aliased := np.flatnonzero(refit.fit.aliased)):
        listed = _listing(refit.labels, aliased)
        notes.append(f"Aliased with earlier columns, and so held at 0 (NA in R): {listed}.")
    if refit.fit.separated:
        notes.append(
            "Perfect separation: the model fits some or all rows exactly, and maximum likelihood "
            "has no finite answer. The coefficients are Firth's bias-reduced estimates; "
            "the deviance is the limit that maximum likelihood approaches."
        )
    if refit.family == POISSON and not refit.penalised and refit.dispersion > 1.5:
        notes.append(
            f"The counts vary {refit.dispersion:.1f} times as much as Poisson counts, so the "
            'standard errors are too small. conf_int(method="ael") allows for that.'
        )
    return notes


def duplicates(design: Design, terms: Terms, X: Matrix) -> dict[int, list[int]]:
    """For each of `terms`, whose columns are `X`, the terms left out that repeat it.

    Duplicates have the same correlation with `y` up to sign, so only such columns are read.
    """
    columns = design.columns(terms)
    strength = np.abs(design.correlation)
    near = np.zeros(len(strength), bool)
    for value in strength[columns]:
        near |= np.abs(strength - value) < 1e-6  # a float32 store is no more exact
    near[columns] = False
    suspects = np.flatnonzero(near & (design.squares > 0))
    if not len(suspects):
        return {}

    chosen, owners = _unit(design, X), _owners(design, columns)
    pairs: Counter[tuple[int, int]] = Counter()
    for block in np.array_split(suspects, 1 + len(suspects) * design.n // BLOCK):
        cosines = chosen.T @ _unit(design, design.store.take(block))
        ours, theirs = np.nonzero(np.abs(cosines) > 1 - 1e-12)
        pairs.update(
            zip(owners[ours].tolist(), _owners(design, block[theirs]).tolist(), strict=True)
        )
    found: dict[int, list[int]] = {}
    for (term, twin), shared in sorted(pairs.items()):
        if shared >= design.widths[term] == design.widths[twin]:
            found.setdefault(term, []).append(twin)
    return found


def _unit(design: Design, X: Matrix) -> Matrix:
    X = design.centred(X) * np.sqrt(design.weights)[:, None]
    lengths = np.linalg.norm(X, axis=0)
    return X / np.where(lengths > 0, lengths, 1)


def _owners(design: Design, columns: Indices) -> Indices:
    return np.searchsorted(design.starts, columns, side="right") - 1


def _listing(names: Sequence[str], which: Indices | list[int]) -> str:
    listed = ", ".join(names[i] for i in which[:LISTED])
    return listed if len(which) <= LISTED else f"{listed} and {len(which) - LISTED:,} more"
