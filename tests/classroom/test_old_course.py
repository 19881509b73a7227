"""The courses that releases 0.1.0 to 0.3.0 made, graded and marked open whole.

All lack their `solution` folder. The first two have seed 7. Never make them again.

That of 0.1.0 has the first assignment. Ada was marked 3, 2.5 and 2. Ben took the HPM for the MPM,
was marked 1 and 2, and got an automatic 0 for an answer in a new cell. Cy's file has a browser's
name and Zoe split a cell, so neither was graded.

That of 0.2.0 has every assignment, and in `downloads` what was collected for three of them: from
Canvas for the first, from Canvas anonymously for the second, and from Moodle, partly blind, for the
fifth. In the first, Ben's mark for the MPM was raised in the gradebook, Cy has extra credit and a
helper beside a written answer, and one of the two Li Weis has an answer still to be marked.

That of 0.3.0 has every assignment marked, and its `downloads`. The first four have the students of
the worksheets in `moodle`: of `second-round`, `groups`, `second-round-german` and `blind`, in that
order. The fifth is from Canvas, and Ben has a mark for code that was given by hand. The first and
the fifth were handed back.
"""

import shutil

import pytest
from students import FIRST, NAMES, command, contents, feedback, grade, grades, mark, scores, stored

from medianmodel.classroom.assignment import Assignment
from medianmodel.classroom.collection import collect

AWAITING = "awaiting written marks"


def standing(course):
    return {
        name: (row["status"], row["code"], row["score"]) for name, row in grades(course).items()
    }


def test_marks_from_0_1_0_are_kept_and_its_lost_work_is_found(tmp_path):
    stored("0.1.0", tmp_path)
    before = contents(tmp_path)

    marking = mark(tmp_path, "s\n")
    assert "Ben, in a new cell." in marking.output
    assert "zoe: it has not been run yet" in marking.output
    assert standing(tmp_path)["ada"] == ("graded", "12", "19.5")
    assert standing(tmp_path)["cy"][1:] == ("", "")

    grade(tmp_path)
    assert standing(tmp_path) == {
        "ada": ("graded", "12", "19.5"),
        "ben": (AWAITING, "10", ""),
        "cy": (AWAITING, "12", ""),
        "zoe": (AWAITING, "12", ""),
    }
    assert "That is not the MPM of your data." in feedback(tmp_path, "ben")

    mark(tmp_path, "2\n" * 7)
    assert scores(tmp_path) == {"ada": "19.5", "ben": "15", "cy": "18", "zoe": "18"}
    changed = {path for path, content in before.items() if path.read_bytes() != content}
    assert {path.relative_to(tmp_path).parts[0] for path in changed} == {
        "autograded",
        "gradebook.db",
    }


def test_marks_from_0_2_0_are_kept_when_its_download_is_collected_and_run_again(marked):
    before = grades(marked)
    collect(Assignment(marked, FIRST), marked / "downloads/canvas.zip")
    for student in "lovelaceada", "liwei_104":  # Running these two would show nothing more.
        shutil.rmtree(marked / "submitted" / student / FIRST)
    assert "fell" not in grade(marked, "--again").stdout
    after = grades(marked)
    for student in before:
        del before[student]["notes"], after[student]["notes"]
    assert {student: after[student] for student in before} == before
    assert scores(marked)["bakerben"] == "16"
    assert "A tie is a matter of taste." in feedback(marked, "bakerben")
    assert "See the hint." in feedback(marked, "youngcy")


@pytest.mark.parametrize("name", NAMES)
def test_marks_from_0_3_0_open_as_that_release_wrote_them(tmp_path, name):
    stored("0.3.0", tmp_path)
    before = {student: row for student, row in grades(tmp_path, name).items() if row["lms_id"]}
    assert {row["status"] for row in before.values()} == {"graded"}
    assert mark(tmp_path, "", name=name).exit_code == 0
    assert before.items() <= grades(tmp_path, name).items()


def test_a_course_from_0_3_0_keeps_the_assignments_that_its_class_was_given(tmp_path):
    name = NAMES[4]
    stored("0.3.0", tmp_path)
    given = contents(tmp_path / "source") | contents(tmp_path / "release")
    for folder in (tmp_path / "source").iterdir():  # or each solution would be run afresh
        shutil.copytree(folder, tmp_path / "solution" / folder.name)
    assert command("assignments", "--out", tmp_path).exit_code == 0
    assert contents(tmp_path / "source") | contents(tmp_path / "release") == given

    # `grade` also requires that the class's own model answers still earn full marks.
    shutil.rmtree(tmp_path / "submitted" / "lovelaceada")
    assert "1/1" in grade(tmp_path, "--again", name=name).stderr
    assert scores(tmp_path, name) == {"bakerben": "5", "lovelaceada": "19.5"}
    assert "Right on paper." in feedback(tmp_path, "bakerben", name)
