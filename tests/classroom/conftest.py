import shutil

import pytest
from students import SEED, stored

from medianmodel.cli import main


@pytest.fixture(scope="session")
def course(tmp_path_factory):
    """A new course, which tests only read."""
    out = tmp_path_factory.mktemp("course")
    assert main(["assignments", "--out", str(out), "--seed", str(SEED)]) == 0
    return out


@pytest.fixture
def fresh(course, tmp_path):
    """A copy of the new course."""
    return shutil.copytree(course, tmp_path / "course")


@pytest.fixture
def marked(tmp_path):
    """The course that release 0.2.0 marked, which `test_old_course.py` describes."""
    return stored("0.2.0", tmp_path / "marked")
