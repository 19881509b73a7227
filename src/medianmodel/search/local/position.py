"""Where a chain stands: a model, factorised so that a predictor enters or leaves by an update.

The model's span has an orthonormal *basis*. For each basis vector we hold its product with every
column (`coordinates`), and with the *dual* of each of the model's independent columns, which is
the one direction that the model would lose without that column. A column enters by Gram-Schmidt.
It leaves by a reflection that turns its dual into the last basis vector. With the columns' products
at hand, either costs rank × (q + r), and not q × r.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from medianmodel.arrays import Floats, Ints
from medianmodel.search.core.arithmetic import add_scaled, copy, dot, fill
from medianmodel.search.core.compiled import kernel
from medianmodel.search.core.models import Model
from medianmodel.search.core.problem import AVERAGE, RESPONSE, Problem
from medianmodel.search.core.tableau import DEPENDENT

MOST_STORED = 4096
"""The most columns whose products are all stored, in 134 MB. Beyond that they are recomputed."""

_STATE = np.dtype(
    [
        ("size", np.int64),
        ("rank", np.int64),  # without the kept columns
        ("skipped", np.int64),  # the members' columns that depend on others
        ("inflation", np.float64),  # the greatest squared length of a dual
        ("wear", np.float64),  # the sum of that since the factors were new
    ]
)


class Residuals(NamedTuple):
    """For each of the q columns, the products of its residual on a model."""

    with_itself: Floats
    with_response: Floats
    with_average: Floats


class Vectors(NamedTuple):
    """What all the chains on one problem share."""

    stacked: Floats
    """(q + 2, r): the columns, the `RESPONSE` and the `AVERAGE`."""
    starts: Ints
    products: Floats
    """(q, q), or empty."""
    within: Floats
    """(q, widest): in a group, each column's products with the group's columns."""
    residuals: Residuals
    """On the smallest model."""


class Position(NamedTuple):
    """A model and its factors. The first `state["rank"]` rows of the matrices are in use."""

    state: Any
    members: Ints
    """In the order in which they entered."""
    inside: Ints
    """(p,): 1 for a member, else 0."""
    basis: Floats
    coordinates: Floats
    """[i, j]: basis vector i times row j of `Vectors.stacked`."""
    duals: Floats
    """[i, slot]: basis vector i times the dual of the column in that slot."""
    slot_of: Ints
    """(q,): -1 unless the column is one of the model's independent columns."""
    column_in: Ints
    """The column in each slot."""
    unfitted: Floats
    """(r,): the response's residual."""
    residuals: Residuals
    direction: Floats
    """Scratch for a vector in the basis's coordinates."""
    blend: Floats
    """Scratch for a combination of rows."""

    def model(self) -> Model:
        return tuple(sorted(self.members[: self.state["size"]].tolist()))


def make_vectors(problem: Problem) -> Vectors:
    """Work out the products that every step needs."""
    columns = problem.columns
    within = np.zeros((len(columns), problem.widths.max(initial=1)))
    for j in np.flatnonzero(problem.widths > 1):
        group = slice(problem.starts[j], problem.starts[j + 1])
        within[group, : problem.widths[j]] = columns[group] @ columns[group].T
    return Vectors(
        stacked=problem.stacked(),
        starts=problem.starts,
        products=columns @ columns.T if len(columns) <= MOST_STORED else np.empty((0, 0)),
        within=within,
        residuals=Residuals(
            with_itself=(columns**2).sum(axis=1),
            with_response=columns @ problem.response,
            with_average=columns @ problem.average,
        ),
    )


def make_position(problem: Problem, model: Model) -> Position:
    """At `model`, with room for any allowed one. The first `move` must be made `afresh`."""
    q, r = problem.columns.shape
    rank = problem.free_rank
    position = Position(
        state=np.zeros(1, _STATE)[0],
        members=np.zeros(problem.space.max_size + 1, np.int64),
        inside=np.zeros(problem.p, np.int64),
        basis=np.empty((rank + 1, r)),
        coordinates=np.empty((rank + 1, q + 2)),
        duals=np.empty((rank + 1, rank + 1)),
        slot_of=np.empty(q, np.int64),
        column_in=np.empty(rank + 1, np.int64),
        unfitted=np.empty(r),
        residuals=Residuals(*np.empty((3, q))),
        direction=np.empty(rank + 1),
        blend=np.empty(max(q + 2, r)),
    )
    position.members[: len(model)] = model
    position.state["size"] = len(model)
    return position


@kernel
def move(vectors: Vectors, position: Position, dropped: int, added: int, afresh: bool) -> None:
    """Take one predictor out and put one in, where -1 is none.

    With `afresh`, or when rounding errors have built up, the factors are rebuilt from `members`.
    """
    state = position.state
    members = position.members
    starts = vectors.starts
    state["wear"] += state["inflation"]
    afresh |= state["wear"] > 512 * state["inflation"]
    size = 0
    for i in range(state["size"]):
        members[size] = members[i]
        size += members[i] != dropped
    settled = size
    if added >= 0:
        members[size] = added
        position.inside[added] = 1
        size += 1
    state["size"] = size
    if dropped >= 0:
        position.inside[dropped] = 0
    if afresh:
        _clear(vectors, position)
        settled = 0
    elif dropped >= 0:
        for column in range(starts[dropped], starts[dropped + 1]):
            if position.slot_of[column] >= 0:
                _drop_column(position, column)
        if state["skipped"]:  # a column that was skipped may now be needed
            settled = 0
    width = 0
    for i in range(size):
        first = starts[members[i]]
        last = starts[members[i] + 1]
        width += last - first
        for column in range(first, last if i >= settled else first):
            if position.slot_of[column] < 0:
                _add_column(vectors, position, column)
    state["skipped"] = width - state["rank"]


@kernel
def _clear(vectors: Vectors, position: Position) -> None:
    position.state["rank"] = 0
    position.state["wear"] = 0.0
    copy(position.unfitted, vectors.stacked[RESPONSE], len(position.unfitted))
    copy_residuals(position.residuals, vectors.residuals)
    for column in range(len(position.slot_of)):
        position.slot_of[column] = -1
    for j in range(len(position.inside)):
        position.inside[j] = 0
    for i in range(position.state["size"]):
        position.inside[position.members[i]] = 1


@kernel
def _add_column(vectors: Vectors, position: Position, column: int) -> None:
    rank = position.state["rank"]
    basis = position.basis
    r = basis.shape[1]
    new = basis[rank]
    along = position.direction
    # The second pass of Gram-Schmidt keeps the basis orthogonal to rounding level.
    for i in range(rank):
        along[i] = position.coordinates[i, column]
    combine(new, along, basis, rank, r)
    vector = vectors.stacked[column]
    for i in range(r):
        new[i] = vector[i] - new[i]
    correction = position.blend
    for i in range(rank):
        correction[i] = dot(basis[i], new, r)
    for i in range(rank):
        along[i] += correction[i]
        add_scaled(new, -correction[i], basis[i], r)
    squared_length = dot(new, new, r)
    duals = position.duals[rank]
    combine(duals, along, position.duals, rank, rank)  # its coefficients on the other columns
    if not squared_length > DEPENDENT * (1 + dot(duals, duals, rank)) or rank + 1 == len(basis):
        return
    scale = 1 / math.sqrt(squared_length)
    for i in range(r):
        new[i] *= scale

    q = len(position.slot_of)
    coordinates = position.coordinates[rank]
    if len(vectors.products):
        products = vectors.products[column]
        for j in range(q):
            coordinates[j] = scale * products[j]
        for i in range(rank):
            add_scaled(coordinates, -scale * along[i], position.coordinates[i], q)
    else:
        for j in range(q):
            coordinates[j] = dot(new, vectors.stacked[j], r)
    coordinates[RESPONSE] = dot(new, position.unfitted, r)
    coordinates[AVERAGE] = dot(new, vectors.stacked[AVERAGE], r)
    add_scaled(position.unfitted, -coordinates[RESPONSE], new, r)
    add_products(position.residuals, -1.0, coordinates)

    for i in range(rank):
        duals[i] *= -scale
        position.duals[i, rank] = 0.0
    duals[rank] = scale
    position.state["wear"] += scale * scale
    position.slot_of[column] = rank
    position.column_in[rank] = column
    position.state["rank"] = rank + 1


@kernel
def _drop_column(position: Position, column: int) -> None:
    rank = position.state["rank"]
    last = rank - 1
    slot = position.slot_of[column]
    normal = position.direction
    for i in range(rank):
        normal[i] = position.duals[i, slot]
    make_reflection(normal, rank)
    r = len(position.unfitted)
    reflect(position.basis, rank, r, normal, position.blend)
    reflect(position.coordinates, rank, position.coordinates.shape[1], normal, position.blend)
    reflect(position.duals, rank, rank, normal, position.blend)
    add_scaled(position.unfitted, position.coordinates[last, RESPONSE], position.basis[last], r)
    add_products(position.residuals, 1.0, position.coordinates[last])
    for i in range(last):
        position.duals[i, slot] = position.duals[i, last]
    position.column_in[slot] = position.column_in[last]
    position.slot_of[position.column_in[last]] = slot
    position.slot_of[column] = -1
    position.state["rank"] = last


@kernel
def negligible(position: Position) -> float:
    """The squared length up to which a vector made from these factors counts as 0."""
    return float(DEPENDENT + 1e-15**2 * position.state["inflation"])


@kernel
def copy_residuals(target: Residuals, source: Residuals) -> None:
    """target = source"""
    q = len(source.with_itself)
    copy(target.with_itself, source.with_itself, q)
    copy(target.with_response, source.with_response, q)
    copy(target.with_average, source.with_average, q)


@kernel
def add_products(residuals: Residuals, sign: float, coordinates: Floats) -> None:
    """Give a direction back to the residuals, or with a sign of -1 take it from them."""
    with_itself, with_response, with_average = residuals
    q = len(with_itself)
    for j in range(q):
        with_itself[j] += sign * coordinates[j] * coordinates[j]
    add_scaled(with_response, sign * coordinates[RESPONSE], coordinates, q)
    add_scaled(with_average, sign * coordinates[AVERAGE], coordinates, q)


@kernel
def make_reflection(vector: Floats, count: int) -> None:
    """Replace a vector by the normal of Householder's reflection of it onto the last axis.

    The normal has squared length 2.
    """
    length = math.sqrt(dot(vector, vector, count))
    vector[count - 1] += length if vector[count - 1] > 0 else -length
    scale = math.sqrt(2 / dot(vector, vector, count))
    for i in range(count):
        vector[i] *= scale


@kernel
def reflect(rows: Floats, count: int, width: int, normal: Floats, blend: Floats) -> None:
    """Mix the first `count` rows by the reflection with this normal. `blend` is scratch."""
    combine(blend, normal, rows, count, width)
    for i in range(count):
        add_scaled(rows[i], -normal[i], blend, width)


@kernel
def combine(total: Floats, weights: Floats, rows: Floats, count: int, width: int) -> None:
    """total = the weighted sum of the first `count` rows, over their first `width` entries."""
    fill(total, 0.0, width)
    for i in range(count):
        add_scaled(total, weights[i], rows[i], width)
