"""What students and instructors do in a course, for the classroom's tests."""

import copy
import csv
import html
import os
import re
import shutil
import time
import zipfile
from functools import cache
from pathlib import Path

import nbformat
from click.testing import CliRunner

from medianmodel.classroom.cells import is_answer, is_written_answer, named
from medianmodel.classroom.sandbox import why_unavailable
from medianmodel.cli import cli

MASTERS = Path(__file__).parents[1] / "notebooks" / "assignments"
NAMES = ["1-geometry", "2-theorems", "3-reproduction", "4-annealing", "5-real-data"]
FIRST = NAMES[0]
SEED = 482_913


@cache
def has_sandbox():
    return why_unavailable(Path.cwd()) is None


def stored(release, folder):
    """Unpack the course that a release made."""
    (archive,) = (Path(__file__).parent / "classroom").glob(f"course-{release}.*")
    shutil.unpack_archive(archive, folder)
    return folder


def made_once(tmp_path_factory, name, make):
    """A folder that `make` writes for the first test to ask, in whichever process of xdist's."""
    shared = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        shared = shared.parent
    folder = shared / name / "course"
    try:
        folder.parent.mkdir()
    except FileExistsError:
        while not (outcome := list(folder.parent.glob("outcome-*"))):
            time.sleep(0.1)
        assert outcome[0].name == "outcome-made", f"an earlier test could not make {name}"
        return folder
    outcome = "failed"
    try:
        make(folder)
        outcome = "made"
    finally:
        (folder.parent / f"outcome-{outcome}").touch()
    return folder


def read(course, folder, name=FIRST):
    return nbformat.read(course / folder / name / f"{name}.ipynb", as_version=4)


def make_slips(notebook, slips):
    """Replace each right text, which one answer holds, by a wrong one."""
    for right, wrong in slips:
        (cell,) = [cell for cell in notebook.cells if is_answer(cell) and right in cell.source]
        cell.source = cell.source.replace(right, wrong)
    return notebook


def answered(course, *slips, name=FIRST):
    """The students' copy with the model's code and some prose typed in, and then each slip made."""
    notebook = read(course, "release", name)
    model = named(read(course, "source", name))
    for key, cell in named(notebook).items():
        if is_written_answer(cell):
            cell.source = f"My thoughts on {key}."
        elif is_answer(cell):
            cell.source = re.sub(r" *### \w+ SOLUTION\n?", "", model[key].source)
    return make_slips(notebook, slips)


@cache
def solutions(name):
    """The code of each answer cell, for each style in `classroom/solutions`."""
    text = (Path(__file__).parent / "classroom" / "solutions" / f"{name}.txt").read_text("utf-8")

    def sections(sign, text):
        pieces = re.split(rf"^{sign} (\S+)\n", text, flags=re.MULTILINE)[1:]
        return dict(zip(pieces[::2], pieces[1::2], strict=True))

    return {style: sections("---", cells) for style, cells in sections("===", text).items()}


def solved(notebook, name, style):
    """The notebook with one of those solutions in place of its code."""
    for key, code in solutions(name)[style].items():
        named(notebook)[key].source = code
    return notebook


def insert(notebook, name, cell, offset=1):
    """Put a cell under the named one, or with an offset of 0 above it."""
    notebook.cells.insert(notebook.cells.index(named(notebook)[name]) + offset, cell)
    return notebook


def duplicate(notebook, name):
    """Copy a cell with its metadata, as JupyterLab does. Returns the upper and the lower."""
    upper = named(notebook)[name]
    lower = copy.deepcopy(upper)
    lower.id += "-copy"
    insert(notebook, name, lower)
    return upper, lower


def split(notebook, name, line):
    upper, lower = duplicate(notebook, name)
    lines = upper.source.splitlines()
    upper.source = "\n".join(lines[:line])
    lower.source = "\n".join(lines[line:])
    return notebook


def strip(notebook):
    notebook.metadata = {}
    for cell in notebook.cells:
        cell.metadata = {}
    return notebook


def as_bytes(content):
    return content if isinstance(content, bytes) else nbformat.v4.writes(content).encode()


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, as_bytes(content))
    return path


def command(*arguments, typed=None):
    return CliRunner().invoke(cli, list(map(str, arguments)), input=typed, catch_exceptions=False)


def grade(course, *options, name=FIRST):
    """Run `medianmodel grade`, in the sandbox wherever there is one."""
    unprotected = [] if has_sandbox() else ["--no-sandbox"]
    result = command("grade", name, "--course", course, *unprotected, *options)
    assert result.exit_code == 0, result.output
    return result


def hand_in(course, files, *options, name=FIRST):
    """Grade a download of these files."""
    return grade(
        course, "--from", zipped(course.parent / "download.zip", files), *options, name=name
    )


def mark(course, typed, *options, name=FIRST):
    return command("mark", name, "--course", course, *options, typed=typed)


def grades(course, name=FIRST):
    with (course / f"{name}-grades.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len({row["student"] for row in rows}) == len(rows)
    return {row["student"]: row for row in rows}


def scores(course, name=FIRST):
    return {student: row["score"] for student, row in grades(course, name).items()}


def feedback(course, student, name=FIRST):
    page = course / "feedback" / student / name / f"{name}.html"
    return html.unescape(page.read_text(encoding="utf-8"))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
