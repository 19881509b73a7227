"""Priors over models. Each depends on a model's size, and `Bernoulli` also on names."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

import numpy as np
from scipy.special import betaln

from medianmodel import checks
from medianmodel.arrays import Floats, Ints
from medianmodel.checks import InputError

IMPOSSIBLE = -1e12
"""A log prior that no Bayes factor can make up for."""


@runtime_checkable
class ModelPrior(Protocol):
    """Any object with this method can be a `model_prior`."""

    def log_prior(self, size: Ints, p: int) -> Floats:
        """For an array of sizes, the log prior of one model with that many of `p` predictors."""


@dataclass(frozen=True)
class Bernoulli:
    """Each predictor enters independently, with `probability` or with its own in `named`.

    >>> print(Bernoulli(0.2, named={"age": 0.9}))
    bernoulli(0.2; 'age': 0.9)
    """

    probability: float = 0.5
    named: Mapping[str, float] = field(default_factory=dict, hash=False, kw_only=True)

    def __post_init__(self) -> None:
        checks.number("probability", self.probability, 0, 1, strict=True)
        if not hasattr(self.named, "items"):
            raise InputError(f"named must map predictors to probabilities, not {self.named!r}")
        object.__setattr__(self, "named", {str(name): x for name, x in self.named.items()})
        for name, probability in self.named.items():
            what = f"the probability of {name!r} (for 1 use keep, and for 0 use drop)"
            checks.number(what, probability, 0, 1, strict=True)

    def log_prior(self, size: Ints, p: int) -> Floats:
        """The log prior probability of one model with `size` of the `p` predictors."""
        return np.asarray(
            size * np.log(self.probability) + (p - size) * np.log1p(-self.probability)
        )

    def __str__(self) -> str:
        named = ", ".join(f"{name!r}: {own:g}" for name, own in self.named.items())
        return f"bernoulli({self.probability:g}{'; ' * bool(named)}{named})"


@dataclass(frozen=True)
class Uniform:
    """Every model is equally probable."""

    def log_prior(self, size: Ints, p: int) -> Floats:
        """The log prior probability of one model with `size` of the `p` predictors."""
        return np.full(np.shape(size), -p * np.log(2))

    def __str__(self) -> str:
        return "uniform"


@dataclass(frozen=True)
class BetaBinomial:
    """Predictors enter with a common probability that has a Beta(a, b) prior.

    With a = b = 1, every model size is equally probable.
    """

    a: float = 1.0
    b: float = 1.0

    def __post_init__(self) -> None:
        checks.number("a", self.a, 0, strict=True)
        checks.number("b", self.b, 0, strict=True)

    def log_prior(self, size: Ints, p: int) -> Floats:
        """The log prior probability of one model with `size` of the `p` predictors."""
        return np.asarray(betaln(self.a + size, self.b + (p - size)) - betaln(self.a, self.b))

    def __str__(self) -> str:
        return f"beta-binomial({self.a:g}, {self.b:g})"


MODEL_PRIORS: dict[str, Callable[..., ModelPrior]] = {
    "uniform": Uniform,
    "bernoulli": Bernoulli,
    "beta-binomial": BetaBinomial,
}


def as_model_prior(model_prior: str | ModelPrior) -> ModelPrior:
    """The prior that a text such as `bernoulli(0.2)` stands for, or else the object itself."""
    if isinstance(model_prior, type):
        raise InputError(f"model_prior must be an object, as in {model_prior.__name__}()")
    if isinstance(model_prior, ModelPrior):
        return model_prior
    return checks.named("model_prior", model_prior, MODEL_PRIORS)


def describe(model_prior: ModelPrior) -> str:
    """The prior as text, without the address that Python prints for a plain object."""
    text = str(model_prior)
    return type(model_prior).__name__ if text == object.__repr__(model_prior) else text


def log_prior_by_size(model_prior: ModelPrior, p: int, max_size: int) -> Floats:
    """The checked log prior of one model of each size, up to `max_size`."""
    values = np.asarray(model_prior.log_prior(np.arange(max_size + 1), p), dtype=float)
    if values.shape not in [(), (max_size + 1,)] or not (values < np.inf).all():
        raise InputError("model_prior.log_prior must give a number, or -inf, for each size")
    values = np.broadcast_to(values, max_size + 1)
    if not (values > IMPOSSIBLE).any():
        raise InputError(f"model_prior gives no probability to sizes from 0 to {max_size}")
    # A finite floor lets a chain that starts at an impossible size compare it with the next.
    return np.asarray(values.clip(IMPOSSIBLE))
