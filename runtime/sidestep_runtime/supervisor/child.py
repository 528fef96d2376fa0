"""One process that the server asked for, with its terminal or pipe and its side channel."""

import _socket
import contextlib
import fcntl
import os
import resource
import signal
import struct
import termios
import zlib
from collections.abc import Callable
from typing import NoReturn

from .. import frames
from ..channel import DESCRIPTORS_VARIABLE
from ..frames import Message
from .loop import Loop
from .parks import Park
from .pipes import Writer, read_available

# Output that the server has not yet acknowledged. A larger window makes Ctrl-C slower to show.
WINDOW_BYTES = 128 * 1024
# More than a terminal or a pipe holds, so that a drain gets all that came before it and still ends.
DRAIN_BYTES = 256 * 1024
MAX_REPORT_BYTES = 8 * 1024 * 1024
# Room for a whole chunk of a recording, so that sending one takes a single switch of process.
REPORT_BUFFER_BYTES = 512 * 1024
MAX_UNREAD_REPORT_READS = 4
NICENESS = 5
CTRL_C = b"\x03"

Send = Callable[[Message, bytes], None]


def _socket_pair() -> tuple[int, int]:
    first, second = _socket.socketpair()
    second.setsockopt(_socket.SOL_SOCKET, _socket.SO_SNDBUF, REPORT_BUFFER_BYTES)
    return first.detach(), second.detach()


class Child:
    def __init__(self, loop: Loop, send: Send, request: Message, start: str | Park) -> None:
        """Runs a new program in the folder `start`, or goes on from a parked one."""
        self.id: int = request["id"]
        self._is_program: bool = request["channel"]
        self._loop = loop
        self._send = send
        self._unacknowledged = 0
        self._reported_bytes = 0
        self._decoder = frames.Decoder(MAX_REPORT_BYTES)

        size = request.get("terminal")
        self._output, their_output = os.openpty() if size else os.pipe()
        self._reports, their_reports = _socket_pair()
        their_control, self._control = os.pipe()
        if size:
            self.resize(size["cols"], size["rows"])
        theirs = (their_output, their_reports, their_control)
        try:
            if isinstance(start, Park):
                self.pid = start.resume(theirs)
            else:
                self.pid = os.fork()
                if self.pid == 0:
                    _become(request, start, *theirs)
        except OSError:
            self._close()
            raise
        finally:
            for descriptor in theirs:
                os.close(descriptor)

        for descriptor in (self._output, self._reports, self._control):
            os.set_blocking(descriptor, False)
        self._keyboard = Writer(loop, self._output)
        self.control = Writer(loop, self._control)
        loop.readers[self._output] = self._on_output
        loop.readers[self._reports] = self._on_report

    def type(self, keys: bytes) -> None:
        if keys == CTRL_C:
            self._keyboard.discard()  # It must not wait behind a paste that nobody reads.
        self._keyboard.write(keys)

    def resize(self, cols: int, rows: int) -> None:
        fcntl.ioctl(self._output, termios.TIOCSWINSZ, struct.pack("HHHH", rows, cols, 0, 0))

    def acknowledge(self, count: int) -> None:
        self._unacknowledged -= count
        if self._unacknowledged < WINDOW_BYTES:
            self._loop.readers[self._output] = self._on_output

    def kill(self) -> None:
        # The group does not exist until the child has called setsid.
        for target in (-self.pid, self.pid):
            with contextlib.suppress(OSError):
                os.kill(target, signal.SIGKILL)

    def ended(self, status: int) -> None:
        """Does not wait for the end of the output: a background process may hold it open."""
        if self._is_program:  # What it left running would disturb the next run.
            with contextlib.suppress(OSError):
                os.killpg(self.pid, signal.SIGKILL)
        # A report that did not wait may still be unread.
        for _ in range(MAX_UNREAD_REPORT_READS):
            self._on_report()
        self._drain()
        self._close()
        self._send({"type": "exit", "id": self.id, "code": os.waitstatus_to_exitcode(status)}, b"")

    def _close(self) -> None:
        for descriptor in (self._output, self._reports, self._control):
            self._loop.forget(descriptor)
            os.close(descriptor)

    def _forward_output(self) -> int:
        data = read_available(self._output)
        if data:
            self._unacknowledged += len(data)
            self._send({"type": "output", "id": self.id}, data)
        if data == b"" or self._unacknowledged >= WINDOW_BYTES:
            self._loop.readers.pop(self._output, None)
        return len(data or b"")

    def _on_output(self) -> None:
        self._forward_output()

    def _drain(self) -> None:
        drained = 0
        while drained < DRAIN_BYTES and (count := self._forward_output()):
            drained += count

    def _on_report(self) -> None:
        data = read_available(self._reports, REPORT_BUFFER_BYTES)
        if data == b"":
            self._loop.forget(self._reports)
        try:
            for report, body in self._decoder.feed(data or b""):
                self._drain()
                with contextlib.suppress(BrokenPipeError, ConnectionResetError):
                    os.write(self._reports, self._reported_bytes.to_bytes(8, "big"))
                # Here, and after the answer, so that the program runs on meanwhile.
                compressed = zlib.compress(body, 1) if body else body
                self._reported_bytes += len(compressed)
                self._send({"type": "report", "id": self.id, "report": report}, compressed)
        except (ValueError, OSError, RecursionError):
            self._loop.forget(self._reports)
            self.kill()


def _restrain(rlimits: dict[str, int]) -> None:
    """When CPU or memory is short, the program gives way before the supervisor and the server."""
    for name, value in rlimits.items():
        with contextlib.suppress(OSError, ValueError):  # A lower limit holds already.
            resource.setrlimit(getattr(resource, name), (value, value))
    with contextlib.suppress(OSError):
        os.nice(NICENESS)
        with open("/proc/self/oom_score_adj", "w") as file:
            file.write("1000")


def _become(request: Message, cwd: str, output: int, reports: int, control: int) -> NoReturn:
    try:
        os.setsid()
        on_terminal = os.isatty(output)
        if on_terminal:
            fcntl.ioctl(output, termios.TIOCSCTTY, 0)
        os.dup2(output if on_terminal else os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(output, 1)
        os.dup2(output, 2)
        for ignored in (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGINT):
            signal.signal(ignored, signal.SIG_DFL)
        env = {**os.environ, **request["env"], "PWD": cwd}
        # Packages that Sidestep installed are on this path, and a run command adds to it.
        if "PYTHONPATH" in os.environ and "PYTHONPATH" in request["env"]:
            env["PYTHONPATH"] += os.pathsep + os.environ["PYTHONPATH"]
        if request["channel"]:
            os.set_inheritable(reports, True)
            os.set_inheritable(control, True)
            env[DESCRIPTORS_VARIABLE] = f"{reports},{control}"
        os.makedirs(cwd, exist_ok=True)
        os.chdir(cwd)
        _restrain(request.get("rlimits", {}))
        os.execvpe(request["argv"][0], request["argv"], env)
    except (OSError, ValueError) as error:
        os.write(2, f"Cannot start {request['argv'][0]}: {error}\n".encode())
    finally:
        os._exit(127)
