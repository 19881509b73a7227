"""Sensitivity analysis: whether the findings and the recommended model survive other priors."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from medianmodel.notes import Note
from medianmodel.priors.coefficients import PRIORS, as_prior
from medianmodel.report.wording import bullets, escaped, markdown, names, number
from medianmodel.selector.results.selection import Selection
from medianmodel.selector.select import select

Fits = Mapping[str, Selection]
"""By the prior that was changed. The first is `CHOSEN`."""

CHOSEN = "as chosen"
# The most models of plain columns that are enumerated again for each prior.
MOST_REPEATED = 2**24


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
    fits = {CHOSEN: fit}
    for option, values in [("prior", priors), ("model_prior", model_priors)]:
        fits |= {value: select(data, **options | {option: value}) for value in values}
    return fits


def survival(fits: Fits) -> pd.DataFrame:
    """How each finding fares under each prior.

    The first fit's findings come first. Any that only another prior makes follow them.

    Returns:
        A row for each `finding` and `prior`, with the `probability` that at least one of the
        finding's members belongs, and a `verdict`. The finding "stands" if its members, or some
        of them, form a signal under that prior. It "shifts" if they do so only together with
        other predictors, and otherwise it "falls".
    """
    sets: dict[Note, set[str]] = {}
    for fit in fits.values():
        for finding in fit.findings.signals:
            if all(map(set(finding.members).isdisjoint, sets.values())):
                sets[finding.name] = set(finding.members)
    rows = [
        (name, prior, fit.joint_inclusion(list(members)), _verdict(members, fit))
        for name, members in sets.items()
        for prior, fit in fits.items()
    ]
    return pd.DataFrame(rows, columns=["finding", "prior", "probability", "verdict"])


def _verdict(members: set[str], fit: Selection) -> str:
    signals = [finding.members for finding in fit.findings.signals]
    if any(map(members.issuperset, signals)):
        return "stands"
    return "falls" if all(map(members.isdisjoint, signals)) else "shifts"


def stability(fits: Fits, fates: pd.DataFrame) -> str:
    """The verdicts of `survival` in words. Findings that fare alike share a sentence."""
    alike: dict[str, list[Note]] = {}
    for name in fates["finding"].unique():
        verdicts = fates[fates["finding"].isin([name])].set_index("prior")["verdict"]
        alike.setdefault(_fate(verdicts), []).append(name)
    said = [f"{names(found, show=markdown)}: {fate}." for fate, found in alike.items()]
    text = bullets(said) or f"There is no finding under any of these {len(fits)} choices of prior."
    if errors := [fit.inclusion_error.max() for fit in fits.values() if fit.method == "sample"]:
        text += (
            "\n\nTo save time, each other prior had only a short run of the sampler. A difference "
            f"of up to about {number(min(300 * max(errors), 100), 1)} percentage points may be "
            "chance, and so may a change of members or of model."
        )
    return text


def _fate(verdicts: "pd.Series[str]") -> str:
    def under(*kinds: str) -> str:
        return names(list(verdicts.index[verdicts.isin(kinds)]), show=escaped)

    if verdicts[CHOSEN] != "stands":
        return f"not a finding of this report, but would be one under {under('stands')}"
    exceptions = {
        "falls": f"no longer a finding under {under('falls')}",
        "shifts": f"a finding only together with other predictors under {under('shifts')}",
    }
    said = [words for verdict, words in exceptions.items() if verdict in verdicts.array]
    return "; ".join(said) or "a finding under every prior tried"


def fragile(fates: pd.DataFrame) -> list[Note]:
    """The names of the first fit's findings that fall under some other prior."""
    found = fates.loc[(fates["prior"] == CHOSEN) & (fates["verdict"] == "stands"), "finding"]
    return list(found[found.isin(fates.loc[fates["verdict"] == "falls", "finding"])])
