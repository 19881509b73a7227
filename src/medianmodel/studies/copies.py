"""The posterior in closed form when the first predictor is replaced by copies of itself.

Models that differ only in *which* copies they hold have the same fit. Merging them leaves the
models of the original predictors, which are listed as in `rules.all_models`.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, softmax

from medianmodel import checks, rules
from medianmodel.arrays import Floats
from medianmodel.priors.g_prior import log_bayes_factor
from medianmodel.priors.models import ModelPrior
from medianmodel.studies import subset_fits


class Shares(NamedTuple):
    """The inclusion probability of `each` copy, of at least one (`joint`), and of the `others`."""

    each: float
    joint: float
    others: Floats


def with_copies(x: Floats, m: int, rho: float = 1.0, noise: Floats | float = 0.0) -> Floats:
    """Put `m` columns √ρ·x₁ + √(1−ρ)·noise in place of the first column, x₁.

    >>> with_copies(np.array([[1.0, 5.0]]), 3).tolist()
    [[1.0, 1.0, 1.0, 5.0]]
    """
    checks.number("rho", rho, 0, 1)
    return np.column_stack([rho**0.5 * x[:, [0] * m] + (1 - rho) ** 0.5 * noise, x[:, 1:]])


def log_bayes_factors(x: Floats, y: Floats) -> Floats:
    """Every model against the intercept alone, for a design (n, p) of full rank and g = n."""
    n, p = x.shape
    y = y - y.mean()
    residuals = y - subset_fits.fits(x - x.mean(axis=0), y)
    unexplained = (residuals**2).sum(axis=1) / (y @ y)
    return log_bayes_factor(n, rules.all_models(p).sum(axis=1), unexplained, n)


def independent_log_bayes_factors(x: Floats, y: Floats) -> Floats:
    """Every model against the intercept alone, for any design and independent N(0, σ²) slopes.

    For a single column of variance 1, this prior is the g-prior with g = n.
    """
    n, p = x.shape
    x = x - x.mean(axis=0)
    y = y - y.mean()
    models = rules.all_models(p)
    # A predictor that is out becomes a column of zeros, which changes neither term below.
    precision = np.eye(p) + (x.T @ x) * models[:, None] * models[..., None]
    cross = (y @ x) * models
    slopes = np.linalg.solve(precision, cross[..., None])[..., 0]
    explained = (slopes * cross).sum(axis=1) / (y @ y)
    log_determinant = np.linalg.slogdet(precision).logabsdet
    return np.asarray(-log_determinant / 2 - (n - 1) / 2 * np.log1p(-explained))


def shares(log_factors: Floats, m: int, model_prior: ModelPrior, toll: float = 1.0) -> Shares:
    """The posterior with `m` copies under the g-prior, from the log Bayes factors without them.

    Each copy after a model's first multiplies its Bayes factor by `toll`. That is 1 for exact
    copies, and (1+g)^(-1/2) for near-copies whose differences explain nothing.

    >>> from medianmodel.priors.models import Uniform
    >>> round(shares(np.log([1, 1 / 7]), 3, Uniform()).joint, 6)
    0.5
    """
    checks.whole("m", m, 1)
    checks.number("toll", toll, 0, strict=True)
    p = len(log_factors).bit_length() - 1
    models = rules.all_models(p)
    # Below, each row is an original model, and each column a number of copies that it might hold.
    held = np.arange(m + 1)
    sizes = models[:, 1:].sum(axis=1)[:, None] + held
    log_ways = gammaln(m + 1) - gammaln(held + 1) - gammaln(m - held + 1)
    log_evidence = log_factors[:, None] + (held - 1).clip(0) * np.log(toll)
    log_weights = log_evidence + log_ways + model_prior.log_prior(sizes, p - 1 + m)
    possible = models[:, :1] == (held > 0)
    weights = softmax(np.where(possible, log_weights, -np.inf))
    merged = weights.sum(axis=1) @ models
    return Shares(float(weights.sum(axis=0) @ held / m), float(merged[0]), merged[1:])
