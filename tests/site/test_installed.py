"""The package as others install it, in new environments outside the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile

import nbformat
import pytest
from tiny_book import ROOT, files_in
from uv import find_uv_bin

from medianmodel.publishing import sources
from medianmodel.publishing.parameters import tagged

UV = find_uv_bin()


def run(folder, *command):
    subprocess.run(command, cwd=folder, check=True)


def install(folder, *requirements):
    # Without the pins, a newer NumPy might draw other numbers from the same seed.
    run(folder, UV, "venv", "-q", "--allow-existing", "--python", sys.executable, "env")
    pins = ["--constraints", ROOT / "requirements.txt"]
    run(folder, UV, "pip", "install", "-q", "--python", "env", *pins, *requirements)
    return folder / "env" / ("Scripts" if os.name == "nt" else "bin")


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The checkout as it stands, committed, with one more assignment master."""
    copy = tmp_path_factory.mktemp("source") / "medianmodel"
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".git", ".venv", "_build", "*cache*"))
    (copy / "notebooks/assignments").mkdir(exist_ok=True)
    (copy / "notebooks/assignments/master.ipynb").write_text("{}")
    run(copy, "git", "init", "-q")
    run(copy, "git", "add", ".")
    run(copy, "git", "-c", "user.name=test", "-c", "user.email=", "commit", "-qm", "All")
    return copy


@pytest.fixture(scope="module")
def wheel(repository):
    run(repository, UV, "build", "-q")
    return next(repository.glob("dist/*.whl"))


def test_no_master_reaches_the_wheel_or_the_site(wheel, site):
    with zipfile.ZipFile(wheel) as archive:
        files = {name: archive.read(name) for name in archive.namelist()} | files_in(site)
        assert all(name.startswith("medianmodel") for name in archive.namelist())
    assert "medianmodel/_book/notebooks/geometry.ipynb" in files
    for name, content in files.items():
        assert "notebooks/assignments" not in name
        assert not (name.endswith(".ipynb") and b'"nbgrader"' in content), name


def contents(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist() if "RECORD" not in name}


def wheel_of(site):
    (wheel,) = site.glob("downloads/*.whl")
    return wheel


def test_the_sites_wheel_is_the_packages(wheel, site):
    assert contents(wheel_of(site)) == contents(wheel)


def test_the_sites_wheel_builds_the_same_book(site, tmp_path):
    """Here Numba has no cache, so the chapters also compile side by side."""
    wheel = wheel_of(site)
    run(tmp_path, install(tmp_path, f"{wheel}[book]") / "medianmodel", "book", "--out", "out")
    for built in [site, tmp_path / "out/html"]:
        pins = built / "downloads/requirements.txt"
        assert pins.read_bytes() == (ROOT / "requirements.txt").read_bytes()
    assert files_in(tmp_path / "out/tables") == files_in(site.parent / "tables")
    pages = [
        {p.relative_to(at) for p in at.rglob("*.html")} for at in [tmp_path / "out/html", site]
    ]
    assert pages[0] == pages[1]
    assert contents(wheel_of(tmp_path / "out/html")) == contents(wheel)


def test_a_git_url_installs_the_wheels_files(repository, wheel, tmp_path):
    commands = install(tmp_path, f"medianmodel[book] @ git+{repository.as_uri()}")
    (package,) = tmp_path.glob("env/**/site-packages/medianmodel")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "wheel")
    assert files_in(package) == files_in(tmp_path / "wheel/medianmodel")
    assert shutil.which("jupyter-book", path=commands)


def test_a_reader_with_only_the_site_can_run_a_chapter(page, base, tmp_path):
    page.goto(base + "notebooks/geometry.html")
    advice = page.locator(".how-to-run")
    advice.locator("summary").click()
    for link in advice.locator("a[download]").all():
        with page.expect_download() as started:
            link.click()
        started.value.save_as(tmp_path / started.value.suggested_filename)
    installing, opening = map(str.split, advice.locator("pre").inner_text().strip().splitlines())
    jupyter = install(tmp_path, *installing[2:]) / "jupyter"
    notebook = nbformat.read(tmp_path / opening[-1], as_version=4)
    (parameters,) = tagged(notebook, "parameters")
    parameters.source += "\ngeometry_rows = 77"
    # That chapter runs whole. Of the others, the cells with the imports do.
    shutil.unpack_archive(tmp_path / "medianmodel-chapters.zip", tmp_path / "all")
    for path in sources.chapters(ROOT):
        other = nbformat.read(tmp_path / "all" / path.name, as_version=4)
        for cell in tagged(other, "parameters") + tagged(other, "checks"):
            notebook.cells.append(nbformat.v4.new_code_cell(cell.source))
    nbformat.write(notebook, tmp_path / "mine.ipynb")
    run(tmp_path, jupyter, "execute", "--inplace", "mine.ipynb")
    assert "77 rows of data" in (tmp_path / "mine.ipynb").read_text(encoding="utf-8")
