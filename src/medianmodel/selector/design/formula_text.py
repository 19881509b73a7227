"""Parses a Wilkinson formula such as `y ~ a * b + log(c)`, and refuses one that would mislead.

formulaic does the parsing. It is slow to import, so it is imported only when a formula is given.
"""

import ast
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from medianmodel.checks import InputError
from medianmodel.phrases import quoted, require_known
from medianmodel.selector.design.checking import Request

GROUP = re.compile(r"\bC\(\s*`?((?<=`)[^`]+|[\w.]+)`?\s*[,)]")
TICKED_NAME = re.compile(r"`([^`]*)`")
QUOTED_NAME = re.compile(r"""\bQ\(['"](.+?)['"]\)""")
IN_QUOTES = re.compile(r"""(`[^`]*`|'[^']*'|"[^"]*")""")
# A call that turns truth values into 0 and 1. Both of its ends can be found again in a name.
COUNT_START = "_counted("
COUNT_END = ", _end=None)"
# formulaic's documented key for the columns that a dot stands for.
DOT = "__formulaic_variables_available__"
# A name, a call or an expression in brackets, and the ways to write a whole power of it.
BASE = r"(?P<base>`[^`]+`|\w+|[\w.]*\((?:[^()]|\([^()]*\))*\))"
DEGREE = r"(?P<degree>[2-9]|[1-9]\d)(?:\.0)?"
POWERS = [
    rf"I\({BASE}(?: \*\* {DEGREE}|(?: \* (?P=base))+)\)",
    rf"{BASE} \*\* {DEGREE}",
    rf"np\.power\({BASE}, {DEGREE}\)",
]
LOGICAL = (ast.BitAnd, ast.BitOr, ast.BitXor)
R_SPELLINGS = {
    r"(?<![\w.])(as\.)?factor\(": "C(",
    r"(?<![\w.])ifelse\(": "np.where(",
    r"\^(?=[\s(-]*\.?\d)": "**",
}
# What to type in place of a function or an operator of R's that a term cannot use.
HINTS = {
    r"\boffset\(": "subtract an offset from the response, as in I(y - x) ~ a",
    r"\bns\(": "a natural spline is cr(x, df=3, constraints='center')",
    r"\brelevel\(": "choose a baseline with C(g, Treatment('level'))",
    r"\blog\([^()]*,": "log takes no base: use log2 or log10",
    r"""\bwhere\([^()]*['"]""": "put text that a term computes inside C(...)",
    "dtype category": "arithmetic needs numbers, and a column here holds categories or codes",
    r"\(1 *\|": "mixed models are not supported",
    r"\^|\*\* *-": "write a power as I(a**b)",
}


def sides_of(request: Request, formula: Any) -> tuple[Any, Any]:
    """The terms on the left and on the right. A dot stands for the other offered columns."""
    from formulaic import Formula

    if not isinstance(formula, str) or formula.strip().find("~") < 1:
        raise InputError(f"formula must be text such as 'y ~ a + b', not {quoted(formula)}")
    frame = request.frame
    names = frame.columns.tolist()
    formula = respelled(formula, names)
    numbers = frame.infer_objects().select_dtypes("number").columns
    _refuse_arithmetic(formula, names, groups=request.groups | set(names).difference(numbers))
    # formulaic would take this column for the intercept.
    if "1" in request.offered and re.search(r"`1`|(?<![\w.)`])\.(?![\w.])", formula):
        raise InputError(
            "a formula cannot tell the column '1' from the intercept: rename it, or drop it"
        )
    with explained(formula):
        sides: Any = Formula.from_spec(formula, context={DOT: request.offered})
        if len(sides.lhs) != 1 or isinstance(sides.rhs, tuple):
            raise InputError("the formula must have one response and one ~, as in 'y ~ a + b'")
        if "1" not in sides.rhs:
            raise InputError("every model has an intercept: take '- 1' or '0 +' out of the formula")
    return sides.lhs, sides.rhs


def respelled(text: str, names: Collection[str] = ()) -> str:
    """R's spellings as formulaic's. Text in quotes stays as it is."""
    pieces = IN_QUOTES.split(text)

    def ticked(word: re.Match[str]) -> str:
        return f"`{word[0]}`" if word[0] in names else word[0]

    for j in range(0, len(pieces), 2):
        for spelling, ours in R_SPELLINGS.items():
            pieces[j] = re.sub(spelling, ours, pieces[j])
        # Python would read Sepal.Length as an attribute.
        pieces[j] = re.sub(r"(?<![\w.])[^\W\d]\w*(\.\w+)+(?![\w.(])", ticked, pieces[j])
    return "".join(pieces)


@contextmanager
def explained(formula: object) -> Iterator[None]:
    """A formula runs the user's own expressions, so any error in it is an error of input."""
    try:
        with np.errstate(all="ignore"):
            yield
    except InputError:
        raise
    except Exception as error:
        cause = as_typed(error).strip().partition("\n")[0]
        hints = [
            hint for habit, hint in HINTS.items() if re.search(habit, as_typed(formula) + cause)
        ]
        raise InputError("; ".join([f"the formula cannot be used: {cause}", *hints])) from error


def _refuse_arithmetic(formula: str, names: list[str], groups: Collection[str]) -> None:
    """Refuse an operator that drops a term, or that was surely meant as arithmetic.

    Between terms, `+ - * / : **` build lists of terms. So formulaic, like R, reads `x**2` as `x`
    and `a - b` as `a`, and says nothing.
    """
    from formulaic.parser import DefaultFormulaParser

    parser = DefaultFormulaParser()
    context = {DOT: names}
    with explained(formula):
        # Reading a formula prepares the context. With no response, the dot is every column.
        parser.get_tokens_from_formula("1", context=context)
        for node in _operations(parser.get_ast(formula)):
            symbol = node.operator.symbol
            if symbol == "|":
                raise InputError("a formula cannot have a '|': mixed models are not supported")
            if symbol in ("~", "+", "."):
                continue
            operands = [list(operand.to_terms(context=context)) for operand in node.args]
            if symbol == "-":
                _refuse_idle_minus(operands, names)
            elif _is_arithmetic(symbol, groups, *operands):
                meant = symbol.replace("^", "**").replace(":", "*").join(map(_as_code, operands))
                raise InputError(
                    f"between the terms of a formula, {symbol} does no arithmetic: write "
                    f"{quoted(f'I({meant})')}"
                )


def _operations(tree: Any) -> Iterator[Any]:
    """Each operation, the inner ones first. A loop, since a long formula is a deep tree."""
    nodes = [tree]
    for node in nodes:
        nodes.extend(getattr(node, "args", ()))
    return (node for node in reversed(nodes) if hasattr(node, "operator"))


def _refuse_idle_minus(operands: list[list[Any]], names: list[str]) -> None:
    before = set(operands[0]) if len(operands) == 2 else set()
    for term in operands[-1]:
        if term not in before:
            variables([term], names)  # which suggests a name for a misspelt one
            raise InputError(
                f"a minus in a formula removes a term, and {quoted(term)} is not among those "
                "before it: write a difference as I(a - b)"
            )


def _is_arithmetic(symbol: str, groups: Collection[str], left: list[Any], right: list[Any]) -> bool:
    """Whether an operator between these terms would not do what it seems to."""
    if _has_number(left):
        return True
    if symbol in ("**", "^"):
        return len(left) == 1
    if symbol == "/":
        # Only a group can have terms nested in it.
        factors = [name for term in left for name in factor_names(term)]
        if not any(name in groups or GROUP.match(name) for name in factors):
            return True
    return _has_number(right) or (len(left) == 1 and left == right)


def _has_number(terms: list[Any]) -> bool:
    return any(factor.eval_method.value == "literal" for term in terms for factor in term.factors)


def _as_code(terms: list[Any]) -> str:
    """Terms as the arithmetic that they look like."""

    def spelled(factor: Any) -> str:
        is_odd_name = is_column(factor) and not factor.expr.isidentifier()
        return f"`{factor.expr}`" if is_odd_name else str(factor.expr)

    code = " + ".join("*".join(map(spelled, term.factors)) for term in terms)
    return code if len(terms) == 1 else f"({code})"


def variables(terms: Any, names: list[str]) -> list[str]:
    """The columns that these terms use, in the table's order. Refuses an unknown one."""
    used: set[str] = set()
    for factor in {factor for term in terms for factor in term.factors}:
        if is_column(factor):
            used.add(factor.expr)
        elif is_computed(factor):
            used |= _variables_in_code(factor.expr, names)
    if unknown := used.difference(names):
        for truth in unknown & {"TRUE", "FALSE"}:
            raise InputError(f"in a formula, write {truth.title()} for {truth!r}")
        require_known("formula", unknown, names)
    return [name for name in names if name in used]


def _variables_in_code(code: str, names: list[str]) -> set[str]:
    from formulaic.transforms import TRANSFORMS

    with explained(code):
        nodes = list(ast.walk(ast.parse(TICKED_NAME.sub("()", code), mode="eval")))
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    bare = {node.id for node in nodes if isinstance(node, ast.Name) and node not in called}
    not_columns = {*TRANSFORMS, "int", "float", "bool", "str"}.difference(names)
    return {*(bare - not_columns), *TICKED_NAME.findall(code), *QUOTED_NAME.findall(code)}


def has_text(side: Any) -> bool:
    """Whether a side has text in quotes, as `I(y == 'Yes')` has, that is not a column's name."""
    code = " ".join(term_name(term) for term in side if any(map(is_computed, term.factors)))
    return bool(IN_QUOTES.search(TICKED_NAME.sub("", QUOTED_NAME.sub("", code))))


def counting_truth_values(side: Any) -> Any:
    """One side of a formula, with arithmetic that takes truth values as 0 and 1, as R's does."""
    from formulaic import Formula
    from formulaic.parser.types import Factor, Term

    def rewritten(factor: Any) -> Any:
        if not is_computed(factor):
            return factor
        return Factor(_with_counted_operands(factor.expr), eval_method="python")

    return Formula([Term(map(rewritten, term.factors)) for term in side])


def _with_counted_operands(code: str) -> str:
    """A factor's code, with each operand of its arithmetic inside a call that counts it.

    >>> _with_counted_operands("I(-(`a b` > 0))")
    'I(-(_counted(`a b` > 0, _end=None)))'
    """
    text = code.encode()  # in which `ast` measures places
    # A name in backticks is not Python, so another of the same length stands in for it.
    python = re.sub(rb"""('[^']*'|"[^"]*")|`[^`]*`""", lambda m: m[1] or b"_" * len(m[0]), text)
    operands = []
    for node in ast.walk(ast.parse(python)):
        if isinstance(node, ast.BinOp) and not isinstance(node.op, LOGICAL):
            operands += [node.left, node.right]
        elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.UAdd | ast.USub):
            operands.append(node.operand)
    insertions = [(operand.col_offset, COUNT_START) for operand in operands]
    insertions += [(operand.end_col_offset or 0, COUNT_END) for operand in operands]
    for place, inserted in sorted(insertions, reverse=True):
        text = text[:place] + inserted.encode() + text[place:]
    return text.decode()


def as_typed(text: object) -> str:
    """A name or a message, without what `counting_truth_values` put in."""
    return str(text).replace(COUNT_START, "").replace(COUNT_END, "")


def as_product(factor: str) -> list[str]:
    """A whole power as its base repeated, and any other factor by itself.

    >>> as_product("I(log(x) ** 2)"), as_product("I(x * x * x)"), as_product("I(x ** 0.5)")
    (['log(x)', 'log(x)'], ['x', 'x', 'x'], ['I(x ** 0.5)'])
    """
    for spelling in POWERS:
        if match := re.fullmatch(spelling, factor):
            base = match["base"]
            degree = int(match["degree"] or 1 + factor.count(f" * {base}"))
            return [f"I{base}" if base.startswith("(") else base.strip("`")] * degree
    return [factor]


def is_column(factor: Any) -> bool:
    """Whether a factor is just a column's name."""
    return bool(factor.eval_method.value == "lookup")


def is_computed(factor: Any) -> bool:
    """Whether a factor is Python code, and not a column's name or a number."""
    return bool(factor.eval_method.value == "python")


def wrapped(side: Any) -> set[str]:
    """The columns that the formula declares to be groups, by C(...)."""
    return set(GROUP.findall(str(side)))


def factor_names(term: Any) -> tuple[str, ...]:
    """('a', 'log(b)') for the term a:log(b)."""
    return tuple(as_typed(factor.expr) for factor in term.factors)


def term_name(term: Any) -> str:
    """A term as its factors between colons."""
    return ":".join(factor_names(term))


def term_key(name: str) -> tuple[str, ...]:
    """What the spellings of one term share, such as `b:I(a^2)` and `I(a ** 2):b`."""
    text = respelled(name).replace("`", "").replace('"', "'")
    return tuple(sorted(re.sub(r"\s*([^\w\s])\s*", r"\1", text).split(":")))
