"""Parallel branch and bound, in rounds of short jobs.

A job takes a list of families, searches for so many nodes, and shares back the families that it did
not reach. Those are shared out again for the next round. Nothing depends on the clock or the number
of cores, so every executor gives the same result.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from medianmodel.selector.search.bounded.path import Path, Unsorted, describe, make_path, visit
from medianmodel.selector.search.bounded.refit import Workspace, make_workspace, refit
from medianmodel.selector.search.bounded.tally import Goal, Tally, make_tally
from medianmodel.selector.search.bounded.tree import (
    OPEN,
    OUT,
    WORK_PER_SECOND,
    Families,
    Tree,
    settle,
)
from medianmodel.selector.search.core.compiled import entry
from medianmodel.selector.search.core.parallel import Workers

_JOBS = 32
"""In a round: enough for the cores of a large machine."""

_SHORTEST_JOB = WORK_PER_SECOND // 300
_LONGEST_JOB = WORK_PER_SECOND // 20
"""Long enough to hide the cost of starting one, and short enough to interrupt."""


class Round(NamedTuple):
    """What each job found, the families that are left, and the nodes that were searched."""

    tallies: list[Tally]
    left: Families
    nodes: int

    @property
    def in_doubt(self) -> bool:
        return any(tally.doubt[0] for tally in self.tallies)


def search_round(
    tree: Tree, goal: Goal, families: Families, done: int, budget: int, workers: Workers
) -> Round:
    """Go on with a search that has used `done` nodes of its `budget`."""
    shortest = _SHORTEST_JOB // tree.node_work
    longest = _LONGEST_JOB // tree.node_work
    # A round at most doubles the work so far, so that a better model is soon shared.
    nodes = min(max(done, shortest), budget - done)
    count = min(_JOBS, len(families.bounds), max(nodes // shortest, 1))
    # The small families go first, which keeps the list short and makes the shares alike.
    order = np.argsort(-(families.states == OPEN).sum(axis=1), kind="stable")
    shares = [families.part(order[first::count]) for first in range(count)]
    work = partial(_job, tree, goal, min(nodes // count, longest))
    tallies, lefts, used = zip(*workers.in_order(work, shares), strict=True)
    left = Families(*map(np.concatenate, zip(*lefts, strict=True)))
    return Round(list(tallies), left, sum(used))


def _job(tree: Tree, goal: Goal, allowed: int, share: Families) -> tuple[Tally, Families, int]:
    q = len(tree.columns)
    path, unsorted = make_path(q)
    count = len(share.bounds)
    room = count + q + len(path.children)
    families = Families(np.empty((room, q), np.int8), np.empty(room))
    families.states[:count] = share.states
    families.bounds[:count] = share.bounds
    tally = make_tally(tree, goal)
    count, nodes = _search(
        tree, families, count, make_workspace(tree), path, unsorted, tally, allowed
    )
    return tally, families.part(slice(count)), min(nodes, allowed)


@entry
def _search(
    tree: Tree,
    families: Families,
    count: int,
    work: Workspace,
    path: Path,
    unsorted: Unsorted,
    tally: Tally,
    allowed: int,
) -> tuple[int, int]:
    """Search the first `count` of the `families`, last first, for up to the `allowed` nodes.

    `work`, `path` and `unsorted` are scratch, and the `tally` gets what is found.

    Returns:
        How many families are left, and the nodes that were searched.
    """
    nodes = 0
    waiting = 0
    while nodes < allowed and count + waiting > 0:
        if waiting == 0:
            count, waiting, spent = refit(tree, families, count, work, path, tally)
            nodes += spent
        if waiting > 0:
            waiting = visit(tree, path, unsorted, tally, waiting)
            nodes += 1
    for i in range(waiting):
        child = path.children[i]
        describe(path, child["depth"], child["place"], child["place"], families.states[count])
        settle(tree, families.states[count], child["cause"], OUT)
        families.bounds[count] = child["bound"]
        count += 1
    return count, nodes
