"""Least squares by modified Gram-Schmidt, one predictor at a time.

A *tableau* has a row for each column, then for the response and the average. A row holds its r
residuals on the model so far, and then its *slots*: the c carried terms, and its coefficient on
each independent column of the model. The response's slots are therefore the model's estimates,
which for a carried term is its change from the smallest model. A *diagonal* holds their variances,
as multiples of σ², in the same order.
"""

import numpy as np

from medianmodel.arrays import Bools, Floats, Ints
from medianmodel.selector.search.core.arithmetic import add_scaled, dot
from medianmodel.selector.search.core.compiled import kernel
from medianmodel.selector.search.core.problem import RESPONSE, Problem

DEPENDENT = 1e-11**2
"""A column is dependent if its *clearance* is no more than this.

The clearance is its residual's squared length, over 1 plus the sum of its squared coefficients.
That is about the same whichever column of a dependence comes last. Once dependence is settled, it
is near 1e-32 or above 1e-16.
"""

DOUBTFUL = (1e-13**2, 3e-9**2)
"""A clearance between these was not settled, so that rank and fit could depend on rounding."""

PLAINLY_INDEPENDENT = 1e-3**2
"""Above this squared length, no coefficients that a settled table allows could matter."""


def first_tableau(problem: Problem) -> Floats:
    """The tableau of the smallest model, with no slots to spare."""
    slots = np.zeros((len(problem.columns) + 2, len(problem.carried.base)))
    slots[:RESPONSE] = problem.carried.multiples
    return np.hstack([problem.stacked(), slots])


@kernel
def include(
    source: Floats,
    target: Floats,
    diagonal: Floats,
    owners: Ints,
    doubt: Bools,
    rows: tuple[int, int, int],
    r: int,
    carried: int,
    slots: int,
) -> int:
    """Regress later rows of a tableau on some of its columns, and return the new number of slots.

    Args:
        source: The tableau.
        target: Where its new rows go, which may be `source` itself.
        diagonal: Updated in place.
        owners: Gets the row behind each new slot.
        doubt: Its one entry is set if a column's clearance is `DOUBTFUL`.
        rows: The first column, the end of the columns, and the first of the later rows.
        r: The length of a residual.
        carried: How many of the slots are carried terms.
        slots: How many slots are in use.
    """
    first, last, rest = rows
    for column in range(first, last):
        pivot = source[column]
        length = clearance = dot(pivot, pivot, r)
        if length < PLAINLY_INDEPENDENT:
            coefficients = pivot[r + carried :]
            clearance /= 1 + dot(coefficients, coefficients, slots - carried)
            doubt[0] |= DOUBTFUL[0] < clearance < DOUBTFUL[1]
        independent = clearance > DEPENDENT and slots < len(diagonal)
        inverse = 1 / length if independent else 0.0
        row = column + 1 if column + 1 < last else rest
        while row < len(source):
            old = source[row]
            new = target[row]
            coefficient = dot(pivot, old, r) * inverse
            if new.ctypes.data == old.ctypes.data:  # the loop below would not vectorise in place
                add_scaled(new, -coefficient, pivot, r + slots)
            else:
                for i in range(r + slots):
                    new[i] = old[i] - coefficient * pivot[i]
            new[r + slots] = coefficient
            row = rest if row + 1 == last else row + 1
        if independent:
            multiples = pivot[r:]
            for i in range(slots):
                diagonal[i] += multiples[i] * multiples[i] * inverse
            diagonal[slots] = inverse
            owners[slots] = column
            slots += 1
        source = target
    return slots
