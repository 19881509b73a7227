"""The files that let a reader run the book with no clone: the chapters and the package."""

import copy
import posixpath
import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
from hatchling.builders.wheel import WheelBuilder

from medianmodel.publishing import markup, sources
from medianmodel.publishing.numbering import Targets

FOLDER = "downloads"
"""Where in the site the wheel, the archive and the pins lie."""

ARCHIVE = "medianmodel-chapters.zip"

PINS = "requirements.txt"
"""The exact versions that build the book, with which a reader can recreate its environment."""

_SETTINGS = [PINS, "pyproject.toml", "README.md", "LICENSE", "_config.yml", "_toc.yml"]


def build_wheel(root: Path, folder: Path) -> str:
    """Pack the code that is running, with the book in `root`, into `folder`, and give the name.

    The wheel will be published. So it is made from a copy that has no file of the author's own,
    such as data left beside the notebooks, and no output of a run in place.
    """
    with TemporaryDirectory() as temporary:
        project = Path(temporary)
        unwanted = shutil.ignore_patterns("_book", "__pycache__", ".*")
        shutil.copytree(sources.PACKAGE, project / "src/medianmodel", ignore=unwanted)
        for name in ["book/_ext", "book/_static"]:
            shutil.copytree(root / name, project / name, ignore=unwanted)
        files = [root / name for name in [*_SETTINGS, sources.BIBLIOGRAPHY]]
        for path in files + sources.pages(root):
            copied = project / path.relative_to(root)
            copied.parent.mkdir(exist_ok=True)
            if path.suffix == ".ipynb":
                nbformat.write(_without_outputs(nbformat.read(path, as_version=4)), copied)
            else:
                shutil.copyfile(path, copied)
        (wheel,) = WheelBuilder(temporary).build(directory=str(folder), versions=["standard"])
    return Path(wheel).name


def _without_outputs(notebook: Any) -> Any:
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.update(outputs=[], execution_count=None)
    return notebook


def write_archive(notebooks: Path, folder: Path) -> None:
    """Put the files of the folder `notebooks` in the `ARCHIVE`, in `folder`."""
    shutil.make_archive(str(folder / ARCHIVE.removesuffix(".zip")), "zip", notebooks)


def write(notebook: Any, path: Path, targets: Targets, site: str | None) -> None:
    """Write the notebook. Links to other pages lead to `site`, or are plain text without one."""

    def relink(link: re.Match[str]) -> str:
        if not link["file"]:
            return link[0]
        return f"[{link['words']}]({site}/{_address(link, targets)})" if site else link["words"]

    notebook = copy.deepcopy(notebook)
    for cell in notebook.cells:
        # Code is rewritten too, or running it again would bring the dead links back.
        if not markup.has_tag(cell, "parameters"):
            cell.source = markup.replace_links(cell.source, relink)
        for output in cell.get("outputs", []):
            if text := output.get("data", {}).get("text/markdown"):
                output.data["text/markdown"] = markup.replace_links(text, relink)
            output.get("metadata", {}).pop("myst", None)
    nbformat.write(notebook, path)


def _address(link: re.Match[str], targets: Targets) -> str:
    page = posixpath.splitext(posixpath.normpath(f"notebooks/{link['file']}"))[0] + ".html"
    label = link["label"]
    if target := targets.get(label):
        # Sphinx keeps a theorem's or an exercise's label as it is, and respells the others.
        if target.kind in ("Equation", "Figure", "Table"):
            label = label.lower().replace("_", "-")
        if target.kind == "Equation":
            label = f"equation-{label}"
    return f"{page}#{label}" if label else page
