"""The cases and mini-theorems for any number of predictors, and their counterexamples.

Fits have shape (..., 2**p, d), in the order of `rules.all_models`. They and the probabilities may
be floats or `Fraction`s. Signs and risks are compared with no tolerance, so fractions decide a
boundary or a tie, and floats do not.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import pandas as pd

from medianmodel import checks, pair, rules
from medianmodel.arrays import Bools, Floats, Ints, Numbers
from medianmodel.pair import theorems
from medianmodel.studies import subset_fits

MIXED = -1
"""The case of a configuration whose squares disagree."""

PROVED = {
    1: ("1", "3", "5", "6"),
    2: ("2", "4", "5", "6"),
    3: ("3 (weak)", "4 (weak)", "6"),
    MIXED: ("6",),
}
"""The statements that hold, for every p, in each of `draw`'s families."""


class Example(NamedTuple):
    """Whole-number predictors and response, and weights proportional to the probabilities.

    >>> example = Example([(1, 0), (1, 1)], (2, 1), (1, 1, 1, 5))
    >>> print(*example.fits()[2], example.probabilities()[3])
    3/2 3/2 5/8
    """

    columns: Sequence[Sequence[int]]
    y: Sequence[int]
    weights: Sequence[int]

    def fits(self) -> Numbers:
        """Every model's least-squares fit, (2**p, n), in fractions."""
        if any(len(column) != len(self.y) for column in self.columns):
            raise checks.InputError("each column must be as long as y")
        rows = np.array([[Fraction(value) for value in row] for row in (*self.columns, self.y)])
        return subset_fits.fits(rows[:-1].T, rows[-1])

    def probabilities(self) -> Numbers:
        """The weights as fractions that sum to one."""
        if len(self.weights) != 2 ** len(self.columns) or min(self.weights) <= 0:
            raise checks.InputError(f"give {2 ** len(self.columns)} positive weights, one a model")
        return np.array([Fraction(weight, sum(self.weights)) for weight in self.weights])

    def refutes(self, statement: str) -> bool:
        """Whether every square is in Case 3, and yet the statement of that name fails."""
        fits = self.fits()
        return bool(case(fits) == 3 and statements(fits, self.probabilities())[statement].fails)


_FULL_WINS = [(1, 3, 3), (3, 2, 1), (1, 0, 3)], (3, 1, 0)
_NULL_WINS = [(2, 1, -2), (0, 1, 0), (1, -3, 0)], (3, -3, 2)
_WEIGHTS_OF_FOUR = (1, 1, 1, 35, 1, 28, 1, 41, 1, 5, 1, 11, 1, 1, 1, 26)
COUNTEREXAMPLES = {
    "3": Example(*_FULL_WINS, (1, 1, 1, 2, 7, 1, 1, 5)),
    "7 (full)": Example(*_FULL_WINS, (1, 1, 1, 1, 3, 1, 1, 8)),
    "4": Example(*_NULL_WINS, (3, 6, 1, 1, 1, 1, 2, 1)),
    "7 (null)": Example(*_NULL_WINS, (6, 1, 1, 1, 1, 1, 1, 1)),
    "3 (weak)": Example(
        [(-1, -2, 7, -6), (-7, -1, 6, -4), (-2, 1, 2, 1), (-6, -1, 5, -4)],
        (-1, 2, -7, 6),
        _WEIGHTS_OF_FOUR,
    ),
    "4 (weak)": Example(
        [(3, 1, 3, -1), (-5, -97, 17, 53), (1, 15, 1, -4), (1, 103, -21, -59)],
        (-1, 2, -7, 6),
        _WEIGHTS_OF_FOUR[::-1],
    ),
}
"""Configurations in Case 3, each under the name of the statement that it is meant to refute."""

EMPTY_MEDIAN = Example(
    [
        (3, -1, -1, -6, 1),
        (43, -5, -31, -15, 38),
        (35, -1, -27, -7, 39),
        (-20, 6, 12, 14, -7),
        (-2, -1, 0, 4, 0),
    ],
    (6, 1, -5, -2, 11),
    (
        *(12130, 1, 1, 1, 1, 1),  # no predictor, or one
        *(1, 1, 1, 4288, 2, 3233, 1, 4, 1, 1),  # two
        *(9, 2695, 1, 9, 1, 1, 6923, 2, 2332, 4),  # three
        *(9, 8479, 572, 8451, 1, 1),  # four, or all five
    ),
)
"""Five predictors in Case 3, meant to have an empty MPM although the full model is optimal."""


def squares(p: int) -> Ints:
    """The square faces of the cube of models.

    Returns:
        The rows of the models S, S+i, S+j and S+i+j, for each pair i < j and set S of others.

    >>> squares(3)[:2].tolist()
    [[0, 1, 2, 4], [0, 1, 3, 5]]
    """
    checks.whole("the number of predictors", p, 2)
    row_of = {frozenset(model): row for row, model in enumerate(rules.subsets(p))}
    faces = [
        [row_of[base], row_of[base | {i}], row_of[base | {j}], row_of[base | {i, j}]]
        for base in row_of
        for i, j in combinations(range(p), 2)
        if not base & {i, j}
    ]
    return np.array(faces)


def square_cases(fits: Numbers) -> Ints:
    """The case of each of the `squares`.

    Returns:
        1 if it is obtuse at its smallest model, 2 if at its largest, and 3 if at neither.

    >>> square_cases(pair.points(-0.5, 0.3, 0.35)).tolist()
    [1]
    """
    smallest, left, right, largest = (fits[..., rows, :] for rows in squares(_predictors(fits)).T)
    bottom = ((left - smallest) * (right - smallest)).sum(axis=-1)
    top = ((left - largest) * (right - largest)).sum(axis=-1)
    return np.select([(bottom == 0) | (top == 0), bottom < 0, top < 0], [pair.BOUNDARY, 1, 2], 3)


def case(fits: Numbers) -> Ints:
    """The case of a whole configuration: that which all its squares share, or else `MIXED`.

    >>> int(case(COUNTEREXAMPLES["3"].fits()))
    3
    """
    each = square_cases(fits)
    return np.where((each == each[..., :1]).all(axis=-1), each[..., 0], MIXED)


def statements(
    fits: Numbers, probabilities: Numbers, slack: float = 0.0
) -> dict[str, theorems.Reading]:
    """`theorems.readings`, with the optimal models found by comparing every model's risk.

    >>> example = COUNTEREXAMPLES["3"]
    >>> bool(statements(example.fits(), example.probabilities())["3"].fails)
    True
    """
    _predictors(fits)
    risk = rules.risks(fits, probabilities)
    return theorems.readings(probabilities, risk == risk.min(axis=-1, keepdims=True), slack)


def tame(coefficients: Floats) -> Bools:
    """Which predictors are tame, given every model's coefficients, (..., 2**p, p).

    Returns:
        Whether a coefficient over its value in the full model is below 1 in every other model.

    >>> tame(np.array([[0, 0], [1, 0], [0, 3], [2, 2]])).tolist()
    [True, False]
    """
    return np.asarray((coefficients[..., :-1, :] / coefficients[..., -1:, :] < 1).all(axis=-2))


def bell_curves(places: Floats) -> tuple[Floats, Floats]:
    """A totally positive design: equal bell curves at increasing `places`, with y's at 0.

    Returns:
        X'X, (..., p, p), and X'y, (..., p).

    >>> gram, cross = bell_curves(np.array([0.5, 1.0]))
    >>> int(case(subset_fits.from_products(gram, cross)))
    3
    """
    gaps = places[..., :, None] - places[..., None, :]
    return np.exp(-(gaps**2) / 2), np.exp(-(places**2) / 2)


def draw(kind: int, p: int, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Random configurations: from one family in Case `kind`, or unrestricted if it is `MIXED`.

    The family in Case 3 is `bell_curves`, which is only a small part of that case.

    Returns:
        The fits, (count, 2**p, p), and the probabilities, (count, 2**p).

    >>> fits, _ = draw(2, 4, 3, np.random.default_rng(0))
    >>> case(fits).tolist()
    [2, 2, 2]
    """
    checks.choice("kind", kind, (1, 2, 3, MIXED))
    if kind == MIXED:
        fits = subset_fits.fits(rng.normal(size=(count, p, p)), rng.normal(size=(count, p)))
    elif kind == 3:
        # Closer curves are nearly dependent, and ones further apart nearly orthogonal.
        places = rng.uniform(0.2, 0.9, (count, p)).cumsum(axis=1)
        fits = subset_fits.from_products(*bell_curves(places))
    else:
        cross = rng.uniform(0.05, 1, (count, p))
        fits = subset_fits.from_products(_negative_correlations(p, count, rng), cross)
    if kind == 2:  # the dual of Case 1; tie order lists the complements when it is reversed
        fits = fits[:, -1:] - fits[:, ::-1]
    # A few models hold most of the mass, and the two ends often do, so every premise is met.
    weights = rng.gamma(2.0 ** (1 - p), size=(count, 2**p)) + 1e-3 / 2**p
    weights[:, [0, -1]] += rng.gamma(0.5, size=(count, 2))
    return fits, weights / weights.sum(axis=-1, keepdims=True)


def trial(sizes: Iterable[int], count: int, slack: float, seed: int) -> pd.DataFrame:
    """Test the `PROVED` statements on `count` configurations for each family and size.

    Returns:
        By `statement` and `family`, how often the premise was `met` and the statement `failed`.
        `control` counts the failures on the same draws when the premise has this `slack`.

    >>> found = trial([3], 500, slack=0.2, seed=0).loc["1", 1]
    >>> bool(found["failed"] == 0 < found["control"])
    True
    """
    rng = np.random.default_rng(seed)
    rows = []
    for p, family in product(sizes, PROVED):
        fits, probabilities = draw(family, p, count, rng)
        as_stated = statements(fits, probabilities)
        loosened = statements(fits, probabilities, slack)
        for name in PROVED[family]:
            events = as_stated[name].premise, as_stated[name].fails, loosened[name].fails
            rows.append((name, family, *np.sum(events, axis=1)))
    counts = pd.DataFrame(rows, columns=["statement", "family", "met", "failed", "control"])
    return counts.groupby(["statement", "family"]).sum()


def _negative_correlations(p: int, count: int, rng: np.random.Generator) -> Floats:
    """Correlation matrices that are negative off the diagonal, but still positive definite."""
    # Scaled to a greatest eigenvalue below 1, the links cannot make the matrix singular.
    links = np.triu(rng.exponential(size=(count, p, p)), 1)
    links = links + links.mT
    links /= np.linalg.eigvalsh(links)[:, -1:, None]
    return np.asarray(np.eye(p) - links * rng.uniform(0.05, 0.95, (count, 1, 1)))


def _predictors(fits: Numbers) -> int:
    if fits.ndim < 2 or fits.shape[-2].bit_count() != 1:
        raise checks.InputError(f"fits must have shape (..., 2**p, d), not {fits.shape}")
    return int(fits.shape[-2]).bit_length() - 1
