"""What the page shows at a stop: the stack, the variables and the watches."""

import base64
import types
from typing import Any

from ..frames import Message
from ..recorder.functions import parameters_of
from ..scope import Scope
from ..snapshot import Snapshotter
from ..snapshot.reprs import Reprs
from ..versions import pairwise
from ..versions.code import in_source_order
from ..views.names import shown_variables
from .evaluation import mangled, run
from .folding import shown_frames
from .numbering import Numbering

MAX_REPRS_IN_A_VALUE = 30
MAX_REPRS = 150

_reprs = Reprs()


def inspect_stop(
    stack: list[tuple[types.FrameType, int]],
    selected: int,
    watches: list[str],
    scope: Scope,
    numbering: Numbering,
) -> Message:
    frame = stack[selected][0]
    variables = frame.f_locals
    shown = shown_frames(stack, selected)
    snapshotter = Snapshotter(lists_reprs=True)
    # For each object that needs a repr: its index in its value, its number, itself, and the result.
    pending_reprs: list[tuple[int, int, object, dict[int, str]]] = []

    def take(name: str, value: object) -> Message:
        snapshot = snapshotter.take(value)
        texts: dict[int, str] = {}
        for place, (number, each) in enumerate(snapshotter.with_repr[:MAX_REPRS_IN_A_VALUE]):
            pending_reprs.append((place, number, each, texts))
        return {"name": name, "value": base64.b64encode(snapshot).decode(), "reprs": texts}

    def listed(namespace: dict[str, Any], is_module: bool) -> list[Message]:
        return [take(name, value) for name, value in shown_variables(namespace, is_module)]

    def watched(expression: str) -> Message:
        try:
            source = mangled(expression, frame.f_globals, variables)
            value = run(source, frame.f_globals, dict(variables))
        except BaseException as error:
            return {**take(expression, error), "failed": True}
        return take(expression, value)

    at_top_level = variables is frame.f_globals
    stop = {
        "test": numbering.test,
        "stack": [
            {
                "file": scope.shorten(stack[at][0].f_code.co_filename),
                "line": stack[at][1] or 0,
                "function": stack[at][0].f_code.co_name,
                **numbering.describe(stack[at][0]),
                **({"folded": at - before - 1} if at > before + 1 else {}),
            }
            for before, at in pairwise([-1, *shown])
        ],
        "selected": shown.index(selected),
        "parameters": parameters_of(frame.f_code),
        "locals": listed(in_source_order(variables, frame.f_code), at_top_level),
        "globals": [] if at_top_level else listed(frame.f_globals, True),
        "watches": [watched(expression) for expression in watches],
    }
    pending_reprs = sorted(pending_reprs, key=lambda entry: entry[0])[:MAX_REPRS]
    reprs = _reprs.of([each for _, _, each, _ in pending_reprs])
    for (_, number, _, texts), text in zip(pending_reprs, reprs):
        if text:
            texts[number] = text
    return stop
