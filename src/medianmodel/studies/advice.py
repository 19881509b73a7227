"""What the experiment in `excess` supports: paired differences between rules, and exceptions."""

import pandas as pd

from medianmodel.studies.estimates import FEWEST, Estimate


def supported(values: "pd.Series[float]") -> Estimate | None:
    """The mean of some fits' results and its standard error, or `None` from fewer than `FEWEST`.

    The variation between settings counts as noise too, which errs on the safe side. The variation
    within settings would be unbiased, but two rare large losses can make it absurdly small.

    >>> print(supported(pd.Series([8.0] + [0.0] * 39)))
    0.20 ± 0.20
    """
    if len(values) < FEWEST:
        return None
    return Estimate(values.mean(), values.std() / len(values) ** 0.5)


def exceptions(gap: "pd.Series[float]") -> list[tuple[object, object]]:
    """Each (factor, level) at which a rule's advantage over a rival is clearly negative.

    `gap` is the rival's error less the rule's in each fit, indexed as by `excess.run`.
    """
    return [
        (factor, level)
        for factor in gap.index.names
        for level, part in gap.groupby(level=factor)
        if (found := supported(part)) and found.sign < 0
    ]
