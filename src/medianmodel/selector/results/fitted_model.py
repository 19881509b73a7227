"""One model as the user sees it, its predictions, and tables of many."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from medianmodel import checks, rules
from medianmodel.arrays import Floats
from medianmodel.checks import InputError
from medianmodel.selector.results.named_problem import NamedProblem
from medianmodel.selector.search.averaging.mixture import Mixture, of_one_model
from medianmodel.selector.search.averaging.terms import Terms, predictive_limits
from medianmodel.selector.search.core.fits import (
    average_moments,
    fit_models,
    fitted_points,
    score_models,
)
from medianmodel.selector.search.core.models import Model, pack, unpack
from medianmodel.selector.search.posterior import Posterior

Prediction = Any
"""A Series, or with an interval a DataFrame."""


@dataclass(frozen=True, eq=False, repr=False)
class FittedModel:
    """One model and its posterior.

    Attributes:
        variables: The names of its predictors, kept ones included, in the data's order.
        log_bayes_factor: The natural log of its Bayes factor against the model of the intercept
            and the kept predictors.
        log_posterior: That, plus the log of its prior probability before any model is ruled out.
        probability: Its posterior probability. It is 0 if it breaks heredity or the size limit.
        risk: The mean squared distance, over the rows, between its fit and the average.
        r_squared: The R² of its least-squares fit.
        coefficients: The posterior `mean` and `sd` of the intercept and its own columns.
        proved: Whether it is certain to be the model that its name says.
    """

    variables: tuple[str, ...]
    log_bayes_factor: float
    log_posterior: float
    probability: float | None
    risk: float | None
    r_squared: float
    coefficients: pd.DataFrame
    proved: bool
    _named: NamedProblem
    _model: Model
    _slopes: Floats

    @property
    def centres(self) -> dict[str, float]:
        """What is taken from each column before it enters an interaction or a power."""
        return dict(self._named.centres)

    def coefficient_table(self, level: float = 0.95) -> pd.DataFrame:
        """This model's coefficients, as if it were certain to be the right one.

        Returns:
            Each one's `mean`, `sd`, and equal-tailed credible limits `lower` and `upper`. Where
            there are `centres`, a column `centre` gives them.

        Example:
            >>> import medianmodel as mm
            >>> fit = mm.select(mm.load("hald"), "y")
            >>> fit.highest.coefficient_table().loc["x1"].round(2).tolist()
            [1.46, 0.14, 1.16, 1.74]
        """
        checks.number("level", level, 0, 1, strict=True)
        named = self._named
        problem = named.problem
        terms = Terms(problem, of_one_model(problem, self._model))
        held = problem.by_term(1.0, np.isin(np.arange(problem.p), self._model).astype(float))
        limits = np.zeros((2, problem.terms))
        for term in np.flatnonzero(held).tolist():
            limits[:, term] = terms[term].summary(1.0, (1 - level) / 2)[:2]
        lower, upper = (pd.Series(side, named.coefficient_names) for side in named.in_units(limits))
        return named.with_centres(self.coefficients.assign(lower=lower, upper=upper))

    def predict(
        self,
        new: Any,
        interval: float | None = None,
        *,
        of: str = "observation",
        weights: Any = None,
    ) -> Prediction:
        """This model's predictions. See `Selection.predict`."""
        mixture = partial(of_one_model, self._named.problem, self._model)
        return predict(self._named, self._slopes, mixture, new, interval, of, weights)

    def to_dict(self) -> dict[str, Any]:
        """The model as plain numbers, lists and dictionaries."""
        return {
            "variables": list(self.variables),
            "probability": self.probability,
            "log_bayes_factor": self.log_bayes_factor,
            "risk": self.risk,
            "proved": self.proved,
            "coefficients": self.coefficients.to_dict("index"),
            **({"centres": self.centres} if self._named.centres else {}),
        }

    def __repr__(self) -> str:
        numbers = {
            name: getattr(self, name) for name in ("probability", "log_bayes_factor", "risk")
        }
        shown = "".join(f", {name}={x:.5g}" for name, x in numbers.items() if x is not None)
        return f"{type(self).__name__}(variables={self.variables}{shown}, proved={self.proved})"


def make_fitted(
    named: NamedProblem,
    model: Model,
    proved: bool,
    probability: float | None = None,
    risk: float | None = None,
) -> FittedModel:
    """Fit one model. Its probability and risk depend on all the others, so they are given."""
    problem = named.problem
    packed = pack([model])
    ratings = fit_models(problem, packed).ratings
    moments = average_moments(problem, packed, np.ones(1))
    log_factor = float(ratings.log_factor[0]) if ratings.rank[0] else 0.0
    return FittedModel(
        variables=named.variables(model),
        log_bayes_factor=log_factor,
        log_posterior=log_factor + float(problem.space.log_prior(packed)[0]),
        probability=probability,
        risk=risk,
        r_squared=float(max(1 - named.left_by_kept * ratings.unexplained[0], 0)),
        coefficients=named.coefficients(moments, model),
        proved=proved,
        _named=named,
        _model=model,
        _slopes=named.slopes(moments),
    )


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


def model_table(named: NamedProblem, found: Posterior, models: Sequence[Model]) -> pd.DataFrame:
    """A row for each model, in the order given."""
    log_factor, probability, risk = _weighed(named, found, models)
    columns = {
        "variables": [named.variables(model) for model in models],
        "size": [len(model) for model in models],
        "probability": probability,
        "log_bayes_factor": log_factor,
        "risk": risk,
        "left_out": (1 - probability.cumsum()).clip(0),
    }
    return pd.DataFrame(columns, pd.RangeIndex(1, len(models) + 1, name="rank"))


def weighed_model(named: NamedProblem, found: Posterior, model: Model, proved: bool) -> FittedModel:
    """One model, with its probability and risk."""
    _, (probability,), (risk,) = _weighed(named, found, [model])
    return make_fitted(named, model, proved, float(probability), float(risk))


def every_model(found: Posterior) -> list[Model]:
    """All the allowed models, by falling probability."""
    highest = found.best[0]
    models = sorted(unpack(found.problem.space.every_model()), key=rules.tie_key)
    order = np.argsort(-score_models(found.problem, models).log_posterior, kind="stable")
    return [highest, *(models[i] for i in order if models[i] != highest)]


def _weighed(
    named: NamedProblem, found: Posterior, models: Sequence[Model]
) -> tuple[Floats, Floats, Floats]:
    """Log Bayes factors, probabilities and risks per row."""
    problem = found.problem
    log_factor, log_posterior, risk, _ = score_models(problem, models)
    probability = np.exp(log_posterior - found.log_mass)
    if models[0] == found.best[0] and probability[0] > 1 - 1e-9:
        probability[0] = min(probability[0], 1)  # two sums of one term can differ by rounding
        # So near the average that only its differences from the runners-up can measure it.
        points = fitted_points(problem, fit_models(problem, pack(found.best)))
        shares = np.exp(score_models(problem, found.best).log_posterior - log_posterior[0])
        risk[0] = rules.risks(points, shares / shares.sum())[0]
    return log_factor, probability, named.risk_per_row(risk)
