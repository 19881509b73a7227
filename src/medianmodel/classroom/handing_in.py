"""The last cell of an assignment, which tells a student whether it is ready to hand in.

"Ready" is a promise that the grader will see what the student saw. So the saved file is searched
for whatever the grader would treat differently, and is then run from the top in a new Python.
"""

import ast
import hashlib
import json
import os
import re
import subprocess
import symtable
import sys
import tempfile
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from IPython.core.inputtransformer2 import TransformerManager
from IPython.core.interactiveshell import InteractiveShell

from medianmodel.classroom import checking, running
from medianmodel.classroom.cells import PLACEHOLDER, Cell, UngradableError, read_cells

PACKAGES = {"matplotlib", "medianmodel", "numpy", "pandas", "scipy", "sympy"}
"""What the assignments allow, beside the standard library."""

_ALSO_INSTALLED = {"IPython", "mpl_toolkits", "numba", "tqdm"}
_MOST_MINUTES = 5
"""For the run from the top. The model answers take some seconds."""


def check_notebook(
    assignment: str,
    answers: Mapping[str, str],
    checks: Mapping[str, str],
    order: Sequence[str] = (),
) -> None:
    """Print what is still to do.

    `answers` and `checks` give the task of each cell, by its name. `order` names those and the
    given cells as they were released.
    """
    to_do = [
        f"{task}: a check {'fails' if name in checking.passed else 'has not been run'}."
        for name, task in checks.items()
        if not checking.passed.get(name)
    ]
    path = _saved_file(assignment)
    try:
        cells = read_cells(path.read_bytes())
    except (OSError, UngradableError):
        print(
            f"{path.name} cannot be read here. So restart and run all cells, and look over your "
            "imports and your written answers yourself."
        )
        verdict = "Every visible check passes."
    else:
        if any("### BEGIN HIDDEN TESTS" in cell.text for cell in cells):
            print("This is the instructor's copy.")
            return
        print(f"Read {path.name}, as you last saved it.")
        verdict = "Ready to hand in: every task has an answer, and every visible check passes."
        to_do += _faults_of_answers(cells, answers)
        to_do += _faults_of_given_cells(cells, [order, list(answers), list(checks)], answers)
        to_do += _faults_of_imports(cells, answers)
        to_do += _late_definitions(cells, checks)
        to_do = to_do or _faults_from_the_top(path, checks)
    if to_do:
        verdict = "\n- ".join(["Not ready yet:", *sorted(set(to_do))])
    print(verdict)


def _saved_file(assignment: str) -> Path:
    """The notebook that Jupyter says it is running, or else the newest with the right name."""
    current = Path(Path(os.environ.get("JPY_SESSION_NAME", "")).name)
    if current.is_file():
        return current
    copies = Path().glob(f"*{assignment}*.ipynb")
    return max(copies, key=os.path.getmtime, default=Path(f"{assignment}.ipynb"))


def _faults_of_answers(cells: list[Cell], answers: Mapping[str, str]) -> Iterator[str]:
    for name, task in answers.items():
        copies = [cell for cell in cells if cell.name == name]
        if not copies:
            yield (
                f"{task}: an answer cell was deleted or replaced, so keep your answer under its "
                "question."
            )
        elif len(copies) > 1:
            yield f"{task}: an answer cell was split or copied, so merge the pieces into one."
        elif copies[0].is_code and "raise NotImplementedError" in copies[0].text:
            yield f"{task}: the line `raise NotImplementedError()` is still there."
        elif copies[0].text.strip() in ("", PLACEHOLDER):
            yield f"{task}: an answer cell is still empty."


def _faults_of_given_cells(
    cells: list[Cell], orders: list[Sequence[str]], answers: Mapping[str, str]
) -> Iterator[str]:
    """The grader runs the given cells as they were released, and all cells in their first order."""
    present = list(dict.fromkeys(cell.name for cell in cells))
    for order in orders:
        found = [name for name in present if name in order]
        if found != [name for name in order if name in found]:
            yield "Cells were moved. The grader runs them in their first order, so move them back."
        if set(order) - {*found, *answers}:
            yield "A given cell was deleted or replaced. Put it back from a new copy."
    for number, cell in enumerate(cells, start=1):
        if cell.name not in answers and cell.label.get("checksum") not in (None, _checksum(cell)):
            yield (
                f"Cell {number} from the top was given, and has been changed. The grader runs the "
                "original, so put that back, and keep your changes in a cell of your own."
            )


def _checksum(given: Cell) -> str:
    """What nbgrader stores in the label of a cell that students may not change."""
    is_check = bool(given.label.get("grade"))
    points = float(given.label.get("points", 0)) if is_check else ""
    kind = "code" if given.is_code else "markdown"
    text = f"{given.text}{kind}{is_check}FalseTrue{given.name}{points}"
    return hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()


def _faults_of_imports(cells: list[Cell], answers: Mapping[str, str]) -> Iterator[str]:
    given = [cell for cell in cells if cell.name and cell.name not in answers]
    allowed = PACKAGES | _ALSO_INSTALLED | sys.stdlib_module_names | _imported(given)
    for package in _imported(cells) - allowed:
        yield f"You import {package}, which the grader may not have. Do without it."


def _imported(cells: list[Cell]) -> set[str]:
    modules = []
    for node in [node for cell in cells for node in ast.walk(ast.parse(_python(cell)))]:
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            modules.append(node.module)
    return {module.partition(".")[0] for module in modules}


def _late_definitions(cells: list[Cell], checks: Mapping[str, str]) -> Iterator[str]:
    """Names used above a check and defined below it, even on a path that the check never takes."""
    tables = [symtable.symtable(_python(cell), "cell", "exec") for cell in cells]
    defined = [
        {name.get_name() for name in table.get_symbols() if name.is_local()} for table in tables
    ]
    used: set[str] = set()
    for place, cell in enumerate(cells):
        if not cell.name or cell.name not in checks:
            used |= _globals_used(tables[place])
            continue
        above = set(dir(sys.modules["builtins"])).union(*defined[: place + 1])
        for name in used & set().union(*defined[place:]) - above:
            yield (
                f"{checks[cell.name]}: `{name}` is defined below the check that needs it. The "
                "grader runs the cells from the top, so move it up."
            )
        used = set()


def _globals_used(table: symtable.SymbolTable) -> set[str]:
    names = [name for name in table.get_symbols() if name.is_global() and name.is_referenced()]
    return {name.get_name() for name in names}.union(*map(_globals_used, table.get_children()))


def _python(cell: Cell) -> str:
    """A cell's code without its magics, or nothing if it is not code."""
    text = re.sub(r"\A\s*%%.*", "", cell.text) if cell.is_code else ""
    try:
        code = TransformerManager().transform_cell(text)
        with warnings.catch_warnings(action="ignore"):
            symtable.symtable(code, "cell", "exec")
    except (SyntaxError, ValueError):
        return ""
    return code


def _faults_from_the_top(notebook: Path, checks: Mapping[str, str]) -> list[str]:
    """The checks that fail without this Python's memory and this folder's files."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        errors_file = Path(folder, "errors.json")
        try:
            subprocess.run(
                [sys.executable, "-m", __name__, notebook.resolve(), errors_file],
                cwd=folder,
                env=os.environ | {"MPLBACKEND": "agg", "IPYTHONDIR": folder},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=60 * _MOST_MINUTES,
            )
            errors = json.loads(errors_file.read_bytes())
        except subprocess.TimeoutExpired:
            return [f"The notebook takes over {_MOST_MINUTES} minutes. Take out what is slow."]
        except FileNotFoundError:
            return ["Python exits or crashes when the notebook is run from the top."]
    return [
        f"{task}: a check fails when the saved notebook is run from the top, with no other file "
        f"beside it ({errors[name]}). Save it, restart the kernel and run all cells."
        for name, task in checks.items()
        if name in errors
    ]


def _run_from_the_top(notebook: Path, errors_file: Path) -> None:
    shell = InteractiveShell.instance()
    running.load_ipython_extension(shell)
    errors = {}
    for cell in read_cells(notebook.read_bytes()):
        if cell.is_code and (error := shell.run_cell(cell.text).error_in_exec):
            errors[cell.name] = f"{type(error).__name__}: {str(error)[:200]}"
    errors_file.write_text(json.dumps(errors))


if __name__ == "__main__":
    _run_from_the_top(*map(Path, sys.argv[1:]))
