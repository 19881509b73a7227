"""Exact posterior sums, by enumeration of every allowed model.

The model space is cut into pieces that depend on the problem alone. They are summed in order, so
any executor with any number of workers gives the same bits.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from medianmodel.arrays import Floats, Ints
from medianmodel.selector.search.core.counting import Counting
from medianmodel.selector.search.core.fits import Moments
from medianmodel.selector.search.core.leaders import LEADERS, make_leaders
from medianmodel.selector.search.core.models import Event, Model, stack, trimmed
from medianmodel.selector.search.core.parallel import Workers
from medianmodel.selector.search.core.problem import Problem
from medianmodel.selector.search.exact import goals, walk
from medianmodel.selector.search.exact.block import by_lane
from medianmodel.selector.search.exact.goals import Totals, make_totals
from medianmodel.selector.search.exact.planning import LANE, Plan, plan_enumeration
from medianmodel.selector.search.exact.walk import Piece, Setup

Result = TypeVar("Result")
Ranked = list[tuple[float, Model]]


class Sums(NamedTuple):
    """The exact posterior."""

    log_mass: float
    """The log of the normalising constant."""
    inclusion: Floats
    sizes: Floats
    moments: Moments
    best: list[Model]
    events: dict[Event, float]
    """The probabilities of those that were watched."""
    in_doubt: bool
    """Whether any model's rank could depend on rounding."""


def sum_models(
    problem: Problem, plan: Plan, workers: Workers, events: Sequence[Event] = ()
) -> Sums:
    """The posterior's sums, and its most probable models."""
    totals = make_totals(problem, len(events))
    best: Ranked = []
    work = partial(_sum_piece, LEADERS)
    for part, leaders in _over_pieces(problem, plan, work, "Enumerating", workers, events):
        totals.add(part)
        best = sorted(best + leaders, reverse=True)[:LEADERS]
    log_mass = totals.log_mass
    totals.everything[:] /= totals.sizes.sum()
    carried = len(problem.carried.base)
    places = np.argsort(np.append(np.arange(carried), carried + problem.columns_of(plan.order)))
    moments = Moments(
        first=totals.first[places],
        second=totals.second[places],
        noise=float(totals.noise[0]),
        distance=float(totals.distance[0]),
    )
    return Sums(
        log_mass=log_mass,
        inclusion=totals.inclusion[np.argsort(plan.order)].clip(0, 1),
        sizes=totals.sizes,
        moments=moments,
        best=_renumbered(best, plan),
        events=dict(zip(events, totals.events.clip(0, 1).tolist(), strict=True)),
        in_doubt=bool(totals.doubt[0]),
    )


def sum_events(
    problem: Problem, events: Sequence[Event], log_mass: float, workers: Workers
) -> Floats:
    """The events' probabilities, from one pass over the models that any of them could hold."""
    space = problem.space
    absent = set.intersection(*(space.with_dependents(event.lacks) for event in events))
    held = set.intersection(*(set(space.with_needs(event.holds)) for event in events))
    if space.cost_of(held) > space.budget:
        return np.zeros(len(events))
    present = [j for j in range(problem.p) if j not in absent]
    part = problem.carrying_nothing().restricted_to(present)
    plan = plan_enumeration(part, Event(tuple(held)).renumbered(present).holds)
    watched = [event.renumbered(present) for event in events]
    totals = make_totals(part, len(events))
    work = partial(_sum_piece, 1)  # the one best model sets the scale of the sums
    for sums, _ in _over_pieces(part, plan, work, "Enumerating", workers, watched, len(held)):
        totals.add(sums)
    probabilities = totals.events * np.exp(totals.peak[0] - log_mass)
    # Weights far below the best are taken as 0, so a rare event gets a pass of its own.
    for rare in np.flatnonzero((probabilities < 1e-100) & (len(events) > 1)).tolist():
        probabilities[rare] = sum_events(problem, [events[rare]], log_mass, workers)[0]
    return np.asarray(probabilities.clip(0, 1))


def least_risk_models(problem: Problem, plan: Plan, known: float, workers: Workers) -> list[Model]:
    """The models of least risk, among those whose risk does not exceed one `known`."""
    best: Ranked = []
    work = partial(_least_risk_in_piece, -known - goals.RISK_ROUNDING)
    for leaders in _over_pieces(problem, plan, work, "Optimal model", workers):
        best = sorted(best + leaders, reverse=True)[:LEADERS]
    return _renumbered(best, plan)


def draw_models(
    problem: Problem,
    plan: Plan,
    log_mass: float,
    rate: float,
    rates: Floats,
    most: int,
    workers: Workers,
) -> tuple[Ints, Floats]:
    """A systematic sample of models, and weights that stand for the whole posterior.

    A model is drawn its probability × (`rate` + its members' `rates`) times, on average. One for
    which that is at least 1 is certain to be there, with its exact probability. `most` must
    be at least the mean rate over the posterior, or the number of models.
    """
    work = partial(_draw_from_piece, log_mass, rate, rates[plan.order], most + 2)
    models, weights = zip(*_over_pieces(problem, plan, work, "Drawing", workers), strict=True)
    return np.append(plan.order, -1)[stack(models)], np.concatenate(weights)


def _over_pieces(
    problem: Problem,
    plan: Plan,
    work: Callable[[Problem, Setup, Piece], Result],
    task: str,
    workers: Workers,
    events: Sequence[Event] = (),
    held: int = 0,
) -> Iterator[Result]:
    """The results for the models that hold the first `held` predictors of the plan's order."""
    ordered = problem.restricted_to(plan.order)
    counting = Counting(ordered.space)
    # Pieces of a few hundredths of a second: enough of them to share out, none long to interrupt.
    piece_cost = min(max(plan.cost // 256, LANE * 2**22), LANE * 2**24)
    most = max(piece_cost * plan.model_count // plan.cost, 2**plan.width, 16)
    pieces = list(_pieces(counting, most, tuple(range(held)), held))
    counts = [_count(counting, piece) for piece in pieces]
    watched = [event.renumbered(plan.order) for event in events]
    job = partial(work, ordered, walk.make_setup(ordered, plan.width, watched))
    with workers.bar(task, sum(counts), "models") as bar:
        for count, result in zip(counts, workers.in_order(job, pieces), strict=True):
            bar.update(count)
            yield result


def _pieces(counting: Counting, most: int, prefix: Model, start: int) -> Iterator[Piece]:
    """Split `prefix` and its descendants from `start` on into pieces of at most `most` models."""
    p = counting.space.p
    while _count(counting, Piece(prefix, start, p)) > most:
        stop = start + 1
        if set(counting.space.needs_of(start)) <= set(prefix):
            family = _count(counting, Piece((*prefix, start), start + 1, p))
            if family > most:
                yield from _pieces(counting, most, (*prefix, start), start + 1)
            elif family:
                stop = min(start + most // family, p - 1)
                yield Piece(prefix, start, stop)
        start = stop
    yield Piece(prefix, start, p)


def _count(counting: Counting, piece: Piece) -> int:
    p = counting.space.p
    room = counting.space.budget - counting.space.cost_of(piece.prefix)
    later = counting.count(range(piece.stop, p), room, piece.prefix) if piece.stop < p else 0
    return counting.count(range(piece.start, p), room, piece.prefix) - later


def _sum_piece(best: int, problem: Problem, setup: Setup, piece: Piece) -> tuple[Totals, Ranked]:
    totals = make_totals(problem, len(setup.watched.starts) - 1)
    leaders = make_leaders(best, problem.space.max_size)
    walk.walk(problem, setup, piece, goals.SUM, totals, leaders, goals.no_drawing())
    return totals, leaders.found()


def _least_risk_in_piece(floor: float, problem: Problem, setup: Setup, piece: Piece) -> Ranked:
    leaders = make_leaders(LEADERS, problem.space.max_size, floor)
    walk.walk(problem, setup, piece, goals.RISK, make_totals(problem), leaders, goals.no_drawing())
    return leaders.found()


def _draw_from_piece(
    log_mass: float,
    rate: float,
    rates: Floats,
    room: int,
    problem: Problem,
    setup: Setup,
    piece: Piece,
) -> tuple[Ints, Floats]:
    max_size = problem.space.max_size
    rng = np.random.default_rng([*piece.prefix, piece.start, piece.stop])
    drawing = goals.Drawing(
        log_mass=log_mass,
        rate=float(rate),
        rates=rates.copy(),
        lane_rates=by_lane(rates[problem.p - setup.width :]),
        running=rng.random(1),
        filled=np.zeros(1, np.int64),
        models=np.empty((room, max_size), np.int64),
        weights=np.empty(room),
    )
    leaders = make_leaders(1, max_size)
    walk.walk(problem, setup, piece, goals.DRAW, make_totals(problem), leaders, drawing)
    count = drawing.filled[0]
    return trimmed(drawing.models[:count]), drawing.weights[:count].copy()


def _renumbered(ranked: Ranked, plan: Plan) -> list[Model]:
    return [tuple(sorted(plan.order[list(model)].tolist())) for _, model in ranked]
