"""Between names and arrays: a problem, with all that gives its answers names and units."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from medianmodel.arrays import Floats, Ints
from medianmodel.notes import Note
from medianmodel.selector.design.design import named_columns
from medianmodel.selector.design.encoding import Encoder
from medianmodel.selector.design.standardising import Scales
from medianmodel.selector.search.core.fits import Moments
from medianmodel.selector.search.core.kept import Kept
from medianmodel.selector.search.core.models import Model
from medianmodel.selector.search.core.problem import Problem

_MOMENTS = pd.Index(["mean", "sd"])


@dataclass(frozen=True, eq=False)
class NamedProblem:
    """A result's *coefficients* are the intercept and then the design's `columns`."""

    problem: Problem
    kept: Kept
    response: str
    predictors: tuple[str, ...]
    free: tuple[str, ...]
    """The problem's predictors."""
    columns: tuple[str, ...]
    owner: Ints
    """The place in `predictors` of each column's predictor."""
    order: Ints
    """The places in `columns` of the kept columns, and then of the problem's."""
    used: Ints
    """The places of `columns` among the encoder's, of which the kept ones may absorb some."""
    scales: Scales
    left_by_kept: float
    """1 - R², for the kept columns alone."""
    encoder: Encoder
    prior: str
    model_prior: str
    max_columns: int | None
    needs: dict[str, tuple[str, ...]]
    weighted: bool
    baselines: dict[str, str]
    centres: dict[str, float]
    notes: tuple[Note, ...]

    @property
    def n(self) -> int:
        return self.problem.evidence.n

    @cached_property
    def coefficient_names(self) -> "pd.Index[str]":
        return pd.Index([self.unused_name("intercept"), *self.columns])

    @cached_property
    def units(self) -> Floats:
        """What each coefficient of the standardised data is multiplied by."""
        lengths = np.append(1.0, self.scales.column_lengths)
        return np.asarray(self.scales.response_length / lengths)

    @cached_property
    def term_places(self) -> Ints:
        """The place among the coefficients of each of the problem's terms."""
        kept = self.kept
        columns = np.append(self.order[kept.independent], self.order[kept.width :])
        return np.append(0, 1 + columns)

    def unused_name(self, name: str) -> str:
        """The name, in as many brackets as it takes to differ from every column's."""
        while name in self.columns:
            name = f"({name})"
        return name

    def columns_in(self, model: Model) -> Ints:
        """The places in `columns` of a model's own and the kept ones, in order."""
        width = self.kept.width
        return np.sort(
            self.order[np.append(np.arange(width), width + self.problem.columns_of(model))]
        )

    def variables(self, model: Model) -> tuple[str, ...]:
        """The names of a model's predictors, the kept ones included."""
        return tuple(self.predictors[j] for j in sorted([*self._kept, *self._free[list(model)]]))

    @cached_property
    def _free(self) -> Ints:
        return np.unique(self.owner[self.order[self.kept.width :]])

    @cached_property
    def _kept(self) -> list[int]:
        return sorted(set(self.owner[self.order[: self.kept.width]].tolist()))

    def names_of(self, variables: Any) -> set[str]:
        """The predictors that a user has named, in our spelling."""
        return named_columns("variables", variables, list(self.predictors))

    def model_of(self, variables: Any) -> Model:
        """The model with these predictors and the kept ones."""
        chosen = self.names_of(variables)
        return tuple(j for j, name in enumerate(self.free) if name in chosen)

    def by_predictor(self, values: Floats, if_kept: float, name: str) -> "pd.Series[float]":
        """Values for the free predictors, as a Series over all of them."""
        for_all = np.full(len(self.predictors), if_kept)
        for_all[self._free] = values
        return pd.Series(for_all, self._predictor_index, name=name)

    @cached_property
    def _predictor_index(self) -> "pd.Index[str]":
        return pd.Index(self.predictors)

    def standardised(self, new: Any) -> Floats:
        """New rows in the standardised columns, the kept ones first."""
        centred = self.encoder.matrix(new)[:, self.used] - self.scales.column_means
        return np.asarray((centred / self.scales.column_lengths)[:, self.order])

    def in_units(self, terms: Floats) -> Floats:
        """Values of the terms, along the last axis, as values of the coefficients."""
        values = np.zeros((*terms.shape[:-1], len(self.units)))
        values[..., self.term_places] = terms
        return values * self.units

    def means(self, moments: Moments) -> Floats:
        """Of the terms."""
        return moments.first + self.problem.by_term(self.problem.carried.base, 0.0)

    def variances(self, moments: Moments) -> Floats:
        """Of the terms. A carried one also has the noise of its value in the smallest model."""
        kept_noise = moments.noise * self.problem.by_term(self.problem.carried.variance, 0.0)
        return np.asarray((moments.second - moments.first**2).clip(0) + kept_noise)

    def coefficients(self, moments: Moments, model: Model | None = None) -> pd.DataFrame:
        """The `mean` and `sd` of every coefficient, or of those in one model."""
        deviations = self.in_units(np.sqrt(self.variances(moments)))
        values = np.column_stack([self.in_units(self.means(moments)), deviations])
        if model is None:
            return pd.DataFrame(values, self.coefficient_names, _MOMENTS.copy())
        rows = np.append(0, 1 + self.columns_in(model))
        return pd.DataFrame(values[rows], self.coefficient_names.take(rows), _MOMENTS.copy())

    def with_centres(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table of coefficients, with a last column if interactions are of centred columns."""
        return table.assign(centre=table.index.map(self.centres)) if self.centres else table

    def slopes(self, moments: Moments) -> Floats:
        """The posterior means for the columns of `standardised`."""
        means = np.zeros(len(self.units))
        means[self.term_places] = self.means(moments)
        return means[1 + self.order]

    def risk_per_row(self, risk: Floats) -> Floats:
        """Risks as mean squared distances over the rows."""
        return np.asarray(risk * self.scales.response_length**2 / self.n)
