"""Files a download in the course, and settles which notebook is each student's submission.

Every file that was ever handed in stays, unchanged, in `originals`. A student's folder in
`submitted` holds their current files.
"""

import hashlib
import shlex
from collections import defaultdict
from pathlib import Path
from typing import Any

from medianmodel.checks import InputError
from medianmodel.classroom import roster
from medianmodel.classroom.assignment import Assignment, replace_file
from medianmodel.classroom.cells import UngradableError, is_answer, read_cells, squeezed
from medianmodel.classroom.download import (
    HandedIn,
    Owner,
    identify,
    is_notebook,
    read_download,
    read_files,
)
from medianmodel.classroom.mending import NOT_A_COPY, mend, recognise
from medianmodel.phrases import listed, printable

TIMESTAMP = "timestamp.txt"
"""nbgrader's record of when work came in. A student must not be able to supply it."""


def collect(assignment: Assignment, source: Path | None) -> list[str]:
    """Take in the zip or folder `source`, and any notebook that lies loose in `submitted`.

    Returns a line for each notebook that was handed in and will not be graded.
    """
    submitted = assignment.course / assignment.layout.submitted_directory
    pattern = f"*{assignment.name}*.ipynb"
    loose = read_files(submitted, [*submitted.glob(pattern), *submitted.glob(f"*/{pattern}")])
    download = identify(read_download(source), assignment.name) if source else []
    if source and not download:
        raise InputError(f"{source} holds no files")
    _refuse_another_assignment(assignment, download)
    return _take_in(assignment, identify(loose, assignment.name)) + _take_in(assignment, download)


def choose(assignment: Assignment, original: Path) -> None:
    """Make a notebook in `originals` its student's submission."""
    path = (original if original.is_file() else assignment.course / original).resolve()
    if not path.is_file() or path.parent.parent != assignment.originals.resolve():
        raise InputError(f"--choose needs a file in {assignment.originals}/STUDENT, not {original}")
    _replace_notebooks(assignment, path.parent.name, [path.read_bytes()])
    assignment.records[path.parent.name].collection_notes = [f"{path.name} was chosen"]
    assignment.save_records()


def how_to_choose(assignment: Assignment, student: str) -> str:
    """A clause with the path of each other notebook of the student's that could be graded."""
    current = list(_notebooks(assignment.folder("submitted", student)).values())
    options = [
        f"--choose {shlex.quote(path.relative_to(assignment.course).as_posix())}"
        for path, content in _notebooks(assignment.originals / student).items()
        if current != [content] and not _fault(assignment, content)
    ]
    return f"; to pick their notebook, give {' or '.join(options)}" if options else ""


def unclaimed(assignment: Assignment) -> list[str]:
    """The notebooks that came without a student's name, and have not come with one since."""
    nameless = _notebooks(assignment.originals)
    if not nameless:
        return []
    claimed = {
        content
        for folder in assignment.originals.glob("*/")
        for content in _notebooks(folder).values()
    }
    return [path.name for path, content in nameless.items() if content not in claimed]


def submission(assignment: Assignment, student: str) -> tuple[Any, list[str]]:
    """The student's one notebook, mended, and notes on it. Blanks and repeats are ignored."""
    folder = assignment.folder("submitted", student)
    others = [path.name for path in _files(folder) if not is_notebook(path.name)]
    cause = f"no notebook was handed in, only {listed(others)}" if others else "the folder is empty"
    begun: dict[Any, Any] = {}
    blank: dict[Any, Any] = {}
    for path, content in _notebooks(folder).items():
        _keep(assignment, student, path.name, content)  # it may have been put there by hand
        try:
            notebook, notes = mend(read_cells(content), assignment.release)
        except UngradableError as error:
            cause = str(error)
            others.append(path.name)
        else:
            versions = begun if _answers(notebook) != _answers(assignment.release) else blank
            versions[tuple(cell.source for cell in notebook.cells)] = notebook, notes
    if len(begun) > 1:
        raise UngradableError(f"{len(begun)} different notebooks")
    if not (begun or blank):
        raise UngradableError(cause)
    notebook, notes = (begun or blank).popitem()[1]
    if others:
        notes.append(f"also handed in: {listed(others)}")
    return notebook, notes


def _answers(notebook: Any) -> list[str]:
    return [squeezed(cell.source) for cell in notebook.cells if is_answer(cell)]


def _fault(assignment: Assignment, content: bytes) -> str:
    """Why this file cannot be graded as the assignment, or nothing if it can."""
    try:
        recognise(read_cells(content), assignment.release.cells)
    except UngradableError as error:
        return str(error)
    return ""


def _refuse_another_assignment(assignment: Assignment, files: list[HandedIn]) -> None:
    """One student may upload the wrong file, but most of a class does not."""
    owners = {file.owner for file in files if file.owner.name}
    strays = owners - {
        file.owner
        for file in files
        # A notebook that is damaged, or too large to read, may well be this assignment.
        if ".ipynb" in file.name.lower() and _fault(assignment, file.content) != NOT_A_COPY
    }
    if len(strays) > max(1, len(owners) / 2):
        raise InputError(
            f"nothing was collected: {len(strays)} of the download's {len(owners)} students have "
            f"no copy of {assignment.name} in it. Is it another assignment's?"
        )


def _take_in(assignment: Assignment, files: list[HandedIn]) -> list[str]:
    uploads: dict[Owner, list[HandedIn]] = defaultdict(list)
    for file in files:
        if file.owner.name:
            uploads[file.owner].append(file)
        else:
            _keep(assignment, "", file.name, file.content)
    students = roster.enrol(assignment, uploads)
    assignment.save_records()  # before any file, so that no folder is ever without its number
    lines = []
    for owner, student in students.items():
        if remark := _receive(assignment, student, uploads[owner]):
            lines.append(printable(f"{student}: {remark}"))
        _note_attachment(assignment, student, uploads[owner])
    assignment.save_records()
    return lines


def _receive(assignment: Assignment, student: str, files: list[HandedIn]) -> str | None:
    """File one student's upload. If its notebook is not to be graded, say why.

    A notebook replaces the current one only if it is new, and is not another assignment.
    """

    def of_this_assignment(notebooks: Any) -> list[bytes]:
        return [content for content in notebooks if _fault(assignment, content) != NOT_A_COPY]

    record = assignment.records[student]
    folder = assignment.folder("submitted", student)
    seen = {path.read_bytes() for path in _files(folder) + _files(assignment.originals / student)}
    for file in files:
        _keep(assignment, student, file.name, file.content)
    notebooks = [file.content for file in files if is_notebook(file.name)]
    uploaded = of_this_assignment(notebooks)
    current = of_this_assignment(_notebooks(folder).values())
    if current and notebooks and not uploaded:
        remark = "a later upload is another assignment, so it is kept in originals and not graded"
        if remark not in record.collection_notes:
            record.collection_notes.append(remark)
        return remark

    for file in files:
        name = f"their {file.name}" if file.name.lower() == TIMESTAMP else file.name
        if not is_notebook(name) and (file.content not in seen or not (folder / name).exists()):
            replace_file(folder / name, file.content)
    if not seen.issuperset(uploaded):
        record.collection_notes = ["handed in late"] if any(file.late for file in files) else []
        if current:
            record.collection_notes.append("replaces an earlier notebook, which is in originals")
    elif len(current) == 1 and uploaded and current[0] not in uploaded:
        return (
            f"this upload has been replaced, and is not graded{how_to_choose(assignment, student)}"
        )
    elif len(current) == 1 or not notebooks:
        return None
    _replace_notebooks(assignment, student, notebooks)
    return None


def _note_attachment(assignment: Assignment, student: str, files: list[HandedIn]) -> None:
    """Canvas takes feedback only on the latest upload, and its numbers rise with time."""
    record = assignment.records[student]
    latest = max(files, key=lambda file: (is_notebook(file.name), file.attachment))
    is_graded = latest.content in _notebooks(assignment.folder("submitted", student)).values()
    if latest.attachment > (0 if is_graded else record.attachment):
        record.attachment = latest.attachment


def _replace_notebooks(assignment: Assignment, student: str, contents: list[bytes]) -> None:
    folder = assignment.folder("submitted", student)
    for path, content in _notebooks(folder).items():
        _keep(assignment, student, path.name, content)
        path.unlink()
    distinct = dict.fromkeys(contents)
    for number, content in enumerate(distinct, start=1):
        # None of several takes the name that nbgrader would grade.
        suffix = f" (version {number})" if len(distinct) > 1 else ""
        replace_file(folder / f"{assignment.name}{suffix}.ipynb", content)


def _keep(assignment: Assignment, student: str, name: str, content: bytes) -> None:
    """Store an original once, beside any other of the same name."""
    folder = assignment.originals / student
    for path in _files(folder):
        if path.stat().st_size == len(content) and path.read_bytes() == content:
            return
    if (folder / name).exists():
        name = f"{hashlib.sha256(content).hexdigest()[:8]}-{name}"
    replace_file(folder / name, content)


def _notebooks(folder: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in _files(folder) if is_notebook(path.name)}


def _files(folder: Path) -> list[Path]:
    return [
        path
        for path in sorted(folder.glob("[!.]*"))
        if path.is_file() and not path.is_symlink() and path.name != TIMESTAMP
    ]
