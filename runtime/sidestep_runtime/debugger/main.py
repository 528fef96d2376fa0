"""Runs the program under pdb."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from .. import testing
from ..channel import Channel
from ..figures import windows
from ..frames import Message
from ..isolation import of_program
from ..program import Program
from ..scope import Scope
from ..subprocesses import invitation
from ..versions.process import on_fork
from ..web.listening import on_listen
from .coordinator import Coordinator
from .prompt import Prompt
from .prompt_lock import PromptLock
from .stops import ProgramStops
from .terminal_input import InputReporter

# It gives the program's `input` the editing keys that it has under a plain pdb.
with suppress(ImportError):
    import readline  # noqa: F401


def main(channel: Channel, program: Program, request: Message) -> None:
    invitation.update(terminal=os.ttyname(1))
    scope = Scope(program.root, program.include)
    coordinator = Coordinator(scope, os.dup(1), PromptLock(request["turns"]))
    coordinator.prompt_lock.begin_run()
    stops = _install(channel, coordinator, request)
    stops.on_runner_ready = channel.report_last_line
    channel.report_last_line()
    testing.observe(program, stops)

    def on_start() -> None:
        debugger = coordinator.start()
        if request["stopAtEntry"] and program.is_test_runner:
            stops.stops_at_first_test = True
            if program.runner == "unittest":  # Stop in setUpClass too, which runs before any test.
                debugger.awaited_test = ""
        elif request["stopAtEntry"]:
            debugger.stop_soon("entry")

    start: Callable[[], None] = on_start
    if "replay" in request:
        from .replay import prepare_replay  # It brings all of the recorder, which is slow to load.

        stops.replay, start = prepare_replay(channel, coordinator, request["replay"])
    program.run(start, stops.crashed)


def follow(channel: Channel, details: Message, request: Message) -> None:
    """In a Python that the program has started. Its stdout may be a pipe."""
    terminal = os.open(details["terminal"], os.O_RDWR | os.O_NOCTTY)
    scope = Scope(details["root"], details["include"])
    coordinator = Coordinator(scope, terminal, PromptLock(request["turns"]))
    coordinator.become_subprocess()
    stops = _install(channel, coordinator, request)
    report_crash = sys.excepthook

    def on_crash(kind: Any, error: BaseException, traceback: Any) -> None:
        report_crash(kind, error, traceback)
        if isinstance(error, Exception):
            stops.crashed(error)

    sys.excepthook = on_crash
    coordinator.start()


def _install(channel: Channel, coordinator: Coordinator, request: Message) -> ProgramStops:
    coordinator.install()
    # The prompt's listener is a thread that the program did not start.
    warnings = of_program("warnings")
    warnings.filterwarnings("ignore", r"This process .* is multi-threaded", DeprecationWarning)
    is_replay = "replay" in request
    terminal = coordinator.terminal.fileno()
    InputReporter(channel, terminal, lambda: is_replay and coordinator.has_started).install()
    prompt = Prompt(channel, coordinator)
    prompt.open(request)
    windows.channel = channel
    windows.is_at_prompt = lambda: coordinator.at_prompt() is not None
    on_listen(lambda host, port: channel.report({"type": "listening", "host": host, "port": port}))

    def after_fork() -> None:
        is_free = coordinator.has_started and coordinator.at_prompt() is None
        coordinator.prompt_lock.after_fork()
        coordinator.become_subprocess()
        channel.leave()
        request = channel.join(invitation.details) if is_free and invitation.details else None
        if request:
            prompt.open(request)
            coordinator.trace_running_frames()
        else:
            coordinator.detach()

    on_fork(after_fork)
    return ProgramStops(coordinator)
