"""Runs the program plainly, and reports each test and an uncaught exception."""

from . import other_debuggers, testing
from .channel import Channel
from .figures import windows
from .frames import Message
from .offline import refuse_network
from .output_order import keep_order
from .program import Program
from .scope import Scope
from .testing.observer import relay
from .testing.order import put_first
from .web.listening import on_listen, on_reloader


class Reporter(testing.Observer):
    def __init__(self, channel: Channel, scope: Scope) -> None:
        self._channel = channel
        self._scope = scope

    def runner_ready(self) -> None:
        self._channel.report_last_line()
        other_debuggers.redirect()

    def started(self, test: str) -> None:
        self._channel.report({"type": "test-started", "id": test})

    def finished(self, test: str, outcome: testing.Outcome, error: BaseException | None) -> None:
        failure = testing.describe_failure(error, self._scope)
        self._channel.report({"type": "test", "id": test, "outcome": outcome, **failure})

    def crashed(self, error: BaseException) -> None:
        self._channel.report({"type": "crash", **testing.describe_failure(error, self._scope)})


def main(channel: Channel, program: Program, request: Message) -> None:
    keep_order()
    reporter = Reporter(channel, Scope(program.root, []))
    testing.observe(program, reporter)
    put_first(request.get("first", []))
    offline = request.get("offline")
    if offline:
        refuse_network(lambda: channel.report({"type": "network"}), offline["refusesPrograms"])
    windows.channel = channel

    def report_server(*_: object) -> None:
        if not relay.is_in_test:
            channel.report({"type": "listening"})

    if not program.is_test_runner:
        on_listen(report_server)
        on_reloader(report_server)
    other_debuggers.redirect()  # Nobody is at this run's keyboard.
    channel.report_last_line()
    program.run(on_start=lambda: None, on_crash=reporter.crashed)
