"""How much the median probability model can lose, and a search for the worst that can happen.

Its *loss* is its risk less the least risk, as a share of the full fit's squared length. Shrinkage
is common to all models, and κ is the condition number of X'X.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import hadamard

from medianmodel import checks, rules
from medianmodel.arrays import Bools, Floats
from medianmodel.studies import subset_fits

CLIMBERS = 12
"""How many independent starts `search` makes for each condition number."""

ORDERS = tuple(2**power for power in range(2, 10))
"""The orders of Hadamard matrix that `conspiracy` takes."""

_all_models = cache(rules.all_models)  # `search` needs the same list thousands of times.


def loss(fits: Floats, probabilities: Floats) -> Floats:
    """The MPM's loss, for every model's fit (..., 2**p, d) and probability (..., 2**p).

    >>> fits = subset_fits.from_products(np.array([[1, -0.5], [-0.5, 1]]), np.ones(2))
    >>> round(float(loss(fits, np.array([0, 0.5, 0.5, 0]))), 9)
    0.5
    """
    risk = rules.risks(fits, probabilities)
    is_median, _ = _vote(probabilities)
    excess = np.vecdot(is_median, risk) - risk.min(axis=-1)
    return np.asarray(excess / (fits[..., -1, :] ** 2).sum(axis=-1))


def _vote(probabilities: Floats) -> tuple[Bools, Floats]:
    """Which model is the MPM, and δ, the losing side's probability in the closest vote."""
    models = _all_models(probabilities.shape[-1].bit_length() - 1)
    is_median = np.arange(len(models)) == rules.median_index(probabilities, models)[..., None]
    return is_median, 0.5 - np.abs(probabilities @ models - 0.5).min(axis=-1)


def first_bound(condition: float | Floats) -> Floats:
    """4(√κ − 1)/(√κ + 1): the bound that comes from comparing a design with an orthogonal one.

    >>> float(first_bound(9))
    2.0
    """
    return np.asarray(4 * (np.sqrt(condition) - 1) / (np.sqrt(condition) + 1))


def sharp_bound(condition: float | Floats) -> Floats:
    """(κ − 1)/(κ + 1): the greatest possible loss, for any number of predictors from two up.

    >>> float(sharp_bound(9))
    0.8
    """
    return np.asarray((condition - 1) / (condition + 1))


def share_of_spread_bound(fits: Floats, probabilities: Floats, condition: float) -> Floats:
    """The MPM's risk as a share of its bound κWδ/(1 − δ), so never more than 1.

    W is the spread, and δ is the greatest min(p, 1 − p) among the inclusion probabilities p. The
    arguments are those of `loss`, and κ. At least two different fits must have some probability.

    >>> fits = subset_fits.from_products(np.array([[1, -0.5], [-0.5, 1]]), np.ones(2))
    >>> round(float(share_of_spread_bound(fits, np.array([0, 0.5, 0.5, 0]), 3)), 9)
    1.0
    """
    risk = rules.risks(fits, probabilities)
    is_median, delta = _vote(probabilities)
    bound = condition * np.vecdot(probabilities, risk) * delta / (1 - delta)
    return np.asarray(np.vecdot(is_median, risk) / bound)


def random_shares(p: int, condition: float, count: int, rng: np.random.Generator) -> Floats:
    """`share_of_spread_bound` for `count` random designs, responses and posteriors.

    Each design has this condition number, and its columns may have any lengths. Each posterior
    shares its mass among two to four models, evenly half of the time, since close votes are what
    test the bound.
    """
    powers = np.c_[np.zeros(count), rng.random((count, p - 2)), np.ones(count)]
    rotations = np.linalg.qr(rng.normal(size=(count, p, p))).Q
    x = np.sqrt(condition**powers)[..., None] * rotations
    chosen = np.arange(2**p) < rng.integers(2, 5, (count, 1))
    uneven = rng.random((count, 1)) < 0.5
    weights = rng.permuted(chosen, axis=1) * (1 + uneven * rng.exponential(size=chosen.shape))
    fits = subset_fits.fits(x, rng.normal(size=(count, p)))
    return share_of_spread_bound(fits, weights / weights.sum(axis=1, keepdims=True), condition)


class Found(NamedTuple):
    """The worst configuration that `search` found for each condition number, and its loss."""

    x: Floats
    y: Floats
    probabilities: Floats
    loss: Floats


def search(p: int, conditions: Sequence[float], steps: int, seed: int) -> Found:
    """Stochastic hill climbing towards the greatest loss, from random designs and posteriors.

    Each of `CLIMBERS` starts tries `steps` random changes, and keeps those that raise the loss.
    The columns may have any lengths. The search is not told of any bound.

    Returns:
        For each of the `conditions`, a design whose condition number is at most that.

    >>> round(float(search(2, [3], steps=300, seed=0).loss[0]), 2)
    0.5
    """
    checks.whole("p", p, 2, 8)
    checks.each("conditions", conditions, checks.number, 1, 1e6)
    checks.whole("steps", steps, 1)
    rng = np.random.default_rng(seed)
    condition = np.array(conditions, dtype=float)[:, None, None]
    position = rng.normal(size=(len(conditions), CLIMBERS, p * p + 2 * p + 2**p))
    height = _configuration(position, p, condition).loss
    for _ in range(steps):
        # Strides from 0.01 to 2, in a few coordinates or in many, both explore and polish.
        stride = 10 ** rng.uniform(-2, 0.3, (*height.shape, 1))
        moved = rng.random(position.shape) < rng.uniform(0.05, 0.6, stride.shape)
        proposal = position + stride * moved * rng.normal(size=position.shape)
        reached = _configuration(proposal, p, condition).loss
        position = np.where((reached >= height)[..., None], proposal, position)
        height = np.maximum(height, reached)
    winners = position[np.arange(len(conditions)), height.argmax(axis=1)]
    return _configuration(winners, p, condition[:, 0])


def _configuration(position: Floats, p: int, condition: Floats) -> Found:
    """The design, response and posterior that a climber's unconstrained numbers stand for."""
    turn, spread, y, weights = np.split(position, [p * p, p * p + p, p * p + 2 * p], axis=-1)
    rotation = np.linalg.qr(turn.reshape(*turn.shape[:-1], p, p)).Q
    eigenvalues = condition ** np.clip(0.5 + spread, 0, 1)
    x = np.sqrt(eigenvalues)[..., None] * rotation
    weights = weights.clip(min=1e-6) ** 2  # as good as 0, but their sum cannot vanish
    probabilities = _with_a_close_vote(weights / weights.sum(axis=-1, keepdims=True))
    return Found(x, y, probabilities, loss(subset_fits.fits(x, y), probabilities))


def _with_a_close_vote(probabilities: Floats) -> Floats:
    """Take mass from the MPM until it has none, or until some predictor nearly changes sides.

    The MPM stays the same and its loss cannot fall, so the search need not look anywhere else.
    """
    is_median, delta = _vote(probabilities)
    others = probabilities * ~is_median
    # The 1e-6 keeps the closest vote clear of the tie rule, and the 1e-300 avoids 0/0.
    limit = np.maximum(others.sum(axis=-1), (2 + 1e-6) * delta)
    others = others / np.maximum(limit, 1e-300)[..., None]
    return np.asarray(others + is_median * (1 - others.sum(axis=-1, keepdims=True)).clip(min=0))


class Conspiracy(NamedTuple):
    """A design, given by X'X and X'y, and the few `models` that matter, with their probabilities.

    The first model is the null model, and the second is its rival, which has no probability.
    """

    gram: Floats
    cross: Floats
    models: Bools
    probabilities: Floats

    def coefficients(self) -> Floats:
        """Each model's least-squares coefficients, (m, p)."""
        found = np.zeros(self.models.shape)
        for row, model in zip(found, self.models, strict=True):
            row[model] = np.linalg.solve(self.gram[np.ix_(model, model)], self.cross[model])
        return found

    def risks(self) -> Floats:
        """Each model's risk, as a share of the full fit's squared length."""
        fits = self.coefficients() @ np.linalg.cholesky(self.gram)
        explained = self.cross @ np.linalg.solve(self.gram, self.cross)
        return np.asarray(rules.risks(fits, self.probabilities) / explained)


def conspiracy(order: int, departure: float) -> Conspiracy:
    """Two orthogonal blocks of predictors, joined by the signs of a Hadamard matrix.

    Returns:
        A design of 2(order − 1) predictors, with eigenvalues from 1 − departure to 1 + departure,
        in which the null model is the MPM and its relative risk grows with the order.

    >>> null, rival = conspiracy(16, 0.5).risks()[:2]
    >>> round(float(null / rival), 1)
    4.3
    """
    checks.choice("order", order, ORDERS)
    checks.number("departure", departure, 0, 1, strict=True)
    signs = hadamard(order)[1:, 1:]
    link = departure / order**0.5
    identity = np.eye(order - 1)
    gram = np.block([[identity, link * signs], [link * signs.T, identity]])
    cross = np.repeat([link / (1 - departure**2), 1], order - 1)
    null = np.zeros(len(gram), dtype=bool)
    first_block = np.repeat([True, False], order - 1)
    teams = np.hstack([signs.T < 0, identity > 0])
    weights = np.concatenate([[2, 0], np.ones(order - 1)])
    return Conspiracy(gram, cross, np.vstack([null, first_block, teams]), weights / (order + 1))


def conspiracies(orders: Sequence[int], departure: float) -> pd.DataFrame:
    """The `conspiracy` of each order, by least squares and by its formula.

    Returns:
        `p`, the `condition` number, the MPM's `size`, the risks of the `null` model and its
        `rival`, their `ratio`, and the `formula` (1 + ζ²(order − 2))/(1 + 3ζ²/order), where ζ is
        the `departure`.

    >>> conspiracies([16], 0.5)[["p", "size"]].to_numpy().tolist()
    [[30, 0]]
    """
    rows = []
    for order in sorted(orders):
        design = conspiracy(order, departure)
        null, rival = design.risks()[:2]
        rows.append(
            {
                "p": len(design.gram),
                "condition": np.linalg.cond(design.gram),
                "size": rules.median(design.probabilities @ design.models).sum(),
                "null": null,
                "rival": rival,
                "ratio": null / rival,
                "formula": (1 + departure**2 * (order - 2)) / (1 + 3 * departure**2 / order),
            }
        )
    return pd.DataFrame(rows)
