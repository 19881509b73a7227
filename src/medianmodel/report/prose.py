"""The report's computed paragraphs."""

from collections.abc import Sequence

from medianmodel.phrases import code, counted
from medianmodel.report.analysis import Analysis
from medianmodel.report.wording import changes, escaped, names, number
from medianmodel.selector.results.selection import Selection
from medianmodel.selector.results.summary import ONLY_FOUND


def about_the_data(analysis: Analysis, source: str) -> str:
    """What is explained by what, in the table called `source`."""
    fit = analysis.fit
    design = analysis.design
    predictors = list(fit.columns)  # without any that the kept ones absorb
    said = [
        f"This report explains {code(fit.response)} in {code(source)}, from {fit.n:,} rows and "
        f"{counted(len(predictors), 'predictor')}: {names(predictors)}."
    ]
    if design.weights is not None:
        column = design.encoder.weights_column
        by = f" by {code(column)}" if column else ""
        said.append(f"The rows are weighted{by}: twice the weight means half the variance.")
    if whole := [name for name in predictors if name not in design.columns]:
        said.append(
            f"A predictor enters with all its columns or none: that applies to {names(whole)}."
        )
    if fit.kept:
        said.append(f"Every model holds {names(fit.kept)}.")
    if fit.max_columns is None and fit.max_size < len(fit.inclusion) - len(fit.kept):
        said.append(f"The size limit is {counted(fit.max_size, 'free predictor')}.")
    return " ".join(said)


def about_the_method(fit: Selection) -> str:
    """The priors, and whether the results are exact."""
    model_prior = escaped(fit.model_prior)
    said = [f"The priors are {fit.prior} on the coefficients and {model_prior} on the models."]
    if fit.needs:
        said.append(f"No model holds {names(list(fit.needs), 3)} without the terms that it needs.")
    if fit.method != "sample":
        said.append(
            f"Every model was scored, {fit.model_count:,} in all, so the results are exact."
        )
        return " ".join(said)
    said.append(
        "The models were sampled, so the results are estimates. The largest Monte Carlo error of "
        f"an inclusion probability is {number(fit.inclusion_error.max(), 2)}."
    )
    if fit.may_have_missed:
        said.append(f"Those errors {ONLY_FOUND}.")
    if fit.highest.proved:
        said.append("The HPM is proved, and the optimal model is the best that was found.")
    else:
        said.append(
            "The HPM and the optimal model are the best that were found, and are not proved."
        )
    return " ".join(said)


def three_models(fit: Selection) -> str:
    """What the three models hold, and which of them coincide."""
    median = fit.median.variables
    highest = fit.highest.variables
    optimal = fit.optimal.variables
    if median == highest == optimal:
        return f"The MPM, the HPM and the optimal model are one model, which holds {names(median)}."
    said = f"The MPM holds {names(median)}. The HPM {_from_median(median, highest)}."
    if highest == optimal:
        return f"{said} It is also the optimal model."
    if len({median, highest, optimal}) == 3:
        said = f"The three models all differ. {said}"
    return f"{said} The optimal model {_from_median(median, optimal)}."


def _from_median(median: Sequence[str], other: Sequence[str]) -> str:
    differences = zip([" with ", " without "], changes(median, other), strict=True)
    return "is the MPM" + ", and".join(word + names(some) for word, some in differences if some)


def inclusion_bands(fit: Selection) -> str:
    """The likely, the undecided and the unlikely, among the free predictors in no signal."""
    placed = set(fit.kept).union(*fit.signals()["members"])
    free = fit.inclusion.drop(list(placed)).sort_values(ascending=False, kind="stable")
    bands = {
        "Likely, above 0.75": free[free > 0.75],
        "Undecided, from 0.25 to 0.75": free[free.between(0.25, 0.75)],
        "Unlikely, below 0.25": free[free < 0.25],
    }
    lines = [f"- {band}: {names(list(some.index))}." for band, some in bands.items() if len(some)]
    if not lines:
        return "Every predictor is kept or is in a signal."
    return "\n".join(["The predictors in no signal, by their inclusion probabilities:\n", *lines])


def certainty(fit: Selection) -> str:
    """How much of the probability the likeliest few models hold."""
    top = fit.top(5)
    about = "about " if fit.method == "sample" else ""
    said = f"The HPM has probability {about}{number(top.probability.iloc[0], 2)}"
    if len(top) > 1:
        said += f", and the {len(top)} likeliest together have {number(top.probability.sum(), 2)}"
    return f"{said}. The expected number of predictors is {fit.inclusion.sum():.1f}."
