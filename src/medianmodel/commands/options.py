"""The file and options that `medianmodel select` and `medianmodel report` share."""

from collections.abc import Callable
from dataclasses import fields
from typing import TYPE_CHECKING, Any, TypeVar

import click

from medianmodel.checks import InputError
from medianmodel.priors.coefficients import GPrior
from medianmodel.selector.options import METHODS, READING, Options

if TYPE_CHECKING:
    import pandas as pd

F = TypeVar("F", bound=Callable[..., Any])

_NAMES: dict[str, Any] = {"multiple": True, "metavar": "NAME"}
_AS_TYPED: dict[str, dict[str, Any]] = {
    "formula": {},
    "prior": {},
    "model_prior": {},
    "keep": _NAMES,
    "drop": _NAMES,
    "categorical": _NAMES,
    "weights": {"metavar": "NAME"},
    "heredity": {},
    "missing": {},
    "max_size": {"type": int},
    "seed": {},
}
"""The fields of `Options` that a command can take."""


def select_options(command: F) -> F:
    """Give a command the argument FILE, and the options of `read_table` and `select`."""
    declared = [
        click.argument("file"),
        click.option("--response", metavar="NAME", help="The column to explain."),
        *(_shared(option) for option in fields(Options) if option.name in _AS_TYPED),
        click.option("--g", type=float, help="Use the g-prior, with this g."),
        click.option("--method", default="auto", show_default=True, help=f"{', '.join(METHODS)}."),
        click.option("--steps", type=int, help="The sampler's steps.  [default: until precise]"),
        click.option("--sheet", help="The name of a workbook's sheet."),
        click.option("--header", type=int, help="The line of the column names, if unclear."),
        click.option("--decimal", help="The decimal mark, if that is unclear."),
        click.option("--encoding", help="Such as cp1251, if neither Unicode nor Windows-1252."),
    ]
    for declare in reversed(declared):
        command = declare(command)
    return command


def _shared(option: Any) -> Any:
    flag = "--" + option.name.replace("_", "-")
    if option.default is True:
        flag += "/--no-" + option.name
    typed = _AS_TYPED[option.name]
    about = option.metadata["about"] + (" Repeat for more." if typed is _NAMES else "")
    return click.option(flag, default=option.default, show_default=True, help=about, **typed)


def read_arguments(given: dict[str, Any]) -> tuple["pd.DataFrame", dict[str, Any]]:
    """The table and the keyword arguments for `select`, from what `select_options` collected."""
    from medianmodel.selector.tables.reading import read_labelled

    options = dict(given)
    if (options["response"] is None) == (options["formula"] is None):
        raise InputError("give --response NAME, or else --formula")
    if (g := options.pop("g")) is not None:
        source = click.get_current_context().get_parameter_source("prior")
        if source != click.core.ParameterSource.DEFAULT and options["prior"] != "g":
            raise InputError(f"--g belongs to --prior g, not to {options['prior']!r}")
        options["prior"] = GPrior(g)
    reading = {name: options.pop(name) for name in READING}
    return read_labelled(options.pop("file"), **reading), options
