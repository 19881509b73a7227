import json
import os

import pytest
from tiny_book import files_in

from medianmodel.checks import InputError
from medianmodel.publishing.output import RECORD, deliver


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir(mode=0o700)
    return tmp_path / "out"


@pytest.fixture
def build(tmp_path_factory, out):
    def build(files, owner="book"):
        finished = tmp_path_factory.mktemp("finished")
        for name, text in files.items():
            (finished / name).parent.mkdir(exist_ok=True)
            (finished / name).write_text(text)
        deliver(finished, out, owner)

    return build


def test_a_rebuild_removes_only_its_own_unedited_leftovers(build, out):
    mode = out.stat().st_mode
    build({"html/a": "1", "html/stale": "1", "html/edited": "1"})
    build({"other": "1"}, owner="run")
    (out / "html/edited").write_text("mine")
    (out / "html/CNAME").write_text("mine")
    build({"html/a": "2"})
    left = files_in(out)
    del left[RECORD]
    assert left == {"html/a": b"2", "html/edited": b"mine", "html/CNAME": b"mine", "other": b"1"}
    assert out.stat().st_mode == mode


@pytest.mark.parametrize("mine", ["html/a", "html", "html/a/inside"])
def test_a_foreign_file_in_the_way_stops_everything(build, out, mine):
    (out / mine).parent.mkdir(parents=True, exist_ok=True)
    (out / mine).write_text("mine")
    with pytest.raises(InputError, match="in the way"):
        build({"first": "1", "html/a": "1"})
    assert files_in(out) == {mine: b"mine"}


@pytest.mark.skipif(os.name != "posix", reason="On Windows a symbolic link needs privileges")
def test_nothing_outside_the_folder_is_touched(build, out):
    outside = out.parent / "outside"
    outside.write_text("1")
    build({"a": "1"})
    record = json.loads((out / RECORD).read_text())
    record["book"]["../outside"] = record["book"]["a"]
    (out / RECORD).write_text(json.dumps(record))
    build({"a": "1"})
    (out / "a").unlink()
    (out / "a").symlink_to(outside)
    with pytest.raises(InputError, match="in the way"):
        build({"a": "2"})
    assert outside.read_text() == "1"


def test_a_damaged_record_is_named(build, out):
    (out / RECORD).write_text("{")
    with pytest.raises(InputError, match="damaged"):
        build({"a": "1"})


@pytest.mark.parametrize("earlier", [{}, {"html/a": "1", "html/stale": "1"}])
def test_a_lack_of_room_leaves_the_folder_as_it_was(build, out, tmp_path, earlier):
    resource = pytest.importorskip("resource")
    if earlier:
        build(earlier)
    before = sorted(out.rglob("*")), files_in(out)
    finished = tmp_path / "finished"
    for name, size in {"html/a": 1, "tables/b": 2_000_000}.items():
        (finished / name).parent.mkdir(parents=True)
        (finished / name).write_text("2" * size)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, limits[1]))
    try:
        with pytest.raises(InputError, match=r"File too large\. Nothing there has changed"):
            deliver(finished, out, "book")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (sorted(out.rglob("*")), files_in(out)) == before
