import os
import signal
import subprocess
import sys
import time

import psutil
import pytest
from tiny_book import write_book, write_chapter

from medianmodel.checks import InputError
from medianmodel.publishing import BuildError
from medianmodel.publishing.execute import Run, execute_all

ENDLESS = """
import os, pathlib, signal, time
signal.signal(signal.SIGINT, signal.SIG_IGN)
pathlib.Path("pid.new").write_text(str(os.getpid()))
os.rename("pid.new", "pid")
time.sleep(1e6)
"""


def test_a_notebook_reads_the_users_folder_and_imports_nothing_from_it(
    tmp_path, monkeypatch, capfd
):
    code = "import warnings, yaml\nwarnings.warn('a path')\nprint(open(data).read())"
    path = write_chapter(tmp_path / "{book}", "reads", code, 'data = ""', "")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my é.csv").write_text("my rows")
    (tmp_path / "yaml.py").write_text("raise SystemError")
    (notebook,) = execute_all([Run(path, {"data": "my é.csv"}, tmp_path)])
    assert [output.text for output in notebook.cells[-1].outputs] == ["my rows\n"]
    assert [cell.source for cell in notebook.cells[1:3]] == ["data = 'my é.csv'", ""]
    assert "papermill" not in str(notebook)
    progress = capfd.readouterr().err.splitlines()
    assert len(progress) == 2 and progress[1].startswith("[1/1] reads.ipynb")


@pytest.mark.parametrize(
    ("code", "kind", "message"),
    [
        ("import os; os._exit(1)", BuildError, "bad.ipynb failed.*Kernel died"),
        ("from medianmodel import checks; checks.whole('k', -1)", InputError, "bad.ipynb: k must"),
    ],
)
def test_a_failure_is_named_and_ends_the_other_kernels(tmp_path, monkeypatch, code, kind, message):
    monkeypatch.chdir(tmp_path)
    bad = write_chapter(tmp_path, "bad", code, checks="")
    endless = write_chapter(tmp_path, "endless", ENDLESS, checks="")
    with pytest.raises(kind, match=message):
        execute_all([Run(bad, {}, tmp_path), Run(endless, {}, tmp_path)])


@pytest.mark.skipif(os.name != "posix", reason="On Windows os.kill ends a process outright")
@pytest.mark.parametrize(
    ("sent", "message"),
    [(signal.SIGINT, "interrupted"), (signal.SIGTERM, "terminated before the build was finished")],
)
def test_a_signal_ends_the_build_and_leaves_nothing(tmp_path, sent, message):
    write_book(tmp_path, endless=ENDLESS)
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    # A test run in the background inherits a Ctrl-C that is ignored.
    listen = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    script = f"{listen}; from medianmodel.cli import main; raise SystemExit(main(['book']))"
    with subprocess.Popen(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(temporary)},
        stderr=subprocess.PIPE,
        text=True,
    ) as build:
        while not (tmp_path / "pid").exists() and build.poll() is None:
            time.sleep(0.05)
        build.send_signal(sent)
        assert build.communicate()[1].partition("\n")[2].strip() == f"medianmodel: {message}"
    assert build.returncode == 128 + sent
    assert not psutil.pid_exists(int((tmp_path / "pid").read_text()))
    assert not (tmp_path / "_build").exists()
    assert not any(temporary.iterdir())
