"""A `Problem` with its names, like R's model frame."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pyvarsel.arrays import Indices, Mask, Terms, beside, compressed
from pyvarsel.errors import FormulaError, OptionError
from pyvarsel.inputs.encoder import Encoder, Recipe
from pyvarsel.inputs.formula.catalogue import Catalogue, TableCatalogue
from pyvarsel.inputs.formula.coding import as_in_r, interleave
from pyvarsel.inputs.syntax import backticked, suggestion
from pyvarsel.matrices.dense import Dense
from pyvarsel.matrices.sparse import Sparse
from pyvarsel.matrices.store import Joined
from pyvarsel.problem import Problem


@dataclass(frozen=True)
class ModelFrame:
    problem: Problem
    response: str  # the left side, as spelt in a formula
    terms: Catalogue  # the name of each term
    rows: Mask  # over the caller's rows
    notes: tuple[str, ...]
    recipe: Recipe

    def labels(self, terms: Iterable[int]) -> list[str]:
        """A label for each column of `problem.matrix(terms)`."""
        pairs = [(t, label) for t in map(int, terms) for label in self.terms.term(t).labels]
        counts = Counter(["Intercept", *(label for _, label in pairs)])
        return ["Intercept"] * self.problem.intercept + [
            backticked(label) if counts[label] > 1 and t not in self.terms.built else label
            for t, label in pairs
        ]

    def coefficients(self, terms: Iterable[int]) -> list[str]:
        """A label for each coefficient. With classes, they come class by class."""
        labels, classes = self.labels(terms), self.problem.response.classes[1:]
        return [f"{each}:{label}" for each in classes for label in labels] if classes else labels

    def formula(self, terms: Iterable[int]) -> str:
        """The model of `terms`, in a spelling that this package and R both read."""
        parts = [self.terms.term(int(t)).spelling for t in terms]
        parts += [f"offset({source.spelling})" for source in self.recipe.offsets]
        parts += [f"strata({name})" for name in self.recipe.strata]
        if not self.problem.columns.intercept:
            return f"{self.response} ~ " + (" + ".join(parts) + " - 1" if parts else "0")
        return f"{self.response} ~ " + (" + ".join(parts) or "1")

    def encoder(self, terms: Iterable[int]) -> Encoder:
        terms = list(map(int, terms))
        chosen = tuple(map(self.terms.term, terms))
        names = [name for term in chosen for name in term.columns]
        names += [name for source in self.recipe.offsets for name in source.columns]
        positions = {name: j for name in names if (j := self.terms.positions.get(name)) is not None}
        means, weights = None, self.problem.response.weights
        if self.recipe.fills:  # filling a column with its mean leaves that mean as it was
            means = weights @ self.problem.design(terms) / weights.sum()
        return Encoder(chosen, self.problem.intercept, self.recipe, positions, means)

    def find(self, names: Any, argument: str) -> Terms:
        """The numbers of the terms that the option `argument` names, in the order given."""
        found = []
        for name in [names] if isinstance(names, str) or not np.iterable(names) else names:
            if not isinstance(name, str):
                raise OptionError(f"{argument} must be a term's name, or several; got {name!r}")
            if (t := self.terms.number(name)) is None:
                raise FormulaError(
                    f"{argument} names {str(name)!r}, which is not among the terms; "
                    + suggestion(name, self.terms)
                )
            found.append(t)
        return tuple(dict.fromkeys(found))

    def subsample(self, units: Indices) -> ModelFrame:
        """The same problem on these sampling units, given in increasing order."""
        mask = np.zeros_like(self.rows)
        mask[np.flatnonzero(self.rows)[self.problem.rows_of(units)]] = True
        return replace(self, problem=self.problem.subsample(units), rows=mask)

    def as_printed(self, terms: Iterable[int]) -> ModelFrame:
        """The same problem, with `terms` coded as R codes `formula(terms)`.

        That differs from their coding as candidates only where the intercept or a margin is
        missing, or an interaction was written before its margins. Terms keep their numbers.
        """
        chosen, catalogue, problem = sorted(map(int, terms)), self.terms, self.problem
        if not isinstance(catalogue, TableCatalogue) or catalogue.built.keys().isdisjoint(chosen):
            return self
        model = [catalogue.term(t) for t in chosen]
        X, built, blocks = problem.columns, dict(catalogue.built), {}
        for t, change in zip(chosen, as_in_r(model, X.intercept), strict=True):
            if change is not None:
                built[t], mapping = change
                blocks[t] = X.take([t]) @ (compressed(mapping) if t in X.large else mapping)
        if not blocks:
            return self
        changed, widths = np.isin(np.arange(problem.n_terms), list(blocks)), X.widths.copy()
        widths[changed] = [block.shape[1] for block in blocks.values()]
        kept, block = Joined([X.store], X.of(np.flatnonzero(~changed))), beside([*blocks.values()])
        new = Dense(block) if isinstance(block, np.ndarray) else Sparse(block)
        store = interleave([kept, new], np.repeat(changed, widths))
        columns = replace(X, store=store, starts=np.append(0, widths.cumsum()))
        catalogue = replace(catalogue, built=built)
        return replace(self, problem=replace(problem, columns=columns), terms=catalogue)
