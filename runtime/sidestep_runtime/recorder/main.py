"""Runs the program under the recorder."""

from typing import Any

from .. import testing
from ..channel import Channel
from ..evaluate import ignore_breakpoints
from ..frames import Message
from ..program import Program
from ..scope import Scope
from . import history, probes, searches
from .calls_run import CallsRun
from .listener import Listener
from .recorder import Recorder
from .run import Run
from .whole_run import WholeRun

_PROBES: dict[str, Any] = {
    "lines": probes.Lines,
    "heads": probes.Heads,
    "condition": probes.Condition,
    "statement": probes.Statement,
    "reprs": probes.Probe,
    "coverage": searches.Coverage,
    "scan": searches.Scan,
    "sighting": history.Sighting,
    "watch": history.Watch,
}


def prepare(channel: Channel, scope: Scope, request: Message) -> CallsRun | WholeRun:
    if "stream" in request:
        return CallsRun(channel, scope, request)
    run = WholeRun(channel, scope, request)
    if "next" in request:
        run.successor = CallsRun(channel, scope, request["next"])
    return run


def _listener_for(run: Run) -> Listener[Any]:
    make = _PROBES[run.request["probe"]["kind"]] if run.is_second else Recorder
    return make(run)


def main(channel: Channel, program: Program, request: Message) -> None:
    run = prepare(channel, Scope(program.root, program.include), request)
    testing.observe(program, run)
    ignore_breakpoints()
    try:
        program.run(lambda: run.start_with(_listener_for), run.crashed)
    finally:
        run.end()
