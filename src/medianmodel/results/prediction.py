"""Predictions for new rows, with intervals for a new observation or for its mean."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from medianmodel import checks
from medianmodel.arrays import Floats
from medianmodel.checks import InputError
from medianmodel.results.named_problem import NamedProblem
from medianmodel.search.averaging.components import Mixture
from medianmodel.search.averaging.predictions import predictive_limits

Prediction = Any
"""A Series, or with an interval a DataFrame."""


def predict(
    named: NamedProblem,
    slopes: Floats,
    mixture: Callable[[], Mixture],
    new: Any,
    interval: float | None,
    of: str,
    weights: Any,
) -> Prediction:
    """Predict with the standardised `slopes`. Only an interval needs the `mixture`."""
    checks.choice("of", of, ["observation", "mean"])
    if interval is not None:
        checks.number("interval", interval, 0, 1, strict=True)
    rows = named.standardised(new)
    scales = named.scales
    variances = scales.mean_weight / _new_weights(weights, new, len(rows)) * (of != "mean")
    means = named.kept.response_mean + rows @ slopes
    labelled = isinstance(new, pd.DataFrame | pd.Series) and len(new) == len(rows)
    table = pd.DataFrame({"mean": means}, index=new.index if labelled else None)
    if interval is not None:
        tail = (1 - interval) / 2
        table[["lower", "upper"]] = predictive_limits(
            named.problem, named.kept, mixture(), rows, variances, tail
        )
    table = scales.response_length * table
    return table["mean"].rename(named.response) if interval is None else table


def _new_weights(given: Any, new: Any, count: int) -> Floats:
    try:
        values = new[given] if isinstance(given, str) else 1.0 if given is None else given
        weights = np.broadcast_to(np.asarray(values, dtype=float), count)
    except (LookupError, TypeError, ValueError):
        raise InputError(
            "weights must name a column of numbers in the new rows, or be one number or one for "
            f"each of the {count:,} rows"
        ) from None
    if not (np.isfinite(weights) & (weights > 0)).all():
        raise InputError("weights must be positive for every new row")
    return weights
