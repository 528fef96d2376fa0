"""Runs a Jupyter notebook from top to bottom, as one module."""

import ast
import linecache
import os
import sys
import traceback
from types import CodeType, ModuleType
from typing import Any

from ..figures import windows
from ..isolation import of_program
from ..versions.code import CO_COROUTINE
from ..versions.syntax import TOP_LEVEL_AWAIT
from .cells import read_cells, script_of
from .magics import parse_cell

_END_OF_CELL = "__end_of_cell__"


def compile_notebook(filename: str, path: str, main: ModuleType) -> CodeType:
    """Also sets the process up as a kernel would be. `path` is its name in messages."""
    try:
        cells = read_cells(filename)
    except (OSError, ValueError) as error:
        sys.exit(f"Cannot run {path}: {error}")
    lines = script_of(cells)
    for cache in (linecache.cache, of_program("linecache").cache):
        cache[filename] = (sum(map(len, lines)), None, lines, filename)
    sys.excepthook = _print_traceback
    os.chdir(os.path.dirname(filename))
    of_program("builtins").display = _display
    vars(main)[_END_OF_CELL] = _end_of_cell

    module = ast.parse("")
    try:
        is_end_due = False
        for cell in cells:
            body = parse_cell(cell, path) if cell.kind == "code" else []
            if body and is_end_due:
                module.body.append(_call_at(body[0]))
            if body:
                is_end_due = not _mark_end(body, "\n".join(cell.lines).rstrip().endswith(";"))
            module.body += body
        # In a kernel, any cell may start with one.
        module.body.sort(key=lambda each: getattr(each, "module", None) != "__future__")
        module = ast.fix_missing_locations(module)
        code: CodeType = compile(module, filename, "exec", TOP_LEVEL_AWAIT, dont_inherit=True)
        return code
    except SyntaxError as error:
        line = error.lineno or 1
        error.filename, error.text = filename, "".join(lines[line - 1 : line])
        raise error.with_traceback(None) from None


def run_notebook(code: CodeType, main: ModuleType) -> None:
    try:
        result = eval(code, vars(main))
        if code.co_flags & CO_COROUTINE:
            of_program("asyncio").run(result)
    finally:
        _end_of_cell()


def _mark_end(body: list[ast.stmt], is_quiet: bool) -> bool:
    """On the last statement's own line, so that it adds no step. False if that is a block."""
    last = body[-1]
    if isinstance(last, ast.Expr) and not is_quiet:
        body[-1] = _call_at(last, last.value)
    elif hasattr(last, "body") or hasattr(last, "cases"):
        return False
    else:
        body.append(_call_at(last))
    return True


def _call_at(place: ast.stmt, *args: ast.expr) -> ast.stmt:
    call = ast.Call(ast.Name(_END_OF_CELL, ast.Load()), list(args), [])
    return ast.copy_location(ast.Expr(call), place)


def _end_of_cell(value: Any = None) -> None:
    if value is not None:
        _display(value)
    windows.show_all(closes=True)


def _display(*values: Any, **_: Any) -> None:
    figure = getattr(sys.modules.get("matplotlib.figure"), "Figure", ())
    for value in values:
        if isinstance(value, figure):
            windows.show(value)
        else:
            print(repr(value))


def _print_traceback(kind: Any, error: BaseException, entries: Any) -> None:
    """Before 3.13, Python's own hook would quote lines of the file's JSON."""
    traceback.print_exception(kind, error, entries)
