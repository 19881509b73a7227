"""Which predictors can stand in for one another, by their correlations.

The correlations are partial ones, with the kept columns taken out. Between predictors of several
columns, the largest canonical correlation is used.
"""

import numpy as np

from medianmodel.arrays import Bools, Floats, Ints
from medianmodel.selector.search.core.problem import Problem

LEAST_CORRELATION = 0.5
"""Every two members of a signal are at least this correlated, in size."""

NEAR_COPY = 0.9
EXACT_COPY = 1 - 1e-13
"""The correlations, in size, from which two predictors are near-copies, and exact copies."""


class StandIns:
    """The correlations among some `candidates`. Each row is computed when it is first needed."""

    def __init__(self, problem: Problem, candidates: Ints) -> None:
        self._space = problem.space
        self._candidates = candidates
        self._in_heredity = np.zeros(problem.p, dtype=bool)
        self._in_heredity[np.append(self._space.needs, self._space.needy)] = True
        # Each predictor's orthonormal columns. A row of zeros stands for one that has no rank.
        widths = problem.widths[candidates]
        self._firsts = np.cumsum(widths) - widths
        self._bases = problem.columns[problem.columns_of(candidates)]
        self._bases /= np.sqrt(np.einsum("ij,ij->i", self._bases, self._bases) + 1e-300)[:, None]
        self._ranks = np.ones(problem.p)
        self._rows = {
            j: slice(first, first + width)
            for j, first, width in zip(candidates.tolist(), self._firsts, widths, strict=True)
        }
        self._groups = candidates[widths > 1].tolist()
        for j in self._groups:
            basis = problem.span_of((j,)).basis.T
            self._ranks[j] = len(basis)
            self._bases[self._rows[j]] = 0.0
            self._bases[self._rows[j]][: len(basis)] = basis
        self._known: dict[int, tuple[Floats, Floats]] = {}

    def correlations(self, predictor: int) -> Floats:
        """(p,): its correlation with each candidate, in size, and 0 for the other predictors."""
        return self._canonical(predictor)[0]

    def least(self, members: list[int]) -> float:
        """The least correlation between two of these predictors."""
        return min(float(self.correlations(j)[members].min()) for j in members)

    def copies(self, predictor: int) -> Bools:
        """(p,): the predictor, and those that have the same span and the same prior."""
        log_odds = self._space.log_odds
        larger_rank = np.maximum(self._ranks, self._ranks[predictor])
        same = self._canonical(predictor)[1] >= EXACT_COPY * larger_rank
        same &= log_odds == log_odds[predictor]
        same &= ~self._in_heredity & ~self._in_heredity[predictor]
        same[predictor] = True
        return np.asarray(same)

    def prepare(self, predictors: list[int]) -> None:
        """Compute these predictors' rows in one matrix product, which is far quicker."""
        singles = [j for j in predictors if j not in self._groups and j not in self._known]
        products = self._bases[[self._rows[j].start for j in singles]] @ self._bases.T
        for j, row in zip(singles, products, strict=True):
            self._known[j] = self._from_products(j, row[None])

    def _canonical(self, predictor: int) -> tuple[Floats, Floats]:
        if predictor not in self._known:
            rows = self._rows[predictor]
            basis = self._bases[rows]
            # A wide factor's products with itself would be most of the work, and are not needed.
            within = np.zeros((len(basis), len(basis)))
            before = basis @ self._bases[: rows.start].T
            after = basis @ self._bases[rows.stop :].T
            products = np.hstack([before, within, after])
            self._known[predictor] = self._from_products(predictor, products)
        return self._known[predictor]

    def _from_products(self, predictor: int, products: Floats) -> tuple[Floats, Floats]:
        """The largest canonical correlation with each predictor, and the sum of their squares."""
        squares = np.zeros(self._space.p)
        squares[self._candidates] = np.add.reduceat((products**2).sum(axis=0), self._firsts)
        largest = np.sqrt(squares)
        if len(products) > 1:
            for j in self._groups:
                if largest[j] >= LEAST_CORRELATION:
                    largest[j] = np.linalg.norm(products[:, self._rows[j]], 2)
        largest[predictor] = 1.0
        return np.minimum(largest, 1.0), squares
