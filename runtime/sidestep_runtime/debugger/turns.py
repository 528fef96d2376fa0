"""Gives the prompt to one thread at a time, of all the program's processes.

The turn is a lock on a file, so it is free again however its holder ends.
"""

import os
import struct
import time
from _thread import get_ident
from collections.abc import Iterator
from contextlib import contextmanager
from fcntl import LOCK_EX, LOCK_UN, flock

# How long a thread that is being stepped keeps its claim. Without one, each `next` would hop to
# another thread that waits at a breakpoint; without an end, a step that blocks on it would hang.
CLAIM_SECONDS = 0.5

# In the file: the process and thread that stopped last, when it went on, and when its claim ends.
_LAST_STOP = struct.Struct("qQdd")


class Turns:
    def __init__(self, path: str) -> None:
        self._path = path
        self._opened: set[int] = set()
        # The thread of this process that has the turn. It alone may use the rest.
        self.holder: int | None = None
        self.last_process = self.last_thread = 0
        self.last_went_on = self._claim_ends = 0.0

    def begin_run(self) -> None:
        with open(self._path, "wb") as file:
            file.write(_LAST_STOP.pack(os.getpid(), get_ident(), 0, 0))

    def after_fork(self) -> None:
        self.holder = None
        while self._opened:
            os.close(self._opened.pop())

    @contextmanager
    def take(self) -> Iterator[None]:
        if self.holder == get_ident():  # `debug` stops inside a stop.
            yield
            return
        lock = os.open(self._path, os.O_RDWR)
        self._opened.add(lock)
        try:
            self._wait(lock)
            self.holder = get_ident()
            try:
                yield
            finally:
                self.holder = None
                if lock in self._opened:
                    last = self.last_process, self.last_thread, self.last_went_on, self._claim_ends
                    os.pwrite(lock, _LAST_STOP.pack(*last), 0)
                    flock(lock, LOCK_UN)
        finally:
            if lock in self._opened:
                self._opened.remove(lock)
                os.close(lock)

    def went_on(self, is_stepping: bool) -> None:
        self.last_went_on = time.monotonic()
        self._claim_ends = self.last_went_on + CLAIM_SECONDS * is_stepping

    def _wait(self, lock: int) -> None:
        while True:
            flock(lock, LOCK_EX)
            last = _LAST_STOP.unpack(os.pread(lock, _LAST_STOP.size, 0))
            wait = 0 if last[:2] == (os.getpid(), get_ident()) else last[3] - time.monotonic()
            if wait <= 0:
                self.last_process, self.last_thread, self.last_went_on, self._claim_ends = last
                return
            flock(lock, LOCK_UN)
            time.sleep(wait)
