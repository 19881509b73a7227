import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import brute
import numpy as np
import pytest
from distributed import Client
from numpy.testing import assert_allclose

import medianmodel as mm
from medianmodel.studies.simulation import simulate

CASES = [
    pytest.param(path.stem, case, id=f"{path.stem}-{case['prior']}-{case['model_prior']}")
    for path in sorted((Path(__file__).parents[2] / "reference").glob("*.json"))
    for case in json.loads(path.read_text(encoding="utf-8"))
]


def assert_holds(found, expected, tolerance):
    """Everything in `expected` is in `found`, the numbers to a relative tolerance."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_holds(found[key], value, tolerance)
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=tolerance)
    else:
        assert found == expected


@pytest.mark.parametrize(("name", "case"), CASES)
def test_the_reference_results_and_the_r_packages(name, case):
    found = mm.select(mm.load(name), "y", prior=case["prior"], model_prior=case["model_prior"])
    expected = {key: case[key] for key in case.keys() - {"peer", "prior", "model_prior"}}
    fixed = case["prior"] in ("g", "bic", "empirical-bayes")
    assert_holds(json.loads(found.to_json()), expected, 1e-8 if fixed else 1e-6)
    for predictor, value in case.get("peer", {}).get("inclusion", {}).items():
        assert found.inclusion[predictor] == pytest.approx(value, abs=1e-5)


@pytest.mark.parametrize("scenario", brute.SCENARIOS)
def test_one_fit_for_each_model_agrees(scenario, route):
    data, options = brute.scenario(scenario)
    fit = mm.select(data, "y", **options)
    slow = brute.posterior_of(scenario)
    assert_allclose(fit.inclusion, slow.inclusion, atol=1e-8)
    assert_allclose(fit.prior_inclusion, slow.prior_inclusion, atol=1e-12)
    assert_allclose(fit.sizes, slow.sizes, atol=1e-8)
    assert fit.model_count == len(slow.probability)
    for how, holds in [("any", any), ("all", all)]:
        for group in [["x1", "x2"], ["x3", "x5"]]:
            joint = sum(x for m, x in slow.probability.items() if holds(j in m for j in group))
            assert fit.joint_inclusion(group, how=how) == pytest.approx(joint, abs=1e-8)
    assert_allclose(fit.predict(data), slow.fit, atol=1e-7)
    every = fit.all_models()
    assert sorted(every.variables) == sorted(slow.probability)
    assert_allclose(every.probability, [slow.probability[m] for m in every.variables], atol=1e-8)
    assert_allclose(every.risk, [slow.risk[m] for m in every.variables], atol=1e-8)
    assert slow.score[fit.highest.variables] == pytest.approx(max(slow.score.values()))
    assert slow.risk[fit.optimal.variables] == pytest.approx(min(slow.risk.values()))
    assert list(fit.median.variables) == list(fit.inclusion.index[np.array(slow.inclusion) >= 0.5])
    if not any("dependent" in note for note in fit.notes):
        found = fit.coefficients.filter(regex=r"^x\d$", axis=0)
        assert_allclose(found, slow.coefficients.reindex(found.index, fill_value=0), atol=1e-7)


@pytest.mark.parametrize("max_size", [None, 5])
@pytest.mark.parametrize("prior", ["g", "empirical-bayes", "robust"])
def test_the_sums_and_the_pruned_search_agree_with_the_list_of_models(prior, max_size):
    data = brute.table(40, 15, [0.4] * 6, rho=0.8)
    data["x15"] = data.x1 + data.x2
    fit = mm.select(data, "y", prior=prior, max_size=max_size)
    every = fit.all_models()
    assert every.probability.sum() == pytest.approx(1)
    inclusion = every.explode("variables").groupby("variables").probability.sum()
    assert_allclose(fit.inclusion, inclusion[fit.inclusion.index], atol=1e-9)
    assert fit.optimal.risk == pytest.approx(every.risk.min())
    assert_allclose(fit.top(100).probability, every.probability[:100])


@pytest.mark.parametrize("prior", ["g", "zellner-siow"])
def test_order_scale_and_shift_change_nothing(prior):
    data, rng = brute.table(60, 16, [0.5] * 5), np.random.default_rng(1)
    scale = 10.0 ** rng.integers(-4, 5, 17) * rng.choice([-1, 1], 17)
    moved = ((data + 100 * rng.normal(size=17)) * scale).sample(frac=1, axis=1, random_state=0)
    one, other = (mm.select(table, "y", prior=prior) for table in (data, moved))
    assert_allclose(other.inclusion[one.inclusion.index], one.inclusion, atol=1e-9)
    for rule in ("median", "highest", "optimal"):
        assert set(getattr(one, rule).variables) == set(getattr(other, rule).variables)
    sds = other.coefficients.sd[one.inclusion.index] * abs(scale[:-1] / scale[-1])
    assert_allclose(sds, one.coefficients.sd[1:])


def test_any_executor_gives_the_same_bits():
    """In a fresh clone this also holds newly compiled code against the workers' cached copy."""
    data = brute.table(60, 24)

    def results(executor):
        exact = mm.select(data, "y", executor=executor).to_dict()
        sampled = mm.select(mm.load("hald"), "y", method="sample", steps=1000, executor=executor)
        tables = simulate(20, executor=executor)
        return exact, sampled.to_dict(), [table.to_csv() for table in tables.values()]

    expected = results(None)
    with ThreadPoolExecutor(1) as one:
        assert results(one) == expected
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client:
        assert results(client.get_executor()) == expected


def test_an_interruption_abandons_the_remaining_pieces():
    class Interrupted(ThreadPoolExecutor):
        submitted = 0

        def submit(self, work, job):
            self.submitted += 1
            return super().submit(work if self.submitted > 1 else interrupt, job)

    def interrupt(_):
        raise KeyboardInterrupt

    with Interrupted(1) as pool, pytest.raises(KeyboardInterrupt):
        mm.select(brute.table(60, 39), "y", method="enumerate", executor=pool)
    assert pool.submitted < 200


def test_auto_looks_at_the_size_of_the_problem():
    data = brute.table(80, 45)
    assert mm.select(data, "y", max_size=3).method == "enumerate"
    assert mm.select(data, "y", steps=1000).method == "sample"
