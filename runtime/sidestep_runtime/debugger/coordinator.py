"""What the debuggers of a process's threads share: breakpoints, the prompt, and a Pause."""

import _thread
import ctypes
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

from ..scope import Scope
from ..subprocesses import process_name
from ..threads import thread_name
from .breakpoints import Breakpoints
from .numbering import Numbering
from .thread_debugger import ThreadDebugger
from .turns import Turns

# If no thread reaches a line this soon after a Pause, the main thread is stopped where it waits.
BLOCKED_AFTER_SECONDS = 0.2
# An idle worker is a poorer place to stop than the program that waits for it.
SUBPROCESS_BLOCKED_AFTER_SECONDS = 0.5

_raise_in_thread = ctypes.pythonapi.PyThreadState_SetAsyncExc


class Coordinator:
    def __init__(self, scope: Scope, terminal: int, turns: Turns) -> None:
        self.scope = scope
        self.terminal = open(terminal, "w", 1, "utf-8", "backslashreplace")  # noqa: SIM115
        self.breakpoints = Breakpoints(scope)
        self.turns = turns
        self.numbering = Numbering(scope)
        self.pause_requested_at = 0.0
        self.is_subprocess = False
        # Not while a recorded run is being repeated up to the line to be opened.
        self.has_started = False
        self._debuggers: dict[int, ThreadDebugger] = {}
        self._has_warned = False
        self._in_scope: dict[str, bool] = {}
        self._main_thread = threading.get_ident()

    def install(self) -> None:
        signal.signal(signal.SIGINT, lambda *_: self.pause())
        signal.signal(signal.SIGURG, self._stop_blocked_main_thread)

    def become_subprocess(self) -> None:
        """A fork has only the thread that made it, and the step under way is its parent's."""
        self.is_subprocess, self.pause_requested_at = True, 0
        self.numbering.give_up()
        self._main_thread = me = threading.get_ident()
        self._debuggers = {thread: each for thread, each in self._debuggers.items() if thread == me}
        for debugger in self._debuggers.values():
            debugger.run_on()

    def start(self) -> ThreadDebugger:
        self.has_started = True
        sys.settrace = self._keep_tracing
        getattr(threading, "settrace_all_threads", threading.settrace)(self._trace_new_thread)
        return self._attach()

    def detach(self) -> None:
        """A subprocess that has no way to the prompt runs freely."""
        self.has_started = False
        self._debuggers.clear()
        sys.settrace(None)
        threading.settrace(None)
        signal.signal(signal.SIGINT, signal.SIG_IGN)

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
        return in_scope or filename in self.breakpoints.lines

    @contextmanager
    def turn(self, debugger: ThreadDebugger) -> Iterator[None]:
        was_interacting, debugger.interacting = debugger.interacting, True
        try:
            with self.turns.take():
                yield
                self.trace_running_frames()
        finally:
            debugger.interacting = was_interacting

    def stopped(self) -> None:
        """With the turn: says so if the stop before was another's."""
        turns, self.pause_requested_at = self.turns, 0
        if turns.last_process != os.getpid():
            name = f"process {process_name()}" if self.is_subprocess else "main process"
            self.current().message(f"[{name}]")
            turns.last_process, turns.last_thread = os.getpid(), self._main_thread
        if turns.last_thread != threading.get_ident():
            self.current().message(f"[thread {thread_name()}]")
            turns.last_thread = threading.get_ident()

    def take_pause(self) -> bool:
        """With the turn: whether nothing has stopped since the request."""
        requested_at, self.pause_requested_at = self.pause_requested_at, 0
        return requested_at > self.turns.last_went_on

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
            self.pause_requested_at = time.monotonic()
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
            _raise_in_thread(ctypes.c_ulong(thread), ctypes.py_object(KeyboardInterrupt))

    def _wake_main_thread_later(self) -> None:
        time.sleep(
            SUBPROCESS_BLOCKED_AFTER_SECONDS if self.is_subprocess else BLOCKED_AFTER_SECONDS
        )
        if self.pause_requested_at:
            signal.pthread_kill(self._main_thread, signal.SIGURG)

    def _stop_blocked_main_thread(self, _: int, frame: FrameType | None) -> None:
        if self.pause_requested_at and not self.current().interacting:
            self.current().pause_here(frame)

    def _keep_tracing(self, function: Any) -> None:
        """The program's `sys.settrace`. It may switch to a tracer of its own, and back."""
        debugger = self._debuggers.get(threading.get_ident())
        is_ours = debugger and function in (None, debugger.trace_dispatch, self._trace_new_thread)
        if debugger and not is_ours and not self._has_warned:
            self._has_warned = True
            debugger.alert("The program has set a trace function. Nothing stops while it is set.")
        sys.settrace(debugger.trace_dispatch if debugger and function is None else function)

    def _attach(self) -> ThreadDebugger:
        debugger = self._debuggers[threading.get_ident()] = ThreadDebugger(self)
        sys.settrace(debugger.trace_dispatch)
        return debugger

    def _trace_new_thread(self, frame: FrameType, event: str, arg: Any) -> Any:
        return self._attach().trace_dispatch(frame, event, arg)


def _pin_source(filename: str) -> None:
    """`list` must show the code that runs, even after an edit. No time stamp means no reload."""
    lines = linecache.getlines(filename)
    linecache.cache[filename] = (sum(map(len, lines)), None, lines, filename)
