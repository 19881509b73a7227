"""Good models to start a chain from, and the search for the peaks of the posterior.

A *peak* is a model that no flip improves. Some peaks hold predictors that matter only together, so
no path of single improvements leads to them. We look for those in two ways that need no luck.
Backward elimination sees such a set in the full model. It sees only one of several rival sets, and
none when the columns are too many, so we also look for the near-dependences themselves.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from medianmodel.selector.search.core.fits import fit_models, score_models
from medianmodel.selector.search.core.models import Model, pack
from medianmodel.selector.search.core.parallel import Workers
from medianmodel.selector.search.core.problem import Problem
from medianmodel.selector.search.local.annealing import Moves, anneal
from medianmodel.selector.search.local.dependences import matching_sets, near_dependences
from medianmodel.selector.search.local.gram import Gram

MOST_WIDE_ELIMINATED = 1000
"""With more columns than this and than rows, backward elimination costs much and finds little."""

LONGEST_PATH = 50
"""Forward selection goes no further. Beyond that, a chain finds the way itself."""

BEAM = 4
"""How many of the best peaks are extended, and by how many near-dependent sets each."""


class Search(NamedTuple):
    """All that a search for peaks needs."""

    problem: Problem
    gram: Gram
    rng: np.random.Generator
    workers: Workers

    def climb(self, starts: Iterable[Model]) -> list[Model]:
        """Steepest ascent: the peak to which each different start leads by flips."""
        different = sorted(set(starts))
        temperatures = np.zeros(2 * max([20, *map(len, different)]))
        moves = Moves(swaps=False, greedy=True)
        problem, gram, rng, workers = self
        return anneal(problem, gram, different, temperatures, moves, rng, workers).models

    def peaks(self) -> list[Model]:
        """The peaks that stepwise selection and the near-dependences lead to, the best first.

        This is a beam search. A near-dependent set is added to a base whose residual it explains.
        The bases are the best peaks, which finds further effects. They are also the empty model
        and the best peak less each member, which finds rival explanations of the same effect.
        """
        problem, gram, _, _ = self
        dependences = near_dependences(problem, gram)
        peaks = self.climb([(), *promising(problem, gram)])
        tried: set[Model] = set()
        while True:
            peaks = ranked(problem, peaks)
            less_one = {tuple(j for j in peaks[0] if j != member) for member in peaks[0]}
            bases = sorted({(), *peaks[:BEAM]} - tried or less_one - tried)
            if not bases:
                return peaks
            tried.update(bases)
            residuals = fit_models(problem, pack(bases)).residual
            peaks += self.climb(
                _allowed_part(problem, [*added, *base])
                for base, residual in zip(bases, residuals, strict=True)
                for added in matching_sets(problem, gram, dependences, residual, BEAM)
            )

    def random_model(self) -> Model:
        """An allowed model, of up to half the predictors."""
        problem = self.problem
        # A random column is slow to add if its products are not stored, and is then seldom of use.
        size = min(problem.space.max_size, (problem.p + 1) // 2, 30 if self.gram.complete else 3)
        return _allowed_part(problem, self.rng.choice(problem.p, size, replace=False).tolist())

    def starting_models(self, runs: int) -> list[Model]:
        """The empty model, then the best few peaks, then random and empty models alternately."""
        starts = [(), *self.peaks()[:BEAM]] if runs > 1 else [()]
        starts += [() if run % 2 else self.random_model() for run in range(runs - len(starts))]
        return starts[:runs]


def ranked(problem: Problem, models: Iterable[Model]) -> list[Model]:
    """The different models, the most probable first."""
    different = sorted(set(models))
    scores = score_models(problem, different).log_posterior
    return [different[i] for i in np.argsort(-scores, kind="stable")]


def promising(problem: Problem, gram: Gram) -> list[Model]:
    """The best models on the paths of forward selection and of backward elimination."""
    paths = [_forward_selection(problem, gram), _backward_elimination(problem, gram)]
    return ranked(problem, [ranked(problem, [(), *path])[0] for path in paths])


def _allowed_part(problem: Problem, predictors: list[int]) -> Model:
    """As many of the predictors, taken in order and with their needs, as the size limit allows."""
    space = problem.space
    if not len(space.needs) and space.cost_of(set(predictors)) <= space.budget:
        return tuple(sorted(set(predictors)))
    model: set[int] = set()
    for j in predictors:
        larger = model.union([j], space.needs_of(j))
        model = larger if space.cost_of(larger) <= space.budget else model
    return tuple(sorted(model))


def _forward_selection(problem: Problem, gram: Gram) -> list[Model]:
    """Some models on the path that always adds the column which explains most.

    This is the Cholesky decomposition of X'X, with the pivots chosen by the response.
    """
    with_itself, with_response = gram.marginal.copy()
    factor = np.zeros((min(problem.free_rank, LONGEST_PATH), len(gram.columns)))
    order = []
    for step, row in enumerate(factor):
        pivots = np.maximum(with_itself, 1e-9)  # so that a dependent column explains nothing
        best = int((with_response**2 / pivots).argmax())
        row[:] = (gram.row(best) - factor[:step, best] @ factor[:step]) / np.sqrt(pivots[best])
        with_response -= row * with_response[best] / np.sqrt(pivots[best])
        with_itself -= row**2
        order.append(best)
    predictors = gram.predictors_of(np.array(order)).tolist()
    # Climbing will settle the size, so a geometric series of sizes is enough.
    sizes = {round(size) for size in np.geomspace(1, LONGEST_PATH, 12)}
    return [_allowed_part(problem, predictors[:size]) for size in sizes]


def _backward_elimination(problem: Problem, gram: Gram) -> list[Model]:
    """The allowed models on the way down from the full one. The weakest leave, many at a time."""
    freedom = problem.evidence.density.freedom
    if len(gram.columns) > max(freedom, MOST_WIDE_ELIMINATED):
        return []
    space = problem.space
    products = gram.products if gram.complete else gram.columns @ gram.columns.T
    remaining = np.arange(problem.p)
    path = []
    while len(remaining):
        if space.cost_of(remaining) <= space.budget:
            path.append(tuple(remaining.tolist()))
        columns = problem.columns_of(remaining)
        fits = len(columns) < freedom
        # The ridge only settles dependent columns, unless there are too many to fit.
        ridge = (1e-11 if fits else 1e-4) * np.eye(len(columns))
        factor = dpotrf(products[np.ix_(columns, columns)] + ridge, overwrite_a=True)[0]
        inverse = dtrtri(factor, overwrite_c=True)[0]
        slopes = inverse @ (gram.marginal[1, columns] @ inverse)
        losses = slopes**2 / np.einsum("ij,ij->i", inverse, inverse)
        worth = np.zeros(problem.p)
        np.maximum.at(worth, gram.predictors_of(columns), losses)
        # A predictor is worth as much as any that needs it, and at equal worth it leaves later.
        np.maximum.at(worth, space.needs, worth[space.needy])
        order = np.lexsort([-np.diff(space.need_starts)[remaining], worth[remaining]])
        leaving = 1 if len(remaining) <= 40 else len(remaining) // (10 if fits else 4)
        remaining = np.sort(remaining[order[leaving:]])
    return path
