"""`highest_model`: the highest posterior model alone, by annealing or with a proof."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from medianmodel import checks
from medianmodel.arrays import Floats
from medianmodel.checks import InputError
from medianmodel.selector.options import read_options, takes_options
from medianmodel.selector.preparing import given_starts, prepare
from medianmodel.selector.results.best_found import HighestModel, make_highest, trace_table
from medianmodel.selector.search import choosing
from medianmodel.selector.search.bounded import proof
from medianmodel.selector.search.bounded.tree import MOST_COLUMNS
from medianmodel.selector.search.core.fits import score_models
from medianmodel.selector.search.core.parallel import Workers, single_blas_thread
from medianmodel.selector.search.local import annealing
from medianmodel.selector.search.local.chain import Search
from medianmodel.selector.search.local.gram import make_gram
from medianmodel.selector.search.peaks import find_peaks, starting_models

MOST_STEPS = 10_000_000
"""Over all runs. The trace holds every one."""


@takes_options
@single_blas_thread
def highest_model(
    data: Any,
    response: Any = None,
    *,
    method: str = "anneal",
    restarts: int | None = None,
    steps: int | None = None,
    temperature: float = annealing.HOT,
    factor: float | None = None,
    schedule: str | Sequence[float] = "geometric",
    swaps: bool = True,
    start: Sequence[str] | Sequence[Sequence[str]] | None = None,
    budget: int | None = None,
    **options: Any,
) -> HighestModel:
    """Search for the most probable model. The arguments not listed here are those of `select`.

    Maity and Basu's settings are `restarts=1, temperature=1, factor=0.9, steps=200`.

    Args:
        method: `"anneal"`; `"greedy"`, which always takes the best move; or `"bound"`, which
            anneals and then tries to prove the optimum by branch and bound, up to 250 columns.
        restarts: The number of runs. The default is 30, or fewer for a large table. It is 1
            for `"greedy"`. It is 4 for `"bound"`, unless one short run is enough for a quick proof.
        steps: The steps in each run. The default is 1,000, and fewer for a large table.
        temperature: The first temperature.
        factor: What each step multiplies it by. By default it falls 100-fold over a run.
        schedule: `"geometric"`; `"logarithmic"`, where step t has `temperature / log2(1 + t)`; or
            the temperature of every step.
        swaps: Whether a move may swap one predictor for another, as well as add or drop one.
        start: The predictors that every run starts with, or a list of those, one for each run.
            By default the first run starts empty, the next few from the best models that
            stepwise selection and nearly dependent columns lead to, and the rest from random and
            empty models alternately.
        budget: The most nodes that `"bound"` may search. The default is about two minutes of
            CPU time.

    Example:
        >>> import medianmodel as mm
        >>> best = mm.highest_model(mm.load("hald"), "y", method="bound")
        >>> best.variables, best.proved
        (('x1', 'x2'), True)
    """
    settings = read_options("highest_model", options)
    checks.choice("method", method, ["anneal", "greedy", "bound"])
    checks.choice("swaps", swaps, [True, False])
    for name, value in [("restarts", restarts), ("steps", steps), ("budget", budget)]:
        checks.whole(name, 1 if value is None else value, 1)
    named = prepare(data, response, settings)
    problem = named.problem
    if method == "bound" and len(problem.columns) > MOST_COLUMNS:
        raise InputError(
            f"method='bound' takes up to {MOST_COLUMNS} columns, and there are "
            f"{len(problem.columns):,}: use method='anneal'"
        )
    workers = Workers(settings.executor, settings.progress)
    given = [] if start is None else given_starts(named, start)
    search = Search(problem, make_gram(problem), np.random.default_rng(settings.seed), workers)
    moves = annealing.Moves(swaps, greedy=method == "greedy")

    def look(runs: int, length: int, nodes: int) -> HighestModel:
        """Anneal, with these defaults for `restarts` and `steps`, and prove within `nodes`."""
        runs = restarts or (len(given) if len(given) > 1 else runs)
        checks.whole("restarts × steps", runs * (steps or length), 1, MOST_STEPS)
        temperatures = _temperatures(schedule, temperature, factor, steps, length)
        checks.whole("restarts × steps", runs * len(temperatures), 1, MOST_STEPS)
        peaks = find_peaks(search) if runs > 1 and not given else []
        starts = (given * runs)[:runs] or starting_models(search, peaks, runs)
        models, trace = annealing.anneal(search, starts, temperatures, moves)
        attempt = None
        if nodes:
            known = score_models(problem, [(), *models]).log_posterior.max()
            attempt = proof.prove_highest(problem, known, nodes, workers)
            models += [(), *attempt.models]
        equals = choosing.equals_of_best(problem, search.gram, models)
        return make_highest(named, equals, method, trace_table(named, trace, temperatures), attempt)

    runs, length = annealing.default_effort(problem)
    if method == "anneal":
        return look(runs, length, nodes=0)
    if method == "greedy":
        return look(runs=1, length=2 * problem.space.max_size + 20, nodes=0)
    if restarts is None and steps is None and budget is None:
        # Most proofs take less time than thorough annealing would, so a brief attempt comes first.
        brief = look(runs=1, length=50, nodes=proof.brief_budget(problem))
        if brief.proved:
            return brief
    return look(runs=4, length=length, nodes=budget or proof.default_budget(problem))


def _temperatures(
    schedule: Any, first: float, factor: float | None, steps: int | None, default_steps: int
) -> Floats:
    checks.number("temperature", first, 0)
    if factor is not None and not (isinstance(schedule, str) and schedule == "geometric"):
        raise InputError("factor belongs to the geometric schedule alone")
    if np.ndim(schedule) == 1:
        checks.whole("the length of schedule", len(schedule), steps or 1, steps or MOST_STEPS)
        for value in schedule:
            checks.number("each temperature in schedule", value, 0)
        return np.array(schedule, dtype=float)
    checks.choice("schedule", schedule, ["geometric", "logarithmic"])
    elapsed = np.arange(steps or default_steps)
    if schedule == "logarithmic":
        return np.asarray(first / np.log2(2 + elapsed))
    if factor is None:
        return annealing.cooling(len(elapsed), first)
    checks.number("factor", factor, 0, 1)
    return first * float(factor) ** elapsed
