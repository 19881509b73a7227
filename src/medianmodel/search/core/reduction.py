"""From standardised columns to those that a search sees: kept ones out, and dependence settled."""

from typing import NamedTuple

import numpy as np

from medianmodel.arrays import Bools, Floats, Ints
from medianmodel.rules import RANK_TOLERANCE
from medianmodel.search.core.dependence import lost_directions, settle
from medianmodel.search.core.kept import Kept, span_of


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
    columns: Floats, response: Floats, mean: float, rounding: Floats, width: int, n: int
) -> Reduced:
    """Regress on the first `width` of the columns, each of which is a row of the array.

    The columns and the response are centred and have length 1, and the columns are overwritten.
    `mean` is the response's, and `rounding` is the most by which storage has moved each column.
    """
    tolerances = np.maximum(rounding, RANK_TOLERANCE)
    independent, basis, inverse = span_of(columns[:width], tolerances[:width])
    dependent = np.zeros(len(columns), dtype=bool)
    if len(independent) < width:
        dependent[:width] = settle(columns[:width], response, tolerances[:width], width).dependent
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
        directions = lost_directions(free, response / np.linalg.norm(response), known)
        if lost := max(directions.shape[1] - known, 0):
            free -= free @ directions @ directions.T
            response = response - directions @ (response @ directions)
    if len(response) > len(free) + 1:
        rotated = np.linalg.qr(np.vstack([free, response]).T, mode="r")
        free = np.ascontiguousarray(np.asarray(rotated).T[:-1])
        response = np.asarray(rotated)[:, -1]
    dependent[width:], original = settle(free, response, tolerances[width:], n - known - lost)
    length = max(float(np.linalg.norm(response)), np.finfo(float).eps)
    kept = Kept(width, independent, inverse, coordinates, along / length, mean / length, n)
    return Reduced(free, response / length, length, kept, lost, dependent, original)
