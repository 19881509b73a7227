"""Which model is optimal: by its risk, and by conditions (1) to (4) of Barbieri et al. (2021)."""

import numpy as np
from numpy.typing import ArrayLike

from medianmodel import rules
from medianmodel.arrays import Bools
from medianmodel.pair.geometry import BOUNDARY, case, check_correlations, check_probabilities, risks


def optimal(r12: ArrayLike, r1y: ArrayLike, r2y: ArrayLike, probabilities: ArrayLike) -> Bools:
    """Which models tie the least risk, (..., 4).

    >>> optimal(0.5, 0.4, 0.4, [0, 0.5, 0.5, 0]).tolist()
    [False, False, False, True]
    """
    return rules.optimal(risks(r12, r1y, r2y, probabilities))


def conditions(r12: ArrayLike, r1y: ArrayLike, r2y: ArrayLike, probabilities: ArrayLike) -> Bools:
    """Which of conditions (1) to (4) hold, (..., 4).

    On the boundary, where A1, A2, B1 or B2 may be undefined, the risks decide.

    >>> conditions(0.5, 0.4, 0.4, [0, 0.5, 0.5, 0]).tolist()
    [False, False, False, True]
    """
    r12, r1y, r2y = check_correlations(r12, r1y, r2y)
    _, p10, p01, p11 = np.moveaxis(check_probabilities(probabilities), -1, 0)
    p1 = p10 + p11
    p2 = p01 + p11
    with np.errstate(all="ignore"):
        a1 = r12 * r1y / r2y
        a2 = r12 * r2y / r1y
        b1 = a1 * (1 - a2) / (1 - a1)
        b2 = a2 * (1 - a1) / (1 - a2)
        # For each pair of models, a number that is positive when the second has less risk.
        margins = {
            (0, 1): p1 + p01 * a2 - 0.5,
            (0, 2): p2 + p10 * a1 - 0.5,
            (1, 3): p2 + p01 * b1 - 0.5,
            (2, 3): p1 + p10 * b2 - 0.5,
            (1, 2): ((1 - a1) * p2 - 0.5) - (r1y / r2y) ** 2 * ((1 - a2) * p1 - 0.5),
        }
    hold = np.ones((*np.shape(margins[0, 1]), 4), dtype=bool)
    for (first, second), margin in margins.items():
        hold[..., first] &= margin <= rules.TIE
        hold[..., second] &= margin >= -rules.TIE
    if (boundary := case(r12, r1y, r2y) == BOUNDARY).any():
        return np.where(boundary[..., None], optimal(r12, r1y, r2y, probabilities), hold)
    return hold
