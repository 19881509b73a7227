"""The least-squares fit of every model, for designs small enough to list them all.

Leading axes run over data sets, and the models come in the order of `rules.all_models`. There is
no intercept, so centre the data first if you want one.
"""

import numpy as np

from medianmodel import checks, rules
from medianmodel.arrays import Numbers

_DEPENDENT = 1e-24
"""A column with no more than this share of its squared length left is dependent on the others."""


def fits(x: Numbers, y: Numbers) -> Numbers:
    """The fits (..., 2**p, n) of `y` (..., n) on every subset of the columns of `x` (..., n, p).

    Each model is one Gram–Schmidt step from a smaller one. Arrays of `Fraction`s give exact fits.

    >>> fits(np.array([[1.0, 1.0], [0.0, 1.0]]), np.array([2.0, 4.0])).tolist()
    [[0.0, 0.0], [2.0, 0.0], [3.0, 3.0], [2.0, 4.0]]
    """
    n, p = x.shape[-2:]
    batch = np.broadcast_shapes(x.shape[:-2], y.shape[:-1])
    table = [np.broadcast_to(x, (*batch, n, p)), np.broadcast_to(y, (*batch, n))[..., None]]
    # With the data sets on the last axes, each step below is a few long loops.
    vectors = np.moveaxis(np.concatenate(table, axis=-1), (-1, -2), (0, 1)).copy()
    negligible = (vectors * vectors).sum(axis=1) * (0 if vectors.dtype == object else _DEPENDENT)

    # What a model leaves unexplained of each column that may still join it, and last of y.
    unexplained: dict[tuple[int, ...], Numbers] = {(): vectors}
    for model in list(rules.subsets(p))[1:]:
        newest = model[-1]
        remaining = unexplained[model[:-1]][newest - p - 1 :]
        direction = remaining[0]
        later = remaining[1:]
        squared_length = (direction * direction).sum(axis=0)
        if np.any(squared_length <= negligible[newest]):
            raise checks.InputError("the columns must be linearly independent")
        slopes = (later * direction).sum(axis=1, keepdims=True) / squared_length
        unexplained[model] = later - slopes * direction
    fitted = np.stack([vectors[-1] - residuals[-1] for residuals in unexplained.values()])
    return np.moveaxis(fitted, (0, 1), (-2, -1))


def from_products(gram: Numbers, cross: Numbers) -> Numbers:
    """Every model's fit (..., 2**p, p), given only X'X (..., p, p) and X'y (..., p).

    The fits have the same lengths and angles as the fitted values, in p coordinates instead of n.

    >>> from_products(np.eye(2), np.array([3.0, 4.0])).tolist()
    [[0.0, 0.0], [3.0, 0.0], [0.0, 4.0], [3.0, 4.0]]
    """
    try:
        factor = np.linalg.cholesky(gram)
    except np.linalg.LinAlgError:
        raise checks.InputError("X'X must be positive definite") from None
    return fits(np.swapaxes(factor, -1, -2), np.linalg.solve(factor, cross[..., None])[..., 0])


def coefficients(gram: Numbers, cross: Numbers) -> Numbers:
    """Every model's least-squares coefficients, given X'X (..., p, p) and X'y (..., p).

    Returns:
        The coefficients, (..., 2**p, p), which are 0 for the predictors that a model lacks.

    >>> coefficients(np.diag([4.0, 1.0]), np.array([8.0, 3.0])).tolist()
    [[0.0, 0.0], [2.0, 0.0], [0.0, 3.0], [2.0, 3.0]]
    """
    fitted = from_products(gram, cross)
    found = np.linalg.solve(np.linalg.cholesky(gram).mT, fitted.mT).mT
    return np.where(rules.all_models(cross.shape[-1]), found, 0.0)
