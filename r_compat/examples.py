"""The cases for which R's values are recorded."""

import numpy as np
import pandas as pd

import pyvarsel as pv
from r_compat.case import Case


def examples() -> list[Case]:
    restaurant, pupils, trial = pv.datasets.load("restaurant"), pv.datasets.load("class"), _trial()
    counts = "restaurants ~ residents + spend + distance + offset(log(turnover) / 4)"
    terms = "dose + age + arm"
    survival = f"Surv(weeks, died) ~ {terms} + strata(ward) + offset(w / 4)"
    return [
        Case("restaurant", "turnover ~ .", restaurant),
        Case("class", "weight ~ .", pupils),
        Case("class, binomial", "sex ~ age + height + weight", pupils, "binomial"),
        Case("restaurant, Poisson", counts, restaurant, "poisson"),
        Case("trial, Cox", survival, trial, weights="w", cluster="site"),
        Case("trial, classes", f"grade ~ {terms}", trial, "multinomial"),
        Case("trial, gamma", f"cost ~ {terms}", trial, "gamma"),
        Case("trial, cbind", f"cbind(clear, 8 - clear) ~ {terms}", trial, "binomial"),
        Case("trial, clusters", f"log(cost) ~ {terms}", trial, cluster="site"),
    ]


def _trial(n: int = 120) -> pd.DataFrame:
    """Simulated patients at 20 sites. Only `RandomState` gives the same draws in every numpy."""
    rng = np.random.RandomState(0)
    dose, site = rng.normal(size=n), np.arange(n) // 6
    risk = np.exp(0.8 * dose + rng.normal(0, 0.5, 20)[site])
    return pd.DataFrame(
        {
            "dose": dose,
            "age": rng.normal(60, 10, n),
            "arm": rng.choice(["a", "b", "c"], n),
            "ward": rng.choice(["east", "west"], n),
            "site": site,
            "w": rng.uniform(0.5, 2, n),
            "weeks": np.ceil(rng.exponential(10 / risk)),
            "died": rng.random_sample(n) < 0.7,
            "grade": np.digitize(dose + rng.logistic(size=n), [-1, 1]),
            "cost": rng.gamma(3, risk),
            "clear": rng.binomial(8, 1 / (1 + risk)),
        }
    )
