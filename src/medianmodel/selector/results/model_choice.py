"""The posterior over models in the user's names and units, and the questions that it answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd

from medianmodel import checks
from medianmodel.checks import InputError
from medianmodel.notes import Note
from medianmodel.phrases import listed, require_known
from medianmodel.selector.results import remarks
from medianmodel.selector.results.coefficient_posterior import CoefficientPosterior
from medianmodel.selector.results.findings import Findings, make_findings
from medianmodel.selector.results.fitted_model import (
    FittedModel,
    Prediction,
    every_model,
    model_table,
    predict,
    weighed_model,
)
from medianmodel.selector.results.named_problem import NamedProblem
from medianmodel.selector.search import posterior
from medianmodel.selector.search.averaging import mixture
from medianmodel.selector.search.averaging.mixture import Mixture
from medianmodel.selector.search.choosing import descend_in_risk, least_risk
from medianmodel.selector.search.core.leaders import LEADERS
from medianmodel.selector.search.core.models import Event, Model
from medianmodel.selector.search.core.parallel import Workers, single_blas_thread
from medianmodel.selector.search.posterior import Posterior
from medianmodel.selector.search.recommending import Recommendation
from medianmodel.selector.search.sampled_posterior import contradicts
from medianmodel.selector.search.signals import LEVEL, Signal
from medianmodel.selector.tables.limits import MAX_CELLS

MOST_LISTED = 2**16
"""A table of more models takes seconds to make, and nobody reads it."""

MODELS = ("recommended", "median", "highest", "optimal")

SIGNAL_COLUMNS = {"lead": str, "members": object} | dict.fromkeys(
    ["probability", "least_correlation", "effect", "lower", "upper"], float
)
"""The fields of a `Finding` that `signals` gives, with their types."""


@dataclass(frozen=True, eq=False, repr=False)
class Choice:
    """All of a `Selection` but its ways of showing itself, which are built on this."""

    method: str
    inclusion: "pd.Series[float]"
    inclusion_error: "pd.Series[float]"
    recommended: FittedModel
    spread: float
    coefficients: pd.DataFrame
    sizes: "pd.Series[float]"
    n: int
    response: str
    columns: dict[str, tuple[str, ...]]
    column_sds: "pd.Series[float]"
    baselines: dict[str, str]
    centres: dict[str, float]
    weighted: bool
    prior: str
    model_prior: str
    needs: dict[str, tuple[str, ...]]
    kept: tuple[str, ...]
    max_size: int
    max_columns: int | None
    model_count: int
    counted: bool
    _named: NamedProblem
    _found: Posterior
    _workers: Workers
    _recommendation: Recommendation
    remarks: tuple[Note, ...]

    @cached_property
    def median(self) -> FittedModel:
        """The median probability model (MPM): the predictors with inclusion of at least 1/2."""
        return self._fitted(self._found.median, self._found.is_proved)

    @cached_property
    def highest(self) -> FittedModel:
        """The highest posterior model (HPM), which is the most probable one."""
        found = self._found
        proved = found.highest_proved and not found.in_doubt
        return self._fitted(found.best[0], proved)

    @cached_property
    @single_blas_thread
    def optimal(self) -> FittedModel:
        """The model of least risk, or after sampling the best found. It is not a finding."""
        found = self._found
        model = found.optimal
        if model is None:
            starts = [least_risk(found.problem, found.best), found.median]
            starts.append(self._recommendation.model)
            model = descend_in_risk(found.problem, starts, found.inclusion)
        return self._fitted(model, found.is_proved)

    def _fitted(self, model: Model, proved: bool) -> FittedModel:
        if model == self._recommendation.model:  # often so, and that one is fitted already
            return replace(self.recommended, proved=proved)
        return weighed_model(self._named, self._found, model, proved)

    def signals(self, level: float = LEVEL) -> pd.DataFrame:
        """The findings: credible sets of predictors, each of which almost surely holds an effect.

        A signal is one free predictor whose inclusion probability reaches the `level`, or a set of
        correlated ones that the data cannot tell apart. Every two members have a correlation of at
        least 0.5 in size. Among the models that hold at most one member, those that hold exactly
        one must have at least the `level` of the probability. Exact copies apart, a signal has no
        member to spare, and no two signals overlap.

        Returns:
            A row for each, with its `lead`, which is its likeliest member; its `members`, the
            likeliest first; the `probability` that at least one is in the model; the
            `least_correlation` between two members; and the lead's `effect`, with its 95% limits
            `lower` and `upper`. The effect is the lead's coefficient in the recommended model, once
            the lead has replaced the other members. It is NaN if the lead has several columns, or
            if other predictors of that model reproduce it.

        Example:
            >>> import medianmodel as mm
            >>> mm.select(mm.load("hald"), "y").signals().members.tolist()
            [('x1',), ('x2', 'x4')]
        """
        checks.number("level", level, 0, 1, strict=True)
        if level == LEVEL:
            findings = self.findings
        else:
            signals = posterior.signals(self._found, level, self._workers)
            findings = make_findings(self._named, self._found, signals, self._recommendation)
        columns = {
            name: pd.Series([getattr(finding, name) for finding in findings.signals], dtype=kind)
            for name, kind in SIGNAL_COLUMNS.items()
        }
        return pd.DataFrame(columns)

    @cached_property
    @single_blas_thread
    def findings(self) -> Findings:
        """The signals in words, for the summary and the report.

        :meta private:
        """
        return make_findings(self._named, self._found, self._signals, self._recommendation)

    def compare(self) -> pd.DataFrame:
        """The recommended, median, highest and optimal models, side by side.

        Returns:
            A column for each model. The rows are its `size`, which counts the free predictors; its
            `probability`, `log_bayes_factor`, `r_squared` and `risk`; and then the posterior mean
            of each coefficient that any of the four holds, which is NaN in the others.

        Example:
            >>> import medianmodel as mm
            >>> mm.select(mm.load("hald"), "y").compare().loc[["size", "risk", "x4"]].round(2)
                  recommended  median  highest  optimal
            size         2.00    2.00     2.00     3.00
            risk         0.46    0.46     0.46     0.04
            x4            NaN     NaN      NaN    -0.23
        """
        models = {label: getattr(self, label) for label in MODELS}
        measures = ["probability", "log_bayes_factor", "r_squared", "risk"]
        worth = {
            label: [len(model.variables) - len(self.kept), *attrgetter(*measures)(model)]
            for label, model in models.items()
        }
        rows = [self._named.unused_name(name) for name in ["size", *measures]]
        means = {label: model.coefficients["mean"] for label, model in models.items()}
        coefficients = pd.DataFrame(means, self.coefficients.index).dropna(how="all")
        return pd.concat([pd.DataFrame(worth, rows), coefficients])

    @cached_property
    def missed_groups(self) -> dict[tuple[str, ...], float]:
        """The signals that have no member in the MPM, each with its probability."""
        median = set(self._found.median)
        return {
            tuple(self._named.free[j] for j in sorted(signal.members)): signal.probability
            for signal in self._signals
            if median.isdisjoint(signal.members)
        }

    @cached_property
    def reason(self) -> str:
        """Why the rule recommends the model that it does, in terms of risk and the spread."""
        risks = (self.median.risk or 0.0, self.recommended.risk or 0.0)
        return remarks.reason(self._found, self._recommendation, *risks, self.spread)

    @property
    def may_have_missed(self) -> bool:
        """Whether a far better model could be hiding, whatever the stated errors say.

        That is so with more columns than rows, unless the HPM is proved.
        """
        return self.method == "sample" and len(self.column_sds) > self.n and not self.highest.proved

    @property
    def notes(self) -> list[str]:
        """What you should know about this result, as sentences."""
        return list(map(str, self.remarks))

    @cached_property
    def prior_inclusion(self) -> "pd.Series[float]":
        """Each predictor's prior probability of being in, among the models that are allowed."""
        prior = posterior.prior_inclusion(self._found, self._workers)
        return self._named.by_predictor(prior, 1.0, "prior_inclusion")

    @cached_property
    def inclusion_bayes_factor(self) -> "pd.Series[float]":
        """Each predictor's posterior odds of being in, over its prior odds.

        Both are among the models that hold all that it needs, and nothing that needs it. It is NaN
        where the prior leaves no choice, as for a kept predictor, or no such model was drawn. After
        sampling it is rough for a probability within 0.001 of 0 or 1, and may be infinite.
        """
        factors = posterior.inclusion_bayes_factors(self._found, self._workers)
        return self._named.by_predictor(factors, np.nan, "inclusion_bayes_factor")

    def top(self, count: int = 10) -> pd.DataFrame:
        """The most probable models. The best 100 are held, and more where `all_models` works.

        Returns:
            Their `variables`, `size`, `probability`, `log_bayes_factor` and `risk`, and in
            `left_out` the probability of all the models below each.

        Example:
            >>> import medianmodel as mm
            >>> fit = mm.select(mm.load("hald"), "y")
            >>> fit.top(2).variables.tolist()
            [('x1', 'x2'), ('x1', 'x4')]
        """
        checks.whole("count", count, 1)
        if count > len(self._found.best) and self.model_count <= MOST_LISTED:
            return self.all_models().head(count)
        checks.whole("count", count, 1, LEADERS)
        return model_table(self._named, self._found, self._found.best[:count])

    def all_models(self) -> pd.DataFrame:
        """The table of `top` for every allowed model, if there are at most 65,536.

        Example:
            >>> import medianmodel as mm
            >>> fit = mm.select(mm.load("hald"), "y")
            >>> len(fit.all_models())
            16
        """
        if self.model_count > MOST_LISTED or not self.counted:
            raise InputError(f"there are over {MOST_LISTED:,} models, too many to list: use top()")
        return model_table(self._named, self._found, every_model(self._found))

    def model(self, variables: Sequence[str]) -> FittedModel:
        """The model with these predictors and the kept ones.

        Raises:
            InputError: If the model is so probable that it shows a sample to be wrong.

        Example:
            >>> import medianmodel as mm
            >>> fit = mm.select(mm.load("hald"), "y")
            >>> round(fit.model(["x1", "x4"]).r_squared, 3)
            0.972
        """
        model = self._named.model_of(variables)
        found = self._found
        if found.sample and model not in found.best and contradicts(found, [model])[0]:
            missed = listed(self._named.variables(model))
            raise InputError(
                f"the sample is wrong: it missed the model of {missed}, which is far more probable "
                "than it says. Give those predictors to select as start"
            )
        return weighed_model(self._named, found, model, proved=False)

    def joint_inclusion(self, variables: Sequence[str], how: str = "any") -> float:
        """The posterior probability that `"any"` of these predictors is in the model, or `"all"`.

        The R package BayesVarSel uses the term for `"all"`.

        Example:
            >>> import medianmodel as mm
            >>> fit = mm.select(mm.load("hald"), "y")
            >>> round(fit.joint_inclusion(["x2", "x4"]), 3)
            1.0
        """
        checks.choice("how", how, ["any", "all"])
        chosen = self._named.names_of(variables)
        group = self._named.model_of(chosen)
        if how == "any" and chosen.intersection(self.kept):
            return 1.0
        if how == "all" and not group:
            return 1.0
        if how == "all" and len(group) > 1:
            return float(posterior.probabilities(self._found, [Event(group)], self._workers)[0])
        if len(group) == 1:
            return float(self._found.inclusion[group[0]])
        return max(1 - posterior.none_of(self._found, group, self._workers), 0.0)

    def coefficient_table(self, level: float = 0.95) -> pd.DataFrame:
        """The coefficients as a paper would report them, averaged over the models.

        A coefficient's posterior has an atom at 0, for the models without it. The limits are
        quantiles of the whole posterior, so either can be exactly 0.

        Returns:
            For each coefficient, its predictor's `inclusion` probability; its `mean`, `sd`, and
            equal-tailed limits `lower` and `upper`; and given that it is in, `mean_if_in`,
            `sd_if_in` and the probability of a positive sign, `positive_if_in`. Where there
            are `centres`, a column `centre` gives them.

        Example:
            >>> import medianmodel as mm
            >>> table = mm.select(mm.load("diabetes"), "y").coefficient_table()
            >>> table.loc["bmi", ["lower", "upper"]].round(1).tolist()
            [4.3, 7.1]
        """
        checks.number("level", level, 0, 1, strict=True)
        return self._coefficient_posterior.table(level)

    def coefficient_density(self, name: str) -> "pd.Series[float]":
        """One coefficient's posterior, less its atom at 0.

        Returns:
            The density, indexed by the coefficient's value. Its area is the probability that the
            coefficient is not 0.

        Example:
            >>> import medianmodel as mm
            >>> fit = mm.select(mm.load("hald"), "y")
            >>> print(f"{fit.coefficient_density('x1').idxmax():.1f}")
            1.5
        """
        require_known("name", [name], self.coefficients.index)
        return self._coefficient_posterior.density(name)

    def draws(self, count: int = 4000, seed: int = 0) -> pd.DataFrame:
        """Independent draws from the posterior.

        Returns:
            A row for each draw, with the coefficients, which are 0 where absent, and `sigma`, the
            noise's standard deviation in a row of weight 1.

        Example:
            >>> import medianmodel as mm
            >>> list(mm.select(mm.load("hald"), "y").draws(100))
            ['intercept', 'x1', 'x2', 'x3', 'x4', 'sigma']
        """
        checks.whole("count", count, 1, MAX_CELLS // len(self.coefficients))
        checks.whole("seed", seed)
        return self._coefficient_posterior.draws(count, np.random.default_rng(seed))

    def predict(
        self,
        new: Any,
        using: str = "average",
        interval: float | None = None,
        *,
        of: str = "observation",
        weights: Any = None,
    ) -> Prediction:
        """Predict the response for the rows of a DataFrame, a dict or an array.

        Args:
            new: The new rows. Only the predictors' columns are needed.
            using: `"average"`, `"recommended"`, `"median"`, `"highest"` or `"optimal"`.
            interval: The probability, such as 0.95, of an interval.
            of: Whether that is for a new `"observation"`, or for its `"mean"`.
            weights: The new observations' weights, or their column's name. The default is 1.

        Returns:
            A Series, or with `interval` a DataFrame of `mean`, `lower` and `upper`.

        Example:
            >>> import medianmodel as mm
            >>> fit = mm.select(mm.load("hald"), "y")
            >>> fit.predict({"x1": 7, "x2": 40, "x3": 10, "x4": 40}).round().tolist()
            [89.0]
        """
        checks.choice("using", using, ["average", *MODELS])
        if using != "average":
            return getattr(self, using).predict(new, interval, of=of, weights=weights)
        slopes = self._named.slopes(self._found.moments)
        return predict(self._named, slopes, lambda: self._mixture, new, interval, of, weights)

    @cached_property
    @single_blas_thread
    def _signals(self) -> list[Signal]:
        return posterior.signals(self._found, LEVEL, self._workers)

    @cached_property
    def _mixture(self) -> Mixture:
        return mixture.for_predictions(self._found, self._workers)

    @cached_property
    def _coefficient_posterior(self) -> CoefficientPosterior:
        return CoefficientPosterior(self._named, self._found, self._workers)
