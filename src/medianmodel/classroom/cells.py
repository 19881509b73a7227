"""Reads a notebook's cells, and tells their roles in nbgrader: answer, check or given cell."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

PLACEHOLDER = "YOUR ANSWER HERE"
MOST_CELLS = 1_000  # many times what any assignment has


class UngradableError(Exception):
    """One submission cannot be graded. The message is the cause, for the grades file."""


@dataclass(frozen=True)
class Cell:
    """All that we take from a student's cell. Its outputs and tags are ignored."""

    is_code: bool
    text: str
    name: str | None = None
    attachments: dict[str, Any] = field(default_factory=dict)
    label: dict[str, Any] = field(default_factory=dict)
    """nbgrader's metadata, which a student can change, and so only the self-check reads."""


def read_cells(content: bytes) -> list[Cell]:
    """The cells of a notebook file, which need not satisfy the notebook schema."""
    try:
        cells = [_cell(cell) for cell in json.loads(content)["cells"]]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise UngradableError("the file is damaged, or is not a notebook") from None
    if len(cells) > MOST_CELLS:
        raise UngradableError(f"the notebook has more than {MOST_CELLS:,} cells")
    return cells


def _cell(cell: Any) -> Cell:
    text = "".join(cell.get("source") or "").replace("\r\n", "\n")
    name = name_of(cell)
    return Cell(
        is_code=cell["cell_type"] == "code",
        text=text.encode(errors="replace").decode(),
        name=name if isinstance(name, str) else None,
        attachments={key: dict(value) for key, value in (cell.get("attachments") or {}).items()},
        label=_label(cell),
    )


def _label(cell: Any) -> Any:
    return (cell.get("metadata") or {}).get("nbgrader") or {}


def name_of(cell: Any) -> Any:
    """The name by which nbgrader knows a notebook's cell, or None."""
    return _label(cell).get("grade_id")


def named(notebook: Any) -> dict[str, Any]:
    """The notebook's cells that nbgrader knows, by their names."""
    return {name_of(cell): cell for cell in notebook["cells"] if name_of(cell)}


def is_answer(cell: Any) -> bool:
    """Whether students fill this cell in."""
    return bool(_label(cell).get("solution"))


def is_code_answer(cell: Any) -> bool:
    """Whether students write code in this cell."""
    return is_answer(cell) and cell["cell_type"] == "code"


def is_written_answer(cell: Any) -> bool:
    """Whether students write prose in this cell."""
    return is_answer(cell) and cell["cell_type"] == "markdown"


def is_check(cell: Any) -> bool:
    """Whether running this cell earns marks."""
    return bool(_label(cell).get("grade")) and not is_answer(cell)


def code_by_mark(notebook: Any) -> dict[str, list[Any]]:
    """For each cell that earns marks, the student's code since the last such cell.

    Two checks in a row have the same code.
    """
    found = {}
    code: list[Any] = []
    latest = code
    for cell in notebook["cells"]:
        # An unnamed cell of code is one that the student added.
        if cell["cell_type"] == "code" and (is_answer(cell) or not name_of(cell)):
            code.append(cell)
            latest = code
        if _label(cell).get("grade"):
            found[name_of(cell)] = latest
            code = []
    return found


def errors_in(cells: list[Any]) -> list[Any]:
    """The outputs of these cells that are errors."""
    return [
        output
        for cell in cells
        for output in cell.get("outputs", [])
        if output.output_type == "error"
    ]


def headings(notebook: Any) -> dict[str, str]:
    """For each named cell, the heading of its task, without the marks in brackets."""
    found = {}
    heading = "The start"
    for cell in notebook["cells"]:
        if name_of(cell):
            found[name_of(cell)] = heading
        elif cell["cell_type"] == "markdown":
            for title in re.findall(r"^## (.+?)(?: \(\d.*\))?$", cell["source"], re.MULTILINE):
                heading = title
    return found


def squeezed(text: str) -> str:
    """Text without its white space, which editors change."""
    return "".join(text.split())
