"""Running sums over models, weighted by posterior probability."""

import math
from typing import NamedTuple

import numpy as np

from medianmodel.arrays import Bools, Floats
from medianmodel.search.core.compiled import kernel
from medianmodel.search.core.problem import Problem

_NO_MODEL = -1e300
"""The first peak. Unlike -inf, it can be subtracted from itself."""


class Totals(NamedTuple):
    """Sums whose weights are relative to exp(peak), so that none overflows."""

    peak: Floats
    """One number."""
    everything: Floats
    """The array of which those below are parts."""
    sizes: Floats
    inclusion: Floats
    first: Floats
    """Of each of the problem's terms."""
    second: Floats
    """Of their squares."""
    distance: Floats
    """One number, for a fit's squared distance from the response."""
    noise: Floats
    """One number, for σ²."""
    events: Floats
    """For each event that is watched."""
    doubt: Bools
    """One entry: whether any model's rank could depend on rounding."""

    def add(self, other: "Totals") -> None:
        """Take in the sums over other models."""
        peak = max(self.peak[0], other.peak[0])
        self.everything[:] *= math.exp(self.peak[0] - peak)
        self.everything[:] += other.everything * math.exp(other.peak[0] - peak)
        self.peak[0] = peak
        self.doubt[0] |= other.doubt[0]

    @property
    def log_mass(self) -> float:
        """The log of the total weight."""
        mass = self.sizes.sum()
        return float(self.peak[0] + math.log(mass)) if mass else -math.inf


def make_totals(problem: Problem, events: int = 0) -> Totals:
    """The sums over no model."""
    lengths = [problem.space.max_size + 1, problem.p, problem.terms, problem.terms, 1, 1, events]
    everything = np.zeros(sum(lengths))
    sizes, inclusion, first, second, distance, noise, watched = np.split(
        everything, np.cumsum(lengths[:-1])
    )
    peak = np.array([_NO_MODEL])
    doubt = np.zeros(1, dtype=bool)
    return Totals(
        peak, everything, sizes, inclusion, first, second, distance, noise, watched, doubt
    )


@kernel
def raise_peak(peak: Floats, sums: Floats, log_weight: float) -> None:
    """Make room for a model of this log weight."""
    if log_weight > peak[0]:
        factor = math.exp(peak[0] - log_weight)
        peak[0] = log_weight
        for i in range(len(sums)):
            sums[i] *= factor
