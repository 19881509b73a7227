"""The three reductions that an enumeration can apply to the models that it scores.

Its *goal* is to `SUM` the posterior, to find the least `RISK` once the model average is known, or
to `DRAW` a systematic sample once the normalising constant is known. Each model has a *key*, which
is its log posterior or minus its risk, so higher is better.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from medianmodel.arrays import Bools, Floats, Ints
from medianmodel.selector.search.core.arithmetic import dot, exp, thin
from medianmodel.selector.search.core.compiled import kernel
from medianmodel.selector.search.core.leaders import Leaders, admit, write_model
from medianmodel.selector.search.core.models import Event
from medianmodel.selector.search.core.problem import AVERAGE, RESPONSE, Problem, Target, risk
from medianmodel.selector.search.exact.block import Block, weight_of_pattern

SUM, RISK, DRAW = range(3)

RISK_ROUNDING = 1e-12
"""Well above the rounding error of a risk, so that no tie is cut."""


class Watched(NamedTuple):
    """Events whose weight is summed too. Event e has the conditions starts[e]:starts[e + 1]."""

    starts: Ints
    predictors: Ints
    wanted: Ints
    """1 if the predictor must be in, and 0 if it must be out."""


def watch(events: Sequence[Event]) -> Watched:
    """The events as arrays."""
    predictors = [j for holds, lacks in events for j in holds + lacks]
    wanted = [j in holds for holds, lacks in events for j in holds + lacks]
    starts = np.cumsum([0, *(len(holds + lacks) for holds, lacks in events)])
    return Watched(starts, np.array(predictors, np.int64), np.array(wanted, np.int64))


class Drawing(NamedTuple):
    """A model is drawn probability × (`rate` + its members' `rates`) times, on average."""

    log_mass: float
    rate: float
    rates: Floats
    lane_rates: Floats
    running: Floats
    """The state of `thin`."""
    filled: Ints
    """One number: how many of the rows below are in use."""
    models: Ints
    weights: Floats


def no_drawing() -> Drawing:
    """What a walk that does not draw is given."""
    empty = np.empty(0)
    return Drawing(0.0, 0.0, empty, empty, empty, np.zeros(1, int), np.empty((0, 0), int), empty)


@kernel
def is_hopeless(tableau: Floats, r: int, target: Target, leaders: Leaders) -> bool:
    """The bound of branch and bound: whether no model that contains this one can have least risk.

    No such model's risk is below the minimum over s of ‖P(s·y - m)‖², which only grows with P.
    """
    response = tableau[RESPONSE]
    average = tableau[AVERAGE]
    explained = 1 - dot(response, response, r)
    shared = target.with_response - dot(response, average, r)
    shrinkage = shared / explained if explained > 0 and shared < explained else 1.0
    shrinkage = shrinkage if shrinkage > 0 else 0.0
    least = shrinkage * (shrinkage * explained - 2 * shared)
    least += target.with_itself - dot(average, average, r)
    return bool(-least < leaders.floor[0] - RISK_ROUNDING)


@kernel
def key_by_risk(block: Block, count: int, target: Target) -> None:
    """Replace each lane's log Bayes factor by minus its risk."""
    _, unexplained, keys, shrinkage, _ = block.ratings
    missed = block.products[block.width, block.width + 1]
    for lane in range(count):
        keys[lane] = -risk(unexplained[lane], missed[lane], shrinkage[lane], target)


@kernel
def key_by_posterior(
    keys: Floats, count: int, lane_priors: Floats, log_odds: Floats, members: Ints, size: int
) -> None:
    """Add each lane's log prior to its log Bayes factor."""
    shared = 0.0
    for i in range(size):
        shared += log_odds[members[i]]
    for lane in range(count):
        keys[lane] += lane_priors[lane] + shared


@kernel
def add_events(
    watched: Watched, weight: Floats, count: int, inside: Ints, first_in_lanes: int, sums: Floats
) -> None:
    """Add the lanes' weight to each event that happens in them.

    The lanes say whether the predictors from `first_in_lanes` on are in, and `inside` the others.
    """
    for event in range(len(sums)):
        bits = pattern = 0
        possible = True
        for i in range(watched.starts[event], watched.starts[event + 1]):
            predictor = watched.predictors[i]
            if predictor < first_in_lanes:
                possible &= inside[predictor] == watched.wanted[i]
            else:
                bits |= 1 << (predictor - first_in_lanes)
                pattern |= watched.wanted[i] << (predictor - first_in_lanes)
        if possible:
            sums[event] += weight_of_pattern(weight, count, bits, pattern)


@kernel
def offer(
    leaders: Leaders, keys: Floats, count: int, members: Ints, size: int, first_in_block: int
) -> float:
    """Add to the `leaders` each lane that beats their worst, and return the best of those keys."""
    floor = leaders.floor[0]
    above = 0
    for lane in range(count):
        above += keys[lane] > floor
    best = -np.inf
    if not above:  # the usual case, which the loop above tells in vector instructions
        return best
    for lane in range(count):
        key = keys[lane]
        if key > leaders.floor[0]:
            best = key if key > best else best
            admit(leaders, key, members, _append_lane(members, size, lane, first_in_block))
    return best


@kernel
def draw(
    drawing: Drawing, keys: Floats, count: int, members: Ints, size: int, first_in_block: int
) -> None:
    """Take a systematic sample of the lanes, whose keys are log posteriors."""
    rate = drawing.rate
    for i in range(size):
        rate += drawing.rates[members[i]]
    for lane in range(count):
        keys[lane] = exp(keys[lane] - drawing.log_mass)
    for lane in range(count):
        factor = thin(keys[lane] * (rate + drawing.lane_rates[lane]), drawing.running)
        row = drawing.filled[0]
        if factor > 0 and row < len(drawing.weights):
            grown = _append_lane(members, size, lane, first_in_block)
            write_model(drawing.models[row], members, grown)
            drawing.weights[row] = factor * keys[lane]
            drawing.filled[0] += 1


@kernel
def _append_lane(members: Ints, size: int, lane: int, first_in_block: int) -> int:
    """Write a lane's predictors after the first `size` members, and return the new size."""
    predictor = first_in_block
    while lane:
        members[size] = predictor
        size += lane & 1
        predictor += 1
        lane >>= 1
    return size


_NO_MODEL = -1e300
"""The first peak. Unlike -inf, it can be subtracted from itself."""


class Totals(NamedTuple):
    """Sums whose weights are relative to exp(peak), so that none overflows."""

    peak: Floats
    """One number."""
    everything: Floats
    """The array of which those below are parts."""
    sizes: Floats
    inclusion: Floats
    first: Floats
    """Of each of the problem's terms."""
    second: Floats
    """Of their squares."""
    distance: Floats
    """One number, for a fit's squared distance from the response."""
    noise: Floats
    """One number, for σ²."""
    events: Floats
    """For each event that is watched."""
    doubt: Bools
    """One entry: whether any model's rank could depend on rounding."""

    def add(self, other: "Totals") -> None:
        """Take in the sums over other models."""
        peak = max(self.peak[0], other.peak[0])
        self.everything[:] *= math.exp(self.peak[0] - peak)
        self.everything[:] += other.everything * math.exp(other.peak[0] - peak)
        self.peak[0] = peak
        self.doubt[0] |= other.doubt[0]

    @property
    def log_mass(self) -> float:
        """The log of the total weight."""
        mass = self.sizes.sum()
        return float(self.peak[0] + math.log(mass)) if mass else -math.inf


def make_totals(problem: Problem, events: int = 0) -> Totals:
    """The sums over no model."""
    lengths = [problem.space.max_size + 1, problem.p, problem.terms, problem.terms, 1, 1, events]
    everything = np.zeros(sum(lengths))
    sizes, inclusion, first, second, distance, noise, watched = np.split(
        everything, np.cumsum(lengths[:-1])
    )
    peak = np.array([_NO_MODEL])
    doubt = np.zeros(1, dtype=bool)
    return Totals(
        peak, everything, sizes, inclusion, first, second, distance, noise, watched, doubt
    )


@kernel
def raise_peak(peak: Floats, sums: Floats, log_weight: float) -> None:
    """The step of a streaming log-sum-exp: rescale the sums if this log weight is the highest."""
    if log_weight > peak[0]:
        factor = math.exp(peak[0] - log_weight)
        peak[0] = log_weight
        for i in range(len(sums)):
            sums[i] *= factor
