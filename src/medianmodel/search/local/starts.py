"""Models to start a chain from.

Some predictors matter only together: each alone is useless, because what they hold of the response
lies in a small difference between them. No path of single improvements leads to such a set, so we
look for it in two ways that need no luck. Backward elimination sees it in the full model. With too
many columns for that, we look for the near-dependence itself.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from medianmodel.arrays import Floats, Ints
from medianmodel.search.core.fits import fit_models, score_models
from medianmodel.search.core.models import Model, pack
from medianmodel.search.core.problem import Problem

MOST_WIDE_ELIMINATED = 1000
"""With more columns than this and than rows, backward elimination costs much and finds little."""

LONGEST_DEPENDENCE = 16
DEPENDENCE_WORK = 1e11
"""The most columns used to explain another, and the most multiplications spent on all of that."""


def starting_models(problem: Problem, runs: int, rng: np.random.Generator) -> list[Model]:
    """The empty model, then the `promising` ones, then random and empty ones in turn."""
    space = problem.space
    starts: list[Model] = [(), *promising(problem)] if runs > 1 else [()]
    size = min(space.max_size, (problem.p + 1) // 2, 30)
    for run in range(runs - len(starts)):
        drawn = rng.choice(problem.p, 0 if run % 2 else size, replace=False).tolist()
        starts.append(_allowed_part(problem, drawn))
    return starts[:runs]


def promising(problem: Problem) -> list[Model]:
    """Up to three good models that a chain from the empty one may never reach, the best first."""
    if not problem.space.max_size:
        return []
    greedy = _forward_selection(problem)
    found = [_best(problem, [greedy, *_backward_elimination(problem)])]
    sets, leftovers = _near_dependences(problem)
    found += [_with_dependences(problem, base, sets, leftovers) for base in {found[0], greedy}]
    models = sorted(set(found) - {()})
    scores = score_models(problem, models).log_posterior
    return [models[i] for i in np.argsort(-scores, kind="stable")]


def _best(problem: Problem, models: list[Model]) -> Model:
    return models[int(score_models(problem, models).log_posterior.argmax())]


def _allowed_part(problem: Problem, predictors: list[int]) -> Model:
    """As many of the predictors, taken in order and with their needs, as the size limit allows."""
    model: set[int] = set()
    for j in predictors:
        larger = model.union([j], problem.space.needs_of(j))
        model = larger if problem.space.cost_of(larger) <= problem.space.budget else model
    return tuple(sorted(model))


def _owners(problem: Problem) -> Ints:
    return np.repeat(np.arange(problem.p), problem.widths)


def _forward_selection(problem: Problem) -> Model:
    """The best model on the path that always adds the column most like the residual."""
    length = min(problem.free_rank, 50)
    chosen, _ = _pursue(problem.columns, problem.response[None], length)
    order = _owners(problem)[chosen[0]].tolist()
    return _best(problem, [_allowed_part(problem, order[:size]) for size in range(length + 1)])


def _backward_elimination(problem: Problem) -> list[Model]:
    """Allowed models on the way down from the full one. The weakest tenth leave at a time."""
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
        # The ridge only settles dependent columns, unless there are too many to fit.
        ridge = (1e-11 if len(columns) < freedom else 1e-4) * np.eye(len(columns))
        factor = cho_factor(products[np.ix_(columns, columns)] + ridge, check_finite=False)
        inverse = cho_solve(factor, np.eye(len(columns)), check_finite=False)
        losses = (inverse @ with_response[columns]) ** 2 / inverse.diagonal()
        worth = np.zeros(problem.p)
        np.maximum.at(worth, _owners(problem)[columns], losses)
        # A predictor is worth as much as any that needs it, and at equal worth it leaves later.
        np.maximum.at(worth, space.needs, worth[space.needy])
        order = np.lexsort([-np.diff(space.need_starts)[remaining], worth[remaining]])
        leaving = 1 if len(remaining) <= 40 else len(remaining) // 10
        remaining = np.sort(remaining[order[leaving:]])
    return path


def _near_dependences(problem: Problem) -> tuple[Ints, Floats]:
    """Explain each column by a few others, one more at a time.

    Returns for each column its own predictor and then theirs, and the leftover after each step.
    """
    q, r = problem.columns.shape
    affordable = DEPENDENCE_WORK / (q * q * r)
    length = int(max(min(LONGEST_DEPENDENCE, problem.free_rank - 1, q - 1, affordable), 0))
    chosen = np.empty((q, length), np.int64)
    leftovers = np.empty((q, length, r), np.float32)
    slab = max(2**22 // max(q, r * length), 1)
    for start in range(0, q if length else 0, slab):
        rows = slice(start, start + slab)
        chosen[rows], leftovers[rows] = _pursue(
            problem.columns, problem.columns[rows], length, start
        )
    return _owners(problem)[np.column_stack([np.arange(q), chosen])], leftovers


def _with_dependences(problem: Problem, base: Model, sets: Ints, leftovers: Floats) -> Model:
    """Add the sets whose leftover is most like the model's residual, while that improves it."""
    while leftovers.size:
        unfitted = fit_models(problem, pack([base])).residual[0]
        likeness = np.abs(leftovers @ unfitted.astype(np.float32))
        likeliest = np.argsort(-likeness.max(axis=1), kind="stable")[:32]
        added = [sets[column, : likeness[column].argmax() + 2].tolist() for column in likeliest]
        best = _best(problem, [base, *(_allowed_part(problem, [*new, *base]) for new in added)])
        if best == base:
            break
        base = best
    return base


def _pursue(
    columns: Floats, targets: Floats, length: int, first_own: int | None = None
) -> tuple[Ints, Floats]:
    """Orthogonal matching pursuit: explain each target by `length` columns, chosen greedily.

    If the targets are the columns from `first_own` on, none may explain itself. Returns the
    columns chosen, and the direction of the target's leftover after each.
    """
    rows = np.arange(len(targets))
    chosen = np.empty((len(targets), length), np.int64)
    basis, directions = np.zeros((2, len(targets), length, targets.shape[1]))
    rough_columns = columns.astype(np.float32)  # precise enough to choose by, and twice as fast
    leftover = targets.copy()
    for step in range(length):
        overlaps = np.abs(leftover.astype(np.float32) @ rough_columns.T)
        if first_own is not None:
            overlaps[rows, first_own + rows] = -1
        chosen[:, step] = overlaps.argmax(axis=1)
        new = columns[chosen[:, step]]
        earlier = basis[:, :step]
        new -= np.einsum("ts,tsr->tr", np.einsum("tsr,tr->ts", earlier, new), earlier)
        basis[:, step] = new = _direction(new)
        leftover -= (leftover * new).sum(axis=1, keepdims=True) * new
        directions[:, step] = _direction(leftover)
    return chosen, directions


def _direction(vectors: Floats) -> Floats:
    """Each row at length 1, or near 0 if it is no more than rounding error."""
    return np.asarray(vectors / np.sqrt((vectors**2).sum(axis=1, keepdims=True) + 1e-18))
