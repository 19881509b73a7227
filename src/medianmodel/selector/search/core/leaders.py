"""The top k models of a search, kept in constant memory."""

from typing import NamedTuple

import numpy as np

from medianmodel.arrays import Floats, Ints
from medianmodel.selector.search.core.compiled import kernel
from medianmodel.selector.search.core.models import Model, unpack

LEADERS = 100
"""How many of the best models a search returns."""


class Leaders(NamedTuple):
    """The models with the highest keys so far, in no order."""

    keys: Floats
    models: Ints
    floor: Floats
    """One number: the key that a newcomer must beat."""

    def found(self) -> list[tuple[float, Model]]:
        """The keys and models that have been admitted."""
        filled = self.keys > -np.inf
        return list(zip(self.keys[filled].tolist(), unpack(self.models[filled]), strict=True))


def make_leaders(count: int, max_size: int, floor: float = -np.inf) -> Leaders:
    """Room for `count` models whose keys are above `floor`."""
    models = np.empty((count, max_size), dtype=np.int64)
    return Leaders(np.full(count, -np.inf), models, np.array([floor], dtype=float))


@kernel
def admit(leaders: Leaders, key: float, members: Ints, size: int) -> None:
    """Put the first `size` of `members` in the place of the worst leader."""
    keys = leaders.keys
    worst = 0
    for i in range(len(keys)):
        if keys[i] < keys[worst]:
            worst = i
    keys[worst] = key
    write_model(leaders.models[worst], members, size)
    least = key
    for i in range(len(keys)):
        least = keys[i] if keys[i] < least else least
    if least > leaders.floor[0]:
        leaders.floor[0] = least


@kernel
def write_model(row: Ints, members: Ints, size: int) -> None:
    """Fill a row with the first `size` of `members`, and pad it."""
    for i in range(len(row)):
        row[i] = members[i] if i < size else -1
