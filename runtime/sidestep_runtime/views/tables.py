"""Arrays, series and data frames as rows and columns, read a tile at a time."""

import array
import re
import sys
from collections.abc import Callable
from typing import Any

from ..frames import Message
from ..snapshot.arrays import as_lists, column_of
from ..snapshot.classes import name_of, package_of
from .brief import brief, shortened
from .expressions import UnreadableError

# What is copied at each stop, so that the next can mark the cells that changed.
MAX_COPIED_CELLS = 2_000_000
MAX_COPIED_COLUMNS = 1000

# A string that would pass for something else without its quotes.
_NEEDS_QUOTES = re.compile(r"|\s.*|.*\s|[-+.\d,eE]+|nan|None|True|False|.*[\0-\x1f].*", re.DOTALL)


def _is_a(value: Any, package: str, name: str) -> bool:
    kind = vars(sys.modules[package]).get(name) if package in sys.modules else None
    return isinstance(kind, type) and issubclass(type(value), kind)


def _plain_array(value: Any) -> Any:
    """Without a subclass's own indexing."""
    ndarray = sys.modules["numpy"].ndarray
    return ndarray.view(value, ndarray)


def describe_table(value: Any) -> str | None:
    """Its size, such as "3 x 2". None if it is no table."""
    try:
        if _is_a(value, "numpy", "ndarray"):
            plain = _plain_array(value)
            return f"{' × '.join(map(str, plain.shape)) or 1} {plain.dtype}"  # noqa: RUF001
        if _is_a(value, "pandas", "DataFrame"):
            return f"{len(value.index)} × {len(value.columns)}"  # noqa: RUF001
        if _is_a(value, "pandas", "Series"):
            return f"{len(value._values)} {value._values.dtype}"
    except Exception:  # Most likely its __init__ has not finished.
        return None
    return None


def base_of(value: Any) -> list[Any]:
    """The array whose memory it shares, if it is a view."""
    base = value.base if type(value) is getattr(sys.modules.get("numpy"), "ndarray", None) else None
    return [base] if _is_a(base, "numpy", "ndarray") else []


class Table:
    def __init__(self, value: Any) -> None:
        self.type = name_of(type(value))
        self._column: Callable[[int], Any]
        self._rows: Any
        self._labels: Any
        if type(value) is array.array:
            self._rows, self._labels, self._column = range(len(value)), [""], lambda _: value
        elif describe_table(value) is None:
            raise UnreadableError(f"is of type {self.type}, and no array or data frame.")
        elif _is_a(value, "pandas", "DataFrame"):
            self._rows, self._labels = value.index, value.columns
            self._column = lambda at: column_of(value, at)
        elif _is_a(value, "pandas", "Series"):
            self._rows, self._labels = value.index, ["" if value.name is None else value.name]
            self._column = lambda _: value._values
        else:
            self._read_array(_plain_array(value))
        self.cells = len(self._rows) * len(self._labels)

    def _read_array(self, cells: Any) -> None:
        if cells.dtype.names:
            records = cells.reshape(-1)
            self._rows, self._labels = range(len(records)), cells.dtype.names
            self._column = lambda at: records[cells.dtype.names[at]]
        elif cells.ndim < 2:
            self._rows, self._labels = range(cells.size), [""]
            self._column = lambda _: cells.reshape(-1)
        else:
            self._rows, self._labels = _Indexes(cells.shape[:-1]), range(cells.shape[-1])
            self._column = lambda at: cells[..., at].reshape(-1)

    def freeze(self) -> None:
        """From now on it shows the cells as they are now."""
        columns = list(map(self._column, range(len(self._labels))))
        copies = [each[:] if type(each) is array.array else each.copy() for each in columns]
        self._column = copies.__getitem__

    def tile(self, wanted: Message, before: "Table | None") -> Message:
        rows = range(len(self._rows))[wanted["row"] :][: wanted["rows"]]
        places = range(len(self._labels))[wanted["column"] :][: wanted["columns"]]
        index = _texts(self._rows[rows.start : rows.stop], _label)
        labels = _texts(self._labels[places.start : places.stop], _label)
        old_rows = before and _places_of(index, rows.start, before._rows)
        old_columns = before and _places_of(labels, places.start, before._labels)
        columns = []
        for at, place in enumerate(places):
            values = self._column(place)
            cells = _texts(values[rows.start : rows.stop], _cell)
            dtype = str(getattr(values, "dtype", ""))
            column = {"name": labels[at], "dtype": dtype, "cells": cells}
            if before and old_rows and old_columns:
                column["changed"] = before._differences(cells, old_rows, old_columns[at])
            columns.append(column)
        size = {"rows": len(self._rows), "columns": len(self._labels)}
        return {"type": self.type, "size": size, "index": index, "columns": columns}

    def _differences(self, cells: list[str], rows: list[int | None], place: int | None) -> Any:
        """Each cell that differs from this table's, with what this had there, if anything."""
        if place is None:
            return [[at, None] for at in range(len(cells))]
        values = self._column(place)
        olds = [None if row is None else _texts(values[row : row + 1], _cell)[0] for row in rows]
        return [[at, old] for at, old in enumerate(olds) if old != cells[at]]


class _Indexes:
    """The rows of an array, each named by all of its indexes but the last."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._shape = shape

    def __len__(self) -> int:
        return int(sys.modules["numpy"].prod(self._shape))

    def __getitem__(self, part: slice) -> list[Any]:
        unravel = sys.modules["numpy"].unravel_index
        return [tuple(map(int, unravel(at, self._shape))) for at in range(len(self))[part]]


def copies_of(values: dict[str, Any]) -> dict[str, Table]:
    copies, room = {}, MAX_COPIED_CELLS
    for expression, value in values.items():
        try:
            table = Table(value)
            if table.cells <= room and len(table._labels) <= MAX_COPIED_COLUMNS:
                table.freeze()
                copies[expression], room = table, room - table.cells
        except Exception:  # It is no table, or there is no memory for a copy.
            continue
    return copies


def _places_of(labels: list[str], start: int, old: Any) -> list[int | None]:
    """Where each label was before. Rows and columns may have been sorted, added or dropped."""
    if _texts(old[start : start + len(labels)], _label) == labels:
        return list(range(start, start + len(labels)))
    places = {label: at for at, label in reversed(list(enumerate(_texts(old[:], _label))))}
    return [places.get(label) for label in labels]


def _texts(values: Any, text_of: Callable[[Any], str]) -> list[str]:
    if _is_a(values, "numpy", "ndarray"):
        if values.dtype.kind in "mM":
            return list(as_lists(values))
        values = as_lists(values)
    return [text_of(each) for each in values]


def _label(value: Any) -> str:
    if type(value) is tuple:
        return ", ".join(map(_label, value))
    return shortened(value) if type(value) is str else _cell(value)


def _cell(value: Any) -> str:
    if type(value) is str and not _NEEDS_QUOTES.fullmatch(value):
        return shortened(value)
    is_scalar = package_of(type(value)) in ("numpy", "pandas", "datetime", "decimal")
    return shortened(str(value)) if is_scalar and not describe_table(value) else brief(value)
