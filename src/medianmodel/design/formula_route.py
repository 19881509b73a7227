"""With a formula: each term is one predictor."""

import math
from collections.abc import Collection
from dataclasses import replace
from itertools import compress, product
from typing import Any

import numpy as np
import pandas as pd

from medianmodel import notes
from medianmodel.arrays import Floats
from medianmodel.checks import InputError
from medianmodel.design import formula_columns, formula_text
from medianmodel.design.formula_columns import FormulaColumns, evaluate, holds_values, with_values
from medianmodel.design.formula_operators import refuse_arithmetic, refuse_column_named_one
from medianmodel.design.formula_text import factor_names, term_name
from medianmodel.design.interactions import Centring, absent_lower_terms, adds_to, lower_terms
from medianmodel.design.preparing import Coded, Request, prepare
from medianmodel.notes import Note, note
from medianmodel.phrases import quoted, require_unique
from medianmodel.tables.limits import require_size


def from_formula(request: Request, formula: Any, heredity: bool) -> Coded:
    """The columns of each term on the right, and the one on the left."""
    names = request.frame.columns.tolist()
    left, right = _sides(request, formula)
    targets = formula_text.variables(left, names)
    inputs = formula_text.variables(right, names)
    if set(targets) <= set(inputs):
        raise InputError(f"the response {quoted(left)} needs a column that is not a predictor")
    prepared = prepare(request, targets, inputs, formula_text.wrapped(right).intersection(names))
    valued = tuple(name for name in prepared.encoder.levels if holds_values(request.frame[name]))
    table = with_values(prepared.table, valued)
    _require_small(right, table)

    response, response_spec = evaluate(left, table)
    if response.shape[1] != 1:
        raise InputError(f"the response {quoted(left)} must be one column of numbers")
    values, spec = evaluate(right, table[inputs])
    formula_columns.refuse_other_rows(spec, table, values)

    terms = [term for term in spec.terms if term != "1"]
    require_unique(map(term_name, terms))
    factors = {term_name(term): factor_names(term) for term in terms}
    positions = {term_name(term): spec.term_indices[term] for term in terms}
    varies = values.min(axis=0) < values.max(axis=0)
    varying = {term: [j for j in own if varies[j]] for term, own in positions.items()}
    lower = lower_terms(factors)
    complete = [term for term, own in factors.items() if len(lower[term]) == 2 ** len(own) - 2 > 0]
    parts = {
        column: own
        for term in (complete if heredity else ())
        for column, own in zip(positions[term], _parts(factors[term], positions), strict=True)
    }
    centring = Centring.of(values, parts, prepared.weights)
    values = centring.applied(values)
    kept = _independent(values, varying, lower, parts)
    labels = formula_columns.column_names(spec)
    keep = tuple(j for own in kept.values() for j in own)
    columns = FormulaColumns(spec, keep, valued, centring)
    centred = sorted({part for j in keep for part in parts.get(j, ())})
    constants = [term for term in positions if not varying[term]]
    redundant = [term for term in positions if varying[term] and term not in kept]
    aliased = [labels[j] for term, own in kept.items() for j in positions[term] if j not in own]
    return Coded(
        response=term_name(response_spec.terms[0]),
        y=response[:, 0],
        X=np.asfortranarray(values[:, list(columns.keep)]),
        terms={term: [labels[j] for j in own] for term, own in kept.items()},
        constants=constants,
        needs=lower_terms({term: factors[term] for term in kept}),
        baselines=formula_columns.baselines(columns),
        centres={labels[j]: centring.centres[j] for j in centred},
        row_labels=prepared.row_labels,
        weights=prepared.weights,
        encoder=replace(prepared.encoder, formula=columns),
        notes=prepared.notes + _left_out(redundant, aliased) + absent_lower_terms(factors, kept),
    )


def _sides(request: Request, formula: Any) -> tuple[Any, Any]:
    if not isinstance(formula, str) or formula.strip().find("~") < 1:
        raise InputError(f"formula must be text such as 'y ~ a + b', not {quoted(formula)}")
    frame = request.frame
    names = frame.columns.tolist()
    formula = formula_text.respelled(formula, names)
    numbers = frame.infer_objects().select_dtypes("number").columns
    refuse_arithmetic(formula, names, groups=request.groups | set(names).difference(numbers))
    refuse_column_named_one(formula, request.offered)
    return formula_text.parse(formula, request.offered)


def _require_small(right: Any, table: pd.DataFrame) -> None:
    """An interaction of groups has a column for each combination of their levels."""
    groups = table.select_dtypes("category").columns

    def width(factor: str) -> int:
        wrapped = formula_text.GROUP.match(factor)
        name = (wrapped[1] or wrapped[2]) if wrapped else factor
        is_group = name in groups or (wrapped and name in table)
        return max(table[name].nunique() - 1, 1) if is_group else 1

    columns = sum(math.prod(map(width, factor_names(term))) for term in right)
    require_size("the formula's design", len(table), columns, "use fewer interactions")


def _parts(factors: tuple[str, ...], positions: dict[str, list[int]]) -> list[tuple[int, ...]]:
    """The main effects' columns behind each column of an interaction. The first varies fastest."""
    return list(product(*(positions[factor] for factor in reversed(factors))))


def _independent(
    values: Floats,
    positions: dict[str, list[int]],
    lower: dict[str, tuple[str, ...]],
    centred: Collection[int],
) -> dict[str, list[int]]:
    """The columns of each term that its lower terms do not determine. A term with none is out."""
    kept = {}
    for term, own in positions.items():
        if own and lower[term]:
            below = [j for other in lower[term] for j in positions[other]]
            own = list(compress(own, adds_to(values[:, below], values[:, own], own[0] in centred)))
        if own:
            kept[term] = own
    return kept


def _left_out(terms: list[str], columns: list[str]) -> list[Note]:
    told = []
    if terms:
        why = ": in these data, that adds nothing to the lower terms."
        told.append(note("Left out ", notes.names(terms), why))
    if columns:
        why = (
            ", as when a combination of levels never occurs. A prediction for such a combination "
            "depends on the baseline."
        )
        told.append(note("These data cannot give a coefficient to ", notes.names(columns), why))
    return told
