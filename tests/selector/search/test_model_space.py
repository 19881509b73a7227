"""Heredity, named probabilities and users' own model priors, in every search."""

from itertools import combinations
from math import comb

import brute
import numpy as np
import pytest
from numpy.testing import assert_allclose

import medianmodel as mm
from medianmodel.selector.options import Options
from medianmodel.selector.preparing import prepare
from medianmodel.selector.search.core import counting


def mixed_table(seed):
    data = brute.table(60, 2, [0.5], seed=seed)
    rng = np.random.default_rng(seed)
    data["site"] = rng.permutation(np.resize(list("abc"), 60))
    data["dose"] = rng.permutation(np.resize(["low", "high"], 60))
    return data.assign(y=data.y + data.x1 * (data.site == "b") + 0.5 * data.x1 * data.x2)


def random_needs(rng, p, chance):
    """Each predictor may need some that come earlier in a random order."""
    names = [f"x{j + 1}" for j in rng.permutation(p)]
    return {name: [k for k in names[:i] if rng.random() < chance] for i, name in enumerate(names)}


def test_renaming_a_level_of_the_warp_breaks_changes_nothing():
    data = mm.load("warpbreaks")
    tables = [data, data.replace({"wool": {"A": "Z"}})]
    one, other = (mm.select(table, formula="breaks ~ wool * tension") for table in tables)
    assert_allclose(other.inclusion, one.inclusion)
    assert one.model_count == 5 and "Heredity" in repr(one)
    loose = [
        mm.select(table, formula="breaks ~ wool * tension", heredity=False) for table in tables
    ]
    assert loose[0].model_count == 8 and abs(loose[0].inclusion - loose[1].inclusion).max() > 0.3


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("terms", ["x1 * x2 * site", "(x1 + x2 + site + dose)**2", "site * dose"])
def test_relabelling_and_shifting_change_no_probability(terms, seed):
    data = mixed_table(seed)
    moved = data.assign(x1=data.x1 + 273.15, x2=data.x2 * 1.8 + 32).replace({"a": "z", "low": "a"})
    one, other = (mm.select(table, formula=f"y ~ {terms}") for table in (data, moved))
    assert_allclose(other.inclusion, one.inclusion, atol=1e-8)
    assert_allclose(other.all_models().probability, one.all_models().probability, atol=1e-8)
    assert other.optimal.variables == one.optimal.variables
    for method in ["anneal", "bound"]:
        found = mm.highest_model(moved, formula=f"y ~ {terms}", method=method, restarts=4)
        assert found.variables == one.highest.variables


@pytest.mark.parametrize("max_size", [None, 6])
@pytest.mark.parametrize("seed", range(4))
def test_blocks_and_pieces_agree_with_the_list_of_models(seed, max_size, monkeypatch):
    monkeypatch.setattr("medianmodel.selector.search.exact.planning.MOST_LISTING_WORK", 0)
    monkeypatch.setattr("medianmodel.selector.search.exact.enumeration.LANE", 1e-4)  # many pieces
    rng = np.random.default_rng(seed)
    fit = mm.select(
        brute.table(50, 16, [0.4] * 8, seed=seed),
        "y",
        heredity=random_needs(rng, 16, 0.04),
        model_prior=mm.Bernoulli(0.4, named={f"x{j}": rng.random() for j in range(1, 17, 2)}),
        max_size=max_size,
    )
    every = fit.all_models()
    assert len(every) == fit.model_count and every.probability.sum() == pytest.approx(1)
    inclusion = every.explode("variables").groupby("variables").probability.sum()
    assert_allclose(fit.inclusion, inclusion.reindex(fit.inclusion.index, fill_value=0), atol=1e-9)
    assert fit.optimal.risk == pytest.approx(every.risk.min())
    both = every.probability[every.variables.map({"x2", "x9"}.issubset)].sum()
    assert fit.joint_inclusion(["x2", "x9"], how="all") == pytest.approx(both, abs=1e-9)


@pytest.mark.parametrize("seed", range(20))
def test_counts_and_prior_inclusion_agree_with_listing(seed):
    rng = np.random.default_rng(seed)
    needs = random_needs(rng, 9, rng.uniform(0.05, 0.4))
    max_size = int(rng.integers(1, 10))
    fit = mm.select(brute.table(30, 9), "y", heredity=needs, max_size=max_size)
    subsets = (set(c) for size in range(max_size + 1) for c in combinations(needs, size))
    allowed = [model for model in subsets if all(model >= set(needs[name]) for name in model)]
    assert fit.model_count == len(allowed)
    prior = np.array([1 / sum(len(other) == len(model) for other in allowed) for model in allowed])
    holds = [[name in model for name in fit.inclusion.index] for model in allowed]
    assert_allclose(fit.prior_inclusion, prior @ holds / prior.sum(), atol=1e-12)


def test_all_pairs_of_twenty_are_counted_exactly():
    fit = mm.select(brute.table(300, 20), formula="y ~ (.)**2", steps=1000)
    assert fit.model_count == sum(comb(20, m) * 2 ** comb(m, 2) for m in range(21))


def test_a_count_that_takes_too_long_is_a_lower_bound(monkeypatch):
    data = brute.table(60, 4)
    exact = mm.select(data, formula="y ~ (.)**3")
    expected = exact.prior_inclusion
    monkeypatch.setattr(counting, "MOST_WORK", 30)
    rough = mm.select(data, formula="y ~ (.)**3")
    assert not rough.counted and rough.model_count < exact.model_count and "over" in repr(rough)
    assert_allclose(rough.prior_inclusion, expected, atol=0.012)


def test_an_exact_fit_sums_a_prior_that_it_cannot_count(monkeypatch):
    class Generous:
        def log_prior(self, size, p):
            return 5.0 + size

    counted, summed = (
        mm.select(brute.table(60, 4), "y ~ (.)**2", model_prior=Generous()) for _ in "ab"
    )
    expected = counted.prior_inclusion, counted.inclusion_bayes_factor
    monkeypatch.setattr(counting, "MOST_WORK", 0)
    assert_allclose([summed.prior_inclusion, summed.inclusion_bayes_factor], expected)


@pytest.mark.parametrize("terms", ["(.)**2", "(.)**3"])
def test_estimated_counts_are_near_the_exact_ones(terms, monkeypatch):
    space = prepare(brute.table(200, 6), f"y ~ {terms}", Options()).problem.space
    exact = counting.log_counts_by_size(space)
    assert exact[2] == pytest.approx(np.log(comb(6, 2)))
    monkeypatch.setattr(counting, "MOST_WORK", 30)
    estimated = counting.log_counts_by_size(space)
    assert 0 < np.abs(estimated - exact).max() < 0.3


def test_under_heredity_the_size_keeps_its_law():
    every = mm.select(mm.load("warpbreaks"), "breaks ~ wool * tension").all_models()
    prior = every.probability / np.exp(every.log_bayes_factor)
    assert_allclose(
        prior / prior.sum(), every["size"].map({0: 1 / 4, 1: 1 / 8, 2: 1 / 4, 3: 1 / 4})
    )


def test_plain_effects_bring_few_false_interactions():
    fits = [
        mm.select(brute.table(60, 6, [0.6] * 6, rho=0, seed=seed), "y ~ (.)^2")
        for seed in range(25)
    ]
    assert not any(len(fit.highest.variables) == 21 for fit in fits)
    assert np.mean([sum(":" in name for name in fit.median.variables) for fit in fits]) < 1.2


def test_an_interaction_is_compared_with_its_main_effects():
    fit = mm.select(mm.load("warpbreaks"), "breaks ~ wool * tension")
    assert fit.inclusion_bayes_factor["wool:tension"] == pytest.approx(2.3658, abs=1e-4)


@pytest.mark.parametrize("scenario", [name for name in brute.SCENARIOS if "heredity" in name])
def test_inclusion_bayes_factors_compare_matched_models(scenario, route):
    data, options = brute.scenario(scenario)
    fit = mm.select(data, "y", **options)
    slow = brute.posterior_of(scenario)
    for name, factor in fit.inclusion_bayes_factor.items():
        needs = set(fit.needs.get(name, ()))
        matched = [
            model
            for model in slow.prior
            if needs <= set(model) and not any(name in fit.needs.get(j, ()) for j in model)
        ]
        sides = [[model for model in matched if (name in model) == side] for side in (True, False)]
        if all(sides):
            inside, outside = (
                sum(map(slow.probability.get, side)) / sum(map(slow.prior.get, side))
                for side in sides
            )
            assert factor == pytest.approx(inside / outside, rel=1e-6)
        else:
            assert np.isnan(factor)


def test_a_main_effect_means_the_same_with_and_without_its_interaction():
    data = brute.table(60, 2, [2, 1]).eval("y = y + 0.3 * x1 * x2")
    fit, moved = (mm.select(data.assign(x2=data.x2 + shift), "y ~ x1 * x2") for shift in (0, 50))
    table = moved.coefficient_table()
    assert_allclose(table.loc["x1"], fit.coefficient_table().loc["x1"], atol=1e-6)
    assert table.upper["x1"] - table.lower["x1"] < 1
    assert table.centre["x2"] == pytest.approx(data.x2.mean() + 50)
    assert moved.to_dict()["centres"] == moved.highest.centres == table.centre.dropna().to_dict()


def test_heredity_lets_auto_enumerate_many_terms():
    chains = {f"x{j + 1}": [f"x{j}"] for j in range(1, 40) if j % 8}
    fit = mm.select(brute.table(80, 40), "y", heredity=chains)
    assert (fit.method, fit.model_count) == ("enumerate", 9**5)
    assert fit.sizes.sum() == pytest.approx(1)


def test_keeping_a_term_keeps_what_it_needs_and_a_broken_model_has_no_probability():
    data = mixed_table(0)
    assert mm.select(data, formula="y ~ x1 * x2 + site", keep=["x2:x1"]).kept == (
        "x1",
        "x2",
        "x1:x2",
    )
    assert mm.select(data, formula="y ~ x1 * x2").model(["x1:x2"]).probability == 0


def test_inclusion_bayes_factors_are_ratios_of_evidence_however_large():
    data = brute.table(200, 3, [3, 0.2])
    fit = mm.select(data, "y", keep=["x3"], model_prior="bernoulli(0.2)")
    factor = {model: np.exp(fit.model(model).log_bayes_factor) for model in ["x1", "x2", ()]}
    both = np.exp(fit.model(["x1", "x2"]).log_bayes_factor)
    expected = (0.8 * factor["x1"] + 0.2 * both) / (0.8 * factor[()] + 0.2 * factor["x2"])
    assert expected > 1e50 and fit.inclusion_bayes_factor["x1"] == pytest.approx(expected)
    assert np.isnan(fit.inclusion_bayes_factor["x3"]) and fit.prior_inclusion["x3"] == 1


class OneOrTwo:
    def log_prior(self, size, p):
        return np.where((size == 1) | (size == 2), -1.0 * size, -np.inf)


def test_an_object_with_log_prior_serves_as_a_model_prior():
    data = brute.table(30, 5, [0.3])
    flat = mm.select(data, "y", model_prior="uniform").all_models()
    weights = flat.probability * np.exp(OneOrTwo().log_prior(flat["size"], 5))
    expected = (weights / weights.sum()).groupby(flat["size"]).sum()[:3]
    for method, tolerance in [("enumerate", 1e-12), ("sample", 0.02)]:
        fit = mm.select(data, "y", model_prior=OneOrTwo(), method=method, steps=30_000)
        assert_allclose(fit.sizes, expected, atol=tolerance)
        assert fit.model_prior == "OneOrTwo"
    best = mm.highest_model(data, "y", model_prior=OneOrTwo(), method="bound")
    assert best.variables == flat.variables[weights.idxmax()]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"heredity": {"x1": ["x2"], "x2": ["x1"]}}, "circle"),
        ({"heredity": {"x1": ["x9"]}}, "heredity: no column is named 'x9'"),
        ({"heredity": "strong"}, "heredity must be True, False or a mapping"),
        ({"model_prior": mm.Bernoulli(named={"x9": 0.5})}, "named: no column is named 'x9'"),
        ({"model_prior": mm.Uniform}, r"as in Uniform\(\)"),
    ],
)
def test_a_bad_model_space_is_named(options, message):
    with pytest.raises(mm.InputError, match=message):
        mm.select(brute.table(20, 3), "y", **options)
