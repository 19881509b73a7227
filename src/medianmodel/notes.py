"""A remark about a result, held as data until it is shown."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from medianmodel.phrases import listed, quoted


class Names(NamedTuple):
    """Text from the user's data, such as columns' names, of which the first `most` are shown."""

    values: tuple[str, ...]
    most: int = 10


class Note(NamedTuple):
    """Our words and the user's text in turn, so that a page can set the second as code.

    A note is `minor` if nothing that it tells of could change a finding. A report puts the minor
    notes at its end, and all the others beside its answer.
    """

    parts: tuple[str | Names, ...]
    minor: bool = False

    def render(self, show: Callable[[str], str], words: Callable[[str], str] = str) -> str:
        """The sentence, with `show` applied to the user's text and `words` to ours."""
        return "".join(
            listed(*part, show) if isinstance(part, Names) else words(part) for part in self.parts
        )

    def __str__(self) -> str:
        return self.render(quoted)


def note(*parts: str | Names, minor: bool = False) -> Note:
    """A note, as in `note("Left out ", names(["a", "b"]), ".")`."""
    return Note(parts, minor)


def names(values: Iterable[object], most: int = 10) -> Names:
    """Mark text as the user's."""
    return Names(tuple(map(str, values)), most)
