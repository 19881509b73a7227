"""Marks by hand are easy to give, and stay with the text that earned them."""

import shutil

import pytest
from nbformat.v4 import new_code_cell
from students import (
    FIRST,
    answered,
    feedback,
    grade,
    grades,
    hand_in,
    insert,
    mark,
    read,
    scores,
    stored,
)

from medianmodel.classroom import recording

ADA = "lovelaceada_101_9100_1-geometry.ipynb"


def as_by(course, who, *slips):
    """The notebook that this student handed in to the stored course, with some changes."""
    notebook = answered(course, *slips)
    for cell in notebook.cells:
        cell.source = cell.source.replace("My thoughts", f"{who}'s thoughts")
    return notebook


@pytest.fixture(scope="module")
def regraded(tmp_path_factory):
    """The marked course, run by this release. So from now on only what changes is run."""
    course = stored("0.2.0", tmp_path_factory.mktemp("regraded"))
    grade(course)
    return course


@pytest.fixture
def graded(regraded, tmp_path):
    return shutil.copytree(regraded, tmp_path / "course")


def test_a_mistaken_upload_is_named_and_destroys_nothing(graded):
    files = {ADA: read(graded, "release"), "youngcy_103_9101_1-geometry.ipynb": b"damaged"}
    summary = hand_in(graded, files).stdout
    assert "\n  lovelaceada: from 19.5 to 0\n  youngcy: from 20 to no score\n" in summary
    assert "bakerben" not in summary
    assert "Lovely." not in feedback(graded, "lovelaceada")

    first = [
        f"--choose=originals/{FIRST}/{who}/{FIRST}.ipynb" for who in ("lovelaceada", "youngcy")
    ]
    assert "fell" not in grade(graded, *first).stdout
    assert (scores(graded)["lovelaceada"], scores(graded)["youngcy"]) == ("19.5", "20")
    assert "Lovely." in feedback(graded, "lovelaceada")


def test_each_version_has_its_own_mark_even_if_grading_was_stopped(graded, monkeypatch):
    def stop(*_, **__):
        raise KeyboardInterrupt

    revised = as_by(graded, "Ada", ("on circle.", "on circles."))
    with monkeypatch.context() as patch, pytest.raises(AssertionError, match="Aborted"):
        patch.setattr(recording, "SaveAutoGrades", stop)
        hand_in(graded, {ADA: revised})
    assert "lovelaceada: from 19.5 to 16.5, with written answers to mark" in grade(graded).stdout
    mark(graded, "1 Worse.\ns\n")

    hand_in(graded, {ADA: as_by(graded, "Ada", ("def risks", "# tidied\ndef risks"))})
    assert scores(graded)["lovelaceada"] == "19.5"
    hand_in(graded, {ADA: insert(revised, "data", new_code_cell("import math"))})
    assert scores(graded)["lovelaceada"] == "17.5"
    assert "Worse." in feedback(graded, "lovelaceada")


def test_a_written_mark_depends_on_the_prose_alone(graded):
    """Cy's helper stood under a written answer. It moves, and a calculation takes its place."""
    notebook = insert(as_by(graded, "Cy"), "data", new_code_cell("def length(v): return abs(v)"))
    insert(notebook, "circle", new_code_cell("print(points[1] @ points[3])"))
    hand_in(graded, {"youngcy_103_9101_1-geometry.ipynb": notebook})
    assert scores(graded)["youngcy"] == "20"
    assert "points[1] @ points[3]" in feedback(graded, "youngcy")


def test_the_marker_can_go_back_and_use_a_comment_again(marked):
    typed = ["b", "3 #9", "3 #3 And #1 is not meant.", "1", "b", "b", "s", "2.5", "2"]
    shown = mark(marked, "\n".join(typed) + "\n", "--again", "liwei_104").output
    assert "this is the first" in shown
    assert "there is no comment #9" in shown
    assert "#2 Lovely." in shown
    assert scores(marked)["liwei_104"] == "19.5"
    assert "See the hint. And #1 is not meant." in feedback(marked, "liwei_104")


def test_a_code_mark_changes_with_a_reason_and_stays_with_its_code(graded):
    shown = mark(graded, "1\n1 Copied from a friend.\n" + "s\n" * 5, "--code", "lovelaceada").output
    assert "give a reason" in shown
    assert "fits-check was changed by hand from 2" in grades(graded)["lovelaceada"]["notes"]

    hand_in(graded, {ADA: as_by(graded, "Ada", ("def risks", "# tidied\ndef risks"))})
    assert scores(graded)["lovelaceada"] == "18.5"
    assert "Copied from a friend." in feedback(graded, "lovelaceada")
    hand_in(graded, {ADA: as_by(graded, "Ada", ("def four_fits", "# my own\ndef four_fits"))})
    assert scores(graded)["lovelaceada"] == "19.5"
    assert "Copied" not in feedback(graded, "lovelaceada")
    grade(graded, "--choose", f"originals/{FIRST}/lovelaceada/{FIRST}.ipynb")
    assert "Copied from a friend." in feedback(graded, "lovelaceada")

    mark(graded, "2\n" + "s\n" * 5, "--code", "lovelaceada")
    assert scores(graded)["lovelaceada"] == "19.5"
    assert "Copied" not in feedback(graded, "lovelaceada")


def test_a_comments_formula_is_mathematics(marked):
    mark(marked, "s\n")
    assert "Why is <math" in feedback(marked, "bakerben")
