"""Depth-first enumeration of one piece of the model space, with one Gram-Schmidt step a model.

The models form a tree in which a model's children add one later predictor.
So each predictor must come after all that it needs.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from medianmodel.arrays import Bools, Floats, Ints
from medianmodel.selector.search.core.arithmetic import copy, dot
from medianmodel.selector.search.core.compiled import entry, kernel
from medianmodel.selector.search.core.evidence import Evidence, evaluate
from medianmodel.selector.search.core.leaders import Leaders
from medianmodel.selector.search.core.model_space import ModelSpace, can_enter
from medianmodel.selector.search.core.models import Event, Model
from medianmodel.selector.search.core.problem import AVERAGE, RESPONSE, Problem, Target
from medianmodel.selector.search.core.tableau import first_tableau, include
from medianmodel.selector.search.exact import block as blocks
from medianmodel.selector.search.exact import goals
from medianmodel.selector.search.exact.block import LANE_SIZES, Block
from medianmodel.selector.search.exact.goals import (
    DRAW,
    RISK,
    SUM,
    Drawing,
    Totals,
    Watched,
    raise_peak,
)

MOST_BARRED = 5
"""A block is not worth scoring when heredity bars more of its predictors than this."""


class Piece(NamedTuple):
    """The descendants of `prefix` whose next predictor is in start:stop, and itself if stop = p."""

    prefix: Model
    start: int
    stop: int


class Setup(NamedTuple):
    """What all the walks over one problem share. The last `width` predictors are the block."""

    root: Floats
    """The tableau of the smallest model."""
    starts: Ints
    r: int
    width: int
    lane_priors: Floats
    """[size of lane 0, lane]: the log prior, but for the log odds of those outside the block."""
    most_inflation: float
    target: Target
    watched: Watched


class Stack(NamedTuple):
    """The models from the root to the current one. Entry i belongs to the one of size i."""

    tableaux: Floats
    diagonals: Floats
    slots: Ints
    members: Ints
    rooms: Ints
    """What is left of the budget."""
    stops: Ints
    """Where its children end."""
    owners: Ints
    """The column behind each slot of the current model. The carried terms count up to -1."""
    inside: Ints
    """(p,): 1 for a member of the current model."""


def make_setup(problem: Problem, width: int, events: Sequence[Event] = ()) -> Setup:
    """Prepare to walk, with the last `width` predictors as the block."""
    tableau = first_tableau(problem)
    spare = problem.free_rank
    space = problem.space
    sizes = np.arange(space.max_size + 1)[:, None] + LANE_SIZES[: 2**width]
    return Setup(
        root=np.hstack([tableau, np.zeros((len(tableau), spare + 1))]),
        starts=problem.starts,
        r=len(problem.response),
        width=width,
        lane_priors=space.by_size[sizes] + blocks.by_lane(space.log_odds[problem.p - width :]),
        most_inflation=blocks.greatest_inflation(problem.evidence.n),
        target=problem.target,
        watched=goals.watch(events),
    )


def walk(
    problem: Problem,
    setup: Setup,
    piece: Piece,
    goal: int,
    totals: Totals,
    leaders: Leaders,
    drawing: Drawing,
) -> int:
    """Score a piece's models, and update `totals`, `leaders` or `drawing` as the goal requires.

    Returns the number of visits, in which a whole block counts as one.
    """
    depth = problem.space.max_size + 1
    carried = len(problem.carried.base)
    stack = Stack(
        tableaux=np.empty((depth, *setup.root.shape)),
        diagonals=np.zeros((depth, carried + problem.free_rank)),
        slots=np.full(depth, carried),
        members=np.zeros(depth + setup.width, np.int64),
        rooms=np.full(depth, problem.space.budget),
        stops=np.zeros(depth, np.int64),
        owners=np.arange(-carried, problem.free_rank),
        inside=np.zeros(problem.p, np.int64),
    )
    stack.members[: len(piece.prefix)] = piece.prefix
    block = blocks.make_block(setup.width)
    span = (len(piece.prefix), int(piece.start), int(piece.stop))
    space = problem.space
    return _walk(setup, space, problem.evidence, stack, block, span, goal, totals, leaders, drawing)


@entry
def _walk(
    setup: Setup,
    space: ModelSpace,
    evidence: Evidence,
    stack: Stack,
    block: Block,
    span: tuple[int, int, int],
    goal: int,
    totals: Totals,
    leaders: Leaders,
    drawing: Drawing,
) -> int:
    """Depth-first search: go down to a piece's prefix, and score each model below it once.

    Args:
        setup: The problem's tableau, and what else never changes.
        space: Which models are allowed, and their prior.
        evidence: The prior on the coefficients.
        stack: Scratch, whose `members` start with the prefix.
        block: Scratch for the lanes.
        span: The length of the prefix, and the piece's `start` and `stop`.
        goal: `SUM`, `RISK` or `DRAW`. One kernel serves all three, so that it compiles once.
        totals: Added to, if the goal is `SUM`.
        leaders: The best models, by probability under `SUM` and by risk under `RISK`.
        drawing: Filled, if the goal is `DRAW`.
    """
    base, start, stop = span
    inside = stack.inside
    p = len(inside)
    keys = block.ratings.log_factor
    size = visits = 0
    candidate = start
    arrived = True
    while True:
        tableau = stack.tableaux[size] if size else setup.root
        if arrived and size == base:
            candidate = start
        if size < base:
            candidate = stack.members[size]
        elif arrived and size == base and stop < p:
            stack.stops[size] = stop
        elif (
            arrived and goal == RISK and goals.is_hopeless(tableau, setup.r, setup.target, leaders)
        ):
            stack.stops[size] = 0
        elif arrived:
            visits += 1
            rows = tableau[RESPONSE - block.width :]
            first_in_block = p - block.width
            barred = _barred(space, inside, block.width)
            room = stack.rooms[size]
            whole = _fit_lanes(setup, block, rows, candidate, room, barred, goal)
            stack.stops[size] = first_in_block if whole else p
            count = 1 << block.width if whole else 1
            rank = stack.slots[size] - stack.slots[0]
            for lane in range(count):
                block.ratings.rank[lane] = np.int32(rank + LANE_SIZES[lane])
            evaluate(evidence, block.ratings, count, True)
            if goal == RISK:
                goals.key_by_risk(block, count, setup.target)
            else:
                priors = setup.lane_priors[size]
                goals.key_by_posterior(keys, count, priors, space.log_odds, stack.members, size)
            if barred or room < block.width:  # some lanes break heredity or the size limit
                for lane in range(count):
                    allowed = (lane & barred == 0) & (LANE_SIZES[lane] <= room)
                    keys[lane] = keys[lane] if allowed else -np.inf
            if goal == DRAW:
                goals.draw(drawing, keys, count, stack.members, size, first_in_block)
            else:
                best = goals.offer(leaders, keys, count, stack.members, size, first_in_block)
            if goal == SUM:
                raise_peak(totals.peak, totals.everything, best)
                noise, distance = blocks.weigh(block, keys, count, evidence.density, totals.peak[0])
                totals.noise[0] += noise
                totals.distance[0] += distance
                in_lanes = first_in_block if whole else p
                goals.add_events(
                    setup.watched, block.weight, count, inside, in_lanes, totals.events
                )
                _add_to_totals(totals, block, whole, rows, setup.r, stack, size)

        stop_here = stack.stops[size] if size < space.max_size else 0
        while size >= base and candidate < stop_here:
            affordable = space.costs[candidate] <= stack.rooms[size]
            if affordable and can_enter(space.need_starts, space.needs, inside, candidate):
                break
            candidate += 1
        arrived = size < base or candidate < stop_here
        if arrived:
            _descend(tableau, setup.starts, setup.r, stack, size, candidate, totals.doubt)
            stack.rooms[size + 1] = stack.rooms[size] - space.costs[candidate]
            size += 1
        elif size == base:
            return visits
        else:
            size -= 1
            candidate = stack.members[size]
            stack.inside[candidate] = 0
        candidate += 1


@kernel
def _barred(space: ModelSpace, inside: Ints, width: int) -> int:
    """The bits of the block's predictors whose needs are not met."""
    barred = 0
    if not len(space.needs):
        return barred
    for d in range(width):
        if not can_enter(space.need_starts, space.needs, inside, len(inside) - width + d):
            barred |= 1 << d
    return barred


@kernel
def _fit_lanes(
    setup: Setup, block: Block, rows: Floats, candidate: int, room: int, barred: int, goal: int
) -> bool:
    """Fit the whole block if that is worthwhile and safe, and otherwise lane 0 alone."""
    width = block.width
    untouched = candidate < len(setup.starts) - width
    worthwhile = width > 0 and untouched and room >= 3 and LANE_SIZES[barred] <= MOST_BARRED
    if worthwhile and blocks.load(
        block.products, block.inverse, rows, setup.r, setup.most_inflation
    ):
        blocks.expand(block.products, width, width + 1 + (goal == RISK))
        return True
    block.products[width, width, 0] = dot(rows[RESPONSE], rows[RESPONSE], setup.r)
    block.products[width, width + 1, 0] = dot(rows[RESPONSE], rows[AVERAGE], setup.r)
    return False


@kernel
def _descend(
    tableau: Floats, starts: Ints, r: int, stack: Stack, size: int, predictor: int, doubt: Bools
) -> None:
    """Add a predictor to the model of this size, whose tableau is given."""
    first = starts[predictor]
    last = starts[predictor + 1]
    # A model at the size limit has no children, so needs only the last two rows.
    rest = last if size + 2 < len(stack.slots) else starts[-1]
    slots = stack.slots[size]
    diagonal = stack.diagonals[size + 1]
    copy(diagonal, stack.diagonals[size], slots)
    child = stack.tableaux[size + 1]
    rows = (first, last, rest)
    carried = stack.slots[0]
    slots = include(tableau, child, diagonal, stack.owners, doubt, rows, r, carried, slots)
    stack.slots[size + 1] = slots
    stack.members[size] = predictor
    stack.inside[predictor] = 1


@kernel
def _add_to_totals(
    totals: Totals, block: Block, whole: bool, rows: Floats, r: int, stack: Stack, size: int
) -> None:
    """Add the weighed lanes: all of them, or lane 0 alone."""
    width = block.width
    moments = block.moments
    if whole:
        blocks.add_sizes(block.weight, block.by_size, width, totals.sizes[size:])
        blocks.fold(
            block.products, moments, block.weight, block.variance_scale, totals.inclusion[-width:]
        )
        for d in range(width):
            totals.first[d - width] -= moments[d, width + 1, 0]
            totals.second[d - width] += moments[d, d, 0]
    else:
        totals.sizes[size] += block.weight[0]
    start = 0 if whole else width
    blocks.gather(moments, block.folded, start)
    for slot in range(stack.slots[size]):
        first, second = blocks.slot_moments(block.folded, rows, r + slot, start)
        term = stack.slots[0] + stack.owners[slot]
        totals.first[term] += first
        totals.second[term] += second + block.variance_scale[0] * stack.diagonals[size, slot]
    for i in range(size):
        totals.inclusion[stack.members[i]] += block.weight[0]
