"""Where a chain stands: a model, factorised so that a predictor enters or leaves by an update.

The model's span has an orthonormal *basis*. For each basis vector we hold its product with every
column and with the response, its *coordinates*. We also hold its product with the *dual* of each of
the model's independent columns, which is the one direction that the model would lose without that
column. A column enters by Gram-Schmidt. It leaves by a reflection that turns its dual into the last
basis vector. With the columns' products at hand, either costs rank × (q + r), and not q × r.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from medianmodel.arrays import Floats, Ints
from medianmodel.selector.search.core.arithmetic import add_scaled, copy, dot, fill
from medianmodel.selector.search.core.compiled import ZERO, kernel
from medianmodel.selector.search.core.models import Model
from medianmodel.selector.search.core.problem import Problem
from medianmodel.selector.search.core.tableau import DEPENDENT

MOST_STORED = 2**25
"""The most products of columns to store, in 268 MB. Any others are worked out when needed."""

NONE = ZERO - 1
"""In place of a predictor."""

_MOST_WEAR = 512
"""After so many updates, or fewer that were ill-conditioned, the factors are made afresh."""

_STATE = np.dtype(
    [
        ("size", np.int64),
        ("rank", np.int64),
        ("skipped", np.int64),  # the members' columns that depend on others
        ("inflation", np.float64),  # the greatest squared length of a dual
        ("wear", np.float64),  # the sum of that since the factors were new
        ("dropped", np.int64),  # by the next move, or NONE
        ("added", np.int64),
        ("afresh", np.bool_),  # whether the next move rebuilds the factors from the members
    ],
    align=True,
)


class Vectors(NamedTuple):
    """What all the chains on one problem share."""

    columns: Floats
    response: Floats
    starts: Ints
    original: Ints
    products: Floats
    """[row, j]: a column's product with column j."""
    row_of: Ints
    """(q,): each column's row of `products`, or -1."""
    within: Floats
    """(q, widest): in a group, each column's products with the group's columns."""
    residuals: Floats
    """(2, q): each column's product with itself, and with the response."""


class Position(NamedTuple):
    """A model and its factors."""

    state: Any
    members: Ints
    """In the order in which they entered."""
    inside: Ints
    """(p,): 1 for a member, else 0."""
    factors: Floats
    """A row for each basis vector: its r entries, its q + 1 coordinates, and one for each dual."""
    slot_of: Ints
    """(q,): the place of each column's dual, or -1 unless it is an independent member."""
    column_in: Ints
    """The column in each slot."""
    unfitted: Floats
    """(r,): the response's residual."""
    residuals: Floats
    """(2, q): the products of each column's residual with itself, and with the response."""
    duals: Floats
    """(2, slot): the same for each dual."""
    direction: Floats
    """Scratch for a vector in the basis's coordinates."""
    blend: Floats
    """Scratch for a combination of rows."""

    def model(self) -> Model:
        return tuple(sorted(self.members[: self.state["size"]].tolist()))


def make_vectors(problem: Problem) -> Vectors:
    """Work out the products that every step needs, or those of the likeliest columns."""
    columns = problem.columns
    q = len(columns)
    within = np.zeros((q, problem.widths.max(initial=1)))
    for j in np.flatnonzero(problem.widths > 1):
        group = slice(problem.starts[j], problem.starts[j + 1])
        within[group, : problem.widths[j]] = columns[group] @ columns[group].T
    residuals = np.array([np.einsum("ij,ij->i", columns, columns), columns @ problem.response])
    row_of = np.arange(q)
    if q * q <= MOST_STORED:
        products = columns @ columns.T
    else:
        # With few rows a product is as quick to work out as to look up.
        count = min(MOST_STORED // q, 2 * columns.shape[1])
        stored = np.argsort(-np.abs(residuals[1]), kind="stable")[:count]
        products = columns[stored] @ columns.T
        row_of[:] = -1
        row_of[stored] = np.arange(count)
    return Vectors(
        columns,
        problem.response,
        problem.starts,
        problem.original,
        products,
        row_of,
        within,
        residuals,
    )


def make_position(problem: Problem, model: Model) -> Position:
    """Ready to `move` to `model`, with room for any allowed one."""
    q, r = problem.columns.shape
    rows = problem.free_rank + 1
    position = Position(
        state=np.zeros(1, _STATE)[0],
        members=np.zeros(problem.space.max_size + 1, np.int64),
        inside=np.zeros(problem.p, np.int64),
        factors=np.empty((rows, r + q + 1 + rows)),
        slot_of=np.empty(q, np.int64),
        column_in=np.empty(rows, np.int64),
        unfitted=np.empty(r),
        residuals=np.empty((2, q)),
        duals=np.empty((2, rows)),
        direction=np.empty(rows),
        blend=np.empty(r + q + 1 + rows),
    )
    position.members[: len(model)] = model
    position.state["size"] = len(model)
    position.state["dropped"] = position.state["added"] = NONE
    position.state["afresh"] = True
    return position


@kernel
def move(vectors: Vectors, position: Position) -> None:
    """Make the move that the state asks for, if any."""
    state = position.state
    members = position.members
    starts = vectors.starts
    dropped = state["dropped"]
    added = state["added"]
    if dropped == added and not state["afresh"]:
        return
    state["wear"] += state["inflation"]
    size = ZERO
    for i in range(state["size"]):
        members[size] = members[i]
        size += members[i] != dropped
    settled = size
    if added != NONE:
        members[size] = added
        size += 1
    state["size"] = size
    if state["afresh"] or state["wear"] > _MOST_WEAR * state["inflation"]:
        state["rank"] = settled = ZERO
        state["wear"] = 0.0
        copy(position.unfitted, vectors.response, len(position.unfitted))
        copy_residuals(position.residuals, vectors.residuals)
        fill(position.slot_of, NONE, len(position.slot_of))
        fill(position.inside, ZERO, len(position.inside))
    elif dropped != NONE:
        position.inside[dropped] = 0
        for column in range(starts[dropped], starts[dropped + 1]):
            if position.slot_of[column] >= 0:
                _drop_column(position, column)
        if state["skipped"]:  # a column that was skipped may now be needed
            settled = ZERO
    width = 0
    for i in range(size):
        position.inside[members[i]] = 1
        first = starts[members[i]]
        last = starts[members[i] + 1]
        width += last - first
        for column in range(first, last if i >= settled else first):
            if position.slot_of[column] < 0:
                _add_column(vectors, position, column)
    state["skipped"] = width - state["rank"]
    state["inflation"] = _measure_duals(position)
    state["dropped"] = state["added"] = NONE
    state["afresh"] = False


@kernel
def _add_column(vectors: Vectors, position: Position, column: int) -> None:
    """Give the column a row of the factors, unless it depends on those that have one."""
    rank = position.state["rank"]
    factors = position.factors
    q, r = vectors.columns.shape
    vector = vectors.columns[column]
    new = factors[rank]
    coordinates = new[r:]
    duals = new[r + q + 1 :]
    copy(new, vector, r)
    if vectors.row_of[column] >= 0:
        copy(coordinates, vectors.products[vectors.row_of[column]], q)
    else:
        for j in range(q):
            coordinates[j] = dot(vector, vectors.columns[j], r)
    fill(coordinates[q:], 0.0, rank + 1)
    # The second pass of Gram-Schmidt keeps the basis orthogonal to rounding level.
    along = position.direction
    for second in range(2):
        for i in range(rank):
            along[i] = -dot(factors[i], new, r) if second else -factors[i, r + column]
        add_rows(new, along, factors, rank, ZERO, r)
    for i in range(rank):
        along[i] -= factors[i, r + column]
    add_rows(coordinates, along, factors, rank, r, q + 1 + rank)
    # So far, `duals` holds minus the column's coefficients on the others.
    squared_length = dot(new, new, r)
    if not squared_length > DEPENDENT * (1 + dot(duals, duals, rank)) or rank + 1 == len(factors):
        return
    coordinates[q] = dot(new, position.unfitted, r)
    duals[rank] = 1.0
    scale = 1 / math.sqrt(squared_length)
    for i in range(r + q + 2 + rank):
        new[i] *= scale
    for i in range(rank):
        factors[i, r + q + 1 + rank] = 0.0
    add_scaled(position.unfitted, -coordinates[q], new, r)
    add_products(position.residuals, -1.0, coordinates)
    position.state["wear"] += scale * scale
    position.slot_of[column] = rank
    position.column_in[rank] = column
    position.state["rank"] = rank + 1


@kernel
def _drop_column(position: Position, column: int) -> None:
    """Turn an independent column's dual into the last row of the factors, and give that up."""
    factors = position.factors
    rank = position.state["rank"]
    last = rank - 1
    slot = position.slot_of[column]
    r = len(position.unfitted)
    duals = first_dual(position)
    normal = position.direction
    for i in range(rank):
        normal[i] = factors[i, duals + slot]
    reflect(factors, rank, duals + rank, normal, position.blend)
    add_scaled(position.unfitted, factors[last, duals - 1], factors[last], r)
    add_products(position.residuals, 1.0, factors[last, r:])
    for i in range(last):
        factors[i, duals + slot] = factors[i, duals + last]
    position.column_in[slot] = position.column_in[last]
    position.slot_of[position.column_in[last]] = slot
    position.slot_of[column] = -1
    position.state["rank"] = last


@kernel
def _measure_duals(position: Position) -> float:
    """Fill in the duals' products, and return the greatest variance inflation factor."""
    rank = position.state["rank"]
    start = first_dual(position)
    with_itself = position.duals[0]
    with_response = position.duals[1]
    for slot in range(rank):
        with_itself[slot] = with_response[slot] = 0.0
    for i in range(rank):
        row = position.factors[i, start:]
        response = position.factors[i, start - 1]
        for slot in range(rank):
            with_itself[slot] += row[slot] * row[slot]
            with_response[slot] += row[slot] * response
    greatest = 1.0
    for slot in range(rank):
        greatest = with_itself[slot] if with_itself[slot] > greatest else greatest
    return greatest


@kernel
def first_dual(position: Position) -> int:
    """Where the duals start in a row of the factors. The response's coordinate is just before."""
    return len(position.unfitted) + len(position.slot_of) + 1


@kernel
def copy_residuals(target: Floats, source: Floats) -> None:
    """target = source"""
    for row in range(len(source)):
        copy(target[row], source[row], source.shape[1])


@kernel
def add_products(residuals: Floats, sign: float, coordinates: Floats) -> None:
    """Give a direction back to the residuals, or with a sign of -1 take it from them."""
    with_itself = residuals[0]
    with_response = residuals[1]
    response = sign * coordinates[len(with_itself)]
    for j in range(len(with_itself)):
        with_itself[j] += sign * coordinates[j] * coordinates[j]
        with_response[j] += response * coordinates[j]


@kernel
def reflect(rows: Floats, count: int, width: int, vector: Floats, blend: Floats) -> None:
    """Mix the first `count` rows by Householder's reflection of `vector` onto the last axis.

    Only the first `width` entries of a row are mixed. `vector` is overwritten, as is `blend`.
    """
    length = math.sqrt(dot(vector, vector, count))
    scale = 1 / (length * (length + abs(vector[count - 1])))
    vector[count - 1] += length if vector[count - 1] > 0 else -length
    fill(blend, 0.0, width)
    add_rows(blend, vector, rows, count, ZERO, width)
    for i in range(count):
        add_scaled(rows[i], -scale * vector[i], blend, width)


@kernel
def add_rows(
    total: Floats, weights: Floats, rows: Floats, count: int, start: int, width: int
) -> None:
    """total += the weighted sum of the first `count` rows, over `width` entries from `start`."""
    # Four at a time, since reading and writing the total costs more than the sums do.
    last = count - 1
    for i in range(0, count, 4):
        first = rows[i, start:]
        second = rows[min(i + 1, last), start:]
        third = rows[min(i + 2, last), start:]
        fourth = rows[min(i + 3, last), start:]
        a = weights[i]
        b = weights[i + 1] if i + 1 < count else 0.0
        c = weights[i + 2] if i + 2 < count else 0.0
        d = weights[i + 3] if i + 3 < count else 0.0
        for j in range(width):
            total[j] += a * first[j] + b * second[j] + c * third[j] + d * fourth[j]
