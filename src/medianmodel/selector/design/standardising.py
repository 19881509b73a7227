"""Centres, weights and scales a design, and compresses its rows by a QR decomposition."""

from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import dger
from scipy.linalg.lapack import dtpqrt

from medianmodel.arrays import Floats, Ints
from medianmodel.checks import InputError
from medianmodel.phrases import quoted
from medianmodel.selector.design.matrix import DesignMatrix

_GREATEST = 1e290
"""Beyond this, or below its inverse, results overflow or vanish."""


class Scales(NamedTuple):
    """What turns standardised values back into the data's own."""

    column_means: Floats
    column_lengths: Floats
    """After centring, in the data's units."""
    response_mean: float
    response_length: float
    mean_weight: float
    """The weights were divided by this."""

    def of(self, columns: Ints, share: float) -> "Scales":
        """For these columns, and for a response with this share of the length."""
        return self._replace(
            column_means=self.column_means[columns],
            column_lengths=self.column_lengths[columns],
            response_length=self.response_length * share,
        )


def standardise(design: DesignMatrix, order: Ints) -> tuple[Floats, Floats, Scales]:
    """The columns in this order, (q, r), and the response, with the data's inner products.

    Each has length 1, and r is at most q + 1 and at most the number of rows. The rotation is a QR
    factorisation, a slab of rows at a time. Cross-products would square the condition number.
    """
    X = design.X
    y = design.y
    n = len(y)
    width = X.shape[1] + 1
    given = np.ones(n) if design.weights is None else design.weights
    mean_weight = float(given.max() * (given / given.max()).mean())
    roots = np.sqrt(given / mean_weight)
    with np.errstate(all="ignore"):
        rough = np.append(X.mean(axis=0), y.mean())
        unit = np.append(np.ptp(X, axis=0), np.ptp(y))
        _refuse_extremes(design, unit)

    def with_intercept(rows: slice) -> Floats:
        """Regressing on it weights the means, and recovers what a large offset rounds away."""
        slab = np.empty((len(y[rows]), 1 + width), order="F")
        slab[:, 0] = 1
        np.subtract(X[rows], rough[:-1], out=slab[:, 1:-1])
        slab[:, -1] = y[rows] - rough[-1]
        slab[:, 1:] /= unit
        if design.weights is not None:
            slab *= roots[rows, None]
        return slab

    if n <= width:
        factor = with_intercept(slice(None))[:, 1:]
        remainder = roots @ factor / n
        factor = dger(-1.0, roots, remainder, a=factor, overwrite_a=True)
    else:
        triangle = np.zeros((1 + width, 1 + width), order="F")
        height = max(4 * width, 2**16 // width)
        panel = min(width, 8 if width < 200 else 32)
        for start in range(0, n, height):
            slab = with_intercept(slice(start, start + height))
            triangle = dtpqrt(0, panel, triangle, slab, overwrite_a=True, overwrite_b=True)[0]
        remainder = triangle[0, 1:] / triangle[0, 0]
        factor = triangle[1:, 1:]
    lengths = np.sqrt(np.einsum("ij,ij->j", factor, factor))
    factor /= lengths
    means = rough + remainder * unit
    lengths *= unit
    scales = Scales(
        column_means=means[:-1],
        column_lengths=lengths[:-1],
        response_mean=float(means[-1]),
        response_length=float(lengths[-1]),
        mean_weight=mean_weight,
    )
    return np.ascontiguousarray(factor.T[order]), factor[:, -1].copy(), scales


def _refuse_extremes(design: DesignMatrix, ranges: Floats) -> None:
    """Risks are in the response's units squared, and slopes in those units over a column's."""
    sizes = np.append(ranges[-1] / ranges[:-1], ranges[-1] ** 2)
    if len(extreme := np.flatnonzero(~(np.abs(np.log(sizes)) < np.log(_GREATEST)))):
        name = [*design.columns, design.response][extreme[-1]]
        raise InputError(
            f"{quoted(name)} has a range of {ranges[extreme[-1]]:.1e}, which is too extreme to "
            "compute with: multiply it by a power of ten that brings it near 1"
        )
