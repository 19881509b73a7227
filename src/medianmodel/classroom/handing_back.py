"""Writes the grades and the feedback in the forms that Canvas and Moodle import.

Both systems find a student by number alone. The forms are those read by Canvas's
`GradebookImporter` and `infer_comment_context_from_filename`, and by the importers of Moodle's
`assignfeedback_offline` and `assignfeedback_file`.
"""

import codecs
import csv
import io
import re
import zipfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from medianmodel.checks import InputError
from medianmodel.classroom.assignment import (
    ANONYMOUS_CANVAS,
    CANVAS,
    MOODLE,
    Assignment,
    replace_file,
)
from medianmodel.classroom.feedback import feedback_page
from medianmodel.classroom.reporting import as_text, report
from medianmodel.classroom.results import GRADED, Result, labels
from medianmodel.phrases import counted, listed, printable, quoted

_NUMBER = re.compile(r"(\d+)(?:([.,٫])(\d+))?")

_RENAMED = (
    "Canvas names each page after the student's upload: tell them to save it as feedback.html."
)
_HOW_TO_UPLOAD = {
    CANVAS: [
        "In Canvas, give the grades to Import in the gradebook, and the zip to Re-Upload "
        "Submissions on the assignment's page.",
        _RENAMED,
    ],
    MOODLE: [
        "In Moodle, first give the grades to Upload grading worksheet, and then the zip to Upload "
        "multiple feedback files in a zip.",
    ],
    ANONYMOUS_CANVAS: [
        "In Canvas, give the zip to Re-Upload Submissions on the assignment's page.",
        _RENAMED,
        "No grades were written, because Canvas imports none while an assignment is anonymous. "
        "Type them into SpeedGrader from the grades file. Or, once Canvas shows the names, collect "
        "a new download and run this again: every mark is kept.",
    ],
}


@dataclass
class _Sheet:
    """A table of grades, where they go in it, and how it is written."""

    rows: list[list[str]]
    numbers: list[str]
    """The student's number in each row, or nothing."""
    column: int
    out_of: str
    """As the sheet writes it, which shows its decimal mark."""
    delimiter: str = ","
    newline: str = "\r\n"
    encoding: str = "utf-8"


def hand_back(
    assignment: Assignment, export: Path | None, heading: str | None, show_answers: bool
) -> str:
    """Write the two files to upload, and say who was left out and what to do with them."""
    results = report(assignment, show_answers)
    grades_path = assignment.course / f"{assignment.name}-upload.csv"
    feedback_path = assignment.course / f"{assignment.name}-feedback.zip"
    system = _system(assignment, results)
    left_out = {each.student: cause for each in results if (cause := _why_not(each, system))}
    ready = [result for result in results if result.student not in left_out]

    lines = []
    sheet = None
    if ready and system != ANONYMOUS_CANVAS:
        sheet = (
            _read(export, system, assignment.name, heading)
            if export
            else _new(system, assignment.name, ready)
        )
        if not {result.owner.lms_id for result in ready} & set(sheet.numbers):
            raise InputError(f"{export} has none of these students: is it another assignment's?")
        left_out |= {each.student: cause for each in ready if (cause := _fill(sheet, each, system))}
        ready = [result for result in ready if result.student not in left_out]
        lines += _about(sheet, grades_path, ready, is_own=export is not None)

    # What an earlier run wrote may hold marks that no longer stand.
    grades_path.unlink(missing_ok=True)
    feedback_path.unlink(missing_ok=True)
    names = labels(results)
    omitted = [f"  {names[student]}: {cause}" for student, cause in left_out.items()]
    if not ready:
        raise InputError(f"nobody can be handed back yet: {'; '.join(map(str.strip, omitted))}")
    if sheet:
        replace_file(grades_path, _as_bytes(sheet))
    replace_file(feedback_path, _zipped_feedback(assignment, ready))
    lines.insert(0, f"{assignment.name}: {counted(len(ready), 'student')} for {system}.")
    lines.append(f"Feedback: {feedback_path}")
    lines += ["Left out:", *omitted] if omitted else []
    return "\n".join(map(printable, lines + _HOW_TO_UPLOAD[system]))


def _system(assignment: Assignment, results: list[Result]) -> str:
    """Where most of the class's work came from."""
    if systems := Counter(result.owner.system for result in results if result.owner.system):
        return systems.most_common(1)[0][0]
    if any(result.owner.lms_id or not result.owner.name for result in results):
        raise InputError(
            "the course does not record where this download came from. Collect it again, which "
            f"keeps every mark: medianmodel grade {assignment.name} --from DOWNLOAD"
        )
    raise InputError(
        "nothing can be uploaded, because no work was collected from a download of Canvas or "
        f"Moodle, which gives each student's number. The marks are in {assignment.grades_file}, "
        "and you can send each student their page from feedback/"
    )


def _why_not(result: Result, system: str) -> str | None:
    if result.status != GRADED:
        return result.status
    if result.owner.system != system:
        return f"not in a download from {system}, so their number there is not known"
    return None


def _new(system: str, name: str, results: list[Result]) -> _Sheet:
    """The least that each system takes, with the grades still to fill in."""
    if system == CANVAS:
        rows = [["Student", "ID", "Section", name]]
        rows += [[as_text(each.name), each.owner.lms_id, "", ""] for each in results]
    else:
        rows = [["Identifier", "Full name", "Last modified (grade)", "Grade"]]
        rows += [
            [f"Participant {each.owner.lms_id}", as_text(each.name), "-", ""] for each in results
        ]
    numbers = ["", *(result.owner.lms_id for result in results)]
    return _Sheet(rows, numbers, column=3, out_of=f"{results[0].max_score:g}")


def _read(export: Path, system: str, name: str, heading: str | None) -> _Sheet:
    content = export.read_bytes()
    encoding = "utf-8-sig" if content.startswith(codecs.BOM_UTF8) else "utf-8"
    text = content.decode(encoding, errors="surrogateescape")  # any other bytes go back unchanged
    first_line = text.partition("\n")[0]
    delimiter = max(",;\t", key=first_line.count)
    try:
        rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))
    except csv.Error:
        rows = []
    locate = _locate_in_canvas if system == CANVAS else _locate_in_moodle
    if not rows or not (found := locate(rows, name, heading)):
        wanted = {
            CANVAS: "an export of Canvas's gradebook",
            MOODLE: "a grading worksheet of Moodle, with grades in points and not on a scale",
        }
        raise InputError(f"the download came from {system}, but {export} is not {wanted[system]}")
    return _Sheet(rows, *found, delimiter, "\r\n" if first_line.endswith("\r") else "\n", encoding)


def _locate_in_canvas(
    rows: list[list[str]], name: str, heading: str | None
) -> tuple[list[str], int, str] | None:
    """Canvas translates none of the cells read here. It heads an assignment "Title (number)"."""
    if "ID" not in rows[0][1:3]:
        return None
    titles = {
        place: found[1]
        for place, cell in enumerate(rows[0])
        # "Final Score (2026)" is a grading period's total.
        if (found := re.fullmatch(r"(.*) \(\d+\)", cell))
        and not re.search(r"(Current|Final|Override) (Score|Points|Grade)", cell)
    }
    if heading:
        places = [
            place for place, cell in enumerate(rows[0]) if heading in (cell, titles.get(place))
        ]
    else:
        places = [place for place in titles if _letters(name) in _letters(titles[place])]
        places = places or list(titles)
    if len(places) != 1:
        choices = listed([rows[0][place] for place in titles], 20) or "it has no assignment"
        raise InputError(f"say with --column which column of the sheet is {name}: {choices}")
    (column,) = places
    numbers = [_cell(row, rows[0].index("ID")) for row in rows]
    points = [_cell(row, column) for row in rows if "Points Possible" in _cell(row, 0)]
    return numbers, column, points[0] if points else ""


def _locate_in_moodle(
    rows: list[list[str]], name: str, heading: str | None
) -> tuple[list[str], int, str] | None:
    """Moodle translates every heading, so the columns are known by what they hold.

    The first is "Participant 4711". The grades stand just before their maximum, which is the last
    column with one number in every row.
    """
    found = [re.fullmatch(r"\D+(\d+)", _cell(row, 0)) for row in rows[1:]]
    students = [row for row, number in zip(rows[1:], found, strict=True) if number]
    for column in reversed(range(1, len(rows[0]) - 1)):
        grades = {_cell(row, column) for row in students} - {""}
        most = {_cell(row, column + 1) for row in students}
        are_numbers = all(map(_NUMBER.fullmatch, grades | most))
        if len(most) == 1 and are_numbers and heading in (None, rows[0][column]):
            return ["", *(number[1] if number else "" for number in found)], column, most.pop()
    return None


def _cell(row: list[str], column: int) -> str:
    return row[column].strip() if column < len(row) else ""


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _points(sheet: _Sheet) -> float:
    """What the sheet's grades are out of, or 0 if it does not say."""
    found = _NUMBER.fullmatch(sheet.out_of)
    return float(f"{found[1]}.{found[3] or 0}") if found else 0


def _fill(sheet: _Sheet, result: Result, system: str) -> str | None:
    """Write the student's grade, or say why not."""
    if result.owner.lms_id not in sheet.numbers:
        return f"their number, {result.owner.lms_id}, is not in the sheet"
    row = sheet.rows[sheet.numbers.index(result.owner.lms_id)]
    if (cell := _cell(row, sheet.column)).upper() in ("EX", "N/A"):
        return f"the sheet says {cell}, which was kept"
    if system == MOODLE and result.earned > result.max_score:
        return f"Moodle would skip their {result.earned:g}, which is over the maximum"
    score = result.earned * (_points(sheet) or result.max_score) / result.max_score
    row += [""] * (sheet.column + 1 - len(row))
    row[sheet.column] = f"{round(score, 2):g}".replace(".", "," if "," in sheet.out_of else ".")
    return None


def _about(sheet: _Sheet, path: Path, results: list[Result], is_own: bool) -> list[str]:
    column = quoted(sheet.rows[0][sheet.column])
    lines = [f"Grades: {path}, in the column {column}"]
    marks = results[0].max_score if results else 0
    if not is_own:
        needs = f"is named {column}" if sheet.rows[0][0] == "Student" else "is shown in English"
        lines.append(
            f"  That suits an assignment that {needs} and is out of {marks:g}. For any other, "
            "give your own export with --sheet."
        )
    elif _points(sheet) not in (0, marks):
        lines.append(f"  The marks out of {marks:g} were scaled to the sheet's {_points(sheet):g}.")
    return lines


def _as_bytes(sheet: _Sheet) -> bytes:
    table = io.StringIO()
    csv.writer(table, delimiter=sheet.delimiter, lineterminator=sheet.newline).writerows(sheet.rows)
    return table.getvalue().encode(sheet.encoding, errors="surrogateescape")


def _zipped_feedback(assignment: Assignment, results: list[Result]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for result in results:
            page = feedback_page(assignment, result.student).read_bytes()
            archive.writestr(_feedback_name(assignment, result), page)
    return content.getvalue()


def _feedback_name(assignment: Assignment, result: Result) -> str:
    """The importers split a name at its underscores, and take the first numbers for the student's.

    So a name has only letters here, or a number in it could send the page to someone else.
    """
    owner = result.owner
    words = re.findall(r"[^\W\d_]+", result.name) or ["student"]
    if owner.system == MOODLE:
        folder = f"{' '.join(words)}_{owner.lms_id}_assignsubmission_file"
        return f"{folder}/{assignment.name}-feedback.html"
    name = "".join(words)
    if owner.system == ANONYMOUS_CANVAS:
        name = "anon"
    elif name == "anon":
        name = "student"
    return f"{name}_{owner.lms_id}_{assignment.records[result.student].attachment}_feedback.html"
