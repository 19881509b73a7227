"""Finds what would read badly in Jupyter, or be lost on the site, and only the author can mend."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from medianmodel.publishing import markup, numbering
from medianmodel.publishing.numbering import Targets

MOST_LINES = 30
"""A cell of this length fits on a laptop's screen."""

_MYST_ROLE = re.compile(r"\{[a-z:]+\}\}?`[\w,-]+(?: [^`]*<[\w-]+>)?`")
_MYST_BLOCK = re.compile(r"^\s*(?::::|```\{|\(\S+\)=$).*|\$\$ *\([\w-]+\)", re.MULTILINE)
_BOX_HEAD = re.compile(
    rf"^(?:\*\*(?:{markup.KINDS}) [?\d]|\*Proof\.\*|#+ Exercise [?\d]|#+ Solution\b).*",
    re.MULTILINE,
)
_BOXES = [markup.STATEMENT, markup.PROOF, markup.EXERCISE, markup.SOLUTION]


def faults(notebook: Any, file: str, targets: Targets) -> Iterator[str]:
    """A line for each fault of a chapter that has been refreshed."""
    text = "\n".join(cell.source for cell in notebook.cells)
    anchors = Counter(anchor["label"] for anchor in markup.ANCHOR.finditer(text))
    for label, count in anchors.items():
        if count > 1:
            yield f"the label {label} is used twice"
    for label, _ in numbering.labels(notebook):
        if label in targets and targets[label].file != file:
            yield f"the label {label} is also used in {targets[label].file}"
    for link in markup.links(text):
        is_known = link["label"] in targets or link["label"] in anchors
        if not is_known and (not link["file"] or markup.NUMBERED_WORDS.fullmatch(link["words"])):
            yield f"{link[0]} leads to no label or reference"
    for found in _MYST_ROLE.finditer(text):
        yield f"Jupyter cannot show the MyST in {found[0]}"
    for cell in notebook.cells:
        yield from _code_faults(cell) if cell.cell_type == "code" else _prose_faults(cell)


def _code_faults(cell: Any) -> Iterator[str]:
    lines = cell.source.splitlines()
    if len(lines) > MOST_LINES:
        yield f"the cell that starts {lines[0]!r} has {len(lines)} lines, over {MOST_LINES}"
    for kind, name in numbering.shown(cell.source):
        if name is None:
            yield f"a {kind.lower()} needs a literal name, in the cell that starts {lines[0]!r}"


def _prose_faults(cell: Any) -> Iterator[str]:
    for found in _MYST_BLOCK.finditer(cell.source):
        yield f"Jupyter cannot show the MyST in {found[0].strip()}"
    for head in _BOX_HEAD.finditer(cell.source):
        if head.start():
            yield f"{head[0]} must open a cell"
        elif not any(markup.opens(cell, box) for box in _BOXES):
            yield f"{head[0]} does not have the form in CONTRIBUTING.md"
    if markup.opens(cell, markup.SOLUTION) and "\n" in cell.source:
        yield "a solution's heading must be alone in its cell, or the text will not fold"
    if markup.opens(cell, markup.PROOF) and not cell.source.endswith(markup.END_OF_PROOF):
        yield f"a proof's cell must end at its {markup.END_OF_PROOF}"
    if r"\tag" in markup.EQUATION.sub("", cell.source):
        yield r'an equation with a \tag needs <a id="LABEL"></a> just above it'
    if re.search(r"^>\s*\$\$", cell.source, re.MULTILINE):
        yield "JupyterLab garbles a displayed formula inside a quotation"
