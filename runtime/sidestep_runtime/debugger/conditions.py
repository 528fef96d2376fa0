"""Breakpoints' conditions. bdb stops at one that raises, and would not say why."""

from _thread import get_ident
from collections.abc import Mapping
from typing import Any

from ..testing import describe_error
from .evaluation import mangled, run

_failures: dict[int, str] = {}


def holds(condition: str, module: dict[str, Any], own: Mapping[str, Any]) -> bool:
    try:
        return bool(run(mangled(condition, module, own), module, own))
    except Exception as error:
        _failures[get_ident()] = f'The condition "{condition}" raised {describe_error(error)}'
        raise


def take_failure() -> str | None:
    return _failures.pop(get_ident(), None)
