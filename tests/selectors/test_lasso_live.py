"""`lasso` beside the real glmnet, converged tightly."""

import numpy as np
import pandas as pd
import pytest

import pyvarsel as pv

R_LASSO = """function(case) {
  glmnet::glmnet.control(thresh = 1e-20, maxit = 1e7)
  found <- glmnet::cv.glmnet(
    case$X, case$y, family = case$family, alpha = case$alpha, foldid = case$folds,
    weights = case$weights, offset = case$offset, intercept = case$intercept,
    penalty.factor = as.numeric(seq_len(ncol(case$X)) > case$kept))
  list(lambda = found$lambda, cvm = found$cvm, cvsd = found$cvsd, min = found$lambda.min,
       se = found$lambda.1se, dev_ratio = found$glmnet.fit$dev.ratio,
       coef = as.numeric(coef(found, s = "lambda.min")))
}"""

VARIANTS = {
    "plain": {},
    "wide": {"n": 40, "p": 300},
    "weights and offset": {"weighted": True},
    "elastic net": {"alpha": 0.4, "weighted": True},
    "wide elastic net": {"alpha": 0.2, "n": 40, "p": 150},
    "ridge": {"alpha": 0},
    "keep": {"kept": 2, "alpha": 0.7},
    "no intercept": {"intercept": False, "alpha": 0.8},
    "tiny folds": {"n": 29, "p": 3, "count": 10},
}


def make(family, seed, n=83, p=8, alpha=1, kept=0, intercept=True, weighted=False, count=4):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p)) + 0.6 * rng.normal(size=(n, 1))
    eta = X[:, :3] @ [0.9, -0.7, 0.5]
    y = {
        "gaussian": lambda: 3 + 4 * (eta + rng.normal(size=n)),
        "binomial": lambda: rng.binomial(1, 1 / (1 + np.exp(-eta))),
        "poisson": lambda: rng.poisson(np.exp(1 + eta / 2)),
    }[family]()
    X = (X + 0.5) * rng.uniform(0.5, 5, p)
    folds = 1 + rng.permutation(np.append(np.arange(n - 9), np.zeros(9, int))) % count
    case = {"X": X, "y": y, "folds": folds, "family": family, "alpha": alpha, "kept": kept}
    if weighted:
        case |= {"weights": rng.uniform(0.2, 3, n), "offset": rng.normal(0, 0.3, n)}
    return {name: np.asarray(x).tolist() for name, x in case.items()} | {"intercept": intercept}


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson"])
def test_the_path_the_folds_and_the_coefficients(run_r, family):
    cases = [make(family, seed, **variant) for seed, variant in enumerate(VARIANTS.values())]
    for name, case, answer in zip(VARIANTS, cases, run_r(R_LASSO, cases), strict=True):
        X = pd.DataFrame(case.pop("X")).add_prefix("x")
        formula, kept = "y ~ ." if case.pop("intercept") else "y ~ . - 1", case.pop("kept")
        data = X.assign(y=case.pop("y"))
        fit = pv.lasso(formula, data, lam="min", keep=list(X.columns[:kept]), **case)
        path = fit.path
        np.testing.assert_allclose(path["lambda"], answer["lambda"], rtol=1e-7, err_msg=name)
        np.testing.assert_allclose(path["dev_ratio"], answer["dev_ratio"], atol=1e-6, err_msg=name)
        for column in ("cvm", "cvsd"):
            np.testing.assert_allclose(path[column], answer[column], rtol=1e-5, err_msg=name)
        assert fit.details["lambda_min"] == pytest.approx(answer["min"][0], rel=1e-7), name
        assert fit.details["lambda_1se"] == pytest.approx(answer["se"][0], rel=1e-7), name
        coef = fit.coef.reindex(["Intercept", *X.columns], fill_value=0)
        np.testing.assert_allclose(coef, answer["coef"], rtol=0, atol=1e-6, err_msg=name)
