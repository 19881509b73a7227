"""`medianmodel report` writes one file, or says why not and harms nothing."""

import base64
import io
import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

import medianmodel as mm
from medianmodel.cli import main


@pytest.fixture
def breaks(tmp_path):
    table = mm.load("warpbreaks").assign(w=[1, 2] * 27).rename(columns={"wool": "羊毛, <b>"})
    table.to_csv(path := tmp_path / "breaks.csv", index=False)
    return path


def download(page, name):
    return base64.b64decode(page.find("a", download=name)["href"].partition(",")[2])


# No warning that a user would see. Python hides deprecations, and pyparsing's are of both kinds.
@pytest.mark.filterwarnings("error::UserWarning", "ignore::DeprecationWarning")
def test_the_report_holds_what_select_finds(breaks):
    formula = "log(breaks) ~ `羊毛, <b>` * tension"
    out = breaks.with_name("report.html")
    options = ["--formula", formula, "--weights", "w", "--prior", "hyper-g", "--out", str(out)]
    assert main(["report", str(breaks), *options]) == 0
    assert sorted(path.name for path in breaks.parent.iterdir()) == ["breaks.csv", "report.html"]
    page = BeautifulSoup(out.read_bytes(), "html.parser")
    expected = mm.select(breaks, formula=formula, weights="w", prior="hyper-g").coefficient_table()
    found = pd.read_csv(io.BytesIO(download(page, "coefficients.csv")), index_col=0)
    pd.testing.assert_frame_equal(found, expected, check_names=False)
    assert "tension" in download(page, "coefficients.tex").decode()
    assert not page.find("b")
    assert "羊毛, <b>" in page.find(id="coefficients").text


def report_on(table, folder, *options):
    table.to_csv(folder / "table.csv", index=False)
    assert (
        main(["report", str(folder / "table.csv"), *options, "--out", str(folder / "a.html")]) == 0
    )
    return BeautifulSoup((folder / "a.html").read_bytes(), "html.parser")


def test_every_table_has_a_file_and_the_files_predict_as_the_models_do(tmp_path):
    table = mm.load("diabetes").eval("y = y + 2 * (bmi - 26) * (bp - 95)").eval("twice = 2 * age")
    formula = "y ~ bmi * bp + age + twice"
    page = report_on(table, tmp_path, "--formula", formula, "--keep", "age")
    assert len(page.select("a[download$='.csv']")) == len(page("table")) == 5
    fit = mm.select(table, formula=formula, keep="age")
    for file, using in [("coefficients", "average"), ("recommended", "recommended")]:
        found = pd.read_csv(io.BytesIO(download(page, f"{file}.csv")), index_col=0)
        product = (table.bmi - found.centre["bmi"]) * (table.bp - found.centre["bp"])
        columns = table.assign(**{"intercept": 1, "bmi:bp": product})[found.index]
        np.testing.assert_allclose(columns @ found["mean"], fit.predict(table, using), rtol=1e-10)
    assert "4 predictors" in page.main.p.text and "twice" not in page.main.p.text
    assert "twice" in page.blockquote.text
    assert "Exact, by enumeration" in page.text and "sampled to save time" not in page.text
    models = pd.read_csv(io.BytesIO(download(page, "models.csv")), index_col=0)
    pd.testing.assert_frame_equal(models, fit.compare(), check_names=False)


def test_a_wide_table_opens_with_its_findings_and_ends_with_its_minor_notes(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(40, 60)), columns=[f"m{j}" for j in range(60)])
    block = [f"m{j}" for j in range(20, 35)]
    table[block] = table[["m20"] * 15].to_numpy()
    table["y"] = 3 * table.m20 + rng.normal(size=40)
    table.loc[0, "m1"] = np.nan
    options = ["--response", "y", "--missing", "drop", "--steps", "4000"]
    page = report_on(table, tmp_path, *options)
    answer = page.find(id="answer").text
    assert "Left out 1 of 40 rows" in answer and "could change this answer" in answer
    assert "rows must be independent" in answer
    for minor in ["linearly dependent", "max_size", "tie for the highest"]:
        assert minor in page.text and minor not in answer
    assert "risk" not in answer.lower() and "MPM" not in answer
    assert "cover only the models found" in page.text
    assert "along the table's columns" in " ".join(image["alt"] for image in page("img"))
    name, members = (cell.text for cell in page.select("#signals td"))
    assert set(re.findall(r"m\d+", members)) == set(block)
    assert page.text.count(name) == 3  # in the answer, beside the priors and in the appendix


@pytest.mark.parametrize("method", ["auto", "sample"])
def test_a_long_enumeration_is_spared_unless_a_method_is_given(tmp_path, method):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 29))).add_prefix("x")
    text = report_on(
        table, tmp_path, "--response", "x0", "--steps", "2000", "--method", method
    ).text
    assert "Estimated by sampling" in text
    assert ("sampled to save time" in text) == (method == "auto")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="It needs TeX")
def test_the_latex_table_fits_on_a4_with_long_names_and_many_rows(tmp_path):
    values = np.random.default_rng(0).normal(size=(200, 41))
    names = [f"maximum_horsepower_of_the_standard_engine_n{j:02}" for j in range(40)]
    table = pd.DataFrame(values, columns=["y", *names])
    page = report_on(table, tmp_path, "--response", "y", "--max-size", "1")
    (tmp_path / "table.tex").write_bytes(download(page, "coefficients.tex"))
    paper = r"\documentclass[a4paper]{article}\begin{document}\input{table}\end{document}"
    command = ["pdflatex", "-halt-on-error", paper]
    log = subprocess.check_output(command, cwd=tmp_path, text=True, stdin=subprocess.DEVNULL)
    assert "Overfull" not in log
    assert len(set(re.findall(r"engine\\_n\d\d", (tmp_path / "table.tex").read_text()))) == 40


@pytest.mark.parametrize(
    ("out", "message"), [("breaks.csv", "must end in .html"), ("absent/a.html", "no folder")]
)
def test_a_bad_destination_is_refused(breaks, capsys, out, message):
    before = breaks.read_bytes()
    out = str(breaks.parent / out)
    assert main(["report", str(breaks), "--response", "breaks", "--out", out]) == 2
    assert message in capsys.readouterr().err
    assert breaks.read_bytes() == before


def test_bad_input_leaves_an_earlier_report_alone(breaks):
    out = breaks.with_name("report.html")
    out.write_text("earlier")
    assert main(["report", str(breaks), "--response", "absent", "--out", str(out)]) == 2
    assert out.read_text() == "earlier"


def test_it_needs_none_of_the_book_s_tools():
    program = "import sys, medianmodel.cli, medianmodel.report.document; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"IPython", "nbformat", "sphinx", "sklearn", "jinja2"}.intersection(loaded)
