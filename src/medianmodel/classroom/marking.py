"""Marking by hand in the terminal: shows each answer as plain text, and asks for its mark."""

import re
from collections import Counter, defaultdict
from functools import partial

import click

from medianmodel.checks import InputError
from medianmodel.classroom.assignment import Assignment
from medianmodel.classroom.cells import name_of, named
from medianmodel.classroom.feedback import feedback_page, write_feedback
from medianmodel.classroom.recording import record_mark
from medianmodel.classroom.reporting import report, write_grades
from medianmodel.classroom.results import Item, Result, result_of
from medianmodel.phrases import listed

Reply = tuple[float | None, str] | str
"""A mark with its comment, or "b" to go back, or "s" to skip."""

_REPLY = re.compile(
    r"""(?P<mark>\d*[.,]?\d+)
    (?:[.,:;]?\s+
        (?=\#\d|.*[^\W\d])  # a second bare number is more likely a typing slip than a comment
        (?P<reused>(?:\#\d+\s*)*)  # only at the start, since a comment may speak of part #2
        (?P<words>.*)
    )?""",
    re.VERBOSE,
)


def mark_class(assignment: Assignment, again: str | None, code: str | None) -> list[Result]:
    """Go through the unmarked answers a question at a time, or one student's answers or code.

    Each mark reaches the gradebook, the grades file and the feedback at once.
    """
    results = report(assignment)
    queue = _queue(assignment, results, _student(results, again), _student(results, code))
    comments: dict[str, list[str]] = defaultdict(list)
    position = 0
    question = None
    while position < len(queue):
        cell, result = queue[position]
        item = next(item for item in result.items if item.name == cell)
        _show_question(assignment, item, in_full=cell != question)
        question = cell
        _show(
            f"Answer of {result.label} ({position + 1} of {len(queue)})", item.answer or "(None.)"
        )
        if item.attachments:
            _show(f"Its pictures are in {feedback_page(assignment, result.student)}")
        # A comment keeps its number for as long as the marking goes on.
        comments[cell] += [new for new in _comments_on(cell, results) if new not in comments[cell]]
        reply = _ask(item, comments[cell], is_first=position == 0)
        position += -1 if reply == "b" else 1
        if isinstance(reply, tuple):
            record_mark(assignment, result.student, cell, *reply)
            marked = result_of(assignment, result.student)
            result.items, result.notes = marked.items, marked.notes
            write_feedback(assignment, result)
            write_grades(assignment, results)
    return results


def _student(results: list[Result], name: str | None) -> Result | None:
    """The graded student who has this name, in the grades file or else on their folders."""
    graded = {result.label: result for result in results if result.items}
    known = {result.student: result for result in graded.values()} | graded
    if name and name not in known:
        raise InputError(f"name a student who was graded ({listed(list(graded))}), not {name!r}")
    return known.get(name or "")


def _queue(
    assignment: Assignment, results: list[Result], again: Result | None, code: Result | None
) -> list[tuple[str, Result]]:
    """The cell and the student of each mark to ask for."""

    def is_wanted(result: Result, item: Item) -> bool:
        if again or code:
            return result is (again if item.by_hand else code)
        return item.score is None

    return [
        (cell, result)
        for cell in named(assignment.source)
        for result in results
        for item in result.items
        if item.name == cell and is_wanted(result, item)
    ]


def _comments_on(cell: str, results: list[Result]) -> list[str]:
    """The class's comments on this question, with the commonest first."""
    count = Counter(item.comment for each in results for item in each.items if item.name == cell)
    return [comment for comment, _ in count.most_common() if comment]


def _show_question(assignment: Assignment, item: Item, in_full: bool) -> None:
    if not item.by_hand:
        _show(f"{item.task}: the tests in {item.name} gave {item.tests_score:g}", *item.hints)
        return
    cells = assignment.source.cells
    place = [name_of(cell) for cell in cells].index(item.name)
    if in_full:
        _show(f"Question: {item.task}", cells[place - 1].source)
    _show(f"Model answer to {item.name}", cells[place].source)


def _show(title: str, *lines: str) -> None:
    click.secho(f"\n{_plain(title)}", bold=True)
    for line in lines:
        click.echo(_plain(line))


def _plain(text: str) -> str:
    """Control characters could rewrite the terminal."""
    return "".join(letter if letter.isprintable() or letter == "\n" else " " for letter in text)


def _ask(item: Item, comments: list[str], is_first: bool) -> Reply:
    if comments:
        numbered = [f"#{number} {text}" for number, text in enumerate(comments, start=1)]
        _show("Comments to use again, as in: 1 #1", *numbered)
    if item.score is not None:
        _show("Marked before", f"{item.score:g} {item.comment}")
    words = "any comment" if item.by_hand else "your reason"
    question = f"\nMark out of {item.max_score:g}, then {words} (s to skip, b to go back)"
    reply: Reply = click.prompt(question, value_proc=partial(_parse, item, comments, is_first))
    return reply


def _parse(item: Item, comments: list[str], is_first: bool, typed: str) -> Reply:
    key = typed.strip().lower()
    if key == "b" and is_first:
        raise click.BadParameter("this is the first. For an earlier mark, use --again STUDENT.")
    if key in ("b", "s"):
        return key
    found = _REPLY.fullmatch(typed.strip())
    if not found or (mark := float(found["mark"].replace(",", "."))) > item.max_score:
        raise click.BadParameter(
            f"start with a number from 0 to {item.max_score:g}, as in: 1.5 Say why it is unique."
        )
    comment = ""
    for number in map(int, re.findall(r"\d+", found["reused"] or "")):
        if not 1 <= number <= len(comments):
            raise click.BadParameter(f"there is no comment #{number}.")
        comment += f"{comments[number - 1]} "
    comment = (comment + (found["words"] or "")).strip()
    if item.by_hand or comment:
        return mark, comment
    if mark == item.tests_score:
        return None, ""
    raise click.BadParameter("give a reason after the mark. The student will see it.")
