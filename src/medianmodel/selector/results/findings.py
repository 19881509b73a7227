"""The answer in plain words: each signal with its effect, what is likely, and the one model.

The summary and the report both show these, so a signal has one name and one explanation.
"""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from medianmodel.notes import Names, Note, names, note
from medianmodel.phrases import significant
from medianmodel.selector.results.named_problem import NamedProblem
from medianmodel.selector.search.averaging.mixture import of_one_model
from medianmodel.selector.search.averaging.terms import Terms
from medianmodel.selector.search.core.fits import fit_models
from medianmodel.selector.search.core.models import Model, pack
from medianmodel.selector.search.posterior import Posterior
from medianmodel.selector.search.recommending import Recommendation
from medianmodel.selector.search.signals import Signal
from medianmodel.selector.search.stand_ins import EXACT_COPY

LIKELY = 0.75
"""From this inclusion probability on, a predictor outside every signal is worth a mention."""

_TAIL = 0.025
"""Beyond each of an effect's limits."""

_MOST_NAMED = 3
"""A larger signal is named after its lead."""


class Finding(NamedTuple):
    """A signal, by name, and its lead's effect."""

    lead: str
    members: tuple[str, ...]
    """The likeliest first."""
    probability: float
    least_correlation: float
    effect: float
    """NaN if there is no one number, and then `about_effect` says why."""
    lower: float
    upper: float
    name: Note
    about_members: Note | None
    """For a set, how its members are related, and what the data can say of them."""
    about_effect: tuple[Note, ...]
    """What a reader must know to read the effect."""

    def rounded(self) -> list[str]:
        """The effect and its limits as text, to two digits of the distance between them."""
        numbers = (self.effect, self.lower, self.upper)
        if not self.upper > self.lower:
            return ["" if math.isnan(number) else significant(number) for number in numbers]
        places = 1 - math.floor(math.log10((self.upper - self.lower) / 2))
        if 0 <= places <= 6:
            return [f"{number:z,.{places}f}" for number in numbers]
        return [significant(round(number, places), 12) for number in numbers]


class Findings(NamedTuple):
    signals: list[Finding]
    likely: "pd.Series[float]"
    """The inclusion probabilities of at least `LIKELY` outside every signal, highest first."""
    about_recommended: Note
    """Which model is recommended, and which of its members are not findings."""


def make_findings(
    named: NamedProblem, found: Posterior, signals: list[Signal], recommendation: Recommendation
) -> Findings:
    """Estimate each signal's effect, and put everything in words."""
    problem = found.problem
    terms: dict[Model, Terms] = {}
    described = []
    for signal in signals:
        lead = signal.members[0]
        others = set(recommendation.model).difference(signal.members)
        model = problem.space.with_needs({lead, *others})
        if model not in terms:
            terms[model] = Terms(problem, of_one_model(problem, model))
        effect, about_effect = _effect(named, model, lead, terms[model])
        members = tuple(named.free[j] for j in signal.members)
        numbers = (signal.probability, signal.least_correlation, *effect)
        words = (_name(named, signal), _about_members(named, signal), tuple(about_effect))
        described.append(Finding(members[0], members, *numbers, *words))
    in_signals = {j for signal in signals for j in signal.members}
    likely = [j for j in np.flatnonzero(found.inclusion >= LIKELY) if j not in in_signals]
    likely.sort(key=lambda j: -found.inclusion[j].round(9))
    return Findings(
        described,
        pd.Series(found.inclusion[likely], [named.free[j] for j in likely]),
        _about_recommended(named, found, recommendation, signals),
    )


def _effect(
    named: NamedProblem, model: Model, lead: int, terms: Terms
) -> tuple[tuple[float, float, float], list[Note]]:
    """The lead's coefficient in the model with its limits, and what must be said of them."""
    problem = named.problem
    name = _names(named, [lead])
    blank = (math.nan, math.nan, math.nan)
    if not _is_identified(named, model, lead):
        cause = " can be worked out from other predictors, so its effect cannot be estimated."
        return blank, [note(name, cause)]
    lead_terms = len(problem.carried.base) + problem.columns_of([lead])
    places = named.term_places[lead_terms]
    means = named.units[places] * [terms[term].mean for term in lead_terms]
    told = []
    if (baseline := named.baselines.get(named.free[lead])) is not None:
        start = len(named.free[lead]) + 1  # a level's coefficient is named as in "site[north]"
        levels = [baseline, *(column[start:-1] for column in named.coefficient_names[places])]
        low, high = (names([levels[i]]) for i in np.append(0, means).argsort()[[0, -1]])
        told = [
            note(
                "The effect of ",
                name,
                " is that of ",
                names(levels[1:]),
                " against ",
                names(levels[:1]),
                ".",
            )
        ]
        if len(places) > 1:
            order = ("has several levels, and so no one effect. The response is highest at ", high)
            told = [note(name, " ", *order, ", and lowest at ", low, ".")]
    elif len(places) > 1:
        told = [note(name, f" has {len(places):,} coefficients, and so no one effect.")]
    if higher := sorted(problem.space.with_dependents([lead]).intersection(model) - {lead}):
        cause = " varies, since the model also has "
        told.append(note("The effect of ", name, cause, _names(named, higher, 3), "."))
    if len(places) > 1:
        return blank, told
    lower, upper, _ = named.units[places[0]] * np.array(terms[lead_terms[0]].summary(1.0, _TAIL))
    return (float(means[0]), float(lower), float(upper)), told


def _is_identified(named: NamedProblem, model: Model, lead: int) -> bool:
    """Whether the model's other columns fail to reproduce the lead's."""
    without = tuple(j for j in model if j != lead)
    with_lead, without_lead = fit_models(named.problem, pack([model, without])).ratings.rank
    return bool(with_lead > without_lead)


def _name(named: NamedProblem, signal: Signal) -> Note:
    """Such as "a", "a or b", or "m7 or 38 others among m2 to m51"."""
    *first, last = members = signal.members
    if not first:
        return note(_names(named, members))
    if len(members) <= _MOST_NAMED:
        return note(_names(named, first), " or ", _names(named, [last]))
    name = note(_names(named, members[:1]), f" or {len(members) - 1:,} others")
    low = min(members)
    high = max(members)
    if high - low < max(2 * len(members), len(named.free) / 4):  # they are neighbours
        return note(*name.parts, " among ", _names(named, [low]), " to ", _names(named, [high]))
    return name


def _about_members(named: NamedProblem, signal: Signal) -> Note | None:
    lead, *others = signal.members
    if not others:
        return None
    is_pair = len(others) == 1
    partners = [_names(named, others)] if is_pair else ["its stand-ins ", _names(named, others, 6)]
    size = min(signal.least_correlation, 0.99)  # never rounded up to a perfect correlation
    correlated = f" are correlated at {size:.2f} or more in size"
    if is_pair:
        first, second, *more = named.problem.columns[named.problem.columns_of(signal.members)]
        correlated = f" are correlated at {size if more or first @ second > 0 else -size:.2f}"
    if signal.least_correlation >= EXACT_COPY:
        verdict = " are perfectly correlated, so the data cannot say which matters."
    elif signal.several >= 0.5:
        verdict = f"{correlated}, and more than one of them probably matters."
    else:
        verdict = f"{correlated}, and the data cannot settle which matters."
    return note(_names(named, [lead]), " and ", *partners, verdict)


def _about_recommended(
    named: NamedProblem, found: Posterior, recommendation: Recommendation, signals: list[Signal]
) -> Note:
    model, start, _, removed = recommendation
    parts: list[str | Names] = ["This is the median probability model"]
    if start != found.median:
        parts = ["Of the most probable models, this is the one that predicts best"]
    if removed:
        kind = ", a near-copy of " if len(removed) == 1 else ", near-copies of "
        originals = _names(named, sorted(set(removed.values())), 5)
        parts += [", without ", _names(named, sorted(removed), 5), kind, originals]
    others = list(model)
    for signal in signals:
        held = [j for j in signal.members if j in model]
        others = [j for j in others if j not in held]
        if held and held[0] != signal.members[0]:
            stand_in = _names(named, held[:1])
            parts += [". In it, ", stand_in, " stands in for ", _names(named, signal.members[:1])]
    if others:
        verdict = (
            "This member is not a finding" if len(others) == 1 else "These members are not findings"
        )
        parts += [f". {verdict}: ", _names(named, others)]
    return note(*parts, ".")


def _names(named: NamedProblem, predictors: Model | list[int], most: int = 10) -> Names:
    return names((named.free[j] for j in predictors), most)
