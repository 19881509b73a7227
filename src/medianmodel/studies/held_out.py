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
    table: pd.DataFrame,
    predict: Callable[..., Mapping[str, Any]],
    folds: int,
    seed: int,
    **options: Any,
) -> pd.DataFrame:
    """Each row's `y` less each method's prediction of it from the other folds.

    `predict(train, test, **options)` returns predictions by the method's name. `test` has no `y`.
    """
    fold = np.random.default_rng(seed).permutation(len(table)) % folds
    parts = []
    for held in np.unique(fold):
        test = table[fold == held]
        predictions = predict(table[fold != held], test.drop(columns="y"), **options)
        parts.append(pd.DataFrame(predictions, test.index).rsub(test["y"], axis=0))
    return pd.concat(parts).loc[table.index]


def compare(errors: pd.DataFrame, reference: str) -> pd.DataFrame:
    """Each method's mean squared error, its excess over the reference's, and that one's error."""
    loss = errors**2
    excess = loss.sub(loss[reference], axis=0).drop(columns=reference)
    scores = pd.DataFrame({LOSS: loss.mean(), ABOVE: excess.mean(), ERROR: excess.sem()})
    return scores.loc[errors.columns]


def verdict(scores: pd.DataFrame, reference: str) -> str:
    """Which method won, and which differ from the reference by over `CLEAR` standard errors."""
    others = scores.drop(index=reference)
    distance = others[ABOVE] / others[ERROR]
    groups = {
        "clearly beats": others.index[distance > CLEAR],
        "clearly loses to": others.index[distance < -CLEAR],
        "is not clearly different from": others.index[~(distance.abs() > CLEAR)],
    }
    found = [f"{verb} {joined(map(_in_prose, some))}" for verb, some in groups.items() if len(some)]
    return (
        f"The least error belongs to {_in_prose(str(scores[LOSS].idxmin()))}. Allowing {CLEAR} "
        f"standard errors, {_in_prose(reference)} {'. It '.join(found)}."
    )


def _in_prose(method: str) -> str:
    """A row's label as it reads in a sentence."""
    irregular = {
        "Least squares": "least squares",
        "Optimal": "the optimal model",
        "Recommended": "the recommended model",
    }
    return irregular.get(method, f"the {method if method.isupper() else method.lower()}")
