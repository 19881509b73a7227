"""The answer with which a report opens. It is the summary's, in full sentences."""

from medianmodel.report.analysis import Analysis
from medianmodel.report.wording import escaped, names, one_of, percentage, probability
from medianmodel.selector.results.selection import Selection
from medianmodel.selector.results.summary import MOST_NAMES, MOST_SETS
from medianmodel.selector.search.signals import LEVEL


def advice(analysis: Analysis) -> list[str]:
    """The recommended model and why, the signals, and how to predict."""
    return [_recommended(analysis.fit), _signals(analysis.fit), _to_predict(analysis)]


def _recommended(fit: Selection) -> str:
    own = [name for name in fit.recommended.variables if name not in fit.kept]
    held = names(own, MOST_NAMES)
    if fit.kept:
        held += ", beside the kept" if own else " but the kept"
    return (
        f"**The recommended model holds {held}.** {escaped(fit.reason)} (The median probability "
        "model, or MPM, holds whatever is at least as likely to belong as not. A model's risk is "
        "its mean squared distance from the average of all the models.)"
    )


def _signals(fit: Selection) -> str:
    signals = fit.signals()
    meaning = f"at least {LEVEL:.0%} sure to hold a predictor that belongs"
    if len(fit.kept) == len(fit.inclusion):
        return "**Every predictor is kept**, so there is no signal to look for."
    if signals.empty:
        return (
            f"**There is no signal.** No free predictor, and no set of correlated ones, is "
            f"{meaning}. So none is a finding, even if the recommended model holds it. That does "
            "not show that none matters."
        )
    alone = signals[signals["members"].map(len) == 1]
    sets = signals.drop(alone.index)
    lines = [f"Alone: {names(list(alone['lead']), MOST_NAMES)}."] * bool(len(alone))
    for members, sure in zip(sets["members"][:MOST_SETS], sets["probability"], strict=False):
        lines.append(f"At least {one_of(members)}, with probability {probability(sure)}.")
    if len(sets) > MOST_SETS:
        lines.append(f"The table of signals has all {len(sets):,} such sets.")
    said = f"**The findings are the signals.** Each is {meaning}."
    if len(sets):
        said += " No member of a set is that sure by itself."
    return said + "\n\n" + "\n".join(f"- {line}" for line in lines)


def _to_predict(analysis: Analysis) -> str:
    # A perfect fit has no noise, and rounding must not then look like a large share of it.
    noise = max(analysis.noise, 1e-12 * float(analysis.design.y.var()))
    share = (analysis.fit.recommended.risk or 0.0) / noise
    return (
        "**If you only want to predict, use the average of all the models.** The recommended model "
        f"is expected to add {percentage(share)} of the residual variance to its squared error. "
        "Take the coefficients of either from the CSV files under their tables, since rounded "
        "ones can put a prediction far out."
    )
