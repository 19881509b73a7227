"""A continuous-time Markov chain whose stationary distribution is the posterior over models.

It has three kinds of event. Each satisfies detailed balance, so any rates will do, and they mix
with no correction.

- A *flip* adds or drops one predictor, at the rate of a Gibbs update, and in part at that of
  tempered Gibbs sampling (Zanella and Roberts, 2019). Tempered flips favour the predictors whose
  present state is improbable, which carries a chain through improbable models.
- A *scan* takes the members in random order, and draws each one's replacement from its full
  conditional distribution over all the predictors. That crosses a block of near-copies in one step.
- A *jump* is a Metropolis step that exchanges one set of predictors for another. It joins peaks
  of the posterior that no path of probable models joins.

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
    """What a stretch of the chain records."""

    sums: Floats
    """[batch, estimate]: each predictor's sum and then the total weight, by flips and by scans."""
    draws: Floats
    """A row for each draw, with its model's size, weight and log posterior. Spare rows hold -1."""
    members: Ints
    """The draws' members, one draw after another."""


class Workspace(NamedTuple):
    """Scratch: five arrays of p + 1 entries, and then two of p."""

    scores: Floats
    weights: Floats
    conditional: Floats
    rates: Floats
    swap_weights: Floats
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
    batch_of: Ints,
    kept: Floats,
    tally: Tally,
    work: Workspace,
) -> None:
    """Run the chain. A visit, a jump and each member of a scan are a step, with two `uniforms`.

    Args:
        flip, score, chain, start: As `run_chain` gives them.
        jumps: A row for each jump, with 1 for the predictors of one side and -1 for the other's.
        uniforms: With enough spare rows to finish the last event.
        batch_of: For each step, its batch.
        kept: For each step, 1 / the chance that it is kept as a draw, or 0 if it is not kept.
        tally: Filled in.
        work: Overwritten.
    """
    scores, weights, conditional, rates, _, _, _ = work
    current = chain.current
    p = len(start)
    move_to(flip, chain.gram, current, start)
    step = draws = written = 0
    while step < len(kept):
        score(chain, NONE, scores)
        log_posterior = scores[p]
        exponentiate(scores, p + 1, weights)

        # The rates of a scan, a jump and each flip are all times `here`, so that none overflows.
        here = weights[p]
        scan_rate = here * SCAN_RATE
        jump_rate = here * JUMP_RATE if len(jumps) else 0.0
        total = scan_rate + jump_rate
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
        conditional[p] = 1.0
        holding_time = here / total

        # Count a visit and draw the next event, until an event changes the model.
        moved = False
        while step < len(kept) and not moved:
            sums = tally.sums[batch_of[step]]
            add_scaled(sums[0], holding_time, conditional, p + 1)
            size = current.state["size"]
            if kept[step]:
                tally.draws[draws, 0] = size
                tally.draws[draws, 1] = holding_time * kept[step]
                tally.draws[draws, 2] = log_posterior
                copy(tally.members[written:], current.members, size)
                draws += 1
                written += size
            event = uniforms[step, 0] * total
            step += 1
            if event < scan_rate:
                moved = _scan(flip, score, chain, uniforms[step:], sums[1], work)
                step += size
            elif event < scan_rate + jump_rate:
                jump = jumps[int(uniforms[step, 0] * len(jumps))]
                moved = _jump(flip, score, chain, jump, log_posterior, uniforms[step, 1], work)
                step += 1
            else:
                flip(chain.gram, current, pick(rates, p, event - scan_rate - jump_rate))
                moved = True


@kernel
def _scan(
    flip: Flip, score: Score, chain: Chain, uniforms: Floats, sums: Floats, work: Workspace
) -> bool:
    """A random-permutation Gibbs scan of the members. Returns whether any was replaced."""
    scores, flip_weights, _, _, weights, waiting, _ = work
    current = chain.current
    p = len(current.inside)
    size = current.state["size"]

    # The first base of the estimate is the model itself, to which only outsiders can be added.
    total = flip_weights[p]
    for j in range(p):
        weights[j] = 0.0 if current.inside[j] else flip_weights[j]
        total += weights[j]
    add_scaled(sums, 1 / total, weights, p)
    sums[p] += 1

    moved = False
    copy(waiting, current.members, size)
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
            moved = True
    return moved


@kernel
def _jump(
    flip: Flip,
    score: Score,
    chain: Chain,
    jump: Ints,
    log_posterior: float,
    uniform: float,
    work: Workspace,
) -> bool:
    """A Metropolis step from a model with this log posterior. Returns whether it was accepted.

    The model must hold all of one side of the jump and none of the other, and the proposal
    exchanges the sides. The same jump leads back, so the proposal is symmetric.
    """
    scores, _, _, _, _, present, proposal = work
    current = chain.current
    p = len(jump)
    balance = length = 0
    for j in range(p):
        present[j] = current.inside[j]
        proposal[j] = present[j] ^ abs(jump[j])
        balance += jump[j] * (present[j] - proposal[j])
        length += abs(jump[j])
    if abs(balance) < length or not _allows(chain.space, proposal):
        return False
    move_to(flip, chain.gram, current, proposal)
    score(chain, NONE, scores)
    accepted = math.log(uniform) < scores[p] - log_posterior
    if not accepted:
        move_to(flip, chain.gram, current, present)
    return bool(accepted)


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
