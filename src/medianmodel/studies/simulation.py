"""The simulation of Appendix 3, which gives Tables S.5 and S.6, and its variations.

The shapes below have p predictors and m = 2**p models. The supplement has p = 5.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import softmax

from medianmodel import checks, rules
from medianmodel.arrays import Floats, Ints
from medianmodel.phrases import quoted
from medianmodel.priors.models import BetaBinomial, ModelPrior
from medianmodel.studies import subset_fits
from medianmodel.studies.outcomes import COLUMNS, RECIPES, contest, outcome
from medianmodel.studies.settings import SUPPLEMENT, Study, correlation_matrix

# The supplement's settings.
P = SUPPLEMENT.predictors
MODELS = SUPPLEMENT.models
SIZES = SUPPLEMENT.sizes
SCENARIOS = SUPPLEMENT.scenarios
CORRELATIONS = (0.0, 0.5, 0.9, 0.99)
SAMPLE_SIZES = (10, 50, 100)

TABLES = ("s5", "s6")

ANALYSES = tuple(product(TABLES, RECIPES))
"""Each data set is analysed four times: for each table, under each recipe."""

Rival = Callable[[Floats, Floats], ArrayLike]
"""A rule that takes X (n, p) and y (n,), and gives True or False (or 1 or 0) for each predictor."""


class Row(NamedTuple):
    """One row of a table: the true coefficients' name, the correlation and the sample size."""

    scenario: str
    rho: float
    n: int

    def generator(self, seed: int) -> np.random.Generator:
        """The row's own random stream, which no other row and no order of work can change."""
        rho_bits = np.float64(self.rho + 0.0).view(np.uint64)  # adding 0.0 turns -0.0 into 0.0
        key = [*SCENARIOS, "chosen"].index(self.scenario), self.n, int(rho_bits)
        return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))


def draw(row: Row, count: int, rng: np.random.Generator, study: Study = SUPPLEMENT) -> Floats:
    """Draw `count` data sets for one row.

    Returns:
        An array (count, p + 1, n): the standardised predictors, and then y = Xβ + noise.

    >>> draw(Row("sparse", 0.5, 10), 3, np.random.default_rng(0)).shape
    (3, 6, 10)
    """
    p = study.predictors
    data = rng.standard_normal((count, p + 1, row.n))
    x = np.linalg.cholesky(correlation_matrix(study.pattern, row.rho, p)) @ data[:, :p]
    x -= x.mean(axis=-1, keepdims=True)
    np.divide(x, np.sqrt(np.vecdot(x, x) / row.n)[..., None], out=data[:, :p])
    data[:, p] *= study.noise
    data[:, p] += np.array(study.scenarios[row.scenario]) @ data[:, :p]
    return data


def fit_all(data: Floats) -> tuple[Floats, Floats]:
    """Fit every model to data sets (count, p + 1, n), however little noise they have.

    Returns:
        The least-squares fits in p coordinates, (count, m, p), and y'y, (count,).

    >>> fits, total = fit_all(np.array([[[1.0, 0.0], [3.0, 4.0]]]))
    >>> fits.tolist(), total.tolist()
    ([[[0.0], [3.0]]], [25.0])
    """
    products = data @ data.mT
    fits = subset_fits.from_products(products[:, :-1, :-1], products[:, :-1, -1])
    return fits, products[:, -1, -1]


def posterior(
    fits: Floats, total: Floats, n: int, table: str, recipe: str, study: Study = SUPPLEMENT
) -> Floats:
    """The posterior (count, m) under a g-prior with no intercept, and σ² ~ InvGamma(1/2, 1/2).

    The log marginal likelihood is −(k/2) log(1+g) − ((n+1)/2) log(1 + y'y − g/(1+g) y'Py).
    Table `s5` has the beta-binomial prior on the models, and `s6` has the study's. The `printed`
    recipe leaves out the first term, and in `s6` it also weights a model by 2^−k.

    >>> nothing_explained = np.zeros((1, 4, 2))
    >>> study = Study(g=3, predictors=2)
    >>> (9 * posterior(nothing_explained, np.ones(1), 10, "s6", "stated", study)).round(9).tolist()
    [[4.0, 2.0, 2.0, 1.0]]
    """
    checks.choice("table", table, TABLES)
    checks.choice("recipe", recipe, RECIPES)
    g = n if study.g is None else study.g
    model_prior = BetaBinomial() if table == "s5" else study.model_prior
    log_weight = model_prior.log_prior(study.sizes, study.predictors)
    if recipe == "stated":
        log_weight = log_weight - study.sizes / 2 * np.log1p(g)
    elif table == "s6":
        log_weight = log_weight - study.sizes * np.log(2)
    explained = np.einsum("...d,...d->...", fits, fits)
    log_fit = -(n + 1) / 2 * np.log(1 + total[:, None] - g / (1 + g) * explained)
    return np.asarray(softmax(log_fit + log_weight, axis=-1))


def choices(rival: Rival, data: Floats) -> Ints:
    """The place in `rules.all_models` of the model that `rival` chooses for each data set."""
    p = data.shape[1] - 1
    place = {tuple(model): index for index, model in enumerate(rules.all_models(p))}
    chosen = []
    for columns in data:
        # The rival gets copies, since it may well centre or scale them in place.
        model = np.asarray(rival(columns[:p].T.copy(), columns[p].copy()))
        try:
            chosen.append(place[tuple(model)])  # As keys, 1 and 0 equal True and False.
        except (KeyError, TypeError):
            raise checks.InputError(
                f"rival must return True or False (or 1 or 0) for each of the {p} predictors, "
                f"as `coefficients != 0` does, not {quoted(model.tolist())}"
            ) from None
    return np.array(chosen)


def simulate_row(
    row: Row, replicates: int, seed: int, study: Study = SUPPLEMENT, rival: Rival | None = None
) -> Floats:
    """Run all the `ANALYSES` on the same `replicates` data sets.

    Returns:
        The percentages of the six outcomes in each, (4, 6).
    """
    rng = row.generator(seed)
    counts = np.zeros((len(ANALYSES), len(COLUMNS)))
    # Memory stays the same however many replicates there are.
    batch = min(1000, 1 + 100_000 // row.n, 200_000 // len(study.models))
    for start in range(0, replicates, batch):
        data = draw(row, min(batch, replicates - start), rng, study)
        fits, total = fit_all(data)
        chosen = None if rival is None else choices(rival, data)
        for tally, (table, recipe) in zip(counts, ANALYSES, strict=True):
            probabilities = posterior(fits, total, row.n, table, recipe, study)
            # Shrinking by g/(1+g) would scale every risk alike, so it changes no outcome.
            risk = rules.risks(fits, probabilities)
            relative = contest(probabilities, risk, study.models, np.sqrt(total), chosen)
            tally += np.bincount(outcome(*relative), minlength=len(COLUMNS))
    return 100 * counts / replicates


def check_settings(
    replicates: int,
    seed: int,
    correlations: Sequence[float],
    sample_sizes: Sequence[int],
    study: Study = SUPPLEMENT,
) -> None:
    """Refuse settings that `simulate` cannot use. The limits keep X'X well clear of singular."""
    lowest = -1 / study.predictors if study.pattern == "equal" else -0.9999
    checks.whole("replicates", replicates, 1, 1_000_000)
    checks.whole("seed", seed)
    checks.each("correlations", correlations, checks.number, lowest, 0.9999)
    name = f"sample_sizes, with {study.predictors} predictors,"
    checks.each(name, sample_sizes, checks.whole, study.predictors + 2, 10_000)


def check_work(
    replicates: int,
    correlations: Sequence[float],
    sample_sizes: Sequence[int],
    study: Study = SUPPLEMENT,
) -> None:
    """Refuse a run that is too long for a chapter. `simulate` itself has no such limit."""
    # Either limit is some minutes of work.
    draws = replicates * len(correlations) * sum(sample_sizes)
    checks.whole("replicates × correlations × total sample size", draws, 1, 10**9)
    rows = len(study.scenarios) * len(correlations) * len(sample_sizes)
    fits = replicates * rows * len(study.models)
    checks.whole("replicates × rows × 2 to the power of predictors", fits, 1, 10**10)


def simulate(
    replicates: int = 10_000,
    seed: int = 0,
    correlations: Sequence[float] = CORRELATIONS,
    sample_sizes: Sequence[int] = SAMPLE_SIZES,
    executor: Executor | None = None,
    *,
    g: float | str | None = "n",
    model_prior: str | ModelPrior = "uniform",
    predictors: int | None = None,
    coefficients: Sequence[float] = (),
    noise: float = 1.0,
    pattern: str = "equal",
    rival: Rival | None = None,
) -> dict[str, pd.DataFrame]:
    """Count how often the MPM and the HPM are optimal. The defaults give Tables S.5 and S.6.

    A row's result depends on no other row. Runs that differ only in their priors or their rival
    analyse the same data sets.

    Args:
        replicates: The number of data sets for each row.
        seed: Seeds every draw.
        correlations: The values of ρ.
        sample_sizes: The values of n, each at least p + 2.
        executor: Runs the rows, such as a process pool or Dask's `client.get_executor()`.
        g: The scale of the g-prior: a number, or `"n"` for each row's sample size.
        model_prior: The prior on the models in `s6`, spelt as for `select`. For comparison, `s5`
            always has the beta-binomial.
        predictors: p, from 2 to 12. By default it is the number of `coefficients`, or else 5.
        coefficients: The true slopes, padded with zeros, of one scenario called `chosen`. Without
            them the scenarios are `full`, `sparse` and `empty`, in which all, three fifths and
            none of the slopes are 1.
        noise: The standard deviation of the noise.
        pattern: The predictors' correlations: all ρ if `equal`, and ρ^|i−j| if `autoregressive`.
        rival: Your own rule, which takes the HPM's place in every column. `rival(X, y)` gives True
            or False (or 1 or 0) for each predictor. It is called once for each data set, and the
            model that it names is then fitted and judged like any other. X is centred and scaled,
            and the true model has no intercept. For a process pool, define the function at the
            top of a module.

    Returns:
        Two tables, under the keys `s5` and `s6`, each with both recipes. The columns are
        `recipe, scenario, rho, n, replicates` and the percentages `a` to `f`.

    >>> tables = simulate(100, 0, [0.5], [200], g=1000, coefficients=[3, 2], noise=0.1)
    >>> tables["s6"].loc[0, ["recipe", "scenario", "a"]].to_dict()
    {'recipe': 'stated', 'scenario': 'chosen', 'a': 100.0}
    """
    study = Study(g, model_prior, predictors, coefficients, noise, pattern)
    check_settings(replicates, seed, correlations, sample_sizes, study)
    if not (rival is None or callable(rival)):
        raise checks.InputError(f"rival must be a function of X and y, not {quoted(rival)}")
    rhos = sorted(rho + 0.0 for rho in correlations)
    rows = [Row(*values) for values in product(study.scenarios, rhos, sorted(sample_sizes))]
    work = partial(simulate_row, replicates=replicates, seed=seed, study=study, rival=rival)
    percentages = list(map(work, rows) if executor is None else executor.map(work, rows))
    return {
        table: pd.DataFrame(
            [
                (recipe, *row, replicates, *cells[ANALYSES.index((table, recipe))])
                for recipe in RECIPES
                for row, cells in zip(rows, percentages, strict=True)
            ],
            columns=["recipe", *Row._fields, "replicates", *COLUMNS],
        )
        for table in TABLES
    }


def standard_errors(table: pd.DataFrame) -> pd.DataFrame:
    """The Monte Carlo standard errors of a table's columns `a` to `f`, in percentage points.

    They are NaN for a row of one data set, from which no error can be estimated.
    """
    cells = table[COLUMNS]
    count = table["replicates"]
    return (cells * (100 - cells)).div(count.where(count > 1), axis=0) ** 0.5
