"""Tells one observer when each test starts and how it ends, whichever runner the program uses."""

from ..program import Program
from . import django_runner, pytest_runner, sympy_runner, unittest_runner
from .failures import describe_error, describe_failure
from .observer import Observer, Outcome, relay

__all__ = ["Observer", "Outcome", "describe_error", "describe_failure", "observe"]


def observe(program: Program, observer: Observer) -> None:
    relay.observer = observer
    if program.module == "pytest":
        program.args[:0] = [*pytest_runner.PLUGIN_OPTION, "-p", "no:cacheprovider"]
        return
    only = sympy_runner.take_test(program) if program.runner == "sympy" else None
    pytest_runner.observe(program, only)
    sympy_runner.observe(only)
    unittest_runner.observe()
    django_runner.observe(program)
