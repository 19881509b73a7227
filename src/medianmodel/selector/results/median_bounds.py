"""The result of `median_model`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from medianmodel import rules
from medianmodel.notes import Note, names, note
from medianmodel.selector.results import remarks
from medianmodel.selector.results.fitted_model import FittedModel, make_fitted
from medianmodel.selector.results.named_problem import NamedProblem
from medianmodel.selector.search.bounded.inclusion import Bounds


@dataclass(frozen=True, eq=False, repr=False)
class MedianModel(FittedModel):
    """The median probability model, with guaranteed limits for the inclusion probabilities.

    It is `proved` when no interval holds 1/2. Otherwise each undecided predictor is placed by the
    models that were scored. Its `probability` and `risk` are unknown, so `None`.

    Attributes:
        inclusion: For each predictor, the `lower` and `upper` limits of its inclusion probability.
        width: That of the widest interval.
        undecided: The predictors whose interval holds 1/2.
        nodes: How many nodes of the tree were searched.
        notes: What you should know about this result, as sentences.
    """

    inclusion: pd.DataFrame
    width: float
    undecided: tuple[str, ...]
    nodes: int
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        """The model and the limits as plain numbers, lists and dictionaries."""
        return super().to_dict() | {
            "inclusion": self.inclusion.to_dict("index"),
            "width": self.width,
            "undecided": list(self.undecided),
            "nodes": self.nodes,
            "notes": self.notes,
        }


def make_median(named: NamedProblem, bounds: Bounds) -> MedianModel:
    """The model that the bounds point to."""
    model = tuple(np.flatnonzero(rules.median(bounds.guess)).tolist())
    undecided = tuple(named.free[j] for j in bounds.undecided)
    limits = {
        "lower": named.by_predictor(bounds.lower, 1.0, "lower"),
        "upper": named.by_predictor(bounds.upper, 1.0, "upper"),
    }
    told = [
        *named.notes,
        *remarks.about_the_best(named, [bounds.highest]),
        *remarks.about_the_median(named, model),
        *_about_the_bounds(bounds, undecided),
    ]
    return MedianModel(
        **vars(make_fitted(named, model, proved=not undecided)),
        inclusion=pd.DataFrame(limits),
        width=bounds.width,
        undecided=undecided,
        nodes=bounds.nodes,
        notes=list(map(str, told)),
    )


def _about_the_bounds(bounds: Bounds, undecided: tuple[str, ...]) -> list[Note]:
    told = []
    if bounds.ending == "budget":
        told.append(
            note(
                f"The budget ran out at a width of {bounds.width:.3g}. The limits still hold. "
                "Raise the budget to narrow them, or use select for estimates."
            )
        )
    elif bounds.ending == "doubt":
        return [remarks.IN_DOUBT]
    elif bounds.ending == "rounding":
        told.append(note(f"Rounding error allows no width below about {bounds.width:.1g}."))
    if undecided:
        remedy = ""
        if bounds.ending == "met":
            remedy = " With tolerance=None the search goes on until it is."
        cause = "This model is not proved to be the MPM, because 1/2 lies within the limits for "
        told.append(note(cause, names(undecided), f".{remedy}"))
    return told
