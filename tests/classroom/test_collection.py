"""Downloads reach the right students, and nothing else. No notebook is run here."""

import re
import zipfile
from contextlib import nullcontext

import nbformat
import pytest
from students import FIRST, MASTERS, NAMES, answered, as_bytes, contents, read, zipped

from medianmodel.checks import InputError
from medianmodel.classroom import download
from medianmodel.classroom.assignment import Assignment
from medianmodel.classroom.cells import UngradableError, named
from medianmodel.classroom.collection import choose, collect, how_to_choose, submission, unclaimed
from medianmodel.classroom.download import identify


@pytest.fixture
def assignment(tiny):
    return Assignment(tiny, FIRST)


@pytest.fixture
def other_work():
    return nbformat.read(MASTERS / f"{NAMES[3]}.ipynb", as_version=4)


def hand_in(assignment, files):
    return collect(assignment, zipped(assignment.course.parent / "download.zip", files))


def saying(course, words):
    return answered(course, ("My thoughts on advice.", words))


def advice(assignment, student):
    return named(submission(assignment, student)[0])["advice"].source


@pytest.mark.parametrize("wrapper", ["", "Downloads/week 1/", "1-geometry/"])
@pytest.mark.parametrize(
    ("path", "student"),
    [
        ("lovelaceada_12345_678901_1-geometry.ipynb", "lovelaceada"),
        ("lovelaceada_LATE_12345_678901_1-geometry-2.ipynb", "lovelaceada"),
        ("lovelaceada_12345_678901_work.zip/hw/1-geometry.ipynb", "lovelaceada"),
        ("Ada Lovelace_4711_assignsubmission_file_/1-geometry (1).ipynb", "Ada Lovelace"),
        ("Ada Lovelace_4711_assignsubmission_file/mine.ipynb", "Ada Lovelace"),
        ("Ada Lovelace_4711_assignsubmission_file_1-geometry.ipynb", "Ada Lovelace"),
        ("Jose\u0301 O'Neil_7_assignsubmission_file_/1-geometry.ipynb", "José O'Neil"),
        ("lovelaceada_12345_text.html", "lovelaceada"),
        ("lovelaceada_LATE_12345_link.html", "lovelaceada"),
        ("anon_Xy3Ab_678901_1-geometry.ipynb", "anon_Xy3Ab"),
        ("anon_12345_678903_plot_2_3_a.png", "anon_12345"),
        ("LATE_anon_Xy3Ab_679000_1-geometry-1.ipynb", "anon_Xy3Ab"),
        ("anon_Xy3Ab_text.html", "anon_Xy3Ab"),
        ("ada/1-geometry (1).ipynb", "ada"),
        ("ada/1-geometry/1-geometry.ipynb", "ada"),
        ("ada.zip/1-geometry.ipynb", "ada"),
        ("ada.ipynb", "ada"),
        ("1-geometry_ada (2).ipynb.txt", "ada"),
    ],
)
def test_a_name_gives_its_student_alone_or_in_a_class(wrapper, path, student):
    files = [download.File((*(wrapper + name).split("/"),), b"") for name in (path, "bob/x.ipynb")]
    assert [file.owner.name for file in identify(files, FIRST)] == [student, "bob"]
    if not wrapper or "/" in path:
        assert identify(files[:1], FIRST)[0].owner.name == student


@pytest.mark.parametrize("name", ["homework.ipynb", "1-geometry-final.ipynb", "answers.pdf"])
def test_a_lone_folder_with_one_notebook_is_its_students(name):
    (file,) = identify([download.File(("ada", name), b"")], FIRST)
    assert file.owner.name == "ada"


def test_a_nameless_notebook_is_kept_until_it_comes_with_a_name(assignment, tiny):
    hand_in(assignment, {"1-geometry (1).ipynb": answered(tiny)})
    assert (assignment.students(), unclaimed(assignment)) == ([], ["1-geometry (1).ipynb"])
    hand_in(assignment, {"ada.ipynb": answered(tiny)})
    assert (assignment.students(), unclaimed(assignment)) == (["ada"], [])


def test_namesakes_stay_apart_across_downloads(assignment, tiny):
    hand_in(assignment, {"liwei_1_10_a.ipynb": saying(tiny, "one")})
    hand_in(assignment, {"liwei_2_20_a.ipynb": saying(tiny, "two")})
    hand_in(assignment, {f"liwei_{n}_30_a.ipynb": saying(tiny, f"new {n}") for n in (1, 2)})
    found = {student: advice(assignment, student) for student in assignment.students()}
    assert found == {"liwei": "new 1", "liwei_2": "new 2"}


def test_two_notebooks_wait_for_a_choice_which_then_holds(assignment, tiny):
    files = {"ada/1-geometry.ipynb": saying(tiny, "one")}
    files["ada/1-geometry (1).ipynb"] = saying(tiny, "two")
    hand_in(assignment, files)
    with pytest.raises(UngradableError, match="2 different notebooks"):
        submission(assignment, "ada")
    path = f"originals/{FIRST}/ada/1-geometry (1).ipynb"
    assert f"--choose '{path}' or --choose " in how_to_choose(assignment, "ada")
    choose(assignment, assignment.course / path)
    assert hand_in(assignment, files) == []
    assert advice(assignment, "ada") == "two"
    with pytest.raises(InputError, match="--choose"):
        choose(assignment, assignment.notebook("source"))


def test_copies_blanks_and_other_notebooks_are_no_second_submission(assignment, tiny, other_work):
    rerun = saying(tiny, "one")
    rerun.metadata.language_info = {"name": "python", "version": "3"}
    files = {
        "ada/a.ipynb": saying(tiny, "one"),
        "ada/b.ipynb": rerun,
        "ada/1-geometry.ipynb": read(tiny, "release"),
        "ada/c.ipynb": other_work,
        "ada/.ipynb_checkpoints/a-checkpoint.ipynb": saying(tiny, "two"),
        "__MACOSX/ada/._a.ipynb": b"\0",
        "bob/1-geometry.ipynb": saying(tiny, "three"),
    }
    hand_in(assignment, files)
    assert advice(assignment, "ada") == "one"


def test_a_new_notebook_replaces_the_old_and_both_are_kept(assignment, tiny):
    versions = [as_bytes(saying(tiny, words)) for words in ("by hand", "one", "two")]
    assignment.folder("submitted", "ada").mkdir(parents=True)
    assignment.notebook("submitted", "ada").write_bytes(versions[0])
    for content in versions[1:]:
        assert hand_in(assignment, {"ada/1-geometry.ipynb": content}) == []
    (remark,) = hand_in(assignment, {"ada/1-geometry.ipynb": versions[1]})
    assert advice(assignment, "ada") == "two"
    assert set(contents(assignment.originals).values()) == set(versions)
    offered = [(tiny / path).read_bytes() for path in re.findall(r"--choose (\S+)", remark)]
    assert sorted(offered) == sorted(versions[:2])


def test_another_assignment_is_kept_and_named_and_displaces_nothing(assignment, tiny, other_work):
    hand_in(assignment, {"ada_1_10_a.ipynb": saying(tiny, "one"), "ada_1_11_data.csv": b"right"})
    before = contents(tiny / "submitted")
    files = {"ada_1_20_a.ipynb": other_work, "ada_1_21_data.csv": b"wrong"}
    for _ in range(2):
        (remark,) = hand_in(assignment, files)
    assert remark.startswith("ada: a later upload is another assignment")
    assert assignment.records["ada"].collection_notes == [remark.removeprefix("ada: ")]
    assert contents(tiny / "submitted") == before
    assert as_bytes(other_work) in contents(assignment.originals).values()
    assert how_to_choose(assignment, "ada") == ""


def test_a_notebook_that_another_assignment_displaced_comes_back(assignment, tiny, other_work):
    """Release 0.3.0 let that happen."""
    files = {"ada/a.ipynb": saying(tiny, "one")}
    hand_in(assignment, files)
    assignment.notebook("submitted", "ada").write_bytes(as_bytes(other_work))
    hand_in(assignment, files)
    assert advice(assignment, "ada") == "one"


@pytest.mark.parametrize(
    ("uploads", "is_refused"),
    [
        ("other", False),
        ("other other", True),
        ("other other right", True),
        ("other other right damaged", False),
        ("pdf pdf", True),
    ],
)
def test_a_download_is_refused_if_most_of_it_is_other_work(
    assignment, tiny, other_work, uploads, is_refused
):
    kinds = {"other": other_work, "right": answered(tiny), "damaged": b"{", "pdf": b"%PDF"}
    files = {
        f"student{number}/a.{'pdf' if kind == 'pdf' else 'ipynb'}": kinds[kind]
        for number, kind in enumerate(uploads.split())
    }
    with pytest.raises(InputError, match="another assign") if is_refused else nullcontext():
        hand_in(assignment, files)
    assert len(assignment.students()) == (0 if is_refused else len(files))


def test_files_unpacked_into_submitted_are_collected(assignment, tiny):
    folder = assignment.course / "submitted" / "Ada Lovelace_4711_assignsubmission_file_"
    folder.mkdir(parents=True)
    (folder / "1-geometry (1).ipynb").write_bytes(as_bytes(answered(tiny)))
    collect(assignment, None)
    assert assignment.students() == ["Ada Lovelace"]


def test_a_students_own_zip_is_opened(assignment, tiny, tmp_path):
    inner = zipped(tmp_path / "inner.zip", {"hw/1-geometry.ipynb": saying(tiny, "one")})
    hand_in(assignment, {"ada_1_2_hw.zip": inner.read_bytes()})
    assert advice(assignment, "ada") == "one"


def test_nothing_is_written_outside_the_students_own_folders(assignment, tmp_path):
    names = ["../../up.ipynb", f"{tmp_path}/far.ipynb", "..\\..\\back.ipynb", "a/timestamp.txt"]
    names += [f"{'long' * 100}.ipynb", "_1_assignsubmission_file_..", "x_1_2_.."]
    archive = zipped(tmp_path / "download.zip", dict.fromkeys(names, b"{}"))
    before = contents(tmp_path)
    collect(assignment, archive)
    new = contents(tmp_path).items() - before.items()
    tops = {path.relative_to(assignment.course).parts[0] for path, _ in new}
    assert tops == {"originals", "submitted", "records"}
    assert not (assignment.folder("submitted", "a") / "timestamp.txt").exists()


def claiming(path, megabytes):
    """A zip of one notebook that is said to be so large when unpacked. Returns it open."""
    archive = zipfile.ZipFile(path, "w")
    archive.writestr("ada/big.ipynb", b"{}")
    archive.getinfo("ada/big.ipynb").file_size = megabytes * 10**6
    return archive


@pytest.mark.parametrize("nested", [False, True])
def test_an_oversized_archive_is_refused_whole(assignment, tmp_path, nested):
    path = tmp_path / "big.zip"
    claiming(path, 501).close()
    if nested:
        path = zipped(tmp_path / "outer.zip", {"ada.zip": path.read_bytes(), "bob/a.ipynb": b"{}"})
    with pytest.raises(InputError, match=r"too large.*big\.ipynb"):
        collect(assignment, path)
    assert not assignment.originals.exists()


def test_a_file_that_is_not_read_is_its_students_cause(assignment, tmp_path):
    path = tmp_path / "download.zip"
    with claiming(path, 51) as archive:
        archive.writestr("bob/b.ipynb", b"spoilt in transit")
    path.write_bytes(path.read_bytes().replace(b"spoilt", b"SPOILT"))
    collect(assignment, path)
    for student, cause in ("ada", "over 50 MB"), ("bob", "could not be read"):
        with pytest.raises(UngradableError, match=cause):
            submission(assignment, student)


def test_a_link_in_a_folder_is_not_followed(assignment, tiny, tmp_path):
    (tmp_path / "download" / "ada").mkdir(parents=True)
    (tmp_path / "download" / "ada" / "a.ipynb").symlink_to(assignment.notebook("source"))
    collect(assignment, tmp_path / "download")
    with pytest.raises(UngradableError, match="could not be read"):
        submission(assignment, "ada")


def test_what_is_no_download_is_refused(assignment, tmp_path):
    (tmp_path / "page.zip").write_text("Please log in")
    (tmp_path / "empty").mkdir()
    for name, cause in ("page.zip", "not a zip"), ("empty", "holds no files"):
        with pytest.raises(InputError, match=cause):
            collect(assignment, tmp_path / name)


@pytest.mark.parametrize("wrapper", ["", "export/"])
@pytest.mark.parametrize(
    ("system", "names"),
    [
        (
            "Blackboard",
            [f"Homework_1_{n}_attempt_2026-10-01-09-30-00_a.ipynb" for n in (2012345, 7)],
        ),
        ("Blackboard", ["Week one_ada_attempt_2026-10-01-09-30-00.txt"]),
        ("Gradescope", ["submission_111/1-geometry.ipynb", "submission_metadata.yml"]),
    ],
)
def test_a_download_from_another_system_is_refused_whole(assignment, wrapper, system, names):
    with pytest.raises(InputError, match=f"{system}.*Canvas or Moodle"):
        hand_in(assignment, {wrapper + name: b"{}" for name in names})
    assert not assignment.originals.exists()


def test_a_list_of_the_class_is_no_student(assignment, tiny):
    files = {"ada/a.ipynb": answered(tiny), "bob.pdf": b"1", "index.html": b"2", "all.csv": b"3"}
    hand_in(assignment, files)
    assert assignment.students() == ["ada", "bob"]


def test_a_name_that_ends_in_a_classmates_number_is_not_merged_with_them(assignment):
    with pytest.raises(InputError, match="102 follows both 'ben' and 'team'"):
        hand_in(assignment, {"ben_102_9002_a.ipynb": b"1", "team_102_101_9001_a.ipynb": b"2"})
