"""Names, notes and numbers as Markdown."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from medianmodel.notes import Note
from medianmodel.phrases import code, joined, listed, significant


def names(values: Sequence[Any], most: int = 12, show: Callable[[Any], str] = code) -> str:
    """The first few names, and how many more there are."""
    if len(values) > most:
        return listed(values, most, show)
    return joined(list(map(show, values)) or ["no predictor"])


def markdown(note: Note) -> str:
    """A note with the user's text as code, and with nothing in our own words read as markup."""
    return note.render(code, words=escaped)


def escaped(text: str) -> str:
    """Plain text in which nothing is read as markup or mathematics."""
    return re.sub(r"([*_<$`\[\\])", r"\\\1", text)


def bullets(sentences: Iterable[str]) -> str:
    """A list with an item for each."""
    return "\n".join(f"- {sentence}" for sentence in sentences)


def number(value: float, digits: int = 3) -> str:
    """A number to so many significant digits."""
    return significant(value, digits).replace("-", "−")


def rounded(value: float, precision: float) -> str:
    """To the second digit of `precision`, so that only digits that are known are shown."""
    if math.isnan(value):
        return "—"
    if value == 0 or not 1e-5 <= precision < 1e12:
        return number(value)
    decimals = 1 - math.floor(math.log10(precision))
    return f"{round(value, decimals):z,.{max(decimals, 0)}f}".replace("-", "−")


def percent(probability: float) -> str:
    """A probability, which rounding must not make look certain, or carry across the 95% line.

    >>> [percent(p) for p in (0.001, 0.62, 0.9499, 0.97, 0.999)]
    ['<1%', '62%', '94%', '97%', '>99%']
    """
    if probability < 0.005:
        return "<1%"
    if probability < 0.95:
        return f"{min(probability, 0.94):.0%}"
    return f"{probability:.0%}" if probability < 0.995 else ">99%"
