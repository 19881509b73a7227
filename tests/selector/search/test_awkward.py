"""Kinds of input that have broken other packages for Bayesian selection."""

import pickle

import brute
import matplotlib.pyplot as plt
import numpy as np
import pytest
from brute import PRIORS, table
from numpy.testing import assert_allclose

import medianmodel as mm

pytestmark = pytest.mark.usefixtures("route")

METHODS = ["enumerate", "sample"]
SEARCHES = ["anneal", "bound"]
RULES = ["median", "highest", "optimal"]


def select(data, **options):
    return mm.select(data, "y", **{"model_prior": "uniform", "steps": 30_000} | options)


def highest(data, **options):
    return mm.highest_model(data, "y", **{"model_prior": "uniform"} | options)


def noted(result, *words):
    return any(all(word in note for word in words) for note in result.notes)


def assert_finite(fit, data):
    fit.to_json()  # refuses NaN and infinity
    assert np.isfinite(fit.top(5).drop(columns="variables")).all(axis=None)
    assert np.isfinite(fit.predict(data[:3], interval=0.95)).all(axis=None)
    assert "nan" not in repr(fit)


@pytest.mark.parametrize("prior", PRIORS)
def test_huge_bayes_factors(prior):
    data = table(2000, 5, [3, 0.2])
    for method in METHODS:
        fit = select(data, prior=prior, method=method)
        assert fit.highest.log_bayes_factor > 2000
        assert_finite(fit, data)
    for method in SEARCHES:
        assert highest(data, prior=prior, method=method).variables == fit.highest.variables


def test_huge_bayes_factors_can_be_drawn():
    fit = select(table(2000, 5, [3, 0.2]))
    for kind in ["inclusion", "models", "sizes", "coefficients", "risk"]:
        ax = fit.plot(kind)
        assert np.isfinite(ax.dataLim.get_points()).all()
    plt.close("all")


def test_extreme_scales():
    data = table(50, 6)
    moved = data.assign(x1=data.x1 * 1e-6, x2=data.x2 * 1e9, y=data.y + 1e8)
    assert_allclose(select(moved).inclusion, select(data).inclusion, atol=1e-6)


@pytest.mark.parametrize("noise", [0, 1e-9])
def test_a_sum_of_two_columns(noise):
    data = table(50, 7)
    exact = data.assign(x3=data.x1 + data.x2)
    data = exact.assign(x3=exact.x3 + noise * data.x3)
    slow = brute.posterior(exact, model_prior="uniform")
    assert_allclose(select(data).inclusion, slow.inclusion, atol=1e-6)
    for method in METHODS:
        assert_finite(select(data, method=method), data)
    results = [select(data, method=m) for m in METHODS] + [highest(data, method="bound")]
    assert all(noted(r, "x1", "x2", "x3", "1e-07", "not identified") for r in results)


def test_raw_powers_far_from_zero():
    data, t = table(60, 6), np.linspace(95, 105, 60)
    data = data.assign(x1=t, x2=t**2, x3=t**3, x4=t**4, y=np.sin(t / 2) + 0.1 * data.y)
    fit, slow = select(data), brute.posterior(data, model_prior="uniform")
    assert_allclose(fit.inclusion, slow.inclusion, atol=1e-6)
    assert not noted(fit, "dependent")
    assert highest(data, method="bound").variables == max(slow.score, key=slow.score.get)


@pytest.mark.parametrize("k", [2, 3, 8])
def test_exact_copies(k):
    data = table(80, 1, [3])
    data = data.assign(**{f"x{j + 1}": data.x1 for j in range(k)})
    fit = select(data)
    assert_allclose(fit.inclusion, 2 ** (k - 1) / (2**k - 1))
    assert fit.highest.variables == ("x1",) and noted(fit, "tie")
    for method in SEARCHES:
        found = highest(data, method=method)
        assert found.variables == ("x1",) and noted(found, "tie")


@pytest.mark.parametrize("method", METHODS)
def test_noisy_copies(method):
    noise = table(100, 6, [], rho=0)
    data = noise.assign(**{f"x{j}": noise.x6 + 0.01 * noise[f"x{j}"] for j in range(1, 6)})
    fit = select(data.assign(y=noise.y + noise.x6).drop(columns="x6"), method=method)
    assert fit.median.variables == ()
    assert fit.missed_groups == {("x1", "x2", "x3", "x4", "x5"): pytest.approx(1)}
    assert f"{fit.median.risk:.3g}" in fit.reason and len(fit.recommended.variables) == 1
    assert "cannot settle which matters" in " ".join(repr(fit).split())


@pytest.mark.parametrize("model_prior", ["uniform", "beta-binomial"])
def test_a_pair_that_helps_only_together(model_prior):
    noise = table(100, 40, [], rho=0)
    data = noise.assign(x2=noise.x1 + 0.05 * noise.x2)
    data["y"] = 20 * (data.x1 - data.x2) + 0.3 * noise.y
    assert {"x1", "x2"} <= set(highest(data, model_prior=model_prior).variables)
    assert select(data, model_prior=model_prior).inclusion[["x1", "x2"]].min() > 0.99


@pytest.mark.parametrize("n", range(4, 16))
def test_few_rows(n):
    data = table(n, 11, seed=n)
    for prior in PRIORS:
        fit = select(data, prior=prior)
        assert_finite(fit, data)
        assert highest(data, prior=prior, method="bound").variables == fit.highest.variables
    assert_finite(select(data, method="sample", steps=2000), data)


def test_too_few_rows_and_a_constant_response_are_refused():
    with pytest.raises(mm.InputError, match="rows"):
        select(table(3, 11))
    with pytest.raises(mm.InputError, match=r"'y'.* (constant|same)"):
        select(table(20, 3).assign(y=1.0))


@pytest.mark.parametrize("prior", PRIORS)
@pytest.mark.parametrize("method", METHODS)
def test_a_perfect_fit(prior, method):
    data = table(30, 6).eval("y = x1 - x2")
    fit = select(data, prior=prior, method=method)
    assert fit.highest.variables == ("x1", "x2") and noted(fit, "perfect fit")
    assert_finite(fit, data)


def test_more_columns_than_rows():
    data = table(14, 15)
    fit = select(data)
    assert fit.max_size == 6 and noted(fit, "max_size is 6") and "max_size is 6" in repr(fit)
    assert_finite(fit, data)


@pytest.mark.parametrize("method", METHODS)
def test_one_predictor_one_new_row_and_an_empty_median(method):
    data = table(40, 1, [0])
    fit = select(data, method=method)
    assert fit.median.variables == () and fit.inclusion.shape == (1,)
    assert_allclose(fit.predict(data[:1], using="median"), [data.y.mean()])
    assert fit.predict(data[:1], interval=0.9).shape == (1, 3)


def test_kept_predictors_do_not_count_in_the_model_prior():
    every = select(table(30, 4), keep=["x1", "x3"], model_prior="beta-binomial").all_models()
    prior = every.probability / np.exp(every.log_bayes_factor)
    assert_allclose(prior / prior.sum(), every["size"].map({0: 1 / 3, 1: 1 / 6, 2: 1 / 3}))


def test_no_method_leaves_the_size_limit():
    data = table(100, 8, [1] * 5)
    assert len(select(data, max_size=2).all_models()) == 37
    for method in METHODS:
        fit = select(data, max_size=2, method=method)
        assert fit.top(37)["size"].max() == 2 and len(fit.optimal.variables) <= 2
    for method in SEARCHES:
        found = highest(data, max_size=2, method=method)
        assert found.trace["size"].max() == len(found.variables) == 2


def test_a_median_model_outside_the_limit_is_reported():
    noise = np.random.default_rng(0).normal(size=(40, 4))
    basis = np.linalg.qr(noise - noise.mean(axis=0))[0]
    fit = mm.select(basis[:, :3], basis @ [3, 3, 3, 1], max_size=2)
    assert len(fit.median.variables) == 3 and fit.median.probability == 0
    assert noted(fit, "outside the size limit")


@pytest.mark.parametrize("method", METHODS)
def test_the_coefficients_give_the_predictions(method):
    data = table(50, 3, [2])
    data += [100, 100, 100, 205]
    fit = select(data, method=method)
    for using, model in {"average": fit, **{rule: getattr(fit, rule) for rule in RULES}}.items():
        mean = model.coefficients["mean"]
        by_hand = mean["intercept"] + data[mean.index[1:]] @ mean[1:]
        assert_allclose(fit.predict(data, using=using), by_hand)


def test_the_median_model_uses_the_given_g():
    data = table(50, 1, [3])
    slope = select(data, prior=mm.GPrior(g=3)).median.coefficients["mean"]["x1"]
    assert slope == pytest.approx(0.75 * np.polyfit(data.x1, data.y, 1)[0])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("terms", [{"response": "y"}, {"formula": "y ~ scale(x1) + x2 + x3"}])
def test_a_result_outlives_its_data(method, terms):
    def fitted():
        data = table(30, 3).eval("x3 = x2")
        return mm.select(data, **terms, prior="hyper-g", method=method, steps=2000)

    fit, new = fitted(), table(4, 3)
    loaded = pickle.loads(pickle.dumps(fit))
    assert loaded.notes and repr(loaded) == repr(fit) and loaded.top(8).equals(fit.top(8))
    assert loaded.predict(new, interval=0.9).equals(fit.predict(new, interval=0.9))


def test_gaps_are_named_and_dropped_only_on_request():
    data = table(30, 3)
    data.loc[[0, 1], "x1"], data.loc[2, "x3"] = np.nan, np.inf
    with pytest.raises(mm.InputError, match=r"x1.*2.*x3.*1"):
        select(data)
    assert_allclose(select(data, missing="drop").inclusion, select(data[3:]).inclusion)


def test_relabelling_a_text_column_changes_nothing():
    data = table(40, 2).assign(site=list("abcd") * 10)
    fit, other = select(data), select(data.replace({"a": "z", "c": "e"}))
    assert list(fit.inclusion.index) == ["x1", "x2", "site"]
    assert_allclose(other.inclusion, fit.inclusion)


def test_odd_names_survive():
    names = ["x1", "x11", "a b", "größe"]
    fit = select(table(30, 4).set_axis([*names, "y"], axis=1))
    assert list(fit.inclusion.index) == list(fit.coefficients.index[1:]) == names


def test_top_says_what_it_leaves_out():
    fit = select(table(30, 6))
    assert fit.top(10).left_out.iloc[-1] == pytest.approx(fit.all_models().probability[10:].sum())


def test_a_hopeless_enumeration_is_refused():
    with pytest.raises(mm.InputError, match=r"1.1e\+15 models .* hours.*sample"):
        select(table(100, 50), method="enumerate")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda data: mm.GPrior(-1), "g must be a finite number above 0"),
        (lambda data: mm.GPrior(np.nan), "g must be a finite number above 0"),
        (lambda data: mm.HyperG(0), "a must be a finite number above 2"),
        (lambda data: mm.BetaBinomial(0, 1), "a must be a finite number above 0"),
        (lambda data: select(data, steps=-5), "steps must be a whole number"),
        (lambda data: highest(data, steps=-5), "steps must be a whole number"),
        (lambda data: select(data, prior="flat"), "prior must be one of g, hyper-g"),
        (lambda data: highest(data, schedule="linear"), "schedule must be one of geometric"),
        (lambda data: mm.select(data, "z"), "response.*'z'.*x1"),
    ],
)
def test_a_bad_argument_is_named(call, message):
    with pytest.raises(mm.InputError, match=message):
        call(table(20, 3))
