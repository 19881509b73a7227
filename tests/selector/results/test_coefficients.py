"""Credible limits, densities and draws."""

import brute
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import medianmodel as mm

IDENTIFIED = [name for name in brute.SCENARIOS if "dependent" not in name]


def expected_limits(slow, name, level):
    if name == "intercept":
        return brute.limits(slow.distribution(pd.Series(dtype=float), intercept=1.0), level)
    row = pd.Series({name.replace("[", "_").strip("]"): 1.0})
    return brute.limits(slow.distribution(row), level)


@pytest.mark.parametrize("scenario", IDENTIFIED)
def test_the_table_agrees_with_a_separate_fit_of_each_model(scenario, route):
    data, options = brute.scenario(scenario)
    slow = brute.posterior_of(scenario)
    table = mm.select(data, "y", **options).coefficient_table(0.9)
    for name, row in table[table.inclusion > 0].iloc[:5].iterrows():
        expected = expected_limits(slow, name, 0.9)
        assert_allclose([row.lower, row.upper], expected, atol=1e-4 * row.sd + 1e-9)
        assert row["mean"] == pytest.approx(row.inclusion * row.mean_if_in)
        second = row.inclusion * (row.sd_if_in**2 + row.mean_if_in**2)
        assert row.sd**2 + row["mean"] ** 2 == pytest.approx(second)
    if table.inclusion["x2"]:
        positive = 1 - slow.distribution(pd.Series({"x2": 1.0}))(1e-30)
        assert table.positive_if_in["x2"] == pytest.approx(
            positive / table.inclusion["x2"], abs=1e-5
        )


@pytest.mark.parametrize("scenario", IDENTIFIED[::2])
def test_intervals_agree_with_a_separate_fit_of_each_model(scenario, route):
    data, options = brute.scenario(scenario)
    slow = brute.posterior_of(scenario)
    fit = mm.select(data, "y", **options)
    row = pd.get_dummies(data.drop(columns="y"), dtype=float).iloc[3]
    for of, weight, variance in [
        ("mean", None, 0),
        ("observation", None, 1),
        ("observation", 4, 0.25),
    ]:
        found = fit.predict(data[3:4], interval=0.95, of=of, weights=weight).iloc[0]
        expected = brute.limits(slow.distribution(row, 1.0, variance), 0.95)
        assert_allclose([found.lower, found.upper], expected, atol=2e-3 * np.ptp(expected))


@pytest.mark.parametrize("prior", ["g", "zellner-siow"])
def test_limits_hold_when_there_are_too_many_models_to_keep(prior, monkeypatch):
    data = brute.table(40, 19, [0.3] * 6, rho=0.7)
    options = {"prior": prior, "model_prior": "uniform"}
    thinned = mm.select(data, "y", **options).coefficient_table()
    monkeypatch.setattr("medianmodel.selector.search.averaging.mixture.FOR_COEFFICIENTS", 2**20)
    monkeypatch.setattr("medianmodel.selector.search.averaging.mixture.MOST_ESTIMATES", 2**30)
    whole = mm.select(data, "y", **options).coefficient_table()
    for limit in ["lower", "upper"]:
        assert 0 < (abs(thinned[limit] - whole[limit]) / whole.sd).max() < 0.02


@pytest.mark.parametrize("prior", brute.PRIORS)
def test_the_table_after_sampling_is_near_the_exact_one(prior):
    data = mm.load("diabetes")
    exact = mm.select(data, "y", prior=prior).coefficient_table()
    table = mm.select(data, "y", prior=prior, method="sample", steps=100_000).coefficient_table()
    for column in ["mean", "sd", "lower", "upper", "mean_if_in", "sd_if_in"]:
        assert (abs(table[column] - exact[column]) < 0.12 * exact.sd_if_in).all(), column
    assert_allclose(table.positive_if_in, exact.positive_if_in, atol=0.03)


def test_a_limit_can_be_exactly_zero_and_the_density_has_the_rest_of_the_mass():
    fit = mm.select(brute.table(3000, 3, [1, 0.06], rho=0), "y", model_prior="bernoulli(0.1)")
    table = fit.coefficient_table()
    assert (table.lower["x3"], table.upper["x3"], table.lower["x2"]) == (0, 0, 0)
    assert table.upper["x2"] > 0
    for name in ["intercept", "x2"]:
        density = fit.coefficient_density(name)
        area = np.trapezoid(density, density.index)
        assert area == pytest.approx(0.999 * table.inclusion[name], rel=1e-3)


@pytest.mark.parametrize("scenario", IDENTIFIED[::3])
def test_the_draws_have_the_tables_moments_and_the_predictions_spread(scenario):
    data, options = brute.scenario(scenario)
    fit = mm.select(data, "y", **options)
    table = fit.coefficient_table()
    draws = fit.draws(40_000, seed=1)
    assert draws.equals(fit.draws(40_000, seed=1))
    coefficients = draws[table.index]
    assert (abs(coefficients.mean() - table["mean"]) <= 0.025 * table.sd).all()
    assert_allclose(
        (coefficients != 0).mean(), table.inclusion, atol=0.012 + 0.3 * ("emp" in scenario)
    )
    columns = pd.get_dummies(data.drop(columns="y"), dtype=float, prefix_sep="[").iloc[3]
    row = columns.rename(lambda name: name + "]" * ("[" in name)).reindex(table.index, fill_value=1)
    new = coefficients @ row + draws.sigma * np.random.default_rng(0).normal(size=len(draws))
    limits = fit.predict(data[3:4], interval=0.8).iloc[0]
    assert ((limits.lower < new) & (new < limits.upper)).mean() == pytest.approx(0.8, abs=0.008)


def true_ranks(drawn_from, analysed_by, replicates=300):
    """The randomised rank of each true slope among the draws, over data sets from the prior.

    The posterior does not depend on the intercept or on σ, so those may be fixed.
    """
    rng = np.random.default_rng(0)
    n = 12
    ranks = []
    for seed in range(replicates):
        X = rng.normal(size=(n, 3)) + rng.normal(size=(n, 1))
        inside = rng.random(3) < rng.random()
        g = n if drawn_from == "g" else n / rng.chisquare(1)
        slopes = np.zeros(3)
        centred = X[:, inside] - X[:, inside].mean(axis=0)
        slopes[inside] = np.linalg.pinv(centred) @ rng.normal(scale=g**0.5, size=n)
        fit = mm.select(X, X @ slopes + rng.normal(size=n), prior=analysed_by)
        draws = fit.draws(99, seed).x1
        ties = (draws == slopes[0]).sum()
        ranks.append(((draws < slopes[0]).sum() + rng.random() * (ties + 1)) / 100)
    return ranks


def uniformity(ranks):
    """The lesser p-value of two tests: of the whole shape, and of the share in the tails."""
    outside = int((abs(np.array(ranks) - 0.5) > 0.47).sum())
    tails = stats.binomtest(outside, len(ranks), 0.06).pvalue
    return min(stats.kstest(ranks, "uniform").pvalue, tails)


@pytest.mark.parametrize("prior", ["g", "zellner-siow"])
def test_the_true_coefficients_rank_among_the_draws_is_uniform(prior):
    assert uniformity(true_ranks(prior, prior)) > 0.01


def test_the_ranks_expose_a_wrong_prior():
    assert uniformity(true_ranks("zellner-siow", "g(1)")) < 0.001
