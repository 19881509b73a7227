"""Settles which columns depend on which, once and before any search.

A rank near the tolerance would depend on the order in which a search met the columns. So a column
that others reproduce to within its tolerance is replaced by what they reproduce. Then a dependence
is exact or far from it, and the searches can tell the two apart in any order.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh, eigvalsh
from scipy.linalg.lapack import dpotrf

from medianmodel.arrays import Bools, Floats, Ints
from medianmodel.search.core.kept import span_of

_EXAMINED = 128
"""In a wide table any n columns are dependent. Beyond copies, only so many are examined."""

_CLIFF = 100
"""Directions are lost if the singular values fall this many times at one step."""


class Settled(NamedTuple):
    """For each column."""

    dependent: Bools
    """Whether it takes part in a dependence."""
    original: Ints
    """A number that it shares with its exact copies alone."""


def settle(columns: Floats, response: Floats, tolerances: Floats, freedom: int) -> Settled:
    """Make the near-dependences exact, in place.

    The columns, each a row of the array, lie in `freedom` dimensions.
    """
    q = len(columns)
    if not q or (q <= freedom and _far_from_dependent(columns, tolerances)):
        return Settled(np.zeros(q, dtype=bool), np.arange(q))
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
    return Settled(dependent, original)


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


def lost_directions(columns: Floats, response: Floats, known: int) -> Floats:
    """(r, count): the directions that were regressed out of a wide table before we got it.

    Random columns that outnumber the r rows fill every direction. If ours leave some out, and the
    response lacks those too, a few columns could fit it perfectly. `known` directions were taken
    out here. They are among those returned, unless there are no others, and then none is.
    """
    r = len(response)
    products = columns.T @ columns
    squares = eigvalsh(products, check_finite=False)
    # Below this, an eigenvalue of the products is rounding error.
    squares = squares.clip(min=1e-13 * squares[-1])
    cliffs = np.flatnonzero(squares[1:] >= _CLIFF**2 * squares[:-1]) + 1
    for count in cliffs[cliffs > known][::-1].tolist():
        directions: Floats = eigh(products, subset_by_index=(0, count - 1), check_finite=False)[1]
        if np.linalg.norm(response @ directions) * _CLIFF <= ((count - known) / r) ** 0.5:
            return directions
    return np.empty((r, 0))
