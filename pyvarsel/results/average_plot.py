"""The picture of an average over models."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from pyvarsel.results import canvas
from pyvarsel.results.canvas import BLUE, GREY, ORANGE, ROWS, label

COLOURS = (BLUE, ORANGE, "#2e8b57", "#b5338a", "#6f4fb0", "#8c5a2b", "#17a0ae", "#c62f2f")


def plot_probability(
    probability: pd.Series, groups: pd.DataFrame, level: float, ax: Axes | None = None
) -> Axes:
    """A stem for each term, coloured by group. The legend names the first groups."""
    ax = ax or canvas.panels(1, 10)[1][0]
    chances = probability.to_numpy()
    seen = np.flatnonzero(chances)
    ax.vlines(seen, 0, chances[seen], color=GREY, linewidth=1)
    ax.plot(seen, chances[seen], ".", color=GREY, markersize=3)
    marks, names = [], []
    for k, terms in enumerate(groups["terms"]):
        at, colour = probability.index.get_indexer(terms), COLOURS[k % len(COLOURS)]
        ax.vlines(at, 0, chances[at], color=colour, linewidth=1)
        marks += ax.plot(at, chances[at], "o", color=colour, markersize=5, clip_on=False)
        names.append(label(terms[0], 20) + f" and {len(terms) - 1} more" * (len(terms) > 1))
    if marks:
        shown = min(len(marks), len(COLOURS))
        more = f" ({shown} of {len(marks)})" * (shown < len(marks))
        legend = ax.legend(
            marks[:shown],
            [""] * shown,  # matplotlib would drop a name that starts with an underscore
            title=f"Groups at {level:g}{more}",
            loc="upper left",
            bbox_to_anchor=(1, 1),
            frameon=False,
            fontsize=9,
        )
        for text, name in zip(legend.get_texts(), names, strict=False):
            text.set(text=name, **canvas.as_typed())
    title = "Average over models" + f" (no group at {level:g})" * (not marks)
    named = len(chances) <= ROWS
    canvas.finish(
        ax, title, "" if named else "term, by position", "probability of being in the model"
    )
    if named:
        ticks = [label(name, 16) for name in probability.index]
        ax.set_xticks(range(len(ticks)), ticks, rotation=90, fontsize=9, **canvas.as_typed())
    ax.set(xlim=(-0.5 - len(chances) / 100, len(chances) * 1.01 - 0.5), ylim=(0, 1.03))
    return ax
