"""The effect of one term, after choosing its controls (Belloni, Chernozhukov and Hansen 2014).

A control that mostly predicts the treatment adds little to a model of the response that has the
treatment in it, yet leaving it out biases the effect. So controls are chosen for each in turn.
"""

from dataclasses import dataclass

import numpy as np

from pyvarsel.arrays import Terms
from pyvarsel.errors import DataError
from pyvarsel.likelihood.efficient import clustered_root
from pyvarsel.problem import Problem
from pyvarsel.search import rounds
from pyvarsel.search.clusters import cluster_means
from pyvarsel.search.criteria import ExtendedBIC
from pyvarsel.search.robust.influence import influence_of
from pyvarsel.search.settings import DEFAULTS, SearchSettings
from pyvarsel.search.shortlist import Shortlist
from pyvarsel.search.working import ErrorModel


@dataclass(frozen=True)
class Effect:
    estimate: float
    se: float
    df: int
    controls: Terms


class _Liberal(ExtendedBIC):
    def penalty(self, rank: int, size: int) -> float:
        return self.settings.control_price * super().penalty(rank, size)


def controls(problem: Problem, term: int, settings: SearchSettings = DEFAULTS) -> Terms:
    """The other terms that predict a column of `term`, or a numeric response.

    Whitening looks mostly within clusters, so their means are searched as well.
    """
    others, response = problem.without(term), problem.response
    targets = list(problem.columns.store.take(problem.columns.of([term])).T)
    linears = [others.linear(y) for y in targets + [response.varying()] * response.is_linear]
    searches: list[tuple[Problem, type[ExtendedBIC]]] = [(each, _Liberal) for each in linears]
    if problem.units is not None:  # on so few rows, a lower price would let much noise in
        searches += [(cluster_means(each, problem.units), ExtendedBIC) for each in linears]
    found: set[int] = set()
    for linear, criterion in searches:
        errors, shortlist = ErrorModel(linear, settings), Shortlist(linear, settings)
        found.update(rounds.iterate(errors, shortlist, criterion).terms)
    return tuple(sorted(other + (other >= term) for other in found))


def double_selection(
    problem: Problem, treatment: int, settings: SearchSettings = DEFAULTS
) -> Effect:
    """`treatment` is one column, and no term's margin."""
    model, d = (
        (*controls(problem, treatment, settings), treatment),
        problem.matrix([treatment])[:, -1],
    )
    fit, influence = problem.fit(model), influence_of(problem, model)
    if fit.aliased[-1] or influence.residual_df < 1:
        raise DataError("the controls determine the treatment, so its own effect cannot be told")
    if problem.units is not None:
        root = clustered_root(problem.design(model), problem.response, fit.eta, problem.units)
        if np.isnan(se := np.linalg.norm(root[-1])):
            raise DataError("the effect rests on one cluster, so its error is unknown")
        return Effect(float(fit.coef[-1]), float(se), problem.n_units - 1, model[:-1])
    if influence.own_leverage[-1, influence.leverage > 1 - 1e-8].sum() > 1e-8:
        raise DataError("the effect rests on a row that is fitted exactly, so its error is unknown")
    own = influence.direction(-1)  # what the controls leave of the treatment, at unit length
    spread = np.linalg.norm(own * influence.jackknifed)
    se = spread / np.abs(np.vdot(own, d * np.sqrt(problem.response.weights)))
    return Effect(float(fit.coef[-1]), float(se), influence.residual_df, model[:-1])
