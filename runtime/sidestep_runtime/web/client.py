"""Sends one HTTP request to a program in the same sandbox."""

import socket
import time
from contextlib import suppress
from http.client import HTTPConnection, HTTPException, IncompleteRead

from ..channel import Channel
from ..frames import Message

MAX_BODY_BYTES = 1024 * 1024
# A reloader's port is closed for a moment while its server restarts.
CONNECT_SECONDS = 3
CLOSE_SECONDS = 2


def send(request: Message, host: str, port: int, awaits_close: bool) -> tuple[Message, bytes]:
    """The answer and its body. There is no time limit, since the program may be paused."""
    headers = {name.title(): value.encode() for name, value in request["headers"].items()}
    headers.setdefault("Host", b"localhost:%d" % request["port"])
    headers.setdefault("Connection", b"close")
    connection = HTTPConnection(host, port)
    try:
        with _connect(host, port) as stream:
            connection.sock = stream.dup()
            body = request["body"].encode() if "body" in request else None
            connection.request(request["method"], request["path"], body, headers)
            response = connection.getresponse()
            try:
                content = response.read(MAX_BODY_BYTES + 1)
            except IncompleteRead as error:
                content = error.partial
            if awaits_close:
                _await_close(stream)
    except (OSError, HTTPException, ValueError) as error:
        return {"error": f"{type(error).__name__}: {error}"}, b""
    finally:
        connection.close()
    answer = {"status": response.status, "reason": response.reason}
    return {**answer, "headers": response.getheaders()}, content


def _connect(host: str, port: int) -> socket.socket:
    deadline = time.monotonic() + CONNECT_SECONDS
    while True:
        try:
            return socket.create_connection((host, port), None)
        except ConnectionRefusedError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.05)


def _await_close(stream: socket.socket) -> None:
    """A handler can still be running when its whole answer has come."""
    stream.settimeout(CLOSE_SECONDS)
    with suppress(OSError):
        stream.recv(1)


def main() -> None:
    channel = Channel.inherit()
    request = channel.receive()
    channel.report(*send(request, request["host"], request["port"], awaits_close=False))
