"""Which model to use for what, by the rules that the chapter on excess risk supports."""

from medianmodel.report.analysis import Analysis
from medianmodel.report.wording import names, percentage, probability
from medianmodel.results.model_choice import Selection

# Below this share of the residual variance, the MPM's excess risk costs next to nothing.
NEGLIGIBLE_EXCESS = 0.01
MOST_NAMED = 30


def advice(analysis: Analysis) -> list[str]:
    """Three paragraphs: on naming predictors, on predicting, and on predicting with one model."""
    return [_to_name(analysis.fit), _to_predict(analysis.fit), _with_one_model(analysis)]


def _to_name(fit: Selection) -> str:
    held = names(fit.median.variables, MOST_NAMED)
    said = (
        f"**To name the predictors that matter, use the median probability model (MPM).** It holds "
        f"{held}. It takes whatever is at least as likely to belong as not, and so makes the "
        "fewest mistakes on average. Report the inclusion probabilities with it."
    )
    for group, joint in fit.missed_groups.items():
        said += (
            f" Add that at least one of {names(group)} belongs, with probability "
            f"{probability(joint)}. They are so alike that the data cannot say which, and so the "
            "MPM misses them all."
        )
    return said


def _to_predict(fit: Selection) -> str:
    why = "It needs no choice among them"
    if (best := fit.highest.probability or 0.0) < 0.4:
        why += f", and here even the likeliest has probability {probability(best)}"
    return (
        f"**To predict, use the average of all the models.** {why}. Its coefficients are the means "
        "in the table of coefficients. Take them from that table's CSV file, since rounded ones "
        "can put a prediction far out."
    )


def _with_one_model(analysis: Analysis) -> str:
    fit = analysis.fit
    opening = "**To predict with a single model, use the"
    if fit.median.variables == fit.optimal.variables and not fit.missed_groups:
        among = "model that was found" if fit.method == "sample" else "other model"
        return f"{opening} MPM.** No {among} comes closer to the average."
    excess = max((fit.median.risk or 0.0) - (fit.optimal.risk or 0.0), 0.0)
    # A perfect fit has no noise, and rounding must not then look like a large share of it.
    share = excess / max(analysis.noise, 1e-12 * float(analysis.design.y.var()))
    if share < NEGLIGIBLE_EXCESS and not fit.missed_groups:
        return (
            f"{opening} MPM.** The optimal model is a little closer to the average, but the gain "
            f"is {percentage(share)} of the residual variance, too little to matter."
        )
    why = "leaves out a group that is needed, so it " if fit.missed_groups else ""
    return (
        f"{opening} optimal model.** It holds {names(fit.optimal.variables, MOST_NAMED)}. The MPM "
        f"{why}is expected to add {percentage(share)} of the residual variance to the squared "
        "error. The optimal model only imitates the average, so its predictors are not a finding."
    )
