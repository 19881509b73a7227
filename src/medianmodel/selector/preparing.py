"""Poses the variable selection problem that the searches take, from a table and the options.

It reads the design, regresses out the kept columns, and settles the model space: the size limit,
heredity, and the prior on the models.
"""

from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln, logit

from medianmodel.arrays import Bools, Ints
from medianmodel.checks import InputError
from medianmodel.notes import Note, names, note
from medianmodel.phrases import counted, listed, quoted
from medianmodel.priors import models as model_priors
from medianmodel.priors.coefficients import as_prior
from medianmodel.priors.models import Bernoulli, BetaBinomial, ModelPrior
from medianmodel.selector.design.design import named_columns, read_design
from medianmodel.selector.design.matrix import DesignMatrix
from medianmodel.selector.design.standardising import standardise
from medianmodel.selector.options import Options
from medianmodel.selector.results.named_problem import NamedProblem
from medianmodel.selector.search.core.counting import log_counts_by_size
from medianmodel.selector.search.core.model_space import ModelSpace, make_space, most_within
from medianmodel.selector.search.core.models import Model
from medianmodel.selector.search.core.problem import make_problem
from medianmodel.selector.search.core.reduction import Reduced, reduce
from medianmodel.selector.tables.limits import MAX_RANK, MIN_ROWS

Needs = dict[str, set[str]]

_NOTHING_LEFT = 1e-12
"""A residual this short, beside a response of length 1, is rounding error."""


class _Limit(NamedTuple):
    """A model is small enough if its predictors' costs are within the budget."""

    costs: Ints
    budget: int
    counts_columns: bool = False
    notes: Sequence[Note] = ()


def prepare(data: Any, response: Any, options: Options) -> NamedProblem:
    """The problem that a table poses."""
    return pose(read_design(data, response, options), options)


def pose(design: DesignMatrix, options: Options) -> NamedProblem:
    """Take out the kept columns, and settle which models there are."""
    n = len(design.y)
    needs = _needs(design, options)
    kept = named_columns("keep", options.keep, design.predictors)
    kept = kept.union(*(needs.get(name, ()) for name in kept))
    is_free = np.array([name not in kept for name in design.predictors])
    widths = np.bincount(design.owner)
    order = np.argsort(is_free[design.owner], kind="stable")
    width = int(widths[~is_free].sum())
    labels = np.array(design.predictors, dtype=object)
    # A model that would be too wide is refused now, since factorising so many columns is slow.
    if widths.sum() > MAX_RANK:
        _size_limit(options.max_size, n, width, tuple(labels[is_free]), widths[is_free])

    columns, response, scales = standardise(design, order)
    mean = scales.response_mean / scales.response_length
    weights = np.ones(n) if design.weights is None else design.weights / design.weights.max()
    reduced = reduce(columns, response, mean, design.rounding, width, weights)
    _refuse_nothing_left(design, reduced)
    varies = np.bincount(design.owner[order[width:]], reduced.columns.any(axis=1), len(widths)) > 0
    absorbed = is_free & ~varies
    notes = _about_the_reduction(reduced, labels, design.owner[order], absorbed)
    if absorbed.any():
        stays = ~absorbed[design.owner[order]]
        reduced = reduced.with_free(stays[width:])
        order = order[stays]
    is_free &= varies

    free = tuple(labels[is_free])
    limit = _size_limit(options.max_size, n, reduced.kept_rank, free, widths[is_free])
    model_prior = model_priors.as_model_prior(options.model_prior)
    space, prior_notes = _model_space(design, free, kept, needs, model_prior, limit)
    prior = as_prior(options.prior)
    means = (scales.column_means / scales.column_lengths)[order]
    problem = make_problem(reduced, means, widths[is_free], space, prior)
    used = np.sort(order)
    present = kept.union(free)
    gone = set(labels[absorbed])
    return NamedProblem(
        problem=problem,
        kept=reduced.kept,
        response=design.response,
        predictors=tuple(labels[~absorbed]),
        free=free,
        columns=tuple(np.array(design.columns, dtype=object)[used]),
        owner=np.unique(design.owner[used], return_inverse=True)[1],
        order=np.searchsorted(used, order),
        used=used,
        scales=scales.of(used, reduced.response_length),
        left_by_kept=reduced.response_length**2,
        encoder=design.encoder,
        prior=prior.describe(n),
        model_prior=model_priors.describe(model_prior),
        max_columns=limit.budget if limit.counts_columns else None,
        needs={
            name: tuple(sorted(needed & present))
            for name, needed in needs.items()
            if name in present and needed & present
        },
        weighted=design.weights is not None,
        baselines={name: level for name, level in design.baselines.items() if name not in gone},
        centres=design.centres,
        notes=(*design.notes, *notes, *limit.notes, *prior_notes),
    )


def given_starts(named: NamedProblem, start: Any) -> list[Model]:
    """The one model, or the several, that the option `start` names, each with its needs."""
    items = [start] if isinstance(start, str) else list(start)
    if not (items and all(isinstance(item, list | tuple | set) for item in items)):
        items = [items]
    space = named.problem.space
    models = [space.with_needs(named.model_of(item)) for item in items]
    if (size := max(map(space.cost_of, models))) > space.budget:
        raise InputError(f"the size of start must be at most {space.budget}, not {size}")
    return models


def _needs(design: DesignMatrix, options: Options) -> Needs:
    """All that a predictor needs, directly or through others."""
    added = options.heredity if isinstance(options.heredity, Mapping) else {}
    needs = {name: set(lower) for name, lower in design.needs.items() if options.obeys_heredity}
    for label, needed in added.items():
        (name,) = named_columns("heredity", [label], design.predictors)
        needs.setdefault(name, set()).update(named_columns("heredity", needed, design.predictors))
    try:
        for name in filter(needs.get, TopologicalSorter(needs).static_order()):
            needs[name] = needs[name].union(*(needs.get(needed, ()) for needed in needs[name]))
    except CycleError as error:
        raise InputError(f"heredity goes round in a circle: {listed(error.args[1])}") from None
    return needs


def _refuse_nothing_left(design: DesignMatrix, reduced: Reduced) -> None:
    n = len(design.y)
    if n - reduced.kept_rank < MIN_ROWS:
        raise InputError(
            f"the kept predictors take {reduced.kept_rank:,} degrees of freedom, and {n:,} rows "
            f"can spare only {n - MIN_ROWS:,}: keep fewer, or add rows"
        )
    if reduced.response_length <= _NOTHING_LEFT:
        raise InputError(
            f"the kept predictors reproduce the response {quoted(design.response)} exactly: "
            "nothing is left to explain"
        )


def _about_the_reduction(
    reduced: Reduced, labels: Any, owners: Ints, absorbed: Bools
) -> list[Note]:
    """Predictors that the kept ones absorb, covariates regressed out, and dependent columns.

    `owners` has the predictor of each of the reduction's columns, and `labels` their names.
    """
    told = []
    kept = reduced.kept
    if absorbed.any():
        slopes = kept.columns[absorbed[owners[kept.width :]]] @ kept.inverse.T
        # Far above the tolerance, so that a slope that only fits rounding error names nothing.
        needed = np.abs(slopes).max(axis=0) > 1000 * reduced.tolerance
        told.append(
            note(
                "Left out ",
                names(labels[absorbed]),
                ", which adds nothing to the kept ",
                names(labels[np.unique(owners[kept.independent[needed]])]),
                ".",
            )
        )
    if reduced.regressed_out:
        told.append(
            note(
                "The predictors and the response all lack the same "
                f"{counted(reduced.regressed_out, 'direction')}, as if covariates had been "
                "regressed out beforehand. Those count as kept."
            )
        )
    dependent = reduced.dependent & ~absorbed[owners]
    if dependent.any():
        involved = names(labels[np.unique(owners[dependent])], 5)
        consequence = (
            f" are linearly dependent, to a relative tolerance of {reduced.tolerance:.0e}. Models "
            "are scored by their rank, and those coefficients are not identified."
        )
        told.append(note("Columns of ", involved, consequence, minor=True))
    return told


def _size_limit(
    given: int | None, n: int, kept_rank: int, free: tuple[str, ...], widths: Ints
) -> _Limit:
    """The `given` max_size, or the default. Refuses one that allows too wide a model.

    By default there is no limit, unless a model could fit perfectly. Then the free columns may take
    half of the degrees of freedom.
    """
    limit = _Limit(np.ones(len(free), np.int64), len(free) if given is None else int(given))
    columns = kept_rank + int(widths.sum())
    half = (n - 1 - kept_rank) // 2
    if given is None and columns > n - 3 and widths.sum() > half:
        limit = _Limit(widths, half, True, _about_the_limit(n, columns, half, free, widths))
    may_enter = limit.costs <= limit.budget
    if (too_wide := may_enter & (widths > MAX_RANK)).any():
        j = too_wide.argmax()
        raise InputError(
            f"{quoted(free[j])} has {widths[j]:,} columns, and a model may hold {MAX_RANK:,} that "
            "are free to leave: keep it in every model, or drop it"
        )
    most = limit.budget if limit.counts_columns else np.sort(widths)[::-1][: limit.budget].sum()
    if (rank := min(most, n)) > MAX_RANK:
        raise InputError(
            f"a model could hold {rank:,} free columns and the limit is {MAX_RANK:,}: "
            "lower max_size"
        )
    return limit


def _about_the_limit(
    n: int, columns: int, budget: int, free: tuple[str, ...], widths: Ints
) -> list[Note]:
    reason = f"With {columns:,} columns and only {n:,} rows, large models would fit perfectly, so"
    rule = f"no model has more than {budget:,} free columns"
    if widths.max() == 1:
        rule = f"max_size is {budget:,}"
    told = [note(f"{reason} {rule}.", minor=True)]
    if too_wide := list(compress(free, widths > budget)):
        remedy = ". Keep it in every model, merge its levels, or give max_size."
        told.append(note("Too wide to enter any model: ", names(too_wide), remedy))
    return told


def _model_space(
    design: DesignMatrix,
    free: tuple[str, ...],
    kept: set[str],
    needs: Needs,
    model_prior: ModelPrior,
    limit: _Limit,
) -> tuple[ModelSpace, list[Note]]:
    p = len(free)
    number = {name: j for j, name in enumerate(free)}
    costs, budget, *_ = limit
    by_size = model_priors.log_prior_by_size(model_prior, p, most_within(costs, budget))
    if costs.max(initial=1) == 1:  # the prior may rule out the larger sizes itself
        budget = int(np.flatnonzero(by_size > model_priors.IMPOSSIBLE)[-1])
    log_odds = np.zeros(p)
    told = []
    if isinstance(model_prior, Bernoulli):
        usual = model_prior.probability
        for label, probability in model_prior.named.items():
            (name,) = named_columns("named", [label], design.predictors)
            if name in number:
                log_odds[number[name]] = logit(probability) - logit(usual)
                by_size = by_size + np.log1p(-probability) - np.log1p(-usual)
            elif name in kept:
                told.append(
                    note(names([name]), " is kept, so its prior probability is 1.", minor=True)
                )
    numbered = [[number[k] for k in needs.get(name, ()) if k in number] for name in free]
    space = make_space(by_size, log_odds, numbered, costs, budget)
    if isinstance(model_prior, BetaBinomial) and len(space.needs):
        # Each size keeps its probability, which is shared among fewer models.
        sizes = np.arange(space.max_size + 1)
        subsets = gammaln(p + 1) - gammaln(sizes + 1) - gammaln(p - sizes + 1)
        space.by_size[sizes] += subsets - log_counts_by_size(space)
    return space, told
