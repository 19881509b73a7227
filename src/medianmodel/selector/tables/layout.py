"""Finds the table among a file's lines: its header, its row names, and rows that are not data."""

import re
from statistics import median_high
from typing import Any

import numpy as np
import pandas as pd

from medianmodel.checks import InputError
from medianmodel.notes import Note, names, note
from medianmodel.phrases import listed, quoted, require_unique
from medianmodel.selector.tables.cells import HEAD_COLUMNS, is_word, read_number, tidy

# The first lines of a file that are not blank, by line number, as tidy text.
Head = dict[int, list[str]]
# The name of an index says how the file tells its rows apart. Both numberings are from 1.
LINE = "line"
DATA_ROW = "data row"
ROW_NAME = "row name"
TOTAL = re.compile(r"((grand|sub)[- ]?)?totals?:?|(sum|summe|gesamt|gesamtergebnis):?", re.I)
SUMMARY = re.compile(r"(mean|average|avg|median|mittelwert|moyenne|sd|std|totals? .*):?", re.I)
REMOVE = "remove that row from the file"


def count_numbers(row: list[str]) -> int:
    """How many of a row's first cells are numbers."""
    return sum(bool(read_number(cell).values) for cell in row[:HEAD_COLUMNS])


def find_header(head: Head) -> int:
    """The line of column names: the widest line of words above the first full line of data."""
    filled = {line: sum(map(bool, row)) for line, row in head.items()}
    numbers = {line: count_numbers(row) for line, row in head.items()}
    data = [line for line in head if numbers[line]]
    if not data:
        raise InputError("found no rows with numbers: a table has a line of names, then the data")
    width = median_high(filled[line] for line in data)
    usual_numbers = median_high(numbers[line] for line in data)
    full = (line for line in data if filled[line] >= width and numbers[line] >= usual_numbers)
    start = next(full, data[0])
    # A column of row names has no name of its own.
    least_width = max(width - 1, min(width, 2))
    wide = [line for line in head if line <= start and filled[line] >= least_width]
    worded = [line for line in wide if not numbers[line] and any(map(is_word, head[line]))]
    if worded:
        # Of two equally wide lines, one with a blank line under it is a title.
        return max(worded, key=lambda line: (filled[line], line + 1 in head))
    return _header_with_numbers(head, wide[0] if wide else start)


def _header_with_numbers(head: Head, line: int) -> int:
    """Names may be numbers (years, wavelengths), if a word stands over a column of numbers."""
    names = head[line]
    below = [row for later, row in head.items() if later > line]
    for j, name in enumerate(names):
        if is_word(name) and 2 * sum(count_numbers(row[j : j + 1]) for row in below) > len(below):
            return line
    above = head.get(line - 1, [])
    if len(above) > 1 and all(map(is_word, above)):
        raise InputError(
            f"line {line} has {len(names)} cells under {len(above)} names ({listed(above, 3)}): "
            "name every column, and put quotes round numbers and text that have commas"
        )
    raise InputError(
        f"line {line} ({listed(names, 3)}) looks like data, not column names: add a line of names, "
        f"or set the option header to {line} if these are the names"
    )


def refuse_second_header(head: Head, header: int) -> None:
    """Refuse a line of units or more names under the header."""
    line, *later = [line for line in head if line > header]
    if not later or count_numbers(head[line]):
        return
    words = [cell for cell in head[line] if is_word(cell)]
    usual_words = median_high(sum(map(is_word, head[other][:HEAD_COLUMNS])) for other in later)
    if len(words) > usual_words + 1:
        raise InputError(
            f"line {line} ({listed(words, 3)}) looks like a second header or units: remove "
            f"it, or set the option header to {line} if it holds the names"
        )


def without_footnotes(body: pd.DataFrame) -> tuple[pd.DataFrame, list[Note]]:
    """Cut off the last lines if each is one piece of text at the left, and say so."""
    margin = body.notna().any().idxmax()
    end = len(body)
    while end and body.shape[1] > 1:
        cells = body.iloc[end - 1].dropna()
        if list(cells.index) != [margin] or not is_word(tidy(cells.iloc[0])):
            break
        if body[margin].eq(cells.iloc[0]).sum() > 1:  # a level, in a row with gaps
            break
        end -= 1
    if end == len(body):
        return body, []
    opening = f"Left out the text under the table, from line {body.index[end]}: "
    return body.iloc[:end], [note(opening, names(body.iloc[end].dropna()), ".")]


def with_names(
    body: pd.DataFrame, header: list[str], from_r: bool
) -> tuple[pd.DataFrame, "pd.Index[str] | None", list[Note]]:
    """The columns that have names, and any row names. Any other column must be blank.

    `from_r` says whether R's write.table could have written the file.
    """
    filled = body.notna().any().to_numpy()
    names = ["" if re.fullmatch(r"Unnamed: 0(\.\d+)?", name) else name for name in header]
    # R's write.table starts every line but the header with the row's name. An unquoted decimal
    # comma, or a name left out of a sheet, looks the same, so elsewhere only row numbers count.
    one_short = names[-1] and filled[len(names) :].tolist() == [True]
    last_is_filled = one_short and body[len(names)].notna().mean() > 0.5
    if last_is_filled and (_counts_rows(body[0]) or (from_r and body[0].is_unique)):
        names.insert(0, "")
    names += [""] * (body.shape[1] - len(names))
    told = []
    labels = None
    for j, name in enumerate(names):
        if not name and filled[j] and any(map(tidy, body[j].dropna())):
            if any(names[:j]) or not _could_be_index(body[j]):
                cells = body[j].dropna()
                raise InputError(
                    f"line {cells.index[0]}: {quoted(tidy(cells.iloc[0]))} is in column {j + 1}, "
                    "which has no name: name or remove it, or quote a cell that was split"
                )
            if not _counts_rows(body[j]):
                labels, remark = as_row_names(body[j], "the unnamed column")
                told.append(remark)
    named = {j: name for j, name in enumerate(names) if name}
    require_unique(named.values())
    return body[list(named)].set_axis(list(named.values()), axis=1), labels, told


def as_row_names(column: "pd.Series[Any]", what: str) -> tuple["pd.Index[str]", Note]:
    """A column as an index, and a note that says so in case it was data."""
    labels = pd.Index(list(map(tidy, column)), name=ROW_NAME)
    return labels, note(
        f"Took {what} (", names(labels[:2]), ", ...) for row names, not data.", minor=True
    )


def _could_be_index(column: "pd.Series[Any]") -> bool:
    """Whether a column holds different labels or whole numbers, with no gap."""
    if column.isna().any():
        return False
    if column.dtype.kind not in "iuf":
        return column.is_unique
    return bool((column == column.round()).all())


def _counts_rows(column: "pd.Series[Any]") -> bool:
    return any(np.array_equal(column, np.arange(len(column)) + start) for start in (0, 1))


def refuse_summaries(table: pd.DataFrame) -> None:
    """Refuse a row that sums up the others, or that repeats the header."""
    for name in table.select_dtypes(exclude="number"):
        _refuse_labelled_summary(table, name)
    _refuse_unlabelled_total(table)


def _refuse_labelled_summary(table: pd.DataFrame, name: Any) -> None:
    column = table[name]
    last_cells = set(column.iloc[-3:])
    for text, count in column.value_counts().items():
        if not isinstance(text, str):
            continue
        sums_up = TOTAL.fullmatch(text) or (text in last_cells and SUMMARY.fullmatch(text))
        # A level called 'total' or 'average' occurs more than once.
        if sums_up and (count == 1 or text.lower().startswith("sub")):
            raise InputError(
                f"line {(column == text).idxmax()}: {quoted(text)} looks like a summary of "
                f"other rows: {REMOVE}, or reword the cell if the row is data"
            )
        if text == name:
            repeats = (table[column == text] == table.columns).all(axis=1)
            if repeats.any():
                line = repeats.idxmax()
                raise InputError(f"line {line} repeats the header ({quoted(text)}): {REMOVE}")


def _refuse_unlabelled_total(table: pd.DataFrame) -> None:
    values = table.select_dtypes("number").to_numpy(dtype=float)
    given = np.isfinite(values[-1])
    last_row = values[-1, given]
    with np.errstate(all="ignore"):
        sums = np.nansum(values[:-1], axis=0)[given]
    agree = np.allclose(last_row, sums, rtol=1e-6, atol=0)
    if len(values) > 3 and np.count_nonzero(sums) > 1 and agree:
        raise InputError(
            f"line {table.index[-1]} ({listed([tidy(value) for value in last_row], 3)}) "
            f"is the total of the rows above it: {REMOVE}"
        )
