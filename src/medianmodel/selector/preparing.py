"""From a user's table and options to the problem that the searches take."""

from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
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
from medianmodel.rules import RANK_TOLERANCE
from medianmodel.selector.design.design import DesignMatrix, make_design, named_columns
from medianmodel.selector.design.standardising import standardise
from medianmodel.selector.options import Options
from medianmodel.selector.results.named_problem import NamedProblem
from medianmodel.selector.search.core.counting import log_counts_by_size
from medianmodel.selector.search.core.model_space import ModelSpace, make_space, most_within
from medianmodel.selector.search.core.models import Model
from medianmodel.selector.search.core.problem import make_problem, most_columns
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
    notes: tuple[Note, ...] = ()


def read_design(data: Any, response: Any, options: Options) -> DesignMatrix:
    """Check the data, and code them as numbers."""
    return make_design(
        data,
        response,
        formula=options.formula,
        drop=options.drop,
        categorical=options.categorical,
        missing=options.missing,
        weights=options.weights,
        heredity=options.heredity,
    )


def prepare(data: Any, response: Any, options: Options) -> NamedProblem:
    """The problem that a table poses."""
    return pose(read_design(data, response, options), options)


def pose(design: DesignMatrix, options: Options) -> NamedProblem:
    """Take out the kept columns, and settle which models there are."""
    n = len(design.y)
    needs = _needs(design, options.heredity)
    kept = named_columns("keep", options.keep, list(design.predictors))
    kept = kept.union(*(needs.get(name, ()) for name in kept))
    is_free = np.array([name not in kept for name in design.predictors])
    widths = np.bincount(design.owner)
    order = np.argsort(is_free[design.owner], kind="stable")
    width = int(widths[~is_free].sum())
    _refuse_too_wide(design, is_free, widths, options.max_size)

    columns, response, scales = standardise(design, order)
    mean = scales.response_mean / scales.response_length
    weights = np.ones(n) if design.weights is None else design.weights / design.weights.max()
    reduced = reduce(columns, response, mean, design.rounding[order], width, weights)
    _refuse_nothing_left(design, reduced)
    varies = np.bincount(design.owner[order[width:]], reduced.columns.any(axis=1), len(widths)) > 0
    absorbed = is_free & ~varies
    notes = [*design.notes, *_about_the_reduction(design, reduced, order, absorbed)]
    if absorbed.any():
        stays = ~absorbed[design.owner[order]]
        reduced = reduced.with_free(stays[width:])
        order = order[stays]
    is_free &= varies

    free = tuple(np.array(design.predictors, dtype=object)[is_free])
    limit = _size_limit(options.max_size, n, reduced.kept_rank, free, widths[is_free])
    model_prior = model_priors.as_model_prior(options.model_prior)
    space, prior_notes = _model_space(design, free, kept, needs, model_prior, limit)
    prior = as_prior(options.prior)
    if (rank := min(most_columns(widths[is_free], space), n)) > MAX_RANK:
        raise InputError(
            f"a model could hold {rank:,} free columns and the limit is {MAX_RANK:,}: "
            "lower max_size"
        )
    means = (scales.column_means / scales.column_lengths)[order]
    problem = make_problem(reduced, means, widths[is_free], space, prior)
    used = np.sort(order)
    present = kept.union(free)
    gone = set(design.predictors) - present
    return NamedProblem(
        problem=problem,
        kept=reduced.kept,
        response=design.response,
        predictors=tuple(name for name in design.predictors if name in present),
        free=free,
        columns=tuple(design.columns[column] for column in used.tolist()),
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
        notes=(*notes, *limit.notes, *prior_notes),
    )


def given_starts(named: NamedProblem, start: Any) -> list[Model]:
    """The one model, or the several, that the option `start` names, each with its needs."""
    several = not isinstance(start, str) and len(start := list(start)) > 0
    several = several and all(isinstance(item, list | tuple | set) for item in start)
    space = named.problem.space
    models = [space.with_needs(named.model_of(item)) for item in (start if several else [start])]
    if (size := max(map(space.cost_of, models))) > space.budget:
        raise InputError(f"the size of start must be at most {space.budget}, not {size}")
    return models


def _needs(design: DesignMatrix, heredity: bool | Mapping[str, Sequence[str]]) -> Needs:
    """All that a predictor needs, directly or through others."""
    added = heredity if isinstance(heredity, Mapping) else {}
    obeyed = isinstance(heredity, Mapping) or heredity
    needs = {name: set(lower) for name, lower in design.needs.items() if obeyed}
    known = list(design.predictors)
    for label, needed in added.items():
        (name,) = named_columns("heredity", [label], known)
        needs.setdefault(name, set()).update(named_columns("heredity", needed, known))
    try:
        order = list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        raise InputError(f"heredity goes round in a circle: {listed(error.args[1])}") from None
    for name in order:
        if name in needs:
            needs[name] = needs[name].union(*(needs.get(needed, ()) for needed in needs[name]))
    return needs


def _refuse_too_wide(
    design: DesignMatrix, is_free: Bools, widths: Ints, max_size: int | None
) -> None:
    """Before the data are factorised, which for so many columns takes a long time."""
    n = len(design.y)
    widest = int((widths * is_free).argmax())
    may_enter = max_size != 0 and (max_size or widths.sum() <= n - 3 or widths[widest] < n / 2)
    if is_free[widest] and widths[widest] > MAX_RANK and may_enter:
        raise InputError(
            f"{quoted(design.predictors[widest])} has {widths[widest]:,} columns, and a model may "
            f"hold {MAX_RANK:,} that are free to leave: keep it in every model, or drop it"
        )
    if not max_size and max_size != 0 and MAX_RANK < widths @ is_free <= n - 3 - widths @ ~is_free:
        raise InputError(
            f"a model could hold {widths @ is_free:,} free columns and the limit is "
            f"{MAX_RANK:,}: lower max_size"
        )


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
    design: DesignMatrix, reduced: Reduced, order: Ints, absorbed: Bools
) -> list[Note]:
    """Predictors that the kept ones absorb, lost directions, and dependent columns."""
    told = []
    kept = reduced.kept
    owners = design.owner[order]
    if absorbed.any():
        slopes = kept.columns[absorbed[owners[kept.width :]]] @ kept.inverse.T
        # Far above the tolerance, so that a slope that only fits rounding error names nothing.
        leaned_on = np.abs(slopes).max(axis=0) > 1000 * RANK_TOLERANCE
        told.append(
            note(
                "Left out ",
                names(design.predictors[j] for j in np.flatnonzero(absorbed)),
                ", which adds nothing to the kept ",
                names(design.predictors[j] for j in np.unique(owners[kept.independent[leaned_on]])),
                ".",
            )
        )
    if reduced.lost:
        told.append(
            note(
                "The predictors and the response all lack the same "
                f"{counted(reduced.lost, 'direction')}, as if covariates had been regressed out "
                "beforehand. Those count as kept."
            )
        )
    dependent = reduced.dependent & ~absorbed[owners]
    if dependent.any():
        involved = names((design.predictors[j] for j in np.unique(owners[dependent])), 5)
        consequence = (
            f" are linearly dependent, to a relative tolerance of {RANK_TOLERANCE:g}. Models are "
            "scored by their rank, and those coefficients are not identified."
        )
        told.append(note("Columns of ", involved, consequence, minor=True))
    return told


def _size_limit(
    given: int | None, n: int, kept_rank: int, free: tuple[str, ...], widths: Ints
) -> _Limit:
    ones = np.ones(len(free), np.int64)
    if given is not None:
        return _Limit(ones, int(given))
    columns = kept_rank + int(widths.sum())
    budget = (n - 1 - kept_rank) // 2
    if columns <= n - 3 or widths.sum() <= budget:
        return _Limit(ones, len(free))
    reason = f"With {columns:,} columns and only {n:,} rows, large models would fit perfectly, so"
    if widths.max() == 1:
        return _Limit(ones, budget, True, (note(f"{reason} max_size is {budget:,}.", minor=True),))
    told = [note(f"{reason} no model has more than {budget:,} free columns.", minor=True)]
    if too_wide := [free[j] for j in np.flatnonzero(widths > budget)]:
        remedy = ". Keep it in every model, merge its levels, or give max_size."
        told.append(note("Too wide to enter any model: ", names(too_wide), remedy))
    return _Limit(widths, budget, True, tuple(told))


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
        for label, own in model_prior.named.items():
            (name,) = named_columns("named", [label], list(design.predictors))
            if name in number:
                log_odds[number[name]] = logit(own) - logit(usual)
                by_size = by_size + np.log1p(-own) - np.log1p(-usual)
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
