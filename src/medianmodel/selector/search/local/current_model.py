"""Updates the least-squares fit of a chain's current model as predictors enter and leave.

This is the updating of an orthogonal decomposition (Golub and Van Loan, Matrix Computations,
section 6.5). It differs from a QR decomposition in keeping no triangle, so any column can leave at
the same cost.

The model's span has an orthonormal basis. For each basis vector we hold its *coordinates*, which
are its products with every column and with the response. We also hold its products with the *dual
basis* of the model's independent columns. A column's dual is orthogonal to all the other columns,
so it is the one direction that the span would lack without that column.

A column enters by Gram-Schmidt. It leaves by a Householder reflection that turns its dual into the
last basis vector. With X'X at hand, either costs rank × (q + r) operations, and not q × r.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from medianmodel.arrays import Floats, Ints
from medianmodel.selector.search.core.arithmetic import add_scaled, copy, dot, fill
from medianmodel.selector.search.core.compiled import Shared, kernel
from medianmodel.selector.search.core.problem import Problem
from medianmodel.selector.search.core.tableau import DEPENDENT
from medianmodel.selector.search.local.gram import Gram

NONE = -1
"""In place of a predictor or a slot."""

_MOST_UPDATES = 512
"""After so many updates, or fewer that were ill-conditioned, the fit is made from scratch."""

_STATE = np.dtype(
    [
        ("size", np.int64),
        ("rank", np.int64),
        ("dependent", np.int64),  # how many of the members' columns depend on others
        ("inflation", np.float64),  # the greatest variance inflation factor
        ("drift", np.float64),  # the sum of that over the updates, which tracks their rounding
    ]
)


class CurrentModel(NamedTuple):
    """A model and its decomposition."""

    state: Any
    """A `_STATE` record."""
    members: Ints
    """In the order in which they entered."""
    inside: Ints
    """(p,): 1 for a member, else 0."""
    basis: Floats
    """A row for each basis vector: its r entries, its q + 1 coordinates, and one for each dual."""
    slot_of: Ints
    """(q,): the place of each column's dual, or `NONE` unless it is an independent member."""
    column_in: Ints
    """The column in each slot."""
    residual: Floats
    """(r,): the response's residual."""
    partial: Floats
    """(2, q): the product of each column's residual with itself, and with the response."""
    duals: Floats
    """(2, slot): the same two products for each dual."""
    direction: Floats
    """Scratch for a vector, written as a combination of the basis vectors."""
    blend: Floats
    """Scratch for a combination of the rows of `basis`."""


def make_empty_model(problem: Problem, gram: Gram) -> CurrentModel:
    """The model with no free predictor, and room for any allowed one."""
    q, r = gram.columns.shape
    rows = problem.free_rank + 1
    return CurrentModel(
        state=np.zeros(1, _STATE)[0],
        members=np.zeros(problem.space.max_size, np.int64),
        inside=np.zeros(problem.p, np.int64),
        basis=np.empty((rows, r + q + 1 + rows)),
        slot_of=np.full(q, NONE),
        column_in=np.empty(rows, np.int64),
        residual=gram.response.copy(),
        partial=gram.marginal.copy(),
        duals=np.empty((2, rows)),
        direction=np.empty(rows),
        blend=np.empty(r + q + 1 + rows),
    )


@Shared
def flip(gram: Gram, current: CurrentModel, predictor: int) -> None:
    """Drop the predictor if it is a member, and otherwise add it. There must be room for it."""
    state = current.state
    members = current.members
    starts = gram.starts
    size = 0
    for place in range(state["size"]):
        members[size] = members[place]
        size += members[place] != predictor
    fitted = size  # the first so many members have no column to add
    current.inside[predictor] ^= 1
    if current.inside[predictor]:
        members[size] = predictor
        size += 1
    state["size"] = size
    state["drift"] += state["inflation"]
    if state["drift"] > _MOST_UPDATES * state["inflation"]:
        state["rank"] = fitted = 0
        state["drift"] = 0.0
        copy(current.residual, gram.response, len(gram.response))
        for row in range(2):
            copy(current.partial[row], gram.marginal[row], len(gram.columns))
        fill(current.slot_of, NONE, len(gram.columns))
    elif not current.inside[predictor]:
        for column in range(starts[predictor], starts[predictor + 1]):
            if current.slot_of[column] != NONE:
                _drop_column(current, column)
        if state["dependent"]:  # one of those columns may now be independent
            fitted = 0
    width = 0
    for place in range(size):
        for column in range(starts[members[place]], starts[members[place] + 1]):
            width += 1
            if place >= fitted and current.slot_of[column] == NONE:
                _add_column(gram, current, column)
    state["dependent"] = width - state["rank"]
    state["inflation"] = _measure_duals(current)


@kernel
def _add_column(gram: Gram, current: CurrentModel, column: int) -> None:
    """Extend the basis by Gram-Schmidt, unless the column depends on those that are in."""
    rank = current.state["rank"]
    basis = current.basis
    q, r = gram.columns.shape
    vector = gram.columns[column]
    new = basis[rank]
    coordinates = new[r:]
    duals = new[r + q + 1 :]
    copy(new, vector, r)
    if gram.row_of[column] >= 0:
        copy(coordinates, gram.products[gram.row_of[column]], q)
    else:
        for j in range(q):
            coordinates[j] = dot(vector, gram.columns[j], r)
    fill(coordinates[q:], 0.0, rank + 1)
    # The second pass of Gram-Schmidt keeps the basis orthogonal to rounding level.
    along = current.direction
    for second in range(2):
        for i in range(rank):
            along[i] = -dot(basis[i], new, r) if second else -basis[i, r + column]
        add_rows(new, along, basis, rank, 0, r)
    for i in range(rank):
        along[i] -= basis[i, r + column]
    add_rows(coordinates, along, basis, rank, r, q + 1 + rank)
    # So far, `duals` holds minus the column's coefficients on the others.
    squared_length = dot(new, new, r)
    if not squared_length > DEPENDENT * (1 + dot(duals, duals, rank)) or rank + 1 == len(basis):
        return
    coordinates[q] = dot(new, current.residual, r)
    duals[rank] = 1.0
    scale = 1 / math.sqrt(squared_length)
    for i in range(r + q + 2 + rank):
        new[i] *= scale
    for i in range(rank):
        basis[i, r + q + 1 + rank] = 0.0
    add_scaled(current.residual, -coordinates[q], new, r)
    update_partial(current.partial, -1.0, coordinates)
    current.state["drift"] += scale * scale
    current.slot_of[column] = rank
    current.column_in[rank] = column
    current.state["rank"] = rank + 1


@kernel
def _drop_column(current: CurrentModel, column: int) -> None:
    """Reflect an independent column's dual onto the last basis vector, and discard that vector."""
    basis = current.basis
    rank = current.state["rank"]
    last = rank - 1
    slot = current.slot_of[column]
    r = len(current.residual)
    duals = r + len(current.slot_of) + 1
    for i in range(rank):
        current.direction[i] = basis[i, duals + slot]
    reflect(basis, rank, duals + rank, current.direction, current.blend)
    add_scaled(current.residual, basis[last, duals - 1], basis[last], r)
    update_partial(current.partial, 1.0, basis[last, r:])
    for i in range(last):
        basis[i, duals + slot] = basis[i, duals + last]
    current.column_in[slot] = current.column_in[last]
    current.slot_of[current.column_in[last]] = slot
    current.slot_of[column] = NONE
    current.state["rank"] = last


@kernel
def _measure_duals(current: CurrentModel) -> float:
    """Fill in the duals' products, and return the greatest variance inflation factor."""
    rank = current.state["rank"]
    start = len(current.residual) + len(current.slot_of) + 1
    with_itself = current.duals[0]
    with_response = current.duals[1]
    fill(with_itself, 0.0, rank)
    fill(with_response, 0.0, rank)
    for i in range(rank):
        row = current.basis[i, start:]
        response = current.basis[i, start - 1]
        for slot in range(rank):
            with_itself[slot] += row[slot] * row[slot]
            with_response[slot] += row[slot] * response
    greatest = 1.0
    for slot in range(rank):
        greatest = max(greatest, with_itself[slot])
    return greatest


@kernel
def update_partial(partial: Floats, sign: float, coordinates: Floats) -> None:
    """Update the products as a unit vector leaves the span or, with a sign of -1, enters it."""
    with_itself = partial[0]
    with_response = partial[1]
    response = sign * coordinates[len(with_itself)]
    for j in range(len(with_itself)):
        with_itself[j] += sign * coordinates[j] * coordinates[j]
        with_response[j] += response * coordinates[j]


@kernel
def reflect(rows: Floats, count: int, width: int, vector: Floats, blend: Floats) -> None:
    """Mix the first `count` rows by the Householder reflection of `vector` onto the last axis.

    Only the first `width` entries of a row are mixed. `vector` is overwritten, as is `blend`.
    """
    length = math.sqrt(dot(vector, vector, count))
    scale = 1 / (length * (length + abs(vector[count - 1])))
    vector[count - 1] += length if vector[count - 1] > 0 else -length
    fill(blend, 0.0, width)
    add_rows(blend, vector, rows, count, 0, width)
    for i in range(count):
        add_scaled(rows[i], -scale * vector[i], blend, width)


@kernel
def add_rows(
    total: Floats, weights: Floats, rows: Floats, count: int, start: int, width: int
) -> None:
    """total += the weighted sum of the first `count` rows, over `width` entries from `start`."""
    # Four at a time, since reading and writing the total costs more than the products do.
    in_fours = count - count % 4
    for i in range(0, in_fours, 4):
        for j in range(width):
            part = 0.0
            for d in range(4):
                part += weights[i + d] * rows[i + d, np.uint64(start + j)]
            total[j] += part
    for i in range(in_fours, count):
        add_scaled(total, weights[i], rows[i, start:], width)
