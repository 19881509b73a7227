"""`median_model` and the proof of the HPM, as a user calls them."""

import json
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import brute
import numpy as np
import pytest
from numpy.testing import assert_allclose

import medianmodel as mm

POOR = {"restarts": 1, "steps": 1}
"""So that the tree, and not the annealing before it, has to find the optimum."""


def assert_holds(mpm, inclusion):
    assert (mpm.inclusion.lower <= np.asarray(inclusion) + 1e-12).all()
    assert (mpm.inclusion.upper >= np.asarray(inclusion) - 1e-12).all()


def awkward(kind, seed):
    """A problem too large for brute force, in which most of the models are skipped."""
    rng = np.random.default_rng(seed)
    data = brute.table(60, 16, [1, -1, 0.6, -0.6, 0.3], rho=0.7, seed=seed)
    options = {}
    if kind == "named probabilities":
        options["model_prior"] = mm.Bernoulli(0.2, named={"x3": 0.01, "x9": 0.99, "x10": 0.6})
    elif kind == "heredity":
        options["heredity"] = {"x1": ["x7", "x8"], "x8": ["x9"], "x12": ["x2"]}
    elif kind == "groups":
        for name in ("x6", "x7", "x8"):
            data[name] = rng.permutation(np.resize(list("abcd"), len(data)))
        data["y"] += 1.5 * (data.x6 == "a")
    elif kind == "kept and dependent":
        data["x6"] = data.x1 - data.x2
        data["x7"] = 2 * data.x8
        options["keep"] = ["x2", "x8"]
    elif kind == "nearly dependent":
        data["x6"] = data.x7 + data.x8 + 1e-5 * (data.y + 3 * rng.normal(size=len(data)))
    elif kind == "more columns than rows":
        data = data.head(14)
    elif kind == "max_size":
        options["max_size"] = 3
    elif kind == "weights":
        options["weights"] = rng.choice([0, 0.2, 1, 5], len(data))
    elif kind == "perfect fit":
        data["y"] = data.x1 - data.x2 + data.x3
    elif kind == "ties":
        data["x6"] = data.x1
        data["x7"] = -data.x2
    return data, options


KINDS = [
    "plain",
    "named probabilities",
    "heredity",
    "groups",
    "kept and dependent",
    "nearly dependent",
    "more columns than rows",
    "max_size",
    "weights",
    "perfect fit",
    "ties",
]


@pytest.mark.parametrize("prior", brute.PRIORS)
@pytest.mark.parametrize("kind", KINDS)
def test_both_proofs_agree_with_enumeration(kind, prior):
    seed = brute.PRIORS.index(prior)
    data, options = awkward(kind, seed)
    options = {"prior": prior, "model_prior": ["uniform", "beta-binomial"][seed % 2]} | options
    exact = mm.select(data, "y", method="enumerate", **options)
    best = mm.highest_model(data, "y", method="bound", **POOR, **options)
    assert best.proved
    assert best.variables == exact.highest.variables
    for tolerance in (0.2, 0.001):
        mpm = mm.median_model(data, "y", tolerance=tolerance, **options)
        assert_holds(mpm, exact.inclusion)
        assert mpm.width <= tolerance
        assert set(mpm.variables) ^ set(exact.median.variables) <= set(mpm.undecided)
        assert mpm.proved == (not mpm.undecided)


@pytest.mark.parametrize("scenario", brute.SCENARIOS[1::2])
def test_the_limits_hold_the_brute_force_answer(scenario):
    data, options = brute.scenario(scenario)
    mpm = mm.median_model(data, "y", tolerance=1e-4, **options)
    assert mpm.width <= 1e-4
    assert_holds(mpm, brute.posterior(data, **options).inclusion)


def test_a_formula_with_interactions_and_an_empty_cell():
    data = mm.load("warpbreaks").query("wool == 'A' or tension != 'L'")
    data = data.assign(x=np.random.default_rng(0).normal(size=len(data)))
    formula = "breaks ~ wool * tension * x"
    assert_holds(mm.median_model(data, formula=formula), mm.select(data, formula=formula).inclusion)


def test_the_result_is_the_fitted_median_model():
    data = mm.load("uscrime")
    exact = mm.select(data, "y", keep=["So"]).median
    mpm = mm.median_model(data, "y", keep=["So"])
    assert mpm.proved
    assert mpm.variables == exact.variables
    assert mpm.inclusion.loc["So"].to_dict() == {"lower": 1, "upper": 1}
    assert_allclose(mpm.coefficients, exact.coefficients)
    assert_allclose(mpm.predict(data), exact.predict(data))
    assert json.loads(json.dumps(mpm.to_dict()))["inclusion"]["So"]["lower"] == 1


def test_with_no_tolerance_it_stops_once_the_model_is_proved():
    data = brute.table(200, 22, [1, 1, 1])
    early = mm.median_model(data, "y", tolerance=None)
    late = mm.median_model(data, "y")
    assert early.proved
    assert early.variables == late.variables == mm.select(data, "y").median.variables
    assert early.nodes < late.nodes < 2**22 / 10


def test_a_spent_budget_leaves_wider_limits_that_are_still_true():
    data = brute.table(50, 18, [0.6, -0.6, 0.4])
    exact = mm.select(data, "y").inclusion
    widths = []
    for budget in (1, 100, 5000, 20_000):
        mpm = mm.median_model(data, "y", tolerance=1e-6, budget=budget)
        assert_holds(mpm, exact)
        assert mpm.nodes <= budget
        assert "budget ran out" in mpm.notes[0]
        widths.append(mpm.width)
    assert widths == sorted(widths, reverse=True)
    assert widths[0] == 1 > widths[-1]


def test_a_probability_of_exactly_one_half_ends_unproved():
    data = brute.table(100, 4, [10])
    data["x2"] = data.x1
    mpm = mm.median_model(data, "y", max_size=1, tolerance=None)
    assert not mpm.proved
    assert mpm.undecided == ("x1", "x2")
    assert "Rounding error" in " ".join(mpm.notes)
    assert "'x1', 'x2'" in mpm.notes[-1]


def test_every_executor_gives_the_same_bits():
    data = mm.load("fls").iloc[:, :31]

    def run(executor):
        mpm = mm.median_model(data, "y", prior="g", tolerance=0.2, executor=executor)
        best = mm.highest_model(data, "y", method="bound", executor=executor, **POOR)
        return mpm.to_dict(), best.to_dict(), best.nodes

    expected = run(None)
    assert expected[0]["nodes"] > 200_000  # enough for rounds of several jobs
    for pool in (ThreadPoolExecutor(1), ProcessPoolExecutor(1, get_context("spawn"))):
        with pool:
            assert run(pool) == expected


def test_with_everything_kept_there_is_one_model():
    mpm = mm.median_model(brute.table(20, 2), "y", keep=["x1", "x2"])
    assert (mpm.variables, mpm.proved, mpm.width) == (("x1", "x2"), True, 0)


@pytest.mark.parametrize(
    "options",
    [{"tolerance": 0}, {"tolerance": 1}, {"tolerance": "fine"}, {"budget": 0}, {"budget": 1.5}],
)
def test_bad_options_are_refused_by_name(options):
    with pytest.raises(mm.InputError, match=next(iter(options))):
        mm.median_model(mm.load("hald"), "y", **options)


def test_too_many_columns_are_refused():
    with pytest.raises(mm.InputError, match="up to 250 columns"):
        mm.median_model(brute.table(20, 251), "y")
