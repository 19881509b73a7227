"""Good models to start a chain from, and the search for the peaks of the posterior.

A *peak* is a model that no flip improves. Some peaks hold predictors that matter only together, so
no path of single improvements leads to them. We look for those in two ways that need no luck.
Backward elimination sees such a set in the full model. It sees only one of several rival sets, and
none when the columns are too many, so we also look for the near-dependences themselves.
"""

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from medianmodel.selector.search.choosing import most_probable
from medianmodel.selector.search.core.fits import fit_models
from medianmodel.selector.search.core.models import Model, pack
from medianmodel.selector.search.core.problem import Problem
from medianmodel.selector.search.local.annealing import Moves, anneal, neighbour_rises
from medianmodel.selector.search.local.chain import Search
from medianmodel.selector.search.local.dependences import (
    matching_sets,
    near_dependences,
    predictors_of,
)

MOST_WIDE_ELIMINATED = 1000
"""With more columns than this and than rows, backward elimination costs much and finds little."""

LONGEST_PATH = 50
"""Forward selection goes no further. Beyond that, a chain finds the way itself."""

_REWARD = 100.0
"""With these log odds for every predictor, steepest ascent goes on adding them."""

BEAM = 4
"""How many of the best peaks are extended, and by how many near-dependent sets each."""

_ASCENT = Moves(swaps=False, greedy=True)


def find_peaks(search: Search) -> list[Model]:
    """The peaks that stepwise selection and the near-dependences lead to, the best first.

    This is a beam search. A near-dependent set is added to a base whose residual it explains, and
    so is a useful predictor with all that it needs. The bases are the best peaks, which finds
    further effects. They are also the empty model and the best peak less each member, which finds
    rival explanations of the same effect.
    """
    problem, gram, _, _ = search
    dependences = near_dependences(problem, gram)
    starts = [(), _forward_selection(search), backward_elimination(problem)]
    peaks: list[Model] = []
    tried: set[Model] = set()
    while True:
        peaks = most_probable(problem, peaks + climb(search, starts))
        less_one = {tuple(j for j in peaks[0] if j != member) for member in peaks[0]}
        bases = sorted({(), *peaks[:BEAM]} - tried or less_one - tried)
        if not bases:
            return peaks
        tried.update(bases)
        starts = [
            _allowed_part(problem, [*added, *base])
            for base, residual in zip(bases, fit_models(problem, pack(bases)).residual, strict=True)
            for added in matching_sets(problem, gram, dependences, residual, BEAM)
            + _held_back(search, base)
        ]


def climb(search: Search, starts: list[Model]) -> list[Model]:
    """Steepest ascent: the peak to which each different start leads by flips."""
    steps = 2 * max([20, *map(len, starts)])
    return anneal(search, sorted(set(starts)), np.zeros(steps), _ASCENT)[0]


def starting_models(search: Search, peaks: list[Model], runs: int) -> list[Model]:
    """The empty model, then the first few `peaks`, then random and empty models alternately."""
    problem, gram, rng, _ = search
    # A random column is slow to add if its products are not stored, and is then seldom of use.
    size = min(problem.space.max_size, (problem.p + 1) // 2, 30 if gram.complete else 3)
    starts = [(), *peaks[:BEAM]]
    for run in range(runs - len(starts)):
        drawn = rng.choice(problem.p, 0 if run % 2 else size, replace=False)
        starts.append(_allowed_part(problem, drawn.tolist()))
    return starts[:runs]


def _held_back(search: Search, base: Model) -> list[list[int]]:
    """The few predictors that would improve the base most, if heredity let them in alone."""
    problem, gram, _, _ = search
    needy = np.unique(problem.space.needy)
    if not len(needy):
        return []
    lax = problem._replace(space=problem.space._replace(needs=needy[:0]))
    (rises,) = neighbour_rises(lax, gram, base, swaps=False)
    return [[j] for j in needy[np.argsort(-rises[needy])[:BEAM]].tolist() if rises[j] > 0]


def _forward_selection(search: Search) -> Model:
    """The best model on the path that always adds the most useful predictor."""
    problem = search.problem
    space = problem.space._replace(log_odds=problem.space.log_odds + _REWARD)
    eager = search._replace(problem=problem._replace(space=space))
    _, (path,) = anneal(eager, [()], np.zeros(LONGEST_PATH), _ASCENT)
    added = path["added"][: np.argmax(path["score"] - _REWARD * path["size"]) + 1]
    return _allowed_part(problem, added[added >= 0].tolist())


def _allowed_part(problem: Problem, predictors: list[int]) -> Model:
    """As many of the predictors, taken in order and with their needs, as the size limit allows."""
    space = problem.space
    model: set[int] = set()
    for j in predictors:
        larger = model.union([j], space.needs_of(j))
        model = larger if space.cost_of(larger) <= space.budget else model
    return tuple(sorted(model))


def backward_elimination(problem: Problem) -> Model:
    """The best allowed model on the way down from the full one. The weakest leave, many at once."""
    freedom = problem.evidence.density.freedom
    if len(problem.columns) > max(freedom, MOST_WIDE_ELIMINATED):
        return ()
    space = problem.space
    products = problem.columns @ problem.columns.T
    with_response = problem.columns @ problem.response
    remaining = np.arange(problem.p)
    path: list[Model] = [()]
    while len(remaining):
        if space.cost_of(remaining) <= space.budget:
            path.append(tuple(remaining.tolist()))
        columns = problem.columns_of(remaining)
        fits = len(columns) < freedom
        # The ridge only settles dependent columns, unless there are too many to fit.
        ridge = (1e-11 if fits else 1e-4) * np.eye(len(columns))
        factor = dpotrf(products[np.ix_(columns, columns)] + ridge, overwrite_a=True)[0]
        inverse = dtrtri(factor, overwrite_c=True)[0]
        slopes = inverse @ (with_response[columns] @ inverse)
        losses = slopes**2 / np.einsum("ij,ij->i", inverse, inverse)
        worth = np.zeros(problem.p)
        np.maximum.at(worth, predictors_of(problem, columns), losses)
        # A predictor is worth as much as any that needs it, and at equal worth it leaves later.
        np.maximum.at(worth, space.needs, worth[space.needy])
        order = np.lexsort([-np.diff(space.need_starts)[remaining], worth[remaining]])
        leaving = 1 if len(remaining) <= 40 else len(remaining) // (10 if fits else 4)
        remaining = np.sort(remaining[order[leaving:]])
    return most_probable(problem, path)[0]
