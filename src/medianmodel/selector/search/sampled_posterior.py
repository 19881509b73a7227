"""The posterior by sampling: find its peaks, run Markov chains from them, and check the sample.

A sample cannot know of a peak that no chain reached. So the peaks are sought first, by every other
search that is cheap, and again afterwards. If one then contradicts the sample, we sample again.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import logsumexp

from medianmodel.arrays import Bools
from medianmodel.selector.search.bounded import proof
from medianmodel.selector.search.bounded.tree import MOST_COLUMNS
from medianmodel.selector.search.choosing import equals_of_best, most_probable, tie_margin
from medianmodel.selector.search.core.fits import average_moments, score_models
from medianmodel.selector.search.core.leaders import LEADERS
from medianmodel.selector.search.core.models import Model, sum_over_members, unpack
from medianmodel.selector.search.core.parallel import Workers
from medianmodel.selector.search.core.problem import Problem
from medianmodel.selector.search.exact.planning import Plan
from medianmodel.selector.search.local import annealing, sampling
from medianmodel.selector.search.local.chain import Search, indicators
from medianmodel.selector.search.local.gram import make_gram
from medianmodel.selector.search.peaks import climb, find_peaks, starting_models
from medianmodel.selector.search.posterior import Posterior, Sample, spread_of

MOST_ROUNDS = 3
"""Of sampling. If a third still leaves a contradiction, the result says so."""

NEGLIGIBLE = 12
"""A peak this far below the best, in log posterior, gets no chain and no jump."""

_RUNS = 8
_SEARCH_WORK = 2e7
"""The annealing runs before sampling, and their nanoseconds in all: fewer than any sample's."""

_LATER_SHARE = 0.1
_LATER_TEMPERATURE = 2.0
"""Annealing after sampling gets this share of the sample's work, so hard problems get more. It
starts cool, so as to stay near the best draws."""


def by_sampling(
    problem: Problem,
    plan: Plan,
    steps: int | None,
    hints: Sequence[Model],
    rng: np.random.Generator,
    workers: Workers,
) -> Posterior:
    """An estimate of the posterior. `hints` are models from which to look for peaks as well."""
    search = Search(problem, make_gram(problem), rng, workers)
    peaks = find_peaks(search)
    climbed = climb(search, [*hints, *starting_models(search, peaks, _RUNS)])
    peaks += [*climbed, *_anneal(search, climbed, annealing.HOT, _SEARCH_WORK)]
    proved, better = _prove_cheaply(problem, peaks, workers)
    return sample_from(search, plan, peaks + better, steps)._replace(highest_proved=proved)


def sample_from(search: Search, plan: Plan, peaks: list[Model], steps: int | None) -> Posterior:
    """Sample from the best of these peaks, and again if that leads to a peak which it missed."""
    problem = search.problem
    for _ in range(MOST_ROUNDS):
        sampled = sampling.sample(search, _worthy(problem, peaks), steps)
        found, new_peaks = _from_draws(search, plan, sampled, peaks)
        known = [*found.best, *new_peaks, found.median]
        # A slight contradiction is worth another round, since it may be the tip of a broad peak.
        doubtful = [known[i] for i in np.flatnonzero(contradicts(found, known, slack=1e-6))]
        leads = doubtful + (new_peaks if sampled.estimate.disagree.any() else [])
        if not leads or set(_worthy(problem, peaks + leads)) <= set(peaks):
            break
        peaks = peaks + leads
    assert found.sample
    # No normalising constant is below the mass of the models that are known.
    known_mass = float(logsumexp(score_models(problem, found.best).log_posterior))
    contradicted = bool(doubtful) and bool(contradicts(found, doubtful).any())
    return found._replace(
        log_mass=max(found.log_mass, known_mass),
        sample=found.sample._replace(contradicted=contradicted),
    )


def contradicts(found: Posterior, models: Sequence[Model], slack: float = 1e-3) -> Bools:
    """Which of the models are too probable for a sampled posterior to be right.

    A model contradicts the sample if the chains should have drawn it often and did not. It also
    does if it alone is more probable than the sample allows for all the models that share one of
    its choices. Any sample overlooks some models whose probability is below `slack`.
    """
    sample = found.sample
    assert sample and found.listed
    drawn, weights = found.listed
    log_posterior = score_models(found.problem, models).log_posterior
    ceiling_in = found.inclusion + 4 * sample.error
    ceiling_out = 1 - found.inclusion + 4 * sample.error
    often = 0.01 + 100 / sample.draws
    verdicts = []
    for model, log_probability in zip(models, log_posterior - found.log_mass, strict=True):
        inside = indicators(found.problem, model)
        limit = 2 * np.where(inside, ceiling_in, ceiling_out).min() + slack
        if often < np.exp(min(log_probability, 0)):
            # With 1 for each of the model's members and -1 for any other, only it has this sum.
            same = sum_over_members(drawn, 2 * inside - 1) == len(model)
            limit = min(limit, often + 4 * weights[same].sum())
        verdicts.append(log_probability > np.log(limit))
    return np.array(verdicts, dtype=bool)


def _anneal(search: Search, starts: list[Model], first: float, work: float) -> list[Model]:
    """The best model of a run from each start. Together they take about `work` nanoseconds."""
    typical = sorted(starts, key=len)[len(starts) // 2]
    step_cost = (len(typical) + 1) * sampling.step_cost(search.problem, typical)
    schedule = annealing.cooling(int(np.clip(work / (len(starts) * step_cost), 10, 1000)), first)
    return annealing.anneal(search, starts, schedule, annealing.Moves())[0]


def _prove_cheaply(
    problem: Problem, peaks: list[Model], workers: Workers
) -> tuple[bool, list[Model]]:
    """Whether a short branch and bound settles the highest model, and the best that it met."""
    if len(problem.columns) > MOST_COLUMNS:
        return False, []
    known = score_models(problem, peaks).log_posterior.max()
    attempt = proof.prove_highest(problem, known, proof.cheap_budget(problem), workers)
    highest = score_models(problem, [*peaks, *attempt.models]).log_posterior.max()
    return attempt.gap(highest) <= tie_margin(problem), attempt.models


def _worthy(problem: Problem, peaks: list[Model]) -> list[Model]:
    """The peaks that deserve a chain or a jump, the best first."""
    ranked = most_probable(problem, peaks)[: 2 * sampling.CHAINS]
    heights = score_models(problem, ranked).log_posterior
    return ranked[: (heights > heights.max() - NEGLIGIBLE).sum()]


def _from_draws(
    search: Search, plan: Plan, sampled: sampling.Sampled, peaks: list[Model]
) -> tuple[Posterior, list[Model]]:
    """The posterior that a sample gives, and the peaks near its best draws."""
    problem, gram, _, _ = search
    estimate, draws, steps = sampled
    leading = unpack(draws.models[np.argsort(-draws.log_posterior, kind="stable")[: 2 * LEADERS]])
    best_by_chain = np.where(draws.weights > 0, draws.log_posterior, -np.inf).argmax(axis=1)
    new_peaks = climb(search, unpack(draws.models[best_by_chain]))
    work = _LATER_SHARE * steps * sampling.step_cost(problem, leading[0])
    new_peaks += _anneal(search, leading[: sampling.CHAINS], _LATER_TEMPERATURE, work)
    top = equals_of_best(problem, gram, new_peaks + peaks)[0]
    (rises,) = annealing.neighbour_rises(problem, gram, top, swaps=False)
    flips = np.argsort(-rises, kind="stable")[: min(LEADERS, np.isfinite(rises).sum())]
    nearby = [tuple(sorted({j} ^ set(top))) for j in flips.tolist()]
    best = most_probable(problem, [top, *leading, *nearby, *peaks, *new_peaks])

    drawn = draws.merged()
    log_mass, overlap = _log_mass(draws)
    moments = average_moments(problem, *drawn)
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
        sample=Sample(estimate.error, np.flatnonzero(estimate.disagree), draws.total, overlap),
    )
    return found, new_peaks


def _log_mass(draws: sampling.Draws) -> tuple[float, float]:
    """Estimate the normalising constant by capture and recapture (George and McCulloch, 1997).

    It is the known mass of the models that half of the chains drew, divided by their frequency in
    the other half. Each half plays both parts.

    Returns:
        The log of the constant, and that frequency.
    """
    first, second = (draws.weights[half::2].sum(axis=0) for half in range(2))
    log_posterior = draws.log_posterior
    known = logsumexp(np.append(log_posterior[first > 0], log_posterior[second > 0]))
    shared = first[second > 0].sum() / first.sum() + second[first > 0].sum() / second.sum()
    return float(known - np.log(max(shared, 1 / len(log_posterior)))), float(shared / 2)
