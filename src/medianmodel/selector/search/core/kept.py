"""The regression on the kept columns, which are in every model, by a QR decomposition.

They have a flat prior, as the intercept has, so a search needs only the residuals of the free
columns and of the response. Anything linear in the coefficients, such as the intercept, a kept
coefficient or a prediction, is *carried* along: it equals its value in the smallest model, less a
fixed multiple of each free coefficient.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import qr
from scipy.linalg.lapack import dpotrf, dtrtri

from medianmodel.arrays import Floats, Ints

_CLEAR = 1e-4
"""A singular value above this is far from every tolerance for dependence."""


class Span(NamedTuple):
    """The space that some columns span."""

    independent: Ints
    """The columns that get a coefficient."""
    basis: Floats
    """(r, rank), orthonormal."""
    inverse: Floats
    """(rank, rank): turns coordinates in the basis into those coefficients."""


def is_well_conditioned(columns: Floats) -> bool:
    """Whether the rows of the array, of length at most 1, are far from linearly dependent."""
    products = columns @ columns.T
    products.flat[:: len(columns) + 1] -= _CLEAR**2
    return not len(columns) or dpotrf(products, overwrite_a=True)[1] == 0


def span_of(columns: Floats, tolerance: float) -> Span:
    """Each row of `columns` is dependent if others reproduce it to within the tolerance."""
    if not len(columns):
        return Span(np.empty(0, np.int64), columns.T, np.empty((0, 0)))
    # Pivoting reveals the rank, but is slow.
    pivoting = not is_well_conditioned(columns)
    basis, triangle, *pivots = qr(columns.T, mode="economic", pivoting=pivoting, check_finite=False)
    rank = int((np.abs(triangle.diagonal()) > tolerance).sum())
    independent = pivots[0][:rank].astype(np.int64) if pivoting else np.arange(rank)
    inverse = dtrtri(triangle[:rank, :rank])[0] if rank else np.empty((0, 0))
    return Span(independent, basis[:, :rank], inverse)


class Carried(NamedTuple):
    """c linear functions of the coefficients: `base` less `multiples` times the free ones."""

    base: Floats
    """(c,): the least-squares value in the model of the kept columns alone."""
    multiples: Floats
    """(q, c)"""
    factor: Floats
    """(c, 1 + kept rank): `base` has covariance σ² times this matrix times its transpose."""

    @property
    def variance(self) -> Floats:
        """Of `base`, as a multiple of σ²."""
        return np.asarray(np.einsum("ij,ij->i", self.factor, self.factor))


class Kept(NamedTuple):
    """The regression of the response and the q free columns on the kept ones."""

    width: int
    independent: Ints
    """The kept columns that get a coefficient."""
    inverse: Floats
    """(rank, rank): see `Span`."""
    columns: Floats
    """(q, rank): the coordinates of the free columns in their span."""
    response: Floats
    """(rank,): those of the response."""
    response_mean: float
    n: int

    def carry_rows(self, rows: Floats) -> Carried:
        """The mean response at each centred row, which has the kept columns and then the free."""
        factor = rows[:, self.independent] @ self.inverse
        return Carried(
            base=self.response_mean + factor @ self.response,
            multiples=np.ascontiguousarray(self.columns @ factor.T - rows[:, self.width :].T),
            factor=np.column_stack([np.full(len(rows), self.n**-0.5), factor]),
        )

    def carry_coefficients(self, means: Floats) -> Carried:
        """The intercept, for columns with these `means`, and the independent kept coefficients."""
        intercept = self.carry_rows(-means[None])
        factor = np.column_stack([np.zeros(len(self.inverse)), self.inverse])
        return Carried(
            base=np.append(intercept.base, self.inverse @ self.response),
            multiples=np.hstack([intercept.multiples, self.columns @ self.inverse.T]),
            factor=np.vstack([intercept.factor, factor]),
        )
