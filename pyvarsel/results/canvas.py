"""The look that all plots share, and the safe drawing of users' names."""

from collections.abc import Iterable, Sequence
from typing import Any

import matplotlib.pyplot as plt
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import AutoLocator

from pyvarsel.results.text import shorten, visible

BLUE, GREY, ORANGE = "#1f5fa8", "#a9b0b8", "#d9730d"
ROWS = 30  # named rows in one picture

# matplotlib's own font has no Chinese, Japanese or Korean, and it does not look for another.
_CJK_FONTS = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "Noto Sans SC",
    "Source Han Sans SC",
    "PingFang SC",
    "Hiragino Sans GB",
    "Microsoft YaHei",
    "SimHei",
    "WenQuanYi Micro Hei",
    "WenQuanYi Zen Hei",
    "Arial Unicode MS",
    "Droid Sans Fallback",
)


def panels(count: int, rows: int) -> tuple[Figure, list[Axes]]:
    """A new figure of `count` panels, each tall enough for `rows` names."""
    size = (1 + 5.6 * count, 1.6 + 0.2 * min(max(rows, 8), ROWS + 2))
    figure, axes = plt.subplots(1, count, figsize=size, layout="constrained", squeeze=False)
    return figure, list(axes[0])


def as_typed() -> dict[str, Any]:
    """Text properties under which a name shows as it is: `$` is a dollar, Chinese has a font."""
    installed = set(font_manager.get_font_names())
    fonts = [*plt.rcParams["font.family"], *(font for font in _CJK_FONTS if font in installed)]
    return {"parse_math": False, "usetex": False, "fontfamily": fonts}


def label(name: object, limit: int = 34) -> str:
    return shorten(visible(str(name)), limit)


def name_rows(ax: Axes, names: Sequence[str]) -> None:
    """Label the rows 0, 1, ... from the top down."""
    ax.set_yticks(range(len(names)), names, fontsize=9, **as_typed())
    ax.set_ylim(max(len(names), 1) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)


def colours(chosen: Iterable[bool]) -> list[str]:
    return [BLUE if flag else GREY for flag in chosen]


def finish(ax: Axes, title: str, xlabel: str = "", ylabel: str = "") -> None:
    ax.set_title(title, loc="left", fontsize=11)
    ax.set_xlabel(xlabel, **as_typed())
    ax.set_ylabel(ylabel, **as_typed())
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(axis="both" if ylabel else "x", color="0.92")
    ax.set_axisbelow(True)
    if isinstance(ax.xaxis.get_major_locator(), AutoLocator):
        ax.locator_params(axis="x", nbins=5)  # long names leave little room


def blank(ax: Axes, title: str, reason: str) -> None:
    """A panel with nothing to draw."""
    ax.set_title(title, loc="left", fontsize=11)
    ax.text(0.5, 0.5, reason, ha="center", va="center", color="0.35", transform=ax.transAxes)
    ax.set_axis_off()
