"""The six outcomes of a contest between the MPM and the HPM: columns (a) to (f) of every table."""

import numpy as np

from medianmodel import rules
from medianmodel.arrays import Bools, Floats, Ints

OUTCOMES = {
    "a": "both are optimal",
    "b": "they agree, and are not optimal",
    "c": "only the MPM is optimal",
    "d": "only the HPM is optimal",
    "e": "neither is optimal, and the HPM has less risk",
    "f": "neither is optimal, and the MPM has less risk",
}
COLUMNS = list(OUTCOMES)

RECIPES = ("stated", "printed")
"""The mathematics as the supplement describes it, and a computation that yields its print."""

METHODS = {"stated": "the method as described", "printed": "the method that matches the print"}
"""What the chapters call the two recipes."""


def contest(
    probabilities: Floats,
    risk: Floats,
    models: Bools,
    scale: float | Floats = 1.0,
    rival: Ints | None = None,
) -> tuple[Floats, Floats]:
    """The relative risks of the MPM and of the HPM, from probabilities and risks (..., models).

    `scale` is the response's length. `rival` (...) numbers the models that take the HPM's place.

    >>> probabilities = np.array([0.4, 0.3, 0.05, 0.25])
    >>> np.array(contest(probabilities, np.array([6, 4, 2, 8]), rules.all_models(2))).tolist()
    [2.0, 3.0]
    """
    if rival is None:
        rival = rules.highest_index(probabilities)
    chosen = [rules.median_index(probabilities, models), rival]
    both = np.take_along_axis(rules.relative_risks(risk, scale), np.stack(chosen, axis=-1), -1)
    return both[..., 0], both[..., 1]


def outcome(mpm: Floats, hpm: Floats) -> Ints:
    """The column, 0 for (a) to 5 for (f), given the two relative risks.

    Two models of equal risk count as agreeing, since neither predicts better.

    >>> outcome(mpm=np.array([1, 1, 3]), hpm=np.array([1, 2, 2])).tolist()
    [0, 2, 4]
    """
    agree = np.isclose(mpm, hpm, rtol=rules.TIE, atol=0)
    neither = (mpm > 1) & (hpm > 1)
    columns = [(mpm == 1) & (hpm == 1), neither & agree, mpm == 1, hpm == 1, hpm < mpm]
    return np.select(columns, [0, 1, 2, 3, 4], default=5)
