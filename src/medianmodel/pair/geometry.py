"""The four fits of two predictors as points in a plane, with their probabilities and risks.

Correlations may be numbers or arrays that broadcast together; "..." stands for their shape.
Models come in the order M00, M10, M01, M11.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from medianmodel import checks, rules
from medianmodel.arrays import Floats, Ints
from medianmodel.checks import InputError
from medianmodel.priors.g_prior import log_bayes_factor
from medianmodel.priors.models import ModelPrior, as_model_prior

NAMES = ("00", "10", "01", "11")
MODELS = rules.all_models(2)

BOUNDARY = 0
"""The case of a configuration that lies between Cases 1, 2 and 3."""

SINGULAR = 1e-9
"""A correlation matrix needs a determinant above this."""


def determinant(r12: ArrayLike, r1y: ArrayLike, r2y: ArrayLike) -> Floats:
    """The determinant of the correlation matrix of x1, x2 and y.

    Returns:
        (1 - r12²)(1 - R²), which is positive when the correlations are possible together.

    >>> float(determinant(0, 0.5, 0.5))
    0.5
    """
    r12, r1y, r2y = np.broadcast_arrays(r12, r1y, r2y)
    return np.asarray((1 - r12**2) * (1 - r1y**2) - (r2y - r12 * r1y) ** 2, dtype=float)


def check_correlations(r12: ArrayLike, r1y: ArrayLike, r2y: ArrayLike) -> Floats:
    """Require correlations that data can have, and stack them as (3, ...)."""
    given = {"r12": r12, "r1y": r1y, "r2y": r2y}
    arrays = [_numbers(name, values) for name, values in given.items()]
    for name, values in zip(given, arrays, strict=True):
        if (outside := values[~(np.abs(values) < 1)]).size:
            raise InputError(f"{name} must be above -1 and below 1, not {outside[0]:g}")
    try:
        r = np.array(np.broadcast_arrays(*arrays))
    except ValueError:
        raise InputError("r12, r1y and r2y must have shapes that broadcast together") from None
    if (impossible := determinant(*r) <= SINGULAR).any():
        between, first, second = r[:, impossible][:, 0]
        centre = first * second
        reach = np.sqrt((1 - first**2) * (1 - second**2))
        raise InputError(
            f"impossible or singular correlations: with r1y = {first:g} and r2y = {second:g}, "
            f"r12 must lie well inside ({centre - reach:.4g}, {centre + reach:.4g}), "
            f"not at {between:g}"
        )
    return r


def check_probabilities(probabilities: ArrayLike) -> Floats:
    """Require rows of four probabilities that sum to one, and give them as an array (..., 4)."""
    p = _numbers("probabilities", probabilities)
    if p.shape[-1:] != (4,):
        raise InputError(f"give four probabilities, p00, p10, p01 and p11, not the shape {p.shape}")
    if (outside := p[~(p >= 0)]).size:
        raise InputError(f"p00, p10, p01 and p11 must be at least 0, not {outside[0]:g}")
    total = p.sum(axis=-1, keepdims=True)
    if (wrong := total[np.abs(total - 1) > rules.TIE]).size:
        raise InputError(f"p00, p10, p01 and p11 must sum to 1, not {wrong[0]:.12g}")
    return p


def points(r12: ArrayLike, r1y: ArrayLike, r2y: ArrayLike) -> Floats:
    """The four least-squares fits of a response of length 1.

    Returns:
        The points (0, 0), (a, 0), (b, c) and (a, d), as (..., 4, 2).

    >>> points(0, 0.3, 0.4).tolist()
    [[0.0, 0.0], [0.3, 0.0], [0.0, 0.4], [0.3, 0.4]]
    """
    r12, r1y, r2y = check_correlations(r12, r1y, r2y)
    sine = np.sqrt(1 - r12**2)
    a = r1y
    b = r12 * r2y
    c = sine * r2y
    d = (r2y - r12 * r1y) / sine
    zero = np.zeros_like(r12)
    return np.stack([zero, zero, a, zero, b, c, a, d], axis=-1).reshape(*zero.shape, 4, 2)


def case(r12: ArrayLike, r1y: ArrayLike, r2y: ArrayLike) -> Ints:
    """The shape of the picture, from A1 = r12·r1y/r2y and A2 = r12·r2y/r1y.

    Both are negative in Case 1, and between 0 and 1 in Case 2. In Case 3 one is above 1.
    On the boundary a correlation is 0, or A1 or A2 is 1.

    Returns:
        1, 2, 3 or `BOUNDARY`, (...).

    >>> case([-0.5, 0.3, 0.8, 0], 0.3, 0.5).tolist()
    [1, 2, 3, 0]
    """
    r12, r1y, r2y = r = check_correlations(r12, r1y, r2y)
    with np.errstate(all="ignore"):
        ratios = np.array([r12 * r1y / r2y, r12 * r2y / r1y])
    boundary = (np.abs(r) <= rules.TIE).any(axis=0) | (np.abs(ratios - 1) <= rules.TIE).any(axis=0)
    larger = ratios.max(axis=0)
    return np.select([boundary, larger < 0, larger < 1], [BOUNDARY, 1, 2], 3)


def posterior(
    r12: ArrayLike,
    r1y: ArrayLike,
    r2y: ArrayLike,
    n: ArrayLike,
    g: float | None = None,
    model_prior: str | ModelPrior = "uniform",
) -> Floats:
    """The four probabilities (..., 4) after n rows under a g-prior, by default with g = n.

    >>> posterior(0.5, 0.6, 0.6, n=10).round(2).tolist()
    [0.17, 0.31, 0.31, 0.21]
    """
    n = _numbers("n", n)[..., None]
    if (small := n[~(np.isfinite(n) & (n >= 4))]).size:
        raise InputError(f"n must be a finite number of at least 4, not {small[0]:g}")
    if g is not None:
        checks.number("g", g, 0, strict=True)
    sizes = MODELS.sum(axis=1)
    unexplained = 1 - (points(r12, r1y, r2y) ** 2).sum(axis=-1)
    log_factor = log_bayes_factor(n, sizes, unexplained, n if g is None else g)
    log_prior = as_model_prior(model_prior).log_prior(sizes, 2)
    return np.asarray(softmax(log_factor + log_prior, axis=-1))


def average(r12: ArrayLike, r1y: ArrayLike, r2y: ArrayLike, probabilities: ArrayLike) -> Floats:
    """The model average (..., 2), which is the probability-weighted mean of the four points.

    >>> average(0, 0.3, 0.4, [0.5, 0, 0, 0.5]).tolist()
    [0.15, 0.2]
    """
    p = check_probabilities(probabilities)
    return np.asarray((p[..., None] * points(r12, r1y, r2y)).sum(axis=-2))


def risks(r12: ArrayLike, r1y: ArrayLike, r2y: ArrayLike, probabilities: ArrayLike) -> Floats:
    """Each model's squared distance from the average, (..., 4).

    >>> risks(0, 0.3, 0.4, [1, 0, 0, 0]).round(2).tolist()
    [0.0, 0.09, 0.16, 0.25]
    """
    p = check_probabilities(probabilities)
    fits, weights = np.broadcast_arrays(points(r12, r1y, r2y), p[..., None])
    return rules.risks(fits, weights[..., 0])


def _numbers(name: str, values: ArrayLike) -> Floats:
    try:
        return np.asarray(values).astype(float, casting="same_kind", copy=False)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be numeric, not {' '.join(repr(values).split())}") from None
