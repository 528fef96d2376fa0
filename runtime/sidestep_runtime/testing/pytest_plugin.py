"""Feeds pytest's progress to the test observer.

PYTEST_DONT_REWRITE, or a second `pytest.main()` would warn that this is imported already.
"""

from collections.abc import Generator
from typing import Any

import pytest

from .observer import relay

_RUNNER = object()


def pytest_sessionstart() -> None:
    relay.observer.runner_ready()


def pytest_runtest_logstart(nodeid: str) -> None:
    relay.start(_RUNNER, nodeid)


def pytest_runtest_logfinish(nodeid: str) -> None:
    relay.end(nodeid)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: Any, call: Any) -> Generator[None, Any, None]:
    report = (yield).get_result()
    if report.failed:
        error = call.excinfo.value if call.excinfo else None
        relay.finish(_RUNNER, item.nodeid, "failed" if call.when == "call" else "error", error)
    elif report.skipped:
        relay.finish(_RUNNER, item.nodeid, "skipped")
    elif call.when == "call":
        relay.finish(_RUNNER, item.nodeid, "passed")


def pytest_exception_interact(node: Any, call: Any) -> None:
    if call.when == "collect":
        error = call.excinfo.value
        wrapped = isinstance(error, pytest.Collector.CollectError) and error.__cause__
        relay.finish(_RUNNER, node.nodeid, "error", wrapped or error)
