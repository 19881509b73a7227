"""Mixtures of g-priors: the densities of g, and the integral over g that scores a model.

The integral is taken by the trapezoid rule in log g, which converges faster than any power of the
step. The book calls these functions on arrays of models, and the selector compiles them for one.
"""

from typing import Any

import numpy as np

from medianmodel.arrays import Floats
from medianmodel.priors.coefficients import Density, Kind

Values = Any
"""One number, or an array with one for each model."""

NO_NODES: Floats = np.empty((0, 2))

_NEGLIGIBLE = 32
"""The sum stops where the log of the integrand is this far below its peak: 1e-14 of it."""

_WIDEST_STEP = 0.35
_STEP_IN_WIDTHS = 0.8
"""The peak in log g is about √(2/rank) wide. These steps leave an error near 1e-12."""


def integrate(
    density: Density, rank: Values, odds: Values, nodes: Floats
) -> tuple[Values, Values, Values, int]:
    """Sum outwards from near the mode, for a model of this rank whose R²/(1 - R²) is `odds`.

    As far as it has rows, `nodes` gets the log of each term of the sum, and g/(1+g) there.

    Returns:
        The log Bayes factor, the first two posterior moments of g/(1+g), and the number of terms.

    >>> from medianmodel.priors.coefficients import HyperG
    >>> _, shrinkage, _, _ = integrate(HyperG().density(20), 1, np.array([1 / 9, 9]), NO_NODES)
    >>> shrinkage.round(2).tolist()
    [0.58, 0.99]
    """
    from_data = odds * np.maximum(density.freedom - rank, 0.0) / np.maximum(rank, 1.0)
    start = np.log(1 + from_data + density.scale / (rank + density.tail_power))
    step = np.minimum(_STEP_IN_WIDTHS / np.sqrt(rank + density.tail_power + 1), _WIDEST_STEP)
    log_step = np.log(step)
    peak = -np.inf
    mass = first = second = 0.0
    count = 0
    for direction in (1, -1):
        place = start + step * min(direction, 0)
        while True:
            g, log_density = g_at(density, rank, place)
            fit = density.freedom * np.log1p(g * odds / (1 + odds + g)) - rank * np.log1p(g)
            height = fit / 2 + log_density + place + log_step
            if not for_any(height > peak - _NEGLIGIBLE):
                break
            shrinkage = g / (1 + g)
            if count < len(nodes):
                nodes[count, 0] = height
                nodes[count, 1] = shrinkage
            count += 1
            if for_any(height > peak):
                rescale = np.exp(np.minimum(peak - height, 0.0))
                peak = np.maximum(peak, height)
                mass = mass * rescale
                first = first * rescale
                second = second * rescale
            weight = np.exp(height - peak)
            mass = mass + weight
            first = first + weight * shrinkage
            second = second + weight * shrinkage * shrinkage
            place = place + direction * step
    return peak + np.log(mass), first / mass, second / mass, count


def g_at(density: Density, rank: Values, place: Values) -> tuple[Values, Values]:
    """The g that is exp(place) above the least that the prior allows, and its log density."""
    g = np.exp(place)
    scale = density.scale
    if density.kind == Kind.ZELLNER_SIOW:
        return g, 0.5 * np.log(scale / (2 * np.pi)) - 1.5 * place - scale / (2 * g)
    if density.kind == Kind.ROBUST:
        least = np.maximum((1 + density.n) / (density.n - density.freedom + rank) - 1, 0.0)
        return g + least, 0.5 * np.log((1 + least) / 4) - 1.5 * np.log1p(g + least)
    if density.kind == Kind.HYPER_G:
        a = density.tail_power
        return g, np.log((a - 2) / (2 * scale)) - a / 2 * np.log1p(g / scale)
    raise NotImplementedError


def for_any(conditions: Values) -> bool:
    """Whether a condition holds for any of the models."""
    return bool(np.any(conditions))
