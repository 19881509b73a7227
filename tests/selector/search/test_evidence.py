import brute
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import hyp2f1

import medianmodel as mm


def one_model(n, k, u, prior):
    """The model of k orthonormal columns that leaves the share u unexplained."""
    noise = np.random.default_rng(0).normal(size=(n, k + 1))
    basis = np.linalg.qr(noise - noise.mean(axis=0))[0]
    y = (1 - u) ** 0.5 * basis[:, 0] + u**0.5 * basis[:, k]
    names = [f"x{j + 1}" for j in range(k)]
    return mm.select(basis[:, :k], y, prior=prior, max_size=0).model(names)


@pytest.mark.parametrize("prior", brute.PRIORS)
@pytest.mark.parametrize(("n", "k"), [(5, 1), (13, 10), (200, 40), (20_000, 3)])
def test_a_prior_matches_its_definition(prior, n, k):
    for u in [1e-10, 1e-3, 0.37, 0.999]:
        model = one_model(n, k, u, prior)
        log_factor, s1, _ = brute.evidence(prior, n, k, u)
        assert model.log_bayes_factor == pytest.approx(log_factor, rel=1e-9, abs=1e-7)
        assert_allclose(model.coefficients["mean"]["x1"], s1 * (1 - u) ** 0.5, atol=1e-8)


@pytest.mark.parametrize("a", [2.1, 3, 4, 30])
def test_hyper_g_matches_its_closed_form(a):
    n, k, u = 30, 4, 0.4
    factor = (a - 2) / (k + a - 2) * hyp2f1((n - 1) / 2, 1, (k + a) / 2, 1 - u)
    assert one_model(n, k, u, mm.HyperG(a)).log_bayes_factor == pytest.approx(np.log(factor))
