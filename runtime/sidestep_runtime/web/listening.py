"""Notices when the program starts to listen on a TCP port."""

from _socket import AF_INET, AF_INET6, SOCK_STREAM
from collections.abc import Callable
from functools import wraps
from typing import Any

from ..imports import when_imported

_ANY_HOST = {"0.0.0.0": "127.0.0.1", "::": "::1"}
_RELOADERS = ("werkzeug._reloader", "django.utils.autoreload")


def is_tcp(socket: Any) -> bool:
    return socket.family in (AF_INET, AF_INET6) and bool(socket.type & SOCK_STREAM)


def wrap_socket_method(name: str, around: Callable[..., None]) -> None:
    """`around` is given the plain method, and then the call's own arguments."""

    def patch(module: Any) -> None:
        if not hasattr(module, "SocketIO"):  # A file of the user's by that name.
            return
        plain = getattr(module.socket, name)

        @wraps(plain)
        def method(socket: Any, *args: Any) -> None:
            around(plain, socket, *args)

        setattr(module.socket, name, method)

    when_imported("socket", patch)


def on_listen(action: Callable[[str, int], None]) -> None:
    """`action` is given the host and the port at which it can be reached."""

    def tell(plain: Callable[..., None], socket: Any, *args: Any) -> None:
        plain(socket, *args)
        if is_tcp(socket):
            host, port = socket.getsockname()[:2]
            action(_ANY_HOST.get(host, host), port)

    wrap_socket_method("listen", tell)
    # uvloop listens from C, on a socket that Python has bound.
    when_imported("uvloop", lambda _: wrap_socket_method("bind", tell))


def on_reloader(action: Callable[[], None]) -> None:
    """A reloader leaves the listening to a child process."""

    def patch(module: Any) -> None:
        plain = getattr(module, "run_with_reloader", None)

        def run(*args: Any, **kwargs: Any) -> None:
            action()
            plain(*args, **kwargs)  # type: ignore[misc]

        if plain:
            module.run_with_reloader = run

    for name in _RELOADERS:
        when_imported(name, patch)


def serve_in_this_process() -> None:
    """Turns off reloaders and workers."""

    def patch_uvicorn(module: Any) -> None:
        plain = module.Config.__init__

        def init(config: Any, *args: Any, **kwargs: Any) -> None:
            plain(config, *args, **{**kwargs, "reload": False, "workers": 1})

        module.Config.__init__ = init

    def patch_werkzeug(module: Any) -> None:
        def run(main: Callable[[], None], *_: Any, **__: Any) -> None:
            main()

        module.run_with_reloader = run

    def patch_django(module: Any) -> None:
        module.run_with_reloader = lambda main, *args, **kwargs: main(*args, **kwargs)

    when_imported("uvicorn.config", patch_uvicorn)
    when_imported(_RELOADERS[0], patch_werkzeug)
    when_imported(_RELOADERS[1], patch_django)
