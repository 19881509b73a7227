"""Rearranges the book for LaTeX: parts, no folded code, open solutions, and tables that fit."""

import re
from pathlib import Path

import matplotlib as mpl
from docutils import nodes
from sphinx import addnodes
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx_exercise.nodes import solution_node
from sphinx_proof.nodes import proof_node

# Widths are in digits of the table's type. These are the line's, at each size that a table may use.
LINE = {r"\small": 90, r"\footnotesize": 100, r"\scriptsize": 112}
GUTTER = 2
MOST_ROWS_UNBROKEN = 24
MOST_LINES_UNBROKEN = 38  # where no cell wraps, so that the height is known


def latex(text):
    return nodes.raw("", text, format="latex")


class PrintEdition(SphinxPostTransform):
    default_priority = 900
    formats = ("latex",)

    def run(self):
        self.divide_into_parts()
        self.drop_folded_code()
        self.open_solutions()
        self.open_proofs()
        for table in list(self.document.findall(nodes.table)):
            fit(table)

    def divide_into_parts(self):
        """Make the first page a preface, and the unnumbered parts with a title appendices."""
        first = self.document.next_node(nodes.section)
        parts = [n for n in first.findall(nodes.compound) if "toctree-wrapper" in n["classes"]]
        for part in parts:
            part.parent.remove(part)
        preface = nodes.section("", nodes.title("", "Preface"), *first[1:])
        first[1:] = [latex(r"\bookpreface"), preface]
        for part, entry in zip(parts, self.config.external_site_map.root.subtrees, strict=True):
            if not entry.caption:  # Like the preface, it belongs to no part and has no number.
                first += [latex(r"\bookunnumbered"), part]
                continue
            command = "bookpart" if entry.numbered else "bookappendix"
            caption = nodes.Text(entry.caption.replace("'", "’"))
            first += [latex(rf"\{command}{{"), caption, latex("}"), part]

    def drop_folded_code(self):
        for cell in list(self.document.findall(nodes.container)):
            if cell.get("hide_mode") == "input" and cell.children:
                cell[:] = [n for n in cell if n.get("nb_element") != "cell_code_source"]

    def open_solutions(self):
        """Set solutions as running text, since a box cannot hold a figure or a long table."""
        for solution in list(self.document.findall(solution_node)):
            body = solution[1:]
            for section in [n for n in body if isinstance(n, nodes.section)]:
                body[body.index(section)] = nodes.container("", *section.children)
            target = nodes.target(ids=solution["ids"])
            solution.parent.replace(solution, [target, latex(r"\booksolution"), *body])

    def open_proofs(self):
        for proof in list(self.document.findall(proof_node)):
            body = proof[0].children
            opening = body[0][0] if body[0].children else None
            if isinstance(opening, nodes.Text) and opening.startswith("Proof."):
                body[0][:1] = [nodes.emphasis("", "Proof."), nodes.Text(opening[6:])]
            if isinstance(body[-1], nodes.paragraph):
                body[-1] += latex(r"\bookproved")
            proof.parent.replace(proof, list(body))


def fit(table):
    """Choose the type size and the columns' widths, wrapping the widest columns first."""
    rows = list(table.findall(nodes.row))
    columns = list(zip(*(row.children for row in rows), strict=True))
    right = ["text-right" in column[0]["classes"] for column in columns]
    most = [max(sum(words(cell)) for cell in column) for column in columns]
    least = [
        max(*words(head), *((sum if numeric else max)(words(cell)) for cell in body), 1)
        for (head, *body), numeric in zip(columns, right, strict=True)
    ]

    def widths(limit):
        return [max(low, min(high, limit)) for low, high in zip(least, most, strict=True)]

    def fits(limit, size):
        return sum(widths(limit)) + GUTTER * len(columns) <= LINE[size]

    size = next((size for size in LINE if fits(12, size)), r"\scriptsize")
    limit = next((limit for limit in range(LINE[size], 0, -1) if fits(limit, size)), 0)
    spec = ""
    for width, high, numeric in zip(widths(limit), most, right, strict=True):
        natural, wrapped = "rZ" if numeric else "lA"  # A and Z are in print_edition.sty
        spec += natural if width >= high else f"{wrapped}{{{width / 2:.1f}em}}"
    block = [latex(rf"\def\booktablesize{{{size}}}"), addnodes.tabular_col_spec(spec=spec), table]
    most_rows = MOST_ROWS_UNBROKEN if "{" in spec else MOST_LINES_UNBROKEN
    if len(rows) > most_rows or (len(rows) > 12 and not any(right)):
        table["classes"].append("longtable")
        if not table.next_node(nodes.title):  # a long table takes a number even with no caption
            block.append(latex(r"\addtocounter{table}{-1}"))
    else:
        block = [latex(r"\begin{booktable}"), *block, latex(r"\end{booktable}")]
    at = table.parent.index(table)
    table.parent[at : at + 1] = block


def words(cell):
    """The estimated widths of the pieces between which a cell's text may break."""
    pieces = [0.0]
    for text in cell.findall(nodes.Text):
        if isinstance(text.parent, nodes.math):
            symbols = re.sub(r"\\(?:math|text|operatorname|left|right|bar|hat)\w*", "", text)
            pieces[-1] += 1.2 * len(re.sub(r"[{}_^ ]", "", re.sub(r"\\[a-zA-Z]+", "x", symbols)))
        elif isinstance(text.parent, nodes.literal):
            first, *rest = (1.05 * len(word) for word in text.split(" "))
            pieces[-1:] = [pieces[-1] + first, *(1 + width for width in rest)]
        else:
            first, *rest = (sum(map(letter_width, word)) for word in text.split(" "))
            pieces[-1:] = [pieces[-1] + first, *(0.5 + width for width in rest)]
    return pieces


def letter_width(letter):
    return 1.6 if letter.isupper() or letter in "mw%—" else 0.65 if letter in "fijlrt.,()" else 1


def add_fonts(app, config):
    """Code is set in the font that comes with Matplotlib, which has most signs and alphabets."""
    fonts = Path(mpl.get_data_path(), "fonts", "ttf").glob("DejaVuSansMono*.ttf")
    config.latex_additional_files = [*config.latex_additional_files, *map(str, fonts)]


def setup(app):
    app.connect("config-inited", add_fonts)
    app.add_post_transform(PrintEdition)
