"""How much each rule loses, on simulated data whose noise has variance 1."""

from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from medianmodel import checks, rules
from medianmodel.arrays import Floats
from medianmodel.studies.estimates import Estimate
from medianmodel.studies.settings import PATTERNS as PLAIN_PATTERNS
from medianmodel.studies.settings import correlation_matrix

PATTERNS = (*PLAIN_PATTERNS, "blocks")

BLOCK = np.array([0.8, 1, 1, 1, 1])
"""How strongly each member follows what its block shares: a neighbour, and then four stand-ins."""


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
        four stand-ins with correlation ρ, after a neighbour that has 0.8ρ with them.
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
    levels = product(sorted(correlations), PATTERNS, rows, predictors, shares, signals)
    return [
        Setting(pattern, rho, n, p, share, signal)
        for rho, pattern, n, p, share, signal in levels
        if rho > 0 or pattern == "equal"
    ]


def losses(fit: Any, beta: Floats, covariance: Floats) -> dict[tuple[str, str], float]:
    """What each rule loses in `fit`, a result of `select`, when the true slopes are `beta`.

    Returns:
        For each rule, its `risk` per row, its `size`, how many predictors are `wrong`ly in or out,
        and its expected squared `error` at a new row, which is 1 + intercept² + (b − β)'Σ(b − β).
        `warned` says whether the MPM missed a group, and `beyond` whether its risk passed
        the spread.
    """
    names = list(fit.inclusion.index)
    models = {
        "MPM": fit.median,
        "HPM": fit.highest,
        "optimal": fit.optimal,
        "recommended": fit.recommended,
        "average": fit,
    }
    found = {}
    for rule, model in models.items():
        means = model.coefficients["mean"].to_dict()
        gap = np.array([means.get(name, 0.0) for name in names]) - beta
        held = np.array([name in means for name in names])
        found["risk", rule] = 0.0 if model is fit else model.risk
        found["error", rule] = 1 + means["intercept"] ** 2 + gap @ covariance @ gap
        found["size", rule] = held.sum()
        found["wrong", rule] = (held != (beta != 0)).sum()
    beyond = not rules.within_spread(fit.median.risk, fit.spread)
    return found | {("warned", ""): bool(fit.missed_groups), ("beyond", ""): beyond}


def run(
    select: Callable[..., Any],
    settings: Sequence[Setting],
    priors: Sequence[Mapping[str, str]],
    count: int,
    seed: int,
) -> pd.DataFrame:
    """Draw and fit `count` fresh data sets for each setting and each of the `priors`.

    Returns:
        A row of `losses` for each fit. Its index holds the setting, the priors and the draw.
    """
    keys = []
    rows = []
    for number, (setting, prior, draw) in enumerate(product(settings, priors, range(count))):
        x, y, beta = setting.draw(np.random.default_rng([seed, number]))
        keys.append({**setting._asdict(), **prior, "draw": draw})
        rows.append(losses(select(x, y, **prior), beta, setting.covariance()))
    index = pd.MultiIndex.from_frame(pd.DataFrame(keys))
    return pd.DataFrame(rows, index, pd.MultiIndex.from_tuples(rows[0]))


def estimate(values: "pd.Series[float]") -> Estimate:
    """The mean of a column of `run`, and its error. To leave fits out, make them NaN.

    The spread between settings counts as noise too, which errs on the safe side. The spread within
    them would be unbiased, but with few draws two rare large losses can make it absurdly small.

    >>> print(estimate(pd.Series([0.0, 0.0, 0.0, 8.0, None])))
    2.0 ± 2.0
    """
    return Estimate(float(values.mean()), float(values.std() / np.sqrt(values.count())))
