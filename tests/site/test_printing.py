"""Pages as the browser prints them, read back from the PDF."""

import re
import subprocess

import pytest
from bs4 import BeautifulSoup

CAPTION = re.compile(r"^ *Table (S\.[2-6]) +The ", re.MULTILINE)
# A row of Tables S.2 to S.6 has six percentages.
ROW = re.compile(r"(?: +\*?\d+\.\d(?!\d)){6}")


def printed(page, address, path):
    page.goto(address)
    page.evaluate("() => window.MathJax?.startup?.promise")
    page.pdf(path=path, format="A4", margin=dict.fromkeys(["top", "bottom"], "1cm"))
    return path


def rows_under_captions(pdf):
    """Each caption's number, and how many rows follow it on its own sheet."""
    text = subprocess.check_output(["pdftotext", "-layout", pdf, "-"], encoding="utf-8")
    found = []
    for sheet in text.split("\f"):
        _, *parts = CAPTION.split(sheet)
        found += [
            (number, len(ROW.findall(below)))
            for number, below in zip(parts[::2], parts[1::2], strict=True)
        ]
    return found


def colours(pdf):
    xml = subprocess.check_output(["pdftohtml", "-xml", "-i", "-stdout", pdf], encoding="utf-8")
    return set(re.findall(r'<fontspec [^>]*color="(#\w+)"', xml))


@pytest.mark.parametrize(("screen", "theme"), [("page", "light"), ("phone", "dark")])
def test_the_supplements_print_whole_and_in_black(request, site, base, tmp_path, screen, theme):
    page = request.getfixturevalue(screen)
    page.emulate_media(color_scheme=theme)
    pdf = printed(page, base + "book/supplements.html", tmp_path / "page.pdf")
    source = BeautifulSoup((site / "book/supplements.html").read_text("utf-8"), "html.parser")
    expected = [
        (found[1], len(table.select("tbody tr")))
        for table in source.select("table:has(caption)")
        if (found := CAPTION.search(" ".join(table.caption.text.split())))
    ]
    assert len(expected) == 8
    assert rows_under_captions(pdf) == expected
    assert colours(pdf) == {"#000000"}


def test_a_printed_solution_is_open_and_has_no_word_of_clicking(page, base, tmp_path):
    pdf = printed(page, base + "notebooks/explorer.html", tmp_path / "page.pdf")
    text = subprocess.check_output(["pdftotext", pdf, "-"], encoding="utf-8")
    assert "They make a rectangle" in text
    assert "Click to" not in text
