import numpy as np
import pytest

from medianmodel.checks import InputError
from medianmodel.studies import printed
from medianmodel.studies.outcomes import COLUMNS


@pytest.mark.parametrize(("name", "rows"), [("s4", 13), ("s5", 36), ("s6", 36)])
def test_printed_rows_sum_to_100(name, rows):
    np.testing.assert_allclose(printed.load(name)[COLUMNS].sum(axis=1), [100] * rows, atol=0.21)


def test_the_gap_by_hand():
    # The second printed row is 100, 0, 0, 0, 0, 0.
    row = printed.load("s5").iloc[[1]].assign(replicates=3_000)
    for moved, variance, matches in [(0.1, 0.001, True), (4, 0.03 * 0.97, False)]:
        found = printed.compare_simulation(row.assign(a=100 - moved, b=moved), "s5").iloc[0]
        assert found.gap == pytest.approx(moved / 100 / np.sqrt(variance * 4 / 3_000))
        assert found.matches == matches
        assert found.differing == ("" if matches else "ab")


def test_rows_that_were_not_printed_are_left_out():
    table = printed.load("s6").assign(replicates=10, n=20)
    assert printed.compare_simulation(table, "s6").empty


def test_only_three_tables_survive_in_print():
    with pytest.raises(InputError, match="s4, s5, s6"):
        printed.load("s2")
