"""Finds a function in the project's source, whether or not it has been imported."""

import ast
import linecache
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from ..code_lines import compile_quietly
from ..versions import without_suffix

_NOT_SOURCE = {"__pycache__", "node_modules", "venv"}
_MAGIC = re.compile(r"^([ \t]*)[%!][%a-z].*", re.MULTILINE)


class Definition(NamedTuple):
    filename: str
    # The line of its first decorator, as in its code object.
    line: int
    qualified_name: str


def definitions_of(name: str, root: str, only_file: str | None = None) -> list[Definition]:
    """`name` may start with as much of its module and class as tells it from others."""
    found = []
    for filename in [only_file] if only_file else _sources(root):
        module = without_suffix(without_suffix(os.path.relpath(filename, root), ".py"), "/__init__")
        prefix = "." + module.replace("/", ".")
        with suppress(OSError, SyntaxError, ValueError, RecursionError):
            source = _source_of(filename)
            if f"def {name.rpartition('.')[2]}".encode() in source:
                # Of several definitions with one name, as with `@overload`, the last counts.
                lines = dict(_functions(compile_quietly(source, "exec", ast.PyCF_ONLY_AST), ""))
                found += [
                    Definition(filename, line, inner[1:])
                    for inner, line in lines.items()
                    if (prefix + inner).endswith("." + name)
                ]
    return found


def _sources(root: str) -> Iterator[str]:
    for folder, inner, names in os.walk(root):
        inner[:] = sorted(each for each in inner if each[0] != "." and each not in _NOT_SOURCE)
        yield from (os.path.join(folder, name) for name in sorted(names) if name.endswith(".py"))
    yield from (name for name in list(linecache.cache) if name.endswith(".ipynb"))


def _source_of(filename: str) -> bytes:
    if filename.endswith(".ipynb"):  # The one that runs is in the cache, as a script.
        return _MAGIC.sub(r"\1pass", "".join(linecache.getlines(filename))).encode()
    with open(filename, "rb") as file:
        return file.read()


def _functions(node: ast.AST, outer: str) -> Iterator[tuple[str, int]]:
    for child in ast.iter_child_nodes(node):
        name = outer
        if isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            name = f"{outer}.{child.name}"
            is_accessor = any(
                getattr(each, "attr", "") in ("setter", "deleter") for each in child.decorator_list
            )
            if not isinstance(child, ast.ClassDef) and not is_accessor:
                yield name, min(each.lineno for each in (child, *child.decorator_list))
        if not isinstance(child, ast.expr):
            yield from _functions(child, name)
