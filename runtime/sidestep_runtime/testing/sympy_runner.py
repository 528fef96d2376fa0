"""SymPy's own runner, which `bin/test` starts up to 1.12. Later versions start pytest."""

import os
from collections.abc import Callable
from typing import Any

from ..imports import when_imported
from ..program import Program
from .observer import Outcome, relay

_OUTCOMES: dict[str, Outcome] = {
    "test_pass": "passed",
    "test_xpass": "passed",
    "test_skip": "skipped",
    "test_xfail": "skipped",
}


def take_test(program: Program) -> str | None:
    """`bin/test` has no way to name exactly one test, so FILE::NAME is understood for it here."""
    for at, arg in enumerate(program.args):
        if ".py::" in arg:
            program.args[at], _, name = arg.partition("::")
            return name.replace("::", ".")
    return None


def observe(only: str | None) -> None:
    def attach(module: Any) -> None:
        reporter = getattr(module, "PyTestReporter", None)
        # The old module lived on for a while, as an alias of the new one.
        if reporter and reporter.__module__ == module.__name__:
            _stay_in_process(module)
            _Progress().follow(reporter)
            if only:
                module.SymPyTests.matches = lambda _, test: test.__name__ == only

    when_imported("sympy.testing.runtests", attach)
    when_imported("sympy.utilities.runtests", attach)


def _stay_in_process(module: Any) -> None:
    """The subprocess is there to randomise hashes, which Python 3 does by itself."""
    start = module.run_in_subprocess_with_hash_randomization

    def declined(function: str, *args: Any, **kwargs: Any) -> Any:
        return function != "_test" and start(function, *args, **kwargs)

    module.run_in_subprocess_with_hash_randomization = declined


class _Progress:
    def __init__(self) -> None:
        self._root = os.getcwd()
        self._file = ""
        self._test: str | None = None

    def follow(self, reporter: type) -> None:
        def before(method: str, notify: Callable[..., None]) -> None:
            original = getattr(reporter, method)

            def observed(instance: object, *args: Any, **kwargs: Any) -> Any:
                notify(*args)
                return original(instance, *args, **kwargs)

            setattr(reporter, method, observed)

        before("entering_filename", self._enter_file)
        before("entering_test", self._enter_test)
        before("test_fail", lambda info: self._end("failed", info[1]))
        before("test_exception", self._raised)
        before("import_error", self._failed_to_load)
        for method, outcome in _OUTCOMES.items():
            before(method, lambda *_, outcome=outcome: self._end(outcome))

    def _enter_file(self, filename: str, *_: Any) -> None:
        self._file = os.path.relpath(filename, self._root)

    def _enter_test(self, test: Any) -> None:
        if hasattr(test, "__name__"):  # A doctest has none.
            self._test = f"{self._file}::{test.__name__}"
            relay.start(self, self._test)

    def _end(self, outcome: Outcome, error: BaseException | None = None) -> None:
        test, self._test = self._test, None
        if test:
            relay.finish(self, test, outcome, error)
            relay.end(test)

    def _raised(self, info: Any) -> None:
        if self._test:
            self._end("error", info[1])
        else:  # While a file was loaded, which only the runner's frame can name.
            self._failed_to_load(info[2].tb_frame.f_locals.get("filename", self._root), info)

    def _failed_to_load(self, filename: str, info: Any) -> None:
        relay.finish(self, os.path.relpath(filename, self._root), "error", info[1])
