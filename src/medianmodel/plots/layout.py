"""Figures that carry the user's names, which can be long, and that must fit a phone too."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedFormatter, MaxNLocator

from medianmodel.phrases import name_parts, printable, significant
from medianmodel.plots.style import literal, styled

ROW_INCHES = 0.2
LINE_LETTERS = 30  # in one line of a row's name
LINE_INCHES = 0.17  # the height of each further line
PHONE_WIDTH = 3.7  # a phone's screen in inches, less a page's margins
PHONE_LETTERS = 18
ABOVE: dict[str, Any] = {
    "loc": "lower right",
    "bbox_to_anchor": (1, 1),
    "borderaxespad": 0.1,
    "ncols": 5,
    "handlelength": 1.4,
    "handletextpad": 0.6,
    "columnspacing": 1.2,
}
"""The options of a legend above its axes."""


class _RowNames(FixedFormatter):
    """Labels that keep their names whole, on as many lines as that takes."""

    def __init__(self, names: Sequence[str], letters: int) -> None:
        labels = [wrapped(name, letters) for name in names]
        super().__init__(labels)
        self.names = names
        self.further_lines = np.array([label.count("\n") for label in labels])


def wrapped(text: str, letters: int = 55) -> str:
    """The user's text as a label, in lines of about so many letters."""
    lines = [""]
    for part in name_parts(printable(text), letters + 2):
        if lines[-1] and len(lines[-1] + part.rstrip()) > letters:
            lines.append("")
        lines[-1] += part
    return literal("\n".join(map(str.rstrip, lines)))


def number_axis(ax: Axes, label: str) -> None:
    """Label the x axis, and write its numbers in full, with no exponent or offset to overlook."""
    ax.xaxis.set_major_locator(MaxNLocator(6))
    ax.xaxis.set_major_formatter(lambda value, _: significant(value, 8).replace("-", "−"))
    ax.set_xlabel(wrapped(label))


def name_rows(ax: Axes, names: Sequence[str], total: int = 0, letters: int = LINE_LETTERS) -> None:
    """Label the rows from the top, and say so if they are only some of a `total`.

    Row j stays at y = j. The scale is stretched above and below it if its name is long.
    """
    labels = _RowNames(names, letters)
    rows = np.arange(len(names))
    if labels.further_lines.any():
        knots = np.append(rows[:, None] + [-0.5, -0.4, 0.4], len(names) - 0.5)
        padding = labels.further_lines[:, None] * LINE_INCHES / ROW_INCHES / 2
        shifts = np.append(0, np.cumsum(padding * [1, 0, 1]))
        forward = lambda y: y + np.interp(y, knots, shifts)  # noqa: E731
        inverse = lambda y: y - np.interp(y, knots + shifts, shifts)  # noqa: E731
        ax.set_yscale("function", functions=(forward, inverse))
    ax.set_yticks(rows)
    ax.yaxis.set_major_formatter(labels)
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    if len(names) < total:
        ax.set_ylabel(f"Some of the {total:,}")


def rows_height(ax: Axes) -> float:
    """The inches that the named rows need, or 0 if there are none."""
    labels = ax.yaxis.get_major_formatter()
    if not isinstance(labels, _RowNames):
        return 0
    return float(sum(ROW_INCHES + LINE_INCHES * labels.further_lines))


@styled
def narrow(ax: Axes, figure: Figure) -> None:
    """Lay a figure out again for a phone, on which it can then be shown at its true size."""
    # The legend and the label of the x axis may each take another line.
    height = figure.get_figheight() + 2 * LINE_INCHES - rows_height(ax)
    ax.tick_params(labelsize=8.5)
    if isinstance(labels := ax.yaxis.get_major_formatter(), _RowNames):
        name_rows(ax, labels.names, letters=PHONE_LETTERS)
    if isinstance(ticks := ax.xaxis.get_major_locator(), MaxNLocator):
        ticks.set_params(nbins=3)
    # `wrapped` escapes the dollar signs again.
    words = ax.get_xlabel().replace("\n", " ").replace(r"\$", "$")
    ax.set_xlabel(wrapped(words, 28), size=9)
    if legend := ax.get_legend():
        keys = [text.get_text() for text in legend.get_texts()]
        columns = 1 if max(map(len, keys)) > PHONE_LETTERS else 2
        ax.legend(list(filter(None, legend.legend_handles)), keys, **ABOVE | {"ncols": columns})
    figure.set_size_inches(PHONE_WIDTH, height + rows_height(ax))
