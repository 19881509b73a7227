"""Upgrades a chapter's plain Markdown to the MyST that gives the book its boxes and references."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from nbformat.v4 import new_markdown_cell

from medianmodel.publishing import markup
from medianmodel.publishing.numbering import Targets

_ROLES = {"Equation": "eq", "Exercise": "numref", "Figure": "numref", "Table": "numref"}


def directive(name: str, argument: str = "", body: str = "", **options: str) -> str:
    """A MyST directive, fenced so that `body` may hold others."""
    fence = ":" * (1 + max(map(len, re.findall("^:{3,}", body, re.MULTILINE)), default=2))
    head = [f"{fence}{{{name}}} {argument}".strip()]
    head += [f":{option}: {value}" for option, value in options.items()]
    content = ["", body.strip()] if body else []
    return "\n".join([*head, *content, fence])


def references(text: str, targets: Targets, only_file: str | None = None) -> str:
    """Make roles of citations and of links to labels. With `only_file`, other pages are absent."""

    def upgrade(link: re.Match[str]) -> str:
        label = link["label"] or ""
        if label.startswith(markup.CITATION):
            role = "cite:alp" if markup.in_brackets(link["words"]) else "cite:t"
            return f"{{{role}}}`{label.removeprefix(markup.CITATION)}`"
        target = targets.get(label)
        file = target.file if target else link["file"]
        if only_file and file not in (None, only_file):
            return link["words"]
        if target is None:
            return link[0]
        role = _ROLES.get(target.kind, "prf:ref")
        if markup.NUMBERED_WORDS.fullmatch(link["words"]):
            return f"{{{role}}}`{label}`"
        if target.kind == "Equation":
            return f"{link['words']} {{eq}}`{label}`"
        words = " ".join(link["words"].split())
        return f"{{{role.removeprefix('num')}}}`{words} <{label}>`"

    return markup.replace_links(text, upgrade)


def boxes(cells: Iterable[Any]) -> Iterator[Any]:
    """The cells, with theorems, proofs, notes, equations, exercises and solutions as directives."""
    closing: list[Any] = []
    exercise = ""
    for cell in cells:
        if markup.opens(cell, markup.HEADING):
            yield from closing
            closing = []
        if head := markup.opens(cell, markup.EXERCISE):
            exercise = head["label"]
            start = directive("exercise-start", head["title"], label=exercise)
            cell.source = f"{start}\n\n{cell.source[head.end() :]}"
            closing = [new_markdown_cell(directive("exercise-end"))]
        elif markup.opens(cell, markup.SOLUTION):
            cell.source = directive("solution-start", exercise, **{"class": "dropdown"})
            closing = [new_markdown_cell(directive("solution-end"))]
        if cell.cell_type == "markdown":
            cell.source = markup.ANCHOR.sub("", _box(_blocks(cell.source)))
        yield cell
    yield from closing


def _blocks(text: str) -> str:
    text = markup.EQUATION.sub(r"$$\g<formula>\g<end>$$ (\g<label>)", text)
    return markup.DETAILS.sub(lambda fold: directive("dropdown", *fold.group(1, 2)), text)


def _box(text: str) -> str:
    if head := markup.STATEMENT.match(text):
        name = f"prf:{head['kind'].lower()}"
        return directive(name, head["title"] or "", text[head.end() :], label=head["label"])
    if head := markup.PROOF.match(text):
        return directive("prf:proof", "", text[head.end() :].removesuffix(markup.END_OF_PROOF))
    if head := markup.NOTE.match(text):
        body = re.sub("^> ?", "", text[head.end() :], flags=re.MULTILINE)
        return directive("admonition", head["title"], body, **{"class": "note"})
    return text
