"""The text that R's `step` prints for each model that it visits."""

import math
from collections.abc import Sequence

import numpy as np

from pyvarsel.arrays import Vector
from pyvarsel.responses.base import Response
from pyvarsel.responses.glm import Glm
from pyvarsel.selectors.stepwise import NONE, Visit


def describe(
    visit: Visit, first: bool, formula: str, names: Sequence[str], response: Response
) -> str:
    """The model's heading, then its moves from best to worst."""
    heading = "Start:  " if first else "\nStep:  "
    text = f"{heading}AIC={round(visit.aic, 2) + 0:.7g}\n{_wrapped(formula)}\n\n"
    moves = visit.moves
    if moves is None or len(moves.terms) == 1:
        return text
    labels = [
        "<none>" if term == NONE else f"{'+' if df > 0 else '-'} {names[term]}"
        for term, df in zip(moves.terms.tolist(), moves.df.tolist(), strict=True)
    ]
    blank = np.where(moves.terms == NONE, np.nan, 1)
    columns = {"Df": np.abs(moves.df) * blank}
    if response.is_linear:
        columns["Sum of Sq"] = np.abs(moves.deviance - visit.deviance) * blank
        columns["RSS"] = moves.deviance
    elif isinstance(response, Glm):
        columns["Deviance"] = moves.deviance
    columns["AIC"] = moves.aic
    cells = [_padded(["", *labels], "<")]
    cells += [_padded([name, *_numbers(values)], ">") for name, values in columns.items()]
    return text + "".join(" ".join(row) + "\n" for row in zip(*cells, strict=True))


def _wrapped(formula: str) -> str:
    """R breaks a formula after the first + that takes a line past 60 characters."""
    lines, length = [""], 0
    for piece in formula.split(" + "):
        if length > 60:
            lines.append("    ")
            length = 4
        lines[-1] += piece + " + "
        length += len(piece) + 3
    return "\n".join(lines).removesuffix(" + ")


def _padded(cells: list[str], side: str) -> list[str]:
    width = max(map(len, cells))
    return [cell.ljust(width) if side == "<" else cell.rjust(width) for cell in cells]


def _numbers(values: Vector) -> list[str]:
    """A column as R prints it: rounded near the fifth digit of its largest value, then written
    with the fewest decimals that show five digits of each, or with exponents if that is shorter.
    """
    if largest := np.nanmax(np.abs(values)):
        values = values.round(max(0, round(5 - math.log10(largest)))) + 0.0
    decimals = digits = 0
    width = exponents = 1
    for value in np.abs(values[~np.isnan(values)]).tolist():
        mantissa, exponent = f"{value:.4e}".split("e")
        shown = max(len(mantissa.rstrip("0")) - 2, 0)
        digits, decimals = max(digits, shown), max(decimals, shown - int(exponent))
        width, exponents = max(width, int(exponent) + 1), max(exponents, len(exponent) + 1)
    fixed = width + decimals + bool(decimals) <= 1 + digits + bool(digits) + exponents
    style = f".{decimals}f" if fixed else f".{digits}e"
    return ["" if math.isnan(value) else format(value, style) for value in values.tolist()]
