"""How objects other than the built-in containers are read, by type."""

import array
import collections
import io
import itertools
import types
import weakref
from collections.abc import Callable
from typing import Any

from .classes import (
    PLAIN_DESCRIPTORS,
    has_hidden_state,
    has_own_repr,
    mro_of,
    name_of,
    namespace_of,
    package_of,
)

# Of a subclass of a container, such as a Counter or a deque.
MAX_ITEMS = 20_000


class Shape:
    """One of:

    - `text`: the label is all there is to show.
    - `object`: the label is a class name, and the content its stored fields.
    - `call`: the label is a class name, and the content a list of what its constructor would take.
    - `pairs`: a dict, as a list of keys with their values.
    - `items`: a tuple or a set, as a list; the label is its type.
    - `digest`: a checksum of data that was left out, so that a change to it still shows.
    - `more`: stands for as many items as the label says, left out of a container.
    - `cut`: a long string, whose content is its start, its end and its length.
    """

    __slots__ = ("content", "has_repr", "kind", "label", "original")

    def __init__(self, kind: str, label: str | int, content: Any) -> None:
        self.kind = kind
        self.label = label
        self.content = content
        # Its class says how to spell it, which only running that code can tell.
        self.has_repr = False
        # In a trimmed copy, the object with a repr that this stands for.
        self.original: object = None


Reader = Callable[[Any], Shape]

# Standard types whose own repr is short and has no side effect.
_TRUSTED_REPR = {
    "builtins": {"complex", "range", "ellipsis", "NotImplementedType"},
    "datetime": {"date", "datetime", "time", "timedelta", "timezone"},
    "decimal": {"Decimal"},
    "fractions": {"Fraction"},
    "pathlib": {"PosixPath", "PurePosixPath", "PureWindowsPath"},
    "re": {"Pattern", "Match"},
    "uuid": {"UUID"},
    "zoneinfo": {"ZoneInfo"},
}
# Their fields are the standard library's own machinery, and lead to much more of it.
_KNOWN_BY_NAME = {("threading", "Thread"): "_name", ("logging", "Logger"): "name"}
_TEST_CASE_FIELDS = {
    "_cleanups",
    "_outcome",
    "_subtest",
    "_testMethodDoc",
    "_testMethodName",
    "_type_equality_funcs",
}
# Fields that a library fills in as it goes, in values that never change. They would make every
# line look as if it changed its operands.
_CACHES = {("sympy", "Basic"): ("_mhash", "_assumptions"), ("sympy", "FactKB"): ("rules",)}

# By id, so that a class can still be collected.
_readers: dict[int, tuple[Reader, object]] = {}


def shape_of(value: Any) -> Shape:
    kind = type(value)
    key = id(kind)
    try:
        if key not in _readers:
            _readers[key] = _reader_for(kind), weakref.ref(kind, lambda _: _readers.pop(key, None))
        return _readers[key][0](value)
    except RecursionError:
        raise
    except Exception:  # Half built, most likely.
        return text(f"<{name_of(kind)}>")


def text(label: str) -> Shape:
    return Shape("text", label, None)


def _reader_for(kind: type) -> Reader:
    name: str = name_of(kind)
    package = package_of(kind)
    bases = {(package_of(base), name_of(base)) for base in mro_of(kind)}
    if name in _TRUSTED_REPR.get(package, ()):
        return lambda value: text(_trusted_repr(value))
    if ("enum", "Enum") in bases:
        return lambda value: text(f"{name}.{object.__getattribute__(value, '_name_')}")
    if ("unittest", "TestCase") in bases:
        return _test_case_reader(_field_reader(kind, name))
    if ("asyncio", "BaseEventLoop") in bases or package == "_pytest":
        return lambda _: text(f"<{name}>")
    for base, field in _KNOWN_BY_NAME.items():
        if base in bases and package == base[0]:
            return _name_reader(name, field)
    if any(origin in ("numpy", "pandas") for origin, _ in bases):
        from . import arrays

        if reader := arrays.reader_for(name, package, bases):
            return reader
    if reader := _reader_for_code(kind):
        return reader
    builtin = _reader_for_builtin(kind, name)
    reader = builtin or _field_reader(kind, name)
    caches = [field for base in bases for field in _CACHES.get(base, ())]
    has_repr = has_own_repr(kind) and (builtin is not None or not has_hidden_state(kind))
    return _adjusted(reader, name, caches, has_repr) if caches or has_repr else reader


def _adjusted(reader: Reader, name: str, caches: list[str], has_repr: bool) -> Reader:
    def read(value: Any) -> Shape:
        found = reader(value)
        if found.kind == "text":
            found = Shape("object", name, {})
        if found.kind == "object":
            for field in caches:
                found.content.pop(field, None)
        found.has_repr = has_repr
        return found

    return read


def _name_reader(name: str, field: str) -> Reader:
    return lambda value: text(f"<{name} {value.__dict__[field]}>")


def _test_case_reader(read_fields: Reader) -> Reader:
    def read(value: Any) -> Shape:
        found = read_fields(value)
        # pytest stores the test's method on the instance.
        for field in (found.content.get("_testMethodName"), *_TEST_CASE_FIELDS):
            found.content.pop(field, None)
        return found

    return read


def _trusted_repr(value: Any) -> str:
    zone = getattr(value, "tzinfo", None)
    if zone is not None and package_of(type(zone)) not in _TRUSTED_REPR:
        return f"<{value.replace(tzinfo=None)!r} in {name_of(type(zone))}>"
    return repr(value)


def _reader_for_code(kind: type) -> Reader | None:
    if issubclass(kind, type):
        return lambda value: text(f"<class {name_of(value)}>")
    if issubclass(kind, types.ModuleType):
        return lambda value: text(f"<module {object.__getattribute__(value, '__name__')}>")
    if kind is types.FunctionType or kind is types.BuiltinFunctionType:
        return lambda value: text(f"<function {value.__name__}>")
    if kind is types.MethodType:
        return lambda value: text(f"<method {value.__func__.__code__.co_name}>")
    if kind is types.GeneratorType:
        return lambda value: text(
            f"<{'' if value.gi_frame else 'finished '}generator {value.__name__}>"
        )
    if kind is types.CoroutineType:
        return lambda value: text(f"<coroutine {value.__name__}>")
    return None


def _reader_for_builtin(kind: type, name: str) -> Reader | None:
    """Subclasses of built-in types, read with the base type's methods and not their own."""
    if issubclass(kind, BaseException):
        arguments = BaseException.__dict__["args"].__get__
        return lambda value: Shape("call", name, list(arguments(value)))
    if issubclass(kind, tuple):
        for base in mro_of(kind):
            if type(fields := namespace_of(base).get("_fields")) is tuple:
                return lambda value: Shape(
                    "object", name, dict(zip(fields, tuple.__iter__(value), strict=False))
                )
    for base, copy in _COPIES:
        if issubclass(kind, base):
            return _content_reader(name, copy, _field_reader(kind, name))
    return None


def _content_reader(name: str, copy: Callable[[Any], Any], read_fields: Reader) -> Reader:
    def read(value: Any) -> Shape:
        fields = read_fields(value).content
        if fields:
            return Shape("object", name, {"<items>": copy(value), **fields})
        return Shape("call", name, [copy(value)])

    return read


def _head(items: Any, count: int) -> list[Any]:
    head = list(itertools.islice(items, MAX_ITEMS))
    return head if count <= len(head) else [*head, Shape("more", count - len(head), None)]


def _items_of(base: Any) -> Callable[[Any], list[Any]]:
    return lambda value: _head(base.__iter__(value), base.__len__(value))


def _pairs_of(base: Any) -> Callable[[Any], Shape]:
    # As pairs, because building a dict would call each key's __hash__.
    return lambda value: Shape("pairs", "", _head(base.items(value), base.__len__(value)))


_DICT_VIEWS: list[Any] = [type({}.keys()), type({}.values()), type({}.items())]
_COPIES: list[tuple[type, Callable[[Any], Any]]] = [
    (collections.OrderedDict, _pairs_of(collections.OrderedDict)),
    (dict, _pairs_of(dict)),
    *((base, _items_of(base)) for base in (list, tuple, set, frozenset, collections.deque)),
    (array.array, _items_of(array.array)),
    (io.StringIO, io.StringIO.getvalue),
    (io.BytesIO, io.BytesIO.getvalue),
    *((view, _items_of(view)) for view in _DICT_VIEWS),
    (int, int.__index__),
    (float, float.__float__),
    (str, str.__str__),
    (bytearray, lambda value: bytes(bytearray.__getitem__(value, slice(None)))),
    (bytes, lambda value: bytes.__getitem__(value, slice(None))),
]


def _field_reader(kind: type, name: str) -> Reader:
    """Reads `__dict__` and `__slots__` through their descriptors, so no property runs."""
    has_dict = False
    slots: list[tuple[str, Any]] = []
    for base in mro_of(kind):
        namespace = namespace_of(base)
        if "__dict__" in namespace and not has_dict:
            if type(namespace["__dict__"]) not in PLAIN_DESCRIPTORS:
                return lambda _: text(f"<{name}>")
            has_dict = True
        if "__slots__" in namespace:
            # Weakly by way of the name: a descriptor would keep its class alive.
            slots += [
                (field, weakref.ref(base))
                for field, member in namespace.items()
                if type(member) is types.MemberDescriptorType
            ]
    if not has_dict and not slots:
        return lambda _: text(f"<{name}>")

    def read(value: Any) -> Shape:
        fields = dict.copy(object.__getattribute__(value, "__dict__")) if has_dict else {}
        for field, owner in slots:
            try:
                fields[field] = namespace_of(owner())[field].__get__(value)
            except AttributeError:
                continue
        return Shape("object", name, fields)

    return read
