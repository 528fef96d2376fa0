"""Answers the server's messages until its stream closes, then leaves nothing behind."""

import contextlib
import json
import os
import signal
import sys
from importlib.util import find_spec

from .. import code_lines, frames, outside_files
from ..environments.baseline import Baseline
from ..environments.redirect import VARIABLE as PROJECT_VARIABLE
from ..frames import Message
from ..versions import VERSION, wake_on_signals
from . import environment, subprocess_socket
from .child import Child
from .folders import Folder, remove
from .library import find_source
from .loop import Loop
from .parks import Parks
from .pipes import READ_BYTES, read_available
from .seal import Seal


class Supervisor:
    def __init__(self, base: str, layout: Message) -> None:
        self._base = base
        self._environment: Message = layout.get("environment", {})
        self._loop = Loop()
        self._decoder = frames.Decoder()
        self._folders = {
            name: Folder(layout.get(name) or os.path.join(base, name))
            for name in ("work", "copy", "spool", "parked")
        }
        self._parks = Parks(self._loop, base, self._ended)
        self._unsent: list[bytes] = []
        self._children: dict[int, Child] = {}
        # Process groups that outlived their leader, such as `server &` in a shell command.
        self._leftovers: set[int] = set()
        self._seal: Seal | None = None
        subprocess_socket.listen(self._loop, base, self._add_channel)

    def run(self) -> None:
        self._wakeup, wake = os.pipe()
        os.set_blocking(self._wakeup, False)
        os.set_blocking(wake, False)
        wake_on_signals(wake)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        self._loop.readers[self._wakeup] = self._reap
        self._loop.readers[0] = self._on_stream
        self._send(
            {
                "type": "ready",
                "base": self._base,
                "folders": {name: self._folders[name].root for name in ("work", "copy")},
                "python": sys.executable,
                "version": VERSION,
                # If pytest is the project, its folder is still empty.
                "pytest": self._environment.get("hasPytest") or find_spec("pytest") is not None,
            }
        )
        while True:
            self._flush()
            self._loop.run_once()

    def shut_down(self) -> None:
        for child in self._children.values():
            child.kill()
        for group in self._leftovers:
            _signal_group(group, signal.SIGKILL)
        with contextlib.suppress(OSError):
            remove(self._base)

    def _send(self, header: Message, body: bytes = b"") -> None:
        self._unsent.append(frames.encode(header, body))

    def _flush(self) -> None:
        """One write for each pass of the loop, since a write wakes every process on the way."""
        unsent = b"".join(self._unsent)
        self._unsent.clear()
        try:
            frames.write_all(1, unsent)
        except BrokenPipeError:
            sys.exit(0)

    def _on_stream(self) -> None:
        data = os.read(0, READ_BYTES * 16)
        if not data:
            sys.exit(0)
        for message, body in self._decoder.feed(data):
            if "request" in message:
                self._answer(message, body)
            elif message["id"] in self._children:
                _pass_to_child(self._children[message["id"]], message, body)

    def _answer(self, message: Message, body: bytes) -> None:
        reply: Message = {"type": "reply", "request": message["request"]}
        contents = b""
        folder = self._folders[message["folder"]]
        try:
            kind = message["type"]
            if kind == "spawn":
                start = self._parks.get(message["park"]) if "park" in message else folder.root
                if self._environment:
                    message["env"][PROJECT_VARIABLE] = folder.root
                if message.get("hasOwnTemp"):
                    message["env"]["TMPDIR"] = self._empty_temp()
                child = Child(self._loop, self._send, message, start)
                self._children[child.id] = child
                reply["result"] = child.pid
            elif kind == "write":
                folder.write(message["files"], message["removed"], body)
            elif kind == "fill":
                folder.fill(Baseline(self._environment), is_scratch=message["folder"] == "copy")
            elif kind == "put":
                _put(message, body)
            elif kind == "scan":
                reply["result"] = folder.scan(message["skipped"])
            elif kind == "clean":
                reply["result"] = folder.clean()
            elif kind == "seal":
                self._seal, reply["result"] = Seal(), True
            elif kind == "wipe":
                reply["result"] = self._seal is not None and self._seal.wipe()
            elif kind == "parks":
                reply["result"] = self._parks.describe()
            elif kind == "unpark":
                self._parks.end(message.get("ids"))
            elif kind == "put-back":
                outside_files.restore(folder.root)
            elif kind == "check-breakpoint":
                reply["result"] = {
                    "line": code_lines.stopping_line(body.decode(), message["line"]),
                    "error": code_lines.condition_error(message["condition"] or "True"),
                }
            elif kind == "find-library":
                own = [self._base, self._folders["work"].root, self._folders["copy"].root]
                reply["result"] = find_source(message["path"], own)
            elif kind == "written":
                reply["result"] = folder.written(message["skipped"], message["limit"])
            elif kind == "read":
                contents = folder.read(
                    message["path"], message["maxBytes"], message.get("offset", 0)
                )
        except (OSError, RecursionError) as error:
            reply["error"] = str(error)
        self._send(reply, contents)

    def _empty_temp(self) -> str:
        path = os.path.join(self._base, "temp")
        remove(path)
        os.mkdir(path)
        return path

    def _add_channel(self, run: int, descriptors: tuple[int, int]) -> bool:
        return run in self._children and self._children[run].add_channel(descriptors)

    def _reap(self) -> None:
        read_available(self._wakeup)
        # As process 1 of a container, this also collects orphans.
        with contextlib.suppress(ChildProcessError):
            while True:
                pid, status = os.waitpid(-1, os.WNOHANG)
                if not pid:
                    break
                self._ended(pid, status)
        self._leftovers = {group for group in self._leftovers if _signal_group(group, 0)}

    def _ended(self, pid: int, status: int) -> None:
        for child in [child for child in self._children.values() if child.pid == pid]:
            del self._children[child.id]
            self._leftovers.add(pid)
            child.ended(status)


def _pass_to_child(child: Child, message: Message, body: bytes) -> None:
    kind = message["type"]
    if kind == "keys":
        child.type(body)
    elif kind == "control":
        child.control(message["process"], message["control"])
    elif kind == "resize":
        with contextlib.suppress(OSError):
            child.resize(message["cols"], message["rows"])
    elif kind == "ack":
        child.acknowledge(message["bytes"])
    elif kind == "time-out":
        child.time_out()
    elif kind == "kill":
        child.kill()


def _put(message: Message, body: bytes) -> None:
    os.makedirs(os.path.dirname(message["path"]), exist_ok=True)
    with open(message["path"], "ab" if message["appends"] else "wb") as file:
        file.write(body)
        if message["executable"]:
            os.fchmod(file.fileno(), 0o755)


def _signal_group(group: int, number: int) -> bool:
    try:
        os.killpg(group, number)
    except OSError:
        return False
    return True


def supervise(base: str) -> None:
    # `environments/layout.ts` on the server says what this holds.
    layout: Message = json.loads(sys.argv[2]) if sys.argv[2:] else {}
    if "builder" in layout:
        environment.prepare_builder(layout["builder"])
    else:
        environment.prepare(base, has_own_commands="environment" in layout)
    supervisor = Supervisor(base, layout)
    try:
        supervisor.run()
    finally:
        supervisor.shut_down()
