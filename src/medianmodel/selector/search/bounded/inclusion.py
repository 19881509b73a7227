"""Guaranteed bounds on the posterior inclusion probabilities, by branch and bound.

A *pass* searches the tree, and skips every family whose total mass is surely below a floor. Let
the models that it scores have mass Z, of which Z_j holds predictor j, and let the bounds of the
skipped families sum to L. The inclusion probability is then between Z_j/(Z + L) and
(Z_j + L)/(Z + L). Each pass lowers the floor, until the intervals are narrow enough.
"""

import math
from typing import Literal, NamedTuple

import numpy as np

from medianmodel import rules
from medianmodel.arrays import Floats, Ints
from medianmodel.selector.search.bounded.proof import prove_highest
from medianmodel.selector.search.bounded.rounds import search_round
from medianmodel.selector.search.bounded.tally import Goal
from medianmodel.selector.search.bounded.tree import Tree, make_tree, nodes_in
from medianmodel.selector.search.core.fits import score_models
from medianmodel.selector.search.core.models import Model
from medianmodel.selector.search.core.parallel import Progress, Workers
from medianmodel.selector.search.core.problem import Problem

_STEP = 4.0
"""How far a pass lowers the floor, unless the end is near. It takes about five times the nodes."""

_SUMMING_ERROR = 1e-12
"""An allowance for the rounding of sums over billions of models."""


def default_budget(problem: Problem) -> int:
    """The nodes that take a few minutes of CPU time. Most are cheaper than those of a proof."""
    return nodes_in(400, problem)


class Bounds(NamedTuple):
    """For each free predictor, the limits of its inclusion probability and a guess between them."""

    lower: Floats
    upper: Floats
    guess: Floats
    highest: Model
    """The most probable model that was found."""
    nodes: int
    ending: Literal["met", "budget", "rounding", "doubt"] = "met"
    """Whether the aim was met, or else what prevented it."""

    @property
    def width(self) -> float:
        return float((self.upper - self.lower).max(initial=0))

    @property
    def undecided(self) -> Ints:
        """The predictors whose interval holds 1/2."""
        return np.flatnonzero(rules.median(self.lower) != rules.median(self.upper))


class Pass(NamedTuple):
    """The sums Z, Z_j and L of a whole search, in units of exp(floor)."""

    floor: float
    visited: float
    holding: Floats
    skipped: float
    nodes: int
    in_doubt: bool


def bound_inclusion(
    problem: Problem, starts: list[Model], tolerance: float | None, budget: int, workers: Workers
) -> Bounds:
    """Narrow the intervals to the `tolerance`, or if that is None until none holds 1/2.

    The floors are set from the highest model's score, so that is proved first, from the `starts`.
    """
    known = score_models(problem, starts).log_posterior.max()
    proof = prove_highest(problem, known, budget, workers)
    models = [*starts, *proof.models]
    scores = score_models(problem, models).log_posterior
    highest = models[scores.argmax()]
    guess = np.isin(np.arange(problem.p), highest).astype(float)
    bounds = unknown = Bounds(np.zeros(problem.p), np.ones(problem.p), guess, highest, proof.nodes)
    if proof.in_doubt:
        return unknown._replace(ending="doubt")
    tree = make_tree(problem, np.logaddexp, scores.max())
    passes: list[Pass] = []
    floor = float(scores.max()) - _STEP
    with workers.bar("Summing", budget - proof.nodes, "nodes") as bar:
        while found := _search(tree, floor, budget - bounds.nodes, workers, bar):
            if found.in_doubt:
                return unknown._replace(ending="doubt")
            passes.append(found)
            bounds = _narrowed(bounds, found, tree.rounding)
            met = not len(bounds.undecided) if tolerance is None else bounds.width <= tolerance
            if met:
                return bounds
            if found.skipped <= found.visited * tree.rounding / 10:
                return bounds._replace(ending="rounding")
            width = tolerance or _deciding_width(bounds.guess)
            step = _next_step(passes, max(width, _SUMMING_ERROR), budget - bounds.nodes)
            if step < _STEP / 20:
                return bounds._replace(ending="budget")
            floor -= step
    return bounds._replace(nodes=budget, ending="budget")


def _search(tree: Tree, floor: float, budget: int, workers: Workers, bar: Progress) -> Pass | None:
    """One pass, or None if it does not fit in the budget."""
    families = tree.root()
    visited = 0.0
    holding = np.zeros(tree.counts.sum())
    skipped = 0.0
    nodes = 0
    in_doubt = False
    while len(families.bounds) and not in_doubt:
        if nodes >= budget:
            return None
        done = search_round(tree, Goal(floor, summing=True), families, nodes, budget, workers)
        for tally in done.tallies:
            visited += tally.visited[0]
            holding += tally.holding
            skipped += tally.skipped[0]
        families = done.left
        in_doubt = done.in_doubt
        nodes += done.nodes
        bar.update(done.nodes)
    return Pass(floor, visited, holding, skipped, nodes, in_doubt)


def _narrowed(bounds: Bounds, found: Pass, rounding: float) -> Bounds:
    """The bounds after one more pass. Rounding is taken to have fallen the worst way."""
    error = math.exp(2 * rounding)
    inside = found.holding
    outside = (found.visited - inside).clip(min=0)
    lower = inside / (inside + error * (outside + found.skipped)) - _SUMMING_ERROR
    upper = 1 - outside / (outside + error * (inside + found.skipped)) + _SUMMING_ERROR
    lower = np.maximum(lower, bounds.lower)
    upper = np.minimum(upper, bounds.upper)
    guess = np.clip(inside / found.visited, lower, upper)
    return Bounds(lower, upper, guess, bounds.highest, bounds.nodes + found.nodes)


def _deciding_width(guess: Floats) -> float:
    """The width at which no interval would hold 1/2, if the guesses stayed where they are."""
    return float(1 - 0.5 / np.maximum(guess, 1 - guess).min())


def _next_step(passes: list[Pass], width: float, budget: int) -> float:
    """How far to lower the floor. The logs of L/Z and of the nodes are nearly linear in it."""
    last = passes[-1]
    narrowing = 0.7
    growth = 0.4
    if len(passes) > 1:
        before = passes[-2]
        step = before.floor - last.floor
        ratio = (before.skipped / before.visited) / (last.skipped / last.visited)
        # The first passes narrow faster than the later ones will.
        narrowing = min(max(math.log(ratio) / step, 0.4), narrowing)
        growth = max(math.log(last.nodes / before.nodes) / step, 0.05)
    # A pass that just falls short costs as much again, so aim a little past the width.
    wanted = max(math.log(last.skipped / last.visited / (0.85 * width)) / narrowing, _STEP / 10)
    affordable = math.log(max(0.9 * budget / last.nodes, 1)) / growth
    distance = min(wanted, affordable)
    return distance / max(round(distance / _STEP), 1)
