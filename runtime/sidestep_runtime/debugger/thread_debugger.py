"""The pdb of one thread. It steps through the user's code and over everything else."""

import sys
from types import FrameType, TracebackType
from typing import TYPE_CHECKING, Any

from .commands import WorkspacePdb

if TYPE_CHECKING:
    from .coordinator import Coordinator

# bdb continues by waiting for a frame to come back. This one never runs.
_NO_FRAME: Any = (_ for _ in ()).gi_frame  # type: ignore[attr-defined]
_TEST_ENTRIES = ("test", "setUp", "runTest")


class ThreadDebugger(WorkspacePdb):
    def __init__(self, coordinator: "Coordinator") -> None:
        self._coordinator = coordinator
        super().__init__(coordinator.scope, coordinator.terminal)
        self.interacting = False
        self.evaluating = False
        self.reason = "step"
        self.awaits_first_test = False
        self._next_reason: str | None = None
        self.forget()
        self.botframe = _NO_FRAME
        self.set_continue()

    @property
    def breaks(self) -> dict[str, list[int]]:
        return self._coordinator.breakpoints.lines

    @breaks.setter
    def breaks(self, _: object) -> None:
        self._coordinator.breakpoints.reindex()

    @property
    def variables(self) -> Any:
        """Before 3.13, reading f_locals again would undo assignments made at the prompt."""
        assert self.curframe is not None
        return self.curframe.f_locals if sys.version_info >= (3, 13) else self.curframe_locals

    def stop_soon(self, reason: str) -> None:
        """Stops at the next line of the user's code."""
        self._next_reason = reason

    def set_continue(self) -> None:
        # bdb would stop tracing, and then miss a Pause or a breakpoint set while running.
        self._set_stopinfo(_NO_FRAME, None, -1)  # type: ignore[attr-defined]

    def trace_dispatch(self, frame: FrameType, event: str, arg: Any) -> Any:
        coordinator = self._coordinator
        filename = frame.f_code.co_filename
        if not coordinator.is_visible(filename) or self.interacting:
            return None
        if event == "call":
            coordinator.numbering.count(frame)
            if self.awaits_first_test and self._is_test(frame):
                self.awaits_first_test = False
                self.stop_soon("entry")
        if coordinator.pause_requested and event == "line":
            self.stop_soon("pause")
        if self._next_reason:
            if event in ("call", "exception") or not frame.f_lineno:
                return self.trace_dispatch
            self._set_stopinfo(None, None)  # type: ignore[attr-defined]
        elif self.stopframe is _NO_FRAME:
            lines = self.breaks.get(self.canonic(filename))
            if not lines:
                return None
            at_breakpoint = frame.f_lineno in lines or frame.f_code.co_firstlineno in lines
            if event != "line" or not at_breakpoint:
                return self.trace_dispatch
        super().trace_dispatch(frame, event, arg)
        return self.trace_dispatch

    def user_line(self, frame: FrameType) -> None:
        if self.stopframe is _NO_FRAME:
            self._next_reason = "breakpoint"
        was_set = self.stopframe is _NO_FRAME and self._has_breakpoint(frame)
        with self._coordinator.turn(self):
            # While this thread waited for its turn, someone may have cleared its breakpoint.
            if not was_set or self._has_breakpoint(frame):
                super().user_line(frame)
        self._next_reason = None

    def user_call(self, frame: FrameType, argument_list: None) -> None:
        with self._coordinator.turn(self):
            super().user_call(frame, argument_list)

    def user_return(self, frame: FrameType, return_value: Any) -> None:
        with self._coordinator.turn(self):
            super().user_return(frame, return_value)

    def user_exception(self, frame: FrameType, exc_info: Any) -> None:
        self._next_reason = "exception"
        with self._coordinator.turn(self):
            super().user_exception(frame, exc_info)

    def stop_here_now(self, frame: FrameType | None, reason: str) -> None:
        """Stops with no trace event to stop at, as in a thread that sleeps or waits for a lock."""
        if frame and self.get_stack(frame, None)[0]:
            self._next_reason = reason
            with self._coordinator.turn(self):
                self.interaction(frame, None)

    def post_mortem(self, error: BaseException, heading: str) -> None:
        if self.get_stack(None, error.__traceback__)[0]:
            self._next_reason = "post-mortem"
            with self._coordinator.turn(self):
                self.alert(heading)
                self.message("Post-mortem: look around, then continue.")
                self.interaction(None, error.__traceback__)
            self.set_continue()

    def interaction(self, frame: FrameType | None, traceback: Any) -> None:
        self.reason, self._next_reason = self._next_reason or "step", None
        self.awaits_first_test = self._coordinator.pause_requested = False
        self._coordinator.announce_thread()
        super().interaction(frame, traceback)
        if self.stopframe is not _NO_FRAME and self.reason != "post-mortem":
            self._coordinator.turns.claim_next()

    def get_stack(
        self, f: FrameType | None, t: TracebackType | None
    ) -> tuple[list[tuple[FrameType, int]], int]:
        whole, selected = super().get_stack(f, t)
        visible = [self._coordinator.is_visible(frame.f_code.co_filename) for frame, _ in whole]
        stack = [entry for entry, shown in zip(whole, visible, strict=True) if shown]
        return stack, max(0, sum(visible[: selected + 1]) - 1)

    def _has_breakpoint(self, frame: FrameType) -> bool:
        return any(
            entry.enabled
            for line in (frame.f_lineno, frame.f_code.co_firstlineno)
            for entry in self.get_breaks(frame.f_code.co_filename, line)
        )

    def _is_test(self, frame: FrameType) -> bool:
        code = frame.f_code
        return code.co_name.startswith(_TEST_ENTRIES) and self._scope.in_workspace(code.co_filename)
