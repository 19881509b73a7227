"""Small books with the real book's settings, for tests of the build."""

import shutil
from pathlib import Path

import nbformat
import yaml
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

ROOT = Path(__file__).parents[1]

AWKWARD_NAMES = [
    "a|b",
    r"c\|d",
    "US$ per $",
    "50% & #1_x^2~",
    r"\input{nothing}\\",
    "<b>bold</b>",
    "`tick``s",
    "[link](draws.ipynb)",
    "**stars**",
    "=1+1",
    "größe α ≤ β",
]

CHECKS = """
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from medianmodel import checks, page
checks.whole("seed", seed)
"""

DRAWS = """
frame = pd.DataFrame({"x": np.random.default_rng(seed).normal(size=3)})
page.table(frame, "draws", "Three draws.", export=frame)
page.figure(frame.plot(), "draws", "The draws.", alt="A line.")
"""


def write_chapter(root, name, code, parameters="seed = 0  # seeds the draws", checks=CHECKS):
    cells = [
        new_markdown_cell(f"# The {name} chapter"),
        new_code_cell(parameters, metadata={"tags": ["parameters"]}),
        new_code_cell(checks, metadata={"tags": ["checks", "hide-input"]}),
        new_code_cell(code, metadata={"tags": ["hide-input"]}),
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    path = root / "notebooks" / f"{name}.ipynb"
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)
    return path


def write_book(root, supplements=None, **chapters):
    """A checkout whose chapters each run the given code, perhaps with a page of supplements."""
    (root / "src/medianmodel").mkdir(parents=True)
    for folder in ["book/_ext", "book/_static"]:
        shutil.copytree(ROOT / folder, root / folder)
    project = ["pyproject.toml", "README.md", "LICENSE", "requirements.txt", "_config.yml"]
    for file in [*project, "book/references.bib", "book/references.md"]:
        shutil.copyfile(ROOT / file, root / file)
    (root / "book/index.md").write_text("# A tiny book\n")
    files = [{"file": f"notebooks/{name}"} for name in chapters]
    parts = [{"caption": "All", "numbered": 1, "chapters": files}]
    if supplements:
        (root / "book/supplements.md").write_text(supplements)
        parts.insert(0, {"chapters": [{"file": "book/supplements"}]})
    parts[-1]["chapters"].append({"file": "book/references"})
    contents = {"format": "jb-book", "root": "book/index", "parts": parts}
    (root / "_toc.yml").write_text(yaml.safe_dump(contents))
    for name, code in chapters.items():
        write_chapter(root, name, code)
    return root


def files_in(folder):
    paths = [path for path in folder.rglob("*") if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
