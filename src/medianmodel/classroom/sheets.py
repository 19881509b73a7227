"""Reads and writes a sheet of grades: Canvas's gradebook export, or Moodle's grading worksheet.

Both systems import a grade by the student's number alone, so the names are compared here. The
forms are those that Canvas's `GradebookImporter` and Moodle's `assignfeedback_offline` read.
"""

import csv
import io
import re
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from medianmodel.checks import InputError
from medianmodel.classroom.assignment import CANVAS
from medianmodel.classroom.reporting import as_csv, as_text
from medianmodel.classroom.results import Result
from medianmodel.classroom.roster import spelling
from medianmodel.phrases import listed

Table = list[list[str]]

_DATE = re.compile(r"-|.{0,50}\d{4}.{0,50}")
"""In any language, a date has its year. Moodle writes a dash where there is no date yet."""


class Row(NamedTuple):
    """One student's row. The name is empty if the sheet hides it."""

    number: str
    name: str
    cells: list[str]
    group: str = ""


@dataclass
class Sheet:
    """The students' rows, the column of this assignment's grades, and how to write an upload."""

    header: list[str]
    rows: list[Row]
    grade_column: int
    uploaded_columns: list[int]
    out_of: str
    """As the sheet writes it, which shows its decimal mark."""
    has_groups: bool = False
    delimiter: str = ","

    def rows_for(self, result: Result) -> list[Row]:
        """The rows that a submission may belong to: its group's members, or that of its number."""
        if self.has_groups:  # the number in the download is then the group's, and no student's
            return [row for row in self.rows if spelling(row.group) == _name_in_download(result)]
        return [row for row in self.rows if row.number == result.owner.lms_id]

    def upload(self, grades: list[tuple[Row, float]]) -> bytes:
        """A file to import, with only these grades, and no column that could undo anything else."""
        table = [self.header]
        for row, grade in grades:
            text = f"{grade:g}"
            row.cells[self.grade_column] = text.replace(".", ",") if "," in self.out_of else text
            table.append(row.cells)
        kept = [[cells[column] for column in self.uploaded_columns] for cells in table]
        return as_csv(kept, self.delimiter).encode(errors="surrogateescape")


def read_sheet(
    path: Path, system: str, assignment: str, heading: str | None, results: list[Result]
) -> Sheet:
    """The teacher's export from `system`. In Canvas, `heading` may name the column of grades."""
    text = path.read_text("utf-8-sig", errors="surrogateescape")  # other bytes go back unchanged
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    lines = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        header, *table = filter(any, lines)
    except (csv.Error, ValueError):
        header, table = [], []
    table = [[cell.strip() for cell in cells] + [""] * len(header) for cells in table]
    if system == CANVAS:
        sheet = _canvas_sheet(header, table, assignment, heading)
    else:
        sheet = _moodle_sheet(header, table, results)
    if not sheet:
        raise InputError(
            f"the download came from {system}, but {path} is not a grading worksheet or gradebook "
            "export from there, with grades in points and not on a scale. Give the file just as it "
            "was downloaded, with no row added and no column moved"
        )
    if not any(map(sheet.rows_for, results)):
        raise InputError(f"{path} has none of these students: is it another assignment's?")
    sheet.delimiter = delimiter
    return sheet


def blank_sheet(assignment: str, results: list[Result]) -> Sheet:
    """The least that Canvas imports, with the grades still to fill in."""
    rows = [
        Row(result.owner.lms_id, "", [as_text(result.name), result.owner.lms_id, "", ""])
        for result in results
    ]
    return Sheet(["Student", "ID", "Section", assignment], rows, 3, [0, 1, 2, 3], out_of="")


def as_number(cell: str) -> float | None:
    """The number in a cell, with any decimal mark, or None."""
    return float(re.sub("[,٫]", ".", cell)) if re.fullmatch(r"\d+([.,٫]\d+)?", cell) else None


def names_agree(row: Row, result: Result) -> bool:
    """Whether the sheet and the download can mean the same person. A hidden name agrees with any.

    Punctuation and accents are ignored, and the family name may come first or last.
    """
    name = _name_in_download(result)
    # "Group 7" with the number 7 was collected as a hidden name too, so that is no proof of one.
    participant = "participant", spelling(row.cells[0]).removesuffix(row.number)
    is_hidden = name.removesuffix(row.number) in participant or (
        not result.owner.name and name.isalpha()
    )
    pattern = re.sub("[æ-ž]", ".{0,2}", re.escape(spelling(row.name)))  # ø may be o or oe
    rotations = [name[start:] + name[:start] for start in range(len(name))]
    return is_hidden or not row.name or any(re.fullmatch(pattern, each) for each in rotations)


def _name_in_download(result: Result) -> str:
    """A name that was taken for a hidden one survives in that of the student's folders."""
    return spelling(result.name.removesuffix(f"_{result.owner.lms_id}"))


def _canvas_sheet(
    header: list[str], table: Table, assignment: str, heading: str | None
) -> Sheet | None:
    """The columns are the name, "ID", any other IDs, the section, and then the assignments."""
    if "ID" not in header[1:3]:
        return None
    column = _canvas_column(header, assignment, heading)
    id_column = header.index("ID")
    section = id_column + 1
    while header[section].endswith((" ID", "Root Account")):
        section += 1
    rows = [Row(cells[id_column], " ".join(cells[:id_column]), cells) for cells in table]
    out_of = "".join(cells[column] for cells in table if cells[0] == "Points Possible")
    if out_of and as_number(out_of) is None:
        return None
    return Sheet(header, rows, column, [*range(section + 1), column], out_of)


def _canvas_column(header: list[str], assignment: str, heading: str | None) -> int:
    """The one column that has this heading, or else whose title holds the assignment's name."""
    titles = {
        column: found[1]
        for column, cell in enumerate(header)
        # An assignment is headed "Title (number)", and a grading period's total is much the same.
        if (found := re.fullmatch(r"(.*) \(\d+\)", cell))
        and not re.search(r"(Current|Final|Override) (Score|Points|Grade)", cell)
    }
    # "Homework 1: Geometry" holds "1-geometry", and "Homework 11: Geometry" does not.
    name = r"(?<!\d)(?<!\d\.)" + r"[\W_]*".join(re.findall(r"[^\W_]+", assignment))
    columns = [
        column
        for column, title in titles.items()
        if (heading in (title, header[column]) if heading else re.search(name, title, re.I))
    ]
    if len(columns) != 1:
        choices = listed([header[column] for column in titles], 20) or "it has no assignment"
        raise InputError(f"say with --column which column of the sheet is {assignment}: {choices}")
    return columns[0]


def _moodle_sheet(header: list[str], table: Table, results: list[Result]) -> Sheet | None:
    """Moodle translates every heading, so the columns are known by their order and their cells.

    They are "Participant 4711", the name unless it is hidden, the status, any group, the grade,
    its maximum, the dates of the submission and of the grade, and any comments. Others may stand
    between them.
    """
    # If no student follows the first row, that row is a title, which Moodle would not import.
    table = list(takewhile(lambda cells: re.fullmatch(r"\D+\d+", cells[0]), table))
    columns = [{cells[column] for cells in table} for column in range(len(header))]
    dates = [column for column, cells in enumerate(columns) if all(map(_DATE.fullmatch, cells))]
    # The maximum is the last column before a date that has the same number in every row.
    for maximum in reversed(range(2, max(dates, default=0))):
        if len(columns[maximum]) == 1 and as_number(table[0][maximum]):
            break
    else:
        return None
    grade_column = maximum - 1

    # The download bears the names of students, which are in column 1, or else those of groups.
    names = set(map(_name_in_download, results))
    named_in = max(
        range(1, grade_column),
        key=lambda column: len(names.intersection(map(spelling, columns[column]))),
        default=1,
    )
    rows = [
        Row(
            number=re.sub(r"\D", "", cells[0]),
            name=cells[1] if grade_column > 2 else "",  # or else column 1 is the status
            cells=cells,
            group=cells[named_in],
        )
        for cells in table
    ]
    # Moodle requires the date of the grade. A comment that went back would lose its formatting.
    uploaded = [*range(maximum), *[column for column in dates if column > maximum][:2]]
    return Sheet(header, rows, grade_column, uploaded, table[0][maximum], has_groups=named_in > 1)
