"""Choose one regression model when predictors are correlated."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from medianmodel.api import *  # noqa: F403

# Each name of `api` by its home. It is imported on first use, so that only a search loads Numba.
_HOMES = {
    "checks": ["InputError"],
    "datasets": ["load"],
    "priors.coefficients": [
        "BIC",
        "EmpiricalBayes",
        "GPrior",
        "HyperG",
        "HyperGN",
        "Robust",
        "ZellnerSiow",
    ],
    "priors.models": ["Bernoulli", "BetaBinomial", "Uniform"],
    "selector.tables.reading": ["read_table"],
    "api": [
        "FittedModel",
        "HighestModel",
        "MedianModel",
        "Selection",
        "highest_model",
        "median_model",
        "select",
        "__all__",
    ],
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"medianmodel.{home}"), name)
    raise AttributeError(f"module 'medianmodel' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [name for names in _HOMES.values() for name in names]
