"""Writes the grades and the zip of feedback that Canvas or Moodle imports.

A grade is written only into a row that is surely the student's, and only over a blank or over a
grade that we handed back before. Everyone else is left out, and named with the reason.
"""

import re
import zipfile
from collections import Counter
from pathlib import Path
from statistics import mode

from medianmodel.checks import InputError
from medianmodel.classroom.assignment import (
    ANONYMOUS_CANVAS,
    CANVAS,
    MOODLE,
    Assignment,
    replace_file,
)
from medianmodel.classroom.feedback import feedback_page
from medianmodel.classroom.reporting import report
from medianmodel.classroom.results import GRADED, Result
from medianmodel.classroom.sheets import Sheet, as_number, blank_sheet, names_agree, read_sheet
from medianmodel.phrases import counted, printable, quoted

_HOW_TO_UPLOAD = {
    CANVAS: (
        "In Canvas, give the grades to Import in the gradebook, and the zip to Re-Upload "
        "Submissions on the assignment's page.\n"
        "Canvas names each page after the student's upload: tell them to save it as feedback.html."
        "\nGive --sheet a new export for each round. Without one, the grades suit only an "
        "assignment that has our name and total."
    ),
    MOODLE: (
        'In Moodle, first give the grades to Upload grading worksheet, and tick "Allow updating '
        'records that have been modified more recently", or it may skip a changed grade.\n'
        "Then give the zip to Upload multiple feedback files in a zip.\n"
        "Download a new worksheet for each round, so that your own changes in Moodle are kept."
    ),
    ANONYMOUS_CANVAS: (
        "In Canvas, give the zip to Re-Upload Submissions on the assignment's page.\n"
        "Canvas names each page after the student's upload: tell them to save it as feedback.html."
        "\nNo grades were written, because Canvas imports none while an assignment is anonymous. "
        "Type them into SpeedGrader from the grades file. Or, once Canvas shows the names, collect "
        "a new download and run this again: every mark is kept."
    ),
}


def hand_back(
    assignment: Assignment, export: Path | None, heading: str | None, replace: bool
) -> str:
    """Write the two files to upload, and say who was left out and what to do with the files.

    With `replace`, a grade in the `export` is overwritten whoever gave it.
    """
    results = report(assignment)
    grades_path = assignment.course / f"{assignment.name}-upload.csv"
    feedback_path = assignment.course / f"{assignment.name}-feedback.zip"
    system = _system(assignment, results)
    numbered = [result for result in results if result.owner.system == system]
    handed_back = [pair for record in assignment.records.values() for pair in record.handed_back]
    if export and system != ANONYMOUS_CANVAS:
        sheet = read_sheet(export, system, assignment.name, heading, numbered)
    elif system == MOODLE:
        raise InputError(
            "Moodle needs --sheet, because only the worksheet shows whose each number is. Give it "
            "the file from Download grading worksheet"
        )
    elif system == CANVAS and (handed_back or grades_path.exists()) and not replace:
        raise InputError(
            "grades were handed back before, and you may have changed some in Canvas since. Give "
            "a new export of the gradebook with --sheet, or add --replace to write them all again"
        )
    else:
        sheet = blank_sheet(assignment.name, numbered)

    out_of = as_number(sheet.out_of) or assignment.max_score
    claims = Counter(row.number for result in numbered for row in sheet.rows_for(result))
    left_out = []
    receiving = []
    changed = []
    for result in results:
        grade = round(result.earned * out_of / assignment.max_score, 2)
        cause = _why_unmatched(result, system, sheet, claims)
        if not cause and system == MOODLE and grade > out_of:
            cause = f"Moodle would skip their {grade:g}, which is over the maximum"
        if cause:
            left_out.append(f"{result.label}: {cause}")
            continue
        for row in sheet.rows_for(result):
            who = (
                f"{result.label}, {row.cells[0]} ({row.name})" if sheet.has_groups else result.label
            )
            cell = row.cells[sheet.grade_column]
            current = as_number(cell)
            is_ours = current == grade or [row.number, current] in handed_back
            if cell.upper() in ("EX", "N/A"):
                left_out.append(f"{who}: the sheet says {cell}, which was kept")
            elif cell and not (is_ours or replace):
                left_out.append(
                    f"{who}: the sheet has {cell}, which we have no record of handing back, so it "
                    f"was kept. To write {grade:g} over it, add --replace"
                )
            else:
                receiving.append((result, row.number))
                if system != ANONYMOUS_CANVAS:
                    assignment.records[result.student].handed_back.append([row.number, grade])
                    if current != grade:
                        changed.append((row, grade))

    # What an earlier run wrote may hold marks that no longer stand.
    grades_path.unlink(missing_ok=True)
    feedback_path.unlink(missing_ok=True)
    if not receiving:
        raise InputError(f"nobody can be handed back yet: {'; '.join(map(printable, left_out))}")
    assignment.save_records()
    with zipfile.ZipFile(feedback_path, "w", zipfile.ZIP_DEFLATED) as archive:
        for result, number in receiving:
            page = feedback_page(assignment, result.student)
            archive.write(page, _feedback_name(assignment, result, number))
    lines = [f"{assignment.name}: {counted(len(receiving), 'student')} for {system}."]
    if changed:
        replace_file(grades_path, sheet.upload(changed))
        lines.append(
            f"Grades: {grades_path}, which changes {counted(len(changed), 'row')} in the column "
            f"{quoted(sheet.header[sheet.grade_column])}, scaled to be out of {out_of:g}"
        )
    else:
        lines.append("Grades: there are none to upload.")
    lines.append(f"Feedback: {feedback_path}")
    if left_out:
        lines += ["Left out:", *(f"  {line}" for line in left_out)]
    return "\n".join([*map(printable, lines), _HOW_TO_UPLOAD[system]])


def _system(assignment: Assignment, results: list[Result]) -> str:
    """Where most of the class's work came from."""
    if systems := [result.owner.system for result in results if result.owner.system]:
        return mode(systems)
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


def _why_unmatched(result: Result, system: str, sheet: Sheet, claims: Counter[str]) -> str | None:
    """Why a submission's grade cannot go into the sheet, if it cannot.

    `claims` counts how often each number in the sheet is matched with a submission.
    """
    rows = sheet.rows_for(result)
    number = result.owner.lms_id
    if result.status != GRADED:
        return result.status
    if result.owner.system != system:
        return f"no download from {system} gave a number for them"
    if not rows:
        return (
            "their group is not in the sheet"
            if sheet.has_groups
            else f"their number, {number}, is not in the sheet"
        )
    if len({row.group for row in rows}) > 1 or any(claims[row.number] > 1 for row in rows):
        return "the sheet does not tell them from another of the same number or a similar name"
    if not sheet.has_groups and not names_agree(rows[0], result):
        return f"the sheet gives their number, {number}, to {quoted(rows[0].name)}"
    return None


def _feedback_name(assignment: Assignment, result: Result, number: str) -> str:
    """The importers split a name at its underscores, and take the first numbers for the student's.

    So a name has only letters here, or a number in it could send the page to someone else. See
    Canvas's `infer_comment_context_from_filename`, and Moodle's `assignfeedback_file`.
    """
    words = re.findall(r"[^\W\d_]+", result.name) or ["student"]
    if result.owner.system == MOODLE:
        return f"{' '.join(words)}_{number}_assignsubmission_file/{assignment.name}-feedback.html"
    name = "".join(words)
    if result.owner.system == ANONYMOUS_CANVAS:
        name = "anon"
    elif name == "anon":
        name = "student"
    return f"{name}_{number}_{assignment.records[result.student].attachment}_feedback.html"
