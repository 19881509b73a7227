"""The last cell calls a notebook ready only if the grader will see what the student saw."""

import nbformat
import pytest
from nbformat.v4 import new_code_cell
from students import FIRST, NAMES, answered, insert, split

from medianmodel.classroom import checking
from medianmodel.classroom.cells import is_check, named

HELPER = "def length(v):\n    return np.sqrt(v @ v)"
USES_HELPER = ("np.linalg.norm(across)", "length(across)")


@pytest.fixture
def verdict(tmp_path, monkeypatch, capsys):
    """What the last cell says to a student who has got every check to pass, in whatever order."""

    def verdict(notebook, name=FIRST, failing=None):
        checks = [key for key, cell in named(notebook).items() if is_check(cell)]
        monkeypatch.setattr(checking, "passed", {key: key != failing for key in checks})
        nbformat.write(notebook, f"{name} (1).ipynb")
        exec(named(notebook)["hand-in"].source, {})
        return capsys.readouterr().out.partition("as you last saved it.\n")[2]

    monkeypatch.chdir(tmp_path)
    return verdict


def test_good_work_is_ready(course, verdict):
    notebook = insert(answered(course, USES_HELPER), "plane", new_code_cell(HELPER))
    notebook.cells.insert(0, new_code_cell("%matplotlib widget\nimport math, scipy.stats\nmath?"))
    assert verdict(notebook).startswith("Ready to hand in")


@pytest.mark.parametrize("name", NAMES)
def test_no_fault_is_found_in_any_assignments_own_cells(course, verdict, name):
    """One check is left failing, which spares the slow run from the top."""
    notebook = answered(course, name=name)
    first = next(key for key, cell in named(notebook).items() if is_check(cell))
    _, line = verdict(notebook, name, failing=first).splitlines()
    assert line.endswith("a check fails.")


def test_it_says_what_is_left_to_do(course, verdict):
    untidy = answered(course, ("My thoughts on advice.", "YOUR ANSWER HERE"))
    assert verdict(split(untidy, "negative", 1), failing="fits-check").splitlines() == [
        "Not ready yet:",
        "- 1. Four fits: a check fails.",
        "- 4. Weights: an answer cell was split or copied, so merge the pieces into one.",
        "- 5. Advice: an answer cell is still empty.",
    ]


@pytest.mark.parametrize(
    "use", [USES_HELPER, ("np.linalg.norm(across)", "(2 if len(fits[0]) == 3 else length(across))")]
)
def test_a_helper_below_its_use_is_named_even_if_no_check_reaches_it(course, verdict, use):
    below = insert(answered(course, use), "circle", new_code_cell(HELPER))
    assert "2. A flat picture: `length` is defined below" in verdict(below)


def test_what_is_only_in_memory_or_in_another_file_does_not_count(course, verdict, tmp_path):
    (tmp_path / "helper.py").write_text(f"import numpy as np\n{HELPER}")
    notebook = insert(answered(course, USES_HELPER), "data", new_code_cell("%run helper.py"))
    (line,) = verdict(notebook).splitlines()[1:]
    assert line.startswith("- 2. A flat picture: a check fails when the saved notebook is run")
    assert "name 'length' is not defined" in line


@pytest.mark.parametrize(
    "code",
    [
        "import sklearn.linear_model as lm",
        "def unused():\n    from sklearn import linear_model",
        "%%time\nimport os, sklearn",
    ],
)
def test_a_package_is_objected_to_though_the_student_has_it(course, verdict, code):
    assert "You import sklearn" in verdict(insert(answered(course), "data", new_code_cell(code)))


def test_given_cells_must_be_whole_and_in_order(course, verdict):
    edited = answered(course)
    named(edited)["data"].source += "\nNAMES = np.array(NAMES)"
    assert "Cell 3 from the top was given, and has been changed" in verdict(edited)
    moved = answered(course)
    moved.cells.append(moved.cells.pop(moved.cells.index(named(moved)["weights-check"])))
    assert "Cells were moved" in verdict(moved)
    cut = answered(course)
    cut.cells.remove(named(cut)["picture"])
    assert "A given cell was deleted" in verdict(cut)
