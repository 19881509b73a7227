"""Scores every model one flip or one swap from a position, by updates and not by refits.

Move j < p flips predictor j, move p stays, and move p + 1 + i·p + j swaps member i for j.
"""

import math
from typing import NamedTuple

import numpy as np

from medianmodel.arrays import Floats, Ints
from medianmodel.search.core.arithmetic import dot, log
from medianmodel.search.core.compiled import ZERO, entry, kernel
from medianmodel.search.core.evidence import (
    LEAST_UNEXPLAINED,
    Evidence,
    Ratings,
    evaluate,
    make_ratings,
)
from medianmodel.search.core.model_space import ModelSpace, can_enter
from medianmodel.search.core.models import Model
from medianmodel.search.core.problem import AVERAGE, RESPONSE, Problem, Target, risk
from medianmodel.search.local import what_if
from medianmodel.search.local.position import (
    Position,
    Residuals,
    Vectors,
    add_products,
    combine,
    copy_residuals,
    make_position,
    move,
)
from medianmodel.search.local.what_if import Scratch

SHARPNESS = 20.0
"""In a search by risk, a model scores -SHARPNESS · log(risk)."""

ACCURACY = 1e-6
"""A move is delicate if rounding could change its log Bayes factor by more than this."""

NONE = ZERO - 1
"""In place of a predictor to drop or add."""


class Rules(NamedTuple):
    """How the moves are scored."""

    swaps: bool
    by_risk: bool
    target: Target
    space: ModelSpace
    evidence: Evidence


class Neighbourhood(NamedTuple):
    """One entry for each move, and the space to work them out in."""

    scores: Floats
    """The log posterior, or the score by risk. A move that is not allowed scores -inf."""
    ratings: Ratings
    missed: Floats
    """The response's residual times the average."""
    without_member: Residuals
    scratch: Scratch


class Chain(NamedTuple):
    """All that a walker over models needs."""

    vectors: Vectors
    rules: Rules
    position: Position
    neighbourhood: Neighbourhood


def make_chain(
    problem: Problem, vectors: Vectors, model: Model, swaps: bool, by_risk: bool = False
) -> Chain:
    """A chain at an allowed model. Memory is touched only as the model grows."""
    space = problem.space
    rules = Rules(bool(swaps), by_risk, problem.target, space, problem.evidence)
    moves = 1 + problem.p * (1 + swaps * space.max_size)
    neighbourhood = Neighbourhood(
        scores=np.empty(moves),
        ratings=make_ratings(moves),
        missed=np.empty(moves),
        without_member=Residuals(*np.empty((3, len(problem.columns)))),
        scratch=what_if.make_scratch(problem),
    )
    return Chain(vectors, rules, make_position(problem, model), neighbourhood)


def neighbours(
    problem: Problem, vectors: Vectors, model: Model, swaps: bool, within: float = np.inf
) -> list[Model]:
    """The allowed models one move away whose log posterior is `within` so much of the model's."""
    chain = make_chain(problem, vectors, model, swaps)
    scores = chain.neighbourhood.scores[: advance(chain, NONE, NONE, True)]
    p = problem.p
    changes = [
        {number} if number < p else {model[(number - p - 1) // p], (number - p - 1) % p}
        for number in np.flatnonzero(np.abs(scores - scores[p]) < within).tolist()
        if number != p
    ]
    return [tuple(sorted(change.symmetric_difference(model))) for change in changes]


@kernel
def move_of(members: Ints, inside: Ints, number: int) -> tuple[int, int]:
    """The predictors that a move drops and adds."""
    p = len(inside)
    if number > p:
        return members[(number - p - 1) // p], (number - p - 1) % p
    if number == p:
        return NONE, NONE
    return (number, NONE) if inside[number] else (NONE, number)


@entry
def advance(chain: Chain, dropped: int, added: int, afresh: bool) -> int:
    """Make a move, score the moves from there, and return how many of those there are."""
    vectors, rules, position, neighbourhood = chain
    move(vectors, position, dropped, added, afresh)
    _, ratings, missed, without_member, scratch = neighbourhood
    state = position.state
    p = len(position.inside)
    r = len(position.unfitted)
    size = state["size"]
    rank = state["rank"]
    ratings.rank[p] = rank
    ratings.unexplained[p] = dot(position.unfitted, position.unfitted, r)
    missed[p] = dot(position.unfitted, vectors.stacked[AVERAGE], r)
    duals = scratch.duals
    state["inflation"] = what_if.measure_duals(position, duals)
    # Each member has a turn, for its flip and its swaps. The last turn is for the additions.
    for place in range(size + 1):
        base = p
        lost = ZERO
        if place < size:
            base = position.members[place]
            first = vectors.starts[base]
            if not (rules.swaps or state["skipped"]) and vectors.starts[base + 1] == first + 1:
                slot = position.slot_of[first]
                ratio = duals.with_response[slot] / duals.with_itself[slot]
                ratings.rank[base] = ratings.rank[p] - 1
                rise = ratio * duals.with_response[slot]
                ratings.unexplained[base] = ratings.unexplained[p] + rise
                missed[base] = missed[p] + ratio * duals.with_average[slot]
                continue
            lost = what_if.find_lost(vectors, position, scratch, base)
            ratings.rank[base] = ratings.rank[p] - lost
            ratings.unexplained[base] = ratings.unexplained[p]
            missed[base] = missed[p]
            for d in range(lost):
                response = what_if.along(scratch.lost[d], position.coordinates, RESPONSE, rank)
                average = what_if.along(scratch.lost[d], position.coordinates, AVERAGE, rank)
                ratings.unexplained[base] += response * response
                missed[base] += response * average
            if not rules.swaps:
                continue
            copy_residuals(without_member, position.residuals)
            for d in range(lost):
                freed = scratch.lost_coordinates[d]
                combine(freed, scratch.lost[d], position.coordinates, rank, len(freed))
                add_products(without_member, 1.0, freed)
        residuals = without_member if place < size else position.residuals
        offset = p + 1 + place * p if place < size else ZERO
        _fit_additions(chain, residuals, base, lost, offset)
    count = p + 1 + (size * p if rules.swaps else 0)
    evaluate(rules.evidence, ratings, count)
    _score(rules, position, neighbourhood, count)
    _bar_by_cost(rules.space, position, neighbourhood.scores, rules.swaps)
    _bar_by_heredity(rules.space, position, neighbourhood.scores, rules.swaps)
    return int(count)


@kernel
def _fit_additions(chain: Chain, residuals: Residuals, base: int, lost: int, offset: int) -> None:
    """Fit each outsider's entry into the model of move `base`, as the moves from `offset` on."""
    vectors, rules, position, neighbourhood = chain
    _, ratings, all_missed, _, scratch = neighbourhood
    base_rank = ratings.rank[base]
    base_unexplained = ratings.unexplained[base]
    base_missed = all_missed[base]
    rank = ratings.rank[offset:]
    unexplained = ratings.unexplained[offset:]
    missed = all_missed[offset:]
    # The products' rounding errors add up like the steps of a random walk.
    error = 1e-15 * math.sqrt(position.state["wear"] + position.state["inflation"])
    sensitivity = error * rules.evidence.density.n / ACCURACY
    for j in range(len(position.inside)):
        first = vectors.starts[j]
        width = vectors.starts[j + 1] - first
        if position.inside[j]:
            if offset:
                rank[j] = base_rank
                unexplained[j] = base_unexplained
                missed[j] = base_missed
            continue
        if width == 1:
            column = np.uint64(first)
            pivot = residuals.with_itself[column]
            slope = residuals.with_response[column] / pivot
            explained = slope * residuals.with_response[column]
            recovered = slope * residuals.with_average[column]
        else:
            for a in range(width):
                scratch.products[a, width] = residuals.with_response[first + a]
                scratch.products[a, width + 1] = residuals.with_average[first + a]
            explained, recovered, pivot, slope = what_if.add_group(
                vectors, position, scratch, lost, first, width
            )
        gained = width
        left = base_unexplained - explained
        still_missed = base_missed - recovered
        doubt = sensitivity * (abs(slope) * (2 + abs(slope))) + 1e-7 * base_unexplained
        if not (pivot > 1e5 * error and doubt < left + LEAST_UNEXPLAINED):
            gained, left, still_missed = what_if.add_delicately(
                vectors, position, scratch, lost, first, width
            )
        # A model beyond the size limit is discarded, but must still be within the prior's table.
        within_table = base_rank + gained <= rules.evidence.max_rank
        rank[j] = base_rank + gained if within_table else base_rank
        unexplained[j] = left
        missed[j] = still_missed


@kernel
def _score(rules: Rules, position: Position, neighbourhood: Neighbourhood, count: int) -> None:
    """Turn the ratings into scores, and bar the moves that are impossible or too large."""
    scores, ratings, missed, _, _ = neighbourhood
    space = rules.space
    inside = position.inside
    p = len(inside)
    size = position.state["size"]
    values = ratings.log_factor
    smaller = same = 0.0
    larger = 0.0 if size < space.max_size else -np.inf
    prior_share = 0.0 if rules.by_risk else 1.0
    if rules.by_risk:
        for i in range(count):
            value = risk(ratings.unexplained[i], missed[i], ratings.shrinkage[i], rules.target)
            values[i] = -SHARPNESS * log(value if value > 1e-15 else 1e-15)
    else:
        log_odds = 0.0
        for place in range(size):
            log_odds += space.log_odds[position.members[place]]
        smaller = log_odds + space.by_size[size - 1]
        same = log_odds + space.by_size[size]
        larger = log_odds + space.by_size[size + 1]
    for j in range(p):
        own = prior_share * space.log_odds[j]
        scores[j] = values[j] + (smaller - own if inside[j] else larger + own)
    scores[p] = values[p] + same
    for place in range(size if rules.swaps else 0):
        swap_scores = scores[p + 1 + place * p :]
        swap_values = values[p + 1 + place * p :]
        without = same - prior_share * space.log_odds[position.members[place]]
        for j in range(p):
            score = swap_values[j] + without + prior_share * space.log_odds[j]
            swap_scores[j] = -np.inf if inside[j] else score


@kernel
def _bar_by_cost(space: ModelSpace, position: Position, scores: Floats, swaps: bool) -> None:
    p = len(position.inside)
    size = position.state["size"]
    room = space.budget
    for place in range(size):
        room -= space.costs[position.members[place]]
    for place in range(size + 1 if len(position.slot_of) > p else 0):
        if place == size or swaps:
            freed = space.costs[position.members[place]] if place < size else 0
            for j in range(p):
                if space.costs[j] > room + freed and not position.inside[j]:
                    scores[j if place == size else p + 1 + place * p + j] = -np.inf


@kernel
def _bar_by_heredity(space: ModelSpace, position: Position, scores: Floats, swaps: bool) -> None:
    """No move may add a predictor without its needs, or drop one that a member needs."""
    inside = position.inside
    p = len(inside)
    for place in range(position.state["size"] + 1 if len(space.needs) else 0):
        flips = place == position.state["size"]
        if not (flips or swaps):
            continue
        moves = scores[0 if flips else p + 1 + place * p :]
        leaving = position.members[place]
        if not flips:
            inside[leaving] = 0
        stranded = False
        for j in range(p):
            if not can_enter(space.need_starts, space.needs, inside, j):
                moves[j] = -np.inf
                stranded |= inside[j] > 0
        if not flips:
            inside[leaving] = 1
        for j in range(p if stranded else 0):
            moves[j] = -np.inf
    for place in range(position.state["size"]):
        member = position.members[place]
        for i in range(space.need_starts[member], space.need_starts[member + 1]):
            scores[space.needs[i]] = -np.inf
