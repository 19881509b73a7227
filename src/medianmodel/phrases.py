"""Names and numbers as text, for messages and pages."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from difflib import get_close_matches
from typing import Any

from medianmodel.checks import InputError


def quoted(value: object) -> str:
    """A name or cell in quotes, on one line and cut short if long."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def printable(name: str) -> str:
    """A name with any line break or control character written out."""
    return name if name.isprintable() else repr(name)[1:-1]


def name_parts(name: str, longest: int) -> list[str]:
    """A name in the pieces between which a line may break. Only a word over `longest` is cut.

    >>> name_parts("DriveTrain[4WD]:max_speed in mph", 10)
    ['DriveTrain', '[4WD]:', 'max_', 'speed ', 'in ', 'mph']
    """
    words = re.split(r"(?<=[ _:])(?=[^ _:])|(?<=[^ _:])(?=\[)", name)
    joints = r"(?<=[^\W\d][.,(/-])(?=\w)|(?<=[a-z])(?=[A-Z])"
    parts = (
        part for word in words for part in (re.split(joints, word) if word[longest:] else [word])
    )
    return [
        part[start : start + longest] for part in parts for start in range(0, len(part), longest)
    ]


def code(text: object) -> str:
    """A user's text as a Markdown code span, where nothing is read as markup or mathematics."""
    line = " ".join("".join(sign if sign.isprintable() else " " for sign in str(text)).split())
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence} {line} {fence}"


def significant(value: float, digits: int = 4) -> str:
    """A number to so many significant digits, with an exponent only if it is tiny or vast.

    >>> significant(571_032.5), significant(-0.012345, 2), significant(3e-7)
    ('571,000', '-0.012', '3e-07')
    """
    return format(float(f"{value:.{digits}g}"), "z,.12g")


def and_more(count: int, most: int) -> str:
    """The end of a list that shows only `most` of its `count` items."""
    return f" and {count - most:,} more" if count > most else ""


def listed(values: Sequence[Any], most: int = 5, show: Callable[[Any], str] = quoted) -> str:
    """The first few values, by default in quotes, and how many more there are."""
    return ", ".join(map(show, values[:most])) + and_more(len(values), most)


def joined(items: Iterable[str]) -> str:
    """'a', 'a and b', 'a, b and c'."""
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last


def counted(count: int, noun: str) -> str:
    """'1 row', '2 rows'."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def require_unique(names: Iterable[str]) -> None:
    """Refuse a name that occurs twice."""
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"more than one column is named {listed(repeated)}: rename or remove one")


def require_known(argument: str, names: Iterable[str], known: Collection[str]) -> None:
    """Refuse a name that is not in `known`, and suggest the closest that is."""
    folded = {name.casefold(): name for name in known}
    for name in sorted(set(names).difference(known)):
        close = get_close_matches(name.casefold(), folded, n=1)
        hint = f"there are {listed(list(known), 10)}"
        if close:
            hint = f"did you mean {quoted(folded[close[0]])}?"
        raise InputError(f"{argument}: no column is named {quoted(name)}; {hint}")
