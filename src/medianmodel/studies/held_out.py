"""Cross-validation: how well several methods predict rows that they have not seen."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from medianmodel.phrases import joined
from medianmodel.studies.estimates import CLEAR

LOSS = "Mean squared error"
ABOVE = "Above the average's"
ERROR = "Standard error"


def errors(
    table: pd.DataFrame, predict: Callable[..., Mapping[str, Any]], folds: int, seed: int
) -> pd.DataFrame:
    """Each row's `y` less each method's prediction of it from the other folds.

    `predict(train, test)` returns predictions by the method's name. `test` has no `y`.
    """
    fold = np.random.default_rng(seed).permutation(len(table)) % folds
    parts = []
    for held, test in table.groupby(fold):
        predictions = predict(table[fold != held], test.drop(columns="y"))
        parts.append(pd.DataFrame(predictions, test.index).rsub(test["y"], axis=0))
    return pd.concat(parts).loc[table.index]


def compare(errors: pd.DataFrame, reference: str) -> pd.DataFrame:
    """Each method's mean squared error, its excess over the reference's, and the excess's error."""
    loss = errors**2
    excess = loss.sub(loss[reference], axis=0).drop(columns=reference)
    scores = pd.DataFrame({LOSS: loss.mean(), ABOVE: excess.mean(), ERROR: excess.sem()})
    return scores.loc[errors.columns]


def verdict(scores: pd.DataFrame, reference: str) -> str:
    """Which methods differ from the reference by over `CLEAR` standard errors.

    The methods' names must read well in a sentence, as "the lasso" does.
    """
    others = scores.drop(index=reference)
    distance = others[ABOVE] / others[ERROR]
    groups = {
        "clearly beats": others.index[distance > CLEAR],
        "clearly loses to": others.index[distance < -CLEAR],
        "cannot be told apart from": others.index[~(distance.abs() > CLEAR)],
    }
    found = [f"{verb} {joined(some)}" for verb, some in groups.items() if len(some)]
    return f"Allowing {CLEAR} standard errors, {reference} {'. It '.join(found)}."
