"""The least-squares fits that dropping or adding a predictor would give, with no move made.

Dropping a member *frees* the directions of the model's span that the other members do not cover.
Adding a group is Gaussian elimination on its partial cross-products. Where rounding could upset
that, the addition is fitted from the columns themselves, by Gram-Schmidt. See Miller, Subset
Selection in Regression, chapter 2.
"""

import math
from typing import NamedTuple

from medianmodel.arrays import Floats
from medianmodel.selector.search.core.arithmetic import add_scaled, copy, dot
from medianmodel.selector.search.core.compiled import kernel
from medianmodel.selector.search.core.tableau import DEPENDENT
from medianmodel.selector.search.local.current_model import NONE, CurrentModel, add_rows, reflect
from medianmodel.selector.search.local.gram import Gram

ROUNDING = 1e-15
"""The error that one update leaves in the fit of a well-conditioned model."""


class Scratch(NamedTuple):
    """Work space, with room for the widest predictor."""

    freed: Floats
    """[d, i]: orthonormal directions that a member frees, as combinations of the basis vectors."""
    freed_coordinates: Floats
    """[d, j]: their products with the columns and the response."""
    trial: Floats
    """The products among a group's residuals and the response's, or those residuals themselves."""


@kernel
def fit_removal(gram: Gram, current: CurrentModel, freed: Floats, member: int) -> tuple[int, float]:
    """Fill `freed` with the directions that dropping this member would free.

    Returns:
        Their number, which is the fall in rank, and the rise in the unexplained share.
    """
    state = current.state
    rank = state["rank"]
    q, r = gram.columns.shape
    count = 0
    for column in range(gram.starts[member], gram.starts[member + 1]):
        slot = current.slot_of[column]
        if slot != NONE:
            dual = freed[count]
            for i in range(rank):
                dual[i] = current.basis[i, r + q + 1 + slot]
            _project_out(dual, freed, count, rank)
            scale = 1 / math.sqrt(dot(dual, dual, rank))
            for i in range(rank):
                dual[i] *= scale
            count += 1
    if state["dependent"]:
        # Another member's dependent column covers whatever part of these directions it has.
        part = current.direction
        for place in range(state["size"]):
            other = current.members[place]
            for column in range(gram.starts[other], gram.starts[other + 1]):
                if other != member and current.slot_of[column] == NONE:
                    for d in range(count):
                        part[d] = _product(freed[d], current.basis, rank, r + column)
                    if dot(part, part, count) > _negligible(state["inflation"]):
                        reflect(freed, count, rank, part, current.blend)
                        count -= 1
    rise = 0.0
    for d in range(count):
        rise += _product(freed[d], current.basis, rank, r + q) ** 2
    return count, rise


@kernel
def fit_group(
    within: Floats,
    current: CurrentModel,
    scratch: Scratch,
    freed: int,
    with_response: Floats,
    first: int,
    width: int,
) -> tuple[float, float, float]:
    """Add a group's `width` columns from the `first` on, once so many directions are `freed`.

    `within` is the `Gram`'s, and `with_response` has each column's partial product with the
    response.

    Returns:
        The fall in the unexplained share, the least pivot, and the sum of the slopes' sizes.
    """
    products = scratch.trial
    r = len(current.residual)
    for a in range(width):
        copy(products[a], within[first + a], width)
        products[a, width] = with_response[first + a]
    # Take out the whole span, and give back its freed directions.
    for i in range(current.state["rank"] + freed):
        row = scratch.freed_coordinates[i] if i < freed else current.basis[i - freed, r:]
        group = row[first:]
        for a in range(width):
            add_scaled(products[a], group[a] if i < freed else -group[a], group, width)
    explained = slopes = 0.0
    least = 1.0
    for a in range(width):
        pivot = products[a]
        least = min(least, pivot[a])
        if not least > 0:
            break
        slope = pivot[width] / pivot[a]
        explained += slope * pivot[width]
        slopes += abs(slope)
        for b in range(a + 1, width):
            add_scaled(products[b], -pivot[b] / pivot[a], pivot, width + 1)
    return explained, least, slopes


@kernel
def fit_from_columns(
    gram: Gram, current: CurrentModel, scratch: Scratch, freed: int, first: int, width: int
) -> tuple[int, float]:
    """The same addition as `fit_group`'s, by Gram-Schmidt, which is slower and more accurate.

    Returns:
        The rise in rank, and the unexplained share.
    """
    rank = current.state["rank"]
    r = len(current.residual)
    trial = scratch.trial
    along = current.direction
    gained = 0
    squared_length = 0.0
    for a in range(width + 1):
        vector = gram.columns[first + a] if a < width else gram.response
        for i in range(rank):
            along[i] = -dot(current.basis[i], vector, r)
        _project_out(along, scratch.freed, freed, rank)
        residual = trial[gained]
        copy(residual, vector, r)
        add_rows(residual, along, current.basis, rank, 0, r)
        _project_out(residual, trial, gained, r)
        squared_length = dot(residual, residual, r)
        if a < width and squared_length > _negligible(current.state["inflation"]):
            for i in range(r):
                residual[i] /= math.sqrt(squared_length)
            gained += 1
    return gained, squared_length


@kernel
def _product(direction: Floats, basis: Floats, rank: int, place: int) -> float:
    """The inner product of a direction with the vector whose coordinates are `basis[:, place]`."""
    total = 0.0
    for i in range(rank):
        total += direction[i] * basis[i, place]
    return total


@kernel
def _project_out(vector: Floats, orthonormal: Floats, count: int, length: int) -> None:
    """Take from the vector its parts along the first `count` rows, all of this `length`."""
    for d in range(count):
        add_scaled(vector, -dot(orthonormal[d], vector, length), orthonormal[d], length)


@kernel
def _negligible(inflation: float) -> float:
    """The squared length up to which a vector computed from the model's basis counts as 0."""
    return DEPENDENT + ROUNDING**2 * inflation
