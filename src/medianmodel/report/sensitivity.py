"""Sensitivity analysis: whether the findings and the recommended model survive other priors."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from medianmodel.notes import Note
from medianmodel.priors.coefficients import PRIORS, as_prior
from medianmodel.report.wording import bullets, markdown, names
from medianmodel.selector.results.selection import Selection
from medianmodel.selector.select import select

Fits = Mapping[str, Selection]
"""By the prior that was changed. The first is `CHOSEN`."""

CHOSEN = "as chosen"
# The most models of plain columns that are enumerated again for each prior.
MOST_REPEATED = 2**23


class Fate(NamedTuple):
    """How one finding fares under each prior.

    It "stands" if its members, or some of them, form a signal under that prior. It "shifts" if
    they do so only together with other predictors, and otherwise it "falls".
    """

    name: Note
    probabilities: list[float]  # that at least one member belongs
    verdicts: dict[str, str]  # by prior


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
        steps = int(np.clip(4e9 / (columns * min(columns, fit.n)), 2**13, 2**18))
        options |= {"method": "sample", "steps": min(steps, options.get("steps") or steps)}
    fits = {CHOSEN: fit}
    for option, values in [("prior", priors), ("model_prior", model_priors)]:
        for value in values:
            changed: dict[str, Any] = options | {option: value}
            fits[value] = select(data, **changed)
    return fits


def fates(fits: Fits) -> list[Fate]:
    """Those of the first fit's findings, and then of any finding that only another prior makes."""
    found = []
    seen: set[str] = set()
    for source in fits.values():
        for finding in source.findings.signals:
            members = finding.members
            if seen.isdisjoint(members):
                seen.update(members)
                probabilities = [fit.joint_inclusion(members) for fit in fits.values()]
                verdicts = {prior: _verdict(set(members), fit) for prior, fit in fits.items()}
                found.append(Fate(finding.name, probabilities, verdicts))
    return found


def _verdict(members: set[str], fit: Selection) -> str:
    signals = [finding.members for finding in fit.findings.signals]
    if any(map(members.issuperset, signals)):
        return "stands"
    return "falls" if all(map(members.isdisjoint, signals)) else "shifts"


def stability(fits: Fits, found: list[Fate]) -> str:
    """The `fates` as a list, in which findings that fare alike share a sentence."""
    alike: dict[str, list[str]] = {}
    for fate in found:
        alike.setdefault(_in_words(fate.verdicts), []).append(markdown(fate.name))
    text = bullets(f"**{'; '.join(some)}**: {words}." for words, some in alike.items())
    if any(fit.method == "sample" for fit in fits.values()):
        text += (
            "\n\nTo save time, each other prior had only a short run of the sampler. So a finding "
            "near 95% can stand or fall by chance, and the recommended model can change by chance."
        )
    return text if found else "None of the priors that were tried gives a finding."


def _in_words(verdicts: dict[str, str]) -> str:
    def under(wanted: str) -> str:
        return names([prior for prior in verdicts if verdicts[prior] == wanted], show=str)

    if verdicts[CHOSEN] != "stands":
        return f"not a finding here, but would be one under {under('stands')}"
    exceptions = {
        "falls": "not a finding",
        "shifts": "a finding only together with other predictors",
    }
    said = [
        f"{words} under {under(verdict)}"
        for verdict, words in exceptions.items()
        if verdict in verdicts.values()
    ]
    return "; ".join(said) or "a finding under every prior tried"
