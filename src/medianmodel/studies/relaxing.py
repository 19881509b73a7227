"""Orthogonal designs under other assumptions: a continuous spike, new covariates, mixtures of g.

The columns have length 1, so a model's least-squares coefficients are its part of z = X'y.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import softmax

from medianmodel import checks, rules
from medianmodel.arrays import Floats, Ints
from medianmodel.priors import mixtures
from medianmodel.priors.coefficients import as_prior
from medianmodel.priors.g_prior import log_bayes_factor
from medianmodel.studies.exact import means_with_errors
from medianmodel.studies.outcomes import contest

PRIORS = ("g", "hyper-g", "zellner-siow")
"""The priors that `score` knows, each with the defaults that `select` gives it."""


def spike_risks(
    z: Floats, probabilities: Floats, spike: float, slab: float, *, zeroed: bool
) -> Floats:
    """The risks when a predictor is shrunk by the factor `slab` if it is in, and `spike` if not.

    If `zeroed`, the chosen model predicts without its spike coefficients. The average keeps them.

    >>> spike_risks(np.array([8.0]), np.array([0.5, 0.5]), 0.25, 0.75, zeroed=True).tolist()
    [16.0, 4.0]
    """
    models = rules.all_models(len(z))
    means = np.where(models, slab, spike) * z
    reported = means * models if zeroed else means
    return np.asarray(((reported - (probabilities @ means)[..., None, :]) ** 2).sum(axis=-1))


def threshold(spike: float, slab: float) -> float:
    """The inclusion probability from which to keep a predictor, if the others are set to zero.

    Returns:
        1/2 − s0/(2(s1 − s0)), for the shrinkage factors s0 of the spike and s1 of the slab.

    >>> threshold(0.25, 0.75)
    0.25
    """
    checks.number("slab", slab, 0, 1)
    checks.number("spike", spike, 0, 1)
    if spike >= slab:
        raise checks.InputError(f"spike must be below slab, but they are {spike:g} and {slab:g}")
    return 0.5 - spike / (2 * (slab - spike))


def ratio_at_new_rows(z: Floats, probabilities: Floats, moments: Floats) -> Floats:
    """The MPM's relative risk at new rows whose second moments are `moments`, (..., p, p).

    >>> moments = np.array([[1, 0.5], [0.5, 1]])
    >>> round(float(ratio_at_new_rows(np.ones(2), np.full(4, 0.25), moments)), 9)
    3.0
    """
    models = rules.all_models(z.shape[-1])
    predictions = (models * z[..., None, :]) @ np.linalg.cholesky(moments)
    predictions, probabilities = np.broadcast_arrays(predictions, probabilities[..., None])
    probabilities = probabilities[..., 0]
    return contest(probabilities, rules.risks(predictions, probabilities), models)[0]


def score(prior: str, n: int, rank: Ints, unexplained: Floats) -> tuple[Floats, Floats]:
    """Score models of this `rank`, with `unexplained` = 1 − R², under one of `PRIORS`.

    Returns:
        The log Bayes factors, and the shrinkage factors, which are posterior means of g/(1+g).

    >>> _, shrinkage = score("hyper-g", 20, np.array([1, 1]), np.array([0.9, 0.1]))
    >>> shrinkage.round(2).tolist()
    [0.58, 0.99]
    """
    checks.choice("prior", prior, PRIORS)
    if prior == "g":
        log_factor = log_bayes_factor(n, rank, unexplained, n)
        return log_factor, np.full_like(log_factor, n / (1 + n))
    density = as_prior(prior).density(n)
    odds = (1 - unexplained) / unexplained
    log_factor, shrinkage, _, _ = mixtures.integrate(density, rank, odds, mixtures.NO_NODES)
    return log_factor, shrinkage


def posterior(prior: str, n: int, z: Floats, residual: Floats) -> tuple[Floats, Floats]:
    """The posterior over equally probable models with an intercept, in an orthogonal design.

    `z` is (..., p), and `residual` (...) is the full model's residual sum of squares.

    Returns:
        Each model's posterior-mean fit, (..., 2**p, p), and its probability, (..., 2**p).

    >>> fits, _ = posterior("g", 9, np.array([10.0]), np.array(7.0))
    >>> fits.round(9).tolist()
    [[0.0], [9.0]]
    """
    models = rules.all_models(z.shape[-1])
    left_over = residual[..., None] + z**2 @ ~models.T
    log_factors, shrinkage = score(prior, n, models.sum(axis=1), left_over / left_over[..., :1])
    return shrinkage[..., None] * models * z[..., None, :], softmax(log_factors, axis=-1)


def mixture_study(
    slopes: Sequence[float], sample_sizes: Sequence[int], count: int, seed: int
) -> pd.DataFrame:
    """How the MPM fares under each of `PRIORS`, on the same `count` data sets for each `n`.

    The predictors are exactly orthogonal, and they and the noise have variance 1.

    Returns:
        By `prior` and `n`, the share of data sets in which the MPM is not optimal (`miss`), the
        median of its relative risk in those (`ratio`), and the mean of its risk less the least,
        per row (`cost`). `miss` and `cost` each have an `_error`.

    >>> float(mixture_study([0.5, 0], [20], count=50, seed=0).loc[("g", 20), "miss"])
    0.0
    """
    p = len(slopes)
    checks.whole("the number of slopes", p, 1, 8)
    for slope in slopes:
        checks.number("each slope", slope, -10, 10)
    checks.each("sample_sizes", sample_sizes, checks.whole, p + 4, 10_000)
    checks.whole("count", count, 2, 100_000)
    models = rules.all_models(p)
    batches = 1 + count * len(models) // 16_384  # The fits of so many models take a megabyte.
    rows = []
    for n, prior in product(sample_sizes, PRIORS):
        rng = np.random.default_rng([seed, n])
        # The posterior depends on the data only through these two, so no rows need be drawn.
        z = n**0.5 * np.array(slopes) + rng.normal(size=(count, p))
        residual = rng.chisquare(n - 1 - p, count)
        ratio, least = np.empty((2, count))
        for batch in np.array_split(np.arange(count), batches):
            fits, probabilities = posterior(prior, n, z[batch], residual[batch])
            risk = rules.risks(fits, probabilities)
            ratio[batch], _ = contest(probabilities, risk, models)
            least[batch] = risk.min(axis=-1)
        missed = ratio > 1
        found = {"prior": prior, "n": n, "ratio": pd.Series(ratio[missed]).median()}
        rows.append(found | means_with_errors(miss=missed, cost=(ratio - 1) * least / n))
    return pd.DataFrame(rows).set_index(["prior", "n"]).sort_index()
