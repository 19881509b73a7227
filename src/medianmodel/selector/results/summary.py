"""A result's summary, for a terminal and for Jupyter: the findings first, and then one model."""

import html
import math
import textwrap
from decimal import Decimal

import pandas as pd

from medianmodel.phrases import counted, listed, printable, quoted, significant
from medianmodel.selector.results.findings import Finding
from medianmodel.selector.results.model_choice import Choice
from medianmodel.selector.search.signals import LEVEL

WIDE = 20
"""With more free predictors than this, the table lists only the chosen and the likeliest."""

MOST_WIDE_ROWS = 12
MOST_FINDINGS = 20
MOST_NAMES = 30
"""These keep a wide table's summary short."""

MOST_LEVELS = 12
"""A factor with more columns than this takes one line."""

WIDTH = 79
"""A terminal's."""

ADVICE = "Predict with the model average. For one equation, use the recommended model."

ONLY_FOUND = "cover only the models found: with more columns than rows, a better one can hide"

Block = str | pd.DataFrame
"""A paragraph, or a table."""


def title(fit: Choice) -> str:
    """The response, and the size of the table."""
    rows = counted(fit.n, "weighted row" if fit.weighted else "row")
    predictors = counted(len(fit.inclusion), "predictor")
    return f"Model choice for {printable(fit.response)}: {rows}, {predictors}"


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
        if fit.may_have_missed:
            method += f", which {ONLY_FOUND}"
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


def as_text(fit: Choice) -> str:
    """Lines of at most `WIDTH` characters, unless a name is long."""
    sections = ("\n".join(map(_plain, section)) for section in _sections(fit))
    return "\n\n".join([title(fit), *sections])


def as_html(fit: Choice) -> str:
    """Names are escaped, and hidden from MathJax."""
    parts = [f"<p><strong>{html.escape(title(fit))}</strong></p>"]
    for section in _sections(fit):
        for block in section:
            if isinstance(block, str):
                parts.append(f"<p>{html.escape(block)}</p>")
            else:
                parts.append(block.to_html(index=False, border=0))
    body = "\n".join(parts).replace("$", "<span>$</span>")
    return f'<div class="tex2jax_ignore mathjax_ignore">\n{body}\n</div>'


def _plain(block: Block) -> str:
    if isinstance(block, str):
        return textwrap.fill(block, WIDTH, break_on_hyphens=False)
    labels, *numbers = ([str(header), *cells] for header, cells in block.items())
    padded = [[cell.ljust(max(map(len, labels))) for cell in labels]]
    padded += [[cell.rjust(max(map(len, cells))) for cell in cells] for cells in numbers]
    return "\n".join("  ".join(row).rstrip() for row in zip(*padded, strict=True))


def _sections(fit: Choice) -> list[list[Block]]:
    notes = sorted(fit.remarks, key=lambda note: note.minor)
    small_print: list[Block] = [ADVICE, *heading(fit), *(f"Note: {note}" for note in notes)]
    return [_findings(fit), _recommended(fit), _coefficients(fit), small_print]


def _findings(fit: Choice) -> list[Block]:
    signals, likely, _ = fit.findings
    blocks: list[Block] = []
    if shown := signals[:MOST_FINDINGS]:
        blocks.append(pd.DataFrame(map(_finding_row, shown)))
        blocks += filter(None, (_caveats(fit, finding) for finding in shown))
    else:
        blocks.append(
            f"No findings: no {'free ' if fit.kept else ''}predictor, and no set of correlated "
            f"ones, is {LEVEL:.0%} certain to matter. That does not show that none does."
        )
    if len(signals) > MOST_FINDINGS:
        blocks.append(f"For all {len(signals):,} findings, see signals() or the JSON.")
    if len(likely):
        each = [f"{printable(str(name))} ({chance:.2f})" for name, chance in likely.items()]
        blocks.append(f"Likely, but not certain: {listed(each, 10, str)}")
    return blocks


def _caveats(fit: Choice, finding: Finding) -> str:
    said = [note.render(printable) for note in finding.about_effect]
    if finding.about_members:
        if not math.isnan(finding.effect):
            lead = f"{printable(finding.lead)}, whose own probability is"
            said.insert(0, f"The effect shown is that of {lead} {fit.inclusion[finding.lead]:.2f}.")
        said.insert(0, finding.about_members.render(printable))
    return " ".join(said)


def _finding_row(finding: Finding) -> dict[str, str]:
    effect, lower, upper = finding.rounded()
    return {
        f"Findings (each at least {LEVEL:.0%} certain)": finding.name.render(printable),
        "probability": _probability(finding.probability),
        "effect": effect,
        "95% limits": effect and f"{lower} to {upper}",
    }


def _recommended(fit: Choice) -> list[Block]:
    free = [name for name in fit.recommended.variables if name not in fit.kept]
    held = listed(free, MOST_NAMES, printable) or "no predictor"
    if fit.kept:
        held += ", beside the kept" if free else " but the kept"
    return [f"Recommended model: {held}", fit.findings.about_recommended.render(printable)]


def _coefficients(fit: Choice) -> list[Block]:
    """The table, and a key to whatever in it does not explain itself."""
    predictors = _listed_predictors(fit)
    rows = [fit.coefficients.index[0]]
    for name in predictors:  # a small group is followed by its columns
        columns = fit.columns[name] if len(fit.columns[name]) <= MOST_LEVELS else ()
        rows += dict.fromkeys([name, *columns])
    blocks: list[Block] = [pd.DataFrame([_coefficient_row(fit, name) for name in rows])]
    if hidden := len(fit.inclusion) - len(predictors):
        blocks.append(f"Not shown: {counted(hidden, 'other predictor')}.")
    if fit.baselines:
        levels = [f"{quoted(level)} for {quoted(name)}" for name, level in fit.baselines.items()]
        blocks.append(f"Levels are measured from a baseline: {listed(levels, 10, str)}.")
    if fit.centres:
        centres = [f"{quoted(name)} less {significant(x)}" for name, x in fit.centres.items()]
        blocks.append(f"Interactions and powers use centred columns: {listed(centres, 10, str)}.")
    return blocks


def _listed_predictors(fit: Choice) -> list[str]:
    """All of them or, in a wide table, the kept ones and then the chosen by falling inclusion."""
    if len(fit.inclusion) - len(fit.kept) <= WIDE:
        return list(fit.inclusion.index)
    order = (-fit.inclusion.to_numpy().round(9)).argsort(kind="stable")
    free = [name for name in fit.inclusion.index[order].tolist() if name not in fit.kept]
    # With little found, the three likeliest show how little there was to find.
    chosen = {*free[:3], *fit.recommended.variables, *(x.lead for x in fit.findings.signals)}
    return [*fit.kept, *[name for name in free if name in chosen][:MOST_WIDE_ROWS]]


def _coefficient_row(fit: Choice, name: str) -> dict[str, str]:
    inclusion = _probability(fit.inclusion[name]) if name in fit.inclusion else ""
    recommended = "in" if name in fit.recommended.variables else "."
    if name in fit.recommended.coefficients.index:
        recommended = significant(fit.recommended.coefficients["mean"][name])
    has_average = name in fit.coefficients.index
    return {
        "": printable(name),
        "probability": "kept" if name in fit.kept else inclusion,
        "recommended model": recommended,
        "model average": significant(fit.coefficients["mean"][name]) if has_average else "",
        "its SD": significant(fit.coefficients["sd"][name], 3) if has_average else "",
    }


def _probability(value: float) -> str:
    """No probability is rounded up to a certainty."""
    return "> 0.999" if value > 0.999 else f"{value:.3f}"
