"""A table whose cells are Markdown, as the text of a CSV file and of a LaTeX file."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from medianmodel.studies.outcomes import METHODS

CODE_SPAN = r"(?P<fence>`+)(?P<code>[^`].*?)(?<!`)(?P=fence)(?!`)"

_LATEX = str.maketrans(
    {sign: "\\" + sign for sign in "%&#_${}"}
    | {sign: f"{{{sign}}}" for sign in "[*"}  # after a row's end, these would be read as options
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "−": "$-$"}
    | {"`": r"\textasciigrave{}", "≤": r"$\le$", "≥": r"$\ge$"}
)

_TOKENS = re.compile(
    rf"{CODE_SPAN}|(?P<maths>\$[^$]+\$)|\*\*(?P<bold>.+?)\*\*"
    r"|\[(?P<link>[^\[\]]+)\]\([\w./#-]+\)|\\[^\w\s]|."
)


def csv(frame: pd.DataFrame) -> str:
    """The frame at full precision, with nothing in it that a spreadsheet would run."""
    return frame.map(inert).rename(columns=inert).to_csv(index=False, lineterminator="\n")


def latex(rows: Sequence[Sequence[str]], aligns: str, caption: str, recipe: str | None) -> str:
    """A `tabular` that needs no package, under its caption as a comment. Row 0 is the head."""
    head, *body = (" & ".join(map(_latex, row)) + r" \\" for row in rows)
    for j, row in enumerate(rows[1:]):
        if len(row) == 1 < len(aligns):  # a lone cell spans the table
            body[j] = rf"\multicolumn{{{len(aligns)}}}{{l}}{{{_latex(row[0])}}} \\"
    lines = [f"% {_latex(caption)}", rf"\begin{{tabular}}{{{aligns}}}"]
    lines += [r"\hline", head, r"\hline", *body, r"\hline"]
    if recipe:
        foot = rf"\footnotesize Recipe \texttt{{{recipe}}}: {METHODS[recipe]}."
        lines.append(rf"\multicolumn{{{len(aligns)}}}{{l}}{{{foot}}} \\")
    return "\n".join([*lines, "\\end{tabular}\n"])


def plain(value: Any) -> Any:
    """A cell without its Markdown. Mathematics stays as TeX, and a number stays a number."""

    def convert(token: re.Match[str]) -> str:
        if inner := token["bold"] or token["link"]:
            return str(plain(inner))
        return token["code"].strip() if token["code"] else token["maths"] or token[0][-1]

    return _TOKENS.sub(convert, value) if isinstance(value, str) else value


def inert(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets the apostrophe that marks it as text."""
    return f"'{value}" if isinstance(value, str) and re.match(r"\s*[-=+@]", value) else value


def _latex(markdown: str) -> str:
    """A cell of Markdown as LaTeX: mathematics stays, code is set as code, the rest is escaped."""

    def convert(token: re.Match[str]) -> str:
        if token["code"]:
            return rf"\texttt{{{token['code'].strip().translate(_LATEX)}}}"
        if token["bold"]:
            return rf"\textbf{{{_latex(token['bold'])}}}"
        if token["link"]:
            return _latex(token["link"])
        return token["maths"] or token[0][-1].translate(_LATEX)

    return _TOKENS.sub(convert, markdown)
