"""Asks for a mark and a comment on each answer. Answers are shown as plain text."""

import re
from collections import Counter
from functools import partial
from typing import Literal

import click

from medianmodel.checks import InputError
from medianmodel.classroom.assignment import Assignment
from medianmodel.classroom.cells import name_of
from medianmodel.classroom.feedback import feedback_page, write_feedback
from medianmodel.classroom.recording import record_mark
from medianmodel.classroom.reporting import report, write_grades
from medianmodel.classroom.results import Item, Result, labels, result_of
from medianmodel.phrases import listed

Reply = tuple[float | None, str] | Literal["b", "s"]

_REPLY = re.compile(r"(?P<mark>\d*[.,]?\d+)(?:[.,:;]?\s+(?P<comment>#\d.*|.*[^\W\d].*))?")


def mark_class(
    assignment: Assignment, again: str | None, code: str | None, show_answers: bool
) -> list[Result]:
    """Go through the unmarked answers a question at a time, or one student's answers or code.

    Each mark reaches the gradebook, the grades file and the feedback at once.
    """
    results = {result.student: result for result in report(assignment, show_answers)}
    names = labels(list(results.values()))
    queue = _queue(assignment, results, _student(results, again), _student(results, code))
    comments: dict[str, list[str]] = {}
    position = 0
    question = None
    while position < len(queue):
        cell, student = queue[position]
        item = next(item for item in results[student].items if item.name == cell)
        _show_question(assignment, item, in_full=cell != question)
        question = cell
        peers = [other for name, other in queue if name == cell]
        count = f"{peers.index(student) + 1} of {len(peers)}"
        _show(f"Answer of {names[student]} ({count})", item.answer or "(None.)")
        if item.attachments:
            _show("Its pictures are in", str(feedback_page(assignment, student)))
        # A comment keeps its number for as long as the marking goes on.
        known = [*comments.get(cell, []), *_comments_on(cell, results)]
        comments[cell] = list(dict.fromkeys(known))
        reply = _ask(item, comments[cell], is_first=position == 0)
        position += -1 if reply == "b" else 1
        if isinstance(reply, tuple):
            with assignment.gradebook() as gradebook:
                record_mark(assignment, gradebook, student, cell, *reply)
                results[student] = result_of(assignment, gradebook, student)
            write_feedback(assignment, results[student], show_answers)
            write_grades(assignment, list(results.values()))
    return list(results.values())


def _student(results: dict[str, Result], name: str | None) -> str | None:
    """The graded student who has this name, in the grades file or on their folders."""
    if name is None:
        return None
    names = labels(list(results.values()))
    graded = {names[student]: student for student in results if results[student].items}
    if name not in {*graded, *graded.values()}:
        raise InputError(f"name a student who was graded ({listed(list(graded))}), not {name!r}")
    return graded.get(name, name)


def _queue(
    assignment: Assignment, results: dict[str, Result], again: str | None, code: str | None
) -> list[tuple[str, str]]:
    """The cell and the student of each mark to ask for."""

    def is_wanted(student: str, item: Item) -> bool:
        if again or code:
            return student == (again if item.by_hand else code)
        return item.score is None

    return [
        (item.name, student)
        for cell in assignment.source.cells
        for student, result in results.items()
        for item in result.items
        if item.name == name_of(cell) and is_wanted(student, item)
    ]


def _comments_on(cell: str, results: dict[str, Result]) -> list[str]:
    """The class's comments on this question, with the commonest first."""
    items = [item for result in results.values() for item in result.items]
    count = Counter(item.comment for item in items if item.name == cell and item.comment)
    return [comment for comment, _ in count.most_common()]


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
    typed = typed.strip()
    if typed.lower() == "s":
        return "s"
    if typed.lower() == "b":
        if is_first:
            raise click.BadParameter("this is the first. For an earlier mark, use --again STUDENT.")
        return "b"
    found = _REPLY.fullmatch(typed)
    if not found or (mark := float(found["mark"].replace(",", "."))) > item.max_score:
        raise click.BadParameter(
            f"start with a number from 0 to {item.max_score:g}, as in: 1.5 Say why it is unique."
        )
    # Only at the start, since a comment may well speak of part #2.
    numbers, rest = re.findall(r"((?:#\d+\s*)*)(.*)", found["comment"] or "")[0]
    reused = [int(number) for number in re.findall(r"\d+", numbers)]
    if unknown := [number for number in reused if not 1 <= number <= len(comments)]:
        raise click.BadParameter(f"there is no comment #{unknown[0]}.")
    comment = " ".join([*(comments[number - 1] for number in reused), rest]).strip()
    if item.by_hand or comment:
        return mark, comment
    if mark == item.tests_score:
        return None, ""
    raise click.BadParameter("give a reason after the mark. The student will see it.")
