"""Pictures of selections. Blue is what was chosen."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pyvarsel import options
from pyvarsel.arrays import Matrix
from pyvarsel.errors import OptionError
from pyvarsel.results import canvas
from pyvarsel.results.canvas import BLUE, GREY, ORANGE, ROWS, label
from pyvarsel.results.record import Record, Saved, chosen_terms
from pyvarsel.results.summary import headline


def plot_selection(
    fit: Record, conf_int: Callable[..., Any], kind: str | None, ax: Axes | None
) -> Figure | Axes:
    pictures: dict[str, Any] = {"scores": _scores} if len(fit.scores) else {}
    pictures |= {"r2": _r2} if "r2" in fit.path else {}
    pictures |= {"path": _lasso if "lambda" in fit.path else _path}
    if kind is not None or not isinstance(fit.source, Saved):
        pictures |= {"coef": partial(_coefficients, conf_int)}
    if kind is not None:
        pictures |= {"residuals": _residuals}
    steps = len(fit.path) if len(fit.path) <= ROWS else 0
    rows = max(len(fit.scores), len(fit.coef), steps)
    if kind is None and ax is None:
        figure, axes = canvas.panels(len(pictures), rows)
        for draw, panel in zip(pictures.values(), axes, strict=True):
            draw(fit, panel)
        response = label(fit.response.replace("`", ""), 60)
        figure.suptitle(f"{response}: {headline(fit)}", **canvas.as_typed())
        return figure
    draw = pictures[options.one_of("kind", kind or "path", pictures)]
    ax = ax or canvas.panels(1, rows)[1][0]
    draw(fit, ax)
    return ax


def plot_frequency(frequency: pd.Series, threshold: float, ax: Axes | None = None) -> Axes:
    """The terms that subsamples chose most often, against the threshold for keeping one."""
    shown = frequency[frequency > 0].sort_values(ascending=False, kind="stable")
    title = "Stability" + (f" (highest {ROWS} of {len(shown):,})" if len(shown) > ROWS else "")
    shown = shown.head(ROWS)
    ax = ax or canvas.panels(1, len(shown))[1][0]
    if shown.empty:
        canvas.blank(ax, title, "No subsample chose any term")
        return ax
    ax.barh(range(len(shown)), shown, 0.7, color=canvas.colours(shown >= threshold))
    ax.axvline(threshold, color=ORANGE, linestyle="--")
    ax.set_xlim(0, 1)
    canvas.name_rows(ax, [label(name) for name in shown.index])
    canvas.finish(ax, title, f"share of subsamples that chose the term (threshold {threshold:g})")
    return ax


def plot_comparison(fits: Mapping[str, Record]) -> Figure:
    """Terms by methods, with a dot where the method chose the term."""
    terms = chosen_terms(list(fits.values()))
    figure, (ax,) = canvas.panels(1, len(terms))
    title = "Terms by method" + (f" ({ROWS} of {len(terms):,})" if len(terms) > ROWS else "")
    if not terms:
        canvas.blank(ax, title, "No method chose any term")
        return figure
    terms = sorted(terms, key=lambda t: -sum(t in fit.selected for fit in fits.values()))[:ROWS]
    for x, fit in enumerate(fits.values()):
        rows = [row for row, term in enumerate(terms) if term in fit.selected]
        ax.plot([x] * len(rows), rows, "o", color=BLUE, markersize=8)
    ax.set_xticks(range(len(fits)), list(fits))
    ax.set_xlim(-0.5, len(fits) - 0.5)
    canvas.name_rows(ax, [label(term) for term in terms])
    canvas.finish(ax, title)
    ax.grid(axis="y", color="0.92")
    return figure


def _scores(fit: Record, ax: Axes) -> None:
    table = fit.scores.assign(chosen=fit.scores["term"].isin(fit.selected))
    # A chosen term with a low score is the one to see, so the others make way first.
    table = table.sort_values("chosen", ascending=False, kind="stable").head(ROWS).sort_index()
    ax.barh(range(len(table)), table["score"], 0.7, color=canvas.colours(table["chosen"]))
    names = zip(table["term"], table["rank"], strict=True)
    canvas.name_rows(ax, [f"{label(term)}  ({rank:,})" for term, rank in names])
    canvas.finish(ax, "Screening scores (rank); chosen in blue", "score of the term alone")


def _path(fit: Record, ax: Axes) -> None:
    """The criterion step by step, with a line for each stage."""
    path = fit.path.reset_index(drop=True)
    if path.empty:
        canvas.blank(ax, "Path", "No step was taken")
        return
    values = path[fit.criterion].fillna(path["EBIC"]) if "EBIC" in path else path[fit.criterion]
    values = values.astype(float).replace([np.inf, -np.inf], np.nan)
    stages = path["stage"] if "stage" in path else pd.Series("", path.index)
    stages = stages.where(stages.str.match("screening|round|search|$"), "descent")
    name, named = fit.criterion, len(path) <= ROWS
    if 1 < stages.nunique() < len(path):
        values -= values.groupby(stages).transform("min")
        name += " above the lowest of its stage"
    ax.set_prop_cycle(color=[BLUE, ORANGE, "#2a9d6f", "#8856a7"])
    for stage, part in values.groupby(stages, sort=False):
        points = (part, part.index) if named else (part.index, part)
        ax.plot(*points, "o-", markersize=5 if named else 3, label=stage)
    if stages.nunique() > 1:
        ax.legend(fontsize=9, frameon=False)
    if named:
        canvas.name_rows(ax, [label(move) for move in _moves(path)])
    canvas.finish(ax, "Path", *((name, "") if named else ("step", name)))


def _moves(path: pd.DataFrame) -> list[str]:
    if "Step" in path:
        return [move or "start" for move in path["Step"]]
    return [
        " ".join(f"{sign} {names}" for sign, names in zip("+-", move, strict=True) if names)
        or ("pool" if stage == "pool" else "start")
        for stage, *move in zip(path["stage"], path["entered"], path["left"], strict=True)
    ]


def _r2(fit: Record, ax: Axes) -> None:
    best = fit.path.groupby("size")[["r2", fit.criterion]].max()
    ax.plot(best["r2"], "o-", color=GREY, markersize=4, label="r²")
    ax.plot(best[fit.criterion], "o-", color=BLUE, markersize=4, label="r² less the penalty")
    ax.axvline(len(fit.selected), color=ORANGE, linestyle="--", label="chosen")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.legend(fontsize=9, frameon=False)
    canvas.finish(ax, "Explained variation by model size", "terms", "r²")


def _lasso(fit: Record, ax: Axes) -> None:
    path = fit.path
    if "cvm" in path:
        low, high = path["cvm"] - path["cvsd"], path["cvm"] + path["cvsd"]
        ax.fill_between(path["lambda"], low, high, color=BLUE, alpha=0.15, linewidth=0)
        error = "mean squared error" if fit.model.family.is_linear else "mean deviance"
        title, curve, name = "Cross-validation", path["cvm"], f"{error} ± 1 s.e."
    else:
        title, curve, name = "Path", path["dev_ratio"], "share of deviance explained"
    ax.plot(path["lambda"], curve, ".-", color=BLUE, markersize=4)
    ax.axvline(fit.details["lambda"], color=ORANGE, linewidth=3, alpha=0.6, label="chosen")
    for key, dashes in (("lambda_min", ":"), ("lambda_1se", "--")):
        if fit.details.get(key) is not None:
            ax.axvline(fit.details[key], color="0.3", linestyle=dashes, linewidth=1, label=key)
    if min(path["lambda"].min(), fit.details["lambda"]) > 0:
        ax.set_xscale("log")
    ax.legend(fontsize=9)
    canvas.finish(ax, title, "lambda", name)


def _coefficients(conf_int: Callable[..., Any], fit: Record, ax: Axes) -> None:
    """Each coefficient times its column's standard deviation, so that they share an axis."""
    refit = fit.refit
    slopes = np.arange(refit.Z.shape[1]) >= refit.encoder.intercept
    columns = np.flatnonzero(refit.estimated & np.tile(slopes, refit.response.predictors))
    if not len(columns):
        canvas.blank(ax, "Coefficients", "No term was selected")
        return
    spread = np.tile(refit.spreads, refit.response.predictors)
    spread[spread == 0] = 1
    effects = refit.fit.coef * spread
    shown = np.sort(columns[np.argsort(-np.abs(effects[columns]))[:ROWS]])
    rows, many = np.arange(len(shown)), len(columns) > ROWS
    ax.axvline(0, color="0.3", linewidth=1)
    ax.plot(effects[shown], rows, "o", color=BLUE)
    caption = "coefficient × standard deviation of its column"
    if fit.intervals is not None:
        intervals = conf_int(method="t" if many else None)
        _whiskers(ax, intervals.to_numpy()[shown] * spread[shown, None])
        kind = "AEL" if intervals.attrs["method"] == "ael" else "Wald"
        caption += f"\n95% {kind} intervals, which ignore the selection"
    canvas.name_rows(ax, [label(refit.labels[j]) for j in shown])
    title = f"Largest {ROWS} of {len(columns):,} coefficients" if many else "Coefficients"
    canvas.finish(ax, title, caption)


def _residuals(fit: Record, ax: Axes) -> None:
    """Pearson residuals against the linear predictor, with the three furthest rows numbered."""
    response, eta = fit.refit.response, fit.refit.fit.eta
    if response.classes:
        raise OptionError("a multinomial model has no single residual for a row")
    residuals, weights = response.working(eta)
    residuals = residuals * np.sqrt(weights)
    ax.axhline(0, color="0.3", linewidth=1)
    ax.plot(
        eta,
        residuals,
        "o",
        color=BLUE,
        markersize=4,
        alpha=min(max(200 / len(eta), 0.1), 0.8),
        rasterized=len(eta) > 5000,
    )
    if (groups := min(len(eta) // 15, 20)) > 2:
        bins = np.array_split(np.argsort(eta), groups)
        means = [[values[rows].mean() for rows in bins] for values in (eta, residuals)]
        ax.plot(*means, color=ORANGE, label="local mean")
        ax.legend(fontsize=9, frameon=False)
    numbers = np.flatnonzero(fit.rows) + 1
    for row in np.argsort(-np.abs(residuals))[:3]:
        ax.annotate(
            str(numbers[row]),
            (eta[row], residuals[row]),
            (4, 0),
            textcoords="offset points",
            fontsize=8,
        )
    plain = response.is_linear and not fit.model.weighted
    across = "fitted value" if response.is_linear else "linear predictor"
    canvas.finish(ax, "Residuals", across, "residual" if plain else "Pearson residual")


def _whiskers(ax: Axes, bounds: Matrix) -> None:
    """A line for each row's interval. An end without a bound is an arrow at the edge."""
    finite = bounds[np.isfinite(bounds)]
    ax.update_datalim(np.column_stack([finite, np.zeros(len(finite))]))
    ax.margins(x=0.08)
    edges = ax.set_xlim(ax.get_xlim())
    ax.hlines(np.arange(len(bounds)), *np.clip(bounds, *edges).T, color=BLUE)
    for ends, edge, arrow in zip(bounds.T, edges, "<>", strict=True):
        rows = np.flatnonzero(np.isinf(ends))
        ax.scatter([edge] * len(rows), rows, marker=arrow, color=BLUE, clip_on=False)
