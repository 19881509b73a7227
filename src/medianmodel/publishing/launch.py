"""How a reader runs a chapter: in Binder or Colab from the repository, or from the downloads."""

import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

import nbformat

from medianmodel.checks import InputError
from medianmodel.publishing import download, myst

HOW_TO_RUN = "how-to-run"
"""The id of a chapter's first cell."""

BINDER = "https://mybinder.org"
COLAB = "https://colab.research.google.com"

COLAB_BRANCH = "colab-notebooks"
"""Where the Pages workflow puts the built notebooks, which alone know where to install from."""

_GITHUB = re.compile(
    r"(?:(?:https?|ssh|git)://(?:[^/]*@)?(?:www\.)?github\.com(?::\d+)?/|[^/@]+@github\.com:/?)"
    r"([\w-]+/[\w.-]+?)(?:\.git)?/?",
    re.ASCII | re.IGNORECASE,
)


def address(given: str | None, root: Path) -> str | None:
    """The GitHub page of the `given` repository, or else of the checkout's remote, if any.

    Only the owner and the name are kept, so a password in a remote never reaches a page.
    """
    found = _GITHUB.fullmatch(_remote(root) if given is None else given)
    if given and not found:
        raise InputError("--repository must be a GitHub address: https://github.com/OWNER/NAME")
    return f"https://github.com/{found[1]}" if found else None


def add_buttons(config: dict[str, Any], repository: str) -> None:
    """Turn on the repository, Binder and Colab buttons in the book's settings."""
    config["repository"] = {"url": repository, "branch": "HEAD"}
    config["html"]["use_repository_button"] = True
    config["launch_buttons"] |= {"binderhub_url": BINDER, "colab_url": COLAB}
    config["sphinx"]["config"]["colab_branch"] = COLAB_BRANCH


def opening(install: str = "run `pip install .` in a clone of its repository") -> str:
    """The words that open every chapter outside the site, which say how to `install` it."""
    return (
        "*This is a chapter of the book* The Median Probability Model. *Run all its cells to "
        "compute its figures, tables and results. It needs the package `medianmodel`: if that is "
        f"missing, {install}, and restart the kernel.*"
    )


def add_install_cell(notebook: Any, wheel: str, repository: str | None) -> None:
    """Say where the package is, and add a cell that installs it on Colab and nowhere else."""
    install = (
        f"download `{wheel}` from this chapter's page on the book's site, put it beside this "
        f"notebook, run `%pip install {wheel}` in a new cell"
    )
    code = f"""# On Colab, this installs the package.
import os
import sys

if "google.colab" in sys.modules:
    if os.path.exists("{wheel}"):
        %pip install {wheel}
    else:
        """
    if repository:
        install += f" (or `%pip install git+{repository}`, with no download)"
        code += f"%pip install git+{repository}"
    else:
        code += f'raise FileNotFoundError("Upload {wheel} under Files, and run all again.")'
    notebook.cells = [
        nbformat.v4.new_markdown_cell(opening(install), id=HOW_TO_RUN),
        nbformat.v4.new_code_cell(
            code, id="install", metadata={"jupyter": {"source_hidden": True}}
        ),
        *(cell for cell in notebook.cells if cell.source != opening()),
    ]


def instructions(file: str, wheel: str, repository: str | None) -> str:
    """What the site says under the parameters of the chapter in `file`, as MyST."""
    first = "To change these parameters, download"
    if repository:
        project = "/".join(repository.split("/")[-2:])
        binder = f"{BINDER}/v2/gh/{project}/HEAD?urlpath=lab/tree/notebooks/{file}"
        colab = f"{COLAB}/github/{project}/blob/{COLAB_BRANCH}/notebooks/{file}"
        first = (
            f'To change these parameters, open this chapter in <a class="launch" href="{binder}">'
            f'Binder</a> or <a class="launch" href="{colab}">Colab</a>. Or download'
        )
    text = f"""
**Run it yourself.** {first} {_link("this chapter", f"_sources/notebooks/{file}")}
(or {_link("all the chapters", f"{download.FOLDER}/{download.ARCHIVE}")}, to unzip) and
{_link("the package", f"{download.FOLDER}/{wheel}")}.

<details class="steps"><summary>How to run the downloads</summary>

In their folder, with Python 3.11 or later:

```bash
pip install {wheel} jupyterlab
jupyter lab {file}
```

If a newer library breaks the chapter, download
{_link("the pinned requirements", f"{download.FOLDER}/{download.PINS}")} too, and add
`-c {download.PINS}` to the first command.

No Python? In [Google Colab]({COLAB}), open the chapter with *File*, *Upload notebook*. Upload the
package under *Files*, the folder at the left, and choose *Run all*.

</details>
"""
    return myst.directive("only", "html", myst.directive("div", "how-to-run", text))


def site_files(wheel: str) -> str:
    """What a prose page of the site says of the downloads, as MyST."""
    text = f"""
This site carries {_link("the package", f"{download.FOLDER}/{wheel}")} and
{_link("all the chapters", f"{download.FOLDER}/{download.ARCHIVE}")}. In the folder that you
download the package to, this installs it with all that a build needs:

```bash
pip install "{wheel}[book]"
```

That takes the newest libraries, which may one day break the book. To recreate the environment in
which it is tested, put {_link("the pinned requirements", f"{download.FOLDER}/{download.PINS}")} in
the same folder. Then, in a new virtual environment of Python 3.11:

```bash
pip install -r {download.PINS} {wheel}
```
"""
    return myst.directive("only", "html", text)


def _link(words: str, file: str) -> str:
    return f'<a href="../{file}" download>{words}</a>'


def site_address(config: dict[str, Any], repository: str | None) -> str | None:
    """Where the site is: `baseurl` in the book's settings, or else on GitHub Pages."""
    if given := config["html"].get("baseurl"):
        return str(given).rstrip("/")
    if not repository:
        return None
    owner, name = repository.split("/")[-2:]
    host = f"{owner.lower()}.github.io"
    return f"https://{host}" if name.lower() == host else f"https://{host}/{name}"


def _remote(root: Path) -> str:
    # An installed copy may lie inside somebody else's repository.
    if not ((root / ".git").exists() and shutil.which("git")):
        return ""
    command = ["git", "ls-remote", "--get-url"]
    return subprocess.run(command, cwd=root, capture_output=True, text=True).stdout.strip()
