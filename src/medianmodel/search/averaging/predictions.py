"""Predictive limits for new rows."""

import numpy as np

from medianmodel.arrays import Floats
from medianmodel.search.averaging.components import Mixture
from medianmodel.search.averaging.t_mixtures import TMixture
from medianmodel.search.core.fits import fit_models
from medianmodel.search.core.kept import Kept
from medianmodel.search.core.problem import Problem


def predictive_limits(
    problem: Problem, kept: Kept, mixture: Mixture, rows: Floats, variances: Floats, tail: float
) -> Floats:
    """(m, 2): equal-tailed limits for each standardised row's mean, plus its own noise.

    `variances` are those of the noises, as multiples of σ², and 0 for the mean alone.
    """
    limits = np.empty((len(rows), 2))
    distribution = TMixture(mixture.weight, mixture.freedom)
    height = int(np.clip(2**18 // len(mixture.weight), 16, 1024))
    for start in range(0, len(rows), height):
        batch = slice(start, start + height)
        # A prediction is linear in the coefficients, so the fits can carry it.
        carried = kept.carry_rows(rows[batch])
        fits = fit_models(problem._replace(carried=carried), mixture.models)
        estimate = fits.estimate[mixture.model, : len(carried.base)].T
        leverage = fits.diagonal[mixture.model, : len(carried.base)].T
        unshrunk = (variances[batch] + carried.variance)[:, None]
        centre = np.ascontiguousarray(carried.base[:, None] + mixture.shrinkage * estimate)
        scale = np.ascontiguousarray(
            np.sqrt(mixture.noise * (unshrunk + mixture.shrinkage * leverage))
        )
        limits[batch, 0] = distribution.quantile(tail, centre, scale)
        limits[batch, 1] = -distribution.quantile(tail, -centre, scale)
    return limits
