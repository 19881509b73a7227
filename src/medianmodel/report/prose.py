"""The report's small print: what was analysed, and how."""

from medianmodel.phrases import code, counted
from medianmodel.report.wording import escaped, names
from medianmodel.selector.results.selection import Selection
from medianmodel.selector.results.summary import heading


def about_the_data(fit: Selection, source: str) -> str:
    """The size of the table that is called `source`."""
    rows = counted(fit.n, "weighted row" if fit.weighted else "row")
    return f"From {rows} and {counted(len(fit.inclusion), 'predictor')} in {code(source)}."


def about_the_predictors(fit: Selection) -> str:
    """The candidates, and any rules on which of them a model may hold."""
    predictors = list(fit.columns)
    said = [f"The predictors are {names(predictors, 50)}."]
    if groups := [name for name in predictors if len(fit.columns[name]) > 1]:
        said.append(f"A model holds all the columns of {names(groups)}, or none.")
    if fit.needs:
        said.append(f"No model holds {names(list(fit.needs), 3)} without the terms that it needs.")
    if fit.weighted:
        said.append("A row with twice the weight is taken to have half the variance.")
    return " ".join(said)


def about_the_method(fit: Selection) -> str:
    """Whether the results are exact, and the priors."""
    method, priors, *_ = heading(fit)
    return escaped(f"{method}. {priors}.")
