"""The effect of one treatment, among many possible controls."""

from typing import Any

from pyvarsel.errors import DataError, OptionError
from pyvarsel.inference.treatment import double_selection
from pyvarsel.inputs.prepare import prepare
from pyvarsel.results.treatment import TreatmentEffect
from pyvarsel.threads import serial_blas


@serial_blas()
def treatment_effect(
    formula: Any,
    /,
    data: Any = None,
    *,
    y: Any = None,
    treatment: str,
    keep: Any = None,
    weights: Any = None,
    offset: Any = None,
    missing: str | None = None,
    cluster: Any = None,
) -> TreatmentEffect:
    """Estimate the effect of one term on a numeric response, choosing controls among the others.

    Controls are chosen both for the response and for the treatment, and the effect is fitted with
    them all. Unlike that of a term in `keep`, its interval stays valid after the selection.

    Parameters
    ----------
    formula, data, y
        A formula and a table, or a matrix and a response. There may be more columns than rows.
    treatment : str
        One of the terms: numeric, or with two levels. It may not be part of an interaction.
    keep : name or names, optional
        Controls that are always in the model.
    weights, offset, missing, cluster
        As in `isis_ael`.

    Returns
    -------
    TreatmentEffect
    """
    frame = prepare(formula, data, y, keep, weights, offset, None, None, missing, cluster)
    if not isinstance(treatment, str):
        raise OptionError(f"treatment must be the name of one term; got {treatment!r}")
    problem, (term,) = frame.problem, frame.find(treatment, "treatment")
    if not problem.response.is_linear:
        raise OptionError(f"treatment_effect takes a numeric response; got {frame.response}")
    if not problem.intercept:
        raise OptionError("treatment_effect needs an intercept to measure the effect from")
    if problem.width([term]) > 1:
        raise OptionError(
            f"the treatment must be one numeric column or two levels; got {treatment!r}"
        )
    if term in problem.requires or any(term in margins for margins in problem.requires.values()):
        raise OptionError(f"{treatment!r} is part of an interaction, so it has no one effect")
    if problem.columns.constant[term]:
        raise DataError(f"the treatment {treatment!r} is constant")
    effect = double_selection(problem, term)
    controls = list(map(frame.terms.name, frame.terms.in_data_order(effect.controls)))
    label = frame.labels([term])[-1]
    clustered = f"The standard error allows for {problem.n_units:,} clusters."
    return TreatmentEffect(
        label,
        effect.estimate,
        effect.se,
        effect.df,
        controls,
        frame.response,
        problem.n,
        (*frame.notes, *[clustered] * (problem.units is not None)),
    )
