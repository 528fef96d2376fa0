"""The value of an expression such as `self.rows[i + 1].name`, read from what is stored."""

import ast
import sys
from collections import deque
from contextlib import suppress
from types import FrameType, FunctionType
from typing import Any

from ..code_lines import UNCOMPILABLE, compile_quietly
from ..debugger.evaluation import mangled
from ..snapshot.classes import MISSING, SCALARS, inherited, stored_attribute
from ..snapshot.readers import shape_of

_NEEDS_CODE = "would have to run code, so it is not read here."


class UnreadableError(Exception):
    """Its text follows the expression in a sentence."""


def value_of(expression: str, frame: FrameType) -> Any:
    scopes = [frame.f_locals, frame.f_globals]
    try:
        source = mangled(expression.strip(), frame.f_globals, scopes[0])
        return _value_of(compile_quietly(source, "eval", ast.PyCF_ONLY_AST).body, scopes)
    except UNCOMPILABLE:
        raise UnreadableError("is not a Python expression.") from None


def _value_of(node: Any, scopes: list[Any]) -> Any:
    if type(node).__name__ == "Index":  # Before 3.9, a subscript is wrapped in one.
        node = node.value
    if isinstance(node, ast.Name):
        for scope in scopes:
            if node.id in scope:
                return scope[node.id]
        raise UnreadableError("has no value here.")
    if isinstance(node, ast.Attribute):
        return _attribute(_value_of(node.value, scopes), node.attr)
    if isinstance(node, ast.Subscript):
        return _item(_value_of(node.value, scopes), _value_of(node.slice, scopes))
    if isinstance(node, ast.Tuple):
        return tuple(_value_of(each, scopes) for each in node.elts)
    if isinstance(node, ast.BinOp) and isinstance(node.op, (ast.Add, ast.Sub)):
        left, right = _value_of(node.left, scopes), _value_of(node.right, scopes)
        if type(left) is int and type(right) is int:
            return left + right if isinstance(node.op, ast.Add) else left - right
    try:
        return ast.literal_eval(node)
    except (TypeError, ValueError):
        raise UnreadableError(_NEEDS_CODE) from None


def _attribute(holder: Any, name: str) -> Any:
    value = stored_attribute(holder, name)
    is_of_class = value is inherited(type(holder), name) and type(value) is not FunctionType
    if value is not MISSING and not (is_of_class and _is_descriptor(value)):
        return value
    fields = shape_of(holder).content  # A named tuple's fields are descriptors.
    if type(fields) is dict and name in fields:
        return fields[name]
    is_missing = value is MISSING and inherited(type(holder), "__getattr__") is MISSING
    raise UnreadableError("has no value here." if is_missing else _NEEDS_CODE)


def _is_descriptor(value: Any) -> bool:
    return inherited(type(value), "__get__") is not MISSING


def _item(holder: Any, key: Any) -> Any:
    if not all(id(type(each)) in SCALARS for each in (key if type(key) is tuple else [key])):
        raise UnreadableError(_NEEDS_CODE)
    getter = inherited(type(holder), "__getitem__")
    ndarray = getattr(sys.modules.get("numpy"), "ndarray", list)
    for base in (dict, list, tuple, str, bytes, deque, ndarray):
        if getter is base.__getitem__:
            # A defaultdict would add the key.
            with suppress(LookupError, TypeError, ValueError):
                if base is not dict or dict.__contains__(holder, key):
                    return getter(holder, key)
            raise UnreadableError("has no value here.")
    raise UnreadableError(_NEEDS_CODE)
