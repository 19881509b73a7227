"""Dependence is settled once, so that all engines agree and no proof is false."""

import brute
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import medianmodel as mm


def noted(result, *words):
    return any(all(word in note for word in words) for note in result.notes)


def assert_engines_agree(data, monkeypatch, **options):
    listed = mm.select(data, "y", **options)
    every = listed.all_models()
    assert every.probability.sum() == pytest.approx(1)
    with monkeypatch.context() as patch:
        patch.setattr("medianmodel.selector.search.exact.planning.MOST_LISTING_WORK", 0)
        walked = mm.select(data, "y", **options)
    assert_allclose(walked.inclusion, listed.inclusion, atol=1e-6)
    assert walked.all_models().probability.sum() == pytest.approx(1, abs=1e-6)
    sampled = mm.select(data, "y", method="sample", steps=60_000, **options)
    assert (abs(sampled.inclusion - listed.inclusion) <= 6 * sampled.inclusion_error + 2e-3).all()
    for method in ["anneal", "bound"]:
        best = mm.highest_model(data, "y", method=method, restarts=4, steps=200, **options)
        assert best.log_posterior == pytest.approx(listed.highest.log_posterior, abs=1e-6)
    limits = mm.median_model(data, "y", **options).inclusion
    assert (limits.lower <= listed.inclusion).all()
    assert (listed.inclusion <= limits.upper + 1e-12).all()
    return best, limits


def test_the_near_duplicate_that_once_gave_a_false_proof(monkeypatch):
    rng = np.random.default_rng(29)
    X = rng.normal(size=(20, 6))
    z = rng.normal(size=20)
    X[:, 5] = X[:, 4] + 1.2e-7 * z
    y = 0.4 * X[:, :4].sum(axis=1) + z + 0.5 * rng.normal(size=20)
    best, _ = assert_engines_agree(pd.DataFrame(X).add_prefix("x").assign(y=y), monkeypatch)
    assert best.proved


def nearly_dependent(seed):
    """Gaps sweep across the tolerance, and the response lies partly in them."""
    rng = np.random.default_rng(seed)
    gap = np.geomspace(1e-9, 1e-5, 41)[seed % 41]
    n = int(rng.choice([9, 20, 60]))
    data = brute.table(n, 8, [0.4] * 3, rho=rng.choice([0, 0.8]), seed=seed)
    z, w = rng.normal(size=(2, n))
    options = {"model_prior": rng.choice(["uniform", "beta-binomial"]).item()}
    kind = seed % 6
    data["x6"] = data.x5 + gap * (data.x7 if kind == 0 else z) + 2 * data.x1 * (kind == 1)
    if kind == 2:
        data["x7"] = data.x5 + gap * w
    if kind == 3:
        data["x8"] = np.resize(list("abc"), n)
        data["x4"] = (data.x8 == "b") + gap * w
    if kind == 4:
        options["keep"] = ["x5"]
    if rng.random() < 0.5:
        options["heredity"] = {"x2": ["x6"], "x5": ["x3"]}
    data["y"] += 2 * (data.x7 if kind == 0 else z)
    return data[rng.permutation(list(data))], options


# Every gap once, and again those within a factor of ten of the tolerance.
@pytest.mark.parametrize("seed", [*range(41), *range(51, 72)])
def test_gaps_across_the_tolerance(seed, monkeypatch):
    data, options = nearly_dependent(seed)
    best, limits = assert_engines_agree(data, monkeypatch, **options)
    if len(data) > 9:
        assert best.proved and (limits.upper - limits.lower).max() <= 0.001


def test_nothing_is_proved_where_a_dependence_could_not_be_settled(monkeypatch, route):
    monkeypatch.setattr("medianmodel.selector.search.core.reduction._EXAMINED", 1)
    data = brute.table(12, 13, [1, 1, 1], rho=0)
    data["x3"] = data.x1 + data.x2 + 1e-11 * data.x3
    options = {"model_prior": "bernoulli(0.9)"}
    best = mm.highest_model(data, "y", method="bound", **options)
    limits = mm.median_model(data, "y", **options)
    fit = mm.select(data, "y", **options)
    assert not (best.proved or limits.proved or fit.highest.proved or fit.median.proved)
    assert limits.width == 1 and all(noted(r, "nothing is proved") for r in (best, limits, fit))


@pytest.mark.parametrize("keep", [[], ["total", "wage", "tips"]])
@pytest.mark.parametrize("seed", range(10))
def test_single_precision_gives_the_results_of_double(seed, keep):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(
        rng.normal([20, 3, 3], [10, 1, 1], (50, 3)), columns=["wage", "bonus", "tips"]
    )
    data["total"] = data.sum(axis=1)
    data["y"] = 0.1 * data.wage + 0.5 * data.bonus + rng.normal(size=50)
    double, single = (mm.select(data.astype(kind), "y", keep=keep) for kind in (float, np.float32))
    assert_allclose(single.inclusion, double.inclusion, atol=1e-4)
    assert_allclose(single.coefficients, double.coefficients, atol=1e-3)
    assert noted(single, "bonus", "total") and noted(single, "1e-06") != bool(keep)


@pytest.mark.parametrize("terms", ["log(kg) + log(m) + log(bmi)", "scale(kg) + bmi + total", "."])
def test_single_precision_is_followed_through_a_formula(terms):
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"kg": rng.normal(75, 10, 80), "m": rng.normal(1.7, 0.1, 80)})
    data = data.eval("bmi = kg / m**2").eval("total = kg + bmi")
    data["y"] = data.bmi / 4 + rng.normal(size=80)
    double, single = (mm.select(data.astype(kind), f"y ~ {terms}") for kind in (float, np.float32))
    assert_allclose(single.coefficients, double.coefficients, rtol=1e-3, atol=1e-3)
    assert noted(single, "dependent")


def test_whole_numbers_are_not_taken_for_single_precision():
    year = np.arange(2100.0, 2130.0)
    data = brute.table(30, 3).assign(x1=year, x2=year**2, x3=year**3)
    assert not noted(mm.select(data, "y"), "dependent")


@pytest.mark.parametrize("digits", [15, 3])
def test_covariates_that_were_regressed_out_count_as_kept(digits):
    raw = brute.table(40, 422, [], rho=0)
    covariates = list(raw)[:22]
    basis = np.linalg.qr(np.column_stack([np.ones(40), raw[covariates]]))[0]
    rest = raw.drop(columns=covariates)
    residuals = (rest - basis @ (basis.T @ rest.to_numpy())).round(digits)
    fit = mm.select(residuals, "y", max_size=2)
    expected = mm.select(raw, "y", keep=covariates, max_size=2)
    assert noted(fit, "22 directions") and not noted(expected, "directions")
    assert_allclose(fit.inclusion, expected.inclusion[22:], atol=10.0 ** -min(digits, 9))
    default = mm.select(residuals, "y", steps=2000)
    assert default.max_size == 8 and default.median.variables == ()


@pytest.mark.parametrize("components", [3, 6])
def test_mixtures_of_a_few_things_are_not_lost_directions(components):
    rng = np.random.default_rng(0)
    amounts = rng.uniform(size=(50, components))
    X = amounts @ rng.uniform(size=(components, 200)) + 1e-4 * rng.normal(size=(50, 200))
    fit = mm.select(X, amounts[:, 0], steps=2000)
    assert not noted(fit, "direction") and fit.recommended.r_squared > 0.999


def test_rows_of_little_weight_are_not_lost_directions():
    weights = np.where(np.arange(40) < 8, 1e-6, 1)
    raw = brute.table(40, 105, [0] * 5 + [1])
    assert not noted(mm.select(raw, "y", weights=weights, max_size=1), "direction")
    covariates = np.column_stack([np.ones(40), raw.iloc[:, :5]])
    roots = np.sqrt(weights)[:, None]
    rest = raw.iloc[:, 5:]
    residuals = rest - covariates @ np.linalg.lstsq(roots * covariates, roots * rest)[0]
    fit = mm.select(residuals, "y", weights=weights, max_size=1)
    expected = mm.select(raw, "y", weights=weights, max_size=1, keep=list(raw)[:5])
    assert fit.highest.log_bayes_factor == pytest.approx(expected.highest.log_bayes_factor)


def test_repeated_rows_are_not_lost_directions():
    data = brute.table(20, 100, [1])
    data = pd.concat([data, data.assign(y=data.y + brute.table(20, 1, [], seed=1).y)])
    assert not noted(mm.select(data, "y", max_size=1), "directions")


@pytest.mark.parametrize("method", ["enumerate", "sample"])
def test_the_optimal_model_holds_nothing_that_adds_no_rank(method, route):
    data = brute.table(60, 4, [0.5, 0.4, 0.3], rho=0.9)
    data = data.join([data.drop(columns="y").add_prefix(copy) for copy in "abc"])
    chosen = list(mm.select(data, "y", method=method, steps=5000).optimal.variables)
    assert np.linalg.matrix_rank(data[chosen]) == len(chosen) > 0
