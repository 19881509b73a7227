"""Reads the cells of one sheet of an Excel or OpenDocument workbook."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import reduce
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from medianmodel.checks import InputError
from medianmodel.phrases import listed, quoted
from medianmodel.selector.tables.cells import HEAD_LINES, DecimalMarks, tidy
from medianmodel.selector.tables.layout import Head, count_numbers
from medianmodel.selector.tables.limits import MAX_WORKBOOK_BYTES, require_bytes, require_size

# The first bytes of each kind of workbook.
ZIP = b"PK\x03\x04"
OLD_EXCEL = b"\xd0\xcf\x11\xe0"
FILLED_CELL = re.compile(rb'<c\b[^>]* r="([A-Z]+)(\d+)"[^>]*(?<!/)>(?!</c>)')
UNREADABLE = (CalamineError, zipfile.BadZipFile, zlib.error, OverflowError)


class Sheet:
    """One sheet of a workbook: its first lines, to find the header in, and then its body."""

    could_be_from_r = False

    def __init__(self, raw: bytes, sheet: str | int | None) -> None:
        with _explained():
            if raw.startswith(ZIP):
                _require_small(zipfile.ZipFile(io.BytesIO(raw)))
            book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
            self.rows = _only_table(book) if sheet is None else _rows(book, _name(book, sheet))
        self.head = _head(self.rows)

    def decimal_marks(self, header: int, chosen: str | None) -> DecimalMarks:
        """Cells stored as numbers say nothing about how those stored as text were typed."""
        return DecimalMarks(chosen, proven=set(), point_is_usual=True)

    def body(self, header: int, marks: DecimalMarks) -> pd.DataFrame:
        """The rows under row `header`, by row number, without blank ones."""
        cells = np.array(self.rows[header:], dtype=object)
        cells[cells == ""] = np.nan
        body = pd.DataFrame(cells, pd.RangeIndex(header + 1, len(self.rows) + 1), dtype=object)
        return body.dropna(how="all").infer_objects()


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # calamine's Rust code panics on an absurd cell, and that exception cannot be imported.
        panicked = type(error).__name__ == "PanicException"
        if not (panicked or isinstance(error, UNREADABLE)):
            raise
        raise InputError(
            f"it cannot be opened as a workbook ({tidy(error)}): save it again as xlsx or CSV"
        ) from error


def _require_small(archive: zipfile.ZipFile) -> None:
    """calamine sets memory aside for the whole rectangle round a sheet's filled cells.

    The size that a sheet declares is no guide, since it counts cells that only have a format.
    """
    unpacked = sum(part.file_size for part in archive.infolist())
    require_bytes("unpacked, it", unpacked, MAX_WORKBOOK_BYTES)
    for name in (name for name in archive.namelist() if name.startswith("xl/worksheets/")):
        letters = {b"A"}
        last_row = 0
        for cell in FILLED_CELL.finditer(archive.read(name)):
            letters.add(cell[1])
            last_row = max(last_row, int(cell[2]))
        last_column = max(letters, key=_column_number)
        what = f"a sheet that reaches cell {last_column.decode()}{last_row}"
        require_size(what, last_row, _column_number(last_column), "clear the distant cells")


def _column_number(letters: bytes) -> int:
    """1 for A, 27 for AA."""
    return reduce(lambda total, letter: 26 * total + letter - ord("A") + 1, letters, 0)


def _rows(book: CalamineWorkbook, name: str) -> list[list[Any]]:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    return [[cell.value if isinstance(cell, CellError) else cell for cell in row] for row in rows]


def _head(rows: Iterable[list[Any]]) -> Head:
    texts = ((line, list(map(tidy, row))) for line, row in enumerate(rows, 1))
    return dict(islice(((line, row) for line, row in texts if any(row)), HEAD_LINES))


def _name(book: CalamineWorkbook, sheet: str | int) -> str:
    if str(sheet) in book.sheet_names:
        return str(sheet)
    if str(sheet).isdecimal() and 1 <= int(sheet) <= len(book.sheet_names):
        return book.sheet_names[int(sheet) - 1]
    raise InputError(
        f"sheet must be one of {listed(book.sheet_names, 10)} or a position from 1, "
        f"not {quoted(sheet)}"
    )


def _only_table(book: CalamineWorkbook) -> list[list[Any]]:
    """The one visible sheet with rows of numbers, passing over covers and notes."""
    names = [
        about.name for about in book.sheets_metadata if about.visible == SheetVisibleEnum.Visible
    ]
    sheets = {name: _rows(book, name) for name in names}
    if len(sheets) > 1:
        sheets = {name: rows for name, rows in sheets.items() if _has_table(_head(rows))}
    if len(sheets) != 1:
        raise InputError(
            f"choose one of the sheets {listed(list(sheets) or names, 10)} with the option sheet"
        )
    return sheets.popitem()[1]


def _has_table(head: Head) -> bool:
    return sum(count_numbers(row) > 0 and sum(map(bool, row)) > 1 for row in head.values()) > 2
