"""The frames of a stack and the objects that they lead to, each object once."""

from collections import deque
from collections.abc import Collection, Iterator
from itertools import count, islice
from types import FrameType
from typing import Any, Optional, Tuple

from ..frames import Message
from ..snapshot.classes import name_of
from ..snapshot.readers import shape_of
from ..snapshot.shapes import Shape
from ..versions.code import in_source_order
from .brief import brief, plain_text
from .names import shown_variables
from .tables import base_of, describe_table

# Each pdb stop is stored with its graph, so these bound the history too.
MAX_OBJECTS = 120
MAX_ENTRIES = 700
MAX_ENTRIES_OF_ONE = 40
MAX_FRAMES = 12

_FORMS = {list: "sequence", tuple: "sequence", set: "set", frozenset: "set", dict: "mapping"}

# An entry's key, what to add to its holder's expression to reach it, and its value.
_Entry = Tuple[Optional[str], Optional[str], Any]


class ObjectIds:
    """By address, since holding an object would keep it alive. One stays while it is in sight."""

    def __init__(self) -> None:
        self._ids: dict[tuple[int, int], str] = {}
        self._numbers = count(1)

    def of(self, value: object) -> str:
        key = id(value), id(type(value))
        if key not in self._ids:
            self._ids[key] = f"o{next(self._numbers)}"
        return self._ids[key]

    def forget_others(self, kept: Collection[str]) -> None:
        self._ids = {key: name for key, name in self._ids.items() if name in kept}


class Graph:
    def __init__(self, ids: ObjectIds) -> None:
        # The arrays and data frames among the objects, by their expressions.
        self.tables: dict[str, Any] = {}
        self._ids = ids
        self._objects: dict[str, Message] = {}
        # Also keeps each alive, or a temporary's address could be used twice.
        self._found: list[tuple[Any, Message, str | None]] = []
        self._room = MAX_ENTRIES

    def of_value(self, expression: str, value: Any) -> Message:
        variables = [{"key": expression, "id": self._add(value, expression)}]
        return self._with([{"name": "", "depth": 0, "variables": variables}])

    def of_stack(self, stack: list[FrameType]) -> Message:
        """From the innermost frame outwards, so that the nearest objects are read first."""
        top = stack[-1]
        frames = []
        for depth, frame in reversed(list(enumerate(stack, 1))[-MAX_FRAMES:]):
            if frame.f_locals is not frame.f_globals:
                own = in_source_order(frame.f_locals, frame.f_code)
                variables = self._variables(own, False, None if frame is not top else ())
                name = frame.f_code.co_name
                frames.append({"name": name, "depth": depth, "variables": variables})
        hidden = () if top.f_locals is top.f_globals else top.f_locals
        variables = self._variables(top.f_globals, True, hidden)
        if variables or not frames:
            frames.append({"name": "Globals", "depth": 0, "variables": variables})
        return self._with(frames[::-1])

    def _variables(
        self, namespace: Any, is_module: bool, hidden: Collection[str] | None
    ) -> list[Message]:
        """`hidden` are the names that mean something else in the top frame. None is all."""
        return [
            {"key": key, "id": self._add(value, None if hidden is None or key in hidden else key)}
            for key, value in shown_variables(namespace, is_module)
        ]

    def _with(self, frames: list[Message]) -> Message:
        # The list grows meanwhile, which makes the walk breadth first.
        for number, (value, node, expression) in enumerate(self._found):
            if number < MAX_OBJECTS and self._room > 0:
                self._read(value, node, expression)
            else:
                node.update(isUnread=True, **({"expression": expression} if expression else {}))
        return {"frames": frames, "objects": self._objects}

    def _add(self, value: Any, expression: str | None) -> str:
        name = self._ids.of(value)
        if name not in self._objects:
            node = self._objects[name] = {"type": name_of(type(value)), "form": "plain"}
            text = _leaf_text(value)
            if text is None:
                node["form"] = "fields"
                self._found.append((value, node, expression))
            else:
                node["text"] = text
        return name

    def _read(self, value: Any, node: Message, expression: str | None) -> None:
        size = describe_table(value)
        if size is None:
            form, entries, total = _contents_of(value)
        else:
            form, total = "table", 0
            entries = [("view of", None, base) for base in base_of(value)]
            node["text"] = size
            if expression:
                node["expression"], self.tables[expression] = expression, value
        node.update(form=form, entries=[])
        for key, step, held in entries:
            entry: Message = {} if key is None else {"key": key}
            text = _leaf_text(held)
            if text is None:
                entry["id"] = self._add(held, expression and step and expression + step)
            else:
                entry["text"] = text
            node["entries"].append(entry)
        self._room -= len(entries)
        if total > len(entries):
            node["more"] = total - len(entries)


def _leaf_text(value: Any) -> str | None:
    """None for what has contents, and so gets a box of its own."""
    text = plain_text(value)
    if text is not None or _form_of(value) or describe_table(value):
        return text
    return brief(value) if shape_of(value).kind == "text" else None


def _form_of(value: Any) -> str | None:
    return next((form for kind, form in _FORMS.items() if type(value) is kind), None)


def _contents_of(value: Any) -> tuple[str, list[_Entry], int]:
    """Its form, its first entries, and how many it has."""
    form, total = "fields", 0
    entries: list[_Entry] = []
    inner: Iterator[_Entry]
    for key, part in _parts_of(value):
        if key is not None:
            inner, size = iter([(key, f".{key}" if key.isidentifier() else None, part)]), 1
        elif type(part) is Shape and part.kind == "pairs":
            form, (pairs, size) = "mapping", _without_gap(part.content)
            inner = _pairs(iter(pairs))
        elif type(part) is dict:
            form, inner, size = "mapping", _pairs(iter(dict.copy(part).items())), len(part)
        elif _form_of(part):
            is_set = issubclass(type(value), (set, frozenset))
            form, (items, size) = "set" if is_set else "sequence", _without_gap(part)
            is_indexed = issubclass(type(value), (list, tuple, deque))
            inner = (
                (None if is_set else str(at), f"[{at}]" if is_indexed else None, item)
                for at, item in enumerate(items)
            )
        else:
            inner, size = iter([(None, None, part)]), 1
        entries += islice(inner, max(0, MAX_ENTRIES_OF_ONE - len(entries)))
        total += size
    return form, entries, total


def _parts_of(value: Any) -> list[tuple[str | None, Any]]:
    """Its fields by name. With no name, a copy of the items that it holds as a container."""
    if _form_of(value):
        return [(None, value)]
    shape = shape_of(value)
    if shape.kind != "object":
        return [(None, each) for each in shape.content or ()]
    fields = shape.content.items() if type(shape.content) is dict else shape.content
    return [
        (None if name == "<items>" else name if type(name) is str else brief(name), held)
        for name, held in fields
    ]


def _without_gap(items: Any) -> tuple[list[Any], int]:
    """The first items, and the count of all: a copy of a long container ends with a gap."""
    last = items[-1] if type(items) is list and items else None
    left_out = int(last.label) - 1 if type(last) is Shape and last.kind == "more" else 0
    return list(islice(items, MAX_ENTRIES_OF_ONE)), len(items) + left_out


def _pairs(pairs: Iterator[Any]) -> Iterator[_Entry]:
    for key, held in pairs:
        text = plain_text(key)
        yield text or brief(key), f"[{text}]" if text and text[-1] != "…" else None, held
