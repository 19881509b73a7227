"""Priors on a model's free coefficients. The intercept, the kept ones and log σ have flat priors.

Each is a rule for g in Zellner's g-prior. `book/engine.md` lists the steps for adding one.
"""

from dataclasses import dataclass
from enum import IntEnum, auto
from typing import ClassVar, NamedTuple

from medianmodel import checks


class Kind(IntEnum):
    """The number by which compiled code knows a prior."""

    FIXED_G = auto()
    HYPER_G = auto()
    ZELLNER_SIOW = auto()
    ROBUST = auto()
    EMPIRICAL_BAYES = auto()
    BIC = auto()


class Density(NamedTuple):
    """A prior as plain numbers, for one table."""

    kind: int
    n: float
    freedom: float
    """The rows, less 1 for the intercept and less the rank of the kept columns."""
    g: float = 0.0
    """Its value, if it is fixed."""
    scale: float = 0.0
    """The size of g under its density, if it has one."""
    tail_power: float = 0.0
    """The a in that density's tail, g^(-a/2)."""
    freedom_per_column: float = 0.0
    """What each free column takes from the degrees of freedom of a model's intervals."""

    @property
    def is_mixture(self) -> bool:
        """Whether g has a density, over which the Bayes factor is integrated."""
        return self.scale > 0


@dataclass(frozen=True)
class Prior:
    """A rule for g in Zellner's prior, β ~ N(0, g σ² (X'X)⁻¹)."""

    name: ClassVar[str]
    kind: ClassVar[Kind]

    def density(self, n: int, kept_rank: int = 0) -> Density:
        """The prior for n rows, beside kept columns of this rank."""
        numbers = {name: float(value) for name, value in self._numbers(n).items()}
        return Density(int(self.kind), float(n), float(n - 1 - kept_rank), **numbers)

    def describe(self, n: int) -> str:
        """The prior as a text that `select` accepts."""
        return self.name

    def _numbers(self, n: int) -> dict[str, float]:
        return {}


@dataclass(frozen=True)
class GPrior(Prior):
    """A fixed g, by default the number of rows.

    >>> GPrior().describe(n=50)
    'g(50)'
    """

    g: float | None = None
    name = "g"
    kind = Kind.FIXED_G

    def __post_init__(self) -> None:
        if self.g is not None:
            checks.number("g", self.g, 0, strict=True)

    def describe(self, n: int) -> str:
        return f"{self.name}({self.density(n).g:.15g})"

    def _numbers(self, n: int) -> dict[str, float]:
        return {"g": n if self.g is None else self.g}


@dataclass(frozen=True)
class HyperG(Prior):
    """g has density ((a-2)/2)·(1+g)^(-a/2), for 2 < a < 1000 (Liang and others, 2008)."""

    a: float = 3.0
    name = "hyper-g"
    kind = Kind.HYPER_G

    def __post_init__(self) -> None:
        checks.number("a", self.a, 2, 1000, strict=True)

    def describe(self, n: int) -> str:
        return f"{self.name}({self.a:.15g})"

    def _numbers(self, n: int) -> dict[str, float]:
        return {"scale": 1, "tail_power": self.a}


class HyperGN(HyperG):
    """g/n has the hyper-g density."""

    name = "hyper-g-n"

    def _numbers(self, n: int) -> dict[str, float]:
        return {"scale": n, "tail_power": self.a}


@dataclass(frozen=True)
class ZellnerSiow(Prior):
    """g ~ InvGamma(1/2, n·scale²/2), which makes the coefficients Cauchy. This is the default.

    The `scale` lies between 0.001 and 1000. JASP and the R package BayesFactor use 0.354.

    >>> ZellnerSiow(scale=0.354).describe(n=50)
    'zellner-siow(0.354)'
    """

    scale: float = 1.0
    name = "zellner-siow"
    kind = Kind.ZELLNER_SIOW

    def __post_init__(self) -> None:
        checks.number("scale", self.scale, 0.001, 1000)

    def describe(self, n: int) -> str:
        return self.name if self.scale == 1 else f"{self.name}({self.scale:.15g})"

    def _numbers(self, n: int) -> dict[str, float]:
        return {"scale": n * self.scale**2, "tail_power": 3}


class Robust(Prior):
    """g has density √c·(1+g)^(-3/2)/2 above c - 1, where c = (1+n)/(1+k) (Bayarri and others).

    Here k is the rank of all the model's columns, the kept ones included.
    """

    name = "robust"
    kind = Kind.ROBUST

    def _numbers(self, n: int) -> dict[str, float]:
        return {"scale": n, "tail_power": 3}


class EmpiricalBayes(Prior):
    """g = max(F - 1, 0), from each model's own F statistic."""

    name = "empirical-bayes"
    kind = Kind.EMPIRICAL_BAYES


class BIC(Prior):
    """The log Bayes factor is -(n/2)·log(1 - R²) - (k/2)·log n, and fits are least squares'."""

    name = "bic"
    kind = Kind.BIC

    def _numbers(self, n: int) -> dict[str, float]:
        return {"freedom_per_column": 1}


PRIORS = {
    prior.name: prior
    for prior in (GPrior, HyperG, HyperGN, ZellnerSiow, Robust, EmpiricalBayes, BIC)
}

OTHER_SPELLINGS = {
    "jzs": "zellner-siow",
    "zs": "zellner-siow",
    "zs-null": "zellner-siow",
    "zellnersiow": "zellner-siow",
    "g-prior": "g",
    "gzellner": "g",
    "uip": "g",
    "eb-local": "empirical-bayes",
    "ebl": "empirical-bayes",
    "liangetal": "hyper-g-n",
}
"""What the R packages BAS, BayesVarSel and BMS call the same priors."""


def as_prior(prior: str | Prior) -> Prior:
    """The prior that a text such as `hyper-g` or `g(100)` stands for, or else the object itself."""
    if isinstance(prior, Prior):
        return prior
    if isinstance(prior, str):
        name, bracket, numbers = prior.lower().partition("(")
        prior = OTHER_SPELLINGS.get(name, name) + bracket + numbers
    return checks.named("prior", prior, PRIORS)
