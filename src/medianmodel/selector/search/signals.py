"""Signals: credible sets of correlated predictors, of which at least one almost surely belongs.

They follow Wang, Sarkar, Carbonetto and Stephens (2020), but are taken from the whole posterior. A
set's *support* is P(exactly one member is in) / P(at most one is), and a signal's support reaches
the level. P(at least one is in) would not do, since the prior alone can make that high for any
large set. Each set is grown greedily on drawn models, and then pruned.
"""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array
from scipy.special import softmax

from medianmodel.arrays import Bools, Floats, Ints
from medianmodel.selector.search.core.fits import score_models
from medianmodel.selector.search.core.models import Model, Weighted, distinct
from medianmodel.selector.search.core.problem import Problem
from medianmodel.selector.search.stand_ins import LEAST_CORRELATION, NEAR_COPY, StandIns

LEVEL = 0.95
"""The default, and that of the summary."""

MARGIN = 0.02
"""Within this of the level, the draws that guide an exact search do not settle a set's support."""

_RARE = 0.02
"""If a smaller share of the draws hold at most one member, they say too little of the support."""

_UNDERFLOW = 1e-250
"""An exact probability below this may have lost its digits."""

_MOST_REMAINDERS = 256
_MOST_RARE_TRIES = 3
"""A support that the draws cannot give takes many fits. These limit their number."""

_LEAST_FOR_LEAD = 0.002
"""A signal whose likeliest member had a lower probability would need about 500 members."""

_MOST_CANDIDATES = 2000
_MOST_LEADS = 300
_MOST_FAILURES = 10
"""Only the likeliest predictors can be members, and can lead. After so many sets that looked
possible and fell short, the rest of the posterior is too diffuse to hold another."""


class Signal(NamedTuple):
    members: Model
    """The likeliest first."""
    probability: float
    """That at least one member is in the model."""
    several: float
    """The share of the drawn models that hold two or more."""
    least_correlation: float


class Guide(NamedTuple):
    """Estimates of a posterior, which say where to look."""

    inclusion: Floats
    drawn: Weighted


class SignalSearch:
    """Finds the signals of one posterior at one level.

    Args:
        problem: Its columns give the correlations.
        inclusion: The probabilities that the result reports.
        guide: Called only if some set of several predictors might be a signal.
        none_of: The exact probability that a model has no member of a set, which may be costly.
            It is `None` after sampling, when the draws are all that there is.
        level: What a signal's support must reach.
    """

    def __init__(
        self,
        problem: Problem,
        inclusion: Floats,
        guide: Callable[[], Guide],
        none_of: Callable[[Model], float] | None,
        level: float,
    ) -> None:
        self._problem = problem
        self._inclusion = inclusion.round(12)  # so that rounding does not order exact copies
        self._make_guide = guide
        self._none_of = none_of
        self._level = level
        self._likely = np.argsort(-self._inclusion, kind="stable")[:_MOST_CANDIDATES]
        self._stand_ins = StandIns(problem, self._likely)
        self._unused = np.ones(problem.p, dtype=bool)

    def run(self) -> list[Signal]:
        """The signals, by their leads' falling inclusion."""
        found = []
        for lead in np.flatnonzero(self._inclusion >= self._level).tolist():
            copies = [lead]
            if lead in self._likely:
                copies = np.flatnonzero(self._stand_ins.copies(lead)).tolist()
            if self._unused[lead] and self._is_supported(copies):
                found.append(self._take(copies))
        # Near-copies come first, so that a loose set does not break up a tight one.
        for least in (NEAR_COPY, LEAST_CORRELATION):
            failures = 0
            for lead in sorted(self._possible_leads(least), key=self._priority):
                offered = self._unused & (self._stand_ins.correlations(lead) >= least)
                if self._unused[lead] and failures < _MOST_FAILURES and self._could_reach(offered):
                    members = self._grow(lead, offered, least, MARGIN)
                    if members and not self._is_supported(members):  # the draws misled
                        members = self._grow(lead, offered, least, margin=1.0)
                    if members:
                        found.append(self._take(members))
                    failures += not members
        return sorted(found, key=lambda signal: -self._inclusion[signal.members[0]])

    def _possible_leads(self, least: float) -> list[int]:
        """The likeliest unused predictors whose stand-ins' probabilities sum to the level."""
        inclusion = self._inclusion * self._unused
        if inclusion.sum() < self._level:
            return []
        leads = [j for j in self._likely[:_MOST_LEADS].tolist() if inclusion[j] > _LEAST_FOR_LEAD]
        self._stand_ins.prepare(leads)
        correlations = self._stand_ins.correlations
        return [j for j in leads if inclusion @ (correlations(j) >= least) >= self._level]

    @cached_property
    def _guide(self) -> Guide:
        return self._make_guide()

    @cached_property
    def _holds(self) -> csc_array:
        """[draw, predictor]: 1 if that drawn model holds that predictor."""
        models = self._guide.drawn.models
        rows, places = np.nonzero(models >= 0)
        shape = (len(models), self._problem.p)
        return csc_array((np.ones(len(rows)), (rows, models[rows, places])), shape)

    def _priority(self, lead: int) -> tuple[float, int]:
        return -self._guide.inclusion[lead].round(12), lead

    def _take(self, members: list[int]) -> Signal:
        self._unused[members] = False
        probability = 1 - self._probability_of_none(members)
        if len(members) == 1:
            return Signal(tuple(members), probability, 0.0, 1.0)
        ranked = tuple(sorted(members, key=lambda j: (-self._inclusion[j], j)))
        several = 1 - sum(self._shares(self._counts(members)))
        return Signal(ranked, probability, several, self._stand_ins.least(members))

    def _counts(self, members: list[int] | Ints) -> Ints:
        """How many of the members each drawn model holds."""
        holds = self._holds
        rows = [holds.indices[holds.indptr[j] : holds.indptr[j + 1]] for j in members]
        return np.bincount(np.concatenate(rows), minlength=holds.shape[0])

    def _shares(self, counts: Ints) -> tuple[float, float]:
        """The weight of the draws that hold no member, and of those that hold exactly one."""
        none, one, *_ = np.bincount(counts, self._guide.drawn.weights, 2).tolist()
        return none, one

    def _could_reach(self, offered: Bools) -> bool:
        """Whether the draws hold at least one of the offered predictors often enough."""
        none, _ = self._shares(self._counts(np.flatnonzero(offered)))
        return 1 - none >= self._level - MARGIN

    def _grow(self, lead: int, offered: Bools, least: float, margin: float) -> list[int]:
        """Greedy set cover: add whatever is in most of the draws that hold no member yet.

        Returns the pruned set, or nothing if the level is out of reach.
        """
        units: list[list[int]] = []  # exact copies enter and leave together, as one unit
        candidates = np.flatnonzero(offered)
        holders = self._holds[:, candidates].T
        eligible = offered.copy()
        weights = self._guide.drawn.weights
        counts = np.zeros(len(weights), np.int64)
        rare_tries = 0
        while rare_tries < _MOST_RARE_TRIES:
            units.append(np.flatnonzero(offered & self._stand_ins.copies(lead)).tolist())
            counts += self._counts(units[-1])
            if self._seems_supported(units, counts, margin):
                return self._prune(units, counts, margin)
            eligible &= self._stand_ins.correlations(lead) >= least
            eligible[units[-1]] = False
            none, one = self._shares(counts)
            gains = holders @ (weights * (counts == 0))
            if none + one < _RARE:  # no draws are left to cover, so take the likeliest
                rare_tries += 1
                gains = self._guide.inclusion[candidates]
            gains = gains.round(12) * eligible[candidates]
            if not gains.any() or one + gains.sum() < self._level * (none + one) - margin:
                break
            lead = int(candidates[gains.argmax()])
        return []

    def _prune(self, units: list[list[int]], counts: Ints, margin: float) -> list[int]:
        """Backward elimination: remove the least likely unit that can be spared, until none can."""
        units = sorted(units, key=lambda unit: self._guide.inclusion[unit].sum().round(12))
        while len(units) > 1:
            for unit in units:
                others = [other for other in units if other is not unit]
                fewer = counts - self._counts(unit)
                if self._seems_supported(others, fewer, margin):
                    units = others
                    counts = fewer
                    break
            else:
                break
        return _members(units)

    def _seems_supported(self, units: list[list[int]], counts: Ints, margin: float) -> bool:
        """Whether the support reaches the level, by the draws alone if they leave no doubt."""
        none, one = self._shares(counts)
        excess = one - self._level * (none + one)
        if none + one >= _RARE and abs(excess) > margin * (none + one) ** 0.5:
            return excess > 0
        return self._is_supported(_members(units))

    def _is_supported(self, members: list[int]) -> bool:
        """Whether the support reaches the level: exactly, unless the posterior was sampled."""
        level = self._level
        none = self._probability_of_none(members)
        if len(members) == 1 or 1 - none < level:
            return 1 - none >= level
        if self._none_of is None:
            _, one = self._shares(self._counts(members))
        else:
            # Bonferroni's lower bound often settles it, and saves a pass for each member.
            one = 2 * (1 - none) - self._inclusion[members].sum()
            if one < max(level * (none + one), _RARE):
                but_one = (tuple(k for k in members if k != j) for j in members)
                one = sum(self._none_of(others) - none for others in but_one)
        if none + one < (_UNDERFLOW if self._none_of else _RARE):
            none, one = self._from_remainders(members)
        return bool(one >= level * (none + one))

    def _probability_of_none(self, members: list[int]) -> float:
        if len(members) == 1:
            return 1 - float(self._inclusion[members[0]])
        if self._none_of is None:
            return self._shares(self._counts(members))[0]
        return self._none_of(tuple(members))

    def _from_remainders(self, members: list[int]) -> tuple[float, float]:
        """P(none) and P(exactly one), up to a common factor, for when both are too small to see.

        The members are taken out of the drawn models. The likeliest remainders are then scored
        exactly, alone and with each single member.
        """
        models, weights = self._guide.drawn
        remainders, places = distinct(np.where(np.isin(models, members), -1, models))
        order = np.argsort(-np.bincount(places, weights), kind="stable")
        likeliest = remainders[order[:_MOST_REMAINDERS]]
        scores = [score_models(self._problem, likeliest).log_posterior]
        for j in members:
            with_member = np.insert(likeliest, 0, j, axis=1)
            scores.append(score_models(self._problem, with_member).log_posterior)
        none = float(softmax(np.maximum(scores, -1e300))[0].sum())
        return none, 1 - none


def _members(units: list[list[int]]) -> list[int]:
    return sorted(j for unit in units for j in unit)
