"""Verdicts on the supplement's figures and tables, as sentences in Markdown.

The chapter that rebuilds an item and the reproduction report both take its verdict from here.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from medianmodel import pair
from medianmodel.pair.theorems import random_configurations
from medianmodel.studies import printed
from medianmodel.studies.estimates import FEWEST
from medianmodel.studies.settings import SUPPLEMENT, Study
from medianmodel.studies.wording import series, share

SHARING = {"s1": [1, 2], "s2": [3, 4, 5]}
"""The subregions that each figure shows as sharing out the picture."""


def coverage(count: int, seed: int) -> pd.DataFrame:
    """Test what the text says of Figures S.1 and S.2, on `count` random configurations.

    Returns:
        A row for each `figure`'s subregions in each `case`. `none`, `one` and `several` count the
        averages that lie in that many of them.

    >>> coverage(1000, seed=0).loc["s1", "several"].gt(0).to_dict()
    {1: False, 2: False, 3: True}
    """
    r, probabilities = random_configurations(np.random.default_rng(seed), count)
    # The supplement calls the weaker predictor the first.
    r[1:] = np.take_along_axis(r[1:], np.abs(r[1:]).argsort(axis=0), axis=0)
    fits = pair.points(*r)
    average = pair.average(r[0], r[1], r[2], probabilities)
    cases = pair.case(*r)
    rows = []
    for figure, subregions in SHARING.items():
        for case in (1, 2, 3):
            held = pair.holding(fits[cases == case], average[cases == case], subregions)
            rows.append((figure, case, *np.bincount(held.clip(max=2), minlength=3)))
    columns = ["figure", "case", "none", "one", "several"]
    return pd.DataFrame(rows, columns=columns).set_index(["figure", "case"])


def figure_verdict(name: str, counts: pd.DataFrame) -> str:
    """The verdict on Figure `s1` or `s2`, from the counts that `coverage` gives."""
    faults = counts[["none", "several"]] > 0
    if name == "s1":
        holds = not faults.loc[[("s1", 1), ("s1", 2)]].to_numpy().any()
    else:
        overlap_and_gap = faults.loc[[("s1", 3)]].to_numpy().all()
        holds = bool(overlap_and_gap and not faults.loc[[("s2", 3)]].to_numpy().any())
    word = "passes" if holds else "fails"
    return f"We drew this figure from the supplement's description, which {word} our test."


def departure(study: Study) -> str:
    """Why the print does not apply to a study, or nothing if it does.

    >>> departure(Study(g=4, noise=2))
    'The print no longer applies, because this run changes `g` and `noise`.'
    """
    names = series(f"`{name}`" for name in study.departures())
    return f"The print no longer applies, because this run changes {names}." if names else ""


def grid_verdict(name: str, rows: pd.DataFrame, study: Study = SUPPLEMENT) -> str:
    """The verdict on one recipe's `rows` of Table `s2`, `s3` or `s4`."""
    if reason := obstacle(name, rows, study):
        return reason
    equal = printed.compare_grid(rows).to_numpy()
    return f"It matches the print in {share(equal.sum(), equal.size)} entries."


def simulation_verdict(name: str, rows: pd.DataFrame, study: Study = SUPPLEMENT) -> str:
    """The verdict on one recipe's `rows` of Table `s5` or `s6`."""
    if reason := obstacle(name, rows, study):
        return reason
    compared = printed.compare_simulation(rows, name)
    matches = compared["matches"]
    text = f"It matches the print in {share(matches.sum(), len(matches))} rows"
    text += "." if len(matches) == len(printed.load(name)) else " that the two share."
    if 0 < len(printed.repeated_rows(compared)) == (~matches).sum():
        text += " Where it does not, the print repeats the numbers of another row."
    if rows["replicates"].min() < printed.REPLICATES:
        text += " With so few data sets, a row can match through sheer noise."
    return text


def obstacle(name: str, rows: pd.DataFrame, study: Study = SUPPLEMENT) -> str:
    """Why the `rows` of Table `s2` to `s6` cannot be compared with the print, if they cannot."""
    if study.departures():
        return departure(study)
    if name in ("s2", "s3"):
        return "We have no printed numbers to compare this table with."
    if name == "s4":
        changed = "The print no longer applies, because this run changes `sample_sizes`."
        return "" if printed.has_grid_sizes(rows) else changed
    if printed.compare_simulation(rows, name).empty:
        return "The print no longer applies, because it has none of this run's rows."
    if rows["replicates"].min() < FEWEST:
        return f"A comparison with the print needs at least {FEWEST} data sets a row."
    return ""


def differences(name: str, rows: pd.DataFrame, study: Study = SUPPLEMENT) -> list[set[str] | None]:
    """The columns in which each of one recipe's `rows` differs from the print.

    Returns:
        None for a row that cannot be compared. An asterisk counts as part of its entry.
    """
    if obstacle(name, rows, study):
        return [None] * len(rows)
    if name == "s4":
        keys = ["case", "n"]
        equal = printed.compare_grid(rows).droplevel("recipe")
        ours = rows.set_index(keys)["starred"].to_dict()
        theirs = printed.load(name).set_index(keys)["starred"].to_dict()
        found = {
            key: set(same.index[~same]) - {"starred"} | set(ours[key]) ^ set(theirs[key])
            for key, same in equal.iterrows()
        }
    else:
        keys = ["scenario", "rho", "n"]
        compared = printed.compare_simulation(rows, name).set_index(keys)
        found = {key: set(letters) for key, letters in compared["differing"].items()}
    return [found.get(key) for key in rows[keys].itertuples(index=False, name=None)]


def marked(
    shown: pd.DataFrame, differing: Sequence[set[str] | None], heads: Mapping[str, str]
) -> pd.DataFrame:
    """A table of text with its `differences` in bold, and a last column on whether a row matches.

    `heads` gives the head under which each compared column is shown.
    """
    if all(columns is None for columns in differing):
        return shown
    shown = shown.copy()
    for column, head in heads.items():
        differs = np.array([column in (columns or ()) for columns in differing])
        shown[head] = shown[head].mask(differs, "**" + shown[head] + "**")
    words = ["**no**" if columns else None if columns is None else "yes" for columns in differing]
    return shown.assign(Match=np.array(words))
