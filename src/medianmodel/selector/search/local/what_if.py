"""What a model would lose without one of its members, and the fits of the moves that add one.

Nothing here changes the position. Most fits come from the residuals' products in a few operations.
Where rounding could upset that, the move is *delicate*, and is fitted from the columns themselves.
"""

import math
from typing import NamedTuple

import numpy as np

from medianmodel.arrays import Floats
from medianmodel.selector.search.core.arithmetic import add_scaled, copy, dot
from medianmodel.selector.search.core.compiled import ZERO, kernel
from medianmodel.selector.search.core.problem import Problem
from medianmodel.selector.search.core.tableau import DEPENDENT
from medianmodel.selector.search.local.position import (
    Position,
    Vectors,
    add_rows,
    first_dual,
    reflect,
)

ROUNDING = 1e-15
"""The error that one update leaves in the factors of a well-conditioned model."""


class Scratch(NamedTuple):
    """Work space, with room for the widest predictor."""

    lost: Floats
    """[d, i]: orthonormal directions that a member's leaving frees, in the basis's coordinates."""
    freed: Floats
    """[d, j]: their products with the columns and the response."""
    trial: Floats
    """The products among a group's residuals and the response's, or those residuals themselves."""


def make_scratch(problem: Problem) -> Scratch:
    """Work space for this problem."""
    q, r = problem.columns.shape
    widest = problem.widths.max(initial=1)
    return Scratch(
        lost=np.empty((widest, problem.free_rank + 1)),
        freed=np.empty((widest, q + 1)),
        trial=np.empty((widest + 1, max(r, widest + 1))),
    )


@kernel
def find_lost(vectors: Vectors, position: Position, lost: Floats, member: int) -> int:
    """Fill `lost` for this member, and return how many directions there are."""
    state = position.state
    rank = state["rank"]
    starts = vectors.starts
    count = ZERO
    for column in range(starts[member], starts[member + 1]):
        slot = position.slot_of[column]
        if slot >= 0:
            dual = lost[count]
            for i in range(rank):
                dual[i] = position.factors[i, first_dual(position) + slot]
            _project_out(dual, lost, count, rank)
            scale = 1 / math.sqrt(dot(dual, dual, rank))
            for i in range(rank):
                dual[i] *= scale
            count += 1
    # Another member's dependent column makes up for whatever part of these it has.
    part = position.direction
    for place in range(state["size"] if state["skipped"] else 0):
        other = position.members[place]
        for column in range(starts[other], starts[other + 1]):
            if other != member and position.slot_of[column] < 0:
                squared_length = 0.0
                for d in range(count):
                    part[d] = along(lost[d], position, column)
                    squared_length += part[d] * part[d]
                if squared_length > _negligible(position):
                    reflect(lost, count, rank, part, position.blend)
                    count -= 1
    return count


@kernel
def along(direction: Floats, position: Position, column: int) -> float:
    """The product of a direction in the model's span with a column, or at q with the response."""
    place = len(position.unfitted) + column
    total = 0.0
    for i in range(position.state["rank"]):
        total += direction[i] * position.factors[i, place]
    return total


@kernel
def add_group(
    vectors: Vectors,
    position: Position,
    scratch: Scratch,
    lost: int,
    with_response: Floats,
    first: int,
    width: int,
) -> tuple[float, float, float]:
    """Eliminate a group's `width` columns from the `first` on, once `lost` directions are freed.

    `with_response` has the products of all the columns' residuals with the response.

    Returns:
        The fall in the unexplained share, the least pivot, and the sum of the slopes' sizes.
    """
    products = scratch.trial
    for a in range(width):
        copy(products[a], vectors.within[first + a], width)
        products[a, width] = with_response[first + a]
    for i in range(position.state["rank"] + lost):
        freed = i < lost
        row = scratch.freed[i] if freed else position.factors[i - lost, len(position.unfitted) :]
        group = row[first:]
        for a in range(width):
            add_scaled(products[a], group[a] if freed else -group[a], group, width)
    explained = slopes = 0.0
    least = 1.0
    for a in range(width):
        pivot = products[a]
        least = pivot[a] if pivot[a] < least else least
        if not least > 0:
            break
        slope = pivot[width] / pivot[a]
        explained += slope * pivot[width]
        slopes += abs(slope)
        for b in range(a + 1, width):
            add_scaled(products[b], -pivot[b] / pivot[a], pivot, width + 1)
    return explained, least, slopes


@kernel
def add_delicately(
    vectors: Vectors, position: Position, scratch: Scratch, lost: int, first: int, width: int
) -> tuple[int, float]:
    """The rank gained and the unexplained share, for the same move as `add_group`'s."""
    rank = position.state["rank"]
    r = len(position.unfitted)
    trial = scratch.trial
    inside = position.direction
    for a in range(width + 1):
        vector = vectors.columns[first + a] if a < width else vectors.response
        for i in range(rank):
            inside[i] = -dot(position.factors[i], vector, r)
        _project_out(inside, scratch.lost, lost, rank)
        copy(trial[a], vector, r)
        add_rows(trial[a], inside, position.factors, rank, ZERO, r)
    gained = ZERO
    length = 0.0
    for a in range(width + 1):
        _project_out(trial[a], trial, gained, r)
        length = dot(trial[a], trial[a], r)
        if a < width and length > _negligible(position):
            for i in range(r):
                trial[gained, i] = trial[a, i] / math.sqrt(length)
            gained += 1
    return gained, length


@kernel
def _project_out(vector: Floats, orthonormal: Floats, count: int, length: int) -> None:
    """Take from the vector its parts along the first `count` rows, all of this `length`."""
    for d in range(count):
        add_scaled(vector, -dot(orthonormal[d], vector, length), orthonormal[d], length)


@kernel
def _negligible(position: Position) -> float:
    """The squared length up to which a vector made from these factors counts as 0."""
    return float(DEPENDENT + ROUNDING**2 * position.state["inflation"])
