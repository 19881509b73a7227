"""Pair the header's names with the columns, and leave out the row names that pandas or R wrote."""

import re
from typing import Any

import numpy as np
import pandas as pd

from medianmodel import notes
from medianmodel.checks import InputError
from medianmodel.notes import Note, note
from medianmodel.phrases import quoted, require_unique
from medianmodel.tables.cell_text import tidy


def with_names(
    body: pd.DataFrame, header: list[str], from_r: bool
) -> tuple[pd.DataFrame, "pd.Index[str] | None", list[Note]]:
    """The columns that have names, and any row names. Any other column must be blank.

    `from_r` says whether R's write.table could have written the file.
    """
    filled = body.notna().any().to_numpy()
    names = ["" if re.fullmatch(r"Unnamed: 0(\.\d+)?", name) else name for name in header]
    one_short = names[-1] and filled[len(names) :].tolist() == [True]
    if one_short and _starts_with_row_names(body, len(names), from_r):
        names.insert(0, "")
    names += [""] * (body.shape[1] - len(names))
    told = []
    labels = None
    for j, name in enumerate(names):
        if not name and filled[j] and any(map(tidy, body[j].dropna())):
            told += _as_row_names(body[j], j, is_first=not any(names[:j]))
            if told and labels is None:
                labels = pd.Index(list(map(tidy, body[j])))
    named = {j: name for j, name in enumerate(names) if name}
    require_unique(named.values())
    return body[list(named)].set_axis(list(named.values()), axis=1), labels, told


def _starts_with_row_names(body: pd.DataFrame, last: int, from_r: bool) -> bool:
    """R's write.table starts every line but the header with the row's name.

    An unquoted decimal comma, or a name left out of a sheet, looks the same. So in other files
    only plain row numbers count.
    """
    mostly_filled = bool(body[last].notna().mean() > 0.5)
    return mostly_filled and (_counts_rows(body[0]) or (from_r and body[0].is_unique))


def _as_row_names(column: "pd.Series[Any]", position: int, is_first: bool) -> list[Note]:
    """Accept an unnamed column as row names, with a note unless it only counts the rows."""
    cells = column.dropna()
    if not (is_first and _could_be_index(column)):
        raise InputError(
            f"line {cells.index[0]}: {quoted(tidy(cells.iloc[0]))} is in column {position + 1}, "
            "which has no name: name or remove it, or quote a cell that was split"
        )
    if _counts_rows(cells):
        return []
    examples = notes.names(map(tidy, cells.iloc[:2]))
    return [note("Took the unnamed column (", examples, ", ...) for row names, not data.")]


def _could_be_index(column: "pd.Series[Any]") -> bool:
    """Whether a column holds different labels or whole numbers, with no gap."""
    if column.isna().any():
        return False
    if column.dtype.kind not in "iuf":
        return column.is_unique
    return bool((column == column.round()).all())


def _counts_rows(column: "pd.Series[Any]") -> bool:
    return any(np.array_equal(column, np.arange(len(column)) + start) for start in (0, 1))
