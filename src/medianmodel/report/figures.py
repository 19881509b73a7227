"""The report's figures, each with its caption and its description for those who cannot see it."""

import warnings
from typing import NamedTuple

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from medianmodel.phrases import code
from medianmodel.plots.layout import ABOVE, name_rows, number_axis, rows_height, wrapped
from medianmodel.plots.style import BLUE, GREEN, GREY, INK, SKY, VERMILION, WIDTH, styled
from medianmodel.report.analysis import Analysis
from medianmodel.report.sensitivity import Fate
from medianmodel.report.wording import percent
from medianmodel.selector.results.findings import Finding
from medianmodel.selector.results.plots import MOST_NAMES
from medianmodel.selector.results.selection import Selection

MOST_BARS = 14  # in the opening picture, which must fit a phone's first screen
MOST_COMPARED = 20  # findings, under the other priors
MOST_POINTS = 600  # more would add to the file and not to the picture
EXTREME_POINTS = 20  # in each tail, which are all drawn
SHADES = {"under 50%": "#F4F8FB", "50% to 75%": "#CBE5F5", "75% to 95%": SKY, "95% or more": BLUE}
VERDICTS = {"stands": "✓", "shifts": "≈", "falls": "✗"}


class Picture(NamedTuple):
    """A drawing and its words."""

    drawing: Axes
    caption: str
    alt: str


def leave_text_to_the_browser() -> None:
    """Write SVG text as text, since a browser has fonts for scripts that Matplotlib lacks."""
    mpl.rcParams["svg.fonttype"] = "none"
    warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")


@styled
def findings(analysis: Analysis) -> Picture:
    """How sure each finding is, and its direction, above the likeliest other predictors."""
    fit = analysis.fit
    found = fit.findings.signals
    bars = [
        (finding.name.render(str), finding.probability, *_direction(analysis, finding))
        for finding in found
    ]
    placed = set(fit.kept).union(*(finding.members for finding in found))
    others = fit.inclusion.drop(list(placed)).nlargest(max(6 - len(found), 2))
    bars += [(str(name), chance, "#CFCFCF", "") for name, chance in others.items()]
    figure, ax = plt.subplots()
    for row, (_, chance, colour, words) in enumerate(bars[:MOST_BARS]):
        ax.barh(row, chance, 0.82, color=colour)
        ax.text(0.02, row, words, va="center", size=8.5, color="white", weight="bold")
        ax.text(1.02, row, percent(chance), va="center", size=9)
    ax.axvline(0.95, color=INK, ls="--", lw=1)
    ax.set(xlim=(0, 1), xlabel="Probability that it matters")
    ax.set_xticks([0, 0.5, 0.95], ["0", "50%", "95%"])
    name_rows(ax, [bar[0] for bar in bars[:MOST_BARS]] or ["nothing to judge"], len(found))
    figure.set_figheight(0.55 + 1.15 * rows_height(ax))
    caption = "A finding reaches the dashed line. The likeliest other predictors are in grey."
    return Picture(ax, caption, "A bar for the probability of each finding, with its direction.")


def _direction(analysis: Analysis, finding: Finding) -> tuple[str, str]:
    """A bar's colour and words."""
    fit = analysis.fit
    response = wrapped(fit.response) if len(fit.response) <= 12 else "response"
    if analysis.design.needs.get(finding.lead):
        return GREEN, "an effect that varies"
    if finding.lead in fit.baselines:
        return GREEN, "its categories differ"
    # Members that are negatively correlated with the lead point the other way.
    means = fit.coefficients["mean"].reindex(finding.members)
    if finding.lower > 0 and means.min() >= 0:
        return BLUE, f"▲ goes with higher {response}"
    if finding.upper < 0 and means.max() <= 0:
        return VERMILION, f"▼ goes with lower {response}"
    return GREEN, "no single direction"


def predictors(fit: Selection) -> Picture:
    """The coefficients or, if there are too many to name, the inclusion probabilities in order."""
    if len(fit.inclusion) > MOST_NAMES:
        return _in_column_order(fit)
    caption = (
        f"Coefficients on a common scale: the change in {code(fit.response)} for one standard "
        "deviation (SD) of each column. Grey bands are the model average's 95% credible limits, "
        "and thin lines the recommended model's. A band that stops at 0 belongs to a predictor "
        "that may be absent, but whose sign is clear if it is present."
    )
    alt = "A row for each column, with its coefficients in the average and the recommended model."
    return Picture(fit.plot("coefficients"), caption, alt)


@styled
def _in_column_order(fit: Selection) -> Picture:
    """Neighbours stay side by side, as suits markers along a genome or a spectrum."""
    inclusion = fit.inclusion
    columns = inclusion.index
    ax = plt.subplots(figsize=(WIDTH, 3.6))[1]
    # One line for all the columns, since a mark for each could add megabytes.
    ax.plot(inclusion.to_numpy(), color=GREY, lw=0.7, drawstyle="steps-mid", label="all predictors")
    for finding, marker in zip(fit.findings.signals, "osD^vP", strict=False):
        places = np.flatnonzero(columns.isin(finding.members))
        name = wrapped(finding.name.render(str), 44)
        # Matplotlib hides a label that starts with an underscore.
        ax.plot(places, inclusion.iloc[places], marker, ms=4, clip_on=False, label=f" {name}")
    ticks = np.linspace(0, len(columns) - 1, 4).round().astype(int)
    ax.set_xticks(ticks, [wrapped(name, 10) for name in columns[ticks]])
    ax.set(ylim=(0, 1), xlabel="Predictors, in the table's order", ylabel="Inclusion probability")
    ax.legend(**ABOVE | {"ncols": 2})
    caption = (
        "Every predictor's inclusion probability, in the table's order. Coloured marks are the "
        "members of the findings, up to the first six. A finding with many members "
        "shares its probability among them, so each can lie low."
    )
    return Picture(ax, caption, "Inclusion probabilities along the table's columns.")


@styled
def priors(fates: list[Fate]) -> Picture:
    """A heat map of the findings under each prior. There must be at least one."""
    shown = fates[:MOST_COMPARED]
    columns = list(fates[0].verdicts)
    figure, ax = plt.subplots()
    shades = np.digitize([fate.probabilities for fate in shown], [0.5, 0.75, 0.95])
    edges = (np.arange(count + 1) - 0.5 for count in shades.shape[::-1])
    colours = ListedColormap(list(SHADES.values()))
    ax.pcolormesh(*edges, shades, cmap=colours, vmin=0, vmax=3, edgecolor="white", lw=0.5)
    for row, (_, chances, verdicts) in enumerate(shown):
        for column, chance in enumerate(chances):
            words = f"{percent(chance).rstrip('%')}\n{VERDICTS[verdicts[columns[column]]]}"
            colour = "white" if chance >= 0.95 else INK
            ax.text(column, row, words, ha="center", va="center", size=8, color=colour)
    ax.set_xticks(range(len(columns)), columns, rotation=45, ha="right", rotation_mode="anchor")
    ax.legend(handles=[Patch(color=colour, label=key) for key, colour in SHADES.items()], **ABOVE)
    name_rows(ax, [fate.name.render(str) for fate in shown], len(fates))
    figure.set_figheight(1.8 + 0.16 * len(shown) + rows_height(ax))
    caption = (
        "Each finding's probability under each prior, as a percentage. A tick shows that it is a "
        "finding under that prior, and a cross that it is not. A wavy sign shows that it is one "
        "only together with other predictors. A set can lose its tick although its probability is "
        "high, if that probability comes from the prior alone."
    )
    return Picture(ax, caption, "A grid with a row for each finding and a column for each prior.")


@styled
def residuals(analysis: Analysis) -> Picture:
    """The model average's residuals, against its fitted values."""
    order = np.argsort(analysis.residuals)
    # Both tails are whole, since a lone point is what the reader is looking for.
    spaced = order[:: 1 + len(order) // MOST_POINTS]
    rows = np.unique([*order[:EXTREME_POINTS], *spaced, *order[-EXTREME_POINTS:]])
    ax = plt.subplots(figsize=(WIDTH, 2.8))[1]
    ax.axhline(0, color=GREY, lw=0.8)
    ax.plot(analysis.fitted[rows], analysis.residuals[rows], ".", alpha=0.6)
    ax.set_ylabel("Residual")
    number_axis(ax, "The model average's fitted value")
    caption = (
        "Residuals, scaled by any weights. If a linear model suits the data, they form a level "
        "band. A long table's rows are thinned, but the most extreme are all drawn."
    )
    return Picture(ax, caption, "Residuals against fitted values.")
