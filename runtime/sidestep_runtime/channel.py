"""A launched program's side channel to the server, apart from its terminal."""

import os
from _thread import allocate_lock
from collections import deque

from . import frames
from .frames import Message

DESCRIPTORS_VARIABLE = "SIDESTEP_CHANNEL"


class Channel:
    def __init__(self) -> None:
        self._reports, self._control = map(int, os.environ.pop(DESCRIPTORS_VARIABLE).split(","))
        os.set_inheritable(self._reports, False)
        os.set_inheritable(self._control, False)
        self.reset()

    @property
    def descriptors(self) -> tuple[int, int]:
        return self._reports, self._control

    def reset(self) -> None:
        """Begins a conversation, as a process resumed from a parked one must."""
        self._owner = os.getpid()
        self._sending = allocate_lock()
        self._is_receipt_due = False
        # The size of the bodies reported so far, but for the last few, as compressed.
        self.sent_bytes = 0
        self._decoder = frames.Decoder()
        self._inbox: deque[Message] = deque()

    def report(self, header: Message, body: bytes = b"", wait: bool = True) -> None:
        """Returns once the supervisor has this report, and has passed on all output before it.

        That wait is what orders reports and terminal output exactly. Without it, the next report
        does the waiting.
        """
        if os.getpid() != self._owner:
            return
        unsent = memoryview(frames.encode(header, body))
        with self._sending:
            self._await_receipt()
            while unsent:
                unsent = unsent[os.write(self._reports, unsent) :]
            self._is_receipt_due = True
            if wait:
                self._await_receipt()

    def _await_receipt(self) -> None:
        if self._is_receipt_due:
            self.sent_bytes = int.from_bytes(os.read(self._reports, 8), "big")
            self._is_receipt_due = False

    def receive(self) -> Message:
        while not self._inbox:
            data = os.read(self._control, 1 << 16)
            if not data:
                os._exit(1)  # The supervisor is gone, so nobody could stop this program.
            self._inbox.extend(header for header, _ in self._decoder.feed(data))
        return self._inbox.popleft()
