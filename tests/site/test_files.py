"""The figures, tables and PDF that the build writes beside the pages."""

import re
import subprocess

import nbformat
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from playwright.sync_api import expect
from tiny_book import AWKWARD_NAMES, ROOT, write_book

from medianmodel.cli import main
from medianmodel.publishing import numbering, sources
from medianmodel.studies.outcomes import RECIPES

GRID = "recipe,case,n,count,a,b,c,d,e,f,gm_mpm,gm_map,gm_mpm_missed,gm_map_missed,starred"
SIMULATION = "recipe,scenario,rho,n,replicates,a,b,c,d,e,f"

TARGETS = numbering.number(sources.chapters(ROOT))
ITEMS = [
    "Theorem 1",
    "Figure S.1",
    "Figure S.2",
    "The weights",
    "The risk identities",
    "Conditions (1) to (4)",
    "Table S.1",
    "The grids",
    *(f"Table S.{number}" for number in range(2, 5)),
    "The simulation’s conclusions",
    "Table S.5",
    "Table S.6",
    "The annealer’s conditions",
    "The annealer’s lemmas",
]

NAMES = f"""
names = [page.code(name) for name in {AWKWARD_NAMES!r}]
page.say("Said: " + ", ".join(names))
frame = pd.DataFrame({{names[0]: names, "x": 1.0}})
page.table(frame, "names", "Table: " + ", ".join(names), export=frame)
page.figure(frame.plot(), "names", "Figure: " + ", ".join(names), alt={AWKWARD_NAMES[4]!r})
"""


def pdf_text(path):
    return " ".join(subprocess.check_output(["pdftotext", "-raw", path, "-"]).decode().split())


def set_tables(folder, files):
    """The text of a LaTeX document, with no package but a font's, that inputs the tables."""
    body = "".join(f"\\input{{{file}}}\\newpage\n" for file in files)
    fonts = r"\usepackage{fontspec}\setmonofont{FreeMono.otf}"
    document = rf"\documentclass{{article}}{fonts}\begin{{document}}{body}\end{{document}}"
    (folder / "tables.tex").write_text(document)
    command = ["xelatex", "-interaction=nonstopmode", "-halt-on-error", "tables"]
    subprocess.run(command, cwd=folder, check=True)
    assert "Missing character" not in (folder / "tables.log").read_text(errors="replace")
    return pdf_text(folder / "tables.pdf")


def test_every_figure_is_an_svg_and_a_pdf(site):
    figures = {path.stem: path for path in (site.parent / "figures").glob("*.svg")}
    assert {"s1", "s2"} < figures.keys()
    for path in figures.values():
        assert b"<svg" in path.read_bytes()
        assert path.with_suffix(".pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("name", ["s2", "s3", "s4", "s5", "s6"])
def test_a_table_has_its_columns(site, name):
    table = pd.read_csv(site.parent / f"tables/{name}.csv")
    assert ",".join(table) == (GRID if name < "s5" else SIMULATION)
    assert set(table.recipe) == ({"stated"} if name < "s4" else {"stated", "printed"})
    assert_allclose(table[list("abcdef")].dropna().sum(axis=1), 100)
    if name < "s5":
        assert {"1", "2", "3", "all"} <= set(table.case) <= {"1", "2", "3", "boundary", "all"}
    else:
        assert set(table.scenario) == {"full", "sparse", "empty"}


def test_every_csv_file_has_numbers_as_numbers_and_a_label_on_each_row(site):
    dressed = re.compile(r"[-−]?[\d.]+(?:%|,\d{3}| ± |/\d| \(.*\d| \+ )")
    faults = []
    for path in sorted((site / "tables").glob("*.csv")):
        table = pd.read_csv(path, dtype=str, keep_default_na=False)
        faults += [f"{path.name}: {cell}" for cell in table.to_numpy().flat if dressed.match(cell)]
        if (table.iloc[:, 0] == "").any():
            faults.append(f"{path.name}: a row has no label")
    assert faults == []


@pytest.mark.parametrize("number", [4, 5, 6])
def test_a_table_that_comes_twice_has_both_verdicts_a_legend_and_its_marks(site, page, number):
    page.goto((site / "book/supplements.html").as_uri() + f"#table-s-{number}")
    section = page.locator(":target")
    expect(section.locator(".verdict")).to_be_in_viewport(ratio=1)
    expect(section.get_by_text("only the HPM is optimal")).to_be_in_viewport()
    counts = re.findall(r"in (?:all|(\d+) of the) (\d+)", section.locator(".verdict").inner_text())
    links = section.locator("a[href$='.csv']").all()
    tables = section.locator("tbody").all()
    for recipe, count, table, link in zip(RECIPES, counts, tables, links, strict=True):
        rows = pd.read_csv(site / "book" / link.get_attribute("href"))
        assert list(rows.recipe) == [recipe] * table.locator("tr").count()
        differing = int(count[1]) - int(count[0] or count[1])
        if number == 4:  # Its verdict counts entries, and the others count rows.
            assert table.locator("td:not(:last-child) strong").count() == differing
        else:
            assert table.locator("tr:has(td:not(:last-child) strong)").count() == differing
            assert table.locator("td:last-child strong").count() == differing


def test_the_six_tables_compile_in_a_plain_document(site, tmp_path):
    assert len(pd.read_csv(site.parent / "tables/s1.csv")) >= 3
    assert "sparse" in set_tables(tmp_path, [site.parent / f"tables/s{k}.tex" for k in range(1, 7)])


@pytest.mark.parametrize("path", sources.chapters(ROOT), ids=lambda path: path.stem)
def test_a_page_has_its_notebooks_numbers_and_a_download_for_each_item(site, path):
    page = (site / f"notebooks/{path.stem}.html").read_text(encoding="utf-8")
    shown = re.findall(r'class="(?:caption-number|eqno)">([^<]*?) ?<', page)
    assert sorted(shown) == sorted(str(one) for one in TARGETS.values() if one.file == path.name)
    files = re.findall(r'href="\.\./((?:tables|figures)/[^"]+)" download', page)
    assert len(files) == 2 * sum(name.startswith(("Table", "Figure")) for name in shown)
    assert all((site / file).stat().st_size for file in files)


def test_the_pdf_has_the_notebooks_numbers(site):
    text = pdf_text(site.parent / "medianmodel.pdf")
    for target in TARGETS.values():
        is_captioned = target.kind in ("Figure", "Table")
        assert f"{target}{'.' * is_captioned}" in text


def test_the_supplements_page_follows_the_home_page_and_has_every_item(site, page):
    page.goto((site / "book/index.html").as_uri())
    page.locator("a.right-next").click()
    page.wait_for_url("**/supplements.html")
    assert page.locator("article h1").inner_text().startswith("The supplements, rebuilt")
    items = page.locator("article section section section")
    assert [item.locator("h3").text_content().rstrip("#") for item in items.all()] == ITEMS
    for name, item in zip(ITEMS, items.all(), strict=True):
        assert "Verdict." in item.inner_text(), name
        assert item.locator("p:has-text('Derivation.') a").count(), name
        files = [link.get_attribute("href") for link in item.locator("a[download]").all()]
        endings = {".svg", ".pdf"} if name.startswith("Figure") else {".csv", ".tex"}
        assert {file[-4:] for file in files} == endings or name == "The weights", name
        assert all((site / "book" / file).is_file() for file in files), name
        if "S." in name:
            assert set(item.locator(".caption-number").all_text_contents()) == {f"{name} "}


@pytest.mark.parametrize("name", ["s2", "s3", "s4", "s5", "s6", "s4-other", "s5-other", "s6-other"])
def test_a_latex_table_names_its_recipe(site, name):
    recipe = "printed" if name.endswith("other") else "stated"
    assert rf"Recipe \texttt{{{recipe}}}" in (site / f"tables/{name}.tex").read_text("utf-8")


def test_the_pdf_has_no_overfull_box_or_missing_glyph(site):
    assert (site.parent / "pdf-faults.txt").read_text(encoding="utf-8") == ""


def test_the_pdf_has_every_solution_and_no_folded_code(site):
    text = pdf_text(site.parent / "medianmodel.pdf")
    cells = [cell for path in sources.chapters(ROOT) for cell in nbformat.read(path, 4).cells]
    assert text.count("Solution ") >= sum(cell.source.count("### Exercise") for cell in cells)
    assert "The explorer’s starting configuration" in text
    for stray in ["page.setup()", "needs JavaScript", "Run it yourself", "??", ":::"]:
        assert stray not in text


def test_the_faults_of_a_bad_pdf_are_listed(tmp_path, monkeypatch):
    monkeypatch.chdir(write_book(tmp_path, bad="page.say('漢 \\n\\n$$' + 'x' * 200 + '$$')"))
    assert main(["book", "--pdf"]) == 0
    faults = (tmp_path / "_build/pdf-faults.txt").read_text(encoding="utf-8")
    assert "Missing character: There is no 漢" in faults and "Overfull \\hbox" in faults


def test_an_error_in_tex_is_named(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(write_book(tmp_path, bad=r"page.say(r'$\nomacro$')"))
    assert main(["book", "--pdf"]) == 1
    message = capsys.readouterr().err.splitlines()[-1]
    assert "Undefined control sequence" in message and r"\nomacro" in message
    assert not (tmp_path / "_build").exists()


def test_names_stay_text_in_the_page_the_pdf_and_the_export(tmp_path, monkeypatch, page):
    monkeypatch.chdir(write_book(tmp_path, names=NAMES))
    assert main(["book", "--pdf"]) == 0
    out = tmp_path / "_build"
    page.goto((out / "html/notebooks/names.html").as_uri())
    for place in [".cell_output > p", ".table-caption", "td", "figcaption"]:
        assert page.locator(f"article {place} code").all_text_contents() == AWKWARD_NAMES
    assert page.locator("article img").get_attribute("alt") == AWKWARD_NAMES[4]
    assert (out / "pdf-faults.txt").read_text(encoding="utf-8") == ""
    book = pdf_text(out / "medianmodel.pdf").replace(" ", "")
    export = set_tables(tmp_path, [out / "tables/names.tex"]).replace(" ", "")
    for name in AWKWARD_NAMES:
        assert book.count(name.replace(" ", "")) >= 4, name
        assert name.replace(" ", "") in export


def test_the_manuals_sweep_prints_what_the_manual_shows(tmp_path, monkeypatch, capsys):
    manual = (ROOT / "book/building.md").read_text(encoding="utf-8").partition("## Sweeping")[2]
    command, code, shown = re.findall(r"```\w+\n(.*?)```", manual, re.DOTALL)[:3]
    monkeypatch.chdir(tmp_path)
    assert main(command.replace("\\", "").split()[2:]) == 0
    capsys.readouterr()
    exec(code, {})
    assert capsys.readouterr().out == shown
