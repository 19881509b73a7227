"""What a chapter shows: computed prose, tables and figures.

Each output is plain Markdown or SVG, which any Jupyter front end can show. Its metadata carries
the MyST form, numbered and captioned, which the book uses in its place.
"""

import html
import io
import json
import os
import re
from base64 import b64encode
from collections.abc import Callable, Mapping
from inspect import cleandoc
from pathlib import Path
from textwrap import indent
from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import display
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from medianmodel import exports
from medianmodel.phrases import code as code
from medianmodel.plots.style import STYLE, styled

OUTPUT_VARIABLE = "MEDIANMODEL_OUTPUT"
"""Names the folder for figure and table files. Without it, a notebook writes no file."""

NO_FIGURES_VARIABLE = "MEDIANMODEL_NO_FIGURES"
"""Set by a sweep, which keeps only the tables and need not spend time on rendering."""

_NUMERIC = re.compile(r"[-−+\d.,%e*\\ ±()—]*")

_numbers: dict[str, str] = {}

Format = str | Callable[[Any], str]


def setup() -> None:
    """Give the notebook's own plots the book's style."""
    plt.switch_backend(plt.get_backend())  # Jupyter's backend sets its own style when first used
    mpl.rcParams.update(STYLE)


def say(text: str) -> None:
    """Show a paragraph of Markdown whose numbers or verdicts were computed."""
    _show(cleandoc(text))


def note(title: str, text: str) -> None:
    """Show a boxed remark, such as that a comparison with the print no longer applies."""
    text = cleandoc(text)
    boxed = f":::{{admonition}} {title}\n:class: note\n{text}\n:::"
    _show(indent(f"**{title}.** {text}", "> ", lambda line: True), myst=boxed)


def verdict(item: str, text: str) -> None:
    """Say how an item of a supplement, other than a table or figure, compares with the print."""
    text = cleandoc(text)
    _show(text, item=item, verdict=text)


def number(numbers: Mapping[str, str]) -> None:
    """Set the numbers of the chapter's figures and tables. `make notebooks` writes the call."""
    _numbers.update(numbers)


def label(kind: str, name: str) -> str:
    """What a link calls the `"Figure"` or `"Table"` of this name."""
    return f"{kind[:3].lower()}-{name}"


def supplement_number(label: str) -> str | None:
    """The supplement's own number, such as S.4 for `tab-s4` or for its variant `tab-s4-other`."""
    found = re.fullmatch(r"(?:fig|tab)-s(\d)(?:-.+)?", label)
    return f"S.{found[1]}" if found else None


def table(
    frame: pd.DataFrame,
    name: str,
    caption: str,
    formats: Mapping[str, Format] | Format = ".3g",
    export: pd.DataFrame | None = None,
    *,
    recipe: str | None = None,
    verdict: str = "",
) -> None:
    """Typeset `frame`, whose headers and text cells are Markdown, as the table `tab-NAME`.

    `formats` is a format or function for the floats, or one for each column. The build writes
    the table to `tables/NAME.tex`, with its `recipe` at the foot, and to `tables/NAME.csv`, where
    `export` may take its place. If that holds other recipes too, the page links to the rows of this
    one, in `tables/NAME-shown.csv`. The linked file also gets the page's columns Error and Match.
    A supplement's table ends its caption with a `verdict`.
    """
    columns = []
    aligns = ""
    for header, values in frame.items():
        form = formats.get(str(header), ".3g") if isinstance(formats, Mapping) else formats
        cells = [_cell(value, form) for value in values]
        columns.append([str(header), *cells])
        aligns += "r" if all(_NUMERIC.fullmatch(cell) for cell in cells) else "l"
    rows = list(zip(*columns, strict=True))
    lines = [" | ".join(cell.replace("|", r"\|") for cell in row) for row in rows]
    lines.insert(1, " | ".join("--:" if align == "r" else ":--" for align in aligns))
    body = "\n".join(f"| {line} |" for line in lines)
    caption = _one_line(f"{caption} {verdict}")
    if export is None:
        export = frame.map(exports.plain).rename(columns=exports.plain)
    heading = f"{_title('Table', name)} {caption}".strip()
    linked = name
    if recipe and "recipe" in export and (export["recipe"] != recipe).any():
        _write({f"tables/{name}.csv": exports.csv(export).encode()})
        export = export[export["recipe"] == recipe]
        linked = f"{name}-shown"
    if recipe:
        export = export.assign(**frame.filter(["Error", "Match"]).map(exports.plain))
    files = {
        f"tables/{linked}.csv": exports.csv(export).encode(),
        f"tables/{name}.tex": exports.latex(rows, aligns, heading, recipe).encode(),
    }
    item = label("Table", name)
    _show(
        f"{_caption('Table', name, caption)}\n\n{body}",
        myst=f":::{{table}} {caption}\n:name: {item}\n\n{body}\n:::",
        files=_write(files),
        item=item,
        recipe=recipe,
        verdict=_one_line(verdict),
    )


@styled
def figure(
    drawing: Figure | Axes,
    name: str,
    caption: str,
    alt: str,
    *,
    verdict: str = "",
    moving: Mapping[str, object] | None = None,
) -> None:
    """Show a drawing as the figure `fig-NAME`. The build writes `figures/NAME.svg` and `.pdf`.

    A supplement's figure ends its caption with a `verdict`.

    With `moving`, the site shows a picture that the reader steps through, and the drawing is its
    still for print and for Jupyter. `moving` names a `view` of `book/_static/moving.js`, and lists
    the `frames` for it, with every number and sentence already worked out.
    """
    whole = drawing.get_figure(root=True)
    assert whole is not None
    plt.close(whole)
    if os.environ.get(NO_FIGURES_VARIABLE):
        return
    svg = io.BytesIO()
    pdf = io.BytesIO()
    whole.savefig(svg, format="svg", metadata={"Date": None})
    if OUTPUT_VARIABLE in os.environ:
        whole.set_layout_engine("none")  # The layout is settled, and is half the cost of saving.
        whole.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    files = {f"figures/{name}.svg": svg.getvalue(), f"figures/{name}.pdf": pdf.getvalue()}
    caption = _one_line(f"{caption} {verdict}")
    alt = _one_line(alt)
    # JupyterLab hides the SVG of a notebook that it did not run, but shows it inside an <img>.
    address = f"data:image/svg+xml;base64,{b64encode(svg.getvalue()).decode()}"
    image = f'<img src="{address}" alt="{html.escape(alt)}">'
    item = label("Figure", name)
    options = f":name: {item}\n:alt: {json.dumps(alt, ensure_ascii=False)}"
    frames = html.escape(json.dumps(moving))
    player = f'<div class="moving" data-picture="{frames}"></div>\n\n' if moving else ""
    _show(
        {"image/svg+xml": svg.getvalue().decode(), "text/html": image},
        myst=f"{player}:::{{figure}} /figures/{name}.*\n{options}\n\n{caption}\n:::",
        player=player,
        files=_write(files),
        item=item,
        verdict=_one_line(verdict),
    )
    _show(_caption("Figure", name, caption), myst="")


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _title(kind: str, name: str) -> str:
    number = supplement_number(label(kind, name)) or _numbers.get(label(kind, name))
    return f"{kind} {number}." if number else ""


def _caption(kind: str, name: str, caption: str) -> str:
    if title := _title(kind, name):
        return f'**{title}** <a id="{label(kind, name)}"></a>{caption}'
    return f"*{caption}*"


def _cell(value: Any, form: Format) -> str:
    if pd.isna(value):
        return "—"
    if callable(form):
        return form(value)
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if pd.api.types.is_float(value):
        return re.sub("^-", "−", format(value, "z" + form))
    return f"{value:,}" if pd.api.types.is_integer(value) else str(value)


def _show(content: str | dict[str, str], **metadata: object) -> None:
    """Display Markdown, or several forms of one thing by their MIME types."""
    forms = {"text/markdown": content} if isinstance(content, str) else content
    display(forms, raw=True, metadata=metadata)


def _write(files: Mapping[str, bytes]) -> list[str]:
    """Write the files if this is a build, and return their names."""
    if folder := os.environ.get(OUTPUT_VARIABLE):
        for relative, content in files.items():
            path = Path(folder, relative)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    return list(files)
