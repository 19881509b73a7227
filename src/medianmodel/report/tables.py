"""The report's tables, whose cells are Markdown."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import pandas as pd

from medianmodel.phrases import code, listed, significant
from medianmodel.report.wording import names, number, with_minus
from medianmodel.selector.results import summary
from medianmodel.selector.results.fitted_model import FittedModel
from medianmodel.selector.results.selection import Selection

MOST_ROWS = 100  # for free predictors
FEWEST_ROWS = 20  # in a wider table, beside those of any predictor that is not improbable
MOST_IN_CAPTION = 20  # names, beyond which a caption would outgrow its table
ABSENT = "—"


class Table(NamedTuple):
    """A table to show, and the numbers for its CSV file if they are fuller than the cells."""

    cells: pd.DataFrame
    caption: str
    export: pd.DataFrame | None = None


def signals(fit: Selection) -> Table:
    """A row for each signal. The CSV file has one for each member."""
    found = fit.signals()
    cells = pd.DataFrame(
        {
            "Signal": found["members"].map(names),
            "Probability": found["probability"].map("{:.3f}".format),
            "Least correlation": found["least_correlation"].map("{:.3f}".format),
        }
    )
    caption = (
        "The signals, with the probability that at least one member belongs, and the least "
        "correlation between two members, in size. The CSV file names every member."
    )
    every = found.explode("members").rename(columns={"members": "member"})
    return Table(cells, caption, every.assign(inclusion=every["member"].map(fit.inclusion)))


def models(fit: Selection) -> Table:
    """What each model is worth."""
    worth = summary.tables(fit)[0].map(with_minus)
    worth[""] = worth[""].map(_capital).replace({"R squared": "R²", "Risk": "Risk per row"})
    against = "the kept predictors" if fit.kept else "an intercept"
    caption = (
        f"The models side by side. The Bayes factor is against the model with {against} alone."
    )
    numbers = ["probability", "log_bayes_factor", "r_squared", "risk"]
    every = pd.DataFrame(
        {"model": rule, "predictors": len(model.variables)}
        | {name: getattr(model, name) for name in numbers}
        for rule, model in _every_model(fit).items()
    )
    return Table(worth.rename(columns=_capital), caption, every)


def coefficients(fit: Selection) -> Table:
    """A paper's table: the average's coefficients, with their credible limits."""
    every = fit.coefficient_table(level=0.95)
    free = fit.inclusion.drop(list(fit.kept)).round(9).sort_values(ascending=False, kind="stable")
    if len(free) >= MOST_ROWS:
        free = free.iloc[: FEWEST_ROWS + sum(free >= 0.1)]
    rows, wide = shown_rows(fit, list(free.index))
    shown = every.reindex([every.index[0], *rows])
    shown.loc[list(wide), "inclusion"] = fit.inclusion[list(wide)]
    cells = pd.DataFrame(
        _coefficient_row(_row_label(str(name), wide), row) for name, row in shown.iterrows()
    )
    caption = (
        f"Coefficients for {code(fit.response)}, in the data's own units and averaged over all the "
        "models, with 95% credible limits. The last three columns suppose that the predictor is in "
        "the model, and give the mean, the SD and the probability of a positive sign."
    )
    if fit.baselines:
        baselines = [f"{code(level)} for {code(name)}" for name, level in fit.baselines.items()]
        caption += f" A level is compared with its baseline, which is {_some(baselines)}."
    if fit.centres:
        centres = [f"{code(name)} less {number(x, 4)}" for name, x in fit.centres.items()]
        caption += (
            f" An interaction multiplies centred columns: {_some(centres)}. So a lower term's "
            "coefficient is its effect at the mean of the others."
        )
    caption += _left_out(len(shown) - len(wide), len(every))
    return Table(cells, caption, every.reset_index(names="column"))


def single_models(fit: Selection) -> Table:
    """The coefficients with which each single model predicts."""
    compared = _every_model(fit)
    means = {_capital(rule): model.coefficients["mean"] for rule, model in compared.items()}
    every = pd.DataFrame(means).reindex(fit.coefficients.index).dropna(how="all")
    held = {name for model in compared.values() for name in model.variables}.difference(fit.kept)
    rows, wide = shown_rows(fit, [name for name in fit.inclusion.index if name in held])
    shown = every.reindex([every.index[0], *rows])
    cells = shown.map(lambda mean: ABSENT if pd.isna(mean) else number(mean, 4))
    for name in wide:
        cells.loc[name] = [
            "in" if name in model.variables else ABSENT for model in compared.values()
        ]
    caption = (
        "Each model's own coefficients, as posterior means. A dash marks one that it leaves out."
        + _left_out(len(shown) - len(wide), len(every))
    )
    if fit.centres:
        every["centre"] = every.index.map(fit.centres)
    cells = cells.rename(index=lambda name: _row_label(name, wide)).reset_index(names="")
    return Table(cells, caption, every.reset_index(names="column"))


def shown_rows(fit: Selection, free: list[str]) -> tuple[list[str], dict[str, int]]:
    """The columns of every kept predictor, and of as many of the `free` as there is room for.

    Returns:
        The rows, and the widths of the factors that take one row in place of their columns. A wide
        factor does so if it is kept, or would crowd out other predictors.
    """
    crowded = sum(len(fit.columns[name]) for name in free) > MOST_ROWS
    widths = {name: len(fit.columns[name]) for name in [*fit.kept, *free * crowded]}
    wide = {name: width for name, width in widths.items() if width > summary.MOST_LEVELS}

    def rows_of(predictors: Iterable[str]) -> list[str]:
        return [
            row for name in predictors for row in ([name] if name in wide else fit.columns[name])
        ]

    rows = rows_of(fit.kept) + rows_of(free)[:MOST_ROWS]
    return rows, {name: width for name, width in wide.items() if name in rows}


def _every_model(fit: Selection) -> dict[str, FittedModel]:
    return {"recommended": fit.recommended, **summary.three_models(fit)}


def _row_label(name: str, wide: dict[str, int]) -> str:
    return f"{code(name)} ({wide[name]:,} columns)" if name in wide else code(name)


def _left_out(shown: int, count: int) -> str:
    told = f" Of {count:,} coefficients, {shown:,} are shown. The CSV file has them all."
    return told if shown < count else ""


def _some(phrases: list[str]) -> str:
    return listed(phrases, MOST_IN_CAPTION, str)


def _coefficient_row(label: str, row: "pd.Series[Any]") -> dict[str, str]:
    def cell(column: str) -> str:
        return _rounded(row[column], precision=row["sd_if_in"])

    return {
        "": label,
        "Inclusion": f"{row['inclusion']:.2f}",
        "Mean": cell("mean"),
        "SD": cell("sd"),
        "Lower": cell("lower"),
        "Upper": cell("upper"),
        "Mean if in": cell("mean_if_in"),
        "SD if in": cell("sd_if_in"),
        "Positive": ABSENT if pd.isna(row["positive_if_in"]) else f"{row['positive_if_in']:.2f}",
    }


def _rounded(value: float, precision: float) -> str:
    """To the second digit of `precision`, so that a row shows just the digits that are known."""
    if pd.isna(value):
        return ABSENT
    if value == 0:
        return "0"
    if not 1e-5 <= precision < 1e12:
        return with_minus(significant(value, 3))
    decimals = 1 - math.floor(math.log10(precision))
    return with_minus(f"{round(value, decimals):z,.{max(decimals, 0)}f}")


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]
