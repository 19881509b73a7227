"""The check that follows a task. It runs in the student's Python.

A check has visible tests, which guide the student, and hidden parts, which earn the marks. In a
student's copy there are no parts, so a failing test raises its error as any code would.

`exact`, `equal` and `require` tell the student what they found, in a hidden part too. So give them
only small inputs that are the same for every class. A bare `assert` shows only its part's hint.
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
from unittest.mock import patch

import numpy as np
from numpy.typing import ArrayLike

Test = Callable[[], None]

HINTS = "application/x.medianmodel-hints+json"
"""The kind of output in which a score carries its hints to the feedback page."""

MISSING_PACKAGE = re.compile(r"No module named '(\w+)")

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

    def require(self, condition: object, message: str) -> None:
        """Require something of an answer as a whole. The `message` replaces the part's hint."""
        __tracebackhide__ = True
        if not condition:
            raise RequirementError(message)

    def equal(self, given: object, right: object, hint: str) -> None:
        """Require the `right` value. The `hint` describes the input, and both values follow it."""
        __tracebackhide__ = True
        if given != right:
            with np.printoptions(legacy="1.25"):  # 3, and not np.int64(3)
                raise WrongValueError(
                    f"{hint} The right answer is {right!r}, and yours is {given!r:.200}."
                )

    def exact(self, given: ArrayLike, right: ArrayLike, hint: str, within: float = 1e-7) -> None:
        """As `equal`, for numbers, which may be out by `within`.

        Make a visible test stricter than the hidden ones. Then what passes it loses nothing to
        rounding.
        """
        __tracebackhide__ = True
        given, right = np.asarray(given, float), np.asarray(right)
        self.require(
            given.shape == right.shape, f"Return the shape {right.shape}, not {given.shape}."
        )
        gap = np.abs(given - right).max()
        if not gap <= within:
            if any(np.array_equal(given, np.round(right, places)) for places in range(1, 7)):
                hint += " Round only what you print."
            # Enough decimals to show the gap. Adding zero turns -0.0 into 0.0.
            shown = (np.round([given, right], 3 if gap > 0.005 else 8) + 0.0).tolist()
            self.equal(shown[0], shown[1], hint)

    def part(self, marks: float, hint: str) -> Callable[[Test], None]:
        """Add a test that earns `marks`. The `hint` names what it tests, and holds no answer."""
        return lambda test: self._parts.append((marks, hint, test))

    def builds_on(self, *model_answers: str) -> None:
        """Let a test pass with this code in place of the student's answers to earlier tasks."""
        self._earlier = model_answers

    def run(self) -> Score | None:
        """Run the tests. A student's copy has no parts, and so no score."""
        __tracebackhide__ = True  # so that a student sees only their own notebook's lines
        passed[self._name] = False
        if not self._parts:
            try:
                for test in self._visible:
                    self._attempt(test)
            except Exception as error:
                if next(name for name in passed if not passed[name]) != self._name:
                    error.add_note(
                        "An earlier check fails too. If this answer calls that one, start there."
                    )
                raise
            passed[self._name] = True
            print("The visible checks pass.")
            return None
        earned = 0.0
        lost: dict[str, float] = defaultdict(float)
        for marks, hint, test in self._parts:
            if failure := self._failure(test):
                lost[_in_words(failure, hint)] += marks
            else:
                earned += marks
        passed[self._name] = not lost
        hints = [f"{hint} (−{round(marks, 2):g})" for hint, marks in lost.items()]
        # A visible test has no secrets, so its error may be quoted.
        for test in self._visible if lost else []:
            message = str(self._failure(test) or "")
            if message and message not in lost and not MISSING_PACKAGE.match(message):
                hints.append(f"The check in your notebook says: {message[:500]}")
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
                    raise RequirementError(
                        f"Your answer calls medianmodel's own {barred[0]}, which earns nothing "
                        "in this task. Write that step yourself."
                    )


class RequirementError(AssertionError):
    """An answer cannot be tested as it stands: it has the wrong shape, or calls the library."""


class WrongValueError(AssertionError):
    """An answer is wrong on a small input. The message gives the input and both values."""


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


def _in_words(error: Exception, hint: str) -> str:
    """What to tell a student who lost the part that has this `hint`."""
    match error:
        case WrongValueError():
            return f"{hint} {error}"
        case RequirementError():
            return str(error)
        case AssertionError():
            return hint
    return error_in_words(type(error).__name__, str(error))


@contextmanager
def _slips_mended(model_answers: tuple[str, ...], names: dict[str, Any]) -> Iterator[None]:
    """For a while, give the notebook these answers, and any built-in that a variable has hidden."""
    builtin = {name: value for name, value in vars(builtins).items() if not name.startswith("_")}
    with patch.dict(names, builtin):
        for source in model_answers:
            exec(source, names)
        yield


@contextmanager
def _library_calls() -> Iterator[set[str]]:
    """Collect the functions of the library that outside code calls, by whatever alias."""
    called: set[str] = set()

    def watch(frame: FrameType, *_: Any) -> None:
        if not _in_library(frame) or any(map(_in_library, _callers(frame))):
            return
        if frame.f_code.co_name not in ("<module>", "__getattr__"):  # a mere import
            called.add(frame.f_code.co_name)

    previous = sys.gettrace()
    sys.settrace(watch)
    try:
        yield called
    finally:
        sys.settrace(previous)


def _callers(frame: FrameType) -> Iterator[FrameType]:
    while frame.f_back:
        frame = frame.f_back
        yield frame


def _in_library(frame: FrameType) -> bool:
    module = str(frame.f_globals.get("__name__"))
    return module.startswith("medianmodel") and not module.startswith("medianmodel.classroom")
