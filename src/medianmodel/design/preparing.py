"""The step that both routes share: check the columns that they need, and keep the usable rows."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import pandas as pd

from medianmodel.arrays import Floats
from medianmodel.checks import InputError
from medianmodel.design.column_kinds import DROP, typed
from medianmodel.design.encoding import Encoder
from medianmodel.design.frames import columns_named
from medianmodel.design.gaps import complete_rows, refuse_spreadsheet_errors
from medianmodel.design.levels import levels_of, refuse_identifier, refuse_lookalikes, with_levels
from medianmodel.design.weights import Weights, weighted_rows
from medianmodel.notes import Note
from medianmodel.phrases import listed, quoted
from medianmodel.tables.limits import require_size


@dataclass(frozen=True, eq=False)
class Request:
    """The user's table, and what they said about its columns."""

    frame: pd.DataFrame
    dropped: set[str]
    groups: set[str]
    missing: str
    weights: Weights | None

    @property
    def weights_column(self) -> str | None:
        return self.weights.column if self.weights else None

    @property
    def offered(self) -> list[str]:
        """The columns that may be the response or predictors."""
        withheld = {*self.dropped, self.weights_column}
        return [name for name in self.frame.columns.tolist() if name not in withheld]


@dataclass(frozen=True, eq=False)
class Prepared:
    """The columns in use, as floats and categories with no gaps."""

    table: pd.DataFrame
    row_labels: "pd.Index[Any]"
    weights: Floats | None
    encoder: Encoder
    notes: list[Note]


@dataclass(frozen=True, eq=False)
class Coded:
    """What a route returns."""

    response: str
    y: Floats
    X: Floats
    terms: dict[str, list[str]]  # the names of each predictor's columns in X
    constants: list[str]  # the predictors left out
    needs: dict[str, tuple[str, ...]]
    baselines: dict[str, str]
    centres: dict[str, float]
    row_labels: "pd.Index[Any]"
    weights: Floats | None
    encoder: Encoder
    notes: list[Note]


def prepare(
    request: Request, targets: list[str], inputs: list[str], wrapped: Collection[str] = ()
) -> Prepared:
    """Check the columns behind the response (`targets`) and the predictors (`inputs`).

    A column in `wrapped` is a group in some of a formula's terms, and may be a number in others.
    """
    frame = request.frame
    used = list(dict.fromkeys(targets + inputs))
    groups = request.groups | {name for name in wrapped if frame[name].dtype.kind not in "iuf"}
    if both := sorted(request.dropped.intersection(used)):
        raise InputError(f"drop names {listed(both)}, which the response or the formula needs")
    if both := sorted(groups.intersection(targets)):
        raise InputError(f"the response {listed(both)} must hold numbers, so cannot be categorical")
    if request.weights_column in inputs or [request.weights_column] == targets:
        raise InputError(
            f"{quoted(request.weights_column)} holds the weights, so it cannot be a predictor or "
            "the response too: if you mean both, make a copy under another name"
        )
    if not inputs:
        raise InputError("there are no predictors: at least one is needed besides the response")

    table, weights, notes = _usable_rows(
        request, typed(columns_named(frame, used), groups, targets)
    )
    row_labels = frame.index if len(table) == len(frame) else frame.index[table.index]
    table = table.reset_index(drop=True)
    levels = levels_of(table)
    table = with_levels(table, levels)
    declared = groups.union(wrapped)
    counts = {name: table[name].nunique() for name in inputs if name in levels or name in declared}
    for name, count in counts.items():
        refuse_identifier(table[name], count, name in declared)
    for name in levels:
        if name not in declared and not isinstance(frame[name].dtype, pd.CategoricalDtype):
            refuse_lookalikes(name, levels[name])
    width = len(inputs) + sum(count - 2 for count in counts.values())
    require_size("with a column for each level, the design", len(table), width, DROP)

    response_only = set(targets).difference(inputs)
    layout = tuple(name for name in frame.columns.tolist() if name not in response_only)
    encoder = Encoder(tuple(inputs), levels, layout, request.weights_column)
    return Prepared(table, row_labels, weights, encoder, notes)


def _usable_rows(
    request: Request, table: pd.DataFrame
) -> tuple[pd.DataFrame, Floats | None, list[Note]]:
    weightless: list[Note] = []
    if request.weights:
        table, weightless = weighted_rows(table, request.weights)
    if request.missing == "refuse" and table.isna().to_numpy().any():
        refuse_spreadsheet_errors(request.frame[table.columns])
    table, incomplete = complete_rows(table, request.missing)
    weights = request.weights.values[table.index] if request.weights else None
    return table, weights, weightless + incomplete
