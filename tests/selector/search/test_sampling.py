import pickle
from concurrent.futures import ThreadPoolExecutor

import brute
import numpy as np
import pytest
from numpy.testing import assert_allclose

import medianmodel as mm
from medianmodel.selector.options import Options
from medianmodel.selector.preparing import prepare
from medianmodel.selector.search.core.parallel import Workers
from medianmodel.selector.search.local import sampling
from medianmodel.selector.search.local.chain import Search, indicators
from medianmodel.selector.search.local.gram import make_gram


def sample(data, peaks, steps, seed, **options):
    problem = prepare(data, "y", Options(**options)).problem
    rng = np.random.default_rng(seed)
    return sampling.sample(Search(problem, make_gram(problem), rng, Workers()), peaks, steps)


@pytest.mark.parametrize("scenario", brute.SCENARIOS)
def test_sampling_agrees_with_enumeration(scenario):
    data, options = brute.scenario(scenario)
    exact = mm.select(data, "y", **options)
    fit = mm.select(data, "y", method="sample", steps=60_000, **options)
    assert (fit.method, exact.method) == ("sample", "enumerate") and not fit.median.proved
    assert (abs(fit.inclusion - exact.inclusion) <= 5 * fit.inclusion_error + 1e-4).all()
    assert fit.inclusion_error.max() < 0.01
    assert fit.highest.variables == exact.highest.variables
    assert fit.highest.probability == pytest.approx(exact.highest.probability, rel=0.05)
    assert exact.model(fit.optimal.variables).risk < 1.3 * exact.optimal.risk + 1e-4
    assert_allclose(fit.sizes, exact.sizes, atol=0.02)
    assert_allclose(fit.predict(data, interval=0.9), exact.predict(data, interval=0.9), atol=0.06)


@pytest.mark.parametrize("name", ["uscrime", "blocks"])
def test_the_errors_are_calibrated_over_seeds(name):
    data = mm.load(name) if name == "uscrime" else brute.blocks(100, [8, 6, 4], 0.99, slope=0.4)
    exact = mm.select(data, "y").inclusion.to_numpy()
    runs = [sample(data, [()], 20_000, seed).estimate for seed in range(40)]
    z = np.array([(run.inclusion - exact) / run.error for run in runs])
    assert 0.85 < np.sqrt((z**2).mean()) < 1.2


@pytest.mark.parametrize("features", ["heredity+group", "named+limit+group", "dependent+limit"])
def test_flips_scans_and_jumps_keep_the_posterior_and_both_estimates_are_right(features):
    scenario = next(name for name in brute.SCENARIOS if name.endswith(f"/{features}"))
    data, options = brute.scenario(scenario)
    slow = brute.posterior_of(scenario)
    problem = prepare(data, "y", Options(**options)).problem
    gram = make_gram(problem)
    sides = [([2], [3]), ([3, 4], []), ([0, 4], [1])]
    jumps = np.array([indicators(problem, a) - indicators(problem, b) for a, b in sides])
    rng = np.random.default_rng(0)
    batch_of = np.arange(80_000) // 10_000
    runs = [sampling.run_stretch(problem, gram, jumps, batch_of, 99, ((), rng)) for _ in range(8)]
    for sums in np.moveaxis([tally.sums for _, tally in runs], 2, 0):
        inclusion, error, _ = sampling.ratio_estimate(sums)
        assert (abs(inclusion - slow.inclusion) <= 4.5 * error + 1e-6).all()
        assert error.max() < 0.003


@pytest.mark.parametrize("features", ["heredity+group", "named+limit+group", "dependent+limit"])
def test_each_model_is_drawn_in_proportion_to_its_probability(features):
    scenario = next(name for name in brute.SCENARIOS if name.endswith(f"/{features}"))
    data, options = brute.scenario(scenario)
    slow = brute.posterior_of(scenario)
    draws = sample(data, [(4,), ()], 300_000, 0, **options).draws
    for model, weight in zip(*draws.merged(), strict=True):
        names = tuple(f"x{j + 1}" for j in sorted(model[model >= 0]))
        assert weight == pytest.approx(slow.probability[names], abs=0.012)


def test_the_burn_in_forgets_an_improbable_start():
    data = brute.table(1000, 20, [1, 1], rho=0)
    exact = mm.select(data, "y")
    assert exact.sizes[10:].sum() < 1e-6
    estimate, draws, _ = sample(data, [tuple(range(20))], 16_000, 0)
    assert draws.merged().sizes(20)[10:].sum() == 0
    assert_allclose(estimate.inclusion, exact.inclusion, atol=0.002)


def test_a_block_of_near_copies_is_crossed_at_once():
    data = brute.blocks(200, [40], rho=0.999, others=100)
    exact = mm.select(data, "y", max_size=3)
    fit = mm.select(data, "y", max_size=3, method="sample", steps=5000)
    assert_allclose(fit.inclusion, exact.inclusion, atol=0.003)


def test_chains_that_are_stuck_apart_are_seen_to_disagree():
    data = brute.table(300, 4, rho=0)
    data["x2"], data["x4"] = data.x1 + 0.01 * data.y, data.x3 + 0.01 * data.y
    data["y"] += 0.01 * brute.table(300, 2, seed=1).y
    # Each chain falls into one pair or the other, and with this limit no model bridges the two.
    run = sample(data, [(0,), (2,)], 5000, 0, max_size=2).estimate
    assert run.disagree.all() and run.error.min() > 0.1


def test_a_table_too_wide_to_store_its_products_is_sampled_rightly():
    data = brute.table(24, 6000, [0, 0, 3], rho=0)
    data["x2"] = data.x1 + 0.01 * (data.y - 3 * data.x3)  # a pair that matters only together
    data["y"] += 0.1 * brute.table(24, 2, [], seed=1).y
    assert not make_gram(prepare(data, "y", Options()).problem).complete
    fit = mm.select(data, "y", method="sample", max_size=3, steps=2000)
    assert fit.highest.variables == ("x1", "x2", "x3")
    exact = mm.select(data.iloc[:, 2:], "y", max_size=1, keep=["x3"], method="enumerate")
    fit = mm.select(data.iloc[:, 2:], "y", max_size=1, keep=["x3"], method="sample", steps=2000)
    assert_allclose(fit.inclusion, exact.inclusion, atol=1e-3)


class Cluster(ThreadPoolExecutor):
    """Delivers each job as some clusters do, with read-only arrays."""

    def submit(self, *job):
        buffers = []
        pickled = pickle.dumps(job, protocol=5, buffer_callback=buffers.append)
        return super().submit(*pickle.loads(pickled, buffers=map(bytes, buffers)))


def test_a_sample_depends_on_its_seed_alone(monkeypatch):
    data = brute.blocks(60, [20, 20], others=260)
    fit = mm.select(data, "y", steps=3000)
    with Cluster(3) as executor:
        assert mm.select(data, "y", steps=3000, executor=executor).to_json() == fit.to_json()
    assert mm.select(data, "y", steps=3000, seed=1).to_json() != fit.to_json()
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert mm.select(data, "y", steps=3000).to_json() == fit.to_json()


def test_a_proof_that_runs_out_is_not_claimed():
    assert not mm.select(brute.table(30, 100, [1] * 10), "y", steps=2000).highest.proved


def test_a_wide_table_says_that_its_errors_cover_only_the_models_found():
    rng = np.random.default_rng(2)
    X = rng.normal(size=(50, 500))
    fit = mm.select(X, X[:, :12] @ rng.choice([-1, 1], 12) + 0.3 * rng.normal(size=50), steps=2000)
    text = " ".join(repr(fit).split())
    assert "cover only the models found" in text and "median_model" not in text
    assert "models found:" not in repr(mm.select(X[:, :40], X[:, 40], steps=2000))


def test_a_predictor_too_near_a_half_is_named():
    data = brute.table(50, 6, [2, 0.3])
    odds = mm.select(data, "y", model_prior="uniform").inclusion_bayes_factor["x2"]
    even = mm.Bernoulli(named={"x2": 1 / (1 + odds)})
    notes = mm.select(data, "y", method="sample", model_prior=even, steps=2000).notes
    assert any("Too near 1/2" in note and "x2" in note and "x1" not in note for note in notes)


def test_a_wide_table_does_not_drift_to_saturated_models():
    fit = mm.select(brute.table(30, 100, [2, 2]), "y", steps=20_000)
    assert fit.median.variables == ("x1", "x2") and fit.sizes[fit.max_size - 2 :].sum() < 0.05
