"""Predictors that matter only together, and peaks that no path of good models joins."""

import brute
import numpy as np
import pytest
from numpy.testing import assert_allclose

import medianmodel as mm
from medianmodel.selector.options import Options
from medianmodel.selector.preparing import prepare
from medianmodel.selector.search.core.parallel import Workers
from medianmodel.selector.search.exact.planning import plan_enumeration
from medianmodel.selector.search.local.chain import Search
from medianmodel.selector.search.local.gram import make_gram
from medianmodel.selector.search.sampled_posterior import sample_from


def together(n, p, size, seed=0, rho=0.0):
    """The last of `size` scattered predictors is the others' sum, less a trace of the cause."""
    data = brute.table(n, p, [], rho=rho, seed=seed)
    rng = np.random.default_rng(seed + 1000)
    cause = rng.normal(size=n)
    names = [f"x{j + 1}" for j in np.sort(rng.choice(p, size, replace=False))]
    data[names[-1]] = data[names[:-1]].sum(axis=1) - 0.05 * cause
    return data.assign(y=cause + 0.5 * data.y), names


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


def test_a_model_that_the_sample_missed_is_an_error_and_can_be_a_start():
    data, names = together(300, 1010, 20)  # too large a set, in too wide a table, to be found
    fit = mm.select(data, "y", steps=3000)
    assert fit.inclusion[names].max() < 0.1
    with pytest.raises(mm.InputError, match=r"the sample is wrong.*start"):
        fit.model(names)
    assert fit.model(names[:2]).probability < 0.01
    assert mm.select(data, "y", steps=3000, start=names).inclusion[names].min() > 0.99


def test_a_later_find_that_contradicts_the_sample_is_sampled_from():
    problem = prepare(brute.table(300, 40, [1] * 15, rho=0), "y", Options()).problem
    search = Search(problem, make_gram(problem), np.random.default_rng(0), Workers())
    # From the empty model, 64 steps cannot bring in all the effects. The climb after them does.
    found = sample_from(search, plan_enumeration(problem), [()], steps=64)
    assert found.inclusion[:15].min() > 0.99 and not found.sample.contradicted


def test_by_default_the_sampler_stops_when_it_is_precise():
    data = mm.load("uscrime")
    fit = mm.select(data, "y", method="sample")
    assert 0.001 < fit.inclusion_error.max() < 0.0025
    assert_allclose(fit.inclusion, mm.select(data, "y").inclusion, atol=0.01)
    assert fit.highest.proved
