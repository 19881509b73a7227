"""The Gram matrix X'X, which is computed once and shared by all the chains on one problem."""

from typing import NamedTuple

import numpy as np

from medianmodel.arrays import Floats, Ints
from medianmodel.selector.search.core.problem import Problem

MOST_STORED = 2**25
"""The most inner products to store, in 268 MB. Any others are computed when they are needed."""


class Gram(NamedTuple):
    """A problem's columns and their inner products. The first four fields are the problem's."""

    columns: Floats
    response: Floats
    starts: Ints
    original: Ints
    products: Floats
    """The stored rows of X'X: all of them, unless the table is very wide."""
    row_of: Ints
    """(q,): each column's row of `products`, or -1."""
    within: Floats
    """(q, widest): for a column of a group, its products with that group's columns."""
    marginal: Floats
    """(2, q): each column's product with itself, and with the response."""

    @property
    def complete(self) -> bool:
        """Whether the whole of X'X is stored."""
        return len(self.products) == len(self.columns)

    def among(self, sets: Ints) -> Floats:
        """(..., k, k): the products among each set of k columns."""
        if self.complete:
            return self.products[sets[..., None], sets[..., None, :]]
        return np.asarray(self.columns[sets] @ self.columns[sets].swapaxes(-1, -2))


def make_gram(problem: Problem) -> Gram:
    """Compute X'X or, if it is too large, its rows for the columns most like the response."""
    columns = problem.columns
    q, r = columns.shape
    within = np.zeros((q, problem.widths.max(initial=1)))
    for j in np.flatnonzero(problem.widths > 1):
        group = slice(problem.starts[j], problem.starts[j + 1])
        within[group, : problem.widths[j]] = columns[group] @ columns[group].T
    marginal = np.array([np.einsum("ij,ij->i", columns, columns), columns @ problem.response])
    row_of = np.arange(q)
    if q * q <= MOST_STORED:
        products = columns @ columns.T
    else:
        # With few rows, a product is as quick to compute as to look up.
        stored = np.argsort(-np.abs(marginal[1]), kind="stable")[: min(MOST_STORED // q, 2 * r)]
        products = columns[stored] @ columns.T
        row_of[:] = -1
        row_of[stored] = np.arange(len(stored))
    return Gram(
        columns,
        problem.response,
        problem.starts,
        problem.original,
        products,
        row_of,
        within,
        marginal,
    )
