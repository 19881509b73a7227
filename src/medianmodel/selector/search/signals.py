"""Signals: sets of stand-ins, of which at least one almost surely belongs.

These are the credible sets of Wang, Sarkar, Carbonetto and Stephens (2020), taken from the whole
posterior. Each is grown greedily on drawn models, and then pruned.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from medianmodel.arrays import Bools, Floats, Ints
from medianmodel.selector.search.core.models import Model, Weighted
from medianmodel.selector.search.core.problem import Problem

LEVEL = 0.95
"""The default, and that of the summary."""

LEAST_CORRELATION = 0.5
"""Between any two members of a signal, in size, once the kept columns are taken out."""

_CLOSE = 0.9
"""Sets of such close stand-ins are sought first, so that a loose set does not break one up."""

MARGIN = 0.02
"""Within this of the level, drawn models do not settle whether a set reaches it."""

_COPY = 1 - 1e-13
"""Predictors this correlated are exact copies."""

_MOST_CANDIDATES = 2000
_MOST_LEADS = 300
_MOST_FAILURES = 10
"""Only the likeliest predictors can be members, and can lead. After so many sets that looked
possible and fell short, the rest of the posterior is too diffuse to hold another."""


class Signal(NamedTuple):
    members: Model
    """The likeliest first."""
    probability: float
    least_correlation: float


class Guide(NamedTuple):
    """Estimates of a posterior, which say where to look."""

    inclusion: Floats
    drawn: Weighted


def find_signals(
    problem: Problem,
    inclusion: Floats,
    guide: Callable[[], Guide],
    at_least_one: Callable[[Model], float],
    level: float,
) -> list[Signal]:
    """The signals, by their leads' falling inclusion.

    Args:
        problem: Its columns give the correlations.
        inclusion: The probabilities that a result reports.
        guide: Called only if some set of several predictors might be a signal.
        at_least_one: The probability to report for a set. It may be costly.
        level: What that must reach.
    """
    stand_ins = _StandIns(problem, inclusion)
    free = stand_ins.candidates.copy()
    found: list[Signal] = []

    def take(members: list[int], probability: float) -> None:
        ranked = sorted(members, key=lambda j: (-round(float(inclusion[j]), 12), j))
        found.append(Signal(tuple(ranked), probability, stand_ins.least(members)))
        free[members] = False

    for lead in np.flatnonzero(inclusion >= level).tolist():
        if free[lead]:
            twins = stand_ins.copies(lead)
            take(twins, at_least_one(tuple(twins)))
    sets = None
    for least in (_CLOSE, LEAST_CORRELATION):
        if not (leads := stand_ins.hopeful(inclusion * free, least, level)):
            continue
        sets = sets or _Sets(stand_ins, guide(), at_least_one, level)
        failures = 0
        for lead in sorted(leads, key=sets.priority):
            offered = free & stand_ins.eligible(lead, least)
            if free[lead] and failures < _MOST_FAILURES and sets.is_possible(offered):
                members = sets.grown(lead, offered, least, MARGIN)
                if members and at_least_one(tuple(members)) < level:  # the draws misled
                    members = sets.grown(lead, offered, least, margin=1.0)
                if members:
                    take(members, at_least_one(tuple(members)))
                failures += not members
    return sorted(found, key=lambda signal: -inclusion[signal.members[0]].round(12))


def could_split(problem: Problem) -> bool:
    """Whether any two predictors are correlated enough to share a signal."""
    anything = np.full(problem.p, 0.5)
    return bool(_StandIns(problem, anything).hopeful(anything, LEAST_CORRELATION, 1.0))


class _StandIns:
    """The correlations between likely predictors. For groups, that is the largest canonical one."""

    def __init__(self, problem: Problem, inclusion: Floats) -> None:
        self._space = problem.space
        self._likely = np.argsort(-inclusion, kind="stable")[:_MOST_CANDIDATES]
        self.candidates = np.zeros(problem.p, dtype=bool)
        self.candidates[self._likely] = True
        # Each predictor's orthonormal columns. A row of zeros stands for one that has no rank.
        widths = problem.widths[self._likely]
        self._firsts = np.cumsum(widths) - widths
        columns = problem.columns[problem.columns_of(self._likely)]
        self._bases = columns / np.sqrt(np.einsum("ij,ij->i", columns, columns) + 1e-300)[:, None]
        self._ranks = np.ones(problem.p)
        self._rows = {
            j: slice(first, first + width)
            for j, first, width in zip(self._likely.tolist(), self._firsts, widths, strict=True)
        }
        self._groups = self._likely[widths > 1].tolist()
        for j in self._groups:
            basis = problem.span_of((j,)).basis.T
            self._ranks[j] = len(basis)
            self._bases[self._rows[j]] = 0.0
            self._bases[self._rows[j]][: len(basis)] = basis
        self._known: dict[int, tuple[Floats, Floats]] = {}

    def eligible(self, predictor: int, least: float) -> Bools:
        return np.asarray(self._with(predictor)[0] >= least)

    def least(self, members: list[int]) -> float:
        return min(float(self._with(j)[0][members].min()) for j in members)

    def copies(self, predictor: int) -> list[int]:
        """It, and those with the same span and the same claim under the prior."""
        space = self._space
        linked = np.isin(np.arange(space.p), np.append(space.needs, space.needy))
        same = self._with(predictor)[1] >= _COPY * np.maximum(self._ranks, self._ranks[predictor])
        same &= (space.log_odds == space.log_odds[predictor]) & ~linked & ~linked[predictor]
        same[predictor] = True
        return list(np.flatnonzero(same).tolist())

    def hopeful(self, inclusion: Floats, least: float, level: float) -> list[int]:
        """The likeliest predictors whose stand-ins' probabilities sum to the level."""
        if inclusion.sum() < level:
            return []
        leads = [j for j in self._likely[:_MOST_LEADS].tolist() if inclusion[j] > 0]
        singles = [j for j in leads if j not in self._groups and j not in self._known]
        products = self._bases[[self._rows[j].start for j in singles]] @ self._bases.T
        for j, row in zip(singles, products, strict=True):
            self._known[j] = self._summarised(j, row[None])
        return [j for j in leads if inclusion @ self.eligible(j, least) >= level]

    def _with(self, predictor: int) -> tuple[Floats, Floats]:
        if predictor not in self._known:
            own = self._bases[self._rows[predictor]]
            vast = len(own) > len(self._bases) / 2  # its products with itself are known
            others = np.delete(self._bases, self._rows[predictor], axis=0) if vast else self._bases
            products = own @ others.T
            if vast:
                products = np.insert(products, [self._rows[predictor].start] * len(own), 0, axis=1)
            self._known[predictor] = self._summarised(predictor, products)
        return self._known[predictor]

    def _summarised(self, predictor: int, products: Floats) -> tuple[Floats, Floats]:
        """The largest canonical correlation with each predictor, and the sum of their squares."""
        squares = np.zeros(self._space.p)
        squares[self._likely] = np.add.reduceat((products**2).sum(axis=0), self._firsts)
        largest = np.sqrt(squares)
        for j in self._groups if len(products) > 1 else []:
            if j != predictor and largest[j] >= LEAST_CORRELATION:
                largest[j] = np.linalg.norm(products[:, self._rows[j]], 2)
        largest[predictor] = 1.0
        return np.minimum(largest, 1.0), squares


class _Sets:
    """Grows and prunes sets, on a matrix that says which drawn model holds which predictor."""

    def __init__(
        self, stand_ins: _StandIns, guide: Guide, exact: Callable[[Model], float], level: float
    ) -> None:
        self._stand_ins = stand_ins
        self._inclusion = guide.inclusion.round(12)
        self._exact = exact
        self._level = level
        models, self._weights = guide.drawn
        rows, places = np.nonzero(models >= 0)
        shape = (len(models), len(guide.inclusion))
        self._holds = csr_array((np.ones(len(rows)), (rows, models[rows, places])), shape)
        self._holders = self._holds.tocsc()
        self._frequencies = self._weights @ self._holds

    def priority(self, lead: int) -> tuple[float, int]:
        return -self._inclusion[lead], lead

    def is_possible(self, offered: Bools) -> bool:
        """Whether all the offered predictors together come near the level."""
        held = self._holds @ offered
        return bool(self._weights @ (held > 0) >= self._level - MARGIN)

    def grown(self, lead: int, offered: Bools, least: float, margin: float) -> list[int]:
        """A set from which nothing can be spared, or none if the level is out of reach."""
        units: list[list[int]] = []
        eligible = offered.copy()
        counts = np.zeros(len(self._weights), np.int64)
        gains = self._frequencies.copy()
        covered = 0.0
        while True:
            units.append([j for j in self._stand_ins.copies(lead) if offered[j]])
            rows = self._rows_of(units[-1])
            new = rows[counts[rows] == 0]
            counts[rows] += 1
            covered += self._weights[new].sum()
            if self._reaches(units, covered, margin):
                break
            gains -= self._weights[new] @ self._holds[new]
            eligible &= self._stand_ins.eligible(lead, least)
            eligible[units[-1]] = False
            rises = np.where(eligible, gains, 0.0).round(12)
            if rises.max() <= 0 or covered + rises.sum() < self._level - margin:
                return []
            lead = int(rises.argmax())
        for unit in sorted(units, key=lambda unit: self._inclusion[unit].sum()):
            rows = self._rows_of(unit)
            without = covered - self._weights[rows[counts[rows] == 1]].sum()
            others = [other for other in units if other is not unit]
            if others and self._reaches(others, without, margin):
                units = others
                covered = without
                counts[rows] -= 1
        return sorted(j for unit in units for j in unit)

    def _rows_of(self, unit: list[int]) -> Ints:
        starts = self._holders.indptr
        rows = [self._holders.indices[starts[j] : starts[j + 1]] for j in unit]
        return np.asarray(rows[0] if len(rows) == 1 else np.unique(np.concatenate(rows)))

    def _reaches(self, units: list[list[int]], estimate: float, margin: float) -> bool:
        if abs(estimate - self._level) > margin:
            return estimate > self._level
        return self._exact(tuple(sorted(j for unit in units for j in unit))) >= self._level
