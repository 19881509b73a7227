"""The Bayes factor of a linear model under each prior on the coefficients (Liang et al., 2008).

For a given table, a prior maps a model's *rank* and its *unexplained* share, 1 - R², to its log
Bayes factor against the smallest model, and to the first two posterior moments of the *shrinkage*,
which is g/(1+g). Every search scores its models here.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from medianmodel.arrays import Floats
from medianmodel.priors.coefficients import Density, Kind
from medianmodel.selector.search.core import mixture_table
from medianmodel.selector.search.core.arithmetic import log
from medianmodel.selector.search.core.compiled import kernel

LEAST_UNEXPLAINED = 2.0**-52
"""Below this, R² rounds to 1."""


class Evidence(NamedTuple):
    """A prior for one table, up to some rank. Only a mixture has pieces in `table`."""

    density: Density
    max_rank: int
    table: Floats

    @property
    def n(self) -> int:
        return int(self.density.n)

    def __reduce__(self) -> tuple[Any, ...]:
        return make_evidence, (self.density, self.max_rank)


@lru_cache(maxsize=4)
def make_evidence(density: Density, max_rank: int) -> Evidence:
    """Cached, so that a mixture's table serves every call with the same number of rows."""
    table: Floats = np.empty((0, 0, 0))
    if density.is_mixture:
        table = mixture_table.make_table(max_rank, density.n / LEAST_UNEXPLAINED)
    return Evidence(density, max_rank, table)


class Ratings(NamedTuple):
    """One entry for each model. A search sets the first two, and `evaluate` the rest."""

    rank: Floats
    """Of the free columns, once the kept ones are taken out."""
    unexplained: Floats
    log_factor: Floats
    shrinkage: Floats
    shrinkage_squared: Floats
    """The posterior mean of the square."""


def make_ratings(count: int) -> Ratings:
    """Room for `count` models."""
    return Ratings(*np.empty((len(Ratings._fields), count)))


@kernel
def evaluate(evidence: Evidence, ratings: Ratings, count: int, with_moments: bool) -> None:
    """Compute the log Bayes factor and the shrinkage of the first `count` models.

    A mixture of g-priors is quicker if the moments of the shrinkage are not wanted.
    """
    density = evidence.density
    kind = density.kind
    n = density.n
    g = density.g
    rank, unexplained, log_factor, shrinkage, shrinkage_squared = ratings
    if kind == Kind.FIXED_G:
        for i in range(count):
            log_factor[i] = _given_g(density.freedom, rank[i], floored(unexplained[i]), g)
            shrinkage[i] = g / (1 + g)
            shrinkage_squared[i] = (g / (1 + g)) * (g / (1 + g))
    elif kind == Kind.EMPIRICAL_BAYES:
        for i in range(count):
            left = floored(unexplained[i])
            best = (1 - left) * (density.freedom - rank[i]) / (rank[i] * left) - 1
            best = best if (rank[i] > 0) & (best > 0) else 0.0
            log_factor[i] = _given_g(density.freedom, rank[i], left, best)
            shrinkage[i] = best / (1 + best)
            shrinkage_squared[i] = shrinkage[i] * shrinkage[i]
    elif kind == Kind.BIC:
        for i in range(count):
            log_factor[i] = -0.5 * (n * log(floored(unexplained[i])) + rank[i] * log(n))
            shrinkage[i] = 1.0
            shrinkage_squared[i] = 1.0
    elif len(evidence.table):
        # Two loops, because this one vectorises and the look-up cannot. They share one array.
        statistic = log_factor
        for i in range(count):
            statistic[i] = 1 + n * (1 / floored(unexplained[i]) - 1)
        mixture_table.look_up(
            density,
            evidence.table,
            rank,
            count,
            statistic,
            shrinkage,
            shrinkage_squared,
            with_moments,
        )
    else:
        raise NotImplementedError


@kernel
def variance_scale(
    density: Density, rank: float, unexplained: float, first: float, second: float
) -> float:
    """The posterior mean of σ²·shrinkage, from the `first` and `second` moments of the shrinkage.

    It is the multiple of (X'X)⁻¹ in a model's covariance, for a response of length 1.
    """
    squares = first - second + second * floored(unexplained)
    if density.freedom_per_column:
        divisor = density.freedom - 2 - rank * density.freedom_per_column
        return squares / (divisor if divisor > 1 else 1.0)
    return squares * (1 / (density.freedom - 2))


@kernel
def floored(unexplained: float) -> float:
    """The unexplained share, within the range that rounding cannot upset."""
    above = unexplained if unexplained > LEAST_UNEXPLAINED else LEAST_UNEXPLAINED
    return above if above < 1.0 else 1.0


@kernel
def _given_g(freedom: float, rank: float, unexplained: float, g: float) -> float:
    """The log Bayes factor for this g. `freedom` is the smallest model's."""
    return 0.5 * ((freedom - rank) * log(1 + g) - freedom * log(1 + g * unexplained))
