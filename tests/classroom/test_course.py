"""The course that `medianmodel assignments` writes."""

import re
import shutil

import nbformat
import pytest
from students import FIRST, NAMES, SEED, contents, read
from tiny_course import write_master

from medianmodel.classroom.cells import is_written_answer
from medianmodel.cli import main


@pytest.mark.parametrize("name", NAMES)
def test_a_student_copy_holds_no_answer(course, name):
    source = read(course, "source", name)
    release = read(course, "release", name)
    text = "\n".join(cell.source for cell in release.cells)
    assert not re.search(f"KEY|SOLUTION|HIDDEN|Hint:|builds_on|nbgrader|{SEED}", text)
    for full, given in zip(source.cells, release.cells, strict=True):
        assert not given.get("outputs")
        if is_written_answer(given):
            assert given.source == "YOUR ANSWER HERE"
        shown = re.sub(r"### BEGIN.*?### END", "", full.source, flags=re.DOTALL)
        secret = set(full.source.splitlines()) - set(shown.splitlines())
        assert not {line for line in secret if len(line) > 30} & set(given.source.splitlines())


def test_the_warm_up_runs_to_its_end_and_has_no_marks(course, capsys):
    assert "installation works" in read(course, "solution", "0-warm-up").cells[-1].outputs[0].text
    assert main(["grade", "0-warm-up", "--course", str(course)]) == 2
    assert "has no marks" in capsys.readouterr().err


def test_a_second_run_keeps_everything_and_restores_what_is_missing(fresh):
    for path in fresh / "nbgrader_config.py", *fresh.glob("*/2-theorems/*.ipynb"):
        path.chmod(0o644)
        path.write_text(path.read_text(encoding="utf-8") + "\n\n", encoding="utf-8")
    before = contents(fresh)
    shutil.rmtree(fresh / "source" / FIRST)
    shutil.rmtree(fresh / "release" / FIRST)
    assert main(["assignments", "--out", str(fresh)]) == 0
    after = contents(fresh)
    del before[fresh / "gradebook.db"], after[fresh / "gradebook.db"]
    assert after == before


def test_todays_master_is_not_put_beside_a_release_that_it_may_not_match(tiny, tmp_path, capsys):
    write_master(tmp_path / f"{FIRST}.ipynb")
    shutil.rmtree(tiny / "source" / FIRST)
    assert main(["assignments", "--out", str(tiny), "--masters", str(tmp_path)]) == 2
    assert f"{FIRST}.ipynb is missing" in capsys.readouterr().err
    assert not (tiny / "source" / FIRST).exists()


def test_a_course_keeps_its_seed(tiny, tmp_path, capsys):
    write_master(tmp_path / f"{FIRST}.ipynb")
    command = ["assignments", "--out", str(tiny), "--masters", str(tmp_path), "--seed", "1"]
    before = contents(tiny)
    assert main(command) == 2
    assert "seed 7" in capsys.readouterr().err
    assert contents(tiny) == before
    (tiny / "seed.txt").unlink()
    assert main(command) == 2
    assert not (tiny / "seed.txt").exists()


def test_a_solution_that_fails_stops_the_command_with_its_error(tiny, tmp_path, capsys):
    master = tmp_path / "2-broken.ipynb"
    write_master(master)
    master.write_text(master.read_text("utf-8").replace("numpy as", "absent as"), "utf-8")
    assert main(["assignments", "--out", str(tiny), "--masters", str(tmp_path)]) == 1
    assert "No module named 'absent'" in capsys.readouterr().err


def test_bad_input_is_refused_before_anything_is_written(tmp_path, capsys):
    command = ["assignments", "--out", str(tmp_path / "course")]
    assert main([*command, "--seed", "-1"]) == 2
    assert "--seed" in capsys.readouterr().err
    (tmp_path / "notes.ipynb").write_text("not JSON")
    assert main([*command, "--masters", str(tmp_path)]) == 2
    assert "notes.ipynb is not a notebook" in capsys.readouterr().err
    nbformat.write(nbformat.v4.new_notebook(), tmp_path / "notes.ipynb")
    assert main([*command, "--masters", str(tmp_path)]) == 2
    assert "is not a master" in capsys.readouterr().err
    (tmp_path / "notes.ipynb").unlink()
    assert main([*command, "--masters", str(tmp_path)]) == 2
    assert "--masters" in capsys.readouterr().err
    assert not (tmp_path / "course").exists()
