"""The posterior of the coefficients, in the data's units: a table, densities and draws."""

import numpy as np
import pandas as pd

from medianmodel.selector.results.named_problem import NamedProblem
from medianmodel.selector.search.averaging import mixture
from medianmodel.selector.search.averaging.terms import Terms, draw_terms
from medianmodel.selector.search.core.parallel import Workers
from medianmodel.selector.search.posterior import Posterior


class CoefficientPosterior:
    """Making one may take another pass over the models. Its methods are then quick."""

    def __init__(self, named: NamedProblem, found: Posterior, workers: Workers) -> None:
        self._named = named
        self._found = found
        self._mixture = mixture.for_coefficients(found, workers)
        self._terms = Terms(found.problem, self._mixture)
        self._inclusion = found.problem.by_term(1.0, found.inclusion)

    def table(self, level: float) -> pd.DataFrame:
        """See `Selection.coefficient_table`."""
        named = self._named
        moments = self._found.moments
        lower, upper, positive = np.transpose(
            [
                self._terms[term].summary(inclusion, (1 - level) / 2)
                for term, inclusion in enumerate(self._inclusion)
            ]
        )
        held = named.problem.by_term(1.0, mixture.held(self._found))
        held[held == 0] = np.nan
        if_in = moments._replace(first=moments.first / held, second=moments.second / held)
        table = named.coefficients(moments)
        by_predictor = named.by_predictor(self._found.inclusion, 1.0, "inclusion").to_numpy()
        table.insert(0, "inclusion", np.append(1.0, by_predictor[named.owner]))
        table["lower"] = named.in_units(lower)
        table["upper"] = named.in_units(upper)
        table[["mean_if_in", "sd_if_in"]] = named.coefficients(if_in)
        table["positive_if_in"] = 0.0
        table.iloc[named.term_places, -1] = positive
        return named.with_centres(table)

    def density(self, name: str) -> "pd.Series[float]":
        """See `Selection.coefficient_density`."""
        named = self._named
        place = named.coefficient_names.tolist().index(name)
        terms = np.flatnonzero(named.term_places == place)
        if not len(terms) or not (term := self._terms[terms[0]]).share > 0:
            return pd.Series(name="density", dtype=float).rename_axis(name)
        low, high, _ = term._replace(share=1.0).summary(1.0, 0.0005)
        x = np.linspace(low, high, 401)
        density = self._inclusion[terms[0]] * term.at(x)[1].clip(0) / named.units[place]
        values = x * named.units[place]
        return pd.Series(density, pd.Index(values, name=name), name="density")

    def draws(self, count: int, rng: np.random.Generator) -> pd.DataFrame:
        """See `Selection.draws`."""
        named = self._named
        scales = named.scales
        terms, sigma = draw_terms(self._found.problem, self._mixture, count, rng)
        table = pd.DataFrame(named.in_units(terms), columns=named.coefficient_names)
        table[named.unused_name("sigma")] = sigma * scales.response_length * scales.mean_weight**0.5
        return table
