"""Where the book's sources are, and which notebooks are its chapters."""

from pathlib import Path

import yaml

from medianmodel import checks

PACKAGE = Path(__file__).resolve().parents[1]
BIBLIOGRAPHY = "book/references.bib"


def book_root() -> Path:
    """The checkout that we are in or were installed from, or else the copy inside the wheel."""
    for folder in [Path.cwd(), *Path.cwd().parents, PACKAGE.parents[1]]:
        if (folder / "_toc.yml").is_file() and (folder / "src" / "medianmodel").is_dir():
            return folder
    return PACKAGE / "_book"


def pages(root: Path) -> list[Path]:
    """The notebooks and prose pages in the table of contents, in reading order."""
    contents = yaml.safe_load((root / "_toc.yml").read_text(encoding="utf-8"))
    files = [chapter["file"] for part in contents["parts"] for chapter in part["chapters"]]
    return [
        root / f"{file}.{'ipynb' if file.startswith('notebooks/') else 'md'}"
        for file in [contents["root"], *files]
    ]


def chapters(root: Path) -> list[Path]:
    """The notebooks among the `pages`."""
    return [path for path in pages(root) if path.suffix == ".ipynb"]


def chapter(root: Path, name: str) -> Path:
    """The notebook that `name` stands for, with or without its folder and ending."""
    known = {path.stem: path for path in sorted((root / "notebooks").glob("*.ipynb"))}
    stem = Path(name).stem.replace("-", "_")
    checks.choice("CHAPTER", stem, known)
    return known[stem]
