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
from medianmodel.selector.search.core.problem import Problem
from medianmodel.selector.search.local.annealing import neighbour_rises
from medianmodel.selector.search.local.chain import Search, indicators, run_chain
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


def sample(search: Search, peaks: list[Model], steps: int | None) -> Sampled:
    """Start the chains on the `peaks`, the best first, and take about `steps` in all."""
    problem, gram, rng, workers = search
    cost = step_cost(problem, peaks[0])
    most_work = np.clip(_WORK_PER_CELL * problem.columns.size, *_MOST_WORK)
    least = steps or int(
        min(np.clip(_LEAST_WORK / cost, *_LEAST_STEPS), most_work / cost / 2 + 1000)
    )
    length = math.ceil(least / (CHAINS * BATCHES))
    longest_stretch = math.ceil(_LONGEST_STRETCH / cost)
    jumps = jumps_between(problem, gram, peaks)
    current = [peaks[chain % len(peaks)] for chain in range(CHAINS)]

    def run_batches(count: int, spacing: int, drawn: list[tuple[Floats, Ints]]) -> Floats:
        """Add to `drawn`, chain after chain. The sums are [chain, batch, estimate]."""
        sums = np.zeros((CHAINS, count, 2, problem.p + 1))
        for first in range(0, count * length, longest_stretch):
            batch_of = np.arange(first, min(first + longest_stretch, count * length)) // length
            work = partial(run_stretch, problem, gram, jumps, batch_of, spacing)
            jobs = zip(list(current), rng.spawn(CHAINS), strict=True)
            for chain, (reached, tally) in enumerate(workers.in_order(work, jobs)):
                current[chain] = reached
                sums[chain, : len(tally.sums)] += tally.sums
                drawn.append((tally.draws, tally.members))
            bar.update(CHAINS * len(batch_of))
        return sums

    def step_limit() -> int:
        typical = np.mean([step_cost(problem, model) for model in current])
        return steps or int(most_work / typical)

    with workers.bar("Sampling", step_limit() + CHAINS * length, "steps") as bar:
        run_batches(1, length, drawn=[])  # the burn-in
        limit = step_limit()
        drawn: list[tuple[Floats, Ints]] = []
        # The spacing is odd, because flips alternate between odd and even sizes.
        batches = run_batches(BATCHES, least // DRAWS | 1, drawn)
        while True:
            taken = CHAINS * batches.shape[1] * length
            estimate = _better_estimate(batches)
            if estimate.error.max() < ENOUGH or taken + CHAINS * length > limit:
                return Sampled(estimate, _collect(drawn), taken)
            batches = np.hstack([batches, run_batches(1, 4 * taken // DRAWS | 1, drawn)])
            if batches.shape[1] == 2 * BATCHES:
                batches = batches[:, 0::2] + batches[:, 1::2]
                length *= 2


def jumps_between(problem: Problem, gram: Gram, peaks: list[Model]) -> Ints:
    """A row for each jump, with 1 for the best peak's side of it and -1 for a rival peak's.

    A member is *firm* if both dropping it and swapping it for one of the other peak's predictors
    are improbable. Peaks that differ in two or more firm members get two jumps. One flips all that
    differs. The other flips only the firm members, and so works whatever else is in the model.
    Peaks that are far apart in size get the first jump anyway, since no scan changes the size.
    """
    rises = {peak: neighbour_rises(problem, gram, peak, swaps=True) for peak in peaks}

    def firm(peak: Model, other: Model) -> set[int]:
        moves = np.column_stack([rises[peak][0, peak], rises[peak][1:, other]])
        return {*compress(peak, moves.max(axis=1) < -_BARRIER)} - {*other}

    best = peaks[0]
    jumps: list[set[int]] = []
    for peak in peaks:
        change = {*peak} ^ {*best}
        core = firm(peak, best) | firm(best, peak)
        if len(core) > 1 and core not in jumps:
            jumps += [core, change]
        elif abs(len(peak) - len(best)) > 1:
            jumps.append(change)
    flipped = np.array([indicators(problem, jump) for jump in jumps], np.int64)
    return flipped.reshape(-1, problem.p) * (2 * indicators(problem, best) - 1)


def run_stretch(
    problem: Problem,
    gram: Gram,
    jumps: Ints,
    batch_of: Ints,
    spacing: int,
    job: tuple[Model, np.random.Generator],
) -> tuple[Model, Tally]:
    """Take a step for each of `batch_of`, and keep a draw at one step in every `spacing`."""
    start, rng = job
    p = problem.p
    max_size = problem.space.max_size
    kept = np.zeros(len(batch_of))
    kept[rng.integers(spacing) :: spacing] = spacing
    draws = np.full((np.count_nonzero(kept), 3), -1.0)
    members = np.empty(len(draws) * max_size, np.int64)
    tally = Tally(np.zeros((batch_of[-1] + 1, 2, p + 1)), draws, members)
    work = Workspace(*np.empty((5, p + 1)), *np.empty((2, p), np.int64))
    # Copies are writable, whatever a cluster has delivered.
    given = (jumps.copy(), rng.random((len(kept) + max_size + 1, 2)), batch_of.copy(), kept)
    reached = run_chain(simulate, problem, gram, start, *given, tally, work)
    draws = draws[draws[:, 0] >= 0]
    return reached, Tally(tally.sums, draws, members[: int(draws[:, 0].sum())].copy())


def _collect(drawn: list[tuple[Floats, Ints]]) -> Draws:
    """Merge the draws of the same model, from each stretch's `Tally.draws` and `Tally.members`."""
    records, members = zip(*drawn, strict=True)
    sizes, weights, log_posterior = np.concatenate(records).T
    chains = np.repeat(np.arange(len(drawn)) % CHAINS, list(map(len, records)))
    filled = np.arange(sizes.max()) < sizes[:, None]
    packed = np.full(filled.shape, -1)
    packed[filled] = np.concatenate(members)
    models, place = distinct(packed)
    draws = Draws(models, np.empty(len(models)), np.zeros((CHAINS, len(models))), len(packed))
    draws.log_posterior[place] = log_posterior
    np.add.at(draws.weights, (chains, place), weights)
    return draws


def _better_estimate(batches: Floats) -> Inclusion:
    """From the flips or from the scans, unless the scans are too few for errors to be known."""
    by_flips, by_scans = np.moveaxis(batches, 2, 0)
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
