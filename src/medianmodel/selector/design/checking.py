"""Validates the columns that a model needs, and keeps the rows that can be used."""

import re
from collections.abc import Collection
from itertools import compress
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
import pandas as pd

from medianmodel.arrays import Floats
from medianmodel.checks import InputError
from medianmodel.notes import Note, names, note
from medianmodel.phrases import counted, listed, printable, quoted
from medianmodel.selector.design.columns import (
    DROP,
    WAYS_OUT,
    Levels,
    describe_gaps,
    is_text,
    label,
    levels_of,
    typed,
    with_levels,
)
from medianmodel.selector.design.encoding import Encoder
from medianmodel.selector.design.frames import as_column, column_name, columns_named
from medianmodel.selector.tables.cells import ERRORS, GAPS, PLAIN, ZERO_PADDED, is_word, tidy
from medianmodel.selector.tables.limits import MIN_ROWS, require_size
from medianmodel.selector.tables.typed_files import ValueLabels

# A text column with more different values than this share of its rows names the rows.
DISTINCT_SHARE = 0.75
NUMBER_WITH_MARKS = re.compile(r"[-+]?\d[\d.,]*[^\d.,]+")  # such as 12 mg, or an accountant's 2.33-
AS_NUMBERS = " as numbers. If the values are groups, name the column in the option categorical."
AS_CODES = (
    " as codes for categories. If the values are amounts, store them as numbers, with no leading "
    "zeros."
)
SINGLE_PRECISION = 2.0**-23  # the relative spacing of float32 values


class Request(NamedTuple):
    """The user's table, and what they said about its columns."""

    frame: pd.DataFrame
    dropped: set[str]
    groups: set[str]
    missing: str
    value_labels: ValueLabels
    weights: Floats | None  # of each row
    weights_column: str | None  # that they came from, if any

    @property
    def offered(self) -> list[str]:
        """The columns that may be the response or predictors."""
        withheld = {*self.dropped, self.weights_column}
        return [name for name in self.frame.columns.tolist() if name not in withheld]


class Checked(NamedTuple):
    """The columns in use, as floats and categories with no gaps."""

    table: pd.DataFrame
    row_labels: "pd.Index[Any]"
    weights: Floats | None
    rounding: float  # as in a `DesignMatrix`
    encoder: Encoder
    notes: list[Note]


def read_weights(given: Any, frame: pd.DataFrame, data: Any) -> tuple[Floats | None, str | None]:
    """The weights, and the column of `frame` that holds them, if any. Refuses bad ones."""
    if given is None:
        return None, None
    name = column_name("weights", given, frame)
    if name is not None:
        column = frame[[name]]
    else:
        column = as_column("weights", given, data, len(frame)).set_axis(["weights"], axis=1)
        # `weights=table["w"]` means the same as `weights="w"`.
        title = str(getattr(given, "name", None))
        if title in frame.columns and np.array_equal(frame[title], given):
            name = title
    values = typed(column, groups=(), numbers=column.columns).to_numpy()[:, 0]
    what = "the weights" if name is None else f"the weights in {quoted(name)}"
    for problem, rows in [("blank, NA or infinite", np.isnan(values)), ("negative", values < 0)]:
        if rows.any():
            raise InputError(
                f"{what} are {problem} in {counted(rows.sum(), 'row')}, first in data row "
                f"{rows.argmax() + 1}: give each row a positive weight, or 0 to leave it out"
            )
    positive = int(np.count_nonzero(values))
    if positive < min(MIN_ROWS, len(values)):
        found = f"positive in only {counted(positive, 'row')}" if positive else "all zero"
        raise InputError(f"{what} are {found}, and at least {MIN_ROWS} rows are needed")
    return values, name


def check_columns(
    request: Request,
    targets: list[str],
    inputs: list[str],
    wrapped: Collection[str] = (),
    compared: bool = False,
) -> Checked:
    """Check the columns behind the response (`targets`) and the predictors (`inputs`).

    A column in `wrapped` is a group in some of a formula's terms, and may be a number in others.
    A target must hold numbers, unless the response has it `compared` with some text.
    """
    frame = request.frame
    used = list(dict.fromkeys(targets + inputs))
    groups = request.groups | {name for name in wrapped if frame[name].dtype.kind not in "iuf"}
    if both := sorted(request.dropped.intersection(used)):
        raise InputError(f"drop names {listed(both)}, which the response or the formula needs")
    numbers = [] if compared else targets
    if both := sorted(groups.intersection(numbers)):
        raise InputError(f"the response {listed(both)} must hold numbers, so cannot be categorical")
    if request.weights_column in inputs or [request.weights_column] == targets:
        raise InputError(
            f"{quoted(request.weights_column)} holds the weights, so it cannot be a predictor or "
            "the response too: if you mean both, make a copy under another name"
        )
    if not inputs:
        raise InputError("there are no predictors: at least one is needed besides the response")

    declared = groups.union(wrapped)
    given = columns_named(frame, used)
    _restore_codes(given, numbers, request.value_labels)
    for name in numbers:
        _refuse_groups_as_response(name, given[name])
    table, weights, notes = _usable_rows(request, typed(given, groups, numbers))
    row_labels = frame.index[table.index]
    levels = levels_of(table)
    table = with_levels(table.reset_index(drop=True), levels)
    counts = {name: table[name].nunique() for name in inputs if name in levels or name in declared}
    for name, count in counts.items():
        _refuse_identifier(table[name], count, name in declared)
        if name not in declared and frame[name].dtype != "category":
            _refuse_lookalikes(name, levels[name])
    if counts:
        widest = max(counts, key=counts.__getitem__)
        require_size(
            f"with a column for each level of {quoted(widest)}, kept or not, the design",
            len(table),
            len(inputs) + sum(counts.values()) - 2 * len(counts),
            f"merge some levels, use fewer rows, or {DROP}",
        )

    response_only = set(targets).difference(inputs)
    layout = tuple(name for name in frame.columns.tolist() if name not in response_only)
    levels = {name: known for name, known in levels.items() if name not in response_only}
    encoder = Encoder(tuple(inputs), levels, layout, request.weights_column)
    settled = declared | response_only
    dtypes = {name: dtype for name, dtype in given.dtypes.items() if name not in settled}
    text = [str(name) for name in dtypes if dtypes[name].kind == "O" and is_text(given[name])]
    notes += _about_numeric_text(text, levels)
    notes += _about_ignored_labels(table, declared, request.value_labels)
    # Only the type counts as evidence of rounding: values that look rounded may well be exact.
    types = {dtype.type for dtype in dtypes.values() if dtype.kind in "iuf"}
    rounding = SINGLE_PRECISION if np.result_type(bool, *types) == np.float32 else 0.0
    return Checked(table, row_labels, weights, rounding, encoder, notes)


def about_constants(offered: Collection[str], varying: Collection[str]) -> list[Note]:
    """A note on the predictors that never change. Refuses a design that has no others."""
    constants = [name for name in offered if name not in varying]
    if not varying:
        raise InputError(f"there are no predictors that vary: {listed(constants)} never changes")
    why = ": a constant carries no information."
    return [note("Left out ", names(constants), why, minor=True)] if constants else []


def _about_numeric_text(text: list[str], levels: Levels) -> list[Note]:
    """Which way these columns of text were taken, if they spell numbers."""
    ways = {
        AS_NUMBERS: [name for name in text if name not in levels],
        AS_CODES: [x for x in text if x in levels and all(map(PLAIN.fullmatch, levels[x]))],
    }
    return [note("Took the text in ", names(taken), way) for way, taken in ways.items() if taken]


def _restore_codes(table: pd.DataFrame, names: list[str], value_labels: ValueLabels) -> None:
    """Put Stata's own numbers back in these columns, in place of their labels."""
    for name in set(names).intersection(value_labels):
        codes = value_labels[name]
        # Labels that are all numbers are the values, which Stata's `encode` hid behind codes.
        if table[name].dropna().isin(codes).all() and any(map(is_word, codes)):
            table[name] = table[name].astype(object).map(codes)


def _about_ignored_labels(
    table: pd.DataFrame, declared: set[str], value_labels: ValueLabels
) -> list[Note]:
    """A note on the columns that have labels in Stata, and were taken as numbers all the same."""
    columns = [
        x for x in value_labels if x in table and x not in declared and table[x].dtype == float
    ]
    if not columns:
        return []
    text, code = next(iter(value_labels[columns[0]].items()))
    return [
        note(
            "Took ",
            names(columns),
            f" as numbers, whatever their labels: {code:,}, for one, is labelled ",
            names([text]),
            ". A code for a missing value must be made blank. If a predictor's values are groups, "
            "name it in the option categorical.",
        )
    ]


def _refuse_groups_as_response(name: str, column: "pd.Series[Any]") -> None:
    """A response of two words, such as Yes and No. One with more is refused as any text is."""
    if column.dtype.kind != "O":
        return
    words = sorted(set(map(label, column.dropna().astype(str).unique())) - GAPS)
    if len(words) == 2 and all(map(is_word, words)) and words != ["False", "True"]:
        spelled = name if name.isidentifier() else f"`{name}`"
        raise InputError(
            f"the response {quoted(name)} must hold numbers, but is {quoted(words[0])} or "
            f"{quoted(words[1])}: for a linear probability model, give the formula "
            f'"I({printable(spelled)} == {words[1]!r}) ~ ."; logistic regression is not '
            "offered, but R's package BAS has it"
        )


def _usable_rows(
    request: Request, table: pd.DataFrame
) -> tuple[pd.DataFrame, Floats | None, list[Note]]:
    """The rows of positive weight that have no gaps, their weights, and notes on the others."""
    notes = []
    weights = request.weights
    if weights is not None and not weights.all():
        share = f"{np.count_nonzero(weights == 0):,} of {counted(len(table), 'row')}"
        notes.append(note(f"Left out {share}, with a weight of 0."))
        table = table[weights > 0]
    gaps = table.isna()
    why = ""
    if gaps.to_numpy().any():
        incomplete = gaps.any(axis=1)
        where = describe_gaps(gaps)
        share = f"{incomplete.sum():,} of {counted(len(table), 'row')}"
        if request.missing == "refuse":
            _refuse_spreadsheet_errors(request.frame[table.columns])
            raise InputError(
                f"{where}, first in data row {gaps[incomplete].index[0] + 1}: fill them in, or "
                f"set the option missing to 'drop' to leave out {share}, or leave out the columns "
                "with the option drop"
            )
        table = table[~incomplete]
        notes.append(note(f"Left out {share}, with ", *where.parts, "."))
        why = f" without {where}"
    if len(table) < MIN_ROWS:
        raise InputError(f"at least {MIN_ROWS} rows are needed, and there are {len(table)}{why}")
    return table, weights if weights is None else weights[table.index], notes


def _refuse_spreadsheet_errors(frame: pd.DataFrame) -> None:
    """Such cells are gaps too, but nobody who sees #DIV/0! would look for a blank."""
    for name, column in frame.select_dtypes(exclude="number").items():
        if (failed := column.isin(ERRORS)).any():
            errors = column[failed].unique().tolist()
            raise InputError(
                f"column {quoted(name)} has a spreadsheet's errors ({listed(errors)}) in "
                f"{counted(failed.sum(), 'row')}, first in data row {failed.argmax() + 1}: correct "
                "them, or set the option missing to 'drop' to leave those rows out"
            )


def _refuse_identifier(column: "pd.Series[Any]", count: int, declared: bool) -> None:
    """Refuse a group column with a level for every row or, unless `declared`, nearly every row."""
    every_row = count == len(column)
    if every_row or (not declared and count > DISTINCT_SHARE * len(column)):
        first = tidy(column.iloc[0])
        if NUMBER_WITH_MARKS.fullmatch(first):
            raise InputError(
                f"column {quoted(column.name)} holds numbers with a unit or a mark after them (the "
                f"first is {quoted(first)}): make them plain numbers, or {DROP}"
            )
        padded = (
            ". If they are amounts, remove their leading zeros"
            if ZERO_PADDED.match(str(min(column)))
            else ""
        )
        raise InputError(
            f"column {quoted(column.name)} has {count:,} different values in {len(column):,} "
            f"rows (the first is {quoted(first)}), like names or IDs: "
            f"{DROP if every_row else WAYS_OUT}{padded}"
        )


def _refuse_lookalikes(name: str, levels: tuple[str, ...]) -> None:
    """Refuse levels such as 'Red' and 'red.', which may be one level typed in two ways."""
    keys = pd.Index([normalize("NFKC", level).casefold().rstrip(".") for level in levels])
    if alike := list(compress(levels, keys.duplicated(keep=False))):
        raise InputError(
            f"column {quoted(name)} has {listed(alike)}, which look like the same level: spell "
            "them alike, or name the column in the option categorical if they do differ"
        )
