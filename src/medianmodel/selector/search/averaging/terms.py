"""The posterior of coefficients and predictions: an atom at 0, and a mixture of t distributions."""

from typing import NamedTuple

import numpy as np

from medianmodel.arrays import Floats, Ints
from medianmodel.selector.search.averaging.mixture import Mixture
from medianmodel.selector.search.averaging.t_mixtures import TMixture
from medianmodel.selector.search.core.fits import fit_models, in_batches
from medianmodel.selector.search.core.kept import Kept
from medianmodel.selector.search.core.models import Weighted
from medianmodel.selector.search.core.problem import Problem


class Term(NamedTuple):
    """One term's posterior, given that its predictor is in the model."""

    share: float
    """The probability that it is not 0. That is 1, unless its column can depend on others or the
    prior can shrink a fit to nothing."""
    weights: Floats
    freedom: Ints
    centre: Floats
    scale: Floats

    @property
    def mean(self) -> float:
        """Counting the part that is 0."""
        return float(self.share * self.weights @ self.centre / (self.weights.sum() or 1))

    def at(self, x: Floats) -> tuple[Floats, Floats]:
        """The distribution function and the density of the part that is not 0."""
        mixture = TMixture(self.weights, self.freedom)
        below, density = mixture.at(x, self.centre[None], self.scale[None])
        return self.share * below, self.share * density

    def summary(self, inclusion: float, tail: float) -> tuple[float, float, float]:
        """The limits with `tail` beyond each, and the probability of a positive sign if in."""
        if not self.share > 0:
            return 0.0, 0.0, self.share
        mixture = TMixture(self.weights, self.freedom)
        scale = self.scale[None]
        nonzero = inclusion * self.share
        limits = []
        for sign in (1, -1):
            centre = sign * self.centre[None]
            negative = mixture.at(np.zeros(1), centre, scale)[0][0]
            if nonzero * negative <= tail <= nonzero * negative + 1 - nonzero:
                limits.append(0.0)
                continue
            level = (tail if tail < nonzero * negative else tail - (1 - nonzero)) / nonzero
            limits.append(sign * float(mixture.quantile(level, centre, scale)[0]))
        return limits[0], limits[1], float(self.share * np.clip(negative, 0, 1))


class Terms:
    """The components in which each term is present."""

    def __init__(self, problem: Problem, mixture: Mixture) -> None:
        self._mixture = mixture
        self._base = problem.by_term(problem.carried.base, 0.0)
        self._base_variance = problem.by_term(problem.carried.variance, 0.0)
        self._first_component = np.searchsorted(mixture.model, np.arange(len(mixture.models) + 1))
        by_model = np.bincount(mixture.model, mixture.weight).astype(float)
        by_predictor = Weighted(mixture.models, by_model).inclusion(problem.p)
        self._held = problem.by_term(1.0, by_predictor)
        parts = []
        for rows, fits in in_batches(problem, mixture.models):
            used = fits.term >= 0
            models = np.nonzero(used)[0] + rows.start
            parts.append((fits.term[used], models, fits.estimate[used], fits.diagonal[used]))
        term, model, estimate, diagonal = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(term, kind="stable")
        self._starts = np.searchsorted(term[order], np.arange(problem.terms + 1))
        self._model = model[order]
        self._estimate = estimate[order]
        self._diagonal = diagonal[order]

    def __getitem__(self, term: int) -> Term:
        mixture = self._mixture
        span = slice(self._starts[term], self._starts[term + 1])
        firsts = self._first_component[self._model[span]]
        counts = self._first_component[self._model[span] + 1] - firsts
        components = np.arange(counts.sum()) + np.repeat(firsts - counts.cumsum() + counts, counts)
        shrinkage = mixture.shrinkage[components]
        centre = self._base[term] + shrinkage * np.repeat(self._estimate[span], counts)
        variance = self._base_variance[term] + shrinkage * np.repeat(self._diagonal[span], counts)
        uncertain = variance > 0
        components = components[uncertain]
        weights = mixture.weight[components]
        share = min(weights.sum() / self._held[term], 1.0) if self._held[term] else np.nan
        scale = np.sqrt(variance[uncertain] * mixture.noise[components])
        return Term(share, weights, mixture.freedom[components], centre[uncertain], scale)


def draw_terms(
    problem: Problem, mixture: Mixture, count: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Independent draws of all the terms, as the rows of an array, and of σ.

    Given σ and the shrinkage s, the free coefficients are distributed as the least-squares fit to
    s·y + √s·σ·z, for standard normal z. The kept ones have noise of their own, and are not shrunk.
    """
    chosen = rng.choice(len(mixture.weight), count, p=mixture.weight)
    freedom = mixture.freedom[chosen]
    sigma = np.sqrt(mixture.noise[chosen] * freedom / rng.chisquare(freedom))
    carried = problem.carried
    terms = np.zeros((count, problem.terms + 1))  # the last takes the padding
    for start in range(0, count, 2048):
        rows = slice(start, start + 2048)
        shrinkage = mixture.shrinkage[chosen[rows], None]
        noise_sd = np.sqrt(shrinkage) * sigma[rows, None]
        noise = rng.normal(size=(len(noise_sd), len(problem.response)))
        models = mixture.models[mixture.model[chosen[rows]]]
        fits = fit_models(problem, models, shrinkage * problem.response + noise_sd * noise)
        np.put_along_axis(terms[rows], fits.term, fits.estimate, axis=1)
        kept_noise = rng.normal(size=(len(noise_sd), carried.factor.shape[1])) @ carried.factor.T
        terms[rows, : len(carried.base)] += carried.base + sigma[rows, None] * kept_noise
    return terms[:, :-1], sigma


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
