"""One model is a sorted tuple of free predictors' numbers. Many are rows padded with -1."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from medianmodel.arrays import Floats, Ints

Model = tuple[int, ...]


class Event(NamedTuple):
    """That a model holds all of some predictors, and lacks all of others."""

    holds: Model = ()
    lacks: Model = ()

    def renumbered(self, order: Sequence[int] | Ints) -> "Event":
        """The event among the predictors in this `order`, which need not have those it lacks."""
        holds, lacks = (tuple(np.flatnonzero(np.isin(order, group)).tolist()) for group in self)
        return Event(holds, lacks)


def pack(models: Sequence[Model]) -> Ints:
    """Models as the rows of an array."""
    packed = np.full((len(models), max(map(len, models), default=0)), -1, dtype=np.int64)
    for row, model in zip(packed, models, strict=True):
        row[: len(model)] = model
    return packed


def unpack(packed: Ints) -> list[Model]:
    """The rows of an array as sorted tuples."""
    return [tuple(sorted(j for j in row if j >= 0)) for row in packed.tolist()]


def stack(parts: Sequence[Ints]) -> Ints:
    """Arrays of models, one under another."""
    packed = np.full((sum(map(len, parts)), max(part.shape[1] for part in parts)), -1, np.int64)
    start = 0
    for part in parts:
        packed[start : start + len(part), : part.shape[1]] = part
        start += len(part)
    return packed


def trimmed(packed: Ints) -> Ints:
    """A copy without the columns that are all padding."""
    return np.ascontiguousarray(packed[:, : (packed >= 0).any(axis=0).sum()]).copy()


def sum_over_members(packed: Ints, by_predictor: Floats | Ints) -> Floats:
    """For each model, the sum of its predictors' values."""
    return np.asarray(np.concatenate([by_predictor, [0]])[packed].sum(axis=1))


def distinct(packed: Ints) -> tuple[Ints, Ints]:
    """The different models, each in falling order, and for each given row its place among them."""
    ordered = np.ascontiguousarray(-np.sort(-packed, axis=1))
    if not ordered.shape[1]:
        return ordered[:1], np.zeros(len(ordered), np.int64)
    as_bytes = ordered.view(f"V{ordered.strides[0]}").ravel()
    _, first, places = np.unique(as_bytes, return_index=True, return_inverse=True)
    return ordered[first], places


class Weighted(NamedTuple):
    """Different models, with weights that sum to 1."""

    models: Ints
    weights: Floats

    def inclusion(self, p: int) -> Floats:
        """The weight of the models that hold each predictor."""
        rows, places = np.nonzero(self.models >= 0)
        return np.bincount(self.models[rows, places], self.weights[rows], p).astype(float)

    def sizes(self, max_size: int) -> Floats:
        """The weight of the models of each size."""
        sizes = (self.models >= 0).sum(axis=1)
        return np.bincount(sizes, self.weights, max_size + 1).astype(float)

    def probability(self, event: Event) -> float:
        """The weight of the models in which the event happens."""
        # A model's votes reach the number wanted just if it has them all, and none of the others.
        votes = np.zeros(max(self.models.max(initial=0), *event.holds, *event.lacks, 0) + 2, int)
        votes[list(event.holds)] = 1
        votes[list(event.lacks)] = -1
        return float(self.weights[votes[self.models].sum(axis=1) == len(event.holds)].sum())
