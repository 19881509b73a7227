"""Compute a formula's columns, for the data and again for new rows."""

import ast
import re
import warnings
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from medianmodel.arrays import Floats
from medianmodel.checks import InputError
from medianmodel.design.column_kinds import label
from medianmodel.design.formula_text import GROUP, explained, is_computed, term_name, variables
from medianmodel.design.gaps import describe_gaps
from medianmodel.design.interactions import Centring
from medianmodel.design.levels import refuse_unseen
from medianmodel.phrases import quoted

# Beside formulaic's own functions, of which two are replaced. Its exp10 is x to the tenth power,
# and its log would write the result into a second argument that was meant as a base.
FUNCTIONS = {
    "log": lambda x: np.log(x),
    "sqrt": np.sqrt,
    "log1p": np.log1p,
    "sin": np.sin,
    "cos": np.cos,
    "exp10": partial(np.power, 10.0),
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

        table = with_values(table, self.valued)
        for factor, (_, state) in self.spec.encoder_state.items():
            if (match := GROUP.match(factor)) and "categories" in state:
                name = match[1] or match[2]
                refuse_unseen(name, table[name], state["categories"])
        with warnings.catch_warnings():
            # formulaic would treat an unseen level as the baseline.
            warnings.simplefilter("error", DataMismatchWarning)
            return self.centring.applied(evaluate(self.spec, table)[0])[:, list(self.keep)]


def holds_values(column: "pd.Series[Any]") -> bool:
    """Whether the user's column holds numbers or truth values, and not text."""
    cells = column.cat.categories if isinstance(column.dtype, pd.CategoricalDtype) else column
    kind = pd.api.types.infer_dtype(cells)
    return kind in ("integer", "floating", "mixed-integer-float", "boolean")


def with_values(table: pd.DataFrame, valued: tuple[str, ...]) -> pd.DataFrame:
    """The table with these groups' levels as values again, so that `sex == 2` can be true."""
    table = table.copy(deep=False)
    for name in valued:
        table[name] = table[name].cat.rename_categories(ast.literal_eval)
    return table


def evaluate(side: Any, table: pd.DataFrame) -> tuple[Floats, Any]:
    """One side's columns, the intercept among them, and the ModelSpec that repeats them."""
    with explained(side):
        matrix = side.get_model_matrix(table, context=FUNCTIONS, na_action="ignore", output="numpy")
        values = np.asarray(matrix, dtype=float)
    if (gaps := ~np.isfinite(values)).any():
        where = describe_gaps(pd.DataFrame(gaps, columns=list(matrix.model_spec.column_names)))
        raise InputError(f"the formula gives {where}: change the term, or remove those rows")
    return values, matrix.model_spec


def column_names(spec: Any) -> list[str]:
    """formulaic's names, with a level written as it is without a formula: g[2], not g[T.2.0]."""
    names = [name.replace("[T.", "[") for name in spec.column_names]
    return [re.sub(r"\[(-?\d+)\.0\]", r"[\1]", name) for name in names]


def baselines(columns: FormulaColumns) -> dict[str, str]:
    """The level that each group's coefficients are measured from, where there is one."""
    names = [columns.spec.column_names[j] for j in columns.keep]
    return {
        factor.expr: label(coding.contrasts.get_drop_field(coding.levels, reduced_rank=False))
        for factor, coding in columns.spec.factor_contrasts.items()
        if any(f":{factor.expr}[T." in f":{name}" for name in names)
    }


def refuse_other_rows(spec: Any, table: pd.DataFrame, values: Floats) -> None:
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
        found, _ = evaluate(spec, row)
    except InputError:
        return False
    return bool(np.allclose(found, expected, rtol=0, atol=1e-9 * size))
