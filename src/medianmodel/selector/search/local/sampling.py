"""Samples models by a process in continuous time, which has three kinds of event.

- A *flip* adds or drops one predictor. Tempered flips favour the predictors whose present state is
  improbable, which carries a chain over low ground (Zanella and Roberts, 2019).
- A *sweep* takes the members in random order, and draws each one's replacement from all the
  predictors at once. That crosses a block of near-copies in one step.
- A *jump* proposes to flip all the predictors in which two known peaks differ. That weighs peaks
  that no path of probable models joins.

Each leaves the posterior as it is, so any rates will do. A visit is weighted by its mean length.

There are two estimates of an inclusion probability. The flips give the predictor's probability
given all the others. A sweep gives its share of each base's turn, summed over the bases, which
does not depend on which near-copy happens to be in. The estimate with the smaller errors is used.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from medianmodel.arrays import Bools, Floats, Ints
from medianmodel.selector.search.core.models import Model, Weighted, distinct, stack
from medianmodel.selector.search.core.parallel import Workers
from medianmodel.selector.search.core.problem import Problem
from medianmodel.selector.search.local.chain import make_walker, walk
from medianmodel.selector.search.local.position import MOST_STORED, Vectors

CHAINS = 8
BATCHES = 8
"""Each chain has from this many batches to twice as many, after one that is discarded."""

ENOUGH = 0.0025
"""Unless its steps are given, the sampler stops once every stated error is below this."""

DRAWS = 2**16
"""At most so many whole models are kept from the first batches. Later ones give ever fewer."""

_LEAST_WORK = 10**8
_LEAST_STEPS = (2**13, 2**16)
"""Its errors are believed only after so many nanoseconds, within this range of steps."""

_WORK_PER_CELL = 700
_MOST_WORK = (1.5e9, 6e9)
"""It stops anyway after so many nanoseconds for each number in the problem, within this range."""

_LONGEST_STRETCH = 10**8
"""The nanoseconds for which a chain may run before it can be interrupted."""


class Draws(NamedTuple):
    """Models that the chains passed through."""

    models: Ints
    weights: Floats
    log_posterior: Floats
    chains: Ints

    def merged(self) -> Weighted:
        """Each different model once."""
        models, place = distinct(self.models)
        return Weighted(models, np.bincount(place, self.weights) / self.weights.sum())


class Inclusion(NamedTuple):
    """An estimate of the inclusion probabilities."""

    inclusion: Floats
    error: Floats
    disagree: Bools
    """The predictors on which the chains differ by more than their batches can explain."""


class Sampled(NamedTuple):
    estimate: Inclusion
    draws: Draws
    steps: int


class _Job(NamedTuple):
    """Take `length` steps from `start`, and keep the model at every `spacing` visits."""

    chain: int
    start: Model
    length: int
    spacing: int
    rng: np.random.Generator


def step_cost(problem: Problem, typical: Model) -> float:
    """Roughly the nanoseconds that a step takes near a typical model."""
    q, r = problem.columns.shape
    width = (problem.widths**2).sum() / q
    rank = problem.widths[list(typical)].sum() + 2 * width
    groups = (problem.widths[problem.widths > 1] ** 2).sum() * (rank + width) / 4
    # About one step in ten brings in a column whose products were not stored.
    unstored = q * r / 30 if q * q > MOST_STORED else 0
    return float(200 + 8 * problem.p + width * rank * (q + r) / 2 + groups + unstored)


def sample(
    problem: Problem,
    vectors: Vectors,
    peaks: list[Model],
    steps: int | None,
    rng: np.random.Generator,
    workers: Workers,
) -> Sampled:
    """Start the chains on the `peaks` in turn, the best first, and take about `steps` in all."""
    cost = step_cost(problem, peaks[0])
    most_work = np.clip(_WORK_PER_CELL * problem.columns.size, *_MOST_WORK)
    least = steps or int(
        min(np.clip(_LEAST_WORK / cost, *_LEAST_STEPS), most_work / cost / 2 + 1000)
    )
    length = math.ceil(least / (CHAINS * BATCHES))
    longest_stretch = math.ceil(_LONGEST_STRETCH / cost)
    work = partial(_stretch, problem, vectors, _jumps(problem, peaks))
    current = [peaks[chain % len(peaks)] for chain in range(CHAINS)]
    draws: list[Draws] = []

    def run_batch(spacing: int) -> Floats:
        """[estimate, chain]: the sums for the predictors, and then the total weight."""
        sums = np.zeros((2, CHAINS, problem.p + 1))
        for start in range(0, length, longest_stretch):
            stretch = min(longest_stretch, length - start)
            jobs = [_Job(*job, stretch, spacing, rng.spawn(1)[0]) for job in enumerate(current)]
            for chain, (reached, own_sums, drawn) in enumerate(workers.in_order(work, jobs)):
                current[chain] = reached
                sums[:, chain] += own_sums
                draws.append(drawn)
            bar.update(CHAINS * stretch)
        return sums

    def step_limit() -> int:
        typical = np.mean([step_cost(problem, model) for model in current])
        return steps or int(most_work / typical)

    limit = step_limit()
    with workers.bar("Sampling", limit + CHAINS * length, "steps") as bar:
        run_batch(length)
        draws.clear()
        limit = step_limit()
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
                estimate = _better_estimate(np.stack(batches, axis=2))
                if estimate.error.max() < ENOUGH or taken + CHAINS * length > limit:
                    break
    models, *others = zip(*draws, strict=True)
    return Sampled(estimate, Draws(stack(models), *map(np.concatenate, others)), taken)


def _jumps(problem: Problem, peaks: list[Model]) -> Ints:
    """A row for each peak far from the best, with 1 for the predictors in which they differ."""
    changes = [set(peak).symmetric_difference(peaks[0]) for peak in peaks]
    far = [np.bincount(list(change), minlength=problem.p) for change in changes if len(change) > 1]
    return np.array(far, dtype=np.int64).reshape(len(far), problem.p)


def _better_estimate(batches: Floats) -> Inclusion:
    """From the flips or from the sweeps, unless those are too few for their errors to be known."""
    by_flips, by_sweeps = batches
    usable = [by_flips, by_sweeps] if by_sweeps[..., -1].mean() >= 2 else [by_flips]
    return min(map(_estimate, usable), key=lambda estimate: estimate.error.max())


def _estimate(batches: Floats) -> Inclusion:
    """A ratio estimate, with its error from the batches, or from the chains if they disagree."""
    sums = batches[..., :-1]
    mass = batches[..., -1:]
    inclusion = sums.sum(axis=(0, 1)) / mass.sum()
    gaps = (sums - inclusion * mass) / mass.mean()
    by_batch = gaps.reshape(mass.size, -1).var(axis=0, ddof=1) / mass.size
    by_chain = gaps.mean(axis=1).var(axis=0, ddof=1) / CHAINS
    disagree = (by_chain > 4 * by_batch) & (by_chain > (2 * ENOUGH) ** 2)
    error = np.sqrt(np.where(disagree, by_chain, by_batch))
    return Inclusion(np.minimum(inclusion, 1), error, disagree)


def _stretch(
    problem: Problem, vectors: Vectors, jumps: Ints, job: _Job
) -> tuple[Model, Floats, Draws]:
    """The model that one chain reaches, its sums, and its draws."""
    chain, start, length, spacing, rng = job
    max_size = problem.space.max_size
    settings = {"length": length, "spacing": spacing, "wait": rng.integers(spacing)}
    most = length // spacing + 1
    walker = make_walker(problem, rng.random((length + max_size, 2)), **settings)
    walker = walker._replace(
        jumps=jumps.copy(),
        sums=np.zeros((2, problem.p + 1)),
        drawn=np.empty(most * max_size, np.int64),
        draws=np.empty((most, 3)),
    )
    reached, _ = walk(problem, vectors, start, walker)
    sizes, weights, log_posterior = walker.draws[: walker.own["draws"]].T
    models = np.full((len(sizes), int(sizes.max(initial=0))), -1)
    models[np.arange(models.shape[1]) < sizes[:, None]] = walker.drawn[: walker.own["written"]]
    return reached, walker.sums, Draws(models, weights, log_posterior, np.full(len(sizes), chain))
