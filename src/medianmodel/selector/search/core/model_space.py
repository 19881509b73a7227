"""The model space: which models a size limit and heredity allow, and the prior of each."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from medianmodel.arrays import Floats, Ints
from medianmodel.selector.search.core.compiled import kernel
from medianmodel.selector.search.core.models import Model, stack, sum_over_members

HEADROOM = 16
"""How far past the size limit a kernel may look before it discards the result."""


class ModelSpace(NamedTuple):
    """A model is allowed if its members' costs fit the budget, and it holds all that they need.

    Its log prior is then `by_size[size]` plus its members' `log_odds`.
    """

    costs: Ints
    """(p,): 1 for each predictor, or its columns if the size limit counts those."""
    budget: int
    max_size: int
    """The most predictors that the budget allows."""
    by_size: Floats
    """(at least p + HEADROOM,): -inf past `max_size`."""
    log_odds: Floats
    """(p,): 0 unless the predictor has a prior probability of its own."""
    need_starts: Ints
    """(p + 1,): predictor j needs needs[need_starts[j]:need_starts[j + 1]]."""
    needs: Ints
    """With what those need in turn."""

    @property
    def p(self) -> int:
        return len(self.log_odds)

    def needs_of(self, predictor: int) -> list[int]:
        return list(self.needs[slice(*self.need_starts[predictor : predictor + 2])].tolist())

    @property
    def needy(self) -> Ints:
        """For each entry of `needs`, the predictor that has that need."""
        return np.repeat(np.arange(self.p), np.diff(self.need_starts))

    def with_needs(self, predictors: Iterable[int]) -> Model:
        """The smallest model that holds these predictors and obeys heredity."""
        return tuple(sorted({k for j in predictors for k in [j, *self.needs_of(j)]}))

    def with_dependents(self, predictors: Collection[int]) -> set[int]:
        """These predictors and all that need one of them."""
        return {*predictors, *self.needy[np.isin(self.needs, list(predictors))].tolist()}

    def cost_of(self, predictors: Collection[int]) -> int:
        return int(self.costs[list(predictors)].sum())

    def allows(self, model: Model) -> bool:
        obeys_heredity = not len(self.needs) or len(self.with_needs(model)) == len(model)
        return obeys_heredity and self.cost_of(model) <= self.budget

    def log_prior(self, packed: Ints) -> Floats:
        """The log prior of each model, and -inf for one that is not allowed."""
        log_prior = self.by_size[(packed >= 0).sum(axis=1)]
        log_prior = log_prior + sum_over_members(packed, self.log_odds)
        log_prior[sum_over_members(packed, self.costs) > self.budget] = -np.inf
        if len(self.needs):
            inside = np.zeros((len(packed), self.p + 1), dtype=bool)
            np.put_along_axis(inside, packed, True, axis=1)
            log_prior[(inside[:, self.needy] & ~inside[:, self.needs]).any(axis=1)] = -np.inf
        return np.asarray(log_prior)

    def every_model(self) -> Ints:
        """Each allowed model once, by size. A model's children add one later predictor."""
        order = self.needs_first()
        places = np.empty((1, 0), np.int64)
        by_size: list[Ints] = [places]
        for _ in range(self.max_size):
            parent, added = np.nonzero(np.arange(self.p) > places.max(axis=1, initial=-1)[:, None])
            places = np.column_stack([places[parent], added])
            if len(self.needs) or self.costs.max() > 1:
                places = places[self.log_prior(order[places]) > -np.inf]
            by_size.append(order[places])
        return stack(by_size)

    def needs_first(self) -> Ints:
        """An order of the predictors in which each follows all that it needs."""
        return np.argsort(np.diff(self.need_starts), kind="stable")

    def restricted_to(self, predictors: Sequence[int] | Ints) -> "ModelSpace":
        """The models of these predictors, renumbered in this order. They must obey heredity."""
        needs: list[list[int]] = [[]] * len(predictors)
        if len(self.needs):
            place = {int(old): new for new, old in enumerate(predictors)}
            needs = [[place[k] for k in self.needs_of(j)] for j in predictors]
        chosen = list(predictors)
        return make_space(
            self.by_size, self.log_odds[chosen], needs, self.costs[chosen], self.budget
        )


def most_within(costs: Ints, budget: int) -> int:
    """The most predictors whose costs fit in the budget."""
    return int((np.sort(costs).cumsum() <= budget).sum())


def make_space(
    by_size: Floats, log_odds: Floats, needs: Sequence[Collection[int]], costs: Ints, budget: int
) -> ModelSpace:
    """Each of `needs` includes what its entries need."""
    max_size = most_within(costs, budget)
    padded = np.full(len(costs) + HEADROOM, -np.inf)
    padded[: max_size + 1] = by_size[: max_size + 1]
    return ModelSpace(
        costs=np.array(costs, dtype=np.int64),
        budget=int(min(budget, costs.sum())),
        max_size=max_size,
        by_size=padded,
        log_odds=np.array(log_odds, dtype=float),
        need_starts=np.cumsum([0, *map(len, needs)]),
        needs=np.array([k for needed in needs for k in sorted(needed)], dtype=np.int64),
    )


@kernel
def can_enter(need_starts: Ints, needs: Ints, inside: Ints, predictor: int) -> bool:
    """Whether `inside` is 1 for all that the predictor needs."""
    met = True
    for i in range(need_starts[predictor], need_starts[predictor + 1]):
        met &= inside[needs[i]] > 0
    return met
