"""doctest, as `python -m doctest` and `doctest.testmod()` run it. A docstring is one test."""

import os
from functools import wraps
from typing import Any

from ..imports import when_imported
from .observer import relay

# The server knows these ids by it, since a script's doctests say nothing of what it prints.
PREFIX = "doctest:"


class ExampleFailure(AssertionError):
    """Stands for an example that printed something else, which raises nothing."""

    def __init__(self, test: Any, example: Any, got: str) -> None:
        source, expected = example.source.strip(), example.want.strip() or "nothing"
        super().__init__(f"{source} should give {expected}, and gives {got.strip() or 'nothing'}")
        self.filename = os.path.abspath(test.filename) if test.filename else None
        self.lineno = (test.lineno or 0) + example.lineno + 1


def explain(error: BaseException) -> BaseException:
    """Unpacks what doctest raises for pytest."""
    kind = type(error).__name__
    fields = vars(error)
    if kind == "MultipleDoctestFailures" and fields.get("failures"):
        return explain(fields["failures"][0])
    if kind == "DocTestFailure" and "example" in fields:
        return ExampleFailure(fields["test"], fields["example"], fields["got"])
    raised: BaseException = fields["exc_info"][1] if kind == "UnexpectedException" else error
    return raised


def observe(pattern: str) -> None:
    when_imported("doctest", lambda module: _observe(module, pattern))


def _observe(doctest: Any, pattern: str) -> None:
    if not hasattr(doctest, "DocTestRunner"):
        return
    runner = doctest.DocTestRunner
    run, failure, exception = runner.run, runner.report_failure, runner.report_unexpected_exception
    errors: list[BaseException] = []

    @wraps(run)
    def observed(self: Any, test: Any, *args: Any, **kwargs: Any) -> Any:
        name = PREFIX + test.name
        if relay.is_in_test or not test.examples:
            return run(self, test, *args, **kwargs)
        if pattern.startswith(f"*{PREFIX}") and pattern[1:] != name:
            return doctest.TestResults(0, 0)
        errors.clear()
        relay.start(self, name)
        try:
            results = run(self, test, *args, **kwargs)
            error = errors[0] if errors else None
            is_error = error is not None and not isinstance(error, AssertionError)
            outcome: Any = "error" if is_error else "failed" if results.failed else "passed"
            relay.finish(self, name, outcome, error)
            return results
        finally:
            errors.clear()
            relay.end(name)

    def failed(self: Any, out: Any, test: Any, example: Any, got: str) -> None:
        errors.append(ExampleFailure(test, example, got))
        failure(self, out, test, example, got)

    def raised(self: Any, out: Any, test: Any, example: Any, info: Any) -> None:
        errors.append(info[1])
        exception(self, out, test, example, info)

    runner.run, runner.report_failure, runner.report_unexpected_exception = observed, failed, raised
