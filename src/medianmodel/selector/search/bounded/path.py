"""Branching by rank-one downdates of (X'X)⁻¹, as in the leaps-and-bounds algorithm.

It serves a family whose open columns are linearly independent.

A *node* holds the fit of a family's largest model: the open columns' estimates b, and their block
V of the inverse of X'X. Dropping column i adds b[i]²/V[i, i] to the unexplained share, which is its
*cost*. The node splits on the costliest column. The half with that column has the same largest
model, so it splits again at once. The half without it is a *child*, whose fit is one rank-one step
from its parent's (Furnival and Wilson, 1974).
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from medianmodel.arrays import Floats, Ints
from medianmodel.selector.search.bounded.tally import Tally, record, skips
from medianmodel.selector.search.bounded.tree import IN, OPEN, OUT, States, Tree
from medianmodel.selector.search.bounded.upper_bounds import upper_bound
from medianmodel.selector.search.core.compiled import kernel

CHILD = np.dtype(
    [
        ("depth", np.int64),  # of its parent
        ("place", np.int64),  # of the column that it drops: those before it are open
        ("cause", np.int64),  # a dropped column that open ones may need, or -1
        ("size", np.int64),  # predictors that are in
        ("rank", np.int64),  # of their columns
        ("undecided", np.int64),  # predictors that are open
        ("log_odds", np.float64),  # the most that named odds add to any member
        ("unexplained", np.float64),
        ("bound", np.float64),
    ]
)

# A key is the bits of a cost, with a place in the last eight, so that one maximum finds both.
_PLACE_BITS = 255
_TAKEN = -1
_NEEDED = 0x7FF << 52


class Path(NamedTuple):
    """The nodes from a family down to the present one. Each has its costliest columns last."""

    first_states: States
    """(q,): the family at the top."""
    columns: Ints
    """[depth, place]"""
    estimates: Floats
    """[depth, place]"""
    variances: Floats
    """[depth, place]"""
    covariances: Floats
    """[depth, place, an earlier place]"""
    dropped: Ints
    """[depth]: the column whose dropping led on from there."""
    children: NDArray[Any]
    """A stack of those that wait for a visit."""


class Unsorted(NamedTuple):
    """A node before it is sorted, in its parent's places. Most nodes get no further."""

    estimates: Floats
    variances: Floats
    costs: Floats
    keys: Ints
    order: Ints
    """For each of its places, the place in its parent."""
    pivot_row: Floats
    """In its sorted order, the covariances with the column that was dropped."""
    states: States


def make_path(q: int) -> tuple[Path, Unsorted]:
    """Room for any descent among q columns."""
    side = q + 1
    path = Path(
        first_states=np.empty(q, np.int8),
        columns=np.empty((side, side), np.int64),
        estimates=np.empty((side, side)),
        variances=np.empty((side, side)),
        covariances=np.empty((side, side, side)),
        dropped=np.empty(side, np.int64),
        children=np.empty(side * side // 2 + 1, CHILD),
    )
    unsorted = Unsorted(
        estimates=np.empty(q),
        variances=np.empty(q),
        costs=np.empty(q),
        keys=np.empty(q, np.int64),
        order=np.empty(q, np.int64),
        pivot_row=np.empty(q),
        states=np.empty(q, np.int8),
    )
    return path, unsorted


@kernel
def visit(tree: Tree, path: Path, unsorted: Unsorted, tally: Tally, waiting: int) -> int:
    """Branch on the last of the `waiting` children, and stack each half that its bound spares.

    Returns how many children then wait.
    """
    waiting -= 1
    node = path.children[waiting]
    depth = node["depth"]
    count = node["place"]
    cause = node["cause"]
    size = node["size"]
    rank = node["rank"]
    undecided = node["undecided"]
    log_odds = node["log_odds"]
    unexplained = node["unexplained"]
    columns = path.columns[depth]
    path.dropped[depth] = columns[count]
    _drop(path, unsorted, depth, count)
    # An open column that needs a dropped one must go too, so that is the only child.
    must_drop = (
        tree.linked and cause >= 0 and _put_first(tree.needs[:, cause], columns, unsorted, count)
    )
    first_child = waiting
    place = count
    while place > 0:
        place -= 1
        key = _take_largest(unsorted.keys, count)
        chosen = key & _PLACE_BITS
        unsorted.order[place] = chosen
        column = columns[chosen]
        undecided -= tree.counts[column]
        # The half without the column. There is none if a column that is in needs it.
        if must_drop or key < _NEEDED:
            without = unexplained + unsorted.costs[chosen]
            odds_without = log_odds - max(tree.log_odds[column], 0.0)
            bound = upper_bound(tree.bound_table, size, rank, undecided, without) + odds_without
            if not skips(tally, bound):
                child = path.children[waiting]
                locate(child, depth + 1, place, cause if must_drop else column)
                summarise(child, size, rank, undecided, odds_without, without, bound)
                waiting += 1
        if must_drop:
            break
        # The half with it.
        size += tree.counts[column]
        rank += 1
        log_odds += min(tree.log_odds[column], 0.0)
        if rank > tree.max_columns:
            break
        if skips(
            tally, upper_bound(tree.bound_table, size, rank, undecided, unexplained) + log_odds
        ):
            break
        if tree.linked:
            _put_first(tree.needs[column], columns, unsorted, count)
    else:  # every column is in, and the family is one model
        describe(path, depth, count, 0, unsorted.states)
        record(tree, tally, unsorted.states, rank, unexplained)
    if waiting > first_child:
        _finish(path, unsorted, depth, count, path.children[first_child]["place"] + 1)
    return waiting


@kernel
def locate(child: Any, depth: int, place: int, cause: int) -> None:
    """Store which node a `CHILD` comes from, and which column it drops."""
    child["depth"] = depth
    child["place"] = place
    child["cause"] = cause


@kernel
def summarise(
    child: Any,
    size: int,
    rank: int,
    undecided: int,
    log_odds: float,
    unexplained: float,
    bound: float,
) -> None:
    """Store a `CHILD`'s bound, and the counts from which the bound was computed."""
    child["size"] = size
    child["rank"] = rank
    child["undecided"] = undecided
    child["log_odds"] = log_odds
    child["unexplained"] = unexplained
    child["bound"] = bound


@kernel
def describe(path: Path, depth: int, place: int, still_open: int, states: States) -> None:
    """Fill `states` for the child at this `place`, leaving its first `still_open` columns open."""
    for column in range(len(states)):
        states[column] = OUT if path.first_states[column] == OUT else IN
    for above in range(1, depth):
        states[path.dropped[above]] = OUT
    if depth > 0:
        states[path.columns[depth, place]] = OUT
    for i in range(still_open):
        states[path.columns[depth, i]] = OPEN


@kernel
def _drop(path: Path, unsorted: Unsorted, depth: int, place: int) -> None:
    """Downdate to the fit without the column at this place, from one row of covariances."""
    row = path.covariances[depth, place]
    estimates = path.estimates[depth]
    variances = path.variances[depth]
    inverse = 1 / variances[place]
    step = estimates[place] * inverse
    for i in range(place):
        estimate = estimates[i] - row[i] * step
        variance = variances[i] - row[i] * row[i] * inverse
        cost = estimate * estimate / variance
        unsorted.estimates[i] = estimate
        unsorted.variances[i] = variance
        unsorted.costs[i] = cost
        unsorted.keys[i] = (np.float64(cost).view(np.int64) & ~_PLACE_BITS) | i


@kernel
def _put_first(marked: Any, columns: Ints, unsorted: Unsorted, count: int) -> bool:
    """Have the open columns that are `marked` taken next. Returns whether there are any."""
    found = False
    for i in range(count):
        if marked[columns[i]] and unsorted.keys[i] != _TAKEN:
            unsorted.keys[i] = _NEEDED | i
            found = True
    return found


@kernel
def _take_largest(keys: Ints, count: int) -> int:
    """Mark the largest of the first `count` keys as taken, and return it."""
    largest = _TAKEN
    for i in range(count):
        largest = max(largest, keys[i])
    keys[largest & _PLACE_BITS] = _TAKEN
    return largest


@kernel
def _finish(path: Path, unsorted: Unsorted, depth: int, count: int, wanted: int) -> None:
    """Sort the first `wanted` places of the unsorted fit into the node below `depth`."""
    order = unsorted.order
    place = 0
    for i in range(count):
        if unsorted.keys[i] != _TAKEN:
            order[place] = i
            place += 1
    old = path.covariances[depth]
    inverse = 1 / path.variances[depth, count]
    for i in range(wanted):
        source = np.uint64(order[i])
        path.columns[depth + 1, i] = path.columns[depth, source]
        path.estimates[depth + 1, i] = unsorted.estimates[source]
        path.variances[depth + 1, i] = unsorted.variances[source]
        unsorted.pivot_row[i] = old[count, source]
        factor = unsorted.pivot_row[i] * inverse
        new = path.covariances[depth + 1, i]
        for j in range(i):
            other = np.uint64(order[j])
            new[j] = old[max(source, other), min(source, other)] - factor * unsorted.pivot_row[j]
