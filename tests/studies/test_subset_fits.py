from fractions import Fraction

import numpy as np
import pytest

from medianmodel import rules
from medianmodel.checks import InputError
from medianmodel.studies import subset_fits


def least_squares(x, y):
    models = rules.all_models(x.shape[1])
    return np.array([x[:, model] @ np.linalg.lstsq(x[:, model], y)[0] for model in models])


@pytest.mark.parametrize("p", [1, 2, 5])
def test_every_route_matches_least_squares(p):
    data = np.random.default_rng(p).normal(size=(2, 3, p + 1, 9))
    x, y = data[..., :p, :].mT, data[..., p, :]
    expected = least_squares(x[1, 2], y[1, 2])
    assert subset_fits.fits(x, y)[1, 2] == pytest.approx(expected)
    assert subset_fits.fits(x[1, 2], y)[1, 2] == pytest.approx(expected)
    assert subset_fits.fits(x, y[1, 2])[1, 2] == pytest.approx(expected)
    short = subset_fits.from_products(x.mT @ x, (x.mT @ y[..., None])[..., 0])
    assert short.shape == (2, 3, 2**p, p)
    assert short[1, 2] @ short[1, 2].T == pytest.approx(expected @ expected.T)


def test_fractions_stay_exact():
    fitted = subset_fits.fits(Fraction(1) * np.array([[1, 1], [2, 0]]), np.array([1, 1]))
    assert fitted.tolist() == [[0, 0], [Fraction(3, 5), Fraction(6, 5)], [1, 0], [1, 1]]


def test_units_and_near_copies_do_no_harm():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(20, 1)) + 1e-6 * rng.normal(size=(20, 3)), rng.normal(size=20)
    rescaled = subset_fits.fits(x * [1e-30, 1, 1e30], y)
    assert rescaled == pytest.approx(least_squares(x, y), abs=1e-7)


def test_dependent_columns_are_refused():
    x = np.random.default_rng(0).normal(size=(6, 2)) @ [[1, 0, 0.3], [0, 1, 0.7]]
    with pytest.raises(InputError, match="independent"):
        subset_fits.fits(x, np.ones(6))
    with pytest.raises(InputError, match="positive definite"):
        subset_fits.from_products(np.ones((2, 2)), np.ones(2))


def test_coefficients_give_the_fits():
    rng = np.random.default_rng(1)
    x, y = rng.normal(size=(9, 4)), rng.normal(size=9)
    found = subset_fits.coefficients(x.T @ x, x.T @ y)
    assert found @ x.T == pytest.approx(least_squares(x, y))
    assert ((found != 0) == rules.all_models(4)).all()
