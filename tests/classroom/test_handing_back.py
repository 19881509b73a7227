"""What `hand-back` writes is read here by the rules that Canvas and Moodle apply to an upload."""

import csv
import io
import re
import zipfile

import pytest
from students import FIRST, NAMES, command, mark, read, scores, zipped

from medianmodel.checks import InputError
from medianmodel.classroom.assignment import Assignment
from medianmodel.classroom.collection import collect

SECOND, FIFTH = NAMES[1], NAMES[4]
ATTACHMENTS = {"101": {"9001"}, "102": {"9002", "9003"}, "103": {"9004"}, "104": {"9005"}}


def collect_again(course, name, download):
    collect(Assignment(course, name), course / "downloads" / download)


def renamed(course, download, old, new):
    with zipfile.ZipFile(course / "downloads" / download) as archive:
        files = {re.sub(old, new, name): archive.read(name) for name in archive.namelist()}
    return zipped(course / "downloads" / "renamed.zip", files).name


@pytest.fixture
def canvas(marked):
    collect_again(marked, FIRST, "canvas.zip")
    return marked


@pytest.fixture
def moodle(marked):
    collect_again(marked, FIFTH, "moodle.zip")
    return marked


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
Student,ID,SIS Login ID,Section,Quiz (7),Assignment 1: Geometry (8),Final Score (2026)
,,,,,Manual Posting,
    Points Possible,,,,5.00,20.00,(read only)
"Baker, Ben",102,007,A,4.00,{},80.00
"Li, Wei",104,lw1,A,,EX,
"Li, Wei",105,lw2,A,1.00,3.00,20.00
"Løvelace, Ada",101,al123,"A, B",5.00,{},100.00
"Student, Test",999,x,A,,,
"""


def test_canvass_export_is_filled_in_and_otherwise_unchanged(canvas):
    said = hand_back(canvas, sheet=CANVAS_EXPORT.format("", "2.00"))
    assert upload(canvas).decode() == CANVAS_EXPORT.format(16, 19.5)
    assert "liwei_104: the sheet says EX" in said
    assert "youngcy: their number, 103, is not in the sheet" in said
    assert canvas_receives(pages(canvas), ATTACHMENTS).keys() == {"101", "102"}


def test_an_export_keeps_its_separator_decimal_mark_and_bytes(canvas):
    export = (
        "\ufeffLastName;FirstName;ID;Section;Blatt 1 (8);Übung 2 (9)\r\n"
        "    Points Possible;;;;10,00;20,00\r\nLovelace;Ada;101;Groß;{};1,50\r\n"
    )
    with pytest.raises(InputError, match=r"--column.*Blatt 1 \(8\).*Übung 2"):
        hand_back(canvas, sheet=export.format(""))
    assert "scaled" in hand_back(canvas, FIRST, "--column", "Blatt 1", sheet=export.format(""))
    assert upload(canvas).decode() == export.format("9,75")
    hand_back(
        canvas, FIRST, "--column", "Blatt 1 (8)", sheet=export[1:].format("").encode("cp1252")
    )
    assert upload(canvas) == export[1:].format("9,75").encode("cp1252")


@pytest.mark.parametrize(
    ("header", "row", "most", "grades"),
    [
        (
            "Identifier,Full name,Status,Grade,Maximum grade,Can be changed,Last modified (grade)",
            "Participant {},A B,Submitted,{},{},Yes,-",
            "20.00",
            ["19.5", "17", ""],
        ),
        (
            "ID,Name,ID-Nummer,Abteilung,Status,Bewertung,Bestwertung,Änderbar,Geändert,Kommentar",
            'Teilnehmer/in{},"Ö, ""B""",,12,Abgegeben,"{}","{}",Ja,-,"Zeile\nund Zeile"',
            "100,00",
            ["97,5", "85", ""],
        ),
        (
            "ID,状態,評点,最大評点,変更,最終更新日時",
            "参加者{},提出済み,{},{},Yes,-",
            "20",
            ["19.5", "17", ""],
        ),
    ],
)
def test_moodles_worksheet_is_filled_in_whatever_its_language(moodle, header, row, most, grades):
    def sheet(grades):
        rows = [row.format(4711 + place, grade, most) for place, grade in enumerate(grades)]
        return "\n".join(["\ufeff" + header, *rows, ""]).encode()

    hand_back(moodle, FIFTH, sheet=sheet(["", "3", ""]))
    assert table(upload(moodle, FIFTH)) == table(sheet(grades))
    received = moodle_receives(pages(moodle, FIFTH))
    assert received.keys() == {4711, 4712}
    assert "José&#x27;s" in received[4711]
    assert "Dee&#x27;s" in received[4712]


def test_without_a_worksheet_moodle_gets_an_english_one(moodle):
    collect_again(moodle, FIFTH, renamed(moodle, "moodle.zip", "Participant", "Dee_4711_x"))
    assert "--sheet" in hand_back(moodle, FIFTH)
    rows = list(csv.DictReader(io.StringIO(upload(moodle, FIFTH).decode())))
    grades = {row["Identifier"]: (row["Grade"], row["Last modified (grade)"]) for row in rows}
    assert grades == {"Participant 4711": ("19.5", "-"), "Participant 4712": ("17", "-")}
    assert "Dee&#x27;s" in moodle_receives(pages(moodle, FIFTH))[4712]
    assert scores(moodle, FIFTH)["Dee_4711_x"] == "17"


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        ("Identifier,Grade,Maximum,Changed\nParticipant 1,,20.00,-\n", "none of these students"),
        ('Identifier,Grade,Scale,Changed\nParticipant 4711,,"Fail\nPass",-\n', "not on a scale"),
        (CANVAS_EXPORT, "not a grading worksheet"),
        (b"PK\x03\x04\x00\xff", "not a grading worksheet"),
        (b"\n", "not a grading worksheet"),
    ],
)
def test_a_wrong_sheet_is_refused(moodle, sheet, cause):
    with pytest.raises(InputError, match=cause):
        hand_back(moodle, FIFTH, sheet=sheet)
    assert not list(moodle.glob("*-upload.csv"))


def test_anonymous_canvas_gets_its_feedback_now_and_its_grades_once_named(marked):
    collect_again(marked, SECOND, "anonymous.zip")
    assert "Canvas imports none" in hand_back(marked, SECOND)
    assert not (marked / f"{SECOND}-upload.csv").exists()
    assert canvas_receives(pages(marked, SECOND), {"Xy3Ab": {"9101"}}).keys() == {"Xy3Ab"}
    collect_again(marked, SECOND, renamed(marked, "anonymous.zip", "anon_Xy3Ab", "youngcy_103"))
    hand_back(marked, SECOND)
    assert table(upload(marked, SECOND))[1:] == [["youngcy", "103", "", "18"]]


def test_work_from_no_known_system_is_told_what_can_be_done(fresh):
    collect(Assignment(fresh, FIRST), zipped(fresh / "mail.zip", {"ada.ipynb": b"{}"}))
    with pytest.raises(InputError, match=r"nothing can be uploaded.*send each student their page"):
        hand_back(fresh)


def test_a_later_run_has_the_later_marks(canvas):
    hand_back(canvas)
    assert "Next: medianmodel hand-back" in mark(canvas, "2\n").stdout
    assert "liwei" not in hand_back(canvas)
    assert ["liwei", "105", "", "20"] in table(upload(canvas))
