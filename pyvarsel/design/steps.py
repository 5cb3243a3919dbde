"""The record of how a selection was reached."""

from dataclasses import dataclass

from pyvarsel.design.design import Terms


@dataclass(frozen=True)
class Step:
    """One row of a path. Criteria can be compared within a stage, but not across stages."""

    stage: str  # such as "screening" or "descent"
    entered: Terms
    left: Terms
    size: int  # terms in the model after this step
    statistic: float
    criterion: float
