"""The chapters' plain Markdown: `make notebooks` keeps it right, and the build upgrades it."""

import re

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell
from tiny_book import write_book

from medianmodel.cli import main
from medianmodel.publishing import refresh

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
if seed:
    page.table(frame, "rare", "Rare.")
page.table(frame, "s4", "Null.", recipe="stated", verdict="It differs.")
page.table(frame, "s4-other", "Null.", recipe="printed", verdict="It matches.")
page.table(frame, "usual", "Usual.")
page.figure(frame.plot(), "my_line", "A line.", alt="A line.")
page.verdict("lemmas", "They hold, by [?](#eq-my_sum).")
"""
SECOND = [
    '**Lemma 1.1.** <a id="lem-other"></a>\nAnother.',
    "See [Lemma 9.9](#lem_small), [?](#lem-other), [that lemma](#lem_small), [?](#eq-my_sum), "
    "[?](#ex-add), [?](#tab-usual), [?](#tab-s4), [?](#fig-my_line) and `[?](#lem-other)`.",
    "<details>\n<summary>More</summary>\n\nFolded words.\n\n</details>",
]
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
    write_book(root, SUPPLEMENTS, first=FIRST_CODE, second="")
    add_cells(root, "first", FIRST, before=1)
    add_cells(root, "second", SECOND)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(root)
        assert refresh.main([]) == 0
    return root


@pytest.fixture(scope="module")
def site(root):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(root)
        assert main(["book", "--repository", "https://github.com/OWNER/NAME"]) == 0
    return root / "_build/html"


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


def test_alone_a_chapter_keeps_its_numbers_and_links_are_plain_text(root, monkeypatch):
    monkeypatch.chdir(root)
    assert main(["run", "second", "--out", "alone"]) == 0
    assert SEEN in words(html(root, "alone/second/index.html"))
    see = nbformat.read(root / "alone/second.ipynb", as_version=4).cells[-3].source
    assert see.startswith("See Lemma 1.1, [Lemma 2.1](#lem-other), that lemma, (1.1),")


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
