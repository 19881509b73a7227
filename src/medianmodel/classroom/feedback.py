"""A student's feedback: one page with no scripts, on which all that they wrote stays text.

Formulas are set in MathML, which browsers draw without a script, a font or a network.
"""

import re
from functools import lru_cache
from html import escape, unescape
from pathlib import Path
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

from medianmodel.classroom.assignment import Assignment, replace_file
from medianmodel.classroom.cells import code_by_mark, is_check, name_of
from medianmodel.classroom.results import AWAITING, Item, Result

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<style>
body { font: 1rem/1.5 system-ui, sans-serif; max-width: 46rem; margin: 2rem auto; padding: 0 1rem }
body { overflow-wrap: anywhere }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #ccc }
h3 { font-size: 1rem }
pre { background: #f4f4f4; padding: 0.75rem; white-space: pre-wrap; font-size: 0.85rem }
.prose { background: #f4f4f4; padding: 0.75rem; white-space: pre-wrap }
math { font-size: 1.1em; max-width: 100%; overflow: auto hidden; padding: 0.15em 0 }
mtd[columnalign=left] { text-align: left; padding-left: 0 }
mtd[columnalign=right] { text-align: right; text-align: -webkit-right; padding-right: 0 }
img { max-width: 100% }
.total { font-size: 1.3rem; font-weight: bold }
.hint, .comment { border-left: 4px solid #d55e00; padding-left: 0.75rem }
.comment { border-color: #0072b2; white-space: pre-wrap }
</style>"""

# A formula has 2,000 characters at most, so that a sign with no partner starts no long search.
# A dollar sign that looks like the start of a price, or of another formula, closes none.
_CODE_OR_FORMULA = re.compile(
    r"""(?P<ticks>`{1,3}).{1,2000}?(?P=ticks) | \\\$
    | \n?\$\$(?P<display>.{1,2000}?)\$\$\n?
    | \n?\\\[(?P<bracketed>.{1,2000}?)\\\]\n?
    | \n?(?P<environment>\\begin\{(?P<kind>\w+\*?)\}.{1,2000}?\\end\{(?P=kind)\})\n?
    | \$(?P<inline>(?:[^$\n]|\n(?!\n)){1,2000})(?!\$\d|(?<=\s)\$[\w\\$])\$
    | \\\((?P<parenthesised>.{1,2000}?)\\\)""",
    re.VERBOSE | re.DOTALL,
)
# The converter also writes links, styles and colours, as a formula tells it to.
_LAYOUT = {"accent", "columnalign", "display", "displaystyle", "fence", "form", "linethickness"}
_LAYOUT |= {"mathvariant", "maxsize", "minsize", "movablelimits", "stretchy", "width"}


def feedback_page(assignment: Assignment, student: str) -> Path:
    """Where the page is, which is where nbgrader would put its own."""
    return assignment.notebook("feedback", student).with_suffix(".html")


def write_feedback(assignment: Assignment, result: Result) -> None:
    """Replace the student's page. It has model answers and hidden tests only on request."""
    title = escape(f"{assignment.name}: feedback for {result.name}")
    total = escape(_total(result, assignment.max_score))
    lines = [_HEAD, f'<title>{title}</title>\n<h1>{title}</h1>\n<p class="total">{total}</p>']
    for item in result.items:
        if (heading := f"<h2>{escape(item.task)}</h2>") not in lines:
            lines.append(heading)
        lines += _section(item)
        if assignment.show_answers:
            model = _block(_model_answer(assignment, item.name), item.is_prose)
            lines.append(f"<details><summary>Model answer</summary>{model}</details>")
    page = "\n".join([*lines, "</html>\n"])
    replace_file(feedback_page(assignment, result.student), page.encode(errors="replace"))


def _total(result: Result, max_score: float) -> str:
    if result.cause:
        cause = result.cause.partition(";")[0]  # the rest is advice to the instructor
        return f"Your work could not be graded: {cause}. Please talk to your instructor."
    if result.status == AWAITING:
        return "Your total will appear here once your written answers are marked."
    late = f", after a late penalty of {result.penalty:g}" if result.penalty else ""
    return f"Total: {result.earned:g} of {max_score:g}{late}"


def _section(item: Item) -> list[str]:
    kind = "Written answer" if item.by_hand else "Code"
    marks = "not yet marked" if item.score is None else f"{item.score:g} of {item.max_score:g}"
    lines = [f"<h3>{kind}: {marks}</h3>"]
    if item.comment:
        comment = with_mathematics(item.comment)
        lines.append(f'<p class="comment"><b>From the marker:</b> {comment}</p>')
    show = with_mathematics if item.by_hand else escape
    lines += [f'<p class="hint">{show(hint)}</p>' for hint in item.hints]
    if item.answer:
        lines.append(_block(item.answer, item.is_prose))
    for name, forms in item.attachments.items():
        for form in sorted(forms.keys() & {"image/png", "image/jpeg", "image/gif"}):
            address = escape(f"data:{form};base64,{forms[form]}")
            lines.append(f'<img alt="{escape(name)}" src="{address}">')
    return lines


def _model_answer(assignment: Assignment, name: str) -> str:
    """The instructor's version of a cell, after that of the code which it checks."""
    cells = [cell for cell in assignment.source.cells if name_of(cell) == name]
    if any(map(is_check, cells)):
        cells = code_by_mark(assignment.source)[name] + cells
    return "\n\n".join(cell.source for cell in cells)


def _block(text: str, is_prose: bool) -> str:
    if is_prose:
        return f'<div class="prose">{with_mathematics(text)}</div>'
    return f"<pre>{escape(text)}</pre>"


def with_mathematics(text: str) -> str:
    """HTML in which the formulas are mathematics, and all else is text."""
    html = ""
    done = 0
    for found in _CODE_OR_FORMULA.finditer(text):
        inline = found["inline"] or found["parenthesised"]
        tex = inline or found["display"] or found["bracketed"] or found["environment"]
        if tex and (formula := _formula(tex, "inline" if inline else "block")):
            html += escape(text[done : found.start()]) + formula
            done = found.end()
    return html + escape(text[done:])


@lru_cache(maxsize=1000)
def _formula(tex: str, display: str) -> str | None:
    """None for one that cannot be set, which is then shown as it was typed."""
    if re.search(r"\\(def|let|\w*newcommand|\w*newenvironment|Declare)", tex):
        return None  # a few macros can expand into gigabytes
    tex = re.sub(r"\{(aligned|align)\}", "{align*}", tex)  # the only spelling set without numbers
    try:
        return _mathml(convert_to_element(tex, display=display))
    except Exception:  # the converter's errors have no common class
        return None


def _mathml(element: Element) -> str:
    """The converter's own writer would let tags through from inside `\\text`."""
    if not re.fullmatch("m[a-z]+", element.tag):
        raise ValueError(element.tag)
    layout = [f' {key}="{escape(value)}"' for key, value in element.items() if key in _LAYOUT]
    inside = escape(unescape(element.text or "")) + "".join(map(_mathml, element))
    return f"<{element.tag}{''.join(layout)}>{inside}</{element.tag}>"
