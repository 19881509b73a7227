"""Compute a formula's columns, for the data and again for new rows. Each term is one predictor."""

import ast
import math
import re
import warnings
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from medianmodel.arrays import Floats
from medianmodel.checks import InputError
from medianmodel.phrases import quoted, require_unique
from medianmodel.selector.design.checking import Coded, Request, check_columns
from medianmodel.selector.design.columns import describe_gaps, label, refuse_unseen
from medianmodel.selector.design.formula_text import (
    COUNTED,
    GROUP,
    explained,
    factor_names,
    has_text,
    is_computed,
    sides_of,
    term_name,
    variables,
    with_counted_operands,
    wrapped,
)
from medianmodel.selector.design.interactions import (
    Centring,
    absent_lower_terms,
    independent_columns,
    left_out,
    lower_terms,
)
from medianmodel.selector.design.precision import rounding_of
from medianmodel.selector.tables.limits import require_size


def _counted(values: Any) -> Any:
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
    COUNTED: _counted,
}


@dataclass(frozen=True, eq=False)
class FormulaColumns:
    """A formula's right side, with the centring, knots and levels learnt from the data."""

    spec: Any  # formulaic's ModelSpec
    keep: tuple[int, ...]  # which of its columns are in the design
    valued: tuple[str, ...]  # the groups whose levels are numbers or truth values
    centring: Centring

    def matrix(self, table: pd.DataFrame) -> Floats:
        """The design's columns for new rows."""
        from formulaic.errors import DataMismatchWarning

        table = _with_values(table, self.valued)
        for factor, (_, state) in self.spec.encoder_state.items():
            if (match := GROUP.match(factor)) and "categories" in state:
                name = match[1] or match[2]
                refuse_unseen(name, table[name], state["categories"])
        with warnings.catch_warnings():
            # formulaic would treat an unseen level as the baseline.
            warnings.simplefilter("error", DataMismatchWarning)
            return self.centring.applied(_evaluate(self.spec, table)[0])[:, list(self.keep)]


def from_formula(request: Request, formula: Any, heredity: bool) -> Coded:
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
    valued = tuple(name for name in checked.encoder.levels if _holds_values(request.frame[name]))
    table = _with_values(checked.table, valued)
    _require_small(right, table)

    response, response_spec = _evaluate(left, table)
    if response.shape[1] != 1:
        raise InputError(f"the response {quoted(left)} must be one column of numbers")
    values, spec = _evaluate(right, table[inputs])
    _refuse_other_rows(spec, table, values)

    terms = [term for term in spec.terms if term != "1"]
    require_unique(map(term_name, terms))
    factors = {term_name(term): factor_names(term) for term in terms}
    positions = {term_name(term): spec.term_indices[term] for term in terms}
    varies = values.min(axis=0) < values.max(axis=0)
    varying = {term: [j for j in own if varies[j]] for term, own in positions.items()}
    centring = Centring.of(values, factors if heredity else {}, positions, checked.weights)
    values = centring.applied(values)
    kept = independent_columns(values, varying, lower_terms(factors), centring.parts)
    labels = _column_names(spec)
    keep = tuple(j for own in kept.values() for j in own)
    columns = FormulaColumns(spec, keep, valued, centring)
    centred = sorted({part for j in keep for part in centring.parts.get(j, ())})
    constants = [term for term in positions if not varying[term]]
    redundant = [term for term in positions if varying[term] and term not in kept]
    aliased = [labels[j] for term, own in kept.items() for j in positions[term] if j not in own]
    return Coded(
        response=term_name(response_spec.terms[0]),
        y=response[:, 0],
        X=np.asfortranarray(values[:, list(columns.keep)]),
        rounding=_rounding(terms, kept, checked.table[inputs]),
        terms={term: [labels[j] for j in own] for term, own in kept.items()},
        constants=constants,
        needs=lower_terms({term: factors[term] for term in kept}),
        baselines=_baselines(columns),
        centres={labels[j]: centring.centres[j] for j in centred},
        row_labels=checked.row_labels,
        weights=checked.weights,
        encoder=replace(checked.encoder, formula=columns.matrix),
        notes=checked.notes + left_out(redundant, aliased) + absent_lower_terms(factors, kept),
    )


def _rounding(terms: list[Any], kept: dict[str, list[int]], table: pd.DataFrame) -> Floats:
    """A term's columns are about as rough as the roughest of the variables that it is made from."""
    numbers = table.select_dtypes("number")
    rough = dict(zip(numbers.columns, rounding_of(numbers.to_numpy(dtype=float)), strict=True))
    by_term = dict.fromkeys(kept, 0.0)
    for term in terms if any(rough.values()) else []:
        if (name := term_name(term)) in kept:
            sources = [name] if name in rough else variables([term], table.columns.tolist())
            by_term[name] = max((rough.get(source, 0.0) for source in sources), default=0.0)
    return np.repeat(list(by_term.values()), [len(own) for own in kept.values()])


def _holds_values(column: "pd.Series[Any]") -> bool:
    """Whether the user's column holds numbers or truth values, and not text."""
    cells = column.cat.categories if isinstance(column.dtype, pd.CategoricalDtype) else column
    kind = pd.api.types.infer_dtype(cells)
    return kind in ("integer", "floating", "mixed-integer-float", "boolean")


def _with_values(table: pd.DataFrame, valued: tuple[str, ...]) -> pd.DataFrame:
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
        name = (match[1] or match[2]) if match else factor
        is_group = name in groups or (match and name in table)
        return max(table[name].nunique() - 1, 1) if is_group else 1

    columns = sum(math.prod(map(width, factor_names(term))) for term in right)
    require_size("the formula's design", len(table), columns, "use fewer interactions")


def _evaluate(side: Any, table: pd.DataFrame) -> tuple[Floats, Any]:
    """One side's columns, the intercept among them, and the ModelSpec that repeats them."""
    with explained(side):
        matrix = _materializer()(table, FUNCTIONS).get_model_matrix(
            side, na_action="ignore", output="numpy"
        )
        values = np.asarray(matrix, dtype=float)
    if (gaps := ~np.isfinite(values)).any():
        where = describe_gaps(pd.DataFrame(gaps, columns=list(matrix.model_spec.column_names)))
        raise InputError(f"the formula gives {where}: change the term, or remove those rows")
    return values, matrix.model_spec


@cache
def _materializer() -> Any:
    """formulaic's own, but for arithmetic on truth values. A term keeps the name that was typed."""
    from formulaic.materializers import PandasMaterializer

    class Counting(PandasMaterializer):  # type: ignore[misc]
        INTERFACE_EXPLICIT_OVERRIDES = False  # or formulaic asks for another package's decorator

        def _evaluate(self, expr: str, metadata: Any, spec: Any) -> Any:
            return super()._evaluate(with_counted_operands(expr), metadata, spec)

    return Counting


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
            if not _repeats(alone, inputs.iloc[[row]], expected[row], np.abs(expected).max()):
                raise InputError(
                    f"the term {quoted(term_name(term))} depends on the other rows, so a new row "
                    "would have no one value: use center(x) or scale(x), which remember the data, "
                    "or add the column to the table"
                )


def _repeats(spec: Any, row: pd.DataFrame, expected: Floats, size: float) -> bool:
    try:
        found, _ = _evaluate(spec, row)
    except InputError:
        return False
    return bool(np.allclose(found, expected, rtol=0, atol=1e-9 * size))


def _column_names(spec: Any) -> list[str]:
    """formulaic's names, with a level written as it is without a formula: g[2], not g[T.2.0]."""
    names = [name.replace("[T.", "[") for name in spec.column_names]
    return [re.sub(r"\[(-?\d+)\.0\]", r"[\1]", name) for name in names]


def _baselines(columns: FormulaColumns) -> dict[str, str]:
    """The level that each group's coefficients are measured from, where there is one."""
    names = [columns.spec.column_names[j] for j in columns.keep]
    return {
        factor.expr: label(coding.contrasts.get_drop_field(coding.levels, reduced_rank=False))
        for factor, coding in columns.spec.factor_contrasts.items()
        if any(f":{factor.expr}[T." in f":{name}" for name in names)
    }
