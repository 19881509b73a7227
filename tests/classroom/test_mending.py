"""Untidy notebooks become the notebook that their student meant."""

import random

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell
from students import NAMES, answered, as_bytes, duplicate, insert, read, split, strip

from medianmodel.classroom.cells import (
    UngradableError,
    is_answer,
    is_written_answer,
    named,
    read_cells,
)
from medianmodel.classroom.mending import ELSEWHERE, mend


def mended(course, notebook, name=NAMES[0]):
    return mend(read_cells(as_bytes(notebook)), read(course, "release", name))


def texts(notebook):
    return [cell.source for cell in notebook.cells]


@pytest.mark.parametrize("name", NAMES)
def test_a_tidy_notebook_is_unchanged_with_or_without_its_metadata(course, name):
    tidy = answered(course, name=name)
    notebook, notes = mended(course, tidy, name)
    assert (texts(notebook), notes) == (texts(tidy), [])
    notebook, notes = mended(course, strip(answered(course, name=name)), name)
    assert texts(notebook) == texts(tidy)
    assert named(notebook).keys() == named(tidy).keys()
    assert "unlabelled" in notes[0]


@pytest.mark.parametrize("spoil", [lambda notebook: notebook, strip])
def test_a_function_split_at_any_line_is_whole_again(course, spoil):
    whole = named(answered(course))["fits"].source.strip()
    for line in range(1, len(whole.splitlines())):
        notebook, _ = mended(course, spoil(split(answered(course), "fits", line)))
        assert named(notebook)["fits"].source == whole


@pytest.mark.parametrize("untouched", [0, 1])
@pytest.mark.parametrize("name", ["fits", "circle"])
def test_an_untouched_copy_of_a_cell_does_not_undo_the_answer(course, name, untouched):
    notebook = answered(course)
    duplicate(notebook, name)[untouched].source = named(read(course, "release"))[name].source
    assert texts(mended(course, notebook)[0]) == texts(answered(course))


@pytest.mark.parametrize("new_cell", [new_markdown_cell, new_code_cell])
@pytest.mark.parametrize("where", ["above", "below", "instead", "in the question"])
def test_prose_near_its_question_is_the_answer(course, where, new_cell):
    notebook = answered(course, ("My thoughts on circle.", "YOUR ANSWER HERE"))
    place = notebook.cells.index(named(notebook)["circle"])
    if where == "in the question":
        notebook.cells[place - 1].source += "\n\nBy Thales."
    else:
        insert(notebook, "circle", new_cell("By Thales."), offset=where != "above")
    if where == "instead":
        del notebook.cells[place]
    assert named(mended(course, notebook)[0])["circle"].source.strip("`\n") == "By Thales."


def test_prose_far_from_its_question_is_shown_to_the_marker(course):
    notebook = read(course, "release")
    notebook.cells.append(new_markdown_cell("All my answers."))
    assert named(mended(course, notebook)[0])["circle"].source == f"{ELSEWHERE}\n\nAll my answers."


def test_a_copied_answer_cell_answers_the_question_where_it_stands(course):
    notebook = answered(course)
    named(notebook)["advice"].metadata = named(notebook)["circle"].metadata
    assert texts(mended(course, notebook)[0]) == texts(answered(course))


def test_a_function_written_under_its_check_is_run_before_it(course):
    notebook = read(course, "release")
    insert(notebook, "fits-check", new_code_cell("def four_fits(X, y): return 4"))
    assert named(mended(course, notebook)[0])["fits"].source.endswith("return 4")


def test_given_cells_are_restored_after_what_the_student_put_in_them(course):
    notebook = answered(course)
    named(notebook)["data"].source = "import math"
    notebook.cells.remove(named(notebook)["fits-check"])
    result, notes = mended(course, notebook)
    expected = texts(answered(course))
    expected.insert(expected.index(named(answered(course))["data"].source), "import math")
    assert texts(result) == expected
    assert notes == ["given cells restored: data, fits-check"]


@pytest.mark.parametrize("name", NAMES)
def test_no_line_is_lost_whatever_is_done_to_the_cells(course, name):
    chance = random.Random(0)
    for _ in range(10):
        notebook = answered(course, name=name)
        answers = [cell for cell in notebook.cells if is_answer(cell)]
        prose = [cell.source for cell in answers if is_written_answer(cell)]
        lines = {line for cell in answers for line in cell.source.splitlines() if line.strip()}
        for cell in chance.sample([cell for cell in notebook.cells if cell not in answers], 5):
            notebook.cells.remove(cell)
        split(notebook, chance.choice(list(named(notebook))), 1)
        for cell in chance.sample(notebook.cells, 10):
            cell.metadata = {}
        result, _ = mended(course, notebook, name)
        assert lines <= set("\n".join(texts(result)).splitlines())
        marked = [cell.source for cell in result.cells if is_written_answer(cell)]
        assert all(given in shown for given, shown in zip(prose, marked, strict=True))


@pytest.mark.parametrize("name", NAMES)
def test_no_other_assignment_is_graded_as_this_one(course, name):
    for other in {"0-warm-up", *NAMES} - {name}:
        with pytest.raises(UngradableError, match="not a copy of this assignment"):
            mended(course, read(course, "release", other), name)


@pytest.mark.parametrize(
    "content", [b"", b"%PDF", b"[]", b'{"cells": [1]}', b"[" * 100_000], ids=len
)
def test_a_file_that_is_no_notebook_is_named_as_such(content):
    with pytest.raises(UngradableError, match="not a notebook"):
        read_cells(content)
