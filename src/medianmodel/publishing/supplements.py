"""Fills the page "The supplements, rebuilt" from the executed chapters. Nothing is computed here.

A figure or table is an item by its name, such as `s4` or `s4-other`. Any other item is made of the
cells tagged `item-NAME`, and of the verdict that `page.verdict` gave for NAME.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from medianmodel import page
from medianmodel.publishing import markup, myst, staging
from medianmodel.publishing.numbering import Targets
from medianmodel.studies.outcomes import METHODS, OUTCOMES

PAGE = "book/supplements.md"
ABSENT = "*With the parameters of this build, no chapter computes this item.*"
VERDICT = "**Verdict.**"


@dataclass(frozen=True)
class Part:
    """A piece of an item as MyST, and a link to the section of the chapter that holds it."""

    text: str
    section: str


def fill(path: Path, executed: Mapping[Path, Any], targets: Targets) -> None:
    """Replace each `<!-- item: NAME -->` in the staged page by that item.

    `<!-- verdicts: NAME -->` gives a table's verdict under each recipe, and `<!-- outcomes -->`
    the meanings of columns (a) to (f).
    """

    def item(placeholder: re.Match[str]) -> str:
        parts = [
            part
            for chapter, notebook in executed.items()
            for part in _parts(placeholder[1], notebook, chapter.name, targets)
        ]
        if not parts:
            return ABSENT
        texts = [part.text for part in parts]
        return "\n\n".join([*texts, f"**Derivation.** {parts[0].section}."])

    legend = "; ".join(f"**({column})**\xa0{meaning}" for column, meaning in OUTCOMES.items())
    text = path.read_text(encoding="utf-8").replace("<!-- outcomes -->", legend)
    text = re.sub(r"<!-- verdicts: ([\w-]+) -->", lambda name: _verdicts(name[1], executed), text)
    path.write_text(re.sub(r"<!-- item: ([\w-]+) -->", item, text), encoding="utf-8")


def _verdicts(name: str, executed: Mapping[Path, Any]) -> str:
    lines = [
        f"**Verdict, by {METHODS[metadata['recipe']]}.** {metadata['verdict']}"
        for notebook in executed.values()
        for cell in notebook.cells
        for output in cell.get("outputs", [])
        if _is_version(name, (metadata := output.get("metadata", {})).get("item", ""))
    ]
    return myst.directive("div", "verdict", "\n\n".join(lines)) if lines else ""


def _is_version(name: str, item: str) -> bool:
    """Whether `item` is the supplement's figure or table `name`, or a variant of it."""
    return bool(page.supplement_number(item)) and f"{item}-".startswith(f"{name}-")


def _parts(name: str, notebook: Any, file: str, targets: Targets) -> Iterator[Part]:
    def part(text: str, section: str) -> Part:
        return Part(myst.references(_from_this_page(text, file), targets), section)

    verdicts = []
    for cell, section in _with_sections(notebook, file):
        is_tagged = markup.has_tag(cell, f"item-{name}")
        if is_tagged and cell.cell_type == "markdown":
            yield part(_without_labels(cell.source), section)
        for output in cell.get("outputs", []):
            metadata = output.get("metadata", {})
            item = metadata.get("item", "")
            if item == name and "files" not in metadata:
                text = f"{VERDICT} {metadata['verdict']}"
                verdicts.append(part(myst.directive("div", "verdict", text), section))
            elif is_tagged or _is_version(name, item):
                yield part(_copied(output), section)
    yield from verdicts


def _with_sections(notebook: Any, file: str) -> Iterator[tuple[Any, str]]:
    """Each cell, with a link to the main section in which it ends."""
    chapter = ""
    section = ""
    for cell in notebook.cells:
        prose = markup.ANCHOR.sub("", cell.source) if cell.cell_type == "markdown" else ""
        for level, title in re.findall("^(##?) (.+)$", prose, re.MULTILINE):
            if level == "#":
                chapter = section = f"[{title}](../notebooks/{file})"
            else:
                section = f"[{title}](../notebooks/{file}#{_slug(title)}), in {chapter}"
        yield cell, section


def _slug(title: str) -> str:
    """The anchor that MyST gives a heading."""
    return re.sub(r"\$.*?\$|[^\w-]", "", title.lower().replace(" ", "-"))


def _without_labels(text: str) -> str:
    """A cell's prose without its labels, which belong to the chapter."""
    if head := markup.STATEMENT.match(text):
        title = head["title"] or head["kind"]
        text = f"**{title}** (proved as [?](#{head['label']})).\n\n{text[head.end() :]}"
    return markup.ANCHOR.sub("", markup.EQUATION.sub(r"$$\g<formula>\g<end>$$", text))


def _copied(output: Any) -> str:
    text = (staging.output_text(output, "..") or "").replace(":name: ", f":name: {staging.COPY}", 1)
    verdict = output.get("metadata", {}).get("verdict")
    return text.replace(verdict, f"{VERDICT} {verdict}", 1) if verdict else text


def _from_this_page(text: str, file: str) -> str:
    """Text from the chapter in `file`, with links that hold from the folder `book`."""

    def relink(link: re.Match[str]) -> str:
        label = f"#{link['label']}" if link["label"] else ""
        return f"[{link['words']}](../notebooks/{link['file'] or file}{label})"

    return markup.replace_links(text, relink)
