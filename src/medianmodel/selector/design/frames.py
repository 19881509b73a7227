"""Frames, dicts and arrays as one kind of table."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from medianmodel.checks import InputError
from medianmodel.phrases import counted, quoted, require_known

MANY_COLUMNS = 100
"""pandas may hold each column apart, and then visits each in every call. A copy joins them."""


def as_frame(data: Any) -> pd.DataFrame:
    """A frame with text labels. An array's columns are named x1, x2, ..."""
    if isinstance(data, pd.Series):
        data = data.to_frame("x1" if data.name is None else data.name)
    if isinstance(data, Mapping):
        series = [column for column in data.values() if isinstance(column, pd.Series)]
        require_same_index(*series)
    try:
        if isinstance(data, pd.DataFrame | Mapping) or hasattr(data, "columns"):
            columns = (
                data if isinstance(data, pd.DataFrame) else {key: data[key] for key in _keys(data)}
            )
            frame = pd.DataFrame(columns)
            if frame.shape[1] > MANY_COLUMNS:
                frame = frame.copy()
        else:
            frame = pd.DataFrame(data if isinstance(data, np.ndarray) else list(data))
            if isinstance(frame.columns, pd.RangeIndex):
                frame.columns = pd.Index([f"x{j + 1}" for j in range(frame.shape[1])])
    except (TypeError, ValueError) as error:
        raise InputError(
            "data must be a DataFrame, a path, a dict of equally long columns or an array of "
            f"one or two dimensions, and this {type(data).__name__} is not"
        ) from error
    return frame.set_axis([str(label) for label in frame.columns.tolist()], axis=1)


def columns_named(frame: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """`frame[names]` for names that occur once. pandas' own look-up tells on a small table."""
    labels = frame.columns.tolist()
    if labels == list(names):
        return frame
    place = {label: j for j, label in enumerate(labels)}
    return frame.take([place[name] for name in names], axis=1)


def _keys(data: Any) -> Any:
    return data if isinstance(data, Mapping) else data.columns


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
    """The frame with the response in it, and its name. Values get a name of their own."""
    if (named := column_name("response", y, frame)) is not None:
        return frame, named
    column = as_column("the response", y, data, len(frame))
    name = y.columns[0] if isinstance(y, pd.DataFrame) else getattr(y, "name", None)
    if isinstance(name, str) and name in frame.columns and name not in dropped:
        raise InputError(f"the response {quoted(name)} is among the predictors: drop or rename it")
    name = name if isinstance(name, str) else "y"
    while name in frame.columns:
        name += "_"
    return pd.concat([frame, column.set_axis([name], axis=1).set_axis(frame.index)], axis=1), name
