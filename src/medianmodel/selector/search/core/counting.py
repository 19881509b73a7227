"""Counts the allowed models, and sums their prior, by generating functions.

The sums over the models of each size are the coefficients of a polynomial. Predictors that heredity
does not link multiply their polynomials. Linked ones are split by whether the most needed is in.
The parts that result are often alike but for their names, and are then summed once.
"""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from decimal import Decimal
from itertools import chain, pairwise, takewhile
from typing import Any

import numpy as np

from medianmodel.arrays import Floats
from medianmodel.selector.search.core.model_space import ModelSpace
from medianmodel.selector.search.core.models import Event

MOST_WORK = 300_000
"""Predictors examined, over all parts. Many three-way interactions can need far more."""

_PRODUCTS_PER_WORK = 30
"""Multiplying this many terms takes about as long as examining a predictor."""

_MANY_ALIKE = 8
"""With fewer candidates, looking for interchangeable predictors costs more than it saves."""

_PARTICLES = 2000
"""They estimate a count to within about a tenth."""

Polynomial = Counter[tuple[int, int]]
"""The sum over the models of each size and cost. Integers and decimals never overflow."""


def count_subsets(p: int, max_size: int) -> int:
    """How many subsets of p predictors have at most `max_size` members."""
    total = term = int(max_size >= 0)
    for size in range(min(p, max_size)):
        term = term * (p - size) // (size + 1)
        total += term
    return total


class Counting:
    """Sums over the allowed models of one space: of 1, or if `weighted` of their prior odds.

    Attributes:
        exact: False once the work has run out. From then on a sum is only a lower bound.
    """

    def __init__(self, space: ModelSpace, weighted: bool = False) -> None:
        self.space = space
        self.exact = True
        self._needs = {j: frozenset(space.needs_of(j)) for j in set(space.needy.tolist())}
        named = np.flatnonzero(space.log_odds).tolist() if weighted else []
        self._odds = {j: Decimal(space.log_odds[j]).exp() for j in named}
        self._costs = {j: int(space.costs[j]) for j in np.flatnonzero(space.costs > 1).tolist()}
        # Only the prior depends on the size, and sums by cost alone have far fewer terms.
        self._size_step = int(weighted)
        self._known: dict[Any, Polynomial] = {}
        self._work = 0

    def count(self, offered: range, room: int, inside: Collection[int] = ()) -> int:
        """In how many allowed ways offered predictors that cost up to `room` can join `inside`."""
        if not self._needs and not self._costs:
            return count_subsets(len(offered), room)
        present = {*offered, *inside}
        sums = self.sums(j for j in offered if self._needs_of(j) <= present)
        return sum(count for (_, cost), count in sums.items() if cost <= room)

    def sums(self, offered: Iterable[int], held: Iterable[int] = ()) -> Polynomial:
        """Over the models of all the `held` predictors and some offered ones.

        The offered ones' other needs are taken as met.
        """
        product: Polynomial = Counter({(0, 0): 1})
        for j in held:
            odds, cost = self._traits(j)
            product = self._times(product, Counter({(self._size_step, cost): odds}))
        singles = Counter[tuple[Any, int]]()
        for part in self._linked_parts(set(offered)):
            if len(part) == 1:
                singles[self._traits(min(part))] += 1
            else:
                product = self._times(product, self._of_linked(part))
        for traits, count in singles.items():
            if self._costs:
                terms = min(count, self.space.budget // traits[1])
                self._spend(len(product) * terms // _PRODUCTS_PER_WORK)
                if not self.exact:
                    break
            product = self._times(product, self._taken(traits, count))
        return product

    def _needs_of(self, predictor: int) -> frozenset[int]:
        return self._needs.get(predictor, frozenset())

    def _traits(self, predictor: int) -> tuple[Any, int]:
        return self._odds.get(predictor, 1), self._costs.get(predictor, 1)

    def _taken(self, traits: tuple[Any, int], count: int) -> Polynomial:
        """The ways to take some of `count` predictors with the same odds and cost."""
        odds, cost = traits
        sums: Polynomial = Counter()
        ways = 1
        for size in range(min(count, self.space.budget // cost) + 1):
            sums[size * self._size_step, size * cost] = ways * odds**size
            ways = ways * (count - size) // (size + 1)
        return sums

    def _spend(self, work: int) -> None:
        self._work += work
        self.exact &= self._work < MOST_WORK

    def _linked_parts(self, offered: set[int]) -> list[set[int]]:
        part_of = {j: {j} for j in offered}
        for j in offered & self._needs.keys():
            for k in self._needs[j] & offered:
                if part_of[j] is not part_of[k]:
                    smaller, larger = sorted([part_of[j], part_of[k]], key=len)
                    larger |= smaller
                    part_of.update(dict.fromkeys(smaller, larger))
        return list({id(part): part for part in part_of.values()}.values())

    def _of_linked(self, part: set[int]) -> Polynomial:
        """Split on the most needed predictor, and at once on all that are interchangeable with it.

        Only how many of those are in matters, so each number is summed once, and multiplied by the
        binomial coefficient.
        """
        needs = {j: self._needs_of(j) & part for j in part}
        shape, _ = self._shape(needs)
        if shape not in self._known:
            demand = Counter(chain(*needs.values()))
            # The most needed predictor needs none itself, since what it needed would outrank it.
            most = max(demand.values())
            first, *others = sorted(j for j in demand if demand[j] == most)
            twins = [first]
            if len(others) >= _MANY_ALIKE:
                twins += takewhile(lambda j: self._shape(needs, first, j)[0] == shape, others)
            self._spend(len(part))
            total: Polynomial = Counter()
            for count in range(len(twins) + 1):
                rest = [j for j in part.difference(twins) if needs[j].isdisjoint(twins[count:])]
                sums = self.sums(rest, held=twins[:count])
                total += self._times(sums, Counter({(0, 0): math.comb(len(twins), count)}))
                if not self.exact:
                    break
            self._known[shape] = total
        return self._known[shape]

    def _shape(self, needs: dict[int, frozenset[int]], *swap: int) -> tuple[Any, list[int]]:
        """A description without the predictors' numbers, and the order in which it lists them.

        Equal shapes have equal sums. Two predictors that need nothing can `swap` their places. If
        the shape stays the same, they are interchangeable.
        """
        demand = Counter(chain(*needs.values()))
        swapped = dict(zip(swap, reversed(swap), strict=True))
        place: dict[int, int] = {}
        shape = []
        for depth in sorted(set(map(len, needs.values()))):
            layer = [
                (sorted(map(place.__getitem__, needed)), demand[k], self._traits(k), k, j)
                for j, needed in needs.items()
                if len(needed) == depth
                for k in [swapped.get(j, j)]
            ]
            for places, *_, j in sorted(layer):
                place[j] = len(place)
                shape.append((*places, self._traits(j)))
        return tuple(shape), list(place)

    def orbits(self) -> list[Any]:
        """A label for each predictor, shared by those that a symmetry of the prior exchanges.

        Predictors that heredity does not link need only have the same odds and cost. Among the
        others we try swapping neighbours that need nothing, with the terms built on them. All the
        interactions of `y ~ .^2` are then found to be alike.
        """
        needs = {j: self._needs_of(j) for j in sorted(chain(self._needs, *self._needs.values()))}
        shape, order = self._shape(needs)
        earlier = np.arange(self.space.p)  # an earlier predictor like each, if there is one
        for pair in pairwise(j for j in needs if not needs[j]):
            swapped, images = self._shape(needs, *pair)
            if swapped == shape:
                np.minimum.at(earlier, order, images)
        labels: list[Any] = list(map(self._traits, range(self.space.p)))
        for j in needs:
            labels[j] = labels[earlier[j]] if earlier[j] < j else (j,)
        return labels

    def _times(self, a: Polynomial, b: Polynomial) -> Polynomial:
        product: Polynomial = Counter()
        for (size, cost), value in a.items():
            room = self.space.budget - cost
            for (other_size, other_cost), other_value in b.items():
                if other_cost <= room:
                    product[size + other_size, cost + other_cost] += value * other_value
        return product


def prior_probabilities(space: ModelSpace, events: Sequence[Event]) -> Floats | None:
    """The prior probability of each event, or None if counting is too much work.

    An event is about one predictor: it may name that one, all that it needs, and all that need it.
    """
    counting = Counting(space, weighted=True)
    log_priors = space.by_size[: space.max_size + 1]
    priors = [Decimal(log_prior).exp() for log_prior in log_priors - log_priors.max()]

    def mass(event: Event) -> Decimal:
        held = set(space.with_needs(event.holds))
        offered = set(range(space.p)) - held - space.with_dependents(event.lacks)
        sums = counting.sums(offered, held)
        return Decimal(sum(total * priors[size] for (size, _), total in sums.items()))

    orbit = counting.orbits().__getitem__
    kinds = [tuple(tuple(sorted(map(orbit, side))) for side in event) for event in events]
    total = mass(Event())
    known = {}
    for alike, event in dict(zip(kinds, events, strict=True)).items():
        known[alike] = float(mass(event) / total)
        if not counting.exact:
            return None
    return np.array([known[alike] for alike in kinds])


def log_counts_by_size(space: ModelSpace) -> Floats:
    """The log of how many models of each size obey heredity, exactly if that can be afforded."""
    plain = space._replace(costs=np.ones(space.p, np.int64), budget=space.max_size)
    counting = Counting(plain)
    sums = counting.sums(range(space.p))
    if counting.exact:
        return np.array([math.log(sums[0, size]) for size in range(space.max_size + 1)])
    return _estimated_log_counts(space)


def _estimated_log_counts(space: ModelSpace) -> Floats:
    """Sequential Monte Carlo: grow many models, keeping them a uniform sample of each size.

    A model with a ways to grow, whose child has b ways to shrink, stands for a/b models of the next
    size. The seed is fixed, so the estimate depends on the problem alone.
    """
    rng = np.random.default_rng(0)
    needs = np.zeros((space.p, space.p), np.int16)
    needs[space.needy, space.needs] = 1
    needed_by = needs.T.copy()
    particles = np.arange(min(_PARTICLES, max(10**9 // (space.p * space.max_size), 50)))
    # A member's count of unmet needs is negative, and that of its dependents counts from 1.
    unmet = np.tile(needs.sum(axis=1, dtype=np.int16), (len(particles), 1))
    dependents = np.zeros_like(unmet)
    log_counts = [0.0]
    for _ in range(space.max_size):
        ways = (unmet == 0).cumsum(axis=1, dtype=np.int32)
        added = (ways > rng.integers(ways[:, -1:])).argmax(axis=1)
        unmet -= needed_by[added]
        unmet[particles, added] = -1
        dependents += needs[added]
        dependents[particles, added] += 1
        weights = ways[:, -1] / (dependents == 1).sum(axis=1)
        log_counts.append(log_counts[-1] + math.log(weights.mean()))
        places = (particles + rng.random()) * weights.mean()
        survivors = np.searchsorted(weights.cumsum()[:-1], places)
        unmet = unmet[survivors]
        dependents = dependents[survivors]
    return np.array(log_counts)
