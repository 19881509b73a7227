"""What each column of a table holds: numbers or groups, their levels, and any gaps."""

import re
from collections.abc import Collection, Mapping, Sequence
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
    is_word,
    plain_number,
    read_number,
    tidy,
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


def typed(frame: pd.DataFrame, groups: Collection[str], numbers: Collection[str]) -> pd.DataFrame:
    """The table as float and categorical columns, with NaN for blank and infinite cells.

    Columns in `groups` or `numbers` must be of that kind. The others are judged by their cells.
    """
    frame = frame.infer_objects()
    plain = np.array([dtype.kind in "iuf" for dtype in frame.dtypes], dtype=bool)
    plain &= np.array([name not in groups for name in frame.columns.tolist()], dtype=bool)
    numeric = frame if plain.all() else frame.loc[:, plain]
    # All the number columns move as one block: a pandas call for each is too slow for wide tables.
    block = numeric.to_numpy(dtype=float, na_value=np.nan)
    if np.isinf(block).any():
        block = np.where(np.isinf(block), np.nan, block)
    others = {
        name: _column(name, frame[name], name in groups, name in numbers)
        for name in compress(frame.columns.tolist(), ~plain)
    }
    table = pd.DataFrame(block, columns=numeric.columns, copy=False)
    return pd.concat([table, pd.DataFrame(others)], axis=1)[frame.columns] if others else table


def _column(name: str, column: "pd.Series[Any]", is_group: bool, is_number: bool) -> Any:
    try:
        codes, values = pd.factorize(column, sort=column.dtype != object)
    except TypeError as error:
        raise InputError(f"column {quoted(name)} holds lists or the like: {DROP}") from error
    labels = np.array([label(value) for value in values.tolist()], dtype=object)
    if is_number:
        if set(labels) <= TRUTH_VALUES.keys():
            labels = np.array([TRUTH_VALUES[text] for text in labels], dtype=object)
        return _numbers(name, labels, codes, required=True)
    if not (is_group or isinstance(column.dtype, pd.CategoricalDtype)):
        _refuse_dates(name, column.dtype, labels[labels != ""])
        if (numbers := _numbers(name, labels, codes, required=False)) is not None:
            return numbers
    levels = list(dict.fromkeys(labels[labels != ""]))
    if column.dtype == object or isinstance(column.dtype, pd.StringDtype):
        levels.sort()
    recoded = np.append(pd.Index(levels, dtype=object).get_indexer(pd.Index(labels)), -1)
    return pd.Categorical.from_codes(recoded[codes], pd.Index(levels, dtype=object))


def _refuse_dates(name: str, dtype: Any, labels: Any) -> None:
    stored_as_dates = dtype.kind in "mM" or isinstance(dtype, pd.PeriodDtype)
    if stored_as_dates or (len(labels) and all(map(DATE.fullmatch, labels))):
        raise InputError(
            f"column {quoted(name)} holds dates or times: turn it into a number, {WAYS_OUT}"
        )


def _numbers(name: str, labels: Any, codes: Ints, required: bool) -> Floats | None:
    """The column `labels[codes]` as numbers, or None if it is text. Refuses a mixture."""
    parsed = [plain_number(text) for text in labels]
    numeric = np.array([value is not None for value in parsed], dtype=bool)
    gaps = NUMBER_GAPS if numeric.any() else {""}
    words = ~numeric & np.array([text not in gaps for text in labels], dtype=bool)
    if not words.any():
        values = np.array([*parsed, None], dtype=float)[codes]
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
    groups = [str(name) for name, dtype in table.dtypes.items() if dtype.kind != "f"]
    return {
        name: tuple(table[name].cat.remove_unused_categories().cat.categories) for name in groups
    }


def with_levels(table: pd.DataFrame, levels: Mapping[str, tuple[str, ...]]) -> pd.DataFrame:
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
    counts = gaps.sum()
    counts = counts[counts > 0]
    parts: list[str | Names] = []
    for name, count in counts.iloc[:MOST_NAMED].items():
        parts += [", ", names([name]), f" ({counted(count, 'row')})"]
    return note("blank, NA or infinite cells in ", *parts[1:], and_more(len(counts), MOST_NAMED))
