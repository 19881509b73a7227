"""Each student's marks, status and hints, from the gradebook and the notebooks that were run."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from nbgrader.api import MissingEntry

from medianmodel.classroom import roster
from medianmodel.classroom.assignment import Assignment, Record
from medianmodel.classroom.cells import (
    UngradableError,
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
NAMELESS = "the file does not say whose it is; hand it in again as STUDENT.ipynb"
NOT_RUN = "it has not been run yet; run `medianmodel grade`"


class Item(NamedTuple):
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


@dataclass
class Result:
    """One student's row of the grades file, and the matter of their feedback."""

    student: str
    owner: Owner
    cause: str = ""
    notes: list[str] = field(default_factory=list)
    items: list[Item] = field(default_factory=list)
    penalty: float = 0.0
    label: str = ""
    """What to call them before the teacher: their name, or for namesakes that of their folders."""

    @property
    def name(self) -> str:
        """The name in the download, or that of their folders if the download hid it."""
        return self.owner.name or self.student

    @property
    def status(self) -> str:
        """`GRADED`, `AWAITING`, or `FAILED` with its cause."""
        if self.cause:
            return f"{FAILED}: {self.cause}"
        return AWAITING if any(item.score is None for item in self.items) else GRADED

    @property
    def earned(self) -> float:
        """The marks that are known so far, which are the total once the status is `GRADED`."""
        return round(max(0.0, sum(item.score or 0 for item in self.items) - self.penalty), 2)


def all_results(assignment: Assignment) -> list[Result]:
    """A result for everyone whom the course knows, and for each notebook without a name."""
    graded = assignment.gradebook.assignment_submissions(assignment.name)
    students = {*assignment.students(), *(work.student_id for work in graded)}
    results = [result_of(assignment, student) for student in students]
    for student, name in roster.absent(assignment).items():
        if student not in students:
            results.append(Result(student, Owner(name), NOTHING))
    results += [Result(name, Owner(name), NAMELESS) for name in unclaimed(assignment)]
    count = Counter(result.name for result in results)
    for result in results:
        result.label = result.name if count[result.name] == 1 else result.student
    return sorted(results, key=lambda result: (result.name.casefold(), result.student))


def result_of(assignment: Assignment, student: str) -> Result:
    """The student's result as it stands in the gradebook."""
    record = assignment.records[student]
    owner = roster.owner_of(student, record)
    notes = [*record.collection_notes]
    if owner.name not in student:
        notes.append(f"filed under {student}")
    handed_in = assignment.folder("submitted", student).is_dir()
    if record.cause and handed_in:
        return Result(student, owner, record.cause, notes)
    try:
        work = assignment.work_of(student)
        items = _items(assignment, record, work, *graded_copy(assignment, student))
    except (MissingEntry, FileNotFoundError, UngradableError):
        items = []
    if not items or any(item.score is None and not item.by_hand for item in items):
        return Result(student, owner, NOT_RUN if handed_in else NOTHING, notes)
    notes += record.notes
    if penalty := work.late_submission_penalty or 0.0:
        notes.append(f"late penalty of {penalty:g}")
    notes += [
        f"{item.name} was changed by hand from {item.tests_score:g}"
        for item in items
        if not item.by_hand and item.tests_score not in (None, item.score)
    ]
    return Result(student, owner, "", notes, items, penalty)


def _items(assignment: Assignment, record: Record, work: Any, ran: Any, mended: Any) -> list[Item]:
    """Each cell that earns marks, from the gradebook's `work` and the notebook that was run."""
    grades = {grade.name: grade for grade in work.grades}
    comments = {comment.name: comment.manual_comment for comment in work.comments}
    tasks = headings(assignment.release)
    released = named(assignment.release)
    code = code_by_mark(mended)
    items = []
    for name, cell in named(mended).items():
        if not (grade := grades.get(name)):
            continue
        written = is_written_answer(cell)
        answer = [cell] if written else code.get(name, [])
        blank = written and cell.source == released[name].source
        score = _score(grade, written, blank)
        if score is None or score >= grade.max_score:
            hints = []
        elif is_check(cell):
            hints = _hints_for_code(named(ran).get(name, cell), answer, grade)
        else:
            hints = [_hint_for_writing(named(assignment.source).get(name, cell).source, blank)]
        remarks = [*(comments.get(name_of(piece)) for piece in answer), record.reasons.get(name)]
        item = Item(
            name=name,
            task=tasks.get(name, name),
            by_hand=not is_check(cell),
            is_prose=written,
            score=score,
            tests_score=grade.auto_score,
            max_score=grade.max_score,
            answer="" if blank else "\n\n".join(piece.source for piece in answer),
            comment="\n".join(filter(None, remarks)),
            hints=hints,
            attachments=cell.get("attachments") or {},
        )
        items.append(item)
    return items


def _score(grade: Any, written: bool, blank: bool) -> float | None:
    """nbgrader counts an unmarked answer as 0, and misses one that is in a cell of its own."""
    if grade.manual_score is not None or (not written and grade.auto_score is not None):
        return float(grade.score)
    return 0.0 if blank else None


def _hints_for_code(check: Any, answer: list[Any], grade: Any) -> list[str]:
    """Any error in the student's cells, and then the check's hints, which give away no answer."""
    hints = [
        f"Your code raised {error.ename}: {error.evalue:.200}"
        for error in errors_in(answer)
        if error.ename not in ("NotImplementedError", "KeyboardInterrupt", "CellTimeoutError")
    ]
    for output in check.outputs:
        hints += map(str, output.get("data", {}).get(HINTS, {}).get("hints", []))
    errors = errors_in([check])
    for error in [each for each in errors if each.ename == "CellTimeoutError"] or errors[:1]:
        hints.append(_hint_for_plain_check(error, check.source))
    if grade.auto_score not in (None, grade.score):
        # The tests' own deductions, such as "(−1.5)", would no longer add up to the mark.
        hints = [re.sub(r" ?\(−[\d.]+\)", "", hint) for hint in hints]
        hints.append(
            f"The tests gave {grade.auto_score:g}, and the marker changed that. "
            f"(−{grade.max_score - grade.score:g})"
        )
    return list(dict.fromkeys(hints)) or ["The check gave only part of its marks."]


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


def _hint_for_writing(model_answer: str, blank: bool) -> str:
    """The paragraph of a model answer that starts `Hint:`, which is meant for students."""
    if blank:
        return "No answer was found under this question."
    if found := re.search(r"^Hint: (.+(\n.+)*)", model_answer, re.MULTILINE):
        return " ".join(found[1].split())
    return "Each part of the question has its own mark. See that you gave a reason for each."
