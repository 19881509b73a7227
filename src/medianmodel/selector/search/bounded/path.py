"""The quick way down the tree, for a family whose open columns are independent.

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
from medianmodel.selector.search.bounded.ceilings import ceiling
from medianmodel.selector.search.bounded.tally import Tally, record, skips
from medianmodel.selector.search.bounded.tree import IN, OPEN, OUT, States, Tree
from medianmodel.selector.search.core.compiled import ZERO, kernel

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


class Draft(NamedTuple):
    """A node before it is sorted, in its parent's places. Most nodes get no further."""

    estimates: Floats
    variances: Floats
    costs: Floats
    keys: Ints
    order: Ints
    """For each of its own places, the parent's."""
    pivot_row: Floats
    """In its own places, the covariances with the column that was dropped."""
    states: States


def make_path(q: int) -> tuple[Path, Draft]:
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
    draft = Draft(
        estimates=np.empty(q),
        variances=np.empty(q),
        costs=np.empty(q),
        keys=np.empty(q, np.int64),
        order=np.empty(q, np.int64),
        pivot_row=np.empty(q),
        states=np.empty(q, np.int8),
    )
    return path, draft


@kernel
def visit(tree: Tree, path: Path, draft: Draft, tally: Tally, waiting: int) -> int:
    """Replace the last of the `waiting` children by its own, and return how many now wait."""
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
    _drop(path, draft, depth, count)
    # An open column that needs a dropped one must go too, so that is the only child.
    doomed = tree.linked and cause >= 0 and _put_first(tree.needs[:, cause], columns, draft, count)
    first_child = waiting
    place = count
    while place > 0:
        place -= 1
        key = _take_largest(draft.keys, count)
        chosen = key & _PLACE_BITS
        draft.order[place] = chosen
        column = columns[chosen]
        undecided -= tree.counts[column]
        # The half without the column. There is none if a column that is in needs it.
        if doomed or key < _NEEDED:
            without = unexplained + draft.costs[chosen]
            odds_without = log_odds - max(tree.log_odds[column], 0.0)
            bound = ceiling(tree.ceilings, size, rank, undecided, without) + odds_without
            if not skips(tally, bound):
                child = path.children[waiting]
                locate(child, depth + 1, place, cause if doomed else column)
                summarise(child, size, rank, undecided, odds_without, without, bound)
                waiting += 1
        if doomed:
            break
        # The half with it.
        size += tree.counts[column]
        rank += 1
        log_odds += min(tree.log_odds[column], 0.0)
        if rank > tree.max_columns:
            break
        if skips(tally, ceiling(tree.ceilings, size, rank, undecided, unexplained) + log_odds):
            break
        if tree.linked:
            _put_first(tree.needs[column], columns, draft, count)
    else:  # every column is in, and the family is one model
        describe(path, depth, count, ZERO, draft.states)
        record(tree, tally, draft.states, rank, unexplained)
    if waiting > first_child:
        _finish(path, draft, depth, count, path.children[first_child]["place"] + 1)
    return waiting


@kernel
def locate(child: Any, depth: int, place: int, cause: int) -> None:
    """Note where a `CHILD` hangs from the path."""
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
    """Note a `CHILD`'s bound, and all that it came from."""
    child["size"] = size
    child["rank"] = rank
    child["undecided"] = undecided
    child["log_odds"] = log_odds
    child["unexplained"] = unexplained
    child["bound"] = bound


@kernel
def describe(path: Path, depth: int, place: int, still_open: int, states: States) -> None:
    """Write down the child at this `place`, with only its first `still_open` columns left open."""
    for column in range(len(states)):
        states[column] = OUT if path.first_states[column] == OUT else IN
    for above in range(1, depth):
        states[path.dropped[above]] = OUT
    if depth > 0:
        states[path.columns[depth, place]] = OUT
    for i in range(still_open):
        states[path.columns[depth, i]] = OPEN


@kernel
def _drop(path: Path, draft: Draft, depth: int, place: int) -> None:
    """Draft the fit without the column at this place. It takes one row of the covariances."""
    row = path.covariances[depth, place]
    estimates = path.estimates[depth]
    variances = path.variances[depth]
    inverse = 1 / variances[place]
    step = estimates[place] * inverse
    for i in range(place):
        estimate = estimates[i] - row[i] * step
        variance = variances[i] - row[i] * row[i] * inverse
        cost = estimate * estimate / variance
        draft.estimates[i] = estimate
        draft.variances[i] = variance
        draft.costs[i] = cost
        draft.keys[i] = (np.float64(cost).view(np.int64) & ~_PLACE_BITS) | i


@kernel
def _put_first(marked: Any, columns: Ints, draft: Draft, count: int) -> bool:
    """Have the open columns that are `marked` taken next. Returns whether there are any."""
    found = False
    for i in range(count):
        if marked[columns[i]] and draft.keys[i] != _TAKEN:
            draft.keys[i] = _NEEDED | i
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
def _finish(path: Path, draft: Draft, depth: int, count: int, wanted: int) -> None:
    """Make the first `wanted` places of the draft the node below `depth`."""
    order = draft.order
    place = ZERO
    for i in range(count):
        if draft.keys[i] != _TAKEN:
            order[place] = i
            place += 1
    old = path.covariances[depth]
    inverse = 1 / path.variances[depth, count]
    for i in range(wanted):
        source = np.uint64(order[i])
        path.columns[depth + 1, i] = path.columns[depth, source]
        path.estimates[depth + 1, i] = draft.estimates[source]
        path.variances[depth + 1, i] = draft.variances[source]
        draft.pivot_row[i] = old[count, source]
        factor = draft.pivot_row[i] * inverse
        new = path.covariances[depth + 1, i]
        for j in range(i):
            other = np.uint64(order[j])
            new[j] = old[max(source, other), min(source, other)] - factor * draft.pivot_row[j]
