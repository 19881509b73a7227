"""Check the columns that a model needs, and keep the rows that can be used."""

import re
from collections.abc import Collection
from dataclasses import dataclass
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
    describe_gaps,
    label,
    levels_of,
    typed,
    with_levels,
)
from medianmodel.selector.design.encoding import Encoder
from medianmodel.selector.design.frames import as_column, column_name, columns_named
from medianmodel.selector.tables.cells import ERRORS, GAPS, is_word, tidy
from medianmodel.selector.tables.limits import MIN_ROWS, require_size
from medianmodel.selector.tables.typed_files import ValueLabels

# A text column with more different values than this share of its rows names the rows.
DISTINCT_SHARE = 0.75
NUMBER_WITH_MARKS = re.compile(r"[-+]?\d[\d.,]*[^\d.,]+")  # such as 12 mg, or an accountant's 2.33-


class Weights(NamedTuple):
    """A weight for each row of the user's table, and the column that they came from, if any."""

    values: Floats
    column: str | None


@dataclass(frozen=True, eq=False)
class Request:
    """The user's table, and what they said about its columns."""

    frame: pd.DataFrame
    dropped: set[str]
    groups: set[str]
    missing: str
    weights: Weights | None
    value_labels: ValueLabels

    @property
    def weights_column(self) -> str | None:
        return self.weights.column if self.weights else None

    @property
    def offered(self) -> list[str]:
        """The columns that may be the response or predictors."""
        withheld = {*self.dropped, self.weights_column}
        return [name for name in self.frame.columns.tolist() if name not in withheld]


@dataclass(frozen=True, eq=False)
class Checked:
    """The columns in use, as floats and categories with no gaps."""

    table: pd.DataFrame
    row_labels: "pd.Index[Any]"
    weights: Floats | None
    encoder: Encoder
    notes: list[Note]


@dataclass(frozen=True, eq=False)
class Coded:
    """The checked columns as numbers, with or without a formula."""

    response: str
    y: Floats
    X: Floats
    rounding: Floats
    terms: dict[str, list[str]]  # the names of each predictor's columns in X
    constants: list[str]  # the predictors left out
    needs: dict[str, tuple[str, ...]]
    baselines: dict[str, str]
    centres: dict[str, float]
    row_labels: "pd.Index[Any]"
    weights: Floats | None
    encoder: Encoder
    notes: list[Note]


def read_weights(given: Any, frame: pd.DataFrame, data: Any) -> Weights:
    """The weights in a column of `frame`, or those given apart from `data`. Refuses bad ones."""
    name = column_name("weights", given, frame)
    if name is not None:
        column = frame[[name]]
    else:
        column = as_column("weights", given, data, len(frame)).set_axis(["weights"], axis=1)
        name = _own_column(given, frame)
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
    return Weights(values, name)


def _own_column(given: Any, frame: pd.DataFrame) -> str | None:
    """`weights=table["w"]` means the same as `weights="w"`."""
    name = str(given.name) if isinstance(given, pd.Series) else None
    return name if name in frame.columns and np.array_equal(frame[name], given) else None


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

    table = _with_codes(columns_named(frame, used), numbers, request.value_labels)
    for name in numbers:
        _refuse_groups_as_response(name, table[name])
    table, weights, notes = _usable_rows(request, typed(table, groups, numbers))
    row_labels = frame.index if len(table) == len(frame) else frame.index[table.index]
    table = table.reset_index(drop=True)
    levels = levels_of(table)
    table = with_levels(table, levels)
    declared = groups.union(wrapped)
    counts = {name: table[name].nunique() for name in inputs if name in levels or name in declared}
    for name, count in counts.items():
        _refuse_identifier(table[name], count, name in declared)
    for name in levels:
        if name not in declared and not isinstance(frame[name].dtype, pd.CategoricalDtype):
            _refuse_lookalikes(name, levels[name])
    width = len(inputs) + sum(count - 2 for count in counts.values())
    require_size("with a column for each level, the design", len(table), width, DROP)

    response_only = set(targets).difference(inputs)
    layout = tuple(name for name in frame.columns.tolist() if name not in response_only)
    levels = {name: known for name, known in levels.items() if name not in response_only}
    encoder = Encoder(tuple(inputs), levels, layout, request.weights_column)
    as_numbers = [name for name in used if name not in declared and name in request.value_labels]
    notes += _labels_ignored(
        [name for name in as_numbers if table[name].dtype.kind == "f"], request.value_labels
    )
    return Checked(table, row_labels, weights, encoder, notes)


def _with_codes(table: pd.DataFrame, names: list[str], value_labels: ValueLabels) -> pd.DataFrame:
    """The table with Stata's own numbers in these columns, in place of their labels."""
    for name in set(names).intersection(value_labels):
        codes = value_labels[name]
        column = table[name]
        # Labels that are all numbers are the values, which Stata's `encode` hid behind codes.
        if column.dropna().isin(codes).all() and any(map(is_word, codes)):
            table = table.copy(deep=False)
            table[name] = column.astype(object).map(codes)
    return table


def _labels_ignored(columns: list[str], value_labels: ValueLabels) -> list[Note]:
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
    words = sorted({label(value) for value in column.dropna().astype(str).unique()} - GAPS)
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
    weightless: list[Note] = []
    if request.weights:
        table, weightless = _weighted_rows(table, request.weights)
    if request.missing == "refuse" and table.isna().to_numpy().any():
        _refuse_spreadsheet_errors(request.frame[table.columns])
    table, incomplete = _complete_rows(table, request.missing)
    weights = request.weights.values[table.index] if request.weights else None
    return table, weights, weightless + incomplete


def _weighted_rows(table: pd.DataFrame, weights: Weights) -> tuple[pd.DataFrame, list[Note]]:
    """The rows of positive weight, and a note if there were others."""
    positive = weights.values > 0
    if positive.all():
        return table, []
    share = f"{np.count_nonzero(~positive):,} of {counted(len(table), 'row')}"
    return table.loc[np.flatnonzero(positive)], [note(f"Left out {share}, with a weight of 0.")]


def _refuse_spreadsheet_errors(frame: pd.DataFrame) -> None:
    """Such cells are gaps too, but nobody who sees #DIV/0! would look for a blank."""
    for name in frame.columns[[dtype.kind == "O" for dtype in frame.dtypes]]:
        failed = frame[name].isin(ERRORS).to_numpy()
        if failed.any():
            errors = frame[name][failed].unique().tolist()
            raise InputError(
                f"column {quoted(name)} has a spreadsheet's errors ({listed(errors)}) in "
                f"{counted(failed.sum(), 'row')}, first in data row {failed.argmax() + 1}: correct "
                "them, or set the option missing to 'drop' to leave those rows out"
            )


def _complete_rows(table: pd.DataFrame, missing: str) -> tuple[pd.DataFrame, list[Note]]:
    """The rows without gaps, the same for every model, and a note if any were left out."""
    gaps = table.isna()
    notes = []
    if gaps.to_numpy().any():
        incomplete = gaps.any(axis=1)
        where = describe_gaps(gaps)
        share = f"{incomplete.sum():,} of {counted(len(table), 'row')}"
        if missing == "refuse":
            first = incomplete[incomplete].index[0] + 1
            raise InputError(
                f"{where}, first in data row {first}: fill them in, or "
                f"set the option missing to 'drop' to leave out {share}, or leave out the columns "
                "with the option drop"
            )
        table = table[~incomplete]
        notes.append(note(f"Left out {share}, with ", *where.parts, "."))
    if len(table) < MIN_ROWS:
        why = f" without {describe_gaps(gaps)}" if notes else ""
        raise InputError(f"at least {MIN_ROWS} rows are needed, and there are {len(table)}{why}")
    return table, notes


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
        raise InputError(
            f"column {quoted(column.name)} has {count:,} different values in {len(column):,} "
            f"rows (the first is {quoted(first)}), like names or IDs: "
            f"{DROP if every_row else WAYS_OUT}"
        )


def _refuse_lookalikes(name: str, levels: tuple[str, ...]) -> None:
    """Refuse levels such as 'Red' and 'red.', which may be one level typed in two ways."""
    keys = pd.Index([normalize("NFKC", level).casefold().rstrip(".") for level in levels])
    if alike := list(compress(levels, keys.duplicated(keep=False))):
        raise InputError(
            f"column {quoted(name)} has {listed(alike)}, which look like the same level: spell "
            "them alike, or name the column in the option categorical if they do differ"
        )
