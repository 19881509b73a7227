"""A master of two short tasks, out of 10 marks. Its notebooks run in a fraction of a second."""

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

AREA = """\
def area(width, height):
    ### BEGIN SOLUTION
    product = width * height
    return abs(product)
    ### END SOLUTION"""

AREA_CHECK = """\
from medianmodel.classroom.checking import Check

_check = Check("area-check", library=[])
### BEGIN HIDDEN TESTS
@_check.part(1.5, "Multiply the sides.")
def _positive():
    assert area(*KEY["sides"]) == KEY["area"]

@_check.part(0.5, "An area is never negative.")
def _negative():
    assert area(-1, 1) == 1
### END HIDDEN TESTS
_check.run()"""

PERIMETER = """\
def perimeter(width, height):
    ### BEGIN SOLUTION
    return 2 * (width + height)
    ### END SOLUTION"""

PERIMETER_CHECK = """\
### BEGIN HIDDEN TESTS
assert perimeter(0, 0) == 0, "A point has no perimeter."
assert perimeter(1, 2) == 6, f"It should be {2 * 3} metres."
### END HIDDEN TESTS"""


def _named(cell, name, points=None, answer=False):
    label = {"grade_id": name, "grade": bool(points), "solution": answer, "locked": not answer}
    cell.metadata.nbgrader = label | {"schema_version": 3} | ({"points": points} if points else {})
    return cell


def write_master(path):
    cells = [
        new_markdown_cell("# Rectangles"),
        new_code_cell("seed = 0", metadata={"tags": ["parameters"]}),
        new_code_cell('KEY = {"sides": [2, seed], "area": 2 * seed}', metadata={"tags": ["key"]}),
        _named(new_code_cell("import numpy as np"), "data"),
        new_markdown_cell("## 1. Area (5 marks)\n\nWrite `area`."),
        _named(new_code_cell(AREA), "area", answer=True),
        _named(new_code_cell(AREA_CHECK), "area-check", 2),
        new_markdown_cell("Why is it a product?"),
        _named(new_markdown_cell("Count the tiles.\n\nHint: Think\nof a floor."), "why", 3, True),
        new_markdown_cell("## 2. Perimeter (5 marks)\n\nWrite `perimeter`."),
        _named(new_code_cell(PERIMETER), "perimeter", answer=True),
        _named(new_code_cell(PERIMETER_CHECK), "perimeter-check", 2),
        new_markdown_cell("Which field needs the least fence?"),
        _named(new_markdown_cell("A square one."), "advice", 3, True),
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)
