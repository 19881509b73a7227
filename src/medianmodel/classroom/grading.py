"""Autogrades a class in a pool of threads, in which one submission's failure stops no other."""

import copy
import hashlib
import os
import re
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.metadata import version
from threading import Event
from typing import Any, NamedTuple

from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbgrader.preprocessors import IgnorePattern, LimitOutput, OverwriteCells
from nbgrader.utils import determine_grade
from tqdm import tqdm

from medianmodel.checks import InputError
from medianmodel.classroom.assignment import QUIET, Assignment, Record
from medianmodel.classroom.cells import (
    UngradableError,
    errors_in,
    headings,
    is_answer,
    is_check,
    named,
)
from medianmodel.classroom.collection import how_to_choose, submission
from medianmodel.classroom.recording import record_run
from medianmodel.classroom.results import NOT_RUN, all_results
from medianmodel.classroom.sandbox import Sandbox, why_unavailable

MOST_AT_ONCE = 4
"""Each submission may take 4 GB, and teachers grade on laptops."""

_MAY_BE_THE_SANDBOX = ("ModuleNotFoundError", "FileNotFoundError", "MemoryError", "OSError")


def require_sandbox(assignment: Assignment) -> None:
    """Refuse to go on if students' code could not be kept from the instructor's files."""
    if cause := why_unavailable(assignment.course):
        raise InputError(
            f"nothing was run, because {cause} (or pass --no-sandbox, to run students' code with "
            "all your access)"
        )


def grade_class(assignment: Assignment, sandboxed: bool, again: bool) -> None:
    """Grade whatever is new, changed or ungraded in `submitted`, or with `again` all of it."""
    runner = _Runner(assignment, sandboxed)
    waiting = _waiting(assignment, runner, again)
    if not waiting:
        return
    progress = tqdm(total=len(waiting), desc=f"Grading {assignment.name}", unit=" notebooks")
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_AT_ONCE))
    try:
        pool.submit(runner.try_model_answers).result()
        runs = {
            pool.submit(runner.run, name, work.notebook): name for name, work in waiting.items()
        }
        for run in as_completed(runs):
            student = runs[run]
            work = waiting.pop(student)
            with _failing_alone(assignment, student) as record:
                record.notes = work.notes + run.result()
                record_run(assignment, student, work.notebook)
                record.fingerprint = work.fingerprint
                record.cause = ""
            assignment.save_records()
            progress.update()
    finally:
        runner.stop.set()  # or after Ctrl-C we would wait for every loop to use up its time
        progress.close()
        pool.shutdown(cancel_futures=True)


@dataclass
class _Runner:
    """Runs the notebooks of one assignment. `run` may be called from several threads."""

    assignment: Assignment
    sandboxed: bool
    allowance: int = 0
    """Seconds that each cell gets on top of the course's limit."""
    stop: Event = field(default_factory=Event)

    def with_hidden_tests(self, notebook: Any) -> Any:
        """Put the gradebook's version of each given cell into the notebook."""
        step = OverwriteCells(config=self.assignment.config, log=QUIET)
        return step.preprocess(notebook, self.assignment.resources("."))[0]

    def try_model_answers(self) -> None:
        """Require that the model answers earn full marks, or else nobody's marks mean anything.

        This also compiles what the assignment needs, and shows how slow the computer is.
        """
        notebook = copy.deepcopy(self.assignment.release)
        for name, cell in named(notebook).items():
            if is_answer(cell):
                cell.source = named(self.assignment.source).get(name, cell).source
        started = time.monotonic()
        try:
            self._execute(self.with_hidden_tests(notebook), [], trusted=True, timeout=None)
        except UngradableError as error:
            raise InputError(f"the model answers cannot be run: {error}") from None
        self.allowance = round(time.monotonic() - started)
        for name, cell in named(notebook).items():
            if is_check(cell) and determine_grade(cell)[0] != cell.metadata.nbgrader.points:
                errors = [f" ({out.ename}: {out.evalue:.200})" for out in errors_in(notebook.cells)]
                raise InputError(
                    f"nothing was graded, because the model answers in "
                    f"{self.assignment.notebook('source')} fail {name} here{''.join(errors[:1])}"
                )

    def run(self, student: str, notebook: Any) -> list[str]:
        """Fill in the notebook's outputs, and note what may not be the student's fault."""
        limit = Sandbox(config=self.assignment.config).timeout
        timeout = limit + self.allowance if limit and limit > 0 else None
        self._execute(notebook, [self.assignment.folder("submitted", student)], timeout=timeout)
        notes = []
        for error in errors_in(notebook.cells):
            if error.ename == "CellTimeoutError":
                notes.append("a cell was stopped for taking too long")
            elif error.ename in _MAY_BE_THE_SANDBOX:
                notes.append(f"{error.ename}: {error.evalue:.80}")
        return list(dict.fromkeys(notes))

    def _execute(self, notebook: Any, folders: list[Any], **options: Any) -> None:
        config = self.assignment.config
        sandbox = Sandbox(
            config=config,
            log=QUIET,
            required=self.sandboxed,
            checked=True,
            stop=self.stop,
            **options,
        )
        resources = {
            "course": self.assignment.course,
            "folders": [*folders, self.assignment.folder("release")],
        }
        try:
            sandbox.preprocess(notebook, resources)
        except DeadKernelError:
            raise UngradableError(f"Python crashed or exited {_where(sandbox)}") from None
        except CellTimeoutError:
            raise UngradableError(f"code would not stop {_where(sandbox)}") from None
        for step in IgnorePattern, LimitOutput:
            step(config=config, log=QUIET).preprocess(notebook, resources)


def _where(sandbox: Sandbox) -> str:
    """The task at which a run ended."""
    tasks = headings({"cells": sandbox.nb.cells[: sandbox.cell_index + 1]})
    title = ["the start", *tasks.values()][-1]
    return "near " + re.sub(r"^(?=\d)", "task ", title)


class _Pending(NamedTuple):
    """A mended submission that has yet to be run."""

    notebook: Any
    notes: list[str]
    fingerprint: str


def _waiting(assignment: Assignment, runner: _Runner, again: bool) -> dict[str, _Pending]:
    """The notebooks to run. Until one is run, its student's earlier marks are not reported."""
    earned = {each.student: each.earned for each in all_results(assignment) if not each.cause}
    waiting = {}
    for student in assignment.students():
        with _failing_alone(assignment, student) as record:
            if record.marks_before is None:
                record.marks_before = earned.get(student)
            notebook, notes = submission(assignment, student)
            notebook = runner.with_hidden_tests(notebook)
            fingerprint = _fingerprint(assignment, student, notebook)
            if again or student not in earned or fingerprint != record.fingerprint:
                waiting[student] = _Pending(notebook, notes, fingerprint)
            if record.fingerprint not in ("", fingerprint):
                record.cause = NOT_RUN
    assignment.save_records()
    return waiting


def _fingerprint(assignment: Assignment, student: str, notebook: Any) -> str:
    """A digest of the student's files, the hidden tests and the grader's version."""
    given = [(cell.source, cell.metadata) for cell in notebook.cells]
    digest = hashlib.sha256(repr([version("medianmodel"), given]).encode())
    for path in sorted(assignment.folder("submitted", student).iterdir()):
        digest.update(path.read_bytes() if path.is_file() else b"")
    return digest.hexdigest()


@contextmanager
def _failing_alone(assignment: Assignment, student: str) -> Iterator[Record]:
    """Give the student's record, and note any error in it, so that the rest are still graded."""
    record = assignment.records[student]
    try:
        yield record
    except UngradableError as error:
        record.cause = f"{error}{how_to_choose(assignment, student)}"
    except Exception as error:
        first_line = str(error).strip().partition("\n")[0][:200]
        record.cause = f"{type(error).__name__}: {first_line}"
