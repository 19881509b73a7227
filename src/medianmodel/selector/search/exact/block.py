"""All-subsets regression on the last few predictors, by Schur complements in vector instructions.

Each subset has a *lane*, as in SIMD, and bit d of a lane's number says whether the block's
predictor d is in. Each predictor doubles the lanes by one step of Gaussian elimination on the
cross-products, and the weighted moments are summed back by the matching back substitution.
Cross-products square the condition number, so a block is used only where that is harmless.

The block's variables are numbered: its predictors, the response (`width`), and the average fit.
"""

from typing import NamedTuple

import numpy as np

from medianmodel.arrays import Floats
from medianmodel.priors.coefficients import Density
from medianmodel.rules import RANK_TOLERANCE
from medianmodel.selector.search.core.arithmetic import add_scaled, dot, exp, fill
from medianmodel.selector.search.core.compiled import kernel
from medianmodel.selector.search.core.evidence import LEAST_UNEXPLAINED, Ratings, variance_scale
from medianmodel.selector.search.core.problem import from_response

NARROWEST = 4
WIDEST = 12
"""The predictors in a block. Fewer do not pay, and more overflow the second-level cache."""

LANE_SIZES = np.bitwise_count(np.arange(2**WIDEST)).astype(np.int64)
"""How many of the block's predictors each lane holds."""

_RUN = 64
"""Neighbouring lanes that are summed side by side."""

_from_response = kernel(from_response)


class Block(NamedTuple):
    """Work space for `width` predictors. Its lane 0 also serves a model that is scored alone."""

    width: int
    products: Floats
    """[i, j, lane]: cross-products for i <= j, and the elimination's multipliers for i > j."""
    moments: Floats
    """[i, j, lane]: second moments of (-β, 1) for i <= j. The last j holds the first moments."""
    ratings: Ratings
    """Its unexplained shares are the response's cross-products with itself."""
    weight: Floats
    variance_scale: Floats
    """Each lane's, multiplied by its weight."""
    inverse: Floats
    """Scratch for inverting the cross-products."""
    folded: Floats
    """[i, j]: lane 0 of `moments`, gathered so that it lies together in memory."""
    by_size: Floats
    """Scratch for the weights of runs of lanes, by their sizes."""


def make_block(width: int) -> Block:
    """Rows of lanes start on cache lines, and are padded so as to fall in different cache sets."""
    side = width + 2
    lanes = 2**width + 24
    space = np.empty((2 * side**2 + 7) * lanes)
    rows = space[-space.ctypes.data % 64 // 8 :][: len(space) - lanes].reshape(-1, lanes)
    rank, log_factor, shrinkage, shrinkage_squared, weight, variance_scales = rows[:6]
    products, moments = rows[6:].reshape(2, side, side, lanes)
    ratings = Ratings(rank, products[width, width], log_factor, shrinkage, shrinkage_squared)
    inverse, folded = np.empty((2, side, side))
    by_size = np.empty((side, _RUN))
    return Block(
        width, products, moments, ratings, weight, variance_scales, inverse, folded, by_size
    )


def by_lane(values: Floats) -> Floats:
    """For each lane, the sum of the values of the block's predictors that it holds."""
    sums = np.zeros(1)
    for value in values:
        sums = np.append(sums, sums + value)
    return sums


def greatest_inflation(n: float) -> float:
    """A variance inflation factor up to this moves no log Bayes factor by more than about 1e-9."""
    return max(1e7 / n, 1e3)


@kernel
def load(products: Floats, inverse: Floats, rows: Floats, r: int, most_inflation: float) -> bool:
    """Form the cross-products of the tableau's last `rows`, and say whether they are safe.

    They are safe if Gauss-Jordan inversion shows no variance inflation factor to be too large.
    """
    response = len(rows) - 2
    for i in range(len(rows)):
        for j in range(i, len(rows)):
            inverse[i, j] = inverse[j, i] = products[i, j, 0] = dot(rows[i], rows[j], r)
    # Once a fit is perfect, no rounding of the response's residual can change its score.
    side = response + (products[response, response, 0] > LEAST_UNEXPLAINED)
    for d in range(side):
        pivot = inverse[d, d]
        if not pivot > 0:
            return False
        inverse[d, d] = 1.0
        for j in range(side):
            inverse[d, j] /= pivot
        for i in range(side):
            if i != d:
                factor = inverse[i, d]
                inverse[i, d] = 0.0
                add_scaled(inverse[i], -factor, inverse[d], side)
    for d in range(side):
        if not 0 < inverse[d, d] * products[d, d, 0] < most_inflation:
            return False
        if d < response and inverse[d, d] * (10 * RANK_TOLERANCE) ** 2 > 1:
            return False
    return True


@kernel
def expand(products: Floats, width: int, side: int) -> None:
    """Regress the first `side` variables on every subset of the block."""
    for d in range(width):
        half = 1 << d
        pivot = products[d, d]
        for i in range(d + 1, side):
            multiplier = products[i, d]
            above = products[d, i]
            for lane in range(half):
                multiplier[lane] = above[lane] / pivot[lane]
            if i > width:
                continue  # the average fit's own residual is not needed
            for j in range(i, side):
                without = products[i, j]
                holding = without[half:]
                above = products[d, j]
                for lane in range(half):
                    holding[lane] = without[lane] - multiplier[lane] * above[lane]


@kernel
def weigh(
    block: Block, log_weight: Floats, count: int, density: Density, peak: float
) -> tuple[float, float]:
    """Find each lane's weight and start its moments.

    Returns:
        The weighted sums of σ², and of the fits' squared distances from the response.
    """
    rank, unexplained, _, shrinkage, shrinkage_squared = block.ratings
    weight = block.weight
    variance_scales = block.variance_scale
    second = block.moments[block.width, block.width]
    first = block.moments[block.width, block.width + 1]
    for lane in range(count):
        weight[lane] = exp(log_weight[lane] - peak)
    for lane in range(count):
        first[lane] = weight[lane] * shrinkage[lane]
        second[lane] = weight[lane] * shrinkage_squared[lane]
    noise = distance = 0.0
    for lane in range(count):
        left = unexplained[lane]
        variance_scales[lane] = variance_scale(density, rank[lane], left, first[lane], second[lane])
        noise += variance_scale(density, rank[lane], left, weight[lane], first[lane])
        distance += weight[lane] * _from_response(left, shrinkage[lane])
    return noise, distance


@kernel
def weight_of_pattern(weight: Floats, count: int, bits: int, pattern: int) -> float:
    """The total weight of those of the first `count` lanes whose `bits` show this pattern."""
    run = _RUN if count > _RUN else count
    low_bits = bits & (run - 1)
    low_pattern = pattern & (run - 1)
    total = 0.0
    for start in range(0, count, run):
        if start & bits == pattern - low_pattern:
            part = weight[start:]
            for lane in range(run):
                total += part[lane] if lane & low_bits == low_pattern else 0.0
    return total


@kernel
def add_sizes(weight: Floats, by_size: Floats, width: int, sizes: Floats) -> None:
    """Add the lanes' weights to `sizes`, which starts at the size of lane 0."""
    lanes = 1 << width
    run = _RUN if lanes > _RUN else lanes
    levels = LANE_SIZES[lanes // run - 1] + 1
    for level in range(levels):
        fill(by_size[level], 0.0, run)
    for i in range(lanes // run):
        add_scaled(by_size[LANE_SIZES[i]], 1.0, weight[i * run :], run)
    for level in range(levels):
        for lane in range(run):
            if level + LANE_SIZES[lane] < len(sizes):
                sizes[level + LANE_SIZES[lane]] += by_size[level, lane]


@kernel
def fold(
    products: Floats, moments: Floats, weight: Floats, variance_scales: Floats, held: Floats
) -> None:
    """Sum the lanes into lane 0, recovering each predictor's coefficient from the later ones.

    The weight of the lanes that hold each of the block's predictors is added to `held`.
    """
    side = len(products) - 1
    for d in range(side - 2, -1, -1):
        half = 1 << d
        for j in range(d + 1, side + 1):
            for i in range(d + 1, side):
                later = moments[i if i < j else j, j if i < j else i, half:]
                _subtract_product(moments[d, j], products[i, d], later, half, i == d + 1)
        squares = moments[d, d]
        pivot = products[d, d]
        upper_scales = variance_scales[half:]
        for lane in range(half):
            squares[lane] = upper_scales[lane] / pivot[lane]
        for i in range(d + 1, side):
            _subtract_product(squares, products[i, d], moments[d, i], half, False)
            for j in range(i, side + 1):
                add_scaled(moments[i, j], 1.0, moments[i, j, half:], half)
        upper_weight = weight[half:]
        included = 0.0
        for lane in range(half):
            included += upper_weight[lane]
            weight[lane] += upper_weight[lane]
        held[d] += included
        add_scaled(variance_scales, 1.0, upper_scales, half)


@kernel
def _subtract_product(target: Floats, a: Floats, b: Floats, count: int, from_zero: bool) -> None:
    """target -= a * b over `count` lanes, taking the target as 0 if `from_zero`."""
    if from_zero:
        for lane in range(count):
            target[lane] = -a[lane] * b[lane]
    else:
        for lane in range(count):
            target[lane] -= a[lane] * b[lane]


@kernel
def gather(moments: Floats, folded: Floats, start: int) -> None:
    """Copy lane 0. `start` is the first variable folded: 0, or the response for a model alone."""
    for i in range(start, len(moments) - 1):
        for j in range(i, len(moments)):
            folded[i, j] = moments[i, j, 0]


@kernel
def slot_moments(folded: Floats, rows: Floats, place: int, start: int) -> tuple[float, float]:
    """The first two moments of one coefficient's posterior mean, summed over the lanes.

    The coefficient is the slot at `place` in the tableau's last `rows`.
    """
    side = len(folded) - 1
    first = second = 0.0
    for i in range(start, side):
        multiple = rows[np.uint64(i), np.uint64(place)]
        row = folded[i]
        later = 0.0
        for j in range(i + 1, side):
            later += rows[np.uint64(j), np.uint64(place)] * row[np.uint64(j)]
        first += multiple * row[side]
        second += multiple * (multiple * row[i] + 2 * later)
    return first, second
