"""Converts DataFrames, dicts, arrays and sparse matrices to one kind of DataFrame."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from medianmodel.checks import InputError
from medianmodel.phrases import counted, quoted, require_known
from medianmodel.selector.tables.limits import require_size

MANY_COLUMNS = 100
"""pandas may hold each column apart, and then visits each in every call, so we join them."""


def as_frame(data: Any) -> pd.DataFrame:
    """A frame with text labels. An array's columns are named x1, x2, ..."""
    if isinstance(data, pd.Series):
        data = data.to_frame("x1" if data.name is None else data.name)
    if isinstance(data, Mapping):
        require_same_index(*data.values())
    data = densified(data)
    try:
        if isinstance(data, pd.DataFrame):
            frame = _joined(data) if data.shape[1] > MANY_COLUMNS else data
        elif isinstance(data, Mapping) or hasattr(data, "columns"):
            keys = data if isinstance(data, Mapping) else data.columns
            frame = pd.DataFrame({key: data[key] for key in keys})
        else:
            frame = pd.DataFrame(data if isinstance(data, np.ndarray) else list(data), copy=False)
            if isinstance(frame.columns, pd.RangeIndex):
                frame.columns = [f"x{j + 1}" for j in range(frame.shape[1])]
    except (TypeError, ValueError) as error:
        raise InputError(
            "data must be a DataFrame, a path, a dict of equally long columns or an array of "
            f"one or two dimensions, and this {type(data).__name__} is not"
        ) from error
    # pandas looks labels up more quickly as objects than in its own type for text.
    return frame.set_axis(pd.Index(map(str, frame.columns.tolist()), dtype=object), axis=1)


def densified(data: Any) -> Any:
    """A SciPy sparse matrix as an array, and anything else as it is."""
    if not issparse(data):
        return data
    require_size("the matrix, with its zeros,", data.shape[0], math.prod(data.shape[1:]))
    return data.toarray()


def _joined(frame: pd.DataFrame) -> pd.DataFrame:
    if set(frame.dtypes) == {np.dtype(float)}:  # the usual wide table, and quicker than a copy
        return pd.DataFrame(frame.to_numpy(), frame.index, frame.columns, copy=False)
    return frame.copy()


def columns_named(frame: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """`frame[names]` for names that occur once. pandas' look-up would be a tenth of a small fit."""
    place = {label: j for j, label in enumerate(frame.columns.tolist())}
    return frame.take(list(map(place.__getitem__, names)), axis=1)


def require_same_index(*parts: Any) -> None:
    """Refuse pandas objects whose rows could be paired either by position or by label."""
    indexes = [part.index for part in parts if isinstance(part, pd.Series | pd.DataFrame)]
    if not all(index.equals(indexes[0]) for index in indexes):
        raise InputError(
            "the columns have different pandas indexes: align them, "
            "or use .to_numpy() to pair the rows by position"
        )


def column_name(argument: str, given: Any, frame: pd.DataFrame) -> str | None:
    """The column that an argument names, or None if the argument holds the values themselves."""
    if np.ndim(given) > 0 and not (isinstance(given, tuple) and str(given) in frame.columns):
        return None
    require_known(argument, [str(given)], frame.columns.tolist())
    return str(given)


def as_column(what: str, values: Any, data: Any, rows: int) -> pd.DataFrame:
    """Values that came apart from `data`, as a frame of one column."""
    column = as_frame(values)
    if column.shape != (rows, 1):
        raise InputError(
            f"{what} must be one column's name, or {rows:,} values, one for each row, "
            f"not {counted(len(column), 'row')} by {counted(column.shape[1], 'column')}"
        )
    require_same_index(data, values)
    return column


def with_response(
    frame: pd.DataFrame, data: Any, y: Any, dropped: set[str]
) -> tuple[pd.DataFrame, str]:
    """The frame with the response in it, and its name. Bare values are given a name."""
    if (named := column_name("response", y, frame)) is not None:
        return frame, named
    column = as_column("the response", y, data, len(frame))
    name = y.columns[0] if isinstance(y, pd.DataFrame) else getattr(y, "name", None)
    if isinstance(name, str) and name in frame.columns and name not in dropped:
        raise InputError(f"the response {quoted(name)} is among the predictors: drop or rename it")
    name = name if isinstance(name, str) else "y"
    while name in frame.columns:
        name += "_"
    column = column.set_axis(frame.index).set_axis(pd.Index([name], dtype=object), axis=1)
    return pd.concat([frame, column], axis=1), name
