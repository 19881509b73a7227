"""How a result changes with its priors."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from medianmodel.phrases import code, listed
from medianmodel.priors.coefficients import PRIORS, as_prior
from medianmodel.report.figures import Picture
from medianmodel.report.tables import Table, shown_rows
from medianmodel.report.wording import changes, names, number
from medianmodel.selector.results.plots import draw_sensitivity
from medianmodel.selector.results.selection import Selection
from medianmodel.selector.select import select

Fits = Mapping[str, Selection]
RULES = {"Recommended": "recommended", "MPM": "median", "HPM": "highest", "Optimal": "optimal"}
# The most models of plain columns that are enumerated again for each prior.
MOST_REPEATED = 2**24
MOST_NAMED = 20
MOST_MOVERS = 10
# A coefficient whose mean ranges over less than this many SDs does not depend on the prior.
SLIGHT_MOVE = 0.5


def vary_priors(fit: Selection, data: Any, **options: Any) -> dict[str, Selection]:
    """`fit`, and the `select(data, **options)` that made it with one prior changed at a time.

    A large problem gets two changes, each by a short run of the sampler.
    """
    predictors = len(fit.inclusion)
    columns = len(fit.coefficients) - 1
    sparse = f"beta-binomial(1, {max(predictors - len(fit.kept), 2)})"
    priors = [name for name in PRIORS if as_prior(name).describe(fit.n) != fit.prior]
    model_priors = [sparse, "beta-binomial(1, 1)", "uniform"]
    model_priors = [name for name in model_priors if name != fit.model_prior]
    # A model's cost grows with about the cube of its predictors' width.
    if fit.method == "sample" or fit.model_count > MOST_REPEATED / (columns / predictors) ** 3:
        priors = ["zellner-siow" if "zellner-siow" in priors else "g"]
        model_priors = model_priors[:1]
        steps = int(np.clip(4e9 / (columns * min(columns, fit.n)), 2**13, 2**19))
        options |= {"method": "sample", "steps": min(steps, options.get("steps") or steps)}
    variations: dict[str, dict[str, Any]] = {name: {"prior": name} for name in priors}
    variations |= {name: {"model_prior": name} for name in model_priors}
    others = {name: select(data, **options | change) for name, change in variations.items()}
    return {"as chosen": fit, **others}


def stability(fits: Fits) -> str:
    """Which predictors are in the MPM under every prior, and which under only some.

    The same predictors can have other coefficients, so it also says how far those move.
    """
    first, *others = fits.values()
    medians = [set(fit.median.variables) for fit in fits.values()]
    always = set.intersection(*medians)
    sometimes = set.union(*medians) - always
    firm = [name for name in first.inclusion.index if name in always]
    unsure = [name for name in first.inclusion.index if name in sometimes]
    said = f"Under all {len(fits)} choices of prior the MPM is the same, with {names(firm)}."
    if unsure:
        said = (
            f"Across these {len(fits)} choices of prior, {names(firm)} "
            f"{'are' if len(firm) > 1 else 'is'} always in the MPM. "
            f"Whether it holds {names(unsure)} depends on the prior."
        )
    said += _about_the_coefficients(fits)
    if errors := [fit.inclusion_error.max() for fit in others if fit.method == "sample"]:
        said += (
            " To save time, each other prior had only a short run of the sampler. A difference of "
            f"up to about {number(min(3 * max(errors), 1), 1)} may be chance, and so may a change "
            "of model."
        )
    return said


def _about_the_coefficients(fits: Fits) -> str:
    moves = _moves(fits)
    if moves.empty:
        return ""
    name = str(moves["move"].idxmax())
    lowest, highest, move = moves.loc[name, ["lowest", "highest", "move"]].to_numpy().tolist()
    if move < 0.005:
        return " The coefficients stay the same."
    verdict = "hardly move" if move < SLIGHT_MOVE else "depend on the prior"
    return (
        f" The coefficients {verdict}: that of {code(name)} moves the most, from "
        f"{number(lowest)} to {number(highest)}, which is {_in_sds(move)} times its SD."
    )


def _in_sds(move: float) -> str:
    return f"{move:.2f}" if move < 100 else "over 100"


def _moves(fits: Fits) -> pd.DataFrame:
    """The range of the average's coefficients, for the kept predictors and those of any MPM."""
    first = next(iter(fits.values()))
    held = {name for fit in fits.values() for name in fit.median.variables}.difference(first.kept)
    rows, wide = shown_rows(first, [name for name in first.inclusion.index if name in held])
    rows = [row for row in rows if row not in wide]
    means = pd.DataFrame({label: fit.coefficients["mean"][rows] for label, fit in fits.items()})
    moves = first.coefficients.loc[rows].assign(lowest=means.min(axis=1), highest=means.max(axis=1))
    # A perfect fit has no SD, and rounding must not then look like a move.
    scale = np.maximum(moves["sd"], 1e-9 * means.abs().max(axis=1))
    return moves.assign(move=((moves["highest"] - moves["lowest"]) / scale).fillna(0.0))


def coefficients(fits: Fits) -> Table:
    """How far the priors move each kept predictor's coefficient, and the others that move most."""
    first = next(iter(fits.values()))
    moves = _moves(fits)
    kept = moves.index.isin([column for name in first.kept for column in first.columns[name]])
    shown = pd.concat([moves[kept], moves[~kept].nlargest(MOST_MOVERS, "move")])
    headers = {"mean": "As chosen", "sd": "SD", "lowest": "Lowest", "highest": "Highest"}
    cells = shown[list(headers)].map(number).rename(columns=headers)
    cells["Range in SDs"] = shown["move"].map(_in_sds)
    caption = (
        "The average's coefficients under all the priors, for "
        + "the kept predictors and " * bool(kept.any())
        + "the predictors in any MPM that move the most. The CSV file has every mean under every "
        "prior."
    )
    every = pd.DataFrame({label: fit.coefficients["mean"] for label, fit in fits.items()})
    if first.centres:
        every["centre"] = every.index.map(first.centres)
    cells = cells.rename(index=code).reset_index(names="")
    return Table(cells, caption, every.reset_index(names="column"))


def picture(fits: Fits) -> Picture:
    """A grid of inclusion probabilities, by predictor and prior."""
    return Picture(
        draw_sensitivity(fits),
        "Inclusion probabilities under each prior, for the predictors that move the most. Bold "
        "numbers are in the MPM, so a row that is only partly bold depends on the prior.",
        "A grid with a row for each predictor and a column for each prior.",
    )


def table(fits: Fits) -> Table:
    """What each later fit adds to and drops from the models of the first."""
    (_, first), *others = fits.items()
    cells = pd.DataFrame(
        {"Prior": label} | {header: _change(first, fit, rule) for header, rule in RULES.items()}
        for label, fit in others
    )
    every = pd.DataFrame(
        [
            (label, header, change, name)
            for label, fit in others
            for header, rule in RULES.items()
            for change, some in zip(["added", "dropped"], _changes(first, fit, rule), strict=True)
            for name in some
        ],
        columns=["prior", "model", "change", "predictor"],
    )
    caption = "What each change of prior adds to (+) and drops from (−) each chosen model."
    return Table(cells, caption, every)


def _changes(first: Selection, other: Selection, rule: str) -> tuple[list[str], list[str]]:
    return changes(getattr(first, rule).variables, getattr(other, rule).variables)


def _change(first: Selection, other: Selection, rule: str) -> str:
    signed = zip("+−", _changes(first, other, rule), strict=True)
    parts = [listed([sign + code(name) for name in some], MOST_NAMED, str) for sign, some in signed]
    return ", ".join(filter(None, parts)) or "same"
