"""Computes a formula's design matrix, for the data and for new rows. A term is one predictor."""

import ast
import math
import re
import warnings
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from medianmodel.arrays import Floats
from medianmodel.checks import InputError
from medianmodel.phrases import quoted, require_unique
from medianmodel.selector.design.checking import Request, about_constants, check_columns
from medianmodel.selector.design.columns import describe_gaps, label, refuse_unseen
from medianmodel.selector.design.formula_text import (
    GROUP,
    as_product,
    as_typed,
    counting_truth_values,
    explained,
    factor_names,
    has_text,
    is_computed,
    sides_of,
    term_name,
    variables,
    wrapped,
)
from medianmodel.selector.design.interactions import (
    Centring,
    absent_lower_terms,
    independent_columns,
    left_out,
    lower_terms,
)
from medianmodel.selector.design.matrix import DesignMatrix
from medianmodel.selector.tables.limits import require_size


def _counted(values: Any, _end: None) -> Any:
    """Truth values as 0 and 1, as in R's arithmetic. NumPy's sum of them is a logical "or"."""
    kind = getattr(values, "dtype", None)
    if isinstance(kind, pd.CategoricalDtype):
        kind = kind.categories.infer_objects().dtype
    return values.astype(float) if kind is not None and kind.kind == "b" else values


# Beside formulaic's own functions, of which two are replaced. Its exp10 is x to the tenth power,
# and its log would write the result into a second argument that was meant as a base.
FUNCTIONS = {
    "log": lambda x: np.log(x),
    "sqrt": np.sqrt,
    "log1p": np.log1p,
    "sin": np.sin,
    "cos": np.cos,
    "exp10": partial(np.power, 10.0),
    "_counted": _counted,
}


def _for_new_rows(
    spec: Any, valued: list[str], centring: Centring, keep: list[int], table: pd.DataFrame
) -> Floats:
    """The design's columns for new rows, with the centres, knots and levels learnt from the data.

    Args:
        spec: formulaic's ModelSpec for the right side.
        valued: The groups whose levels are numbers or truth values.
        centring: Of the interactions and powers.
        keep: Which of the formula's columns are in the design.
        table: The new rows.
    """
    from formulaic.errors import DataMismatchWarning

    table = _with_values(table, valued)
    for factor, (_, state) in spec.encoder_state.items():
        if (match := GROUP.match(factor)) and "categories" in state:
            refuse_unseen(match[1], table[match[1]], state["categories"])
    # formulaic would only warn of any other unseen level, and treat it as the baseline.
    with warnings.catch_warnings(action="error", category=DataMismatchWarning):
        return centring.applied(_materialise(spec, table)[0])[:, keep]


def from_formula(request: Request, formula: Any, heredity: bool) -> DesignMatrix:
    """The columns of each term on the right, and the one on the left."""
    names = request.frame.columns.tolist()
    left, right = sides_of(request, formula)
    targets = variables(left, names)
    inputs = variables(right, names)
    if set(targets) <= set(inputs):
        raise InputError(f"the response {quoted(left)} needs a column that is not a predictor")
    checked = check_columns(
        request, targets, inputs, wrapped(right).intersection(names), compared=has_text(left)
    )
    valued = [name for name in checked.encoder.levels if _holds_values(request.frame[name])]
    table = _with_values(checked.table, valued)
    _require_small(right, table)

    response, _ = _materialise(counting_truth_values(left), table)
    if response.shape[1] != 1:
        raise InputError(f"the response {quoted(left)} must be one column of numbers")
    values, spec = _materialise(counting_truth_values(right), table[inputs])
    _refuse_other_rows(spec, table, values)

    terms = [term for term in spec.terms if term != "1"]
    require_unique(map(term_name, terms))
    factors = {term_name(term): factor_names(term) for term in terms}
    if heredity:
        factors = {term: tuple(chain(*map(as_product, each))) for term, each in factors.items()}
    positions = {term_name(term): spec.term_indices[term] for term in terms}
    varies = values.min(axis=0) < values.max(axis=0)
    varying = {
        term: [j for j in places if varies[j]]
        for term, places in positions.items()
        if varies[places].any()
    }
    centring = Centring.of(values, factors if heredity else {}, positions, checked.weights)
    values = centring.applied(values)
    kept = independent_columns(values, varying, lower_terms(factors), centring.parts)
    labels = _column_names(spec)
    keep = list(chain(*kept.values()))
    centred = sorted({part for j in keep for part in centring.parts.get(j, ())})
    redundant = [term for term in varying if term not in kept]
    aliased = [labels[j] for term in kept for j in positions[term] if j not in kept[term]]
    # What is computed from a column is exact, given that column. So if two of the design's columns
    # come from one number, as a power and its base do, rounding cannot explain their difference.
    numbers = set(inputs).difference(checked.encoder.levels)
    uses = (
        len(places) * len(numbers.intersection(variables([term], names)))
        for term, places in spec.term_indices.items()
    )
    is_exact = not checked.rounding or sum(uses) > len(numbers)
    return DesignMatrix(
        response=term_name(left[0]),
        terms={term: [labels[j] for j in places] for term, places in kept.items()},
        X=np.asfortranarray(values[:, keep]),
        y=response[:, 0],
        weights=checked.weights,
        rounding=0.0 if is_exact else checked.rounding,
        row_labels=checked.row_labels,
        notes=(
            *checked.notes,
            *left_out(redundant, aliased),
            *absent_lower_terms(factors, kept),
            *about_constants(positions, varying),
        ),
        encoder=replace(
            checked.encoder, formula=partial(_for_new_rows, spec, valued, centring, keep)
        ),
        baselines=_baselines(spec),
        needs=lower_terms({term: factors[term] for term in kept}),
        centres={labels[j]: centring.centres[j] for j in centred},
    )


def _holds_values(column: "pd.Series[Any]") -> bool:
    """Whether the user's column holds numbers or truth values, and not text."""
    cells = column.cat.categories if isinstance(column.dtype, pd.CategoricalDtype) else column
    kind = pd.api.types.infer_dtype(cells)
    return kind in ("integer", "floating", "mixed-integer-float", "boolean")


def _with_values(table: pd.DataFrame, valued: list[str]) -> pd.DataFrame:
    """The table with these groups' levels as values again, so that `sex == 2` can be true."""
    table = table.copy(deep=False)
    for name in valued:
        table[name] = table[name].cat.rename_categories(ast.literal_eval)
    return table


def _require_small(right: Any, table: pd.DataFrame) -> None:
    """An interaction of groups has a column for each combination of their levels."""
    groups = table.select_dtypes("category").columns

    def width(factor: str) -> int:
        match = GROUP.match(factor)
        name = match[1] if match else factor
        is_group = name in groups or (match and name in table)
        return max(table[name].nunique() - 1, 1) if is_group else 1

    columns = sum(math.prod(map(width, factor_names(term))) for term in right)
    require_size("the formula's design", len(table), columns, "use fewer interactions")


def _materialise(side: Any, table: pd.DataFrame) -> tuple[Floats, Any]:
    """One side's columns, the intercept among them, and the ModelSpec that repeats them."""
    with explained(side):
        matrix = side.get_model_matrix(table, FUNCTIONS, na_action="ignore", output="numpy")
        values = np.asarray(matrix, dtype=float)
    if (gaps := ~np.isfinite(values)).any():
        where = describe_gaps(pd.DataFrame(gaps, columns=_column_names(matrix.model_spec)))
        raise InputError(f"the formula gives {where}: change the term, or remove those rows")
    return values, matrix.model_spec


def _refuse_other_rows(spec: Any, table: pd.DataFrame, values: Floats) -> None:
    """Refuse a term such as I(x - x.mean()), which would change with the rows being predicted.

    Each computed factor is tried on single rows: those where it or its inputs are most extreme.
    """
    tried: set[Any] = set()
    for term, indices in spec.term_indices.items():
        computed = set(filter(is_computed, term.factors))
        if computed <= tried or not indices:
            continue
        tried |= computed
        expected = values[:, indices]
        inputs = table[variables([term], table.columns.tolist())]
        watched = np.column_stack([expected[:, [0, -1]], inputs.select_dtypes("number")])
        alone = spec.subset([term])
        for row in {*watched.argmin(axis=0), *watched.argmax(axis=0)}:
            with suppress(InputError):
                found, _ = _materialise(alone, inputs.iloc[[row]])
                if np.allclose(found, expected[row], rtol=0, atol=1e-9 * np.abs(expected).max()):
                    continue
            raise InputError(
                f"the term {quoted(term_name(term))} depends on the other rows, so a new row "
                "would have no one value: use center(x) or scale(x), which remember the data, "
                "or add the column to the table"
            )


def _column_names(spec: Any) -> list[str]:
    """formulaic's names, with a level written as it is without a formula: g[2], not g[T.2.0]."""
    names = [as_typed(name).replace("[T.", "[") for name in spec.column_names]
    return [re.sub(r"\[(-?\d+)\.0\]", r"[\1]", name) for name in names]


def _baselines(spec: Any) -> dict[str, str]:
    """The level that each group's coefficients are measured from, where there is one."""
    return {
        as_typed(factor.expr): label(
            coding.contrasts.get_drop_field(coding.levels, reduced_rank=False)
        )
        for factor, coding in spec.factor_contrasts.items()
        if f":{factor.expr}[T." in ":".join(spec.column_names)
    }
