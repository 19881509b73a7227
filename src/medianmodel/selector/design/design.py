"""A table, a formula or plain arrays become one checked design: y, X and the names."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from medianmodel import checks, notes
from medianmodel.arrays import Floats, Ints
from medianmodel.checks import InputError
from medianmodel.notes import Note, note
from medianmodel.phrases import listed, quoted, require_known, require_unique
from medianmodel.selector.design.checking import Coded, Request, check_columns, read_weights
from medianmodel.selector.design.encoding import Encoder
from medianmodel.selector.design.formula_columns import from_formula
from medianmodel.selector.design.formula_text import term_key
from medianmodel.selector.design.frames import as_frame, columns_named, with_response
from medianmodel.selector.design.precision import rounding_of
from medianmodel.selector.tables.limits import require_size
from medianmodel.selector.tables.reading import read_labelled, reading_notes
from medianmodel.selector.tables.typed_files import value_labels

LINEAR_PROBABILITY = (
    " is always 0 or 1, so this is a linear probability model. Its predictions can fall outside "
    "0 to 1, and its probabilities and intervals assume normal errors, so they are rough."
)


@dataclass(frozen=True, eq=False)
class DesignMatrix:
    """n rows and p predictors in q columns. A group column or a formula term is one predictor."""

    response: str
    predictors: tuple[str, ...]  # (p,)
    columns: tuple[str, ...]  # (q,), all different
    owner: Ints  # (q,), each column's predictor, nondecreasing
    X: Floats  # (n, q), in the data's own units and without an intercept
    rounding: Floats  # (q,), the most by which storage has moved a column, as a share of its length
    y: Floats  # (n,)
    weights: Floats | None  # (n,), positive, and not applied to X or y
    needs: dict[str, tuple[str, ...]]  # each formula term's lower terms; empty without a formula
    baselines: dict[str, str]  # the level that each group's coefficients are measured from
    # What was taken from a column before it entered an interaction. In X it stays as it was.
    centres: dict[str, float]
    row_labels: "pd.Index[Any]"  # (n,), from the table's index
    notes: tuple[Note, ...]
    encoder: Encoder


def make_design(
    data: Any,
    response: Any = None,
    *,
    formula: str | None = None,
    drop: Any = (),
    categorical: Any = (),
    missing: str = "refuse",
    weights: Any = None,
    heredity: bool | Mapping[str, Any] = False,
) -> DesignMatrix:
    """Check the data and code them as numbers.

    `data` is a DataFrame, a dict of columns, an array or a path. `response` is a column's name or
    the values themselves; a `formula` takes its place. Every other column is a predictor, unless
    it is in `drop`. Text, true-or-false and category columns are groups, as are the columns in
    `categorical`. Rows with gaps are refused, or left out if `missing="drop"`. `weights` is a
    column's name or the values, and rows of weight 0 are left out. `heredity` is the option of
    `select`. Under it, an interaction that has all its lower terms is a product of centred columns.

    >>> table = {"y": [3, 1, 4, 1, 5], "dose": [1, 2, 3, 4, 5], "diet": list("ababb")}
    >>> design = make_design(table, formula="y ~ dose * diet")
    >>> design.columns
    ('dose', 'diet[b]', 'dose:diet[b]')
    >>> design.needs["dose:diet"]
    ('dose', 'diet')
    """
    checks.choice("missing", missing, ["refuse", "drop"])
    if (response is None) == (formula is None):
        raise InputError("give either a response or a formula such as 'y ~ a + b', and not both")
    if isinstance(data, str) and "~" in data and isinstance(response, pd.DataFrame):
        raise InputError("the table comes first, as in select(table, formula='y ~ a + b')")
    if isinstance(data, str | os.PathLike):
        data = read_labelled(data)
    frame = as_frame(data)
    require_size("the table", *frame.shape)
    names = frame.columns.tolist()
    require_unique(names)
    dropped = named_columns("drop", drop, names)
    groups = named_columns("categorical", categorical, names)
    row_weights = None if weights is None else read_weights(weights, frame, data)
    request = Request(frame, dropped, groups, missing, row_weights, value_labels(data))
    if isinstance(response, str) and "~" in response and response not in names:
        formula = response
    if formula is not None:
        coded = from_formula(request, formula, isinstance(heredity, Mapping) or heredity)
    else:
        frame, name = with_response(frame, data, response, dropped)
        coded = _from_columns(replace(request, frame=frame), name)
    return _finished(coded, reading_notes(data))


def named_columns(argument: str, labels: Any, names: list[str]) -> set[str]:
    """The names that an argument gives as one label, several or None. Refuses any other.

    A formula's term may be spelt in any of its ways, such as `b:a` for `a:b`.
    """
    if isinstance(labels, str) or not isinstance(labels, Iterable):
        labels = [] if labels is None else [labels]
    chosen = set(map(str, labels))
    if unknown := chosen.difference(names):
        terms = {term_key(name): name for name in names}
        chosen = (chosen - unknown) | {terms.get(term_key(label), label) for label in unknown}
    require_known(argument, chosen, names)
    return chosen


def _from_columns(request: Request, response: str) -> Coded:
    """Numbers as they are, and groups as an indicator for each level but the first."""
    inputs = [name for name in request.offered if name != response]
    checked = check_columns(request, [response], inputs)
    table = checked.table
    all_levels = checked.encoder.levels
    levels = {name: known for name, known in all_levels.items() if len(known) > 1}
    numbers = columns_named(table, [name for name in inputs if name not in all_levels])
    values = numbers.to_numpy(dtype=float)
    varying = {*numbers.columns[values.min(axis=0) < values.max(axis=0)].tolist(), *levels}
    terms = {
        name: [f"{name}[{level}]" for level in levels[name][1:]] if name in levels else [name]
        for name in inputs
        if name in varying
    }
    encoder = replace(checked.encoder, variables=tuple(terms), levels=levels)
    X = encoder.expand(table)
    return Coded(
        response=response,
        y=table[response].to_numpy(copy=True),
        X=X,
        rounding=rounding_of(X),
        terms=terms,
        constants=[name for name in inputs if name not in varying],
        needs={},
        baselines={name: known[0] for name, known in levels.items()},
        centres={},
        row_labels=checked.row_labels,
        weights=checked.weights,
        encoder=encoder,
        notes=checked.notes,
    )


def _finished(coded: Coded, earlier_notes: list[Note]) -> DesignMatrix:
    if coded.y.min() == coded.y.max():
        raise InputError(f"the response {quoted(coded.response)} is constant: nothing to explain")
    if not coded.terms:
        raise InputError(
            f"there are no predictors that vary: {listed(coded.constants)} never changes"
        )
    told = earlier_notes + coded.notes
    if coded.constants:
        constants = notes.names(coded.constants)
        told.append(
            note("Left out ", constants, ": a constant carries no information.", minor=True)
        )
    if np.isin(coded.y, (0, 1)).all():
        told.append(note("The response ", notes.names([coded.response]), LINEAR_PROBABILITY))
    columns = tuple(column for term in coded.terms.values() for column in term)
    require_unique(columns)
    widths = [len(term) for term in coded.terms.values()]
    return DesignMatrix(
        response=coded.response,
        predictors=tuple(coded.terms),
        columns=columns,
        owner=np.repeat(np.arange(len(widths)), widths),
        X=coded.X,
        rounding=coded.rounding,
        y=coded.y,
        weights=coded.weights,
        needs=coded.needs,
        baselines=coded.baselines,
        centres=coded.centres,
        row_labels=coded.row_labels,
        notes=tuple(told),
        encoder=coded.encoder,
    )
