"""From what a screening selector chose to what the user gets."""

import warnings
from typing import Any

import numpy as np

from pyvarsel.design.steps import Choice
from pyvarsel.errors import SelectionWarning
from pyvarsel.inputs.prepared import Prepared
from pyvarsel.results.build import selection
from pyvarsel.results.selection import Selection
from pyvarsel.screening.ranking import partial_r2


def labelled(
    prepared: Prepared, choice: Choice, details: dict[str, Any], **labels: Any
) -> Selection:
    for caution in choice.cautions:
        warnings.warn(caution, SelectionWarning, stacklevel=4)
    return selection(
        prepared,
        choice.terms,
        path=choice.steps,
        notes=choice.notes + choice.cautions,
        details=details | choice.details,
        scores=np.sqrt(partial_r2(prepared.design, ())[0]),
        **labels,
    )
