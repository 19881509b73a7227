"""What the benchmarks share: data, clocks, R, and a tally of missed targets. Linux only."""

import argparse
import re
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from medianmodel.datasets import load

missed = []


class Timed(NamedTuple):
    result: Any
    wall: float
    cpu: float


def simulated(n, p, signals=5):
    """Predictors with correlation 0.5, of which the first few have slope 1, and unit noise."""
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(n, 1)) + rng.normal(size=(n, p))) / np.sqrt(2)
    data = pd.DataFrame(X, columns=[f"x{j + 1}" for j in range(p)], copy=False)
    data.insert(0, "y", X[:, :signals].sum(axis=1) + rng.normal(size=n))
    return data


def timed(work, *arguments, repeats=1, **options):
    """The run of median wall time."""
    runs = []
    for _ in range(repeats):
        wall = time.perf_counter()
        cpu = time.process_time()
        result = work(*arguments, **options)
        runs.append(Timed(result, time.perf_counter() - wall, time.process_time() - cpu))
    return sorted(runs, key=lambda run: run.wall)[repeats // 2]


def in_new_process(work, *arguments):
    """What `work` returns, and the peak resident megabytes of the whole process."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_with_peak, work, *arguments).result()


def _with_peak(work, *arguments):
    result = work(*arguments)
    kibibytes = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]
    return result, int(kibibytes) * 1024 / 1e6


def in_r(code, data):
    """The numbers that R prints, given `data` as the data frame d."""
    return np.array(r_output(code, data).split(), dtype=float)


def r_output(code, data):
    with TemporaryDirectory() as folder:
        data.to_csv(Path(folder, "d.csv"), index=False)
        command = ["Rscript", "-e", f"d <- read.csv('d.csv'); options(digits = 15); {code}"]
        return subprocess.check_output(command, cwd=folder, text=True)


def report(what, value, least=None, most=None):
    """Print a figure, beside its target if it has one."""
    line = f"{what}: {value:,.0f}" if value >= 1000 else f"{what}: {value:.3g}"
    if least is not None or most is not None:
        line += f" (target: {f'at least {least:,}' if most is None else f'at most {most:,}'})"
        if not (value >= least if most is None else value <= most):
            missed.append(line)
    print(line, flush=True)


def finish():
    sys.exit("\n".join(["Missed:", *missed]) if missed else 0)


def run_parts(description, parts, warm_up):
    """Run the parts that the command line names, on the growth data and any tables in a folder."""
    by_name = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description.splitlines()[0])
    parser.add_argument("--data", type=Path)
    parser.add_argument("parts", nargs="*", help=", ".join(by_name))
    options = parser.parse_args()
    files = options.data.glob("*.csv*") if options.data else []
    tables = {"fls": load("fls")} | {
        file.name.partition(".")[0]: pd.read_csv(file) for file in files
    }
    warm_up()
    for name in options.parts or by_name:
        by_name[name](tables)
    finish()
