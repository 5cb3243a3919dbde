"""Every constant that steers the search. Scores are on the scale of deviance."""

from dataclasses import dataclass
from math import log


@dataclass(frozen=True)
class SearchSettings:
    # The criterion
    df_charge: float = 3  # the most that a strong model adds to a column's price, past chance
    close: float = 12  # the working response may misjudge a GLM by this, so such models are refit
    # log n already pays for a choice among so many: for the first term, and once one is in.
    free_candidates: tuple[int, int] = (2, 5)
    control_price: float = 0.8  # the share that a control pays: omitting one is the worse error

    # The descent
    refitted: int = 3  # Wald statistics nearly order a GLM's terms, so only the weakest are refit
    wald_move: float = 0.25  # a linear predictor that moves by less leaves Wald's test within 10%
    influential: float = 1.5  # a row that moves a t statistic by more is no ordinary best row
    uneven: float = 2.33  # the z of unequal variances, at 1%, past which the likelihood is asked
    # The likelihood needs dense dummies. Past this n k², its limit, the sandwich, decides.
    likelihood_work: float = 1e9

    # Rivals
    rival: float = 6  # a likelihood ratio of 20, short of which the data do not clearly choose
    rival_floor: float = 2  # a term with less would not even pay AIC's price, so explains nothing
    stand_in: float = (
        0.15  # the share of a column, past chance, that the model explains if it may be one
    )
    most_rivals: int = 20  # in a GLM each takes a refit

    # The shortlist
    unscreened: int = 20  # so few terms can all form the pool
    dismissal: float = 2  # the z that a large factor needs to join them; any price is far higher
    dismissed_work: float = 5e6  # the n k² of a factor that is large enough for that test to repay
    shortest: int = 100  # a shorter shortlist saves no time beside the pass over X
    longest: int = 2000  # a longer one costs more than a further round
    depth: float = 3e6  # over n², how far down chance can rank a true term among `longest`
    remembered: int = 3  # with few rows the ranking is noisy, so this many are pooled
    most_marginal: int = 1000  # SIS keeps n - 1 terms, which on tall data would be no screening

    # The beam search
    beam: int = 4  # paths; a few more than one cost almost nothing
    few_rows: int = 200  # below this, chance often outranks the truth at first
    widest_beam: int = 512  # reached at 38 rows; time grows with it and recovery no longer does
    first_beam: int = 24  # or an eighth of the widest; it finds nearly all that the widest does
    decisive: float = 30  # a model that beats the empty one by this is seldom lost to a wider beam
    full_share: float = 0.75  # columns per row, up to which the whole model beats a wide beam
    patience: float = 30  # how far a path may climb, to give many weak effects their chance
    noise_climb: float = 6  # noise climbs by this a term; a narrow beam saves time by ending there
    look_ahead: int = 6  # sizes past the best; or a quarter of the residual df, if that is more
    common_factor: float = 0.25  # the mean squared correlation of a column that stands for one

    # Rounds and restarts
    rounds: int = 40  # they settle within a few, so this only ends a cycle
    restarts: int = 8  # each can add a tenth of n terms, so eight can fill the rows
    restart_margin: float = 4  # off a term's price to start a restart, and added to accept one
    forward_penalty: float = 1.5  # overdispersion lets noise pay 1; hidden signal pays far more

    # Errors that are not normal
    robust_df: int = 30  # with fewer residual df, the errors' shape cannot be told
    tied_share: float = 0.2  # a robust fit would cling to a value that this share of rows has
    score_gain: float = 12  # over the df, a fall in log variance that normal errors seldom give
    score_ridge: float = 4  # rows' worth of shrinkage, for three shapes that are much alike
    single_rows: bool = True  # among many columns, some spike will meet the largest residual
    same_mean: float = 0.01  # the level at which a robust fit is taken not to estimate the mean
    overwhelming: float = 2  # ordinary evidence of this many prices is not measured again
    disputed: float = 3.84  # a robust choice is remarked on if the refit's p-value is above 5%
    second_look: bool = True  # pseudo-responses hide a rare column with a large effect

    # Uneven errors
    size_columns: tuple[int, int] = (30, 100)  # the fewest that measure a row's size, and enough
    alike_sizes: float = 0.15  # rows whose log sizes have a lower sd gain nothing from weights
    size_power: float = 0.3  # chance gives a lower power of the row's size, and weights cost a pass
    size_rounding: float = 1.25  # weighting too much costs a little power, too little false terms
    variance_drivers: int = 3  # more would start to fit the residuals' noise

    def needs_no_screening(self, terms: int, units: int) -> bool:
        """The model with them all must leave the rows something to test."""
        return terms <= min(units / 2, self.unscreened)

    def charge(self, units: float, candidates: int) -> float:
        """A search can overfit only as far as its candidates can fill the rows."""
        return self.df_charge * min(candidates / units, 1)

    def charged_for(self, candidates: int, size: int) -> int:
        return max(candidates - self.free_candidates[size > 1], 1)

    def search_price(self, candidates: int, size: int) -> float:
        """What the `size`-th term pays for having been picked from so many: twice the log odds."""
        return 2 * log(max((self.charged_for(candidates, size) - size + 1) / max(size, 1), 1))

    def shortlist_size(self, units: int, terms: int) -> int:
        depth = self.depth / units**2 * min(max(terms / self.longest, 1), 2)
        return int(min(max(depth, self.shortest), self.longest))

    def beam_widths(self, units: int, linear: bool) -> tuple[int, int, int]:
        """The first wide beam, a modest step on, and the widest, which is 45 at 100 rows.

        With the fewest rows, wrong models repeat so often that no step is modest. A working
        response holds only near its own model, so unless `linear`, further paths gain nothing.
        """
        widest = int(min(2 * self.beam * (self.few_rows / units) ** 2.5, self.widest_beam))
        widest = widest if linear else min(widest, self.first_beam)
        if widest <= 2 * self.beam:
            return self.beam, self.beam, self.beam
        first = min(max(self.first_beam, widest // 8), widest // 2 if linear else widest)
        return first, widest if widest == self.widest_beam else min(2 * first, widest), widest


DEFAULTS = SearchSettings()
