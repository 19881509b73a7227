"""Time a whole build of the book, with Numba's cache empty and then full.

python benchmarks/book.py
"""

import os
import resource
import subprocess
import sys
from tempfile import TemporaryDirectory

from measuring import finish, report, timed

MOST_SECONDS = 240
"""On two cores. A longer build would put an author off checking a change."""


def children_cpu():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "medianmodel", "book", "--out", "book"]
        environment = os.environ | {"NUMBA_CACHE_DIR": f"{folder}/compiled"}
        for state in ["compiling the search", "with it compiled"]:
            before = children_cpu()
            run = timed(subprocess.run, command, env=environment, cwd=folder, check=True)
            report(f"The book, {state}: seconds", run.wall, most=MOST_SECONDS)
            report("  CPU seconds", children_cpu() - before)
    finish()
