"""The answer with which a report opens: `fit.findings`, in sentences for a non-statistician."""

import math

import numpy as np

from medianmodel.phrases import code, counted
from medianmodel.report.analysis import Analysis
from medianmodel.report.sensitivity import CHOSEN, Fate
from medianmodel.report.wording import bullets, markdown, names, number, percent, rounded
from medianmodel.selector.results.findings import Finding
from medianmodel.selector.results.selection import Selection


def headline(fit: Selection) -> str:
    """How many findings there are, and whether a warning follows."""
    said = (
        "**There is no finding.** No predictor, and no set of correlated ones, is 95% certain to "
        "matter. That does not show that none does."
    )
    if count := len(fit.findings.signals):
        said = f"**{counted(count, 'finding')}.** A finding is at least 95% certain."
    if len(fit.kept) == len(fit.inclusion):
        said = "**Every predictor was kept in the model**, so none is judged."
    if warnings(fit):
        said += " A note below could change this answer."
    return said


def findings(analysis: Analysis) -> str:
    """A list of the findings, each with its direction and size."""
    return bullets(
        f"**{markdown(finding.name)}**: {_effect(analysis, finding)}"
        for finding in analysis.fit.findings.signals
    )


def _effect(analysis: Analysis, finding: Finding) -> str:
    fit = analysis.fit
    needs = analysis.design.needs
    baselines = analysis.design.baselines
    lead = finding.lead
    response = code(fit.response)
    has_effect = not math.isnan(finding.effect)
    # An interaction or a power has lower terms. Any factor is put last.
    if lower := sorted(needs.get(lead, ()), key=baselines.__contains__):
        parts = [name for name in lower if not needs[name]]
        if len(parts) == 1:
            return f"the slope of {names(parts)} is not constant."
        places = [place for name in lower for place in analysis.columns_of(name)]
        if not has_effect or len(places) > 2:
            return f"the effects of {names(parts)} depend on each other."
        slope = f"the slope of {code(analysis.design.columns[places[0]])} is"
        return _change(analysis, finding, lower[1], slope, "more positive", "more negative")
    if has_effect:
        varies = any(lead in needs.get(name, ()) for name in fit.recommended.variables)
        subject = f"{response} is on average" if varies else f"{response} is"
        return _change(analysis, finding, lead, subject, "higher", "lower")
    if lead in baselines:
        means = fit.coefficients["mean"][list(fit.columns[lead])]
        levels = {baselines[lead]: 0} | {_level(lead, c): x for c, x in means.items()}
        lowest, *_, highest = map(code, sorted(levels, key=levels.__getitem__))
        return f"{response} is highest where {code(lead)} is {highest}, and lowest for {lowest}."
    return " ".join(map(markdown, finding.about_effect))


def _change(
    analysis: Analysis, finding: Finding, predictor: str, subject: str, up: str, down: str
) -> str:
    """How far the `subject` goes `up` or `down` with a predictor of one column."""
    design = analysis.design
    (place,) = analysis.columns_of(predictor)
    values = design.X[:, place]
    # One unit can be far more than a column's whole range, as for an absorbance. So the step is
    # the largest power of ten within the range, allowing for rounding.
    step = 10.0 ** math.floor(math.log10(1.001 * np.ptp(values)))
    change = f"higher by {number(step)}"
    if baseline := design.baselines.get(predictor):
        change = f"{code(_level(predictor, design.columns[place]))} and not {code(baseline)}"
    elif np.isin(values, (0, 1)).all():
        change = "1 and not 0"
    sizes = np.array([finding.lower, finding.effect, finding.upper])
    sizes = np.sort(math.copysign(step, finding.effect) * sizes)
    least, size, most = (rounded(value, np.ptp(sizes) / 2) for value in sizes)
    said = (
        f"where {code(predictor)} is {change}, {subject} {up if finding.effect > 0 else down} by "
        f"{size} (95% limits {least} to {most})."
    )
    return said if sizes[0] > 0 else f"{said} The limits include 0, so the direction is unclear."


def _level(factor: str, column: object) -> str:
    """A factor's columns are named like `wool[B]`."""
    return str(column)[len(factor) + 1 : -1]


def doubts(fit: Selection, fates: list[Fate]) -> str:
    """A list of what the data cannot settle."""
    said = [markdown(each.about_members) for each in fit.findings.signals if each.about_members]
    if likely := [f"{code(name)} ({percent(p)})" for name, p in fit.findings.likely.items()]:
        said.append(f"Likely to matter, but not certain: {names(likely, show=str)}.")
    if fragile := [
        markdown(name)
        for name, _, verdicts in fates
        if verdicts[CHOSEN] == "stands" and "falls" in verdicts.values()
    ]:
        said.append(
            f"Not certain under some other starting assumptions (priors): {'; '.join(fragile)}."
        )
    if fit.kept:
        said.append(f"Kept in every model, and so adjusted for but not judged: {names(fit.kept)}.")
    said.append(
        "An effect compares rows that are alike in the model's other predictors, and need not be "
        "a cause. A predictor that is not a finding may still matter."
    )
    return bullets(said)


def warnings(fit: Selection) -> str:
    """The notes that could change a finding, each as a quotation."""
    return "\n\n".join(
        f"> **Take note.** {markdown(note)}" for note in fit.remarks if not note.minor
    )


def equation(analysis: Analysis) -> str:
    """The recommended model, which of its members are not findings, and what it costs."""
    fit = analysis.fit
    # The residuals would understate the noise, so its variance comes from the posterior.
    weights = analysis.design.weights
    noise = np.mean(fit.draws(500).iloc[:, -1] ** 2) / (1 if weights is None else weights.mean())
    # A perfect fit has no noise, and rounding must not then look like a large share of it.
    noise = max(noise, 1e-12 * analysis.design.y.var())
    share = (fit.recommended.risk or 0.0) / noise
    cost = "under 0.1" if share < 0.001 else f"up to about {number(100 * share, 1)}"
    return (
        f"**The recommended model holds {names(fit.recommended.variables, 30)}.** "
        f"{markdown(fit.findings.about_recommended)} Its squared errors of prediction are expected "
        f"to be {cost}% larger than those of the model average, which comes next."
    )
