"""The report's figures, each with its caption and its description for those who cannot see it."""

import warnings
from typing import NamedTuple

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator
from scipy.special import ndtri

from medianmodel.arrays import Ints
from medianmodel.plots.style import GREY, WIDTH, styled
from medianmodel.report.analysis import Analysis
from medianmodel.report.wording import number
from medianmodel.selector.results.selection import Selection
from medianmodel.selector.results.summary import ONLY_FOUND

MOST_POINTS = 600  # more would add to the file and not to the picture
EXTREME_POINTS = 20  # in each tail, which are all drawn
DESCRIPTIONS = {
    "signals": (
        "Inclusion probabilities. A bracket marks each signal, with the probability that at least "
        "one of its members belongs. The MPM holds the predictors that reach the dashed line.",
        "A bar for each leading predictor's inclusion probability, with each signal in a bracket.",
    ),
    "inclusion": (
        "Inclusion probabilities. The MPM holds the predictors that reach the dashed line. The "
        "marks on the right show what each model holds.",
        "A bar for each predictor's inclusion probability, in falling order.",
    ),
    "coefficients": (
        "Coefficients on a common scale, with 95% credible limits. A band that stops at 0 belongs "
        "to a predictor that may be absent, but whose sign is clear if it is present.",
        "A row for each column, with its average coefficient and a band.",
    ),
    "risk": (
        "Probability against risk. A model further right is more probable, and a lower one "
        "predicts more like the average.",
        "The likeliest models as dots, with the chosen models marked.",
    ),
    "models": (
        "The likeliest models. Each is a column, as wide as its probability, with the HPM on the "
        "left. Rows that take turns are predictors that stand in for each other.",
        "A map of models by predictors, coloured by each coefficient's sign.",
    ),
    "sizes": (
        "The posterior probability of each model size. A wide spread means that the data do not "
        "settle how many predictors there are.",
        "A bar for each model size, with the three chosen models marked.",
    ),
}


class Picture(NamedTuple):
    """A drawing and its words."""

    drawing: Axes
    caption: str
    alt: str


def leave_text_to_the_browser() -> None:
    """Write SVG text as text, since a browser has fonts for scripts that Matplotlib lacks."""
    mpl.rcParams["svg.fonttype"] = "none"
    warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")


def plot(fit: Selection, kind: str) -> Picture:
    """One of the result's own plots."""
    caption, alt = DESCRIPTIONS[kind]
    if fit.may_have_missed and kind in ("signals", "inclusion"):
        caption += f" The errors {ONLY_FOUND}."
    return Picture(fit.plot(kind), caption, alt)


@styled
def residuals(analysis: Analysis) -> Picture:
    """The average's residuals, against its fitted values and against normal quantiles."""
    n = len(analysis.residuals)
    ranks = _plotted_ranks(n)
    rows = np.argsort(analysis.residuals)[ranks]
    shown = analysis.residuals[rows]
    quantiles = ndtri((ranks + 0.5) / n)
    _, (left, right) = plt.subplots(1, 2, figsize=(WIDTH, 2.8), sharey=True, width_ratios=[3, 2])
    left.axhline(0, color=GREY, lw=0.8)
    left.plot(analysis.fitted[rows], shown, ".", alpha=0.6)
    left.set(xlabel="The average's fitted value", ylabel="Residual")
    right.plot(quantiles, quantiles * np.sqrt(analysis.noise), color=GREY, lw=0.8)
    right.plot(quantiles, shown, ".", alpha=0.6)
    right.set(xlabel="Normal quantile")
    left.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    for axis in (left.xaxis, left.yaxis):
        axis.set_major_formatter(FuncFormatter(lambda value, _: number(value, 9)))
    kind = "Residuals" if analysis.design.weights is None else "Weighted residuals"
    which = "every row" if len(rows) == n else f"{len(rows):,} rows, the most extreme among them"
    caption = (
        f"{kind} for {which}. If the model suits the data, they form a level band on the left, "
        "and follow the line on the right."
    )
    return Picture(left, caption, "Residuals against fitted values, and against normal quantiles.")


def _plotted_ranks(n: int) -> Ints:
    """Evenly spaced, with both tails whole: a lone point is what the reader is looking for."""
    tail = np.arange(min(EXTREME_POINTS, n))
    even = np.linspace(0, n - 1, min(n, MOST_POINTS)).round().astype(np.int64)
    return np.unique(np.concatenate([tail, even, n - 1 - tail]))
