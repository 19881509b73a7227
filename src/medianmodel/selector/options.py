"""The options that every search takes, declared and checked once.

The functions' signatures and help, the command line and the report all come from `Options`.
"""

# `_option` makes a field, so it is safe as a default.
# ruff: noqa: RUF009

import inspect
import textwrap
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

from medianmodel import checks
from medianmodel.checks import InputError
from medianmodel.priors.coefficients import PRIORS, Prior, as_prior
from medianmodel.priors.models import MODEL_PRIORS, ModelPrior, as_model_prior

F = TypeVar("F", bound=Callable[..., Any])

METHODS = ("auto", "enumerate", "sample")
"""Of `select`."""

READING = ("sheet", "header", "decimal", "encoding")
"""The options of `read_table`."""


def _option(default: Any, about: str, in_python: str = "") -> Any:
    """A field with its help, of which the command line shows only the first part."""
    return field(default=default, metadata={"about": about, "in_python": in_python})


@dataclass(frozen=True, kw_only=True, eq=False)
class Options:
    """Making one checks all that can be checked without the data."""

    formula: str | None = _option(None, 'In place of the response, such as "y ~ a + log(b) + a:c".')
    prior: str | Prior = _option(
        "zellner-siow",
        f'On the coefficients: {", ".join(PRIORS)}. Give a parameter as in "g(100)".',
        "It may also be an object, such as `GPrior(g=100)`.",
    )
    model_prior: str | ModelPrior = _option(
        "beta-binomial",
        f'On the models: {", ".join(MODEL_PRIORS)}. Give parameters as in "bernoulli(0.2)".',
        'It may also be an object, such as `Bernoulli(0.2, named={"age": 0.9})`, or your own '
        "with a method `log_prior(size, p)`.",
    )
    keep: Sequence[str] = _option(
        (), "Predictors that are in every model, with a flat prior as the intercept has."
    )
    drop: Sequence[str] = _option((), "Columns to leave out.")
    categorical: Sequence[str] = _option(
        (), "Columns of numbers that are really labels. Columns of words always are."
    )
    weights: Any = _option(
        None,
        "The column of the rows' weights, which are precisions.",
        "It may also be the values themselves.",
    )
    heredity: bool | Mapping[str, Sequence[str]] = _option(
        True,
        "Whether an interaction or a whole power needs its lower terms.",
        'A mapping such as `{"x_sq": ["x"]}` adds further needs.',
    )
    missing: str = _option("refuse", 'Whether to "refuse" rows with gaps, or to "drop" them.')
    max_size: int | None = _option(
        None,
        "The most predictors in a model, besides the kept. With more than n - 3 columns, the "
        "default allows as many free columns as half the degrees of freedom.",
    )
    seed: int = _option(0, "Seeds any random search.")
    executor: Executor | None = _option(
        None, "Runs the independent pieces of work. The default is a thread a core."
    )
    progress: bool = _option(
        True, "Whether a run of over three seconds shows a bar on standard error."
    )

    @property
    def obeys_heredity(self) -> bool:
        return isinstance(self.heredity, Mapping) or self.heredity

    def __post_init__(self) -> None:
        as_prior(self.prior)
        as_model_prior(self.model_prior)
        checks.choice("missing", self.missing, ["refuse", "drop"])
        checks.whole("seed", self.seed)
        if self.max_size is not None:
            checks.whole("max_size", self.max_size)
        if not isinstance(self.heredity, Mapping) and self.heredity not in (True, False):
            raise InputError(
                "heredity must be True, False or a mapping such as {'x_sq': ['x']}, "
                f"not {self.heredity!r}"
            )


def read_options(caller: str, given: Mapping[str, Any]) -> Options:
    """The options among a function's keyword arguments, which must be all of them."""
    for name in sorted(given.keys() - {option.name for option in fields(Options)}):
        if name in READING:
            raise InputError(
                f"{name} is an option of read_table, as in "
                f"{caller}(read_table(path, {name}={given[name]!r}), response)"
            )
        raise TypeError(f"{caller}() got an unexpected keyword argument {name!r}")
    return Options(**given)


def check_method(method: str, steps: int | None) -> None:
    """Check the two options that belong to `select` alone."""
    checks.choice("method", method, METHODS)
    if steps is not None:
        checks.whole("steps", steps, 1000, 10**10)


def takes_options(function: F) -> F:
    """Spell out a function's `**options` in its signature, and in place of `**options: Shared.`."""
    signature = inspect.signature(function)
    *declared, _ = signature.parameters.values()
    keyword = inspect.Parameter.KEYWORD_ONLY
    shared = [
        inspect.Parameter(option.name, keyword, default=option.default, annotation=option.type)
        for option in fields(Options)
    ]
    positional = [parameter for parameter in declared if parameter.kind != keyword]
    parameters = positional + shared + declared[len(positional) :]
    vars(function)["__signature__"] = signature.replace(parameters=parameters)
    entries = "\n".join(
        textwrap.fill(
            f"{option.name}: {option.metadata['about']} {option.metadata['in_python']}",
            width=96,
            initial_indent=" " * 4,
            subsequent_indent=" " * 8,
        )
        for option in fields(Options)
    )
    docstring = inspect.cleandoc(function.__doc__ or "")
    function.__doc__ = docstring.replace("    **options: Shared.", entries)
    return function
