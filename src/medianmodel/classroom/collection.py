"""Brings a download into the course, and settles which file is a student's submission.

Every file that was ever handed in stays, unchanged, in `originals`. A student's folder in
`submitted` holds their current files.
"""

import hashlib
from collections import defaultdict
from pathlib import Path
from typing import Any

from medianmodel.checks import InputError
from medianmodel.classroom import roster
from medianmodel.classroom.assignment import Assignment, replace_file
from medianmodel.classroom.cells import UngradableError, is_answer, named, read_cells, squeezed
from medianmodel.classroom.download import (
    HandedIn,
    Owner,
    identify,
    is_notebook,
    read_download,
    read_files,
)
from medianmodel.classroom.mending import mend
from medianmodel.phrases import listed

TIMESTAMP = "timestamp.txt"
"""nbgrader's record of when work came in. A student must not be able to supply it."""


def collect(assignment: Assignment, source: Path | None) -> None:
    """Take in the zip or folder `source`, and any notebook that lies loose in `submitted`."""
    submitted = assignment.course / assignment.layout.submitted_directory
    pattern = f"*{assignment.name}*.ipynb"
    loose = read_files(submitted, [*submitted.glob(pattern), *submitted.glob(f"*/{pattern}")])
    download = read_download(source) if source else []
    if source and not download:
        raise InputError(f"{source} holds no files")
    for files in identify(loose, assignment.name), identify(download, assignment.name):
        _take_in(assignment, files)
    assignment.save_records()


def choose(assignment: Assignment, original: Path) -> None:
    """Make a notebook in `originals` its student's submission."""
    path = original if original.is_file() else assignment.course / original
    if not path.is_file() or path.resolve().parent.parent != assignment.originals.resolve():
        raise InputError(f"--choose needs a file in {assignment.originals}/STUDENT, not {original}")
    student = path.resolve().parent.name
    _replace_notebooks(assignment, student, [path.read_bytes()])
    assignment.records[student].collection_notes = [f"{path.name} was chosen"]
    assignment.save_records()


def unclaimed(assignment: Assignment) -> list[str]:
    """The notebooks that came without a student's name, and have not come with one since."""
    nameless = [path for path in _files(assignment.originals) if is_notebook(path.name)]
    if not nameless:
        return []
    folders = [assignment.folder("submitted", student) for student in assignment.students()]
    folders += assignment.originals.glob("*/")
    claimed = {_digest(path.read_bytes()) for folder in folders for path in _files(folder)}
    return [path.name for path in nameless if _digest(path.read_bytes()) not in claimed]


def submission(assignment: Assignment, student: str) -> tuple[Any, list[str]]:
    """The student's one notebook, mended, and notes on it."""
    files = _files(assignment.folder("submitted", student))
    others = [path.name for path in files if not is_notebook(path.name)]
    versions = {}
    cause = f"no notebook was handed in, only {listed(others)}" if others else "the folder is empty"
    for path in [path for path in files if is_notebook(path.name)]:
        try:
            notebook, notes = mend(read_cells(path.read_bytes()), assignment.release)
        except UngradableError as error:
            cause = str(error)
            others.append(path.name)
        else:
            versions[tuple(cell.source for cell in notebook.cells)] = (path, notebook, notes)
    if not versions:
        raise UngradableError(cause)
    found = list(versions.values())
    begun = [version for version in found if _is_begun(version[1], assignment.release)]
    if len(begun) > 1:
        kept = [_keep(assignment, student, path.name, path.read_bytes()) for path, _, _ in begun]
        paths = " or ".join(f'"{path.relative_to(assignment.course).as_posix()}"' for path in kept)
        raise UngradableError(f"{len(begun)} different notebooks; give --choose {paths}")
    _, notebook, notes = (begun or found)[0]
    return notebook, notes + ([f"also handed in: {listed(others)}"] if others else [])


def _is_begun(notebook: Any, release: Any) -> bool:
    cells = named(notebook)
    answers = {name: cell for name, cell in named(release).items() if is_answer(cell)}
    return any(squeezed(cells[name].source) != squeezed(answers[name].source) for name in answers)


def _take_in(assignment: Assignment, files: list[HandedIn]) -> None:
    by_owner: dict[Owner, list[HandedIn]] = defaultdict(list)
    for file in files:
        if file.owner.name:
            by_owner[file.owner].append(file)
        else:
            _keep(assignment, "", file.name, file.content)
    students = roster.enrol(assignment, by_owner)
    assignment.save_records()  # before any file, so that no folder is ever without its number
    for owner, student in students.items():
        _receive(assignment, student, by_owner[owner])
        _note_attachment(assignment, student, by_owner[owner])


def _receive(assignment: Assignment, student: str, files: list[HandedIn]) -> None:
    """File one student's part of a download. A notebook that was seen before replaces nothing."""
    folder = assignment.folder("submitted", student)
    current = [path for path in _files(folder) if is_notebook(path.name)]
    seen = {_digest(path.read_bytes()) for path in current + _files(assignment.originals / student)}
    notebooks = []
    for file in files:
        _keep(assignment, student, file.name, file.content)
        if is_notebook(file.name):
            notebooks.append(file.content)
        elif _digest(file.content) not in seen or not (folder / file.name).exists():
            name = f"their {file.name}" if file.name.lower() == TIMESTAMP else file.name
            replace_file(folder / name, file.content)
    is_new = any(_digest(content) not in seen for content in notebooks)
    if is_new:
        notes = ["handed in late"] if any(file.late for file in files) else []
        notes += ["replaces an earlier notebook, which is kept in originals"] if current else []
        assignment.records[student].collection_notes = notes
    if is_new or (notebooks and len(current) != 1):
        _replace_notebooks(assignment, student, notebooks)


def _note_attachment(assignment: Assignment, student: str, files: list[HandedIn]) -> None:
    """Canvas takes feedback only on the latest upload, and its numbers rise with time."""
    record = assignment.records[student]
    notebooks = [file for file in files if is_notebook(file.name)]
    latest = max(notebooks or files, key=lambda file: file.attachment)
    graded = assignment.notebook("submitted", student)
    is_graded = graded.is_file() and graded.read_bytes() == latest.content
    if latest.attachment > (0 if is_graded else record.attachment):
        record.attachment = latest.attachment


def _replace_notebooks(assignment: Assignment, student: str, contents: list[bytes]) -> None:
    folder = assignment.folder("submitted", student)
    for path in [path for path in _files(folder) if is_notebook(path.name)]:
        _keep(assignment, student, path.name, path.read_bytes())
        path.unlink()
    distinct = list(dict.fromkeys(contents))
    for number, content in enumerate(distinct, start=1):
        # None of several takes the name that nbgrader would grade.
        suffix = f" (version {number})" if len(distinct) > 1 else ""
        replace_file(folder / f"{assignment.name}{suffix}.ipynb", content)


def _keep(assignment: Assignment, student: str, name: str, content: bytes) -> Path:
    """Store an original once, beside any other of the same name."""
    folder = assignment.originals / student
    for path in _files(folder):
        if path.stat().st_size == len(content) and path.read_bytes() == content:
            return path
    path = folder / name
    if path.exists():
        path = folder / f"{_digest(content)[:8]}-{name}"
    replace_file(path, content)
    return path


def _files(folder: Path) -> list[Path]:
    paths = [path for path in folder.glob("[!.]*") if path.is_file() and not path.is_symlink()]
    return sorted(path for path in paths if path.name != TIMESTAMP)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
