"""The exact posterior: by a fit of each model if they are few, and otherwise by two walks."""

import numpy as np

from medianmodel import rules
from medianmodel.selector.search import signals
from medianmodel.selector.search.choosing import (
    equals_of_best,
    least_risk,
    most_probable,
    tie_margin,
    without_idle,
)
from medianmodel.selector.search.core.fits import average_moments, score_models
from medianmodel.selector.search.core.leaders import LEADERS
from medianmodel.selector.search.core.models import Event, Model, Weighted, unpack
from medianmodel.selector.search.core.parallel import Workers
from medianmodel.selector.search.core.problem import Problem
from medianmodel.selector.search.exact.enumeration import least_risk_models, sum_models
from medianmodel.selector.search.exact.planning import LANE, Plan
from medianmodel.selector.search.local import sampling
from medianmodel.selector.search.local.chain import Search
from medianmodel.selector.search.local.gram import make_gram
from medianmodel.selector.search.peaks import backward_elimination
from medianmodel.selector.search.posterior import Posterior, spread_of
from medianmodel.selector.search.signals import Guide, SignalSearch
from medianmodel.selector.search.stand_ins import LEAST_CORRELATION, StandIns

WORTH_A_GUIDE = 3 * 2**24 * LANE
"""From about 26 predictors on, a short sample costs far less than one more pass would."""

_GUIDE_SHARE = 0.05
_GUIDE_STEPS = (2**11, 2**14)
"""It gets this share of the work, within a range that leaves errors inside the signals' margin."""


def by_enumeration(problem: Problem, plan: Plan, workers: Workers) -> Posterior:
    """The optimal model needs the average, and so a second pass."""
    if plan.listed:
        return _by_listing(problem, plan)
    guide = _guide(problem, plan)
    sums = sum_models(problem, plan, workers, _foreseen(problem, guide) if guide else [])
    best = most_probable(problem, sums.best)
    if len(best) == LEADERS and np.ptp(score_models(problem, best).log_posterior) < 1e-6:
        # Ties overflowed the list, which may then lack the first of them.
        equals = equals_of_best(problem, make_gram(problem), best)
        best = most_probable(problem, equals + best)
    problem = problem.with_average(sums.moments.first)
    if guide and np.abs(guide.inclusion - sums.inclusion).max() > 3 * signals.MARGIN:
        guide = None  # it missed a peak
    found = Posterior(
        problem=problem,
        plan=plan,
        log_mass=sums.log_mass,
        inclusion=sums.inclusion,
        sizes=sums.sizes,
        moments=sums.moments,
        spread=spread_of(problem, sums.moments, best, sums.log_mass),
        best=best,
        known=sums.events,
        in_doubt=sums.in_doubt,
        guide=guide,
    )
    known = [*best, found.median]
    risk = score_models(problem, [least_risk(problem, known)]).risk[0]
    rivals = least_risk_models(problem, plan, risk, workers)
    return found._replace(optimal=without_idle(problem, least_risk(problem, known + rivals)))


def _by_listing(problem: Problem, plan: Plan) -> Posterior:
    models = problem.space.every_model()
    scores = score_models(problem, models)
    log_posterior = scores.log_posterior
    weights = np.exp(log_posterior - log_posterior.max())
    listed = Weighted(models, weights / weights.sum())
    moments = average_moments(problem, *listed)
    problem = problem.with_average(moments.first)
    lowest = np.sort(log_posterior)[-LEADERS:][0] - tie_margin(problem)
    risks = score_models(problem, models).risk
    return Posterior(
        problem=problem,
        plan=plan,
        log_mass=float(log_posterior.max() + np.log(weights.sum())),
        inclusion=listed.inclusion(problem.p).clip(max=1),
        sizes=listed.sizes(problem.space.max_size),
        moments=moments,
        spread=float(listed.weights @ risks),
        best=most_probable(problem, unpack(models[log_posterior >= lowest])),
        known={},
        in_doubt=scores.in_doubt,
        optimal=least_risk(problem, unpack(models[rules.optimal(risks)])),
        listed=listed,
    )


def _guide(problem: Problem, plan: Plan) -> Guide | None:
    """A short sample, if it is worth taking. An exact result must not depend on the user's seed."""
    if plan.cost <= WORTH_A_GUIDE or not _has_stand_ins(problem):
        return None
    # In a wide table, looking for peaks could cost more than enumerating its small models does.
    peaks = [backward_elimination(problem) if len(problem.columns) < problem.evidence.n else ()]
    steps = int(
        np.clip(_GUIDE_SHARE * plan.cost / sampling.step_cost(problem, peaks[0]), *_GUIDE_STEPS)
    )
    rng = np.random.default_rng(0)
    sampled = sampling.sample(Search(problem, make_gram(problem), rng, Workers()), peaks, steps)
    return Guide(sampled.estimate.inclusion, sampled.draws.merged())


def _has_stand_ins(problem: Problem) -> bool:
    """Whether any two of the first few hundred predictors could share a signal."""
    first = np.arange(min(problem.p, 300))
    stand_ins = StandIns(problem, first)
    return any((stand_ins.correlations(j) >= LEAST_CORRELATION).sum() > 1 for j in first.tolist())


def _foreseen(problem: Problem, guide: Guide) -> list[Event]:
    """What the search for signals will ask, whichever way the guide has erred."""
    asked: dict[Event, float] = {}
    for error in (-signals.MARGIN, 0.0, signals.MARGIN):

        def none_of(group: Model, error: float = error) -> float:
            if (event := Event(lacks=group)) not in asked:
                asked[event] = guide.drawn.probability(event)
            return asked[event] - error

        inclusion = (guide.inclusion + error / 2 * (guide.inclusion > 0.5)).clip(0, 1)
        SignalSearch(problem, inclusion, lambda: guide, none_of, signals.LEVEL).run()
    return sorted(event for event in asked if len(event.lacks) > 1)
