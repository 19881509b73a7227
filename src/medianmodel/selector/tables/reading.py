"""Reads a table as people save it, and refuses to guess where it could mean two things."""

import bz2
import gzip
import lzma
import os
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from medianmodel import checks
from medianmodel.checks import InputError
from medianmodel.notes import Note
from medianmodel.phrases import quoted
from medianmodel.selector.tables.cells import converted
from medianmodel.selector.tables.delimited import Delimited
from medianmodel.selector.tables.layout import (
    LINE,
    find_header,
    refuse_second_header,
    refuse_summaries,
    with_names,
    without_footnotes,
)
from medianmodel.selector.tables.limits import MAX_FILE_BYTES, require_bytes
from medianmodel.selector.tables.typed_files import TYPED_READERS
from medianmodel.selector.tables.workbook import OLD_EXCEL, ZIP, Sheet

NOTES = "medianmodel notes"
UNPACKERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def read_table(
    path: str | os.PathLike[str],
    *,
    sheet: str | int | None = None,
    decimal: str | None = None,
    header: int | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """The table in a CSV, TSV, Excel, Stata (.dta) or Parquet file.

    The options are needed only where a file is ambiguous: `sheet` is a name or a position from 1,
    `decimal` is "." or ",", and `header` is the line of column names, from 1. Text is read by its
    byte-order mark, as UTF-8 or as Windows-1252, unless `encoding` names another, such as "cp1251".
    Titles, blank rows and columns, and unnamed row names are left out. Anything left out that might
    have been data is told in the table's `attrs`, and `select` repeats it in its notes.
    The file may be compressed (.gz, .bz2 or .xz). Parquet needs the package pyarrow, and its named
    index becomes a column. A Stata column becomes a category if all its values have labels.

    Returns:
        The table. From text or a workbook, all its numbers are floats. A column of whole numbers
        with leading zeros, such as 01, 02 and 10, holds codes, and stays text.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "trial.csv")
    ...     _ = path.write_text("Trial 7\\n\\ny;dose\\n1,5;10%\\n2,5;20%\\n")
    ...     read_table(path)
         y  dose
    0  1.5   0.1
    1  2.5   0.2
    """
    table = read_labelled(path, sheet, decimal, header, encoding)
    return table if table.index.name is None else table.reset_index(drop=True)


def read_labelled(
    path: str | os.PathLike[str],
    sheet: str | int | None = None,
    decimal: str | None = None,
    header: int | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """As `read_table`, but indexed by the file's row names, or else by its own numbering."""
    if decimal is not None:
        checks.choice("decimal", decimal, [".", ","])
    if header is not None:
        checks.whole("header", header, 1)
    file = Path(path).expanduser()
    try:
        require_bytes("it", file.stat().st_size, MAX_FILE_BYTES)
        raw, suffix = _contents(file)
        if suffix not in TYPED_READERS:
            table, told = _table(_open(raw, sheet, encoding), decimal, header)
        elif {sheet, decimal, header, encoding} == {None}:
            table, told = TYPED_READERS[suffix](raw)
        else:
            raise InputError("sheet, decimal, header and encoding do not apply to such a file")
    except OSError as error:
        raise InputError(f"cannot read {str(path)!r}: {error.strerror}") from error
    except InputError as error:
        raise InputError(f"{quoted(file.name)}: {error}") from error
    if told:
        table.attrs[NOTES] = tuple(told)
    return table


def _contents(file: Path) -> tuple[bytes, str]:
    """The file's bytes, unpacked, and the suffix that tells their format."""
    unpack = UNPACKERS.get(file.suffix.lower())
    if unpack is None:
        return file.read_bytes(), file.suffix.lower()
    try:
        with unpack(file) as stream:
            raw: bytes = stream.read(MAX_FILE_BYTES + 1)
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"it cannot be unpacked: {error}") from error
    require_bytes("unpacked, its beginning alone", len(raw), MAX_FILE_BYTES)
    return raw, Path(file.stem).suffix.lower()


def _open(raw: bytes, sheet: str | int | None, encoding: str | None) -> Sheet | Delimited:
    if raw.startswith((ZIP, OLD_EXCEL)):
        return Sheet(raw, sheet)
    if sheet is not None:
        raise InputError("it is not a workbook, so it has no sheet to choose")
    return Delimited(raw, encoding)


def _table(
    source: Sheet | Delimited, decimal: str | None, header: int | None
) -> tuple[pd.DataFrame, list[Note]]:
    head = source.head
    header = header or find_header(head)
    if header not in head or header == max(head):
        raise InputError(f"line {header} must hold the column names, with the data under it")
    refuse_second_header(head, header)
    marks = source.decimal_marks(header, decimal)
    body, footnotes = without_footnotes(source.body(header, marks))
    if body.empty:
        raise InputError(f"there are no data under the column names in line {header}")
    body, labels, row_names = with_names(body, head[header], source.could_be_from_r)
    table = converted(body, marks)
    refuse_summaries(table)
    table.index = table.index.rename(LINE) if labels is None else labels
    return table, footnotes + row_names


def reading_notes(table: object) -> list[Note]:
    """What `read_table` left out of this table, if that is where it came from."""
    stored = getattr(table, "attrs", {}).get(NOTES, ())
    # A table that was saved with its attrs comes back with plain lists in their place.
    return [item for item in stored if isinstance(item, Note)]
