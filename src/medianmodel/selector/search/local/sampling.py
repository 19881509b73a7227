"""Markov chain Monte Carlo over models: several chains, burn-in, and errors by batch means.

Each chain is the one in `transitions.py`. Its first batch of steps is discarded as burn-in. The
standard error of an inclusion probability comes from the variance among the later batches (Flegal
and Jones, 2010), and the chains run until every such error is small. Of the two estimates that the
chains give, the one with the smaller errors is used.
"""

import math
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from medianmodel.arrays import Bools, Floats, Ints
from medianmodel.selector.search.core.models import Model, Weighted, distinct
from medianmodel.selector.search.core.parallel import Workers
from medianmodel.selector.search.core.problem import Problem
from medianmodel.selector.search.local.annealing import neighbour_rises
from medianmodel.selector.search.local.chain import indicators, run_chain
from medianmodel.selector.search.local.gram import MOST_STORED, Gram
from medianmodel.selector.search.local.transitions import Tally, Workspace, simulate

CHAINS = 8
BATCHES = 8
"""Each chain has from this many batches to twice as many, after its burn-in."""

ENOUGH = 0.0025
"""Unless its steps are given, the sampler stops once every standard error is below this."""

DRAWS = 2**16
"""At most so many whole models are kept from the first batches. Later ones give ever fewer."""

_LEAST_WORK = 10**8
_LEAST_STEPS = (2**13, 2**16)
"""The errors are believed only after so many nanoseconds, within this range of steps."""

_WORK_PER_CELL = 700
_MOST_WORK = (1.5e9, 6e9)
"""It stops anyway after so many nanoseconds for each number in the problem, within this range."""

_BARRIER = 3.0
"""A move that lowers the log posterior by less than this is made often enough."""

_LONGEST_STRETCH = 10**8
"""The nanoseconds for which a chain may run before it can be interrupted."""


class Draws(NamedTuple):
    """The different models that the chains were seen to visit."""

    models: Ints
    log_posterior: Floats
    weights: Floats
    """[chain, model]: the time spent there."""
    total: int
    """The number of draws, with repeats."""

    def merged(self) -> Weighted:
        """The models with their shares of all the chains' time."""
        return Weighted(self.models, self.weights.sum(axis=0) / self.weights.sum())


class Inclusion(NamedTuple):
    """An estimate of the posterior inclusion probabilities, with its standard errors."""

    inclusion: Floats
    error: Floats
    disagree: Bools
    """The predictors on which the chains differ by more than their batches can explain."""


class Sampled(NamedTuple):
    estimate: Inclusion
    draws: Draws
    steps: int


def step_cost(problem: Problem, typical: Model) -> float:
    """Roughly the nanoseconds that a step takes near a typical model."""
    q, r = problem.columns.shape
    widths = problem.widths
    width = (widths**2).sum() / q
    rank = widths[list(typical)].sum() + 2 * width
    groups = (widths[widths > 1] ** 2).sum() * (rank + width) / 4
    # About one step in ten brings in a column whose products were not stored.
    unstored = q * r / 30 if q * q > MOST_STORED else 0
    return float(200 + 8 * problem.p + width * rank * (q + r) / 2 + groups + unstored)


def sample(
    problem: Problem,
    gram: Gram,
    peaks: list[Model],
    steps: int | None,
    rng: np.random.Generator,
    workers: Workers,
) -> Sampled:
    """Start the chains on the `peaks`, the best first, and take about `steps` in all."""
    cost = step_cost(problem, peaks[0])
    most_work = np.clip(_WORK_PER_CELL * problem.columns.size, *_MOST_WORK)
    least = steps or int(
        min(np.clip(_LEAST_WORK / cost, *_LEAST_STEPS), most_work / cost / 2 + 1000)
    )
    length = math.ceil(least / (CHAINS * BATCHES))
    longest_stretch = math.ceil(_LONGEST_STRETCH / cost)
    jumps = jumps_between(problem, gram, peaks)
    current = [peaks[chain % len(peaks)] for chain in range(CHAINS)]

    def run_batch(spacing: int, tallies: list[Tally]) -> Floats:
        """Add to the `tallies`, chain after chain, and return the sums as [estimate, chain]."""
        sums = np.zeros((2, CHAINS, problem.p + 1))
        for start in range(0, length, longest_stretch):
            stretch = min(longest_stretch, length - start)
            work = partial(run_stretch, problem, gram, jumps, stretch, spacing)
            jobs = zip(list(current), rng.spawn(CHAINS), strict=True)
            for chain, (reached, tally) in enumerate(workers.in_order(work, jobs)):
                current[chain] = reached
                sums[:, chain] += tally.by_flips, tally.by_scans
                tallies.append(tally)
            bar.update(CHAINS * stretch)
        return sums

    def step_limit() -> int:
        typical = np.mean([step_cost(problem, model) for model in current])
        return steps or int(most_work / typical)

    with workers.bar("Sampling", step_limit() + CHAINS * length, "steps") as bar:
        run_batch(length, tallies=[])  # the burn-in
        limit = step_limit()
        batches: list[Floats] = []
        tallies: list[Tally] = []
        taken = 0
        while True:
            # The spacing is odd, because flips alternate between odd and even sizes.
            batches.append(run_batch(max(least, 4 * taken) // DRAWS | 1, tallies))
            taken += CHAINS * length
            if len(batches) == 2 * BATCHES:
                batches = [batches[i] + batches[i + 1] for i in range(0, len(batches), 2)]
                length *= 2
            if len(batches) >= BATCHES:
                estimate = _better_estimate(np.stack(batches, axis=2))
                if estimate.error.max() < ENOUGH or taken + CHAINS * length > limit:
                    return Sampled(estimate, _collect(tallies), taken)


def jumps_between(problem: Problem, gram: Gram, peaks: list[Model]) -> Ints:
    """A row for each jump between the best peak and a rival, with 1 for the predictors it flips.

    A member is *firm* if both dropping it and swapping it for one of the other peak's predictors
    are improbable. Peaks that differ in no firm member need no jump. Otherwise one jump flips all
    that differs. Another flips only the firm members, and works whatever else is in the model.
    """
    rises = {peak: neighbour_rises(problem, gram, peak, swaps=True) for peak in peaks}

    def firm(peak: Model, other: Model) -> Model:
        by_flip, by_swap = rises[peak][0, list(peak)], rises[peak][1:, list(other)]
        improbable = np.column_stack([by_flip, by_swap]).max(axis=1) < -_BARRIER
        return tuple(sorted(set(compress(peak, improbable)) - set(other)))

    best = peaks[0]
    # Of the rivals that differ in the same firm members, the best is listed last, and is kept.
    changes = {firm(peak, best) + firm(best, peak): {*peak} ^ {*best} for peak in reversed(peaks)}
    jumps = {tuple(sorted(jump)) for pair in changes.items() if pair[0] for jump in pair}
    return np.array([indicators(problem, jump) for jump in sorted(jumps)], np.int64).reshape(
        -1, problem.p
    )


def run_stretch(
    problem: Problem,
    gram: Gram,
    jumps: Ints,
    length: int,
    spacing: int,
    job: tuple[Model, np.random.Generator],
) -> tuple[Model, Tally]:
    """Take `length` steps from the job's model, and keep a draw at one step in every `spacing`."""
    start, rng = job
    p = problem.p
    max_size = problem.space.max_size
    kept = np.zeros(length)
    kept[rng.integers(spacing) :: spacing] = spacing
    most = np.count_nonzero(kept)
    tally = Tally(
        by_flips=np.zeros(p + 1),
        by_scans=np.zeros(p + 1),
        draws=np.empty((most, 3)),
        members=np.empty(most * max_size, np.int64),
        counts=np.zeros(2, np.int64),
    )
    work = Workspace(*np.empty((4, p + 2)), *np.empty((2, p + 2), np.int64))
    uniforms = rng.random((length + max_size + 1, 2))
    reached = run_chain(simulate, problem, gram, start, jumps.copy(), uniforms, kept, tally, work)
    draws, members = tally.counts
    return reached, tally._replace(
        draws=tally.draws[:draws], members=tally.members[:members].copy()
    )


def _collect(tallies: list[Tally]) -> Draws:
    """Merge the draws of the same model."""
    sizes, weights, log_posterior = np.concatenate([tally.draws for tally in tallies]).T
    chains = np.repeat(np.arange(len(tallies)) % CHAINS, [len(tally.draws) for tally in tallies])
    drawn = np.full((len(sizes), int(sizes.max())), -1)
    filled = np.arange(drawn.shape[1]) < sizes[:, None]
    drawn[filled] = np.concatenate([tally.members for tally in tallies])
    models, place = distinct(drawn)
    draws = Draws(models, np.empty(len(models)), np.zeros((CHAINS, len(models))), len(drawn))
    draws.log_posterior[place] = log_posterior
    np.add.at(draws.weights, (chains, place), weights)
    return draws


def _better_estimate(batches: Floats) -> Inclusion:
    """From the flips or from the scans, unless the scans are too few for errors to be known."""
    by_flips, by_scans = batches
    usable = [by_flips, by_scans] if by_scans[..., -1].mean() >= 2 else [by_flips]
    return min(map(ratio_estimate, usable), key=lambda estimate: estimate.error.max())


def ratio_estimate(batches: Floats) -> Inclusion:
    """Divide the sums in [chain, batch, predictor] by the total weights, which come last.

    The error comes from the batch means, or from the chains' means if those disagree.
    """
    sums = batches[..., :-1]
    mass = batches[..., -1:]
    inclusion = sums.sum(axis=(0, 1)) / mass.sum()
    gaps = (sums - inclusion * mass) / mass.mean()
    by_batch = gaps.reshape(mass.size, -1).var(axis=0, ddof=1) / mass.size
    by_chain = gaps.mean(axis=1).var(axis=0, ddof=1) / CHAINS
    disagree = (by_chain > 4 * by_batch) & (by_chain > (2 * ENOUGH) ** 2)
    error = np.sqrt(np.where(disagree, by_chain, by_batch))
    return Inclusion(np.minimum(inclusion, 1), error, disagree)
