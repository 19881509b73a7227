"""The median, highest and optimal models, and the tie rule, defined once for the whole package.

Leading axes run over configurations or data sets. Models are listed in *tie order*: the smaller
first, then the first in column order. For two variables that is M00, M10, M01, M11.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from medianmodel.arrays import Bools, Floats, Ints

TIE = 1e-9
"""Probabilities or distances that agree to this relative tolerance are equal."""

ROUNDING = 1e-13
"""Fits this close, relative to the response's size, are the same point."""

RANK_TOLERANCE = 1e-7
"""A column is dependent if others reproduce it to within this share of its centred length."""


def tie_key(variables: tuple[int, ...]) -> tuple[int, tuple[int, ...]]:
    """The sort key that puts models, given by their column numbers, in tie order."""
    return len(variables), variables


def subsets(p: int, max_size: int | None = None) -> Iterator[tuple[int, ...]]:
    """The column numbers of every model with at most `max_size` of `p` predictors, in tie order."""
    for size in range(1 + (p if max_size is None else max_size)):
        yield from combinations(range(p), size)


def all_models(p: int) -> Bools:
    """Every model of `p` predictors, in tie order, as rows of a (2**p, p) array."""
    return np.array([[j in subset for j in range(p)] for subset in subsets(p)], dtype=bool)


def median(inclusion: Floats) -> Bools:
    """The median probability model: the predictors with inclusion probability at least 1/2."""
    return inclusion >= 0.5 * (1 - TIE)


def median_index(probabilities: Floats, models: Bools) -> Ints:
    """The row of `models`, a full list of shape (m, p), that is the median probability model."""
    powers = 2 ** np.arange(models.shape[1])
    return np.argsort(models @ powers)[median(probabilities @ models) @ powers]


def most_probable(probabilities: Floats) -> Bools:
    """Which models tie the highest probability."""
    return np.asarray(probabilities >= probabilities.max(axis=-1, keepdims=True) * (1 - TIE))


def highest_index(probabilities: Floats) -> Ints:
    """The highest posterior model: the first, in tie order, of the most probable."""
    return np.asarray(most_probable(probabilities).argmax(axis=-1))


def risks(fits: Floats, probabilities: Floats) -> Floats:
    """Each model's squared distance from the average, for fits (..., m, d) and weights (..., m).

    Distances are taken from the most probable model's fit. Otherwise that model's risk is lost to
    cancellation when it holds nearly all the mass.
    """
    top = probabilities.argmax(axis=-1)[..., None, None]
    offsets = fits - np.take_along_axis(fits, top, axis=-2)
    gaps = offsets - probabilities[..., None, :] @ offsets
    return np.asarray(np.einsum("...d,...d->...", gaps, gaps))


def optimal(risk: Floats, scale: float | Floats = 1.0) -> Bools:
    """Which models tie the least risk. `scale` is the length of the response, (...) or a number."""
    distance = np.sqrt(risk)
    least = distance.min(axis=-1, keepdims=True)
    return np.asarray(distance <= least * (1 + TIE) + ROUNDING * np.asarray(scale)[..., None])


def within_spread(risk: float | Floats, spread: float | Floats) -> Bools:
    """Whether a risk is no more than the spread, but for rounding. The response has length 1."""
    return np.asarray(np.sqrt(risk) <= np.sqrt(spread) * (1 + TIE) + ROUNDING)


def relative_risks(risk: Floats, scale: float | Floats = 1.0) -> Floats:
    """Each risk over the least: 1 for an optimal model, and infinite above a least risk of 0."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        return np.where(optimal(risk, scale), 1.0, risk / risk.min(axis=-1, keepdims=True))
