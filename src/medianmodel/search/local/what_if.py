"""What a model would lose without one of its members, and the fits of the moves that add one.

Nothing here changes the position. Most fits come from the residuals' products in a few operations.
Where rounding could upset that, the move is *delicate*, and is fitted from the columns themselves.
"""

import math
from typing import NamedTuple

import numpy as np

from medianmodel.arrays import Floats
from medianmodel.search.core.arithmetic import add_scaled, copy, dot
from medianmodel.search.core.compiled import ZERO, kernel
from medianmodel.search.core.problem import AVERAGE, RESPONSE, Problem
from medianmodel.search.local.position import (
    Position,
    Residuals,
    Vectors,
    combine,
    make_reflection,
    negligible,
    reflect,
)


class Scratch(NamedTuple):
    """Work space, with room for the widest predictor."""

    duals: Residuals
    """By slot: each dual's products with itself, the response and the average."""
    lost: Floats
    """[d, i]: orthonormal directions that a member's leaving frees, in the basis's coordinates."""
    lost_coordinates: Floats
    """[d, j]: their products with the rows of `Vectors.stacked`."""
    normal: Floats
    products: Floats
    """Among the residuals of a group's columns, the response and the average."""
    trial: Floats
    """Those residuals themselves."""


def make_scratch(problem: Problem) -> Scratch:
    """Work space for this problem."""
    q, r = problem.columns.shape
    widest = problem.widths.max(initial=1)
    return Scratch(
        duals=Residuals(*np.empty((3, problem.free_rank + 1))),
        lost=np.empty((widest, problem.free_rank + 1)),
        lost_coordinates=np.empty((widest, q + 2)),
        normal=np.empty(widest),
        products=np.empty((widest, widest + 2)),
        trial=np.empty((widest + 1, r)),
    )


@kernel
def measure_duals(position: Position, duals: Residuals) -> float:
    """Fill in the duals' products, and return the greatest variance inflation factor."""
    rank = position.state["rank"]
    with_itself, with_response, with_average = duals
    for slot in range(rank):
        with_itself[slot] = with_response[slot] = with_average[slot] = 0.0
    for i in range(rank):
        row = position.duals[i]
        response = position.coordinates[i, RESPONSE]
        average = position.coordinates[i, AVERAGE]
        for slot in range(rank):
            with_itself[slot] += row[slot] * row[slot]
            with_response[slot] += row[slot] * response
            with_average[slot] += row[slot] * average
    greatest = 1.0
    for slot in range(rank):
        greatest = with_itself[slot] if with_itself[slot] > greatest else greatest
    return greatest


@kernel
def find_lost(vectors: Vectors, position: Position, scratch: Scratch, member: int) -> int:
    """Fill `scratch.lost` for this member, and return how many directions there are."""
    state = position.state
    rank = state["rank"]
    starts = vectors.starts
    lost = scratch.lost
    count = ZERO
    for column in range(starts[member], starts[member + 1]):
        slot = position.slot_of[column]
        if slot >= 0:
            dual = lost[count]
            for i in range(rank):
                dual[i] = position.duals[i, slot]
            for d in range(count):
                add_scaled(dual, -dot(lost[d], dual, rank), lost[d], rank)
            scale = 1 / math.sqrt(dot(dual, dual, rank))
            for i in range(rank):
                dual[i] *= scale
            count += 1
    # Another member's dependent column makes up for whatever part of these it has.
    for place in range(state["size"] if state["skipped"] else 0):
        other = position.members[place]
        for column in range(starts[other], starts[other + 1]):
            if other != member and position.slot_of[column] < 0:
                for d in range(count):
                    scratch.normal[d] = along(lost[d], position.coordinates, column, rank)
                if dot(scratch.normal, scratch.normal, count) > negligible(position):
                    make_reflection(scratch.normal, count)
                    reflect(lost, count, rank, scratch.normal, position.blend)
                    count -= 1
    return count


@kernel
def along(direction: Floats, coordinates: Floats, row: int, rank: int) -> float:
    """The product of a direction in the model's span with a row of `Vectors.stacked`."""
    total = 0.0
    for i in range(rank):
        total += direction[i] * coordinates[i, row]
    return total


@kernel
def add_group(
    vectors: Vectors, position: Position, scratch: Scratch, lost: int, first: int, width: int
) -> tuple[float, float, float, float]:
    """Eliminate a group's columns from the products that wait in the last two of their columns.

    Returns the falls in the unexplained share and in its product with the average, the least
    pivot, and the sum of the slopes' sizes.
    """
    products = scratch.products
    for a in range(width):
        copy(products[a], vectors.within[first + a], width)
    for i in range(position.state["rank"] + lost):
        freed = i < lost
        row = scratch.lost_coordinates[i] if freed else position.coordinates[i - lost]
        group = row[first:]
        for a in range(width):
            add_scaled(products[a], group[a] if freed else -group[a], group, width)
    explained = recovered = slopes = 0.0
    least = 1.0
    for a in range(width):
        pivot = products[a]
        least = pivot[a] if pivot[a] < least else least
        if not least > 0:
            break
        slope = pivot[width] / pivot[a]
        explained += slope * pivot[width]
        recovered += slope * pivot[width + 1]
        slopes += abs(slope)
        for b in range(a + 1, width):
            add_scaled(products[b], -pivot[b] / pivot[a], pivot, width + 2)
    return explained, recovered, least, slopes


@kernel
def add_delicately(
    vectors: Vectors, position: Position, scratch: Scratch, lost: int, first: int, width: int
) -> tuple[int, float, float]:
    """The rank gained, the unexplained share, and the residual's product with the average."""
    rank = position.state["rank"]
    r = position.basis.shape[1]
    trial = scratch.trial
    inside = position.direction
    for a in range(width + 1):
        vector = vectors.stacked[first + a if a < width else RESPONSE]
        for i in range(rank):
            inside[i] = -dot(position.basis[i], vector, r)
        for d in range(lost):
            add_scaled(inside, -dot(scratch.lost[d], inside, rank), scratch.lost[d], rank)
        combine(trial[a], inside, position.basis, rank, r)
        add_scaled(trial[a], 1.0, vector, r)
    gained = 0
    for a in range(width):
        length = dot(trial[a], trial[a], r)
        if length > negligible(position):
            gained += 1
            for b in range(a + 1, width + 1):
                add_scaled(trial[b], -dot(trial[a], trial[b], r) / length, trial[a], r)
    unfitted = trial[width]
    return gained, dot(unfitted, unfitted, r), dot(unfitted, vectors.stacked[AVERAGE], r)
