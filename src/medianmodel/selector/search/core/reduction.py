"""Regresses the kept columns out of the others, and makes near linear dependences exact.

By the Frisch-Waugh-Lovell theorem, a search then needs only the residuals of the free columns and
of the response.

A rank near the tolerance would depend on the order in which a search met the columns. So a column
that others reproduce to within the tolerance is replaced by its fit on them, once. After that a
dependence is either exact or far from exact, and a search can tell the two apart in any order.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpstrf

from medianmodel.arrays import Bools, Floats, Ints
from medianmodel.rules import RANK_TOLERANCE
from medianmodel.selector.search.core.kept import Kept, is_well_conditioned, span_of

_EXAMINED = 128
"""In a wide table any n columns are dependent. Beyond copies, only so many are examined."""

_PIVOT_DROP = 30
"""The rows' rank ends where a pivot of the Cholesky factor is this many times below the last."""

_RESPONSE_ERROR = 0.01
"""The response obeys the rows' dependence if it misses by this share of what noise would."""

_LEAST_RANK = 10
_LEAST_RANK_SHARE = 1 / 3
"""At a lower rank the columns are mixtures of a few components, as spectra are, and a response
that lies among them is truly explained."""


class Reduced(NamedTuple):
    """The residuals of the q free columns and of the response, in r dimensions."""

    columns: Floats
    """(q, r). A column that the kept ones reproduce is exactly 0."""
    response: Floats
    """(r,), rescaled to length 1."""
    response_length: float
    """Its length before that rescaling."""
    kept: Kept
    regressed_out: int
    """How many covariates had been regressed out of the table before we got it."""
    dependent: Bools
    """Which of the kept and then the free columns take part in a dependence."""
    original: Ints
    """(q,): a number that each column shares with its exact copies alone."""
    tolerance: float
    """A column is dependent if others reproduce it to within this share of its length."""

    @property
    def kept_rank(self) -> int:
        return len(self.kept.independent) + self.regressed_out

    def with_free(self, chosen: Bools) -> "Reduced":
        """With only these of the free columns."""
        return self._replace(
            columns=self.columns[chosen],
            original=self.original[chosen],
            kept=self.kept._replace(columns=self.kept.columns[chosen]),
            dependent=self.dependent[np.append(np.ones(self.kept.width, dtype=bool), chosen)],
        )


def reduce(
    columns: Floats, response: Floats, mean: float, rounding: float, width: int, weights: Floats
) -> Reduced:
    """Regress on the first `width` of the columns, each of which is a row of the array.

    The columns and the response are centred and have length 1, and the columns are overwritten.
    `mean` is the response's, and `rounding` is the relative error of a stored value, or 0. The
    rows' `weights` have been applied.
    """
    n = len(weights)
    # A sum of a few stored values gathers the errors of them all.
    tolerance = max(8 * rounding, RANK_TOLERANCE)
    independent, basis, inverse = span_of(columns[:width], tolerance)
    dependent = np.zeros(len(columns), dtype=bool)
    if len(independent) < width:
        dependent[:width], _ = _settle(columns[:width], response, tolerance, width)
    free = columns[width:]
    coordinates = free @ basis
    along = response @ basis
    if width:
        free -= coordinates @ basis.T
        response = response - basis @ along
        # The kept columns' rounding errors reach a residual multiplied by the slopes on them.
        inherited = rounding * np.linalg.norm(coordinates @ inverse.T, axis=1)
        free[np.linalg.norm(free, axis=1) <= tolerance + inherited] = 0.0
    freedom = n - 1 - len(independent)
    regressed_out = 0
    if len(free) > n and (rows := _row_space(free, response, weights**0.5, freedom)) is not None:
        free = free @ rows
        response = response @ rows
        regressed_out = freedom - len(response)
    if len(response) > len(free) + 1:
        rotated = np.asarray(np.linalg.qr(np.vstack([free, response]).T, mode="r"))
        free = np.ascontiguousarray(rotated.T[:-1])
        response = rotated[:, -1]
    dependent[width:], original = _settle(free, response, tolerance, freedom - regressed_out)
    length = max(float(np.linalg.norm(response)), np.finfo(float).eps)
    kept = Kept(width, independent, inverse, coordinates, along / length, mean / length, n)
    return Reduced(
        free, response / length, length, kept, regressed_out, dependent, original, tolerance
    )


def _settle(
    columns: Floats, response: Floats, tolerance: float, freedom: int
) -> tuple[Bools, Ints]:
    """Make the near-dependences exact, in place. The columns lie in `freedom` dimensions.

    Returns:
        `Reduced.dependent` and `Reduced.original`, for these columns.
    """
    q = len(columns)
    if q <= freedom and is_well_conditioned(columns):
        return np.zeros(q, dtype=bool), np.arange(q)
    lengths = np.sqrt(np.einsum("ij,ij->i", columns, columns))
    dependent: Bools = lengths == 0
    lengths[dependent] = 1
    original = _settle_copies(columns, lengths, tolerance)
    dependent |= np.bincount(original)[original] > 1
    examined = np.arange(q)
    if q > freedom:
        likeness = np.abs(columns @ response) / lengths
        examined = np.sort(np.argsort(-likeness, kind="stable")[: min(_EXAMINED, freedom - 2)])
    part = columns[examined]
    dependent[examined] |= _settle_sums(part, tolerance)
    columns[examined] = part
    return dependent, original


def _settle_copies(columns: Floats, lengths: Floats, tolerance: float) -> Ints:
    """Copies, of either sign, are neighbours when sorted by their angle with any one direction."""
    probe = np.random.default_rng(0).normal(size=columns.shape[1])
    keys = np.abs(columns @ probe) / (lengths * np.linalg.norm(probe))
    order = np.argsort(keys, kind="stable")
    angles = tolerance / lengths[order]
    original = np.arange(len(columns))
    for place in np.flatnonzero(np.diff(keys[order]) <= angles[:-1] + angles[1:]):
        first, second = order[place : place + 2]
        reproduced = columns[first] * (columns[first] @ columns[second] / lengths[first] ** 2)
        gap = reproduced - columns[second]
        if reproduced.any() and gap @ gap <= tolerance**2:
            columns[second] = reproduced
            original[second] = original[first]
    return original


def _settle_sums(columns: Floats, tolerance: float) -> Bools:
    """Replace each dependent column by its fit on the columns that it cannot do without."""
    independent, basis, inverse = span_of(columns, tolerance)
    dependent = np.ones(len(columns), dtype=bool)
    dependent[independent] = False
    base = columns[independent]
    # The length of each one's residual on the others: dropping it moves a fit by that much a unit.
    unique = 1 / np.linalg.norm(inverse, axis=1)
    for column in np.flatnonzero(dependent):
        slopes = inverse @ (columns[column] @ basis)
        needed = np.abs(slopes) * unique > tolerance
        fit = slopes @ base
        if np.abs(slopes[~needed]).max(initial=0) > 1e-14:  # more than rounding
            fewer = np.linalg.lstsq(base[needed].T, columns[column])[0] @ base[needed]
            if np.linalg.norm(fewer - fit) <= 2 * tolerance:
                fit = fewer
        columns[column] = fit
        dependent[independent[needed]] = True
    return dependent


def _row_space(columns: Floats, response: Floats, roots: Floats, freedom: int) -> Floats | None:
    """An orthonormal basis, (n, rank), if covariates were regressed out of a wide table.

    Columns that outnumber the rows usually span all `freedom` dimensions. Residuals from a
    regression do not: some rows are then linear combinations of the others, in the columns and the
    response alike, and a few columns could fit the response perfectly. The Cholesky factorisation
    with pivoting reveals that rank (Higham, "Accuracy and Stability of Numerical Algorithms").
    """
    # A row of little weight would look dependent, so the roots of the weights are taken off.
    unweighted = columns / roots
    products = unweighted.T @ unweighted
    factor, order, computed, _ = dpstrf(products.T, lower=True)
    # Replicates of a design's rows lower the rank too, and are told by their equal sums.
    full_rank = freedom - len(roots) + len(np.unique(unweighted.sum(axis=0).round(9)))
    # Below the floor a pivot is rounding error, so a gradual fall to that floor is no drop.
    pivots = np.append(factor.diagonal()[:computed], 0).clip(min=1e-6 * factor[0, 0])
    ranks = 1 + np.flatnonzero(pivots[:-1] > _PIVOT_DROP * pivots[1:])
    for rank in ranks[
        (ranks >= max(_LEAST_RANK, _LEAST_RANK_SHARE * freedom)) & (ranks < full_rank)
    ]:
        basis: Floats = np.linalg.qr((products[order[:rank] - 1] * roots).T)[0]
        missed = response - basis @ (response @ basis)
        if missed @ missed < _RESPONSE_ERROR**2 * (1 - rank / freedom) * (response @ response):
            return basis
    return None
