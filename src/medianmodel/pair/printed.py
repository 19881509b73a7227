"""Appendix 1 of Barbieri et al. (2021) as printed, and its comparison with what SymPy derives.

The formulas are data, copied from a machine-extracted text. x and y are the average's
coordinates, and w10_3 is the weight of α10 in S3.
"""

from dataclasses import dataclass

import numpy as np
import sympy as sp

from medianmodel import pair
from medianmodel.arrays import Floats
from medianmodel.pair import NAMES, SUBREGIONS, symbolic

WEIGHTS = {
    "w00_1": "1 - x/a",
    "w10_1": "x/a - y/d",
    "w11_1": "y/d",
    "w00_2": "1 + ((d - c)*x + (b - a)*y)/(a*c - b*d)",
    "w01_2": "(a*y - d*x)/(a*c - b*d)",
    "w11_2": "(c*x - b*y)/(a*c - b*d)",
    "w10_3": "((2*c - d)*x - (2*b - a)*y - a*c + b*d)/(a*c + b*d - a*d)",
    "w01_3": "(d*x + a*y - a*d)/(a*c + b*d - a*d)",
    "wE_3": "2*(a*c - c*x - (a - b)*y)/(a*c + b*d - a*d)",
    "w00_4": "1 - x/a - y/d",
    "w10_4": "x/a - y/d",
    "wE_4": "2*y/d",
    "w01_5": "(a*y - d*x)/(a*c - b*d)",
    "w11_5": "((2*c - d)*x - (2*b - a)*y)/(a*c - b*d) - 1",
    "wE_5": "2*((d - c)*x + (b - a)*y)/(a*c - b*d) + 2",
}

CONDITIONS = {
    ("00", "10"): "p1 + p01*A2 <= 1/2",
    ("00", "01"): "p2 + p10*A1 <= 1/2",
    ("10", "00"): "p1 + p01*A2 >= 1/2",
    ("10", "11"): "p2 + p01*A1*(1 - A2)/(1 - A1) <= 1/2",
    ("10", "01"): "(r1y/r2y)**2*((1 - A2)*p1 - 1/2) >= (1 - A1)*p2 - 1/2",
    ("01", "11"): "p1 + p10*A2*(1 - A1)/(1 - A2) <= 1/2",
    ("01", "00"): "p2 + p10*A1 >= 1/2",
    ("01", "10"): "(r1y/r2y)**2*((1 - r12*r2y/r1y)*p1 - 1/2) <= (1 - r12*r1y/r2y)*p2 - 1/2",
    ("11", "10"): "p2 + p01*A1*(1 - A2)/(1 - A1) >= 1/2",
    ("11", "01"): "p1 + p10*A2*(1 - A1)/(1 - A2) >= 1/2",
}
"""By model and rival. M01 against M10 is in its first printed form, as its second has a slip."""

SLIP_IN_CONDITION = "(r1y/r2y)**2*((1 - r12*A2)*p1 - 1/2) <= (1 - A1)*p2 - 1/2"
SLIP_IN_SUM = "wE_4 + w00_4 + w10_3"

TABLE_S1 = [
    ("1", "A_1 < 0", "A_2 < 0", "B_1 < 0", "B_2 < 0"),
    ("2", "0 < A_1 < 1", "0 < A_2 < 1", "0 < B_1", "0 < B_2"),
    ("3", "0 < A_1 < 1", "1 < A_1", "B_1 < 0", "B_2 < 0"),
]

RISK_IDENTITIES = [
    ("10", "00", "2*a**2", "w00_1 - 1/2"),
    ("01", "00", "2*(b**2 + c**2)", "w00_2 - 1/2"),
    ("11", "10", "2*d**2", "1/2 - w11_1"),
    ("11", "01", "2*(a**2 + d**2 - b**2 - c**2)", "1/2 - w11_2"),
    ("01", "10", "2*(a*c + b*d - a*d)", "w10_3 - w01_3"),
]
"""R(first) - R(second) = constant × bracket."""

AUXILIARY = [("w00_4", "w10_4 + 2*w00_1 - 1"), ("w11_5", "2*w11_2 + w01_5 - 1")]


@dataclass(frozen=True)
class Verdict:
    """Of `checked` printed items, `agreeing` equal the derived ones. `name` is Markdown."""

    name: str
    agreeing: int
    checked: int

    @property
    def agrees(self) -> bool:
        """Whether every item agrees."""
        return self.agreeing == self.checked


def parse(formula: str) -> sp.Basic:
    """One of the formulas above, with the derived weights in place of the w's."""
    names = {name: value for name, value in vars(symbolic).items() if isinstance(value, sp.Symbol)}
    for subregion in SUBREGIONS:
        for corner, weight in symbolic.weights(subregion).items():
            names[f"w{corner}_{subregion}"] = weight
    return sp.parse_expr(formula, names | dict(zip("xy", symbolic.AVERAGE, strict=True)))


def equal(first: sp.Expr, second: sp.Expr) -> bool:
    """Whether two expressions agree for all correlations and probabilities.

    >>> equal(parse("A1*A2"), parse("r12**2"))
    True
    """
    return bool(symbolic.in_correlations(first - second) == 0)


def same_condition(formula: str, model: str, rival: str) -> bool:
    """Whether a printed inequality is the derived one, up to moving terms across."""
    shown = parse(formula)
    derived = symbolic.comparison(model, rival)
    return equal(shown.gts - shown.lts, derived.gts - derived.lts)


def verdicts() -> dict[str, Verdict]:
    """Compare each group of printed formulas with its derivation. The three slips come last."""
    weights = [equal(parse(name), parse(formula)) for name, formula in WEIGHTS.items()]
    inequalities = [same_condition(formula, *key) for key, formula in CONDITIONS.items()]
    rows = zip(TABLE_S1, symbolic.sign_table(), strict=False)  # the print has no mirror image
    cells = {
        (case, column): theirs == ours
        for (case, *shown), (_, *derived) in rows
        for column, theirs, ours in zip(["A1", "A2", "B1", "B2"], shown, derived, strict=True)
    }
    groups = {
        "weights": ("Weights in $S_1$ to $S_5$", weights),
        "conditions": ("Inequalities of conditions (1) to (4)", inequalities),
        "table_s1": ("Cells of Table S.1", list(cells.values())),
    }
    for i, (first, second, constant, bracket) in enumerate(RISK_IDENTITIES, 1):
        holds = equal(symbolic.risk_difference(first, second), parse(constant) * parse(bracket))
        groups[f"identity_{i}"] = f"Risk identity {i}", [holds]
    auxiliary = [equal(parse(left), parse(right)) for left, right in AUXILIARY]
    groups["auxiliary"] = "Identities between weights", auxiliary
    slip = same_condition(SLIP_IN_CONDITION, "01", "10")
    groups["slip_condition"] = "Condition (3) with $1 - r_{12} A_2$ for $1 - A_2$", [slip]
    groups["slip_table"] = "Table S.1, Case 3, with $1 < A_1$ for $1 < A_2$", [cells["3", "A2"]]
    sums_to_one = equal(parse(SLIP_IN_SUM), sp.S.One)
    groups["slip_sum"] = "The $S_4$ sum with $w_{10}^{(3)}$ for $w_{10}^{(4)}$", [sums_to_one]
    return {key: Verdict(name, sum(same), len(same)) for key, (name, same) in groups.items()}


def evaluate(r: Floats, p: Floats) -> dict[str, Floats]:
    """Both sides (2, m) of each identity, for correlations (3, m) and probabilities (m, 4).

    The risks and weights come from NumPy, so this check does not rest on the derivations.
    """
    fits = pair.points(*r)
    mean = pair.average(r[0], r[1], r[2], p)
    (a, _), (b, c), (_, d) = np.moveaxis(fits, 0, -1)[1:]
    values = {"a": a, "b": b, "c": c, "d": d}
    risk = dict(zip(NAMES, pair.risks(r[0], r[1], r[2], p).T, strict=True))
    for subregion, corners in SUBREGIONS.items():
        names = [f"w{corner}_{subregion}" for corner in corners]
        values |= zip(names, pair.weights(fits, mean, subregion).T, strict=True)

    def value(formula: str) -> Floats:
        return np.asarray(sp.lambdify(list(values), sp.parse_expr(formula))(*values.values()))

    sides = {
        f"Risk {i}, as printed": [risk[first] - risk[second], value(constant) * value(bracket)]
        for i, (first, second, constant, bracket) in enumerate(RISK_IDENTITIES, 1)
    }
    corrected = value("((a - b)**2 + c**2) * (w10_3 - w01_3)")
    sides["Risk 5, corrected"] = [risk["01"] - risk["10"], corrected]
    for i, (left, right) in enumerate(AUXILIARY, 1):
        sides[f"Weights {i}, as printed"] = [value(left), value(right)]
    return {name: np.array(both) for name, both in sides.items()}
