"""Formulas become mathematics, and nothing that a student writes becomes markup."""

import pytest
from bs4 import BeautifulSoup

from medianmodel.classroom.feedback import with_mathematics


def parsed(text):
    return BeautifulSoup(with_mathematics(text), "html.parser")


@pytest.mark.parametrize(
    ("text", "display"),
    [
        (r"So $\frac{\alpha}{2} < b$.", "inline"),
        (r"So \(\frac{\alpha}{2} < b\).", "inline"),
        ("So\n$$\n\\frac{\\alpha}{2} < b\n$$\n.", "block"),
        (r"So \[\frac{\alpha}{2} < b\].", "block"),
        (r"So $$\begin{aligned} \frac{\alpha}{2} &< b \end{aligned}$$.", "block"),
        (r"So \begin{align} \frac{\alpha}{2} &< b \end{align}.", "block"),
    ],
)
def test_a_formula_is_set_however_it_is_fenced(text, display):
    page = parsed(text)
    assert page.math["display"] == display
    assert page.mfrac.text == "α2"
    assert page.text.replace(" ", "") == "Soα2<b."


@pytest.mark.parametrize(
    "text",
    [
        "From $5 to $10, or \\$3 and \\$4.",
        "`$x$` and\n```\n$y$\n```",
        "One $ here,\n\nand one $ there.",
        r"$\frac{$",
        r"$\newcommand{\a}{xx}\a$",
        "<b>**bold**</b> &lt; [link](javascript:alert(1))",
        "$" + "{" * 1500 + "$",
    ],
)
def test_all_else_is_shown_as_typed(text):
    page = parsed(text)
    assert (page.find(), page.text) == (None, text)


def test_a_price_does_not_swallow_the_formula_after_it():
    page = parsed("It costs $10, so\n$$a$$ and $5 is $b$, or $ c $.")
    assert [formula.text for formula in page("math")] == ["a", "b", "c"]


@pytest.mark.parametrize(
    "tex",
    [
        r"\text{<script>alert(1)</script>}",
        r"\text{&lt;img src=x onerror=alert(1)&#x3E;}",
        r"\href{javascript:alert(1)}{a}",
        r"\style{position:fixed}{a} \class{total}{b}",
        r'\hspace{1em" onclick="alert(1)}',
        r"\operatorname{</math><iframe>}",
    ],
)
def test_a_formula_carries_no_markup(tex):
    tags = parsed(f"${tex}$").find_all()
    assert tags[0].name == "math"
    assert {tag.name for tag in tags} <= {"math", "mrow", "mi", "mo", "mtext", "mspace"}
    assert {key for tag in tags for key in tag.attrs} <= {"display", "width"}
