"""How kernels are compiled and cached."""

import inspect
import pickle
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.extending import overload

from medianmodel.priors import coefficients, mixtures

F = TypeVar("F", bound=Callable[..., Any])

ZERO = cast(int, np.int64(0))
YES = cast(bool, np.True_)
NO = cast(bool, np.False_)
"""Numba would compile a kernel again for each literal that it is given."""

# Kernels allocate nothing. Without reference counts, threads share no cache line.
_ALWAYS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "_nrt": False,
    "no_cfunc_wrapper": True,
}
_FAST_MATH = {"contract", "reassoc", "nsz", "arcp"}
"""Sums may be reordered, so that they vectorise. Infinities and NaN keep their meaning."""


class _ForgivingCache(FunctionCache):
    """Compiles again when a file is cut short, as by a full disk or a power cut."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return FunctionCache.load_overload(self, sig, target_context)
        except (EOFError, pickle.UnpicklingError):
            FunctionCache.flush(self)
            return None


class _Unfinished(JITCodeLibrary):
    """Hands a kernel to its callers as it is, since each optimises its own inlined copy.

    Numba would also optimise it alone and make machine code that nothing runs, at every level of
    calls. That was a third of the time spent compiling.
    """

    def _optimize_final_module(self) -> None:
        self._shared_module = self._final_module.clone()
        linkages = {"linkonce_odr": self._shared_module, "available_externally": self._final_module}
        for linkage, module in linkages.items():
            for function in module.functions:
                if not function.is_declaration:
                    function.linkage = linkage


class _ForCallers(Compiler):
    """Numba's compiler, writing to an `_Unfinished` library."""

    def __init__(self, typing: Any, target: Any, _: Any, *rest: Any) -> None:
        library = cast(Any, _Unfinished)(target.codegen(), "kernel")
        Compiler.__init__(self, typing, target, library, *rest)


def entry(function: F) -> F:
    """For a kernel that Python calls. It is cached on disk, if there is anywhere to write."""
    # Numba's cache watches a kernel's own file only, so the name covers those that it calls into.
    function.__qualname__ += f"_{_fingerprint(Path(inspect.getfile(function)).parent):x}"
    compiled = _compiled(function, fastmath=_FAST_MATH)
    with suppress(RuntimeError):
        vars(compiled)["_cache"] = _ForgivingCache(function)  # type: ignore[no-untyped-call]
    return compiled


def kernel(function: F) -> F:
    """For a kernel that others call.

    It is always inlined. A call could reach one of several copies, which round differently, and
    then the first run after compiling would not give the bits of later runs.
    """
    return _compiled(
        function,
        fastmath=_FAST_MATH,
        forceinline=True,
        no_cpython_wrapper=True,
        pipeline_class=_ForCallers,
    )


def strict(function: F) -> F:
    """For a kernel that must give the same bits whoever calls it."""
    return _compiled(function, fastmath=False, no_cpython_wrapper=True)


def usable_in_kernels(function: Callable[..., Any], body: Callable[..., Any] | None = None) -> None:
    """For a plain function that a `strict` one calls by its own name, perhaps with another body."""
    options: Any = {"fastmath": False, "error_model": "numpy"}
    overload(function, jit_options=options, strict=False)(lambda *_: body or function)


def _compiled(function: F, **options: Any) -> F:
    return cast(F, numba.njit(**_ALWAYS, **options)(function))


@cache
def _fingerprint(folder: Path) -> int:
    """A kernel may use its own folder, `core` and the priors on coefficients, and nothing else."""
    files = [*sorted(folder.glob("*.py")), *sorted(Path(__file__).parent.glob("*.py"))]
    files += [Path(coefficients.__file__), Path(mixtures.__file__)]
    return zlib.crc32(b"".join(file.read_bytes() for file in files))


class _Announcer(event.Listener):
    """Explains the wait, when the first of our kernels is not found in the cache."""

    announced = False

    def on_start(self, started: Any) -> None:
        if not self.announced and started.data["dispatcher"].__module__.startswith("medianmodel"):
            self.announced = True
            message = "medianmodel: compiling the search, which takes some seconds on first use"
            print(message, file=sys.stderr, flush=True)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
