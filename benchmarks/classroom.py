"""Times `medianmodel grade` on a class's first assignment, a fifth of them untidy.

It fails if a mark is wrong, or if `nbgrader autograde` is faster on the same notebooks, which it is
given already collected.

    python benchmarks/classroom.py [--students 100] [--no-peer]
"""

import csv
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections import Counter
from pathlib import Path

import click
from nbformat.v4 import new_markdown_cell

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from students import FIRST, MASTERS, answered, duplicate, insert, split, strip, zipped

from medianmodel.classroom.course import write_course

LOOP = ("    equations = np", "    while True: pass\n    equations = np")


def untidy(course, number):
    """The notebook of the untidy student with this number, and the marks that its code earns."""
    notebook = answered(course)
    kind = number % 10
    if kind in (0, 5):
        split(notebook, "plane", 3)
    elif kind in (1, 6):
        strip(notebook)
    elif kind in (2, 7):
        duplicate(notebook, "fits")
    elif kind in (3, 8):
        insert(notebook, "circle", new_markdown_cell("In a cell of my own."))
    elif kind == 4:
        return answered(course, LOOP), "9"
    else:
        return answered(course, ("def risks", "import os\nos._exit(1)\ndef risks")), ""
    return notebook, "12"


def timed(course, *arguments):
    """The seconds that a Python module takes to run in the course folder."""
    env = os.environ | {"PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]}
    started = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-m", *arguments], cwd=course, env=env, capture_output=True
    )
    return time.perf_counter() - started, done


@click.command()
@click.option("--students", default=100, show_default=True)
@click.option("--no-peer", is_flag=True, help="Do not run nbgrader autograde.")
def main(students, no_peer):
    with tempfile.TemporaryDirectory() as scratch:
        masters = Path(scratch, "masters")
        masters.mkdir()
        shutil.copy(MASTERS / f"{FIRST}.ipynb", masters)
        course = Path(scratch, "course")
        write_course(course, 1, masters)
        files = {}
        expected = {}
        for number in range(students):
            notebook, marks = (
                untidy(course, number // 5) if number % 5 == 0 else (answered(course), "12")
            )
            files[f"student{number}_{number}_1_{FIRST}.ipynb"] = notebook
            expected[f"student{number}"] = marks
        download = zipped(Path(scratch, "download.zip"), files)

        ours, done = timed(course, "medianmodel", "grade", FIRST, "--from", download)
        if done.returncode:
            sys.exit(done.stderr.decode())
        with (course / f"{FIRST}-grades.csv").open() as file:
            rows = list(csv.DictReader(file))
        if {row["student"]: row["code"] for row in rows} != expected:
            sys.exit(f"The marks are wrong: {rows}")
        print(dict(Counter(row["status"].partition(":")[0] for row in rows)))
        print(f"medianmodel grade: {ours:.0f} s for {students} students on {os.cpu_count()} cores")
        if not no_peer:
            theirs, _ = timed(course, "nbgrader", "autograde", FIRST, "--force")
            print(f"nbgrader autograde: {theirs:.0f} s, which is {theirs / ours:.1f} times as long")
            if theirs < ours:
                sys.exit("The peer is faster.")


if __name__ == "__main__":
    main()
