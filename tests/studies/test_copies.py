import numpy as np
import pytest
from scipy.linalg import null_space
from scipy.special import softmax

import medianmodel as mm
from medianmodel import rules
from medianmodel.checks import InputError
from medianmodel.priors.g_prior import log_bayes_factor
from medianmodel.priors.models import Bernoulli, BetaBinomial, Uniform
from medianmodel.studies import copies

N = 30


def example(others, slope=0.4):
    rng = np.random.default_rng(others)
    x = rng.normal(size=(N, 1 + others)) + rng.normal(size=(N, 1))
    return x, slope * x[:, 0] + 0.3 * x[:, -1] + rng.normal(size=N)


@pytest.mark.parametrize("near", [False, True])
@pytest.mark.parametrize("prior", [Uniform(), Bernoulli(0.2), BetaBinomial(), BetaBinomial(2, 5)])
@pytest.mark.parametrize(("m", "others"), [(1, 2), (4, 0), (2, 3), (7, 3)])
def test_closed_form_matches_select(m, others, prior, near):
    x, y = example(others)
    idle = null_space(np.c_[np.ones(N), x, y].T)[:, :m]
    rho, toll = (1 - 1e-8, (1 + N) ** -0.5) if near else (1, 1)
    fit = mm.select(copies.with_copies(x, m, rho, idle), y, prior="g", model_prior=prior)
    found = copies.shares(copies.log_bayes_factors(x, y), m, prior, toll)
    assert fit.inclusion.to_numpy() == pytest.approx([found.each] * m + [*found.others], abs=1e-7)
    assert fit.joint_inclusion(list(fit.inclusion.index[:m])) == pytest.approx(found.joint)


@pytest.mark.parametrize("slope", [-0.2, 0.8])
@pytest.mark.parametrize("m", [2, 5, 20])
def test_uniform_prior_multiplies_the_odds(m, slope):
    logs = copies.log_bayes_factors(*example(3, slope))
    held = rules.all_models(4)[:, 0]
    odds = np.exp(logs[held]).sum() / np.exp(logs[~held]).sum()
    each, joint, _ = copies.shares(logs, m, Uniform())
    assert joint == pytest.approx(1 - 1 / (1 + (2**m - 1) * odds))
    assert each - 0.5 == pytest.approx((odds - 1) / (2 + 2 * (2**m - 1) * odds))


@pytest.mark.parametrize("m", [1, 2, 3, 5000])
def test_overwhelming_evidence_under_the_beta_binomial_prior(m):
    q, models = 4, rules.all_models(5)
    logs = 2000.0 * models[:, 0] - 2000.0 * models[:, 1:].sum(axis=1)
    assert copies.shares(logs, m, BetaBinomial()).each == pytest.approx((q + 1 + m) / m / (q + 2))


def test_near_copies_have_the_stated_correlation():
    x, noise = np.random.default_rng(0).normal(size=(2, 50_000, 2))
    design = copies.with_copies(x, 2, 0.8, noise)
    assert np.cov(design.T) == pytest.approx(
        np.array([[1, 0.8, 0], [0.8, 1, 0], [0, 0, 1]]), abs=0.02
    )


def test_impossible_arguments_are_refused():
    with pytest.raises(InputError, match="m must"):
        copies.shares(np.zeros(2), 0, Uniform())
    with pytest.raises(InputError, match="toll must"):
        copies.shares(np.zeros(2), 2, Uniform(), 0)
    with pytest.raises(InputError, match="rho must"):
        copies.with_copies(np.eye(3), 2, 1.5)


def marginal_log_bayes_factors(x, y):
    """From the covariance of y itself, I + XX', in the directions at right angles to a constant."""
    basis = null_space(np.ones((1, N))).T
    y = basis @ y
    found = []
    for model in rules.all_models(x.shape[1]):
        columns = basis @ x[:, model]
        covariance = np.eye(N - 1) + columns @ columns.T
        left = y @ np.linalg.solve(covariance, y) / (y @ y)
        found.append(-np.log(np.linalg.det(covariance)) / 2 - (N - 1) / 2 * np.log(left))
    return np.array(found)


@pytest.mark.parametrize("rho", [1, 1 - 1e-14])
@pytest.mark.parametrize(("m", "others"), [(1, 2), (4, 0), (3, 2)])
def test_independent_priors_match_the_marginal_law_of_the_response(m, others, rho):
    x, y = example(others)
    design = copies.with_copies(x, m, rho, np.random.default_rng(9).normal(size=(N, m)))
    logs = marginal_log_bayes_factors(design, y)
    assert copies.independent_log_bayes_factors(design, y) == pytest.approx(logs, abs=1e-9)


def test_independent_copies_multiply_g_and_push_a_strong_predictor_out():
    x, y = example(0, slope=1.5)
    x = x / x.std()
    unexplained = 1 - np.corrcoef(x[:, 0], y)[0, 1] ** 2
    three = copies.independent_log_bayes_factors(copies.with_copies(x, 3), y)[-1]
    assert three == pytest.approx(log_bayes_factor(N, 1, unexplained, 3 * N))

    def each(m):
        logs = copies.independent_log_bayes_factors(copies.with_copies(x, m), y)
        return softmax(logs) @ rules.all_models(m)[:, 0]

    assert each(10) < 0.5 < each(2)
