"""Recognises columns that were rounded to single precision, as Stata's are by default."""

import numpy as np

from medianmodel.arrays import Bools, Floats

_ERROR = 8 * 2.0**-24
"""The relative error of a value held in single precision, after a few sums."""

_MOST_ROUNDING = 1e-4
"""A column that storage has moved by more than this share of its length is taken as it is."""

_ROWS = 64
"""So many, evenly spaced, tell what all of them would."""


def rounding_of(X: Floats) -> Floats:
    """The most by which that has moved each column, as a share of its centred length."""
    values = X[:: len(X) // _ROWS + 1]
    rounding = np.zeros(X.shape[1])
    with np.errstate(all="ignore"):
        singles = values.astype(np.float32)
        chosen = _stored_as(singles, values) | _printed_from(singles, values)
        if chosen.any():
            sizes = np.hypot(1, X[:, chosen].mean(axis=0) / X[:, chosen].std(axis=0))
            rounding[chosen] = np.fmin(_ERROR * sizes, _MOST_ROUNDING)
    return rounding


def _stored_as(singles: Floats, values: Floats) -> Bools:
    """The values fit in 24 bits, and some need nearly all. Whole numbers that fit are exact."""
    exact = (values == np.floor(values)) & (np.abs(values) <= 2**24)
    long = (singles.view(np.int32) & 3 != 0) & ~exact
    return np.asarray((singles == values).all(axis=0) & long.any(axis=0))


def _printed_from(singles: Floats, values: Floats) -> Bools:
    """A text file gave them in the 8 or 9 digits that single precision needs, and in no more."""

    def needs_more_than(digits: int, values: Floats) -> Bools:
        scaled = values * 10 ** (digits - np.ceil(np.log10(np.abs(values))))
        return np.asarray((np.abs(scaled - np.rint(scaled)) > 1e-5).any(axis=0))

    # Printing is slow, and a few rows rule most columns out.
    chosen: Bools = ~needs_more_than(9, values[:2])
    if chosen.any():
        chosen[chosen] = needs_more_than(7, values[:, chosen])
        first = slice(_ROWS // 4)
        printed = singles[first, chosen].astype(str).astype(float)
        chosen[chosen] = (printed == values[first, chosen]).all(axis=0)
    return chosen
