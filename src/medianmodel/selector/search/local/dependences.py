"""Finds sets of columns that are nearly linearly dependent, by orthogonal matching pursuit.

Such a set can matter only as a whole. Each of its columns is useless alone, when what they hold of
the response lies in the small *remainder* that their dependence leaves. Orthogonal matching pursuit
(Pati, Rezaiifar and Krishnaprasad, 1993) explains each column by a few others: it adds the column
most like the remainder, refits by least squares, and repeats.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from medianmodel.arrays import Floats, Ints
from medianmodel.selector.search.core.problem import Problem
from medianmodel.selector.search.local.gram import Gram

LONGEST = 16
MOST_WORK = 1e11
"""The most columns used to explain another, and the most multiplications spent on all of that."""

_LEAST_GAIN = 1 / (LONGEST + 4)
"""Each column of a dependence explains about this share of what is left, or more."""

_EXPLAINED = 1e-3
"""A column of which less than this share is left is nearly dependent already."""

_RIDGE = 1e-13
"""Settles exact dependences, and is well above the rounding error of X'X."""


class Dependences(NamedTuple):
    """A row for each column alone, and for each step of its pursuit."""

    columns: Ints
    """The column explained, and then the others. A short row is padded with the first."""
    weights: Floats
    """The weighted sum of the columns is the remainder, scaled to length 1. Padding has 0."""


def near_dependences(problem: Problem, gram: Gram) -> Dependences:
    """Explain each column by a few others, as far as that can be afforded."""
    q, r = gram.columns.shape
    affordable = MOST_WORK / (q * q * (r + 64))  # comparing a product costs about 64 terms
    length = int(max(min(LONGEST, problem.free_rank - 1, q - 1, affordable), 0))
    # Single precision is enough to choose by, and twice as fast.
    rough = (gram.products if gram.complete else gram.columns.T).astype(np.float32)
    rough /= np.sqrt(gram.marginal[0], dtype=np.float32)
    batches = np.array_split(np.arange(q), 1 + q * max(q, r) * length // 2**26)
    found = [step for targets in batches for step in _pursue(gram, rough, targets, length)]
    return Dependences(*map(np.concatenate, zip(*found, strict=True)))


def _pursue(gram: Gram, rough: Floats, targets: Ints, length: int) -> list[Dependences]:
    """Explain each target, until little is left of it or a step gains little."""
    columns = np.repeat(targets[:, None], length + 1, axis=1)
    weights = np.zeros(columns.shape)
    weights[:, 0] = 1
    left = gram.marginal[0, targets]
    steps = [Dependences(columns.copy(), weights / np.sqrt(left[:, None]))]
    for size in range(1, length + 1):
        count = len(columns)
        entries = (weights[:, :size].astype(np.float32).ravel(), columns[:, :size].ravel())
        sums = csr_array((*entries, size * np.arange(count + 1)), (count, len(gram.columns)))
        remainders = sums if gram.complete else (sums @ gram.columns).astype(np.float32)
        overlaps = np.abs(remainders @ rough)
        overlaps[np.arange(count), columns[:, 0]] = -1
        columns[:, size] = overlaps.argmax(axis=1)

        products = gram.among(columns[:, : size + 1]) + _RIDGE * np.eye(size + 1)
        slopes = np.linalg.solve(products[:, 1:, 1:], products[:, 1:, :1])
        weights[:, 1 : size + 1] = -slopes[..., 0]
        before = left
        left = np.maximum(products[:, 0, 0] - (products[:, :1, 1:] @ slopes).ravel(), _RIDGE)
        gained = left < (1 - _LEAST_GAIN) * before
        steps.append(Dependences(columns[gained], weights[gained] / np.sqrt(left[gained, None])))
        going = gained & (left > _EXPLAINED * products[:, 0, 0])
        if not going.any():
            break
        columns, weights, left = columns[going], weights[going], left[going]
    return steps


def predictors_of(problem: Problem, columns: Ints) -> Ints:
    """The predictor to which each of these columns belongs."""
    return np.repeat(np.arange(problem.p), problem.widths)[columns]


def matching_sets(
    problem: Problem, gram: Gram, dependences: Dependences, residual: Floats, most: int
) -> list[list[int]]:
    """The sets of predictors that explain far more of a residual than any of their members does.

    The best come first, and each has its weightiest predictors first.
    """
    columns, weights = dependences
    q = len(gram.columns)
    products = gram.columns @ residual
    together = np.einsum("ij,ij->i", weights, products[columns]) ** 2
    alone = (products**2 / gram.marginal[0])[columns].max(axis=1)
    # By chance, the best of q columns explains about 2 log q times its share of the residual.
    chance = 2 * np.log(q) * (residual @ residual) / problem.evidence.n
    rows = np.flatnonzero(together - alone > chance)
    merit = together[rows] - chance * np.count_nonzero(weights[rows], axis=1)
    sets: list[list[int]] = []
    covered: set[int] = set()
    for row in rows[np.argsort(-merit, kind="stable")]:
        if columns[row, 0] not in covered and len(sets) < most:
            # A column whose part is smaller than the remainder was picked by chance.
            parts = np.abs(weights[row]) * np.sqrt(gram.marginal[0, columns[row]])
            needed = columns[row, np.argsort(-parts)[: np.count_nonzero(parts > 0.5)]]
            covered.update(needed)
            sets.append(predictors_of(problem, needed).tolist())
    return sets
