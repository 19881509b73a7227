"""How an enumeration will go: the order of the predictors, its block, and what it will cost.

Costs are nanoseconds on the processor that the speed page names. They come from the problem's
shape and from seeded trials, and never from a clock, so every machine makes the same choices.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from medianmodel.arrays import Ints
from medianmodel.rules import RANK_TOLERANCE
from medianmodel.selector.search.core.counting import Counting
from medianmodel.selector.search.core.leaders import make_leaders
from medianmodel.selector.search.core.models import Model
from medianmodel.selector.search.core.problem import Problem, inflation
from medianmodel.selector.search.exact import goals, walk
from medianmodel.selector.search.exact.block import NARROWEST, WIDEST, greatest_inflation
from medianmodel.selector.search.exact.goals import make_totals

LANE = 13
"""The cost of a model in a full block. A fixed g takes a little less, and a mixture more."""

QUICK = 3 * 2**29 * LANE
FEASIBLE = 3 * 2**39 * LANE
"""Enumerations that cost as much as 30 and 40 predictors do: seconds, and an hour or two."""

_BLOCK = 8000
_VISIT = 100
_ROW = 12
_ENTRY = 0.25
"""The costs of setting up a block, of one visit, of regressing a row, and of each entry of that."""

_MOST_FOR_BLOCKS = 200
"""With more predictors, an enumeration has so low a size limit that blocks hold few models."""

_TRIALS = 64
"""A block is tried on this many random models, to estimate within 1/8 how often it is safe."""

_TOO_FEW_TO_TRY = 2**16
"""So few models take less time than comparing plans would."""

MOST_LISTING_WORK = 10**7
"""Up to about 12 predictors, a fit of each model is quick enough, and much quicker to compile."""

_MOST_LISTED_BESIDE_VAST = 2**15
"""A list factorises a vast predictor once, where a walk would in each piece."""


class Plan(NamedTuple):
    """The last `width` predictors of `order` are the block."""

    order: Ints
    width: int
    model_count: int
    counted: bool
    """False if heredity is too tangled to count them all, and that is a lower bound."""
    cost: int
    listed: bool = False
    """Whether to fit each model from scratch, and not to walk."""


def plan_enumeration(problem: Problem, first: Model = ()) -> Plan:
    """The cheapest plan whose order starts with the predictors `first`."""
    counting = Counting(problem.space)
    count = counting.count(range(problem.p), problem.space.budget)
    if count * LANE > FEASIBLE or not counting.exact:
        return Plan(np.arange(problem.p), 0, count, counting.exact, max(count * LANE, FEASIBLE + 1))
    vast = int(problem.widths[problem.vast].sum())
    row_length = len(problem.response) + len(problem.carried.base)
    work = count * (max(problem.free_rank - vast, 0) + 1) ** 2 * row_length
    if work <= MOST_LISTING_WORK or (vast and count <= _MOST_LISTED_BESIDE_VAST and work <= QUICK):
        return Plan(
            _order(problem, first, np.empty(0, np.int64)), 0, count, True, work, listed=True
        )
    choices, may_fail = _blocks(problem, first)
    plans = []
    for block in choices if count > _TOO_FEW_TO_TRY else choices[:1]:
        order = _order(problem, first, block)
        cost = count * _VISIT
        if count > _TOO_FEW_TO_TRY or problem.widths.sum() > problem.p:
            cost = int(_cost(problem.restricted_to(order), len(block), count, may_fail))
        plans.append(Plan(order, len(block), count, True, cost))
    return min(plans, key=lambda plan: plan.cost)


def _blocks(problem: Problem, first: Model) -> tuple[list[Ints], bool]:
    """The blocks to choose from, and whether one could ever prove unsafe to use.

    A block takes the single columns that are least explained by the others and the response. Those
    that are wholly explained may still serve, if it takes many of the others to explain them.
    """
    eligible = problem.widths == 1
    eligible[[*first, *problem.space.needs]] = False
    if eligible.sum() < NARROWEST or problem.p > _MOST_FOR_BLOCKS or problem.space.max_size < 3:
        return [np.empty(0, np.int64)], False
    vectors = np.vstack([problem.columns, problem.response])
    inflations = inflation(vectors)
    by_predictor = inflations[problem.starts[:-1]]
    ranked = np.argsort(by_predictor, kind="stable")
    block = ranked[eligible[ranked]][:WIDEST]
    if len(vectors) > vectors.shape[1]:  # in a wide table every column is explained
        return [block], True
    independent = block[by_predictor[block] < RANK_TOLERANCE**-2]
    choices = [independent if len(independent) >= NARROWEST else independent[:0], block]
    relative = inflations * (vectors**2).sum(axis=1)
    may_fail = relative.max() > greatest_inflation(problem.evidence.n)
    return choices if len(independent) < len(block) else choices[:1], bool(may_fail)


def _order(problem: Problem, first: Model, block: Ints) -> Ints:
    """Each predictor follows its needs. Wide ones come early, where they are added least often."""
    stage = np.ones(problem.p)
    stage[list(first)] = 0
    stage[block] = 2
    return np.lexsort([-problem.widths, np.diff(problem.space.need_starts), stage])


def _cost(problem: Problem, width: int, count: int, may_fail: bool) -> float:
    """The cost of a problem whose predictors are already in order."""
    counting = Counting(problem.space)
    budget = problem.space.budget
    head = problem.p - width
    head_count = counting.count(range(head), budget)
    head_cost = _cost_one_by_one(problem, counting, head)
    whole_cost = _cost_one_by_one(problem, counting, problem.p)
    if not width:
        return whole_cost
    # Only a model with room for three more predictors gets a block.
    by_cost = counting.sums(range(head)).items()
    roomy = {budget - cost: models for (_, cost), models in by_cost if cost <= budget - 3}
    tail = range(head, problem.p)
    covered = sum(
        models * (counting.count(tail, room, range(head)) - 1) for room, models in roomy.items()
    )
    share_covered = min(covered / max(count - head_count, 1), 1)
    slots = len(problem.carried.base) + problem.free_rank / 2
    blocks_cost = sum(roomy.values()) * (_BLOCK + LANE * 2**width + slots * width**2 / 2)
    usable = _share_usable(problem, width) if may_fail and blocks_cost < FEASIBLE else 1.0
    alone_cost = (whole_cost - head_cost) * (1 - usable * share_covered)
    return float(head_cost + min(usable * blocks_cost, whole_cost) + alone_cost)


def _cost_one_by_one(problem: Problem, counting: Counting, stop: int) -> float:
    """The cost of visiting each model of the first `stop` predictors alone.

    The models are grouped by their last predictor, more finely where there are more of them.
    """
    budget = problem.space.budget
    slots = len(problem.carried.base) + problem.free_rank / 2
    row_cost = _ROW + _ENTRY * (2 * len(problem.response) + slots)
    cuts = np.unique(stop + 1 - np.geomspace(1, stop + 1, 24).round()).astype(int).tolist()
    models = {cut: counting.count(range(cut), budget) for cut in cuts}
    parents = {cut: counting.count(range(cut), budget - 1) for cut in cuts}
    cost = float(_VISIT)
    for low, high in pairwise(cuts):
        last = (low + high) // 2
        width = int(problem.widths[last])
        later = len(problem.columns) - int(problem.starts[last + 1])
        rows_within = width * (width + 4) / 2
        cost += (models[high] - models[low]) * (_VISIT + 2 * slots + rows_within * row_cost)
        cost += (parents[high] - parents[low]) * width * later * row_cost
    return cost


def _share_usable(problem: Problem, width: int) -> float:
    """The share of some random models whose block is safe to use."""
    rng = np.random.default_rng(0)
    setup = walk.make_setup(problem, width)
    head = problem.p - width
    space = problem.space
    usable = 0
    for _ in range(_TRIALS):
        size = min(rng.binomial(head, 0.5), space.max_size - 3)
        model = space.with_needs(rng.choice(head, size, replace=False).tolist())
        while space.cost_of(model) > space.budget - 3:
            model = model[:-1]
        piece = walk.Piece(model, head, problem.p)
        leaders = make_leaders(1, space.max_size)
        totals = make_totals(problem)
        visits = walk.walk(problem, setup, piece, goals.SUM, totals, leaders, goals.no_drawing())
        usable += visits == 1
    return usable / _TRIALS
