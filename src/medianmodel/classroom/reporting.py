"""Keeps the grades file and the feedback in step with the gradebook, and sums them up."""

import csv
import io
import re
from collections import Counter, defaultdict
from pathlib import Path

from medianmodel.classroom.assignment import Assignment, replace_file
from medianmodel.classroom.checking import MISSING_PACKAGE
from medianmodel.classroom.feedback import feedback_page, write_feedback
from medianmodel.classroom.results import AWAITING, FAILED, GRADED, Result, all_results, labels
from medianmodel.phrases import counted, joined, printable

COLUMNS = ["student", "status", "score", "max_score", "code", "written", "lms_id", "notes"]

# A formula; or digits that a spreadsheet would shorten, or take for a date.
_NOT_KEPT_AS_TEXT = re.compile(r"\s*[-=+@].*|0\d+|\d{12,}|\d+[-/.:eE][-/.:\d]+", re.DOTALL)


def report(assignment: Assignment, show_answers: bool) -> list[Result]:
    """Write the grades file and every student's feedback afresh."""
    results = all_results(assignment)
    handed_in = set(assignment.students())
    for result in results:
        stale = feedback_page(assignment, result.student).exists()
        if result.student in handed_in or result.items or stale:
            write_feedback(assignment, result, show_answers)
    write_grades(assignment, results)
    return results


def write_grades(assignment: Assignment, results: list[Result]) -> None:
    """Replace the grades file, which has a row for each student."""
    names = labels(results)
    rows = [COLUMNS]
    for result in results:
        code = result.subtotal([item for item in result.items if not item.by_hand])
        written = result.subtotal([item for item in result.items if item.by_hand])
        numbers = [result.score, result.max_score, code, written]
        row = [as_text(names[result.student]), result.status]
        row += ["" if number is None else f"{number:g}" for number in numbers]
        rows.append([*row, result.owner.lms_id, as_text("; ".join(result.notes))])
    table = io.StringIO()
    csv.writer(table).writerows(rows)
    text = table.getvalue()
    # Without a byte-order mark, Excel garbles any letter outside ASCII.
    encoding = "ascii" if text.isascii() else "utf-8-sig"
    replace_file(assignment.grades_file, text.encode(encoding, errors="replace"))


def as_text(value: str) -> str:
    """A cell that a spreadsheet will neither run nor alter."""
    return f"'{value}" if _NOT_KEPT_AS_TEXT.fullmatch(value) else value


def summary(assignment: Assignment, results: list[Result]) -> str:
    """A few lines that name everyone who needs the teacher's eye, and say what to do next."""
    names = labels(results)
    count = Counter(FAILED if result.cause else result.status for result in results)
    states = [f"{count[state]} {state}" for state in (GRADED, AWAITING, FAILED) if count[state]]
    lines = [f"{assignment.name}, {counted(len(results), 'student')}: {', '.join(states)}."]
    lines += [f"  {names[each.student]}: {each.cause}" for each in results if each.cause]
    lines += _fallen(assignment, results, names)
    lines += _missing_packages(results, names)
    noted = sum(bool(result.notes) for result in results)
    remark = f" (with notes on {counted(noted, 'student')})" if noted else ""
    lines.append(f"Grades: {assignment.grades_file}{remark}")
    lines.append(f"Feedback: {assignment.course / assignment.layout.feedback_directory}")
    where = "" if assignment.course == Path.cwd() else f' --course "{assignment.course}"'
    if count[AWAITING]:
        lines.append(f"Next: medianmodel mark {assignment.name}{where}")
    elif any(result.status == GRADED and result.owner.system for result in results):
        lines.append(f"Next: medianmodel hand-back {assignment.name}{where}")
    return "\n".join(map(printable, lines))


def _fallen(assignment: Assignment, results: list[Result], names: dict[str, str]) -> list[str]:
    """Who has less than when grading began. Each is told of once."""
    lines = []
    for result in results:
        record = assignment.records.get(result.student)
        if not record or record.marks_before is None:
            continue
        if result.earned < record.marks_before:
            now = "no score" if result.cause else f"{result.earned:g}"
            rest = ", with written answers to mark" if result.status == AWAITING else ""
            lines.append(f"  {names[result.student]}: from {record.marks_before:g} to {now}{rest}")
        record.marks_before = None
    assignment.save_records()
    title = "These scores fell. An earlier notebook has its marks again if you --choose it:"
    return [title, *lines] if lines else []


def _missing_packages(results: list[Result], names: dict[str, str]) -> list[str]:
    students = defaultdict(list)
    for result in results:
        hints = " ".join(hint for item in result.items for hint in item.hints)
        for package in set(MISSING_PACKAGE.findall(hints)):
            students[package].append(names[result.student])
    lines = [f"  {package}: {joined(students[package])}" for package in sorted(students)]
    title = "These lost marks for a missing package. To allow it, install it and grade --again:"
    return [title, *lines] if lines else []
