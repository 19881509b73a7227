"""One untidy class, graded and marked by the real commands."""

import os
import shutil
import subprocess
import sys
import sysconfig

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell
from students import (
    FIRST,
    answered,
    as_bytes,
    contents,
    duplicate,
    feedback,
    grade,
    grades,
    hand_in,
    has_sandbox,
    insert,
    mark,
    read,
    solved,
    split,
    strip,
    zipped,
)

from medianmodel.classroom.cells import named
from medianmodel.cli import main

AWAITING = "awaiting written marks"
MOODLE = "{}_4711_assignsubmission_file_/1-geometry (1).ipynb"
SCRIPT = "<script>alert(1)</script>\x1b[2J"
LAST_CLAIM_WRONG = "counterexamples[5] = None if counterexamples[5] else (r[:, 0], p[0])"
LIBRARY_MEDIAN = "median_model = lambda p: NAMES[rules.median_index(p, pair.MODELS)]\ndef _("


def untidy(course):
    """Right, but split, duplicated, noisy, and with answers in cells of its own."""
    noise = ("    X, y =", "    np.log(0), print(X)\n    X, y =")
    notebook = answered(course, noise, ("My thoughts on circle.", "YOUR ANSWER HERE"))
    split(notebook, "plane", 3)
    duplicate(notebook, "weights")
    duplicate(notebook, "median-check")
    insert(notebook, "circle", new_markdown_cell(f"Under the placeholder. {SCRIPT}"))
    insert(notebook, "advice", new_markdown_cell("In place of it."))
    notebook.cells.remove(named(notebook)["advice"])
    return notebook


def mistaken(course):
    """Two slips and two calls of the library, with their checks tampered with."""
    notebook = answered(
        course,
        ("[0], [1], [0, 1]", "[1], [0], [0, 1]"),
        ("def flatten(fits):", "def flatten(fits:"),
        ("def median_model(", "from medianmodel import pair, rules\n" + LIBRARY_MEDIAN),
        (
            "equations = np",
            "return pair.weights(corners[[0, 1, 0, 2]], point, 1)\n    equations = np",
        ),
    )
    cells = named(notebook)
    cells["median-check"].source = "pass"
    cells["median-check"].metadata.nbgrader.points = 50
    cells["plane-check"].metadata.tags = ["skip-execution"]
    notebook.cells.remove(cells["weights-check"])
    return notebook


@pytest.fixture(scope="module")
def first_run(course, tmp_path_factory):
    folder = tmp_path_factory.mktemp("class")
    graded = shutil.copytree(course, folder / "course")
    # Only the cell that loops gets a short limit, so a busy machine changes nothing.
    with (graded / "nbgrader_config.py").open("a") as config:
        config.write(
            "c.Execute.timeout_func = lambda cell: 2 if 'ever' in cell.source[:9] else 300"
        )
    looping = insert(answered(course), "data", new_code_cell("# forever\nwhile True: print(1)"))
    files = {
        "lovelaceada_LATE_12345_678901_1-geometry.ipynb": untidy(course),
        MOODLE.format("José Núñez"): strip(looping),
        "=1+1/1-geometry.ipynb": read(course, "release"),
        "slips/1-geometry.ipynb": mistaken(course),
        "crash/1-geometry.ipynb": answered(
            course, ("def risks", "import os\nos._exit(1)\ndef risks")
        ),
        "cut/1-geometry.ipynb": as_bytes(answered(course))[:5000],
        "pdf/1-geometry.pdf": b"%PDF",
        "twice/1-geometry.ipynb": answered(course),
        "twice/1-geometry (1).ipynb": answered(course, ("on advice", "on nothing")),
        "1-geometry (1).ipynb": answered(course, ("on advice", "on names")),
    }
    return graded, grade(graded, "--from", zipped(folder / "download.zip", files))


@pytest.fixture
def graded(first_run, tmp_path):
    return shutil.copytree(first_run[0], tmp_path / "course")


def test_every_student_has_a_row_that_says_where_they_stand(graded):
    rows = grades(graded)
    found = {name: (row["status"], row["code"], row["score"]) for name, row in rows.items()}
    failed = {name: found.pop(name) for name in list(found) if found[name][0].startswith("could")}
    assert found == {
        "lovelaceada": (AWAITING, "12", ""),
        "José Núñez": (AWAITING, "12", ""),
        "'=1+1": ("graded", "0", "0"),
        "slips": (AWAITING, "3", ""),
    }
    causes = {
        "crash": "Python crashed",
        "cut": "damaged",
        "pdf": "no notebook",
        "twice": "2 different notebooks",
        "1-geometry (1).ipynb": "whose it is",
    }
    assert failed.keys() == causes.keys()
    for name, (status, code, score) in failed.items():
        assert causes[name] in status
        assert code == score == ""
    assert {row["max_score"] for row in rows.values()} == {"20"}
    assert "late" in rows["lovelaceada"]["notes"]
    assert rows["lovelaceada"]["lms_id"] == "12345"
    assert "taking too long" in rows["José Núñez"]["notes"]
    assert "no answer to: fits" in rows["'=1+1"]["notes"]


def test_the_run_shows_progress_and_ends_with_a_short_summary(first_run):
    _, result = first_run
    lines = result.stdout.splitlines()
    assert lines[0].endswith(
        "9 students: 1 graded, 3 awaiting written marks, 5 could not be graded."
    )
    assert "  crash: Python crashed or exited near task 3. Three rules" in lines
    assert len(lines) == 9
    assert all(line.startswith("Grading") for line in result.stderr.strip().splitlines())
    assert "5/5" in result.stderr


def test_feedback_has_hints_and_no_answers_unless_they_are_asked_for(graded):
    page = feedback(graded, "slips")
    for hint in "The second row fits x1 alone", "SyntaxError", "own median_index", "own weights":
        assert hint in page
    hidden = ["HIDDEN", "_fits_agree", "column space of both", "lstsq(X[:, columns], y)[0]"]
    assert not any(text in feedback(graded, "=1+1") for text in [*hidden, "Traceback"])
    assert "Python crashed" in feedback(graded, "crash")
    raw = (graded / "feedback" / "lovelaceada" / FIRST / f"{FIRST}.html").read_text("utf-8")
    assert "&lt;script" in raw
    assert "<script" not in raw
    mark(graded, "", "--show-answers")
    assert all(text in feedback(graded, "=1+1") for text in hidden)


def test_marks_and_comments_reach_the_grades_the_feedback_and_nbgrader(graded):
    # The students come in order of name, and a reply that is no mark is asked for again.
    stopped = mark(graded, "3\n9\nnan\n2,5 Say why <b>.\ns\n")
    assert stopped.exit_code != 0
    assert "Under the placeholder" in stopped.output
    assert "\x1b[2J" not in stopped.output
    assert "Say why <b>." in feedback(graded, "lovelaceada")
    assert "two residuals" in feedback(graded, "lovelaceada")
    finished = mark(graded, "1\n" + "3\n" * 3 + "2\n" * 3)
    assert "In place of it." in finished.output
    assert "crash: Python crashed" in finished.output
    for student, score in ("José Núñez", "20"), ("lovelaceada", "19.5"), ("slips", "9"):
        assert (grades(graded)[student]["status"], grades(graded)[student]["score"]) == (
            "graded",
            score,
        )
        assert f"Total: {score} of 20" in feedback(graded, student)
    assert nbgrader(graded, "export").returncode == 0
    assert ",lovelaceada,,,,19.5,0.0,19.5,20.0" in (graded / "grades.csv").read_text("utf-8")


def test_grading_again_keeps_written_marks_unless_the_answer_changed(graded, course, tmp_path):
    shutil.rmtree(graded / "submitted" / "crash")
    mark(graded, "2 Good.\n" * 9)
    before = contents(graded / "originals")
    revised = answered(course, ("on advice", "on advice, revised"))
    download = zipped(tmp_path / "late.zip", {"slips/1-geometry.ipynb": revised})
    choice = f"originals/{FIRST}/twice/1-geometry.ipynb"
    result = grade(graded, "--from", download, "--choose", choice)
    assert "2/2" in result.stderr
    rows = grades(graded)
    assert rows["lovelaceada"]["score"] == "18"
    assert rows["twice"]["code"] == rows["slips"]["code"] == "12"
    assert rows["slips"]["status"] == AWAITING
    assert feedback(graded, "slips").count("Good.") == 2
    assert before.items() <= contents(graded / "originals").items()
    mark(graded, "s\ns\n0\ns\n")
    assert grades(graded)["slips"]["score"] == "16"
    mark(graded, "3\ns\ns\n", "--again", "slips")
    assert grades(graded)["slips"]["score"] == "17"


@pytest.mark.parametrize(
    ("name", "slip", "marks"),
    [
        ("3-reproduction", ("hpm < mpm]", "hpm > mpm]"), "11.5"),
        ("2-theorems", ("else None\n    )", "else None\n    )\n" + LAST_CLAIM_WRONG), "11.33"),
        ("4-annealing", ("rng.random()", "np.random.rand()"), "12.5"),
        ("5-real-data", ("g / (1 + g) * ", ""), "11"),
    ],
)
def test_later_assignments_earn_part_marks(fresh, name, slip, marks):
    files = {"ada.ipynb": answered(fresh, slip, name=name)}
    files["chatty.ipynb"] = solved(answered(fresh, name=name), name, "chatty")
    assert "missing package" not in hand_in(fresh, files, name=name).stdout
    assert grades(fresh, name)["ada"]["code"] == marks
    assert grades(fresh, name)["chatty"]["code"] == ("12" if name < "4" else "13")


def test_a_missing_package_costs_only_what_needs_it(fresh):
    needless = (
        "%matplotlib tk\n%nothing\n!pip install absent\nimport absent, math\nabsent.style()\n"
    )
    spare = answered(
        fresh,
        ("def four_fits", f"{needless}def four_fits"),
        ("    along =", "    from absent.plots import draw\n    math.sqrt(2)\n    along ="),
        (
            "def risks",
            "try:\n    from absent import dot\nexcept ImportError:\n    dot = np.dot\ndef risks",
        ),
        ("p @ points", "dot(p, points)"),
    )
    needy = answered(
        fresh,
        ("def four_fits", "import absent.api as ab\ndef four_fits"),
        ("np.linalg.solve", "ab.solve"),
    )
    files = {"spare.ipynb": spare, "needy.ipynb": needy}
    files["chatty.ipynb"] = solved(answered(fresh), FIRST, "chatty")
    assert "\n  absent: needy\n" in hand_in(fresh, files).stdout
    marks = {name: row["code"] for name, row in grades(fresh).items()}
    assert marks == {"chatty": "12", "needy": "9", "spare": "12"}
    assert "No module named 'absent'" in feedback(fresh, "needy")
    assert "Restart" not in feedback(fresh, "needy")


def nbgrader(course, *arguments, path=os.environ["PATH"]):
    env = os.environ | {"PATH": sysconfig.get_path("scripts") + os.pathsep + path}
    command = [sys.executable, "-m", "nbgrader", *arguments]
    return subprocess.run(command, cwd=course, env=env, capture_output=True)


def test_nbgrader_grades_an_untidy_notebook_and_gives_feedback(graded):
    student = [FIRST, "--student", "lovelaceada", "--force"]
    done = nbgrader(graded, "autograde", *student, f"--Sandbox.required={has_sandbox()}")
    assert done.returncode == 0, done.stderr
    assert nbgrader(graded, "generate_feedback", *student).returncode == 0
    mark(graded, "")
    assert grades(graded)["lovelaceada"]["code"] == "12"


def curious(course):
    """Hand in a notebook that leaves a trace in the course folder, if it can."""
    trace = course / "trace.txt"
    notebook = insert(answered(course), "data", new_code_cell(f"open({str(trace)!r}, 'w')"))
    folder = course / "submitted" / "curious" / FIRST
    folder.mkdir(parents=True)
    (folder / f"{FIRST}.ipynb").write_bytes(as_bytes(notebook))
    return trace


def test_without_a_sandbox_nothing_runs_unless_the_instructor_says_so(
    fresh, tmp_path, monkeypatch, capsys
):
    trace = curious(fresh)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert main(["grade", FIRST, "--course", str(fresh)]) == 2
    assert "--no-sandbox" in capsys.readouterr().err
    assert b"nothing was run" in nbgrader(fresh, "autograde", FIRST, path="").stderr
    assert not trace.exists()
    assert main(["grade", FIRST, "--course", str(fresh), "--no-sandbox"]) == 0
    assert trace.exists()
    assert grades(fresh)["curious"]["code"] == "12"


def test_the_sandbox_keeps_code_from_the_course(fresh):
    if not has_sandbox():
        pytest.skip("needs bubblewrap")
    trace = curious(fresh)
    grade(fresh)
    assert not trace.exists()
    assert "FileNotFoundError" in grades(fresh)["curious"]["notes"]


def test_nobody_is_graded_if_the_model_answers_fail(fresh, capsys):
    curious(fresh)
    source = fresh / "source" / FIRST / f"{FIRST}.ipynb"
    source.write_text(source.read_text("utf-8").replace("value >= 0.5", "value > 0.5"), "utf-8")
    assert main(["grade", FIRST, "--course", str(fresh), "--no-sandbox"]) == 2
    assert "fail median-check" in capsys.readouterr().err
    assert grades(fresh)["curious"]["score"] == ""


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["grade", "geometry", "--no-sandbox"], "1-geometry, 2-theorems"),
        (["grade", FIRST, "--no-sandbox"], "--from"),
        (["grade", FIRST, "--course", "source"], "holds no course"),
        (["mark", FIRST], "first run medianmodel grade"),
    ],
)
def test_a_mistaken_command_is_told_what_to_do(fresh, monkeypatch, capsys, arguments, cause):
    monkeypatch.chdir(fresh)
    assert main(arguments) == 2
    assert cause in capsys.readouterr().err
