"""`select`: the posterior over models, its findings, and one recommended model."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from medianmodel.checks import InputError
from medianmodel.selector.design.design import read_design
from medianmodel.selector.options import check_method, read_options, takes_options
from medianmodel.selector.preparing import given_starts, pose
from medianmodel.selector.results.selection import Selection, make_selection
from medianmodel.selector.search.core.parallel import Workers, single_blas_thread
from medianmodel.selector.search.exact.planning import FEASIBLE, QUICK, plan_enumeration
from medianmodel.selector.search.exact_posterior import by_enumeration
from medianmodel.selector.search.sampled_posterior import by_sampling


@takes_options
@single_blas_thread
def select(
    data: Any,
    response: Any = None,
    *,
    method: str = "auto",
    steps: int | None = None,
    start: Sequence[str] | Sequence[Sequence[str]] | None = None,
    **options: Any,
) -> Selection:
    """Weigh every linear model for a response, say which predictors matter, and recommend one.

    Args:
        data: A DataFrame, a dict of columns, an array, or the path of a file.
        response: A column's name, or the values themselves. The other columns are the predictors.
        **options: Shared.
        method: `"enumerate"`, `"sample"`, or `"auto"`, which enumerates when that is no more work
            than 30 predictors.
        steps: The sampler's steps over all its chains. By default it stops when every stated
            error is below 0.0025, or at a limit that depends on the table's size.
        start: The predictors of a model that the sampler must not overlook, or a list of those.

    Returns:
        A `Selection`. Print it for a summary. Its `signals()` are the findings to report, its
        `predict(new)` uses the Bayesian model average, and `recommended` is the model for when you
        need a single equation. It also has the posterior inclusion probabilities in `inclusion`,
        the averaged `coefficients` and `coefficient_table()`, the `median`, `highest` and `optimal`
        models with `compare()`, the best models in `top()`, and any `notes`.

    Notes:
        The intercept, the kept coefficients and log σ have flat priors, and the free coefficients
        have Zellner's prior. The recommended model is the median probability model, unless a
        model drawn from the posterior would have less risk on average. It then loses any
        near-copy of another member that adds nothing.

    References:
        Barbieri and Berger (2004), "Optimal predictive model selection", Annals of Statistics 32.

        Barbieri, Berger, George and Ročková (2021), "The median probability model and correlated
        variables", Bayesian Analysis 16.

        Bayarri, Berger, Forte and García-Donato (2012), "Criteria for Bayesian model choice with
        application to variable selection", Annals of Statistics 40.

        Liang, Paulo, Molina, Clyde and Berger (2008), "Mixtures of g priors for Bayesian variable
        selection", Journal of the American Statistical Association 103.

        Wang, Sarkar, Carbonetto and Stephens (2020), "A simple new approach to variable selection
        in regression, with application to genetic fine mapping", Journal of the Royal Statistical
        Society B 82.

    Example:
        >>> import medianmodel as mm
        >>> fit = mm.select(mm.load("hald"), "y")
        >>> fit.recommended.variables
        ('x1', 'x2')
    """
    settings = read_options("select", options)
    check_method(method, steps)
    design = read_design(data, response, settings)
    named = pose(design, settings)
    hints = [] if start is None else given_starts(named, start)
    problem = named.problem
    workers = Workers(settings.executor, settings.progress)
    plan = plan_enumeration(problem)
    if method == "enumerate" and plan.cost > FEASIBLE:
        hours = Decimal(plan.cost) / (3600 * 10**9)
        count = f"{'' if plan.counted else 'over '}{Decimal(plan.model_count):.1e}"
        raise InputError(
            f"enumerating {count} models would take {'about' if plan.counted else 'over'} "
            f"{hours:.1e} processor hours: use method='sample', or lower max_size"
        )
    if method == "enumerate" or (method == "auto" and plan.cost <= QUICK) or plan.model_count == 1:
        found = by_enumeration(problem, plan, workers)
    else:
        rng = np.random.default_rng(settings.seed)
        found = by_sampling(problem, plan, steps and int(steps), hints, rng, workers)
    return make_selection(named, found, design, settings.progress)
