"""Simulated genotypes, whose neighbouring markers are near-copies as real ones are."""

import numpy as np

from medianmodel import checks
from medianmodel.arrays import Bools, Floats

BLOCK = (20, 80)
"""The fewest and the most markers that are inherited together."""

ANCESTORS = 6
"""Versions of a block in the population. With few, many markers tell the same ones apart."""

MUTATION = 0.01
"""The most that a marker's chance of differing from its ancestor's can be."""


def genotypes(n: int, p: int, rng: np.random.Generator) -> Floats:
    """How many copies, 0, 1 or 2, each of `n` people has of a variant at each of `p` markers.

    Markers come in independent linkage blocks. No column is constant, and a few are exact copies.

    >>> x = genotypes(50, 200, np.random.default_rng(0))
    >>> x.shape, np.unique(x).tolist()
    ((50, 200), [0.0, 1.0, 2.0])
    """
    checks.whole("n", n, 2)
    checks.whole("p", p, 1)
    x = np.empty((n, p))
    start = 0
    while start < p:
        width = min(int(rng.integers(*BLOCK, endpoint=True)), p - start)
        x[:, start : start + width] = _block(n, width, rng)
        start += width
    # A survey lists a marker only if somebody differs there.
    constant = np.flatnonzero(np.ptp(x, axis=0) == 0)
    x[rng.integers(n, size=len(constant)), constant] = x[0, constant] != 1
    return x


def _block(n: int, width: int, rng: np.random.Generator) -> Floats:
    """Each person inherits the whole block twice, from ancestors drawn at random."""
    # A variant arose on one branch of the ancestors' tree, and all below that branch carry it.
    branches = _branches(rng)
    carried = branches[rng.integers(len(branches), size=width)].T
    inherited = carried[rng.integers(ANCESTORS, size=(2, n))]
    mutated = rng.random(inherited.shape, np.float32) < rng.uniform(0, MUTATION, width)
    return np.asarray((inherited ^ mutated).sum(axis=0), float)


def _branches(rng: np.random.Generator) -> Bools:
    """A random family tree: a row for each branch, which marks the ancestors below it."""
    unjoined = list(np.eye(ANCESTORS, dtype=bool))
    branches = list(unjoined)
    while len(unjoined) > 2:
        first, second = (unjoined.pop(rng.integers(len(unjoined))) for _ in range(2))
        unjoined.append(first | second)
        branches.append(first | second)
    return np.array(branches)
