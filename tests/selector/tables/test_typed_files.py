"""Stata and Parquet files mean what their authors meant."""

import json

import numpy as np
import pandas as pd
import pytest
from designs import make_design
from numpy.testing import assert_array_equal

from medianmodel.cli import main
from medianmodel.datasets import load
from medianmodel.selector.tables.reading import read_table

rng = np.random.default_rng(0)
PEOPLE = pd.DataFrame(
    {"y": rng.normal(size=90), "age": np.arange(90), "job": np.resize([1, 2, 7], 90)}
).assign(y=lambda table: table.y + table.age / 10)


def stata(path, labels, table=PEOPLE):
    table.to_stata(path, write_index=False, value_labels=labels)
    return path


def test_a_partly_labelled_column_stays_a_number_with_a_note(tmp_path, capsys):
    path = stata(tmp_path / "people.dta.gz", {"age": {89: "89 or older"}})
    assert main(["select", str(path), "--response", "y", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["inclusion"]["age"] > 0.999
    assert any("'age' as numbers" in note and "'89 or older'" in note for note in result["notes"])
    assert_array_equal(make_design(path, "y").X, PEOPLE[["age", "job"]])
    assert make_design(path, "y", drop="age").notes == ()


def test_a_labelled_column_is_a_group_whose_repeated_labels_stay_apart(tmp_path):
    labels = {"job": {7: "other", 1: "nurse", 2: "other", 9: "refused"}}
    table = PEOPLE.assign(job=PEOPLE.job.where(PEOPLE.index > 0))
    design = make_design(stata(tmp_path / "people.dta", labels, table), "y", missing="drop")
    assert design.columns == ("age", "job[other (2)]", "job[other (7)]")
    assert_array_equal(design.X[:, 2], PEOPLE.job[1:] == 7)
    assert design.baselines == {"job": "nurse"}
    assert design.row_labels[0] == 2


@pytest.mark.parametrize("model", ["job", "job ~ age"])
def test_a_labelled_response_is_its_numbers(tmp_path, model):
    path = stata(tmp_path / "people.dta", {"job": {1: "poor", 2: "fair", 7: "good"}})
    design = make_design(read_table(path).iloc[::-2], model)
    assert_array_equal(design.y, PEOPLE.job[::-2])
    assert "1, for one, is labelled 'poor'" in str(design.notes[0])
    assert_array_equal(make_design(path, "I(job == 'good') ~ age").y, PEOPLE.job == 7)


@pytest.mark.parametrize(
    ("table", "first_label"),
    [
        (PEOPLE, 1),
        (PEOPLE[5::2], "5"),
        (pd.concat([PEOPLE, PEOPLE]), "0"),
        (PEOPLE.rename(index="p{}".format), "p0"),
    ],
)
def test_the_index_that_pandas_wrote_for_stata_is_no_predictor(tmp_path, table, first_label):
    table.to_stata(tmp_path / "people.dta")
    design = make_design(tmp_path / "people.dta", "y")
    assert design.predictors == ("age", "job")
    assert design.row_labels[0] == first_label
    assert len(design.notes) == (table is not PEOPLE)


@pytest.mark.parametrize("index", [PEOPLE.y + 100, PEOPLE.job, PEOPLE.age % 2])
def test_a_measurement_called_index_is_one(tmp_path, index):
    table = pd.concat([index.rename("index"), PEOPLE], axis=1)
    assert "index" in read_table(stata(tmp_path / "people.dta", None, table))


@pytest.mark.parametrize(
    "table",
    [
        PEOPLE.set_index("age"),
        PEOPLE.set_index("age", drop=False),
        PEOPLE.set_index(["age", "job"]),
        PEOPLE.rename(index=str).set_index("age", append=True),
        PEOPLE.rename(index=str),
    ],
)
def test_a_named_index_in_parquet_is_a_column_and_an_unnamed_one_is_not(tmp_path, table):
    table.to_parquet(tmp_path / "people.parquet")
    found = read_table(tmp_path / "people.parquet")
    assert_array_equal(found.sort_index(axis=1), PEOPLE.sort_index(axis=1))


@pytest.mark.parametrize("model", ["y", "y ~ a + b"])
def test_single_precision_arrives_exactly(tmp_path, model):
    table = pd.DataFrame(rng.normal(size=(9, 3)), columns=list("yab"), dtype=np.float32)
    table.to_parquet(tmp_path / "table.parquet")
    files = [stata(tmp_path / "table.dta", None, table), tmp_path / "table.parquet"]
    for data in [table, table.astype("Float32"), table.astype({"b": float}), *files]:
        design = make_design(data, model)
        assert_array_equal(np.column_stack([design.y, design.X]), table.to_numpy(float))


@pytest.mark.parametrize("version", [114, 117, 118, 119])
def test_a_column_takes_the_labels_of_the_set_that_it_names(tmp_path, version):
    path = tmp_path / "people.dta"
    table = PEOPLE.assign(first=PEOPLE.job, other=PEOPLE.job)
    labels = {"job": {1: "a", 2: "b", 7: "c"}, "first": {1: "d", 2: "e", 7: "f"}}
    table.to_stata(path, write_index=False, value_labels=labels, version=version)
    # pandas gives each column a set of its own name. In Stata one can use another's.
    before, column, rest = path.read_bytes().partition(b"first\0")
    path.write_bytes(before + column + rest.replace(b"first\0", b"job\0\0\0", 1))
    found = read_table(path)
    assert found.iloc[2, 2:].tolist() == ["c", "c", 7]


@pytest.mark.parametrize(
    ("suffix", "writer"),
    [("csv", "to_csv"), ("xlsx", "to_excel"), ("dta", "to_stata"), ("parquet", "to_parquet")],
)
def test_a_table_that_was_read_can_be_edited(suffix, writer, tmp_path):
    path = tmp_path / f"data.{suffix}"
    getattr(load("hald").astype(float), writer)(path)
    table = read_table(path)
    table.iloc[0, 1] = -1
    assert table.iloc[0, 1] == -1
