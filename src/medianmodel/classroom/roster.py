"""Matches the owners in a download with the course's students, and finds who handed in nothing.

A *student* is the name of a person's folders and of their row in the gradebook. Canvas's numbers
hold for the whole course. Moodle's numbers and Canvas's anonymous ones hold for one assignment.
"""

import re
import unicodedata
from collections import Counter
from typing import Any, NamedTuple

from medianmodel.classroom.assignment import ANONYMOUS_CANVAS, CANVAS, MOODLE, Assignment, Record
from medianmodel.classroom.download import HandedIn, Owner, moodle_owner


def enrol(assignment: Assignment, files: dict[Owner, list[HandedIn]]) -> dict[Owner, str]:
    """The student for each owner in a download, whose name and number are put on record."""
    namesakes = Counter(owner.name.casefold() for owner in files)
    students = {}
    for owner in files:
        if not owner.lms_id:
            students[owner] = owner.name
            continue
        blind = _is_blind(owner, namesakes)
        shared = namesakes[owner.name.casefold()] > 1 or (blind and owner.system == MOODLE)
        known = _known(assignment, owner, files[owner])
        students[owner] = known or _new(assignment, owner, shared)
        record = assignment.records[students[owner]]
        if not (blind and record.name):  # a name that was once shown is not forgotten
            record.name = "" if blind else owner.name
            record.system = owner.system
            record.lms_id = owner.lms_id
    return students


def owner_of(student: str, record: Record) -> Owner:
    """What is known of a student. The name is empty if their download hid it."""
    if record.system:
        return Owner(record.name, record.system, record.lms_id)
    # Releases before 0.3.0 kept no name or system, and 0.1.0 left Moodle's folders as they came.
    name = student.removesuffix(f"_{record.lms_id}")
    hidden = re.match(r"(LATE_)?anon_|Participant$", name)
    return moodle_owner(student) or Owner("" if hidden else name, "", record.lms_id)


def _is_blind(owner: Owner, namesakes: Counter[str]) -> bool:
    """Marking blind, Moodle calls everyone "Participant", in the teacher's language."""
    if owner.system != MOODLE:
        return owner.system == ANONYMOUS_CANVAS
    # Two of one name may be namesakes, but a whole class of three or more is not.
    all_alike = len(namesakes) == 1 and namesakes.total() > 2
    return all_alike or owner.name == "Participant" or owner.name.endswith(owner.lms_id)


def _known(assignment: Assignment, owner: Owner, files: list[HandedIn]) -> str | None:
    """Within an assignment the number decides, whatever name comes with it."""
    attachments = {file.attachment for file in files} - {0}
    found = [
        student
        for student, record in assignment.records.items()
        if (record.lms_id == owner.lms_id and record.system in (owner.system, ""))
        # A file keeps its number when Canvas hides or reveals the names.
        or (record.attachment in attachments and record.system != owner.system)
        or (owner.system == ANONYMOUS_CANVAS and f"{owner.name}_" in student)
    ]
    if len(found) < 2:
        return found[0] if found else None
    # Release 0.2.0 made several students of some people. Go on with the one who has the marks.
    work = assignment.gradebook.assignment_submissions(assignment.name)
    scores = {each.student_id: each.score for each in work}
    return max(found, key=lambda each: (assignment.records[each].system, scores.get(each, -1)))


def _new(assignment: Assignment, owner: Owner, shared: bool) -> str:
    """A student for a number that is new to this assignment. Namesakes are told apart by it."""
    taken = {student.casefold() for student, record in assignment.records.items() if record.lms_id}
    earlier = [pair for records in assignment.all_records.values() for pair in records.items()]
    for student, record in earlier:
        other = owner_of(student, record)
        # Only Canvas's numbers last. Releases before 0.3.0 kept no system, so the name tells.
        from_canvas = other.system == CANVAS or (other.name == owner.name and other.lms_id)
        if owner.system == CANVAS and from_canvas:
            if other.lms_id == owner.lms_id and student.casefold() not in taken:
                return student
            shared = shared or student == owner.name
    numbered = shared or owner.name.casefold() in taken
    return f"{owner.name}_{owner.lms_id}" if numbered else owner.name


class _Person(NamedTuple):
    student: str
    name: str
    spellings: set[str]
    canvas_id: str | None

    def is_like(self, other: "_Person") -> bool:
        if self.canvas_id and other.canvas_id:
            return self.canvas_id == other.canvas_id
        return bool(self.spellings & other.spellings)


def absent(assignment: Assignment) -> dict[str, str]:
    """Those who surely handed in nothing, each with the name by which to list them.

    They are known from another assignment, or from a roster in the gradebook.
    """
    present = _people(assignment, assignment.name)
    if not all(person.name for person in present):
        return {}  # anyone could be behind a hidden name
    missing: list[_Person] = []
    for name in assignment.all_records:
        group = [person for person in _people(assignment, name) if person.name]
        unmatched = _unmatched(group, present + missing)
        # If two assignments have nobody in common, one may be by teams and the other by students.
        if unmatched != group:
            missing += unmatched

    # The gradebook has a bare row for everyone who was ever graded, which is no part of a roster.
    graded = {student for name in assignment.all_records for student in assignment.students(name)}
    rows = assignment.gradebook.students
    roster = [_on_roster(row) for row in rows if _has_details(row) or row.id not in graded]
    strangers = _unmatched(present, roster)
    if not any(map(_has_details, rows)):
        # A roster of bare names is taken to use those of the teacher's own files and folders.
        strangers = [each for each in strangers if assignment.records[each.student].lms_id]
    if not strangers:  # or any of the roster's people could be one of them
        missing += _unmatched(roster, present + missing)
    names = {person.name for person in present}
    return {
        person.student: f"another {person.name}" if person.name in names else person.name
        for person in missing
    }


def _people(assignment: Assignment, name: str) -> list[_Person]:
    people = []
    for student in assignment.students(name):
        owner = owner_of(student, assignment.all_records[name][student])
        canvas_id = owner.lms_id if owner.system == CANVAS else ""
        people.append(
            _Person(student, owner.name, {spelling(student), spelling(owner.name)}, canvas_id)
        )
    return people


def _has_details(row: Any) -> bool:
    return bool(row.first_name or row.last_name or row.email or row.lms_user_id)


def _on_roster(row: Any) -> _Person:
    first, last = row.first_name or "", row.last_name or ""
    address = (row.email or "").partition("@")[0]
    spellings = set(map(spelling, [row.id, first + last, last + first, address])) - {""}
    return _Person(row.id, row.id, spellings, row.lms_user_id)


def spelling(name: str) -> str:
    """A name without case, accents or punctuation, so that `lovelaceada` is Lovelace, Ada."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold())) or name


def _unmatched(group: list[_Person], people: list[_Person]) -> list[_Person]:
    """Those of `group` who are left when each of `people` has accounted for one at most."""
    same = {each.student for each in group} & {each.student for each in people}
    free = [each for each in people if each.student not in same]
    left = []
    for person in [each for each in group if each.student not in same]:
        if match := next(filter(person.is_like, free), None):
            free.remove(match)
        else:
            left.append(person)
    return left
