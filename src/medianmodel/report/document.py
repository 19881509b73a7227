"""The report as one HTML file, which needs no other file, no script and no network."""

import base64
import html
import io
import warnings
from importlib.metadata import version
from importlib.resources import files
from string import Template
from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
import pandas as pd
from markdown_it import MarkdownIt

from medianmodel import exports
from medianmodel.phrases import code, name_parts
from medianmodel.plots.layout import narrow
from medianmodel.plots.style import styled
from medianmodel.report import answer, figures, prose, sensitivity, tables
from medianmodel.report.analysis import analyse, enumeration_cost
from medianmodel.report.wording import escaped
from medianmodel.selector.search.exact.planning import QUICK

# The work of 26 predictors. A report needs more passes over the models, and shows two decimals.
MOST_WORK = QUICK // 16
LONGEST_WORD = 22  # in a name; a phone has no room for more beside a table's numbers
# In LaTeX, a longer name takes a line of its own, and a longer table is cut in pages.
LATEX_LETTERS = 16
LATEX_LINES = 50
SPARED = "The models were sampled to save time. For exact results, add `--method enumerate`."
MARKDOWN = MarkdownIt("commonmark", {"html": False})


def _breakable_code(renderer: Any, tokens: Any, index: int, *_: Any) -> str:
    """A long name breaks between its words, where a line must break at all."""
    parts = name_parts(tokens[index].content, LONGEST_WORD)
    return f"<code>{'<wbr>'.join(map(html.escape, parts))}</code>"


MARKDOWN.add_render_rule("code_inline", _breakable_code)


def html_report(table: pd.DataFrame, source: str, **options: Any) -> str:
    """The report on `select(table, **options)`, for a table whose file is called `source`."""
    method = [_settings(options)]
    is_auto = options.get("method", "auto") == "auto"
    if is_auto and MOST_WORK < enumeration_cost(table, **options) <= QUICK:
        options["method"] = "sample"
        method.append(SPARED)
    analysis = analyse(table, **options)
    fit = analysis.fit
    varied = sensitivity.vary_priors(fit, table, **options)
    fates = sensitivity.fates(varied)
    folder = files("medianmodel.report")
    with mpl.rc_context(), warnings.catch_warnings():
        figures.leave_text_to_the_browser()
        return Template((folder / "template.html").read_text("utf-8")).substitute(
            style=(folder / "style.css").read_text("utf-8"),
            response=html.escape(fit.response),
            version=version("medianmodel"),
            data=_blocks(prose.about_the_data(fit, source)),
            headline=_blocks(answer.headline(fit)),
            findings_figure=_figure(figures.findings(analysis)),
            findings=_blocks(answer.findings(analysis)),
            doubts=_blocks(answer.doubts(fit, fates)),
            warnings=_blocks(answer.warnings(fit)),
            equation=_blocks(answer.equation(analysis)),
            recommended_table=_table(tables.recommended(fit), "recommended", with_latex=True),
            predictors_figure=_figure(figures.predictors(fit)),
            coefficients_table=_table(tables.coefficients(fit), "coefficients", with_latex=True),
            stability=_blocks(sensitivity.stability(varied, fates)),
            priors_figure=_figure(figures.priors(fates)) if fates else "",
            changes_table=_table(tables.changes(varied), "changes"),
            residuals_figure=_figure(figures.residuals(analysis)),
            reason=_blocks(escaped(fit.reason)),
            models_table=_table(tables.models(fit), "models"),
            method=_blocks(prose.small_print(fit), *method),
            members_table=_table(tables.members(fit), "signals"),
        )


def _blocks(*paragraphs: str) -> str:
    return str(MARKDOWN.render("\n\n".join(paragraphs)))


def _settings(options: dict[str, Any]) -> str:
    given = [
        code(f"{name}={value!r}") for name, value in options.items() if value not in (None, ())
    ]
    return f"The options of `select` were {', '.join(given)}."


def _table(table: tables.Table, name: str, with_latex: bool = False) -> str:
    """A table, over links that hold its CSV file and any LaTeX."""
    if table.cells.empty:
        return "<p>There are none.</p>"
    cells = table.cells.map(MARKDOWN.renderInline)
    body = cells.to_html(index=False, escape=False, border=0, justify="unset")
    # With a byte-order mark, Excel reads the file as Unicode.
    csv = "\ufeff" + exports.csv(table.export)
    links = f'<a download="{name}.csv" href="{_url("text/csv", csv)}">CSV</a>'
    if with_latex:
        address = _url("text/x-tex", _latex(table))
        links += f', or these rows as <a download="{name}.tex" href="{address}">LaTeX</a>'
    return (
        f'<figure class="table" id="{name}">'
        f"<figcaption>{MARKDOWN.renderInline(table.caption)}</figcaption><div>{body}</div></figure>"
        f'<p class="downloads">Save the full table as {links}.</p>'
    )


def _latex(table: tables.Table) -> str:
    """Small and close-set, to fit between the margins of A4."""
    head = list(table.cells.columns)
    pages: list[list[list[str]]] = [[]]
    for name, *numbers in table.cells.to_numpy().tolist():
        if len(pages[-1]) >= LATEX_LINES:
            pages.append([])
        is_long = len(exports.plain(name)) > LATEX_LETTERS
        pages[-1] += [[name], ["", *numbers]] if is_long else [[name, *numbers]]
    aligns = "l" + "r" * (len(head) - 1)
    parts = [
        "\\noindent "
        + exports.latex([head, *rows], aligns, "Continued" if page else table.caption, None)
        for page, rows in enumerate(pages)
    ]
    return "{\\footnotesize\\setlength{\\tabcolsep}{2.5pt}\n" + "\n".join(parts) + "}\n"


@styled
def _figure(picture: figures.Picture) -> str:
    """On a phone it is drawn again, narrower. A box that is ticked by a tap then enlarges it."""
    figure = picture.drawing.get_figure(root=True)
    assert figure is not None
    wide = _svg_url(figure)
    narrow(picture.drawing, figure)
    for_phones = _svg_url(figure)
    plt.close(figure)
    return (
        '<figure><label><input type="checkbox" aria-label="Enlarge this figure">'
        f'<picture><source media="screen and (max-width: 520px)" srcset="{for_phones}">'
        f'<img src="{wide}" alt="{html.escape(picture.alt)}"></picture></label>'
        f"<figcaption>{MARKDOWN.renderInline(picture.caption)}</figcaption></figure>"
    )


def _svg_url(figure: Any) -> str:
    svg = io.StringIO()
    figure.savefig(svg, format="svg", metadata={"Date": None})
    return _url("image/svg+xml", svg.getvalue())


def _url(kind: str, text: str) -> str:
    return f"data:{kind};charset=utf-8;base64,{base64.b64encode(text.encode()).decode()}"
