"""Piecewise Chebyshev interpolation of the integral over g, for mixtures of g-priors.

The integral (Liang et al., 2008) is too slow to repeat for every model. It depends only on a
model's rank and on the *statistic* 1 + n·R²/(1 - R²). For each rank, one polynomial covers each
eighth of a doubling of that statistic, and is computed when it is first needed.
"""

import math

import numpy as np

from medianmodel.arrays import Floats
from medianmodel.priors import mixtures
from medianmodel.priors.coefficients import Density
from medianmodel.selector.search.core.compiled import kernel, strict, usable_in_kernels

TERMS = 8
"""The coefficients of one polynomial. They give the integral to rounding error."""

_NODES = np.cos(np.pi * (np.arange(TERMS) + 0.5) / TERMS)
_INTERPOLATE = np.ascontiguousarray(np.linalg.inv(np.vander(_NODES)))
_NO_VALUES = ((0.0, 0.0, 0.0),) * TERMS  # gives the compiler the type of what `_fill` collects

# A piece's number is the exponent of the statistic with the first three bits of its mantissa.
_PIECE_SHIFT = 49
_PIECE_SCALE = 2.0**-48
_FIRST_PIECE = 1023 << 3

usable_in_kernels(mixtures.g_at)
usable_in_kernels(mixtures.for_any, lambda condition: condition)
integrate = strict(mixtures.integrate)


def make_table(max_rank: int, greatest_statistic: float) -> Floats:
    """[rank, piece, 3·TERMS]: polynomials for the log Bayes factor and the two moments.

    Their coefficients alternate, the highest power first. A piece not yet filled holds NaN.
    """
    pieces = 8 * math.ceil(math.log2(greatest_statistic) + 1)
    table = np.full((max_rank + 1, pieces, 3 * TERMS), np.nan)
    table[0] = 0.0
    return table


@kernel
def look_up(
    density: Density,
    table: Floats,
    rank: Floats,
    count: int,
    statistic: Floats,
    shrinkage: Floats,
    shrinkage_squared: Floats,
    with_moments: bool,
) -> None:
    """Replace the first `count` models' statistics by log Bayes factors, and fill the moments."""
    done = 0
    while done < count:
        bits = np.float64(statistic[done]).view(np.int64)
        piece = np.int64(bits >> _PIECE_SHIFT)
        x = (bits - (piece << _PIECE_SHIFT)) * _PIECE_SCALE - 1
        terms = table[np.uint64(np.int32(rank[done])), np.uint64(piece - _FIRST_PIECE)]
        log_factor = terms[0]
        first = terms[1] if with_moments else 0.0
        second = terms[2] if with_moments else 0.0
        for power in range(1, TERMS):
            log_factor = log_factor * x + terms[3 * power]
            if with_moments:
                first = first * x + terms[3 * power + 1]
                second = second * x + terms[3 * power + 2]
        # Threads may fill one piece at once: they write the same bits, and a gap reads as NaN.
        if math.isnan(log_factor + first + second):
            _fill(density, rank[done], piece, terms, table[0, :0])
            continue
        statistic[done] = log_factor
        if with_moments:
            shrinkage[done] = first
            shrinkage_squared[done] = second
        done += 1


@strict
def _fill(density: Density, rank: float, piece: np.int64, terms: Floats, no_nodes: Floats) -> None:
    """Interpolate at Chebyshev's points. `no_nodes` is a matrix with no rows."""
    low = np.int64(piece << _PIECE_SHIFT).view(np.float64)
    high = np.int64((piece + 1) << _PIECE_SHIFT).view(np.float64)
    # A tuple, since no kernel allocates and the shared table must never hold a partial sum.
    values = _NO_VALUES
    for node in range(TERMS):
        odds = (low + (high - low) * (1 + _NODES[node]) / 2 - 1) / density.n
        values = values[1:] + (integrate(density, rank, odds, no_nodes)[:3],)  # noqa: RUF005
    for power in range(TERMS):
        for which in range(3):
            total = 0.0
            for node in range(TERMS):
                total += _INTERPOLATE[power, node] * (values[node][which] - values[0][which])
            terms[3 * power + which] = total + (values[0][which] if power == TERMS - 1 else 0.0)
