import numpy as np
import pandas as pd
import pytest

import medianmodel as mm
from medianmodel.studies import split_vote


def large_sample(name):
    x, beta = split_vote.DESIGNS[name](20_000, np.random.default_rng(0))
    return np.cov(x.T), beta


@pytest.mark.parametrize("name", split_vote.DESIGNS)
def test_every_predictor_has_variance_one_and_some_have_no_effect(name):
    covariance, beta = large_sample(name)
    assert np.diag(covariance) == pytest.approx(np.ones(len(beta)), abs=0.04)
    assert 0 < np.count_nonzero(beta) < len(beta)


def test_the_neighbour_is_outside_the_block_and_both_have_an_effect():
    covariance, beta = large_sample("Neighbour")
    assert covariance[1] == pytest.approx([0.8, 1] + [0.99] * 4 + [0] * 4, abs=0.04)
    assert np.flatnonzero(beta).tolist() == [0, 1]


def test_the_noise_block_is_all_that_has_no_effect():
    covariance, beta = large_sample("Noise block")
    assert (covariance[-1] > 0.9).tolist() == (beta == 0).tolist() == [False] * 9 + [True] * 5


def test_a_signal_is_false_only_if_it_holds_no_effect():
    members = [("a", "b", "c"), ("d", "e"), ("f",), ("g",), ("h",)]
    signals = pd.DataFrame({"members": members, "probability": [0.96, 0.97, 1, 1, 0.99]})
    found = split_vote.tally(signals, {"a", "c", "f", "z"})
    counts = {"sets": 2, "false sets": 1, "singles": 3, "false singles": 2}
    assert found == pytest.approx(counts | {"effects": 4, "caught": 3, "expected": 0.08})
    assert split_vote.tally(signals[:0], {"a"})["caught"] == 0


def test_the_trial_exposes_a_selector_that_is_shown_the_wrong_columns():
    def false_share(select):
        totals = split_vote.run(select, 100, 3, 0.95, seed=0).sum()
        false = totals["false singles"] + totals["false sets"]
        return false / (totals["singles"] + totals["sets"])

    assert false_share(mm.select) < 0.1
    assert false_share(lambda x, y: mm.select(x[:, ::-1], y)) > 0.4


@pytest.mark.parametrize(("model_prior", "sure"), [("uniform", True), ("bernoulli(0.01)", False)])
def test_a_generous_prior_alone_makes_some_noise_predictor_probable(model_prior, sure):
    trial = split_vote.run(lambda x, y: mm.select(x, y, model_prior=model_prior), 100, 1, 0.5, 0)
    assert trial.set_index("design")["noise in"]["Uncorrelated"] == sure
