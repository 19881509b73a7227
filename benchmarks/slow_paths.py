"""Jobs that have no peer, and that are slow if they are done naively.

    python benchmarks/slow_paths.py [awkward] [kept] [intervals] [first_calls]

Times are CPU seconds under the defaults.
"""

import os
import resource
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measuring import report, run_parts, simulated, timed

import medianmodel as mm


def select(data, **options):
    return mm.select(data, data.columns[0], progress=False, **options)


def command_seconds(command, data, *arguments, compiled=True):
    """Of a whole command on this table, with Python's start."""
    with TemporaryDirectory() as folder:
        data.to_csv(Path(folder, "data.csv"), index=False)
        words = [sys.executable, "-m", "medianmodel", command, "data.csv", "--response", "y"]
        settings = {} if compiled else {"NUMBA_CACHE_DIR": folder}
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run(
            [*words, *arguments],
            cwd=folder,
            env=os.environ | settings,
            capture_output=True,
            check=True,
        )
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def awkward(_):
    levels = simulated(5000, 5).assign(site=[f"site {row % 2000}" for row in range(5000)])
    for name, data in [
        ("A factor of 2,000 levels", levels),
        ("10 × 99,999", simulated(10, 99_999)),
    ]:
        report(
            f"{name}: select and its summary", timed(lambda d=data: repr(select(d))).cpu, most=10
        )
        report("  the command", command_seconds("select", data))
    for p in (30, 300):
        seconds = command_seconds("report", simulated(200, p), "--out", "report.html")
        report(f"A report on {p} predictors", seconds, most=10)


def kept(_):
    data = simulated(1000, 40)
    for levels in (2, 200):
        table = data.assign(site=np.arange(1000) % levels)
        run = timed(select, table, steps=400_000, keep=["site"], categorical=["site"])
        report(f"400,000 steps, with a kept factor of {levels} levels", run.cpu)


def intervals(_):
    crime = mm.load("uscrime")
    new = crime.sample(1000, replace=True, random_state=0)
    report(
        "Intervals for 1,000 rows of uscrime", timed(select(crime).predict, new, interval=0.95).cpu
    )
    wide = simulated(200, 2000, signals=0)
    fitted = timed(select, wide, max_size=2, model_prior="uniform")
    report("An exact fit of 2,000 predictors, with max_size=2", fitted.cpu)
    first = timed(fitted.result.predict, wide[:1], interval=0.95).cpu
    report("  the first interval after it, over that", first / fitted.cpu, most=1)


def first_calls(_):
    for name in ("diabetes", "uscrime", "fls"):
        report(
            f"The first call on {name}", command_seconds("select", mm.load(name), compiled=False)
        )
        report("  a later one", command_seconds("select", mm.load(name)))


def compile_or_load():
    for method in ("enumerate", "sample"):
        fit = select(mm.load("uscrime"), method=method, steps=1000)
        fit.predict(mm.load("uscrime")[:1], interval=0.9)


if __name__ == "__main__":
    run_parts(__doc__, [awkward, kept, intervals, first_calls], compile_or_load)
