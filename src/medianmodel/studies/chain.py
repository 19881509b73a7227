"""The annealer of Maity and Basu (2023) as a Markov chain, for problems small enough to list.

`models` is an (m, p) array such as `rules.all_models(p)`, and `log_pi` holds their log posteriors
up to a constant. Q is passed as its logarithm, in which no possible move rounds to impossible.
"""

from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import stats
from scipy.special import log_softmax, logsumexp, softmax

from medianmodel import rules
from medianmodel.arrays import Bools, Floats, Ints

_STEPS_AT_ONCE = 256
"""Transition matrices are formed in batches, which is quick and takes little memory."""


class Agreement(NamedTuple):
    """How counts of moves compare with their exact probabilities.

    `tail` is the binomial tail probability of the most surprising count, and `chance` allows for
    how many were compared. `impossible` counts the moves that should never have happened.
    """

    impossible: int
    tail: float
    chance: float

    @property
    def holds(self) -> bool:
        """Whether the counts are plausible. A right sampler fails at most once in 1,000 times."""
        return self.impossible == 0 and self.chance > 0.001


def neighbours(models: Bools, swaps: bool) -> Bools:
    """Whether model j is model i itself, one flip from it or, with `swaps`, one swap from it.

    >>> neighbours(np.array([[True, False], [False, True]]), swaps=False).tolist()
    [[True, False], [False, True]]
    """
    dropped = (models[:, None] & ~models).sum(axis=-1)
    added = dropped.T
    return np.asarray((dropped + added <= 1) | (swaps & (dropped == 1) & (added == 1)))


def log_proposal(log_pi: Floats, near: Bools) -> Floats:
    """log Q, where q_ij = π_j / Z_i for a neighbour j, and Z_i sums π over the neighbourhood.

    Returns:
        An (m, m) array, with -inf outside the neighbourhoods.

    >>> np.exp(log_proposal(np.log([1, 3]), np.full((2, 2), True))).round(2).tolist()
    [[0.25, 0.75], [0.25, 0.75]]
    """
    return np.asarray(log_softmax(np.where(near, log_pi, -np.inf), axis=1))


def conditions(log_q: Floats, p: int) -> tuple[bool, bool, bool]:
    """Conditions 1 to 3: Q^p is positive, the diagonal of Q is positive, and Q is irreducible.

    >>> conditions(np.array([[-np.inf, 0], [0, -np.inf]]), 1)
    (False, False, True)
    """
    possible = np.isfinite(log_q)
    m = len(log_q)
    in_p_steps = np.linalg.matrix_power(possible, p)
    ever = np.linalg.matrix_power(possible | np.eye(m, dtype=bool), m)
    return bool(in_p_steps.all()), bool(possible.diagonal().all()), bool(ever.all())


def try_lemmas(widths: Iterable[int], rng: np.random.Generator, may_stay: bool = True) -> Bools:
    """Check the `conditions` on a steep random landscape for each p, size limit and kind of move.

    A walk without `may_stay` is a control, which shows that the check can fail.

    Returns:
        Whether each condition holds on each landscape, (landscapes, 3).

    >>> try_lemmas([1], np.random.default_rng(0), may_stay=False).tolist()
    [[False, False, True], [False, False, True]]
    """
    verdicts = []
    for p in widths:
        every = rules.all_models(p)
        for max_size, swaps in product(range(1, p + 1), [False, True]):
            models = every[every.sum(axis=1) <= max_size]
            near = neighbours(models, swaps)
            np.fill_diagonal(near, may_stay)
            # Heights this far apart make some proposals too rare to be held as probabilities.
            log_pi = rng.normal(scale=300, size=len(models))
            verdicts.append(conditions(log_proposal(log_pi, near), p))
    return np.array(verdicts)


def transition(log_pi: Floats, log_q: Floats, temperature: float | Floats) -> Floats:
    """P: propose by Q, and accept with min(1, (π_j / π_i)^(1/T)). At T = 0 no fall is accepted.

    >>> transition(np.log([1, 2]), np.log(np.full((2, 2), 0.5)), 1.0).round(2).tolist()
    [[0.5, 0.5], [0.25, 0.75]]
    """
    fall = log_pi[:, None] - log_pi
    temperatures = np.asarray(temperature)[..., None, None]
    with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
        moves = np.exp(log_q - np.where(fall > 0, fall / temperatures, 0))
    refused = (np.exp(log_q) - moves).sum(axis=-1, keepdims=True)
    return np.asarray(moves + refused * np.eye(len(log_pi)))


def stationary(log_pi: Floats, near: Bools, temperature: float) -> Floats:
    """The stationary distribution of P at T > 0, which is proportional to Z_i · π_i^(1 + 1/T).

    >>> stationary(np.log([1, 2]), np.full((2, 2), True), 1.0).round(2).tolist()
    [0.2, 0.8]
    """
    log_z = logsumexp(np.where(near, log_pi, -np.inf), axis=1)
    return np.asarray(softmax(log_z + log_pi + (log_pi - log_pi.max()) / temperature))


def laws(log_pi: Floats, log_q: Floats, temperatures: Floats, start: int = 0) -> Floats:
    """The exact distribution after each step t, (steps, m): row `start` of P(T_1) ⋯ P(T_t).

    >>> laws(np.log([1, 2]), np.log(np.full((2, 2), 0.5)), np.zeros(2)).round(2).tolist()
    [[0.5, 0.5], [0.25, 0.75]]
    """
    law = np.eye(len(log_pi))[start]
    history = np.empty((len(temperatures), len(log_pi)))
    for first in range(0, len(temperatures), _STEPS_AT_ONCE):
        matrices = transition(log_pi, log_q, temperatures[first : first + _STEPS_AT_ONCE])
        for step, matrix in enumerate(matrices, first):
            law = law @ matrix
            history[step] = law
    return history


def depths(log_pi: Floats, near: Bools) -> Floats:
    """How far below its own log π each model's best path to a highest model must go.

    >>> path = np.abs(np.arange(3) - np.arange(3)[:, None]) <= 1
    >>> depths(np.array([2.0, 0.5, 3.0]), path).tolist()
    [1.5, 0.0, 0.0]
    """
    # The lowest point on the best path of at most 0, 1, 2, ... moves.
    lowest = np.where(log_pi == log_pi.max(), log_pi, -np.inf)
    for _ in log_pi:
        lowest = np.minimum(log_pi, np.where(near, lowest, -np.inf).max(axis=1))
    return np.asarray(log_pi - lowest)


def follow_runs(models: Bools, start: int, dropped: Ints, added: Ints, accepted: Bools) -> Ints:
    """Turn the annealer's record of its runs from `start` into rows of `models`.

    The last three arguments are (runs, steps): the predictors proposed, with -1 for none, and
    whether the proposal was accepted.

    Returns:
        (3, runs, steps): the model before each step, the model proposed, and the model after it.
    """
    bits = 2 ** np.arange(models.shape[1])
    codes = models @ bits
    bit = np.append(bits, 0)  # so that predictor -1 changes nothing
    proposed = bit[dropped] ^ bit[added]
    made = proposed * accepted
    after = codes[start] ^ np.bitwise_xor.accumulate(made, axis=1)
    before = after ^ made
    row_of = np.zeros(bits.sum() + 1, dtype=int)
    row_of[codes] = np.arange(len(models))
    return np.take(row_of, [before, before ^ proposed, after])


def count_moves(
    models: Bools, start: int, dropped: Ints, added: Ints, accepted: Bools
) -> tuple[Ints, Ints]:
    """Two (m, m) counts of the moves i → j in runs from `start`: those proposed, and those made.

    The arguments are those of `follow_runs`. A refusal counts as a move made from i to i.
    """
    before, *destinations = follow_runs(models, start, dropped, added, accepted)
    counts = np.zeros((2, len(models), len(models)), dtype=int)
    for count, destination in zip(counts, destinations, strict=True):
        np.add.at(count, (before, destination), 1)
    return counts[0], counts[1]


def agreement(counts: Ints, exact: Floats, near: Bools) -> Agreement:
    """Test counts of moves against their transition matrices. Both are (..., m, m).

    >>> fair = np.full((2, 2), 0.5)
    >>> agreement(np.array([[48, 52], [90, 10]]), fair, fair > 0).holds
    False
    """
    law = stats.binom(counts.sum(axis=-1, keepdims=True), exact.clip(max=1))
    tails = np.minimum(law.cdf(counts), law.sf(counts - 1))[..., near]
    least = float(tails.min())
    return Agreement(int(counts[..., ~near].sum()), least, min(1.0, 2 * tails.size * least))
