"""The three grids of correlations in Appendix 2, and the outcome at each of their points."""

import numpy as np
import pandas as pd
import scipy  # loads scipy.stats, which is slow, only when it is used

from medianmodel import checks, pair, rules
from medianmodel.arrays import Floats
from medianmodel.priors.models import ModelPrior
from medianmodel.studies.outcomes import COLUMNS, contest, outcome
from medianmodel.studies.settings import as_g

GRIDS = {"s2": "full", "s3": "one-variable", "s4": "null"}
"""The true model behind each table's grid."""


def grid(table: str, n: int) -> tuple[Floats, Floats, Floats]:
    """The correlations r12, r1y and r2y at the points of the grid of table `s2`, `s3` or `s4`.

    >>> len(grid("s4", 100)[0])
    810
    """
    checks.choice("table", table, GRIDS)
    checks.whole("n", n, 4, 10_000)
    steps = np.arange(1, 10)
    between = np.concatenate([-steps[::-1], steps]) * 0.1
    if table == "s3":
        offsets = np.arange(-9, 10, 2) * 0.1
        r12, r2y, offset = np.meshgrid(between, steps * 0.1, offsets, indexing="ij")
        r1y = r12 * r2y + offset / np.sqrt(n)
    else:
        values = steps * 0.1 if table == "s2" else steps * 0.2 / np.sqrt(n)
        r12, r1y, r2y = np.meshgrid(between, values, values, indexing="ij")
    # Some points have r1y = r2y or are singular exactly, and rounding must not decide their fate.
    keep = (r1y <= r2y + rules.TIE) & (pair.determinant(r12, r1y, r2y) > pair.SINGULAR)
    return r12[keep], r1y[keep], r2y[keep]


def judge(
    table: str, n: int, *, g: float | str | None = "n", model_prior: str | ModelPrior = "uniform"
) -> pd.DataFrame:
    """Hold the contest between the MPM and the HPM at each point of a grid.

    `g` is a number or `"n"`, and `model_prior` is spelt as for `select`.

    Returns:
        One row for each point. Beside `n, r12, r1y, r2y` and the `case` are the `outcome` (a to
        f), the relative risks `mpm` and `map`, and whether the least probable model is optimal
        (`upset`).

    >>> judge("s4", 100, g=4).loc[0, ["case", "outcome"]].tolist()
    ['1', 'a']
    """
    r12, r1y, r2y = grid(table, n)
    probabilities = pair.posterior(r12, r1y, r2y, n, as_g(g), model_prior)
    risk = pair.risks(r12, r1y, r2y, probabilities)
    mpm, hpm = contest(probabilities, risk, pair.MODELS)
    least = probabilities <= probabilities.min(axis=-1, keepdims=True) * (1 + rules.TIE)
    case = pair.case(r12, r1y, r2y)
    return pd.DataFrame({"n": n, "r12": r12, "r1y": r1y, "r2y": r2y}).assign(
        case=np.where(case == pair.BOUNDARY, "boundary", case.astype(str)),
        outcome=np.array(COLUMNS)[outcome(mpm, hpm)],
        mpm=mpm,
        map=hpm,
        upset=(least & rules.optimal(risk)).any(axis=-1),
    )


def sample_correlations(
    r12: float, beta: tuple[float, float], n: int, count: int, rng: np.random.Generator
) -> Floats:
    """Draw r1y and r2y (2, count), uncentred, for responses y = β1 x1 + β2 x2 + N(0, I).

    The predictors are fixed, with length √n and correlation `r12`.
    """
    checks.number("r12", r12, -1, 1, strict=True)
    checks.whole("n", n, 4)
    # Rotate so that the predictors lie in the first two coordinates. The other n − 2 hold only
    # noise, and reach the correlations through their sum of squares alone.
    x = np.array([[1, 0], [r12, np.sqrt(1 - r12**2)]])
    y = np.sqrt(n) * np.array(beta) @ x + rng.standard_normal((count, 2))
    return np.asarray(x @ y.T / np.sqrt(np.vecdot(y, y) + rng.chisquare(n - 2, count)))


def null_law_distances(n: int, count: int, seed: int) -> dict[str, float]:
    """Test two distributions for a correlation r under the null model, on `count` draws.

    Returns:
        The Kolmogorov–Smirnov distances of √n r from t with n degrees of freedom (`suggested`),
        and of r √(n−1)/√(1−r²) from t with n − 1 (`exact`). The true distribution exceeds the
        distance `chance` once in a thousand tries.

    >>> distance = null_law_distances(5, 10_000, seed=0)
    >>> distance["exact"] < distance["chance"] < distance["suggested"]
    True
    """
    r = sample_correlations(0, (0, 0), n, count, np.random.default_rng(seed))[0]
    transformed = r * np.sqrt((n - 1) / (1 - r**2))
    return {
        "suggested": float(scipy.stats.kstest(np.sqrt(n) * r, "t", [n], method="asymp").statistic),
        "exact": float(scipy.stats.kstest(transformed, "t", [n - 1], method="asymp").statistic),
        "chance": float(scipy.stats.kstwobign.isf(0.001) / np.sqrt(count)),
    }
