"""Splits a CSV or TSV file into cells, after finding its encoding and its delimiter."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import islice

import pandas as pd

from medianmodel.checks import InputError
from medianmodel.datasets import EXACT_FLOATS
from medianmodel.selector.tables.cells import (
    GAPS,
    HEAD_COLUMNS,
    HEAD_LINES,
    ZERO_PADDED,
    DecimalMarks,
    proven_marks,
    read_number,
    tidy,
    with_float_block,
)
from medianmodel.selector.tables.layout import Head
from medianmodel.selector.tables.limits import require_size

# A wide file's header is looked for in fewer lines, since each of their cells takes time.
HEAD_CELLS = 200_000
FEWEST_HEAD_LINES = 20
TIDY_ALREADY = re.compile("[!-~]*")


class Delimited:
    """A text file: its first lines, to find the header in, and then its body."""

    def __init__(self, raw: bytes, encoding: str | None) -> None:
        text = _decoded(raw, encoding)
        if not text or "\0" in text:
            raise InputError("it is empty, or not text or a workbook: save it as CSV UTF-8 or xlsx")
        self.data = text.lstrip("\ufeff").rstrip("\x1a").encode()
        del text
        if b"\r" in self.data:
            self.data = self.data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        self.lines = self.data.count(b"\n") + (not self.data.endswith(b"\n"))
        require_size("it", self.lines - 1, 1)
        if declared := re.match(rb'"?sep=([ -~\t])"?[,;\t]*(?=\n)', self.data, re.I):
            self.delimiter = declared[1].decode()
            self.data = self.data[declared.end() :]
        else:
            # csv.Sniffer is misled by titles and decimal commas. Ties go to the rarer character.
            self.delimiter = max("\t;|,", key=self._agreement)
            if self._agreement(self.delimiter) < min(0.5, self._agreement(" ")):
                self.delimiter = " "
        self.could_be_from_r = self.delimiter != ","
        self.head = self._head()

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        """Each record with the line it starts on."""
        lines = map(bytes.decode, io.BytesIO(self.data))
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True)
        line = 1
        try:
            for row in reader:
                yield line, row
                line = reader.line_num + 1
        except csv.Error as error:
            raise InputError(f"line {line} has an overlong cell: is a quote left open?") from error

    def _head(self) -> Head:
        rows = {}
        cells = 0
        filled = ((line, row) for line, row in self._records() if any(row))
        for line, row in islice(filled, HEAD_LINES):
            require_size(f"line {line}", 1, len(row))
            rows[line] = row if TIDY_ALREADY.fullmatch("".join(row)) else list(map(tidy, row))
            cells += len(row)
            if cells > HEAD_CELLS and len(rows) >= FEWEST_HEAD_LINES:
                break
        return {line: row for line, row in rows.items() if any(row)}

    def _agreement(self, delimiter: str) -> float:
        """The share of the first lines that this delimiter cuts into equally many cells."""
        sample = [line for line in islice(io.BytesIO(self.data), HEAD_LINES) if line.strip()]
        bare = (re.sub(rb'"[^"]*"', b"q", line) for line in sample)
        cut = (line.split(None if delimiter == " " else delimiter.encode()) for line in bare)
        widths = Counter(width for width in map(len, cut) if width > 1)
        return max(widths.values(), default=0) / max(len(sample), 1)

    def decimal_marks(self, header: int, chosen: str | None) -> DecimalMarks:
        """What the lines under the header show of the decimal mark."""
        rows = (row[:HEAD_COLUMNS] for line, row in self.head.items() if line > header)
        proven = proven_marks(map(read_number, {cell for row in rows for cell in row}))
        return DecimalMarks(chosen, proven, point_is_usual=self.delimiter != ";")

    def body(self, header: int, marks: DecimalMarks) -> pd.DataFrame:
        """The rows under line `header`, by line number, without blank ones.

        If the decimal mark is settled, plain numbers are converted here, quickly.
        """
        mark = marks.chosen or (min(marks.proven) if len(marks.proven) == 1 else None)
        stream = io.BytesIO(self.data)
        first = next(line for line, _ in self._records() if line > header)
        start = sum(map(len, islice(stream, first - 1)))
        parse = partial(self._parse, start, mark, self._zero_padded(start, first))
        try:
            body = parse(max(map(len, self.head.values())))
        except pd.errors.ParserError:
            # A later line is wider than the first ones, or a quote is never closed.
            widths = {line: len(row) for line, row in self._checked_records(first)}
            try:
                body = parse(max(widths.values()))
            except pd.errors.ParserError as error:
                raise InputError(f"line {max(widths)} opens a quote: close or remove it") from error
        if len(body) == self.lines - first + 1:
            body.index = pd.RangeIndex(first, self.lines + 1)
        else:
            body.index = pd.Index([line for line, _ in self._checked_records(first)])
        return body.drop(index=self._blank_lines(body))

    def _zero_padded(self, start: int, first: int) -> set[int]:
        """The columns that have a cell such as 01, from line `first`, which is at byte `start`."""
        # Splitting every line is slow, and a search of the bytes shows that most files need none.
        edges = rb'\s"' + re.escape(self.delimiter.encode())
        if not re.compile(rb"0(?<![^%b]0)\d+(?![^%b])" % (edges, edges)).search(self.data, start):
            return set()
        rows = (row for line, row in self._records() if line >= first)
        return {j for row in rows for j, cell in enumerate(row) if ZERO_PADDED.match(cell)}

    def _blank_lines(self, body: pd.DataFrame) -> list[int]:
        """A row of NAs is a row of data with gaps. A row of bare delimiters is not."""
        empty = set(body.index[body.isna().all(axis=1)])
        padding = b' \t\n"' + self.delimiter.encode()
        numbered = enumerate(islice(io.BytesIO(self.data), max(empty, default=0)), 1)
        return [line for line, text in numbered if line in empty and not text.strip(padding)]

    def _checked_records(self, first: int) -> Iterator[tuple[int, list[str]]]:
        """The records from line `first`. Refuses a cell whose quotes have swallowed other rows."""
        width = max(sum(map(bool, row)) for row in self.head.values())
        for line, row in self._records():
            if line >= first:
                broken = (cell for cell in row if "\n" in cell)
                if any(cell.count(self.delimiter) >= max(width - 1, 1) for cell in broken):
                    raise InputError(f"line {line} opens a quote: close or remove it")
                yield line, row

    def _parse(self, start: int, mark: str | None, as_text: set[int], width: int) -> pd.DataFrame:
        require_size("it", self.lines - 1, width)
        # A first line of full width tells pandas how many columns there are.
        names = self.delimiter.join(f'"{j}"' for j in range(width)).encode()
        body: pd.DataFrame = pd.read_csv(
            io.BytesIO(b"".join([names, b"\n", memoryview(self.data)[start:]])),
            sep=self.delimiter,
            decimal=mark or "\x01",  # no file has this one, so that 1.234 stays text
            dtype=dict.fromkeys(as_text, object) or None,  # even an empty dict slows a wide file
            keep_default_na=False,
            na_values=list(GAPS),
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
            **EXACT_FLOATS,
        )
        body.columns = pd.RangeIndex(width)
        return with_float_block(body, pd.Series)


def _decoded(raw: bytes, encoding: str | None) -> str | None:
    if encoding is None:
        from bs4 import UnicodeDammit

        return UnicodeDammit(raw, user_encodings=["utf-8", "cp1252"]).unicode_markup if raw else ""
    try:
        return raw.decode(encoding)
    except LookupError as error:
        raise InputError(f"encoding must be a name such as 'cp1251', not {encoding!r}") from error
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"line {line} is not {encoding} text: name the encoding that it was saved in"
        ) from error
