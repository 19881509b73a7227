"""Terms that a symmetry exchanges share one count of the prior, and no others do."""

from itertools import combinations
from math import comb

import brute
import numpy as np
import pytest
from numpy.testing import assert_allclose

import medianmodel as mm
from medianmodel.selector.options import Options
from medianmodel.selector.preparing import prepare
from medianmodel.selector.search.core.counting import Counting, prior_probabilities
from medianmodel.selector.search.core.models import Event


@pytest.mark.parametrize(
    ("terms", "options"),
    [
        (".^2", {}),
        (".^2 - x1:x3", {}),
        (".^2", {"model_prior": mm.Bernoulli(0.4, named={"x2": 0.9, "x3:x4": 0.1})}),
        ("(x1 + I(x1^2)) * (x2 + I(x2^2)) + x3 * x4", {"max_size": 6}),
        ("x1 * x2 + x2 * x3 + x3 * x4", {}),
        (". + log(x1**2) + log(x2**2)", {"heredity": {"x3": ["x1"], "x4": ["x1"]}}),
    ],
)
def test_the_prior_of_each_predictors_events_is_the_sum_over_models(terms, options):
    space = prepare(brute.table(60, 4), f"y ~ {terms}", Options(**options)).problem.space
    subsets = (model for size in range(space.p + 1) for model in combinations(range(space.p), size))
    priors = {
        frozenset(model): np.exp(space.by_size[len(model)] + space.log_odds[list(model)].sum())
        for model in subsets
        if space.allows(model)
    }
    events = []
    for j in range(space.p):
        dependents = tuple(sorted(space.with_dependents([j]) - {j}))
        matched = [Event(space.with_needs([j]), dependents), Event(tuple(space.needs_of(j)), (j,))]
        events += [Event((j,)), *matched]
    expected = [
        sum(prior for model, prior in priors.items() if model >= {*holds} and not model & {*lacks})
        for holds, lacks in events
    ]
    assert_allclose(prior_probabilities(space, events), np.divide(expected, sum(priors.values())))


@pytest.mark.parametrize(("absent", "pairs"), [("", [0, 0, 1]), (" - x1:x12", [0, 0, 0])])
def test_interchangeable_predictors_are_counted_together(absent, pairs):
    """`pairs` has the interactions between x1 and x12, when none, one and both of them are in."""
    space = prepare(brute.table(200, 12), f"y ~ .^2{absent}", Options()).problem.space
    expected = sum(
        comb(10, m) * comb(2, k) * 2 ** (comb(m, 2) + m * k + pairs[k])
        for m in range(11)
        for k in range(3)
    )
    assert Counting(space).count(range(space.p), space.p) == expected


def test_a_predictor_with_its_own_odds_is_not_counted_with_the_rest():
    prior = mm.Bernoulli(0.2, named={"x10": 0.9})
    space = prepare(brute.table(200, 10), "y ~ .^2", Options(model_prior=prior)).problem.space
    lacking, holding = (
        sum(comb(9, m) * 0.25**m * 9**k * 1.25 ** comb(m + k, 2) for m in range(10)) for k in (0, 1)
    )
    assert_allclose(prior_probabilities(space, [Event((9,))]), holding / (holding + lacking))
