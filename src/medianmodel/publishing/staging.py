"""Lays out the folder that Jupyter Book builds from, and runs it there."""

import copy
import html
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import nbformat
import yaml

from medianmodel.publishing import BuildError, markup, myst, parameters
from medianmodel.publishing.numbering import Targets

FORMATS = {".csv": "CSV", ".tex": "LaTeX", ".svg": "SVG", ".pdf": "PDF"}

COPY = "copy-of-"
"""Starts the label of a figure or table that another page shows again, under the same number."""

# Sphinx keeps most of what it makes. Looking less often for garbage saves a fifth of its time.
_JUPYTER_BOOK = """
import gc
gc.set_threshold(200_000)
from jupyter_book.cli.main import main
main()
"""


def copy_sources(root: Path, stage: Path, targets: Targets) -> dict[str, Any]:
    """Copy the prose pages and contents into `stage`, and return the book's settings."""
    shutil.copytree(root / "book", stage / "book")
    shutil.copyfile(root / "_toc.yml", stage / "_toc.yml")
    config: dict[str, Any] = yaml.safe_load((root / "_config.yml").read_text(encoding="utf-8"))
    sphinx = config["sphinx"]
    del sphinx["local_extensions"]["use_make_book"]
    sphinx["local_extensions"]["given_numbers"] = "book/_ext"
    sphinx["config"]["given_numbers"] = {
        prefix + label: target.number for label, target in targets.items() for prefix in ("", COPY)
    }
    return config


def fill(stage: Path, placeholder: str, text: str) -> None:
    """Put `text` wherever a staged prose page has the comment `<!-- placeholder -->`."""
    for path in stage.glob("book/*.md"):
        filled = path.read_text(encoding="utf-8").replace(f"<!-- {placeholder} -->", text)
        path.write_text(filled, encoding="utf-8")


def fill_players(stage: Path, notebook: Any) -> None:
    """Put the player of each moving figure wherever a prose page has `<!-- fig-NAME -->`."""
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            if player := output.get("metadata", {}).get("player"):
                fill(stage, output.metadata["item"], player)


def write_page(
    notebook: Any, path: Path, targets: Targets, *, how_to_run: str = "", alone: str | None = None
) -> None:
    """Write an executed notebook for the book, with its prose and each output in their MyST form.

    `how_to_run` follows the parameters. `alone` names the chapter's file when it is the only page.
    It then gets its own bibliography, and loses its links to other pages.
    """
    notebook = copy.deepcopy(notebook)
    if how_to_run:
        place = notebook.cells.index(*parameters.tagged(notebook, "parameters"))
        notebook.cells.insert(place + 1, nbformat.v4.new_markdown_cell(how_to_run))
    written = [cell for cell in notebook.cells if not markup.has_tag(cell, markup.GENERATED)]
    notebook.cells = list(myst.boxes(_with_folds_joined(written)))
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = myst.references(cell.source, targets, alone)
        for output in cell.get("outputs", []):
            if (text := output_text(output, "." if alone else "..")) is not None:
                output.data = {"text/markdown": myst.references(text, targets, alone)}
                output.metadata = {}
    if alone and "{cite" in str(notebook.cells):
        bibliography = f"## References\n{myst.directive('bibliography')}"
        notebook.cells.append(nbformat.v4.new_markdown_cell(bibliography))
    path.parent.mkdir(exist_ok=True)
    nbformat.write(notebook, path)


def _with_folds_joined(cells: list[Any]) -> list[Any]:
    """Join a folded cell that shows nothing to a folded one after it, to be opened by one bar."""
    joined = cells[:1]
    for cell in cells[1:]:
        are_folded = all(markup.has_tag(one, "hide-input") for one in (joined[-1], cell))
        if are_folded and not joined[-1].get("outputs"):
            cell.source = f"{joined.pop().source}\n\n{cell.source}"
        joined.append(cell)
    return joined


def output_text(output: Any, top: str) -> str | None:
    """An output as MyST, with links to its files. `top` leads from its page to the site's top."""
    metadata = output.get("metadata", {})
    text: str | None = metadata.get("myst", output.get("data", {}).get("text/markdown"))
    links = [
        f'<a href="{top}/{html.escape(file)}" download>{FORMATS[Path(file).suffix]}</a>'
        for file in metadata.get("files", [])
    ]
    return (
        f'{text}\n\n<div class="downloads">Download: {" · ".join(links)}</div>' if links else text
    )


def jupyter_book(stage: Path, config: dict[str, Any], builder: str = "html") -> Path:
    """Build the staged book, with warnings as errors, and return the builder's folder."""
    (stage / "_config.yml").write_text(yaml.safe_dump(config), encoding="utf-8")
    print(f"Typesetting ({builder})", file=sys.stderr)
    command = [sys.executable, "-c", _JUPYTER_BOOK, "build"]
    flags = ["-W", "--keep-going", "--all", "-q", "--builder", builder]
    done = subprocess.run(
        [*command, ".", *flags],
        cwd=stage,
        env=os.environ | {"NO_COLOR": "1"},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        log = done.stderr.partition("Traceback")[0].strip() or done.stderr
        raise BuildError("Jupyter Book stopped:\n" + log.replace(str(stage), "."))
    return stage / "_build" / builder
