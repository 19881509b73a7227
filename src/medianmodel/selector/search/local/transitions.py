"""A continuous-time Markov chain whose stationary distribution is the posterior over models.

It has three kinds of event. Each satisfies detailed balance, so any rates will do, and they mix
with no correction.

- A *flip* adds or drops one predictor, at the rate of a Gibbs update, and in part at that of
  tempered Gibbs sampling (Zanella and Roberts, 2019). Tempered flips favour the predictors whose
  present state is improbable, which carries a chain through improbable models.
- A *scan* takes the members in random order, and draws each one's replacement from its full
  conditional distribution over all the predictors. That crosses a block of near-copies in one step.
- A *jump* is a Metropolis step that flips several predictors at once. It joins peaks of the
  posterior that no path of probable models joins.

No waiting times are drawn. Each visit to a model is weighted by its mean holding time instead.

The chain gives two Rao–Blackwellised estimates of each posterior inclusion probability. One
averages the predictor's conditional probability given all the others. The other comes from the
scans, and does not depend on which near-copy happens to be in. It uses the fact that a model holds
predictor j if and only if it is B + j for some base B. So it adds up the probability of B + j,
given that the model is B or B with one more predictor, over these bases: the model itself, and
the model less each member.
"""

import math
from typing import NamedTuple

import numpy as np

from medianmodel.arrays import Floats, Ints
from medianmodel.selector.search.core.arithmetic import add_scaled, copy, pick
from medianmodel.selector.search.core.compiled import entry, kernel
from medianmodel.selector.search.core.model_space import ModelSpace, can_enter
from medianmodel.selector.search.local.chain import Flip, Score, exponentiate, move_to
from medianmodel.selector.search.local.current_model import NONE
from medianmodel.selector.search.local.neighbourhood import Chain

TEMPERING = 0.1
"""The share of a flip's rate that is tempered. The rest is Gibbs's, the other state's probability.

With more, the steps go on dropping strong predictors, which a scan does to better purpose.
"""

EXPLORATION = 2.0
"""The rate of tempered flips shared evenly among the predictors, beside 2 for each likely one."""

SCAN_RATE = 1.0
"""One for each round of flips, so that the scans' share is small where the posterior is diffuse."""

JUMP_RATE = 1.0
"""Of all the jumps together. Where any is needed, the error comes mostly from their being rare."""


class Tally(NamedTuple):
    """What a stretch of the chain adds up. It all starts at 0."""

    by_flips: Floats
    """(p + 1,): each predictor's sum of conditional probabilities, and then the total weight."""
    by_scans: Floats
    """The same for the other estimate."""
    draws: Floats
    """A row for each draw, with its model's size, its weight and its log posterior."""
    members: Ints
    """The draws' members, one draw after another."""
    counts: Ints
    """How many draws have been written, and how many members."""


class Workspace(NamedTuple):
    """Scratch arrays, each with p + 2 entries."""

    scores: Floats
    weights: Floats
    conditional: Floats
    rates: Floats
    present: Ints
    proposal: Ints


@entry
def simulate(
    flip: Flip,
    score: Score,
    chain: Chain,
    start: Ints,
    jumps: Ints,
    uniforms: Floats,
    kept: Floats,
    tally: Tally,
    work: Workspace,
) -> None:
    """Run the chain. A step is one scoring of neighbours, and takes a row of two `uniforms`.

    Args:
        flip, score, chain, start: As `run_chain` gives them.
        jumps: A row for each jump, with 1 for the predictors that it flips.
        uniforms: With enough spare rows to finish the last event.
        kept: For each step, 1 / the chance that it is kept as a draw, or 0 if it is not kept.
        tally: Filled in.
        work: Overwritten.
    """
    scores, weights, conditional, rates, _, _ = work
    current = chain.current
    p = len(start)
    move_to(flip, chain.gram, current, start)
    step = 0
    while step < len(kept):
        score(chain, NONE, scores)
        exponentiate(scores, p + 1, weights)

        # The rates of the p flips, a scan and a jump, each times `here` so that none overflows.
        here = weights[p]
        rates[p] = here * SCAN_RATE
        rates[p + 1] = here * JUMP_RATE if len(jumps) else 0.0
        total = rates[p] + rates[p + 1]
        for j in range(p):
            there = weights[j]
            included = here if current.inside[j] else there
            per_weight = 1 / (here + there + 1e-300)
            conditional[j] = included * per_weight
            gibbs = here * there * per_weight
            tempered = included + EXPLORATION / p * (here + there)
            rate = (1 - TEMPERING) * gibbs + TEMPERING * tempered
            rates[j] = rate if scores[j] > -np.inf else 0.0
            total += rates[j]

        holding_time = here / total
        add_scaled(tally.by_flips, holding_time, conditional, p)
        tally.by_flips[p] += holding_time
        if kept[step]:
            members = current.members[: current.state["size"]]
            _keep_draw(tally, members, holding_time * kept[step], scores[p])

        event = pick(rates, p + 2, uniforms[step, 0] * total)
        step += 1
        if event < p:
            flip(chain.gram, current, event)
        elif event == p:
            _scan(flip, score, chain, uniforms[step:], tally.by_scans, work)
            step += current.state["size"]
        else:
            jump = jumps[int(uniforms[step, 0] * len(jumps))]
            _jump(flip, score, chain, jump, uniforms[step, 1], work)
            step += 1


@kernel
def _scan(
    flip: Flip, score: Score, chain: Chain, uniforms: Floats, sums: Floats, work: Workspace
) -> None:
    """A random-permutation Gibbs scan of the members. `work` holds the weights of the flips."""
    scores, weights, _, _, waiting, _ = work
    current = chain.current
    p = len(current.inside)
    size = current.state["size"]

    # The first base of the estimate is the model itself, to which only outsiders can be added.
    for place in range(size):
        waiting[place] = current.members[place]
        weights[waiting[place]] = 0.0
    total = 0.0
    for j in range(p + 1):
        total += weights[j]
    add_scaled(sums, 1 / total, weights, p)
    sums[p] += 1

    for step in range(size):
        place = step + int(uniforms[step, 0] * (size - step))  # the Fisher–Yates shuffle
        leaving = waiting[place]
        waiting[place] = waiting[step]
        score(chain, leaving, scores)
        # The base is no candidate, and may be far more probable than all that are.
        top, total = exponentiate(scores, p, weights)
        add_scaled(sums, 1 / (total + math.exp(scores[p] - scores[top])), weights, p)
        entering = pick(weights, p, uniforms[step, 1] * total)
        if entering != leaving:
            flip(chain.gram, current, leaving)
            flip(chain.gram, current, entering)


@kernel
def _jump(
    flip: Flip, score: Score, chain: Chain, jump: Ints, uniform: float, work: Workspace
) -> None:
    """A Metropolis step. The same jump leads back, so the proposal is symmetric."""
    current = chain.current
    p = len(jump)
    present = work.present[:p]
    proposal = work.proposal[:p]
    for j in range(p):
        present[j] = current.inside[j]
        proposal[j] = current.inside[j] ^ jump[j]
    if not _allows(chain.space, proposal):
        return
    log_posterior = work.scores[p]
    move_to(flip, chain.gram, current, proposal)
    score(chain, NONE, work.scores)
    accepted = math.log(uniform) < work.scores[p] - log_posterior
    if not accepted:
        move_to(flip, chain.gram, current, present)


@kernel
def _allows(space: ModelSpace, inside: Ints) -> bool:
    """Whether the model with these indicators obeys heredity and the size limit."""
    cost = 0
    for j in range(len(inside)):
        if inside[j]:
            cost += space.costs[j]
            if not can_enter(space.need_starts, space.needs, inside, j):
                return False
    return cost <= space.budget


@kernel
def _keep_draw(tally: Tally, members: Ints, weight: float, log_posterior: float) -> None:
    """Write down the current model."""
    draw = tally.draws[tally.counts[0]]
    draw[0] = len(members)
    draw[1] = weight
    draw[2] = log_posterior
    copy(tally.members[tally.counts[1] :], members, len(members))
    tally.counts[0] += 1
    tally.counts[1] += len(members)
