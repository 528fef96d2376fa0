"""pytest as a script starts it, with `pytest.main()`."""

import os
import sys
from collections.abc import Callable
from typing import Any

from ..imports import when_imported
from ..program import Program
from .observer import relay

PLUGIN_OPTION = ["-p", f"{__package__}.pytest_plugin"]


class _Selection:
    def __init__(self, wanted: Callable[[str], bool]) -> None:
        self._wanted = wanted

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        names = (item.nodeid.partition("::")[2].replace("::", ".") for item in items)
        items[:] = [item for item, name in zip(items, names, strict=True) if self._wanted(name)]


def observe(program: Program, only: str | None) -> None:
    """`only` is the name of the one test to run."""
    # The server narrows a script as `unittest.main()` understands it: -k NAME, or -k *END.
    pattern = program.args[1] if program.args[:1] == ["-k"] and program.args[1:] else ""

    def narrow(args: list[str]) -> list[_Selection]:
        if only:
            return [_Selection(lambda name: only in (name, name.partition("[")[0]))]
        if pattern.startswith("*"):
            if pattern in args[1:]:  # The script passed it on, and to pytest it is an error.
                at = args.index(pattern)
                del args[at - 1 : at + 1]
            end = pattern[1:]
            return [_Selection(lambda name: end in (name[-len(end) :], name.partition("[")[0]))]
        if pattern.isidentifier() and pattern not in args:
            return [_Selection(lambda name: pattern in name)]
        return []

    def add_plugin(config: Any) -> None:
        prepare = config._prepareconfig

        def observed(args: Any = None, plugins: Any = None, **options: Any) -> Any:
            if not relay.is_in_test and (args is None or isinstance(args, list | os.PathLike)):
                given = sys.argv[1:] if args is None else args
                args = [os.fspath(given)] if isinstance(given, os.PathLike) else list(given)
                plugins = [*(plugins or ()), *narrow(args)]
                # Only pdb has a terminal, and its user needs to see what the program prints.
                args[:0] = [*PLUGIN_OPTION, *(["--capture=no"] if os.isatty(1) else [])]
            return prepare(args, plugins, **options)

        config._prepareconfig = observed

    when_imported("_pytest.config", add_plugin)
