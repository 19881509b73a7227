"""A result, with what a report needs from the rows behind it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from medianmodel.arrays import Floats
from medianmodel.selector.design.design import DesignMatrix
from medianmodel.selector.options import Options, check_method
from medianmodel.selector.preparing import prepare, read_design
from medianmodel.selector.results.selection import Selection
from medianmodel.selector.search.exact.planning import QUICK, plan_enumeration
from medianmodel.selector.select import select

# That of 26 predictors. A report needs a second pass over the models, and shows only two decimals.
MOST_WORK = QUICK // 16
DESIGN_OPTIONS = {"formula", "drop", "categorical", "missing", "weights", "heredity"}


@dataclass(frozen=True, eq=False)
class Analysis:
    """A `Selection`, which holds no rows, beside its design and its residuals."""

    fit: Selection
    design: DesignMatrix
    fitted: Floats  # by the average of all the models
    residuals: Floats  # scaled to a row of the mean weight, so that they share one variance

    @property
    def noise(self) -> float:
        """The average's mean squared residual, against which a risk is large or small."""
        return float(np.mean(self.residuals**2))


def check_options(
    table: pd.DataFrame,
    response: Any = None,
    method: str = "auto",
    steps: int | None = None,
    **shared: Any,
) -> None:
    """Refuse what `select` would refuse in the table or the options, without searching."""
    check_method(method, steps)
    prepare(table, response, Options(**shared))


def is_slow_to_enumerate(
    table: pd.DataFrame,
    response: Any = None,
    method: str = "auto",
    steps: int | None = None,
    **shared: Any,
) -> bool:
    """Whether `select`, left to choose, would enumerate more models than a report should."""
    check_method(method, steps)
    if method != "auto":
        return False
    plan = plan_enumeration(prepare(table, response, Options(**shared)).problem)
    return MOST_WORK < plan.cost <= QUICK


def analyse(table: pd.DataFrame, **options: Any) -> Analysis:
    """Run `select(table, **options)`, and find the average's residuals."""
    fit = select(table, **options)
    shared = Options(**{name: options[name] for name in DESIGN_OPTIONS & options.keys()})
    design = read_design(table, options.get("response"), shared)
    means = fit.coefficients["mean"]
    # A column that the kept ones absorb has no coefficient.
    slopes = means.iloc[1:].reindex(design.columns, fill_value=0.0).to_numpy()
    fitted = means.iloc[0] + design.X @ slopes
    residuals = design.y - fitted
    if design.weights is not None:
        residuals *= np.sqrt(design.weights / design.weights.mean())
    return Analysis(fit, design, fitted, residuals)
