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
from medianmodel.plots.style import styled
from medianmodel.report import figures, prose, sensitivity, tables
from medianmodel.report.advice import advice
from medianmodel.report.analysis import analyse, is_slow_to_enumerate
from medianmodel.report.wording import markdown
from medianmodel.selector.results.plots import narrow

PLOTS = ("signals", "coefficients", "risk", "models", "sizes")
LONGEST_WORD = 22  # in a name; a phone has no room for more beside a table's numbers
# In LaTeX, a longer name takes a line of its own, and a longer table is cut in pages.
LATEX_LETTERS = 16
LATEX_LINES = 50
SHORT_TABLE = 12  # rows, which are not parted in print
SPARED = "The models were sampled to save time. For exact results, add `--method enumerate`."
MARKDOWN = MarkdownIt("commonmark", {"html": False})


def _breakable_code(renderer: Any, tokens: Any, index: int, *_: Any) -> str:
    """A long name breaks between its words, where a line must break at all."""
    parts = name_parts(tokens[index].content, LONGEST_WORD)
    return f"<code>{'<wbr>'.join(map(html.escape, parts))}</code>"


MARKDOWN.add_render_rule("code_inline", _breakable_code)


def html_report(table: pd.DataFrame, source: str, **options: Any) -> str:
    """The report on `select(table, **options)`, for a table whose file is called `source`."""
    spared = is_slow_to_enumerate(table, **options)
    if spared:
        options["method"] = "sample"
    analysis = analyse(table, **options)
    fit = analysis.fit
    varied = sensitivity.vary_priors(fit, table, **options)
    coefficients = tables.coefficients(fit)
    with mpl.rc_context(), warnings.catch_warnings():
        figures.leave_text_to_the_browser()
        pictures = {f"{kind}_figure": _figure(figures.plot(fit, kind)) for kind in PLOTS}
        pictures["priors_figure"] = _figure(sensitivity.picture(varied))
        pictures["residuals_figure"] = _figure(figures.residuals(analysis))
    folder = files("medianmodel.report")
    return Template((folder / "template.html").read_text("utf-8")).substitute(
        pictures,
        style=(folder / "style.css").read_text("utf-8"),
        title=html.escape(f"Model choice for {fit.response}"),
        version=version("medianmodel"),
        data=_blocks(prose.about_the_data(analysis, source)),
        advice=_blocks(*advice(analysis)),
        notes=_blocks(*(f"> **Take note.** {markdown(note)}" for note in fit.remarks)),
        coefficients_table=_table(coefficients, "coefficients", _latex(coefficients)),
        signals_table=_table(tables.signals(fit), "signals"),
        bands=_blocks(prose.inclusion_bands(fit)),
        three_models=_blocks(prose.three_models(fit)),
        models_table=_table(tables.models(fit), "models"),
        single_models_table=_table(tables.single_models(fit), "single-models"),
        certainty=_blocks(prose.certainty(fit)),
        stability=_blocks(sensitivity.stability(varied)),
        changes_table=_table(sensitivity.table(varied), "changes"),
        moves_table=_table(sensitivity.coefficients(varied), "coefficients-by-prior"),
        method=_blocks(prose.about_the_method(fit), SPARED * spared, _settings(options)),
    )


def _blocks(*paragraphs: str) -> str:
    return str(MARKDOWN.render("\n\n".join(paragraphs)))


def _settings(options: dict[str, Any]) -> str:
    given = [
        code(f"{name}={value!r}") for name, value in options.items() if value not in (None, ())
    ]
    return f"The options of `select` were {', '.join(given)}."


def _table(table: tables.Table, name: str, latex: str = "") -> str:
    """A table, over links that hold its CSV file and any LaTeX, which can also be copied."""
    if table.cells.empty:
        return ""
    cells = table.cells.map(MARKDOWN.renderInline)
    body = cells.to_html(index=False, escape=False, border=0, justify="unset")
    # With a byte-order mark, Excel reads the file as Unicode.
    csv = "\ufeff" + exports.csv(table.cells if table.export is None else table.export)
    links = f'<a download="{name}.csv" href="{_url("text/csv", csv)}">CSV</a>'
    source = ""
    if latex:
        links += ", or these rows as "
        links += f'<a download="{name}.tex" href="{_url("text/x-tex", latex)}">LaTeX</a>'
        source = (
            f"<details><summary>Show the LaTeX</summary><pre>{html.escape(latex)}</pre></details>"
        )
    length = "short" if len(cells) <= SHORT_TABLE else "long"
    return (
        f'<figure class="table {length}" id="{name}">'
        f"<figcaption>{MARKDOWN.renderInline(table.caption)}</figcaption><div>{body}</div></figure>"
        f'<div class="downloads"><p>Save the full table as {links}.</p>{source}</div>'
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
    narrow(figure)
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
