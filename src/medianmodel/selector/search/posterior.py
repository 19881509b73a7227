"""The posterior over models, in one form whichever search found it, and questions put to it."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from medianmodel import rules
from medianmodel.arrays import Floats, Ints
from medianmodel.priors.coefficients import Kind
from medianmodel.selector.search.core import counting
from medianmodel.selector.search.core.evidence import make_evidence
from medianmodel.selector.search.core.fits import Moments, score_models
from medianmodel.selector.search.core.models import Event, Model, Weighted
from medianmodel.selector.search.core.parallel import Workers
from medianmodel.selector.search.core.problem import Problem
from medianmodel.selector.search.exact.enumeration import draw_models, sum_events, sum_models
from medianmodel.selector.search.exact.planning import Plan
from medianmodel.selector.search.local import sampling
from medianmodel.selector.search.local.chain import Search
from medianmodel.selector.search.local.gram import make_gram
from medianmodel.selector.search.signals import Guide, Signal, SignalSearch

_GUIDING_DRAWS = 2**15
"""A systematic sample of this size gives a set's probability to within about 0.002."""


class Sample(NamedTuple):
    """What only a sampled posterior has."""

    error: Floats
    """The standard errors of the inclusion probabilities."""
    disagreeing: Ints
    """The predictors on which the chains differ by more than their batches can explain."""
    draws: int
    overlap: float
    """The share of one half of the chains' draws that the other half also drew."""
    contradicted: bool = False
    """Whether a known model is still far more probable than the sample says."""


class Posterior(NamedTuple):
    """What is known once a search has finished."""

    problem: Problem
    """With the average fit in place."""
    plan: Plan
    log_mass: float
    """The log of the normalising constant."""
    inclusion: Floats
    sizes: Floats
    moments: Moments
    spread: float
    """The mean risk of a model drawn from the posterior."""
    best: list[Model]
    """The most probable models, the highest posterior model first."""
    known: dict[Event, float]
    """The probabilities that have been worked out so far."""
    in_doubt: bool
    """Whether a model's rank could depend on rounding, so that nothing is proved."""
    optimal: Model | None = None
    """The model of least risk. After sampling, it is sought only when it is asked for."""
    highest_proved: bool = True
    listed: Weighted | None = None
    """The models drawn or, if they are few, all of them."""
    sample: Sample | None = None
    guide: Guide | None = None
    """A short sample that was taken before a long enumeration."""

    @property
    def is_proved(self) -> bool:
        """Whether every model was scored, and no rank could depend on rounding."""
        return self.sample is None and not self.in_doubt

    @property
    def median(self) -> Model:
        # Exact probabilities obey heredity. Estimates of two that are almost equal might not.
        chosen = np.flatnonzero(rules.median(self.inclusion)).tolist()
        return self.problem.space.with_needs(chosen)


def spread_of(problem: Problem, moments: Moments, best: list[Model], log_mass: float) -> float:
    """The fits' mean squared distance from the response, less the average's own."""
    unfitted = problem.response - problem.average
    spread = moments.distance - float(unfitted @ unfitted)
    if spread > 1e-10 * moments.distance**0.5:
        return spread
    # That is lost to rounding when one fit holds nearly all the mass. The runners-up then give it.
    scores = score_models(problem, best)
    return float(np.exp(scores.log_posterior - log_mass) @ scores.risk)


def probabilities(found: Posterior, events: Sequence[Event], workers: Workers) -> Floats:
    """The events' posterior probabilities. After a long enumeration, new ones take a pass."""
    new = [event for event in dict.fromkeys(events) if event not in found.known]
    if found.listed:
        found.known.update({event: found.listed.probability(event) for event in new})
    elif new:
        summed = sum_events(found.problem, new, found.log_mass, workers)
        found.known.update(zip(new, summed.tolist(), strict=True))
    return np.array([found.known[event] for event in events])


def none_of(found: Posterior, group: Model, workers: Workers) -> float:
    """The probability that the model holds none of these predictors."""
    if len(group) < 2:
        return float(1 - found.inclusion[list(group)].sum())
    return float(probabilities(found, [Event(lacks=group)], workers)[0])


def signals(found: Posterior, level: float, workers: Workers) -> list[Signal]:
    """The credible sets whose support reaches the level."""

    def guide() -> Guide:
        if found.listed:
            return Guide(found.inclusion, found.listed)
        if found.guide:
            return found.guide
        rates = np.zeros(found.problem.p)
        models, weights = draw_models(
            found.problem,
            found.plan,
            found.log_mass,
            _GUIDING_DRAWS,
            rates,
            _GUIDING_DRAWS,
            workers,
        )
        return Guide(found.inclusion, Weighted(models, weights / weights.sum()))

    exactly = None if found.sample else partial(none_of, found, workers=workers)
    return SignalSearch(found.problem, found.inclusion, guide, exactly, level).run()


def prior_inclusion(found: Posterior, workers: Workers) -> Floats:
    """Each predictor's prior probability of being in."""
    return _prior_probabilities(found, [Event((j,)) for j in range(found.problem.p)], workers)


def inclusion_bayes_factors(found: Posterior, workers: Workers) -> Floats:
    """Posterior odds of inclusion over prior odds, among each predictor's *matched* models.

    Those hold all that it needs, and nothing that needs it.
    """
    space = found.problem.space
    linked = sorted({*space.needs.tolist(), *space.needy.tolist()})
    holding = [Event((j,)) for j in range(space.p)]
    lacking = [Event(lacks=(j,)) for j in range(space.p)]
    for j in linked:
        dependents = tuple(sorted(space.with_dependents([j]) - {j}))
        holding[j] = Event(space.with_needs([j]), dependents)
        lacking[j] = Event(tuple(space.needs_of(j)), (j,))
    inside = found.inclusion.copy()
    outside = 1 - found.inclusion
    # Where 1 less the probability is lost to rounding, an enumeration sums the other side afresh.
    outside[outside < 1e-10] = 0.0
    afresh = linked if found.sample else sorted({*linked, *np.flatnonzero(outside < 1e-7).tolist()})
    events = [*(holding[j] for j in linked), *(lacking[j] for j in afresh)]
    inside[linked], outside[afresh] = np.split(probabilities(found, events, workers), [len(linked)])
    prior_in, prior_out = np.split(_prior_probabilities(found, holding + lacking, workers), 2)
    with np.errstate(all="ignore"):
        return np.asarray(inside / outside * prior_out / prior_in)


def _prior_probabilities(found: Posterior, events: list[Event], workers: Workers) -> Floats:
    """By counting or, where that is too long, by a search that ignores the data."""
    problem = found.problem
    if (counted := counting.prior_probabilities(problem.space, events)) is not None:
        return counted
    no_evidence = problem.evidence.density._replace(kind=int(Kind.FIXED_G), g=0.0, scale=0.0)
    flat = problem._replace(evidence=make_evidence(no_evidence, problem.evidence.max_rank))
    if found.sample:
        search = Search(flat, make_gram(flat), np.random.default_rng(0), workers)
        estimate, draws, _ = sampling.sample(search, [()], None)
        known = {Event((j,)): inclusion for j, inclusion in enumerate(estimate.inclusion)}
        known |= {Event(lacks=event.holds): 1 - inclusion for event, inclusion in known.items()}
        drawn = draws.merged()
        return np.array([known[e] if e in known else drawn.probability(e) for e in events])
    summed = sum_models(flat, found.plan, workers, events).events
    return np.array([summed[event] for event in events])
