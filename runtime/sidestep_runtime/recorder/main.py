"""Runs the program under the recorder."""

from typing import Any

from .. import other_debuggers, testing
from ..channel import Channel
from ..frames import Message
from ..program import Program
from ..scope import Scope
from ..subprocesses import invitation
from ..testing.observer import relay
from ..versions.process import on_fork
from . import history, probes, searches
from .calls_run import CallsRun
from .listener import Listener
from .recorder import Recorder
from .run import Run
from .subprocess_run import SubprocessRun
from .whole_run import WholeRun


def _look(run: Run) -> Recorder:
    from .looks import Look  # Here, because other runs need none of what it imports.

    return Look(run)


_PROBES: dict[str, Any] = {
    "look": _look,
    "lines": probes.Lines,
    "heads": probes.CallSummaries,
    "condition": probes.Condition,
    "statement": probes.Statement,
    "reprs": probes.Probe,
    "coverage": searches.Coverage,
    "scan": searches.Scan,
    "sighting": history.FirstReference,
    "watch": history.ChangeWatch,
}


def prepare(channel: Channel, scope: Scope, request: Message) -> CallsRun | WholeRun:
    if "stream" in request:
        return CallsRun(channel, scope, request)
    run = WholeRun(channel, scope, request)
    if "next" in request:
        run.successor = CallsRun(channel, scope, request["next"])
    if "requests" in request:
        from ..web.playback import play_back  # Here, because it is slow to import.

        play_back(request["requests"], request["extent"]["test"], run.is_idle)
    return run


def _listener_for(run: Run) -> Listener[Any]:
    make = _PROBES[run.request["probe"]["kind"]] if run.is_second_run else Recorder
    return make(run)


def main(channel: Channel, program: Program, request: Message) -> None:
    scope = Scope(program.root, program.include)
    run = prepare(channel, scope, request)
    testing.observe(program, run)
    _install(channel, scope)
    try:
        program.run(lambda: run.start_with(_listener_for), run.crashed)
    finally:
        run.end()


def follow(channel: Channel, details: Message, request: Message) -> None:
    """In a Python that the program has started."""
    scope = Scope(details["root"], details["include"])
    _install(channel, scope)
    _record_subprocess(channel, scope, request)


def _install(channel: Channel, scope: Scope) -> None:
    other_debuggers.redirect()
    other_debuggers.switch_off_coverage()

    def after_fork() -> None:
        if isinstance(relay.observer, Run):
            relay.observer.stop()
        relay.observer = testing.Observer()
        channel.leave()
        request = invitation.details and channel.join(invitation.details)
        if request:
            _record_subprocess(channel, scope, request)

    on_fork(after_fork)


def _record_subprocess(channel: Channel, scope: Scope, request: Message) -> None:
    run = relay.observer = SubprocessRun(channel, scope, request)
    run.start_with(Recorder)
