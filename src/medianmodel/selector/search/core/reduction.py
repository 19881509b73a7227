"""From standardised columns to those that a search sees: kept ones out, and dependence settled.

A rank near the tolerance would depend on the order in which a search met the columns. So a column
that others reproduce to within its tolerance is replaced by what they reproduce, once. Then a
dependence is exact or far from it, and the searches can tell the two apart in any order.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh, eigvalsh
from scipy.linalg.lapack import dpotrf

from medianmodel.arrays import Bools, Floats, Ints
from medianmodel.rules import RANK_TOLERANCE
from medianmodel.selector.search.core.kept import Kept, span_of

_EXAMINED = 128
"""In a wide table any n columns are dependent. Beyond copies, only so many are examined."""

_CLIFF = 100
"""Directions are lost if the singular values fall this many times at one step."""

_LEAST_LEFT = 10
_LEAST_SHARE_LEFT = 1 / 3
"""With fewer directions left, the columns are mixtures of a few things, as spectra are, and a
response that lies among them is truly explained."""


class Reduced(NamedTuple):
    """What the kept columns leave of the q free ones, and of the response."""

    columns: Floats
    """(q, r). One that the kept columns reproduce is exactly 0."""
    response: Floats
    """(r,), rescaled to length 1."""
    response_length: float
    """Before that."""
    kept: Kept
    lost: int
    """How many more directions had been regressed out beforehand."""
    dependent: Bools
    """Which of the kept and then the free columns take part in a dependence."""
    original: Ints
    """(q,): a number that each column shares with its exact copies alone."""

    @property
    def kept_rank(self) -> int:
        return len(self.kept.independent) + self.lost

    def with_free(self, chosen: Bools) -> "Reduced":
        """With only these of the free columns."""
        return self._replace(
            columns=self.columns[chosen],
            original=self.original[chosen],
            kept=self.kept._replace(columns=self.kept.columns[chosen]),
            dependent=self.dependent[np.append(np.ones(self.kept.width, dtype=bool), chosen)],
        )


def reduce(
    columns: Floats, response: Floats, mean: float, rounding: Floats, width: int, weights: Floats
) -> Reduced:
    """Regress on the first `width` of the columns, each of which is a row of the array.

    The columns and the response are centred and have length 1, and the columns are overwritten.
    `mean` is the response's, and `rounding` is the most by which storage has moved each column.
    The rows' `weights` have been applied.
    """
    n = len(weights)
    tolerances = np.maximum(rounding, RANK_TOLERANCE)
    independent, basis, inverse = span_of(columns[:width], tolerances[:width])
    dependent = np.zeros(len(columns), dtype=bool)
    if len(independent) < width:
        dependent[:width] = _settle(columns[:width], response, tolerances[:width], width).dependent
    free = columns[width:]
    coordinates = free @ basis
    along = response @ basis
    if width:
        free -= coordinates @ basis.T
        response = response - basis @ along
        # A kept column's rounding reaches the residuals of the columns that lean on it.
        reached = np.linalg.norm(coordinates @ inverse.T * rounding[independent], axis=1)
        tolerances[width:] = np.maximum(tolerances[width:], reached)
        free[np.linalg.norm(free, axis=1) <= tolerances[width:]] = 0.0
    known = 1 + len(independent)
    lost = 0
    if len(free) > n and response.any():
        directions = _lost_directions(free, response, np.sqrt(weights), known)
        if lost := max(directions.shape[1] - known, 0):
            free -= free @ directions @ directions.T
            response = response - directions @ (response @ directions)
    if len(response) > len(free) + 1:
        rotated = np.linalg.qr(np.vstack([free, response]).T, mode="r")
        free = np.ascontiguousarray(np.asarray(rotated).T[:-1])
        response = np.asarray(rotated)[:, -1]
    dependent[width:], original = _settle(free, response, tolerances[width:], n - known - lost)
    length = max(float(np.linalg.norm(response)), np.finfo(float).eps)
    kept = Kept(width, independent, inverse, coordinates, along / length, mean / length, n)
    return Reduced(free, response / length, length, kept, lost, dependent, original)


class _Settled(NamedTuple):
    """For each column."""

    dependent: Bools
    """Whether it takes part in a dependence."""
    original: Ints
    """A number that it shares with its exact copies alone."""


def _settle(columns: Floats, response: Floats, tolerances: Floats, freedom: int) -> _Settled:
    """Make the near-dependences exact, in place.

    The columns, each a row of the array, lie in `freedom` dimensions.
    """
    q = len(columns)
    if not q or (q <= freedom and _far_from_dependent(columns, tolerances)):
        return _Settled(np.zeros(q, dtype=bool), np.arange(q))
    lengths = np.sqrt(np.einsum("ij,ij->i", columns, columns))
    dependent: Bools = lengths == 0
    lengths[dependent] = 1
    original = _settle_copies(columns, lengths, tolerances)
    dependent |= np.bincount(original)[original] > 1
    examined = np.arange(q)
    if q > freedom:
        likeness = np.abs(columns @ response) / lengths
        examined = np.sort(np.argsort(-likeness, kind="stable")[: min(_EXAMINED, freedom - 2)])
    part = columns[examined]
    dependent[examined] |= _settle_sums(part, tolerances[examined])
    columns[examined] = part
    return _Settled(dependent, original)


def _far_from_dependent(columns: Floats, tolerances: Floats) -> bool:
    """Whether every singular value is a hundred tolerances or more. This is the usual case."""
    products = columns @ columns.T
    products.flat[:: len(columns) + 1] -= (100 * tolerances) ** 2
    return bool(dpotrf(products, overwrite_a=True)[1] == 0)


def _settle_copies(columns: Floats, lengths: Floats, tolerances: Floats) -> Ints:
    """Copies, of either sign, are neighbours when sorted by their angle with any one direction."""
    probe = np.random.default_rng(0).normal(size=columns.shape[1])
    keys = np.abs(columns @ probe) / (lengths * np.linalg.norm(probe))
    order = np.argsort(keys, kind="stable")
    angles = (tolerances / lengths)[order]
    original = np.arange(len(columns))
    for place in np.flatnonzero(np.diff(keys[order]) <= angles[:-1] + angles[1:]):
        first, second = order[place : place + 2]
        reproduced = columns[first] * (columns[first] @ columns[second] / lengths[first] ** 2)
        gap = reproduced - columns[second]
        if reproduced.any() and gap @ gap <= max(tolerances[first], tolerances[second]) ** 2:
            columns[second] = reproduced
            original[second] = original[first]
    return original


def _settle_sums(columns: Floats, tolerances: Floats) -> Bools:
    """Replace each dependent column by its fit on those that it cannot do without."""
    independent, basis, inverse = span_of(columns, tolerances)
    dependent = np.ones(len(columns), dtype=bool)
    dependent[independent] = False
    base = columns[independent]
    # What each column holds that no other does, and so what leaving it out of a fit would lose.
    unique = 1 / np.linalg.norm(inverse, axis=1)
    for column in np.flatnonzero(dependent):
        slopes = inverse @ (columns[column] @ basis)
        tolerance = tolerances[column]
        needed = np.abs(slopes) * unique > tolerance
        fit = slopes @ base
        if np.abs(slopes[~needed]).max(initial=0) > 1e-14:  # more than rounding
            fewer = np.linalg.lstsq(base[needed].T, columns[column])[0] @ base[needed]
            if np.linalg.norm(fewer - fit) <= 2 * tolerance:
                fit = fewer
        columns[column] = fit
        dependent[independent[needed]] = True
    return dependent


def _lost_directions(columns: Floats, response: Floats, roots: Floats, known: int) -> Floats:
    """(r, count): the directions that were regressed out of a wide table before we got it.

    Random columns that outnumber the r rows fill every direction. If ours leave some out, and the
    response lacks those too, a few columns could fit it perfectly. `known` directions were taken
    out here. They are among those returned, unless there are no others, and then none is.
    """
    r = len(response)
    # A row of little weight would look like a lost direction, so the weights are taken off.
    products = columns.T @ columns / np.outer(roots, roots)
    response = response / roots / np.linalg.norm(response / roots)
    most = r - max(_LEAST_LEFT, _LEAST_SHARE_LEFT * (r - known))
    squares = eigvalsh(products, check_finite=False)
    # Below this, an eigenvalue of the products is rounding error.
    squares = squares.clip(min=1e-13 * squares[-1])
    cliffs = np.flatnonzero(squares[1:] >= _CLIFF**2 * squares[:-1]) + 1
    for count in cliffs[(cliffs > known) & (cliffs <= most)][::-1].tolist():
        directions: Floats = eigh(products, subset_by_index=(0, count - 1), check_finite=False)[1]
        if np.linalg.norm(response @ directions) * _CLIFF <= ((count - known) / r) ** 0.5:
            return np.asarray(np.linalg.qr(directions / roots[:, None])[0])
    return np.empty((r, 0))
