"""Which rule to use, and when: the verdicts that the experiment in `excess` supports."""

from math import hypot
from typing import Any, NamedTuple

import pandas as pd

from medianmodel.studies.estimates import Estimate
from medianmodel.studies.excess import Setting, estimate

ENOUGH = 20
"""Data sets. A standard error from fewer is too rough to support a verdict."""

FACTORS = (*Setting._fields, "prior", "model_prior")
SINGLE_MODELS = ["MPM", "HPM", "optimal", "recommended"]
REPORTABLE = ["recommended", "MPM", "HPM"]
"""The optimal model holds whatever moves its fit the right way, so it is no finding."""


class Contest(NamedTuple):
    """The rule with the least mean loss, and how far each of the others is `behind` it.

    `upsets` lists each (factor, level, rule) at which that rule clearly beats the `leader`.
    """

    leader: str
    behind: dict[str, Estimate]
    upsets: list[tuple[str, Any, str]]

    @property
    def best(self) -> list[str]:
        """The leader, and the rules that it does not clearly beat."""
        return [self.leader, *(rule for rule, gap in self.behind.items() if gap.sign <= 0)]


def supported(values: "pd.Series[float]") -> Estimate | None:
    """The `estimate` of a column, or `None` if fewer than `ENOUGH` of its values are not NaN."""
    return estimate(values) if values.count() >= ENOUGH else None


def rise(values: "pd.Series[float]", factor: str) -> Estimate | None:
    """The mean at a factor's highest level less that at its lowest, if the run can show it."""
    levels = values.index.get_level_values(factor)
    low, high = (supported(values[levels == end]) for end in (levels.min(), levels.max()))
    if levels.min() == levels.max() or low is None or high is None:
        return None
    return Estimate(high.mean - low.mean, hypot(low.error, high.error))


def contest(losses: pd.DataFrame) -> Contest | None:
    """Compare rules by paired differences, or give `None` if there are too few data sets.

    `losses` has a column for each rule, and is indexed as by `excess.run`.
    """
    leader, *others = losses.mean().sort_values(kind="stable").index
    if supported(losses[leader]) is None:
        return None
    gaps = {rule: losses[rule] - losses[leader] for rule in others}
    upsets = [(*place, rule) for rule in others for place in _where_negative(gaps[rule])]
    return Contest(leader, {rule: estimate(gaps[rule]) for rule in others}, upsets)


def _where_negative(gap: "pd.Series[float]") -> list[tuple[str, Any]]:
    """The levels of any one factor at which a difference is clearly below zero."""
    places = []
    for factor in FACTORS:
        for level, part in gap.groupby(factor):
            found = supported(part) if part.mean() < 0 else None
            if found is not None and found.sign < 0:
                places.append((factor, level))
    return places


def verdicts(results: pd.DataFrame) -> dict[str, Contest | None]:
    """Answer six questions from the results of `excess.run`.

    Returns:
        A contest for each. Five are in out-of-sample error, as a percentage of the noise variance:
        `predict`, among all the rules; `one model`, without the average; `report`, among the
        `REPORTABLE`; and that again in the fits with a `missed group` and with `no missed group`.
        `name` is in predictors wrongly in or out, where at most half of them matter.
    """
    error = 100 * pd.DataFrame(results["error"])
    wrong = pd.DataFrame(results["wrong"])
    missed = results["warned"]
    sparse = results.index.to_frame()["share"] <= 0.5
    rivals = error[REPORTABLE]
    return {
        "report": contest(rivals),
        "predict": contest(error),
        "one model": contest(error[SINGLE_MODELS]),
        "missed group": contest(rivals.where(missed)),
        "no missed group": contest(rivals.where(~missed)),
        "name": contest(wrong[SINGLE_MODELS].where(sparse)),
    }
