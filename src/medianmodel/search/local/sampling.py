"""The weighted tempered Gibbs sampler of Zanella and Roberts (2019), Rao-Blackwellised.

Each step flips one predictor, favouring those whose present state is improbable. That carries the
chain between correlated predictors, and a weight on each step corrects for it. Now and then the
chain also proposes a *jump*: to flip all the predictors in which two known peaks differ. That lets
it weigh peaks that no path of probable models joins.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from medianmodel.arrays import Bools, Floats, Ints
from medianmodel.search.core.arithmetic import add_scaled, copy, exp, pick
from medianmodel.search.core.compiled import ZERO, entry, kernel
from medianmodel.search.core.leaders import write_model
from medianmodel.search.core.model_space import ModelSpace, can_enter
from medianmodel.search.core.models import Model, Weighted, distinct, stack, trimmed
from medianmodel.search.core.parallel import Workers
from medianmodel.search.core.problem import Problem
from medianmodel.search.local.neighbourhood import NONE, Chain, advance, make_chain, move_of
from medianmodel.search.local.position import MOST_STORED, Vectors, make_vectors

CHAINS = 8
BATCHES = 8
"""Each chain has from this many batches to twice as many, after one that is discarded."""

ENOUGH = 0.0025
"""Unless its steps are given, the sampler stops once every stated error is below this."""

EXPLORATION = 2.0
"""The rate of flips spread evenly over the predictors, beside about 2 for each likely one."""

DRAWS = 2**15
"""About how many whole models are kept from the first batches. Later ones give ever fewer."""

JUMP_EVERY = 100


class Draws(NamedTuple):
    """Models that the chains passed through."""

    models: Ints
    weights: Floats
    chains: Ints

    def merged(self) -> Weighted:
        """Each different model once."""
        models, place = distinct(self.models)
        return Weighted(models, np.bincount(place, self.weights) / self.weights.sum())


class Sampled(NamedTuple):
    """Estimated inclusion probabilities, and draws of whole models."""

    inclusion: Floats
    error: Floats
    disagree: Bools
    """The predictors on which the chains differ by more than their batches can explain."""
    draws: Draws
    steps: int


class Job(NamedTuple):
    """Take `length` steps from `start`, and keep the model at every `spacing` steps."""

    start: Model
    length: int
    spacing: int
    rng: np.random.Generator


class Stretch(NamedTuple):
    """What one chain did in a time that is short enough to interrupt."""

    reached: Model
    inclusion: Floats
    """Summed over its steps, by their weights."""
    weight: float
    models: Ints
    weights: Floats


def step_cost(problem: Problem, typical: Model) -> float:
    """Roughly the nanoseconds that a step takes near a typical model."""
    q, r = problem.columns.shape
    width = (problem.widths**2).sum() / q
    rank = problem.widths[list(typical)].sum() + 2 * width
    groups = (problem.widths[problem.widths > 1] ** 2).sum() * (rank + width) / 4
    products = q * r / 4 if q > MOST_STORED else 0
    return float(300 + 12 * problem.p + width * rank * (q / 4 + r) + groups + products)


def step_limit(problem: Problem, typical: Model) -> int:
    """The most steps over all chains, by default: those that take about three CPU seconds."""
    return int(np.clip(3e9 / step_cost(problem, typical), 2**15, 2**22))


def sample(
    problem: Problem,
    peaks: list[Model],
    steps: int | None,
    rng: np.random.Generator,
    workers: Workers,
    jumps: bool = True,
) -> Sampled:
    """Start the chains on the `peaks` in turn, the best first, and take about `steps` in all."""
    limit = steps or step_limit(problem, peaks[0])
    least = steps or min(max(2**16, 500 * problem.p), limit // 4)
    length = math.ceil(least / (CHAINS * BATCHES))
    longest_stretch = math.ceil(1e8 / step_cost(problem, peaks[0]))
    work = partial(_stretch, problem, make_vectors(problem), _jumps(problem, peaks * jumps))
    current = [peaks[chain % len(peaks)] for chain in range(CHAINS)]
    draws: list[Draws] = []

    def run_batch(spacing: int) -> Floats:
        """For each chain, the sums for the predictors and then the total weight."""
        sums = np.zeros((CHAINS, problem.p + 1))
        for start in range(0, length, longest_stretch):
            stretch = min(longest_stretch, length - start)
            jobs = [Job(model, stretch, spacing, rng.spawn(1)[0]) for model in current]
            for chain, done in enumerate(workers.in_order(work, jobs)):
                current[chain] = done.reached
                sums[chain] += np.append(done.inclusion, done.weight)
                draws.append(Draws(done.models, done.weights, np.full(len(done.weights), chain)))
            bar.update(CHAINS * stretch)
        return sums

    with workers.bar("Sampling", limit + CHAINS * length, "steps") as bar:
        run_batch(length)
        draws.clear()
        batches: list[Floats] = []
        taken = 0
        while True:
            # The spacing is odd, because flips alternate between odd and even sizes.
            batches.append(run_batch(max(least, 4 * taken) // DRAWS | 1))
            taken += CHAINS * length
            if len(batches) == 2 * BATCHES:
                batches = [batches[i] + batches[i + 1] for i in range(0, len(batches), 2)]
                length *= 2
            if len(batches) >= BATCHES:
                inclusion, error, disagree = _estimate(np.stack(batches, axis=1))
                if error.max() < ENOUGH or taken + CHAINS * length > limit:
                    break
    models, weights, chains = zip(*draws, strict=True)
    together = Draws(stack(models), np.concatenate(weights), np.concatenate(chains))
    return Sampled(inclusion, error, disagree, together, taken)


def _jumps(problem: Problem, peaks: list[Model]) -> Ints:
    """A row for each peak far from the best, with 1 for the predictors in which they differ."""
    changes = [set(peak).symmetric_difference(peaks[0]) for peak in peaks]
    far = [np.bincount(list(change), minlength=problem.p) for change in changes if len(change) > 1]
    return np.array(far, dtype=np.int64).reshape(len(far), problem.p)


def _estimate(batches: Floats) -> tuple[Floats, Floats, Bools]:
    """A ratio estimate, with its error from the batches, or from the chains if they disagree."""
    sums = batches[..., :-1]
    mass = batches[..., -1:]
    inclusion = sums.sum(axis=(0, 1)) / mass.sum()
    gaps = (sums - inclusion * mass) / mass.mean()
    by_batch = gaps.reshape(mass.size, -1).var(axis=0, ddof=1) / mass.size
    by_chain = gaps.mean(axis=1).var(axis=0, ddof=1) / CHAINS
    disagree = (by_chain > 4 * by_batch) & (by_chain > 0.005**2)
    # A weighted mean of probabilities can pass 1 by rounding alone.
    return np.minimum(inclusion, 1), np.sqrt(np.where(disagree, by_chain, by_batch)), disagree


def _stretch(problem: Problem, vectors: Vectors, jumps: Ints, job: Job) -> Stretch:
    start, length, spacing, rng = job
    chain = make_chain(problem, vectors, start, swaps=False)
    first = int(rng.integers(spacing))
    inclusion = np.zeros(problem.p)
    weights = np.empty(length)
    models = np.empty((len(weights[first::spacing]), problem.space.max_size), np.int64)
    _run(
        chain,
        jumps.copy(),
        rng.random(length),
        rng.random((length // JUMP_EVERY + 1, 2)),
        (first, spacing),
        Flips(np.empty(problem.p), np.empty(problem.p), np.empty(problem.p, np.int64)),
        np.empty_like(chain.position.members),
        inclusion,
        weights,
        models,
    )
    drawn = spacing * weights[first::spacing]
    return Stretch(chain.position.model(), inclusion, weights.sum(), trimmed(models), drawn)


class Flips(NamedTuple):
    """For each predictor, at the present model."""

    rates: Floats
    """In proportion to the chance that it is flipped next."""
    conditional: Floats
    """The probability that it is in, given all the others."""
    proposed: Ints
    """1 if it is in the model that a jump proposes."""


@entry
def _run(
    chain: Chain,
    jumps: Ints,
    uniforms: Floats,
    jump_uniforms: Floats,
    recorded: tuple[int, int],
    flips: Flips,
    left_behind: Ints,
    inclusion: Floats,
    weights: Floats,
    models: Ints,
) -> None:
    """Fill the last three. `recorded` is the first step whose model is kept, and their spacing.

    While a jump is on trial, `left_behind` holds the members to go back to.
    """
    position = chain.position
    state = position.state
    next_recorded, spacing = recorded
    dropped = added = NONE
    old_size = step = ZERO
    afresh = step == 0
    may_jump = on_trial = False
    threshold = 0.0
    while True:
        advance(chain, dropped, added, afresh)
        if step == len(uniforms):
            return
        weight, log_flow = _rate_flips(chain.neighbourhood.scores, position.inside, flips)
        dropped = added = NONE
        afresh = on_trial and not log_flow > threshold
        on_trial = False
        if afresh:
            state["size"] = old_size
            copy(position.members, left_behind, old_size)
            continue
        if may_jump:
            # Metropolis's rule for the law that the steps follow: probability times total rate.
            may_jump = False
            which = jump_uniforms[step // JUMP_EVERY, 0]
            chance = jump_uniforms[step // JUMP_EVERY, 1]
            jump = jumps[np.int64(which * len(jumps))]
            if _lands(chain.rules.space, position.inside, jump, flips.proposed):
                threshold = log_flow + math.log(chance)
                old_size = state["size"]
                copy(left_behind, position.members, old_size)
                state["size"] = _list_members(flips.proposed, position.members)
                afresh = on_trial = True
                continue
        weights[step] = weight
        add_scaled(inclusion, weight, flips.conditional, len(inclusion))
        if step == next_recorded:
            write_model(models[step // spacing], position.members, state["size"])
            next_recorded += spacing
        number = pick(flips.rates, len(inclusion), uniforms[step])
        dropped, added = move_of(position.members, position.inside, number)
        may_jump = len(jumps) > 0 and step % JUMP_EVERY == 0
        step += 1


@kernel
def _rate_flips(scores: Floats, inside: Ints, flips: Flips) -> tuple[float, float]:
    """Fill `flips`. Returns the step's weight, and the log of its probability over that."""
    rates, conditional, _ = flips
    p = len(inside)
    peak = scores[p]
    for j in range(p):
        peak = scores[j] if scores[j] > peak else peak
    here = exp(scores[p] - peak)
    total = 0.0
    for j in range(p):
        there = exp(scores[j] - peak)
        included = here if inside[j] else there
        conditional[j] = included / (here + there + 1e-300)
        rates[j] = included + EXPLORATION / p * (here + there) if scores[j] > -np.inf else 0.0
        total += rates[j]
    return here / total, peak + math.log(total)


@kernel
def _lands(space: ModelSpace, inside: Ints, jump: Ints, proposed: Ints) -> bool:
    """Write where a jump leads, and say whether that model is allowed."""
    size = 0
    for j in range(len(inside)):
        proposed[j] = inside[j] ^ jump[j]
        size += proposed[j] * space.costs[j]
    for j in range(len(inside)):
        if proposed[j] and not can_enter(space.need_starts, space.needs, proposed, j):
            return False
    return size <= space.budget


@kernel
def _list_members(inside: Ints, members: Ints) -> int:
    size = 0
    for j in range(len(inside)):
        if inside[j]:
            members[size] = j
            size += 1
    return size
