"""`make notebooks`: rewrites the chapters' numbers, citations, folds and generated cells in place.

Run it as `python -m medianmodel.publishing.refresh [NOTEBOOK ...]`.
"""

import copy
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell
from pybtex.database import Entry, parse_file
from pybtex.plugin import find_plugin
from pybtex.richtext import Text

from medianmodel.phrases import joined
from medianmodel.publishing import launch, markup, numbering, proofread, sources
from medianmodel.publishing.numbering import Targets

FOLDED_TAGS = {"hide-input", "remove-input", "hide-cell", "remove-cell"}


@dataclass(frozen=True)
class Work:
    """How a work is cited, and its line in a list of references, as Markdown."""

    authors: str
    year: str
    reference: str

    def cited(self, *, in_brackets: bool) -> str:
        """The citation as part of a sentence, or as it stands inside the author's own brackets."""
        return f"{self.authors}, {self.year}" if in_brackets else f"{self.authors} ({self.year})"


def read_works(bibliography: Path) -> dict[str, Work]:
    """The works in a BibTeX file, by key."""
    entries = parse_file(bibliography, encoding="utf-8").entries
    style = find_plugin("pybtex.style.formatting", "plain")()
    return {key: _work(entry, style) for key, entry in entries.items()}


def _work(entry: Entry, style: Any) -> Work:
    surnames = [
        str(Text.from_latex(" ".join(person.prelast_names + person.last_names)))
        for person in entry.persons["author"]
    ]
    authors = joined(surnames) if len(surnames) < 3 else f"{surnames[0]} et al."
    reference = style.format_entry("", entry).text.render_as("text")
    return Work(authors, entry.fields["year"], " ".join(reference.split()))


def refreshed(notebook: Any, file: str, targets: Targets, works: Mapping[str, Work]) -> Any:
    """A copy of the chapter in `file`, with everything that is derived brought up to date."""
    notebook = copy.deepcopy(notebook)
    cells = [cell for cell in notebook.cells if not markup.has_tag(cell, markup.GENERATED)]
    for cell in cells:
        cell.source = markup.replace_links(
            cell.source, lambda link: _link(link, file, targets, works)
        )
        if cell.cell_type == "markdown":
            cell.source = _numbered(cell.source, targets)
    after_checks = max(
        (place + 1 for place, cell in enumerate(cells) if markup.has_tag(cell, "checks")), default=0
    )
    notebook.cells = [
        _generated(new_markdown_cell(launch.opening(), id=launch.HOW_TO_RUN)),
        *cells[:after_checks],
        *_numbers_cell(file, targets),
        *cells[after_checks:],
        _references_cell(cells, works),
    ]
    _fold_code(notebook)
    _fold_solutions(notebook)
    return notebook


def _link(link: re.Match[str], file: str, targets: Targets, works: Mapping[str, Work]) -> str:
    label = link["label"] or ""
    if work := _cited(link, works):
        return f"[{work.cited(in_brackets=markup.in_brackets(link['words']))}](#{label})"
    if target := targets.get(label):
        words = target if markup.NUMBERED_WORDS.fullmatch(link["words"]) else link["words"]
        return f"[{words}]({'' if target.file == file else target.file}#{label})"
    return link[0]


def _cited(link: re.Match[str], works: Mapping[str, Work]) -> Work | None:
    label = link["label"] or ""
    is_citation = label.startswith(markup.CITATION)
    return works.get(label.removeprefix(markup.CITATION)) if is_citation else None


def _numbered(text: str, targets: Targets) -> str:
    def renumber(found: re.Match[str]) -> str:
        before = found.string[found.start() : found.start("number")]
        after = found.string[found.end("number") : found.end()]
        target = targets.get(found["label"])
        return before + (target.number if target else "?") + after

    for pattern in (markup.STATEMENT, markup.EXERCISE, markup.EQUATION):
        text = pattern.sub(renumber, text)
    if markup.PROOF.match(text) and markup.END_OF_PROOF not in text:
        text += ("\n\n" if text.endswith("$$") else " ") + markup.END_OF_PROOF
    return text


def _generated(cell: Any, *tags: str) -> Any:
    cell.metadata.tags = [markup.GENERATED, *tags]
    return cell


def _numbers_cell(file: str, targets: Targets) -> list[Any]:
    lines = [
        f'        "{label}": "{target.number}",\n'
        for label, target in targets.items()
        if target.file == file and target.kind in ("Figure", "Table")
    ]
    comment = "# The numbers of this chapter's figures and tables"
    source = f"{comment}\npage.number(\n    {{\n{''.join(lines)}    }}\n)"
    return [_generated(new_code_cell(source, id="numbers"), "remove-cell")] if lines else []


def _references_cell(cells: Sequence[Any], works: Mapping[str, Work]) -> Any:
    """Every chapter ends with this, because Run All unfolds a solution that holds the last cell."""
    links = [link for cell in cells for link in markup.links(cell.source)]
    cited = {link["label"]: work for link in links if (work := _cited(link, works))}
    lines = [
        f'- <a id="{label}"></a>{work.reference}'
        for label, work in sorted(cited.items(), key=lambda item: (item[1].authors, item[1].year))
    ]
    listed = "\n".join(lines) or "This chapter cites no other work."
    return _generated(new_markdown_cell(f"## References\n\n{listed}", id="references"))


def _fold_code(notebook: Any) -> None:
    """Collapse the code that the site folds or leaves out: for JupyterLab, and then for Colab."""
    for cell in notebook.cells:
        tags = cell.metadata.get("tags", [])
        metadata: dict[str, Any] = {"tags": tags} if tags else {}
        # A reader in Jupyter needs the parameters, even where the site does not show them.
        if cell.cell_type == "code" and FOLDED_TAGS.intersection(tags) and "parameters" not in tags:
            metadata |= {"jupyter": {"source_hidden": True}, "cellView": "form"}
        cell.metadata = nbformat.from_dict(metadata)


def _fold_solutions(notebook: Any) -> None:
    """Name each solution after its exercise, and collapse the cells under its heading."""
    sections: list[str] = []
    number = "?"
    for cell in notebook.cells:
        if exercise := markup.opens(cell, markup.EXERCISE):
            number = exercise["number"]
        elif markup.opens(cell, markup.SOLUTION):
            cell.source = markup.SOLUTION.sub(f"#### Solution to Exercise {number}", cell.source)
            sections.append(f"solution-{len(sections) + 1}")
            cell.metadata.update({"jp-MarkdownHeadingCollapsed": True, "id": sections[-1]})
    notebook.metadata.colab = {"collapsed_sections": sections}


def main(names: Sequence[str]) -> int:
    """Refresh the named chapters, or all. The status is 1 if a fault is left for the author."""
    root = sources.book_root()
    chapters = sources.chapters(root)
    targets = numbering.number(chapters)
    works = read_works(root / sources.BIBLIOGRAPHY)
    status = 0
    for path in [sources.chapter(root, name) for name in names] or chapters:
        notebook = nbformat.read(path, as_version=4)
        fresh = refreshed(notebook, path.name, targets, works)
        if fresh != notebook:
            nbformat.write(fresh, path)
            print(f"Rewrote {path.name}")
        for fault in proofread.faults(fresh, path.name, targets):
            print(f"{path.name}: {fault}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    raise SystemExit(main(sys.argv[1:]))
