import pandas as pd
import pytest
from tiny_book import files_in, write_book, write_chapter

from medianmodel.cli import main

PARAMETERS = 'seed = 0\nscale = 1.0\nrule = "a"\nshift = 0'
TABLES = """
frame = pd.DataFrame({"x": [shift + scale / 3, seed], "seed": seed, "rule": ["a", "=b"]})
page.table(frame, "always", "A table.")
page.figure(frame.plot(), "always", "A figure.", alt="Lines.")
if seed:
    page.table(pd.DataFrame([[1, 2]], columns=["", ""]), "sometimes", "Another.")
"""


@pytest.fixture
def sweep(tmp_path, monkeypatch):
    def sweep(arguments, code=TABLES):
        write_chapter(tmp_path, "study", code, PARAMETERS)
        return main(["sweep", "study", "--out", "out", *arguments.split()])

    monkeypatch.chdir(write_book(tmp_path, study=""))
    return sweep


def test_every_combination_is_stacked_in_the_order_typed(sweep, tmp_path, capsys):
    assert sweep("-p seed 1 -p seed 0 -p scale -2 -p scale 0.5 -p shift 10") == 0
    table = pd.read_csv("out/tables/always.csv", converters={"x": float})
    assert list(table) == ["scale", "x", "seed", "rule"]
    assert table.seed.tolist() == [1, 1, 1, 1, 0, 0, 0, 0]
    assert table.scale.tolist() == [-2, -2, 0.5, 0.5] * 2
    assert table.x[::2].tolist() == [10 - 2 / 3, 10 + 0.5 / 3] * 2
    assert table.rule.tolist() == ["a", "'=b"] * 4
    written = files_in(tmp_path / "out")
    assert written["tables/sometimes.csv"] == b"seed,scale,,\n1,-2,1,2\n1,0.5,1,2\n"
    assert len(written) == 3
    progress = capsys.readouterr().err
    assert "[4/4]" in progress and "study.ipynb with seed = 0, scale = 0.5" in progress


def test_a_parameter_does_not_replace_a_column_of_its_name(sweep):
    assert sweep("-p rule a -p rule =c") == 0
    table = pd.read_csv("out/tables/always.csv")
    assert table.rule_parameter.tolist() == ["a", "a", "'=c", "'=c"]
    assert table.rule.tolist() == ["a", "'=b"] * 2


def test_a_failure_names_its_combination_and_writes_nothing(sweep, tmp_path, capsys):
    assert sweep("-p seed 0 -p seed 1", TABLES + "1 / seed") == 1
    assert "study.ipynb with seed = 0 failed" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
