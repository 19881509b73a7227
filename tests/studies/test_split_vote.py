import numpy as np
import pandas as pd
import pytest

import medianmodel as mm
from medianmodel import rules
from medianmodel.studies import split_vote, subset_fits


@pytest.mark.parametrize("seed", range(3))
def test_the_ratio_is_the_selector_s_under_a_fixed_g(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(25, 3)) + 2 * rng.normal(size=(25, 1))
    y = 0.4 * x[:, 0] + rng.normal(size=25)
    fit = mm.select(x, y, prior="g")
    names = fit.inclusion.index
    probabilities = [fit.model(list(names[model])).probability for model in rules.all_models(3)]
    fits = subset_fits.fits(x - x.mean(axis=0), y - y.mean())
    found = split_vote.risk_over_spread(fits, np.array(probabilities))
    assert found == pytest.approx(fit.median.risk / fit.spread)


@pytest.mark.parametrize("condition", [1, 1.5, 30])
@pytest.mark.parametrize("p", [2, 3])
def test_random_problems_come_near_the_bound_and_never_pass_it(p, condition):
    greatest = split_vote.random_ratios(p, condition, 20_000, np.random.default_rng(0)).max()
    assert 0.8 * condition < greatest <= condition * (1 + 1e-9)


@pytest.mark.parametrize("name", split_vote.DESIGNS)
def test_a_design_s_rows_have_the_moments_by_which_its_errors_are_measured(name):
    x, beta, covariance = split_vote.DESIGNS[name](50_000, np.random.default_rng(0))
    assert x.mean(axis=0) == pytest.approx(0, abs=0.03)
    assert np.cov(x.T) == pytest.approx(covariance, abs=0.04)
    assert np.diag(covariance) == pytest.approx(1)
    assert beta.any()


def test_the_neighbour_is_outside_the_block_and_both_have_an_effect():
    _, beta, covariance = split_vote.DESIGNS["Neighbour"](5, np.random.default_rng(0))
    assert covariance[1].tolist() == [0.8, 1, 0.99, 0.99, 0.99, 0.99, 0, 0, 0, 0]
    assert np.flatnonzero(beta).tolist() == [0, 1]


def test_a_set_is_false_only_if_it_holds_no_effect():
    signals = pd.DataFrame(
        {"members": [("a", "b", "c"), ("d", "e"), ("f",)], "probability": [0.96, 0.97, 1.0]}
    )
    found = split_vote.tally(signals, {"a", "c", "f", "z"})
    counts = {"sets": 3, "members": 6, "false": 1, "effects": 4, "caught": 3}
    assert found == pytest.approx(counts | {"expected": 0.07})
    assert split_vote.tally(signals[:0], {"a"})["caught"] == 0


def test_a_selector_that_is_shown_the_wrong_columns_breaks_the_promise():
    def signs(select):
        totals = split_vote.run(select, 100, 4, 0.95, seed=0)["signals"].sum().astype(int)
        return split_vote.against_promise(totals["false"], totals["sets"], 0.95)

    assert signs(mm.select) <= 0
    assert signs(lambda x, y: mm.select(x[:, ::-1], y)) == 1


@pytest.mark.parametrize(("false", "sets"), [(0, 0), (0, 100), (1, 1), (2, 2)])
def test_a_few_sets_give_no_verdict(false, sets):
    assert split_vote.against_promise(false, sets, 0.95) == 0


def test_designs_are_sorted_by_the_sign_of_a_difference():
    index = pd.MultiIndex.from_product([split_vote.DESIGNS, range(50)], names=["design", "draw"])
    gap = pd.Series(np.resize([-1.0, 1.0], len(index)), index) + np.repeat([0, 1, 1, 0, 0, 0], 50)
    assert split_vote.by_sign(gap)[1] == split_vote.by_sign(-gap)[-1] == ["One block", "Two blocks"]
    assert list(split_vote.by_sign(gap)) == [1, 0]
