"""The notes on single rows, curves and uneven noise come when they should, and seldom else."""

import re

import numpy as np
import pandas as pd
import pytest
from designs import make_design

from medianmodel.datasets import load
from medianmodel.selector.results.diagnostics import row_notes

DIABETES = load("diabetes")
USUAL = ["sex", "bmi", "bp", "s3", "s5"]


def said(table, fitted, kept=(), model="y", **options):
    design = make_design(table, model, **options)
    return " ".join(map(str, row_notes(design, fitted, kept)))


def normal(n, seed=0, slope=1.0):
    table = pd.DataFrame(np.random.default_rng(seed).normal(size=(n, 4)), columns=list("yabc"))
    return table.assign(y=table.y + slope * table.a)


def changed(table, rows, **values):
    table = table.astype(dict.fromkeys(values, float))
    table.loc[rows, list(values)] = list(values.values())
    return table


def forward(X, y):
    """A greedy choice, which overfits at least as much as the MPM does."""
    X = X - X.mean(axis=0)
    y = y - y.mean()
    chosen = []
    while len(chosen) < min(X.shape[1], (len(y) - 1) // 2):
        gains = (y @ X) ** 2 / (X**2).sum(axis=0).clip(1e-9)
        if -len(y) * np.log1p(-gains.max() / (y @ y)) < np.log(len(y) * X.shape[1]):
            break
        chosen.append(gains.argmax())
        unit = X[:, chosen[-1]] / np.linalg.norm(X[:, chosen[-1]])
        X, y = X - np.outer(unit, unit @ X), y - unit * (unit @ y)
    return [f"x{j + 1}" for j in chosen]


def test_clean_normal_data_seldom_get_a_note():
    rng = np.random.default_rng(0)
    noted = []
    for n, p in [(8, 3), (13, 4), (30, 10), (200, 5), (20, 100)] * 100:
        X = rng.normal(size=(n, p)) + rng.normal(size=(n, 1))
        y = X[:, :3] @ rng.choice([0, 0.3, 1], 3) + rng.normal(size=n)
        noted.append(bool(said(X, forward(X, y), model=y)))
    assert np.mean(noted) < 0.03


def test_nor_do_weights_rare_levels_or_units_of_two_rows():
    rng = np.random.default_rng(0)
    noted = []
    for seed in range(150):
        table = normal(120, seed, slope=0).assign(w=rng.lognormal(0, 2, 120))
        table["unit"] = np.append(np.arange(100) // 2, 50 + np.arange(20))
        table["rare"] = rng.binomial(2, 0.02, 120)
        table["y"] = table.y / np.sqrt(table.w) + table.a + np.sin(table.unit)
        noted.append(bool(said(table, ["a", "unit"], ["unit"], categorical="unit", weights="w")))
    assert np.mean(noted) < 0.03


@pytest.mark.parametrize("fitted", [[], ["bmi"], USUAL])
@pytest.mark.parametrize("scale", [1, 1e170])
def test_a_code_for_a_missing_response_is_named_whichever_model_it_led_to(fitted, scale):
    table = changed(DIABETES, [10], y=-9999)
    assert said(table.assign(y=table.y * scale), fitted).startswith("In row 10, 'y' is -9")


def test_so_is_one_in_a_predictor_that_it_put_out_of_the_model():
    told = said(changed(DIABETES, [3, 7], bmi=999), ["bp", "s5"])
    assert "rows 3, 7, 'bmi' is 999, where the other rows run from 18 to 42.2" in told


def test_a_row_goes_by_its_label_or_its_line(tmp_path):
    table = changed(normal(30), [10], y=99)
    assert "row 'p10'," in said(table.rename(index="p{}".format), ["a"])
    assert "row 10," in said(changed(table, [2], b=np.nan), ["a"], missing="drop")
    table.to_csv(tmp_path / "table.csv", index=False)
    assert "line 12," in said(tmp_path / "table.csv", ["a"])


@pytest.mark.parametrize("levels", [2, 30])
def test_the_distance_is_that_from_a_weighted_fit_of_the_other_rows(levels):
    table = normal(90, slope=20).assign(g=np.arange(90) % levels, w=np.resize([1, 2, 3, 4], 90))
    table.loc[5, "y"] += 12
    X = np.column_stack([table.a, pd.get_dummies(table.g), table.index == 5]).astype(float)
    X *= np.sqrt(table[["w"]].to_numpy())
    slopes, (squares,), *_ = np.linalg.lstsq(X, table.y * np.sqrt(table.w))
    t = slopes[-1] / np.sqrt(squares / (90 - X.shape[1]) * np.linalg.inv(X.T @ X)[-1, -1])
    told = said(table, ["a", "g"], ["g"], categorical="g", weights="w")
    assert float(re.search(r"row 5, by ([\d.]+) times", told)[1]) == float(f"{t:.2g}")


def test_wild_rows_do_not_hide_each_other():
    table = normal(40, slope=30)
    table.loc[[4, 5, 6], "y"] += 25
    assert sorted(re.search(r"in rows (\d), (\d), (\d), by", said(table, ["a"])).groups()) == [
        *"456"
    ]


def test_a_far_row_of_little_weight_is_not_wild():
    table = changed(normal(40).assign(w=1.0), [7], y=100, w=1e-4)
    assert said(table, ["a"], weights="w") == ""


def test_a_row_that_makes_a_predictor_is_named_unless_that_is_kept():
    table = changed(normal(25, slope=0), [3], b=8, y=5)
    assert "hangs on row 3: without it there is no evidence for 'b'" in said(table, ["b"])
    assert "hangs" not in said(table, ["b"], kept=["b"])
    assert said(changed(normal(25, slope=2), [3], a=8, y=16), ["a"]) == ""


def test_a_row_that_hides_a_predictor_is_named():
    table = changed(normal(40), [3], a=-14, y=1)
    assert "hangs on row 3: without it there is strong evidence for 'a'" in said(table, [])
    assert said(changed(normal(40), [3], b=-14), ["a"]) == ""


@pytest.mark.parametrize("fitted", [[], ["x1"]])
def test_uneven_noise_is_noted_and_the_right_weights_end_it(fitted):
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X = rng.lognormal(size=(200, 5))
        y = X[:, 0] * rng.normal(size=200)
        told = said(X, fitted, model=y)
        assert "where 'x1' is high as where it is low" in told and "option weights" in told
        assert "uneven" not in said(X, fitted, model=y, weights=X[:, 0] ** -2)


def test_wrong_weights_are_blamed_and_slight_unevenness_is_passed_over():
    table = normal(300).assign(w=np.resize([1, 25], 300))
    assert re.search("the weight is high as.*Check the weights", said(table, ["a"], weights="w"))
    large = normal(50_000, slope=0)
    assert said(large.assign(y=large.y * (1 + 0.2 * (large.a > 0))), []) == ""


def test_there_is_nothing_to_say_of_a_perfect_fit_or_of_two_values():
    table = normal(50).assign(copy=lambda table: table.a)
    assert said(table.assign(y=table.a / 3 + table.b), ["a", "b", "copy"]) == ""
    assert said(table.assign(y=table.a > 1.3), ["a"]) == ""
    assert said(table[:5], ["a", "b", "c", "copy"]) == ""
    slip = table.assign(y=table.a + 0.01 * (table.index == 8))
    assert "row 8, by over 1,000 times" in said(slip, ["a", "copy"])


@pytest.mark.parametrize(
    ("shape", "fitted"), [(np.square, []), (np.exp, ["a"]), (np.sin, ["a"]), (np.abs, ["b"])]
)
@pytest.mark.parametrize("n", [60, 20_000])
def test_a_curve_is_named_in_place_of_uneven_noise_and_a_spline_ends_it(shape, fitted, n):
    table = normal(n, slope=0).assign(a=np.linspace(-3, 3, n))
    table["y"] += 3 * shape(table.a)
    told = said(table, fitted)
    assert "curved: the residuals bend with 'a'" in told and "uneven" not in told
    assert "curved" not in said(table, ["bs(a, df=9)"], model="y ~ bs(a, df=9) + b")


def test_a_curve_in_the_sum_of_the_effects_is_put_down_to_the_fitted_value():
    table = normal(300, slope=0)
    table["y"] = 0.2 * table.y + (table.a + table.b + table.c).clip(0)
    assert "bend with the fitted value." in said(table, ["a", "b", "c"])


def test_a_slight_curve_is_passed_over_however_sure_it_is():
    table = normal(3000)
    assert said(table.assign(y=table.y + 0.1 * table.a**2), ["a"]) == ""
    assert "curved" in said(table.assign(y=table.y + 0.2 * table.a**2), ["a"])


def test_uneven_noise_seldom_feigns_a_curve():
    tables = (normal(100, seed, slope=0).eval("y = y * exp(abs(a))") for seed in range(60))
    assert sum("curved" in said(table, ["a"]) for table in tables) <= 3


def test_a_pattern_is_seen_in_a_tall_table_whose_design_alternates():
    table = normal(5000, slope=0).assign(a=np.resize([0, 1], 5000))
    assert "where 'a' is high as" in said(table.assign(y=table.y * (1 + table.a)), ["a"])
