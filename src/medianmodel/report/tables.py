"""The report's tables, whose cells are Markdown."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from medianmodel.phrases import code
from medianmodel.report.sensitivity import CHOSEN, Fits
from medianmodel.report.wording import markdown, names, number, percent, rounded
from medianmodel.selector.results.plots import coefficient_rows, leading
from medianmodel.selector.results.selection import Selection

MOST_ROWS = 100  # for free predictors
FEWEST_ROWS = 20  # in a wider table, beside those of any predictor that is not improbable
MOST_NAMED = 20  # in a caption or a cell
MEASURES = ["Size", "Probability", "Log Bayes factor", "R²", "Risk"]


class Table(NamedTuple):
    """A table to show, and the fuller numbers for its CSV file."""

    cells: pd.DataFrame
    caption: str
    export: pd.DataFrame


def recommended(fit: Selection) -> Table:
    """The recommended model's coefficients, with their limits and which of them are findings."""
    roles = dict.fromkeys(fit.kept, "kept")
    for finding in fit.findings.signals:
        roles |= dict.fromkeys(finding.members, "part of one" if finding.members[1:] else "yes")
    # A factor's rows have the names of its columns.
    for name, columns in fit.columns.items():
        roles |= dict.fromkeys([name, *columns], roles.get(name, "no"))
    caption = (
        f"The recommended model for {code(fit.response)}, per unit of each predictor, with 95% "
        "credible limits. They suppose that this model is right, and do not allow for its "
        "having been chosen from many. A factor is a finding as a whole, and not level by level. "
        "The effect of a set, above, is for its first member with the others left out."
    )
    table = _coefficient_table(
        fit, fit.recommended.coefficient_table(), fit.recommended.variables, caption
    )
    table.cells["Finding?"] = table.cells.index.map(roles).fillna("")
    return table


def coefficients(fit: Selection) -> Table:
    """A paper's table: the model average's coefficients, with their credible limits."""
    every = fit.coefficient_table()
    count = MOST_ROWS
    if len(fit.inclusion) > MOST_ROWS:
        count = FEWEST_ROWS + sum(fit.inclusion >= 0.1)
    caption = (
        f"Coefficients for {code(fit.response)}, per unit of each predictor and averaged over all "
        "the models, with 95% credible limits. The CSV file also has each one's mean, SD and "
        "probability of a positive sign, given that its predictor is in the model."
    )
    table = _coefficient_table(fit, every, leading(fit, count), caption)
    # A wide factor's row has its predictor's name, and no column's.
    inclusion = every["inclusion"].combine_first(fit.inclusion)
    table.cells.insert(1, "Inclusion", inclusion.map("{:.2f}".format))
    return table


def _coefficient_table(
    fit: Selection, every: pd.DataFrame, predictors: Sequence[str], caption: str
) -> Table:
    """The intercept's and the `predictors`' rows of `every`."""
    intercept = every.index[0]
    labels = {intercept: intercept} | coefficient_rows(fit, predictors, MOST_ROWS)
    shown = every.reindex(list(labels))
    cells = pd.DataFrame({"": map(code, labels.values())}, shown.index)
    for header in ["Mean", "SD", "Lower", "Upper"]:
        cells[header] = list(map(rounded, shown[header.lower()], shown["sd"]))
    if baselines := [f"{code(level)} for {code(name)}" for name, level in fit.baselines.items()]:
        caption += f" A level is compared with its baseline: {names(baselines, MOST_NAMED, str)}."
    if centres := [f"{code(name)} less {number(x, 4)}" for name, x in fit.centres.items()]:
        caption += (
            f" Interactions and powers use centred columns: {names(centres, MOST_NAMED, str)}. "
            "So a lower term's coefficient is its effect at those means."
        )
    if (count := shown["mean"].count()) < len(every):
        caption += f" Of {len(every):,} coefficients, {count:,} are shown. The CSV file has all."
    return Table(cells, caption, every.reset_index(names="column"))


def changes(fits: Fits) -> Table:
    """What each other prior adds to the recommended model, and drops from it."""
    first = fits[CHOSEN].recommended.variables
    alike: dict[str, list[str]] = {}
    for prior, fit in fits.items():
        other = fit.recommended.variables
        moved = {
            "adds": [name for name in other if name not in first],
            "drops": [name for name in first if name not in other],
        }
        said = [f"{verb} {names(some, MOST_NAMED)}" for verb, some in moved.items() if some]
        alike.setdefault("; ".join(said) or "is the same", []).append(prior)
    cells = pd.DataFrame(
        {"Under": map(", ".join, alike.values()), "The recommended model": list(alike)}
    )
    caption = "The recommended model under each prior. The CSV file has its coefficients."
    every = pd.DataFrame(
        {prior: fit.recommended.coefficients["mean"] for prior, fit in fits.items()}
    )
    return Table(cells, caption, every.reset_index(names="column"))


def models(fit: Selection) -> Table:
    """The measures of `fit.compare()`. The CSV file has its coefficients too."""
    every = fit.compare()
    cells = every.head(len(MEASURES)).map(number).set_axis(MEASURES)
    cells = cells.set_axis(["Recommended", "MPM", "HPM", "Optimal"], axis=1)
    caption = (
        "The four models side by side. The Bayes factor is against the model that holds only the "
        "intercept and any kept predictors. The CSV file has each model's coefficients."
    )
    return Table(cells.reset_index(names=""), caption, every.reset_index(names="row"))


def members(fit: Selection) -> Table:
    """Every member of every signal."""
    rows = [
        (
            markdown(finding.name),
            ", ".join(f"{code(name)} ({percent(fit.inclusion[name])})" for name in finding.members),
        )
        for finding in fit.findings.signals
    ]
    caption = (
        "Every member of each finding, with its own inclusion probability. The CSV file has the "
        "findings' probabilities and effects too."
    )
    every = fit.signals().explode("members").rename(columns={"members": "member"})
    every["inclusion"] = every["member"].map(fit.inclusion)
    return Table(pd.DataFrame(rows, columns=["Finding", "Members"]), caption, every)
