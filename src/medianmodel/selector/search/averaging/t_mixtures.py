"""Quantiles of mixtures of t distributions.

A quantile of thousands of components takes millions of values of the t distribution function. So
its lower tail is tabulated as cubics in |z| / (|z| + 3), which are right to about 1e-10.
"""

from functools import lru_cache

import numpy as np
from scipy.special import gammaln, stdtr, stdtrit

from medianmodel.arrays import Floats, Ints
from medianmodel.selector.search.core.compiled import entry

_PIECES = 512
_KNEE = 3.0
"""Half the pieces lie within so many scales of the centre, where the tail bends most."""


class TMixture:
    """Components' weights and degrees of freedom, to be given centres and scales."""

    def __init__(self, weights: Floats, freedom: Ints) -> None:
        self.weights = weights / weights.sum()
        self.freedoms, self.kind = np.unique(freedom, return_inverse=True)
        self.tails = np.array([_tail(freedom) for freedom in self.freedoms.tolist()])

    def at(self, x: Floats, centre: Floats, scale: Floats) -> tuple[Floats, Floats]:
        """The distribution function and the density at each x.

        `centre` and `scale` have a column for each component, and one row or a row for each x.
        """
        below, density = np.empty((2, len(x)))
        rows = np.arange(len(x)) % len(centre)
        self._evaluate(np.array(x, dtype=float), rows, centre, 1 / scale, below, density)
        return below, density

    def quantile(self, level: float, centre: Floats, scale: Floats) -> Floats:
        """For each row, by Newton's method, with bisection whenever it leaves the bracket."""
        each = centre + scale * stdtrit(self.freedoms, level)[self.kind]
        x = np.asarray(each @ self.weights)
        low = each.min(axis=1)
        high = each.max(axis=1)
        tolerance = 1e-6 * (scale @ self.weights)
        sharpness = 1 / scale
        rows = np.flatnonzero(high > low)
        while len(rows):
            below, density = np.empty((2, len(rows)))
            self._evaluate(x[rows], rows, centre, sharpness, below, density)
            too_low = below < level
            low[rows[too_low]] = x[rows[too_low]]
            high[rows[~too_low]] = x[rows[~too_low]]
            step = (level - below) / density.clip(1e-200)
            settled = np.abs(step) <= tolerance[rows]
            newton = x[rows] + step
            inside = settled | ((low[rows] < newton) & (newton < high[rows]))
            x[rows] = np.where(inside, newton, (low[rows] + high[rows]) / 2)
            rows = rows[~settled & (low[rows] < x[rows]) & (x[rows] < high[rows])]
        return x

    def _evaluate(
        self,
        x: Floats,
        rows: Ints,
        centre: Floats,
        sharpness: Floats,
        below: Floats,
        density: Floats,
    ) -> None:
        arrays = (np.ascontiguousarray(centre), np.ascontiguousarray(sharpness))
        _evaluate(x, rows, *arrays, self.weights, self.kind, self.tails, below, density)


@lru_cache(maxsize=256)
def _tail(freedom: int) -> Floats:
    """(pieces, 4): Hermite's cubic on each piece, the constant first."""
    knots = np.linspace(0, 1, _PIECES + 1).clip(max=1 - 1e-9)
    z = _KNEE * knots / (1 - knots)
    log_peak = gammaln((freedom + 1) / 2) - gammaln(freedom / 2) - np.log(freedom * np.pi) / 2
    density = np.exp(log_peak - (freedom + 1) / 2 * np.log1p(z**2 / freedom))
    value = stdtr(freedom, -z)
    slope = -density * _KNEE / (1 - knots) ** 2 / _PIECES
    rise = np.diff(value)
    square = 3 * rise - 2 * slope[:-1] - slope[1:]
    return np.column_stack([value[:-1], slope[:-1], square, rise - slope[:-1] - square])


@entry
def _evaluate(
    x: Floats,
    rows: Ints,
    centre: Floats,
    sharpness: Floats,
    weights: Floats,
    kind: Ints,
    tails: Floats,
    below: Floats,
    density: Floats,
) -> None:
    """Evaluate the distribution function and the density of a mixture of t's at each x.

    Each x has one of the `rows` of `centre` and `sharpness`.

    `sharpness` is 1 over the scale. Each component has a weight, and a `kind` among the `tails`.
    """
    for i in range(len(x)):
        centres = centre[rows[i]]
        sharpnesses = sharpness[rows[i]]
        total = height = 0.0
        for c in range(len(weights)):
            z = (x[i] - centres[c]) * sharpnesses[c]
            size = abs(z) if abs(z) < 1e9 else 1e9
            inverse = 1 / (size + _KNEE)
            place = size * inverse * _PIECES
            piece = np.int32(place)
            t = place - piece
            cubic = tails[np.uint64(kind[c]), np.uint64(piece)]
            tail = cubic[0] + t * (cubic[1] + t * (cubic[2] + t * cubic[3]))
            slope = cubic[1] + t * (2 * cubic[2] + 3 * t * cubic[3])
            total += weights[c] * (tail if z < 0 else 1 - tail)
            height -= weights[c] * slope * inverse * inverse * sharpnesses[c]
        below[i] = total
        density[i] = height * _KNEE * _PIECES
