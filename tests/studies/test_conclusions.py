from itertools import product

import numpy as np
import pandas as pd
import pytest

from medianmodel.studies import conclusions, printed
from medianmodel.studies.outcomes import COLUMNS
from medianmodel.studies.simulation import simulate


def made_up(cells, replicates=10_000):
    """A table whose percentages are `cells(simplicity, rho, n)`."""
    settings = product(enumerate(["full", "sparse", "empty"]), [0, 0.5], [10, 50])
    rows = [(name, rho, n, *cells(i, rho, n)) for (i, name), rho, n in settings]
    table = pd.DataFrame(rows, columns=["scenario", "rho", "n", *COLUMNS])
    return table.assign(recipe="stated", replicates=replicates)


def as_claimed(simplicity, rho, n):
    a = 50 - 10 * simplicity - 20 * rho + n / 5
    return a, 85 - a, 8, 2, 1, 4


def contrary(simplicity, rho, n):
    a = 15 + 5 * simplicity + 10 * rho - n / 5
    return a, 40 - a, 5, 25, 25, 5


def test_a_world_in_which_every_claim_is_true():
    verdicts = conclusions.verdicts({"s6": made_up(as_claimed)})
    assert verdicts.support.all()
    assert conclusions.overall(verdicts) == dict.fromkeys(conclusions.CLAIMS, "stands")
    text = conclusions.explain(verdicts, "larger n")
    assert "in 12 of 12 comparisons, and clearly against it in none" in text


def test_a_world_in_which_they_are_false():
    verdicts = conclusions.verdicts({"s6": made_up(contrary)}).query("claim != 'not guaranteed'")
    assert verdicts.oppose.all()
    assert set(conclusions.overall(verdicts).values()) == {"does not stand"}


def test_an_exception_is_named_with_its_numbers():
    table = made_up(as_claimed)
    table.loc[table.eval("scenario == 'sparse' and rho == 0.5 and n == 50"), ["a", "b"]] = 5, 80
    text = conclusions.explain(conclusions.verdicts({"s6": table}), "larger n")
    assert text.startswith("**This stands in part.**")
    assert r"with the sparse model and $\rho = 0.5$, where the MPM is optimal in 40.0%" in text
    assert text.endswith("for $n = 10$ and in 13.0% for $n = 50$.")


def test_few_replicates_decide_no_trend():
    verdicts = conclusions.verdicts({"s6": made_up(as_claimed, replicates=5)})
    overall = conclusions.overall(verdicts)
    assert overall.pop("not guaranteed") == "stands"
    assert set(overall.values()) == {"is undecided"}


def test_a_few_data_sets_that_all_agree_are_no_verdict():
    table = made_up(lambda *_: (0, 0, 100, 0, 0, 0), replicates=5)
    assert conclusions.overall(conclusions.verdicts({"s6": table}))["mpm better"] == "is undecided"
    assert conclusions.leaders(table).startswith("neither")


def test_the_leader_is_named_at_each_correlation():
    def by_correlation(simplicity, rho, n):
        return (contrary if rho else as_claimed)(simplicity, rho, n)

    expected = r"the MPM is ahead at $\rho = 0$, and the HPM is ahead at $\rho = 0.5$"
    assert conclusions.leaders(made_up(by_correlation)) == expected
    assert conclusions.leaders(made_up(as_claimed, 5)).startswith("neither is clearly ahead")


def test_errors_equal_the_spread_of_repeated_simulations():
    draws = np.random.default_rng(0).multinomial(500, np.array(as_claimed(0, 0, 10)) / 100, 60_000)
    spread = ((draws[:, 2] + draws[:, 5] - draws[:, 3] - draws[:, 4]) / 5).reshape(-1, 6)
    table = made_up(as_claimed, replicates=500)
    for contrast, expected in [
        (conclusions.contrast, spread),
        (conclusions.pooled, spread.mean(1)),
    ]:
        found = contrast(table, "cf", "de").iloc[0]
        assert found.tolist() == pytest.approx([expected.mean(), expected.std()], rel=0.03)


def test_the_print_supports_its_own_claims_about_agreement():
    table = printed.load("s6").assign(recipe="printed", replicates=1_000)
    overall = conclusions.overall(conclusions.verdicts({"s6": table}, "printed"))
    assert overall["often agree"] == "stands"
    assert "HPM" not in conclusions.leaders(table)


def test_a_trend_needs_two_settings():
    tested = set(conclusions.verdicts(simulate(10, 0, [0.3], [10])).claim)
    assert set(conclusions.CLAIMS) - tested == {"larger n", "correlation", "not guaranteed"}
