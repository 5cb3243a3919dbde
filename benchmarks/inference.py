"""The familywise error and the power of `split_inference` with `isis_ael`, at alpha = 0.05.

python benchmarks/inference.py [--runs 200] [--jobs -1] [--quantile 0.3] [CASE ...]
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import pyvarsel as pv
from pyvarsel.progress import progress

# With every term kept, no selection shields the held-out test, so its far tail shows.
KEPT = {"keep": [f"x{j}" for j in range(8)]}
CASES = {
    "noise": ("normal", {"k": 0}, {}),
    "noise_n50": ("normal", {"k": 0, "n": 50, "p": 1000}, {}),
    "null_skew": ("null_skew", {}, {}),
    "normal": ("normal", {}, {}),
    "hetero": ("hetero", {}, {}),
    "kept_hetero": ("hetero", {"k": 0, "n": 100, "p": 8}, KEPT),
    "kept_skew": ("null_skew", {"p": 8}, KEPT),
    "logistic": ("logistic", {}, {"family": "binomial"}),
    "overdispersed": ("overdispersed", {}, {"family": "poisson"}),
}


def one_run(case, seed, given):
    design, settings, options = CASES[case]
    drawn = pv.simulate(design, seed=seed, **settings)
    with warnings.catch_warnings(action="ignore", category=pv.SelectionWarning):
        table = pv.split_inference(pv.isis_ael, drawn.X, drawn.y, **options, **given)
    found, true = table["pvalue"].to_numpy() <= 0.05, drawn.coef != 0
    covered = (table["lower"] <= drawn.coef) & (drawn.coef <= table["upper"])
    return found[~true].any(), found[true].mean() if true.any() else np.nan, covered.all()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--quantile", type=float)
    args = parser.parse_args()
    if unknown := set(args.cases) - set(CASES):
        parser.error(f"unknown cases: {', '.join(sorted(unknown))}")
    given = {} if args.quantile is None else {"quantile": args.quantile}

    print("| Case | Familywise error | True terms found | All intervals cover |\n|---|---|---|---|")
    for case in args.cases:
        tasks = (delayed(one_run)(case, seed, given) for seed in progress(range(args.runs), case))
        runs = pd.DataFrame(Parallel(args.jobs)(tasks), dtype=float)
        cells = [
            f"{m:.3f} ({se:.3f})" if np.isfinite(m) else ""
            for m, se in runs.agg(["mean", "sem"]).T.to_numpy()
        ]
        print(f"| {case} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
