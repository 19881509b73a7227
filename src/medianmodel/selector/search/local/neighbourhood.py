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
    """Of the p + 1 neighbours, with room for q + 1."""
    partial: Floats
    """(2, q): as the current model's, but without the leaving member."""
    pending: Ints
    """Room for the predictors whose addition needs a slower fit."""
    scratch: Scratch


@Shared
def score_neighbours(chain: Chain, leaving: int, scores: Floats) -> None:
    """Score the swaps of the `leaving` member or, if that is `NONE`, the flips.

    A model that is not allowed scores -inf.
    """
    gram, space, evidence, current, ratings, _, pending, scratch = chain
    state = current.state
    starts = gram.starts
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

    # Add each column alone, in a loop that vectorises. A predictor then takes its column's result.
    error = ROUNDING * math.sqrt(state["drift"] + state["inflation"])  # as in a random walk
    sensitivity = error * evidence.density.n / ACCURACY
    with_itself = partial[0]
    with_response = partial[1]
    left = ratings.unexplained
    for column in range(q):
        slope = with_response[column] / with_itself[column]
        explained = slope * with_response[column]
        left[column] = _left(base, explained, with_itself[column], slope, error, sensitivity)
    if q > p:
        for j in range(p):
            left[j] = left[starts[j]] if starts[j + 1] == starts[j] + 1 else _UNKNOWN
    fill(ratings.rank, rank - freed + 1.0, p)
    ratings.rank[p] = rank - freed
    left[p] = base

    # Fit the groups, and the additions whose update is not to be trusted.
    count = 0
    for j in range(p):
        pending[count] = j
        count += left[j] < 0
    for j in pending[:count]:
        if not current.inside[j]:
            first = starts[j]
            gained = width = starts[j + 1] - first
            if space.costs[j] > space.budget or _has_copy(gram, members, leaving, j):
                gained, left[j] = 0, base
            elif width > 1:
                explained, pivot, slope = fit_group(
                    gram.within, current, scratch, freed, with_response, first, width
                )
                left[j] = _left(base, explained, pivot, slope, error, sensitivity)
            if left[j] < 0:
                gained, left[j] = fit_from_columns(gram, current, scratch, freed, first, width)
            # A model beyond the size limit is discarded, but must be within the prior's table.
            ratings.rank[j] = min(rank - freed + gained, evidence.max_rank)

    # A flip drops a member. A swap can only put the leaving member back.
    if leaving == NONE:
        for member in members:
            if starts[member + 1] == starts[member] + 1 and not state["dependent"]:
                slot = current.slot_of[starts[member]]
                freed, rise = 1, current.duals[1, slot] ** 2 / current.duals[0, slot]
            else:
                freed, rise = fit_removal(gram, current, scratch.freed, member)
            ratings.rank[member] = rank - freed
            left[member] = unexplained + rise
    else:
        ratings.rank[leaving] = rank
        left[leaving] = unexplained

    evaluate(evidence, ratings, p + 1, False)
    _add_log_priors(space, current.inside, members, leaving, ratings.log_factor, scores)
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
    """Whether the predictor is one column, of which the base has an exact copy.

    That is quicker to see than to fit.
    """
    first = gram.starts[predictor]
    found = False
    for member in members:
        found |= gram.original[gram.starts[member]] == gram.original[first] and member != leaving
    return found and gram.starts[predictor + 1] == first + 1


@kernel
def _add_log_priors(
    space: ModelSpace,
    inside: Ints,
    members: Ints,
    leaving: int,
    log_factors: Floats,
    scores: Floats,
) -> None:
    """Turn log Bayes factors into log posteriors, and bar the models beyond the size limit."""
    p = len(inside)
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
        can_add = (space.costs[j] <= room) & ((inside[j] == 0) | (j == leaving))
        scores[j] = score if can_add else -np.inf
    scores[p] = log_factors[p] + log_odds + space.by_size[size]
    if leaving == NONE:
        smaller = log_odds + space.by_size[size - 1]
        for member in members:
            scores[member] = log_factors[member] + smaller - space.log_odds[member]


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
