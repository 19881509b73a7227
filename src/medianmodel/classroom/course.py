"""Turns the master notebooks into one class's course, in nbgrader's layout.

A master's cells tagged `parameters` and `key` draw the class's data and work out the answers, in
a dictionary `KEY`. They are run here and then dropped, and each `KEY["name"]` in the other cells
becomes a literal. So no hidden test relies on a name that a student can change.
"""

import json
import logging
import os
import re
import sys
import sysconfig
from pathlib import Path
from pprint import pformat
from typing import Any

import nbformat
from nbgrader.converters import GenerateAssignment, GenerateSolution, NbGraderException

from medianmodel import checks
from medianmodel.checks import InputError
from medianmodel.classroom.assignment import open_course, replace_file
from medianmodel.classroom.cells import headings, is_answer, is_check, named
from medianmodel.publishing import BuildError
from medianmodel.publishing.output import check_free
from medianmodel.publishing.parameters import tagged, with_values
from medianmodel.publishing.sources import book_root

SEED_FILE = "seed.txt"
CONFIG = """\
# nbgrader's settings for this course. `medianmodel grade` reads them too.
from medianmodel.classroom.settings import configure

c = get_config()
configure(c)

# Seconds for one cell of a submission.
c.Execute.timeout = 30
"""


def write_course(out: Path, seed: int | None = None, masters: Path | None = None) -> int:
    """Write whatever the course in `out` lacks, replacing nothing, and return its seed."""
    masters = masters or book_root() / "notebooks" / "assignments"
    notebooks = sorted(masters.glob("*.ipynb"))
    if not notebooks:
        raise InputError(
            f"no master notebooks in {masters}. The installed package leaves them out: "
            "point --masters at notebooks/assignments in a clone of the repository"
        )
    seed = _course_seed(out, seed)
    files = {SEED_FILE: f"{seed}\n", "nbgrader_config.py": CONFIG}
    files |= {path.name: path.read_text(encoding="utf-8") for path in masters.glob("*.py")}
    for path in notebooks:
        source = f"source/{path.stem}/{path.name}"
        if (out / source).exists():
            continue
        if (out / "release" / path.stem).exists():
            raise InputError(
                f"{source} is missing, and today's master may not be what the class was "
                f"given. Restore it, or delete release/{path.stem} too for a new assignment"
            )
        files[source] = nbformat.writes(for_class(path, seed))
    if not (out / SEED_FILE).is_file():
        check_free(out, [*files, "gradebook.db", "source", "release", "solution"])
    for name, text in files.items():
        if not (out / name).exists():
            replace_file(out / name, text.encode())
    _generate(out)
    return seed


def for_class(master: Path, seed: int) -> Any:
    """The master as nbgrader's source notebook, with this seed's data and answers written in."""
    try:
        notebook = nbformat.read(master, as_version=4)
    except (ValueError, nbformat.ValidationError):
        raise InputError(f"{master} is not a notebook") from None
    private = tagged(notebook, "parameters") + tagged(notebook, "key")
    names: dict[str, Any] = {}
    for cell in private:
        exec(with_values(cell.source, {"seed": seed}), names)
    if "KEY" not in names:
        raise InputError(f"{master} is not a master: no cell tagged `key` defines KEY")
    notebook.cells = [cell for cell in notebook.cells if cell not in private]
    # Passing through JSON turns NumPy's arrays and numbers into literals.
    key = json.loads(
        json.dumps(_contents(notebook) | names["KEY"], default=lambda array: array.tolist())
    )
    for cell in notebook.cells:
        cell.source = re.sub(r'KEY\["(\w+)"\]', lambda found: _literal(key, found), cell.source)
    return notebook


def _contents(notebook: Any) -> dict[str, Any]:
    """The entries that every `KEY` has: the model answers' code, and each cell's task."""
    tasks = headings(notebook)
    cells = named(notebook)
    model_answers = {
        f"answer_{name}": re.sub(r" *### (BEGIN|END) SOLUTION\n?", "", cell.source)
        for name, cell in cells.items()
    }
    return {
        **model_answers,
        "answer_cells": {name: tasks[name] for name in cells if is_answer(cells[name])},
        "check_cells": {name: tasks[name] for name in cells if is_check(cells[name])},
        "cell_order": list(cells),
    }


def _literal(key: dict[str, Any], found: re.Match[str]) -> str:
    """The value of the `KEY["name"]` that was found, with its later lines indented to match."""
    column = found.start() - found.string.rfind("\n", 0, found.start()) - 1
    text = pformat(key[found[1]], width=100 - column, compact=True, sort_dicts=False)
    return text.replace("\n", "\n" + " " * column)


def _course_seed(out: Path, seed: int | None) -> int:
    """The seed to use. A course keeps its first, since its class may have their copies already."""
    if seed is not None:
        checks.whole("--seed", seed)
    path = out / SEED_FILE
    if not path.is_file():
        return seed or 0
    kept = path.read_text(encoding="utf-8").strip()
    if not kept.isdecimal():
        raise InputError(f"{path} should hold the course's seed, not {kept!r}")
    if seed not in (None, int(kept)):
        raise InputError(f"{out} holds a course with seed {kept}: give a new class another --out")
    return int(kept)


def _generate(out: Path) -> None:
    """Have nbgrader write each student's copy and each solution that the course lacks."""
    # nbgrader calls `alembic` by name, and this environment may not be activated.
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    layout = open_course(out)
    layout.assignment_id = "*"
    layout.config.Execute.force_raise_errors = True
    # The first call of `select` compiles its search, which takes longer than a student's cell may.
    layout.config.Execute.timeout = 1200
    layout.config.Execute.extra_arguments = ["--log-level=ERROR", "--HistoryManager.enabled=False"]
    print("Writing the students' copies, and running the solutions.", file=sys.stderr)
    try:
        for step in GenerateAssignment, GenerateSolution:
            step(layout, config=layout.config, log=logging.Logger("nbgrader", "ERROR")).start()
    except NbGraderException:
        raise BuildError("nbgrader stopped, for the reason above") from None
