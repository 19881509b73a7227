"""A tiny book, from the plain Markdown that `make notebooks` keeps right to the built site.

A build takes some seconds, so the tests share one.
"""

import re
import subprocess
import sys
import zipfile

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell
from tiny_book import DRAWS, files_in, write_book

from medianmodel.cli import main
from medianmodel.publishing import refresh
from medianmodel.publishing.output import deliver

REPOSITORY = "https://github.com/OWNER/NAME"

FIRST = [
    "## The `first` section, for $n$ rows",
    '**Lemma ? (Small $x$).** <a id="lem_small"></a>\nIt is small.',
    '*Proof.* Clearly\n\n<a id="eq-my_sum"></a>\n\n$$\nx = 1 \\tag{?}\n$$',
    "> **Beware.** As [?](#cite-barbieri2004) say\n> ([?, ?](#cite-woods1932)).",
    '### Exercise 7.7. Easy: add <a id="ex-add"></a>\n\nAdd them.',
    "#### Solution",
    "The hidden answer.",
    new_code_cell("print(6 * 7)"),
    "## After the exercises\n\nIn plain view.",
]
FIRST_CODE = """
frame = pd.DataFrame({"x": [1.0]})
if seed > 100:
    page.table(frame, "rare", "Rare.")
page.table(frame, "s4", "Null.", recipe="stated", verdict="It differs.")
page.table(frame, "s4-other", "Null.", recipe="printed", verdict="It matches.")
page.table(frame, "usual", "Usual.")
page.figure(frame.plot(), "my_line", "A line.", alt="A line.", moving={"frames": ["one"]})
page.verdict("lemmas", "They hold, by [?](#eq-my_sum).")
"""
SECOND = [
    '**Lemma 1.1.** <a id="lem-other"></a>\nAnother.',
    "See [Lemma 9.9](#lem_small), [?](#lem-other), [that lemma](#lem_small), [?](#eq-my_sum), "
    "[?](#ex-add), [?](#tab-usual), [?](#tab-s4), [?](#fig-my_line) and `[?](#lem-other)`.",
    "<details>\n<summary>More</summary>\n\nFolded words.\n\n</details>",
]
SECOND_CODE = DRAWS + "page.say('[words](first.ipynb) ' + page.code('[name](a.md)'))"
SEEN = (
    "See Lemma 1.1, Lemma 2.1, that lemma, (1.1), Exercise 1.1, Table 1.2, Table S.4, Figure 1.1 "
    "and "
)
SUPPLEMENTS = "# Supplements\n\n<!-- verdicts: tab-s4 -->\n\n" + "\n\n".join(
    f"<!-- item: {name} -->" for name in ["tab-s4", "lemmas", "no"]
)


def chapter(root, name):
    return nbformat.read(root / f"notebooks/{name}.ipynb", as_version=4)


def add_cells(root, name, cells, before=0):
    """Add cells at the end of a chapter, the first `before` of them ahead of its last cell."""
    notebook = chapter(root, name)
    cells = [new_markdown_cell(cell) if isinstance(cell, str) else cell for cell in cells]
    notebook.cells[-1:] = [*cells[:before], notebook.cells[-1], *cells[before:]]
    for cell in cells:
        if "lem_small" in cell.source and cell.source.startswith("**"):
            cell.metadata.tags = ["item-lemmas"]
    nbformat.write(notebook, root / f"notebooks/{name}.ipynb")


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("book")
    write_book(root, SUPPLEMENTS, first=FIRST_CODE, second=SECOND_CODE)
    (root / "book/index.md").write_text("# A tiny book\n\n<!-- fig-my_line -->\n")
    add_cells(root, "first", FIRST, before=1)
    add_cells(root, "second", SECOND)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(root)
        assert refresh.main([]) == 0
    return root


@pytest.fixture(scope="module")
def built(root):
    """The book, built in a checkout that has secrets in its files, its outputs and its remote."""
    for private in ["notebooks/salaries.csv", "book/draft.md"]:
        (root / private).write_text("hunter2")
    stale = chapter(root, "second")
    stale.cells[2].outputs = [nbformat.v4.new_output("stream", text="hunter2")]
    nbformat.write(stale, root / "notebooks/second.ipynb")
    remote = "https://user:hunter2@github.com/OWNER/NAME.git"
    subprocess.run(["git", "init", "-q", root], check=True)
    subprocess.run(["git", "-C", root, "remote", "add", "origin", remote], check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(root)
        assert main(["book", "-p", "seed", "7"]) == 0
    return root / "_build"


@pytest.fixture
def site(built):
    return built / "html"


def html(site, page):
    return re.search("<article.*</article>", (site / page).read_text("utf-8"), re.DOTALL)[0]


def words(page):
    return " ".join(re.sub("<[^>]*>", "", page).split())


def test_the_source_gets_its_numbers_and_citations(root):
    first = "\n".join(cell.source for cell in chapter(root, "first").cells)
    for written in [
        "**Lemma 1.1 (Small $x$).**",
        "\\tag{1.1}\n$$\n\n∎",
        "[Barbieri and Berger (2004)](#cite-barbieri2004)",
        "([Woods et al., 1932](#cite-woods1932))",
        "### Exercise 1.1. Easy",
        "#### Solution to Exercise 1.1",
        "by [(1.1)](#eq-my_sum)",
        '<a id="cite-woods1932"></a>Hubert Woods',
    ]:
        assert written in first
    see = chapter(root, "second").cells[-3].source
    assert re.sub(r"\[([^?\]]+)\]\(\S+?\)", r"\1", see) == SEEN + "`[?](#lem-other)`."
    assert "(first.ipynb#lem_small)" in see


def test_solutions_and_set_up_start_folded(root):
    cells = chapter(root, "first").cells
    (folded,) = [cell for cell in cells if cell.metadata.get("jp-MarkdownHeadingCollapsed")]
    assert folded.source == "#### Solution to Exercise 1.1"
    shown = [c.source for c in cells if c.cell_type == "code" and "jupyter" not in c.metadata]
    assert shown == ["seed = 0  # seeds the draws", "print(6 * 7)"]
    assert "pip install" in cells[0].source


def test_refreshing_again_changes_nothing(root, monkeypatch, capsys):
    monkeypatch.chdir(root)
    assert refresh.main([]) == 0
    assert not capsys.readouterr().out


def test_the_site_has_boxes_and_the_notebooks_numbers(site):
    first = html(site, "notebooks/first.html")
    numbers = re.findall('class="caption-number">([^<]*?) ?<', first)
    assert numbers == ["Table S.4"] * 2 + ["Table 1.2", "Figure 1.1", "Lemma 1.1", "Exercise 1.1"]
    for box in ["proof lemma", "proof admonition", "note admonition", "exercise admonition"]:
        assert f'class="{box}' in first
    solution = first[first.index('class="solution dropdown') :].partition("</section>")[0]
    assert "The hidden answer" in solution and "42" in solution and "plain view" not in solution
    assert "As Barbieri and Berger" in words(first) and "(Woods et al., 1932)" in words(first)
    assert "in a clone" not in first
    second = html(site, "notebooks/second.html")
    assert SEEN in words(second)
    assert "sd-dropdown" in second


def test_every_table_and_figure_links_to_files_inside_the_site(site):
    files = re.findall('href="../([^"]+)" download', html(site, "notebooks/first.html"))
    files = [file for file in files if file.startswith(("tables", "figures"))]
    assert len(files) == 8 and "tables/s4-other.tex" in files
    for file in files:
        assert (site / file).read_bytes() == (site.parent / file).read_bytes()


def test_a_downloads_links_lead_to_places_on_the_site(site):
    see = nbformat.read(site / "_sources/notebooks/second.ipynb", as_version=4).cells[-3].source
    links = re.findall(r"\(https://owner\.github\.io/NAME/(\S+?)#(\S+?)\)", see)
    assert len(links) == 7 and ".ipynb" not in see
    for page, anchor in links:
        assert f'id="{anchor}"' in html(site, page)


def test_a_download_keeps_its_folds_and_numbers_its_captions(site):
    download = nbformat.read(site / "_sources/notebooks/first.ipynb", as_version=4)
    nbformat.validate(download)
    for kept in ["jp-MarkdownHeadingCollapsed", "source_hidden", "**Table 1.2.**", "**Figure 1.1."]:
        assert kept in str(download)
    assert ":::" not in str(download)


def test_the_supplements_page_shows_each_item_with_its_verdict_and_source(site):
    page = html(site, "book/supplements.html")
    assert re.findall('class="caption-number">([^<]*?) ?<', page) == ["Table S.4"] * 2
    for said in ["It differs.", "It matches.", "They hold, by (1.1)."]:
        assert f"Verdict. {said}" in words(page)
    assert words(page).index("as described. It differs. Verdict, by the method that") < 100
    assert "(proved as Lemma 1.1). It is small." in words(page)
    assert "no chapter computes this item" in page
    assert "Usual" not in page
    assert page.count(" download") == 4
    (section,) = set(re.findall(r'href="../notebooks/first.html#(the-[^"]+)"', page))
    assert f'<section id="{section}"' in html(site, "notebooks/first.html")


def test_the_front_page_leads_to_the_book(built):
    assert "url=book/index.html" in (built / "html/index.html").read_text(encoding="utf-8")
    assert "A tiny book" in (built / "html/book/index.html").read_text(encoding="utf-8")
    written = {"figures/draws.svg", "figures/draws.pdf", "tables/draws.csv", "tables/draws.tex"}
    assert written < files_in(built).keys()


def test_folded_cells_in_a_row_share_one_bar(built):
    page = (built / "html/notebooks/second.html").read_text(encoding="utf-8")
    (fold,) = re.findall(r'<details class="[^"]*above-input.*?</details>', page, re.DOTALL)
    assert "whole" in fold and "default_rng" in fold


def test_the_buttons_lead_to_the_remote_without_its_password(built):
    page = (built / "html/notebooks/second.html").read_text(encoding="utf-8")
    for link in [
        REPOSITORY,
        "https://mybinder.org/v2/gh/OWNER/NAME/HEAD?urlpath=lab/tree/notebooks/second.ipynb",
        "https://colab.research.google.com/github/OWNER/NAME/blob/colab-notebooks/notebooks/second.ipynb",
    ]:
        assert f'href="{link}"' in page
    # The theme's buttons at the top of the page, and ours under the parameters.
    launched = re.findall(r'href="(https://(?:mybinder|colab)[^"]+ipynb)"', page)
    assert len(launched) == 2 * len(set(launched)) == 4
    assert not any(b"hunter2" in content for content in files_in(built).values())


def test_the_site_carries_the_package_and_the_chapters_and_nothing_private(built):
    page = (built / "html/notebooks/second.html").read_text(encoding="utf-8")
    advice = page[page.index("seeds the draws") : page.index("above-input")]
    one, chapters, wheel, pins = re.findall(r'href="\.\./([^"]+)" download', advice)
    words = re.sub("<[^>]*>", "", advice)
    assert f"pip install {wheel.split('/')[-1]} jupyterlab\njupyter lab second.ipynb" in words
    with zipfile.ZipFile(built / "html" / chapters) as archive:
        assert archive.read("second.ipynb") == (built / "html" / one).read_bytes()
    with zipfile.ZipFile(built / "html" / wheel) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    assert {"medianmodel/page.py", "medianmodel/_book/notebooks/second.ipynb"} < files.keys()
    assert not any(b"hunter2" in content for content in files.values())
    pinned = (built.parent / "requirements.txt").read_bytes()
    assert (built / "html" / pins).read_bytes() == pinned
    assert files["medianmodel/_book/requirements.txt"] == pinned


def test_the_download_has_the_values_used_and_installs_itself_on_colab(built):
    notebook = nbformat.read(built / "html/_sources/notebooks/second.ipynb", as_version=4)
    nbformat.validate(notebook)
    assert f"git+{REPOSITORY}" in notebook.cells[0].source
    assert notebook.cells[3].source == "seed = 7  # seeds the draws"


def test_a_moving_figure_plays_in_its_chapter_and_where_a_prose_page_asks(site):
    for page in ["notebooks/first.html", "book/index.html"]:
        (player,) = re.findall('data-picture="(.*?)"', html(site, page))
        assert "one" in player


def test_a_chapter_run_alone_has_the_books_bytes_and_numbers_and_plain_links(built, monkeypatch):
    monkeypatch.chdir(built.parent)
    assert main(["run", "notebooks/second.ipynb", "--out", "alone", "-p", "seed", "7"]) == 0
    written = files_in(built.parent / "alone")
    for name in ["tables/draws.csv", "tables/draws.tex", "figures/draws.svg", "figures/draws.pdf"]:
        assert written[name] == (built / name).read_bytes()
    assert "figures/my_line.svg" not in written
    page = written["second/index.html"].decode()
    assert SEEN in words(page)
    assert "<p>words <code" in page and ">[name](a.md)<" in page
    assert "mybinder" not in page and "github.com" not in page
    cells = nbformat.reads(written["second.ipynb"].decode(), as_version=4).cells
    assert cells[-5].outputs
    assert cells[-3].source.startswith("See Lemma 1.1, [Lemma 2.1](#lem-other), that lemma, (1.1),")


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("1 / 0", "bad.ipynb failed at In [3]: ZeroDivisionError: division by zero"),
        ("page.say('[lost](nowhere.md)')", "nowhere.md"),
    ],
)
def test_a_failure_leaves_the_previous_book_whole(tmp_path, monkeypatch, capsys, code, message):
    monkeypatch.chdir(write_book(tmp_path, bad=DRAWS + code))
    built = tmp_path / "out"
    (tmp_path / "earlier/tables").mkdir(parents=True)
    (tmp_path / "earlier/tables/draws.csv").write_text("earlier")
    deliver(tmp_path / "earlier", built, "book")
    before = files_in(built)
    assert main(["book", "--out", str(built)]) == 1
    assert message in capsys.readouterr().err.splitlines()[-1]
    assert files_in(built) == before


def test_jupyter_book_alone_points_to_make_book(tmp_path):
    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()", "build", "."]
    done = subprocess.run(command, cwd=write_book(tmp_path, draws=DRAWS), capture_output=True)
    assert done.returncode and b"`make book`" in done.stderr and b"Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("cell", "fault"),
    [
        (":::{note}\nWords\n:::", "cannot show the MyST in :::{note}"),
        ("By {cite:t}`hajek1988`", "cannot show the MyST in {cite:t}"),
        ("$$\nx\n$$ (eq-x)", "cannot show the MyST in $$ (eq-x)"),
        (new_code_cell("page.say(f'{{numref}}`fig-x`')"), "cannot show the MyST"),
        ("[?](#nowhere)", "leads to no label"),
        ("[?](#cite-nobody)", "leads to no label"),
        ("Words.\n\n*Proof.* Easy.", "must open a cell"),
        ("**Theorem ?.** It has no label.", "does not have the form"),
        ("*Proof.* Easy. ∎\n\nMore.", "must end at its ∎"),
        ("#### Solution\n\nIn view.", "alone in its cell"),
        ("$$\nx \\tag{1}\n$$", "needs <a id"),
        ("> $$\n> x\n> $$", "inside a quotation"),
        ('<a id="a"></a> <a id="a"></a>', "used twice"),
        (new_code_cell("page.table(frame, 'taken', '')"), "also used in other.ipynb"),
        (new_code_cell("page.table(frame, name, '')"), "needs a literal name"),
        (new_code_cell("x = 1\n" * 31), "has 31 lines"),
    ],
)
def test_what_only_the_author_can_mend_is_named(tmp_path, monkeypatch, capsys, cell, fault):
    monkeypatch.chdir(write_book(tmp_path, bad="", other="page.table(frame, 'taken', '')"))
    add_cells(tmp_path, "bad", [cell])
    assert refresh.main(["bad"]) == 1
    assert fault in capsys.readouterr().err
