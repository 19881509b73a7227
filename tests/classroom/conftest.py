import shutil

import pytest
from students import FIRST, SEED, answered, hand_in, made_once, mark, stored
from tiny_course import write_master

from medianmodel.cli import main


@pytest.fixture(scope="session")
def course(tmp_path_factory):
    """A new course of the real assignments, which tests only read."""

    def make(out):
        assert main(["assignments", "--out", str(out), "--seed", str(SEED)]) == 0

    return made_once(tmp_path_factory, "course", make)


@pytest.fixture
def fresh(course, tmp_path):
    """A copy of the new course."""
    return shutil.copytree(course, tmp_path / "course")


@pytest.fixture(scope="session")
def tiny_original(tmp_path_factory):
    def make(out):
        masters = tmp_path_factory.mktemp("masters")
        write_master(masters / f"{FIRST}.ipynb")
        options = ["--out", str(out), "--seed", "7", "--masters", str(masters)]
        assert main(["assignments", *options]) == 0

    return made_once(tmp_path_factory, "tiny", make)


@pytest.fixture
def tiny(tiny_original, tmp_path):
    """A new course whose one assignment is that of `tiny_course.py`."""
    return shutil.copytree(tiny_original, tmp_path / "course")


@pytest.fixture
def pupils(tiny_original, tmp_path, tmp_path_factory):
    """The tiny course with a marked class from Canvas. Ada has 9.5, and Ben, with a slip, 5.5."""

    def make(out):
        shutil.copytree(tiny_original, out)
        files = {
            "ada_101_9001_a.ipynb": answered(out),
            "ben_102_9002_b.ipynb": answered(out, ("width * height", "width // height")),
        }
        hand_in(out, files)
        mark(out, "3 Lovely.\n2 Why is $a b$ right?\n2.5\n1\n")

    return shutil.copytree(made_once(tmp_path_factory, "pupils", make), tmp_path / "course")


@pytest.fixture
def marked(tmp_path):
    """The course that release 0.2.0 marked, which `test_old_course.py` describes."""
    return stored("0.2.0", tmp_path / "marked")
