"""`medianmodel assignments`, `grade`, `mark` and `hand-back`."""

from pathlib import Path

import click

from medianmodel.checks import InputError
from medianmodel.commands.book import FOLDER, require_extra

course_option = click.option(
    "--course", type=FOLDER, default=".", help="The course folder.  [default: this folder]"
)
answers_option = click.option(
    "--show-answers", is_flag=True, help="Put model answers and hidden tests in the feedback."
)


@click.command()
@click.option("--out", type=FOLDER, default="course", show_default=True, help="The course folder.")
@click.option("--seed", type=int, help="Draws the class's data.  [default: the course's, or 0]")
@click.option("--masters", type=FOLDER, help="The master notebooks.  [default: the checkout's]")
def assignments(out: Path, seed: int | None, masters: Path | None) -> None:
    """Write the students' and the instructor's notebooks. Existing files are never replaced."""
    _require_classroom()
    from medianmodel.classroom.course import write_course

    seed = write_course(out, seed, masters)
    click.echo(f"Students' copies for seed {seed}: {out / 'release'}")
    click.echo(f"Solutions: {out / 'solution'}")


@click.command()
@click.argument("name", metavar="ASSIGNMENT")
@course_option
@click.option(
    "--from",
    "download",
    type=click.Path(exists=True, path_type=Path),
    metavar="ZIP_OR_FOLDER",
    help="Collect these submissions first.",
)
@click.option(
    "--choose",
    "chosen",
    type=click.Path(path_type=Path),
    multiple=True,
    metavar="FILE",
    help="Grade this one of a student's notebooks in originals/.",
)
@click.option("--again", is_flag=True, help="Also run the submissions that have not changed.")
@answers_option
@click.option("--no-sandbox", is_flag=True, help="Run students' code with all your access.")
def grade(
    name: str,
    course: Path,
    download: Path | None,
    chosen: tuple[Path, ...],
    again: bool,
    show_answers: bool,
    no_sandbox: bool,
) -> None:
    """Collect submissions, grade their code, and write the grades file and feedback."""
    _require_classroom()
    from medianmodel.classroom import collection, grading, reporting
    from medianmodel.classroom.assignment import Assignment

    assignment = Assignment(course, name, show_answers)
    if not no_sandbox:
        grading.require_sandbox(assignment)
    for remark in collection.collect(assignment, download):
        click.echo(remark)
    for original in chosen:
        collection.choose(assignment, original)
    if not assignment.students() and not collection.unclaimed(assignment):
        raise InputError(f"no submissions of {assignment.name}: give a zip or a folder with --from")
    try:
        grading.grade_class(assignment, sandboxed=not no_sandbox, again=again)
    finally:
        results = reporting.report(assignment)
    click.echo(reporting.summary(assignment, results))


@click.command()
@click.argument("name", metavar="ASSIGNMENT")
@course_option
@click.option("--again", metavar="STUDENT", help="Mark all this student's answers afresh.")
@click.option(
    "--code", metavar="STUDENT", help="Change this student's marks for code, with reasons."
)
@answers_option
def mark(name: str, course: Path, again: str | None, code: str | None, show_answers: bool) -> None:
    """Mark the written answers, with comments. Stop with Ctrl-C, and run it again to resume."""
    _require_classroom()
    from medianmodel.classroom import marking, reporting
    from medianmodel.classroom.assignment import Assignment

    assignment = Assignment(course, name, show_answers)
    if not assignment.students():
        raise InputError(f"there is nothing to mark: first run medianmodel grade {assignment.name}")
    results = marking.mark_class(assignment, again, code)
    click.echo(f"\n{reporting.summary(assignment, results)}")


@click.command()
@click.argument("name", metavar="ASSIGNMENT")
@course_option
@click.option(
    "--sheet",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="EXPORT.csv",
    help="A new export of Canvas's gradebook, or Moodle's grading worksheet, to fill in.",
)
@click.option("--column", metavar="HEADING", help="The assignment's column in Canvas's export.")
@click.option(
    "--replace", is_flag=True, help="Also overwrite grades that you gave or changed there."
)
@answers_option
def hand_back(
    name: str,
    course: Path,
    sheet: Path | None,
    column: str | None,
    replace: bool,
    show_answers: bool,
) -> None:
    """Write the grades and the zip of feedback that Canvas or Moodle imports."""
    _require_classroom()
    from medianmodel.classroom import handing_back
    from medianmodel.classroom.assignment import Assignment

    if column and not sheet:
        raise InputError("--column names a column of your own export: give that with --sheet")
    assignment = Assignment(course, name, show_answers)
    click.echo(handing_back.hand_back(assignment, sheet, column, replace))


def _require_classroom() -> None:
    for module in "nbgrader", "latex2mathml":
        require_extra("classroom", module)


COMMANDS = [assignments, grade, mark, hand_back]
