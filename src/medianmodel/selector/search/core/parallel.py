"""Runs independent jobs on any executor, and gives their results in a fixed order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ContextDecorator
from functools import cached_property
from itertools import chain, islice
from threading import Lock
from typing import Any, NamedTuple, TypeVar

from threadpoolctl import ThreadpoolController
from tqdm import tqdm

Job = TypeVar("Job")
Result = TypeVar("Result")

IN_FLIGHT = 128
"""Jobs pending on a user's executor: enough to keep a cluster busy."""


def cores() -> int:
    """Those that this process may use. joblib and batch systems limit them by OMP_NUM_THREADS."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(count or 1, int(limit)) if limit.isdecimal() and int(limit) else count or 1


def in_order(
    work: Callable[[Job], Result], jobs: Iterable[Job], executor: Executor | None
) -> Iterator[Result]:
    """Like `executor.map`, with few jobs pending, so that memory is bounded and Ctrl-C is quick.

    With no executor, the jobs run on one thread a core.
    """
    jobs = iter(jobs)
    first = list(islice(jobs, 2))
    threads = cores()
    if executor is None and min(len(first), threads) < 2:
        yield from map(work, chain(first, jobs))
        return
    pool = executor or ThreadPoolExecutor(threads)
    pending: deque[Future[Result]] = deque()
    try:
        for job in chain(first, jobs):
            pending.append(pool.submit(work, job))
            if len(pending) >= (IN_FLIGHT if executor else 4 * threads):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()
        if executor is None:
            pool.shutdown(wait=False)


class Progress:
    """A bar on standard error, which appears only once a run has lasted a few seconds.

    Its clock starts at the first update, so that time spent compiling is not in its estimate.
    """

    def __init__(self, task: str, total: int, unit: str, shown: bool) -> None:
        self._options: dict[str, Any] = {"desc": task, "total": total, "unit": f" {unit}"}
        if not shown:
            self._options["disable"] = True  # left out, TQDM_DISABLE decides
        self._bar: tqdm[Any] | None = None

    def update(self, done: int) -> None:
        if self._bar is None:
            look: dict[str, Any] = {"unit_scale": True, "delay": 3, "mininterval": 1}
            self._bar = tqdm(initial=done, leave=False, **look, **self._options)
        else:
            self._bar.update(done)

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *failure: object) -> None:
        if self._bar is not None:
            self._bar.close()


class Workers(NamedTuple):
    """Where a search runs, and whether it shows its progress."""

    executor: Executor | None = None
    progress: bool = False

    def in_order(self, work: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[Result]:
        return in_order(work, jobs, self.executor)

    def bar(self, task: str, total: int, unit: str) -> Progress:
        return Progress(task, total, unit, self.progress)


class _SingleBlasThread(ContextDecorator):
    """Holds BLAS to one thread for as long as any search is running.

    Our products are small, and BLAS's idle threads would spin on the cores that the search needs.
    """

    def __init__(self) -> None:
        self._lock = Lock()
        self._searches = 0

    @cached_property
    def _libraries(self) -> Any:
        return ThreadpoolController().select(user_api="blas")

    def __enter__(self) -> None:
        with self._lock:
            if not self._searches:
                self._limit = self._libraries.limit(limits=1)
            self._searches += 1

    def __exit__(self, *failure: object) -> None:
        with self._lock:
            self._searches -= 1
            if not self._searches:
                self._limit.restore_original_limits()


single_blas_thread = _SingleBlasThread()
