"""How a student's cells run, in the grader and in the self-check alike. An IPython extension.

A statement that fails does not stop its cell, so an error costs only what depends on it. An import
that fails is no error until its name is used. Commands that set up the student's own computer,
such as `%pip` and `%matplotlib`, do nothing.
"""

import ast
from typing import Any, NoReturn

IGNORED_MAGICS = ["conda", "load_ext", "matplotlib", "pip", "reload_ext", "uv"]


def load_ipython_extension(shell: Any) -> None:
    """Make this shell run cells in that way."""
    for name in IGNORED_MAGICS:
        shell.register_magic_function(lambda line: None, magic_name=name)
    run = shell.system
    shell.system = lambda command: None if " install " in command else run(command)
    shell.push({"_Missing": Missing, "_show_error": shell.showtraceback}, interactive=False)
    shell.ast_transformers.append(_Forgiving())


class Missing:
    """Stands for what could not be imported, and raises the import's error when it is used."""

    def __init__(self, error: ImportError) -> None:
        self._error = error

    def __call__(self, *_: Any, **__: Any) -> NoReturn:
        raise self._error.with_traceback(None)

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):  # IPython asks any value how it is to be displayed
            raise AttributeError(name)
        self()


class _Forgiving(ast.NodeTransformer):
    def visit_Module(self, cell: ast.Module) -> ast.Module:
        self.generic_visit(cell)
        # The last statement stays bare, so that IPython shows its value.
        cell.body[:-1] = [
            statement
            if _is_future(statement)
            else _guarded(statement, "except Exception: _show_error()")
            for statement in cell.body[:-1]
        ]
        return cell

    def visit_Try(self, statement: ast.Try) -> ast.Try:
        return statement  # it may have its own answer to a failed import

    def visit_Import(self, statement: ast.Import) -> list[ast.stmt]:
        return [
            _lazily(ast.copy_location(ast.Import([alias]), statement)) for alias in statement.names
        ]

    def visit_ImportFrom(self, statement: ast.ImportFrom) -> ast.stmt:
        return statement if _is_future(statement) else _lazily(statement)


def _is_future(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.ImportFrom) and statement.module == "__future__"


def _lazily(statement: ast.Import | ast.ImportFrom) -> ast.stmt:
    if statement.names[0].name == "*":
        return statement
    names = " = ".join(alias.asname or alias.name.partition(".")[0] for alias in statement.names)
    return _guarded(statement, f"except ImportError as _error: {names} = _Missing(_error)")


def _guarded(statement: ast.stmt, handler: str) -> ast.stmt:
    (guard,) = ast.parse(f"try: pass\n{handler}").body
    assert isinstance(guard, ast.Try)
    for node in ast.walk(guard):
        ast.copy_location(node, statement)
    guard.body = [statement]
    return guard
