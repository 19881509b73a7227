"""Two or three rival sets of predictors, each of which explains the response only as a whole."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import medianmodel as mm

FEATURES = ["limit", "heredity", "kept", "ordinary", "uniform", "second effect", "shared", "proxy"]


def rivals(seed, features, n=80, p=18, max_size=None):
    """The data and options of a design. In each set, the sum is a faint trace of a hidden cause."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p))
    unused = rng.permutation(p).tolist()
    kept, ordinary = unused.pop(), unused.pop()
    options = {"heredity": {}}
    size = int(rng.integers(2, 4))
    trace = rng.choice([0.02, 0.1])
    y = 1.2 * rng.normal(size=n)
    needed = 0
    for count in [2, 2] if "second effect" in features else [rng.integers(2, 4)]:
        cause = rng.normal(size=n)
        y += cause
        sets = [[unused.pop() for _ in range(size)] for _ in range(count)]
        if "shared" in features:
            sets[1][0] = sets[0][0]
        for *others, last in sets:
            X[:, last] = trace * (cause + rng.normal(size=n) / n**0.5) - X[:, others].sum(axis=1)
            if "kept" in features:
                X[:, last] += 2 * X[:, kept]
            if "heredity" in features:
                options["heredity"][f"x{last}"] = [f"x{unused.pop()}"]
        needed += size + ("heredity" in features)
    if "proxy" in features:  # one predictor that does about as well as a set
        X[:, unused.pop()] = cause + (5 * size / n) ** 0.5 * rng.normal(size=n)
    if "kept" in features:
        options["keep"] = [f"x{kept}"]
        y += 3 * X[:, kept]
    if "ordinary" in features:
        y += 4 * X[:, ordinary]
        needed += 1
    if "limit" in features:
        options["max_size"] = max_size or needed + int(rng.integers(3))
    if "uniform" in features:
        options["model_prior"] = "uniform"
    return pd.DataFrame(X).add_prefix("x").assign(y=y), options


def assert_agrees_with_enumeration(data, **options):
    exact = mm.select(data, "y", **options | {"method": "enumerate"})
    fit = mm.select(data, "y", **options)
    assert fit.method == "sample"
    assert_allclose(fit.inclusion, exact.inclusion, atol=0.05)
    return exact


@pytest.mark.parametrize("seed", range(24))
def test_rival_sets_are_weighed_as_enumeration_weighs_them(seed):
    # The first three features come in every combination, and each other in turn.
    features = [name for bit, name in enumerate(FEATURES[:3]) if seed >> bit & 1]
    data, options = rivals(seed, [*features, FEATURES[3 + seed % 5]])
    assert_agrees_with_enumeration(data, method="sample", steps=120_000, seed=seed, **options)


def test_a_size_limit_that_leaves_room_for_one_set_alone():
    rng = np.random.default_rng(3)
    X = rng.normal(size=(60, 18))
    cause = rng.normal(size=60)
    for a in (0, 3):
        X[:, a + 2] = -X[:, a] - X[:, a + 1] + 0.1 * (cause + 0.2 * rng.normal(size=60))
    data = pd.DataFrame(X).add_prefix("x").assign(y=cause + 1.2 * rng.normal(size=60))
    fit = mm.select(data, "y", max_size=3, method="sample", seed=1)
    assert fit.inclusion.max() == pytest.approx(0.587, abs=0.02) and fit.signals().empty


@pytest.mark.parametrize("seed", range(3))
def test_rivals_among_200_predictors_under_the_default_method(seed):
    data, _ = rivals(seed, [], n=250, p=200)
    fit = mm.select(data, "y", max_size=6, steps=60_000)
    # There are too many models to list, but hardly any mass lies in those that hold much noise.
    near_copies = data.columns[:-1][np.diag(np.linalg.inv(data.iloc[:, :-1].corr())) > 100]
    exact = mm.select(data[[*near_copies, "y"]], "y", max_size=3, model_prior="uniform")
    assert fit.method == "sample" and exact.inclusion.max() < 0.95
    assert_allclose(fit.inclusion[near_copies], exact.inclusion, atol=0.05)


def test_rival_predictors_that_each_need_useless_others():
    rng = np.random.default_rng(1)
    cause = rng.normal(size=200)
    data = pd.DataFrame(rng.normal(size=(200, 80))).add_prefix("x")
    data[["x0", "x1"]] = cause[:, None] + 0.05 * data[["x0", "x1"]]
    data["y"] = cause + rng.normal(size=200)
    heredity = {"x0": ["x2", "x3", "x4"], "x1": ["x5", "x6", "x7"]}
    exact = assert_agrees_with_enumeration(
        data, heredity=heredity, max_size=4, method="sample", steps=20_000
    )
    assert 0.1 < exact.inclusion["x0"] < 0.9


def test_rival_sets_that_share_a_predictor_and_have_different_needs():
    features = ["heredity", "ordinary", "shared", "limit"]
    data, options = rivals(339, features, n=250, p=60, max_size=4)
    assert_agrees_with_enumeration(data, method="sample", steps=60_000, **options)


def test_a_set_that_rivals_one_predictor_beside_a_far_stronger_effect():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(150, 120))).add_prefix("x")
    cause = rng.normal(size=150)
    data["x1"] = cause + 0.5 * data.x1
    data["x2"] = 0.02 * cause - data.x3
    data["y"] = 10 * data.x0 + cause + rng.normal(size=150)
    # With exact copies, the pair has four forms.
    data[["x4", "x5"]] = data[["x2", "x3"]]
    exact = assert_agrees_with_enumeration(data, max_size=3, method="sample", steps=60_000)
    assert 0.1 < exact.inclusion["x1"] < 0.9
