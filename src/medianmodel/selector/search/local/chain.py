"""What the annealer and the sampler share: a chain of models, and two operations on it.

`flip` adds or drops a predictor, and `score_neighbours` scores the models one move away. They take
far longer to compile than either algorithm does. So they are compiled once, and each algorithm is
given them as its first two arguments.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from medianmodel.arrays import Floats, Ints
from medianmodel.selector.search.core.arithmetic import exp
from medianmodel.selector.search.core.compiled import kernel
from medianmodel.selector.search.core.evidence import make_ratings
from medianmodel.selector.search.core.models import Model
from medianmodel.selector.search.core.parallel import Workers
from medianmodel.selector.search.core.problem import Problem
from medianmodel.selector.search.local import current_model, neighbourhood
from medianmodel.selector.search.local.current_model import NONE, CurrentModel, make_empty_model
from medianmodel.selector.search.local.gram import Gram
from medianmodel.selector.search.local.neighbourhood import Chain
from medianmodel.selector.search.local.trial_fits import Scratch

Flip = Callable[[Gram, CurrentModel, int], None]
Score = Callable[[Chain, int, Floats], None]


class Search(NamedTuple):
    """A problem, and what is needed to run chains on it."""

    problem: Problem
    gram: Gram
    rng: np.random.Generator
    workers: Workers


def run_chain(
    algorithm: Callable[..., None], problem: Problem, gram: Gram, start: Model, *arguments: Any
) -> Model:
    """Call `algorithm(flip, score, chain, start, *arguments)`, and return the model reached."""
    assert problem.space.allows(start)  # the arrays have room for no larger model
    q, r = gram.columns.shape
    widest = gram.within.shape[1]
    current = make_empty_model(problem, gram)
    chain = Chain(
        gram=_writable(gram),
        space=_writable(problem.space),
        evidence=problem.evidence,
        current=current,
        ratings=make_ratings(q + 1),
        partial=np.empty((2, q)),
        pending=np.empty(q, np.int64),
        scratch=Scratch(
            freed=np.empty((widest, len(current.basis))),
            freed_coordinates=np.empty((widest, q + 1)),
            trial=np.empty((widest + 1, max(r, widest + 1))),
        ),
    )
    flip = current_model.flip.compiled_for(chain.gram, current, NONE)
    score = neighbourhood.score_neighbours.compiled_for(chain, NONE, current.residual)
    algorithm(flip, score, chain, indicators(problem, start), *arguments)
    return model_of(current.inside)


def _writable(fields: Any) -> Any:
    """Numba gives another type to a read-only array, such as a cluster may deliver."""
    return fields._make(np.require(x, None, ["C", "W"]) if np.ndim(x) else x for x in fields)


def indicators(problem: Problem, model: Iterable[int]) -> Ints:
    """(p,): 1 for each of the model's predictors, and 0 for the others."""
    return np.bincount(np.fromiter(model, np.int64), minlength=problem.p)


def model_of(inside: Ints) -> Model:
    """The model that has these `indicators`."""
    return tuple(np.flatnonzero(inside).tolist())


@kernel
def move_to(flip: Flip, gram: Gram, current: CurrentModel, target: Ints) -> None:
    """Move to the model with these `indicators`. Members leave first, to make room."""
    for wanted in range(2):
        for j in range(len(target)):
            if target[j] == wanted != current.inside[j]:
                flip(gram, current, j)


@kernel
def exponentiate(scores: Floats, count: int, weights: Floats) -> tuple[int, float]:
    """Turn the first `count` log posteriors into weights, of which the greatest is 1.

    Returns:
        The place of the greatest, and the total.
    """
    top = 0
    greatest = -np.inf
    for i in range(count):
        if scores[i] > greatest:
            top = i
            greatest = scores[i]
    total = 0.0
    for i in range(count):
        weights[i] = exp(scores[i] - greatest)
        total += weights[i]
    return top, total
