"""What every search works on: the data reduced to a small matrix, and the two priors."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from medianmodel.arrays import Floats, Ints
from medianmodel.priors.coefficients import Prior
from medianmodel.selector.search.core.compiled import kernel
from medianmodel.selector.search.core.evidence import Evidence, make_evidence
from medianmodel.selector.search.core.kept import Carried, Span, span_of
from medianmodel.selector.search.core.model_space import HEADROOM, ModelSpace
from medianmodel.selector.search.core.models import Model
from medianmodel.selector.search.core.reduction import Reduced

RESPONSE = -2
AVERAGE = -1
"""Wherever the columns are stacked with the response and the average fit, these come last."""

VAST = 200
"""From so many columns on, LAPACK factorises a predictor many times faster than our loops do."""

_SETTLED = 1e-9
"""Far above rounding error, and far below the tolerance to which dependence was settled."""


class Target(NamedTuple):
    """The model-averaged fit m, as far as a risk needs it."""

    with_response: float
    """m'y"""
    with_itself: float
    """m'm"""


class Problem(NamedTuple):
    """A regression on q columns in p free predictors, in r <= q + 1 dimensions.

    The columns were centred and had length 1 before the kept ones were taken out of them. The
    response has length 1 after that, so a residual's squared length is its unexplained share.
    """

    columns: Floats
    """(q, r)"""
    response: Floats
    """(r,)"""
    starts: Ints
    """(p + 1,): predictor j has columns starts[j]:starts[j + 1]."""
    original: Ints
    """(q,): a number that each column shares with its exact copies alone."""
    carried: Carried
    """The intercept, and then the independent kept coefficients."""
    space: ModelSpace
    evidence: Evidence
    average: Floats
    """(r,): the model-averaged fit, or 0 until it is known."""
    spans: dict[Model, Span]
    """The cache of `span_of`."""

    @property
    def p(self) -> int:
        return len(self.starts) - 1

    @property
    def widths(self) -> Ints:
        return self.starts[1:] - self.starts[:-1]

    @property
    def free_rank(self) -> int:
        """The greatest rank that an allowed model can add to that of the kept columns."""
        return min(most_columns(self.widths, self.space), len(self.response))

    @property
    def terms(self) -> int:
        """The number of *terms*: those carried, and then a coefficient for each column."""
        return len(self.carried.base) + len(self.columns)

    @property
    def target(self) -> Target:
        return Target(float(self.average @ self.response), float(self.average @ self.average))

    def by_term(self, carried: float | Floats, by_predictor: float | Floats) -> Floats:
        """A value for each term, from those for the carried terms and for the predictors."""
        free = np.repeat(np.broadcast_to(by_predictor, self.p), self.widths)
        return np.append(np.broadcast_to(carried, len(self.carried.base)), free)

    def stacked(self) -> Floats:
        """(q + 2, r): the columns, the `RESPONSE` and the `AVERAGE`."""
        return np.vstack([self.columns, self.response, self.average])

    def columns_of(self, predictors: Sequence[int] | Ints) -> Ints:
        """The columns of these predictors, in their order."""
        chosen = np.asarray(predictors, dtype=np.int64)
        widths = self.widths[chosen]
        shifts = self.starts[chosen] - (np.cumsum(widths) - widths)
        return np.asarray(np.arange(widths.sum()) + np.repeat(shifts, widths))

    @property
    def vast(self) -> Ints:
        """The one or two predictors so wide that their factorisation is worth keeping."""
        wide = np.flatnonzero(self.widths >= VAST)
        if len(wide) <= 2:
            return wide
        return np.sort(wide[np.argsort(-self.widths[wide], kind="stable")[:2]])

    def span_of(self, vast: Model) -> Span:
        """The span of these `vast` predictors' columns."""
        if vast not in self.spans:
            columns = self.columns[self.columns_of(vast)]
            self.spans[vast] = span_of(columns, _SETTLED)
        return self.spans[vast]

    def restricted_to(self, predictors: Sequence[int] | Ints) -> "Problem":
        """The problem with these predictors alone, in this order. Models keep their scores."""
        columns = self.columns_of(predictors)
        return self._replace(
            columns=self.columns[columns],
            starts=np.cumsum([0, *self.widths[list(predictors)]]),
            original=self.original[columns],
            carried=self.carried._replace(multiples=self.carried.multiples[columns]),
            space=self.space.restricted_to(predictors),
            spans={},
        )

    def carrying_nothing(self) -> "Problem":
        """The problem for fits that are wanted only for their scores."""
        base, multiples, factor = self.carried
        return self._replace(carried=Carried(base[:0], np.empty((len(multiples), 0)), factor[:0]))

    def with_average(self, terms: Floats) -> "Problem":
        """The problem in which risks are measured from the fit with these posterior means."""
        return self._replace(average=terms[len(self.carried.base) :] @ self.columns)


def most_columns(widths: Ints, space: ModelSpace) -> int:
    """The most columns that an allowed model can have."""
    if space.costs.max(initial=1) > 1:
        return space.budget
    return int(np.sort(widths)[::-1][: space.max_size].sum())


def make_problem(
    reduced: Reduced, means: Floats, widths: Ints, space: ModelSpace, prior: Prior
) -> Problem:
    """`means` are of the kept and then the free columns, and `widths` of the free predictors."""
    response = reduced.response
    density = prior.density(reduced.kept.n, reduced.kept_rank)
    max_rank = min(most_columns(widths, space), len(response))
    return Problem(
        columns=reduced.columns,
        response=response,
        starts=np.append(0, np.cumsum(widths)),
        original=reduced.original,
        carried=reduced.kept.carry_coefficients(means),
        space=space,
        evidence=make_evidence(density, max_rank + HEADROOM),
        average=np.zeros(len(response)),
        spans={},
    )


def inflation(columns: Floats) -> Floats:
    """Each row's variance inflation factor, if it has length 1. Above 1e20 means dependent."""
    left, lengths, _ = np.linalg.svd(columns, full_matrices=False)
    return np.asarray((left**2 / (lengths**2 + 1e-24)).sum(axis=1))


def from_response(unexplained: Any, shrinkage: Any) -> Any:
    """The squared distance ‖shrinkage·Py - y‖² of one fit or many from the response."""
    return unexplained + (1 - shrinkage) * (1 - shrinkage) * (1 - unexplained)


@kernel
def risk(unexplained: float, missed: float, shrinkage: float, target: Target) -> float:
    """A model's risk ‖shrinkage·Py - m‖², where m is the average fit and `missed` is m'(I - P)y.

    Its rounding error is about 1e-16.
    """
    along = target.with_response - missed
    return shrinkage * (shrinkage * (1 - unexplained) - 2 * along) + target.with_itself
