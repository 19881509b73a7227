"""Picks the winners among the models that a search found, by exact fits and the tie rule."""

from collections.abc import Iterable

import numpy as np

from medianmodel import rules
from medianmodel.arrays import Floats
from medianmodel.selector.search.core.fits import fit_models, score_models
from medianmodel.selector.search.core.leaders import LEADERS
from medianmodel.selector.search.core.models import Model, pack
from medianmodel.selector.search.core.problem import Problem
from medianmodel.selector.search.local.annealing import tied_neighbours
from medianmodel.selector.search.local.gram import Gram

_MOST_ADDED = 60
"""How many of the likeliest predictors the search for the optimal model may add."""


def most_probable(problem: Problem, models: Iterable[Model]) -> list[Model]:
    """The best `LEADERS` of the models. Those that tie the highest come first, in tie order."""
    ordered = sorted(set(models), key=rules.tie_key)
    scores = score_models(problem, ordered).log_posterior
    keys = np.where(scores >= scores.max() - tie_margin(problem), -np.inf, -scores)
    return [ordered[i] for i in np.argsort(keys, kind="stable")[:LEADERS]]


def tie_margin(problem: Problem) -> float:
    """Log posteriors this close are equal. Their rounding error grows with the rows."""
    return max(rules.TIE, 1e-13 * problem.evidence.n)


def tied_for_best(problem: Problem, models: Iterable[Model]) -> list[Model]:
    """Those of the models that tie the highest probability among them, in tie order."""
    different = list(set(models))
    scores = score_models(problem, different).log_posterior
    tied = np.flatnonzero(scores >= scores.max() - tie_margin(problem))
    return sorted((different[i] for i in tied), key=rules.tie_key)[:LEADERS]


def equals_of_best(problem: Problem, gram: Gram, models: Iterable[Model]) -> list[Model]:
    """The best of the models, and those that tie it or are linked to it by ties, in tie order."""
    equals = tied_for_best(problem, models)
    seen = set[Model]()
    while equals[0] not in seen:
        seen.add(equals[0])
        best = equals[0]
        nearby = tied_neighbours(problem, gram, best, margin=1e-4)
        gaps = score_models(problem, [best, *nearby]).log_posterior
        level = np.abs(gaps[1:] - gaps[0]) <= tie_margin(problem)
        equals = tied_for_best(problem, equals + [nearby[i] for i in np.flatnonzero(level)])
    return equals


def least_risk(problem: Problem, models: Iterable[Model]) -> Model:
    """The first, in tie order, of the allowed models that tie the least risk."""
    ordered = sorted(set(filter(problem.space.allows, models)), key=rules.tie_key)
    return ordered[rules.optimal(score_models(problem, ordered).risk).argmax()]


def without_idle(problem: Problem, model: Model) -> Model:
    """The model less the members that add no rank, as far as heredity allows. Later ones go."""
    while model:
        if fit_models(problem, pack([model])).ratings.rank[0] == problem.widths[list(model)].sum():
            break
        each = (tuple(k for k in model if k != j) for j in reversed(model))
        fewer = list(filter(problem.space.allows, each))
        whole, *ranks = fit_models(problem, pack([model, *fewer])).ratings.rank
        if whole not in ranks:
            break
        model = fewer[ranks.index(whole)]
    return model


def descend_in_risk(problem: Problem, starts: list[Model], inclusion: Floats) -> Model:
    """Steepest descent in risk from each start by flips, and then from the best by swaps too."""
    likeliest = np.argsort(-inclusion, kind="stable")[:_MOST_ADDED].tolist()

    def descend(model: Model, swaps: bool) -> Model:
        for _ in range(_MOST_ADDED):
            changes = [{j} for j in {*likeliest, *model}]
            if swaps:
                changes += [{j, k} for j in model for k in likeliest[: 200 // len(model)]]
            nearby = [tuple(sorted(change.symmetric_difference(model))) for change in changes]
            if (better := least_risk(problem, [model, *nearby])) == model:
                break
            model = better
        return model

    allowed = filter(problem.space.allows, set(starts))
    best = least_risk(problem, [descend(start, swaps=False) for start in allowed])
    return without_idle(problem, descend(best, swaps=True))
