"""The record of how a selection was reached."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, NamedTuple

from pyvarsel.arrays import Terms, Vector


class Step(NamedTuple):
    """One row of a path. Criteria can be compared within a stage, but not across stages."""

    stage: str  # such as "screening" or "descent"
    entered: Terms
    left: Terms
    size: int  # terms in the model after this step
    statistic: float
    criterion: float


@dataclass(frozen=True)
class Choice:
    """What a selector chose, and what it has to say about it."""

    terms: Terms
    criterion: str  # this and `statistic` head those columns of the path
    _: KW_ONLY
    statistic: str = "statistic"
    steps: Sequence[Step] = ()
    pool: Terms = ()  # what screening left
    scores: Vector | None = None  # each term's correlation with the response
    coef: Vector | None = None  # if penalised: for the columns of `terms`, which are in order
    notes: Sequence[str] = ()
    cautions: Sequence[Warning] = ()  # these become notes too
    details: dict[str, Any] = field(default_factory=dict)
    evidence: dict[int, float] | None = None  # that chose each term, as a one-column chi-squared
    rivals: dict[int, Terms] | None = None
    disputed: Terms = ()  # chosen by the robust fit, though the ordinary one shows no effect
    screened: bool = False  # from too many candidates for the residuals to show the errors' spread


def steps_through(
    stage: str, models: Sequence[Terms], statistics: Iterable[float], criteria: Iterable[float]
) -> list[Step]:
    """A step for each model, with what entered and left since the one before."""
    steps = []
    rows = zip([(), *models], models, statistics, criteria, strict=False)
    for before, terms, statistic, criterion in rows:
        entered, left = sorted(set(terms) - set(before)), sorted(set(before) - set(terms))
        steps.append(Step(stage, tuple(entered), tuple(left), len(terms), statistic, criterion))
    return steps
