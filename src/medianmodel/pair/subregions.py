"""The triangles S1 to S5, the weights of the average in each, and the regions of optimality."""

from collections.abc import Sequence

import numpy as np

from medianmodel import checks, rules
from medianmodel.arrays import Bools, Floats, Ints
from medianmodel.pair.geometry import NAMES

SUBREGIONS = {
    1: ("00", "10", "11"),
    2: ("00", "01", "11"),
    3: ("10", "01", "E"),
    4: ("00", "10", "E"),
    5: ("01", "11", "E"),
}
"""The corners of each triangle. E is the midpoint of α00 and α11, and the circle's centre."""


def corners(fits: Floats, subregion: int) -> Floats:
    """A subregion's triangle (..., 3, 2), picked out from the four points (..., 4, 2).

    >>> corners(np.array([[0, 0], [2, 0], [0, 2], [2, 2]]), 3).tolist()
    [[2.0, 0.0], [0.0, 2.0], [1.0, 1.0]]
    """
    checks.choice("subregion", subregion, SUBREGIONS)
    five = np.concatenate([fits, fits[..., 3:, :] / 2], axis=-2)
    return five[..., [(*NAMES, "E").index(name) for name in SUBREGIONS[subregion]], :]


def is_flat(fits: Floats, subregion: int) -> Bools:
    """Whether the subregion's corners lie on one line, as they can on the boundary.

    >>> bool(is_flat(np.array([[0, 0], [2, 0], [0, 2], [2, 2]]), 3))
    True
    """
    triangle = corners(fits, subregion)
    area = _opposite_areas(triangle).sum(axis=-1)
    return np.asarray(np.abs(area) <= rules.ROUNDING * (fits[..., 3, :] ** 2).sum(axis=-1))


def weights(fits: Floats, point: Floats, subregion: int) -> Floats:
    """The weights, summing to one, that mix a subregion's corners into `point` (..., 2).

    A corner's weight is the share of the signed area that lies between `point` and the other two.

    Returns:
        The weights in the order of `SUBREGIONS`, (..., 3).

    >>> square = np.array([[0, 0], [1, 0], [0, 1], [1, 1]])
    >>> weights(square, np.array([0.75, 0.5]), 1).tolist()
    [0.25, 0.25, 0.5]
    """
    if is_flat(fits, subregion).any():
        raise checks.InputError(f"S{subregion} has no weights here: its corners lie on one line")
    areas = _opposite_areas(corners(fits, subregion) - point[..., None, :])
    return np.asarray(areas / areas.sum(axis=-1, keepdims=True))


def holding(fits: Floats, point: Floats, subregions: Sequence[int]) -> Ints:
    """How many of some subregions hold `point` (..., 2): always 1, if they share out the picture.

    >>> square = np.array([[0, 0], [1, 0], [0, 1], [1, 1]])
    >>> int(holding(square, np.array([0.75, 0.5]), [1, 2]))
    1
    """
    inside = [(weights(fits, point, subregion) >= 0).all(axis=-1) for subregion in subregions]
    return np.asarray(np.sum(inside, axis=0))


def regions(fits: Floats) -> Floats:
    """For one configuration (4, 2), the polygon of averages that each model wins, as (4, 4, 2).

    Every bisector passes through E. So a model's polygon joins E and its own point to the
    midpoints of the chords to its two neighbours on the circle.
    """
    centre = fits[3] / 2
    order = np.argsort(np.arctan2(*(fits - centre).T))
    ring = fits[order]
    before = (ring + np.roll(ring, 1, axis=0)) / 2
    after = (ring + np.roll(ring, -1, axis=0)) / 2
    return np.stack(np.broadcast_arrays(centre, before, ring, after), axis=1)[np.argsort(order)]


def _opposite_areas(triangle: Floats) -> Floats:
    """For each corner, twice the signed area spanned by the origin and the other two."""
    second = np.roll(triangle, -1, axis=-2)
    third = np.roll(triangle, -2, axis=-2)
    return np.asarray(second[..., 0] * third[..., 1] - second[..., 1] * third[..., 0])
