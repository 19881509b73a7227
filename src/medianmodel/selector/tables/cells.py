"""Parses cells of text: numbers in their usual spellings, gaps, truth values, codes or words."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from medianmodel.checks import InputError
from medianmodel.phrases import quoted

# So much of a file is looked at to find its header and its decimal mark.
HEAD_LINES = 200
HEAD_COLUMNS = 100
GAPS = frozenset({"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "<NA>", "NULL", "\\N"})
# Among words these could be levels (no treatment, a negative test), so only numbers lose them.
NUMBER_GAPS = GAPS | {".", "..", "-", "–", "—", "?", "na", "n.a.", "null", "None", "#NULL!"}
# What a spreadsheet shows where its formula failed.
ERRORS = frozenset({"#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#SPILL!", "#CALC!"})
INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060"))
MARKS = (".", ",")
PLAIN = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|(?a:inf|infinity|nan))", re.I)
ZERO_PADDED = re.compile("0[0-9]+")
DECORATED = re.compile(
    r"'?(?P<bracket>\()?(?P<sign>[-+]?)(?P<before>[$€£¥]?) ?(?P<late>-?)(?P<digits>[\d.,' ]*\d\.?)"
    r"(?P<power>[eE][-+]?\d{1,4})? ?(?P<after>[$€£¥%]?)(?(bracket)\))"
)
DIGITS = {
    mark: re.compile(
        rf"(\d*|[1-9]\d{{0,2}}(?P<gap>[{other}' ])(\d{{2,3}}(?P=gap))*\d{{3}})([{mark}]\d*)?"
    )
    for mark, other in [MARKS, MARKS[::-1]]
}


class Number(NamedTuple):
    """A cell read as a number. `1,234` has two values, `0,5` has one and a word has none."""

    values: dict[str, float]  # under each decimal mark that fits
    unit: str = ""  # a currency's sign, or %


def tidy(cell: Any) -> str:
    """A cell as text, without padding, line breaks, invisible characters or detached accents."""
    text = str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(INVISIBLE))
    return " ".join(text.split())


def plain_number(text: str) -> float | None:
    """The number in text that a program wrote: a decimal point, no separators and no unit."""
    return float(text) if PLAIN.fullmatch(text) else None


def read_number(text: str) -> Number:
    """The number in text that a person or a spreadsheet wrote."""
    if text.lower() in ("inf", "+inf", "-inf"):
        return Number(dict.fromkeys(MARKS, float(text)))
    match = DECORATED.fullmatch(text.replace("−", "-").replace("’", "'"))
    if not match:
        return Number({})
    sign = "-" if match["bracket"] or match["late"] or match["sign"] == "-" else ""
    # A percentage moves the exponent, since dividing by 100 would round a second time.
    power = int((match["power"] or "e0")[1:]) - 2 * (match["after"] == "%")
    values = {}
    for mark, pattern in DIGITS.items():
        if grouped := pattern.fullmatch(match["digits"]):
            digits = grouped[0].replace(grouped["gap"] or " ", "").replace(mark, ".")
            values[mark] = float(f"{sign}{digits}e{power}")
    return Number(values, match["before"] + match["after"])


def is_word(text: str) -> bool:
    """Whether a tidy cell is not a number, a gap or a spreadsheet's error."""
    return text not in NUMBER_GAPS and text not in ERRORS and not read_number(text).values


def has_leading_zeros(numerals: Collection[str]) -> bool:
    """Whether these are whole numbers of which some start with a zero, as codes such as 01 do."""
    return all(map(str.isdigit, numerals)) and any(map(ZERO_PADDED.fullmatch, numerals))


def proven_marks(numbers: Iterable[Number]) -> set[str]:
    """The decimal marks that these numbers prove to be in use, as 0,5 does and 1,500 does not."""
    return {mark for number in numbers if len(number.values) == 1 for mark in number.values}


@dataclass(frozen=True)
class DecimalMarks:
    """What is known of a file's decimal mark, to settle cells such as 1.234 and 1,234."""

    chosen: str | None  # by the user
    proven: set[str]  # by the file's other cells
    point_is_usual: bool  # if so, 1.234 is a decimal unless some cell has a decimal comma

    def values(self, text: str, number: Number, in_column: set[str]) -> set[float]:
        """What a cell can still mean. Marks proven in its own column outrank the file's."""
        allowed = {self.chosen} if self.chosen else in_column or self.proven or set(MARKS)
        values = {value for mark, value in number.values.items() if mark in allowed}
        no_commas = "," not in in_column | self.proven
        if len(values) > 1 and self.point_is_usual and "." in text and no_commas:
            return {number.values["."]}
        return values


def with_float_block(
    frame: pd.DataFrame,
    convert: Callable[["pd.Series[Any]"], Any],
    also: Collection[str] = (),
    finite: bool = False,
) -> pd.DataFrame:
    """The frame with its number columns as floats, and the others, and those in `also`, converted.

    The floats are one block. pandas may store each column apart, which makes wide tables slow.
    If they must be `finite`, an infinite one becomes NaN.
    """
    labels = frame.columns.tolist()
    is_number = np.array([dtype.kind in "iuf" for dtype in frame.dtypes], dtype=bool)
    is_number &= [label not in also for label in labels]
    numbers = frame if is_number.all() else frame.loc[:, is_number]
    block = numbers.to_numpy(dtype=float, na_value=np.nan)
    if finite and np.isinf(block).any():
        block = np.where(np.isinf(block), np.nan, block)
    table = pd.DataFrame(block, frame.index, numbers.columns, copy=False)
    if others := {label: convert(frame[label]) for label in compress(labels, ~is_number)}:
        return pd.concat([table, pd.DataFrame(others, frame.index)], axis=1)[frame.columns]
    return table


def converted(body: pd.DataFrame, marks: DecimalMarks) -> pd.DataFrame:
    """The table with its cells as values, and all its numbers as floats."""
    first_cells = body.select_dtypes(exclude="number").iloc[:HEAD_LINES].to_numpy().flat
    typed = (read_number(tidy(cell)) for cell in first_cells if isinstance(cell, str))
    marks = replace(marks, proven=marks.proven | proven_marks(typed))
    # Without the copy, the block could be a read-only view, and users edit this table.
    return with_float_block(body, partial(_column, marks=marks)).copy()


def _column(column: "pd.Series[Any]", marks: DecimalMarks) -> "pd.Series[Any]":
    """Words among numbers are kept, since the column may not be needed."""
    codes, cells = pd.factorize(column)
    texts = list(map(tidy, cells))
    numbers = list(map(_number, cells.tolist(), texts))
    rows = np.bincount(codes + 1, minlength=len(texts) + 1)[1:]
    is_number = np.array([bool(number.values) for number in numbers], dtype=bool)
    is_word = ~is_number & ~pd.Index(texts, dtype=object).isin(NUMBER_GAPS | ERRORS)
    is_numeric = is_number.any() and rows[is_number].sum() >= rows[is_word].sum()
    if is_numeric and not has_leading_zeros(list(compress(texts, is_number))):
        values = _as_numbers(column, codes, texts, numbers, marks)
    elif {text.lower() for text in texts if text not in GAPS} <= {"true", "false"}:
        values = [np.nan if text in GAPS else text.lower() == "true" for text in texts]
    else:
        values = [np.nan if text in GAPS else text for text in texts]
    return pd.Series(np.array([*values, np.nan], dtype=object)[codes], column.index).infer_objects()


def _number(cell: Any, text: str) -> Number:
    stored_as_number = type(cell) in (int, float)
    return Number(dict.fromkeys(MARKS, float(cell))) if stored_as_number else read_number(text)


def _as_numbers(
    column: "pd.Series[Any]",
    codes: Any,
    texts: list[str],
    numbers: list[Number],
    marks: DecimalMarks,
) -> list[Any]:
    """The value of each different cell in a column that holds mostly numbers."""
    in_column = proven_marks(numbers)
    # Cells in another unit than the rest stay words: 5% among plain numbers may mean 5 or 0.05.
    units = Counter(number.unit for number in numbers if any(number.values.values()))
    usual_unit = max(units, key=units.__getitem__, default="")
    values: list[Any] = []
    for code, (text, number) in enumerate(zip(texts, numbers, strict=True)):
        if not number.values:
            values.append(np.nan if text in NUMBER_GAPS else text)
            continue
        options = marks.values(text, number, in_column)
        if len(options) != 1:
            place = (
                f"line {column.index[codes == code][0]}: {quoted(text)} in {quoted(column.name)}"
            )
            if not options:
                raise InputError(
                    f"{place} does not have the decimal mark {marks.chosen!r}: correct it, or "
                    "change decimal"
                )
            raise InputError(
                f"{place} could be {min(options):.12g} or {max(options):.12g}: set the option "
                "decimal to ',' or '.' (in Python, that is an option of read_table)"
            )
        value = options.pop()
        values.append(value if value == 0 or number.unit == usual_unit else text)
    return values
