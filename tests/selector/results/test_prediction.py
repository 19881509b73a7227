import numpy as np
import pytest
from brute import table
from numpy.testing import assert_allclose
from scipy import stats

import medianmodel as mm


def test_one_model_with_a_huge_g_has_the_classical_interval_but_for_its_degrees_of_freedom():
    data, new, n = table(25, 2) + 10, table(5, 2, seed=1) + 10, 25
    X, rows = (np.column_stack([np.ones(len(t)), t.x1, t.x2]) for t in (data, new))
    slopes, (rss,), *_ = np.linalg.lstsq(X, data.y)
    inverse = np.linalg.inv(X.T @ X)
    scale = np.sqrt(rss / (n - 1) * (1 + ((rows @ inverse) * rows).sum(axis=1)))
    fit = mm.select(data, "y", prior=mm.GPrior(1e12)).model(["x1", "x2"])
    found = fit.predict(new, interval=0.9)
    assert_allclose([found.lower, found.upper], stats.t.interval(0.9, n - 1, rows @ slopes, scale))
    assert_allclose(fit.coefficients.sd, np.sqrt(rss / (n - 3) * inverse.diagonal()))


def test_the_averages_interval_covers_draws_from_the_prior():
    rng, n, covered = np.random.default_rng(0), 15, []
    for _ in range(200):
        X = rng.normal(size=(n + 30, 3)) + rng.normal(size=(n + 30, 1))
        held = X[:, rng.random(3) < 0.5]
        held = held - held[:n].mean(axis=0)
        slopes = np.linalg.pinv(held[:n]) @ rng.normal(scale=n**0.5, size=n)
        y = held @ slopes + rng.normal(size=n + 30)
        found = mm.select(X[:n], y[:n], prior="g", model_prior="uniform").predict(
            X[n:], interval=0.8
        )
        covered.append(np.mean((found.lower < y[n:]) & (y[n:] < found.upper)))
    assert np.mean(covered) == pytest.approx(0.8, abs=3 * stats.sem(covered))


def test_draws_stand_in_for_too_many_models(monkeypatch):
    data = table(30, 11, [0.3] * 5)
    with monkeypatch.context() as patch:
        patch.setattr("medianmodel.selector.search.averaging.mixture.FOR_PREDICTIONS", 2**17)
        whole = mm.select(data, "y", model_prior="uniform").predict(data, interval=0.9)
    fits = [mm.select(data, "y", model_prior="uniform") for _ in range(2)]
    first, second = (fit.predict(data, interval=0.9) for fit in fits)
    assert first.equals(second) and not first.equals(whole)
    assert_allclose(first, whole, atol=0.03)


def test_new_rows_are_matched_by_name_and_keep_their_index():
    data = table(30, 3)
    fit, new = mm.select(data, "y"), data.loc[[7, 2], ["x3", "x1", "x2"]]
    assert_allclose(fit.predict(new)[[2, 7]], fit.predict(data)[[2, 7]])
    with pytest.raises(mm.InputError, match="x2"):
        fit.predict(new.drop(columns="x2"))
    with pytest.raises(mm.InputError, match="interval must be"):
        fit.predict(new, interval=95)
