"""The design matrix of a regression, with its response, its weights and its names."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from medianmodel.arrays import Floats, Ints
from medianmodel.notes import Note, note
from medianmodel.selector.design.encoding import Encoder
from medianmodel.selector.tables.limits import MIN_ROWS


@dataclass(frozen=True, eq=False)
class DesignMatrix:
    """n rows and p predictors in q columns. A group column or a formula term is one predictor."""

    response: str
    terms: dict[str, list[str]]  # the names of each predictor's columns
    X: Floats  # (n, q), in the data's own units and without an intercept
    y: Floats  # (n,)
    weights: Floats | None  # (n,), positive, and not applied to X or y
    rounding: float  # the relative error of a value in X: that of single precision, or 0
    row_labels: "pd.Index[Any]"  # (n,), from the table's index
    notes: tuple[Note, ...]
    encoder: Encoder
    baselines: dict[str, str]  # the level that each group's coefficients are measured from
    needs: dict[str, tuple[str, ...]]  # a formula's lower terms
    # What was taken from a column before it entered an interaction or a power. In X the column
    # itself stays as it was.
    centres: dict[str, float]

    @cached_property
    def predictors(self) -> tuple[str, ...]:
        return tuple(self.terms)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return tuple(column for term in self.terms.values() for column in term)

    @cached_property
    def owner(self) -> Ints:
        """(q,): the number of each column's predictor."""
        return np.repeat(np.arange(len(self.terms)), list(map(len, self.terms.values())))

    def without_repeats(self) -> Self:
        """Count a repeated row once, if there are too few distinct rows for the columns.

        A model could then fit every distinct row perfectly, and the repeats would seem to confirm
        it. With enough distinct rows, repeats are ordinary data, and stay as they are.
        """
        # A response of two values repeats by chance, as in a table of counts with empty cells.
        n, q = self.X.shape
        enough = q + 3 if len(set(self.y[: 100 + q].tolist())) > 2 else q + 1
        if len(set(self.y[:enough].tolist())) == min(n, enough):
            return self
        distinct: dict[bytes, int] = {}
        firsts = []  # for each row, the first that equals it
        for row in range(n):
            values = np.append(self.X[row], self.y[row]) + 0  # which turns -0.0 into 0.0
            firsts.append(distinct.setdefault(values.tobytes(), row))
            if len(distinct) == enough:
                return self
        rows = list(distinct.values())
        if not MIN_ROWS <= len(rows) < n:
            return self
        told = note(
            f"Only {len(rows):,} of the {n:,} rows are distinct, which is too few for {q:,} "
            "columns. So a repeated row counts once, with its count as a relative weight."
        )
        return replace(
            self,
            X=np.asfortranarray(self.X[rows]),
            y=self.y[rows],
            weights=np.bincount(firsts, self.weights)[rows] * len(rows) / n,
            row_labels=self.row_labels[rows],
            notes=(*self.notes, told),
        )
