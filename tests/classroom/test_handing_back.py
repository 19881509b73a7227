"""What `hand-back` writes is read here by the rules that Canvas and Moodle apply to an upload.

The worksheets in `moodle` are from a running Moodle 4.5 with test accounts, and `downloads.txt`
has the names in its downloads. The stored course of release 0.3.0 has marks for those students.
"""

import csv
import io
import re
import shutil
import zipfile
from pathlib import Path

import pytest
from students import FIRST, NAMES, command, made_once, mark, read, scores, stored, zipped

from medianmodel.checks import InputError
from medianmodel.classroom.assignment import Assignment
from medianmodel.classroom.collection import collect

_, SECOND, THIRD, FOURTH, FIFTH = NAMES
WORKSHEETS = {
    FIRST: "second-round",
    SECOND: "groups",
    THIRD: "second-round-german",
    FOURTH: "blind",
}
MOODLE = Path(__file__).parent / "moodle"
ATTACHMENTS = {"101": {"9001"}, "102": {"9002", "9003"}, "103": {"9004"}, "104": {"9005"}}


def collect_again(course, name, download):
    collect(Assignment(course, name), course / "downloads" / download)


def renamed(course, download, old, new):
    with zipfile.ZipFile(course / "downloads" / download) as archive:
        files = {re.sub(old, new, name): archive.read(name) for name in archive.namelist()}
    return zipped(course / "downloads" / "renamed.zip", files).name


@pytest.fixture
def canvas(tmp_path, tmp_path_factory):
    def make(course):
        collect_again(stored("0.2.0", course), FIRST, "canvas.zip")

    return shutil.copytree(made_once(tmp_path_factory, "canvas", make), tmp_path / "course")


@pytest.fixture
def moodle(tmp_path, tmp_path_factory):
    unpacked = made_once(tmp_path_factory, "moodle", lambda out: stored("0.3.0", out))
    return shutil.copytree(unpacked, tmp_path / "course")


def worksheet(name, *changes):
    """The real worksheet for this assignment of the stored course, with some text replaced."""
    text = (MOODLE / f"{WORKSHEETS[name]}.csv").read_text("utf-8")
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    return text


def hand_back(course, name=FIRST, *options, sheet=None):
    if sheet:
        (course / "export.csv").write_bytes(sheet if isinstance(sheet, bytes) else sheet.encode())
        options = [*options, "--sheet", course / "export.csv"]
    return command("hand-back", name, "--course", course, *options).stdout


def upload(course, name=FIRST):
    return (course / f"{name}-upload.csv").read_bytes()


def table(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def pages(course, name=FIRST):
    with zipfile.ZipFile(course / f"{name}-feedback.zip") as archive:
        return {path: archive.read(path).decode() for path in archive.namelist()}


def canvas_receives(files, attachments):
    """Canvas takes the first two numbers in a name, and the second must be a file of the first."""
    received = {}
    for name, page in files.items():
        pieces = [piece for piece in name.split("_") if piece != "LATE"]
        numbers = pieces[1:] if pieces[0] == "anon" else list(filter(str.isdecimal, pieces))
        assert numbers[1] in attachments[numbers[0]]
        assert not pieces[-1].startswith("link")
        assert received.setdefault(numbers[0], page) is page
    return received


def moodle_receives(files):
    """Moodle takes a name's second piece for the number, and the next two for a plugin."""
    received = {}
    for path, page in files.items():
        folder, name = path.split("/")
        _, number, *plugin = folder.split("_")
        assert plugin == ["assignsubmission", "file"]
        assert name[0] not in ".~"
        assert received.setdefault(int(number), page) is page
    return received


def moodle_imports(course, name, headings=("Identifier", "Grade", "Last modified (grade)")):
    """Moodle needs three columns, and would overwrite every comment from one more."""
    header, *rows = table(upload(course, name))
    number, grade, _ = map(header.index, headings)
    assert "Feedback comments" not in header
    assert {len(row) for row in rows} == {len(header)}
    return {int(re.sub(r"\D", "", row[number])): row[grade] for row in rows}


def authors(course, name):
    """For each participant's number, the number in the download of the work on their page."""
    received = moodle_receives(pages(course, name))
    return {
        number: int(re.search(r"of number (\d+)", page)[1]) for number, page in received.items()
    }


def left_out(said):
    return re.findall(r"^  (.*)", said.partition("Left out:")[2], re.MULTILINE)


def test_a_course_from_0_2_0_asks_for_its_download_again(marked):
    with pytest.raises(InputError, match=r"Collect it again.*grade 1-geometry --from"):
        hand_back(marked)


def test_canvas_gets_the_graded_and_the_teacher_is_told_of_the_rest(canvas):
    assert "  liwei_105: awaiting written marks\n" in hand_back(canvas).partition("Left out:")[2]
    header, *rows = table(upload(canvas))
    assert header == ["Student", "ID", "Section", FIRST]
    assert {row[1]: row[3] for row in rows} == {
        "101": "19.5",
        "102": "16",
        "103": "20",
        "104": "17",
    }
    received = canvas_receives(pages(canvas), ATTACHMENTS)
    writers = {n: set(re.findall(r">([\w ]+)&#x27;s thoughts", received[n])) for n in received}
    assert writers == {"101": {"Ada"}, "102": {"Ben"}, "103": {"Cy"}, "104": {"Wei"}}
    assert "HIDDEN" not in "".join(received.values())


@pytest.mark.parametrize("name", ["anon", "team102", "103", "LATE", "=cmd"])
def test_no_name_sends_feedback_to_another_student(marked, name):
    collect_again(marked, FIRST, renamed(marked, "canvas.zip", "lovelaceada", name))
    hand_back(marked)
    for number, page in canvas_receives(pages(marked), ATTACHMENTS).items():
        assert ("Ada&#x27;s" in page) == (number == "101")


def test_feedback_goes_to_the_latest_upload_whichever_notebook_is_graded(canvas):
    blank = {"lovelaceada_101_9100_1-geometry.ipynb": read(canvas, "release")}
    collect(Assignment(canvas, FIRST), zipped(canvas / "later.zip", blank))
    collect_again(canvas, FIRST, "canvas.zip")
    hand_back(canvas)
    assert "lovelaceada_101_9100_feedback.html" in pages(canvas)


CANVAS_EXPORT = """\
Student,ID,SIS User ID,SIS Login ID,Section,Notes,Quiz (7),Set 1: Geometry (8),Final Score (2026)
,,,,,,,Manual Posting,
    Points Possible,,,,,,5.00,20.00,(read only)
"Baker, Ben",102,7,007,A,Keen,4.00,{},80.00
"Li, Wei",104,8,lw1,A,,,EX,
"Li, Wei",105,9,lw2,A,,1.00,3.00,20.00
Ada Løvelace,101,10,al123,"A, B",,5.00,,100.00
"Student, Test",999,11,x,A,,,,
"""


def test_canvas_gets_only_the_students_and_the_column_that_change(canvas):
    said = hand_back(canvas, FIRST, "--replace", sheet=CANVAS_EXPORT.format("2.00"))
    assert table(upload(canvas)) == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Set 1: Geometry (8)"],
        ["Baker, Ben", "102", "7", "007", "A", "16"],
        ["Ada Løvelace", "101", "10", "al123", "A, B", "19.5"],
    ]
    assert "liwei_104: the sheet says EX" in said
    assert "youngcy: their number, 103, is not in the sheet" in said
    assert canvas_receives(pages(canvas), ATTACHMENTS).keys() == {"101", "102"}


@pytest.mark.parametrize(
    ("export", "cause"),
    [
        (CANVAS_EXPORT.format("17.00"), "the sheet has 17.00"),
        (CANVAS_EXPORT.format("0.00"), "the sheet has 0.00"),
        (CANVAS_EXPORT.format("complete"), "the sheet has complete"),
        (CANVAS_EXPORT.format("").replace("Baker, Ben", "Baker, Benedict"), "to 'Baker, Benedict'"),
        (CANVAS_EXPORT.format("") + '"Baker, Ben",102,,,B,,,12,', "does not tell them from"),
    ],
    ids=["raised", "zero", "no number", "another name", "two rows"],
)
def test_canvas_too_keeps_a_teachers_grade_and_doubts_a_number(canvas, export, cause):
    assert cause in left_out(hand_back(canvas, sheet=export))[0]
    assert [row[1] for row in table(upload(canvas))] == ["ID", "101"]
    assert canvas_receives(pages(canvas), ATTACHMENTS).keys() == {"101"}


@pytest.mark.parametrize(
    "titles",
    ["Midterm (55)", "Quiz 11: Geometry (55)", "2.1 Geometry (5)", "1-geometry (5),1-geometry (6)"],
)
def test_a_column_of_canvas_is_never_guessed(canvas, titles):
    export = f"Student,ID,Section,{titles}\nPoints Possible,,,20,20\nAda Lovelace,101,A,,\n"
    with pytest.raises(InputError, match="say with --column"):
        hand_back(canvas, sheet=export)


def test_the_column_that_is_named_is_the_one_that_is_written(canvas):
    export = (
        "Student,ID,Section,Essay (5),Essay (6)\nPoints Possible,,,20,40\nAda Lovelace,101,A,,\n"
    )
    hand_back(canvas, FIRST, "--column", "Essay (6)", sheet=export)
    assert [row[3:] for row in table(upload(canvas))] == [["Essay (6)"], ["39"]]


@pytest.mark.parametrize(("given", "written"), [("utf-8-sig", "utf-8"), ("cp1252", "cp1252")])
def test_an_export_keeps_its_separator_decimal_mark_and_letters(canvas, given, written):
    export = (
        "LastName;FirstName;ID;Section;Blatt 1 (8);Übung 2 (9)\r\n"
        "    Points Possible;;;;10,00;20,00\r\nLovelace;Ada;101;Groß;;1,50\r\n"
    )
    said = hand_back(canvas, FIRST, "--column", "Blatt 1", sheet=export.encode(given))
    assert "scaled to be out of 10" in said
    expected = "LastName;FirstName;ID;Section;Blatt 1 (8)\r\nLovelace;Ada;101;Groß;9,75\r\n"
    assert upload(canvas) == expected.encode(written)


def test_a_total_that_cannot_be_read_is_not_taken_for_ours(canvas):
    with pytest.raises(InputError, match="not a grading worksheet or gradebook export"):
        hand_back(canvas, sheet=CANVAS_EXPORT.format("").replace("5.00,20.00", '5.00,"1,000.00"'))


def test_the_stored_course_has_the_names_of_moodles_own_downloads(moodle):
    listings = (MOODLE / "downloads.txt").read_text("utf-8")
    for name, stem in WORKSHEETS.items():
        paths = re.search(rf"with {stem}\.csv\n([^#]+)", listings)[1].replace(FIRST, name)
        with zipfile.ZipFile(moodle / "downloads" / f"{stem}.zip") as archive:
            assert archive.namelist() == paths.strip().splitlines()


BLIND_GROUPS = re.sub(r"^([^,]*),(?:\"[^\"]*\"|[^,]*),[^,]*", r"\1", worksheet(SECOND), flags=re.M)


@pytest.mark.parametrize(
    "sheet",
    [
        worksheet(SECOND),
        BLIND_GROUPS,
        worksheet(SECOND, (",Group,", ",Gruppe,"), ("Team A", "Team: A")),
    ],
    ids=["as it is", "blind", "German"],
)
def test_each_member_gets_the_teams_mark_and_feedback(moodle, sheet):
    assert left_out(hand_back(moodle, SECOND, sheet=sheet)) == []
    assert moodle_imports(moodle, SECOND) == {8: "7", 3: "7", 7: "7", 1: "4.5", 6: "4.5", 5: "4.5"}
    assert authors(moodle, SECOND) == {8: 1, 3: 1, 7: 1, 1: 2, 6: 2, 5: 2}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ([("Team A", "The Owls")], "Team A: their group is not in the sheet"),
        ([("Default group", "Team A!")], "Team A: the sheet does not tell them from another"),
    ],
)
def test_a_team_that_the_sheet_does_not_pick_out_gets_nothing(moodle, changes, cause):
    (line,) = left_out(hand_back(moodle, SECOND, sheet=worksheet(SECOND, *changes)))
    assert line.startswith(cause)
    assert moodle_imports(moodle, SECOND).keys() == authors(moodle, SECOND).keys() == {1, 6, 5}


def test_two_teams_of_nearly_one_name_do_not_share_the_one_in_the_sheet(moodle):
    collect_again(moodle, SECOND, renamed(moodle, "groups.zip", "Team B", "Team-A"))
    with pytest.raises(InputError, match=r"nobody can be handed back.*does not tell them"):
        hand_back(moodle, SECOND, sheet=worksheet(SECOND))


def test_a_teams_number_is_never_taken_for_a_students(moodle):
    """`Group 1_1` has the form of a hidden name, such as `Participant 1_1`."""
    for step in "submitted", "autograded":
        for old, new in ("Team A", "Group 1_1"), ("Team B", "Group 2_2"):
            (moodle / step / old).rename(moodle / step / new)
    (moodle / "records" / f"{SECOND}.json").unlink()
    with Assignment(moodle, SECOND).gradebook as gradebook:
        for old, new in ("Team A", "Group 1_1"), ("Team B", "Group 2_2"):
            gradebook.find_submission(SECOND, old).student = gradebook.add_student(new)
        gradebook.db.commit()
    collect_again(moodle, SECOND, renamed(moodle, "groups.zip", r"Team ._(\d)", r"Group \1_\1"))
    with pytest.raises(InputError, match="gives their number, 1, to 'Anna Müller'"):
        hand_back(moodle, SECOND, sheet=worksheet(SECOND))
    hand_back(moodle, SECOND, sheet=worksheet(SECOND, ("Team A", "Group 1"), ("Team B", "Group 2")))
    assert authors(moodle, SECOND) == {8: 1, 3: 1, 7: 1, 1: 2, 6: 2, 5: 2}


def test_one_members_raised_grade_is_kept_and_the_rest_are_written(moodle):
    sheet = worksheet(SECOND).replace('"Team A",,', '"Team A",9.00,', 1)
    (line,) = left_out(hand_back(moodle, SECOND, sheet=sheet))
    assert line.startswith("Team A, Participant 8 (Ada Lovelace): the sheet has 9.00")
    assert moodle_imports(moodle, SECOND).keys() == {3, 7, 1, 6, 5}


def test_a_second_round_adds_the_late_work_and_keeps_the_teachers_grade(moodle):
    said = hand_back(moodle, sheet=worksheet(FIRST))
    assert moodle_imports(moodle, FIRST) == {15: "17"}
    (line,) = left_out(said)
    assert re.fullmatch(r"Zoë Ñúñez-Şahin: the sheet has 11.00.* 8.25 .*--replace", line)
    assert moodle_receives(pages(moodle)).keys() == {14, 11, 9, 13, 10, 15}
    assert 'tick "Allow updating records that have been modified more recently' in said

    assert left_out(hand_back(moodle, FIRST, "--replace", sheet=worksheet(FIRST))) == []
    assert moodle_imports(moodle, FIRST) == {12: "8.25", 15: "17"}


def test_a_grade_is_ours_only_if_we_once_gave_it_to_that_student(moodle):
    def remark(written):
        mark(moodle, f"{written}\ns\ns\n", "--again", "Ada Lovelace")

    remark(2)  # Release 0.3.0 handed back her 13.25, and kept no record of that.
    assert left_out(hand_back(moodle, sheet=worksheet(FIRST)))[0].startswith("Ada Lovelace")
    remark(1.25)
    hand_back(moodle, sheet=worksheet(FIRST))
    for written, total in (2, "14"), (3, "15"):  # The first of these is never uploaded.
        remark(written)
        hand_back(moodle, sheet=worksheet(FIRST))
        assert moodle_imports(moodle, FIRST) == {14: total, 15: "17"}
    said = hand_back(moodle, sheet=worksheet(FIRST, ("11.00", "13.25")))
    assert left_out(said)[0].startswith("Zoë")


def test_a_german_worksheet_is_scaled_and_keeps_its_decimal_comma(moodle):
    headings = "ID", "Bewertung", "Zuletzt geändert (Bewertung)"
    assert len(left_out(hand_back(moodle, THIRD, sheet=worksheet(THIRD)))) == 3
    assert moodle_imports(moodle, THIRD, headings) == {31: "5,62"}
    hand_back(moodle, THIRD, "--replace", sheet=worksheet(THIRD))
    assert moodle_imports(moodle, THIRD, headings) == {26: "6", 29: "5,25", 27: "3,75", 31: "5,62"}


def test_a_blind_worksheet_goes_by_the_numbers(moodle):
    hand_back(moodle, FOURTH, sheet=worksheet(FOURTH))
    expected = {17: "5", 19: "10", 20: "15", 21: "20", 22: "25", 23: "32.5"}
    assert moodle_imports(moodle, FOURTH) == expected
    assert authors(moodle, FOURTH) == {number: number for number in expected}


@pytest.mark.parametrize(
    ("header", "row", "grades"),
    [
        (
            "Identifier,Full name,Status,Grade,Maximum,Submitted,Text,Modified,Feedback comments",
            "Participant {},A B,Submitted,,1000.00,1 May 2027,Hello,-,Seen in 2027",
            ["50", "100"],
        ),
        (
            "ID,Name,ID-Nummer,Abteilung,Status,Bewertung,Bestwertung,Geändert,Feedback comments",
            'Teilnehmer/in{},"Ö, ""B""",20270001,12,Abgegeben,,"10,00",-,1',
            ["0,5", "1"],
        ),
        ("ID,状態,評点,最大評点,変更,最終更新日時", "参加者{},提出済み,,20,Yes,-", ["1", "2"]),
    ],
)
def test_the_columns_are_found_in_any_language_and_among_others(moodle, header, row, grades):
    """The download was blind, which contradicts no name."""
    hand_back(moodle, FOURTH, sheet="\n".join([header, row.format(17), "", row.format(19)]))
    written, *rows = table(upload(moodle, FOURTH))
    assert written[-1] == header.removesuffix(",Feedback comments").split(",")[-1]
    column = next(
        place for place, cell in enumerate(written) if cell in ["Grade", "Bewertung", "評点"]
    )
    assert [row[column] for row in rows] == grades


def test_a_number_under_another_name_gets_nothing_even_with_replace(moodle):
    sheet = worksheet(
        FIRST, ("Participant 15", "Participant 99"), ("Participant 16", "Participant 15")
    )
    (line,) = left_out(hand_back(moodle, FIRST, "--replace", sheet=sheet))
    assert line == "Larry Late: the sheet gives their number, 15, to 'Nora Nothing'"
    assert moodle_imports(moodle, FIRST) == {12: "8.25"}
    assert 15 not in moodle_receives(pages(moodle))


def test_names_in_the_download_agree_with_a_sheet_that_hides_them(moodle):
    collect_again(
        moodle, FOURTH, renamed(moodle, "blind.zip", r"Participant_(\d+)", r"Dee_4711_x \1y_\1")
    )
    assert left_out(hand_back(moodle, FOURTH, sheet=worksheet(FOURTH))) == []
    assert authors(moodle, FOURTH)[17] == 17
    assert scores(moodle, FOURTH)["Dee_4711_x 17y"] == "1"


@pytest.mark.parametrize(("extra", "grades"), [(3, {15: "20"}), (3.25, None)])
def test_a_grade_over_moodles_maximum_is_named_and_no_stale_file_stays(moodle, extra, grades):
    with Assignment(moodle, FIRST).gradebook as gradebook:
        gradebook.find_grade("advice", FIRST, FIRST, "Larry Late").extra_credit = extra
        gradebook.db.commit()
    assert upload(moodle)
    said = hand_back(moodle, sheet=worksheet(FIRST))
    if grades:
        assert moodle_imports(moodle, FIRST) == grades
    else:
        assert "Larry Late: Moodle would skip their 20.25" in said
        assert "none to upload" in said
        assert not (moodle / f"{FIRST}-upload.csv").exists()


def test_no_earlier_file_stays_when_nobody_can_be_handed_back(moodle):
    shutil.rmtree(moodle / "autograded")
    with pytest.raises(InputError, match="nobody can be handed back yet: Ada Lovelace: could not"):
        hand_back(moodle, sheet=worksheet(FIRST))
    assert {path.name for path in moodle.glob(f"{FIRST}-*")} == {f"{FIRST}-grades.csv"}


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        (None, "Moodle needs --sheet"),
        (worksheet(THIRD), "none of these students"),
        ('Identifier,Grade,Scale,Changed\nParticipant 17,,"Fail\nPass",-\n', "not on a scale"),
        (CANVAS_EXPORT, "not a grading worksheet"),
        ("Week 4,,,,,,,\n" + worksheet(FOURTH), "no row added"),
        (b"PK\x03\x04\x00\xff", "not a grading worksheet"),
        (b"\n", "not a grading worksheet"),
    ],
    ids=["none", "another's", "scale", "Canvas", "title", "workbook", "empty"],
)
def test_a_wrong_sheet_is_refused(moodle, sheet, cause):
    with pytest.raises(InputError, match=cause):
        hand_back(moodle, FOURTH, sheet=sheet)
    assert not (moodle / f"{FOURTH}-upload.csv").exists()


def test_anonymous_canvas_gets_its_feedback_now_and_its_grades_once_named(marked):
    collect_again(marked, SECOND, "anonymous.zip")
    assert "Canvas imports none" in hand_back(marked, SECOND)
    assert not (marked / f"{SECOND}-upload.csv").exists()
    assert canvas_receives(pages(marked, SECOND), {"Xy3Ab": {"9101"}}).keys() == {"Xy3Ab"}
    collect_again(marked, SECOND, renamed(marked, "anonymous.zip", "anon_Xy3Ab", "youngcy_103"))
    hand_back(marked, SECOND)
    assert table(upload(marked, SECOND))[1:] == [["youngcy", "103", "", "18"]]


def test_work_from_no_known_system_is_told_what_can_be_done(tiny):
    collect(Assignment(tiny, FIRST), zipped(tiny / "mail.zip", {"ada.ipynb": b"{}"}))
    with pytest.raises(InputError, match=r"nothing can be uploaded.*send each student their page"):
        hand_back(tiny)


def test_a_later_run_has_the_later_marks(canvas):
    hand_back(canvas)
    assert "Next: medianmodel hand-back" in mark(canvas, "2\n").stdout
    (canvas / f"{FIRST}-upload.csv").unlink()
    with pytest.raises(InputError, match=r"handed back before.*--sheet.*--replace"):
        hand_back(canvas)
    assert "liwei" not in hand_back(canvas, FIRST, "--replace")
    assert ["liwei", "105", "", "20"] in table(upload(canvas))


def test_canvas_needs_a_sheet_after_release_0_3_0_has_handed_back(moodle):
    with pytest.raises(InputError, match="handed back before"):
        hand_back(moodle, FIFTH)


def test_the_graded_notebooks_own_download_mends_a_wrong_number_of_its_file(canvas):
    stray = {"lovelaceada_101_9900_4-annealing.ipynb": read(canvas, "release", FOURTH)}
    collect(Assignment(canvas, FIRST), zipped(canvas / "stray.zip", stray))
    collect_again(canvas, FIRST, "canvas.zip")
    hand_back(canvas)
    assert "lovelaceada_101_9001_feedback.html" in pages(canvas)


def test_a_name_hidden_in_the_sheets_own_language_contradicts_nothing(moodle):
    """One late folder does not show, as a whole class would, that `Teilnehmerin` is no name."""
    late = {"Teilnehmerin_31_assignsubmission_file/a.txt": b"Sorry."}
    collect(Assignment(moodle, THIRD), zipped(moodle / "late.zip", late))
    hand_back(moodle, THIRD, sheet=worksheet(THIRD))
    assert table(upload(moodle, THIRD))[1][0] == "Teilnehmer/in31"
