"""The seconds that other packages take. Each function has the arguments X, y and family."""

import subprocess
import tempfile
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import statsmodels.api as sm
from common import CLOCK, abess_fit, seconds
from scipy import sparse

BUDGET = 0.2  # seconds in which a call is repeated

# Reads lines of a file, rows, a clock and a call, and answers with the least time of each call.
SERVER = f"""
suppressMessages(library(glmnet))
options(warn = -1)
invisible(cv.glmnet(matrix(rnorm(150), 50), rnorm(50)))
requests <- file("stdin", "r")
while (length(request <- readLines(requests, 4))) {{
  n <- as.integer(request[2])
  values <- matrix(readBin(request[1], "double", file.size(request[1]) / 8), n)
  y <- values[, 1]
  X <- values[, -1]
  d <- if (startsWith(request[4], "step")) data.frame(y, X)
  S <- if (grepl("(S,", request[4], fixed = TRUE)) Matrix::Matrix(X, sparse = TRUE)
  clock <- function() if (request[3] == "True") sum(proc.time()[1:2]) else as.numeric(Sys.time())
  times <- numeric()
  while (sum(times) < {BUDGET}) {{
    start <- clock()
    eval(str2lang(request[4]))
    times <- c(times, clock() - start)
  }}
  cat(min(times), "\\n")
  flush(stdout())
}}
"""


def folds(y):
    """The ten folds that both sides use."""
    return np.arange(len(y)) % 10


def abess(X, y, family):
    X = X[:, X.std(axis=0) > 0]  # abess refuses a constant column
    return seconds(lambda: abess_fit(X, y, family), BUDGET)


def cv_glmnet(X, y, family, alpha=1):
    matrix, X = ("S", X.toarray()) if sparse.issparse(X) else ("X", X)
    options = f"family = '{family}', alpha = {alpha}, foldid = (seq_len(n) - 1) %% 10 + 1"
    return _in_r(f"cv.glmnet({matrix}, y, {options})", X, y)


def r_step(X, y, family):
    start = "lm(y ~ ., d)" if family == "gaussian" else f"glm(y ~ ., {family}, d)"
    return _in_r(f"step({start}, trace = 0)", X, y)


def el_test(X, y, family):
    """statsmodels' profiled test of the first column."""
    fit = sm.OLS(y, sm.add_constant(X)).fit()
    with warnings.catch_warnings(action="ignore"):
        return seconds(lambda: fit.el_test(np.zeros(1), np.array([1])), BUDGET)


def _in_r(call, X, y):
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder, "data.bin")
        np.column_stack([y, X]).T.tofile(data)
        print(data, len(y), CLOCK.cpu, call, sep="\n", file=_r().stdin, flush=True)
        return float(_r().stdout.readline())


@cache
def _r():
    """One R process for all the calls, since loading glmnet takes longer than most of them."""
    command = ["Rscript", "-e", SERVER]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
