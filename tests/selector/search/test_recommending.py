"""The spread and the recommended model, against brute force."""

from itertools import product

import brute
import numpy as np
import pandas as pd
import pytest
from brute import blocks
from numpy.testing import assert_allclose

import medianmodel as mm
from medianmodel.selector.options import Options
from medianmodel.selector.preparing import prepare
from medianmodel.selector.search.core.parallel import Workers
from medianmodel.selector.search.exact.planning import plan_enumeration
from medianmodel.selector.search.exact_posterior import by_enumeration
from medianmodel.selector.search.recommending import recommend


def by_the_rule(fit, data, risk, probability, log_factor, spread, weights=None):
    """The rule as the book states it, from every model's numbers."""
    model = fit.median.variables
    if not risk.get(model, np.inf) <= spread * (1 + 1e-6):
        rivals = [*sorted(probability, key=probability.get)[-100:], model]
        model = min(rivals, key=lambda rival: risk.get(rival, np.inf))
    most_risk = max(risk[model], spread) * (1 + 1e-6)
    while True:
        free = [name for name in model if name not in fit.kept]
        smaller = [
            tuple(name for name in model if name != one)
            for one in free
            if any(
                brute.correlation(data, one, other, fit.kept, weights) >= 0.9
                for other in free
                if other != one
            )
        ]
        smaller = [m for m in smaller if m in risk and risk[m] <= most_risk]
        smaller = [m for m in smaller if log_factor[m] >= log_factor[model] - 1e-7]
        if not smaller:
            return model
        model = min(smaller, key=risk.get)


def from_the_listing(fit, data):
    models = fit.all_models().set_index("variables")
    numbers = (models[name].to_dict() for name in ["risk", "probability", "log_bayes_factor"])
    return by_the_rule(fit, data, *numbers, models.probability @ models.risk)


@pytest.mark.parametrize("scenario", brute.SCENARIOS)
def test_every_kind_of_problem(scenario, route):
    data, options = brute.scenario(scenario)
    fit = mm.select(data, "y", **options)
    slow = brute.posterior_of(scenario)
    assert fit.spread == pytest.approx(slow.spread, rel=1e-6, abs=1e-12)
    factors = {model: slow.score[model] - np.log(slow.prior[model]) for model in slow.score}
    numbers = (slow.risk, slow.probability, factors, slow.spread)
    expected = by_the_rule(fit, data, *numbers, options.get("weights"))
    assert fit.recommended.risk == pytest.approx(slow.risk[expected], rel=1e-6, abs=1e-12)
    assert_allclose(fit.predict(data, "recommended"), fit.recommended.predict(data))


def test_correlated_designs_on_both_sides_of_every_test():
    ratios = []
    reasons = []
    for seed, slope in product(range(18), [0.5, 1]):
        data = blocks(40, [4, 2], [0.8, 0.93, 0.99][seed % 3], others=1, slope=slope, seed=seed)
        data["y"] += seed % 2 * (slope - 0.5) * data.x2
        fit = mm.select(data, "y")
        assert fit.recommended.variables == from_the_listing(fit, data)
        ratios.append(fit.median.risk / fit.spread)
        reasons.append(fit.reason)
        assert ("passes the test" in fit.reason) == (ratios[-1] <= 1)
    assert any(1 < ratio < 1.4 for ratio in ratios) and any(0.7 < ratio < 1 for ratio in ratios)
    assert sum("near-copy" in reason for reason in reasons) > 5


def test_crime_loses_the_second_measure_of_police_spending():
    fit = mm.select(mm.load("uscrime"), "y")
    assert set(fit.median.variables) ^ set(fit.recommended.variables) == {"Po2"}


@pytest.mark.parametrize("method", ["enumerate", "sample"])
@pytest.mark.parametrize("name", ["hald", "diabetes", "uscrime"])
def test_a_duplicated_column_never_appears_twice(name, method):
    data = mm.load(name)
    strongest = mm.select(data, "y").inclusion.idxmax()
    fit = mm.select(data.assign(copy=-3 * data[strongest]), "y", method=method, steps=20_000)
    assert {strongest, "copy"} <= set(fit.median.variables)
    assert {strongest, "copy"} & set(fit.recommended.variables) == {strongest}


def test_a_pair_that_matters_only_as_a_contrast_stays_together():
    data = brute.table(100, 4, [5, -5], rho=0.97)
    assert {"x1", "x2"} <= set(mm.select(data, "y").recommended.variables)


def test_a_near_copy_stays_if_the_model_would_predict_worse_without_it():
    fit = mm.select(brute.table(100, 2, [1, -0.3], rho=0.95), "y", model_prior="bernoulli(0.999)")
    assert fit.model(["x1"]).log_bayes_factor > fit.median.log_bayes_factor
    assert fit.recommended.variables == ("x1", "x2")


def test_a_copy_goes_even_if_no_probable_model_is_within_the_spread():
    problem = prepare(mm.load("hald").eval("copy = x1"), "y", Options()).problem
    found = by_enumeration(problem, plan_enumeration(problem), Workers())
    rule = recommend(found._replace(spread=0.0, best=[found.median]))
    assert not rule.median_passes and rule.removed == {4: 0}


def test_a_near_copy_that_an_interaction_needs_stays():
    data = brute.table(200, 2, [1, 1], rho=0).eval("copy = x1").eval("y = y + x1 * x2")
    fit = mm.select(data, "y ~ x1 + copy * x2")
    assert fit.recommended.variables == ("copy", "x2", "copy:x2")


def test_uncorrelated_predictors_keep_the_median_model():
    for seed in range(20):
        data = brute.table(30, 6, [0.5, 0.4, 0.3], seed=seed)
        data.iloc[:, :6] = np.linalg.qr((data - data.mean()).iloc[:, :6])[0]
        fit = mm.select(data, "y", prior="g")
        assert fit.recommended.variables == fit.median.variables and "keeps it" in fit.reason


def test_a_split_vote_leaves_the_median_model():
    fit = mm.select(blocks(100, [5], rho=0.999, others=6), "y")
    assert fit.median.variables == () and len(fit.recommended.variables) == 1
    assert fit.recommended.risk < fit.spread < fit.median.risk and "leaves the MPM" in fit.reason


def test_a_median_model_outside_the_limit_is_not_recommended():
    noise = np.random.default_rng(0).normal(size=(40, 4))
    basis = np.linalg.qr(noise - noise.mean(axis=0))[0]
    fit = mm.select(basis[:, :3], basis @ [3, 3, 3, 1], max_size=2)
    assert len(fit.recommended.variables) == 2 and "not an allowed model" in fit.reason


def test_a_certain_model_is_not_left_for_rounding(route):
    fit = mm.select(brute.table(2000, 4, [3, 3]), "y", max_size=2)
    assert fit.recommended.variables == ("x1", "x2") and 0 <= fit.spread < 1e-20


@pytest.mark.parametrize("seed", range(3))
def test_a_sample_recommends_about_as_well_as_the_enumeration(seed):
    data = blocks(100, [6, 5], rho=0.99, others=5, seed=seed)
    exact, fit = (mm.select(data, "y", method=method) for method in ("enumerate", "sample"))
    assert fit.spread == pytest.approx(exact.spread, rel=0.05)
    assert exact.model(fit.recommended.variables).risk < 1.2 * exact.recommended.risk
    assert fit.optimal.risk <= min(fit.recommended.risk, fit.highest.risk, fit.median.risk)


def test_the_comparison_has_each_model_s_own_numbers():
    fit = mm.select(mm.load("uscrime").rename(columns={"Po1": "risk"}), "y", keep=["So"])
    compared = fit.compare()
    assert list(compared) == ["recommended", "median", "highest", "optimal"]
    for label, column in compared.items():
        model = getattr(fit, label)
        measures = [model.probability, model.log_bayes_factor, model.r_squared, model.risk]
        assert list(column[:5]) == [len(model.variables) - 1, *measures]
        means = model.coefficients["mean"].rename(label)
        pd.testing.assert_series_equal(column[5:].dropna(), means)
    assert compared.index.is_unique
