"""What a reader of a selection should be told about its columns and its fit."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from pyvarsel.arrays import Indices, Terms, scaled
from pyvarsel.inputs.model_frame import ModelFrame
from pyvarsel.inputs.syntax import listing
from pyvarsel.linalg.standardised import duplicates
from pyvarsel.matrices.columns import Columns
from pyvarsel.problem import Problem
from pyvarsel.results.refit import Refit
from pyvarsel.selectors.choice import Choice

LISTED = 10  # names in one sentence


def column_notes(frame: ModelFrame, terms: Terms) -> list[str]:
    """Sentences on the constant columns, and on duplicates of the chosen ones."""
    problem, names, notes = frame.problem, frame.terms, []
    if len(constant := problem.columns.constant.nonzero()[0]):
        notes.append(f"Constant, and so never ranked: {_listing(names, constant)}.")
    for term, twins in _twins(problem, terms).items():
        verb = "is a duplicate" if len(twins) == 1 else "are duplicates"
        notes.append(
            f"{_listing(names, twins)} {verb} of {names[term]}, up to scale: "
            "the data cannot tell them apart."
        )
    return notes


def fit_notes(refit: Refit) -> list[str]:
    """Sentences on aliasing, separation and overdispersion."""
    notes = []
    if len(aliased := refit.fit.aliased.nonzero()[0]):
        listed = _listing(refit.labels, aliased)
        notes.append(f"Aliased with earlier columns, and so held at 0 (NA in R): {listed}.")
    if refit.fit.separated:
        notes.append(
            "Perfect separation: the model fits some or all rows exactly, and maximum likelihood "
            "has no finite answer. The coefficients are Firth's bias-reduced estimates; "
            "the deviance is the limit that maximum likelihood approaches."
        )
    return notes if refit.penalised else notes + refit.response.remarks(refit.fit, refit.quasi)


def selection_notes(frame: ModelFrame, choice: Choice, terms: Terms) -> list[str]:
    """Sentences on the terms whose evidence is not what the refit shows."""
    notes, problem = [], frame.problem
    if listed := _listing(frame.terms, choice.disputed):
        notes.append(
            f"The robust fit and the refit disagree about {listed}: the bulk of the rows shows an "
            "effect, and the ordinary test does not, at 5%."
        )
    if problem.keep and choice.screened and problem.response.is_linear:
        notes.append("For the effect of a kept term, use treatment_effect: this may lack controls.")
    margins = sorted(set(terms) - set(problem.removable(terms)) - set(problem.keep))
    if choice.evidence is not None and (listed := _listing(frame.terms, margins)):
        notes.append(f"In as margins, and so with the p.adjusted of their interaction: {listed}.")
    return notes


def _twins(problem: Problem, terms: Terms) -> dict[int, list[int]]:
    """For each of `terms`, the terms left out that repeat it.

    Duplicates have the same correlation with `y` up to sign, so only such terms are read.
    """
    X, strength = problem.columns, np.abs(problem.correlation)
    near = np.zeros(len(strength), bool)
    for value in strength[own := X.of(terms)].tolist():
        near |= np.abs(strength - value) < 1e-6  # a float32 store is no more exact
    near[own] = False
    if not near.any():
        return {}
    suspects = np.unique(X.owners(np.flatnonzero(near & (X.squares > 0))))
    found: dict[int, list[int]] = {}
    for batch in X.batches(suspects):
        if X.any_large(batch):
            for term in X.large.intersection(terms):
                if _repeats(X, int(batch[0]), term):
                    found.setdefault(term, []).append(int(batch[0]))
            continue
        ours = problem.standardised([term for term in terms if term not in X.large])
        theirs = problem.standardised(batch)
        i, j = np.nonzero(duplicates(ours.columns, theirs.columns))
        pairs = zip(ours.terms[ours.owner[i]], batch[theirs.owner[j]], strict=True)
        for (term, twin), shared in sorted(Counter(pairs).items()):
            if shared >= X.widths[term] == X.widths[twin]:
                found.setdefault(term, []).append(twin)
    return dict(sorted(found.items()))


def _repeats(X: Columns, twin: int, term: int) -> bool:
    """Whether two large terms have the same columns, in any order."""
    if X.widths[twin] != X.widths[term]:
        return False
    A, B = (scaled(X.take([t]), np.sqrt(X.weights)) for t in (term, twin))
    A, B = (Z * np.sqrt((Z**2).sum(axis=0)).clip(1e-150) ** -1 for Z in (A, B))
    return duplicates(A.T, B.T).sum() >= X.widths[term]


def _listing(names: Sequence[str], which: Indices | Sequence[int]) -> str:
    return listing(list(which), LISTED, lambda i: names[i])
