"""What a user should be told about a result."""

from collections.abc import Sequence

import numpy as np

from medianmodel.notes import Note, names, note
from medianmodel.phrases import counted, significant
from medianmodel.priors.coefficients import Kind
from medianmodel.selector.results.named_problem import NamedProblem
from medianmodel.selector.search.bounded.tree import MOST_COLUMNS
from medianmodel.selector.search.choosing import tied_for_best
from medianmodel.selector.search.core.evidence import LEAST_UNEXPLAINED
from medianmodel.selector.search.core.fits import fit_models
from medianmodel.selector.search.core.models import Model, pack
from medianmodel.selector.search.posterior import Posterior
from medianmodel.selector.search.recommending import Recommendation

LIMITING = 2.0
"""A fixed g limits the fit when it multiplies the estimate of the noise's variance by this."""


IN_DOUBT = note(
    "Some columns are so nearly dependent that a model's rank could depend on rounding, so nothing "
    "is proved or guaranteed. Drop any column that is computed from others."
)


def about_the_best(named: NamedProblem, best: Sequence[Model]) -> list[Note]:
    """The fit of the first of the `best` models, and ties with it."""
    unexplained = fit_models(named.problem, pack(best[:1])).ratings.unexplained[0]
    return [*_about_the_fit(named, float(unexplained)), *_about_ties(named, best)]


def _about_the_fit(named: NamedProblem, unexplained: float) -> list[Note]:
    if unexplained < 100 * LEAST_UNEXPLAINED:
        return [
            note(
                "The highest posterior model is a perfect fit. Its 1 - R² is floored at rounding "
                "level, so do not rely on the size of its Bayes factor or on its intervals."
            )
        ]
    density = named.problem.evidence.density
    g = density.g
    inflated = 1 + (1 - unexplained) / ((1 + g) * unexplained)
    if density.kind != Kind.FIXED_G or inflated < LIMITING:
        return []
    return [
        note(
            f"The fixed g = {significant(g)} limits this fit: it counts the shrinkage as noise, so "
            f"the HPM's intervals are about {significant(inflated**0.5, 2)} times as wide as its "
            "residuals suggest, and real effects can look doubtful. The default prior, "
            "zellner-siow, lets the data choose g."
        )
    ]


def _about_ties(named: NamedProblem, best: Sequence[Model]) -> list[Note]:
    tied = tied_for_best(named.problem, best)
    if len(tied) < 2:
        return []
    differing = set[int]().union(*tied) - set(tied[0]).intersection(*tied)
    return [
        note(
            f"At least {len(tied)} models tie for the highest probability, differing in ",
            names((named.free[j] for j in sorted(differing)), 5),
            ". The HPM is the smallest of them, and then the first in column order.",
            minor=True,
        )
    ]


def reason(
    found: Posterior, recommendation: Recommendation, median_risk: float, risk: float, spread: float
) -> str:
    """Why the recommended model is the one that it is. The risks are in the data's units."""
    test = (
        f"The median probability model (MPM) has a risk of {significant(median_risk, 3)}, and a "
        f"model drawn from the posterior has {significant(spread, 3)} on average."
    )
    rivals = counted(len(found.best), "most probable model") + (" found" if found.sample else "")
    if not found.problem.space.allows(found.median):
        test = "The median probability model (MPM) is not an allowed model."
    if recommendation.median_passes and found.spread < 1e-12:
        text = "The median probability model (MPM) predicts just as the model average does."
    elif recommendation.median_passes:
        text = f"{test} So the MPM passes the test, and the rule keeps it."
    elif recommendation.start == found.median:
        text = f"{test} The MPM fails that test, but none of the {rivals} does better."
    else:
        text = f"{test} So the rule leaves the MPM, and takes the least risk among the {rivals}."
    if removed := len(recommendation.removed):
        text += f" It then removes {counted(removed, 'redundant predictor')} for which the model "
        text += "has a near-copy."
    if recommendation.model != found.median:
        text += f" The recommended model's risk is {significant(risk, 3)}."
    return text


def about_the_median(named: NamedProblem, median: Model) -> list[Note]:
    """A median model outside the size limit."""
    space = named.problem.space
    if (size := space.cost_of(median)) <= space.budget:
        return []
    unit = "predictors" if size == len(median) else "columns"
    return [
        note(
            f"The MPM has {size} free {unit}, so it is outside the size limit of {space.budget} "
            "and has probability 0.",
            minor=True,
        )
    ]


def about_the_sample(named: NamedProblem, found: Posterior) -> list[Note]:
    """What a sampler could not settle."""
    sample = found.sample
    if sample is None:
        return []
    told = []
    remedy = "Run more steps, or lower max_size."
    if sample.contradicted:
        wrong = "The sample is wrong: a known model is far more probable than it says."
        told.append(note(f"{wrong} {remedy}"))
    if len(sample.disagreeing):
        disputed = names((named.free[j] for j in sample.disagreeing), 5)
        consequence = f", so these results are unreliable. {remedy}"
        told.append(note("The chains disagree about ", disputed, consequence))
    if (undecided := np.abs(found.inclusion - 0.5) < 3 * sample.error).any():
        can_prove = len(named.problem.columns) <= MOST_COLUMNS
        told.append(
            note(
                "Too near 1/2 to place in or out of the MPM, within three Monte Carlo errors: ",
                names((named.free[j] for j in np.flatnonzero(undecided)), 5),
                f". More steps{', or median_model,' * can_prove} may settle it.",
                minor=True,
            )
        )
    if sample.overlap < 0.02:
        told.append(
            note(
                "The chains rarely drew the same model, so the probability of any one model is "
                "known only roughly. Inclusion probabilities do not depend on it.",
                minor=True,
            )
        )
    return told
