"""Stands in for `input`: pdb's lines come from the server, the program's from the terminal.

Because a command never travels through the terminal, the program cannot read it by mistake.
"""

import _thread
import builtins
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from queue import SimpleQueue

from ..channel import Channel
from ..frames import Message
from . import keyboard
from .coordinator import Coordinator
from .inspection import inspect_stop
from .thread_debugger import ThreadDebugger

# pdb's main prompt, its confirmations, and `interact`.
_PROMPTING_MODULES = ("cmd", "pdb", "code")


class Prompt:
    def __init__(self, channel: Channel, coordinator: Coordinator, watches: list[str]) -> None:
        self._channel = channel
        self._coordinator = coordinator
        self._watches = watches
        self._requests: SimpleQueue[Message] = SimpleQueue()
        self._real_input = builtins.input
        self._readers = 0

    def install(self) -> None:
        builtins.input = self._input
        keyboard.announce_reads(self._waiting_for_input)
        # A bare thread, which the program does not see in threading.enumerate().
        _thread.start_new_thread(self._listen, ())

    def _listen(self) -> None:
        while True:
            message = self._channel.receive()
            match message["type"]:
                case "pause":
                    self._coordinator.pause()
                case "breakpoints":
                    self._coordinator.breakpoints.replace(message["breakpoints"])
                    self._coordinator.trace_running_frames()
                case "watches":
                    self._watches = message["watches"]
                case _:
                    self._requests.put(message)

    def _input(self, prompt: object = "", /) -> str:
        debugger = self._coordinator.at_prompt()
        if debugger and sys._getframe(1).f_globals.get("__name__") in _PROMPTING_MODULES:
            return self._read_command(debugger, str(prompt))
        if not sys.stdin.isatty():
            return self._real_input(prompt)
        with self._waiting_for_input(str(prompt)):
            return self._real_input(prompt)

    @contextmanager
    def _waiting_for_input(self, prompt: str = "") -> Iterator[None]:
        self._readers += 1
        self._channel.report({"type": "input", "waiting": True, "prompt": prompt[:200]})
        try:
            yield
        finally:
            self._readers -= 1
            self._channel.report({"type": "input", "waiting": self._readers > 0, "prompt": ""})

    def _read_command(self, debugger: ThreadDebugger, prompt: str) -> str:
        for stream in (sys.stdout, sys.stderr, debugger.stdout):
            with suppress(AttributeError, OSError, RuntimeError, ValueError):
                stream.flush()
        self._channel.report(
            {
                "type": "prompt",
                "prompt": prompt,
                "failed": debugger.failed,
                "stop": self._inspect(debugger),
                "breakpoints": self._coordinator.breakpoints.take_changes(),
            }
        )
        while (request := self._requests.get())["type"] != "line":
            answer = self._answer(debugger, request)
            self._channel.report({"type": "answer", "question": request["question"], **answer})
        debugger.evaluating, debugger.failed = True, False
        if request["text"] is None:
            raise EOFError
        return str(request["text"])

    def _answer(self, debugger: ThreadDebugger, request: Message) -> Message:
        match request["type"]:
            case "complete":
                word, matches = debugger.completions(request["line"])
                return {"word": word, "matches": matches}
            case "unread":
                return {"keys": keyboard.take_unread(self._coordinator.terminal.fileno())}
            case _:
                return {"stop": self._inspect(debugger)}

    def _inspect(self, debugger: ThreadDebugger) -> Message:
        debugger.evaluating = True  # A watch may never end, and must give way to Ctrl-C.
        try:
            stop = inspect_stop(
                debugger.stack,
                debugger.curindex,
                debugger.variables,
                self._watches,
                self._coordinator.scope,
                self._coordinator.numbering,
            )
        finally:
            debugger.evaluating = False
        return {"reason": debugger.reason, **stop}
