"""The sandbox starts where it can, and otherwise names its cause."""

import os
import platform
import sys
from pathlib import Path

import pytest
from nbformat.v4 import new_code_cell, new_notebook
from students import has_sandbox

from medianmodel.classroom import sandbox

needs_bubblewrap = pytest.mark.skipif(not has_sandbox(), reason="needs bubblewrap")

NO_MAP = "bwrap: setting up uid map: Permission denied"
NO_LOOPBACK = "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted"
NO_NAMESPACE = "bwrap: No permissions to create new namespace"
APPARMOR = {"kernel/apparmor_restrict_unprivileged_userns": 1}


@pytest.mark.skipif(os.name == "nt", reason="the stand-in for bubblewrap is a shell script")
@pytest.mark.parametrize(
    ("error", "settings", "release", "remedy"),
    [
        (NO_MAP, APPARMOR, "6.8", "/etc/apparmor.d/bwrap"),
        (NO_LOOPBACK, APPARMOR, "6.8", "/etc/apparmor.d/bwrap"),
        (NO_NAMESPACE, {"user/max_user_namespaces": 0}, "6.8", "sysctl user.max_user_namespaces"),
        (NO_NAMESPACE, {"kernel/unprivileged_userns_clone": 0}, "5.4", "userns_clone=1"),
        (NO_NAMESPACE, {}, "4.4.0-19041-Microsoft", "wsl --set-version"),
        (NO_NAMESPACE, {}, "6.6-microsoft-standard-WSL2", "outside the container"),
        ("bwrap: Unknown option --cap-drop", APPARMOR, "6.8", "update it"),
        ("ImportError: libblas.so", APPARMOR, "6.8", "this Python does not work inside"),
    ],
)
def test_each_failure_has_its_own_remedy(tmp_path, monkeypatch, error, settings, release, remedy):
    (tmp_path / "bwrap").write_text(f"#!/bin/sh\necho '{error}' >&2\nexit 1\n")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    kernel = {Path("/proc/sys", name): f"{value}\n" for name, value in settings.items()}
    monkeypatch.setattr(Path, "read_text", lambda path: kernel.get(path, ""))
    monkeypatch.setattr(platform, "system", lambda: "Linux")
    monkeypatch.setattr(platform, "release", lambda: release)
    cause = sandbox.why_unavailable(tmp_path)
    monkeypatch.undo()
    assert error in cause
    assert remedy in cause
    assert "install bubblewrap" not in cause


@pytest.mark.parametrize(
    ("system", "remedy"),
    [("Windows", "WSL 2"), ("Darwin", "virtual machine"), ("Linux", "install bubblewrap")],
)
def test_each_system_is_told_how_to_get_a_sandbox(tmp_path, monkeypatch, system, remedy):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(platform, "system", lambda: system)
    assert remedy in sandbox.why_unavailable(tmp_path)


@needs_bubblewrap
def test_a_python_that_is_reached_through_links_works(tmp_path, monkeypatch):
    target = os.path.realpath(sys.executable)
    for folder in "home/.local/bin", "venv/bin":
        link = tmp_path / folder / "python3"
        link.parent.mkdir(parents=True)
        link.symlink_to(target)
        target = str(link)
    monkeypatch.setattr(sys, "executable", target)
    assert sandbox.why_unavailable(tmp_path / "course") is None


@needs_bubblewrap
def test_a_loop_that_writes_is_stopped_by_the_size_of_its_file(tmp_path):
    loop = (
        "with open('log', 'wb') as log:\n    for _ in range(200):\n        log.write(bytes(2**20))"
    )
    cells = [new_code_cell(loop), new_code_cell("import os; os.path.getsize('log')")]
    sandbox.Sandbox(timeout=120).preprocess(new_notebook(cells=cells), {"folders": [tmp_path]})
    assert "File too large" in cells[0].outputs[0].evalue
    assert int(cells[1].outputs[0].data["text/plain"]) == 100 * 2**20
