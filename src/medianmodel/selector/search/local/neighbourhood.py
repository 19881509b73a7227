"""Scores the models near a position, by updates and not by refits.

They are scored in *turns*, each of which adds every outsider to one *base*. The base is the model
itself, or the model less one member, who is then *leaving*. Entry j of a turn adds predictor j, and
entry p is the base. In the model's own turn, a member's entry drops that member.
"""

import math
from typing import NamedTuple

import numpy as np

from medianmodel.arrays import Floats
from medianmodel.selector.search.core.arithmetic import dot, fill
from medianmodel.selector.search.core.compiled import NO, ZERO, kernel
from medianmodel.selector.search.core.evidence import (
    LEAST_UNEXPLAINED,
    Evidence,
    Ratings,
    evaluate,
    make_ratings,
)
from medianmodel.selector.search.core.model_space import ModelSpace, can_enter
from medianmodel.selector.search.core.problem import Problem
from medianmodel.selector.search.local import what_if
from medianmodel.selector.search.local.position import (
    NONE,
    Position,
    Vectors,
    add_products,
    add_rows,
    copy_residuals,
)
from medianmodel.selector.search.local.what_if import Scratch

ACCURACY = 1e-6
"""A move is delicate if rounding could change its log Bayes factor by more than this."""

_LEAST_PIVOT = 1e5
"""So it is if what a column adds is within this multiple of its rounding error."""

_LEAST_LEFT = 1e-7
"""And so it is if it leaves less than this share of what its base left unexplained."""


class Neighbourhood(NamedTuple):
    """The space in which a turn is worked out."""

    ratings: Ratings
    """For each entry."""
    residuals: Floats
    """As the position's, without the leaving member."""
    left: Floats
    """(q,): the unexplained share after adding each column, or -1 if that is delicate."""
    scratch: Scratch


def make_neighbourhood(problem: Problem) -> Neighbourhood:
    """Work space for this problem."""
    q = len(problem.columns)
    scratch = what_if.make_scratch(problem)
    return Neighbourhood(make_ratings(problem.p + 1), np.empty((2, q)), np.empty(q), scratch)


@kernel
def score_turn(
    vectors: Vectors,
    space: ModelSpace,
    evidence: Evidence,
    position: Position,
    work: Neighbourhood,
    leaving: int,
    scores: Floats,
) -> None:
    """Fill `scores` with one turn's log posteriors. A model that is not allowed gets -inf."""
    ratings = work.ratings
    scratch = work.scratch
    state = position.state
    q, r = vectors.columns.shape
    p = len(position.inside)
    rank = state["rank"]
    unexplained = dot(position.unfitted, position.unfitted, r)
    lost = ZERO
    for place in range(state["size"]):
        member = position.members[place]
        first = vectors.starts[member]
        ratings.rank[member] = rank
        ratings.unexplained[member] = unexplained
        if leaving == NONE and not state["skipped"] and vectors.starts[member + 1] == first + 1:
            slot = position.slot_of[first]
            ratings.rank[member] -= 1
            ratings.unexplained[member] += position.duals[1, slot] ** 2 / position.duals[0, slot]
        elif leaving in (NONE, member):
            lost = what_if.find_lost(vectors, position, scratch.lost, member)
            ratings.rank[member] -= lost
            for d in range(lost):
                ratings.unexplained[member] += what_if.along(scratch.lost[d], position, q) ** 2
    residuals = position.residuals
    if leaving == NONE:
        lost = ZERO
        ratings.rank[p] = rank
        ratings.unexplained[p] = unexplained
    else:
        ratings.rank[p] = ratings.rank[leaving]
        ratings.unexplained[p] = ratings.unexplained[leaving]
        ratings.rank[leaving] = rank
        ratings.unexplained[leaving] = unexplained
        residuals = work.residuals
        copy_residuals(residuals, position.residuals)
        for d in range(lost):
            fill(scratch.freed[d], 0.0, q + 1)
            add_rows(scratch.freed[d], scratch.lost[d], position.factors, rank, r, q + 1)
            add_products(residuals, 1.0, scratch.freed[d])

    # The products' rounding errors add up like the steps of a random walk.
    error = what_if.ROUNDING * math.sqrt(state["wear"] + state["inflation"])
    sensitivity = error * evidence.density.n / ACCURACY
    base_rank = ratings.rank[p]
    base = ratings.unexplained[p]
    with_itself = residuals[0]
    with_response = residuals[1]
    for column in range(q):
        slope = with_response[column] / with_itself[column]
        explained = slope * with_response[column]
        work.left[column] = _left(base, explained, with_itself[column], slope, error, sensitivity)
    for j in range(p):
        if position.inside[j]:
            continue
        first = vectors.starts[j]
        gained = width = vectors.starts[j + 1] - first
        left = work.left[np.uint64(first)]
        if width > 1 and space.costs[j] > space.budget:
            gained, left = ZERO, base
        elif width > 1:
            explained, pivot, slope = what_if.add_group(
                vectors, position, scratch, lost, with_response, first, width
            )
            left = _left(base, explained, pivot, slope, error, sensitivity)
        if left < 0 and width == 1 and _holds_copy(vectors, position, leaving, first):
            gained, left = ZERO, base
        elif left < 0:
            gained, left = what_if.add_delicately(vectors, position, scratch, lost, first, width)
        # A model beyond the size limit is discarded, but must still be within the prior's table.
        ratings.rank[j] = min(base_rank + gained, evidence.max_rank)
        ratings.unexplained[j] = left
    evaluate(evidence, ratings, p + 1, NO)
    _add_priors(space, position, leaving, ratings.log_factor, scores)


@kernel
def _left(
    base: float, explained: float, pivot: float, slope: float, error: float, sensitivity: float
) -> float:
    """What an addition leaves of the `base` unexplained share, or -1 if it is delicate."""
    left = base - explained
    doubt = sensitivity * (abs(slope) * (2 + abs(slope))) + _LEAST_LEFT * base
    safe = (pivot > _LEAST_PIVOT * error) & (doubt < left + LEAST_UNEXPLAINED)
    return left if safe else -1.0


@kernel
def _holds_copy(vectors: Vectors, position: Position, leaving: int, column: int) -> bool:
    """Whether the base has an exact copy of the column, which is quicker to see than to fit."""
    found = False
    for place in range(position.state["size"]):
        member = position.members[place]
        same = vectors.original[vectors.starts[member]] == vectors.original[column]
        found |= same & (member != leaving)
    return found


@kernel
def _add_priors(
    space: ModelSpace, position: Position, leaving: int, log_factors: Floats, scores: Floats
) -> None:
    """Turn a turn's log Bayes factors into scores, and bar the models that are not allowed."""
    inside = position.inside
    members = position.members
    p = len(inside)
    size = ZERO
    log_odds = 0.0
    room = space.budget
    for place in range(position.state["size"]):
        if members[place] != leaving:
            size += 1
            log_odds += space.log_odds[members[place]]
            room -= space.costs[members[place]]
    larger = log_odds + space.by_size[size + 1]
    for j in range(p):
        score = log_factors[j] + larger + space.log_odds[j]
        scores[j] = score if space.costs[j] <= room else -np.inf
    scores[p] = log_factors[p] + log_odds + space.by_size[size]
    if leaving != NONE:
        inside[leaving] = 0
    stranded = False
    for j in range(p if len(space.needs) else 0):
        if not can_enter(space.need_starts, space.needs, inside, j):
            scores[j] = -np.inf
            stranded |= inside[j] > 0
    if leaving != NONE:
        inside[leaving] = 1
    # If a member needs the one who is leaving, that one's return is all that is allowed.
    for j in range(p + 1 if stranded else 0):
        scores[j] = scores[j] if j == leaving else -np.inf
    for place in range(position.state["size"]):
        member = members[place]
        if leaving == NONE:
            smaller = log_odds - space.log_odds[member] + space.by_size[size - 1]
            scores[member] = log_factors[member] + smaller
        elif member != leaving:
            scores[member] = -np.inf
    for place in range(size if leaving == NONE else 0):
        for i in range(space.need_starts[members[place]], space.need_starts[members[place] + 1]):
            scores[space.needs[i]] = -np.inf
