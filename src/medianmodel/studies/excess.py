"""How much each rule loses, on simulated data whose noise has variance 1."""

from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from medianmodel import checks, rules
from medianmodel.arrays import Floats
from medianmodel.studies.settings import PATTERNS as PLAIN_PATTERNS
from medianmodel.studies.settings import correlation_matrix

PATTERNS = (*PLAIN_PATTERNS, "blocks")

BLOCK = np.array([0.8, 1, 1, 1, 1])
"""How strongly each member follows what its block shares: a neighbour, then four near-copies."""


class Setting(NamedTuple):
    """How data are drawn. A `share` of the predictors matter, and Xβ has variance `signal`."""

    pattern: str
    rho: float
    n: int
    p: int
    share: float
    signal: float

    def covariance(self) -> Floats:
        """The predictors' correlations.

        They are all ρ if `equal`, and ρ^|i−j| if `autoregressive`. Independent `blocks` each have
        four near-copies with correlation ρ, after a neighbour that has 0.8ρ with them.
        """
        checks.choice("pattern", self.pattern, PATTERNS)
        if self.pattern != "blocks":
            return correlation_matrix(self.pattern, self.rho, self.p)
        block, place = np.divmod(np.arange(self.p), len(BLOCK))
        shared = self.rho * np.outer(BLOCK[place], BLOCK[place]) * (block == block[:, None])
        return np.where(np.eye(self.p), 1.0, shared)

    def draw(self, rng: np.random.Generator) -> tuple[Floats, Floats, Floats]:
        """X, y and the true slopes, which are normal draws at random places, rescaled."""
        covariance = self.covariance()
        active = max(1, round(self.share * self.p))
        beta = rng.normal(size=self.p) * (rng.permutation(self.p) < active)
        beta *= np.sqrt(self.signal / (beta @ covariance @ beta))
        x = rng.normal(size=(self.n, self.p)) @ np.linalg.cholesky(covariance).T
        return x, x @ beta + rng.normal(size=self.n), beta


def crossed(
    correlations: Sequence[float],
    rows: Sequence[int],
    predictors: Sequence[int],
    shares: Sequence[float],
    signals: Sequence[float],
) -> list[Setting]:
    """Every combination, under each pattern. The patterns agree at ρ = 0, so that comes once.

    >>> [(setting.pattern, setting.rho) for setting in crossed([0, 0.5], [30], [5], [1], [1])]
    [('equal', 0), ('equal', 0.5), ('autoregressive', 0.5), ('blocks', 0.5)]
    """
    levels = product(correlations, PATTERNS, rows, predictors, shares, signals)
    return [
        Setting(pattern, rho, n, p, share, signal)
        for rho, pattern, n, p, share, signal in levels
        if rho > 0 or pattern == "equal"
    ]


def losses(fit: Any, beta: Floats, covariance: Floats) -> dict[str, float]:
    """What each rule loses in `fit`, a result of `select`, when the true slopes are `beta`.

    Returns:
        Under each rule's name, its expected squared error at a new row less the noise variance,
        which is intercept² + (b − β)'Σ(b − β). Then the MPM's `excess risk` per row, whether it has
        a `missed group`, and whether it `fails` the test of its risk against the spread.
    """
    models = {
        "MPM": fit.median,
        "HPM": fit.highest,
        "optimal": fit.optimal,
        "recommended": fit.recommended,
        "average": fit,
    }
    errors = {}
    for rule, model in models.items():
        means = model.coefficients["mean"].to_dict()
        gap = [means.get(name, 0.0) for name in fit.inclusion.index] - beta
        errors[rule] = means["intercept"] ** 2 + gap @ covariance @ gap
    return errors | {
        "excess risk": fit.median.risk - fit.optimal.risk,
        "missed group": bool(fit.missed_groups),
        "fails": not rules.within_spread(fit.median.risk, fit.spread),
    }


def run(
    select: Callable[..., Any],
    settings: Sequence[Setting],
    priors: Sequence[Mapping[str, str]],
    count: int,
    seed: int,
) -> pd.DataFrame:
    """Draw and fit `count` fresh data sets for each setting and each of the `priors`.

    Returns:
        A row of `losses` for each fit. Its index holds the setting and the priors.
    """
    rows = []
    for number, (setting, prior, _) in enumerate(product(settings, priors, range(count))):
        x, y, beta = setting.draw(np.random.default_rng([seed, number]))
        found = losses(select(x, y, **prior), beta, setting.covariance())
        rows.append({**setting._asdict(), **prior, **found})
    return pd.DataFrame(rows).set_index([*Setting._fields, *priors[0]])
