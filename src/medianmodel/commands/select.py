"""`medianmodel select`."""

from typing import Any

import click

from medianmodel.commands.options import read_arguments, select_options


@click.command()
@select_options
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of the summary.")
def select(as_json: bool, **given: Any) -> None:
    """Choose a model for the table in FILE, which is CSV, TSV, Excel, Stata or Parquet."""
    table, options = read_arguments(given)
    from medianmodel.selector.select import select as choose

    fit = choose(table, **options)
    click.echo(fit.to_json() if as_json else repr(fit))


COMMANDS = [select]
