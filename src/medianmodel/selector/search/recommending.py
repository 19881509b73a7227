"""The rule that recommends one model.

It starts from the median probability model (MPM), unless that has more risk than a model drawn from
the posterior has on average. Then it starts from the least risk among the most probable models.
Last, it removes near-copies that add nothing.
"""

from typing import NamedTuple

import numpy as np

from medianmodel import rules
from medianmodel.selector.search.choosing import least_risk, tie_margin, without_idle
from medianmodel.selector.search.core.fits import score_models
from medianmodel.selector.search.core.models import Model
from medianmodel.selector.search.posterior import Posterior
from medianmodel.selector.search.stand_ins import NEAR_COPY, StandIns


class Recommendation(NamedTuple):
    model: Model
    start: Model
    """The model before any near-copy was removed."""
    median_passes: bool
    """Whether the MPM is allowed, and has a risk within the spread."""
    removed: dict[int, int]
    """Each near-copy that was removed, and the member of `model` that is most like it."""


def recommend(found: Posterior) -> Recommendation:
    """Apply the rule."""
    problem = found.problem
    start = median = found.median
    risk = score_models(problem, [median]).risk[0]
    passes = problem.space.allows(median) and bool(rules.within_spread(risk, found.spread))
    if not passes and (chosen := least_risk(problem, [*found.best, median])) != median:
        start = without_idle(problem, chosen)
    stand_ins = StandIns(problem, np.array(start, np.int64))
    model = _without_near_copies(found, start, stand_ins)
    removed = {
        j: model[stand_ins.correlations(j)[list(model)].argmax()] for j in start if j not in model
    }
    return Recommendation(model, start, passes, removed)


def _without_near_copies(found: Posterior, start: Model, stand_ins: StandIns) -> Model:
    """Backward elimination among the members that have a near-copy in the model.

    One can go if the smaller model is allowed, has no smaller a Bayes factor, and has a risk within
    the spread or the first model's risk. The one that leaves the least risk goes first.
    """
    problem = found.problem
    stand_ins.prepare(list(start))
    most_risk = None
    model = start
    while True:
        is_near = {j: stand_ins.correlations(j)[list(model)] >= NEAR_COPY for j in model}
        copied = [j for j in model if is_near[j].sum() > 1]
        smaller = [tuple(k for k in model if k != j) for j in copied]
        if not smaller:
            return model
        log_factor, log_posterior, risk, _ = score_models(problem, [model, *smaller])
        most_risk = most_risk or max(risk[0], found.spread)
        will_do = (log_posterior > -np.inf) & rules.within_spread(risk, most_risk)
        will_do &= log_factor >= log_factor[0] - tie_margin(problem)
        if not will_do[1:].any():
            return model
        # Among equal risks, tie order prefers the model without the later column.
        model = least_risk(problem, [smaller[i] for i in np.flatnonzero(will_do[1:])])
