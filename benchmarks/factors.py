"""CPU time and peak memory with factors of many levels, from the call to its predictions.

python benchmarks/factors.py [default functions rows slow families]

The first three are run by default, in under a minute.
Each table has numeric columns of which two matter. Memory is the most that the call itself holds,
by tracemalloc in a second run.
"""

import sys
import time
import tracemalloc
import warnings
from functools import partial

import numpy as np
import pandas as pd
from common import FIRST_SEED, arguments, duration, header, row

import pyvarsel as pv


def table(n, factors, levels, true, family="gaussian", numeric=10):
    rng = np.random.default_rng(FIRST_SEED)
    data = pd.DataFrame(rng.normal(size=(n, numeric))).add_prefix("x")
    eta = data.x0 - data.x1
    for f in range(factors):
        codes = rng.permutation(n) % levels
        data[f"f{f}"] = pd.Categorical.from_codes(codes, [f"level {i}" for i in range(levels)])
        eta = eta + (f < true) * rng.normal(size=levels)[codes]
    noise = rng.normal(size=n) if family == "gaussian" else rng.logistic(size=n)
    return data.assign(y=eta + noise if family == "gaussian" else eta + noise > 0)


def use(select, data, **options):
    """Select, summarise and predict. Returns the number of factors that were selected."""
    fit = select("y ~ .", data, **options)
    if isinstance(fit, pd.DataFrame):
        return ""
    fit.summary(), fit.predict(data)
    return sum(term.startswith("f") for term in getattr(fit, "selected", ()))


def timed(call):
    start = time.process_time()
    found = call()
    return found, time.process_time() - start


def peak(call):
    tracemalloc.start()
    call()
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{most / 1e6:.0f} MB"


def selections(*cases):
    header("Rows", "Factors", "Family", "True factors", "Selected", "isis_ael", "Memory")
    for n, factors, levels, family, numeric, trues in cases:
        for true in trues:
            data = table(n, factors, levels, true, family, numeric)
            call = partial(use, pv.isis_ael, data, family=family)
            found, taken = timed(call)
            memory = peak(call) if true == factors and family == "gaussian" else ""
            shape = f"{factors} of {levels:,} levels"
            row(f"{n:,}", shape, family, true, found, duration(taken), memory)


def other_responses(n, factors, true):
    """For each case, a formula, its data and its options."""
    data, rng = table(n, factors, 200, true), np.random.default_rng(FIRST_SEED)
    y = data.pop("y")
    times = data.assign(t=rng.exponential(np.exp(-y / 2)), s=rng.random(n) < 0.7)
    classes = data.assign(y=np.digitize(y + rng.logistic(size=n), [-1, 1]))
    return {
        "Cox": ("Surv(t, s) ~ .", times, {}),
        "Three classes": ("y ~ .", classes, {"family": "multinomial"}),
        "100 clusters": ("y ~ .", data.assign(y=y), {"cluster": rng.integers(100, size=n)}),
    }


def families():
    for formula, data, options in other_responses(3000, 1, 1).values():  # to load compiled loops
        pv.isis_ael(formula, data, **options)
    header("Rows", "Factors", "True factors", "Response", "isis_ael", "Memory")
    for n, factors, true in (20_000, 3, 1), (100_000, 5, 5):
        for label, (formula, data, options) in other_responses(n, factors, true).items():
            call = partial(pv.isis_ael, formula, data, **options)
            shape = f"{factors} of 200 levels"
            row(f"{n:,}", shape, true, label, duration(timed(call)[1]), peak(call))
    data = table(20_000, 1, 2000, 1)
    call = partial(pv.isis_ael, "y ~ .", data, cluster=data["f0"].to_numpy(), keep="f0")
    row(
        "20,000",
        "1 of 2,000 levels",
        1,
        "Its levels as clusters",
        duration(timed(call)[1]),
        peak(call),
    )


def default():
    selections(
        (1000, 1, 920, "gaussian", 30, [0, 1]),
        (1000, 1, 920, "binomial", 30, [0]),
        (5000, 2, 1000, "gaussian", 10, [0, 1, 2]),
        (100_000, 5, 200, "gaussian", 10, [0, 1, 5]),
        (100_000, 5, 200, "binomial", 10, [0, 1]),
    )


def slow():
    """Where levels separate a binary response, or a sampler must move whole factors."""
    selections((5000, 2, 1000, "binomial", 10, [0, 2]), (100_000, 5, 200, "binomial", 10, [5]))
    data = table(20_000, 3, 200, 1)
    print("\nmodel_average:", duration(timed(partial(use, pv.model_average, data))[1]))


def functions():
    data = table(20_000, 3, 200, 1)
    header("20,000 rows, 3 factors of 200 levels, 1 true", "Time")
    for select in pv.screen, pv.sis_ael, pv.r2_select, pv.step, pv.lasso:
        row(select.__name__, duration(timed(partial(use, select, data))[1]))
    halves = partial(pv.stability, pv.isis_ael, "y ~ .", data, pairs=5)
    row("stability, 5 pairs", duration(timed(halves)[1]))


def rows():
    header("5 factors of 200 levels, 1 true", "isis_ael", "Times the row above")
    before = None
    for n in 3000, 30_000, 300_000:
        taken = timed(partial(use, pv.isis_ael, table(n, 5, 200, 1)))[1]
        row(f"{n:,} rows", duration(taken), f"{taken / before:.1f}" if before else "")
        before = taken


if __name__ == "__main__":
    suites = {suite.__name__: suite for suite in (default, functions, rows, slow, families)}
    chosen = arguments(__doc__, suites).suites if sys.argv[1:] else list(suites)[:3]
    warnings.simplefilter("ignore", pv.SelectionWarning)
    for family in "gaussian", "binomial":  # so that no row pays for loading the compiled loops
        use(pv.isis_ael, table(20_000, 2, 50, 1, family), family=family)
    for name in chosen:
        suites[name]()
