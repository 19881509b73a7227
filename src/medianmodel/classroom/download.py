"""Reads a download of submissions into memory, and tells from each file's path whose it is.

It knows the names that Canvas, Moodle, browsers and people give. No path in a download is ever
used for writing.
"""

import io
import os
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from medianmodel.checks import InputError
from medianmodel.classroom.assignment import ANONYMOUS_CANVAS, CANVAS, MOODLE
from medianmodel.phrases import quoted

# Well above what a class of a thousand hands in, and little enough to refuse at once.
MOST_FILES = 10_000
MOST_MEGABYTES = 500
MOST_MEGABYTES_IN_A_FILE = 50

_DAMAGED = (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError)
_CLUTTER = ("__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini")

_MOODLE = re.compile(r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_[a-z]+_?(?P<file>.*)", re.S)
# An upload has Canvas's number for the file. A text entry or a link has none.
_CANVAS_FILE = r"_(?:(?P<attachment>\d+)_|(?=(?:text|link)\.html$))(?P<file>.+)"
_CANVAS = re.compile(r"(?P<name>.+?)(?P<late>_LATE|_late)?_(?P<id>\d+)" + _CANVAS_FILE, re.S)
_ANONYMOUS = re.compile(r"(?P<late>LATE_)?(?P<name>anon_(?P<id>[^\W_]{5}))" + _CANVAS_FILE, re.S)
_UNKNOWN_SYSTEMS = {
    "Blackboard": re.compile(r".+_attempt_\d{4}(-\d\d){5}.*"),
    "Gradescope": re.compile(r"submission_metadata\.yml"),
}
_LIST_OF_THE_CLASS = re.compile(r"index\.html?|.*\.(csv|json|txt|xlsx?|xml|ya?ml)", re.I)
_COPY = re.compile(r"\(\d+\)|-Copy\d+|^Copy of |[ -]+copy( \d+)?$", re.IGNORECASE)
_LONGEST_NAME = 150
"""In bytes, which leaves room for a suffix within a file system's limit."""


class File(NamedTuple):
    """A file and the folders above it. One that was not read is empty, and its name says why."""

    parts: tuple[str, ...]
    content: bytes


class Owner(NamedTuple):
    """A student's name, empty if the file gives none, and their number in Canvas or Moodle."""

    name: str
    system: str = ""
    lms_id: str = ""


class HandedIn(NamedTuple):
    """One file of a student's, under the name that they gave it."""

    owner: Owner
    name: str
    content: bytes
    late: bool = False
    attachment: int = 0


class _Entry(NamedTuple):
    """A file that is not yet read. It has no way to `open` it if that would be unsafe."""

    parts: tuple[str, ...]
    size: int
    open: Callable[[], Any] | None


def read_download(source: Path) -> list[File]:
    """The files in a zip or a folder, or one file alone. A student's own zip is opened too."""
    if source.is_dir():
        return read_files(source, source.rglob("*"))
    if is_notebook(source.name):
        return read_files(source.parent, [source])
    try:
        with zipfile.ZipFile(source) as archive:
            return _with_zips_opened(list(_members(archive, ())))
    except zipfile.BadZipFile:
        raise InputError(f"{source} is not a zip or a folder, or is damaged") from None


def read_files(folder: Path, paths: Iterable[Path]) -> list[File]:
    """The files at `paths`, named from `folder`. Links are not followed."""
    files = (path for path in paths if path.is_symlink() or path.is_file())
    entries = [
        _Entry(
            path.relative_to(folder).parts,
            path.lstat().st_size,
            None if path.is_symlink() else partial(open, path, "rb"),
        )
        for path in islice(files, MOST_FILES + 1)
    ]
    return _with_zips_opened(entries)


def is_notebook(name: str) -> bool:
    """Whether a file's name is a notebook's, as saved or as a browser renames it."""
    return name.lower().endswith((".ipynb", ".ipynb.txt", ".ipynb.json"))


def _with_zips_opened(entries: list[_Entry]) -> list[File]:
    _require_small(entries)
    files = _read(entries)
    inner: list[_Entry] = []
    for file in files:
        if _is_zip(file.parts[-1]):
            with suppress(*_DAMAGED):  # it is still kept, and named in the grades file
                inner += _members(zipfile.ZipFile(io.BytesIO(file.content)), file.parts)
            _require_small(entries + inner)
    return sorted(files + _read(inner))


def _members(archive: zipfile.ZipFile, above: tuple[str, ...]) -> Iterator[_Entry]:
    for member in archive.infolist():
        name = member.filename.replace("\\", "/")
        with suppress(UnicodeError):  # macOS writes UTF-8 without the flag that says so
            name = name.encode("cp437").decode()
        parts = tuple(part for part in name.split("/") if part not in ("", ".", ".."))
        # Python unpacks the other methods without regard to the stated size.
        usual = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        if parts and not name.endswith("/"):
            opener = partial(archive.open, member) if usual else None
            yield _Entry(above + parts, member.file_size, opener)


def _require_small(entries: list[_Entry]) -> None:
    if len(entries) > MOST_FILES:
        raise InputError(f"the download has more than {MOST_FILES:,} files: nothing was collected")
    if sum(entry.size for entry in entries) > MOST_MEGABYTES * 10**6:
        largest = max(entries, key=lambda entry: entry.size)
        raise InputError(
            f"the download is too large, at over {MOST_MEGABYTES} MB unpacked: nothing was "
            f"collected. Its largest file is {'/'.join(largest.parts)!r}"
        )


def _read(entries: list[_Entry]) -> list[File]:
    return [
        _file(entry)
        for entry in entries
        if not any(part.startswith(".") or part in _CLUTTER for part in entry.parts)
    ]


def _file(entry: _Entry) -> File:
    trouble = "could not be read"
    if entry.size > MOST_MEGABYTES_IN_A_FILE * 10**6:
        trouble = f"over {MOST_MEGABYTES_IN_A_FILE} MB, not read"
    elif entry.open:
        with suppress(*_DAMAGED), entry.open() as stream:
            return File(entry.parts, stream.read(entry.size))
    return File((*entry.parts[:-1], f"{entry.parts[-1]} ({trouble})"), b"")


def identify(files: list[File], assignment: str) -> list[HandedIn]:
    """Give each file of a download its owner."""
    depth = _wrapping_folders(files, assignment)
    handed_in = [_identify(file, depth, assignment) for file in files]
    _refuse_shared_numbers({file.owner for file in handed_in if file.owner.system == CANVAS})
    return handed_in


def moodle_owner(name: str) -> Owner | None:
    """The student for whom Moodle named a folder, if it did."""
    found = _MOODLE.fullmatch(name)
    return Owner(safe_name(found["name"]), MOODLE, found["id"]) if found else None


def safe_name(name: str) -> str:
    """A name that any system takes for one file or folder, and that nbgrader can search for."""
    name = unicodedata.normalize("NFC", name)
    name = "".join(letter if letter.isprintable() else " " for letter in name)
    name = re.sub(r'[/\\:*?"<>|\[\]]', "_", name)
    return name.encode()[-_LONGEST_NAME:].decode(errors="ignore").strip(". ")


def _refuse_unknown_system(parts: tuple[str, ...]) -> None:
    """Its names would be misread, so that students were merged or invented."""
    is_a_students = any(_MOODLE.fullmatch(part) or _CANVAS.fullmatch(part) for part in parts[:-1])
    for system, pattern in _UNKNOWN_SYSTEMS.items():
        if pattern.fullmatch(parts[-1]) and not is_a_students:
            raise InputError(
                f"nothing was collected: {quoted(parts[-1])} shows that the download is from "
                f"{system}, whose names are not read. Give a download from Canvas or Moodle, a "
                "folder for each student, or files named STUDENT.ipynb"
            )


def _refuse_shared_numbers(owners: set[Owner]) -> None:
    """Canvas lets a name end as `team_102` does, which would be read as a classmate's number."""
    names: dict[str, str] = {}
    for owner in sorted(owners):
        if (other := names.setdefault(owner.lms_id, owner.name)) != owner.name:
            raise InputError(
                f"nothing was collected: the number {owner.lms_id} follows both {quoted(other)} "
                f"and {quoted(owner.name)}. Rename the wrong files as NAME_USER_FILE_, with no "
                "underscore in NAME"
            )


def _identify(file: File, depth: int, assignment: str) -> HandedIn:
    """The owner is in a name that Canvas or Moodle gave, or else in the top folder's or file's."""
    _refuse_unknown_system(file.parts)
    top, name = file.parts[depth], file.parts[-1]
    for index, part in enumerate(file.parts):
        is_file = index == len(file.parts) - 1
        # Within a student's folder, numbers in a name are more likely to be a date than Canvas's.
        is_upload = index == depth and (is_file or _is_zip(part))
        for system, pattern in (MOODLE, _MOODLE), (ANONYMOUS_CANVAS, _ANONYMOUS), (CANVAS, _CANVAS):
            if (is_upload or system == MOODLE) and (found := pattern.fullmatch(part)):
                return HandedIn(
                    Owner(safe_name(found["name"]), system, found["id"]),
                    safe_name(found["file"] if is_file else name) or "file",
                    file.content,
                    late=bool(found.groupdict().get("late")),
                    attachment=int(found.groupdict().get("attachment") or 0),
                )
    if len(file.parts) > depth + 1 and not _is_zip(top) and top != assignment:
        student = top
    elif _LIST_OF_THE_CLASS.fullmatch(top) and not is_notebook(top):
        student = ""
    else:
        student = _name_in(top, assignment)
    return HandedIn(Owner(safe_name(student)), safe_name(name) or "file", file.content)


def _name_in(file_name: str, assignment: str) -> str:
    """What is left of a file's name without the assignment's, and without marks of a copy."""
    stem = Path(re.sub(r"\.ipynb\.\w+$", ".ipynb", file_name)).stem
    rest = re.sub(re.escape(assignment) + r"(-\d\b)?", "", _COPY.sub("", stem), flags=re.I)
    return "" if re.fullmatch(r"Untitled\d*", rest) else rest.strip(" _-")


def _wrapping_folders(files: list[File], assignment: str) -> int:
    """How many folders hold the whole download, not counting that of a student who is alone."""
    shared = os.path.commonprefix([file.parts[:-1] for file in files])  # noqa: RUF071 (of tuples)
    tops = [file.parts[len(shared)] for file in files]
    if any(_CANVAS.fullmatch(top) or _ANONYMOUS.fullmatch(top) for top in tops):
        return len(shared)
    # A student's folder has one notebook, or several that bear the assignment's name.
    names = [file.parts[len(shared)] for file in files if is_notebook(file.parts[-1])]
    alone = len(names) <= 1 or (
        all(assignment in name for name in names)
        and not all(_name_in(name, assignment) for name in names)
    )
    candidates = [depth for depth, folder in enumerate(shared) if folder != assignment]
    zips = [depth for depth in candidates if _is_zip(shared[depth])]
    return (zips or candidates)[-1] if alone and candidates else len(shared)


def _is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")
