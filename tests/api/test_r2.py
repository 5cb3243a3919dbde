from itertools import combinations

import numpy as np
import pytest
import statsmodels.api as sm

import pyvarsel as pv


def test_without_a_penalty_it_gives_the_notes_selections(restaurant, pupils):
    fit = pv.r2_select("turnover ~ .", restaurant, penalty=0)
    assert fit.selected == ["residents", "spend", "distance"]
    assert fit.details["r2"] == pytest.approx(0.821643, abs=1e-6)
    assert pv.r2_select("weight ~ .", pupils, penalty=0).selected == ["sex", "height"]


def test_the_default_gives_the_selections_of_step(restaurant, pupils):
    assert pv.r2_select("turnover ~ .", restaurant).selected == ["residents", "spend", "distance"]
    assert pv.r2_select("weight ~ .", pupils).selected == ["height"]


@pytest.mark.parametrize("penalty", [0, 0.01, 0.1])
@pytest.mark.parametrize("seed", range(4))
def test_it_finds_the_best_of_all_subsets(penalty, seed):
    drawn = pv.simulate("ar", n=40, p=6, k=3, seed=seed)

    def penalised(columns):
        Z = np.column_stack([np.ones(40), drawn.X[:, columns]])
        return sm.OLS(drawn.y, Z).fit().rsquared_adj - penalty * len(columns)

    best = max((list(c) for k in range(7) for c in combinations(range(6), k)), key=penalised)
    fit = pv.r2_select(drawn.X, drawn.y, penalty=penalty)
    assert fit.positions == best
    assert fit.path["penalised r2"].max() == pytest.approx(penalised(best))


def test_it_works_with_more_columns_than_rows():
    drawn = pv.simulate("note", n=80, p=3000)
    assert pv.r2_select(drawn.X, drawn.y).selected == drawn.truth
    with pytest.raises(pv.OptionError, match="exactly"):
        pv.r2_select(drawn.X, drawn.y, penalty=0)


def test_another_covariance_judges_the_path():
    drawn = pv.simulate("note", n=400, p=10, k=2)
    fit = pv.r2_select(drawn.X, drawn.y, covariance=np.eye(10))
    known = np.eye(len(fit.selected))
    expected = pv.explained_variation(drawn.X[:, fit.positions], drawn.y, covariance=known)
    assert set(fit.selected) >= set(drawn.truth)
    assert fit.details["r2"] == pytest.approx(expected.raw)


def test_max_terms_below_an_interactions_need_leaves_the_main_effects():
    data = pv.simulate("note", n=300, p=3, k=1).data.eval("y = y + 5 * x1 * x2")
    assert "x0" in pv.r2_select("y ~ x0 + x1 * x2", data, max_terms=2).selected
