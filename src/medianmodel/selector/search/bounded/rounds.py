"""Searches the tree in rounds of short jobs.

A job takes a list of families, searches for so many nodes, and hands back the families that it did
not reach. Those are dealt out again for the next round. Nothing depends on the clock or the number
of cores, so every executor gives the same result.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from medianmodel.selector.search.bounded.path import Draft, Path, describe, make_path, visit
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
from medianmodel.selector.search.core.compiled import ZERO, entry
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
    # The small families go first, which keeps the list short and makes the hands alike.
    order = np.argsort(-(families.states == OPEN).sum(axis=1), kind="stable")
    hands = [families.part(order[first::count]) for first in range(count)]
    work = partial(_job, tree, goal, min(nodes // count, longest))
    tallies, lefts, used = zip(*workers.in_order(work, hands), strict=True)
    left = Families(*map(np.concatenate, zip(*lefts, strict=True)))
    return Round(list(tallies), left, sum(used))


def _job(tree: Tree, goal: Goal, allowed: int, hand: Families) -> tuple[Tally, Families, int]:
    q = len(tree.columns)
    path, draft = make_path(q)
    count = len(hand.bounds)
    room = count + q + len(path.children)
    families = Families(np.empty((room, q), np.int8), np.empty(room))
    families.states[:count] = hand.states
    families.bounds[:count] = hand.bounds
    tally = make_tally(tree, goal)
    count, nodes = _search(tree, families, count, make_workspace(tree), path, draft, tally, allowed)
    return tally, families.part(slice(count)), min(nodes, allowed)


@entry
def _search(
    tree: Tree,
    families: Families,
    count: int,
    work: Workspace,
    path: Path,
    draft: Draft,
    tally: Tally,
    allowed: int,
) -> tuple[int, int]:
    """Search the first `count` of the `families`, last first, for up to the `allowed` nodes.

    `work`, `path` and `draft` are scratch, and the `tally` gets what is found.

    Returns:
        How many families are left, and the nodes that were searched.
    """
    nodes = ZERO
    waiting = ZERO
    while nodes < allowed and count + waiting > 0:
        if waiting == 0:
            count, waiting, spent = refit(tree, families, count, work, path, tally)
            nodes += spent
        if waiting > 0:
            waiting = visit(tree, path, draft, tally, waiting)
            nodes += 1
    for i in range(waiting):
        child = path.children[i]
        describe(path, child["depth"], child["place"], child["place"], families.states[count])
        settle(tree, families.states[count], child["cause"], OUT)
        families.bounds[count] = child["bound"]
        count += 1
    return count, nodes
