"""Reads Stata and Parquet files, which store their columns' names and types."""

import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from medianmodel.checks import InputError
from medianmodel.notes import Note
from medianmodel.phrases import quoted
from medianmodel.selector.tables.cells import tidy
from medianmodel.selector.tables.layout import DATA_ROW, as_row_names

# For each labelled column, the number behind each label that occurs.
ValueLabels = dict[str, dict[str, int]]
VALUE_LABELS = "medianmodel value labels"
# Before version 117, Stata's format had no tags. These are the bytes in the header, in a name and
# in a column's format, from each version on.
OLD_LAYOUTS = {
    102: (40, 9, 7),
    103: (42, 9, 7),
    105: (60, 9, 12),
    108: (109, 9, 12),
    110: (109, 33, 12),
    114: (109, 33, 49),
}


def read_stata(raw: bytes) -> tuple[pd.DataFrame, list[Note]]:
    """A column is a group only if all its values have labels. One label may just mark a ceiling."""
    reader: Any
    with _explained("Stata's"), pd.read_stata(io.BytesIO(raw), iterator=True) as reader:
        table = _numbered(reader.read(convert_categoricals=False))
        label_sets = reader.value_labels()
        described = reader.variable_labels()
    found: ValueLabels = {}
    for name, set_name in zip(table.columns, _label_set_names(raw, table.shape[1]), strict=True):
        if set_name in label_sets and (codes := _codes(table[name], label_sets[set_name])):
            found[name] = codes
            if len(codes) == table[name].nunique():
                table[name] = pd.Categorical(table[name]).rename_categories(
                    {code: text for text, code in codes.items()}
                )
    told = []
    if "index" in table.columns[:1] and not described["index"] and _is_pandas_index(table["index"]):
        index = table.pop("index")
        if not np.array_equal(index, np.arange(len(index))):
            table.index, remark = as_row_names(index, "the column 'index'")
            told.append(remark)
    if found:
        table.attrs[VALUE_LABELS] = found
    return table, told


def _label_set_names(raw: bytes, columns: int) -> list[str]:
    """The name of the set of value labels that each column uses. Columns can share a set.

    pandas does not tell, so the names are read from the file's header, as Stata's `help dta`
    describes it. They have a fixed width, and end at a zero byte.
    """
    if tagged := re.search(b"</formats><value_label_names>(.*?)</value_label_names>", raw, re.S):
        width = len(tagged[1]) // columns
        start = tagged.start(1)
    else:
        header, width, formats = OLD_LAYOUTS[max(v for v in OLD_LAYOUTS if v <= raw[0])]
        # Before them come each column's type (1 byte), name, sort order (2 bytes) and format.
        start = header + columns * (3 + width + formats) + 2
    fields = np.frombuffer(raw, f"S{width}", columns, start)
    return [name.split(b"\0")[0].decode("utf-8" if width > 33 else "latin-1") for name in fields]


def value_labels(table: object) -> ValueLabels:
    """Those of the Stata file that this table was read from, if it was."""
    return dict(getattr(table, "attrs", {}).get(VALUE_LABELS, {}))


def read_parquet(raw: bytes) -> tuple[pd.DataFrame, list[Note]]:
    """An index that has a name was a column once, and becomes one again."""
    with _explained("Parquet"):
        table = pd.read_parquet(io.BytesIO(raw))
    for name in reversed([name for name in table.index.names if name is not None]):
        table = table.reset_index(name, drop=name in table.columns)
    return (_numbered(table) if table.index.equals(pd.RangeIndex(len(table))) else table), []


TYPED_READERS: dict[str, Callable[[bytes], tuple[pd.DataFrame, list[Note]]]] = {
    ".dta": read_stata,
    ".parquet": read_parquet,
}


@contextmanager
def _explained(kind: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise InputError("reading Parquet needs another package: pip install pyarrow") from error
    except Exception as error:  # a damaged file fails in many ways
        raise InputError(f"it cannot be read in {kind} format: {quoted(error)}") from error


def _numbered(table: pd.DataFrame) -> pd.DataFrame:
    return table.set_axis(pd.RangeIndex(1, len(table) + 1, name=DATA_ROW))


def _codes(column: "pd.Series[Any]", labels: dict[Any, str]) -> dict[str, int]:
    """In rising order. Numbers that share a label stay apart, as they do in Stata."""
    present = set(column.dropna().unique().tolist())
    texts = {int(code): tidy(labels[code]) for code in sorted(labels) if code in present}
    counts = Counter(texts.values())
    return {
        text if counts[text] == 1 else f"{text} ({code})": code
        for code, text in texts.items()
        if text
    }


def _is_pandas_index(column: "pd.Series[Any]") -> bool:
    """Different labels or whole numbers, or the row numbers of tables that were stacked."""
    if column.dtype.kind not in "iu":
        return column.dtype.kind == "O" and column.is_unique
    return column.is_unique or bool(
        ((column == 0) | (column.diff() == 1)).all() and column.max() > 1
    )
