"""NumPy and pandas values. Neither library is imported here: the program already has."""

import sys
import zlib
from typing import Any

from .shapes import Reader, Shape, text

MAX_WHOLE_CELLS = 2000
MAX_COLUMNS = 40
EDGE_CELLS = 3
# Checksumming runs at about 1 GB/s, on every line that has the array in a variable.
MAX_DIGEST_BYTES = 1 << 20

_SCALARS = {"Timestamp", "Timedelta", "Period", "Interval", "NaTType", "NAType"}


def reader_for(name: str, package: str, bases: set[tuple[str, str]]) -> Reader | None:
    if ("numpy", "ndarray") in bases:
        return lambda value: _array("array" if name == "ndarray" else name, value)
    if ("pandas", "DataFrame") in bases:
        return lambda value: _frame(name, value)
    if ("pandas", "Series") in bases:
        return lambda value: Shape(
            "object", name, {"values": _column(value._values), "index": _index(value.index)}
        )
    if ("pandas", "Index") in bases:
        return lambda value: Shape("call", name, [_index(value)])
    is_scalar = name in _SCALARS or bases & {("numpy", "generic"), ("numpy", "dtype")}
    if is_scalar and package in ("numpy", "pandas"):
        return lambda value: text(repr(value))
    return None


def _array(name: str, value: Any) -> Shape:
    ndarray = sys.modules["numpy"].ndarray
    plain = ndarray.view(value, ndarray)
    if name == "MaskedArray":
        return Shape("object", name, {"data": plain, "mask": value._mask})
    arguments = [_cells(plain)]
    if plain.dtype.name not in ("float64", "int64", "bool") and plain.dtype.kind != "U":
        arguments.append(text(f"dtype={plain.dtype}"))
    return Shape("call", name, arguments)


def _cells(array: Any) -> Any:
    if array.size <= MAX_WHOLE_CELLS:
        return as_lists(array)
    cells = _corners(array)
    if array.nbytes <= MAX_DIGEST_BYTES and not array.dtype.hasobject:
        cells.append(Shape("digest", zlib.crc32(array.tobytes()), None))
    return cells


def as_lists(array: Any) -> Any:
    # tolist would turn a date into an integer, and 0.1 of a float32 into 0.10000000149.
    if array.dtype.kind in "mM":
        return array.astype(str).tolist()
    if array.dtype.kind == "f" and array.dtype.itemsize < 8:
        return array.astype(str).astype(float).tolist()
    return array.tolist()


def _corners(array: Any) -> list[Any]:
    def rows(part: Any) -> list[Any]:
        return list(as_lists(part)) if part.ndim == 1 else [_corners(row) for row in part]

    left_out = len(array) - 2 * EDGE_CELLS
    if left_out <= 0:
        return rows(array)
    return [*rows(array[:EDGE_CELLS]), Shape("more", left_out, None), *rows(array[-EDGE_CELLS:])]


def _column(values: Any) -> Any:
    numpy = sys.modules["numpy"]
    if type(values) is numpy.ndarray:
        return _cells(values)
    if len(values) <= MAX_WHOLE_CELLS:
        return list(values)
    more = Shape("more", len(values) - 2 * EDGE_CELLS, None)
    return [*values[:EDGE_CELLS], more, *values[-EDGE_CELLS:]]


def _index(index: Any) -> Any:
    if type(index).__name__ == "RangeIndex":
        return range(index.start, index.stop, index.step)
    return _column(index._values)


def column_of(frame: Any, at: int) -> Any:
    """The public ways to a column fill a cache, which changes how later assignments behave."""
    read = getattr(type(frame), "_get_column_array", None)
    return read(frame, at) if read else frame._data.iget(at).internal_values()


def _frame(name: str, frame: Any) -> Shape:
    labels = list(frame.columns[:MAX_COLUMNS])
    columns: list[Any] = [(label, _column(column_of(frame, at))) for at, label in enumerate(labels)]
    if len(frame.columns) > MAX_COLUMNS:
        columns.append(Shape("more", len(frame.columns) - MAX_COLUMNS, None))
    arguments: list[Any] = [Shape("pairs", "", columns)]
    index = _index(frame.index)
    if type(index) is not range or index != range(len(frame)):
        arguments.append(index)
    return Shape("call", name, arguments)
