"""The result of `highest_model`."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from medianmodel.arrays import Floats
from medianmodel.notes import note
from medianmodel.selector.results import remarks
from medianmodel.selector.results.fitted_model import FittedModel, make_fitted
from medianmodel.selector.results.named_problem import NamedProblem
from medianmodel.selector.search.bounded.proof import Proof
from medianmodel.selector.search.choosing import tie_margin
from medianmodel.selector.search.core.models import Model

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class HighestModel(FittedModel):
    """The best model that a search scored. Its `probability` and `risk` are unknown, so `None`.

    Attributes:
        method: The search that found it.
        gap: After `"bound"`, how much higher another model's log posterior could be, else `None`.
        nodes: After `"bound"`, how many nodes of the tree were searched, else `None`.
        trace: The annealer's `restart`, `step` and `temperature`; the predictors that it proposed
            to `drop` and to `add`, if any, and whether it `accepted`; then its `size` and
            `log_posterior`, the run's `best` so far, and how many models the step `scored`.
        notes: What you should know about this result, as sentences.
    """

    method: str
    gap: float | None
    nodes: int | None
    trace: pd.DataFrame
    notes: list[str]

    def plot_trace(self, ax: "Axes | None" = None) -> "Axes":
        """Draw each run's log posterior against the step."""
        from medianmodel.selector.results.plots import draw_trace

        return draw_trace(self.trace, self.log_posterior, ax)


def make_highest(
    named: NamedProblem, equals: list[Model], method: str, trace: pd.DataFrame, proof: Proof | None
) -> HighestModel:
    """The first of the models that tie for the best score found."""
    fitted = make_fitted(named, equals[0], proved=False)
    told = [*named.notes, *remarks.about_the_best(named, equals)]
    gap = None if proof is None else proof.gap(fitted.log_posterior)
    proved = gap is not None and gap <= tie_margin(named.problem)
    if proof and proof.in_doubt:
        told.append(remarks.IN_DOUBT)
    elif proof and not proved:
        told.append(
            note(
                f"The budget of {proof.nodes:,} nodes is spent, and this model is not proved: "
                f"another could be higher by up to {gap:.3g} in log posterior."
            )
        )
    return HighestModel(
        **vars(replace(fitted, proved=proved)),
        method=method,
        gap=gap,
        nodes=None if proof is None else proof.nodes,
        trace=trace,
        notes=list(map(str, told)),
    )


def trace_table(named: NamedProblem, trace: NDArray[Any], temperatures: Floats) -> pd.DataFrame:
    """The annealer's records, a row for each run and step."""
    restart, step = np.indices(trace.shape).reshape(2, -1)
    records = trace.ravel()
    predictors = pd.Index(named.free)
    columns = {
        "restart": restart + 1,
        "step": step + 1,
        "temperature": temperatures[step],
        "drop": pd.Categorical.from_codes(records["dropped"], predictors),
        "add": pd.Categorical.from_codes(records["added"], predictors),
        "accepted": records["accepted"],
        "size": records["size"],
        "log_posterior": records["score"],
        "best": records["best"],
        "scored": records["scored"],
    }
    return pd.DataFrame(columns)
