"""Decides whether each column of a table is numeric or categorical, and finds its levels."""

import re
from collections.abc import Collection, Sequence
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from medianmodel.arrays import Floats, Ints
from medianmodel.checks import InputError
from medianmodel.notes import Names, Note, names, note
from medianmodel.phrases import and_more, counted, listed, quoted
from medianmodel.selector.tables.cells import (
    ERRORS,
    NUMBER_GAPS,
    has_leading_zeros,
    is_word,
    plain_number,
    read_number,
    tidy,
    with_float_block,
)

# Options are named plainly, since a message may answer Python, a command or a notebook.
DROP = "leave it out with the option drop"
WAYS_OUT = f"{DROP}, or name it in the option categorical if its values are groups"
TRUTH_VALUES = {"False": "0", "True": "1", "": ""}
DATE = re.compile(
    r"(\d{4}-\d\d(-\d\d)?|\d{1,4}([-/. ])(\d\d?|[A-Za-z]{3,9})\3\d{1,4})([ T]\d\d?:.*)?"
    r"|(-?\d+ days?,? \+?)?\d\d?:\d\d(:[\d.]+)?|-?\d+:\d\d:[\d.]+"
)
Levels = dict[str, tuple[str, ...]]
MOST_NAMED = 10
# Whole numbers held as text are codes if they have so few values, and so many rows to a value.
MOST_CODES = 20
ROWS_A_CODE = 3


def typed(frame: pd.DataFrame, groups: Collection[str], numbers: Collection[str]) -> pd.DataFrame:
    """The table as float and categorical columns, with NaN for blank and infinite cells.

    Columns in `groups` or `numbers` must be of that kind. The others are judged by their cells.
    """
    convert = partial(_column, groups=groups, numbers=numbers)
    table = with_float_block(frame.infer_objects(), convert, also=groups, finite=True)
    return table.reset_index(drop=True)


def _column(column: "pd.Series[Any]", groups: Collection[str], numbers: Collection[str]) -> Any:
    name = str(column.name)
    try:
        codes, values = pd.factorize(column, sort=column.dtype != object)
    except TypeError as error:
        raise InputError(f"column {quoted(name)} holds lists or the like: {DROP}") from error
    labels = np.array(list(map(label, values.tolist())), dtype=object)
    if name in numbers:
        if set(labels) <= TRUTH_VALUES.keys():
            labels[:] = list(map(TRUTH_VALUES.get, labels))
        return np.asarray(_numbers(name, labels, codes, required=True))[codes]
    if not (name in groups or isinstance(column.dtype, pd.CategoricalDtype)):
        _refuse_dates(name, column.dtype, labels[labels != ""])
        if (parsed := _numbers(name, labels, codes, required=False)) is not None:
            labels[np.isnan(parsed[:-1])] = ""
            if not _are_codes(column, set(labels) - {""}):
                return parsed[codes]
    levels = pd.Index(labels[labels != ""], dtype=object).unique()
    if column.dtype == object or isinstance(column.dtype, pd.StringDtype):
        levels = levels.sort_values()
    return pd.Categorical.from_codes(np.append(levels.get_indexer(labels), -1)[codes], levels)


def is_text(column: "pd.Series[Any]") -> bool:
    """Whether every cell but the gaps is a string."""
    return pd.api.types.infer_dtype(column) == "string"


def _are_codes(column: "pd.Series[Any]", numerals: set[str]) -> bool:
    """Whether a column of numbers is more likely to name categories than to measure amounts."""
    are_few = len(numerals) <= min(MOST_CODES, len(column) / ROWS_A_CODE)
    return has_leading_zeros(numerals) or (
        are_few and is_text(column) and all(float(text).is_integer() for text in numerals)
    )


def _refuse_dates(name: str, dtype: Any, labels: Any) -> None:
    stored_as_dates = dtype.kind in "mM" or isinstance(dtype, pd.PeriodDtype)
    if stored_as_dates or (len(labels) and all(map(DATE.fullmatch, labels))):
        raise InputError(
            f"column {quoted(name)} holds dates or times: turn it into a number, {WAYS_OUT}"
        )


def _numbers(name: str, labels: Any, codes: Ints, required: bool) -> Floats | None:
    """The labels as numbers, and then NaN for the code -1. None if they are words.

    Refuses a mixture. The column is `labels[codes]`.
    """
    parsed = list(map(plain_number, labels))
    numeric = np.array([value is not None for value in parsed], dtype=bool)
    gaps = NUMBER_GAPS if numeric.any() else {""}
    words = ~numeric & np.array([text not in gaps for text in labels], dtype=bool)
    if not words.any():
        values = np.array([*parsed, None], dtype=float)
        return np.where(np.isinf(values), np.nan, values)
    word_rows = np.append(words, False)[codes]
    number_rows = np.append(numeric, False)[codes]
    found = (
        f"{listed(list(labels[words]), 3)} in {counted(word_rows.sum(), 'row')}, "
        f"first in data row {word_rows.argmax() + 1}"
    )
    if required:
        raise InputError(f"{quoted(name)} must hold numbers, but has {found}")
    if number_rows.sum() >= word_rows.sum() or numeric.sum() > 2 * words.sum():
        raise InputError(
            f"column {quoted(name)} holds numbers, but also {found}: correct that, {WAYS_OUT}"
        )
    decorated = any(read_number(text).values for text in labels[words])
    if decorated and not any(map(is_word, labels[words])):
        raise InputError(
            f"column {quoted(name)} holds numbers as text, {found}: convert them, {WAYS_OUT}"
        )
    return None


def label(value: Any) -> str:
    """A level's name, the same for 2, 2.0 and ' 2'. An infinite number or an error has none."""
    if isinstance(value, float | np.floating):
        return str(value).removesuffix(".0") if np.isfinite(value) else ""
    text = tidy(value)
    return "" if text in ERRORS else text


def levels_of(table: pd.DataFrame) -> Levels:
    """The levels that occur in each categorical column of a `typed` table."""
    groups = compress(table.columns.tolist(), [dtype.kind != "f" for dtype in table.dtypes])
    return {
        name: tuple(table[name].cat.remove_unused_categories().cat.categories) for name in groups
    }


def with_levels(table: pd.DataFrame, levels: Levels) -> pd.DataFrame:
    """The table with exactly these levels in its group columns. Refuses any other level."""
    table = table.copy(deep=False)
    for name, known in levels.items():
        refuse_unseen(name, table[name], known)
        table[name] = table[name].cat.set_categories(pd.Index(known, dtype=object))
    return table


def refuse_unseen(name: str, column: "pd.Series[Any]", known: Sequence[Any]) -> None:
    """Refuse a level in new rows that the data did not have."""
    if unseen := column[~column.isin(known)].unique().tolist():
        raise InputError(
            f"column {quoted(name)} has {listed(unseen)} in the new rows, "
            f"but the data had only {listed(known)}"
        )


def describe_gaps(gaps: pd.DataFrame) -> Note:
    """Say which columns of a true-or-false table have gaps, and in how many rows."""
    counts = gaps.sum()[gaps.any()]
    parts: list[str | Names] = []
    for name, count in counts.iloc[:MOST_NAMED].items():
        parts += [", ", names([name]), f" ({counted(count, 'row')})"]
    return note("blank, NA or infinite cells in ", *parts[1:], and_more(len(counts), MOST_NAMED))
