"""The bounding function of branch and bound: the most that a family of models can score.

A *family* has some predictors in, some out and the rest *open*. No member fits better than the
largest, so its scores are bounded by pretending that all fit that well. The bound then depends on
the largest member's unexplained share u, and on three counts. Under every prior it is convex in u,
so a straight line between two tabulated values of u, the *knots*, lies above it.
"""

import math
from typing import NamedTuple

import numpy as np

from medianmodel.arrays import Floats, Ints
from medianmodel.selector.search.core.compiled import kernel
from medianmodel.selector.search.core.evidence import make_ratings
from medianmodel.selector.search.core.fits import rate
from medianmodel.selector.search.core.problem import Problem

NOTHING = -1e30
"""The bound of a family with no allowed model. Unlike -inf, it can be interpolated."""

_KNOTS = 128
"""More knots would hardly tighten the bounds."""

_MOST_ENTRIES = 4_000_000
"""In the table, which then takes 32 MB."""

_NEGLIGIBLE = 40
"""The knots end where all the models together are this far below the best, in log posterior."""


class BoundTable(NamedTuple):
    """The knots are the floating-point numbers whose last `shift` bits are 0, in some range."""

    table: Floats
    """[layer, predictors in, predictors open, knot]"""
    layers: Ints
    """The layer for each *excess* of a model's rank over its size, from `least_excess` up."""
    least_excess: int
    first_bits: int
    last_bits: int
    shift: int
    scale: float
    """2^-shift"""


def make_bound_table(
    problem: Problem, combine: np.ufunc, least_unexplained: float, redundant: int, known: float
) -> BoundTable:
    """Tabulate the bounds.

    `combine` is `np.maximum` for a family's best score, or `np.logaddexp` for its total.

    At most `redundant` columns depend on others, and some model has the log posterior `known`.
    """
    sizes = np.arange(problem.space.max_size + 1)
    least_excess = -min(redundant, problem.space.max_size)
    excesses = np.arange(least_excess, len(problem.columns) - problem.p + 1)
    entries = (len(sizes) + 1) * (problem.p + 1)
    count = min(_KNOTS, _MOST_ENTRIES // entries)
    knots, shift = _knots(least_unexplained, _last_knot(problem, least_unexplained, known), count)
    # If there is no room for every excess, it is rounded down, which only raises the bound.
    stride = math.ceil(len(excesses) / (_MOST_ENTRIES // (entries * count)))
    tabulated, layers = np.unique(
        np.maximum(excesses // stride * stride, least_excess), return_inverse=True
    )
    ranks = np.clip(tabulated[:, None] + sizes, 0, problem.free_rank)
    table = np.full((len(tabulated), len(sizes) + 1, problem.p + 1, len(knots)), NOTHING)
    table[:, :-1, 0] = _log_factors(problem, knots)[ranks] + problem.space.by_size[sizes, None]
    for undecided in range(1, problem.p + 1):
        # Pascal's rule: one of the open predictors is either out or in.
        reach = min(len(sizes), problem.p + 1 - undecided)
        fewer = table[:, :, undecided - 1]
        combine(fewer[:, :reach], fewer[:, 1 : reach + 1], out=table[:, :reach, undecided])
    first_bits, last_bits = knots.view(np.int64)[[0, -1]].tolist()
    return BoundTable(table, layers, least_excess, first_bits, last_bits - 1, shift, 2.0**-shift)


def _knots(low: float, high: float, count: int) -> tuple[Floats, int]:
    """About `count` knots that cover low to high, and how many of their last bits are 0."""
    first, last = np.array([low, high]).view(np.int64).tolist()
    # Every power of 2 must be a knot, since only between those are the bits linear in the number.
    shift = min(((last - first) // (count - 3)).bit_length(), np.finfo(float).nmant)
    return (np.arange(first >> shift, (last >> shift) + 2) << shift).view(np.float64), shift


def _last_knot(problem: Problem, low: float, known: float) -> float:
    """An unexplained share past which nothing matters. It sets how tight the bounds are."""
    shares = low ** (1 - 0.5 ** np.arange(24))
    space = problem.space
    log_prior = space.by_size.max() + space.log_odds.clip(min=0).sum() + problem.p * np.log(2)
    negligible = _log_factors(problem, shares)[0] + log_prior < known - _NEGLIGIBLE
    return float(shares[negligible].min(initial=1.0))


def _log_factors(problem: Problem, shares: Floats) -> Floats:
    """[rank, share]: the greatest log Bayes factor at that rank, or any higher.

    Under the robust prior, a higher rank can score more at the same share.
    """
    ranks = np.arange(problem.free_rank + 1)
    ratings = make_ratings(len(ranks) * len(shares))
    ratings.rank[:] = np.repeat(ranks, len(shares))
    ratings.unexplained[:] = np.tile(shares, len(ranks))
    rate(problem.evidence, ratings, np.empty(0), np.empty(0))
    return np.maximum.accumulate(ratings.log_factor.reshape(len(ranks), -1)[::-1])[::-1]


@kernel
def upper_bound(
    bound_table: BoundTable, size: int, rank: int, undecided: int, unexplained: float
) -> float:
    """Interpolate the bound for a family with `size` predictors in and `undecided` open.

    It leaves out the prior odds of any named predictors.

    A member with t of the open ones must have at least the rank `rank` + t.
    """
    bits = int(np.float64(unexplained).view(np.int64))
    bits = min(max(bits, bound_table.first_bits), bound_table.last_bits) - bound_table.first_bits
    knot = bits >> bound_table.shift
    along = (bits - (knot << bound_table.shift)) * bound_table.scale
    layer = bound_table.layers[np.uint64(max(rank - size - bound_table.least_excess, 0))]
    row = bound_table.table[np.uint64(layer), np.uint64(size), np.uint64(undecided)]
    left = row[np.uint64(knot)]
    return float(left + along * (row[np.uint64(knot + 1)] - left))
