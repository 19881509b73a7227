"""Fair races between searches for the HPM: from equal starts, with work counted in models scored.

A *trace* is that of `highest_model`, and a *target* is the log posterior of the proved HPM.
"""

from collections.abc import Callable, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
import pandas as pd

from medianmodel.arrays import Bools, Floats
from medianmodel.studies.estimates import Estimate

_SAME_MODEL = 1e-6
"""Two searches may round one model's log posterior differently, by far less than this."""


class Design(NamedTuple):
    """Predictors with correlation `rho` inside each `group` of columns, and none between groups."""

    slopes: Floats
    rho: float
    group: int
    noise: float
    rows: int = 100

    def draw(self, rng: np.random.Generator) -> pd.DataFrame:
        """A table of the predictors x1, x2, ... and the response y."""
        p = len(self.slopes)
        shared = rng.normal(size=(self.rows, p // self.group)).repeat(self.group, axis=1)
        x = np.sqrt(self.rho) * shared + np.sqrt(1 - self.rho) * rng.normal(size=shared.shape)
        y = x @ self.slopes + self.noise * rng.normal(size=self.rows)
        return pd.DataFrame(x, columns=[f"x{j + 1}" for j in range(p)]).assign(y=y)


class Runs(NamedTuple):
    """For each run, whether it `won`, and the work `spent` until it did or else until it ended."""

    won: Bools
    spent: Floats

    @property
    def work_per_success(self) -> float:
        """The mean work until the first success, restarting after each failure. NaN if none won."""
        return float(self.spent.sum() / self.won.sum()) if self.won.any() else np.nan

    def success_within(self, budgets: Floats, rng: np.random.Generator) -> Floats:
        """The chance of a success within each budget, from a long chain of resampled runs."""
        # So long a chain adds far less error than the recorded runs have.
        chain = rng.integers(len(self.won), size=100_000)
        at_successes = self.spent[chain].cumsum()[self.won[chain]]
        waits = np.sort(np.diff(at_successes, prepend=0))
        return np.asarray(np.searchsorted(waits, budgets, "right") / max(len(waits), 1))


def starts(names: Sequence[str], runs: int, rng: np.random.Generator) -> list[list[str]]:
    """The null model and a random one in turn. That holds half of the predictors, or at most 30.

    >>> [len(start) for start in starts(list("abcdef"), 4, np.random.default_rng(0))]
    [0, 3, 0, 3]
    """
    size = min(len(names) // 2, 30)  # A wide table has too few rows to fit half of its columns.
    return [rng.choice(names, size * (run % 2), replace=False).tolist() for run in range(runs)]


def judge(trace: pd.DataFrame, target: float) -> Runs:
    """A run wins at the step that first scores the target.

    >>> trace = pd.DataFrame({"restart": 1, "best": [1.0, 5.0, 5.0], "scored": [10, 20, 40]})
    >>> judge(trace, 5.0).work_per_success
    30.0
    """
    arrived = trace["best"] > target - _SAME_MODEL
    already_there = arrived.groupby(trace["restart"]).shift(fill_value=False)
    spent = trace["scored"].mask(already_there, 0).groupby(trace["restart"]).sum()
    return Runs(arrived.groupby(trace["restart"]).any().to_numpy(), spent.to_numpy(float))


def log_work_ratio(first: Runs, second: Runs) -> Estimate | None:
    """Compare the work per success of two searches, whose runs had the same starts.

    Returns:
        The log of the first's over the second's, with the delta method's standard error. `None` if
        either won fewer than five runs, which is too few for that method.
    """
    if min(first.won.sum(), second.won.sum()) < 5:
        return None
    influence = _influence(first) - _influence(second)
    error = influence.std(ddof=1) / np.sqrt(len(influence))
    return Estimate(float(np.log(first.work_per_success / second.work_per_success)), float(error))


def _influence(runs: Runs) -> Floats:
    """How far each run moves the log of the work per success."""
    return np.asarray(runs.spent / runs.spent.mean() - runs.won / runs.won.mean())


def finds_within(budget: float, batch: Callable[[int], pd.DataFrame], target: float) -> bool:
    """Whether restarts score the target within `budget`. `batch(i)` is the trace of more runs."""
    numbers = count()
    while budget > 0:
        for won, spent in zip(*judge(batch(next(numbers)), target), strict=True):
            budget -= spent
            if won:
                return bool(budget >= 0)
    return False
