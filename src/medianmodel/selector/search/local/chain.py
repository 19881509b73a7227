"""A chain moves, scores the turns that its walker asks for, and lets the walker choose again.

The annealer and the sampler are the two walkers. They share one compiled loop, because the moves
and the scores take far longer to compile than their choices do.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from medianmodel.arrays import Floats, Ints
from medianmodel.selector.search.core.arithmetic import add_scaled, exp, pick
from medianmodel.selector.search.core.compiled import NO, ZERO, entry, kernel
from medianmodel.selector.search.core.evidence import Evidence
from medianmodel.selector.search.core.model_space import ModelSpace, can_enter
from medianmodel.selector.search.core.models import Model
from medianmodel.selector.search.core.problem import Problem
from medianmodel.selector.search.local.neighbourhood import (
    Neighbourhood,
    make_neighbourhood,
    score_turn,
)
from medianmodel.selector.search.local.position import NONE, Position, Vectors, make_position, move

TRACE = np.dtype(
    [
        ("dropped", np.int64),  # the proposal, with -1 for no predictor
        ("added", np.int64),
        ("accepted", np.bool_),
        ("size", np.int64),  # of the model after the step
        ("score", np.float64),
        ("best", np.float64),  # of the run so far
        ("scored", np.int64),  # how many models the step scored
    ],
    align=True,
)

WALKER = np.dtype(
    [
        ("annealing", np.bool_),
        ("length", np.int64),  # the steps to take
        ("step", np.int64),
        ("leaving", np.int64),  # in the next turn, or NONE
        # The annealer's:
        ("swaps", np.bool_),  # whether every member has a turn too
        ("greedy", np.bool_),
        ("record", np.float64),  # the best score so far
        # The sampler's:
        ("spacing", np.int64),  # of the visits whose model is kept as a draw
        ("wait", np.int64),  # the visits before the next of those
        ("draws", np.int64),
        ("written", np.int64),  # their members, in all
        ("noted", np.int64),  # how many members are in the notepad
        ("threshold", np.float64),  # that a jump's score must pass, or -inf
    ],
    align=True,
)

TEMPERING = 0.1
"""The share of a flip's rate that is tempered. The rest is Gibbs's, the other state's probability.

With more, the steps go on dropping strong predictors, which a sweep does to better purpose.
"""

EXPLORATION = 2.0
"""The rate of tempered flips spread evenly over the predictors, beside 2 for each likely one."""

SWEEP_RATE = 1.0
"""One for each round of flips, so that their share is small where the posterior is diffuse."""

JUMP_RATE = 0.1
"""A jump costs about as much as a sweep, and most are refused."""

_GAIN = 1e-10
"""A smaller rise in score is rounding."""


class Walker(NamedTuple):
    """What a walker is given, and what it writes. Each kind leaves the other's arrays empty."""

    own: Any
    """A `WALKER` record."""
    uniforms: Floats
    """Two for each step. The sampler needs more, to finish a sweep."""
    notepad: Ints
    """The annealer's best model, or the members that a sweep has to visit or a jump has left."""
    temperatures: Floats = np.empty(0)
    trace: NDArray[Any] = np.empty(0, TRACE)
    jumps: Ints = np.empty((0, 0), np.int64)
    """A row for each, with 1 for the predictors that it flips."""
    sums: Floats = np.empty((0, 0))
    """(2, p + 1): each predictor's sum and then the total weight, by flips and by sweeps."""
    drawn: Ints = np.empty(0, np.int64)
    """The draws' members, one draw after another."""
    draws: Floats = np.empty((0, 0))
    """Each draw's size, weight and log posterior."""


def make_walker(problem: Problem, uniforms: Floats, **settings: Any) -> Walker:
    """A walker with these fields of its record set."""
    own = np.zeros(1, WALKER)[0]
    for name, value in {
        "leaving": NONE,
        "record": -np.inf,
        "threshold": -np.inf,
        **settings,
    }.items():
        own[name] = value
    # A copy, since an array that a cluster delivers can be read-only, which would compile anew.
    return Walker(own, uniforms.copy(), np.full(problem.space.max_size + 1, NONE))


def walk(problem: Problem, vectors: Vectors, start: Model, walker: Walker) -> tuple[Model, Floats]:
    """Take the walker's steps from an allowed model.

    Returns:
        The model reached, and a row for each turn that was scored last.
    """
    position = make_position(problem, start)
    turns = 1 + walker.own["swaps"] * problem.space.max_size
    scores = np.empty((turns, problem.p + 1))
    weights = np.empty(turns * (problem.p + 1) + 1)
    work = make_neighbourhood(problem)
    _walk(vectors, problem.space, problem.evidence, position, work, walker, scores.ravel(), weights)
    return position.model(), scores[: 1 + position.state["size"]]


@entry
def _walk(
    vectors: Vectors,
    space: ModelSpace,
    evidence: Evidence,
    position: Position,
    work: Neighbourhood,
    walker: Walker,
    scores: Floats,
    weights: Floats,
) -> None:
    """`scores` gets the turns, one after another. `weights` has room for those and one more."""
    own = walker.own
    entries = len(position.inside) + 1
    going = True
    while going:
        move(vectors, position)
        turns = 1 + own["swaps"] * position.state["size"]
        for turn in range(turns):
            leaving = position.members[turn - 1] if turn else own["leaving"]
            score_turn(vectors, space, evidence, position, work, leaving, scores[turn * entries :])
            if turn:  # the model's own turn has these two already
                scores[turn * entries + leaving] = scores[turn * entries + entries - 1] = -np.inf
        # A sweep's base is no candidate, and may be far more probable than all that are.
        count = turns * entries - (own["leaving"] != NONE)
        top, total = _weigh(scores, count, min(entries, count) - 1, weights)
        if own["annealing"]:
            going = _anneal(walker, position, scores, weights, count, top, total)
        elif own["leaving"] == NONE:
            going = _visit(walker, space, position, scores, weights)
        else:
            base = math.exp(scores[count] - scores[top])
            _swap(walker, position, weights, total, base)


@kernel
def _weigh(scores: Floats, count: int, favoured: int, weights: Floats) -> tuple[int, float]:
    """Set the weights relative to the best score. Returns its place, and their total."""
    top = favoured
    peak = scores[top] + _GAIN
    for i in range(count):
        if scores[i] > peak:
            top = i
            peak = scores[i]
    total = 0.0
    for i in range(count):
        weights[i] = exp(scores[i] - peak)
        total += weights[i]
    return top, total


@kernel
def _anneal(
    walker: Walker,
    position: Position,
    scores: Floats,
    weights: Floats,
    count: int,
    top: int,
    total: float,
) -> bool:
    """Propose until a move is accepted. Returns False when the steps have run out."""
    own = walker.own
    state = position.state
    stay = len(position.inside)
    if own["step"] == own["length"]:
        return False
    if scores[top] > own["record"]:
        own["record"] = scores[top]
        dropped, walker.notepad[0] = _move_of(position, top)
        for i in range(len(walker.notepad) - 1):
            member = position.members[i]
            walker.notepad[i + 1] = member if i < state["size"] and member != dropped else NONE
    allowed = 0
    for i in range(count):
        allowed += scores[i] > -np.inf
    walker.trace[own["step"]]["scored"] = allowed
    while own["step"] < own["length"]:
        step = own["step"]
        own["step"] += 1
        number = (
            top if own["greedy"] else pick(weights, count, walker.uniforms[step, 0] * total, NO)
        )
        rise = scores[number] - scores[stay]
        accepted = (
            rise >= 0 or math.log(walker.uniforms[step, 1]) * walker.temperatures[step] < rise
        )
        dropped, added = _move_of(position, number)
        moved = accepted and number != stay
        row = walker.trace[step]
        row["dropped"] = dropped
        row["added"] = added
        row["accepted"] = accepted
        row["size"] = state["size"] + moved * ((added >= 0) - (dropped >= 0))
        row["score"] = scores[number if moved else stay]
        row["best"] = own["record"]
        if moved:
            state["dropped"] = dropped
            state["added"] = added
            return True
    return False


@kernel
def _move_of(position: Position, number: int) -> tuple[int, int]:
    """The predictors that are dropped and added by this entry of the turns."""
    p = len(position.inside)
    turn = number // (p + 1)
    j = number - turn * (p + 1)
    if turn:
        return position.members[turn - 1], j
    if j == p:
        return NONE, NONE
    return (j, NONE) if position.inside[j] else (NONE, j)


@kernel
def _visit(
    walker: Walker, space: ModelSpace, position: Position, scores: Floats, weights: Floats
) -> bool:
    """Count the time spent at this model, and then flip, sweep or jump, as their rates decide."""
    own = walker.own
    state = position.state
    inside = position.inside
    p = len(inside)
    refused = not scores[p] > own["threshold"]
    own["threshold"] = -np.inf
    if refused:
        _exchange(position, walker.notepad, own["noted"])
        return True
    if own["step"] >= own["length"]:
        return False
    first = walker.uniforms[own["step"], 0]
    second = walker.uniforms[own["step"], 1]
    own["step"] += 1

    # Each rate is multiplied by `here`, so that none overflows. The scores make room for them.
    score = scores[p]
    rates = scores
    here = weights[p]
    total = here * (SWEEP_RATE + JUMP_RATE * (len(walker.jumps) > 0))
    outside = here
    for j in range(p):
        there = weights[j]
        both = here + there + 1e-300
        included = here if inside[j] else there
        outside += 0.0 if inside[j] else there
        tempered = included + EXPLORATION / p * both
        rate = TEMPERING * tempered + (1 - TEMPERING) * here * there / both
        rates[j] = rate if scores[j] > -np.inf else 0.0
        total += rates[j]
    rates[p] = here * SWEEP_RATE
    weight = here / total
    by_flips = walker.sums[0]
    for j in range(p):
        by_flips[j] += weight * (here if inside[j] else weights[j]) / (here + weights[j] + 1e-300)
    by_flips[p] += weight
    own["wait"] -= 1
    if own["wait"] < 0:
        _keep_draw(walker, position, weight, score)

    number = pick(rates, p + 1, first * total, len(walker.jumps) > 0)
    if number < p:
        state["dropped"], state["added"] = _move_of(position, number)
    elif number == p:
        for place in range(state["size"]):
            weights[position.members[place]] = 0.0
            walker.notepad[place] = position.members[place]
        own["noted"] = state["size"]
        _continue_sweep(walker, weights, outside, second)
        walker.sums[1, p] += 1
    else:
        choice = second * len(walker.jumps)
        size = _landing(space, inside, walker.jumps[np.int64(choice)], walker.notepad)
        if size >= 0:
            own["threshold"] = score + math.log(choice % 1 + 1e-300)
            own["noted"] = _exchange(position, walker.notepad, size)
    return True


@kernel
def _swap(walker: Walker, position: Position, weights: Floats, total: float, base: float) -> None:
    """Put a predictor in the leaving member's place, in proportion to the `weights`."""
    own = walker.own
    step = own["step"]
    own["step"] += 1
    chosen = pick(weights, len(position.inside), walker.uniforms[step, 0] * total, NO)
    if chosen != own["leaving"]:
        position.state["dropped"] = own["leaving"]
        position.state["added"] = chosen
    _continue_sweep(walker, weights, total + base, walker.uniforms[step, 1])


@kernel
def _continue_sweep(walker: Walker, weights: Floats, total: float, uniform: float) -> None:
    """Add one base's part of the estimate, and choose the next member at random, if any is left."""
    own = walker.own
    add_scaled(walker.sums[1], 1 / total, weights, walker.sums.shape[1] - 1)
    own["leaving"] = NONE
    if own["noted"]:
        place = np.int64(uniform * own["noted"])
        own["noted"] -= 1
        own["leaving"] = walker.notepad[place]
        walker.notepad[place] = walker.notepad[own["noted"]]


@kernel
def _keep_draw(walker: Walker, position: Position, weight: float, score: float) -> None:
    """Write down the present model, with this visit's weight and its log posterior."""
    own = walker.own
    size = position.state["size"]
    for place in range(size):
        walker.drawn[own["written"] + place] = position.members[place]
    row = walker.draws[own["draws"]]
    row[0] = size
    row[1] = weight * own["spacing"]
    row[2] = score
    own["written"] += size
    own["draws"] += 1
    own["wait"] = own["spacing"] - 1


@kernel
def _landing(space: ModelSpace, inside: Ints, jump: Ints, members: Ints) -> int:
    """Write the members after a jump. Returns how many there are, or -1 if it is not allowed."""
    for j in range(len(inside)):
        inside[j] ^= jump[j]
    size = ZERO
    room = space.budget
    for j in range(len(inside)):
        if inside[j]:
            room -= space.costs[j]
            room = room if can_enter(space.need_starts, space.needs, inside, j) else NONE
            members[size] = j
            size += room >= 0
    for j in range(len(inside)):
        inside[j] ^= jump[j]
    return size if room >= 0 else NONE


@kernel
def _exchange(position: Position, others: Ints, size: int) -> int:
    """Go to the model of the first `size` of `others`, which get the present members instead."""
    members = position.members
    old_size: int = position.state["size"]
    for place in range(max(size, old_size)):
        members[place], others[place] = others[place], members[place]
    position.state["size"] = size
    position.state["afresh"] = True
    return old_size
