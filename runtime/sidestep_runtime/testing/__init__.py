"""Tells one observer when each test starts and how it ends, whichever runner the program uses."""

from ..program import Program
from . import django_runner, doctest_runner, pytest_runner, sympy_runner, unittest_runner
from .failures import describe_error, describe_failure
from .observer import Observer, Outcome, relay

__all__ = ["Observer", "Outcome", "describe_error", "describe_failure", "observe"]


def observe(program: Program, observer: Observer) -> None:
    relay.observer = observer
    only = sympy_runner.take_test(program) if program.runner == "sympy" else None
    pytest_runner.observe(program, only)
    if program.runner == "pytest":
        return
    sympy_runner.observe(only)
    doctest_runner.observe(program.test_pattern)
    unittest_runner.observe()
    django_runner.observe(program)
