"""Tables S.4 to S.6 as printed, and how a computed table compares with them."""

from itertools import compress

import numpy as np
import pandas as pd

from medianmodel import checks, datasets
from medianmodel.studies.outcomes import COLUMNS

REPLICATES = 1_000
"""The number of data sets behind each printed row of Tables S.5 and S.6."""

LIMIT = 4
"""A difference of more standard errors than this is not put down to chance."""

LEAST_VARIANCE = 0.001
"""That of one data set in the print's thousand, so that a cell that is empty still has an error."""

DECIMALS = {"count": 0, **dict.fromkeys(COLUMNS, 1), "gm_mpm": 3, "gm_map": 3}
"""The places to which Table S.4 is printed."""


def load(name: str) -> pd.DataFrame:
    """The printed table `s4`, `s5` or `s6`, with the columns of the computed one.

    >>> load("s4").iloc[-1][["count", "a"]].astype(float).tolist()
    [2323.0, 81.6]
    """
    checks.choice("name", name, ["s4", "s5", "s6"])
    return datasets.packaged(name)


def has_grid_sizes(table: pd.DataFrame) -> bool:
    """Whether a computed Table S.4 has just the sample sizes of the printed one."""
    return set(table["n"]) == set(load("s4")["n"])


def compare_grid(table: pd.DataFrame) -> pd.DataFrame:
    """Whether each cell of a computed Table S.4 rounds to the printed one.

    Returns:
        A flag for each cell, by `recipe, case, n`. Rows that the print does not have are left out.
    """
    both = table.merge(load("s4"), on=["case", "n"], suffixes=("", "_print"))
    both = both.set_index(["recipe", "case", "n"])
    # A value that lies exactly halfway may have been rounded either way.
    equal = {
        column: (both[column] - both[f"{column}_print"]).abs() <= 0.5 * 10.0**-decimals + 1e-12
        for column, decimals in DECIMALS.items()
    }
    return pd.DataFrame(equal | {"starred": both["starred"] == both["starred_print"]})


def compare_simulation(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """A computed Table S.5 or S.6 beside the print, for the rows that both have.

    For N replicates and the pooled proportion q, a cell's standard error is
    sqrt(max(q(1−q), 0.001) (1/1000 + 1/N)). The print is that of the supplement's settings.

    Returns:
        The rows, with the printed cells as `a_print` to `f_print`, the largest `gap` of the six
        in standard errors, whether the row `matches`, and the letters of its `differing` cells.
    """
    checks.choice("name", name, ["s5", "s6"])
    both = table.merge(load(name), on=["scenario", "rho", "n"], suffixes=("", "_print"))
    ours = both[COLUMNS].to_numpy() / 100
    theirs = both[[f"{column}_print" for column in COLUMNS]].to_numpy() / 100
    count = both[["replicates"]].to_numpy()
    pooled = (count * ours + REPLICATES * theirs) / (count + REPLICATES)
    variance = np.maximum(pooled * (1 - pooled), LEAST_VARIANCE)
    gaps = np.abs(ours - theirs) / np.sqrt(variance * (1 / REPLICATES + 1 / count))
    gap = gaps.max(axis=1)
    differing = ["".join(compress(COLUMNS, row > LIMIT)) for row in gaps]
    return both.assign(gap=gap, matches=gap <= LIMIT, differing=differing)


def repeated_rows(compared: pd.DataFrame) -> pd.DataFrame:
    """The rows of `compare_simulation` that do not match, and whose print repeats one that does.

    Returns:
        Those rows. `rho_twin` is the correlation of the matching row, of the same scenario and n.
    """
    same = ["recipe", "scenario", "n", *(f"{column}_print" for column in COLUMNS)]
    twins = compared.loc[compared["matches"], [*same, "rho"]].drop_duplicates(same)
    return compared[~compared["matches"]].merge(twins, on=same, suffixes=("", "_twin"))
