"""Predictors that matter only together, and peaks that no path of good models joins."""

import brute
import numpy as np
import pytest
from numpy.testing import assert_allclose

import medianmodel as mm
from medianmodel.selector.search import sampled_posterior
from medianmodel.selector.search.local import annealing


def together(n, p, size, seed=0, rho=0.0):
    """The last of `size` scattered predictors is the others' sum, less a trace of the signal."""
    data = brute.table(n, p, [], rho=rho, seed=seed)
    rng = np.random.default_rng(seed + 1000)
    signal = rng.normal(size=n)
    names = [f"x{j + 1}" for j in np.sort(rng.choice(p, size, replace=False))]
    data[names[-1]] = data[names[:-1]].sum(axis=1) - 0.05 * signal
    return data.assign(y=signal + 0.5 * data.y), names


@pytest.mark.parametrize("max_size", [None, 10])
@pytest.mark.parametrize(
    ("n", "p", "size", "rho"),
    [(200, 60, 5, 0), (200, 60, 9, 0.5), (100, 90, 4, 0), (120, 300, 3, 0.3), (200, 500, 6, 0)],
)
def test_predictors_that_matter_only_together_are_found(n, p, size, rho, max_size):
    data, names = together(n, p, size, seed=p + size, rho=rho)
    fit = mm.select(data, "y", max_size=max_size, steps=5000)
    assert fit.method == "sample" and fit.inclusion[names].min() > 0.995
    best = mm.highest_model(data, "y", max_size=max_size, restarts=3, steps=100)
    assert set(names) <= set(best.variables)


def test_the_first_run_starts_empty():
    data, _ = together(200, 60, 5)
    trace = mm.highest_model(data, "y", restarts=2, steps=5).trace
    assert trace["size"][trace.step == 1].tolist()[0] <= 1 < trace["size"].iloc[-1]


@pytest.fixture
def blinkered(monkeypatch):
    """A search that has neither its deterministic starts nor the proof."""
    monkeypatch.setattr(sampled_posterior, "starting_models", lambda *_: [()])
    monkeypatch.setattr(sampled_posterior, "_prove_cheaply", lambda *_: (False, []))


def test_a_model_that_the_sample_missed_is_an_error_and_can_be_a_start(blinkered):
    data, names = together(200, 60, 7)
    fit = mm.select(data, "y", max_size=10, steps=5000)
    assert fit.inclusion[names].max() < 0.1
    with pytest.raises(mm.InputError, match=r"the sample is wrong.*start"):
        fit.model(names)
    assert fit.model(names[:2]).probability < 0.01
    assert mm.select(data, "y", max_size=10, steps=5000, start=names).inclusion[names].min() > 0.99


def test_a_later_find_that_contradicts_the_sample_is_sampled_from(blinkered, monkeypatch):
    data, names = together(200, 60, 7)
    hidden = tuple(int(name[1:]) - 1 for name in names)
    anneal = sampled_posterior._Searcher.anneal

    def lucky(searcher, starts, first, work):
        return anneal(searcher, starts, first, work) + [hidden] * (first < annealing.HOT)

    monkeypatch.setattr(sampled_posterior._Searcher, "anneal", lucky)
    fit = mm.select(data, "y", max_size=10, steps=5000)
    assert fit.inclusion[names].min() > 0.99 and not any("wrong" in note for note in fit.notes)


@pytest.mark.parametrize("seed", range(3))
def test_two_rival_sets_are_weighed_against_each_other(seed):
    data = brute.table(150, 12, [], rho=0, seed=seed)
    signal = np.random.default_rng(seed + 10).normal(size=150)
    data["x3"] = data.x1 + data.x2 - 0.02 * signal
    data["x6"] = data.x4 + data.x5 - 0.02 * (signal + 0.02 * data.x12)
    data["y"] = signal + 0.5 * data.y
    exact = mm.select(data, "y", max_size=4)
    assert 0.1 < exact.inclusion["x1"] < 0.9
    fit = mm.select(data, "y", max_size=4, method="sample", steps=100_000)
    assert_allclose(fit.inclusion, exact.inclusion, atol=0.04)
    assert not any("disagree" in note for note in fit.notes)


def test_by_default_the_sampler_stops_when_it_is_precise():
    data = mm.load("uscrime")
    fit = mm.select(data, "y", method="sample")
    assert 0.001 < fit.inclusion_error.max() < 0.0025
    assert_allclose(fit.inclusion, mm.select(data, "y").inclusion, atol=0.01)
    assert fit.highest.proved and "The HPM is proved" in " ".join(repr(fit).split())
