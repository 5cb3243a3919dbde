"""The selection problem, free of names and tables: all that the numerical code sees."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from pyvarsel.arrays import Design, Indices, Matrix, Terms, Vector, beside, distinct, numbers
from pyvarsel.linalg import factored
from pyvarsel.linalg.absorbed import fitted
from pyvarsel.linalg.least_squares import LeastSquares
from pyvarsel.linalg.newton import Fit
from pyvarsel.linalg.standardised import Standardised
from pyvarsel.matrices.columns import Columns
from pyvarsel.matrices.store import Joined
from pyvarsel.responses.base import Response
from pyvarsel.responses.gaussian import Gaussian
from pyvarsel.responses.glm import Glm

REMEMBERED_FITS = 16  # a round refits up to a dozen contenders, and the next meets them again
FEWEST_CLUSTERS = 8  # with fewer, their spread is hardly estimated at all

# The stages of a round each ask for the same shortlist.
_shortlists: WeakKeyDictionary[Columns, tuple[Response, Standardised]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Problem:
    """A response and its candidate terms, numbered from 0, on the rows that are used."""

    response: Response
    columns: Columns  # under the response's weights
    requires: Mapping[int, Terms] = field(default_factory=dict)  # all of a term's margins
    keep: Terms = ()  # forced in, with their margins
    max_terms: int | None = None  # counting those in `keep`
    units: Indices | None = None  # each row's sampling unit, from 0; by default the row itself

    @property
    def n(self) -> int:
        return len(self.response.y)

    @property
    def n_units(self) -> int:
        """The number of independent observations, which is what evidence depends on."""
        return self.n if self.units is None else int(self.units.max()) + 1

    @property
    def n_terms(self) -> int:
        return len(self.columns.starts) - 1

    @property
    def intercept(self) -> bool:
        """Whether the model matrix leads with ones. A Cox model centres its columns without."""
        return self.columns.intercept and self.response.has_intercept

    @cached_property
    def n_candidates(self) -> int:
        """How many terms a selector has to decide on."""
        constant = self.columns.constant
        forced = sum(not constant[term] for term in self.keep)
        return self.n_terms - int(np.count_nonzero(constant)) - forced

    @cached_property
    def weighted_y(self) -> Vector:
        """The response less any offset, as least squares takes it."""
        return self.columns.weighted(self.response.varying())

    @cached_property
    def correlation(self) -> Vector:
        """Each column's weighted correlation with the response; 0 for a constant column."""
        return self.columns.correlate(self.weighted_y[None])[0]

    def width(self, terms: Iterable[int]) -> int:
        """The number of their coefficients."""
        return sum(map(self.columns.widths.item, terms)) * self.response.predictors

    def with_margins(self, terms: Iterable[int]) -> Terms:
        """`terms` and all that they require, in order."""
        found = set(map(int, terms))
        return tuple(sorted(found.union(self._margins(found))))

    def removable(self, terms: Terms) -> Terms:
        """Those of `terms` that are neither forced in nor a margin of another."""
        held = {*self.keep, *self._margins(terms)}
        return tuple(term for term in terms if term not in held) if held else terms

    def _margins(self, terms: Iterable[int]) -> list[int]:
        return [t for term in terms for t in self.requires.get(term, ())] if self.requires else []

    def matrix(self, terms: Iterable[int]) -> Matrix:
        """The model matrix of `terms`, led by a column of ones if there is an intercept."""
        X = self.columns.store.take(self.columns.of(terms))
        if not self.intercept:
            return X
        Z = np.empty((len(X), X.shape[1] + 1), order="F")
        Z[:, 0], Z[:, 1:] = 1, X
        return Z

    def design(self, terms: Collection[int]) -> Design:
        """As `matrix`, but sparse if a term is large."""
        if not self.columns.any_large(terms):
            return self.matrix(terms)
        return beside([np.ones((self.n, int(self.intercept))), self.columns.take(terms)])

    def fit(self, terms: Collection[int], start: Vector | None = None) -> Fit:
        """By maximum likelihood, unless remembered: from `start`, or else from the latest fit."""
        fits, key = self._fits, tuple(terms)
        if start is None and fits:
            start = next(reversed(fits.values())).eta
        fits[key] = fit = fits.pop(key, None) or self.response.fit(self.design(terms), start)
        if len(fits) > REMEMBERED_FITS:
            del fits[next(iter(fits))]
        return fit

    @cached_property
    def _fits(self) -> dict[Terms, Fit]:
        return {}

    def standardised(self, terms: Iterable[int], bundled: bool = False) -> Standardised:
        """`terms` in memory, for least squares on the response less any offset."""
        return factored.read(self.columns, self.weighted_y, terms, self.requires, bundled)

    def shortlist(self, terms: Indices, also: Terms = ()) -> Standardised:
        """As `standardised`, for many terms: in order, each once and bundled with its margins."""
        terms = np.concatenate([terms, numbers(also)])
        listed = distinct(np.array(self.with_margins(terms), np.intp) if self.requires else terms)
        response, data = _shortlists.get(self.columns, (None, None))
        if data is None or listed.tobytes() != data.terms.tobytes():
            data = self.standardised(listed, bundled=True)
        elif response is not self.response:
            data = data.responding(self.weighted_y)
        _shortlists[self.columns] = self.response, data
        return data

    def least_squares(self, terms: Terms) -> LeastSquares:
        """The fit on `terms` alone, with a residual for each row."""
        if (model := self._latest.get(terms)) is None:
            self._latest.clear()
            model = self._latest[terms] = fitted(self.standardised(terms), range(len(terms)))
        return model

    @cached_property
    def _latest(self) -> dict[Terms, LeastSquares]:
        """The stages of a round each ask for the fit of the same model."""
        return {}

    def with_response(self, response: Response) -> Problem:
        columns = self.columns.reweighted(response.weights)
        return Problem(response, columns, self.requires, self.keep, self.max_terms, self.units)

    def reweighted(self, factor: Vector | float) -> Problem:
        is_common = np.ndim(factor) == 0
        if is_common and factor == 1:
            return self
        scaled = self.with_response(replace(self.response, weights=self.response.weights * factor))
        if is_common and isinstance(self.response, Glm):  # only the deviance changes
            for terms, fit in self._fits.items():
                scaled._fits[terms] = replace(fit, deviance=fit.deviance * float(factor))
        return scaled

    def with_weights_read(self) -> Problem:
        """The same, knowing whether its weights count the rows of a contingency table."""
        if not self.response.may_count() or self.columns.store.shape[1] > 4 * self.n:
            return self
        X, patterns, combinations = self.columns, np.zeros(self.n), 1
        for batch in X.batches(np.arange(self.n_terms)):
            block, widths = X.take(batch), X.widths[batch]
            mixture = np.random.default_rng(batch[0]).uniform(1, 2, block.shape[1])
            if X.any_large(batch):  # it is a batch by itself
                values: Matrix = block @ np.reshape(mixture, (-1, 1))
            else:
                values = np.add.reduceat(block * mixture, widths.cumsum() - widths, axis=1)
            patterns += values.sum(axis=1)
            for term, column in zip(batch.tolist(), values.T, strict=True):
                if combinations <= 2 * self.n and term not in self.requires:
                    combinations *= len(np.unique(column))
        cells = np.unique(patterns, return_inverse=True)[1]
        return self.with_response(self.response.counting(cells, combinations <= 2 * self.n))

    def linear(self, y: Vector, weights: Vector | None = None) -> Problem:
        """The least-squares problem for another response, with no offset, on the same columns."""
        weights = self.response.weights if weights is None else weights
        return self.with_response(Gaussian(y, weights, np.zeros(self.n)))

    def linearised(self, fit: Fit) -> Problem:
        """The least-squares problem that matches this one near `fit`."""
        return self.regressing(*self.response.linearised(self.columns, fit.eta))

    def regressing(self, y: Vector, columns: Columns) -> Problem:
        """Least squares on these terms in other columns, whose rows are independent.

        If a row here has become several there, they form one sampling unit.
        """
        response, copies = Gaussian(y, columns.weights, np.zeros(len(y))), len(y) // self.n
        units = np.arange(self.n).repeat(copies) if copies > 1 else None
        return replace(self, response=response, columns=columns, units=units)

    def without(self, term: int) -> Problem:
        """Less a term that no other requires. Later terms move down by one."""
        X, rest = self.columns, np.delete(np.arange(self.n_terms), term)
        columns = Columns(
            Joined([X.store], X.of(rest)),
            np.append(0, X.widths[rest].cumsum()),
            X.weights,
            X.intercept,
        )

        def moved(terms: Iterable[int]) -> Terms:
            return tuple(t - (t > term) for t in terms if t != term)

        requires = {t - (t > term): moved(m) for t, m in self.requires.items() if t != term}
        return replace(self, columns=columns, requires=requires, keep=moved(self.keep))

    def rows_of(self, units: Indices) -> Indices:
        return units if self.units is None else np.flatnonzero(np.isin(self.units, units))

    def subsample(self, units: Indices) -> Problem:
        """The same problem on these sampling units, given in increasing order."""
        rows, old = self.rows_of(units), self.columns
        response = self.response.subsample(rows)
        columns = Columns(old.store.rows(rows), old.starts, response.weights, old.intercept)
        renumbered = None if self.units is None else np.searchsorted(units, self.units[rows])
        return replace(self, response=response, columns=columns, units=renumbered)
