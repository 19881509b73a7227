"""The log posterior of every model one move from the current one, by updates and not by refits.

One call gives p + 1 scores, of one of two kinds:

- *Flips.* Entry j adds predictor j or, if j is a member, drops it. Entry p is the model itself.
- *Swaps* of one *leaving* member. Entry j puts predictor j in that member's place, so the leaving
  member's entry is the model itself. Entry p leaves the place empty.

Either way, entry p is the *base* to which the outsiders are added. Adding column x to a base lowers
its residual sum of squares by (x'y)² / x'x, where x and y are residuals on the base. So once those
partial products are known, each score takes a few operations, as in stepwise regression (Miller,
Subset Selection in Regression, chapter 3).
"""

import math
from typing import NamedTuple

import numpy as np

from medianmodel.arrays import Floats, Ints
from medianmodel.selector.search.core.arithmetic import copy, dot, fill
from medianmodel.selector.search.core.compiled import Shared, kernel
from medianmodel.selector.search.core.evidence import LEAST_UNEXPLAINED, Evidence, Ratings, evaluate
from medianmodel.selector.search.core.model_space import ModelSpace
from medianmodel.selector.search.local.current_model import (
    NONE,
    CurrentModel,
    add_rows,
    update_partial,
)
from medianmodel.selector.search.local.gram import Gram
from medianmodel.selector.search.local.trial_fits import (
    ROUNDING,
    Scratch,
    fit_from_columns,
    fit_group,
    fit_removal,
)

ACCURACY = 1e-6
"""An update is not trusted if rounding could change its log Bayes factor by more than this."""

_LEAST_PIVOT = 1e5
"""Nor is it if a column's squared residual is within this multiple of its rounding error."""

_LEAST_LEFT = 1e-7
"""Nor is it if it leaves less than this share of what its base left unexplained."""

_UNKNOWN = -1.0
"""In place of an unexplained share that must be found in a slower way."""


class Chain(NamedTuple):
    """A chain's current model, and all that scoring its neighbours needs."""

    gram: Gram
    space: ModelSpace
    evidence: Evidence
    current: CurrentModel
    ratings: Ratings
    """Of the p + 1 neighbours."""
    partial: Floats
    """(2, q): as the current model's, but without the leaving member."""
    by_column: Floats
    """(q,): the unexplained share after adding each column alone."""
    scratch: Scratch


@Shared
def score_neighbours(chain: Chain, leaving: int, scores: Floats) -> None:
    """Score the swaps of the `leaving` member or, if that is `NONE`, the flips.

    A model that is not allowed scores -inf.
    """
    gram, space, evidence, current, ratings, _, by_column, scratch = chain
    state = current.state
    members = current.members[: state["size"]]
    q, r = gram.columns.shape
    p = len(current.inside)
    rank = state["rank"]
    unexplained = dot(current.residual, current.residual, r)

    # Fit the base.
    freed = 0
    base = unexplained
    partial = current.partial
    if leaving != NONE:
        freed, rise = fit_removal(gram, current, scratch.freed, leaving)
        base += rise
        partial = chain.partial
        for row in range(2):
            copy(partial[row], current.partial[row], q)
        for d in range(freed):
            coordinates = scratch.freed_coordinates[d]
            fill(coordinates, 0.0, q + 1)
            add_rows(coordinates, scratch.freed[d], current.basis, rank, r, q + 1)
            update_partial(partial, 1.0, coordinates)
    ratings.rank[p] = rank - freed
    ratings.unexplained[p] = base

    # Add each predictor as if it were one column, in loops that vectorise.
    error = ROUNDING * math.sqrt(state["drift"] + state["inflation"])  # as in a random walk
    sensitivity = error * evidence.density.n / ACCURACY
    with_itself = partial[0]
    with_response = partial[1]
    for column in range(q):
        slope = with_response[column] / with_itself[column]
        explained = slope * with_response[column]
        by_column[column] = _left(base, explained, with_itself[column], slope, error, sensitivity)
    fill(ratings.rank, rank - freed + 1.0, p)
    for j in range(p):
        first = gram.starts[j]
        single = gram.starts[j + 1] == first + 1
        ratings.unexplained[j] = by_column[np.uint64(first)] if single else _UNKNOWN

    # Fit the groups, and the additions whose update is not to be trusted.
    for j in range(p):
        if ratings.unexplained[j] != _UNKNOWN or current.inside[j]:
            continue
        first = gram.starts[j]
        gained = width = gram.starts[j + 1] - first
        left = _UNKNOWN
        if space.costs[j] > space.budget or (width == 1 and _has_copy(gram, members, leaving, j)):
            gained, left = 0, base
        elif width > 1:
            explained, pivot, slope = fit_group(
                gram.within, current, scratch, freed, with_response, first, width
            )
            left = _left(base, explained, pivot, slope, error, sensitivity)
        if left == _UNKNOWN:
            gained, left = fit_from_columns(gram, current, scratch, freed, first, width)
        # A model beyond the size limit is discarded, but must still be within the prior's table.
        ratings.rank[j] = min(rank - freed + gained, evidence.max_rank)
        ratings.unexplained[j] = left

    # A flip drops a member. In a swap, only the leaving member's entry counts, and changes nothing.
    for member in members:
        first = gram.starts[member]
        if leaving != NONE:
            freed, rise = 0, 0.0
        elif gram.starts[member + 1] == first + 1 and not state["dependent"]:
            slot = current.slot_of[first]
            freed, rise = 1, current.duals[1, slot] ** 2 / current.duals[0, slot]
        else:
            freed, rise = fit_removal(gram, current, scratch.freed, member)
        ratings.rank[member] = rank - freed
        ratings.unexplained[member] = unexplained + rise

    evaluate(evidence, ratings, p + 1, False)
    _add_log_priors(space, members, leaving, ratings.log_factor, scores)
    if len(space.needs):
        _impose_heredity(space, current.inside, leaving, scores)


@kernel
def _left(
    base: float, explained: float, pivot: float, slope: float, error: float, sensitivity: float
) -> float:
    """What an addition leaves of the `base` unexplained share, if rounding cannot upset that."""
    left = base - explained
    doubt = sensitivity * (abs(slope) * (2 + abs(slope))) + _LEAST_LEFT * base
    safe = (pivot > _LEAST_PIVOT * error) & (doubt < left + LEAST_UNEXPLAINED)
    return left if safe else _UNKNOWN


@kernel
def _has_copy(gram: Gram, members: Ints, leaving: int, predictor: int) -> bool:
    """Whether the base has an exact copy of this column, which is quicker to see than to fit."""
    original = gram.original[gram.starts[predictor]]
    found = False
    for member in members:
        found |= gram.original[gram.starts[member]] == original and member != leaving
    return found


@kernel
def _add_log_priors(
    space: ModelSpace, members: Ints, leaving: int, log_factors: Floats, scores: Floats
) -> None:
    """Turn log Bayes factors into log posteriors, and bar the models beyond the size limit."""
    p = len(space.costs)
    size = 0
    log_odds = 0.0
    room = space.budget
    for member in members:
        if member != leaving:
            size += 1
            log_odds += space.log_odds[member]
            room -= space.costs[member]
    larger = log_odds + space.by_size[size + 1]
    for j in range(p):
        score = log_factors[j] + larger + space.log_odds[j]
        scores[j] = score if space.costs[j] <= room else -np.inf
    scores[p] = log_factors[p] + log_odds + space.by_size[size]
    for member in members:
        if leaving == NONE:
            smaller = log_odds - space.log_odds[member] + space.by_size[size - 1]
            scores[member] = log_factors[member] + smaller
        elif member != leaving:
            scores[member] = -np.inf


@kernel
def _impose_heredity(space: ModelSpace, inside: Ints, leaving: int, scores: Floats) -> None:
    """Bar the moves after which a predictor would be in without one that it needs."""
    must_stay = False
    for j in range(len(inside)):
        for place in range(space.need_starts[j], space.need_starts[j + 1]):
            needed = space.needs[place]
            if not inside[needed] or needed == leaving:
                scores[j] = -np.inf
                must_stay |= inside[j] > 0
            elif inside[j]:
                scores[needed] = -np.inf
    if must_stay:
        staying = scores[leaving]
        fill(scores, -np.inf, len(inside) + 1)
        scores[leaving] = staying
