"""Every public function on real data, beside its peer. Run it on an idle machine.

    python benchmarks/real_speed.py [--data FOLDER] [--cpu] [FUNCTION ...]

The sets are the large files in FOLDER, and the tables are every tenth of real_tables.csv. Factors
are given to both sides as dummies. A ratio is the peer's time over ours. Named functions are
shown on all the data; otherwise those with a peer are, on the sets. R needs glmnet.
"""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import pandas as pd
import peers
import real_tables
from common import arguments, duration, header, ratio, row, seconds

import pyvarsel as pv
from pyvarsel.progress import progress

SETS = "ames_clean cookie diabetes64 eyedata gasoline growth hitters permeability prostate"
SETS = dict.fromkeys([*SETS.split(), "riboflavin", "wheat"], "gaussian")
SETS |= {"leukemia_train": "binomial"}


def always(n, p, family):
    return True


def tall(n, p, family):
    return p < n - 1


def linear(n, p, family):
    return family == "gaussian"


@dataclass(frozen=True)
class Function:
    call: Callable  # of X, y and family
    applies: Callable = always  # to data of n rows, p columns and a family
    peer: Callable | None = None
    peer_name: str = ""
    peer_applies: Callable = always  # elsewhere it refuses, or takes minutes


def given(function, *first, **options):
    return lambda X, y, family: function(*first, X, y, family=family, **options)


def lasso(X, y, family, **options):
    return pv.lasso(X, y, family=family, folds=peers.folds(y), **options)


def step(X, y, family):
    """Backward, or on wide data forward to 20 terms."""
    options = {} if tall(*X.shape, family) else {"direction": "forward", "max_terms": 20}
    return pv.step(X, y, family=family, **options)


FUNCTIONS = {
    "screen": Function(given(pv.screen)),
    "sis_ael": Function(given(pv.sis_ael)),
    "isis_ael": Function(given(pv.isis_ael), always, peers.abess, "abess"),
    "conf_int": Function(lambda X, y, family: pv.isis_ael(X, y, family=family).conf_int()),
    "r2_select": Function(lambda X, y, _: pv.r2_select(X, y), linear),
    "step": Function(step, always, peers.r_step, "R's `step`", lambda n, p, _: p < min(n, 100)),
    "lasso": Function(lasso, always, peers.cv_glmnet, "`cv.glmnet`"),
    "model_average": Function(given(pv.model_average), always, peers.cv_glmnet, "`cv.glmnet`"),
    "treatment_effect": Function(lambda X, y, _: pv.treatment_effect(X, y, treatment="x0"), linear),
    "explained_variation": Function(lambda X, y, _: pv.explained_variation(X, y), linear),
    "el_test": Function(
        given(pv.el_test, drop="x0"),
        tall,
        peers.el_test,
        "statsmodels",
        lambda n, p, family: family == "gaussian" and n * p**2 < 25_000,
    ),
    "ael_subsets": Function(given(pv.ael_subsets), lambda n, p, _: p <= 10),
    "stability": Function(given(pv.stability, pv.isis_ael, pairs=5)),
    "split_inference": Function(given(pv.split_inference, pv.isis_ael, splits=5)),
}


def numeric(X, y, family):
    return pd.get_dummies(X, drop_first=True).to_numpy(float), y.to_numpy(float), family


def large_set(folder, name):
    path = folder / f"{name}.csv.gz"
    table = pd.read_csv(path, keep_default_na=False, na_values=["NA"]).dropna()
    return numeric(table.iloc[:, 1:], table.iloc[:, 0], SETS[name])


def tables():
    listing = pd.read_csv(Path(__file__).with_name("real_tables.csv"))[::10]
    return {
        f"{entry.package}/{entry.table}": numeric(*real_tables.load(entry), entry.family)
        for entry in listing.itertuples()
    }


def measure(name, data):
    """For each data set, our time and the peer's over ours, which is NaN without a peer."""
    function, times, compiled = FUNCTIONS[name], {}, set()
    for label in progress(list(data), name):
        X, _, family = case = data[label]
        if not function.applies(*X.shape, family):
            continue
        try:
            if family not in compiled:
                function.call(*case)
                compiled.add(family)
            ours = seconds(partial(function.call, *case), peers.BUDGET)
        except pv.DataError:  # such as a treatment that the other columns determine
            continue
        paired = function.peer and function.peer_applies(*X.shape, family)
        times[label] = ours, function.peer(*case) / ours if paired else math.nan
    return pd.DataFrame(times, index=["time", "ratio"]).T


def by_data(found, data):
    def cell(times, label):
        if label not in times.index:
            return "-"
        ours, faster = times.loc[label]
        return duration(ours) + ("" if math.isnan(faster) else f" ({ratio(faster)})")

    header("Data", "Size", *(f"`{name}`" for name in found))
    for label, (X, _, family) in data.items():
        size = "{:,} x {:,}".format(*X.shape) + f", {family}" * (family != "gaussian")
        row(label, size, *(cell(times, label) for times in found.values()))


def by_function(found):
    """The means are geometric."""

    def means(column, show):
        parts = (column[column.index.isin(SETS) == large] for large in (True, False))
        return [show(geometric_mean(part)) if len(part) else "-" for part in parts]

    header("Function", "Time, sets", "Time, tables", "Slowest")
    for name, times in found.items():
        slowest = f"{times.time.idxmax()}, {duration(times.time.max())}"
        row(f"`{name}`", *means(times.time, duration), slowest)
    header("Function", "Peer", "Ratio, sets", "Ratio, tables", "Slower on", "Worst")
    for name, times in found.items():
        if len(ratios := times.ratio.dropna()):
            slower = f"{(ratios < 1).sum()} of {len(ratios)}"
            worst = f"{ratios.idxmin()}, {ratio(ratios.min())}"
            row(f"`{name}`", FUNCTIONS[name].peer_name, *means(ratios, ratio), slower, worst)


if __name__ == "__main__":
    args = arguments(__doc__, FUNCTIONS)
    warnings.simplefilter("ignore")
    data = {name: large_set(args.data, name) for name in SETS if args.data} | tables()
    found = {name: measure(name, data) for name in args.suites}
    named = len(found) < len(FUNCTIONS)
    shown = {label: case for label, case in data.items() if named or label in SETS}
    by_data({name: found[name] for name in found if named or FUNCTIONS[name].peer}, shown)
    by_function(found)
