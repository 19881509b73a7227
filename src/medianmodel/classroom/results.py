"""Where each student stands, read from the gradebook and from the notebooks that were run."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

from nbgrader.api import MissingEntry

from medianmodel.classroom import roster
from medianmodel.classroom.assignment import Assignment, Record
from medianmodel.classroom.cells import (
    code_by_mark,
    errors_in,
    headings,
    is_check,
    is_written_answer,
    name_of,
    named,
)
from medianmodel.classroom.checking import HINTS, error_in_words
from medianmodel.classroom.collection import unclaimed
from medianmodel.classroom.download import Owner
from medianmodel.classroom.recording import graded_copy

GRADED = "graded"
AWAITING = "awaiting written marks"
FAILED = "could not be graded"
NOTHING = "nothing was handed in"
NOT_RUN = "it has not been run yet; run `medianmodel grade`"


@dataclass(frozen=True)
class Item:
    """One check or one written answer. Its score is None until it is marked."""

    name: str
    task: str
    by_hand: bool
    is_prose: bool
    score: float | None
    tests_score: float | None
    max_score: float
    answer: str
    comment: str
    hints: list[str]
    attachments: dict[str, Any]


@dataclass(frozen=True)
class Result:
    """One student's row of the grades file, and the matter of their feedback."""

    student: str
    owner: Owner
    max_score: float
    cause: str = ""
    items: list[Item] = field(default_factory=list)
    penalty: float = 0.0
    notes: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        """The name in the download, or that of their folders if the download hid it."""
        return self.owner.name or self.student

    @property
    def status(self) -> str:
        """`GRADED`, `AWAITING`, or `FAILED` with its cause."""
        if self.cause:
            return f"{FAILED}: {self.cause}"
        return AWAITING if self.subtotal(self.items) is None else GRADED

    @property
    def score(self) -> float | None:
        """The total, once every part of it is known."""
        total = self.subtotal(self.items)
        return None if total is None else max(0.0, total - self.penalty)

    @property
    def earned(self) -> float:
        """The marks that are known so far."""
        return round(max(0.0, sum(item.score or 0 for item in self.items) - self.penalty), 2)

    def subtotal(self, items: list[Item]) -> float | None:
        """The sum of some of the marks, once all of those are known."""
        scores = [item.score for item in items if item.score is not None]
        return None if self.cause or len(scores) < len(items) else round(sum(scores), 2)


def all_results(assignment: Assignment) -> list[Result]:
    """A result for everyone whom the course knows, and for each notebook without a name."""
    with assignment.gradebook() as gradebook:
        recorded = [work.student_id for work in gradebook.assignment_submissions(assignment.name)]
        students = {*assignment.students(), *recorded}
        results = [result_of(assignment, gradebook, student) for student in students]
        max_score = gradebook.find_notebook(assignment.name, assignment.name).max_score
        for student, name in roster.absent(assignment, gradebook).items():
            if student not in students:
                results.append(Result(student, Owner(name), max_score, NOTHING))
    cause = "the file does not say whose it is; hand it in again as STUDENT.ipynb"
    results += [Result(name, Owner(name), max_score, cause) for name in unclaimed(assignment)]
    return sorted(results, key=lambda result: (result.name.casefold(), result.student))


def labels(results: list[Result]) -> dict[str, str]:
    """What to call each student: their name, or for namesakes that of their folders."""
    count = Counter(result.name for result in results)
    return {each.student: each.name if count[each.name] == 1 else each.student for each in results}


def result_of(assignment: Assignment, gradebook: Any, student: str) -> Result:
    """The student's result as it stands in the open `gradebook`."""
    record = assignment.records.get(student, Record())
    max_score = gradebook.find_notebook(assignment.name, assignment.name).max_score
    owner = roster.owner_of(student, record)
    filed = [] if owner.name in student else [f"filed under {student}"]
    result = Result(student, owner, max_score, notes=record.collection_notes + filed)
    handed_in = assignment.folder("submitted", student).is_dir()
    if record.cause and handed_in:
        return replace(result, cause=record.cause)
    not_run = NOT_RUN if handed_in else NOTHING
    try:
        marks = gradebook.find_submission_notebook(assignment.name, assignment.name, student)
    except MissingEntry:
        return replace(result, cause=not_run)
    copies = graded_copy(assignment, student)
    items = _items(assignment, record, marks, *copies) if copies else []
    if not items or any(item.score is None and not item.by_hand for item in items):
        return replace(result, cause=not_run)
    penalty = marks.late_submission_penalty or 0.0
    notes = result.notes + record.notes + ([f"late penalty of {penalty:g}"] if penalty else [])
    notes += [
        f"{item.name} was changed by hand from {item.tests_score:g}"
        for item in items
        if not item.by_hand and item.tests_score not in (None, item.score)
    ]
    return replace(result, items=items, penalty=penalty, notes=notes)


def _items(assignment: Assignment, record: Record, marks: Any, ran: Any, mended: Any) -> list[Item]:
    grades = {grade.name: grade for grade in marks.grades}
    comments = {comment.name: comment.manual_comment for comment in marks.comments}
    tasks = headings(assignment.release)
    released = named(assignment.release)
    model = named(assignment.source)
    code = code_by_mark(mended)
    items = []
    for name, cell in named(mended).items():
        if name not in grades:
            continue
        grade = grades[name]
        written = is_written_answer(cell)
        own = [cell] if written else code.get(name, [])
        blank = written and cell.source == released[name].source
        score = _score(grade, written, blank)
        hints = []
        if score is not None and score < grade.max_score:
            if is_check(cell):
                hints = _hints_for_code(named(ran).get(name, cell), own)
            else:
                hints = _hints_for_writing(model.get(name, cell).source, blank)
        remarks = [*(comments.get(name_of(piece)) for piece in own), record.reasons.get(name)]
        item = Item(
            name=name,
            task=tasks.get(name, name),
            by_hand=not is_check(cell),
            is_prose=written,
            score=score,
            tests_score=grade.auto_score,
            max_score=grade.max_score,
            answer="" if blank else "\n\n".join(piece.source for piece in own),
            comment="\n".join(filter(None, remarks)),
            hints=hints,
            attachments=cell.get("attachments") or {},
        )
        items.append(item)
    return items


def _score(grade: Any, written: bool, blank: bool) -> float | None:
    """nbgrader counts an unmarked answer as 0, and misses one that is in a cell of its own."""
    if grade.manual_score is not None:
        return float(grade.score)
    if written:
        return 0.0 if blank else None
    return None if grade.auto_score is None else float(grade.score)


def _hints_for_code(check: Any, own_cells: list[Any]) -> list[str]:
    """Any error in the student's cells, and then the check's hints, which give away no answer."""
    hints = [
        f"Your code raised {error.ename}: {error.evalue[:200]}"
        for error in errors_in(own_cells)
        if error.ename not in ("NotImplementedError", "KeyboardInterrupt", "CellTimeoutError")
    ]
    for output in check.outputs:
        hints += map(str, output.get("data", {}).get(HINTS, {}).get("hints", []))
    errors = errors_in([check])
    for error in [each for each in errors if each.ename == "CellTimeoutError"] or errors[:1]:
        hints.append(_hint_for_plain_check(error, check.source))
    return list(dict.fromkeys(hints)) or [
        "The marker changed this mark, or the check gave only part of it."
    ]


def _hint_for_plain_check(error: Any, source: str) -> str:
    """A check of bare assertions. A fixed message is safe, but a computed one may hold answers."""
    if error.ename != "AssertionError":
        return error_in_words(error.ename, error.evalue)
    if error.evalue and f'"{error.evalue}"' in source.replace("'", '"'):
        return str(error.evalue)
    return (
        "Your answer is not right for every input. Read the task again for the order, the signs "
        "and the special cases, and see that a function uses its arguments."
    )


def _hints_for_writing(model_answer: str, blank: bool) -> list[str]:
    """The paragraph of a model answer that starts `Hint:`, which is meant for students."""
    if blank:
        return ["No answer was found under this question."]
    found = re.search(r"^Hint: (.+)", model_answer, re.MULTILINE | re.DOTALL)
    general = "Each part of the question has its own mark. See that you gave a reason for each."
    return [" ".join(found[1].split("\n\n")[0].split()) if found else general]
