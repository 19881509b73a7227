"""A trial of signals: how often one holds no true effect, on designs where the truth is known."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from medianmodel.arrays import Floats
from medianmodel.studies.genotypes import genotypes


def _blocks(
    blocks: Sequence[tuple[slice, float]], slopes: Sequence[float], n: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Normal predictors. Each block sets its columns' correlations, over any earlier block's."""
    covariance = np.eye(len(slopes))
    for columns, rho in blocks:
        covariance[columns, columns] = rho
    np.fill_diagonal(covariance, 1.0)
    return rng.normal(size=(n, len(slopes))) @ np.linalg.cholesky(covariance).T, np.array(slopes)


def _markers(n: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Ten standardised markers of one linkage block, with effects at two of them."""
    x = genotypes(n, 10, rng)
    return x / x.std(axis=0), rng.permutation([0.7, -0.7] + [0] * 8)


DESIGNS: dict[str, Callable[[int, np.random.Generator], tuple[Floats, Floats]]] = {
    "Uncorrelated": partial(_blocks, [], [1, 0.5, 0.25] + [0] * 7),
    "One block": partial(_blocks, [(slice(10), 0.95)], [1] + [0] * 9),
    "Neighbour": partial(_blocks, [(slice(6), 0.8), (slice(1, 6), 0.99)], [1, 1] + [0] * 8),
    "Noise block": partial(_blocks, [(slice(9, 14), 0.95)], [0.5] * 9 + [0] * 5),
    "Genotypes": _markers,
}
"""Each draws the predictors and true slopes for so many rows. The chapter describes them."""


def tally(signals: pd.DataFrame, effects: set[str]) -> dict[str, float]:
    """Score a table of `fit.signals()` against the names of the true effects.

    A signal is false if it holds no true effect. One predictor alone is a single, and two or more
    are a set.

    Returns:
        The numbers of `singles`, `false singles`, `sets` and `false sets`; of false signals that
        the posterior `expected`; and of `effects`, and of those `caught` in a signal.
    """
    singles = [members for members in signals["members"] if len(members) == 1]
    sets = [members for members in signals["members"] if len(members) > 1]
    return {
        "singles": len(singles),
        "false singles": sum(map(effects.isdisjoint, singles)),
        "sets": len(sets),
        "false sets": sum(map(effects.isdisjoint, sets)),
        "expected": (1 - signals["probability"]).sum(),
        "effects": len(effects),
        "caught": len(effects.intersection(signals["members"].explode())),
    }


def run(select: Callable[..., Any], n: int, count: int, level: float, seed: int) -> pd.DataFrame:
    """Draw and fit `count` data sets of each design, with noise of variance 1.

    Returns:
        A row for each, with its `design` and the `tally` of its signals at this level. `noise in`
        says whether the probability that some predictor with no effect is in reaches the level.
    """
    rows = []
    for number, (name, design) in enumerate(DESIGNS.items()):
        for draw in range(count):
            rng = np.random.default_rng([seed, number, draw])
            x, beta = design(n, rng)
            fit = select(x, x @ beta + rng.normal(size=n))
            names = fit.inclusion.index
            noise_in = fit.joint_inclusion(list(names[beta == 0])) >= level
            scores = tally(fit.signals(level), set(names[beta != 0]))
            rows.append({"design": name, **scores, "noise in": noise_in})
    return pd.DataFrame(rows)
