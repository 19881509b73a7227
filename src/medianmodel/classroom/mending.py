"""Rebuilds a submission on a clean copy of the released notebook.

The given cells always come from the release. Each of the student's cells is recognised by its name
or its text, or else belongs to the answer beside which it stands. A *place* is the position of a
cell in the release.
"""

import ast
import copy
import re
import warnings
from collections import Counter, defaultdict
from dataclasses import replace
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from nbformat import v4

from medianmodel.classroom.cells import (
    PLACEHOLDER,
    Cell,
    UngradableError,
    is_answer,
    is_code_answer,
    is_written_answer,
    name_of,
    squeezed,
)

MENDED = "medianmodel_mended"
"""The key, in a notebook's metadata, that marks a mended copy."""

ELSEWHERE = "(Nothing was written here. This text stands elsewhere in the notebook.)"
NOT_A_COPY = "the notebook is not a copy of this assignment"
MOST_PIECES = 6  # into which a student may have split one cell; each more is another try


class _Sorted(NamedTuple):
    """A student's cells, sorted by the place of the answer that they give or of the cell before."""

    answers: dict[int, list[Cell]]
    added: dict[int, list[Cell]]
    stray_text: list[Cell]
    restored: list[str]
    """The names of the given cells that were changed or deleted."""


def mend(cells: list[Cell], release: Any) -> tuple[Any, list[str]]:
    """The notebook to grade, and notes for the instructor on what was mended."""
    work = _sort(*recognise(cells, release.cells), release.cells)
    notebook = v4.new_notebook(metadata=copy.deepcopy(release.metadata) | {MENDED: True})
    notebook.cells += map(_new_cell, work.added[-1])
    unanswered = []
    for place, given in enumerate(release.cells):
        cell = copy.deepcopy(given)
        if is_code_answer(given):
            *first, cell.source = _code(work.answers[place], given.source, cells)
            notebook.cells += map(v4.new_code_cell, first)
        elif is_written_answer(given):
            _write_in(cell, work.answers[place], work.stray_text)
        if is_answer(given) and cell.source == given.source:
            unanswered.append(name_of(given))
        notebook.cells += [cell, *map(_new_cell, work.added[place])]
    findings = {
        "answers gathered from split, copied, added or unlabelled cells": [
            name_of(given)
            for place, given in enumerate(release.cells)
            if _was_gathered(work.answers[place], given, cells)
        ],
        "given cells restored": work.restored,
        "no answer to": unanswered,
    }
    return notebook, [f"{what}: {', '.join(names)}" for what, names in findings.items() if names]


def _was_gathered(pieces: list[Cell], given: Any, cells: list[Cell]) -> bool:
    """Whether an answer came from anywhere but the one cell that bears its name."""
    labelled = [cell.text for cell in cells if cell.name == name_of(given)]
    return len(pieces) > 1 or any(labelled != [piece.text] for piece in pieces)


def _separate(cells: list[Cell], given: list[Any]) -> list[Cell]:
    """Drop names that occur twice, and part a question from any answer typed into its cell."""
    count = Counter(cell.name for cell in cells)
    questions = [cell.source for cell in given if not name_of(cell) and cell.source.strip()]
    separated = []
    for cell in cells:
        if count[cell.name] > 1:
            cell = replace(cell, name=None)
        question = max((text for text in questions if text in cell.text), key=len, default=None)
        if question and not cell.name:
            separated.append(Cell(cell.is_code, question))
            cell = replace(cell, text=cell.text.replace(question, ""))
        if cell.name or cell.text.strip():
            separated.append(cell)
    return separated


def recognise(cells: list[Cell], given: list[Any]) -> tuple[list[Cell], list[Any]]:
    """The student's cells, and the place of each that has a given cell's name, or its text alone.

    A notebook with under a quarter of the given cells is not a copy of the assignment.
    """
    cells = _separate(cells, given)
    by_name = {name_of(cell): place for place, cell in enumerate(given) if name_of(cell)}
    texts = [squeezed(cell.source) for cell in given]
    by_text = {text: place for place, text in enumerate(texts) if texts.count(text) == 1}
    places = [by_name.get(cell.name, by_text.get(squeezed(cell.text))) for cell in cells]
    if len(set(places) - {None}) < len(given) / 4:
        raise UngradableError(NOT_A_COPY)
    return cells, places


def _sort(cells: list[Cell], places: list[Any], given: list[Any]) -> _Sorted:
    # Only cells that are still in their order say where their neighbours stand. These anchors are
    # the matching blocks of a diff between the student's order and the release's.
    runs = SequenceMatcher(None, places, range(len(given)), autojunk=False).get_matching_blocks()
    anchors = {run.a + step: run.b + step for run in runs for step in range(run.size)}
    work = _Sorted(defaultdict(list), defaultdict(list), [], [])
    before = -1
    for index, (cell, place) in enumerate(zip(cells, places, strict=True)):
        before = anchors.get(index, before)
        if place is None:
            after = min((anchors[i] for i in anchors if i > index), default=len(given) - 1)
            _sort_unknown(work, cell, before, after, given, places)
        elif is_answer(given[place]):
            work.answers[place].append(cell)
        elif squeezed(cell.text) != squeezed(given[place].source):
            # The edit may be an import that answers need. The given cell runs after it.
            work.added[place - 1].append(cell)
            work.restored.append(name_of(given[place]))
    for place, cell in enumerate(given):
        if place not in places and name_of(cell) and not is_answer(cell):
            work.restored.append(name_of(cell))
    return work


def _sort_unknown(
    work: _Sorted, cell: Cell, before: int, after: int, given: list[Any], places: list[Any]
) -> None:
    """File a cell that stands between the places `before` and `after`."""
    near = range(max(before, 0), after + 1)
    code = [place for place in near if is_code_answer(given[place])]
    written = [place for place in near if is_written_answer(given[place])]
    if cell.is_code and code:
        missing = [place for place in code if place not in places]
        work.answers[(missing or code)[0]].append(cell)
        return
    if cell.is_code and _only_defines(cell.text):
        written = []  # a helper function is no part of a written answer
    # If it could answer either of two questions, the marker sees it under both.
    for place in written:
        work.answers[place].append(cell)
    if cell.is_code or not written:
        work.added[before].append(cell)
    if not cell.is_code and not written:
        work.stray_text.append(cell)


def _write_in(answer: Any, pieces: list[Cell], stray_text: list[Cell]) -> None:
    """Put the pieces into the cell for a written answer. With none, it stays as released."""
    texts = _paragraphs(pieces)
    if not texts and _paragraphs(stray_text):
        pieces = stray_text
        texts = [ELSEWHERE, *_paragraphs(stray_text)]
    if texts:
        answer.source = "\n\n".join(texts)
    if attachments := {key: data for piece in pieces for key, data in piece.attachments.items()}:
        answer["attachments"] = attachments


def _paragraphs(pieces: list[Cell]) -> list[str]:
    texts = []
    for piece in pieces:
        if text := piece.text.replace(PLACEHOLDER, "").strip():
            texts.append(f"```\n{text}\n```" if piece.is_code and not piece.name else text)
    return list(dict.fromkeys(texts))


def prose(answer: str) -> str:
    """A mended written answer without the code that stood beside it, unless that is all."""
    fenced = re.compile(r"^```\n(.*?)\n```$", re.MULTILINE | re.DOTALL)
    return (
        fenced.sub(lambda code: "" if _statements(code[1]) else code[0], answer).strip() or answer
    )


def _code(pieces: list[Cell], stub: str, everything: list[Cell]) -> list[str]:
    """The cells to run for one answer. An untouched copy of the stub must not undo the work."""
    texts = _rejoined([piece.text for piece in pieces if squeezed(piece.text) != squeezed(stub)])
    for opening in re.findall(r"^def \w+\(", stub, re.MULTILINE):
        if not any(opening in text for text in texts):
            elsewhere = [cell.text for cell in everything if cell.is_code and opening in cell.text]
            texts += [text for text in elsewhere if squeezed(text) != squeezed(stub)][-1:]
    return texts or [stub]


def _rejoined(texts: list[str]) -> list[str]:
    """Join the pieces of any statement that was split across cells."""
    joined = []
    while texts:
        count = 1
        for end, piece in enumerate(texts[:MOST_PIECES], start=1):
            if _statements(piece) is None and _statements("\n".join(texts[:end])):
                count = end
        joined.append("\n".join(texts[:count]))
        texts = texts[count:]
    return joined


def _only_defines(text: str) -> bool:
    statements = _statements(text) or []
    definitions = ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom
    return bool(statements) and all(isinstance(each, definitions) for each in statements)


def _statements(text: str) -> list[ast.stmt] | None:
    """None if the text is not Python."""
    without_magics = re.sub(r"^[%!].*", "", text, flags=re.MULTILINE)
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(without_magics).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _new_cell(cell: Cell) -> Any:
    return v4.new_code_cell(cell.text) if cell.is_code else v4.new_markdown_cell(cell.text)
