"""Where the median probability model is exactly optimal, and how that decays with correlation.

Every model's fit is its least-squares fit times one common factor, which is left out. A design's
*departure* ζ is the largest distance from 1 of an eigenvalue of its correlation matrix.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd

from medianmodel import checks, rules
from medianmodel.arrays import Bools, Floats
from medianmodel.studies import simulation, subset_fits
from medianmodel.studies.outcomes import contest
from medianmodel.studies.settings import correlation_matrix
from medianmodel.studies.simulation import MODELS, SCENARIOS, P, Row


def projections(x: Floats) -> Floats:
    """Every model's hat matrix (..., 2**p, n, n), for a design (..., n, p) of full rank.

    >>> projections(np.ones((2, 1)))[1].tolist()
    [[0.5, 0.5], [0.5, 0.5]]
    """
    fits_of_unit_vectors = subset_fits.fits(x[..., None, :, :], np.eye(x.shape[-2]))
    return np.moveaxis(fits_of_unit_vectors, -3, -1)


def separable_risks(gains: Floats, inclusion: Floats, models: Bools) -> Floats:
    """Σ gain_j (γ_j − p_j)²: the risks in an orthogonal design, or among nested models.

    `gains` (..., p) is what each predictor adds to the squared length of the fit.

    >>> separable_risks(np.array([16.0]), np.array([0.75]), rules.all_models(1)).tolist()
    [9.0, 1.0]
    """
    return np.asarray((gains[..., None, :] * (models - inclusion[..., None, :]) ** 2).sum(axis=-1))


def median_is_optimal(risk: Floats, probabilities: Floats, models: Bools) -> Bools:
    """Whether the MPM is among the `models` (m, p), and has the least of their risks (..., m).

    >>> bool(median_is_optimal(np.array([9.0, 1.0]), np.array([0.25, 0.75]), rules.all_models(1)))
    True
    """
    is_median = (models == rules.median(probabilities @ models)[..., None, :]).all(axis=-1)
    return np.asarray((is_median & rules.optimal(risk)).any(axis=-1))


def risk_bound(departure: float, p: int) -> float:
    """A bound on the MPM's relative risk, whatever the response and the probabilities.

    Returns:
        (1+ζ)/(1−ζ) · ((1 + (√p − 1) ζ) / (1 − (√p + 3) ζ))², or infinity from ζ = 1/(√p + 3).

    >>> round(risk_bound(0.01, 4), 3)
    1.153
    """
    checks.number("departure", departure, 0)
    checks.whole("p", p, 1)
    numerator = 1 + (p**0.5 - 1) * departure
    denominator = 1 - (p**0.5 + 3) * departure
    if denominator <= 0:
        return np.inf
    return float((1 + departure) / (1 - departure) * (numerator / denominator) ** 2)


def guaranteed(correlation: Floats, cross: Floats, inclusion: Floats) -> Bools:
    """Whether the MPM is sure to be optimal, given X'X (..., p, p) for unit columns and X'y.

    Let τ = ζ/(1−ζ). Let the effect w_j be minus the MPM's coefficient of x_j or, for a predictor
    outside it, the product of x_j and its residual. Let v_j = min(p_j, 1 − p_j) w_j.

    Returns:
        Whether ζ < 1 and (|2 p_j − 1| − τ) |w_j| ≥ 2τ (1 + √p (1 + τ)) ‖v‖ for every j.

    >>> bool(guaranteed(np.array([[1, 0.1], [0.1, 1]]), np.ones(2), np.array([0.9, 0.1])))
    True
    """
    p = cross.shape[-1]
    departure = np.abs(np.linalg.eigvalsh(correlation) - 1).max(axis=-1, keepdims=True)
    tau = departure / np.where(departure < 1, 1 - departure, np.nan)
    # X'y = X'X b + X'(residual), and for each j one of b_j and x_j'(residual) is zero.
    system = np.where(rules.median(inclusion)[..., None, :], correlation, np.eye(p))
    effects = np.abs(np.linalg.solve(system, cross[..., None])[..., 0])
    doubt = np.linalg.norm(np.minimum(inclusion, 1 - inclusion) * effects, axis=-1, keepdims=True)
    margin = (np.abs(2 * inclusion - 1) - tau) * effects
    return np.asarray((margin >= 2 * tau * (1 + p**0.5 * (1 + tau)) * doubt).all(axis=-1))


def designed(row: Row, count: int, rng: np.random.Generator) -> Floats:
    """Data sets shaped like `simulation.draw`'s, whose *sample* correlations all equal `row.rho`.

    >>> data = designed(Row("full", 0.3, 10), 1, np.random.default_rng(0))
    >>> round(float(np.corrcoef(data[0])[0, 1]), 9)
    0.3
    """
    noise = rng.standard_normal((count, 1, row.n))
    # The noise is spherical, so any one design with these correlations stands for them all.
    centred = np.linalg.qr(np.c_[np.ones(row.n), np.eye(row.n, P)]).Q[:, 1:].T
    x = np.linalg.cholesky(correlation_matrix("equal", row.rho, P)) @ centred * row.n**0.5
    y = np.array(SCENARIOS[row.scenario]) @ x + noise
    return np.concatenate([np.broadcast_to(x, (count, P, row.n)), y], axis=1)


def decay(
    correlations: Sequence[float], n: int, count: int, seed: int, *, exact: bool = True
) -> pd.DataFrame:
    """How the MPM fares on `count` data sets for each `scenario` and `rho`, under S.6's priors.

    Unless `exact`, `rho` is a population correlation.

    Returns:
        `miss`, the share where the MPM is not optimal, and `excess`, the mean log of its relative
        risk, each with an `_error`. `worst` is the largest relative risk, `guaranteed` the share
        that were, and `broken` counts misses among those.

    >>> decay([0], n=20, count=100, seed=0)["miss"].tolist()
    [0.0, 0.0, 0.0]
    """
    simulation.check_settings(count, seed, correlations, [n])
    draw = designed if exact else simulation.draw
    batch = min(500, 1 + 100_000 // n)  # so that a batch takes a few megabytes, whatever n is
    rows = []
    for scenario, rho in product(SCENARIOS, sorted(correlations)):
        row = Row(scenario, rho, n)
        rng = row.generator(seed)
        sizes = [min(batch, count - start) for start in range(0, count, batch)]
        batches = [_measure(draw(row, size, rng)) for size in sizes]
        ratio, sure = (np.concatenate(part) for part in zip(*batches, strict=True))
        found = {"scenario": scenario, "rho": rho, "worst": ratio.max()}
        found |= means_with_errors(miss=ratio > 1, excess=np.log(ratio))
        rows.append(found | {"guaranteed": sure.mean(), "broken": (ratio[sure] > 1).sum()})
    return pd.DataFrame(rows)


def means_with_errors(**samples: Floats | Bools) -> dict[str, float]:
    """Each sample's mean under its name, and its Monte Carlo standard error as `NAME_error`."""
    found = {}
    for name, values in samples.items():
        found[name] = values.mean()
        found[f"{name}_error"] = values.std() / len(values) ** 0.5
    return found


def growth(rows: pd.DataFrame, column: str) -> tuple[float, float]:
    """How fast a column of `decay` grows with `rho`, from a weighted line on log scales.

    Returns:
        The power of `rho`, and its Monte Carlo standard error.

    >>> rows = pd.DataFrame({"rho": [0.1, 0.2], "miss": [0.01, 0.04], "miss_error": 0.001})
    >>> round(growth(rows, "miss")[0], 9)
    2.0
    """
    weights = rows[column] / rows[f"{column}_error"]
    line, covariance = np.polyfit(
        np.log(rows["rho"]), np.log(rows[column]), 1, w=weights, cov="unscaled"
    )
    return float(line[0]), float(covariance[0, 0] ** 0.5)


def _measure(data: Floats) -> tuple[Floats, Bools]:
    """The MPM's relative risk, and whether it is `guaranteed`, for data sets (count, 6, n)."""
    n = data.shape[-1]
    fits, total = simulation.fit_all(data)
    probabilities = simulation.posterior(fits, total, n, "s6", "stated")
    ratio, _ = contest(probabilities, rules.risks(fits, probabilities), MODELS, np.sqrt(total))
    products = data[:, :P] @ data.mT / n
    return ratio, guaranteed(products[..., :P], products[..., P], probabilities @ MODELS)
