"""The form of the real chapters. `make book` executes them."""

import ast
import re

import nbformat
import pytest
from tiny_book import ROOT

from medianmodel.publishing import book, numbering, proofread, refresh, sources
from medianmodel.publishing.parameters import tagged

TARGETS = numbering.number(sources.chapters(ROOT))
WORKS = refresh.read_works(ROOT / sources.BIBLIOGRAPHY)


@pytest.fixture(params=sources.chapters(ROOT), ids=lambda path: path.stem)
def path(request):
    return request.param


@pytest.fixture
def notebook(path):
    return nbformat.read(path, as_version=4)


def contents(notebook):
    return notebook.metadata, [(cell.source, cell.metadata) for cell in notebook.cells]


def test_every_notebook_is_in_the_contents():
    assert sorted(sources.chapters(ROOT)) == sorted(ROOT.glob("notebooks/*.ipynb"))
    assert set(book.FIRST) < {path.stem for path in sources.chapters(ROOT)}


def test_its_parameters_are_literals_that_come_first_and_are_checked(notebook):
    (parameters,) = tagged(notebook, "parameters")
    checks = tagged(notebook, "checks")
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert checks and code[: 1 + len(checks)] == [parameters, *checks]
    for line in ast.parse(parameters.source).body:
        ast.literal_eval(line.value)


def test_it_stores_no_output(notebook):
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)


def test_it_has_three_to_five_graded_exercises_each_with_a_solution(notebook):
    text = "\n".join(cell.source for cell in notebook.cells)
    numbers = re.findall(r"^### Exercise (\S+)\. (?:Easy|Medium|Hard):", text, re.MULTILINE)
    assert 3 <= len(numbers) == text.count("### Exercise") <= 5
    assert re.findall(r"^#### Solution to Exercise (\S+)", text, re.MULTILINE) == numbers


def test_its_numbers_citations_and_folds_are_up_to_date(path, notebook):
    fresh = refresh.refreshed(notebook, path.name, TARGETS, WORKS)
    assert contents(notebook) == contents(fresh), "run `make notebooks`"


def test_it_has_no_myst_no_broken_link_and_no_cell_over_30_lines(path, notebook):
    assert list(proofread.faults(notebook, path.name, TARGETS)) == []
