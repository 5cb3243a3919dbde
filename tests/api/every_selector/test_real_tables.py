"""Real tables, through every selector."""

import numpy as np
import pytest

from tests.api.every_selector.checks import all_but_lasso, every_selector

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@every_selector
@pytest.mark.parametrize(
    ("name", "response", "n", "explained"),
    [("hitters", "Salary", 263, 0.25), ("ames_clean", "Sale_Price", 2930, 0.75)],
)
def test_real_tables_run_as_they_are(select, dataset, name, response, n, explained):
    table = dataset(name)
    fit = select(f"{response} ~ .", table)
    used = table[fit.rows]
    assert fit.nobs == n
    assert np.var(used[response] - fit.predict(used)) < (1 - explained) * used[response].var()


@all_but_lasso
def test_longley_keeps_eight_digits(select):
    from statsmodels.datasets import longley

    certified = [-3482258.63459582, 15.0618722713733, -0.358191792925910e-1, -2.02022980381683]
    certified += [-1.03322686717359, -0.511041056535807e-1, 1829.15146461355]  # by NIST
    table = longley.load_pandas().data
    fit = select("TOTEMP ~ .", table, keep=list(table.columns.drop("TOTEMP")))
    np.testing.assert_allclose(fit.coef, certified, rtol=1e-8)
