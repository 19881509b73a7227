"""The general conclusions that Appendix 3 draws, each tested against a simulation with its error.

A conclusion is a set of comparisons between percentages, signed so that a positive difference
supports it. A comparison counts for or against only beyond four Monte Carlo standard errors.
"""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from medianmodel import checks
from medianmodel.phrases import counted
from medianmodel.studies.estimates import FEWEST
from medianmodel.studies.outcomes import RECIPES
from medianmodel.studies.printed import LIMIT
from medianmodel.studies.simulation import SCENARIOS
from medianmodel.studies.wording import at_correlations, series

CLAIMS = {
    "simpler": "A simpler true model is harder",
    "larger n": "A larger sample helps",
    "correlation": "More correlation hurts",
    "not guaranteed": "The MPM can miss when the predictors are independent",
    "often agree": "The MPM and the HPM agree very often",
    "mpm better": "When they disagree, the MPM is better more often",
}
"""All concern Table S.6."""

ROW = ["scenario", "rho", "n"]

OPTIMAL_IN = {"MPM": "ac", "HPM": "ad"}
"""The columns in which each rule is optimal."""

_SETTINGS = {"scenario": "the {} model", "rho": r"$\rho = {:g}$", "n": "$n = {}$"}


class Comparison(NamedTuple):
    """One test of a claim, in percentage points. `finding` says in Markdown what was seen."""

    claim: str
    rho: float
    difference: float
    error: float
    finding: str


def contrast(table: pd.DataFrame, plus: str, minus: str = "") -> pd.DataFrame:
    """For each row, the sum of the columns `plus` less that of the columns `minus`.

    A data set scores 1, −1 or 0. The variance of that score is floored at 1/N, so that a row in
    which every data set scored alike is not taken to be free of error. With fewer than `FEWEST`
    data sets the error is NaN, and so no difference is clear.

    Returns:
        The `difference` and its standard `error`, by `scenario`, `rho` and `n`.
    """
    up = table[list(plus)].sum(axis=1) / 100
    down = table[list(minus)].sum(axis=1) / 100
    count = table["replicates"]
    variance = (up + down - (up - down) ** 2).clip(lower=1 / count).where(count >= FEWEST)
    estimates = {"difference": 100 * (up - down), "error": 100 * np.sqrt(variance / count)}
    return table[ROW].assign(**estimates).set_index(ROW)


def pooled(table: pd.DataFrame, plus: str, minus: str) -> pd.DataFrame:
    """A `contrast` averaged over the rows, which are independent, of each correlation.

    Returns:
        The `difference` and its standard `error`, by `rho`.
    """
    rows = contrast(table, plus, minus).groupby("rho")
    error = rows["error"].agg(np.linalg.norm) / rows.size()
    return pd.DataFrame({"difference": rows["difference"].mean(), "error": error})


def leaders(table: pd.DataFrame, rival: str = "the HPM") -> str:
    """Which rule more often has the smaller risk, at each correlation of one recipe's rows.

    Returns:
        Markdown, such as "the MPM is ahead at ρ = 0, and the HPM is ahead at ρ = 0.9".
    """
    lead = _judged(pooled(table, "cf", "de"))
    places = {
        "the MPM is ahead": lead.index[lead["support"]],
        f"{rival} is ahead": lead.index[lead["oppose"]],
        "neither is clearly ahead": lead.index[~lead["support"] & ~lead["oppose"]],
    }
    clauses = [f"{words} {at_correlations(rhos)}" for words, rhos in places.items() if len(rhos)]
    return series(clauses, last=", and ")


def verdicts(tables: Mapping[str, pd.DataFrame], recipe: str = "stated") -> pd.DataFrame:
    """Test the `CLAIMS` on the tables that `simulate` gives.

    Returns:
        One row for each `Comparison`, with whether it is clear of its error in `support` of the
        claim or to `oppose` it. A claim that these rows cannot test is absent.
    """
    checks.choice("recipe", recipe, RECIPES)
    table = tables["s6"][tables["s6"]["recipe"] == recipe]
    rhos = sorted(rho for rho in set(table["rho"]) if rho >= 0)
    comparisons = [
        *_trend(table, "simpler", "scenario", list(SCENARIOS), rising=False),
        *_trend(table, "larger n", "n", sorted(set(table["n"])), rising=True),
        *_trend(table, "correlation", "rho", rhos, rising=False),
        *_misses(table),
        *_majority(table, "often agree", "ab", "cdef", "they agree in {}, and disagree in {}"),
        *_majority(table, "mpm better", "cf", "de", "the MPM wins in {}, and the HPM in {}"),
    ]
    return _judged(pd.DataFrame(comparisons))


def overall(verdict: pd.DataFrame) -> dict[str, str]:
    """Sum up the comparisons that `verdicts` gives.

    Returns:
        For each claim tested: `stands`, `stands in part`, `does not stand` or `is undecided`.
    """
    words = {
        (True, False): "stands",
        (True, True): "stands in part",
        (False, True): "does not stand",
        (False, False): "is undecided",
    }
    return {
        str(claim): words[bool(rows["support"].any()), bool(rows["oppose"].any())]
        for claim, rows in verdict.groupby("claim", sort=False)
    }


def explain(verdict: pd.DataFrame, claim: str) -> str:
    """A paragraph of Markdown on one claim: the verdict, the evidence and its best example."""
    checks.choice("claim", claim, CLAIMS)
    rows = verdict[verdict["claim"] == claim]
    if rows.empty:
        return "These settings cannot test this conclusion."
    if not rows[["support", "oppose"]].to_numpy().any():
        return "**This is undecided.** No difference is large enough to be sure of."
    supporting = rows[rows["support"]]
    opposing = rows[rows["oppose"]]
    if opposing.empty:
        finding = supporting.nlargest(1, "difference")["finding"].item()
        example = f"The strongest case comes {finding}."
    else:
        finding = opposing.nsmallest(1, "difference")["finding"].item()
        rhos = at_correlations(sorted(set(opposing["rho"])))
        example = f"The exceptions lie {rhos}. The sharpest comes {finding}."
    return (
        f"**This {overall(rows)[claim]}.** The evidence is clearly for it in "
        f"{len(supporting) or 'none'} of {counted(len(rows), 'comparison')}, "
        f"and clearly against it in {len(opposing) or 'none'}. {example}"
    )


def _judged(comparisons: pd.DataFrame) -> pd.DataFrame:
    margin = LIMIT * comparisons["error"]
    difference = comparisons["difference"]
    return comparisons.assign(support=difference > margin, oppose=difference < -margin)


def _setting(row: Mapping[Any, Any], without: str = "") -> str:
    return series(form.format(row[name]) for name, form in _SETTINGS.items() if name != without)


def _trend(
    table: pd.DataFrame, claim: str, factor: str, order: list[Any], *, rising: bool
) -> Iterator[Comparison]:
    """Each rule's rate of being optimal, from each level of one factor to the next."""
    held = [name for name in ROW if name != factor]
    for rule, columns in OPTIMAL_IN.items():
        rates = contrast(table, columns).reset_index()
        for first, second in pairwise(order):
            earlier = rates[rates[factor] == first]
            later = rates[rates[factor] == second]
            for row in later.merge(earlier, on=held, suffixes=("", "_before")).to_dict("records"):
                change = row["difference"] - row["difference_before"]
                finding = (
                    f"with {_setting(row, without=factor)}, where the {rule} is optimal in "
                    f"{row['difference_before']:.1f}% of the data sets for "
                    f"{_SETTINGS[factor].format(first)} and in {row['difference']:.1f}% for "
                    f"{_SETTINGS[factor].format(second)}"
                )
                error = np.hypot(row["error"], row["error_before"])
                yield Comparison(claim, row["rho"], change if rising else -change, error, finding)


def _misses(table: pd.DataFrame) -> Iterator[Comparison]:
    """One data set shows that a miss can happen, so these comparisons have no error."""
    for row in contrast(table[table["rho"] == 0], "bdef").reset_index().to_dict("records"):
        share = row["difference"]
        finding = f"with {_setting(row)}, where the MPM misses in {share:.3g}% of the data sets"
        yield Comparison("not guaranteed", 0, share, 0, finding)


def _majority(
    table: pd.DataFrame, claim: str, plus: str, minus: str, words: str
) -> Iterator[Comparison]:
    """Whether the columns `plus` outweigh the columns `minus`, row by row."""
    estimates = contrast(table, plus, minus).to_dict("records")
    for row, estimate in zip(table.to_dict("records"), estimates, strict=True):
        up = sum(row[column] for column in plus)
        down = sum(row[column] for column in minus)
        seen = words.format(f"{up:.1f}% of the data sets", f"{down:.1f}%")
        finding = f"with {_setting(row)}, where {seen}"
        yield Comparison(claim, row["rho"], estimate["difference"], estimate["error"], finding)
