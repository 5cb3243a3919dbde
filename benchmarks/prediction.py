"""Prediction on real data, with the selection made inside each fold.

python benchmarks/prediction.py --data FOLDER [regression leukemia]

Each run is one ten-fold cross-validation.
"""

import numpy as np
from common import abess_fit, arguments, header, real, repeat, row

import pyvarsel as pv

FITS = {
    "isis_ael": pv.isis_ael,
    "stability, averaged": lambda X, y, **more: pv.stability(pv.isis_ael, X, y, **more),
    "abess": abess_fit,
    "lasso, 1se": pv.lasso,
    "lasso, min": lambda X, y, **more: pv.lasso(X, y, lam="min", **more),
}


def size(fit):
    return len(fit.selected) if hasattr(fit, "selected") else np.count_nonzero(fit.coef_)


def one_fold(seed, X, y):
    """Each method's squared error and size in one fold. Ten seeds in a row share a partition."""
    test = np.random.default_rng(seed // 10).permutation(len(y)) % 10 == seed % 10
    fits = [method(X[~test], y[~test]) for method in FITS.values()]
    return [(((fit.predict(X[test]) - y[test]) ** 2).sum(), size(fit)) for fit in fits]


def regression(args):
    """The error as a share of the variance of y, and the mean number of columns."""
    header("Data", *FITS)
    shares, partitions = [], args.runs
    args.runs *= 10
    for name in "riboflavin", "eyedata", "gasoline", "diabetes64":
        X, y = real(args, name)
        folds = repeat(args, name, one_fold, X, y)
        shares.append(folds[:, :, 0].sum(axis=0) / (partitions * len(y) * y.var()))
        sizes = folds[:, :, 1].mean(axis=0)
        row(name, *(f"{share:.3f} ({k:.0f})" for share, k in zip(shares[-1], sizes, strict=True)))
    row("Mean", *np.mean(shares, axis=0))


def leukemia(args):
    (X, y), (new, truth) = real(args, "leukemia_train"), real(args, "leukemia_test")
    header("Method", "Genes", f"Test errors of {len(truth)}")
    for name, method in FITS.items():
        fit = method(X, y, family="binomial")
        row(name, size(fit), int(((fit.predict(new) > 0.5) != truth).sum()))


SUITES = {"regression": regression, "leukemia": leukemia}

if __name__ == "__main__":
    given = arguments(__doc__, SUITES, runs=2)
    for suite in given.suites:
        SUITES[suite](given)
