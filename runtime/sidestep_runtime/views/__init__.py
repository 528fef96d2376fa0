"""Pictures of a stopped program: its objects, one value, a table. They run none of its code."""

from base64 import b64encode
from types import FrameType
from typing import Any

from ..frames import Message
from ..snapshot import Snapshotter
from ..snapshot.reprs import Reprs
from .expressions import UnreadableError, value_of
from .graph import Graph, ObjectIds
from .tables import Table, copies_of

MAX_REPRS = 30


class Viewer:
    """Follows a program from one stop to the next, to tell what has changed."""

    def __init__(self) -> None:
        self._ids = ObjectIds()
        self._reprs = Reprs()
        # Copies of the tables in sight, by their expressions: at the stop before, and at this one.
        self._tables_before: dict[str, Table] = {}
        self._tables: dict[str, Table] = {}

    def next_stop(self) -> None:
        self._tables_before, self._tables = self._tables, {}

    def objects(self, stack: list[FrameType], keeps_tables: bool) -> Message:
        """`stack` ends with the frame that is being looked at."""
        graph = Graph(self._ids)
        drawn = graph.of_stack(stack)
        self._ids.forget_others(drawn["objects"])
        if keeps_tables:
            self._tables = copies_of(graph.tables)
        return drawn

    def keep_table(self, frame: FrameType, expression: str) -> None:
        try:
            self._tables = copies_of({expression: value_of(expression, frame)})
        except UnreadableError:
            self._tables = {}

    def answer(self, frame: FrameType, question: Message) -> Message:
        expression = question["expression"]
        try:
            value = value_of(expression, frame)
            if question["kind"] == "objects":
                return {"objects": Graph(self._ids).of_value(expression, value)}
            if question["kind"] == "table":
                before = self._tables_before.get(expression)
                return {"table": Table(value).tile(question, before)}
            return {"value": self._snapshot(expression, value)}
        except UnreadableError as error:
            return {"refusal": f"{expression} {error}"}

    def _snapshot(self, name: str, value: Any) -> Message:
        snapshotter = Snapshotter(lists_reprs=True)
        snapshot = b64encode(snapshotter.take(value)).decode()
        wanted = snapshotter.with_repr[:MAX_REPRS]
        texts = self._reprs.of([each for _, each in wanted])
        reprs = {number: text for (number, _), text in zip(wanted, texts) if text}
        return {"name": name, "value": snapshot, "reprs": reprs}
