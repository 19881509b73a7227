"""Predictors that split the vote: the bound on the MPM's risk, and a trial of signals."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import binom, norm

from medianmodel import rules
from medianmodel.arrays import Floats
from medianmodel.studies import excess, subset_fits
from medianmodel.studies.estimates import CLEAR
from medianmodel.studies.genotypes import genotypes

P = 10
"""The predictors in every design of the trial, which are few enough to score every model."""

POPULATION = 2000
"""The people from whom a design of genotypes draws its rows, and on whom errors are measured."""


def risk_over_spread(fits: Floats, probabilities: Floats) -> Floats:
    """R(MPM)/W, for every model's fit (..., 2**p, d) and probability (..., 2**p).

    >>> fits = subset_fits.from_products(np.array([[1, -0.5], [-0.5, 1]]), np.ones(2))
    >>> round(float(risk_over_spread(fits, np.array([0, 0.5, 0.5, 0]))), 9)
    3.0
    """
    models = rules.all_models(probabilities.shape[-1].bit_length() - 1)
    risk = rules.risks(fits, probabilities)
    median = rules.median_index(probabilities, models)
    median_risk = np.take_along_axis(risk, median[..., None], axis=-1)[..., 0]
    return np.asarray(median_risk / (probabilities * risk).sum(axis=-1))


def random_ratios(p: int, condition: float, count: int, rng: np.random.Generator) -> Floats:
    """R(MPM)/W for `count` random designs of this condition number, responses and posteriors.

    The columns may have any lengths. Each posterior shares its mass among two to four models,
    evenly half of the time, since close votes are what test the bound.
    """
    powers = np.c_[np.zeros(count), rng.random((count, p - 2)), np.ones(count)]
    rotations = np.linalg.qr(rng.normal(size=(count, p, p))).Q
    x = np.sqrt(condition**powers)[..., None] * rotations
    chosen = np.arange(2**p) < rng.integers(2, 5, (count, 1))
    uneven = rng.random((count, 1)) < 0.5
    weights = rng.permuted(chosen, axis=1) * (1 + uneven * rng.exponential(size=chosen.shape))
    fits = subset_fits.fits(x, rng.normal(size=(count, p)))
    return risk_over_spread(fits, weights / weights.sum(axis=1, keepdims=True))


class Draw(NamedTuple):
    """Predictors of mean 0, their true slopes, and their covariance in new rows."""

    x: Floats
    beta: Floats
    covariance: Floats


def _blocks(
    blocks: Sequence[tuple[slice, float]],
    slopes: Mapping[int, float],
    n: int,
    rng: np.random.Generator,
) -> Draw:
    """Normal predictors. Each block sets its columns' correlations, over any earlier block's."""
    covariance = np.zeros((P, P))
    for columns, rho in blocks:
        covariance[columns, columns] = rho
    np.fill_diagonal(covariance, 1.0)
    beta = np.array([slopes.get(j, 0.0) for j in range(P)])
    return Draw(rng.normal(size=(n, P)) @ np.linalg.cholesky(covariance).T, beta, covariance)


def _markers(n: int, rng: np.random.Generator) -> Draw:
    """Standardised markers of one linkage block, with effects at two of them."""
    people = genotypes(POPULATION, P, rng)
    people = (people - people.mean(axis=0)) / people.std(axis=0)
    beta = rng.choice([-0.7, 0.7], P) * (rng.permutation(P) < 2)
    return Draw(rng.choice(people, n), beta, people.T @ people / POPULATION)


DESIGNS: dict[str, Callable[[int, np.random.Generator], Draw]] = {
    "Uncorrelated": partial(_blocks, [], {0: 1, 1: 0.5, 2: 0.25}),
    "One block": partial(_blocks, [(slice(P), 0.95)], {0: 1}),
    "Two blocks": partial(_blocks, [(slice(4), 0.98), (slice(4, 8), 0.98)], {0: 1, 4: 1}),
    "Neighbour": partial(_blocks, [(slice(6), 0.8), (slice(1, 6), 0.99)], {0: 1, 1: 1}),
    "Idle block": partial(_blocks, [(slice(4, 8), 0.95)], dict.fromkeys(range(4), 0.5)),
    "Genotypes": _markers,
}
"""Each draws the predictors of a data set with so many rows. The chapter describes them."""


def tally(signals: pd.DataFrame, effects: set[str]) -> dict[str, float]:
    """Score a table of `fit.signals()` against the names of the true effects.

    Returns:
        The numbers of `sets`, of their `members`, of `false` sets, which hold no effect, of those
        that the posterior `expected`, of `effects`, and of the effects `caught` in a set.
    """
    sets = [set(members) for members in signals["members"]]
    return {
        "sets": len(sets),
        "members": sum(map(len, sets)),
        "false": sum(effects.isdisjoint(members) for members in sets),
        "expected": float((1 - signals["probability"]).sum()),
        "effects": len(effects),
        "caught": len(effects & set[str]().union(*sets)),
    }


def run(select: Callable[..., Any], n: int, count: int, level: float, seed: int) -> pd.DataFrame:
    """Draw and fit `count` data sets of each design, with noise of variance 1.

    Returns:
        A row for each, indexed by design and draw. It has the columns of `excess.losses`, and
        under `signals` their `tally` at this level.
    """
    rows = {}
    for number, (name, design) in enumerate(DESIGNS.items()):
        for draw in range(count):
            rng = np.random.default_rng([seed, number, draw])
            x, beta, covariance = design(n, rng)
            fit = select(x, x @ beta + rng.normal(size=n))
            scores = tally(fit.signals(level), set(fit.inclusion.index[beta != 0]))
            rows[name, draw] = excess.losses(fit, beta, covariance)
            rows[name, draw] |= {("signals", key): value for key, value in scores.items()}
    return pd.DataFrame.from_dict(rows, "index").rename_axis(["design", "draw"])


def against_promise(false: int, sets: int, level: float) -> int:
    """1 if clearly more than a share 1 − level of the sets is false, -1 if clearly less, else 0.

    False sets are too rare for a standard error, so this is a binomial test, as strict as `CLEAR`
    of them would be. It takes the sets to be independent.

    >>> [against_promise(false, 400, 0.95) for false in (2, 25, 40)]
    [-1, 0, 1]
    """
    rare = norm.sf(CLEAR)
    law = binom(sets, 1 - level)
    return int(law.sf(false - 1) < rare) - int(law.cdf(false) < rare)


def by_sign(gap: "pd.Series[float]") -> dict[int, list[str]]:
    """The designs of `run` on which a difference is clearly positive (1), negative (-1) or neither.

    A sign that no design has is left out.
    """
    signs = {str(name): excess.estimate(part).sign for name, part in gap.groupby("design")}
    found = {sign: [name for name in DESIGNS if signs[name] == sign] for sign in (1, -1, 0)}
    return {sign: names for sign, names in found.items() if names}
