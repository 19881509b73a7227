"""The seven mini-theorems, a test of them on random configurations, and their counterexamples."""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from medianmodel import checks, rules
from medianmodel.arrays import Bools, Floats, Ints, Numbers
from medianmodel.pair.geometry import MODELS, SINGULAR, case, determinant, points, risks
from medianmodel.pair.optimality import conditions, optimal

STATEMENTS = (
    ((1,), "If M00 is the MPM, it is optimal."),
    ((2,), "If M11 is the MPM, it is optimal."),
    ((1, 3), "If at most one inclusion probability reaches 1/2, M11 is not optimal."),
    ((2, 3), "If at least one inclusion probability reaches 1/2, M00 is not optimal."),
    ((1, 2), "If M00 or M11 has probability above 1/2, it is optimal."),
    ((1, 2, 3), "If M00 or M11 has probability above 1/2, the other is not optimal."),
    ((3,), "If M00 or M11 has probability below 1/2, it is not optimal."),
)
"""Each statement's cases and wording. All four probabilities are taken to be positive."""


class Reading(NamedTuple):
    """Where a statement's premise is met, and where its conclusion is true."""

    premise: Bools
    conclusion: Bools

    @property
    def fails(self) -> Bools:
        """Where the premise is met and the conclusion is false."""
        return self.premise & ~self.conclusion


def readings(probabilities: Numbers, best: Bools, slack: float = 0.0) -> dict[str, Reading]:
    """The statements for any number of predictors, whatever the case.

    `probabilities` and `best`, which marks the optimal models, are (..., 2**p). A `slack` moves
    each premise's threshold that far from 1/2, so that it admits more. That makes the statements
    false, and so shows whether a search for counterexamples can find any.

    Returns:
        A reading under each statement's number. The third and fourth also have a weak reading,
        which is the same for two predictors, and the seventh has one for each of its models.

    >>> best = np.array([False, True, False, False])
    >>> bool(readings(np.array([0.4, 0.3, 0.2, 0.1]), best)["1"].fails)
    True
    """
    p = probabilities.shape[-1].bit_length() - 1
    inclusion = probabilities @ rules.all_models(p)
    fewest_in = rules.median(inclusion - slack).sum(axis=-1)
    most_in = rules.median(inclusion + slack).sum(axis=-1)
    null_is_best = best[..., 0]
    full_is_best = best[..., -1]

    ends = probabilities[..., [0, -1]]
    end_is_best = best[..., [0, -1]]
    above_half = ends + slack > 0.5 * (1 + rules.TIE)
    below_half = ~rules.median(ends - slack)
    majority = np.asarray(above_half.any(axis=-1))
    return {
        "1": Reading(fewest_in == 0, null_is_best),
        "2": Reading(most_in == p, full_is_best),
        "3": Reading(fewest_in < p, ~full_is_best),
        "3 (weak)": Reading(fewest_in <= 1, ~full_is_best),
        "4": Reading(most_in > 0, ~null_is_best),
        "4 (weak)": Reading(most_in >= p - 1, ~null_is_best),
        "5": Reading(majority, ~np.any(above_half & ~end_is_best, axis=-1)),
        "6": Reading(majority, ~np.any(above_half & end_is_best[..., ::-1], axis=-1)),
        "7 (null)": Reading(below_half[..., 0], ~null_is_best),
        "7 (full)": Reading(below_half[..., 1], ~full_is_best),
    }


def judge(probabilities: Floats, best: Bools) -> tuple[Bools, Bools]:
    """The seven statements for two predictors. `best` (..., 4) marks the optimal models.

    Returns:
        Whether each premise is met, and whether the statement then fails: two arrays (..., 7).
        The case plays no part here.

    >>> best = np.array([False, True, False, False])
    >>> met, fails = judge(np.array([0.4, 0.3, 0.2, 0.1]), best)
    >>> (1 + np.flatnonzero(met)).tolist(), (1 + np.flatnonzero(fails)).tolist()
    ([1, 3, 7], [1])
    """
    found = readings(probabilities, best)
    met = []
    fails = []
    for number in range(1, len(STATEMENTS) + 1):
        parts = [reading for name, reading in found.items() if name.startswith(str(number))]
        met.append(np.any([part.premise for part in parts], axis=0))
        fails.append(np.any([part.fails for part in parts], axis=0))
    return np.stack(met, axis=-1), np.stack(fails, axis=-1)


def random_configurations(rng: np.random.Generator, count: int) -> tuple[Floats, Floats]:
    """Configurations of two predictors, uniform over all that are possible.

    Returns:
        The correlations r12, r1y and r2y, (3, count), and the probabilities, (count, 4).

    >>> [part.shape for part in random_configurations(np.random.default_rng(0), 10)]
    [(3, 10), (10, 4)]
    """
    correlations = np.empty((3, 0))
    while correlations.shape[1] < count:
        cube = rng.uniform(-1, 1, (3, 2 * count))
        correlations = np.hstack([correlations, cube[:, determinant(*cube) > SINGULAR]])
    return correlations[:, :count], rng.dirichlet(np.ones(4), count)


@dataclass(frozen=True)
class Trial:
    """Counts over random configurations. The first axis is the case, with the boundary at 0."""

    drawn: Ints
    disagreements: Ints
    """How often conditions (1) to (4) and the risks named different models."""
    met: Ints
    """How often each statement's premise was met, as (4, 7)."""
    failed: Ints


def trial(configurations: int, seed: int) -> Trial:
    """Test the conditions and the statements on at least `configurations` draws in each case.

    Returns:
        The counts in every case, including those that a statement does not cover.

    >>> (trial(1000, seed=0).failed[1:, 0] > 0).tolist()  # the first holds in Case 1 alone
    [False, True, True]
    """
    checks.whole("configurations", configurations, 1)
    rng = np.random.default_rng(seed)
    # A row for each case, and a column for each of the `events` below.
    counts = np.zeros((4, 2 + 2 * len(STATEMENTS)), dtype=np.int64)
    while counts[1:, 0].min() < configurations:
        batch = min(configurations, 20_000)  # so that memory does not grow with the trial
        (r12, r1y, r2y), probabilities = random_configurations(rng, batch)
        best = optimal(r12, r1y, r2y, probabilities)
        differ = (conditions(r12, r1y, r2y, probabilities) != best).any(axis=-1)
        events = np.column_stack([np.ones(batch), differ, *judge(probabilities, best)])
        in_case = np.eye(4)[case(r12, r1y, r2y)]
        counts += (in_case.T @ events).astype(int)
    return Trial(counts[:, 0], counts[:, 1], *np.hsplit(counts[:, 2:], 2))


def counterexamples() -> dict[int, tuple[Floats, Floats]]:
    """For each statement, the failure in whole tenths that is easiest to see in a picture.

    Returns:
        Correlations (3,) and probabilities (4,), by statement number. A statement that never
        fails there is left out.

    >>> list(counterexamples())
    [1, 2, 3, 4, 5, 7]
    """
    correlations, probabilities = _configurations_in_tenths()
    r12, r1y, r2y = correlations.T[:, :, None]
    risk = risks(r12, r1y, r2y, probabilities)
    clarity = _clarity(points(r12, r1y, r2y), risk)
    _, failures = judge(probabilities, rules.optimal(risk))
    found = {}
    for number, fails in enumerate(np.moveaxis(failures, -1, 0), 1):
        if fails.any():
            row, column = np.unravel_index(np.where(fails, clarity, -1).argmax(), fails.shape)
            found[number] = correlations[row], probabilities[column]
    return found


def _configurations_in_tenths() -> tuple[Floats, Floats]:
    """Correlations that lie on no boundary, and probabilities that have no tie with 1/2."""
    tenths = np.arange(9, 0, -1)  # of two similar shapes, the larger comes first
    moderate = tenths[tenths <= 7]  # these stay possible when a reader moves r12 to 0
    correlations = np.array(list(product([*-tenths, *tenths], moderate, moderate))) / 10
    r12, r1y, r2y = correlations.T
    correlations = correlations[(r1y <= r2y) & (determinant(r12, r1y, r2y) > SINGULAR)]
    probabilities = np.array([row for row in product(tenths, repeat=4) if sum(row) == 10]) / 10
    tied = np.isclose(np.hstack([probabilities, probabilities @ MODELS]), 0.5).any(axis=1)
    return correlations[case(*correlations.T) > 0], probabilities[~tied]


def _clarity(fits: Floats, risk: Floats) -> Floats:
    """High where the points are well apart and the nearest to the average has a clear lead."""
    first, second = np.triu_indices(4, 1)
    spacing = np.linalg.norm(fits[..., first, :] - fits[..., second, :], axis=-1)
    distance = np.sort(np.sqrt(risk))
    lead = np.minimum(distance[..., 1] - distance[..., 0], spacing.min(axis=-1) / 3)
    return np.asarray(np.round(lead / spacing.max(axis=-1), 9))  # rounding must not break a tie
