"""Builds a checked design matrix from a table, a formula or plain arrays."""

import os
from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import compress
from typing import Any

import pandas as pd

from medianmodel.checks import InputError
from medianmodel.notes import names, note
from medianmodel.phrases import quoted, require_known, require_unique
from medianmodel.selector.design.checking import (
    Request,
    about_constants,
    check_columns,
    read_weights,
)
from medianmodel.selector.design.formula_columns import from_formula
from medianmodel.selector.design.formula_text import term_key
from medianmodel.selector.design.frames import as_frame, with_response
from medianmodel.selector.design.matrix import DesignMatrix
from medianmodel.selector.options import Options
from medianmodel.selector.tables.limits import require_size
from medianmodel.selector.tables.reading import read_labelled, reading_notes
from medianmodel.selector.tables.typed_files import value_labels

LINEAR_PROBABILITY = (
    " is always 0 or 1, so this is a linear probability model. Its predictions can fall outside "
    "0 to 1, and its probabilities and intervals assume normal errors, so they are rough."
)


def read_design(data: Any, response: Any, options: Options) -> DesignMatrix:
    """Check the data and code them as numbers.

    `data` is a DataFrame, a dict of columns, an array or a path. `response` is a column's name or
    the values themselves, unless the options have a formula. Words, codes, truth values and
    categories are groups. Rows of weight 0 are left out. Under heredity, an interaction or a whole
    power that has all its lower terms is a product of centred columns.

    >>> table = {"y": [3, 1, 4, 1, 5], "dose": [1, 2, 3, 4, 5], "diet": list("ababb")}
    >>> design = read_design(table, "y ~ dose * diet", Options())
    >>> design.columns
    ('dose', 'diet[b]', 'dose:diet[b]')
    >>> design.needs["dose:diet"]
    ('dose', 'diet')
    """
    formula = options.formula
    if (response is None) == (formula is None):
        raise InputError("give either a response or a formula such as 'y ~ a + b', and not both")
    if isinstance(data, str) and "~" in data and isinstance(response, pd.DataFrame):
        raise InputError("the table comes first, as in select(table, formula='y ~ a + b')")
    if isinstance(data, str | os.PathLike):
        data = read_labelled(data)
    frame = as_frame(data)
    require_size("the table", *frame.shape)
    labels = frame.columns.tolist()
    require_unique(labels)
    dropped = named_columns("drop", options.drop, labels)
    groups = named_columns("categorical", options.categorical, labels)
    weights = read_weights(options.weights, frame, data)
    request = Request(frame, dropped, groups, options.missing, value_labels(data), *weights)
    if isinstance(response, str) and "~" in response and response not in labels:
        formula = response
    if formula is not None:
        design = from_formula(request, formula, options.obeys_heredity)
    else:
        frame, name = with_response(frame, data, response, dropped)
        design = _from_columns(request._replace(frame=frame), name)
    if design.y.min() == design.y.max():
        raise InputError(f"the response {quoted(design.response)} is constant: nothing to explain")
    told = [*reading_notes(data), *design.notes]
    if ((design.y == 0) | (design.y == 1)).all():
        told.append(note("The response ", names([design.response]), LINEAR_PROBABILITY))
    design = replace(design, notes=tuple(told)).without_repeats()
    require_unique(design.columns)
    return design


def named_columns(argument: str, labels: Any, known: Collection[str]) -> set[str]:
    """The `known` names that an argument gives as one label, several or None. Refuses any other.

    A formula's term may be spelt in any of its ways, such as `b:a` for `a:b`.
    """
    if isinstance(labels, str) or not isinstance(labels, Iterable):
        labels = [] if labels is None else [labels]
    chosen = set(map(str, labels))
    if unknown := chosen.difference(known):
        terms = {term_key(name): name for name in known}
        chosen = (chosen - unknown) | {terms.get(term_key(label), label) for label in unknown}
        require_known(argument, chosen, known)
    return chosen


def _from_columns(request: Request, response: str) -> DesignMatrix:
    """Numbers as they are, and groups as an indicator for each level but the first."""
    inputs = [name for name in request.offered if name != response]
    checked = check_columns(request, [response], inputs)
    encoder = checked.encoder
    offered = {name: [name] for name in inputs}
    for name, known in encoder.levels.items():
        offered[name] = [f"{name}[{level}]" for level in known[1:]]
    X = encoder.expand(checked.table)
    varies = X.min(axis=0) < X.max(axis=0)
    owners = (name for name, columns in offered.items() for _ in columns)
    terms = {name: offered[name] for name in compress(owners, varies)}
    levels = {name: known for name, known in encoder.levels.items() if name in terms}
    return DesignMatrix(
        response=response,
        terms=terms,
        X=X if varies.all() else X[:, varies],
        y=checked.table[response].to_numpy(copy=True),
        weights=checked.weights,
        rounding=checked.rounding,
        row_labels=checked.row_labels,
        notes=(*checked.notes, *about_constants(inputs, terms)),
        encoder=replace(encoder, variables=tuple(terms), levels=levels),
        baselines={name: known[0] for name, known in levels.items()},
        needs={},
        centres={},
    )
