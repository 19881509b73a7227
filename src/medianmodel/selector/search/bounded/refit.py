"""Fits a family's largest model from scratch, by modified Gram-Schmidt, and bounds the family.

If its open columns are independent, it becomes the top of the path. If not, their covariance does
not exist, and the family is split on a dependent column until it does.
"""

from typing import NamedTuple

import numpy as np

from medianmodel.arrays import Bools, Floats, Ints
from medianmodel.rules import RANK_TOLERANCE
from medianmodel.selector.search.bounded.path import Path, locate, summarise
from medianmodel.selector.search.bounded.tally import Tally, skips
from medianmodel.selector.search.bounded.tree import (
    IN,
    MOST_INFLATION,
    OPEN,
    OUT,
    Families,
    States,
    Tree,
    settle,
)
from medianmodel.selector.search.bounded.upper_bounds import upper_bound
from medianmodel.selector.search.core.arithmetic import add_scaled, copy, dot, fill
from medianmodel.selector.search.core.compiled import kernel
from medianmodel.selector.search.core.tableau import include

_EXACTLY_DEPENDENT = 1e-24
"""A tiny residual whose squared length is above this might help a fit, in some other order."""

_FEW = 3
"""With more columns than dimensions, and room for only so many more, listing beats bounding."""


class Workspace(NamedTuple):
    """A tableau of the columns that are in, then the open ones, then the response."""

    tableau: Floats
    diagonal: Floats
    owners: Ints
    columns: Ints
    """The column in each row."""
    ignored_doubt: Bools
    """Receives any doubt about the rank of the open columns, which the bounds already allow for."""


def make_workspace(tree: Tree) -> Workspace:
    """Room for any family."""
    q, r = tree.columns.shape
    return Workspace(
        tableau=np.empty((q + 1, r + q + 1)),
        diagonal=np.empty(q),
        owners=np.empty(q, np.int64),
        columns=np.empty(q, np.int64),
        ignored_doubt=np.zeros(1, dtype=bool),
    )


@kernel
def refit(
    tree: Tree, families: Families, count: int, work: Workspace, path: Path, tally: Tally
) -> tuple[int, int, int]:
    """Take up the last of `count` families: skip it, split it, or make it the path's only child.

    Returns the numbers of families and of children that then wait, and the work done, in nodes.
    """
    count -= 1
    states = families.states[count]
    size, undecided, log_odds = _count(tree, states)
    inside = _list(states, IN, work.columns, 0)
    if size > tree.max_size or inside > tree.max_columns:
        return count, 0, 1
    r = len(tree.response)
    total = _list(states, OPEN, work.columns, inside)
    # A fit of as many columns as dimensions would only show that nothing is left unexplained.
    saturated = total >= r or (len(states) >= r and tree.max_size - size <= _FEW)
    fitted = 0 if saturated and total > inside else total
    rank, added = _orthogonalise(tree, work, tally.doubt, min(inside, fitted), fitted)
    nodes = 1 + (fitted * fitted * (r + fitted) + 20 * len(states)) // tree.node_work
    dependent_row = total - 1
    weak = total - inside
    unexplained = 0.0
    if fitted == total:
        dependent_row, weak, unexplained = _diagnose(work, inside, total, added, r)
    bound = upper_bound(tree.bound_table, size, rank - weak, undecided, unexplained) + log_odds
    if skips(tally, bound):
        return count, 0, nodes
    if dependent_row >= 0:
        _split(tree, families, count, work.columns[dependent_row], bound)
        return count + 2, 0, nodes
    copy(path.first_states, states, len(states))
    _start_path(work, path, inside, total, r)
    locate(path.children[0], 0, added, -1)
    summarise(path.children[0], size, rank, undecided, log_odds, unexplained, bound)
    return count, 1, nodes


@kernel
def _count(tree: Tree, states: States) -> tuple[int, int, float]:
    """How many predictors are in, how many are open, and the most that named odds can add.

    If the size limit is reached, the open columns are put out.
    """
    size = 0
    for column in range(len(states)):
        size += tree.counts[column] * (states[column] == IN)
    if size >= tree.max_size:
        for column in range(len(states)):
            states[column] = IN if states[column] == IN else OUT
    undecided = 0
    log_odds = 0.0
    for column in range(len(states)):
        is_open = states[column] == OPEN
        odds = tree.log_odds[column]
        undecided += tree.counts[column] * is_open
        log_odds += odds * (states[column] == IN) + max(odds, 0.0) * is_open
    return size, undecided, log_odds


@kernel
def _list(states: States, state: int, columns: Ints, count: int) -> int:
    """Append the columns in this state to the first `count` of `columns`. Returns the new count."""
    for column in range(len(states)):
        if states[column] == state:
            columns[count] = column
            count += 1
    return count


@kernel
def _orthogonalise(
    tree: Tree, work: Workspace, doubt: Bools, inside: int, total: int
) -> tuple[int, int]:
    """The rank of the columns that are in, and what the open ones add. Only those keep slots."""
    r = len(tree.response)
    rows = work.tableau[: total + 1]
    for row in range(total):
        copy(rows[row], tree.columns[work.columns[row]], r)
    copy(rows[total], tree.response, r)
    rank = 0
    added = 0
    for span in ((0, inside, inside), (inside, total, total)):
        rank = added
        added = include(rows, rows, work.diagonal, work.owners, doubt, span, r, 0, 0)
        doubt = work.ignored_doubt
    return rank, added


@kernel
def _diagnose(
    work: Workspace, inside: int, total: int, added: int, r: int
) -> tuple[int, int, float]:
    """Look for dependent open columns in the fit of a family's largest model.

    Returns:
        The row of an open column that must be settled first, or -1; how many open columns might
        add no rank; and the least unexplained share.
    """
    unexplained = dot(work.tableau[total], work.tableau[total], r)
    dependent_row = -1
    weak = 0
    for row in range(total - 1, inside - 1, -1):
        length = dot(work.tableau[row], work.tableau[row], r)
        if length <= RANK_TOLERANCE**2:
            dependent_row = row
            weak += 1
            unexplained = 0.0 if length > _EXACTLY_DEPENDENT else unexplained
    if weak or inside + added < total:
        return max(dependent_row, inside), max(weak, total - inside - added), unexplained
    inflation = 0.0
    worst = 0
    for slot in range(added):
        inflation += work.diagonal[slot]
        worst = slot if work.diagonal[slot] > work.diagonal[worst] else worst
    return inside + worst if inflation > MOST_INFLATION else -1, weak, unexplained


@kernel
def _split(tree: Tree, families: Families, last: int, column: int, bound: float) -> None:
    """Replace the `last` family by its halves without and with the column."""
    without = families.states[last]
    within = families.states[last + 1]
    copy(within, without, len(without))
    settle(tree, within, column, IN)
    settle(tree, without, column, OUT)
    families.bounds[last] = bound
    families.bounds[last + 1] = bound


@kernel
def _start_path(work: Workspace, path: Path, inside: int, total: int, r: int) -> None:
    """Write the fit at depth 0, and after it a column of no effect for the first child to drop."""
    count = total - inside
    covariances = path.covariances[0]
    for place in range(count):
        row = work.tableau[inside + place]
        slopes = row[r:]
        inverse = 1 / dot(row, row, r)
        for earlier in range(place):
            add_scaled(covariances[earlier], slopes[earlier] * inverse, slopes, earlier)
            covariances[place, earlier] = -slopes[earlier] * inverse
        path.columns[0, place] = work.columns[inside + place]
        path.estimates[0, place] = work.tableau[total, r + place]
        path.variances[0, place] = work.diagonal[place]
    fill(covariances[count], 0.0, count)
    path.estimates[0, count] = 0.0
    path.variances[0, count] = 1.0
