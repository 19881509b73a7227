"""Models with their probabilities and risks."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from medianmodel import rules
from medianmodel.arrays import Floats
from medianmodel.results.fitted_model import FittedModel, make_fitted
from medianmodel.results.named_problem import NamedProblem
from medianmodel.search.core.fits import fit_models, fitted_points, score_models
from medianmodel.search.core.models import Model, pack, unpack
from medianmodel.search.posterior import Posterior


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
