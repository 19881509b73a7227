"""Names, notes and numbers as Markdown."""

import re
from collections.abc import Sequence

from medianmodel.notes import Note
from medianmodel.phrases import code, joined, listed, significant


def names(variables: Sequence[str], most: int = 12) -> str:
    """The first few names, and how many more there are."""
    if len(variables) > most:
        return listed(variables, most, code)
    return joined(list(map(code, variables)) or ["no predictor"])


def one_of(members: Sequence[str]) -> str:
    """A signal's members, as alternatives."""
    return f"one of {names(members)}" if len(members) > 1 else names(members)


def markdown(note: Note) -> str:
    """A note with the user's text as code, and with nothing in our own words read as markup."""
    return note.render(code, words=escaped)


def escaped(text: str) -> str:
    """Plain text in which nothing is read as markup or mathematics."""
    return re.sub(r"([*_<$`\[\\])", r"\\\1", text)


def number(value: float, digits: int = 3) -> str:
    """A number to so many significant digits."""
    return with_minus(significant(value, digits))


def with_minus(text: str) -> str:
    """A number's text with a true minus sign."""
    return re.sub("^-", "−", text)


def probability(value: float) -> str:
    """Two decimals, without claiming a certainty that is only rounding."""
    if 0.995 <= value < 1:
        return "over 0.99"
    return "under 0.01" if 0 < value < 0.005 else f"{value:.2f}"


def percentage(share: float) -> str:
    """A share of something, which may be far above 1."""
    return "under 0.1%" if share < 0.001 else f"{significant(100 * share, 2)}%"


def changes(old: Sequence[str], new: Sequence[str]) -> tuple[list[str], list[str]]:
    """The names that `new` adds, and those that it drops."""
    return [name for name in new if name not in old], [name for name in old if name not in new]
