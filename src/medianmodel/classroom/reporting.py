"""Writes the grades file, the feedback pages and the summary that ends each command."""

import csv
import io
import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from medianmodel.classroom.assignment import Assignment, replace_file
from medianmodel.classroom.checking import MISSING_PACKAGE
from medianmodel.classroom.collection import how_to_choose
from medianmodel.classroom.feedback import feedback_page, write_feedback
from medianmodel.classroom.results import (
    AWAITING,
    FAILED,
    GRADED,
    NAMELESS,
    NOTHING,
    Result,
    all_results,
)
from medianmodel.phrases import counted, joined, printable

COLUMNS = ["student", "status", "score", "max_score", "code", "written", "lms_id", "notes"]

# A formula; or digits that a spreadsheet would shorten, or take for a date.
_NOT_KEPT_AS_TEXT = re.compile(r"\s*[-=+@].*|0\d+|\d{12,}|\d+[-/.:eE][-/.:\d]+", re.DOTALL)


def report(assignment: Assignment) -> list[Result]:
    """Write the grades file and every student's feedback afresh."""
    results = all_results(assignment)
    for result in results:
        is_stale = feedback_page(assignment, result.student).exists()
        if result.cause not in (NOTHING, NAMELESS) or is_stale:
            write_feedback(assignment, result)
    write_grades(assignment, results)
    return results


def write_grades(assignment: Assignment, results: Iterable[Result]) -> None:
    """Replace the grades file, which has a row for each student."""
    rows = [COLUMNS]
    for result in results:
        row = [
            as_text(result.label),
            result.status,
            f"{result.earned:g}" if result.status == GRADED else "",
            f"{assignment.max_score:g}",
            _subtotal(result, by_hand=False),
            _subtotal(result, by_hand=True),
            result.owner.lms_id,
            as_text("; ".join(result.notes)),
        ]
        rows.append(row)
    text = as_csv(rows)
    # Without a byte-order mark, Excel garbles any letter outside ASCII.
    encoding = "ascii" if text.isascii() else "utf-8-sig"
    replace_file(assignment.grades_file, text.encode(encoding, errors="replace"))


def _subtotal(result: Result, by_hand: bool) -> str:
    """The marks for code or for writing, once all of them are known."""
    scores: list[Any] = [item.score for item in result.items if item.by_hand == by_hand]
    return "" if result.cause or None in scores else f"{sum(scores):g}"


def as_csv(rows: list[list[str]], delimiter: str = ",") -> str:
    """The text of a CSV file with these rows."""
    table = io.StringIO()
    csv.writer(table, delimiter=delimiter).writerows(rows)
    return table.getvalue()


def as_text(value: str) -> str:
    """A cell that a spreadsheet will neither run nor alter."""
    return f"'{value}" if _NOT_KEPT_AS_TEXT.fullmatch(value) else value


def summary(assignment: Assignment, results: list[Result]) -> str:
    """A few lines that name everyone who needs the teacher's eye, and say what to do next."""
    count = Counter(FAILED if result.cause else result.status for result in results)
    states = [f"{count[state]} {state}" for state in (GRADED, AWAITING, FAILED) if count[state]]
    lines = [f"{assignment.name}, {counted(len(results), 'student')}: {', '.join(states)}."]
    lines += [f"  {each.label}: {each.cause}" for each in results if each.cause]
    lines += _fallen(assignment, results)
    lines += _missing_packages(results)
    lines.append(f"Grades, with notes to read: {assignment.grades_file}")
    lines.append(f"Feedback: {assignment.course / assignment.layout.feedback_directory}")
    where = (
        ""
        if assignment.course == Path.cwd()
        else f" --course {shlex.quote(str(assignment.course))}"
    )
    if count[AWAITING]:
        lines.append(f"Next: medianmodel mark {assignment.name}{where}")
    elif any(result.status == GRADED and result.owner.system for result in results):
        lines.append(f"Next: medianmodel hand-back {assignment.name}{where} --sheet EXPORT.csv")
    return "\n".join(map(printable, lines))


def _fallen(assignment: Assignment, results: list[Result]) -> list[str]:
    """Who has less than when grading began. Each is told of once."""
    lines = []
    for result in results:
        record = assignment.records[result.student]
        if result.earned < (record.marks_before or 0):
            now = "no score" if result.cause else f"{result.earned:g}"
            if result.status == AWAITING:
                now += ", with written answers to mark"
            remedy = how_to_choose(assignment, result.student)
            lines.append(f"  {result.label}: from {record.marks_before:g} to {now}{remedy}")
        record.marks_before = None
    assignment.save_records()
    title = "These scores fell. An earlier notebook has its marks again if you choose it:"
    return [title, *lines] if lines else []


def _missing_packages(results: list[Result]) -> list[str]:
    students = defaultdict(list)
    for result in results:
        hints = " ".join(hint for item in result.items for hint in item.hints)
        for package in set(MISSING_PACKAGE.findall(hints)):
            students[package].append(result.label)
    lines = [f"  {package}: {joined(students[package])}" for package in sorted(students)]
    title = "These lost marks for a missing package. To allow it, install it and grade --again:"
    return [title, *lines] if lines else []
