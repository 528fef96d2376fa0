"""A value in a few characters, for a box in a diagram or a cell in a table."""

from typing import Any

from ..snapshot.classes import SCALARS, name_of
from ..snapshot.readers import shape_of

MAX_CHARS = 80
MAX_INT_BITS = 4096
MAX_TUPLE_ITEMS = 6


def plain_text(value: Any) -> str | None:
    """The text of a number, a string or a short tuple of those, which never change. Else None."""
    kind = type(value)
    if kind is int and value.bit_length() > MAX_INT_BITS:
        return f"<int of {value.bit_length()} bits>"
    if id(kind) in SCALARS:
        return shortened(repr(value[: MAX_CHARS + 1] if kind is str or kind is bytes else value))
    if kind is not tuple or len(value) > MAX_TUPLE_ITEMS:
        return None
    if not all(id(type(each)) in SCALARS for each in value):
        return None
    items = ", ".join(map(brief, value))
    return shortened(f"({items},)" if len(value) == 1 else f"({items})")


def brief(value: Any) -> str:
    text = plain_text(value)
    if text is not None:
        return text
    shape = shape_of(value)
    return shortened(str(shape.label)) if shape.kind == "text" else f"<{name_of(type(value))}>"


def shortened(text: str) -> str:
    return text if len(text) <= MAX_CHARS else text[: MAX_CHARS - 1] + "…"
