"""Which of a frame's variables a person is shown."""

import types
from typing import Any

from ..snapshot.classes import is_dunder

MAX_VARIABLES = 60

_DEFINITIONS = (type, types.FunctionType, types.ModuleType, types.BuiltinFunctionType)
_PDB_NAMES = ("__return__", "__exception__")


def shown_variables(namespace: Any, is_module: bool) -> list[tuple[str, Any]]:
    variables = list(namespace.items())
    shown = [each for each in variables if _is_worth_showing(each[0], each[1], is_module)]
    return shown[:MAX_VARIABLES]


def _is_worth_showing(name: object, value: object, is_module: bool) -> bool:
    if type(name) is not str or not name.isidentifier():
        return False
    if name.startswith(("__pdb_", "_pdbcmd")) or (is_dunder(name) and name not in _PDB_NAMES):
        return False
    return not (is_module and issubclass(type(value), _DEFINITIONS))
