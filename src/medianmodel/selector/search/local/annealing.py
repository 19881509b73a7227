"""Simulated annealing over models, with informed proposals (Maity and Basu, 2023).

A model's neighbourhood holds the model itself and all that are one flip or one swap away. At each
step, a neighbour j of model i is proposed in proportion to its posterior probability π_j, and is
accepted with probability min(1, (π_j / π_i)^(1/T)) at temperature T. The answer is the best model
that was scored, whether or not it was visited.
"""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from medianmodel.arrays import Floats, Ints
from medianmodel.selector.search.core.arithmetic import copy, pick
from medianmodel.selector.search.core.compiled import entry, kernel
from medianmodel.selector.search.core.models import Model
from medianmodel.selector.search.core.problem import Problem
from medianmodel.selector.search.local.chain import (
    Flip,
    Score,
    Search,
    exponentiate,
    model_of,
    move_to,
    run_chain,
)
from medianmodel.selector.search.local.current_model import NONE
from medianmodel.selector.search.local.gram import Gram
from medianmodel.selector.search.local.neighbourhood import Chain

HOT = 10.0
COOLING = 0.01
"""The default first temperature, and the last as a share of it."""

TRACE = np.dtype(
    [
        ("dropped", np.int64),  # by the proposal, or NONE
        ("added", np.int64),
        ("accepted", np.bool_),
        ("size", np.int64),  # of the model after the step
        ("score", np.float64),
        ("best", np.float64),  # of the run so far
        ("scored", np.int64),  # how many models the step scored
    ],
    align=True,
)

_LEAST_RISE = 1e-10
"""A smaller rise in the log posterior is rounding error."""


class Moves(NamedTuple):
    """How a run moves. A `greedy` one always takes the best move."""

    swaps: bool = True
    greedy: bool = False


def default_effort(problem: Problem) -> tuple[int, int]:
    """The numbers of runs and of steps. Large problems get fewer, because each step costs more."""
    total = 1e10 / _work(problem)
    runs = int(np.clip(total // 2000 * 2, 6, 30))
    return runs, int(np.clip(total // runs, 300, 1000))


def cooling(steps: int, first: float = HOT) -> Floats:
    """The default geometric schedule."""
    return first * np.geomspace(1, COOLING, steps)


def anneal(
    search: Search,
    starts: Sequence[Model],
    temperatures: Floats,
    moves: Moves,
) -> tuple[list[Model], NDArray[Any]]:
    """Make one run from each start, with a step at each temperature.

    Returns:
        Models among which is the best of each run, and a `TRACE` record for each run and step.
    """
    problem, gram, rng, workers = search
    current = list(starts)
    trace = np.empty((len(starts), len(temperatures)), TRACE)
    uniforms = rng.random((*trace.shape, 2))
    models = []
    # Runs advance in stretches that are short enough to interrupt.
    length = max(10**8 // _work(problem), 20)
    with workers.bar("Annealing", trace.size, "steps") as bar:
        for first in range(0, len(temperatures), length):
            span = slice(first, first + length)
            work = partial(_run, problem, gram, moves, temperatures[span])
            jobs = zip(list(current), uniforms[:, span], strict=True)
            for run, (reached, best, part, _) in enumerate(workers.in_order(work, jobs)):
                current[run] = reached
                models.append(best)
                trace[run, span] = part
                bar.update(len(part))
    trace["best"] = np.maximum.accumulate(trace["best"], axis=1)
    return models, trace


def neighbour_rises(problem: Problem, gram: Gram, model: Model, swaps: bool) -> Floats:
    """The rise in the log posterior that each move would give, or -inf if it is not allowed.

    Entry [0, j] flips predictor j. With `swaps`, entry [1 + i, j] puts it in the place of member i.
    """
    *_, scores = _run(problem, gram, Moves(swaps), np.zeros(1), (model, np.ones((1, 2))))
    return np.asarray(scores[:, :-1] - scores[0, -1])


def tied_neighbours(problem: Problem, gram: Gram, model: Model, margin: float) -> list[Model]:
    """The models one flip or swap away whose log posterior is within the margin of the model's."""
    tied = np.argwhere(np.abs(neighbour_rises(problem, gram, model, swaps=True)) < margin)
    return [tuple(sorted({j, *model[row - 1 : row]} ^ set(model))) for row, j in tied.tolist()]


def _work(problem: Problem) -> int:
    """A measure of the cost of a step. A group costs as the square of its width."""
    return int(((problem.widths**2).sum() + 2) * len(problem.response))


def _run(
    problem: Problem, gram: Gram, moves: Moves, temperatures: Floats, job: tuple[Model, Floats]
) -> tuple[Model, Model, NDArray[Any], Floats]:
    """Anneal from the job's model, with its uniform numbers.

    Returns:
        The model reached, the best one scored and the trace. Last come the scores of the last
        neighbourhood, with as many rows as the start's has.
    """
    start, uniforms = job
    trace = np.zeros(len(temperatures), TRACE)
    best = np.empty(problem.p, np.int64)
    scores = np.empty((1 + problem.space.max_size if moves.swaps else 1, problem.p + 1))
    # Copies are writable, whatever a cluster has delivered.
    given = (moves, temperatures.copy(), uniforms.copy())
    written = (trace, best, scores.ravel(), np.empty(scores.size))
    reached = run_chain(_anneal, problem, gram, start, *given, *written)
    return reached, model_of(best), trace, scores[: 1 + len(start)]


@entry
def _anneal(
    flip: Flip,
    score: Score,
    chain: Chain,
    start: Ints,
    moves: Moves,
    temperatures: Floats,
    uniforms: Floats,
    trace: NDArray[Any],
    best: Ints,
    scores: Floats,
    weights: Floats,
) -> None:
    """Simulated annealing from one start. Each step takes a temperature and two uniform numbers.

    It fills in the `trace`, and the indicators of the `best` model scored. The neighbourhood's
    `scores` are the p + 1 of the flips, and then those of each member's swaps.
    """
    current = chain.current
    p = len(start)
    move_to(flip, chain.gram, current, start)
    best_score = -np.inf
    step = 0
    while step < len(trace):
        # Score the neighbourhood. Entry p is the current model.
        count = p + 1
        score(chain, NONE, scores)
        if moves.swaps:
            for place in range(current.state["size"]):
                member = current.members[place]
                score(chain, member, scores[count:])
                scores[count + member] = scores[count + p] = -np.inf  # both are among the flips
                count += p + 1
        allowed = 0
        for i in range(count):
            allowed += scores[i] > -np.inf
        trace[step]["scored"] = allowed
        top, total = exponentiate(scores, count, weights)
        if scores[top] < scores[p] + _LEAST_RISE:
            top = p
        if scores[top] > best_score:
            best_score = scores[top]
            copy(best, current.inside, p)
            for j in _move_of(top, current.members, current.inside):
                if j != NONE:
                    best[j] ^= 1

        # Propose neighbours until one is accepted that is not the current model.
        moved = False
        while step < len(trace) and not moved:
            proposal = top if moves.greedy else pick(weights, count, uniforms[step, 0] * total)
            rise = scores[proposal] - scores[p]
            accepted = rise >= 0 or temperatures[step] * math.log(uniforms[step, 1]) < rise
            dropped, added = _move_of(proposal, current.members, current.inside)
            moved = accepted and proposal != p
            for j in (dropped, added):
                if moved and j != NONE:
                    flip(chain.gram, current, j)
            row = trace[step]
            row["dropped"] = dropped
            row["added"] = added
            row["accepted"] = accepted
            row["size"] = current.state["size"]
            row["score"] = scores[proposal if accepted else p]
            row["best"] = best_score
            step += 1


@kernel
def _move_of(neighbour: int, members: Ints, inside: Ints) -> tuple[int, int]:
    """The predictor that this entry of the neighbourhood drops, and the one that it adds."""
    p = len(inside)
    row, j = divmod(neighbour, p + 1)
    if row:
        return members[row - 1], j
    if j == p:
        return NONE, NONE
    return (j, NONE) if inside[j] else (NONE, j)
