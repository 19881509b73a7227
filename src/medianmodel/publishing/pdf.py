"""Turns the book's LaTeX into a PDF, and reports what was set badly."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from medianmodel.checks import InputError
from medianmodel.publishing import BuildError

NAME, FAULTS = "medianmodel.pdf", "pdf-faults.txt"
PROGRAMS = ["xelatex", "latexmk", "kpsewhich"]
PACKAGES = """adjustbox amsmath booktabs capt-of caption cmap collectbox ellipse etoolbox fancyhdr
    fancyvrb float fontspec framed geometry hypcap hyperref needspace parskip pict2e polyglossia
    tabulary titlesec unicode-math upquote varwidth wrapfig xcolor"""
FONTS = ["FreeSerif.otf", "FreeSans.otf", "texgyretermes-math.otf"]
DEBIAN = (
    "texlive-xetex texlive-latex-extra texlive-fonts-recommended "
    "fonts-freefont-otf fonts-texgyre-math latexmk lmodern"
)

HARMLESS_POINTS = 3
"""A box that is too large by less than this, about a millimetre, does not show."""


def require_tex() -> None:
    """Refuse, naming them, if TeX programs, packages or fonts are missing."""
    missing = [program for program in PROGRAMS if not shutil.which(program)]
    if "kpsewhich" not in missing:
        files = [f"{package}.sty" for package in PACKAGES.split()] + FONTS
        found = subprocess.run(["kpsewhich", *files], capture_output=True, text=True).stdout
        missing += [name for name in files if f"/{name}" not in found]
    if missing:
        raise InputError(f"--pdf needs {', '.join(missing)}. On Debian: apt install {DEBIAN}")


def typeset(latex: Path, finished: Path) -> None:
    """Run TeX in the folder `latex`, and put the PDF and the list of its faults in `finished`."""
    print("Typesetting (pdf)", file=sys.stderr)
    pdf = latex / NAME
    command = ["latexmk", "-pdfxe", "-interaction=nonstopmode", "-halt-on-error", pdf.stem]
    done = subprocess.run(
        command, cwd=latex, capture_output=True, encoding="utf-8", errors="replace"
    )
    if done.returncode:
        error = re.search(r"^! (.*?^l\.\d+.*?)$", done.stdout, re.MULTILINE | re.DOTALL)
        cause = error[1] if error else done.stderr
        # The place and the cause come first, and the rest is TeX's context.
        raise BuildError("TeX stopped: " + " ".join(cause.split())[:400])
    found = faults(pdf.with_suffix(".log").read_text(encoding="utf-8", errors="replace"))
    shutil.move(pdf, finished)
    (finished / FAULTS).write_text("".join(f"{line}\n" for line in found), encoding="utf-8")
    if found:
        print(f"The PDF has {len(found)} fault(s), listed in {FAULTS}", file=sys.stderr)


def faults(log: str) -> list[str]:
    """The missing glyphs, lost references and visibly overfull boxes in TeX's log."""
    lost = re.findall(r"Missing character: .*|LaTeX Warning: (?:.* undefined|Float too).*", log)
    boxes = re.findall(r"(Overfull \\[hv]box \(([\d.]+)pt.*\n?.*)", log)
    spilt = [" ".join(text.split()) for text, points in boxes if float(points) > HARMLESS_POINTS]
    return list(dict.fromkeys(lost + spilt))
