"""Signals, the spread and the recommended model, against brute force."""

import json
from itertools import combinations

import brute
import numpy as np
import pandas as pd
import pytest
from brute import blocks
from numpy.testing import assert_allclose
from scipy.linalg import orth

import medianmodel as mm
from medianmodel.selector.search import exact_posterior, posterior


def correlation(data, one, other, keep=(), weights=None):
    root = np.ones(len(data)) if weights is None else np.sqrt(weights)

    def columns(names):
        return (
            root[:, None] * pd.get_dummies(data[list(names)].assign(one=1), dtype=float).to_numpy()
        )

    base = orth(columns(keep), 1e-9)
    a, b = (orth(columns([*keep, name]), 1e-9) for name in (one, other))
    return np.linalg.norm(a.T @ b - a.T @ base @ base.T @ b, 2)


def assert_are_signals(fit, data, at_least_one, level=0.95, **options):
    signals = fit.signals(level)
    members = [name for group in signals.members for name in group]
    assert len(members) == len(set(members)) and not set(members) & set(fit.kept)
    assert set(fit.inclusion.index[fit.inclusion > level]) <= {*members, *fit.kept}
    for lead, group, probability, least in signals.itertuples(index=False):
        assert fit.inclusion[lead] == pytest.approx(fit.inclusion[list(group)].max())
        assert level <= probability == pytest.approx(at_least_one(group), abs=1e-8)
        pairs = combinations(group, 2)
        between = [correlation(data, *pair, fit.kept, options.get("weights")) for pair in pairs]
        assert 0.5 <= least == pytest.approx(min(between, default=1))
        if max(between, default=0) < 1 - 1e-12:
            assert all(at_least_one(set(group) - {name}) < level for name in group)
    return signals


def from_brute_force(slow):
    return lambda group: sum(x for model, x in slow.probability.items() if set(model) & set(group))


def assert_is_recommended(fit, slow):
    assert fit.spread == pytest.approx(slow.spread, rel=1e-6, abs=1e-12)
    median = fit.median.variables
    if slow.risk.get(median, np.inf) <= slow.spread:
        assert fit.recommended.variables == median
    else:
        rivals = sorted(slow.probability, key=slow.probability.get)[-100:]
        least = min(slow.risk.get(model, np.inf) for model in [*rivals, median])
        assert fit.recommended.risk == pytest.approx(least, rel=1e-6)
        assert fit.recommended.risk <= fit.spread / sum(map(slow.probability.get, rivals))


@pytest.mark.parametrize("scenario", brute.SCENARIOS)
def test_every_kind_of_problem(scenario, route):
    data, options = brute.scenario(scenario)
    fit = mm.select(data, "y", **options)
    slow = brute.posterior_of(scenario)
    for level in (0.95, 0.7):
        assert_are_signals(fit, data, from_brute_force(slow), level, **options)
    assert_is_recommended(fit, slow)


@pytest.mark.parametrize("seed", range(4))
def test_blocks_of_near_copies(seed, route):
    data = blocks(60, [4, 3], rho=0.995, others=1, seed=seed)
    fit, slow = mm.select(data, "y"), brute.posterior(data)
    signals = assert_are_signals(fit, data, from_brute_force(slow))
    assert sorted(int(lead[1:]) > 4 for lead in signals.lead) == [False, True]
    assert_is_recommended(fit, slow)
    missed = [group for group in signals.members if not set(group) & set(fit.median.variables)]
    assert list(map(set, fit.missed_groups)) == list(map(set, missed))
    assert_allclose(fit.predict(data, "recommended"), fit.recommended.predict(data))


def test_a_strong_neighbour_does_not_hide_a_missed_signal():
    data = blocks(100, [5], rho=0.999, others=6)
    data["x6"] = 0.8 * data.x1 + 0.6 * data.x6
    fit = mm.select(data.eval("y = y + x6"), "y")
    assert fit.median.variables == ("x6",) and len(fit.recommended.variables) > 1
    (group,) = fit.missed_groups
    assert set(group) <= {"x1", "x2", "x3", "x4", "x5"}
    assert fit.recommended.risk < fit.spread < fit.median.risk and "exceeds" in fit.reason


def test_correlated_noise_is_seldom_a_signal():
    false = 0
    for seed in range(20):
        data = blocks(60, [4], rho=0.95, others=4, slope=0, seed=seed).eval(
            "y = y + x5 + x6 + x7 + x8"
        )
        false += bool(mm.select(data, "y").missed_groups)
    assert false <= 2


def test_uncorrelated_predictors_keep_the_median_model():
    for seed in range(20):
        data = brute.table(30, 6, [0.5, 0.4, 0.3], seed=seed)
        data.iloc[:, :6] = np.linalg.qr((data - data.mean()).iloc[:, :6])[0]
        fit = mm.select(data, "y", prior="g")
        assert fit.recommended.variables == fit.median.variables and "It is the MPM" in fit.reason


def test_a_median_model_outside_the_limit_is_not_recommended():
    noise = np.random.default_rng(0).normal(size=(40, 4))
    basis = np.linalg.qr(noise - noise.mean(axis=0))[0]
    fit = mm.select(basis[:, :3], basis @ [3, 3, 3, 1], max_size=2)
    assert len(fit.recommended.variables) == 2 and "not an allowed model" in fit.reason


def test_a_certain_model_is_not_left_for_rounding(route):
    fit = mm.select(brute.table(2000, 4, [3, 3]), "y", max_size=2)
    assert fit.recommended.variables == ("x1", "x2") and 0 <= fit.spread < 1e-20


@pytest.mark.parametrize("method", ["enumerate", "sample"])
def test_exact_copies_stay_together(method):
    data = blocks(100, [1], others=1)
    data = data.assign(**{f"copy{j}": (-1) ** j * data.x1 for j in range(30)})
    fit = mm.select(data, "y", max_size=2, method=method, steps=5000)
    (members,) = fit.signals(0.8).members
    assert set(members) == set(data) - {"x2", "y"}


def test_a_factor_can_stand_in_for_a_number():
    data = brute.table(90, 2, [], rho=0).assign(site=list("abc") * 30)
    data["x1"] = (data.site == "a") + 0.1 * data.x1
    fit = mm.select(data.assign(y=data.y + 2 * (data.site == "a")), "y", model_prior="uniform")
    signals = assert_are_signals(fit, data, fit.joint_inclusion, 0.999)
    assert set(signals.members[0]) == {"x1", "site"}


@pytest.mark.parametrize("seed", range(3))
def test_a_sample_finds_the_signals_of_the_enumeration(seed):
    data = blocks(100, [6, 5], rho=0.99, others=5, seed=seed)
    exact, fit = (mm.select(data, "y", method=method) for method in ("enumerate", "sample"))
    signals = assert_are_signals(fit, data, fit.joint_inclusion)
    assert len(signals) == len(exact.signals()) == 2
    assert_allclose(
        signals.probability, list(map(exact.joint_inclusion, signals.members)), atol=0.01
    )
    assert fit.spread == pytest.approx(exact.spread, rel=0.05)
    assert exact.model(fit.recommended.variables).risk < 1.2 * exact.recommended.risk


@pytest.mark.parametrize("seed", range(3))
def test_a_long_enumeration_gathers_its_signals_on_the_way(seed, monkeypatch):
    data = blocks(100, [2, 3, 2, 4], rho=0.995, others=5, seed=seed)
    slow = mm.select(data, "y").all_models().set_index("variables")
    monkeypatch.setattr(exact_posterior, "WORTH_A_GUIDE", 0)
    monkeypatch.setattr(exact_posterior, "_GUIDE_SHARE", 1000)
    for further_pass in ["sum_events", "draw_models"]:
        monkeypatch.delattr(posterior, further_pass)
    signals = assert_are_signals(mm.select(data, "y"), data, from_brute_force(slow))
    assert len(signals) == 4 and signals.members.map(len).max() > 1


def test_the_summary_and_the_json_open_with_the_same_answer():
    fit = mm.select(blocks(200, [30, 20], rho=0.995, others=250), "y")
    lines = repr(fit).splitlines()
    assert lines[2] == f"Recommended model: {', '.join(fit.recommended.variables)}"
    assert len(lines) <= 50 and max(map(len, lines)) < 80
    listed = {line.split()[0] for line in lines if line} & set(fit.inclusion.index)
    assert not listed & set(fit.inclusion.index[fit.inclusion < 0.01])
    assert "cover only the models found" in " ".join(repr(fit).split())
    stored = json.loads(fit.to_json())
    assert stored["recommended"]["variables"] == list(fit.recommended.variables)
    assert [tuple(row["members"]) for row in stored["signals"]] == list(fit.signals().members)
    assert stored["spread"] == fit.spread


def test_no_signal_is_an_empty_table():
    fit = mm.select(brute.table(100, 3, []), "y")
    assert list(fit.signals()) == ["lead", "members", "probability", "least_correlation"]
    assert fit.signals().empty and "Recommended model: no predictor" in repr(fit)
    with pytest.raises(mm.InputError, match="level"):
        fit.signals(95)
