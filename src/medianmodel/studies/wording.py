"""Lists and counts as a person would write them, for the chapters' computed sentences."""

from collections.abc import Iterable


def series(items: Iterable[object], last: str = " and ") -> str:
    """List items of any kind, or none at all, with commas and with `last` before the final one.

    >>> series([10, 50, 100]), series("ab", " or "), series([])
    ('10, 50 and 100', 'a or b', '')
    """
    words = [str(item) for item in items]
    return ", ".join([*words[:-2], last.join(words[-2:])])


def at_correlations(rhos: Iterable[float]) -> str:
    r"""Name some values of ρ, in Markdown.

    >>> print(at_correlations([0, 0.5]))
    at $\rho = 0$ and $0.5$
    """
    return r"at $\rho = " + series(f"${rho:g}$" for rho in rhos).removeprefix("$")


def share(part: int, whole: int) -> str:
    """Say how many of a number of things, before a plural noun.

    >>> share(36, 36), share(34, 36), share(0, 36)
    ('all 36', '34 of the 36', 'none of the 36')
    """
    if part == whole:
        return "both" if whole == 2 else f"all {whole:,}"
    return f"{part:,} of the {whole:,}" if part else f"none of the {whole:,}"
