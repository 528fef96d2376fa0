"""What the debuggers of all threads share: breakpoints, the prompt, and the request to pause."""

import _thread
import linecache
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from ..program import RUNTIME_FOLDER
from ..scope import Scope
from .breakpoints import Breakpoints
from .numbering import Numbering
from .thread_debugger import ThreadDebugger
from .turns import Turns

# If no thread reaches a line this soon after a Pause, the main thread is stopped where it waits.
BLOCKED_AFTER_SECONDS = 0.2


class Coordinator:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.terminal = open(os.dup(1), "w", 1, "utf-8", "backslashreplace")  # noqa: SIM115
        self.breakpoints = Breakpoints(scope)
        self.turns = Turns()
        self.numbering = Numbering(scope)
        self.pause_requested = False
        # Not while a recorded run is being repeated up to the line to be opened.
        self.has_started = False
        self._debuggers: dict[int, ThreadDebugger] = {}
        self._in_scope: dict[str, bool] = {}
        self._main_thread = self._last_thread = threading.get_ident()

    def install(self) -> None:
        signal.signal(signal.SIGINT, lambda *_: self.pause())
        signal.signal(signal.SIGURG, self._stop_blocked_main_thread)
        os.register_at_fork(after_in_child=self._detach)

    def start(self) -> ThreadDebugger:
        self.has_started = True
        getattr(threading, "settrace_all_threads", threading.settrace)(self._trace_new_thread)
        return self._attach()

    def current(self) -> ThreadDebugger:
        return self._debuggers.get(threading.get_ident()) or self._attach()

    def at_prompt(self) -> ThreadDebugger | None:
        """This thread's debugger, if it has the prompt."""
        return self.current() if self.turns.holder == threading.get_ident() else None

    def is_visible(self, filename: str) -> bool:
        """A library's file becomes visible by having a breakpoint."""
        in_scope = self._in_scope.get(filename)
        if in_scope is None:
            in_scope = self._in_scope[filename] = self.scope.path_of(filename) is not None
            if in_scope:
                _pin_source(filename)
        return in_scope or (
            filename in self.breakpoints.lines and not filename.startswith(RUNTIME_FOLDER)
        )

    @contextmanager
    def turn(self, debugger: ThreadDebugger) -> Iterator[None]:
        debugger.interacting = True
        try:
            with self.turns.take():
                yield
                self.trace_running_frames()
        finally:
            debugger.interacting = False

    def announce_thread(self) -> None:
        if self._last_thread != threading.get_ident():
            self._last_thread = threading.get_ident()
            self.current().message(f"[thread {threading.current_thread().name}]")

    def trace_running_frames(self) -> None:
        """Frames that began with nothing to stop for run untraced until this is called."""
        for thread, top in sys._current_frames().items():
            frame: FrameType | None = top
            while frame and (debugger := self._debuggers.get(thread)):
                if self.is_visible(frame.f_code.co_filename):
                    frame.f_trace = debugger.trace_dispatch
                frame = frame.f_back

    def pause(self) -> None:
        """Stops the program, or the expression that someone typed at the prompt."""
        holder = self.turns.holder
        if holder is None:
            self.pause_requested = True
            self.trace_running_frames()
            _thread.start_new_thread(self._wake_main_thread_later, ())
        elif self._debuggers[holder].evaluating:
            self._interrupt(holder)

    def _interrupt(self, thread: int) -> None:
        if thread == threading.get_ident():
            raise KeyboardInterrupt
        if thread == self._main_thread:
            signal.pthread_kill(thread, signal.SIGINT)
        else:
            import ctypes

            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(thread), ctypes.py_object(KeyboardInterrupt)
            )

    def _wake_main_thread_later(self) -> None:
        time.sleep(BLOCKED_AFTER_SECONDS)
        if self.pause_requested:
            signal.pthread_kill(self._main_thread, signal.SIGURG)

    def _stop_blocked_main_thread(self, _: int, frame: FrameType | None) -> None:
        if self.pause_requested and not self.current().interacting:
            self.current().stop_here_now(frame, "pause")

    def _attach(self) -> ThreadDebugger:
        debugger = self._debuggers[threading.get_ident()] = ThreadDebugger(self)
        sys.settrace(debugger.trace_dispatch)
        return debugger

    def _trace_new_thread(self, frame: FrameType, event: str, arg: Any) -> Any:
        return self._attach().trace_dispatch(frame, event, arg)

    def _detach(self) -> None:
        """A forked child has no way to the prompt, so it runs freely."""
        sys.settrace(None)
        threading.settrace(None)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        sys.breakpointhook = lambda *_, **__: None


def _pin_source(filename: str) -> None:
    """`list` must show the code that runs, even after an edit. No time stamp means no reload."""
    lines = linecache.getlines(filename)
    linecache.cache[filename] = (sum(map(len, lines)), None, lines, filename)
