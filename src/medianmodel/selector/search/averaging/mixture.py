"""The Bayesian model average, as a finite mixture of t distributions (Liang et al., 2008).

Given a model and g, anything linear in the coefficients has a t distribution. A *component* is
such a pair. Where there are too many, the light ones are thinned by systematic sampling.
"""

import math
from typing import NamedTuple

import numpy as np

from medianmodel.arrays import Floats, Ints
from medianmodel.priors.coefficients import Density
from medianmodel.selector.search.core.arithmetic import thin
from medianmodel.selector.search.core.compiled import entry
from medianmodel.selector.search.core.evidence import (
    LEAST_UNEXPLAINED,
    Ratings,
    floored,
    make_ratings,
)
from medianmodel.selector.search.core.fits import in_batches, score_models
from medianmodel.selector.search.core.mixture_table import integrate
from medianmodel.selector.search.core.models import Model, pack, sum_over_members, trimmed
from medianmodel.selector.search.core.parallel import Workers
from medianmodel.selector.search.core.problem import Problem
from medianmodel.selector.search.exact.enumeration import draw_models
from medianmodel.selector.search.posterior import Posterior

CERTAIN = 1e13
"""A rate at which all that is not negligible is kept."""

_MOST_NODES = 2000
"""The integral over g takes a few hundred at most."""

_NEGLIGIBLE = 1e-10
"""A value of g with less posterior probability than this gets no component."""

FOR_PREDICTIONS = 2**11
FOR_COEFFICIENTS = 2**17
"""The most components. A prediction's are alike but for the rare ones, so it needs fewer."""

MOST_ESTIMATES = 2**22
"""Over all components. This bounds the memory when models have many columns."""


class Mixture(NamedTuple):
    """The different `models`, and then one entry for each component."""

    models: Ints
    model: Ints
    """Its row of `models`."""
    weight: Floats
    shrinkage: Floats
    freedom: Ints
    """The degrees of freedom of its t distributions."""
    noise: Floats
    """The estimate of σ² that scales them."""


class Rates(NamedTuple):
    """How often to keep a model, for each unit of its probability."""

    base: float
    by_predictor: Floats
    """Added for each member."""


def even_rates(p: int, most: int) -> Rates:
    """Keep `most` in all, by probability."""
    return Rates(most, np.zeros(p))


def fair_rates(inclusion: Floats, most: int) -> Rates:
    """Keep half by probability, and share the rest equally, so that rare predictors are seen."""
    return Rates(most / 2, most / (2 * max(len(inclusion), 1)) / inclusion.clip(1e-280))


def make_mixture(problem: Problem, models: Ints, weights: Floats, rates: Rates) -> Mixture:
    """Split each model by g. Components are thinned only if there are more than the rates keep."""
    ratings = make_ratings(len(models))
    for rows, fits in in_batches(problem, models):
        for whole, part in zip(ratings, fits.ratings, strict=True):
            whole[rows] = part
    by_model = rates.base + sum_over_members(models, rates.by_predictor)
    room = int(by_model @ weights) + 2
    model = np.empty(room, np.int64)
    weight, shrinkage = np.empty((2, room))
    density = problem.evidence.density
    for rate in (by_model + CERTAIN, by_model):
        running = np.array([0.5])
        given = (density, ratings, weights.copy(), rate, running, np.empty((_MOST_NODES, 2)))
        count = _split(*given, model, weight, shrinkage)
        if count < room:
            break
    model = model[:count]
    shrinkage = shrinkage[:count]
    spent = ratings.rank[model] * density.freedom_per_column
    freedom = (density.freedom - spent).clip(1).astype(np.int64)
    unexplained = ratings.unexplained[model].clip(LEAST_UNEXPLAINED)
    used, model = np.unique(model, return_inverse=True)
    return Mixture(
        models=trimmed(models[used]),
        model=model,
        weight=weight[:count] / weight[:count].sum(),
        shrinkage=shrinkage,
        freedom=freedom,
        noise=(1 - shrinkage + shrinkage * unexplained) / freedom,
    )


@entry
def _split(
    density: Density,
    ratings: Ratings,
    weights: Floats,
    rates: Floats,
    running: Floats,
    nodes: Floats,
    model: Ints,
    weight: Floats,
    shrinkage: Floats,
) -> int:
    """Split each model by the quadrature nodes for g, and take a systematic sample of the parts.

    They fill `model`, `weight` and `shrinkage`. Returns how many there are.

    Each model has its `ratings`, its weight and its rate. `running` is the state of `thin`, and
    `nodes` is scratch for `integrate`.
    """
    count = 0
    for m in range(len(weights)):
        log_factor = nodes[0, 0] = 0.0
        nodes[0, 1] = ratings.shrinkage[m]
        terms = 1
        if density.scale > 0 and ratings.rank[m] > 0:
            odds = 1 / floored(ratings.unexplained[m]) - 1
            log_factor, _, _, terms = integrate(density, ratings.rank[m], odds, nodes)
        for node in range(min(terms, len(nodes))):
            share = math.exp(nodes[node, 0] - log_factor)
            factor = thin(weights[m] * share * rates[m], running) if share > _NEGLIGIBLE else 0.0
            if factor > 0:
                model[count] = m
                weight[count] = weights[m] * share * factor
                shrinkage[count] = nodes[node, 1]
                count += 1
                if count == len(model):
                    return count
    return count


def of_one_model(problem: Problem, model: Model) -> Mixture:
    """A component for each value of g."""
    return make_mixture(problem, pack([model]), np.ones(1), even_rates(problem.p, FOR_PREDICTIONS))


def for_predictions(found: Posterior, workers: Workers) -> Mixture:
    """Components in proportion to their probability."""
    problem = found.problem
    rates = even_rates(problem.p, FOR_PREDICTIONS)
    if not found.listed:
        weights = np.exp(score_models(problem, found.best).log_posterior - found.log_mass)
        if weights.sum() > 1 - 1e-5:  # no further pass is needed
            return make_mixture(problem, pack(found.best), weights, rates)
    return _thinned(found, rates, FOR_PREDICTIONS, workers)


def for_coefficients(found: Posterior, workers: Workers) -> Mixture:
    """More components, with enough for each predictor, however improbable it is."""
    problem = found.problem
    typical_slots = len(problem.carried.base) + found.inclusion @ problem.widths
    most = int(np.clip(MOST_ESTIMATES / typical_slots, 2**12, FOR_COEFFICIENTS))
    return _thinned(found, fair_rates(held(found), most), most, workers)


def held(found: Posterior) -> Floats:
    """Each predictor's share of the weight behind `found.moments`."""
    return found.listed.inclusion(found.problem.p) if found.listed else found.inclusion


def _thinned(found: Posterior, rates: Rates, most: int, workers: Workers) -> Mixture:
    problem = found.problem
    if found.listed:
        return make_mixture(problem, *found.listed, rates)
    base = CERTAIN if found.plan.model_count <= most else rates.base
    drawn = draw_models(
        problem, found.plan, found.log_mass, base, rates.by_predictor, most, workers
    )
    return make_mixture(problem, *drawn, rates)
