"""pdb's `input`. Its lines come from the server, so the program cannot read one by mistake."""

import _thread
import sys
from contextlib import suppress
from io import TextIOWrapper

from ..channel import Channel
from ..frames import Message
from ..isolation import BUILTINS
from ..testing import describe_error
from ..versions.process import new_queue
from ..views import Viewer
from . import terminal_input
from .coordinator import Coordinator
from .inspection import inspect_stop
from .thread_debugger import ThreadDebugger


class Prompt:
    def __init__(self, channel: Channel, coordinator: Coordinator) -> None:
        self._channel = channel
        self._coordinator = coordinator
        self._viewer = Viewer()
        self._stop_number = 0
        BUILTINS["input"] = self._read_command

    def open(self, request: Message) -> None:
        """Once in each process."""
        self._coordinator.breakpoints.replace(request["breakpoints"])
        self._watches: list[str] = request["watches"]
        self._requests = new_queue()
        # A bare thread, which the program does not see in threading.enumerate().
        _thread.start_new_thread(self._listen, ())

    def _listen(self) -> None:
        while True:
            message = self._channel.receive()
            kind = message["type"]
            if kind == "pause":
                self._coordinator.pause()
                self._channel.report({"type": "pausing"})
            elif kind == "closed":
                self._coordinator.has_started = False
                return self._coordinator.breakpoints.replace([])
            elif kind == "breakpoints":
                self._coordinator.breakpoints.replace(message["breakpoints"])
                self._coordinator.trace_running_frames()
            elif kind == "watches":
                self._watches = message["watches"]
            else:
                self._requests.put(message)

    def _read_command(self, prompt: str) -> str:
        debugger = self._coordinator.current()
        for stream in (sys.__stdout__, sys.stdout, sys.stderr, debugger.stdout):
            # Not a stream of the program's own making, which may be a mock.
            if type(stream) is TextIOWrapper:
                with suppress(OSError, RuntimeError, ValueError):
                    stream.flush()
        self._channel.report(
            {
                "type": "prompt",
                "prompt": prompt,
                "failed": debugger.failed,
                "stop": self._inspect(debugger),
                "isNewCall": debugger.take_is_new_call(),
                "breakpoints": self._coordinator.breakpoints.take_changes(),
            }
        )
        request = self._requests.get()
        while request["type"] != "line":
            answer = self._answer(debugger, request)
            self._channel.report({"type": "answer", "question": request["question"], **answer})
            request = self._requests.get()
        debugger.evaluating, debugger.failed = True, False
        if request["text"] is None:
            raise EOFError
        return str(request["text"])

    def _answer(self, debugger: ThreadDebugger, request: Message) -> Message:
        if request["type"] == "complete":
            word, matches = debugger.completions(request["line"])
            return {"word": word, "matches": matches}
        if request["type"] == "unread":
            return {"keys": terminal_input.take_unread(self._coordinator.terminal.fileno())}
        if request["type"] == "look":
            try:
                return self._viewer.answer(debugger.stack[debugger.curindex][0], request["asked"])
            except Exception as error:  # It would otherwise be raised in the program.
                return {"refusal": f"That cannot be read. {describe_error(error)}"}
        return {"stop": self._inspect(debugger)}

    def _objects(self, debugger: ThreadDebugger) -> Message:
        if self._stop_number != self._coordinator.stop_count:
            self._stop_number = self._coordinator.stop_count
            self._viewer.next_stop()
        stack = [frame for frame, _ in debugger.stack[: debugger.curindex + 1]]
        try:
            return {"objects": self._viewer.objects(stack, keeps_tables=True)}
        except (RuntimeError, MemoryError):  # Another thread changed one, or the stack ran out.
            return {}

    def _inspect(self, debugger: ThreadDebugger) -> Message:
        debugger.evaluating = True  # A watch may never end, and must give way to Ctrl-C.
        try:
            stop = inspect_stop(
                debugger.stack,
                debugger.curindex,
                self._watches,
                self._coordinator.scope,
                self._coordinator.numbering,
            )
        finally:
            debugger.evaluating = False
        stop.update(self._objects(debugger))
        return {"reason": debugger.reason, "isSubprocess": self._coordinator.is_subprocess, **stop}
