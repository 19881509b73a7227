"""The branch-and-bound tree that both proofs search, and how a family of models is stored.

A family splits in two, by whether one open column is in or out. The columns of one predictor need
each other, so groups and heredity are the same rule: a column is in only with all that it needs.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from medianmodel.arrays import Bools, Floats, Ints
from medianmodel.selector.search.bounded.upper_bounds import BoundTable, make_bound_table
from medianmodel.selector.search.core.compiled import kernel
from medianmodel.selector.search.core.evidence import LEAST_UNEXPLAINED, Evidence
from medianmodel.selector.search.core.problem import Problem, most_columns
from medianmodel.selector.search.core.tableau import DOUBTFUL

MOST_COLUMNS = 250
"""The path takes memory in proportion to the cube of the columns: 130 MB a core at this limit."""

MOST_INFLATION = 1e8
"""Open columns count as dependent if their variance inflation factors sum to more than this.

Dropping columns from their covariance has a relative error of about that sum times 1e-16.
"""

WORK_PER_SECOND = 6 * 10**9
"""Multiplications, on the processor that the speed page names."""

OUT, OPEN, IN = range(3)

States = NDArray[np.int8]
"""`OUT`, `OPEN` or `IN` for each column."""


class Families(NamedTuple):
    """Families that wait to be searched, the next one last."""

    states: States
    """(count, q)"""
    bounds: Floats

    def part(self, rows: slice | Bools | Ints) -> "Families":
        return Families(self.states[rows], self.bounds[rows])


class Tree(NamedTuple):
    """A problem, column by column. A predictor's size and odds go with its first column."""

    columns: Floats
    response: Floats
    evidence: Evidence
    max_size: int
    max_columns: int
    by_size: Floats
    predictor: Ints
    """(q,)"""
    counts: Ints
    """(q,): 1 for a predictor's first column, else 0."""
    log_odds: Floats
    """(q,)"""
    needs: Bools
    """(q, q): whether the first column needs the second."""
    linked: bool
    """Whether any column needs another."""
    bound_table: BoundTable
    rounding: float
    """An allowance for the rounding error of a log posterior."""
    slack: float
    """How far below the best model a proof's floor stays, so that no tie is cut."""
    node_work: int
    """Roughly what a node costs, in multiplications."""

    def root(self) -> Families:
        """The family of all models."""
        return Families(np.full((1, len(self.columns)), OPEN, np.int8), np.array([np.inf]))


def make_tree(problem: Problem, combine: np.ufunc, known: float) -> Tree:
    """The tree whose bounds `combine` the scores in a family, given a `known` log posterior."""
    q = len(problem.columns)
    predictor = np.repeat(np.arange(problem.p), problem.widths)
    counts = np.diff(predictor, prepend=-1)
    needs = np.eye(problem.p, dtype=bool)
    needs[problem.space.needy, problem.space.needs] = True
    needs = needs[np.ix_(predictor, predictor)] & ~np.eye(q, dtype=bool)
    _, lengths, span = np.linalg.svd(problem.columns, full_matrices=False)
    along = span @ problem.response
    residual = problem.response - along @ span
    least_unexplained = float(np.clip(residual @ residual, LEAST_UNEXPLAINED, 1))
    # Generous, since a column is called dependent by its residual and not by a singular value.
    redundant = q - int((lengths > 1e-5).sum())
    inflation = MOST_INFLATION if redundant else min((lengths**-2.0).sum(), MOST_INFLATION)
    real = lengths > DOUBTFUL[1] ** 0.5
    slopes = float(np.linalg.norm(along[real] / lengths[real]))
    rounding = _rounding(problem.evidence.n, q, inflation, slopes, least_unexplained)
    return Tree(
        columns=problem.columns,
        response=problem.response,
        evidence=problem.evidence,
        max_size=problem.space.max_size,
        max_columns=most_columns(problem.widths, problem.space),
        by_size=problem.space.by_size,
        predictor=predictor,
        counts=counts,
        log_odds=problem.space.log_odds[predictor] * counts,
        needs=needs,
        linked=bool(needs.any()),
        bound_table=make_bound_table(problem, combine, least_unexplained, redundant, known),
        rounding=rounding,
        slack=1e-6 + 2 * rounding,
        node_work=_node_work(problem),
    )


def nodes_in(seconds: float, problem: Problem) -> int:
    """Roughly how many nodes a core searches in that time. No search looks at a clock."""
    return int(seconds * WORK_PER_SECOND / _node_work(problem))


def _node_work(problem: Problem) -> int:
    q = len(problem.columns)
    return 600 + q**2 // 2 + q**3 // 400  # the cube is for a path that outgrows the cache


def _rounding(n: int, q: int, inflation: float, slopes: float, least_unexplained: float) -> float:
    """An allowance for the rounding error of a log posterior, which has three sources.

    The first is the table of integrals over g. The second is the first fit, whose error grows with
    the length of the full model's `slopes`. The third is dropping columns, whose error is relative
    to the decline in log likelihood. For any model that matters, that decline is no more than the
    model gains by being smaller.
    """
    decline = min(n, q * np.log(n) + 100)
    first_fit = 4 * n * max(slopes, 1) / least_unexplained**0.5
    return float(1e-8 + np.finfo(float).eps * (first_fit + decline * inflation))


@kernel
def settle(tree: Tree, states: States, column: int, state: int) -> None:
    """Put a column `IN` with all that it needs, or `OUT` with all that need it."""
    states[column] = state
    if tree.linked:
        for other in range(len(states)):
            if tree.needs[column, other] if state == IN else tree.needs[other, column]:
                states[other] = state
