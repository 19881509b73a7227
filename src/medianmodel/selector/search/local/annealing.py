"""Simulated annealing over models, after Maity and Basu (2023).

A neighbour j of model i is proposed with probability π_j / Z_i, and accepted with probability
min(1, (π_j / π_i)^(1/T)). The answer is the best model scored, whether or not it was visited.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from medianmodel.arrays import Floats
from medianmodel.selector.search.core.models import Model, unpack
from medianmodel.selector.search.core.parallel import Workers
from medianmodel.selector.search.core.problem import Problem
from medianmodel.selector.search.local.chain import TRACE, make_walker, walk
from medianmodel.selector.search.local.position import Vectors

HOT = 10.0
COOLING = 0.01
"""The default first temperature, and the last as a share of it."""


class Moves(NamedTuple):
    """How a run moves. A `greedy` one always takes the best move."""

    swaps: bool = True
    greedy: bool = False


class Annealed(NamedTuple):
    """The best model of each run, and a `TRACE` record for each run and step."""

    models: list[Model]
    trace: NDArray[Any]


def default_effort(problem: Problem) -> tuple[int, int]:
    """Runs and steps. Large problems get fewer, because each step costs more."""
    total = 1e10 / _work(problem)
    runs = int(np.clip(total // 2000 * 2, 6, 30))
    return runs, int(np.clip(total // runs, 300, 1000))


def cooling(steps: int, first: float = HOT) -> Floats:
    """The default geometric schedule."""
    return first * np.geomspace(1, COOLING, steps)


def anneal(
    problem: Problem,
    vectors: Vectors,
    starts: Sequence[Model],
    temperatures: Floats,
    moves: Moves,
    rng: np.random.Generator,
    workers: Workers,
) -> Annealed:
    """One run from each start."""
    runs = len(starts)
    steps = len(temperatures)
    uniforms = rng.random((runs, steps, 2))
    trace = np.empty((runs, steps), TRACE)
    current = list(starts)
    models = list(starts)
    best = np.full(runs, -np.inf)
    # Runs advance in stretches that are short enough to interrupt.
    length = max(10**8 // _work(problem), 20)
    with workers.bar("Annealing", runs * steps, "steps") as bar:
        for span in (slice(start, start + length) for start in range(0, steps, length)):
            work = partial(_stretch, problem, vectors, moves, temperatures[span])
            jobs = list(zip(current, uniforms[:, span], strict=True))
            for run, (reached, found, part) in enumerate(workers.in_order(work, jobs)):
                current[run] = reached
                if part["best"][-1] > best[run]:
                    models[run] = found
                    best[run] = part["best"][-1]
                trace[run, span] = part
                bar.update(len(part))
    trace["best"] = np.maximum.accumulate(trace["best"], axis=1)
    return Annealed(models, trace)


def neighbours(
    problem: Problem, vectors: Vectors, model: Model, swaps: bool, within: float = np.inf
) -> dict[Model, float]:
    """The allowed models one move away whose log posterior is `within` so much of the model's.

    Each comes with that difference.
    """
    walker = make_walker(problem, np.empty((0, 2)), annealing=True, swaps=swaps)
    _, scores = walk(problem, vectors, model, walker)
    rises = scores[:, :-1] - scores[0, -1]
    turns, flipped = np.nonzero(np.abs(rises) < within)
    return {
        tuple(sorted({j, *model[turn - 1 : turn]}.symmetric_difference(model))): rises[turn, j]
        for turn, j in zip(turns.tolist(), flipped.tolist(), strict=True)
    }


def _work(problem: Problem) -> int:
    """A measure of the cost of a step. A group costs as the square of its width."""
    return int(((problem.widths**2).sum() + 2) * len(problem.response))


def _stretch(
    problem: Problem,
    vectors: Vectors,
    moves: Moves,
    temperatures: Floats,
    job: tuple[Model, Floats],
) -> tuple[Model, Model, NDArray[Any]]:
    """The model reached, the best one scored, and the trace."""
    start, uniforms = job
    walker = make_walker(problem, uniforms, annealing=True, length=len(uniforms), **moves._asdict())
    walker = walker._replace(temperatures=temperatures.copy(), trace=np.zeros(len(uniforms), TRACE))
    reached, _ = walk(problem, vectors, start, walker)
    return reached, unpack(walker.notepad[None])[0], walker.trace
