import brute
import numpy as np
import pytest
from numpy.testing import assert_allclose

import medianmodel as mm

POOR = {"restarts": 1, "steps": 1}
"""So that the bound, and not the annealing before it, has to find the optimum."""


@pytest.mark.parametrize("scenario", brute.SCENARIOS)
def test_each_search_finds_what_enumeration_does(scenario):
    data, options = brute.scenario(scenario)
    exact = mm.select(data, "y", **options).highest
    annealed = mm.highest_model(data, "y", **options)
    bounded = mm.highest_model(data, "y", method="bound", **POOR, **options)
    assert annealed.variables == bounded.variables == exact.variables
    assert bounded.proved and not annealed.proved
    assert_allclose(bounded.coefficients, exact.coefficients)


@pytest.mark.parametrize("seed", range(21))
def test_the_bound_never_cuts_the_optimum(seed):
    data = brute.table(25 + seed, 18, [0.5, -0.5] * 4, rho=0.85, seed=seed)
    options = {"prior": brute.PRIORS[seed % 7], "model_prior": list(brute.MODEL_PRIORS)[seed % 3]}
    found = mm.highest_model(data, "y", method="bound", **POOR, **options)
    assert found.proved and found.variables == mm.select(data, "y", **options).highest.variables


@pytest.mark.parametrize("scenario", brute.SCENARIOS[::2])
def test_the_updates_score_each_model_visited_as_a_refit_does(scenario):
    data, options = brute.scenario(scenario)
    score = brute.posterior(data, **options).score
    inside = set(min(score, key=len))
    run = mm.highest_model(data, "y", restarts=1, schedule=[50.0] * 300, **options)
    for step in run.trace.itertuples():
        if step.accepted:
            inside = (inside - {step.drop}) | {step.add}
        assert step.log_posterior == pytest.approx(score[tuple(n for n in data if n in inside)])
    assert run.log_posterior == pytest.approx(run.trace.best.max())


@pytest.mark.parametrize("method", ["anneal", "bound"])
@pytest.mark.parametrize(
    ("model_prior", "size", "log_factor"),
    [("uniform", 20, 49.751580), ("beta-binomial", 10, 46.609446)],  # from the R package leaps 3.1
)
def test_the_known_optima_of_the_growth_data(method, model_prior, size, log_factor):
    found = mm.highest_model(mm.load("fls"), "y", method=method, prior="g", model_prior=model_prior)
    assert len(found.variables) == size
    assert found.log_bayes_factor == pytest.approx(log_factor, abs=1e-6)


def test_a_spent_budget_leaves_a_gap_that_covers_the_optimum():
    best = mm.highest_model(mm.load("fls"), "y", method="bound")
    found = mm.highest_model(mm.load("fls"), "y", method="bound", budget=20, **POOR)
    assert not found.proved and found.nodes == 20 and "not proved" in found.notes[-1]
    assert found.log_posterior + found.gap >= best.log_posterior


def test_the_published_settings_and_the_seed():
    published = {"restarts": 1, "temperature": 1, "factor": 0.9, "steps": 200}
    traces = [mm.highest_model(mm.load("fls"), "y", seed=s, **published).trace for s in (1, 1, 2)]
    assert_allclose(traces[0].temperature, 0.9 ** np.arange(200))
    assert traces[0]["size"][0] <= 1
    assert traces[0].equals(traces[1]) and not traces[0].equals(traces[2])


def test_without_swaps_no_move_both_drops_and_adds():
    for swaps in (True, False):
        trace = mm.highest_model(mm.load("uscrime"), "y", swaps=swaps, restarts=1).trace
        assert (trace["drop"].notna() & trace["add"].notna()).any() == swaps


def test_far_more_predictors_than_rows():
    found = mm.highest_model(brute.table(60, 1000, [2] * 4), "y", restarts=2, steps=100)
    assert found.variables == ("x1", "x2", "x3", "x4")


def test_an_easy_proof_needs_one_short_run_and_a_harder_one_gets_four():
    easy = mm.highest_model(mm.load("uscrime"), "y", method="bound")
    harder = mm.highest_model(mm.load("fls"), "y", method="bound", prior="g")
    assert easy.proved and harder.proved
    assert (easy.trace.restart.max(), harder.trace.restart.max()) == (1, 4)


def test_select_proves_the_highest_model_of_a_sample_when_that_is_cheap():
    fit = mm.select(mm.load("fls"), "y", prior="g", method="sample", steps=2000)
    assert fit.highest.proved
    assert fit.highest.log_bayes_factor == pytest.approx(46.609446, abs=1e-6)


@pytest.mark.parametrize("temperature", [0.3, 3.0])
def test_a_worse_proposal_is_accepted_as_often_as_the_temperature_says(temperature):
    data = brute.table(30, 5, [0.4, 0.3])
    score = brute.posterior(data).score
    trace = mm.highest_model(data, "y", restarts=1, schedule=[temperature] * 3000).trace
    inside, chances = set(), []
    for step in trace.itertuples():
        proposal = (inside - {step.drop}) | {step.add}
        here, there = (score[tuple(n for n in data if n in model)] for model in (inside, proposal))
        chances.append(min(1, np.exp((there - here) / temperature)))
        inside = proposal if step.accepted else inside
    assert trace.accepted.mean() == pytest.approx(np.mean(chances), abs=0.02)
