"""The plain Markdown in which chapters are written, as patterns. CONTRIBUTING.md shows each form.

A `?` may stand wherever a number or a citation's words belong, until `make notebooks` is run.
"""

import re
from collections.abc import Callable
from typing import Any

from medianmodel.exports import CODE_SPAN

KINDS = "Theorem|Proposition|Lemma|Corollary|Definition|Conjecture|Example|Remark"
END_OF_PROOF = "∎"
GENERATED = "generated"
"""The tag of the cells that `make notebooks` writes. The site leaves them out."""

_NUMBER = r"(?P<number>\?|\d+\.\d+)"
_ANCHOR = r'<a id="(?P<label>[\w-]+)"></a>'

ANCHOR = re.compile(rf" ?{_ANCHOR}")

# Each of these opens a cell, and the whole cell is its box.
STATEMENT = re.compile(
    rf"\*\*(?P<kind>{KINDS}) {_NUMBER}(?: \((?P<title>.+)\))?\.\*\* {_ANCHOR}\s*"
)
PROOF = re.compile(r"\*Proof\.\*\s*")
NOTE = re.compile(r"> \*\*(?P<title>.+?)\.\*\*\s*")

# Each of these opens a cell, and runs on until the next cell that opens with a heading.
EXERCISE = re.compile(rf"### (?P<kind>Exercise) {_NUMBER}\. (?P<title>.+) {_ANCHOR}\s*")
SOLUTION = re.compile(r"#### Solution(?: to Exercise \S+)?$", re.MULTILINE)
HEADING = re.compile(r"^#{1,4} (?P<title>.+)$", re.MULTILINE)

EQUATION = re.compile(
    rf"{_ANCHOR}\s*\$\$(?P<formula>(?:(?!\$\$).)*?)\s*\\tag\{{{_NUMBER}\}}(?P<end>\s*)\$\$",
    re.DOTALL,
)
DETAILS = re.compile(
    r"<details>\s*<summary>(?P<title>.+?)</summary>(?P<body>.+?)</details>", re.DOTALL
)

CITATION = "cite-"
"""What a link's label starts with when the rest is a key of `references.bib`."""

NUMBERED_WORDS = re.compile(
    rf"\?|\(\d+\.\d+\)|(?:{KINDS}|Exercise|Figure|Table)\s(?:\?|(?:\d+|S)\.\d+)"
)
"""The words of a link that are kept up to date. Any others are the author's, and stay."""

_LINK = re.compile(
    rf"{CODE_SPAN}|\[(?P<words>[^\[\]]*)\]"
    r"\((?P<file>[\w./-]+\.(?:ipynb|md))?(?:#(?P<label>[\w-]+))?\)"
)


def replace_links(text: str, replace: Callable[[re.Match[str]], str]) -> str:
    """Rewrite each link within the book, given its `words`, `file` and `label`. Code is spared."""
    return _LINK.sub(lambda found: found[0] if found["code"] else replace(found), text)


def links(text: str) -> list[re.Match[str]]:
    """The links within the book that `text` holds."""
    return [found for found in _LINK.finditer(text) if not found["code"]]


def in_brackets(words: str) -> bool:
    """Whether a citation's words have the form "Hajek, 1988" and not "Hajek (1988)"."""
    return "," in words and not words.endswith(")")


def opens(cell: Any, pattern: re.Pattern[str]) -> re.Match[str] | None:
    """The match of `pattern` at the start of a Markdown cell."""
    return pattern.match(cell.source) if cell.cell_type == "markdown" else None


def has_tag(cell: Any, tag: str) -> bool:
    """Whether the cell carries `tag`."""
    return tag in cell.metadata.get("tags", [])
