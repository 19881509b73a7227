"""The check that follows a task. It runs in the student's Python.

A check has visible tests, which guide the student, and hidden parts, which earn the marks. In a
student's copy there are no parts, so a failing test raises its error as any code would.
"""

import builtins
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from types import FrameType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

Test = Callable[[], None]

HINTS = "application/x.medianmodel-hints+json"
"""The kind of output in which a score carries its hints to the feedback page."""

MISSING_PACKAGE = re.compile(r"No module named '(\w+)")

_ROUNDED = 0.051
"""How far rounding to one decimal can move a number."""

passed: dict[str, bool] = {}
"""Whether each check passed when it last ran in this Python."""


@dataclass(frozen=True)
class Score:
    """A check's marks. nbgrader takes them from the plain text of the cell's result."""

    marks: float
    hints: list[str]

    def __repr__(self) -> str:
        return f"{self.marks:g}"

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        words = "\n\n".join([f"Marks: {self}", *self.hints])
        return {"text/markdown": words, HINTS: {"hints": self.hints}}


class Check:
    """The tests of one task. `name` is the cell's name in nbgrader.

    If `library` is given, the answer may call only those functions of medianmodel.

    >>> check = Check("sum-check", library=[])
    >>> @check.part(1, "Add the numbers.")
    ... def _adds():
    ...     assert sum([1, 2]) == 3
    >>> check.run()
    1
    """

    def __init__(self, name: str, library: Collection[str] | None = None) -> None:
        self._name = name
        self._library = library
        self._visible: list[Test] = []
        self._parts: list[tuple[float, str, Test]] = []
        self._earlier: tuple[str, ...] = ()

    def visible(self, test: Test) -> None:
        """Add a test that students see. Its assertions' messages serve as hints."""
        self._visible.append(test)

    def exact(self, given: ArrayLike, right: ArrayLike, hint: str, within: float = 1e-7) -> None:
        """In a visible test, require a worked example's numbers, and object to any rounding.

        Make it stricter than the hidden tests. Then what passes here loses nothing to rounding.
        """
        __tracebackhide__ = True
        if np.shape(given) != np.shape(right):
            raise AssertionError(f"Return the shape {np.shape(right)}, not {np.shape(given)}.")
        gap = np.abs(np.asarray(given, float) - np.asarray(right)).max()
        if within < gap < _ROUNDED:
            raise AssertionError(f"Close, but not exact. Round only what you print. {hint}")
        if not gap <= within:
            raise AssertionError(hint)

    def part(self, marks: float, hint: str) -> Callable[[Test], None]:
        """Add a test that earns `marks`. The `hint` is given if it fails, so it holds no answer."""
        return lambda test: self._parts.append((marks, hint, test))

    def builds_on(self, *model_answers: str) -> None:
        """Let a test pass with this code in place of the student's answers to earlier tasks."""
        self._earlier = model_answers

    def run(self) -> Score | None:
        """Run the tests. A student's copy has no parts, and so no score."""
        __tracebackhide__ = True  # so that a student sees only their own notebook's lines
        passed[self._name] = False
        if not self._parts:
            for test in self._visible:
                self._attempt(test)
            passed[self._name] = True
            print("The visible checks pass.")
            return None
        earned = 0.0
        lost: dict[str, float] = defaultdict(float)
        for marks, hint, test in self._parts:
            if error := self._failure(test):
                lost[_in_words(error) or hint] += marks
            else:
                earned += marks
        passed[self._name] = not lost
        hints = [f"{hint} (−{round(marks, 2):g})" for hint, marks in lost.items()]
        # A visible test has no secrets, so its error may be quoted.
        for test in self._visible if lost else []:
            message = str(self._failure(test) or "")
            if message and message not in lost and not MISSING_PACKAGE.match(message):
                hints.append(f"The check in your notebook says: {message[:200]}")
        return Score(round(earned, 2), hints)

    def _failure(self, test: Test) -> Exception | None:
        """Why the test fails, if it does so both with earlier slips mended and as things stand."""
        errors = []
        # The mended setting comes first, since the student's earlier answers may never return.
        for setting in _slips_mended(self._earlier, test.__globals__), nullcontext():
            try:
                with setting:
                    self._attempt(test)
            except Exception as error:
                errors.append(error)
            else:
                return None
        return errors[0]

    def _attempt(self, test: Test) -> None:
        __tracebackhide__ = True
        if self._library is None:
            return test()
        with _library_calls() as called:
            try:
                test()
            finally:
                if barred := sorted(called.difference(self._library)):
                    raise LibraryCallError(
                        f"Your answer calls medianmodel's own {barred[0]}, which earns nothing "
                        "in this task. Write that step yourself."
                    )


class LibraryCallError(AssertionError):
    """An answer left its work to the library."""


def error_in_words(kind: str, message: str) -> str:
    """What to tell a student whose code raised an error inside a check.

    The error's message could hold a hidden answer, so only a package's name is taken from it.
    """
    if missing := MISSING_PACKAGE.match(message):
        return f"{missing[0]}' is installed for grading. Import only what the assignment allows."
    return {
        "NotImplementedError": "This task, or code that it calls, has no answer yet.",
        "NameError": "A name that this task needs is not defined. Restart, and run all cells.",
        "CellTimeoutError": "The code was stopped for taking too long. Does every loop end?",
    }.get(kind, f"Your code, or its result, made the check stop with {kind}.")


def _in_words(error: Exception) -> str | None:
    """A hint for anything but a wrong value."""
    if isinstance(error, LibraryCallError):
        return str(error)
    if isinstance(error, AssertionError):
        return None
    return error_in_words(type(error).__name__, str(error))


@contextmanager
def _slips_mended(model_answers: tuple[str, ...], names: dict[str, Any]) -> Iterator[None]:
    """For a while, give the notebook these answers, and any built-in that a variable has hidden."""
    before = dict(names)
    builtin = {name: value for name, value in vars(builtins).items() if not name.startswith("_")}
    names.update({name: builtin[name] for name in builtin.keys() & names.keys()})
    for source in model_answers:
        exec(source, names)
    replaced = {name: value for name, value in before.items() if names[name] is not value}
    added = names.keys() - before.keys()
    try:
        yield
    finally:
        names.update(replaced)
        for name in added:
            del names[name]


@contextmanager
def _library_calls() -> Iterator[set[str]]:
    """Collect the functions of the library that outside code calls, by whatever alias."""
    called: set[str] = set()

    def watch(frame: FrameType, *_: Any) -> None:
        if not _in_library(frame):
            return
        entry = frame
        caller = frame.f_back
        while caller:
            entry = caller if _in_library(caller) else entry
            caller = caller.f_back
        if entry.f_code.co_name not in ("<module>", "__getattr__"):  # a mere import
            called.add(entry.f_code.co_name)

    previous = sys.gettrace()
    sys.settrace(watch)
    try:
        yield called
    finally:
        sys.settrace(previous)


def _in_library(frame: FrameType) -> bool:
    module = str(frame.f_globals.get("__name__"))
    return module.startswith("medianmodel") and not module.startswith("medianmodel.classroom")
