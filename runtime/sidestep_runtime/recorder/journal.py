"""The recording as a stream of records, sent to the server in chunks.

A record is a tag byte and three little-endian 32-bit integers; docs/formats.md lists their meaning.
The open chunk is a memory-mapped file, so it outlives a crash, a kill or `os._exit`: the server
reads it when the process has ended, however it ended.
"""

import json
import mmap
import struct
from _thread import allocate_lock
from collections.abc import Callable
from os import getpid

from ..frames import Message

CHUNK_BYTES = 256 * 1024
# Values repeat across frames, so each is written once and then named by number.
MAX_REMEMBERED_BYTES = 4 * 1024 * 1024

(
    CHUNK,
    NOTE,
    VALUE,
    CALL,
    ARGUMENT,
    CONTEXT,
    LINE,
    CHANGE,
    DELETE,
    RETURN,
    RAISE,
    UNWIND,
    YIELD,
    RESUME,
    TRIMMED,
    HIT,
    ORDINAL,
) = range(1, 18)

pack = struct.Struct("<Biii").pack


def map_spool(path: str, size: int) -> mmap.mmap:
    with open(path, "w+b") as file:
        file.write(bytes(size))
        file.flush()
        return mmap.mmap(file.fileno(), size)


class Journal:
    def __init__(self, path: str, send: Callable[[bytes], None]) -> None:
        self._buffer = map_spool(path, CHUNK_BYTES)
        # For the hottest paths. On a full chunk it raises ValueError, and `write` takes over.
        self.append = self._buffer.write
        self._send = send
        self._owner = getpid()
        # Called with the lock released, so it may write.
        self.on_chunk: Callable[[], None] = lambda: None
        self._flushing = allocate_lock()
        self._next_value = iter(range(1 << 30)).__next__
        self._remembered_bytes = 0
        self.known: dict[object, int] = {}
        self._chunks = 0
        self.append(pack(CHUNK, 0, 0, 0))

    def write(self, record: bytes) -> None:
        try:
            self.append(record)
        except ValueError:
            self._write_to_next_chunk(record)

    def note(self, note: Message) -> None:
        if getpid() != self._owner:  # A fork shares the open chunk, and would write over it.
            return
        text = json.dumps(note).encode()
        self.write(pack(NOTE, 0, 0, len(text)) + text)

    def add_value(self, key: object, snapshot: bytes) -> int:
        """Returns an even reference. An odd one is a small integer, and needs no record."""
        number = self._next_value()
        self.write(pack(VALUE, number, 0, len(snapshot)) + snapshot)
        self._remembered_bytes += len(snapshot) + 100
        if self._remembered_bytes > MAX_REMEMBERED_BYTES:
            self._remembered_bytes = 0
            self.known.clear()
        self.known[key] = number * 2
        return number * 2

    def flush(self) -> None:
        with self._flushing:
            self._start_chunk(b"")

    def _write_to_next_chunk(self, record: bytes) -> None:
        with self._flushing:
            try:
                self.append(record)  # Another thread may have made room meanwhile.
            except ValueError:
                self._start_chunk(record)
        self.on_chunk()

    def _start_chunk(self, first_record: bytes) -> None:
        buffer = self._buffer
        buffer.seek(CHUNK_BYTES)  # From here on, other threads wait at the lock.
        self._send(buffer[:])
        self._chunks += 1
        start = pack(CHUNK, self._chunks, 0, 0) + first_record
        buffer[:] = start.ljust(CHUNK_BYTES, b"\0")
        buffer.seek(len(start))
