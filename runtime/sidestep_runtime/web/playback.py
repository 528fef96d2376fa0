"""Repeats the requests that a server was sent, so that the last can be recorded as if a test."""

import _thread
import time
from collections.abc import Callable
from typing import Any

from ..frames import Message
from ..testing.observer import relay
from .client import send
from .listening import is_tcp, on_listen, serve_in_this_process, wrap_socket_method

# A task that the handler has started may outlive the answer by this much.
SETTLE_SECONDS = 1


def play_back(requests: list[Message], name: str, is_idle: Callable[[], bool]) -> None:
    port = requests[-1]["port"]
    moved: list[Any] = []
    started: list[int] = []

    def bind_elsewhere(plain: Callable[..., None], socket: Any, address: Any) -> None:
        """The same program may be holding that port under pdb."""
        is_ours = is_tcp(socket) and address[1] in (port, 0)
        plain(socket, (address[0], 0, *address[2:]) if is_ours else address)
        if is_ours:
            moved.append(socket.getsockname()[1])

    def play(host: str, actual: int) -> None:
        for request in requests[:-1]:
            send(request, host, actual, awaits_close=True)
        relay.start(play, name)
        answer, _ = send(requests[-1], host, actual, awaits_close=True)
        deadline = time.monotonic() + SETTLE_SECONDS
        while not is_idle() and time.monotonic() < deadline:
            time.sleep(0.01)
        relay.finish(play, name, "passed" if answer.get("status", 500) < 500 else "failed")
        relay.end(name)

    def start(host: str, actual: int) -> None:
        if actual in moved and not started:
            started.append(_thread.start_new_thread(play, (host, actual)))

    wrap_socket_method("bind", bind_elsewhere)
    on_listen(start)
    serve_in_this_process()
