"""Nobody is merged, doubled or invented. No notebook is run here."""

import pytest
from students import FIRST, NAMES, zipped

from medianmodel.classroom.assignment import Assignment
from medianmodel.classroom.collection import collect
from medianmodel.classroom.results import NOTHING, all_results

SECOND = NAMES[1]


def rows(course, name, *paths):
    """Collect these files. Then who has handed in, and who is said not to have."""
    assignment = Assignment(course, name)
    collect(assignment, zipped(course.parent / "download.zip", dict.fromkeys(paths, b"{}")))
    with assignment.gradebook as gradebook:
        for student in assignment.students():  # as grading does
            gradebook.update_or_create_student(student)
    results = all_results(assignment)
    absent = [result.label for result in results if result.cause == NOTHING]
    return [result.label for result in results if result.cause != NOTHING], absent


def moodle(name, number):
    return f"{name}_{number}_assignsubmission_file/a.ipynb"


def import_roster(course, **students):
    with Assignment(course, FIRST).gradebook as gradebook:
        for student, details in students.items():
            gradebook.add_student(student, **details)


def test_anonymous_files_make_one_student_who_keeps_their_place_when_named(fresh):
    files = ["anon_Xy3Ab_678901_1-geometry.ipynb", "anon_Xy3Ab_678903_plot.png"]
    assert rows(fresh, FIRST, *files) == (["anon_Xy3Ab"], [])
    assert rows(fresh, FIRST, "LATE_anon_Xy3Ab_679000_1-geometry-1.ipynb") == (["anon_Xy3Ab"], [])
    assert rows(fresh, FIRST, "ada_LATE_12_679000_1-geometry-1.ipynb") == (["ada"], [])
    assert Assignment(fresh, FIRST).students() == ["anon_Xy3Ab"]


@pytest.mark.parametrize("hidden", ["Participant", "Teilnehmer_in", "Participant {}"])
def test_the_number_decides_whatever_the_name(fresh, hidden):
    blind = [moodle(hidden.format(number), number) for number in (1, 2, 3)]
    assert len(rows(fresh, FIRST, *blind)[0]) == 3
    named = moodle("Ada", 1), moodle("Ben", 2), moodle("Cy", 3)
    assert rows(fresh, FIRST, *named) == (["Ada", "Ben", "Cy"], [])
    assert rows(fresh, FIRST, *blind) == (["Ada", "Ben", "Cy"], [])
    assert rows(fresh, SECOND, moodle("Ada", 7), moodle("Cy", 8)) == (["Ada", "Cy"], ["Ben"])


def test_hidden_names_say_nothing_of_who_is_absent(fresh):
    rows(fresh, FIRST, "ada_1_10_a.ipynb", "ben_2_11_a.ipynb")
    assert rows(fresh, SECOND, "anon_Xy3Ab_20_a.ipynb") == (["anon_Xy3Ab"], [])
    assert rows(fresh, NAMES[2], "ada_1_30_a.ipynb") == (["ada"], ["ben"])


def test_moodles_numbers_belong_to_one_assignment(fresh):
    rows(fresh, FIRST, moodle("Li Wei", 1), moodle("Li Wei", 2))
    both = rows(fresh, SECOND, moodle("Li Wei", 8), moodle("Li Wei", 9))
    assert both == (["Li Wei_8", "Li Wei_9"], [])
    assert rows(fresh, NAMES[2], moodle("Li Wei", 15)) == (["Li Wei"], ["another Li Wei"])


def test_canvass_numbers_hold_across_assignments(fresh):
    rows(fresh, FIRST, "liwei_1_10_a.ipynb", "smithada_3_11_a.ipynb")
    second = rows(fresh, SECOND, "liwei_2_20_a.ipynb", "jonesada_3_21_a.ipynb")
    assert second == (["jonesada", "liwei"], ["another liwei"])
    assert Assignment(fresh, SECOND).students() == ["liwei_2", "smithada"]


@pytest.mark.parametrize(
    ("details", "path"),
    [
        ({"first_name": "Ada", "last_name": "Lovelace"}, "lovelaceada_12_10_a.ipynb"),
        ({"first_name": "Adá", "last_name": "Lovelace"}, moodle("Ada Lovelace", 4711)),
        ({"lms_user_id": "12"}, "kingada_12_10_a.ipynb"),
        ({"email": "ada@example.org"}, "ada.ipynb"),
    ],
)
def test_a_roster_gives_rows_only_to_those_who_are_absent(fresh, details, path):
    import_roster(fresh, al123=details, cb456={"first_name": "Charles", "last_name": "Babbage"})
    assert rows(fresh, FIRST, path)[1] == ["cb456"]


@pytest.mark.parametrize("details", [{}, {"first_name": "Augusta", "last_name": "King"}])
def test_a_roster_that_cannot_be_matched_accuses_nobody(fresh, details):
    import_roster(fresh, al123=details)
    assert rows(fresh, FIRST, "lovelaceada_12_10_a.ipynb") == (["lovelaceada"], [])


def test_a_roster_of_bare_names_goes_with_the_teachers_own_files(fresh):
    import_roster(fresh, ada={}, ben={})
    assert rows(fresh, FIRST, "ada.ipynb") == (["ada"], ["ben"])


def test_teams_and_their_members_are_not_listed_as_absent_from_each_others_work(fresh):
    rows(fresh, FIRST, moodle("Ada", 1), moodle("Ben", 2))
    assert rows(fresh, SECOND, moodle("Team A", 1)) == (["Team A"], [])
    assert rows(fresh, NAMES[2], moodle("Ada", 7)) == (["Ada"], ["Ben"])
