"""Writes marks into nbgrader's gradebook, and keeps each mark by hand with the text that earned it.

When an answer is replaced, its mark is set aside. It returns if the answer does.
"""

import hashlib
from dataclasses import replace
from typing import Any, NamedTuple

import nbformat
from nbgrader.preprocessors import AssignLatePenalties, SaveAutoGrades

from medianmodel.classroom.assignment import QUIET, Assignment, Record, replace_file
from medianmodel.classroom.cells import (
    UngradableError,
    code_by_mark,
    is_check,
    is_written_answer,
    named,
    read_cells,
    squeezed,
)
from medianmodel.classroom.collection import TIMESTAMP
from medianmodel.classroom.mending import MENDED, mend, prose


class Mark(NamedTuple):
    """All that a marker can give one cell. `Mark()` is none of it."""

    score: float | None = None
    comment: str | None = None
    extra_credit: float | None = None


def record_run(assignment: Assignment, student: str, notebook: Any) -> None:
    """Save a notebook that was run, and its marks for code.

    The steps are so ordered that stopping after any of them loses no mark and misplaces none.
    """
    record = assignment.records[student]
    try:
        before = _digests(graded_copy(assignment, student)[1])
    except (FileNotFoundError, UngradableError):
        before = record.answers
    now = _digests(notebook)
    submitted = assignment.folder("submitted", student)
    timestamp = assignment.layout.get_existing_timestamp(str(submitted))
    gradebook = assignment.gradebook
    with gradebook.db():  # which undoes whatever an error leaves uncommitted
        gradebook.update_or_create_student(student)
        with gradebook.db.no_autoflush:  # or SQLAlchemy warns of nbgrader's half-made rows
            gradebook.update_or_create_submission(assignment.name, student, timestamp=timestamp)
        work = assignment.work_of(student)

        for name, digest in before.items():
            if digest != now.get(name) and (mark := _mark(work, record, name)) != Mark():
                record.set_aside[f"{name} {digest}"] = list(mark)
                assignment.save_records()
                _give(work, record, name, Mark())
        gradebook.db.commit()

        path = assignment.notebook("autograded", student)
        replace_file(path, nbformat.v4.writes(notebook).encode(errors="replace"))
        if timestamp:
            replace_file(path.with_name(TIMESTAMP), (submitted / TIMESTAMP).read_bytes())
        record.answers = now
        for step in SaveAutoGrades, AssignLatePenalties:
            saver = step(config=assignment.config, log=QUIET)
            saver.preprocess(notebook, assignment.resources(student))
        gradebook.db.expire_all()  # those steps wrote through sessions of their own

        for name, digest in now.items():
            key = f"{name} {digest}"
            mark = _mark(work, record, name)
            if mark == Mark():
                mark = Mark(*record.set_aside.get(key, ()))
            if mark != Mark():  # even one that stayed, since nbgrader has just asked for it afresh
                _give(work, record, name, mark)
                gradebook.db.commit()
            record.set_aside.pop(key, None)


def record_mark(
    assignment: Assignment, student: str, cell: str, score: float | None, words: str
) -> None:
    """Save a mark by hand. With no score, a check has its tests' mark again."""
    record = assignment.records[student]
    work = assignment.work_of(student)
    _give(work, record, cell, Mark(score, words or None, _mark(work, record, cell).extra_credit))
    assignment.save_records()
    assignment.gradebook.db.commit()


def _mark(work: Any, record: Record, name: str) -> Mark:
    grade, comment = _rows(work, name)
    words = (comment.manual_comment if comment else record.reasons.get(name)) or None
    return Mark(grade.manual_score, words, grade.extra_credit) if grade else Mark(comment=words)


def _give(work: Any, record: Record, name: str, mark: Mark) -> None:
    grade, comment = _rows(work, name)
    if grade:
        grade.manual_score = mark.score
        grade.extra_credit = mark.extra_credit
        grade.needs_manual_grade = mark.score is None and grade.auto_score is None
    if comment:
        comment.manual_comment = mark.comment
    else:
        record.reasons[name] = mark.comment or ""


def _rows(work: Any, name: str) -> list[Any]:
    """A cell's grade and its comment in the gradebook. It may lack either."""
    return [{row.name: row for row in rows}.get(name) for rows in (work.grades, work.comments)]


def graded_copy(assignment: Assignment, student: str) -> tuple[Any, Any]:
    """The student's notebook as it was last run, and as mended. They differ if nbgrader ran it."""
    content = assignment.notebook("autograded", student).read_bytes()
    cells = read_cells(content)
    ran = nbformat.v4.reads(content)
    if ran.metadata.get(MENDED):
        return ran, ran
    # Its hidden tests would be taken for the student's edits.
    checks = {name: cell for name, cell in named(assignment.release).items() if is_check(cell)}
    as_handed_in = [
        replace(cell, text=checks[cell.name].source) if cell.name in checks else cell
        for cell in cells
    ]
    return ran, mend(as_handed_in, assignment.release)[0]


def _digests(mended: Any) -> dict[str, str]:
    """A digest of what each cell's mark rests on: an answer's prose, or the code of its task."""
    code = code_by_mark(mended)
    digests = {}
    for name, cell in named(mended).items():
        if is_written_answer(cell):
            text = squeezed(prose(cell.source)) + str(cell.get("attachments") or "")
        else:
            text = "\n".join(piece.source.rstrip() for piece in code.get(name, [cell]))
        digests[name] = hashlib.sha256(text.encode()).hexdigest()[:16]
    return digests
