"""`median_model`: the median probability model, with guaranteed inclusion probabilities."""

from typing import Any

from medianmodel import checks
from medianmodel.checks import InputError
from medianmodel.selector.options import read_options, takes_options
from medianmodel.selector.preparing import prepare
from medianmodel.selector.results.median_bounds import MedianModel, make_median
from medianmodel.selector.search.bounded import inclusion
from medianmodel.selector.search.bounded.tree import MOST_COLUMNS
from medianmodel.selector.search.core.parallel import Workers, single_blas_thread
from medianmodel.selector.search.peaks import backward_elimination


@takes_options
@single_blas_thread
def median_model(
    data: Any,
    response: Any = None,
    *,
    tolerance: float | None = 0.001,
    budget: int | None = None,
    **options: Any,
) -> MedianModel:
    """Bound every inclusion probability, and so prove the median probability model.

    It sums the posterior over the models that matter, and bounds the mass of all the rest. Nothing
    is sampled, so the limits are certain. That pays when the posterior is concentrated, and it
    takes up to 250 columns. The arguments not listed here are those of `select`.

    Args:
        tolerance: Stop when no interval is wider than this. With `None`, stop as soon as no
            interval holds 1/2, however wide they are.
        budget: The most nodes to search. The default is a few minutes' work. If it runs out, the
            limits are wider but still hold.

    Example:
        >>> import medianmodel as mm
        >>> mpm = mm.median_model(mm.load("hald"), "y")
        >>> mpm.variables, mpm.proved
        (('x1', 'x2'), True)
        >>> bool((mpm.inclusion.upper - mpm.inclusion.lower).max() <= 0.001)
        True
    """
    settings = read_options("median_model", options)
    if tolerance is not None:
        checks.number("tolerance", tolerance, 0, 1, strict=True)
    if budget is not None:
        checks.whole("budget", budget, 1)
    named = prepare(data, response, settings)
    problem = named.problem
    if len(problem.columns) > MOST_COLUMNS:
        raise InputError(
            f"median_model takes up to {MOST_COLUMNS} columns that are not kept, and there are "
            f"{len(problem.columns):,}: use select, which samples"
        )
    bounds = inclusion.bound_inclusion(
        problem,
        [backward_elimination(problem)],
        tolerance,
        budget or inclusion.default_budget(problem),
        Workers(settings.executor, settings.progress),
    )
    return make_median(named, bounds)
