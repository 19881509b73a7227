"""The posterior by sampling: find its peaks, sample from them, and check the sample.

A sample cannot know of a peak that no chain reached. So the peaks are sought first, by every other
search that is cheap, and again afterwards. If one then contradicts the sample, we sample again.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import logsumexp

from medianmodel.arrays import Bools, Floats
from medianmodel.search.bounded import proof
from medianmodel.search.bounded.tree import MOST_COLUMNS
from medianmodel.search.choosing import (
    equals_of_best,
    least_risk,
    most_probable,
    tie_margin,
    without_idle,
)
from medianmodel.search.core.fits import average_moments, score_models
from medianmodel.search.core.leaders import LEADERS
from medianmodel.search.core.models import Model, Weighted, distinct, unpack
from medianmodel.search.core.parallel import Workers
from medianmodel.search.core.problem import Problem
from medianmodel.search.exact.planning import Plan
from medianmodel.search.local import annealing, sampling
from medianmodel.search.local.annealing import Moves
from medianmodel.search.local.neighbourhood import neighbours
from medianmodel.search.local.position import make_vectors
from medianmodel.search.local.starts import starting_models
from medianmodel.search.posterior import Posterior, Sample

MOST_ROUNDS = 3

NEGLIGIBLE = 12
"""A peak this far below the best, in log posterior, gets no chain and no jump."""


def by_sampling(
    problem: Problem,
    plan: Plan,
    steps: int | None,
    hints: Sequence[Model],
    rng: np.random.Generator,
    workers: Workers,
) -> Posterior:
    """An estimate of the posterior. `hints` are models from which to look for peaks as well."""
    runs, length = annealing.default_effort(problem)
    starts = [*hints, *starting_models(problem, runs, rng)]
    annealed = annealing.anneal(problem, starts, annealing.cooling(length), Moves(), rng, workers)
    peaks = [(), *annealed.models, *_climb(problem, starts, rng, workers)]
    proved, better = _prove_cheaply(problem, peaks, workers)
    peaks += better
    for _ in range(MOST_ROUNDS):
        sampled = sampling.sample(problem, _worthy(problem, peaks), steps, rng, workers)
        found, new_peaks = _from_draws(problem, plan, sampled, peaks, rng, workers)
        known = [*found.best, *new_peaks, found.median]
        # A slight contradiction is worth another round, since it may be the tip of a broad peak.
        doubtful = [known[i] for i in np.flatnonzero(contradicts(found, known, slack=1e-6))]
        leads = doubtful + (new_peaks if sampled.disagree.any() else [])
        if set(_worthy(problem, peaks + leads)) <= set(peaks):
            break
        peaks += leads
    assert found.sample
    # No normalising constant is below the mass of the models that are known.
    known_mass = float(logsumexp(score_models(problem, found.best).log_posterior))
    return found._replace(
        log_mass=max(found.log_mass, known_mass),
        optimal=without_idle(problem, _least_risk(found, rng, workers)),
        highest_proved=proved,
        sample=found.sample._replace(contradicted=bool(contradicts(found, known).any())),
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
    verdicts = []
    for model, log_probability in zip(models, log_posterior - found.log_mass, strict=True):
        inside = np.isin(np.arange(found.problem.p), model)
        ceiling = (np.where(inside, found.inclusion, 1 - found.inclusion) + 4 * sample.error).min()
        limit = 2 * ceiling + slack
        often = 0.01 + 100 / sample.draws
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


def _climb(
    problem: Problem, starts: Sequence[Model], rng: np.random.Generator, workers: Workers
) -> list[Model]:
    """The local peak that each start leads to."""
    steps = 2 * max(*map(len, starts), 20)
    moves = Moves(swaps=False, greedy=True)
    return annealing.anneal(
        problem, sorted(set(starts)), np.zeros(steps), moves, rng, workers
    ).models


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
    problem: Problem,
    plan: Plan,
    sampled: sampling.Sampled,
    peaks: list[Model],
    rng: np.random.Generator,
    workers: Workers,
) -> tuple[Posterior, list[Model]]:
    """The posterior without its optimal model, and the peaks near each chain's best draw."""
    draws = sampled.draws
    models, place = distinct(draws.models)
    drawn = Weighted(models, np.bincount(place, draws.weights) / draws.weights.sum())
    log_posterior = score_models(problem, models).log_posterior
    halves = [
        np.bincount(place, draws.weights * (draws.chains % 2 == half), len(models)).astype(float)
        for half in (0, 1)
    ]
    log_mass, overlap = _log_mass(halves, log_posterior)
    moments = average_moments(problem, *drawn)

    problem = problem.with_average(moments.first)
    scores = score_models(problem, models)

    by_chain = [place[draws.chains == chain] for chain in range(sampling.CHAINS)]
    tops = [rows[log_posterior[rows].argmax()] for rows in by_chain]
    new_peaks = _climb(problem, unpack(models[tops]), rng, workers)
    leading = unpack(models[np.argsort(-log_posterior)[: 2 * LEADERS]])
    new_peaks += _refine(problem, leading, Moves(), rng, workers)
    top = equals_of_best(problem, new_peaks + peaks)[0]
    flips = neighbours(problem, make_vectors(problem), top, swaps=False)
    sample = Sample(
        error=sampled.error,
        disagreeing=np.flatnonzero(sampled.disagree),
        draws=len(place),
        overlap=overlap,
    )
    found = Posterior(
        problem=problem,
        plan=plan,
        log_mass=log_mass,
        inclusion=sampled.inclusion,
        sizes=drawn.sizes(problem.space.max_size),
        moments=moments,
        best=most_probable(problem, [top, *leading, *flips, *peaks]),
        spread=float(drawn.weights @ scores.risk),
        known={},
        in_doubt=scores.in_doubt,
        listed=drawn,
        sample=sample,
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


def _least_risk(found: Posterior, rng: np.random.Generator, workers: Workers) -> Model:
    """Anneal by risk from the HPM, the MPM and the draws of least risk."""
    assert found.listed
    problem = found.problem
    named = list(filter(problem.space.allows, [found.best[0], found.median]))
    risks = score_models(problem, found.listed.models).risk
    starts = named + unpack(found.listed.models[np.argsort(risks)[:LEADERS]])
    return least_risk(problem, named + _refine(problem, starts, Moves(by_risk=True), rng, workers))


def _refine(
    problem: Problem, ranked: list[Model], moves: Moves, rng: np.random.Generator, workers: Workers
) -> list[Model]:
    """Short, cool runs from the first few of some good models."""
    runs, length = annealing.default_effort(problem)
    temperatures = annealing.cooling(length // 2, 2.0)
    return annealing.anneal(
        problem, ranked[: runs // 2 + 2], temperatures, moves, rng, workers
    ).models
