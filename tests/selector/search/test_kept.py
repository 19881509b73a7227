"""Kept terms have a flat prior, and the default size limit allows for them."""

import json

import brute
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import medianmodel as mm
from medianmodel.cli import main


def noted(result, *words):
    return any(all(word in note for word in words) for note in result.notes)


def panel(seed, units=300):
    rng = np.random.default_rng(seed)
    unit = np.repeat(np.arange(units), 4)
    t = np.resize([0, 1], len(unit))
    y = t + 0.5 * rng.normal(size=units)[unit] + rng.normal(size=len(unit))
    return pd.DataFrame({"y": y, "unit": unit, "t": t, "z": rng.normal(size=len(unit))})


FIXED_EFFECTS = {"categorical": ["unit"], "keep": ["unit", "t"]}


@pytest.mark.parametrize(
    ("prior", "expected"),
    [
        ("g", [0.487204, 0.264743, 0.740669]),
        ("zellner-siow", [0.699187, 0.531573, 0.841286]),
        ("hyper-g-n", [0.793659, 0.665373, 0.885772]),
        ("robust", [0.898054, 0.796849, 0.950807]),
    ],
)
def test_the_values_of_the_r_package_bayesvarsel(prior, expected):
    fit = mm.select(mm.load("uscrime"), "y", keep=["Ed", "Po1", "Ineq", "So"], prior=prior)
    assert_allclose(fit.inclusion[["M", "NW", "Prob"]], expected, atol=1e-6)


@pytest.mark.parametrize(("prior", "expected"), [("jzs", 15.211119), ("jzs(0.354)", 14.225428)])
def test_the_values_of_the_r_package_bayesfactor(prior, expected):
    fit = mm.select(mm.load("hald"), "y", prior=prior)
    assert fit.model(["x1", "x2"]).log_bayes_factor == pytest.approx(expected, abs=1e-5)
    assert mm.select(mm.load("hald"), "y", prior=fit.prior).inclusion.equals(fit.inclusion)


def test_a_treatment_beside_fixed_effects_is_covered():
    tables = [
        mm.select(panel(seed, 40), "y", **FIXED_EFFECTS).coefficient_table() for seed in range(60)
    ]
    assert np.mean([table.lower["t"] < 1 < table.upper["t"] for table in tables]) > 0.88
    assert np.mean([table["mean"]["t"] for table in tables]) == pytest.approx(1, abs=0.06)


def test_the_command_does_not_shrink_a_kept_treatment(tmp_path, capsys):
    data = panel(0)
    data.to_csv(tmp_path / "panel.csv", index=False)
    options = "--response y --categorical unit --keep unit --keep t"
    command = ["select", str(tmp_path / "panel.csv"), *options.split()]
    assert main([*command, "--json"]) == 0
    within = data.y[data.t == 1].mean() - data.y[data.t == 0].mean()
    found = json.loads(capsys.readouterr().out)
    assert found["recommended"]["coefficients"]["t"]["mean"] == pytest.approx(within)
    assert main(command) == 0
    labels = [line.split()[0] for line in capsys.readouterr().out.splitlines() if line]
    assert {"t", "unit", "z"} <= set(labels) and len(labels) < 35


@pytest.mark.parametrize("method", ["enumerate", "sample"])
def test_a_multiple_of_a_kept_column_changes_only_its_coefficient(method):
    data = brute.table(40, 5)
    options = {"keep": ["x3"], "method": method, "steps": 5000}
    fit, moved = (mm.select(data.assign(y=data.y + c * data.x3), "y", **options) for c in (0, 1000))
    expected = fit.coefficient_table()
    expected.loc["x3", ["mean", "lower", "upper", "mean_if_in"]] += 1000
    assert_allclose(moved.coefficient_table().iloc[:, :-1], expected.iloc[:, :-1], atol=1e-6)
    assert moved.highest.risk == pytest.approx(fit.highest.risk)


@pytest.mark.parametrize("prior", brute.PRIORS)
def test_with_nothing_free_the_results_are_least_squares(prior):
    data = brute.table(20, 3)
    fit = mm.select(data, "y", keep=["x1", "x2", "x3"], prior=prior)
    X = np.column_stack([np.ones(20), data.drop(columns="y")])
    slopes, (squares,), *_ = np.linalg.lstsq(X, data.y)
    errors = np.sqrt(squares / 16 * np.linalg.inv(X.T @ X).diagonal())
    for table in (fit.coefficient_table(0.9), fit.highest.coefficient_table(0.9)):
        assert_allclose(table["mean"], slopes)
        assert_allclose(table.upper, slopes + stats.t.ppf(0.95, 16) * errors, atol=1e-6)
    assert fit.highest.log_bayes_factor == 0 and "no predictor but the kept" in repr(fit)
    assert fit.highest.r_squared == pytest.approx(1 - squares / (19 * data.y.var()))


@pytest.mark.parametrize("prior", ["zellner-siow", "g", "bic"])
def test_one_model_has_the_limits_of_a_posterior_that_holds_it_alone(prior):
    class OnlyTwo:
        def log_prior(self, size, p):
            return np.where(size == 2, 0.0, -np.inf)

    data = brute.table(15, 3)
    table = (
        mm.select(data, "y", keep=["x2"], prior=prior).model(["x1", "x3"]).coefficient_table(0.8)
    )
    alone = mm.select(data, "y", keep=["x2"], prior=prior, model_prior=OnlyTwo())
    assert_allclose(table, alone.coefficient_table(0.8)[list(table)], atol=1e-6)


def test_a_term_that_the_kept_ones_absorb_is_left_out_and_counts_as_present():
    data = panel(1, 30).assign(sex=lambda d: d.unit % 2)
    options = {"categorical": ["unit"], "keep": ["unit"]}
    fit = mm.select(data, "y ~ unit + sex * t + z", **options)
    assert list(fit.inclusion.index) == ["unit", "t", "z", "sex:t"] and fit.needs == {
        "sex:t": ("t",)
    }
    assert noted(fit, "Left out 'sex'", "kept 'unit'.") and not noted(fit, "dependent")
    plain = mm.select(data, "y", **options)
    without = mm.select(data.drop(columns="sex"), "y", **options)
    assert_allclose(plain.coefficient_table(), without.coefficient_table(), atol=1e-9)
    assert_allclose(plain.predict(data, interval=0.9), without.predict(data, interval=0.9))


def test_kept_terms_that_leave_nothing_are_refused():
    data = brute.table(10, 8)
    with pytest.raises(mm.InputError, match=r"kept predictors take 7 .* spare only 6"):
        mm.select(data, "y", keep=list(data)[:7])
    with pytest.raises(mm.InputError, match="reproduce the response"):
        mm.select(data.eval("y = x1 - x2"), "y", keep=["x1", "x2"])


def factors(seed, n, levels):
    rng = np.random.default_rng(seed)
    columns = {
        f"x{j + 1}": rng.permutation(np.resize(list("abcdefghijklmnopqrst"[:count]), n))
        for j, count in enumerate(levels)
    }
    return pd.DataFrame(columns).assign(y=rng.normal(size=n))


def test_noise_in_many_factors_is_not_a_finding():
    for seed in range(10):
        fit = mm.select(factors(seed, 30, [6] * 10), "y")
        assert len(fit.median.variables) <= 1 and fit.model_count == 1 + 10 + 45
    assert noted(fit, "14 free columns") and fit.to_dict()["max_columns"] == 14


def test_the_limit_allows_for_kept_columns():
    data = brute.table(30, 30, [])
    fit = mm.select(data, "y", keep=list(data)[:18])
    assert fit.max_size == fit.max_columns == 5 and noted(fit, "max_size is 5")
    assert mm.select(data, "y", keep=list(data)[:18], max_size=7).max_columns is None


@pytest.mark.parametrize("seed", range(4))
def test_every_search_obeys_the_limit_on_columns(seed, route):
    numbers = brute.table(18, 5, [1.5, 1.5, 1], seed=seed).add_prefix("n")
    data = factors(seed, 18, [4, 3, 10, 2]).join(numbers)
    data["y"] = data.pop("ny") + 3 * (data.x1 == "a")
    options = {"model_prior": "uniform", "heredity": {"nx1": ["x2"]} if seed % 2 else {}}
    slow = brute.posterior(data, max_columns=8, **options)
    fit = mm.select(data, "y", **options)
    assert fit.model_count == len(slow.probability) and noted(fit, "Too wide", "'x3'")
    assert_allclose(fit.inclusion, slow.inclusion, atol=1e-9)
    assert_allclose(fit.prior_inclusion, slow.prior_inclusion, atol=1e-12)
    assert fit.optimal.risk == pytest.approx(min(slow.risk.values()))
    sampled = mm.select(data, "y", method="sample", steps=50_000, **options)
    assert (abs(sampled.inclusion - slow.inclusion) <= 5 * sampled.inclusion_error + 1e-4).all()
    for method in ["anneal", "bound"]:
        assert (
            mm.highest_model(data, "y", method=method, **options).variables == fit.highest.variables
        )
    limits = mm.median_model(data, "y", **options).inclusion
    assert (limits.lower <= slow.inclusion + 1e-12).all() and (slow.inclusion <= limits.upper).all()


@pytest.mark.parametrize("levels", [[5], [5, 4]])
def test_a_vast_factor_is_fitted_as_any_other(levels, monkeypatch):
    data = factors(0, 60, levels).drop(columns="y").add_prefix("f").join(brute.table(60, 4))
    data["y"] += data.fx1 == "a"
    usual = mm.select(data, "y", keep=["x4"])
    expected = usual.coefficient_table(), usual.predict(data, interval=0.9), usual.draws().std()
    monkeypatch.setattr("medianmodel.selector.search.core.problem.VAST", 3)
    fit = mm.select(data, "y", keep=["x4"])
    assert fit._found.problem.spans
    assert_allclose(fit.coefficient_table(), expected[0], atol=1e-7)
    assert_allclose(fit.predict(data, interval=0.9), expected[1], atol=1e-7)
    assert_allclose(fit.draws().std(), expected[2], rtol=1e-6)


def test_only_a_free_factor_can_have_too_many_levels(monkeypatch):
    monkeypatch.setattr("medianmodel.selector.preparing.MAX_RANK", 25)
    data = panel(0, 30)
    assert mm.select(data, "y", **FIXED_EFFECTS).inclusion["z"] < 1
    with pytest.raises(mm.InputError, match=r"'unit' has 29 columns.* keep it"):
        mm.select(data, "y", categorical=["unit"])


@pytest.mark.parametrize(("column", "scale"), [("y", 1e170), ("y", 1e-170), ("x2", 1e-300)])
def test_an_extreme_scale_is_refused_with_the_way_out(column, scale):
    data = brute.table(20, 3)
    with pytest.raises(mm.InputError, match=f"'{column}' has a range.*power of ten"):
        mm.select(data.assign(**{column: scale * data[column]}), "y")
