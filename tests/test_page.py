import csv
import json
from base64 import b64encode
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from markdown_it import MarkdownIt
from matplotlib.figure import Figure
from mdit_py_plugins.dollarmath import dollarmath_plugin
from tiny_book import AWKWARD_NAMES, files_in
from traitlets.config import Config

from medianmodel import page


@pytest.fixture
def shown(tmp_path, tmp_path_factory, monkeypatch):
    """Each output that a front end receives, with its metadata."""
    outputs = []

    class FrontEnd(DisplayPublisher):
        def publish(self, data, metadata=None, **_):
            outputs.append(data | metadata)

    monkeypatch.setenv(page.OUTPUT_VARIABLE, str(tmp_path))
    shell = InteractiveShell.instance(
        display_pub_class=FrontEnd,
        ipython_dir=str(tmp_path_factory.mktemp("ipython")),
        config=Config(HistoryManager={"enabled": False}),
    )
    yield outputs
    shell.restore_sys_module_state()
    InteractiveShell.clear_instance()


def rendered(output):
    parser = MarkdownIt().enable("table").use(dollarmath_plugin)
    return ElementTree.fromstring(f"<div>{parser.render(output['text/markdown'])}</div>")


def test_a_table_is_typeset_and_exported_in_full(shown, tmp_path):
    frame = pd.DataFrame(
        {
            "Rule": ["**MPM** 5%", r"$\alpha_1$ \*"],
            "n": [12000, 3],
            "x": [-1 / 3, -1e-9],
            "y": [np.nan, 0.5],
            "Best": [True, False],
        }
    )
    page.table(frame, "t", "A\n  caption.", {"x": ".2f", "y": "{:.0%}".format}, export=frame)
    cells = list(rendered(shown[0]).iter("td"))
    assert [cell.text for cell in cells[1:5]] == ["12,000", "−0.33", "—", "yes"]
    assert [cell.text for cell in cells[6:]] == ["3", "0.00", "50%", "no"]
    assert shown[0]["myst"].startswith(":::{table} A caption.\n:name: tab-t\n")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "tables/t.csv"), frame, rtol=1e-15, atol=0)
    latex = (tmp_path / "tables/t.tex").read_text(encoding="utf-8").splitlines()
    assert latex.pop(0) == "% A caption."
    assert latex[0] == r"\begin{tabular}{lrrrl}"
    assert latex[4] == r"\textbf{MPM} 5\% & 12,000 & $-$0.33 & — & yes \\"
    assert latex[5].startswith(r"$\alpha_1$ {*} & 3")


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_a_name_stays_text(shown, name):
    code = page.code(name)
    page.table(pd.DataFrame({code: [f"{code}, {code}"]}), "t", f"About {code}.")
    page.say(f"{code} and {code}")
    page.note("Note", f"{code} and {code}")
    for output, count in zip(shown, [4, 2, 2], strict=True):
        assert [span.text for span in rendered(output).iter("code")] == [name] * count


def test_a_name_is_one_line_without_control_characters():
    assert page.code("a\n\n# b\x00\x1bc") == "` a # b c `"


def test_a_name_is_escaped_in_latex(shown, tmp_path):
    frame = pd.DataFrame({"Name": [page.code(r"$a_1$ \x{%}`")]})
    page.table(frame, "t", "Names.", export=frame)
    escaped = r"\texttt{\$a\_1\$ \textbackslash{}x\{\%\}\textasciigrave{}} \\"
    assert escaped in (tmp_path / "tables/t.tex").read_text().splitlines()


def test_a_name_is_no_formula_in_a_spreadsheet(shown, tmp_path):
    frame = pd.DataFrame({"=a": ["=1+1", "+b", "-c", "@d", "\t=e", "f=g"], "x": -1.5})
    page.table(frame, "t", "Names.", export=frame)
    header, *rows = csv.reader((tmp_path / "tables/t.csv").read_text().splitlines())
    assert header == ["'=a", "x"]
    assert rows == [[name, "-1.5"] for name in ["'=1+1", "'+b", "'-c", "'@d", "'\t=e", "f=g"]]


def test_a_figure_is_vector_with_a_caption_and_alt_text(shown, tmp_path):
    page.figure(Figure().subplots(), "f", "A caption.", alt='Two "axes":\n empty.')
    written = files_in(tmp_path)
    assert written["figures/f.pdf"].startswith(b"%PDF")
    assert written["figures/f.svg"].decode() == shown[0]["image/svg+xml"]
    assert b64encode(written["figures/f.svg"]).decode() in shown[0]["text/html"]
    assert 'alt="Two &quot;axes&quot;: empty."' in shown[0]["text/html"]
    assert ':name: fig-f\n:alt: "Two \\"axes\\": empty."\n\nA caption.' in shown[0]["myst"]


def test_a_moving_figure_is_a_still_in_jupyter_and_its_frames_stay_text(shown):
    moving = {"view": "vote", "frames": [*AWKWARD_NAMES, '"></div>\n\n:::']}
    page.figure(Figure(), "f", "A caption.", alt="Nothing.", moving=moving)
    assert shown[0]["text/html"].startswith("<img") and "frames" not in shown[0]["text/html"]
    player, figure = shown[0]["myst"].split("\n\n", 1)
    assert json.loads(ElementTree.fromstring(player).get("data-picture")) == moving
    assert figure.startswith(":::{figure}")


def test_outside_a_build_no_file_is_written(shown, tmp_path, monkeypatch):
    monkeypatch.delenv(page.OUTPUT_VARIABLE)
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame({"x": [1]})
    page.table(frame, "t", "A table.", export=frame)
    page.figure(Figure(), "f", "A figure.", alt="Nothing.")
    assert len(shown) == 3 and not files_in(tmp_path)


def test_a_table_with_no_export_is_written_without_its_markdown(shown, tmp_path):
    names = [page.code("**a**"), "**b** $x_1$", r"\*[c](geometry.ipynb)"]
    page.table(pd.DataFrame({"**Name**": names, "x": 1 / 3}), "t", "Names.")
    written = pd.read_csv(tmp_path / "tables/t.csv", converters={"x": float})
    assert written.to_dict("list") == {"Name": ["**a**", "b $x_1$", "*c"], "x": [1 / 3] * 3}
    assert shown[0]["files"] == ["tables/t.csv", "tables/t.tex"]


def test_a_caption_has_the_number_that_its_chapter_gave_it(shown):
    page.number({"tab-numbered": "3.1", "fig-numbered": "3.2"})
    page.table(pd.DataFrame({"x": [1]}), "numbered", "A table.")
    page.figure(Figure(), "numbered", "A figure.", alt="Nothing.")
    assert "".join(rendered(shown[0])[0].itertext()) == "Table 3.1. A table."
    assert "".join(rendered(shown[2])[0].itertext()) == "Figure 3.2. A figure."


def test_a_supplements_table_has_its_own_name_its_verdict_and_its_recipe(shown, tmp_path):
    frame = pd.DataFrame({"x": [1], "y": [2]})
    page.table(frame, "s4-other", "The grid.", recipe="printed", verdict="It matches.")
    assert "".join(rendered(shown[0])[0].itertext()) == "Table S.4. The grid. It matches."
    foot = (tmp_path / "tables/s4-other.tex").read_text().splitlines()[-2]
    assert foot.startswith(r"\multicolumn{2}") and "the method that matches the print" in foot


def test_a_table_links_to_its_own_recipes_rows_and_its_file_keeps_both(shown, tmp_path):
    both = pd.DataFrame({"recipe": ["stated", "printed"], "x": [1, 2]})
    page.table(both.tail(1), "s4", "The grid.", export=both, recipe="printed")
    assert pd.read_csv(tmp_path / shown[0]["files"][0]).x.tolist() == [2]
    assert pd.read_csv(tmp_path / "tables/s4.csv").x.tolist() == [1, 2]


def test_only_the_linked_file_gains_the_pages_error_and_match(shown, tmp_path):
    both = pd.DataFrame({"recipe": ["stated", "printed", "printed"], "a": [1, 2, 3]})
    rows = both.tail(2)
    frame = pd.DataFrame({"(a)": rows.a, "Error": rows.a / 8, "Match": ["**no**", "yes"]})
    page.table(frame, "s5", "One method.", export=both, recipe="printed")
    page.table(frame, "s5-other", "The other.", export=rows, recipe="printed")
    linked = "recipe,a,Error,Match\nprinted,2,0.25,no\nprinted,3,0.375,yes\n"
    assert (tmp_path / "tables/s5-shown.csv").read_text() == linked
    assert (tmp_path / "tables/s5-other.csv").read_text() == linked
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "tables/s5.csv"), both)
