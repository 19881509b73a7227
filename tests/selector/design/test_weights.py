"""Weights are checked by name, follow their rows, and are never a predictor."""

import numpy as np
import pandas as pd
import pytest
from designs import make_design
from numpy.testing import assert_array_equal

from medianmodel.checks import InputError

DATA = pd.DataFrame(
    {
        "y": [3.0, 1, 4, 1, 5, 9, 2, 6],
        "a": [2.0, 7, 1, 8, 2, 8, 1, 9],
        "w": [1.0, 2, 3, 4, 5, 6, 7, 8],
        "g": list("uvuvuvuz"),
    },
    index=range(80, 0, -10),
)
ROUTES = [{"response": "y"}, {"formula": "y ~ ."}]


@pytest.mark.parametrize("how", ROUTES)
def test_a_column_or_values(how):
    for given in ("w", DATA.w):
        design = make_design(DATA, weights=given, **how)
        assert design.predictors == ("a", "g")
        assert design.encoder.weights_column == "w"
        assert_array_equal(design.weights, DATA.w)
        assert_array_equal(design.encoder.matrix(DATA[["a", "g"]]), design.X)
    for given in (1 / DATA.w, list(1 / DATA.w)):
        design = make_design(DATA, weights=given, **how)
        assert design.predictors == ("a", "w", "g")
        assert design.encoder.weights_column is None
        assert_array_equal(design.weights, 1 / DATA.w)
    assert make_design(DATA, **how).weights is None


@pytest.mark.parametrize("how", ROUTES)
def test_a_row_of_weight_zero_takes_its_gaps_and_levels_with_it(how):
    data = DATA.assign(w=[0, 2, 3, 4, 5, 6, 7, 0], a=[np.nan, 7, np.nan, 8, 2, 8, 1, 9])
    with pytest.raises(InputError, match=r"'a' \(1 row\), first in data row 3"):
        make_design(data, weights="w", **how)
    design = make_design(data, weights="w", missing="drop", **how)
    assert design.columns == ("a", "g[v]")
    assert_array_equal(design.weights, [2, 4, 5, 6, 7])
    assert_array_equal(design.y, [1, 1, 5, 9, 2])
    assert str(design.notes[0]) == "Left out 2 of 8 rows, with a weight of 0."


def test_a_mean_can_be_weighted_by_its_count():
    assert_array_equal(make_design(DATA, "I(y / w) ~ a", weights="w").y, DATA.y / DATA.w)


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ([1, 1, -1, 1, 1, 1, 1, 1], "'w' are negative in 1 row, first in data row 3"),
        ([1, None, 1, np.inf, 1, 1, 1, 1], "'w' are blank, NA or infinite in 2 rows"),
        (0, "'w' are all zero"),
        ([1, 1, 0, 0, 0, 0, 0, 0], "'w' are positive in only 2 rows"),
        ("heavy", "'w' must hold numbers"),
    ],
)
def test_bad_weights(column, message):
    with pytest.raises(InputError, match=message):
        make_design(DATA.assign(w=column), "y", weights="w", missing="drop")


@pytest.mark.parametrize(
    ("response", "weights", "message"),
    [
        ("y", "W", "weights: .*did you mean 'w'"),
        ("y", [1, 2], "weights must be .* 8 values"),
        ("y", -np.ones(8), "the weights are negative"),
        ("y", DATA.w[::-1], "different pandas indexes"),
        ("y", "y", "'y' holds the weights"),
        ("y ~ a + log(w)", "w", "'w' holds the weights"),
    ],
)
def test_misplaced_weights(response, weights, message):
    with pytest.raises(InputError, match=message):
        make_design(DATA, response, weights=weights)


@pytest.mark.parametrize("model", ["y", "y ~ x"])
def test_the_rows_in_use_keep_their_labels(model, tmp_path):
    columns = {"y": [3, 1, 4, 1, 5, 9], "x": [2, None, 1, 8, 2, 7], "w": [1, 1, 1, 0, 1, 1]}
    table = pd.DataFrame(columns, index=list("abcdef"))
    table.to_csv(tmp_path / "named.csv")
    (tmp_path / "plain.csv").write_text("Trial 7\n\n" + table.to_csv(index=False))
    for data, labels in [
        (table, list("acef")),
        (tmp_path / "named.csv", list("acef")),
        (tmp_path / "plain.csv", [4, 6, 8, 9]),
    ]:
        assert list(make_design(data, model, weights="w", missing="drop").row_labels) == labels
