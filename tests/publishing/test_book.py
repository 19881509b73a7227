"""Whole builds of a tiny book."""

import re
import subprocess
import sys
import zipfile

import nbformat
import pytest
from tiny_book import DRAWS, files_in, write_book, write_chapter

from medianmodel.cli import main

REPOSITORY = "https://github.com/OWNER/NAME"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    root = write_book(tmp_path_factory.mktemp("book"), draws=DRAWS)
    for private in ["notebooks/salaries.csv", "book/draft.md"]:
        (root / private).write_text("hunter2")
    stale = nbformat.read(root / "notebooks/draws.ipynb", as_version=4)
    stale.cells[-1].outputs = [nbformat.v4.new_output("stream", text="hunter2")]
    nbformat.write(stale, root / "notebooks/draws.ipynb")
    remote = "https://user:hunter2@github.com/OWNER/NAME.git"
    subprocess.run(["git", "init", "-q", root], check=True)
    subprocess.run(["git", "-C", root, "remote", "add", "origin", remote], check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(root)
        assert main(["book", "-p", "seed", "7"]) == 0
    return root / "_build"


def test_the_front_page_leads_to_the_book(built):
    assert "url=book/index.html" in (built / "html/index.html").read_text(encoding="utf-8")
    assert "A tiny book" in (built / "html/book/index.html").read_text(encoding="utf-8")
    written = {"figures/draws.svg", "figures/draws.pdf", "tables/draws.csv", "tables/draws.tex"}
    assert written < files_in(built).keys()


def test_folded_cells_in_a_row_share_one_bar(built):
    page = (built / "html/notebooks/draws.html").read_text(encoding="utf-8")
    (fold,) = re.findall(r'<details class="[^"]*above-input.*?</details>', page, re.DOTALL)
    assert "whole" in fold and "default_rng" in fold


def test_the_buttons_lead_to_the_remote_without_its_password(built):
    page = (built / "html/notebooks/draws.html").read_text(encoding="utf-8")
    for link in [
        REPOSITORY,
        "https://mybinder.org/v2/gh/OWNER/NAME/HEAD?urlpath=lab/tree/notebooks/draws.ipynb",
        "https://colab.research.google.com/github/OWNER/NAME/blob/colab-notebooks/notebooks/draws.ipynb",
    ]:
        assert f'href="{link}"' in page
    # The theme's buttons at the top of the page, and ours under the parameters.
    launched = re.findall(r'href="(https://(?:mybinder|colab)[^"]+ipynb)"', page)
    assert len(launched) == 2 * len(set(launched)) == 4
    assert not any(b"hunter2" in content for content in files_in(built).values())


def test_the_site_carries_the_package_and_the_chapters_and_nothing_private(built):
    page = (built / "html/notebooks/draws.html").read_text(encoding="utf-8")
    advice = page[page.index("seeds the draws") : page.index("above-input")]
    chapter, chapters, wheel = re.findall(r'href="\.\./([^"]+)" download', advice)
    words = re.sub("<[^>]*>", "", advice)
    assert f"pip install {wheel.split('/')[-1]} jupyterlab\njupyter lab draws.ipynb" in words
    with zipfile.ZipFile(built / "html" / chapters) as archive:
        assert archive.read("draws.ipynb") == (built / "html" / chapter).read_bytes()
    with zipfile.ZipFile(built / "html" / wheel) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    assert {"medianmodel/page.py", "medianmodel/_book/notebooks/draws.ipynb"} < files.keys()
    assert not any(b"hunter2" in content for content in files.values())


def test_the_download_has_the_values_used_and_installs_itself_on_colab(built):
    notebook = nbformat.read(built / "html/_sources/notebooks/draws.ipynb", as_version=4)
    nbformat.validate(notebook)
    assert f"git+{REPOSITORY}" in notebook.cells[0].source
    assert notebook.cells[3].source == "seed = 7  # seeds the draws"


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("1 / 0", "bad.ipynb failed at In [3]: ZeroDivisionError: division by zero"),
        ("page.say('[lost](nowhere.md)')", "nowhere.md"),
    ],
)
def test_a_failure_leaves_the_previous_book_whole(
    built, tmp_path, monkeypatch, capsys, code, message
):
    monkeypatch.chdir(write_book(tmp_path, bad=DRAWS + code))
    before = files_in(built)
    assert main(["book", "--out", str(built)]) == 1
    assert message in capsys.readouterr().err.splitlines()[-1]
    assert files_in(built) == before


def test_one_chapter_is_a_notebook_and_a_page_with_the_books_numbers(built, tmp_path, monkeypatch):
    monkeypatch.chdir(write_book(tmp_path, draws="", other="1 / 0"))
    links = "page.say('[words](other.ipynb) ' + page.code('[name](a.md)'))"
    write_chapter(tmp_path, "draws", DRAWS + links)
    assert main(["run", "notebooks/draws.ipynb", "--out", "out", "-p", "seed", "7"]) == 0
    written = files_in(tmp_path / "out")
    assert written["tables/draws.csv"] == (built / "tables/draws.csv").read_bytes()
    assert nbformat.reads(written["draws.ipynb"].decode(), as_version=4).cells[-1].outputs
    page = written["draws/index.html"]
    assert b"<p>words <code" in page and b">[name](a.md)<" in page
    assert b"mybinder" not in page and b"github.com" not in page


def test_jupyter_book_alone_points_to_make_book(tmp_path):
    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()", "build", "."]
    done = subprocess.run(command, cwd=write_book(tmp_path, draws=DRAWS), capture_output=True)
    assert done.returncode and b"`make book`" in done.stderr and b"Traceback" not in done.stderr
