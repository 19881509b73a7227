"""The tree itself, on random problems, against a separate fit of every model."""

import numpy as np
import pytest
from scipy.special import logsumexp, softmax

from medianmodel import rules
from medianmodel.priors.coefficients import PRIORS, as_prior
from medianmodel.priors.models import BetaBinomial
from medianmodel.selector.search.bounded import rounds, upper_bounds
from medianmodel.selector.search.bounded.inclusion import bound_inclusion
from medianmodel.selector.search.bounded.proof import prove_highest
from medianmodel.selector.search.bounded.tally import Goal
from medianmodel.selector.search.bounded.tree import IN, OUT, make_tree
from medianmodel.selector.search.core.fits import score_models
from medianmodel.selector.search.core.model_space import make_space
from medianmodel.selector.search.core.parallel import Workers
from medianmodel.selector.search.core.problem import make_problem
from medianmodel.selector.search.core.reduction import reduce

AMPLE = 10**7


def random_space(rng, widths):
    """Any prior by size, with or without a size limit, named odds and heredity."""
    p = len(widths)
    sizes = np.arange(1 + p)
    costs = widths if rng.random() < 0.5 else np.ones(p, int)
    budget = costs.sum() if rng.random() < 0.6 else rng.integers(costs.sum() + 1)
    by_size = [0.0 * sizes, BetaBinomial().log_prior(sizes, p), 3 * rng.normal(size=len(sizes))]
    log_odds = 3 * rng.normal(size=p) * (rng.random(p) < rng.choice([0, 0.4]))
    needs = [set() for _ in range(p)]
    order = rng.permutation(p)
    density = rng.choice([0, 0.2])
    for place, predictor in enumerate(order):
        for needed in order[:place][rng.random(place) < density].tolist():
            needs[predictor] |= {needed, *needs[needed]}
    return make_space(by_size[rng.integers(3)], log_odds, needs, costs, budget)


def random_problem(seed):
    """It may have groups, kept and (nearly) dependent columns, too few rows, or a perfect fit."""
    rng = np.random.default_rng(seed)
    p = rng.integers(11)
    n = int(rng.choice([8, 12, 30, 100]))
    widths = rng.choice([1, 1, 2, 3] if rng.random() < 0.4 else [1], p)
    q = widths.sum() + rng.choice([0, 0, 1, 3])
    rho = rng.choice([0, 0.5, 0.95])
    X = rho**0.5 * rng.normal(size=(n, 1)) + (1 - rho) ** 0.5 * rng.normal(size=(n, q))
    for _ in range(rng.choice([0, 0, 1, 3]) * (q > 3)):
        target, first, second = rng.choice(q, 3, replace=False)
        blur = rng.choice([0, 0, 1e-11, 1e-5, 1e-3]) * rng.normal(size=n)
        X[:, target] = X[:, first] + rng.choice([0, 2]) * X[:, second] + blur
    slopes = rng.normal(size=q) * (rng.random(q) < 0.4)
    noise = rng.choice([1, 1, 3, 0.05, 1e-5, 0]) if slopes.any() else 1
    table = np.column_stack([X, X @ slopes + noise * rng.normal(size=n)])
    table -= table.mean(axis=0)
    table /= np.linalg.norm(table, axis=0)
    vectors = np.linalg.qr(table, mode="r").T.copy()
    prior = as_prior(list(PRIORS)[seed % len(PRIORS)])
    reduced = reduce(vectors[:-1], vectors[-1], 0.0, 0.0, q - widths.sum(), np.ones(n))
    return make_problem(reduced, np.zeros(q), widths, random_space(rng, widths), prior)


class Listed:
    def __init__(self, seed):
        self.problem = random_problem(seed)
        self.models = list(filter(self.problem.space.allows, rules.subsets(self.problem.p)))
        self.scores = score_models(self.problem, self.models).log_posterior
        self.holds = np.array([np.isin(range(self.problem.p), model) for model in self.models])


@pytest.fixture(params=["as shipped", "short jobs", "coarse table"])
def setting(request, monkeypatch):
    """Small problems must also meet what only large ones would."""
    if request.param == "short jobs":
        monkeypatch.setattr(rounds, "_SHORTEST_JOB", 30_000)
        monkeypatch.setattr(rounds, "_LONGEST_JOB", 30_000)
    if request.param == "coarse table":
        monkeypatch.setattr(upper_bounds, "_KNOTS", 6)
        monkeypatch.setattr(upper_bounds, "_MOST_ENTRIES", 2000)
    return 1000 * request.param_index


@pytest.mark.parametrize("seed", range(28))
def test_the_proof_finds_the_best_model_and_all_that_tie(seed, setting):
    listed = Listed(seed + setting)
    best = np.flatnonzero(listed.scores >= listed.scores.max() - 1e-9)
    proof = prove_highest(listed.problem, listed.scores.min(), AMPLE, Workers())
    assert proof.ceiling == -np.inf
    assert {listed.models[i] for i in best} <= set(proof.models)


@pytest.mark.parametrize("seed", range(28))
def test_the_intervals_hold_the_inclusion_probabilities(seed, setting):
    listed = Listed(seed + setting)
    exact = softmax(listed.scores) @ listed.holds
    for tolerance in (0.3, 1e-3):
        bounds = bound_inclusion(listed.problem, [()], tolerance, AMPLE, Workers())
        assert bounds.width <= tolerance
        assert (bounds.lower <= exact).all()
        assert (exact <= bounds.upper + 1e-15).all()


@pytest.mark.parametrize("seed", range(28))
@pytest.mark.parametrize(("combine", "total"), [(np.maximum, np.max), (np.logaddexp, logsumexp)])
def test_the_families_left_waiting_are_disjoint_and_truly_bounded(seed, setting, combine, total):
    listed = Listed(seed + setting)
    tree = make_tree(listed.problem, combine, listed.scores.max())
    goal = Goal(listed.scores.min() - 1, summing=combine is np.logaddexp)
    left = rounds.search_round(tree, goal, tree.root(), 0, 2 + seed, Workers()).left
    holds = listed.holds[:, tree.predictor]
    memberships = np.zeros(len(holds))
    for states, bound in zip(*left, strict=True):
        members = holds[:, states == IN].all(axis=1) & ~holds[:, states == OUT].any(axis=1)
        memberships += members
        assert total(np.append(listed.scores[members], -1e300)) <= bound + tree.rounding
    assert memberships.max() <= 1
