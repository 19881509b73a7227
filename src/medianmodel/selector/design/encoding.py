"""Codes rows, old or new, as the columns of a design matrix, with dummy variables for groups."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from medianmodel.arrays import Floats
from medianmodel.checks import InputError
from medianmodel.phrases import listed, require_unique
from medianmodel.selector.design.columns import Levels, describe_gaps, typed, with_levels
from medianmodel.selector.design.frames import as_frame, columns_named, densified


@dataclass(frozen=True, eq=False)
class Encoder:
    """The recipe for a design's columns. It holds no rows of the data."""

    variables: tuple[str, ...]  # the table's columns that the predictors need
    levels: Levels  # of each group column, the baseline first
    layout: tuple[str, ...]  # all the table's columns but the response, to read plain arrays
    weights_column: str | None = None
    formula: Callable[[pd.DataFrame], Floats] | None = None  # computes its columns

    def matrix(self, new: Any) -> Floats:
        """The (m, q) design columns for a DataFrame, dict, Series or array of m new rows."""
        frame = self._frame(densified(new))
        needed = set(self.variables)
        labels = [label for label in frame.columns.tolist() if label in needed]
        if absent := sorted(needed.difference(labels)):
            raise InputError(f"the new rows have no column {listed(absent)}")
        require_unique(labels)
        table = typed(columns_named(frame, self.variables), self.levels, needed - set(self.levels))
        if (gaps := table.isna()).to_numpy().any():
            raise InputError(f"the new rows have {describe_gaps(gaps)}")
        table = with_levels(table, self.levels)
        return self.expand(table) if self.formula is None else self.formula(table)

    def expand(self, table: pd.DataFrame) -> Floats:
        """Numbers as they are, and an indicator for each level of a group but the first."""
        if not self.levels:
            return np.array(columns_named(table, self.variables), order="F")
        widths = [
            len(self.levels[name]) - 1 if name in self.levels else 1 for name in self.variables
        ]
        starts = dict(zip(self.variables, np.cumsum(widths) - widths, strict=True))
        numbers = [name for name in self.variables if name not in self.levels]
        X = np.zeros((len(table), sum(widths)), order="F")
        X[:, [starts[name] for name in numbers]] = table[numbers]
        for name in self.levels:
            codes = table[name].cat.codes.to_numpy()
            rows = np.flatnonzero(codes)
            X[rows, starts[name] + codes[rows].astype(np.int64) - 1] = 1
        return X

    def _frame(self, new: Any) -> pd.DataFrame:
        if isinstance(new, pd.Series):
            if len(self.variables) == 1 and new.name == self.variables[0]:
                return as_frame(new)
            # A Series that is numbered by position is an array, and any other is one row.
            numbered = new.index.dtype.kind in "iu" or len(self.layout) == 1
            is_array = numbered and set(self.layout).isdisjoint(map(str, new.index))
            new = new.to_numpy() if is_array else new.to_frame().T
        if isinstance(new, Mapping):
            single = all(np.ndim(value) == 0 for value in new.values())
            return as_frame({key: [value] for key, value in new.items()} if single else new)
        if hasattr(new, "columns") or (isinstance(new, list) and new and isinstance(new[0], dict)):
            return as_frame(new)
        array = new if isinstance(new, np.ndarray) else np.array(new, dtype=object)
        if array.ndim < 2:
            column = len(self.layout) == 1 or len(self.variables) == 1 != array.size
            array = array.reshape((-1, 1) if column and array.size != len(self.layout) else (1, -1))
        for names in (self.layout, self.variables):
            if array.shape[1:] == (len(names),):
                return pd.DataFrame(array, columns=list(names)).infer_objects()
        raise InputError(
            f"each new row needs {len(self.variables):,} values, for {listed(self.variables)}, "
            f"but the array has shape {array.shape}"
        )
