"""The rules for rounding, repeated rows and regressed-out covariates leave ordinary data alone."""

import numpy as np
import pandas as pd
import pytest
from designs import make_design
from numpy.testing import assert_allclose

import medianmodel as mm


def noted(fit, word):
    return any(word in note for note in fit.notes)


def log_bayes_factor(X, y):
    """Under g = n, for columns of full rank."""
    n, k = X.shape
    basis = np.linalg.qr(np.column_stack([np.ones(n), X]))[0]
    unexplained = np.sum((y - basis @ (y @ basis)) ** 2) / (n * y.var())
    return ((n - 1 - k) * np.log1p(n) - (n - 1) * np.log1p(n * unexplained)) / 2


@pytest.mark.parametrize("heredity", [True, False])
@pytest.mark.parametrize("months", [372, 120])
def test_a_year_in_single_precision_keeps_its_cubic_trend(months, heredity):
    rng = np.random.default_rng(0)
    t = rng.choice(1990 + np.arange(months) / 12, 300)
    u = (t - t.mean()) / t.std()
    x, y = u**3 - 1.7 * u + 0.3 * rng.normal(size=(2, 300))
    data = pd.DataFrame({"t": t, "x": x, "y": y})
    options = {"keep": ["t", "I(t^2)", "I(t^3)"], "heredity": heredity}
    double = mm.select(data, "y ~ t + I(t^2) + I(t^3) + x", **options)
    for stored in (data.astype({"t": np.float32}), data.astype(np.float32)):
        single = mm.select(stored, "y ~ t + I(t^2) + I(t^3) + x", **options)
        assert single.inclusion["x"] == pytest.approx(double.inclusion["x"], abs=1e-3)
        assert single.inclusion["x"] < 0.2 and not noted(single, "dependent")


STEPS = np.arange(200)
# Each has the highest degree that double precision can hold apart.
ORDINARY = {
    "years": (1990 + STEPS % 31, 3),
    "years and months": (1990 + STEPS / 12, 3),
    "Julian days": (2459000.5 + STEPS, 2),
    "a month of Julian days": (2459000.5 + STEPS % 30, 2),
    "dates as numbers": (20240100 + 100 * (STEPS % 12) + STEPS % 28, 2),
    "seconds since 1970": (1.7e9 + 86400.0 * STEPS, 2),
    "money": (np.round(100_000.25 + 1.37 * STEPS, 2), 2),
    "halves": (0.5 + STEPS, 5),
    "short decimals": (np.round(5000 + 0.125 * STEPS, 3), 2),
}


@pytest.mark.parametrize("kind", ORDINARY)
def test_raw_powers_of_ordinary_numbers_keep_their_rank(kind, tmp_path):
    t, degree = ORDINARY[kind]
    rng = np.random.default_rng(0)
    powers = ((t - t.mean()) / t.std())[:, None] ** np.arange(1, degree + 1)
    y = 2 * powers[:, -1] + rng.normal(size=200)
    table = pd.DataFrame({f"t{k}": t**k for k in range(1, degree + 1)})
    # A column in single precision says nothing of the others.
    table = table.assign(x=rng.normal(size=200).astype(np.float32), y=y)
    table.to_csv(tmp_path / "table.csv", index=False)
    formula = "y ~ x + t1 + " + " + ".join(f"I(t1^{k})" for k in range(2, degree + 1))
    for data, model in [(table, "y"), (tmp_path / "table.csv", "y"), (table, formula)]:
        fit = mm.select(data, model, prior="g")
        polynomial = fit.model([name for name in fit.inclusion.index if name != "x"])
        assert polynomial.log_bayes_factor == pytest.approx(log_bayes_factor(powers, y), abs=1e-3)
        assert fit.inclusion["x"] < 0.5 and not noted(fit, "dependent")


def wide():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30, 100))
    return X, 3 * X[:, 0] + rng.normal(size=30)


@pytest.mark.parametrize("times", [2, 3])
def test_a_wide_table_repeated_gives_the_results_of_its_distinct_rows(times):
    X, y = wide()
    once = mm.select(X, y, max_size=2)
    fit = mm.select(np.tile(X, (times, 1)), np.tile(y, times), max_size=2)
    assert (
        fit.n == 30 and noted(fit, f"30 of the {30 * times} rows") and not noted(fit, "direction")
    )
    assert_allclose(fit.inclusion, once.inclusion, atol=1e-12)
    assert_allclose(fit.predict(X, interval=0.9), once.predict(X, interval=0.9))


@pytest.mark.parametrize("given", [None, np.linspace(1, 2, 30)])
@pytest.mark.parametrize("is_binary", [False, True])
def test_a_bootstrap_resample_has_its_counts_as_relative_weights(given, is_binary):
    X, y = wide()
    y = y > 0 if is_binary else y
    drawn = np.random.default_rng(1).integers(30, size=30)
    rows, counts = np.unique(drawn, return_counts=True)
    weights = counts / counts.mean() * (1 if given is None else given[rows])
    expected = mm.select(X[rows], y[rows], weights=weights, max_size=2)
    fit = mm.select(
        X[drawn], y[drawn], weights=given if given is None else given[drawn], max_size=2
    )
    assert_allclose(fit.inclusion, expected.inclusion, atol=1e-12)
    assert_allclose(fit.predict(X, interval=0.9), expected.predict(X, interval=0.9))


@pytest.mark.parametrize(("columns", "rows"), [(27, 60), (28, 30)])
def test_repeats_count_once_only_if_the_columns_exceed_the_distinct_rows_less_three(columns, rows):
    X, y = wide()
    assert len(make_design(np.tile(X[:, :columns], (2, 1)), np.tile(y, 2)).y) == rows


def test_a_table_of_counts_with_empty_cells_keeps_all_its_rows():
    table = pd.DataFrame({"y": [0, 1, 0, 0, 0], "arm": list("aabcd")}).loc[np.arange(200) % 5]
    fit = mm.select(table, "y")
    assert fit.n == 200 and fit.inclusion["arm"] > 0.999


@pytest.mark.parametrize("times", [2, 3])
@pytest.mark.parametrize("noise", [1, 0.001])
def test_a_replicated_design_keeps_its_rows_and_its_pure_error(noise, times):
    X = np.tile(wide()[0], (times, 1))
    y = 3 * X[:, 0] + noise * np.random.default_rng(1).normal(size=len(X))
    fit = mm.select(X, y, max_size=1, prior="g")
    assert fit.highest.variables == ("x1",)
    assert fit.highest.log_bayes_factor == pytest.approx(log_bayes_factor(X[:, :1], y))


@pytest.mark.parametrize("components", [3, 12, 25])
@pytest.mark.parametrize("noise", [1e-2, 1e-4, 0])
def test_spectra_keep_their_rows_and_their_finding(components, noise):
    rng = np.random.default_rng(0)
    peaks = np.linspace(10, 190, components)
    shapes = 1 / (1 + ((np.arange(200) - peaks[:, None]) / 3) ** 2)
    amounts = rng.uniform(size=(50, components))
    X = amounts @ shapes + noise * rng.normal(size=(50, 200))
    y = amounts[:, 0] + 0.01 * rng.normal(size=50)
    fit = mm.select(X, y, max_size=1, prior="g")
    odds = np.exp([log_bayes_factor(X[:, [j]], y) for j in range(200)]) / 200
    assert_allclose(fit.inclusion, odds / (1 + odds.sum()), atol=1e-6)


def test_smooth_columns_whose_rank_fades_away_are_not_residuals():
    t = np.linspace(0, 1, 40)
    X = np.exp(-(((t[:, None] - np.linspace(0, 1, 100)) / 0.15) ** 2))
    assert not noted(mm.select(X, np.sin(3 * t), max_size=1), "direction")


def test_a_few_components_beside_the_rows_are_not_residuals_even_with_an_exact_response():
    rng = np.random.default_rng(0)
    amounts = rng.uniform(size=(50, 12))
    X = amounts @ rng.uniform(size=(12, 200)) + 1e-4 * rng.normal(size=(50, 200))
    assert not noted(mm.select(X, amounts[:, 0], max_size=1), "direction")


def test_pairs_whose_means_were_taken_out_are_residuals():
    X, y = wide()
    fit = mm.select(np.vstack([X, -X]), np.append(y, -y), max_size=1)
    assert noted(fit, "29 directions")
