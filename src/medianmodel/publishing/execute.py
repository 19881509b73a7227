"""Runs notebooks with papermill, several at a time, and tidies them for readers."""

import logging
import os
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL
from threading import Event
from time import perf_counter
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager

from medianmodel.checks import InputError
from medianmodel.page import NO_FIGURES_VARIABLE, OUTPUT_VARIABLE
from medianmodel.publishing import BuildError
from medianmodel.publishing.parameters import Values, tagged, with_values

# Failures are reported once, as errors. Its log would also mourn the kernels that we end.
logging.getLogger("papermill").addHandler(logging.NullHandler())

MOST_KERNELS = 4
"""Each takes some hundreds of megabytes, and more would only wait for the slowest chapter."""

KERNEL_SETTINGS = {
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # Kernels run in the user's folder, where a file such as numpy.py must not be imported.
    "PYTHONSAFEPATH": "1",
    "TQDM_DISABLE": "1",
}

KERNEL_ARGUMENTS = [
    "--HistoryManager.hist_file=:memory:",
    # Numba, SymPy and Matplotlib make millions of objects, which Python would keep re-examining.
    "--IPKernelApp.exec_lines=__import__('gc').set_threshold(100_000)",
]


@dataclass(frozen=True)
class Run:
    """A notebook, its values, and the folder for its files. `detail` tells it from other runs."""

    path: Path
    values: Values
    output: Path
    detail: str = ""
    with_figures: bool = True

    def __str__(self) -> str:
        return f"{self.path.name} with {self.detail}" if self.detail else self.path.name


class _Kernels:
    """The kernels' processes, so that all can be ended, even one that is still starting."""

    def __init__(self) -> None:
        self.processes: list[Any] = []
        self.stopped = Event()

    def manager(self, run: Run) -> type:
        """The class with which papermill starts the kernel of `run`."""
        kernels = self
        settings = os.environ | KERNEL_SETTINGS | {OUTPUT_VARIABLE: str(run.output)}
        settings[NO_FIGURES_VARIABLE] = "" if run.with_figures else "1"

        class Kernel(AsyncKernelManager):
            async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
                # With no folders to search, the kernel is this Python, whatever Jupyter has listed.
                self.kernel_spec_manager = KernelSpecManager(kernel_dirs=[])
                await super().start_kernel(**options, env=settings, stdout=DEVNULL, stderr=DEVNULL)
                kernels.processes.append(vars(self.provisioner)["process"])
                if kernels.stopped.is_set():
                    kernels.stop()

        return Kernel

    def stop(self) -> None:
        """End every kernel."""
        self.stopped.set()
        for process in self.processes:
            process.kill()


def execute_all(runs: Sequence[Run]) -> list[Any]:
    """The executed notebook of each run. They start in the order given.

    The first failure, or an interruption, ends the kernels that are still at work.
    """
    workers = min(os.cpu_count() or 1, MOST_KERNELS, len(runs))
    print(f"Executing {len(runs)} notebook(s), {workers} at a time", file=sys.stderr)
    kernels = _Kernels()
    pool = ThreadPoolExecutor(workers)
    try:
        jobs = {pool.submit(_execute, run, kernels.manager(run)): run for run in runs}
        for count, job in enumerate(as_completed(jobs), 1):
            _, seconds = job.result()
            print(f"[{count}/{len(jobs)}] {jobs[job]} ({seconds:.0f} s)", file=sys.stderr)
    finally:
        kernels.stop()
        pool.shutdown(cancel_futures=True)
    return [job.result()[0] for job in jobs]


def _execute(run: Run, kernel: type) -> tuple[Any, float]:
    start = perf_counter()
    try:
        notebook = papermill.execute_notebook(
            nbformat.read(run.path, as_version=4),
            None,
            run.values,
            kernel_name="python3",
            extra_arguments=KERNEL_ARGUMENTS,
            progress_bar=False,
            kernel_manager_class=kernel,
            shutdown_kernel="immediate",
        )
    except papermill.PapermillExecutionError as error:
        cause = " ".join(error.evalue.split())
        if error.ename == InputError.__name__:
            raise InputError(f"{run}: {cause}") from None
        place = f"{run} failed at In [{error.exec_count}]"
        raise BuildError(f"{place}: {error.ename}: {cause}") from None
    except RuntimeError as error:
        raise BuildError(f"{run} failed, perhaps out of memory: {error}") from None
    return _tidy(notebook, run.values), perf_counter() - start


def _tidy(notebook: Any, values: Values) -> Any:
    """Leave one parameters cell, with the values used, and none of papermill's paths or times."""
    for cell in tagged(notebook, "injected-parameters"):
        notebook.cells.remove(cell)
    for cell in tagged(notebook, "parameters"):
        cell.source = with_values(cell.source, values)
    notebook.metadata.pop("papermill")
    for cell in notebook.cells:
        for record in ("papermill", "execution"):
            cell.metadata.pop(record, None)
        if cell.cell_type == "code":
            # A warning would show a path of the builder's machine.
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    return notebook
