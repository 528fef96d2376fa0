"""The debuggers and tracers that a program brings: `pdb.set_trace()`, `--pdb`, coverage."""

import sys
from collections.abc import Callable
from functools import wraps
from types import TracebackType
from typing import Any

from .imports import when_imported
from .isolation import of_program


class Stops:
    """Where a program's requests for a prompt lead. These let it run on."""

    def stop_soon(self) -> None:
        pass

    def post_mortem(self, cause: BaseException | TracebackType) -> None:
        pass


_stops: list[Stops] = []


def redirect(stops: Stops | None = None) -> None:
    """May be called again, since pytest installs hooks of its own."""
    is_first = not _stops
    _stops[:] = [stops or Stops()]
    sys.breakpointhook = _set_trace
    if is_first:
        when_imported("pdb", _redirect_pdb)


def _set_trace(*_: Any, **__: Any) -> None:
    _stops[0].stop_soon()


def _redirect_pdb(pdb: Any) -> None:
    """On the class, which pytest, doctest and ipdb build on."""

    def instead(name: str, replacement: Callable[..., Any]) -> None:
        original = getattr(pdb.Pdb, name)

        @wraps(original)
        def method(debugger: Any, *args: Any, **kwargs: Any) -> Any:
            # One that was given its commands in a stream is being tested, not used.
            is_scripted = debugger.stdin not in (sys.stdin, sys.__stdin__)
            return (
                original(debugger, *args, **kwargs) if is_scripted else replacement(*args, **kwargs)
            )

        setattr(pdb.Pdb, name, method)

    def runcall(function: Any, /, *args: Any, **kwargs: Any) -> Any:
        _set_trace()
        return function(*args, **kwargs)

    def interaction(_: object, cause: BaseException | TracebackType | None) -> None:
        if cause:
            _stops[0].post_mortem(cause)

    def running(execute: Callable[..., Any]) -> Callable[..., Any]:
        def run(code: Any, globals: Any = None, locals: Any = None) -> Any:
            return runcall(execute, code, globals or vars(of_program("__main__")), locals)

        return run

    if hasattr(pdb, "Pdb"):
        instead("set_trace", _set_trace)
        instead("interaction", interaction)
        instead("runcall", runcall)
        instead("run", running(exec))
        instead("runeval", running(eval))


def switch_off_coverage() -> None:
    """It would take the one trace function that a thread has, and so pass every breakpoint."""

    def disarm(module: Any) -> None:
        for name in ("start", "stop", "pause", "resume"):
            if hasattr(module, "Collector"):
                setattr(module.Collector, name, lambda _: None)

    when_imported("coverage.collector", disarm)
