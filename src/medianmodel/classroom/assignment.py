"""One assignment of an nbgrader course: its folders, its gradebook and our records of students."""

import json
import logging
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import nbformat
from nbgrader.api import Gradebook, MissingEntry
from nbgrader.coursedir import CourseDirectory
from traitlets.config.loader import Config, ConfigFileNotFound, PyFileConfigLoader

from medianmodel import checks
from medianmodel.checks import InputError
from medianmodel.classroom.settings import configure

# nbgrader logs each routine step as a warning. What matters reaches the grades file.
QUIET = logging.Logger("medianmodel.classroom", logging.CRITICAL + 1)


CANVAS = "Canvas"
ANONYMOUS_CANVAS = "anonymous Canvas"
MOODLE = "Moodle"


@dataclass
class Record:
    """What nbgrader's gradebook has no place for, about one student's submission."""

    name: str = ""
    """As the download gave it, which may be after the student's folders were named."""
    system: str = ""
    """Where the download came from, if its files' names show that."""
    lms_id: str = ""
    attachment: int = 0
    """Canvas's number for a file of theirs, without which it takes no feedback."""
    collection_notes: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    cause: str = ""
    """Why it could not be graded, if it could not."""
    fingerprint: str = ""
    """Of everything that was last run, so that unchanged work is not run again."""
    answers: dict[str, str] = field(default_factory=dict)
    """A digest of the answer to which each mark by hand belongs."""
    reasons: dict[str, str] = field(default_factory=dict)
    """Why the mark of a check was changed. nbgrader has comments only on answers."""
    set_aside: dict[str, list[Any]] = field(default_factory=dict)
    """The marks by hand of answers that were since replaced, by cell and digest."""
    marks_before: float | None = None
    """What they had when grading began, until a summary has compared it with what they have."""
    handed_back: list[Any] = field(default_factory=list)
    """A pair of a student's number and a grade, for each time that this work was handed back."""


class Assignment:
    """An assignment in the course folder `course`, with the settings that nbgrader would use."""

    def __init__(self, course: Path, name: str, show_answers: bool = False) -> None:
        self.show_answers = show_answers  # whether feedback has model answers and hidden tests
        self.layout = open_course(course)
        self.course = Path(self.layout.root)
        self.config = self.layout.config
        notebooks = self.course.glob(f"{self.layout.release_directory}/*/*.ipynb")
        released = sorted(path.parent.name for path in notebooks)
        if not released:
            raise InputError(
                f"{self.course} holds no course: give --course the folder that "
                "`medianmodel assignments` wrote"
            )
        self.name = Path(name).name.removesuffix(".ipynb")
        checks.choice("ASSIGNMENT", self.name, released)
        self.release = nbformat.read(self.notebook("release"), as_version=4)
        self.source = nbformat.read(self.notebook("source"), as_version=4)
        self.originals = self.course / "originals" / self.name
        self.grades_file = self.course / f"{self.name}-grades.csv"
        self.all_records = {other: self._read_records(other) for other in released}
        self.records = self.all_records[self.name]
        self._open_gradebook()

    def folder(self, step: str, student: str = ".") -> Path:
        """Where nbgrader keeps a step, such as `source`, `submitted` or `autograded`."""
        return Path(self.course, getattr(self.layout, f"{step}_directory"), student, self.name)

    def notebook(self, step: str, student: str = ".") -> Path:
        """The assignment's notebook at that step."""
        return self.folder(step, student) / f"{self.name}.ipynb"

    def students(self, name: str | None = None) -> list[str]:
        """Everyone with a folder in `submitted` for this assignment, or for the one named."""
        folders = self.course.glob(f"{self.layout.submitted_directory}/*")
        return sorted(path.name for path in folders if (path / (name or self.name)).is_dir())

    def work_of(self, student: str) -> Any:
        """The gradebook's row for a student's notebook, with its grades and comments."""
        return self.gradebook.find_submission_notebook(self.name, self.name, student)

    def resources(self, student: str) -> dict[str, Any]:
        """What nbgrader's steps need to know about a submission."""
        return {
            "nbgrader": {
                "assignment": self.name,
                "notebook": self.name,
                "student": student,
                "db_url": self.layout.db_url,
            }
        }

    def save_records(self) -> None:
        """Write `records` to the course."""
        text = json.dumps(self.records, default=vars, indent=1, sort_keys=True)
        replace_file(self._records_file(self.name), text.encode())

    def _read_records(self, name: str) -> dict[str, Record]:
        records: dict[str, Record] = defaultdict(Record)
        path = self._records_file(name)
        try:
            for student, values in json.loads(path.read_bytes()).items():
                records[student] = Record(**values)
        except FileNotFoundError:
            pass
        except (ValueError, TypeError, AttributeError):
            raise InputError(
                f"{path} is damaged: restore it, or move it away and collect the download again"
            ) from None
        return records

    def _records_file(self, name: str) -> Path:
        return self.course / "records" / f"{name}.json"

    def _open_gradebook(self) -> None:
        missing = InputError(
            f"the gradebook is missing, or does not know {self.name}. Restore gradebook.db, "
            f"or start it afresh with: nbgrader generate_assignment {self.name} --force"
        )
        scheme, _, location = self.layout.db_url.partition(":///")
        if scheme == "sqlite" and not Path(location).is_file():
            raise missing
        self.gradebook = Gradebook(self.layout.db_url, self.layout.course_id or "default_course")
        try:
            notebook = self.gradebook.find_notebook(self.name, self.name)
        except MissingEntry:
            raise missing from None
        # While these are held, SQLAlchemy need not load them again for every student.
        self._cells = notebook.grade_cells, notebook.solution_cells
        self.max_score: float = notebook.max_score
        if not self.max_score:
            raise InputError(f"{self.name} has no marks, so there is nothing to grade")


def open_course(folder: Path) -> Any:
    """nbgrader's layout of a course. Its `config` has our defaults and the course's settings."""
    root = str(folder.expanduser().resolve())
    config = Config()
    configure(config)
    with suppress(ConfigFileNotFound):
        config.merge(PyFileConfigLoader("nbgrader_config.py", root).load_config())
    return CourseDirectory(config=config, root=root)


def replace_file(path: Path, content: bytes) -> None:
    """Write a file whole or not at all, even over one that nbgrader made read-only."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.new")
    draft.write_bytes(content)
    if path.exists():
        path.chmod(0o644)  # Windows will not replace a read-only file
    draft.replace(path)
