"""One formula gives the same rows, selection and fitted values in R and in Python."""

import json
import subprocess

import numpy as np
import pytest

import pyvarsel as pv
from pyvarsel.inputs.files.read import read_table

FORMULAS = {
    "airquality": [
        "Ozone ~ .",
        "log(Ozone) ~ . - Day",
        "Ozone ~ (Solar.R + Wind + Temp)^2",
        "Ozone ~ poly(Wind, 2) + poly(Temp, 3) + Solar.R",
        "Ozone ~ scale(Wind) * scale(Temp) + scale(Solar.R)",
        "Ozone ~ ns(Wind, 3) + ns(Solar.R, 2) + Temp",
        "Ozone ~ bs(Temp, df = 5) + Wind + Solar.R",
        "Ozone ~ cut(Wind, 3) + Temp",
        "Ozone ~ cut(Temp, c(60, 75, 85, 100)) + Wind",
        "Temp ~ is.na(Ozone) + Wind + as.factor(Month)",
        "Temp ~ I(Month %in% c(7, 8)) + Ozone + I(Day %% 7 == 0)",
        "Ozone ~ I(Wind - mean(Wind)) + I((Temp - mean(Temp))^2) + Temp",
        "Ozone ~ ifelse(Solar.R > 200, 1, 0) + pmin(Wind, 12) + sqrt(Temp)",
        "Ozone ~ factor(Month) / Wind + Temp",
        "Ozone ~ 0 + factor(Day > 15) + factor(Month) + Wind",
        "Ozone ~ . - Solar.R + offset(Temp)",
        "scale(Ozone) ~ Wind + Solar.R + log(Temp, 2)",
        "poisson: Ozone ~ Wind + Temp + Solar.R + offset(log(Day + 30))",
        "gamma: Ozone ~ . + log(Wind)",
        "binomial: I(Ozone > 40) ~ Wind + Solar.R + Day",
    ],
    "mtcars": [
        "mpg ~ .",
        "mpg ~ factor(cyl) * wt + hp",
        "mpg ~ interaction(am, vs) + wt + qsec",
        "mpg ~ wt + wt:factor(am) + disp",
        "mpg ~ relevel(factor(gear), '4') + I(1 / hp) + I(wt^2)",
        "mpg ~ as.numeric(factor(cyl)) + hp %in% factor(am)",
        "mpg ~ wt + hp - 1",
        "binomial: am ~ mpg + hp + factor(vs)",
    ],
    "iris": ["Sepal.Length ~ .", "Sepal.Length ~ .^2", "Sepal.Width ~ as.numeric(Species) + ."],
    "warpbreaks": ["breaks ~ wool * tension", "poisson: breaks ~ 0 + wool + tension"],
    "npk": ["yield ~ block + N * P * K", "yield ~ block + N:P"],
    "ToothGrowth": ["len ~ supp * factor(dose)", "len ~ supp / log(dose) - 1"],
    "CO2": ["uptake ~ Type * Treatment + log(conc)", "uptake ~ Plant + ns(conc, 3)"],
    "ChickWeight": ["weight ~ Time * Diet"],
    "esoph": [
        "poisson: ncases ~ agegp + alcgp + tobgp + offset(log(ncases + ncontrols))",
        "binomial: cbind(ncases, ncontrols) ~ .",
    ],
    "infert": ["binomial: case ~ education + age + induced + spontaneous"],
    "attenu": ["log(accel) ~ mag + log(dist) + event", "accel ~ . - station"],
    "swiss": ["Fertility ~ ."],
    "MASS::survey": ["Height ~ .", "binomial: Sex ~ Height + Pulse + Smoke + W.Hnd"],
    "MASS::Melanoma": ["multinomial: status ~ . - time"],
    "MASS::biopsy": ["binomial: class ~ ."],
    "MASS::Cars93": ["Price ~ . - Min.Price - Max.Price - Manufacturer - Model"],
    "MASS::Pima.tr2": ["binomial: type ~ ."],
    "survival::pbc": [
        "time ~ .",
        "log(bili) ~ sex + ns(age, 2) + chol + factor(stage)",
        "cox: Surv(time, status == 2) ~ . + log(bili)",
    ],
    "survival::lung": [
        "time ~ . + I(ph.ecog %in% 0:1)",
        "cox: Surv(time, status) ~ . + strata(sex, inst > 10) + offset(age / 100)",
    ],
    "survival::jasa": ["futime ~ birth.dt + accept.dt + surgery + mscore"],
}
CASES = [
    {"table": table, "family": family or "gaussian", "formula": formula}
    for table, texts in FORMULAS.items()
    for family, _, formula in (text.rpartition(": ") for text in texts)
]
SELECTORS = {"isis_ael": pv.isis_ael, "stepwise": pv.step}

IN_R = """
library(pyvarsel)
library(splines)
cases <- jsonlite::read_json("cases.json")
answers <- lapply(cases, function(case) {
  data <- eval(str2lang(case$table))
  fits <- lapply(c(isis_ael = isis_ael, stepwise = stepwise), function(select) {
    fit <- suppressWarnings(select(case$formula, data, family = case$family))
    list(rows = fit$rows, selected = fit$selected, fitted = fitted(fit))
  })
  saveRDS(as.data.frame(data), paste0(sub(".*::", "", case$table), ".rds"))
  fits
})
jsonlite::write_json(answers, "answers.json", digits = I(17))
"""


@pytest.fixture(scope="module")
def folder(r_environment, needs_r, tmp_path_factory):
    needs_r("MASS", "survival")
    folder = tmp_path_factory.mktemp("formulas")
    (folder / "cases.json").write_text(json.dumps(CASES))
    (folder / "run.R").write_text(IN_R)
    command = ["Rscript", "run.R"]
    done = subprocess.run(command, cwd=folder, env=r_environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return folder


def terms(names):
    """R puts spaces and quotes as it likes."""
    return sorted("".join(name.split()).replace("'", '"') for name in names)


def test_there_are_fifty_formulas():
    assert len(CASES) >= 50


@pytest.mark.filterwarnings("ignore::pyvarsel.SelectionWarning")
@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['table']}: {case['formula']}")
def test_both_languages_give_one_fit(folder, case):
    data = read_table(folder / f"{case['table'].rpartition(':')[2]}.rds")
    answers = json.loads((folder / "answers.json").read_text())[CASES.index(case)]
    for name, select in SELECTORS.items():
        fit, answer = select(case["formula"], data, family=case["family"]), answers[name]
        assert fit.rows.tolist() == answer["rows"]
        assert terms(fit.selected) == terms(answer["selected"])
        np.testing.assert_allclose(fit.predict(), answer["fitted"], rtol=1e-7, atol=1e-9)
