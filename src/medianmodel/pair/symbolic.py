"""Derives the points, weights, conditions and Table S.1 from their definitions, with SymPy.

No printed formula enters here. `printed.verdicts()` compares these results with the print.
"""

from functools import cache
from itertools import product

import sympy as sp

from medianmodel import rules
from medianmodel.pair.geometry import NAMES
from medianmodel.pair.subregions import SUBREGIONS

a, b, c, d, A1, A2 = sp.symbols("a b c d A_1 A_2")
r12, r1y, r2y, sine = sp.symbols("r_12 r_1y r_2y h")  # h stands for √(1 - r12²)
p10, p01, p11, p1, p2 = sp.symbols("p_10 p_01 p_11 p_1 p_2")

AVERAGE = sp.Matrix(sp.symbols(r"\bar{\alpha}_1 \bar{\alpha}_2"))
POINTS = dict(zip(NAMES, map(sp.Matrix, [(0, 0), (a, 0), (b, c), (a, d)]), strict=True))


@cache
def coordinates() -> dict[sp.Symbol, sp.Expr]:
    """a, b, c and d by least squares, where x1 = (1, 0) and x2 = (r12, h)."""
    x = sp.Matrix([[1, r12], [0, sine]])
    cross = sp.Matrix([r1y, r2y])
    fits = []
    for model in map(list, list(rules.subsets(2))[1:]):
        columns = x[:, model]
        fits.append(columns * (columns.T * columns).solve(cross[model, :]))
    equations = [POINTS[name] - fit for name, fit in zip(NAMES[1:], fits, strict=True)]
    solution = sp.solve(equations, [a, b, c, d])
    return {
        symbol: sp.cancel(sp.cancel(value).subs(sine**2, 1 - r12**2))
        for symbol, value in solution.items()
    }


@cache
def in_correlations(expression: sp.Expr) -> sp.Expr:
    """A ratio of polynomials, factored in correlations and probabilities. An identity gives 0.

    >>> in_correlations(b**2 + c**2)
    r_2y**2
    """
    mixture = p10 * POINTS["10"] + p01 * POINTS["01"] + p11 * POINTS["11"]
    definitions = {A1: r12 * r1y / r2y, A2: r12 * r2y / r1y, p1: p10 + p11, p2: p01 + p11}
    expression = expression.xreplace(definitions | dict(zip(AVERAGE, mixture, strict=True)))
    expression = expression.xreplace(coordinates())
    # With h as the first variable, taking a remainder replaces h² by 1 - r12².
    others = sp.ordered(expression.free_symbols - {sine, r12})
    fractions, *_ = sp.field([sine, r12, *others], sp.QQ)
    fraction = fractions(expression)
    circle = fractions.ring(sine**2 + r12**2 - 1)
    top = fraction.numer.rem(circle).as_expr()
    bottom = fraction.denom.rem(circle).as_expr()
    return sp.factor(top / bottom)


@cache
def weights(subregion: int) -> dict[str, sp.Expr]:
    """By corner, the weights that sum to one and mix a subregion's corners into the average.

    >>> weights(1)["11"] == AVERAGE[1] / d
    True
    """
    named = POINTS | {"E": POINTS["11"] / 2}
    corners = sp.Matrix.hstack(*(named[name] for name in SUBREGIONS[subregion]))
    system = corners.col_join(sp.ones(1, 3))
    solution = system.cramer_solve(AVERAGE.col_join(sp.ones(1, 1)))
    tidy = [sp.collect(sp.expand(sp.cancel(entry)), list(AVERAGE), sp.factor) for entry in solution]
    return dict(zip(SUBREGIONS[subregion], tidy, strict=True))


def squared_distance(first: sp.Matrix, second: sp.Matrix) -> sp.Expr:
    """The squared distance between two points."""
    return (first - second).dot(first - second)


def risk_difference(first: str, second: str) -> sp.Expr:
    """R(first) - R(second), for models named as in "10"."""
    risk = {name: squared_distance(point, AVERAGE) for name, point in POINTS.items()}
    return sp.expand(risk[first] - risk[second])


@cache
def comparison(first: str, second: str) -> sp.Rel:
    """When the first model is at least as good as the second.

    Returns:
        R(first) ≤ R(second), divided by a positive number and written in A1 and A2.

    >>> comparison("00", "10")
    A_2*p_01 + p_1 <= 1/2
    """
    if NAMES.index(first) > NAMES.index(second):
        return sp.Ge(*comparison(second, first).args)
    excess = risk_difference(first, second)
    if (first, second) == ("10", "01"):
        excess /= 2 * r2y**2
        inclusion = {p10: p1 - p11, p01: p2 - p11}
    else:
        excess /= 2 * squared_distance(POINTS[first], POINTS[second])
        inclusion = {p11: p1 - p10} if first[0] != second[0] else {p11: p2 - p01}
    # The definitions of A1 and A2, solved for r1y and r12².
    excess = sp.cancel(in_correlations(excess).subs(inclusion).subs(r1y, A1 * r2y / r12))
    excess = sp.cancel(excess.subs(r12**2, A1 * A2))
    terms = {p: sp.factor(excess.diff(p)) for p in (p1, p2, p10, p01, p11)}
    left = sum(p * coefficient for p, coefficient in terms.items())
    return sp.Le(left, sp.factor(left - excess))


def conditions(model: str) -> dict[str, sp.Rel]:
    """By rival, what makes `model` optimal. M00 and M11 need no comparison with each other."""
    rivals = [name for name in NAMES if name != model and {name, model} != {"00", "11"}]
    return {rival: comparison(model, rival) for rival in rivals}


def b_coefficients() -> tuple[sp.Expr, sp.Expr]:
    """B1 and B2: the coefficients of p01 and p10 in the conditions for M11."""
    return comparison("11", "10").lhs.diff(p01), comparison("11", "01").lhs.diff(p10)


def sign_table() -> list[tuple[str, ...]]:
    """Table S.1: each possible pair of ranges for A1 and A2, with its case and the signs of B.

    As x runs over the positive numbers, -x, x/(1 + x) and 1 + x run over the three ranges. So a
    sign that SymPy finds holds over the whole range.
    """
    x, y = sp.symbols("x y", positive=True)
    ranges = [("{} < 0", -x), ("0 < {} < 1", x / (1 + x)), ("1 < {}", 1 + x)]
    rows = []
    for i, j in product(range(3), repeat=2):
        values = {A1: ranges[i][1], A2: ranges[j][1].subs(x, y)}
        square = (A1 * A2).subs(values)  # this is r12²
        if square.is_negative or sp.factor(square - 1).is_positive:
            continue
        signs = [sp.sign(sp.factor(term.subs(values))) for term in b_coefficients()]
        forms = [ranges[i][0], ranges[j][0], *({-1: "{} < 0", 1: "0 < {}"}[s] for s in signs)]
        rows.append((str(max(i, j) + 1), *map(str.format, forms, ["A_1", "A_2", "B_1", "B_2"])))
    return rows
