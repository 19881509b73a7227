"""The posterior by sampling: find its peaks, sample from them, and check the sample.

A sample cannot know of a peak that no chain reached. So the peaks are sought first, by every other
search that is cheap, and again afterwards. If one then contradicts the sample, we sample again.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from medianmodel.arrays import Bools, Floats
from medianmodel.selector.search.bounded import proof
from medianmodel.selector.search.bounded.tree import MOST_COLUMNS
from medianmodel.selector.search.choosing import (
    equals_of_best,
    most_probable,
    tie_margin,
)
from medianmodel.selector.search.core.fits import average_moments, score_models
from medianmodel.selector.search.core.leaders import LEADERS
from medianmodel.selector.search.core.models import Model, Weighted, distinct, unpack
from medianmodel.selector.search.core.parallel import Workers
from medianmodel.selector.search.core.problem import Problem
from medianmodel.selector.search.exact.planning import Plan
from medianmodel.selector.search.local import annealing, sampling
from medianmodel.selector.search.local.annealing import Moves, neighbours
from medianmodel.selector.search.local.position import Vectors, make_vectors
from medianmodel.selector.search.local.starts import starting_models
from medianmodel.selector.search.posterior import Posterior, Sample, spread_of

MOST_ROUNDS = 3
"""Of sampling. If a third still leaves a contradiction, the result says so."""

NEGLIGIBLE = 12
"""A peak this far below the best, in log posterior, gets no chain and no jump."""

_RUNS = 12
_SEARCH_WORK = 4e7
"""The annealing runs before sampling, and their nanoseconds in all: less than any sample's."""

_LATER_SHARE = 0.1
"""The search after sampling gets this share of the sample's work, so hard problems get more."""


class _Searcher(NamedTuple):
    """Looks for peaks."""

    problem: Problem
    vectors: Vectors
    rng: np.random.Generator
    workers: Workers

    def climb(self, starts: Sequence[Model]) -> list[Model]:
        """The local peak that each start leads to by flips."""
        steps = 2 * max(*map(len, starts), 20)
        return self._run(sorted(set(starts)), np.zeros(steps), Moves(swaps=False, greedy=True))

    def anneal(self, starts: Sequence[Model], first: float, work: float) -> list[Model]:
        """The best of a run from each start, which all together take about `work` nanoseconds."""
        typical = sorted(starts, key=len)[len(starts) // 2]
        step_cost = (len(typical) + 1) * sampling.step_cost(self.problem, typical)
        steps = int(np.clip(work / (len(starts) * step_cost), 10, 1000))
        return self._run(starts, annealing.cooling(steps, first), Moves())

    def _run(self, starts: Sequence[Model], temperatures: Floats, moves: Moves) -> list[Model]:
        problem, vectors, rng, workers = self
        return annealing.anneal(problem, vectors, starts, temperatures, moves, rng, workers).models


def by_sampling(
    problem: Problem,
    plan: Plan,
    steps: int | None,
    hints: Sequence[Model],
    rng: np.random.Generator,
    workers: Workers,
) -> Posterior:
    """An estimate of the posterior. `hints` are models from which to look for peaks as well."""
    starts = [*hints, *starting_models(problem, _RUNS, rng)]
    vectors = make_vectors(problem)
    searcher = _Searcher(problem, vectors, rng, workers)
    climbed = searcher.climb(starts)
    peaks = [(), *climbed, *searcher.anneal(climbed, annealing.HOT, _SEARCH_WORK)]
    proved, better = _prove_cheaply(problem, peaks, workers)
    peaks += better
    for _ in range(MOST_ROUNDS):
        sampled = sampling.sample(problem, vectors, _worthy(problem, peaks), steps, rng, workers)
        found, new_peaks = _from_draws(searcher, plan, sampled, peaks)
        known = [*found.best, *new_peaks, found.median]
        # A slight contradiction is worth another round, since it may be the tip of a broad peak.
        doubtful = [known[i] for i in np.flatnonzero(contradicts(found, known, slack=1e-6))]
        leads = doubtful + (new_peaks if sampled.estimate.disagree.any() else [])
        if not leads or set(_worthy(problem, peaks + leads)) <= set(peaks):
            break
        peaks += leads
    assert found.sample
    # No normalising constant is below the mass of the models that are known.
    known_mass = float(logsumexp(score_models(problem, found.best).log_posterior))
    contradicted = bool(doubtful) and bool(contradicts(found, doubtful).any())
    return found._replace(
        log_mass=max(found.log_mass, known_mass),
        highest_proved=proved,
        sample=found.sample._replace(contradicted=contradicted),
    )


def contradicts(found: Posterior, models: Sequence[Model], slack: float = 1e-3) -> Bools:
    """Which of the models are too probable for a sampled posterior to be right.

    One that the chains should have drawn often has not been, or it is by itself more probable
    than the sample allows for all the models that share one of its choices. Any sample overlooks
    some models whose probability is below `slack`.
    """
    sample = found.sample
    assert sample and found.listed
    log_posterior = score_models(found.problem, models).log_posterior
    ceiling_in = found.inclusion + 4 * sample.error
    ceiling_out = 1 - found.inclusion + 4 * sample.error
    often = 0.01 + 100 / sample.draws
    verdicts = []
    for model, log_probability in zip(models, log_posterior - found.log_mass, strict=True):
        ceilings = ceiling_out.copy()
        ceilings[list(model)] = ceiling_in[list(model)]
        limit = 2 * ceilings.min() + slack
        if often < np.exp(min(log_probability, 0)):
            limit = min(limit, often + 4 * _frequency(found.listed, model))
        verdicts.append(log_probability > np.log(limit))
    return np.array(verdicts, dtype=bool)


def _frequency(drawn: Weighted, model: Model) -> float:
    models = drawn.models
    if len(model) > models.shape[1]:
        return 0.0
    rows = np.arange(len(models))
    # Each row is in falling order and then padded, so it can be matched a place at a time.
    for place, predictor in zip(range(models.shape[1]), [*reversed(model), -1], strict=False):
        rows = rows[models[rows, place] == predictor]
    return float(drawn.weights[rows].sum())


def _prove_cheaply(
    problem: Problem, peaks: list[Model], workers: Workers
) -> tuple[bool, list[Model]]:
    """Whether a short proof settles the highest model, and the best models that it met."""
    if len(problem.columns) > MOST_COLUMNS:
        return False, []
    known = score_models(problem, peaks).log_posterior.max()
    attempt = proof.prove_highest(problem, known, proof.cheap_budget(problem), workers)
    highest = score_models(problem, [*peaks, *attempt.models]).log_posterior.max()
    return attempt.gap(highest) <= tie_margin(problem), attempt.models


def _worthy(problem: Problem, peaks: list[Model]) -> list[Model]:
    """The best peaks, in order."""
    ranked = most_probable(problem, peaks)[: 2 * sampling.CHAINS]
    heights = score_models(problem, ranked).log_posterior
    return ranked[: (heights > heights.max() - NEGLIGIBLE).sum()]


def _from_draws(
    searcher: _Searcher, plan: Plan, sampled: sampling.Sampled, peaks: list[Model]
) -> tuple[Posterior, list[Model]]:
    """The posterior without its optimal model, and the peaks near each chain's best draw."""
    problem, vectors, *_ = searcher
    estimate, draws, steps = sampled
    models, place = distinct(draws.models)
    drawn = Weighted(models, np.bincount(place, draws.weights) / draws.weights.sum())
    log_posterior = np.empty(len(models))
    log_posterior[place] = draws.log_posterior
    halves = [
        np.bincount(place, draws.weights * (draws.chains % 2 == half), len(models)).astype(float)
        for half in (0, 1)
    ]
    log_mass, overlap = _log_mass(halves, log_posterior)
    moments = average_moments(problem, *drawn)

    by_chain = [place[draws.chains == chain] for chain in range(sampling.CHAINS)]
    tops = [rows[log_posterior[rows].argmax()] for rows in by_chain]
    leading = unpack(models[np.argsort(-log_posterior, kind="stable")[: 2 * LEADERS]])
    new_peaks = searcher.climb(unpack(models[tops]))
    work = _LATER_SHARE * steps * sampling.step_cost(problem, leading[0])
    new_peaks += searcher.anneal(leading[: sampling.CHAINS], 2.0, work)
    top = equals_of_best(problem, vectors, new_peaks + peaks)[0]
    flips = neighbours(problem, vectors, top, swaps=False)
    nearby = sorted(flips, key=flips.__getitem__)[-LEADERS:]
    best = most_probable(problem, [top, *leading, *nearby, *peaks, *new_peaks])
    problem = problem.with_average(moments.first)
    found = Posterior(
        problem=problem,
        plan=plan,
        log_mass=log_mass,
        inclusion=estimate.inclusion,
        sizes=drawn.sizes(problem.space.max_size),
        moments=moments,
        spread=spread_of(problem, moments, best, log_mass),
        best=best,
        known={},
        in_doubt=score_models(problem, best).in_doubt,
        listed=drawn,
        sample=Sample(estimate.error, np.flatnonzero(estimate.disagree), len(place), overlap),
    )
    return found, new_peaks


def _log_mass(halves: list[Floats], log_posterior: Floats) -> tuple[float, float]:
    """The known mass of the models that one half drew, over their frequency in the other.

    Returns its log, and that frequency.
    """
    first, second = halves
    known = logsumexp(np.append(log_posterior[first > 0], log_posterior[second > 0]))
    shared = first[second > 0].sum() / first.sum() + second[first > 0].sum() / second.sum()
    return float(known - np.log(max(shared, 1 / len(log_posterior)))), float(shared / 2)
