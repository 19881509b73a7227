"""The report's small print: what was analysed, and how."""

from medianmodel.phrases import code, counted
from medianmodel.report.wording import bullets, escaped, markdown, names
from medianmodel.selector.results.selection import Selection
from medianmodel.selector.results.summary import heading


def about_the_data(fit: Selection, source: str) -> str:
    """The size of the table that is called `source`."""
    rows = counted(fit.n, "weighted row" if fit.weighted else "row")
    return f"From {rows} and {counted(len(fit.inclusion), 'predictor')} in {code(source)}."


def small_print(fit: Selection) -> str:
    """The candidates, the method, and the notes that cannot change a finding."""
    method, priors, *_ = map(escaped, heading(fit))
    said = f"The predictors are {names(list(fit.columns), 20)}.\n\n{method}. {priors}."
    if fit.needs:
        said += f" No model holds {names(list(fit.needs), 3)} without the terms that it needs."
    return f"{said}\n\n{bullets(markdown(note) for note in fit.remarks if note.minor)}"
