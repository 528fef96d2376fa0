"""What the page shows at a stop: the stack, the variables and the watches."""

import base64
import types
from typing import Any

from ..frames import Message
from ..scope import Scope
from ..snapshot import Snapshotter
from ..snapshot.reprs import Reprs
from .numbering import Numbering

MAX_FRAMES = 100
MAX_VARIABLES = 60
MAX_REPRS_IN_A_VALUE = 30
MAX_REPRS = 150

_reprs = Reprs()

_DEFINITIONS = (type, types.FunctionType, types.ModuleType, types.BuiltinFunctionType)
_PDB_NAMES = ("__return__", "__exception__")


def inspect_stop(
    stack: list[tuple[types.FrameType, int]],
    selected: int,
    variables: dict[str, Any],
    watches: list[str],
    scope: Scope,
    numbering: Numbering,
) -> Message:
    frame = stack[selected][0]
    first = max(0, min(selected, len(stack) - MAX_FRAMES))
    snapshotter = Snapshotter(lists_reprs=True)
    # For each object to spell: its place in its value, its number, itself, and where the text goes.
    unspelled: list[tuple[int, int, object, dict[int, str]]] = []

    def take(name: str, value: object) -> Message:
        snapshot = snapshotter.take(value)
        texts: dict[int, str] = {}
        for place, (number, each) in enumerate(snapshotter.with_repr[:MAX_REPRS_IN_A_VALUE]):
            unspelled.append((place, number, each, texts))
        return {"name": name, "value": base64.b64encode(snapshot).decode(), "reprs": texts}

    def listed(namespace: dict[str, Any], is_module: bool) -> list[Message]:
        names = [
            (name, value)
            for name, value in list(namespace.items())
            if _is_worth_showing(name, value, is_module)
        ]
        return [take(name, value) for name, value in names[:MAX_VARIABLES]]

    def watched(expression: str) -> Message:
        try:
            # One namespace, so that a comprehension in the expression sees the locals too.
            value = eval(expression, {**frame.f_globals, **variables})
        except BaseException as error:
            return {**take(expression, error), "failed": True}
        return take(expression, value)

    at_top_level = variables is frame.f_globals
    stop = {
        "test": numbering.test,
        "stack": [
            {
                "file": scope.shorten(entry.f_code.co_filename),
                "line": line or 0,
                "function": entry.f_code.co_name,
                **numbering.describe(entry),
            }
            for entry, line in stack[first : first + MAX_FRAMES]
        ],
        "selected": selected - first,
        "locals": listed(variables, at_top_level),
        "globals": [] if at_top_level else listed(frame.f_globals, True),
        "watches": [watched(expression) for expression in watches],
    }
    unspelled = sorted(unspelled, key=lambda entry: entry[0])[:MAX_REPRS]
    spelled = _reprs.of([each for _, _, each, _ in unspelled])
    for (_, number, _, texts), text in zip(unspelled, spelled, strict=True):
        if text:
            texts[number] = text
    return stop


def _is_worth_showing(name: object, value: object, is_module: bool) -> bool:
    if type(name) is not str or not name.isidentifier():
        return False
    if name.startswith("__") and name not in _PDB_NAMES:
        return False
    return not (is_module and issubclass(type(value), _DEFINITIONS))
