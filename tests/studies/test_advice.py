import numpy as np
import pandas as pd
import pytest

from medianmodel.studies import advice, excess
from medianmodel.studies.estimates import Estimate

RULES = ["MPM", "HPM", "optimal", "recommended", "average"]


def level_field(draws=40):
    """Results shaped like those of `excess.run`, in which no rule is better than another."""
    settings = excess.crossed([0, 0.9], [30, 300], [5], [0.2, 1], [1])
    keys = pd.DataFrame(
        {"draw": draw, **setting._asdict()} for setting in settings for draw in range(draws)
    ).assign(prior="g", model_prior="uniform")
    rng = np.random.default_rng(0)
    shared_luck = rng.normal(size=(len(keys), 1))
    results = pd.DataFrame(
        shared_luck + 0.01 * rng.normal(size=(len(keys), 2 * len(RULES))),
        pd.MultiIndex.from_frame(keys),
        pd.MultiIndex.from_product([["error", "wrong"], RULES]),
    )
    results["warned", ""] = rng.random(len(keys)) < 0.2
    return results, results.index.to_frame()


def test_equal_rules_are_not_separated():
    results, _ = level_field()
    found = advice.contest(results["error"])
    assert sorted(found.best) == sorted(RULES)
    assert found.upsets == []


def test_pairing_finds_a_lead_far_smaller_than_the_shared_luck():
    results, _ = level_field()
    results["error", "HPM"] -= 0.01
    found = advice.contest(results["error"])
    assert found.best == ["HPM"]
    assert found.behind["MPM"].mean == pytest.approx(0.01, abs=0.002)


def test_a_reversal_is_traced_to_its_factor():
    results, level = level_field()
    results["error", "MPM"] += np.where(level["n"] == 30, -0.1, 0.02)
    found = advice.contest(results["error"][["MPM", "HPM"]])
    assert (found.best, found.upsets) == (["MPM"], [("n", 300, "HPM")])


def test_each_question_is_asked_of_its_own_fits():
    results, level = level_field()
    results["error", "average"] -= 0.2
    results["error", "optimal"] -= 0.1
    results["error", "MPM"] += np.where(results["warned"], 0.5, -0.02)
    results["error", "recommended"] -= 0.01
    results["wrong", "MPM"] += np.where(level["share"] <= 0.5, -1, 5)
    found = advice.verdicts(results)
    assert {question: found[question].best for question in found} == {
        "predict": ["average"],
        "one model": ["optimal"],
        "report": ["recommended"],
        "missed group": ["recommended"],
        "no missed group": ["MPM"],
        "name": ["MPM"],
    }
    assert found["missed group"].behind["MPM"].mean == pytest.approx(51, abs=1)


def test_a_rise_needs_two_levels_with_enough_data_sets_in_each():
    results, level = level_field()
    values = results["error", "MPM"] + 2 * (level["rho"] == 0.9)
    assert advice.rise(values, "rho").mean == pytest.approx(2, abs=0.3)
    assert (advice.rise(values, "rho").sign, advice.rise(values, "n").sign) == (1, 0)
    assert advice.rise(values, "p") is None
    assert advice.rise(values[level["draw"] == 0], "rho") is None


@pytest.mark.parametrize("count", [0, advice.ENOUGH - 1, advice.ENOUGH])
def test_too_few_data_sets_give_no_verdict(count):
    results, _ = level_field()
    results["warned", ""] = np.arange(len(results)) < count
    assert (advice.verdicts(results)["missed group"] is None) == (count < advice.ENOUGH)


@pytest.mark.parametrize(
    ("mean", "error", "sign", "text"),
    [
        (0.31, 0.1, 1, "0.31 ± 0.10"),
        (-1.4, 0.5, 0, "−1.4 ± 0.5"),
        (-1234.5, 70, -1, "−1,234 ± 70"),
        (-0.001, 0.02, 0, "0.00 ± 0.02"),
        (0, 0, 0, "0.00 ± 0.00"),
    ],
)
def test_an_estimate_is_clear_beyond_three_standard_errors(mean, error, sign, text):
    assert (Estimate(mean, error).sign, str(Estimate(mean, error))) == (sign, text)
