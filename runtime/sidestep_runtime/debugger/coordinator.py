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
from .prompt_lock import PromptLock
from .thread_debugger import ThreadDebugger

# If no thread reaches a line this soon after a Pause, the main thread is stopped where it waits.
BLOCKED_AFTER_SECONDS = 0.2
# An idle worker is a poorer place to stop than the program that waits for it.
SUBPROCESS_BLOCKED_AFTER_SECONDS = 0.5

_raise_in_thread = ctypes.pythonapi.PyThreadState_SetAsyncExc


class Coordinator:
    def __init__(self, scope: Scope, terminal: int, prompt_lock: PromptLock) -> None:
        self.scope = scope
        self.terminal = open(terminal, "w", 1, "utf-8", "backslashreplace")  # noqa: SIM115
        self.breakpoints = Breakpoints(scope)
        self.prompt_lock = prompt_lock
        self.numbering = Numbering(scope)
        self.pause_requested_at = 0.0
        self.stop_count = 0
        self.is_subprocess = False
        # False while a recorded run is replayed up to the line where pdb is to open.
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
            debugger.run_freely()

    def start(self) -> ThreadDebugger:
        self.has_started = True
        sys.settrace = self._keep_tracing
        getattr(threading, "settrace_all_threads", threading.settrace)(self._trace_new_thread)
        return self._attach()

    def detach(self) -> None:
        """A subprocess that cannot reach the prompt runs without a debugger."""
        self.has_started = False
        self._debuggers.clear()
        sys.settrace(None)
        threading.settrace(None)
        signal.signal(signal.SIGINT, signal.SIG_IGN)

    def current(self) -> ThreadDebugger:
        return self._debuggers.get(threading.get_ident()) or self._attach()

    def at_prompt(self) -> ThreadDebugger | None:
        """This thread's debugger, if it has the prompt."""
        return self.current() if self.prompt_lock.holder == threading.get_ident() else None

    def is_visible(self, filename: str) -> bool:
        """A library's file becomes visible by having a breakpoint."""
        in_scope = self._in_scope.get(filename)
        if in_scope is None:
            in_scope = self._in_scope[filename] = self.scope.path_of(filename) is not None
            if in_scope:
                _pin_source(filename)
        return in_scope or filename in self.breakpoints.lines

    @contextmanager
    def holding_prompt(self, debugger: ThreadDebugger) -> Iterator[None]:
        was_interacting, debugger.interacting = debugger.interacting, True
        try:
            with self.prompt_lock.take():
                yield
                self.trace_running_frames()
        finally:
            debugger.interacting = was_interacting

    def stopped(self) -> None:
        """Names the process or thread if the last stop was in another. Needs the prompt lock."""
        prompt_lock, self.pause_requested_at = self.prompt_lock, 0
        self.stop_count += 1
        if prompt_lock.last_process != os.getpid():
            name = f"process {process_name()}" if self.is_subprocess else "main process"
            self.current().message(f"[{name}]")
            prompt_lock.last_process, prompt_lock.last_thread = os.getpid(), self._main_thread
        if prompt_lock.last_thread != threading.get_ident():
            self.current().message(f"[thread {thread_name()}]")
            prompt_lock.last_thread = threading.get_ident()

    def take_pause(self) -> bool:
        """Whether a Pause has yet to cause a stop. Needs the prompt lock."""
        requested_at, self.pause_requested_at = self.pause_requested_at, 0
        return requested_at > self.prompt_lock.resumed_at

    def trace_running_frames(self) -> None:
        """Frames that began with nothing to stop for run untraced until this is called."""
        for thread, top in sys._current_frames().items():
            frame: FrameType | None = top
            debugger = self._debuggers.get(thread)
            while frame and debugger:
                if self.is_visible(frame.f_code.co_filename):
                    frame.f_trace = debugger.trace_dispatch
                frame = frame.f_back

    def pause(self) -> None:
        """Stops the program, or the expression that someone typed at the prompt."""
        holder = self.prompt_lock.holder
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
