"""What a researcher can change in the two studies. The defaults are the supplement's."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from medianmodel import checks, rules
from medianmodel.arrays import Floats
from medianmodel.priors.models import ModelPrior, as_model_prior

PATTERNS = ("equal", "autoregressive")

P = 5
"""The supplement's number of predictors."""

MOST_PREDICTORS = 12
"""Every data set is fitted with all 2**p models."""


def as_g(g: float | str | None) -> float | None:
    """Read g, which may have been typed as text. `"n"` gives None: the number of rows.

    >>> as_g("4"), as_g("n")
    (4.0, None)
    """
    if g is None or g == "n":
        return None
    with suppress(TypeError, ValueError):
        if 1e-3 <= (number := float(str(g))) <= 1e9:
            return number
    raise checks.InputError(f'g must be "n" or a number from 0.001 to 1e9, not {g!r}')


def correlation_matrix(pattern: str, rho: float, p: int) -> Floats:
    """The correlations of `p` predictors: all ρ if `equal`, and ρ^|i−j| if `autoregressive`.

    >>> correlation_matrix("autoregressive", 0.5, 3)[0].tolist()
    [1.0, 0.5, 0.25]
    """
    checks.choice("pattern", pattern, PATTERNS)
    lags = np.abs(np.arange(p) - np.arange(p)[:, None])
    return np.asarray(float(rho) ** (lags.clip(max=1) if pattern == "equal" else lags))


class Study:
    """The checked settings that all the rows of a study share. `simulate` describes each.

    >>> Study(g=4, coefficients=[2, 1], predictors=3).scenarios
    {'chosen': (2.0, 1.0, 0.0)}
    """

    def __init__(
        self,
        g: float | str | None = "n",
        model_prior: str | ModelPrior = "uniform",
        predictors: int | None = None,
        coefficients: Sequence[float] | str = (),
        noise: float = 1.0,
        pattern: str = "equal",
    ) -> None:
        slopes = checks.as_list("coefficients", coefficients, float)
        for slope in slopes:
            checks.number("each of coefficients", slope, -1000, 1000)
        checks.whole("the number of coefficients", len(slopes), 0, MOST_PREDICTORS)
        if predictors is None:
            predictors = max(len(slopes), 2) if slopes else P
        checks.whole("predictors", predictors, 2, MOST_PREDICTORS)
        if len(slopes) > predictors:
            raise checks.InputError(
                f"there are {len(slopes)} coefficients, but predictors is only {predictors}"
            )
        checks.number("noise", noise, 0.001, 1000)
        checks.choice("pattern", pattern, PATTERNS)
        self.g = as_g(g)
        self.model_prior = as_model_prior(model_prior)
        self.predictors = int(predictors)
        self.scenarios = _scenarios(slopes, self.predictors)
        self.noise = noise
        self.pattern = pattern
        self.models = rules.all_models(self.predictors)
        self.sizes = self.models.sum(axis=1)

    def departures(self) -> list[str]:
        """The settings that are not the supplement's. If there are any, its print does not apply.

        >>> Study(noise=2, model_prior="bernoulli(0.5)").departures()
        ['noise']
        """
        log_prior = self.model_prior.log_prior(self.sizes, self.predictors)
        changed = {
            "g": self.g is not None,
            "model_prior": np.ptp(log_prior) > rules.TIE,
            "predictors": self.predictors != P,
            "coefficients": "chosen" in self.scenarios,
            "noise": self.noise != 1,
            "pattern": self.pattern != "equal",
        }
        return [name for name, differs in changed.items() if differs]


def _scenarios(slopes: Sequence[float], p: int) -> dict[str, tuple[float, ...]]:
    """The true coefficients, by name. The supplement's sparse model has three slopes in five."""
    leading = {"full": [1.0] * p, "sparse": [1.0] * round(0.6 * p), "empty": []}
    if slopes:
        leading = {"chosen": list(slopes)}
    return {name: (*first, *[0.0] * (p - len(first))) for name, first in leading.items()}


SUPPLEMENT = Study()
