"""The one style of every figure. The colours are Okabe and Ito's, which are colour-blind safe."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import matplotlib as mpl
from cycler import cycler

BLUE = "#0072B2"
VERMILION = "#D55E00"
GREEN = "#009E73"
ORANGE = "#E69F00"
PURPLE = "#CC79A7"
SKY = "#56B4E9"
GREY = "#8C8C8C"
INK = "#222222"

# A rule looks the same in every chapter, and differs from the others by shape as well as colour.
RULES: dict[str, dict[str, Any]] = {
    "MPM": {"color": BLUE, "marker": "o"},
    "HPM": {"color": VERMILION, "marker": "s"},
    "optimal": {"color": GREEN, "marker": "^"},
    "recommended": {"color": PURPLE, "marker": "D"},
    "average": {"color": INK, "marker": "*"},
}

WIDTH = 7.0
"""The width of the book's text, in inches."""

STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=[BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, GREY]),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10.5,
    "figure.constrained_layout.use": True,
    "figure.figsize": (WIDTH, 3.6),
    "font.size": 10,
    "image.cmap": "cividis",
    "legend.fontsize": 9,
    "legend.frameon": False,
    "lines.markersize": 5,
    "pdf.fonttype": 42,
    "svg.hashsalt": "medianmodel",
}

P = ParamSpec("P")
R = TypeVar("R")


def styled(draw: Callable[P, R]) -> Callable[P, R]:
    """Draw in the book's style, and leave the user's own settings as they were."""

    @wraps(draw)
    def in_style(*args: P.args, **kwargs: P.kwargs) -> R:
        with mpl.rc_context(STYLE):
            return draw(*args, **kwargs)

    return in_style


def literal(text: object) -> str:
    """A user's text as a label that Matplotlib will not read as mathematics."""
    return str(text).replace("$", r"\$")
