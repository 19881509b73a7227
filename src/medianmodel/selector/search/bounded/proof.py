"""Branch and bound for the highest posterior model (Furnival and Wilson, 1974).

The search skips every family of models whose upper bound is below the best model so far.
"""

from typing import NamedTuple

import numpy as np

from medianmodel.selector.search.bounded.rounds import search_round
from medianmodel.selector.search.bounded.tally import Goal
from medianmodel.selector.search.bounded.tree import make_tree, nodes_in
from medianmodel.selector.search.core.counting import count_subsets
from medianmodel.selector.search.core.leaders import LEADERS
from medianmodel.selector.search.core.models import Model
from medianmodel.selector.search.core.parallel import Workers
from medianmodel.selector.search.core.problem import Problem


class Proof(NamedTuple):
    """The best models found, and how far the search got."""

    models: list[Model]
    """Those that reach the known score and the best one, ties included."""
    ceiling: float
    """A bound on the log posterior of all that was not searched: -inf if the search is done."""
    nodes: int
    in_doubt: bool
    """Whether it met a model whose rank could depend on rounding. Then it proves nothing."""

    def gap(self, score: float) -> float:
        """How much higher than this score a log posterior could be."""
        return np.inf if self.in_doubt else float(max(self.ceiling - score, 0.0))


def default_budget(problem: Problem) -> int:
    """The nodes that take about two minutes of CPU time."""
    return nodes_in(120, problem)


def brief_budget(problem: Problem) -> int:
    """The nodes that take about as long as annealing thoroughly would."""
    return nodes_in(0.05, problem)


def cheap_budget(problem: Problem) -> int:
    """The nodes that take about half a second, or far fewer if they are unlikely to be enough."""
    nodes = nodes_in(0.5, problem)
    # No fit bounds anything until the columns in excess of the dimensions are settled.
    surplus = max(len(problem.columns) - len(problem.response), 0) // problem.widths.max(initial=1)
    return nodes // 20 if count_subsets(int(surplus), problem.space.max_size) > nodes else nodes


def prove_highest(problem: Problem, known: float, budget: int, workers: Workers) -> Proof:
    """Search at most `budget` nodes for models whose log posterior reaches `known`."""
    tree = make_tree(problem, np.maximum, known)
    families = tree.root()
    floor = known - tree.slack
    best: list[tuple[float, Model]] = []
    nodes = 0
    in_doubt = False
    with workers.bar("Bounding", budget, "nodes") as bar:
        while len(families.bounds) and nodes < budget and not in_doubt:
            done = search_round(tree, Goal(floor, summing=False), families, nodes, budget, workers)
            best += [leader for tally in done.tallies for leader in tally.leaders.found()]
            floor = max(float(tally.leaders.floor[0]) for tally in done.tallies)
            best = sorted((leader for leader in best if leader[0] >= floor), reverse=True)[:LEADERS]
            families = done.left.part(done.left.bounds > floor)
            in_doubt = done.in_doubt
            nodes += done.nodes
            bar.update(done.nodes)
    ceiling = float(families.bounds.max(initial=-np.inf)) + tree.rounding
    return Proof([model for _, model in best], ceiling, nodes, in_doubt)
