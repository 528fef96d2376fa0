"""Runs the program under pdb."""

import pdb
import sys
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from .. import testing
from ..channel import Channel
from ..frames import Message
from ..program import Program
from ..scope import Scope
from .coordinator import Coordinator
from .prompt import Prompt

# pdb imports this later, when a readline.py in the workspace would be found first.
with suppress(ImportError):
    import readline  # noqa: F401


class Stops(testing.Observer):
    """The stops that the program itself asks for: `breakpoint()` and uncaught exceptions."""

    def __init__(self, coordinator: Coordinator) -> None:
        self._coordinator = coordinator
        self.replay = testing.Observer()
        # A runner that is part of the project has functions of its own that are named like tests.
        self.stops_at_first_test = False

    def install(self) -> None:
        sys.breakpointhook = pdb.set_trace = self._set_trace
        threading.excepthook = self._thread_crashed

    def runner_ready(self) -> None:
        self.install()

    def started(self, test: str) -> None:
        self._coordinator.numbering.test_started(test)
        if self.stops_at_first_test:
            self.stops_at_first_test = False
            self._coordinator.current().awaits_first_test = True
        if not self._coordinator.has_started:
            self.replay.started(test)

    def torn_down(self) -> None:
        if not self._coordinator.has_started:
            self.replay.torn_down()

    def finished(self, test: str, outcome: testing.Outcome, error: BaseException | None) -> None:
        # A failed assertion is the runner's to report. Anything else is an uncaught exception.
        if isinstance(error, Exception) and not isinstance(error, AssertionError):
            self.crashed(error)

    def crashed(self, error: BaseException) -> None:
        is_in_source = isinstance(error, SyntaxError) and error.filename
        if self._coordinator.has_started and not is_in_source:
            heading = testing.describe_error(error)
            self._coordinator.current().post_mortem(error, f"Uncaught {heading}")

    def _thread_crashed(self, crash: Any) -> None:
        threading.__excepthook__(crash)
        if isinstance(crash.exc_value, Exception):
            self.crashed(crash.exc_value)

    def _set_trace(self, *_: Any, **__: Any) -> None:
        debugger = self._coordinator.current() if self._coordinator.has_started else None
        if debugger and not debugger.interacting:
            debugger.stop_soon("breakpoint")
            self._coordinator.trace_running_frames()


def main(channel: Channel, program: Program, request: Message) -> None:
    coordinator = Coordinator(Scope(program.root, program.include))
    coordinator.breakpoints.replace(request["breakpoints"])
    stops = Stops(coordinator)
    stops.install()
    coordinator.install()
    testing.observe(program, stops)
    if program.module == "pytest":
        program.args.insert(0, "--capture=no")
    # The prompt's listener is a thread that the program did not start.
    warnings.filterwarnings("ignore", r"This process .* is multi-threaded", DeprecationWarning)
    Prompt(channel, coordinator, request["watches"]).install()

    def on_start() -> None:
        debugger = coordinator.start()
        if request["stopAtEntry"] and program.runner in ("django", "sympy"):
            stops.stops_at_first_test = True
        elif request["stopAtEntry"] and program.is_test_runner:
            debugger.awaits_first_test = True
        elif request["stopAtEntry"]:
            debugger.stop_soon("entry")

    start: Callable[[], None] = on_start
    if "replay" in request:
        from .bridge import prepare_replay  # It brings all of the recorder, which is slow to load.

        stops.replay, start = prepare_replay(channel, coordinator, request["replay"])
    program.run(start, stops.crashed)
