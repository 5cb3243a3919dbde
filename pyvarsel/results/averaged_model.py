"""A fitted model in which every column has a coefficient, so that there may be very many."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from pyvarsel.arrays import Mask, Matrix, Vector
from pyvarsel.inputs.encoder import Encoder
from pyvarsel.inputs.formula.catalogue import TableCatalogue
from pyvarsel.inputs.formula.terms import Column, Term, Variable
from pyvarsel.inputs.model_frame import ModelFrame
from pyvarsel.inputs.stored_terms import encoder_from_dict, encoder_to_dict
from pyvarsel.inputs.syntax import backticked
from pyvarsel.inputs.tables.table import Table
from pyvarsel.matrices.products import product
from pyvarsel.responses import family_named
from pyvarsel.results.model import FittedModel


@dataclass(frozen=True, eq=False)
class AveragedModel(FittedModel):
    """The encoder builds factors and the like. Plain columns are read where they lie."""

    encoder: Encoder
    root: Matrix
    plain: dict[str, int]  # the plain columns' names, and where X had them
    is_plain: Mask  # over the coefficients
    means: Vector | None  # of the plain columns, if they stand in for missing values

    @classmethod
    def of(
        cls, frame: ModelFrame, names: list[str], coef: Vector, root: Matrix, sigma: float
    ) -> Self:
        """`names` are those of all the terms."""
        problem, terms, first = frame.problem, frame.terms, int(frame.problem.intercept)
        plain = np.full(len(names), isinstance(terms, TableCatalogue))
        plain[list(terms.built)] = False
        built, columns = np.flatnonzero(~plain), np.array(names, object)[plain].tolist()
        is_plain = np.append(np.zeros(first, bool), plain.repeat(problem.columns.widths))
        labels = np.empty(len(coef), object)
        labels[~is_plain] = taken = frame.labels(built)
        clashes = {"Intercept", *taken}
        labels[is_plain] = [backticked(name) if name in clashes else name for name in columns]
        places = terms.columns[plain].tolist() if isinstance(terms, TableCatalogue) else []
        return cls(
            encoder=frame.encoder(built),
            family=type(problem.response),
            labels=labels.tolist(),
            coef=coef,
            aliased=np.zeros(len(coef), bool),
            std_error=None,
            root=root,
            df=problem.n - first if problem.response.is_linear else np.inf,
            sigma=sigma,
            weighted=bool((problem.response.weights != 1).any()),
            plain=dict(zip(columns, places, strict=True)),
            is_plain=is_plain,
            means=problem.columns.moments.mean[is_plain[first:]] if frame.recipe.fills else None,
        )

    def linear(self, new: Any, offset: Any, unseen: str, spread: bool) -> tuple[Vector, Vector]:
        """The linear predictor of new rows, and its variance if `spread`, or else zeros."""
        coef = np.column_stack([self.coef, self.root]) if spread else self.coef[:, None]
        table = replace(self.encoder, positions={**self.encoder.positions, **self.plain}).table(new)
        Z, shift = self.encode(new, offset, unseen)
        values = Z @ coef[~self.is_plain] + self._plain(table, coef[self.is_plain])
        return values[:, 0] + shift, np.square(values[:, 1:]).sum(axis=1)

    def _plain(self, table: Table, coef: Matrix) -> Matrix:
        names = list(self.plain)
        places = np.array([table.position(name) for name in names], np.intp)
        direct, total = table.plain[places], np.zeros((table.n, coef.shape[1]))
        if direct.any():
            total = product(store := table.store(places[direct]), coef[direct])
            if not np.isfinite(total).all():
                direct[direct] = np.isfinite(store.moments(np.ones(table.n)).squares)
                total = (
                    product(table.store(places[direct]), coef[direct])
                    if direct.any()
                    else np.zeros_like(total)
                )
        for j in np.flatnonzero(~direct):  # with gaps or infinities, or not stored as plain numbers
            values = Term((Variable(Column(names[j])),))(table)
            if self.means is not None:
                values = np.where(np.isnan(values), self.means[j], values)
            total = total + values * coef[j]
        return total

    def stored(self) -> dict[str, Any]:
        """What predicting takes, beside the family and the coefficients."""
        return encoder_to_dict(self.encoder) | {
            "intercept": self.encoder.intercept,
            "plain": self.plain,
            "plain_means": self.means,
            "built": np.flatnonzero(~self.is_plain),
            "covariance_root": self.root,
            "df": self.df,
            "sigma": self.sigma,
            "weighted": self.weighted,
        }

    @classmethod
    def restore(cls, stored: Mapping[str, Any], functions: Mapping[str, Any]) -> Self:
        own, family = stored["model"], family_named(stored["family"])
        encoder = encoder_from_dict(own, bool(own["intercept"]), functions)
        coef = np.array(list(stored["coef"].values()), float)
        root = np.array(own["covariance_root"], float).reshape(len(coef), -1)
        is_plain = ~np.isin(np.arange(len(coef)), own["built"])
        places = range(encoder.recipe.width or 2**62)
        built = encoder.intercept + sum(term.width for term in encoder.terms)
        if (built, len(own["plain"])) != (np.count_nonzero(~is_plain), np.count_nonzero(is_plain)):
            raise ValueError("its terms do not match its coefficients")
        if not (np.isfinite(coef).all() and np.isfinite(root).all()):
            raise ValueError("its coefficients are not all numbers")
        if (means := own["plain_means"]) is not None:
            means = np.array(means, float).reshape(len(own["plain"]))
        return cls(
            means=means,
            encoder=encoder,
            family=family,
            labels=list(stored["coef"]),
            coef=coef,
            aliased=np.zeros(len(coef), bool),
            std_error=None,
            root=root,
            df=float(own["df"]) if family.is_linear else np.inf,
            sigma=float(own["sigma"]) if family.is_linear else np.nan,
            weighted=bool(own["weighted"]),
            plain={name: places.index(j) for name, j in own["plain"].items()},
            is_plain=is_plain,
        )
