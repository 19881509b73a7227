"""The answer with which a report opens: `fit.findings`, in sentences for a non-statistician."""

import math

import numpy as np
import pandas as pd

from medianmodel.phrases import code, counted
from medianmodel.report.analysis import Analysis
from medianmodel.report.sensitivity import fragile
from medianmodel.report.wording import bullets, markdown, names, number, percent, rounded
from medianmodel.selector.results.findings import Finding
from medianmodel.selector.results.selection import Selection


def headline(fit: Selection) -> str:
    """How many findings there are, and whether a warning follows."""
    count = len(fit.findings.signals)
    said = (
        "**There is no finding.** No predictor, and no group of similar ones, is 95% certain to "
        "matter. That does not show that none does."
    )
    if count:
        each = "each " if count > 1 else ""
        said = f"**{counted(count, 'finding')}, {each}at least 95% certain.**"
    if len(fit.kept) == len(fit.inclusion):
        said = "**Every predictor was kept in the model**, so none is judged."
    if not all(note.minor for note in fit.remarks):
        said += " Read the note below too, since it could change the answer."
    return said


def findings(analysis: Analysis) -> str:
    """A list of the findings, each with its direction and size."""
    return bullets(
        [
            f"**{markdown(finding.name)}**: {_effect(analysis, finding)}"
            for finding in analysis.fit.findings.signals
        ]
    )


def _effect(analysis: Analysis, finding: Finding) -> str:
    fit = analysis.fit
    needs = analysis.design.needs
    lead = finding.lead
    response = code(fit.response)
    # What an interaction or a power is made of, with any numbers before any factors.
    parts = [name for name in needs.get(lead, ()) if not needs[name]]
    parts.sort(key=fit.baselines.__contains__)
    if math.isnan(finding.effect) and lead in fit.baselines:
        means = fit.coefficients["mean"][list(fit.columns[lead])]
        levels = {fit.baselines[lead]: 0} | {_level(lead, c): x for c, x in means.items()}
        lowest, *_, highest = map(code, sorted(levels, key=levels.__getitem__))
        return f"{response} is highest where {code(lead)} is {highest}, and lowest for {lowest}."
    if len(parts) == 2 == len(needs[lead]) and not math.isnan(finding.effect):
        return _change(
            analysis, finding, f"the effect of {code(fit.columns[parts[0]][0])}", parts[1]
        )
    if len(parts) > 1:
        return f"the effects of {names(parts)} depend on each other."
    if parts:
        return f"the effect of {names(parts)} is not the same throughout the data."
    if math.isnan(finding.effect):
        return " ".join(map(markdown, finding.caveats))
    if any(lead in needs.get(name, ()) for name in fit.recommended.variables):
        return _change(analysis, finding, f"the effect varies, but on average {response}", lead)
    return _change(analysis, finding, response, lead)


def _change(analysis: Analysis, finding: Finding, subject: str, predictor: str) -> str:
    """How the `subject` changes with a predictor of one column, by the finding's effect."""
    fit = analysis.fit
    (column,) = fit.columns[predictor]
    # One unit can be far more than a column's whole range, as for an absorbance.
    values = analysis.design.X[:, analysis.design.columns.index(column)]
    step = 10.0 ** math.floor(math.log10(1.001 * np.ptp(values)))
    cause = f"for each {number(step)} more of {code(column)}"
    if predictor in fit.baselines:
        level = code(_level(predictor, column))
        cause = (
            f"where {code(predictor)} is {level} than where it is {code(fit.baselines[predictor])}"
        )
    elif np.isin(values, (0, 1)).all():
        cause = f"where {code(column)} is 1 than where it is 0"
    word = "higher" if finding.effect > 0 else "lower"
    signed = (
        step * np.sign(finding.effect) * np.array([finding.lower, finding.effect, finding.upper])
    )
    least, size, most = (rounded(value, np.ptp(signed) / 2) for value in sorted(signed))
    said = f"{subject} is {size} {word} {cause} (95% limits {least} to {most})."
    return said if min(signed) > 0 else f"{said} The limits include 0, so the direction is unclear."


def _level(factor: str, column: object) -> str:
    """A factor's columns are named like `wool[B]`."""
    return str(column)[len(factor) + 1 : -1]


def doubts(fit: Selection, fates: pd.DataFrame) -> str:
    """A list of what the data cannot settle. `fates` is the table of `sensitivity.survival`."""
    said = [
        markdown(note)
        for finding in fit.findings.signals
        for note in finding.caveats[: len(finding.members) > 1]
    ]
    if likely := [f"{code(name)} ({percent(p)})" for name, p in fit.findings.likely.items()]:
        said.append(f"Likely to matter, but not certain: {names(likely, show=str)}.")
    if unsure := fragile(fates):
        said.append(
            f"Under other starting assumptions (priors), {names(unsure, show=markdown)} would "
            "not count as a finding."
        )
    if fit.kept:
        said.append(
            f"The analysis always allows for {names(fit.kept)}, and passes no judgement on that."
        )
    said.append(
        "An effect compares rows that are alike in the model's other predictors. It need not be a "
        "cause. A predictor that is not a finding may still matter."
    )
    said.append(
        "The rows must be independent. With repeated measurements of the same people or places, "
        "or a series in time, all of this is too sure."
    )
    return bullets(said)


def equation(analysis: Analysis) -> str:
    """The recommended model, which of its members are not findings, and what it costs."""
    fit = analysis.fit
    # A perfect fit has no noise, and rounding must not then look like a large share of it.
    noise = max(analysis.noise, 1e-12 * float(analysis.design.y.var()))
    share = (fit.recommended.risk or 0.0) / noise
    cost = "under 0.1" if share < 0.001 else f"about {number(100 * share, 2)}"
    return (
        f"**The recommended model holds {names(fit.recommended.variables, 30)}.** "
        f"{markdown(fit.findings.about_recommended)} Its squared errors of prediction are expected "
        f"to be {cost}% larger than those of the model average, which comes next."
    )
