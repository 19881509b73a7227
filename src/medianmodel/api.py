"""The names that `import medianmodel` offers."""

from medianmodel.checks import InputError
from medianmodel.datasets import load
from medianmodel.priors.coefficients import (
    BIC,
    EmpiricalBayes,
    GPrior,
    HyperG,
    HyperGN,
    Robust,
    ZellnerSiow,
)
from medianmodel.priors.models import Bernoulli, BetaBinomial, Uniform
from medianmodel.selector.highest_model import highest_model
from medianmodel.selector.median_model import median_model
from medianmodel.selector.results.best_found import HighestModel
from medianmodel.selector.results.fitted_model import FittedModel
from medianmodel.selector.results.median_bounds import MedianModel
from medianmodel.selector.results.selection import Selection
from medianmodel.selector.select import select
from medianmodel.selector.tables.reading import read_table

__all__ = [
    "BIC",
    "Bernoulli",
    "BetaBinomial",
    "EmpiricalBayes",
    "FittedModel",
    "GPrior",
    "HighestModel",
    "HyperG",
    "HyperGN",
    "InputError",
    "MedianModel",
    "Robust",
    "Selection",
    "Uniform",
    "ZellnerSiow",
    "highest_model",
    "load",
    "median_model",
    "read_table",
    "select",
]
