"""What branch and bound accumulates: the best models so far, or else the posterior mass."""

import math
from typing import NamedTuple

import numpy as np

from medianmodel.arrays import Bools, Floats, Ints
from medianmodel.selector.search.bounded.tree import IN, States, Tree
from medianmodel.selector.search.core.arithmetic import exp
from medianmodel.selector.search.core.compiled import kernel
from medianmodel.selector.search.core.evidence import Ratings, evaluate, make_ratings
from medianmodel.selector.search.core.leaders import LEADERS, Leaders, admit, make_leaders


class Goal(NamedTuple):
    """Skip every family whose bound is not above `floor`."""

    floor: float
    summing: bool
    """Whether to sum the mass, in units of exp(floor). If not, the floor follows the best model."""


class Tally(NamedTuple):
    """What one job has found."""

    summing: bool
    leaders: Leaders
    """Their floor is the present one, whatever the goal."""
    visited: Floats
    """One number: the mass of the models that were scored."""
    holding: Floats
    """(p,): the part of it that holds each predictor."""
    skipped: Floats
    """One number: a bound on the mass of the families that were skipped."""
    doubt: Bools
    """One entry: whether the rank of a model that was met could depend on rounding."""
    ratings: Ratings
    members: Ints


def make_tally(tree: Tree, goal: Goal) -> Tally:
    """Nothing found yet."""
    p = int(tree.counts.sum())
    return Tally(
        summing=goal.summing,
        leaders=make_leaders(LEADERS, tree.max_size, goal.floor),
        visited=np.zeros(1),
        holding=np.zeros(p),
        skipped=np.zeros(1),
        doubt=np.zeros(1, dtype=bool),
        ratings=make_ratings(1),
        members=np.empty(p, np.int64),
    )


@kernel
def skips(tally: Tally, bound: float) -> bool:
    """The pruning test: whether a family with this bound is skipped. Its bound is then summed."""
    floor = tally.leaders.floor[0]
    if bound > floor:
        return False
    if tally.summing:
        tally.skipped[0] += exp(bound - floor)
    return True


@kernel
def record(tree: Tree, tally: Tally, states: States, rank: int, unexplained: float) -> None:
    """Score the model of the columns that are in."""
    size = width = 0
    log_odds = 0.0
    for column in range(len(states)):
        width += states[column] == IN
        if states[column] == IN and tree.counts[column]:
            tally.members[size] = tree.predictor[column]
            log_odds += tree.log_odds[column]
            size += 1
    if width > tree.max_columns:
        return
    ratings = tally.ratings
    ratings.rank[0] = rank
    ratings.unexplained[0] = unexplained
    evaluate(tree.evidence, ratings, 1, False)
    score = ratings.log_factor[0] + tree.by_size[size] + log_odds
    floor = tally.leaders.floor
    if tally.summing:
        mass = math.exp(score - floor[0])
        tally.visited[0] += mass
        for i in range(size):
            tally.holding[tally.members[i]] += mass
    elif score > floor[0]:
        admit(tally.leaders, score, tally.members, size)
        floor[0] = max(floor[0], score - tree.slack)
