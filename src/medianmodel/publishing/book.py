"""Builds the whole book, or one chapter, in a temporary folder and delivers it when it is whole."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from medianmodel.publishing import (
    download,
    launch,
    numbering,
    output,
    parameters,
    pdf,
    sources,
    staging,
    supplements,
)
from medianmodel.publishing.execute import Run, execute_all

FIRST = [
    # Numba compiles for this one, while the other kernels run chapters that do not need it.
    "annealing_theory",
    "reproduction",
    "mini_theorems",
    "loss_bounds",
    # Then the slowest, so that none is left to run by itself at the end.
    "excess_risk",
    "split_vote",
    "annealing_practice",
    "case_studies",
    "copies",
    "simulation",
]
"""The chapters that start before the rest, in this order."""


def build_book(
    out: Path, typed: Mapping[str, str], *, with_pdf: bool = False, repository: str | None = None
) -> Path:
    """Execute every chapter, write `html/`, `figures/` and `tables/`, and return the first page."""
    root = sources.book_root()
    chapters = sources.chapters(root)
    routed = parameters.route(chapters, typed)
    targets = numbering.number(chapters)
    repository = launch.address(repository, root)
    output.check_free(out, ["html/index.html"])
    if with_pdf:
        output.check_free(out, [pdf.NAME, pdf.FAULTS])
        pdf.require_tex()
    with TemporaryDirectory() as folder:
        stage, finished = _folders(folder)
        chapters.sort(key=lambda path: [*FIRST, path.stem].index(path.stem))
        runs = [Run(path, routed[path], finished) for path in chapters]
        executed = dict(zip(chapters, execute_all(runs), strict=True))
        config = staging.copy_sources(root, stage, targets)
        if repository:
            launch.add_buttons(config, repository)
        _stage_figures(finished, stage)
        wheel = download.build_wheel(root, stage / download.FOLDER)
        shutil.copy(root / download.PINS, stage / download.FOLDER)
        staging.fill(stage, "downloads", launch.site_files(wheel))
        for path, notebook in executed.items():
            staging.fill_players(stage, notebook)
            advice = launch.instructions(path.name, wheel, repository)
            staging.write_page(
                notebook, stage / "notebooks" / path.name, targets, how_to_run=advice
            )
        if (stage / supplements.PAGE).is_file():
            supplements.fill(stage / supplements.PAGE, executed, targets)
        shutil.move(staging.jupyter_book(stage, config), finished / "html")
        _add_figures_and_tables(finished, finished / "html")
        if with_pdf:
            pdf.typeset(staging.jupyter_book(stage, config, "latex"), finished)
        # Readers download the notebook as Jupyter shows it, not its MyST form.
        site = launch.site_address(config, repository)
        notebooks = finished / "html/_sources/notebooks"
        for path, notebook in executed.items():
            launch.add_install_cell(notebook, wheel, repository)
            download.write(notebook, notebooks / path.name, targets, site)
        download.write_archive(notebooks, stage / download.FOLDER)
        shutil.move(stage / download.FOLDER, finished / "html")
        output.deliver(finished, out, "book")
    return out / "html" / "index.html"


def run_chapter(name: str, out: Path, typed: Mapping[str, str]) -> Path:
    """Execute one chapter, write `NAME.ipynb` and `NAME/index.html`, and return that page."""
    root = sources.book_root()
    path = sources.chapter(root, name)
    routed = parameters.route([path], typed)
    targets = numbering.number(list(dict.fromkeys([*sources.chapters(root), path])))
    output.check_free(out, [path.name, f"{path.stem}/index.html"])
    with TemporaryDirectory() as folder:
        stage, finished = _folders(folder)
        (notebook,) = execute_all([Run(path, routed[path], finished)])
        config = staging.copy_sources(root, stage, targets)
        (stage / "_toc.yml").write_text("format: jb-book\nroot: index\n", encoding="utf-8")
        _stage_figures(finished, stage)
        staging.write_page(notebook, stage / "index.ipynb", targets, alone=path.name)
        shutil.move(staging.jupyter_book(stage, config), finished / path.stem)
        _add_figures_and_tables(finished, finished / path.stem)
        download.write(notebook, finished / path.name, targets, launch.site_address(config, None))
        shutil.copyfile(finished / path.name, finished / path.stem / "_sources" / "index.ipynb")
        output.deliver(finished, out, f"run {path.stem}")
    return out / path.stem / "index.html"


def _folders(folder: str) -> tuple[Path, Path]:
    stage = Path(folder, "stage").resolve()
    finished = Path(folder, "finished").resolve()
    stage.mkdir()
    finished.mkdir()
    return stage, finished


def _stage_figures(finished: Path, stage: Path) -> None:
    if (finished / "figures").is_dir():
        shutil.copytree(finished / "figures", stage / "figures")


def _add_figures_and_tables(finished: Path, pages: Path) -> None:
    """Copy the figures and tables in among the pages, so that a static host serves them too."""
    for folder in ("figures", "tables"):
        if (finished / folder).is_dir():
            shutil.copytree(finished / folder, pages / folder)
