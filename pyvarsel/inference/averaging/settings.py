"""Every constant of the prior and of the sampler."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pyvarsel.arrays import Matrix


@dataclass(frozen=True)
class AverageSettings:
    # The prior. Variances are per standardised column, in units of the error variance.
    growth: float = 0.7  # each further term makes a model this much less likely
    few_terms: int = 20  # with no more than these, all sizes are equally likely
    ridge: float = 0.5  # the probability that there is a ridge term
    powers: tuple[float, ...] = (1,)  # of K; 2 is for effects that follow the columns' correlation
    kurtosis: float = 6  # twice the normal's; a column with more is scaled by its tails
    link_variance: float = 100  # a GLM's variances stop here, or separation would send them off

    # The sampler
    batch: int = 20  # sweeps; the unit of the mixing check, of progress and of Ctrl-C
    batches: int = 3  # for each chain at the least, after one to warm up
    enough_batches: int = 14  # past these, only chains that disagree run on
    most_batches: int = 48
    error: float = 0.06  # the Monte Carlo standard error of a probability at which to stop
    disagreement: float = 0.4  # chains whose probabilities end further apart have not mixed
    widest_model: int = 1000  # columns beyond those kept; the ridge term takes any more
    refreshes: int = 12  # of a GLM's working response; more would only follow the sampling noise
    settled: float = 0.01  # they end sooner if the fit moves by this share of its variance

    # Prediction. Real data never follows the model, and the posterior is then too sure of itself.
    second_share: float = 0.4  # for a second posterior: see `average`
    ridge_share: float = 0.5  # for the ridge term alone, if it is expected to predict as well

    # Probabilities and groups
    sceptical_ridge: float = 0.02  # it may explain a term away only if the data call for it
    purity: float = 0.5  # the least correlation within a group, as in susieR
    unridged: int = 100  # on so few columns a ridge term is the full model, and hides clear terms
    unridged_tall: int = 300  # the same if rows abound; past this, naming them all is too slow

    def brief(self, batches: int) -> Self:
        """With chains of a fixed length."""
        return replace(self, batches=batches, most_batches=batches + 1)

    def for_naming(self, rows: int, columns: int) -> Self:
        """The prior behind the probabilities, which leans to terms that can be named."""
        few = max(min(self.unridged, rows / 2), min(self.unridged_tall, rows / 10))
        return replace(self, ridge=0 if columns <= few else self.sceptical_ridge)

    def for_variation(self) -> Self:
        """Half the prior on no ridge term would pull the share down where the data says little.

        The chains are long enough for the quantiles of an interval.
        """
        return replace(self, ridge=0.9, powers=(1, 2)).brief(11)

    def shortlist_size(self, rank: int) -> int:
        """The columns among which terms are drawn. A move reads them all, so they fit the cache."""
        return int(np.clip(10**6 / max(rank, 1), 1500, 10_000))

    def draws(self, columns: int) -> int:
        """How many draws of all the coefficients stand for their covariance."""
        return int(np.clip(200_000 / max(columns, 1), 30, 200))

    def ridge_prior(self, n: int, largest: float) -> Matrix:
        """The ridge term's variances, from 0, and their log probabilities."""
        values = _grid(min(10**-1.5, 10 / n), min(10**6.5, largest), 4)
        if not self.ridge:
            return np.zeros((2, 1))
        masses = np.append(1 - self.ridge, np.full(len(values), self.ridge / len(values)))
        return np.array([np.append(0, values), np.log(masses)])

    def effect_prior(self, n: int, largest: float) -> Matrix:
        """The same for a term's coefficients: most likely near 0.2, with a very long tail."""
        values = _grid(min(0.01, 10 / n), min(1e8, largest), 3)
        return np.array([values, 0.5 * np.log(values) - 0.75 * np.log1p(10 * values)])


def _grid(low: float, high: float, per_decade: int) -> Matrix:
    low = min(low, high / 100)
    return np.geomspace(low, high, round(per_decade * np.log10(high / low)) + 1)


DEFAULTS = AverageSettings()
