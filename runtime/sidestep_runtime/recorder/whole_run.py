"""A run that is recorded whole: every call, line and changed value, as far as its budget goes."""

import time
from collections.abc import Callable
from typing import Any

from ..subprocesses import invitation
from ..testing.observer import Outcome, relay
from ..versions import HAS_MONITORING
from . import monitoring, tracing
from .calls_run import CallsRun
from .listener import Listener
from .recorder import Recorder
from .run import Run

# Not one of the ids set aside for debuggers, coverage and profilers, which the program may use.
TOOL = 4


class WholeRun(Run):
    # What takes over if the run turns out large before its first test.
    successor: CallsRun | None = None

    def on_too_large(self) -> None:
        if self.successor is None:
            super().on_too_large()
            return
        self.stop()
        self.channel.report({"type": "goes-on"})
        self.report_missing()
        relay.observer = self.successor
        self.successor.take_over(self._make_listener)

    def crashed(self, error: BaseException) -> None:
        if self.successor and relay.observer is self.successor:
            self.successor.crashed(error)
        else:
            super().crashed(error)

    def start_with(self, make_listener: Callable[[Run], Listener[Any]]) -> None:
        self._make_listener = make_listener
        self._listener = make_listener(self)
        self._started_at = time.monotonic()
        self.seed()
        if HAS_MONITORING:
            self._stop_hooks.append(monitoring.start(self._listener, TOOL))
        else:
            self._stop_hooks.append(
                tracing.start(self._listener, lambda: self.give_up("recursion"))
            )

    def finished(self, test: str, outcome: Outcome, error: BaseException | None) -> None:
        self.successor = None
        super().finished(test, outcome, error)

    def is_idle(self) -> bool:
        """Whether every recorded call has ended."""
        return not self._listener.calls

    def end(self) -> None:
        if self._stop_hooks:
            self._listener.run_over()

    def started(self, test: str) -> None:
        self.successor = None
        self.begin_test(test)
        self.journal.note({"type": "test-started", "id": test})
        self.extent.is_open |= self.extent.selects(test)
        self._listener.test_started(test)

    def torn_down(self) -> None:
        invitation.update(test=None)
        self.journal.note({"type": "test-over"})
        self._listener.test_over()
        if self.extent.kind == "test" and self.extent.is_open:
            self.extent.is_open = False
            if not self._listener.covers_all_tests and self._stop_hooks and self.request["isAlone"]:
                self.end()
                self.finish()

    def _check_budget(self) -> None:
        recorder, budget, sent_bytes = self._listener, self.budget, self.channel.sent_bytes
        if not isinstance(recorder, Recorder):
            return
        if (
            recorder.call_count >= budget["calls"]
            or sent_bytes >= budget["bytes"]
            or (
                recorder.focus
                and not recorder.records_lines
                and recorder.steps >= budget["focusSteps"]
            )
        ):
            self.give_up("budget")
        elif recorder.records_lines and (
            recorder.steps >= budget["steps"]
            or sent_bytes >= budget["bytes"] * 3 // 4
            or time.monotonic() - self._started_at >= budget["lineSeconds"]
        ):
            self._drop_lines(recorder)

    def _drop_lines(self, recorder: Recorder) -> None:
        recorder.records_lines = False
        self.channel.report({"type": "calls-only"})
