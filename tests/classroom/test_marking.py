"""Marks by hand are easy to give, and stay with the text that earned them."""

import re
import shlex

import pytest
from nbformat.v4 import new_code_cell
from students import (
    FIRST,
    MASTERS,
    answered,
    feedback,
    grade,
    grades,
    hand_in,
    insert,
    mark,
    read,
    scores,
)

from medianmodel.classroom.assignment import Assignment

ADA = "ada_101_9100_a.ipynb"
BEN = "ben_102_9101_b.ipynb"
BENS_SLIP = ("width * height", "width // height")

STOP_WHILE_SAVING = """

from nbgrader.plugins import BasePlugin

class Stop(BasePlugin):
    def late_submission_penalty(self, *_):
        raise KeyboardInterrupt

c.AssignLatePenalties.plugin_class = Stop
"""


def test_a_mistaken_upload_is_named_with_its_remedy_and_destroys_nothing(pupils):
    summary = hand_in(pupils, {ADA: read(pupils, "release"), BEN: b"damaged"}).stdout
    fallen = re.findall(r"\n  (\w+): (from .*?);.* give (--choose .*)", summary)
    assert [line[:2] for line in fallen] == [
        ("ada", "from 9.5 to 0"),
        ("ben", "from 5.5 to no score"),
    ]
    assert fallen[1][2] in grades(pupils)["ben"]["status"]
    assert "Lovely." not in feedback(pupils, "ada")
    assert "--choose" not in feedback(pupils, "ben")

    assert "fell" not in grade(pupils, *shlex.split(f"{fallen[0][2]} {fallen[1][2]}")).stdout
    assert scores(pupils) == {"ada": "9.5", "ben": "5.5"}
    assert "Lovely." in feedback(pupils, "ada")


def test_an_upload_of_another_assignment_costs_no_mark(pupils):
    result = hand_in(pupils, {ADA: (MASTERS / "4-annealing.ipynb").read_bytes()})
    assert result.stdout.startswith("ada: a later upload is another assignment")
    assert scores(pupils) == {"ada": "9.5", "ben": "5.5"}
    assert "another assignment" in grades(pupils)["ada"]["notes"]


def test_each_version_has_its_own_mark_even_if_grading_was_stopped(pupils):
    settings = pupils / "nbgrader_config.py"
    usual = settings.read_text("utf-8")
    settings.write_text(usual + STOP_WHILE_SAVING, "utf-8")
    stamp = pupils / "submitted" / "ada" / FIRST / "timestamp.txt"
    stamp.write_text("2027-01-02 12:00:00 UTC")
    with Assignment(pupils, FIRST).gradebook as gradebook:
        gradebook.update_or_create_assignment(FIRST, duedate="2027-01-01 12:00:00 UTC")
    revised = answered(pupils, ("on why.", "on whys."))
    with pytest.raises(AssertionError, match="Aborted"):
        hand_in(pupils, {ADA: revised})
    assert scores(pupils)["ada"] == ""
    settings.write_text(usual, "utf-8")
    assert "ada: from 9.5 to 6.5, with written answers to mark" in grade(pupils).stdout
    mark(pupils, "1 Worse.\n")

    hand_in(pupils, {ADA: answered(pupils, ("def area", "# tidied\ndef area"))})
    assert scores(pupils)["ada"] == "9.5"
    hand_in(pupils, {ADA: insert(revised, "data", new_code_cell("import math"))})
    assert scores(pupils)["ada"] == "7.5"
    assert "Worse." in feedback(pupils, "ada")


def test_a_late_penalty_comes_off_the_total_and_is_explained(pupils):
    with Assignment(pupils, FIRST).gradebook as gradebook:
        for student, penalty in ("ada", 2), ("ben", 7):
            work = gradebook.find_submission_notebook(FIRST, FIRST, student)
            work.late_submission_penalty = penalty
        gradebook.db.commit()
    mark(pupils, "")
    assert scores(pupils) == {"ada": "7.5", "ben": "0"}
    assert "Total: 7.5 of 10, after a late penalty of 2" in feedback(pupils, "ada")


def test_the_marker_can_go_back_and_use_a_comment_again(pupils):
    typed = ["b", "3 #9", "3 #0", "3 1", "3 #1 And #2 is not meant.", "b", "s", "2.5"]
    shown = mark(pupils, "\n".join(typed) + "\n", "--again", "ben").output
    assert "this is the first" in shown
    assert "there is no comment #9" in shown
    assert "there is no comment #0" in shown
    assert "start with a number" in shown
    assert "#1 Lovely." in shown
    assert scores(pupils) == {"ada": "9.5", "ben": "8"}
    assert "Lovely. And #2 is not meant." in feedback(pupils, "ben")


def test_a_code_mark_stays_with_its_code_and_a_written_mark_with_its_prose(pupils):
    shown = mark(pupils, "1\n1 Copied from a friend.\ns\n", "--code", "ada").output
    assert "give a reason" in shown
    assert "area-check was changed by hand from 2" in grades(pupils)["ada"]["notes"]
    mark(pupils, "1.5 Nearly.\ns\n", "--code", "ben")

    # Ada's marked task is as it was, and a calculation now stands under her prose. Ben's is new.
    adas = answered(pupils, ("def perimeter", "# tidied\ndef perimeter"))
    insert(adas, "advice", new_code_cell("print(2 * 21)"))
    bens = answered(pupils, BENS_SLIP, ("def area", "# my own\ndef area"))
    hand_in(pupils, {ADA: adas, BEN: bens})
    assert scores(pupils) == {"ada": "8.5", "ben": "5.5"}
    assert "Copied from a friend." in feedback(pupils, "ada")
    assert "print(2 * 21)" in feedback(pupils, "ada")
    assert "Nearly." not in feedback(pupils, "ben")

    grade(pupils, "--choose", f"originals/{FIRST}/ben/b.ipynb")
    assert scores(pupils)["ben"] == "6.5"
    assert "Nearly." in feedback(pupils, "ben")

    mark(pupils, "0.5\ns\n", "--code", "ben")
    hand_in(pupils, {BEN: answered(pupils, BENS_SLIP, ("def perimeter", "# new\ndef perimeter"))})
    assert scores(pupils) == {"ada": "8.5", "ben": "5.5"}
    assert "Nearly." not in feedback(pupils, "ben")


@pytest.mark.parametrize(
    ("student", "typed", "score"),
    [("ben", "s", 0.5), ("ben", "1.5 Near.", 1.5), ("ben", "0 No.", 0), ("ada", "1 Copied.", 1)],
)
def test_a_tasks_mark_and_its_deductions_add_up(pupils, student, typed, score):
    mark(pupils, f"{typed}\ns\n", "--code", student)
    section = feedback(pupils, student).split("<h3>")[1]
    assert section.startswith(f"Code: {score:g} of 2")
    assert sum(map(float, re.findall(r"\(−([\d.]+)\)", section))) == 2 - score
    assert ("Multiply the sides." in section) == (student == "ben")


def test_a_comments_formula_is_mathematics(pupils):
    assert "Why is <math" in feedback(pupils, "ben")


def test_a_new_mark_keeps_the_extra_credit_given_in_nbgrader(pupils):
    with Assignment(pupils, FIRST).gradebook as gradebook:
        gradebook.find_grade("why", FIRST, FIRST, "ben").extra_credit = 0.5
        gradebook.db.commit()
    mark(pupils, "1\ns\n", "--again", "ben")
    assert scores(pupils)["ben"] == "5"
