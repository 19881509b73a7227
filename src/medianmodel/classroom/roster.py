"""Who is who: which student a download's files belong to, and who handed in nothing.

A *student* is the name of a person's folders and of their row in the gradebook. Canvas's numbers
hold for the whole course. Moodle's numbers and Canvas's anonymous ones hold for one assignment.
"""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from typing import Any

from medianmodel.classroom.assignment import ANONYMOUS_CANVAS, CANVAS, MOODLE, Assignment, Record
from medianmodel.classroom.download import HandedIn, Owner, moodle_owner


def enrol(assignment: Assignment, files: dict[Owner, list[HandedIn]]) -> dict[Owner, str]:
    """The student for each owner in a download, whose name and number are put on record."""
    namesakes = Counter(owner.name.casefold() for owner in files)
    earlier = [pair for name in assignment.others for pair in assignment.records_of(name).items()]
    students = {}
    for owner in files:
        blind = _is_blind(owner, namesakes)
        student = owner.name
        if owner.lms_id:
            shared = namesakes[owner.name.casefold()] > 1 or (blind and owner.system == MOODLE)
            student = _known(assignment, owner, files[owner]) or _new(
                assignment, owner, shared, earlier
            )
        record = assignment.records[student]
        if owner.lms_id and not (blind and record.name):
            record.name = "" if blind else owner.name
            record.system = owner.system
            record.lms_id = owner.lms_id
        students[owner] = student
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
    # Two of a name may be namesakes.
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
    with assignment.gradebook() as gradebook:
        work = gradebook.assignment_submissions(assignment.name)
        scores = {each.student_id: each.score for each in work}
    return max(found, key=lambda each: (assignment.records[each].system, scores.get(each, -1)))


def _new(
    assignment: Assignment, owner: Owner, shared: bool, earlier: list[tuple[str, Record]]
) -> str:
    """A student for a number that is new to this assignment. Namesakes are told apart by it."""
    taken = {student.casefold() for student, record in assignment.records.items() if record.lms_id}
    for student, record in earlier if owner.system == CANVAS else []:
        other = owner_of(student, record)
        if other.system == CANVAS or (other.name == owner.name and other.lms_id):
            if other.lms_id == owner.lms_id and student.casefold() not in taken:
                return student
            shared |= student == owner.name
    numbered = shared or owner.name.casefold() in taken
    return f"{owner.name}_{owner.lms_id}" if numbered else owner.name


@dataclass(frozen=True)
class _Person:
    student: str
    name: str
    spellings: frozenset[str]
    canvas_id: str = ""

    def is_like(self, other: "_Person") -> bool:
        if self.canvas_id and other.canvas_id:
            return self.canvas_id == other.canvas_id
        return bool(self.spellings & other.spellings)


def absent(assignment: Assignment, gradebook: Any) -> dict[str, str]:
    """Those who surely handed in nothing, each with the name by which to list them.

    They are known from another assignment, or from a roster in the gradebook.
    """
    people = _people(assignment, assignment.name)
    if not all(person.name for person in people):
        return {}  # anyone could be behind a hidden name
    handed_in = len(people)
    seen = {person.student for person in people}
    for name in assignment.others:
        group = _people(assignment, name)
        people += _unmatched([person for person in group if person.name], people)
        seen |= {person.student for person in group}
    rows = gradebook.students
    roster = [_on_roster(row) for row in rows if _has_details(row) or row.id not in seen]
    strangers = _unmatched(people[:handed_in], roster)
    if not any(map(_has_details, rows)):
        # A roster of bare names is taken to use those of the teacher's own files and folders.
        strangers = [each for each in strangers if assignment.records[each.student].lms_id]
    if not strangers:  # or any of the roster's people could be one of them
        people += _unmatched(roster, people)
    names = {person.name for person in people[:handed_in]}
    return {
        person.student: f"another {person.name}" if person.name in names else person.name
        for person in people[handed_in:]
    }


def _people(assignment: Assignment, name: str) -> list[_Person]:
    records = assignment.records if name == assignment.name else assignment.records_of(name)
    people = []
    for student in assignment.students(name):
        owner = owner_of(student, records[student])
        canvas_id = owner.lms_id if owner.system == CANVAS else ""
        people.append(_Person(student, owner.name, _spellings(student, owner.name), canvas_id))
    return people


def _has_details(row: Any) -> bool:
    return bool(row.first_name or row.last_name or row.email or row.lms_user_id)


def _on_roster(row: Any) -> _Person:
    first, last = row.first_name or "", row.last_name or ""
    address = (row.email or "").partition("@")[0]
    spellings = _spellings(row.id, first + last, last + first, address)
    return _Person(row.id, row.id, spellings, row.lms_user_id or "")


def _spellings(*names: str) -> frozenset[str]:
    """Names without case, accents or spaces, so that `lovelaceada` is Lovelace, Ada."""
    plain = [unicodedata.normalize("NFKD", name).casefold() for name in names]
    return frozenset("".join(filter(str.isalnum, name)) for name in plain) - {""}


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
