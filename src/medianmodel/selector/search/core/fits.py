"""Least-squares fits of given models, with their Bayes factors, risks and posterior moments.

Each model is fitted from scratch. Whatever a search finds is fitted here before it is reported.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from medianmodel.arrays import Bools, Floats, Ints
from medianmodel.selector.search.core.arithmetic import copy, dot
from medianmodel.selector.search.core.compiled import entry
from medianmodel.selector.search.core.evidence import (
    Evidence,
    Ratings,
    evaluate,
    make_evidence,
    make_ratings,
    variance_scale,
)
from medianmodel.selector.search.core.models import Model, pack, sum_over_members, unpack
from medianmodel.selector.search.core.problem import Problem, from_response
from medianmodel.selector.search.core.tableau import include

_BATCH = 2048
"""Enough models to hide the cost of a call, and few enough to bound the memory."""


class Fits(NamedTuple):
    """One row for each of m models, which have at most w slots."""

    ratings: Ratings
    variance_scale: Floats
    """The multiple of `diagonal` in the posterior variances."""
    noise: Floats
    """The posterior mean of σ²."""
    residual: Floats
    """(m, r)"""
    term: Ints
    """(m, w): the problem's term in each slot, padded with -1."""
    estimate: Floats
    """(m, w): its least-squares value, less that in the smallest model."""
    diagonal: Floats
    """(m, w): the variance of that, as a multiple of σ²."""
    doubt: Bools
    """One entry: whether any model's rank could depend on rounding."""


class Scores(NamedTuple):
    """The numbers that rank m models."""

    log_bayes_factor: Floats
    log_posterior: Floats
    """Up to a constant, and -inf for a model that is not allowed."""
    risk: Floats
    in_doubt: bool
    """Whether the rank of any could depend on rounding."""


class Moments(NamedTuple):
    """Posterior means, over one model or many."""

    first: Floats
    """Of each of the problem's terms, less its value in the smallest model."""
    second: Floats
    """Of their squares."""
    noise: float
    """Of σ²."""
    distance: float
    """Of a model's fit's squared distance from the response."""


def score_models(problem: Problem, models: Sequence[Model] | Ints) -> Scores:
    """Score any number of models."""
    packed = models if isinstance(models, np.ndarray) else pack(models)
    log_factor, log_prior, risk = np.empty((3, len(packed)))
    in_doubt = False
    for rows, fits in in_batches(problem.carrying_nothing(), packed):
        log_factor[rows] = fits.ratings.log_factor
        log_prior[rows] = problem.space.log_prior(packed[rows])
        gaps = fitted_points(problem, fits) - problem.average
        risk[rows] = np.einsum("ij,ij->i", gaps, gaps)
        in_doubt |= bool(fits.doubt[0])
    return Scores(log_factor, log_factor + log_prior, risk, in_doubt)


def fitted_points(problem: Problem, fits: Fits) -> Floats:
    """(m, r): the posterior-mean fits."""
    return np.asarray(fits.ratings.shrinkage[:, None] * (problem.response - fits.residual))


def average_moments(problem: Problem, packed: Ints, weights: Floats) -> Moments:
    """The moments over models whose weights sum to 1."""
    first, second = np.zeros((2, problem.terms))
    carried = len(problem.carried.base)
    noise = distance = 0.0
    for rows, fits in in_batches(problem, packed):
        by_first = weights[rows] * fits.ratings.shrinkage
        by_second = weights[rows] * fits.ratings.shrinkage_squared
        by_scale = weights[rows] * fits.variance_scale
        estimate = fits.estimate[:, :carried]
        first[:carried] += by_first @ estimate
        second[:carried] += by_second @ estimate**2 + by_scale @ fits.diagonal[:, :carried]
        model, slot = np.nonzero(fits.term[:, carried:] >= 0)
        slot += carried
        term = fits.term[model, slot]
        estimate = fits.estimate[model, slot]
        squares = by_second[model] * estimate**2 + by_scale[model] * fits.diagonal[model, slot]
        first += np.bincount(term, by_first[model] * estimate, len(first))
        second += np.bincount(term, squares, len(second))
        noise += float(weights[rows] @ fits.noise)
        _, unexplained, _, shrinkage, _ = fits.ratings
        distance += float(weights[rows] @ from_response(unexplained, shrinkage))
    return Moments(first, second, noise, distance)


def in_batches(problem: Problem, packed: Ints) -> Iterator[tuple[slice, Fits]]:
    """The fits of a few rows at a time, so that memory is bounded."""
    for start in range(0, len(packed), _BATCH):
        rows = slice(start, start + _BATCH)
        yield rows, fit_models(problem, packed[rows])


def fit_models(problem: Problem, packed: Ints, responses: Floats | None = None) -> Fits:
    """Fit each model to the problem's response, or to its own row of `responses`."""
    count = len(packed)
    r = len(problem.response)
    carried = len(problem.carried.base)
    most = min(int(sum_over_members(packed, problem.widths).max()), r)
    evidence = problem.evidence
    if most > evidence.max_rank:  # a median model can lie outside the size limit
        evidence = make_evidence(evidence.density, most)
    fits = Fits(
        ratings=make_ratings(count),
        variance_scale=np.empty(count),
        noise=np.empty(count),
        residual=np.array(
            np.broadcast_to(problem.response if responses is None else responses, (count, r)),
            order="C",
        ),
        term=np.full((count, carried + most), -1),
        estimate=np.zeros((count, carried + most)),
        diagonal=np.zeros((count, carried + most)),
        doubt=np.zeros(1, dtype=bool),
    )
    fits.term[:, :carried] = np.arange(carried)
    for rows, models, columns, multiples in _after_the_vast(problem, packed, fits):
        widest = int(sum_over_members(models, problem.widths).max())
        tableau = np.empty((widest + 1, r + carried + most + 1))
        chosen = np.empty(widest, np.int64)
        _fit(columns, multiples, problem.starts, carried, models, rows, fits, tableau, chosen)
    rate(evidence, fits.ratings, fits.variance_scale, fits.noise)
    return fits


def _after_the_vast(
    problem: Problem, packed: Ints, fits: Fits
) -> Iterator[tuple[Ints, Ints, Floats, Floats]]:
    """Regress out each model's `vast` predictors, by a QR decomposition that models share.

    Yields:
        For the models with the same vast predictors: their rows, their other predictors, and the
        residuals and multiples of those predictors' columns.
    """
    multiples = problem.carried.multiples
    vast = problem.vast
    if not len(vast):
        yield np.arange(len(packed)), np.ascontiguousarray(packed), problem.columns, multiples
        return
    is_vast = np.isin(packed, vast)
    parts = unpack(np.where(is_vast, packed, -1))
    others = pack(unpack(np.where(is_vast, -1, packed)))
    carried = multiples.shape[1]
    for part in set(parts):
        rows = np.flatnonzero([other == part for other in parts])
        independent, basis, inverse = problem.span_of(part)
        vast_columns = problem.columns_of(part)[independent]
        factor = np.vstack([-multiples[vast_columns].T @ inverse, inverse])
        along = fits.residual[rows] @ basis
        fits.residual[rows] -= along @ basis.T
        fits.term[rows, carried : len(factor)] = carried + vast_columns
        fits.estimate[rows, : len(factor)] = along @ factor.T
        fits.diagonal[rows, : len(factor)] = np.einsum("ij,ij->i", factor, factor)
        used = problem.columns_of(np.setdiff1d(others[rows], -1))
        coordinates = problem.columns[used] @ basis
        residuals = np.zeros(problem.columns.shape)
        residuals[used] = problem.columns[used] - coordinates @ basis.T
        grown = np.zeros((len(multiples), len(factor)))
        grown[used] = coordinates @ factor.T
        grown[used, :carried] += multiples[used]
        yield rows, others[rows], residuals, grown


@entry
def _fit(
    columns: Floats,
    multiples: Floats,
    starts: Ints,
    carried: int,
    models: Ints,
    rows: Ints,
    fits: Fits,
    tableau: Floats,
    chosen: Ints,
) -> None:
    """Finish the least-squares fits by modified Gram-Schmidt, one model after another.

    Args:
        columns: The problem's, less their fits on what the models already hold.
        multiples: For each column, a multiple for each slot that is already filled.
        starts: The problem's.
        carried: How many of those slots are the problem's carried terms.
        models: The predictors to add.
        rows: The row of `fits` for each model.
        fits: Completed in place.
        tableau: Scratch, with a row for each column of the widest model, and one more.
        chosen: Scratch, for those columns' numbers.
    """
    r = columns.shape[1]
    filled = multiples.shape[1]
    ratings = fits.ratings
    for i in range(len(models)):
        m = rows[i]
        count = 0
        for place in range(models.shape[1]):
            predictor = models[i, place]
            if predictor < 0:
                break
            for column in range(starts[predictor], starts[predictor + 1]):
                chosen[count] = column
                copy(tableau[count], columns[column], r)
                copy(tableau[count, r:], multiples[column], filled)
                count += 1
        response = tableau[count]
        estimates = response[r:]
        copy(response, fits.residual[m], r)
        copy(estimates, fits.estimate[m], filled)
        used = tableau[: count + 1]
        term = fits.term[m]
        span = (0, count, count)
        slots = include(used, used, fits.diagonal[m], term, fits.doubt, span, r, carried, filled)
        for slot in range(filled, slots):
            term[slot] = carried + chosen[term[slot]]
        copy(fits.residual[m], response, r)
        copy(fits.estimate[m], estimates, slots)
        ratings.rank[m] = slots - carried
        ratings.unexplained[m] = dot(response, response, r)


@entry
def rate(evidence: Evidence, ratings: Ratings, variance_scales: Floats, noises: Floats) -> None:
    """Complete the ratings, and fill `variance_scales` and `noises` as far as they have room."""
    evaluate(evidence, ratings, len(ratings.rank), True)
    for m in range(len(variance_scales)):
        rank = ratings.rank[m]
        unexplained = ratings.unexplained[m]
        first = ratings.shrinkage[m]
        second = ratings.shrinkage_squared[m]
        variance_scales[m] = variance_scale(evidence.density, rank, unexplained, first, second)
        noises[m] = variance_scale(evidence.density, rank, unexplained, 1.0, first)
