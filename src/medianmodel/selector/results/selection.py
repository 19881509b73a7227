"""The result of `select`: a choice that can print, draw and store itself."""

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from medianmodel.selector.design.matrix import DesignMatrix
from medianmodel.selector.results import remarks, summary
from medianmodel.selector.results.diagnostics import row_notes
from medianmodel.selector.results.fitted_model import weighed_model
from medianmodel.selector.results.model_choice import MODELS, Choice
from medianmodel.selector.results.named_problem import NamedProblem
from medianmodel.selector.search.core.parallel import Workers
from medianmodel.selector.search.posterior import Posterior
from medianmodel.selector.search.recommending import recommend

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Selection(Choice):
    """The posterior over models. Print it for a summary.

    Attributes:
        method: `"enumerate"` if the result is exact, and `"sample"` if it is an estimate.
        inclusion: Each predictor's posterior probability of being in the model.
        inclusion_error: Its Monte Carlo standard error, which is 0 after enumeration.
        recommended: The model to use when you need a single equation, as a `FittedModel`. It is the
            median probability model, unless that is not allowed or its risk exceeds the `spread`.
            Then it is the model of least risk among that one and the 100 most probable. Either
            way, it loses any near-copy of another member that adds nothing.
        spread: The mean risk of a model drawn from the posterior.
        coefficients: The model-averaged `mean` and `sd`, in the data's own units.
        sizes: The posterior probability of each model size, counting free predictors only.
        n: The number of rows used.
        response: The name of the response.
        columns: The names of each predictor's coefficients.
        column_sds: The standard deviation of the column behind each coefficient.
        baselines: The level from which each categorical predictor's coefficients are measured.
        centres: What is taken from each column before it enters an interaction or a power.
        weighted: Whether the rows have weights.
        prior: The prior on the coefficients, as text.
        model_prior: The prior on the models, as text.
        needs: For each predictor under heredity, the others that a model with it must hold.
        kept: The predictors that are in every model.
        max_size: The most free predictors in a model.
        max_columns: The most free columns in a model under the default limit, or else `None`.
        model_count: How many models are allowed.
        counted: False if heredity is too tangled to count, and `model_count` is a lower bound.
    """

    def plot(self, kind: str = "inclusion", ax: "Axes | None" = None) -> "Axes":
        """Draw `"signals"`, `"inclusion"`, `"models"`, `"sizes"`, `"coefficients"` or `"risk"`.

        Example:
            >>> import medianmodel as mm
            >>> fit = mm.select(mm.load("hald"), "y")
            >>> fit.plot("sizes").get_ylabel()
            'Posterior probability'
        """
        from medianmodel.selector.results.plots import draw

        return draw(self, kind, ax)

    def plot_coefficient(self, name: str, ax: "Axes | None" = None) -> "Axes":
        """Draw one coefficient's posterior, with its atom at 0 and its 95% limits.

        Example:
            >>> import medianmodel as mm
            >>> fit = mm.select(mm.load("hald"), "y")
            >>> fit.plot_coefficient("x2").get_xlabel()
            'Coefficient of x2'
        """
        from medianmodel.selector.results.plots import draw_coefficient

        return draw_coefficient(self, name, ax)

    def to_dict(self) -> dict[str, Any]:
        """The result as plain numbers, lists and dictionaries, which later versions can read.

        Example:
            >>> import medianmodel as mm
            >>> fit = mm.select(mm.load("hald"), "y")
            >>> fit.to_dict()["median"]["variables"]
            ['x1', 'x2']
        """
        sampled = self.method == "sample"
        signals = self.signals().replace(np.nan, None).to_dict("records")
        settings = ["response", "n", "method", "prior", "model_prior", "max_size", "weighted"]
        return {
            **{name: getattr(self, name) for name in settings},
            "max_columns": self.max_columns,
            "needs": {name: list(needed) for name, needed in self.needs.items()},
            "inclusion": self.inclusion.to_dict(),
            **({"inclusion_error": self.inclusion_error.to_dict()} if sampled else {}),
            **{name: getattr(self, name).to_dict() for name in MODELS},
            "spread": self.spread,
            "signals": [row | {"members": list(row["members"])} for row in signals],
            "coefficients": self.coefficients.to_dict("index"),
            "baselines": dict(self.baselines),
            "centres": dict(self.centres),
            "sizes": self.sizes.tolist(),
            "notes": self.notes,
        }

    def to_json(self) -> str:
        """`to_dict` as JSON, which is what `medianmodel select --json` prints."""
        return json.dumps(self.to_dict(), indent=2, allow_nan=False)

    def __repr__(self) -> str:
        return summary.as_text(self)

    def _repr_html_(self) -> str:
        return summary.as_html(self)


def make_selection(
    named: NamedProblem, found: Posterior, design: DesignMatrix, progress: bool
) -> Selection:
    """Give a finished search its names and units. `progress` is for passes asked for later."""
    recommendation = recommend(found)
    error = found.sample.error if found.sample else np.zeros(len(named.free))
    columns: dict[str, tuple[str, ...]] = dict.fromkeys(named.predictors, ())
    for column, owner in zip(named.columns, named.owner.tolist(), strict=True):
        columns[named.predictors[owner]] += (column,)
    return Selection(
        method="sample" if found.sample else "enumerate",
        inclusion=named.by_predictor(found.inclusion, 1.0, "inclusion"),
        inclusion_error=named.by_predictor(error, 0.0, "inclusion_error"),
        recommended=weighed_model(named, found, recommendation.model, found.is_proved),
        spread=float(named.risk_per_row(np.array(found.spread))),
        coefficients=named.coefficients(found.moments),
        sizes=pd.Series(found.sizes, name="probability").rename_axis("size"),
        n=named.n,
        response=named.response,
        columns=columns,
        column_sds=pd.Series(named.scales.column_lengths / (named.n - 1) ** 0.5, named.columns),
        baselines=named.baselines,
        centres=named.centres,
        weighted=named.weighted,
        prior=named.prior,
        model_prior=named.model_prior,
        needs=named.needs,
        kept=named.variables(()),
        max_size=named.problem.space.max_size,
        max_columns=named.max_columns,
        model_count=found.plan.model_count,
        counted=found.plan.counted,
        _named=named,
        _found=found,
        _workers=Workers(progress=progress),
        _recommendation=recommendation,
        remarks=(
            *named.notes,
            *row_notes(design, named.variables(recommendation.model), named.variables(())),
            *([remarks.IN_DOUBT] if found.in_doubt else []),
            *remarks.about_the_best(named, found.best),
            *remarks.about_the_median(named, found.median),
            *remarks.about_the_sample(named, found),
        ),
    )
