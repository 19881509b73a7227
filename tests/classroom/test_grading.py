"""One untidy class, graded and marked by the real commands."""

import os
import shutil
import signal
import threading

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell
from nbgrader.converters import Autograde, GenerateFeedback, NbGraderException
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
    made_once,
    mark,
    read,
    split,
    stored,
    strip,
    zipped,
)

from medianmodel.classroom.assignment import Assignment, open_course
from medianmodel.classroom.cells import named
from medianmodel.cli import main

AWAITING = "awaiting written marks"
MOODLE = "{}_4711_assignsubmission_file_/1-geometry (1).ipynb"
SCRIPT = "<script>alert(1)</script>\x1b[2J"


def untidy(course):
    """Right, but split, duplicated, noisy, and with answers in cells of its own."""
    noise = ("    product =", "    np.log(0), print(width)\n    product =")
    notebook = answered(course, noise, ("My thoughts on why.", "YOUR ANSWER HERE"))
    split(notebook, "area", 2)
    duplicate(notebook, "perimeter")
    duplicate(notebook, "area-check")
    insert(notebook, "why", new_markdown_cell(f"Under the placeholder. {SCRIPT}"))
    insert(notebook, "advice", new_markdown_cell("In place of it."))
    notebook.cells.remove(named(notebook)["advice"])
    return notebook


def mistaken(course):
    """A slip in each task, with their checks tampered with."""
    notebook = answered(course, ("abs(product)", "product"), ("2 * (width", "3 * (width"))
    cells = named(notebook)
    cells["area-check"].source = "pass"
    cells["area-check"].metadata.nbgrader.points = 50
    cells["perimeter-check"].metadata.tags = ["skip-execution"]
    return notebook


@pytest.fixture
def graded(tiny_original, tmp_path, tmp_path_factory):
    def make(course):
        shutil.copytree(tiny_original, course)
        # Only the cell that loops gets a short limit, so a busy machine changes nothing.
        with (course / "nbgrader_config.py").open("a") as config:
            config.write(
                "c.Execute.timeout_func = lambda cell: 1 if 'ever' in cell.source[:9] else 300"
            )
        loop = new_code_cell("# forever\nwhile True: print(1)")
        files = {
            "lovelaceada_LATE_12345_678901_1-geometry.ipynb": untidy(course),
            MOODLE.format("José Núñez"): strip(insert(answered(course), "data", loop)),
            "=1+1/1-geometry.ipynb": read(course, "release"),
            "slips/1-geometry.ipynb": mistaken(course),
            "crash/1-geometry.ipynb": answered(
                course, ("def per", "import os\nos._exit(1)\ndef per")
            ),
            "cut/1-geometry.ipynb": as_bytes(answered(course))[:500],
            "pdf/1-geometry.pdf": b"%PDF",
            "twice/1-geometry.ipynb": answered(course),
            "twice/1-geometry (1).ipynb": answered(course, ("on advice", "on nothing")),
            "1-geometry (1).ipynb": answered(course, ("on advice", "on names")),
        }
        result = hand_in(course, files)
        (course / "stdout.txt").write_text(result.stdout, "utf-8")
        (course / "stderr.txt").write_text(result.stderr, "utf-8")

    return shutil.copytree(made_once(tmp_path_factory, "untidy", make), tmp_path / "course")


def test_every_student_has_a_row_that_says_where_they_stand(graded):
    rows = grades(graded)
    found = {name: (row["status"], row["code"], row["score"]) for name, row in rows.items()}
    failed = {name: found.pop(name) for name in list(found) if found[name][0].startswith("could")}
    assert found == {
        "lovelaceada": (AWAITING, "4", ""),
        "José Núñez": (AWAITING, "4", ""),
        "'=1+1": ("graded", "0", "0"),
        "slips": (AWAITING, "1.5", ""),
    }
    causes = {
        "crash": "Python crashed",
        "cut": "damaged",
        "pdf": "no notebook",
        "twice": f"--choose originals/{FIRST}/twice/1-geometry.ipynb",
        "1-geometry (1).ipynb": "whose it is",
    }
    assert failed.keys() == causes.keys()
    for name, (status, code, score) in failed.items():
        assert causes[name] in status
        assert code == score == ""
    assert {row["max_score"] for row in rows.values()} == {"10"}
    assert "late" in rows["lovelaceada"]["notes"]
    assert rows["lovelaceada"]["lms_id"] == "12345"
    assert "taking too long" in rows["José Núñez"]["notes"]
    assert "no answer to: area" in rows["'=1+1"]["notes"]


def test_the_run_shows_progress_and_ends_with_a_short_summary(graded):
    lines = (graded / "stdout.txt").read_text("utf-8").splitlines()
    assert lines[0].endswith(
        "9 students: 1 graded, 3 awaiting written marks, 5 could not be graded."
    )
    assert "  crash: Python crashed or exited near task 2. Perimeter" in lines
    assert len(lines) == 9
    progress = (graded / "stderr.txt").read_text("utf-8").strip().splitlines()
    assert all(line.startswith("Grading") for line in progress)
    assert "5/5" in progress[-1]


def test_feedback_has_hints_and_no_answers_unless_they_are_asked_for(graded):
    page = feedback(graded, "slips")
    assert "An area is never negative." in page
    assert "not right for every input" in page
    assert "6 metres" not in page
    hidden = ["HIDDEN", "_negative", "Count the tiles", "return 2 * (width + height)"]
    assert not any(text in feedback(graded, "=1+1") for text in [*hidden, "Traceback"])
    assert "Python crashed" in feedback(graded, "crash")
    raw = (graded / "feedback" / "lovelaceada" / FIRST / f"{FIRST}.html").read_text("utf-8")
    assert "&lt;script" in raw
    assert "<script" not in raw
    mark(graded, "", "--show-answers")
    assert all(text in feedback(graded, "=1+1") for text in hidden)


def test_marks_and_comments_reach_the_grades_the_feedback_and_nbgrader(graded):
    # The students come in order of name, and a reply that is no mark is asked for again.
    stopped = mark(graded, "3\n3.5\nnan\n2,5 Say why <b>.\ns\n")
    assert stopped.exit_code != 0
    assert "Under the placeholder" in stopped.output
    assert "\x1b[2J" not in stopped.output
    assert "Say why <b>." in feedback(graded, "lovelaceada")
    assert "Think of a floor." in feedback(graded, "lovelaceada")
    finished = mark(graded, "1\n" + "3\n" * 3)
    assert "In place of it." in finished.output
    assert "crash: Python crashed" in finished.output
    for student, score in ("José Núñez", "10"), ("lovelaceada", "9.5"), ("slips", "5.5"):
        row = grades(graded)[student]
        assert (row["status"], row["score"]) == ("graded", score)
        assert f"Total: {score} of 10" in feedback(graded, student)
    with Assignment(graded, FIRST).gradebook as gradebook:
        work = gradebook.find_submission(FIRST, "lovelaceada")
        assert (work.score, work.needs_manual_grade) == (9.5, False)


def test_grading_again_keeps_written_marks_unless_the_answer_changed(graded):
    shutil.rmtree(graded / "submitted" / "crash")
    mark(graded, "2 Good.\n" * 6)
    before = contents(graded / "originals")
    revised = answered(graded, ("on advice", "on advice, revised"))
    choice = f"originals/{FIRST}/twice/1-geometry.ipynb"
    assert "2/2" in hand_in(graded, {"slips/1-geometry.ipynb": revised}, "--choose", choice).stderr
    rows = grades(graded)
    assert rows["lovelaceada"]["score"] == "8"
    assert rows["twice"]["code"] == rows["slips"]["code"] == "4"
    assert rows["slips"]["status"] == AWAITING
    assert feedback(graded, "slips").count("Good.") == 1
    assert before.items() <= contents(graded / "originals").items()
    with Assignment(graded, FIRST).gradebook as gradebook:
        written = gradebook.find_submission_notebook(FIRST, FIRST, "slips").grades
        assert [each.name for each in written if each.needs_manual_grade] == ["advice"]
    mark(graded, "s\n0\ns\n")
    assert grades(graded)["slips"]["score"] == "6"
    mark(graded, "3\ns\n", "--again", "slips")
    assert grades(graded)["slips"]["score"] == "7"


def test_an_error_costs_only_what_needs_it(tiny):
    needless = (
        "%matplotlib tk\n%nothing\n!pip install absent\nimport absent, math\nabsent.style()\n"
    )
    fallback = "try:\n    from absent import size\nexcept ImportError:\n    size = abs\n"
    spare = answered(
        tiny,
        ("def area", f"{needless}{fallback}def area"),
        ("    product =", "    from absent.plots import draw\n    math.sqrt(2)\n    product ="),
        ("abs(product)", "size(product)"),
    )
    needy = answered(
        tiny, ("def area", "import absent.api as ab\ndef area"), ("abs(p", "ab.size(p")
    )
    library = "from medianmodel import phrases\n    phrases.quoted(1)\n    product ="
    barred = answered(tiny, ("product =", library), ("def perimeter(", "def perimeter(:"))
    barred.cells.remove(named(barred)["perimeter-check"])
    files = {"spare.ipynb": spare, "needy.ipynb": needy, "barred.ipynb": barred}
    assert "\n  absent: needy\n" in hand_in(tiny, files).stdout
    marks = {name: row["code"] for name, row in grades(tiny).items()}
    assert marks == {"barred": "0", "needy": "2", "spare": "4"}
    assert "No module named 'absent'" in feedback(tiny, "needy")
    assert "Restart" not in feedback(tiny, "needy")
    assert "own quoted" in feedback(tiny, "barred")
    assert "SyntaxError" in feedback(tiny, "barred")


def test_the_download_of_another_assignment_changes_nothing(tmp_path, capsys):
    course = stored("0.3.0", tmp_path)
    before = contents(course)
    download = str(course / "downloads" / "blind.zip")
    assert main(["grade", FIRST, "--course", str(course), "--from", download, "--no-sandbox"]) == 2
    assert "6 of the download's 6 students have no copy of 1-geometry" in capsys.readouterr().err
    assert contents(course) == before


@pytest.mark.skipif(os.name == "nt", reason="sends itself a signal")
def test_ctrl_c_does_not_wait_for_a_cell_to_end(tiny, tmp_path):
    begun, ended = tmp_path / "begun", tmp_path / "ended"
    slow = f"import time\nopen({str(begun)!r}, 'w')\ntime.sleep(25)\nopen({str(ended)!r}, 'w')"
    files = {"slow.ipynb": insert(answered(tiny), "data", new_code_cell(slow))}
    options = ["--course", str(tiny), "--from", str(zipped(tmp_path / "download.zip", files))]
    over = threading.Event()

    def press():
        while not over.wait(0.05):
            if begun.exists():
                return os.kill(os.getpid(), signal.SIGINT)

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=press).start()
    try:
        assert main(["grade", FIRST, *options, "--no-sandbox"]) == 130
    finally:
        over.set()
        signal.signal(signal.SIGINT, handler)
    assert not ended.exists()
    assert "has not been run yet" in grades(tiny)["slow"]["status"]


def nbgrader(step, course, student, sandboxed):
    """Run one of nbgrader's own commands, with the course's settings."""
    layout = open_course(course)
    layout.assignment_id, layout.student_id = FIRST, student
    layout.config.Sandbox.required = sandboxed
    step(layout, config=layout.config, force=True).start()


def test_nbgrader_grades_an_untidy_notebook_and_gives_feedback(graded):
    shutil.rmtree(graded / "autograded" / "lovelaceada")
    for step in Autograde, GenerateFeedback:
        nbgrader(step, graded, "lovelaceada", has_sandbox())
    mark(graded, "")
    assert grades(graded)["lovelaceada"]["code"] == "4"
    assert "Under the placeholder" in feedback(graded, "lovelaceada")


def curious(course):
    """Hand in a notebook that leaves a trace in the course folder, if it can."""
    trace = course / "trace.txt"
    notebook = insert(answered(course), "data", new_code_cell(f"open({str(trace)!r}, 'w')"))
    folder = course / "submitted" / "curious" / FIRST
    folder.mkdir(parents=True)
    (folder / f"{FIRST}.ipynb").write_bytes(as_bytes(notebook))
    return trace


@pytest.mark.filterwarnings("ignore::sqlalchemy.exc.SAWarning")  # of nbgrader's own code
def test_without_a_sandbox_nothing_runs_unless_the_instructor_says_so(
    tiny, tmp_path, monkeypatch, capsys, caplog
):
    trace = curious(tiny)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert main(["grade", FIRST, "--course", str(tiny)]) == 2
    assert "--no-sandbox" in capsys.readouterr().err
    with pytest.raises(NbGraderException):
        nbgrader(Autograde, tiny, "curious", sandboxed=True)
    assert "nothing was run" in caplog.text
    assert not trace.exists()
    assert main(["grade", FIRST, "--course", str(tiny), "--no-sandbox"]) == 0
    assert trace.exists()
    assert grades(tiny)["curious"]["code"] == "4"


def test_the_sandbox_keeps_code_from_the_course(tiny):
    if not has_sandbox():
        pytest.skip("needs bubblewrap")
    trace = curious(tiny)
    grade(tiny)
    assert not trace.exists()
    assert "FileNotFoundError" in grades(tiny)["curious"]["notes"]


def test_nobody_is_graded_if_the_model_answers_fail(tiny, capsys):
    curious(tiny)
    source = tiny / "source" / FIRST / f"{FIRST}.ipynb"
    source.write_text(source.read_text("utf-8").replace("abs(product)", "product"), "utf-8")
    assert main(["grade", FIRST, "--course", str(tiny), "--no-sandbox"]) == 2
    assert "fail area-check" in capsys.readouterr().err
    assert grades(tiny)["curious"]["score"] == ""


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["grade", "geometry", "--no-sandbox"], "1-geometry"),
        (["grade", FIRST, "--no-sandbox"], "--from"),
        (["grade", FIRST, "--course", "source"], "holds no course"),
        (["mark", FIRST], "first run medianmodel grade"),
        (["hand-back", FIRST, "--column", "Quiz"], "--sheet"),
    ],
)
def test_a_mistaken_command_is_told_what_to_do(tiny, monkeypatch, capsys, arguments, cause):
    monkeypatch.chdir(tiny)
    assert main(arguments) == 2
    assert cause in capsys.readouterr().err
