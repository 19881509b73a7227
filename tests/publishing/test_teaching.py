"""The teaching page's links lead somewhere, and its counts, timings and answers are true."""

import ast
import re
from functools import cache

import nbformat
import pytest
from tiny_book import ROOT

from medianmodel import pair, rules
from medianmodel.publishing import markup, numbering, sources

BOOK = ROOT / "book"
TEACHING = (BOOK / "teaching.md").read_text("utf-8")
MEETINGS = dict(re.findall(r"^## Meeting (\d)(.*?)(?=^## )", TEACHING, re.M | re.S))
MOST_WORDS = 5000


def sentences(code):
    """The captions and computed sentences of a cell, in all their variants."""
    text = []
    for node in ast.walk(ast.parse(re.sub(r'alt=[rf]*("""|").*?\1', "alt=0", code, flags=re.S))):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and " " in node.value:
            text += node.value.split()
    return " ".join(text)


@cache
def sections(file):
    """A page's text under the anchors of its main headings. The introduction's anchor is None."""
    path = BOOK / file
    text = path.read_text("utf-8")
    if path.suffix == ".ipynb":
        cells = [cell for cell in nbformat.reads(text, 4).cells if cell.id != "how-to-run"]
        text = "\n".join(
            cell.source if cell.cell_type == "markdown" else sentences(cell.source)
            for cell in cells
        )
    introduction, *rest = re.split(r"^## ", text, flags=re.M)
    return {None: introduction} | {anchor(part.partition("\n")[0]): part for part in rest}


def anchor(heading):
    return re.sub(r"[^\w-]", "", markup.ANCHOR.sub("", heading).lower().replace(" ", "-"))


def words(text):
    """A formula counts as one word, and a link as the words that it shows."""
    text = re.sub(r"\$\$.*?\$\$|\$.*?\$", "formula", markup.ANCHOR.sub("", text), flags=re.S)
    return sum(bool(re.search(r"\w", word)) for word in text.split())


def reading(plan):
    """The text that a meeting assigns, by file and section."""
    assigned = {}
    for line in re.findall(r"^- (.*)", plan, re.M):
        links = markup.links(line)
        page = sections(links[0]["file"])
        labels = [link["label"] for link in links]
        if line.endswith("all of it."):
            labels = list(page)[: list(page).index("exercises")]
        assigned |= {(links[0]["file"], label): page[label] for label in labels}
    return assigned


def test_there_are_six_meetings():
    assert list(MEETINGS) == list("123456")


@pytest.mark.parametrize("number", MEETINGS)
def test_a_reading_is_short_and_as_long_as_stated(number):
    stated = re.search(r"\*\*Read\*\* about ([\d,]+) words", MEETINGS[number])[1]
    count = sum(map(words, reading(MEETINGS[number]).values()))
    assert count <= MOST_WORDS
    assert count == pytest.approx(int(stated.replace(",", "")), rel=0.05)


@pytest.mark.parametrize("number", MEETINGS)
def test_the_activities_fill_the_meeting(number):
    minutes = re.findall(r"^\| (\d+) \|", MEETINGS[number], re.M)
    assert f"Each plan fills {sum(map(int, minutes))} minutes" in TEACHING


@pytest.mark.parametrize("number", MEETINGS)
def test_the_figures_and_exercises_come_from_the_meetings_chapters(number):
    plan = MEETINGS[number]
    targets = numbering.number(sources.chapters(ROOT))
    assigned = {file for file, _ in reading(plan)}
    figures = re.findall(r"\{numref\}`(.+?)`", plan)
    assert figures
    assert {f"../notebooks/{targets[figure].file}" for figure in figures} <= assigned
    tasks = re.findall(r'^\|.*?(".*"), from \[.*?\]\((.*?)#exercises\)', plan, re.M)
    assert tasks
    for titles, file in tasks:
        assert file in assigned
        for title in re.findall('"(.*?)"', titles):
            assert f": {title} <a id" in sections(file)["exercises"]


@pytest.mark.parametrize("name", ["teaching", "glossary", "notation", "related"])
def test_every_link_leads_to_a_page_or_a_heading(name):
    for link in markup.links((BOOK / f"{name}.md").read_text("utf-8")):
        text = "\n## ".join(sections(link["file"] or f"{name}.md").values())
        anchors = map(anchor, re.findall(r"^#{2,3} (.*)", text, re.M))
        assert link["label"] in [None, *anchors], link[0]


def test_the_answers_given_to_the_teacher():
    assert "$r_{12} = 0.6$, $r_{1y} = 0.7$ and $r_{2y} = 0.5$" in MEETINGS["1"]
    explorer = nbformat.read(ROOT / "notebooks/explorer.ipynb", 4)
    start = {}
    exec(next(cell for cell in explorer.cells if markup.has_tag(cell, "parameters")).source, start)
    p = pair.check_probabilities([start[f"p{name}"] for name in pair.NAMES])
    best = pair.risks(0.6, 0.7, 0.5, p).argmin()
    assert len({best, rules.median_index(p, pair.MODELS), int(rules.highest_index(p))}) == 3

    p = pair.posterior(0.5, 0.6, 0.6, n=10)
    assert "are {:.2f}, {:.2f}, {:.2f} and {:.2f}, and only the MPM".format(*p) in MEETINGS["3"]
    best = pair.risks(0.5, 0.6, 0.6, p).argmin()
    assert rules.median_index(p, pair.MODELS) == best != rules.highest_index(p)
