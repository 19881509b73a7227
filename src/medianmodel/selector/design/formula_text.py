"""Read a formula such as `y ~ a * b + log(c) + C(d)`, and refuse one that would mean another thing.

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

GROUP = re.compile(r"\bC\(\s*(?:`([^`]+)`|([\w.]+))\s*[,)]")
TICKED_NAME = re.compile(r"`([^`]*)`")
QUOTED_NAME = re.compile(r"""\bQ\(['"](.+?)['"]\)""")
IN_QUOTES = re.compile(r"""(`[^`]*`|'[^']*'|"[^"]*")""")
COUNTED = "_counted"  # the function that turns truth values into 0 and 1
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
    r"\(1 *\|": "mixed models are not supported",
    r"\^|\*\* *-": "write a power as I(a**b)",
}


def sides_of(request: Request, formula: Any) -> tuple[Any, Any]:
    """The terms on the left and on the right."""
    if not isinstance(formula, str) or formula.strip().find("~") < 1:
        raise InputError(f"formula must be text such as 'y ~ a + b', not {quoted(formula)}")
    frame = request.frame
    names = frame.columns.tolist()
    formula = respelled(formula, names)
    numbers = frame.infer_objects().select_dtypes("number").columns
    _refuse_arithmetic(formula, names, groups=request.groups | set(names).difference(numbers))
    _refuse_column_named_one(formula, request.offered)
    return _parse(formula, request.offered)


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


def _parse(formula: str, offered: list[str]) -> tuple[Any, Any]:
    """The two sides of a formula, in which a dot stands for the rest of `offered`."""
    from formulaic import Formula

    with explained(formula):
        sides: Any = Formula(formula, _context={"__formulaic_variables_available__": offered})
        if len(sides.lhs) != 1 or isinstance(sides.rhs, tuple):
            raise InputError("the formula must have one response and one ~, as in 'y ~ a + b'")
        if "1" not in sides.rhs:
            raise InputError("every model has an intercept: take '- 1' or '0 +' out of the formula")
    return sides.lhs, sides.rhs


@contextmanager
def explained(formula: object) -> Iterator[None]:
    """A formula runs the user's own expressions, so any error in it is an error of input."""
    try:
        with np.errstate(all="ignore"):
            yield
    except InputError:
        raise
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        hints = [hint for habit, hint in HINTS.items() if re.search(habit, str(formula))]
        raise InputError("; ".join([f"the formula cannot be used: {cause}", *hints])) from error


def _refuse_arithmetic(formula: str, names: list[str], groups: Collection[str]) -> None:
    """Refuse an operator that drops a term, or that was surely meant as arithmetic.

    Between terms, `+ - * / : **` build lists of terms. So formulaic, like R, reads `x**2` as `x`
    and `a - b` as `a`, and says nothing.
    """
    from formulaic.parser import DefaultFormulaParser

    context = {"__formulaic_variables_available__": names, "__formulaic_variables_used_lhs__": []}
    with explained(formula):
        for node in _operations(DefaultFormulaParser().get_ast(formula)):
            symbol = node.operator.symbol
            if symbol == "|":
                raise InputError("a formula cannot have a '|': mixed models are not supported")
            if symbol in ("~", "+", "."):
                continue
            operands = [list(operand.to_terms(context=context)) for operand in node.args]
            if symbol == "-":
                _refuse_idle_minus(operands, names)
            elif _is_arithmetic(symbol, operands[0], operands[1], groups):
                raise InputError(_use_identity(symbol.replace("^", "**"), *operands))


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
            lookups = [factor for factor in term.factors if factor.eval_method.value == "lookup"]
            require_known("formula", [factor.expr for factor in lookups], names)
            raise InputError(
                f"a minus in a formula removes a term, and {quoted(term)} is not among those "
                "before it: write a difference as I(a - b)"
            )


def _is_arithmetic(symbol: str, left: list[Any], right: list[Any], groups: Collection[str]) -> bool:
    if any(map(_is_number, left)):
        return True
    if symbol in ("**", "^"):
        return len(left) == 1
    if symbol == "/":
        # Only a group can have terms nested in it.
        factors = [name for term in left for name in factor_names(term)]
        if not any(name in groups or GROUP.match(name) for name in factors):
            return True
    return any(map(_is_number, right)) or (len(left) == 1 and left == right)


def _is_number(term: Any) -> bool:
    return any(factor.eval_method.value == "literal" for factor in term.factors)


def _use_identity(symbol: str, left: list[Any], right: list[Any]) -> str:
    example = f"I({_as_code(left)}{symbol.replace(':', '*')}{_as_code(right)})"
    return f"between the terms of a formula, {symbol} does no arithmetic: write {quoted(example)}"


def _as_code(terms: list[Any]) -> str:
    code = " + ".join("*".join(map(_factor_as_code, term.factors)) for term in terms)
    return code if len(terms) == 1 else f"({code})"


def _factor_as_code(factor: Any) -> str:
    is_odd_name = factor.eval_method.value == "lookup" and not factor.expr.isidentifier()
    return f"`{factor.expr}`" if is_odd_name else str(factor.expr)


def _refuse_column_named_one(formula: str, offered: list[str]) -> None:
    """formulaic takes a column named 1 for the intercept."""
    from formulaic.parser import DefaultFormulaParser

    if "1" in offered:
        tokens = {str(token) for token in DefaultFormulaParser().get_tokens(formula)}
        if "`1`" in formula or "." in tokens:
            raise InputError(
                "a formula cannot tell the column '1' from the intercept: rename it, or drop it"
            )


def variables(side: Any, names: list[str]) -> list[str]:
    """The columns that one side of a formula uses, in the table's order."""
    used: set[str] = set()
    for factor in {factor for term in side for factor in term.factors}:
        if factor.eval_method.value == "lookup":
            used.add(factor.expr)
        elif is_computed(factor):
            used |= _variables_in_code(factor.expr, names)
    if truth := sorted(used.intersection(["TRUE", "FALSE"]).difference(names)):
        raise InputError(f"in a formula, write {truth[0].title()} for {quoted(truth[0])}")
    require_known("formula", used, names)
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


def with_counted_operands(code: str) -> str:
    """A term's code, with `COUNTED` applied to each side of its arithmetic.

    >>> with_counted_operands("I((`a b` > 0) + flag)")
    'I(_counted(`a b` > 0) + _counted(flag))'
    """
    pieces = IN_QUOTES.split(code)
    # A name in backticks is not Python, so another stands in for it meanwhile.
    ticked = {f"_ticked{j}_": piece for j, piece in enumerate(pieces) if piece.startswith("`")}
    stand_ins = {piece: name for name, piece in ticked.items()}
    tree = ast.parse("".join(stand_ins.get(piece, piece) for piece in pieces), mode="eval")

    def counted(operand: ast.expr) -> ast.expr:
        return ast.Call(ast.Name(COUNTED), [operand], [])

    for node in list(ast.walk(tree)):
        if isinstance(node, ast.BinOp) and not isinstance(node.op, LOGICAL):
            node.left = counted(node.left)
            node.right = counted(node.right)
        elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.UAdd | ast.USub):
            node.operand = counted(node.operand)
    return re.sub(r"_ticked\d+_", lambda name: ticked.get(name[0], name[0]), ast.unparse(tree))


def is_computed(factor: Any) -> bool:
    """Whether a factor is Python code, and not a column's name or a number."""
    return bool(factor.eval_method.value == "python")


def wrapped(side: Any) -> set[str]:
    """The columns that the formula declares to be groups, by C(...)."""
    return {ticked or bare for term in side for ticked, bare in GROUP.findall(str(term))}


def factor_names(term: Any) -> tuple[str, ...]:
    """('a', 'log(b)') for the term a:log(b)."""
    return tuple(factor.expr for factor in term.factors)


def term_name(term: Any) -> str:
    """A term as its factors between colons."""
    return ":".join(factor_names(term))


def term_key(name: str) -> tuple[str, ...]:
    """What the spellings of one term share, such as `b:I(a^2)` and `I(a ** 2):b`."""
    text = respelled(name).replace("`", "").replace('"', "'")
    return tuple(sorted(re.sub(r"\s*([^\w\s])\s*", r"\1", text).split(":")))
