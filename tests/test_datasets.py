import numpy as np
import pytest

import pyvarsel as pv


def test_restaurant_gives_the_published_regression(restaurant):
    X = np.column_stack([np.ones(25), restaurant.drop(columns="turnover")])
    published = [4.2604768, 0.1273254, 0.1605660, 0.0007636, -0.3331990, -0.5746462]
    np.testing.assert_allclose(np.linalg.lstsq(X, restaurant.turnover)[0], published, atol=1e-7)


def test_class_gives_the_published_aic(pupils):
    X = np.column_stack([np.ones(19), pupils.height, pupils.age, pupils.sex == "M"])
    rss = np.linalg.lstsq(X, pupils.weight)[1][0]
    assert 19 * np.log(rss / 19) + 8 == pytest.approx(94.93, abs=0.005)


def test_an_unknown_name_lists_the_tables():
    with pytest.raises(pv.OptionError, match="'restaurant', 'class'"):
        pv.datasets.load("../README")
