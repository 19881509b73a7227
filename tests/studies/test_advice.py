import numpy as np
import pandas as pd
import pytest

from medianmodel.studies import advice
from medianmodel.studies.estimates import FEWEST, Estimate


def test_standard_errors_match_the_variation_over_repeats():
    repeats = 5 + np.random.default_rng(0).normal(size=(1000, 45))
    means, errors = np.transpose([advice.supported(pd.Series(values)) for values in repeats])
    assert means.mean() == pytest.approx(5, abs=0.05)
    assert errors.mean() == pytest.approx(means.std(), rel=0.1)


def test_two_equal_outliers_prove_nothing():
    assert advice.supported(pd.Series([7.0, 7.1] + [0.0] * FEWEST)).sign == 0


@pytest.mark.parametrize("count", [0, FEWEST - 1, FEWEST])
def test_too_few_data_sets_give_no_estimate(count):
    assert (advice.supported(pd.Series(np.ones(count))) is None) == (count < FEWEST)


@pytest.mark.parametrize(
    ("draws", "reversal", "found"), [(20, -1, [("n", 300)]), (20, 0, []), (10, -1, [])]
)
def test_a_reversal_is_traced_to_its_factor_if_it_is_clear(draws, reversal, found):
    index = pd.MultiIndex.from_product([[30, 300], ["g", "bic"] * draws], names=["n", "prior"])
    gap = np.where(index.get_level_values("n") == 300, reversal, 3)
    noise = 0.5 * np.random.default_rng(0).normal(size=len(index))
    assert advice.exceptions(pd.Series(gap + noise, index)) == found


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
