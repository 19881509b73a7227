import subprocess
import sys
from types import SimpleNamespace

import nbformat
import pytest
from IPython.core.inputtransformer2 import TransformerManager
from tiny_book import ROOT

from medianmodel.checks import InputError
from medianmodel.publishing import launch

PAGE = "https://github.com/OWNER/my.book"


def checkout(folder, remote=None):
    subprocess.run(["git", "init", "-q", folder], check=True)
    if remote:
        subprocess.run(["git", "-C", folder, "remote", "add", "origin", remote], check=True)
    return folder


@pytest.mark.parametrize(
    "remote",
    [
        PAGE,
        f"{PAGE}.git/",
        "git@github.com:OWNER/my.book.git",
        "ssh://git@github.com:22/OWNER/my.book",
        "https://user:s3c@ret@github.com/OWNER/my.book.git",
    ],
)
def test_each_form_gives_the_page_and_no_password(tmp_path, remote):
    assert launch.address(remote, tmp_path) == PAGE
    assert launch.address(None, checkout(tmp_path, remote)) == PAGE


@pytest.mark.parametrize(
    "remote",
    [
        "../book",
        "https://u:secret@example.org/a/b",
        "https://github.com.example.org/a/b",
        f"{PAGE}?token=secret",
        f"{PAGE}; echo",
    ],
)
def test_another_address_is_ignored_as_a_remote_and_refused_as_an_option(tmp_path, remote):
    assert launch.address(None, checkout(tmp_path, remote)) is None
    with pytest.raises(InputError, match="GitHub") as refusal:
        launch.address(remote, tmp_path)
    assert "secret" not in str(refusal.value)


def test_no_address_is_invented(tmp_path):
    assert launch.address(None, checkout(tmp_path / "bare")) is None
    other = checkout(tmp_path / "other", PAGE)
    (other / "installed").mkdir()
    assert launch.address(None, other / "installed") is None
    assert launch.address("", other) is None


def installs(repository):
    """What a download's install cell asks of pip."""
    notebook = nbformat.v4.new_notebook()
    launch.add_install_cell(notebook, "package.whl", repository)
    calls = []
    shell = SimpleNamespace(run_line_magic=lambda *call: calls.append(" ".join(call)))
    code = TransformerManager().transform_cell(notebook.cells[1].source)
    exec(code, {"get_ipython": lambda: shell})
    return calls


def test_the_install_cell_acts_on_colab_alone_and_prefers_an_uploaded_wheel(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert installs(PAGE) == installs(None) == []
    monkeypatch.setitem(sys.modules, "google.colab", SimpleNamespace())
    assert installs(PAGE) == [f"pip install git+{PAGE}"]
    with pytest.raises(FileNotFoundError, match=r"Upload package\.whl"):
        installs(None)
    (tmp_path / "package.whl").touch()
    assert installs(PAGE) == installs(None) == ["pip install package.whl"]


@pytest.mark.parametrize(
    ("settings", "repository", "site"),
    [
        ({}, None, None),
        ({}, PAGE, "https://owner.github.io/my.book"),
        ({}, "https://github.com/OWNER/owner.github.io", "https://owner.github.io"),
        ({"baseurl": "https://example.org/book/"}, PAGE, "https://example.org/book"),
    ],
)
def test_the_sites_address(settings, repository, site):
    assert launch.site_address({"html": settings}, repository) == site


UNCOMPILED = """
import sys
from numba.extending import is_jitted

entries = {
    value
    for name, module in list(sys.modules.items()) if name.startswith("medianmodel.selector.search")
    for value in vars(module).values()
    if is_jitted(value)
}
assert entries
print(*(entry.__name__ for entry in entries if not entry.signatures))
"""


def test_binders_image_has_every_search_compiled():
    script = (ROOT / "binder" / "postBuild").read_text()
    program = script.partition("<<'END'\n")[2].removesuffix("END\n")
    assert not subprocess.check_output([sys.executable, "-c", program + UNCOMPILED]).split()
