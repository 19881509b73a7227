"""A result's summary, for a terminal and for Jupyter."""

import html
import textwrap
from collections.abc import Sequence
from decimal import Decimal

import pandas as pd

from medianmodel.phrases import counted, listed, printable, quoted, significant
from medianmodel.selector.results.fitted_model import FittedModel
from medianmodel.selector.results.model_choice import Choice
from medianmodel.selector.search.signals import LEVEL

WIDE = 20
"""A table of more free predictors than this lists only the chosen ones, by their inclusion."""

MOST_WIDE_ROWS = 12
MOST_SETS = 6
MOST_NAMES = 30
"""These hold a wide table's summary to one screen."""

MOST_LEVELS = 12
"""A factor with more columns than this takes one line."""

WIDTH = 79
"""A terminal's."""

ONLY_FOUND = "cover only the models found: with more columns than rows, a better one can hide"

Block = str | pd.DataFrame
"""Lines of prose, or a table."""


def three_models(fit: Choice) -> dict[str, FittedModel]:
    """The three models, by the labels that tables and plots give them."""
    return {"MPM": fit.median, "HPM": fit.highest, "optimal": fit.optimal}


def likeliest(fit: Choice, most: int | None = None) -> list[str]:
    """At most `most` predictors, by falling inclusion. The `findings` have priority."""
    chosen = findings(fit)
    priority = fit.inclusion + fit.inclusion.index.isin(chosen)
    shown = priority.nlargest(most or max(len(chosen) + 10, 2 * WIDE + 5)).index
    inclusion = fit.inclusion[fit.inclusion.index.isin(shown)].round(9)
    return list(inclusion.sort_values(ascending=False, kind="stable").index)


def findings(fit: Choice) -> set[str]:
    """The signals' leads, and the predictors of every model but the optimal one."""
    models = [fit.recommended, fit.median, fit.highest]
    return set(fit.signals()["lead"]).union(*(model.variables for model in models))


def leading(fit: Choice) -> list[str]:
    """The predictors that get a row: all of them, or in a wide table the kept and the findings."""
    if not _is_wide(fit):
        return list(fit.inclusion.index)
    chosen = findings(fit).difference(fit.kept)
    free = [name for name in likeliest(fit) if name not in fit.kept]
    # With little found, the runners-up show how little there was to find.
    shown = [name for place, name in enumerate(free) if name in chosen or place < 3]
    first = sorted(shown, key=lambda name: name not in fit.recommended.variables)[:MOST_WIDE_ROWS]
    return [*fit.kept, *(name for name in shown if name in first)]


def title(fit: Choice) -> str:
    """The response, and the size of the table."""
    rows = counted(fit.n, "weighted row" if fit.weighted else "row")
    predictors = counted(len(fit.inclusion), "predictor")
    return f"Model choice for {printable(fit.response)}: {rows}, {predictors}"


def answer(fit: Choice) -> list[Block]:
    """The recommended model, why it is that one, and the signals."""
    own = [name for name in fit.recommended.variables if name not in fit.kept]
    held = _named(own, MOST_NAMES) or "no predictor"
    if fit.kept:
        held += ", beside the kept" if own else " but the kept"
    signals = fit.signals()
    alone = signals[signals["members"].map(len) == 1]
    sets = signals.drop(alone.index)
    meaning = f"Signals, each at least {LEVEL:.0%} sure to hold a predictor that belongs"
    lines = [f"{meaning}:" if len(signals) else f"{meaning}: none"]
    if len(alone):
        lines.append(f"Alone: {_named(list(alone['lead']), MOST_NAMES)}")
    reason = fit.reason
    if fit.recommended.variables != fit.median.variables:
        reason += " It is for prediction: the findings are the signals."
    blocks: list[Block] = [f"Recommended model: {held}\n{reason}", "\n".join(lines)]
    if len(sets):
        shown = sets.head(MOST_SETS)
        table = {
            "One of": list(map(_few_of, shown["members"])),
            "probability": shown["probability"].map("{:.3f}".format),
            "least correlation": shown["least_correlation"].map("{:.3f}".format),
        }
        blocks.append(pd.DataFrame(table))
    if len(sets) > MOST_SETS:
        blocks.append(f"For all {len(sets)} such sets, see signals().")
    return blocks


def heading(fit: Choice) -> list[str]:
    """The method and the priors in force."""
    count = f"{Decimal(fit.model_count):{',' if fit.model_count < 10**13 else '.1e'}}"
    count = count if fit.counted else f"over {count}"
    method = f"Exact, by enumeration of all {count} models"
    if fit.model_count == 1:
        method = "Exact, since there is only one model"
    if fit.method == "sample":
        error = fit.inclusion_error.max()
        method = f"Estimated by sampling from {count} models; inclusion errors up to {error:.2g}"
        method += f", which {ONLY_FOUND}" * fit.may_have_missed
    lines = [
        method,
        f"Priors: {fit.prior} on the coefficients, {printable(fit.model_prior)} on the models",
    ]
    if fit.needs:
        lines.append(f"Heredity: no model has {listed(list(fit.needs), 3)} without what it needs")
    if fit.kept:
        lines.append(f"Kept in every model: {listed(fit.kept, 10)}")
    if fit.max_columns is None and fit.max_size < len(fit.inclusion) - len(fit.kept):
        lines.append(f"Size limit: {counted(fit.max_size, 'free predictor')}")
    return lines


def tables(fit: Choice) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The models side by side: what each is worth, and their coefficients."""
    least = fit.optimal.risk or 0.0
    worth = {
        label: {
            "predictors": str(len(model.variables)),
            "probability": f"{model.probability:.3g}",
            "log Bayes factor": f"{model.log_bayes_factor:z.2f}",
            "R squared": f"{model.r_squared:.3f}",
            "risk": significant(model.risk or 0.0, 3),
            "risk / optimal": _ratio(model.risk or 0.0, least),
        }
        for label, model in _compared(fit).items()
    }
    rows = [_row(fit, name) for name in _row_names(fit)]
    # A wide table has no rows for the predictors that only the optimal model holds.
    coefficients = pd.DataFrame(rows).drop(columns=["optimal"] * _is_wide(fit))
    return pd.DataFrame(worth).rename_axis("").reset_index(), coefficients


def paragraphs(fit: Choice) -> list[str]:
    """A key to the tables, and the result's notes."""
    key = (
        "MPM: inclusion at least 1/2. HPM: the most probable. Optimal: the least risk, or mean "
        "squared distance from the average fit; it is for prediction, and is not a finding."
    )
    if fit.baselines:
        levels = [f"{quoted(level)} for {quoted(name)}" for name, level in fit.baselines.items()]
        key += f" Levels are measured from a baseline: {listed(levels, 10, str)}."
    if fit.centres:
        centres = [f"{quoted(name)} less {significant(x)}" for name, x in fit.centres.items()]
        key += f" Interactions are products of centred columns: {listed(centres, 10, str)}."
    if fit.method == "sample" and fit.highest.proved:
        key += " The HPM is proved. The optimal model is the best found."
    elif fit.method == "sample":
        key += " The HPM and the optimal model are the best found."
    if hidden := len(fit.inclusion) - len(leading(fit)):
        key += f" Not shown: {counted(hidden, 'other predictor')}."
    return [key, *(f"Note: {note}" for note in fit.notes)]


def as_text(fit: Choice) -> str:
    """Lines of at most `WIDTH` characters, unless a name is long."""
    text = title(fit)
    for block in _blocks(fit):
        if isinstance(block, str):
            lines = [
                textwrap.fill(line, WIDTH, break_on_hyphens=False) for line in block.split("\n")
            ]
        else:
            labels, *numbers = ([str(header), *cells] for header, cells in block.items())
            padded = [[cell.ljust(max(map(len, labels))) for cell in labels]]
            padded += [[cell.rjust(max(map(len, cells))) for cell in cells] for cells in numbers]
            lines = ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]
        text += ("\n" if lines[0].startswith("One of") else "\n\n") + "\n".join(lines)
    return text


def as_html(fit: Choice) -> str:
    """Names are escaped, and hidden from MathJax."""
    parts = [f"<p><strong>{html.escape(title(fit))}</strong></p>"]
    for block in _blocks(fit):
        if isinstance(block, str):
            parts.append("<p>" + html.escape(block).replace("\n", "<br>") + "</p>")
        else:
            parts.append(block.to_html(index=False, border=0))
    body = "\n".join(parts).replace("$", "<span>$</span>")
    return f'<div class="tex2jax_ignore mathjax_ignore">\n{body}\n</div>'


def _blocks(fit: Choice) -> list[Block]:
    return [*answer(fit), "\n".join(heading(fit)), *tables(fit), "\n".join(paragraphs(fit))]


def _few_of(members: Sequence[str]) -> str:
    """Up to three, as far as they leave room for the numbers beside them."""
    texts = [_named(members, most) for most in (3, 2, 1)]
    return next((text for text in texts if len(text) <= WIDTH - 32), texts[-1])


def _is_wide(fit: Choice) -> bool:
    return len(fit.inclusion) - len(fit.kept) > WIDE


def _named(predictors: Sequence[str], most: int) -> str:
    return listed(predictors, most, printable)


def _compared(fit: Choice) -> dict[str, FittedModel]:
    """The three models, after the recommended one if it is none of them."""
    models = three_models(fit)
    if any(model.variables == fit.recommended.variables for model in models.values()):
        return models
    return {"recommended": fit.recommended, **models}


def _row_names(fit: Choice) -> list[str]:
    """The intercept and the leading predictors. A small group is followed by its columns."""
    rows = [fit.coefficients.index[0]]
    for name in leading(fit):
        columns = fit.columns[name] if len(fit.columns[name]) <= MOST_LEVELS else ()
        rows += dict.fromkeys([name, *columns])
    return rows


def _row(fit: Choice, name: str) -> dict[str, str]:
    inclusion = f"{fit.inclusion[name]:.3f}" if name in fit.inclusion else ""
    row = {"": printable(name), "inclusion": inclusion}
    for label, model in _compared(fit).items():
        row[label] = "in" if name in model.variables else "."
        if name in model.coefficients.index:
            row[label] = significant(model.coefficients["mean"][name])
    known = name in fit.coefficients.index
    row["average"] = significant(fit.coefficients["mean"][name]) if known else ""
    row["sd"] = significant(fit.coefficients["sd"][name], 3) if known else ""
    return row


def _ratio(risk: float, least: float) -> str:
    if abs(risk - least) <= 1e-9 * least:
        return "1"
    return significant(risk / least, 3) if risk < 1e6 * least else "> 1e6"
