"""Models to start a chain from.

Some predictors matter only together: each alone is useless, because what they hold of the response
lies in a small difference between them. No path of single improvements leads to such a set, so we
look for it in two ways that need no luck. Backward elimination sees it in the full model. With too
many columns for that, we look for the near-dependence itself.
"""

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from medianmodel.arrays import Floats, Ints
from medianmodel.selector.search.core.fits import fit_models, score_models
from medianmodel.selector.search.core.models import Model, pack
from medianmodel.selector.search.core.problem import Problem
from medianmodel.selector.search.local.position import MOST_STORED

MOST_WIDE_ELIMINATED = 1000
"""With more columns than this and than rows, backward elimination costs much and finds little."""

LONGEST_PATH = 50
"""Forward selection goes no further. Beyond that, a chain finds the way itself."""

LONGEST_DEPENDENCE = 16
DEPENDENCE_WORK = 1e11
"""The most columns used to explain another, and the most multiplications spent on all of that."""

_LEAST_GAIN = 1 / (LONGEST_DEPENDENCE + 4)
"""Each column of a dependence explains about this share of what is left, or more."""

_EXPLAINED = 1e-3
"""A column of which less than this share is left is nearly dependent already."""


def starting_models(problem: Problem, runs: int, rng: np.random.Generator) -> list[Model]:
    """The empty model, then the `promising` ones, then random and empty ones in turn."""
    space = problem.space
    starts: list[Model] = [(), *promising(problem)] if runs > 1 else [()]
    # A random column is slow to add if its products are not stored, and then is seldom any use.
    most = 30 if len(problem.columns) ** 2 <= MOST_STORED else 3
    size = min(space.max_size, (problem.p + 1) // 2, most)
    for run in range(runs - len(starts)):
        drawn = rng.choice(problem.p, 0 if run % 2 else size, replace=False).tolist()
        starts.append(_allowed_part(problem, drawn))
    return starts[:runs]


def promising(problem: Problem) -> list[Model]:
    """Up to three good models that a chain from the empty one may never reach, the best first."""
    if not problem.space.max_size:
        return []
    rough = problem.columns.astype(np.float32)  # precise enough to choose by, and twice as fast
    greedy = _forward_selection(problem, rough)
    found = [_best(problem, [greedy, *_backward_elimination(problem)])]
    sets, leftovers = _near_dependences(problem, rough)
    found += [_with_dependences(problem, base, sets, leftovers) for base in {found[0], greedy}]
    models = sorted(set(found) - {()})
    scores = score_models(problem, models).log_posterior
    return [models[i] for i in np.argsort(-scores, kind="stable")]


def _best(problem: Problem, models: list[Model]) -> Model:
    return models[int(score_models(problem, models).log_posterior.argmax())]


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


def _owners(problem: Problem) -> Ints:
    return np.repeat(np.arange(problem.p), problem.widths)


def _forward_selection(problem: Problem, rough: Floats) -> Model:
    """The best model on the path that always adds the column most like the residual."""
    length = min(problem.free_rank, LONGEST_PATH)
    chosen, _ = _pursue(problem.columns, rough, problem.response[None], length)
    order = _owners(problem)[chosen[0]].tolist()
    return _best(problem, [_allowed_part(problem, order[:size]) for size in range(length + 1)])


def _backward_elimination(problem: Problem) -> list[Model]:
    """Allowed models on the way down from the full one. The weakest leave, many at a time."""
    q = len(problem.columns)
    freedom = problem.evidence.density.freedom
    if q > max(freedom, MOST_WIDE_ELIMINATED):
        return []
    space = problem.space
    products = problem.columns @ problem.columns.T
    with_response = problem.columns @ problem.response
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
        slopes = inverse @ (with_response[columns] @ inverse)
        losses = slopes**2 / np.einsum("ij,ij->i", inverse, inverse)
        worth = np.zeros(problem.p)
        np.maximum.at(worth, _owners(problem)[columns], losses)
        # A predictor is worth as much as any that needs it, and at equal worth it leaves later.
        np.maximum.at(worth, space.needs, worth[space.needy])
        order = np.lexsort([-np.diff(space.need_starts)[remaining], worth[remaining]])
        leaving = 1 if len(remaining) <= 40 else len(remaining) // (10 if fits else 4)
        remaining = np.sort(remaining[order[leaving:]])
    return path


def _near_dependences(problem: Problem, rough: Floats) -> tuple[Ints, Floats]:
    """Explain each column by a few others, as far as that can be afforded.

    Returns:
        For each column its own predictor and then theirs, padded with -1, and the direction of what
        they leave of it.
    """
    q, r = problem.columns.shape
    affordable = DEPENDENCE_WORK / (q * q * (r + 64))  # comparing a product costs about 64 terms
    length = int(max(min(LONGEST_DEPENDENCE, problem.free_rank - 1, q - 1, affordable), 0))
    chosen = np.empty((q if length else 0, length), np.int64)
    leftovers = np.empty((len(chosen), r), np.float32)
    slab = max(2**21 // max(q, r * length), 1)
    for start in range(0, len(chosen), slab):
        rows = slice(start, start + slab)
        targets = problem.columns[rows]
        chosen[rows], leftovers[rows] = _pursue(problem.columns, rough, targets, length, start)
    return np.append(_owners(problem), -1)[
        np.column_stack([np.arange(len(chosen)), chosen])
    ], leftovers


def _with_dependences(problem: Problem, base: Model, sets: Ints, leftovers: Floats) -> Model:
    """Add the sets whose leftover is most like the model's residual, while that improves it."""
    while leftovers.size:
        unfitted = fit_models(problem, pack([base])).residual[0]
        likeness = np.abs(leftovers @ unfitted.astype(np.float32))
        likeliest = sets[np.argsort(-likeness, kind="stable")[:32]]
        added = [[j for j in row if j >= 0] for row in likeliest.tolist()]
        best = _best(problem, [base, *(_allowed_part(problem, [*new, *base]) for new in added)])
        if best == base:
            break
        base = best
    return base


def _pursue(
    columns: Floats, rough: Floats, targets: Floats, length: int, first_own: int | None = None
) -> tuple[Ints, Floats]:
    """Orthogonal matching pursuit: explain each target by up to `length` columns, greedily.

    If the targets are the columns from `first_own` on, none may explain itself, and each stops
    once it is explained or a step gains little.

    Returns:
        The columns chosen, padded with -1, and the direction of each target's leftover.
    """
    chosen = np.full((len(targets), length), -1)
    basis = np.empty((length, *targets.shape))
    leftovers = targets.copy()
    rows = np.arange(len(targets))
    for step in range(length):
        leftover = leftovers[rows]
        overlaps = np.abs(leftover.astype(np.float32) @ rough.T)
        if first_own is not None:
            overlaps[np.arange(len(rows)), first_own + rows] = -1
        best = overlaps.argmax(axis=1)
        new = columns[best]
        earlier = basis[:step, rows]
        new -= np.einsum("st,str->tr", np.einsum("str,tr->st", earlier, new), earlier)
        basis[step, rows] = new = _direction(new)
        share = np.einsum("tr,tr->t", leftover, new)
        before = np.einsum("tr,tr->t", leftover, leftover)
        gains = (share**2 > _LEAST_GAIN * before) | (first_own is None)
        chosen[rows[gains], step] = best[gains]
        leftovers[rows[gains]] = (leftover - share[:, None] * new)[gains]
        if first_own is not None and not len(
            rows := rows[gains & (before - share**2 > _EXPLAINED)]
        ):
            break
    return chosen, _direction(leftovers)


def _direction(vectors: Floats) -> Floats:
    """Each row at length 1, or near 0 if it is no more than rounding error."""
    return np.asarray(vectors / np.sqrt(np.einsum("tr,tr->t", vectors, vectors) + 1e-18)[:, None])
