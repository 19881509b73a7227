"""The decorators that compile kernels with Numba, and the key of their cache on disk."""

import inspect
import sys
import zlib
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import overload, register_jitable

from medianmodel.priors import coefficients, mixtures

F = TypeVar("F", bound=Callable[..., Any])

# `_nrt` is the one option here that Numba marks as private, though `register_jitable` documents it.
# It turns off reference counts, which no kernel needs since none allocates. With them on,
# enumeration takes 1.4 times as long, and branch and bound 3 times.
_ALWAYS: dict[str, Any] = {"error_model": "numpy", "_nrt": False}
_FAST_MATH = {"contract", "reassoc", "nsz", "arcp"}
"""Sums may be reordered, so that they vectorise. Infinities and NaN keep their meaning."""


def entry(function: F) -> F:
    """Compile a kernel that Python calls. It is cached on disk, if there is anywhere to write."""
    return cast(F, _compile(numba.njit, _fingerprinted(function), nogil=True))


class Shared:
    """A large kernel that is compiled once, and passed to other kernels as an argument.

    Numba would otherwise optimise it again inside each caller. It returns nothing.
    """

    def __init__(self, function: Callable[..., None]) -> None:
        self._function = _fingerprinted(function)
        self._compiled = None

    def compiled_for(self, *examples: Any) -> Any:
        """The function to pass. Its arguments must always have the types of the first examples."""
        if self._compiled is None:
            signature = numba.void(*map(numba.typeof, examples))
            self._compiled = _compile(partial(numba.cfunc, signature), self._function)
        return self._compiled


def _compile(decorator: Any, function: Any, **options: Any) -> Any:
    options |= {"fastmath": _FAST_MATH, **_ALWAYS}
    try:
        return decorator(cache=True, **options)(function)
    except RuntimeError:  # no folder can be written to
        return decorator(**options)(function)


def _fingerprinted(function: F) -> F:
    """Numba's cache watches a kernel's own file only, so the name covers those that it calls."""
    function.__qualname__ += f"_{_fingerprint(Path(inspect.getfile(function)).parent):x}"
    return function


def kernel(function: F) -> F:
    """Let other kernels call a function.

    It is always inlined. A call could reach one of several copies, which round differently, and
    then the first run after compiling would not give the bits of later runs.
    """
    return register_jitable(fastmath=_FAST_MATH, forceinline=True, **_ALWAYS)(function)


def strict(function: F) -> F:
    """Like `kernel`, for a function that must give the same bits whoever calls it."""
    return register_jitable(fastmath=False, **_ALWAYS)(function)


def usable_in_kernels(function: Callable[..., Any], body: Callable[..., Any] | None = None) -> None:
    """Let a `strict` kernel call a plain function by its own name, perhaps with another body."""
    options: Any = {"fastmath": False, "error_model": "numpy"}
    overload(function, jit_options=options, strict=False)(lambda *_: body or function)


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
