"""The posterior for one least-squares problem: its target, its draws and their coefficients."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator

from pyvarsel.arrays import Indices, Matrix, Terms, Vector
from pyvarsel.inference.averaging.chains import Sample, State, sample
from pyvarsel.inference.averaging.rotation import Rotation
from pyvarsel.inference.averaging.settings import AverageSettings
from pyvarsel.inference.averaging.target import Target
from pyvarsel.problem import Problem


@dataclass(frozen=True, eq=False)
class Posterior:
    problem: Problem  # linear
    rotation: Rotation
    terms: Indices  # the problem's terms that the target has
    target: Target
    sample: Sample

    @classmethod
    def of(
        cls,
        problem: Problem,
        rotation: Rotation,
        starts: Sequence[Terms],
        settings: AverageSettings,
        rng: Generator,
        variance: float = 0.0,
        grids: Sequence[Indices] | None = None,
    ) -> Posterior:
        """Run a chain from each of two `starts`. Give the error `variance` if it is known."""
        y, rest = rotation.response(problem.response.y)
        found = problem.with_margins(term for start in starts for term in start)
        terms = _shortlist(problem, rotation, y, found, settings.shortlist_size(len(y)))
        target = _target(problem, rotation, terms, y, rest, found, variance, settings)
        if grids is None:  # no ridge term for the first chain, and a large one for the second
            lam, tau = target.lams[0, :-1].searchsorted(3), target.taus[0, :-1].searchsorted(0.2)
            grids = [np.array([0, tau]), np.array([lam, tau])]
        states = [State(np.isin(terms, a), b.copy()) for a, b in zip(starts, grids, strict=True)]
        return cls(problem, rotation, terms, target, sample(target, states, settings, rng))

    def again(
        self, settings: AverageSettings, rng: Generator, starts: Sequence[Terms] | None = None
    ) -> Posterior:
        """The same problem under other settings, from `starts` or from where the chains ended."""
        begin, grids = self.ends if starts is None else (starts, None)
        return self.of(
            self.problem, self.rotation, begin, settings, rng, self.target.variance, grids
        )

    @property
    def ends(self) -> tuple[list[Terms], list[Indices]]:
        """The `starts` and `grids` from which to continue the chains."""
        last = self.sample.last
        return [tuple(self.terms[x.held].tolist()) for x in last], [x.grid for x in last]

    @cached_property
    def probability(self) -> Vector:
        probability = np.zeros(self.problem.n_terms)
        probability[self.terms] = self.sample.draws.held.mean(axis=0)
        return probability

    def coefficients(self, count: int, rng: Generator) -> Matrix:
        """The intercept, if any, and X's coefficients: their mean and `count` draws, as columns."""
        X, Z = self.problem.columns, self.rotation.Z
        coef, sd = self._scaled_coefficients(count, rng)
        coef = Z.scaling.back(coef)
        if not X.intercept:
            return coef
        level = np.average(self.problem.response.y, weights=X.weights) - X.moments.mean @ coef
        level[1:] += sd * rng.standard_normal(count) / np.linalg.norm(Z.root)
        return np.vstack([level, coef])

    def _scaled_coefficients(self, count: int, rng: Generator) -> tuple[Matrix, Vector]:
        """Those of Z, sparse and ridge together, and the error sd of each draw.

        The ridge coefficients are drawn from their prior, and then corrected by what they and a
        draw of the errors leave of y (Bhattacharya, Chakraborty and Mallick 2016). This holds
        for K itself, and for no other of its powers.
        """
        draws, rotation, total = self.sample.draws, self.rotation, _total(self.rotation)
        Z, y, lam = self.target.Z[:-1, :-1], self.target.Z[-1, :-1], self.target.lams[0, draws.lam]
        gains = lam[:, None] / total * self.target.w[draws.lam, :-1]
        some = np.linspace(0, len(gains) - 1, count).round().astype(np.intp)
        sd = np.sqrt(draws.variance[some])
        coef = np.zeros((len(rotation.Z.scaling.scales), 1 + count))
        if (ridged := draws.lam.any()) and count:
            coef[:, 1:] = rng.standard_normal((len(coef), count), np.float32)
            coef[:, 1:] *= sd * np.sqrt(lam[some] / total)
        if ridged:
            # With y's signs, the draws do not depend on those that the eigenvectors happen to have.
            errors = np.outer(sd, np.copysign(1, y)) * rng.standard_normal((count, len(y)))
            left = y - draws.drawn[some] @ Z - errors
            left -= rotation.times(coef[:, 1:]).T
            mean = (gains * (y - draws.mean @ Z)).mean(axis=0)
            coef += rotation.cross(np.vstack([mean, gains[some] * left]).T)
        sparse = np.vstack([draws.mean.mean(axis=0), draws.drawn[some]])
        coef[self.problem.columns.of(self.terms)] += sparse.T
        return coef, sd

    @property
    def expected_error(self) -> float:
        """The squared error to expect on a new row: s² over one minus the mean leverage."""
        draws, target = self.sample.draws, self.target
        fitted = (1 - target.w[draws.lam]).sum(axis=1) / target.df
        columns = np.count_nonzero(draws.drawn[:, ~target.kept[target.owner]], axis=1) / target.df
        unfitted = np.maximum(1 - fitted, 1e-9) * np.maximum(1 - columns, 1 / target.df)
        return float(np.mean(draws.variance / unfitted))

    def explained(self, rng: Generator) -> Vector:
        """Draws of the signal's variance, as a share of its own and the errors' together."""
        draws, Z = self.sample.draws, self.target.Z
        share = 1 - self.target.w[draws.lam]
        sparse = draws.drawn @ Z[:-1]
        noise = np.sqrt(share * draws.variance[:, None]) * rng.standard_normal(share.shape)
        signal = np.square(sparse + share * (Z[-1] - sparse) + noise).sum(axis=1)
        return signal / (signal + (self.problem.n - self.problem.intercept) * draws.variance)


def _total(rotation: Rotation) -> float:
    """The sum of the columns' variances, among which the ridge term's is shared."""
    return float(rotation.Z.scaling.variances.sum())


def _shortlist(problem: Problem, rotation: Rotation, y: Vector, found: Terms, size: int) -> Indices:
    """All the terms that vary, or `size` columns' worth that might join or replace `found`."""
    X, variances = problem.columns, rotation.Z.scaling.variances
    terms = np.flatnonzero(~X.constant)
    if problem.max_terms == len(problem.keep):
        terms = terms[:0]
    elif X.widths[terms].sum() > size:
        A = rotation.columns(X.of(found))
        b = np.linalg.lstsq(A, y)[0]
        residual, d = y - A @ b, rotation.values / _total(rotation)
        ridged = residual[:, None] / (1 + np.outer(d, [0, 1, 100]))
        V = np.column_stack([ridged, residual[:, None] + A * b])
        squares = rotation.cross(V) ** 2 / np.maximum(variances, 1e-300)[:, None]
        squares /= np.median(squares[variances > 0], axis=0) / 0.455 + 1e-300  # as chi-squared
        scores = np.add.reduceat(squares - 1, X.starts[:-1]).max(axis=1) / np.sqrt(X.widths)
        terms = terms[np.argsort(-scores[terms], kind="stable")]
        terms = terms[X.widths[terms].cumsum() <= size]
    if problem.requires:
        terms = np.array(problem.with_margins(terms), np.intp)
    return np.union1d(terms, np.array(found, np.intp))


def _target(
    problem: Problem,
    rotation: Rotation,
    terms: Indices,
    y: Vector,
    rest: float,
    found: Terms,
    variance: float,
    settings: AverageSettings,
) -> Target:
    X, kept = problem.columns, np.isin(terms, problem.keep)
    widths = X.widths[terms]
    Z = np.zeros((widths.sum() + 1, len(y) + 1))
    Z[:-1, :-1], Z[-1] = rotation.columns(X.of(terms)).T, np.append(y, np.sqrt(rest))
    owner = np.repeat(np.arange(len(terms)), widths)
    flat = np.linalg.matrix_rank(Z[:-1][kept[owner]]) if kept.any() else 0
    pairs = (
        [(t, m) for t in terms.tolist() for m in problem.requires.get(t, ())]
        if problem.requires
        else []
    )
    margins = terms.searchsorted(np.array(pairs, np.intp).reshape(-1, 2))
    jumps = np.unique(margins[~kept[margins[:, 0]], 0])
    favoured = jumps[np.isin(terms[jumps], found)]  # these get half of the offers
    largest = settings.link_variance / variance if variance else np.inf
    lams, w = _ridges(rotation, settings.ridge_prior(problem.n, largest), settings.powers)
    return Target(
        Z=Z,
        w=w,
        df=float(max(problem.n - problem.intercept - flat, 1)),
        variance=float(variance),
        starts=np.append(0, widths.cumsum()),
        owner=owner,
        wide=np.flatnonzero(widths > 1),
        kept=kept,
        margins=margins,
        jumps=np.append(jumps, np.resize(favoured, len(jumps) * bool(len(favoured)))),
        sizes=_size_prior(problem, len(terms), settings),
        room=int(min(len(owner), settings.widest_model + problem.width(found))),
        lams=lams,
        taus=settings.effect_prior(problem.n, largest),
    )


def _ridges(rotation: Rotation, prior: Matrix, powers: Sequence[float]) -> tuple[Matrix, Matrix]:
    """`lams` and `w`. Each lam but 0 comes once for each power of K, scaled to K's trace."""
    d = np.append(rotation.values / _total(rotation), 0)
    shapes = np.array([d**power * (d.sum() / np.sum(d**power)) for power in powers])
    lams = prior.repeat(len(powers), axis=1)[:, len(powers) - 1 :].copy()
    lams[1, 1:] -= np.log(len(powers))
    w = 1 / (1 + lams[0, :, None] * shapes[np.arange(-1, lams.shape[1] - 1) % len(powers)])
    lams[1] += np.log(w).sum(axis=1) / 2
    return lams, w


def _size_prior(problem: Problem, terms: int, settings: AverageSettings) -> Vector:
    """The log prior of one model with 0, 1, ... terms, counting those kept.

    Sizes fall off geometrically, and each size's probability is shared among all its models.
    """
    p, kept, sizes = problem.n_candidates, len(problem.keep), np.full(terms + 2, -np.inf)
    k = np.arange(
        min(p, min(terms, problem.max_terms if problem.max_terms is not None else terms) - kept)
    )
    growth = settings.growth if p > settings.few_terms else 1
    sizes[kept : kept + len(k) + 1] = np.append(0, np.log(growth * (k + 1) / (p - k)).cumsum())
    return sizes
