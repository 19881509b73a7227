"""A result, with what a report needs from the rows behind it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from medianmodel.arrays import Floats
from medianmodel.selector.design.design import read_design
from medianmodel.selector.design.matrix import DesignMatrix
from medianmodel.selector.options import Options, check_method
from medianmodel.selector.preparing import prepare
from medianmodel.selector.results.selection import Selection
from medianmodel.selector.search.exact.planning import plan_enumeration
from medianmodel.selector.select import select

SELECT_ONLY = {"response", "method", "steps", "start"}


@dataclass(frozen=True, eq=False)
class Analysis:
    """A `Selection`, which holds no rows, beside its design and its residuals."""

    fit: Selection
    design: DesignMatrix
    fitted: Floats  # by the average of all the models
    residuals: Floats  # scaled to a row of the mean weight, so that they share one variance

    def columns_of(self, predictor: str) -> list[int]:
        """Their places in the design, which also has any that the kept predictors absorb."""
        design = self.design
        return list(np.flatnonzero(design.owner == design.predictors.index(predictor)))


def enumeration_cost(
    table: pd.DataFrame,
    response: Any = None,
    method: str = "auto",
    steps: int | None = None,
    **shared: Any,
) -> int:
    """The work of scoring every model. Refuses whatever `select` would, without searching."""
    check_method(method, steps)
    return plan_enumeration(prepare(table, response, Options(**shared)).problem).cost


def analyse(table: pd.DataFrame, **options: Any) -> Analysis:
    """Run `select(table, **options)`, and find the model average's residuals."""
    fit = select(table, **options)
    shared = Options(**{name: options[name] for name in options.keys() - SELECT_ONLY})
    design = read_design(table, options.get("response"), shared)
    means = fit.coefficients["mean"]
    # A column that the kept ones absorb has no coefficient.
    slopes = means.iloc[1:].reindex(design.columns, fill_value=0.0).to_numpy()
    fitted = means.iloc[0] + design.X @ slopes
    residuals = design.y - fitted
    if design.weights is not None:
        residuals *= np.sqrt(design.weights / design.weights.mean())
    return Analysis(fit, design, fitted, residuals)
