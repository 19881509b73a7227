"""Strong heredity for a formula's interactions and powers: their lower terms, and their centring.

A whole power is the interaction of a column with itself, so `I(x^2):b` has the factors x, x and b.
See Chipman (1996), "Bayesian variable selection with related predictors".
"""

import math
from collections import Counter
from collections.abc import Collection, Mapping
from itertools import chain, combinations, compress, product
from typing import NamedTuple, Self

import numpy as np

from medianmodel.arrays import Floats
from medianmodel.notes import Note, names, note
from medianmodel.rules import RANK_TOLERANCE

# Each term's factors, with repeats for a power, by the term's name.
Factors = Mapping[str, tuple[str, ...]]
# The places of each term's columns.
Positions = dict[str, list[int]]


class Centring(NamedTuple):
    """Interactions as products of centred columns. Columns go by their places in the formula's.

    Beside its lower terms such a product spans what the plain one does, so no fit changes. But a
    lower term's coefficient becomes its effect at the mean of the others, as it is without them.
    """

    parts: dict[int, tuple[int, ...]]  # the columns that each product multiplies
    centres: dict[int, float]

    @classmethod
    def of(
        cls, values: Floats, factors: Factors, positions: Positions, weights: Floats | None
    ) -> Self:
        """For the interactions that have all their lower terms."""
        parts: dict[int, tuple[int, ...]] = {}
        for term, lower in lower_terms(factors).items():
            each = factors[term]
            possible = math.prod(power + 1 for power in Counter(each).values()) - 2
            if len({_as_set(factors[other]) for other in lower}) == possible > 0:
                # Among an interaction's columns, the first factor varies fastest.
                behind = list(product(*(positions[factor] for factor in reversed(each))))
                # A power of several columns, such as a spline's, is not their interaction.
                if len(behind) == len(positions[term]):
                    parts |= zip(positions[term], behind, strict=True)
        shares = None if weights is None else weights / weights.max()
        used = set(chain(*parts.values()))
        return cls(parts, {j: float(np.average(values[:, j], weights=shares)) for j in used})

    def applied(self, values: Floats) -> Floats:
        """The columns, with the centred products in place of the plain ones."""
        values = values.copy(order="F")
        for column, multiplied in self.parts.items():
            values[:, column] = math.prod(values[:, j] - self.centres[j] for j in multiplied)
        return values


def _as_set(factors: tuple[str, ...]) -> frozenset[tuple[str, int]]:
    """Factors with their repeats numbered, so that a lower term's are a subset."""
    return frozenset((factor, factors[:j].count(factor)) for j, factor in enumerate(factors))


def lower_terms(factors: Factors) -> dict[str, tuple[str, ...]]:
    """For each term, the terms whose factors are a proper subset of its own."""
    sets = {term: _as_set(each) for term, each in factors.items()}
    return {
        term: tuple(other for other in sets if sets[other] < each) if len(each) > 1 else ()
        for term, each in sets.items()
    }


def independent_columns(
    values: Floats,
    positions: Positions,
    lower: dict[str, tuple[str, ...]],
    centred: Collection[int],
) -> Positions:
    """The columns of each term that its lower terms do not determine. A term with none is out."""
    kept = {}
    for term, places in positions.items():
        if below := [j for other in lower[term] for j in positions.get(other, ())]:
            adds = _adds_to(values[:, below], values[:, places], places[0] in centred)
            places = list(compress(places, adds))
        if places:
            kept[term] = places
    return kept


def _adds_to(lower: Floats, added: Floats, is_centred: bool) -> list[bool]:
    """Whether each `added` column is independent of a constant, `lower` and those before it.

    If a combination of levels never occurs, one of an interaction's columns is either all zeros or
    a sum of others, depending on the baselines. Both must go, or labels would change the result.
    """
    both = np.column_stack([lower, added])
    start = lower.shape[1]
    sizes = np.abs(both).max(axis=0)
    sizes[sizes == 0] = 1
    # The triangular factor has the columns' lengths and angles, in few rows.
    columns = np.array(np.linalg.qr((both - both.mean(axis=0)) / sizes, mode="r")).T
    lengths = np.linalg.norm(columns, axis=1)
    if is_centred:
        # Such a product can be constant but for rounding, which its centred length would hide.
        lengths[start:] = np.linalg.norm(added / sizes[start:], axis=0)
    independent = []
    for j, column in enumerate(columns):
        remainder = np.linalg.norm(column)
        independent.append(bool(remainder > RANK_TOLERANCE * lengths[j]))
        if independent[-1]:
            direction = column / remainder
            columns[j + 1 :] -= np.outer(columns[j + 1 :] @ direction, direction)
    return independent[start:]


def left_out(terms: list[str], columns: list[str]) -> list[Note]:
    """Notes on the terms and the single columns that `independent_columns` did not keep."""
    told = []
    if terms:
        why = ": in these data, that adds nothing to the lower terms."
        told.append(note("Left out ", names(terms), why))
    if columns:
        why = (
            ", as when a combination of levels never occurs. A prediction for such a combination "
            "depends on the baseline."
        )
        told.append(note("These data cannot give a coefficient to ", names(columns), why))
    return told


def absent_lower_terms(factors: Factors, in_design: Collection[str]) -> list[Note]:
    """A note if the formula has an interaction or a power without a term just below it."""
    present = set(map(_as_set, factors.values()))
    pairs = [
        (term, ":".join(f"I({x} ** {k})" if k > 1 else x for x, k in Counter(lower).items()))
        for term in in_design
        for lower in combinations(factors[term], len(factors[term]) - 1)
        if lower and _as_set(lower) not in present
    ]
    if not pairs:
        return []
    interactions, absent = (names(dict.fromkeys(side)) for side in zip(*pairs, strict=True))
    consequence = (
        ", so the result may depend on where a variable has its zero, or on which level is the "
        "baseline."
    )
    return [note("The formula has ", interactions, " without ", absent, consequence)]
