"""Runs the user's script, module or `-c` code in this process, as `python` itself would."""

import os
import runpy
import sys
from collections.abc import Callable
from importlib.machinery import BuiltinImporter, PathFinder, SourceFileLoader
from types import CodeType, ModuleType

from .console_scripts import find_script
from .frames import Message
from .isolation import of_program
from .scope import COMMAND_FILE
from .tracebacks import drop_runtime_frames
from .versions import DEDENTS_COMMANDS, without_suffix
from .versions.process import replace_command


class Program:
    def __init__(self, spec: Message, preloaded: set[str]) -> None:
        self.root = os.getcwd()
        self.module: str | None = spec.get("module")
        # "pytest", "unittest", "django", "sympy" or "tox", where the command tells.
        self.runner: str | None = spec.get("runner")
        self.code: str | None = spec.get("code")
        self.args: list[str] = spec["args"]
        self.include: list[str] = spec["include"]
        self._script: str = (
            find_script(spec["executable"]) if "executable" in spec else spec.get("script", "")
        )
        self._preloaded = preloaded
        if "stdin" in spec:
            try:
                os.dup2(os.open(spec["stdin"], os.O_RDONLY), 0)
            except OSError as error:
                sys.exit(f"Cannot read the input file {spec['stdin']}: {error.strerror}")
        elif "input" in spec:
            from tempfile import TemporaryFile  # Here, because it is slow to import.

            # A file, unlike a pipe, holds any amount, and a parked process can go back in it.
            with TemporaryFile() as file:
                file.write(spec["input"].encode())
                file.seek(0)
                os.dup2(file.fileno(), 0)
        if spec.get("folder"):  # tox's `changedir`.
            os.chdir(spec["folder"])

    @property
    def is_test_runner(self) -> bool:
        return self.runner is not None

    @property
    def test_pattern(self) -> str:
        """The server narrows a script as `unittest.main()` understands it: -k NAME, or -k *END."""
        return self.args[1] if self.args[:1] == ["-k"] and self.args[1:] else ""

    def run(self, on_start: Callable[[], None], on_crash: Callable[[BaseException], None]) -> None:
        """Calls `on_crash` after printing an uncaught exception, and then exits with status 1."""
        if self.code is not None:
            self.code = _register_command(self.code)
        main = self._take_over_interpreter()
        try:
            if self.module:
                on_start()
                if self.module == "doctest":
                    self._run_doctest()
                runpy._run_module_as_main(self.module)  # type: ignore[attr-defined]
            elif self._script.endswith(".ipynb"):
                from . import notebook  # Here, because it is slow to import.

                code = notebook.compile_notebook(str(main.__file__), self._script, main)
                on_start()
                notebook.run_notebook(code, main)
            else:
                code = self._compile(main)
                on_start()
                exec(code, main.__dict__)
        except SystemExit:
            raise
        except BaseException as error:
            drop_runtime_frames(error)
            sys.excepthook(type(error), error, error.__traceback__)
            on_crash(error)
            sys.exit(1)

    def _run_doctest(self) -> None:
        """As the imported module, whose tests are observed. Returns if the user shadows it."""
        doctest = of_program("doctest")
        if hasattr(doctest, "DocTestRunner"):
            sys.argv = [doctest.__file__, *self.args[2 if self.test_pattern else 0 :]]
            sys.exit(doctest._test())

    def _compile(self, main: ModuleType) -> CodeType:
        if self.code is not None:
            return compile(self.code, COMMAND_FILE, "exec", dont_inherit=True)
        return compile(self._read_script(), str(main.__file__), "exec", dont_inherit=True)

    def _read_script(self) -> bytes:
        try:
            with open(self._script, "rb") as file:
                return file.read()
        except OSError as error:
            print(f"python: can't open file {self._script!r}: {error.strerror}", file=sys.stderr)
            sys.exit(2)

    def _take_over_interpreter(self) -> ModuleType:
        main = ModuleType("__main__")
        main.__dict__["__builtins__"] = of_program("builtins")
        if self.module:
            target = ["-m", self.module]
            sys.path[0] = os.getcwd()
        elif self.code is not None:
            target = ["-c", self.code]
            main.__dict__["__loader__"] = BuiltinImporter
            sys.path[0] = ""
        else:
            target = [self._script]
            main.__file__ = os.path.abspath(self._script)
            main.__loader__ = SourceFileLoader("__main__", main.__file__)
            sys.path[0] = os.path.dirname(main.__file__)
        sys.modules["__main__"] = main
        replace_command([*target, *self.args])
        sys.argv = [target[0], *self.args]
        forget_shadowed_modules(self._preloaded, sys.path[0])
        return main


def forget_shadowed_modules(preloaded: set[str], folder: str) -> None:
    """The runtime shares `random` and `typing`; the user's own `random.py` must still win."""
    ours = set(sys.modules) - preloaded
    for top in {name.partition(".")[0] for name in ours} - preloaded:
        origin = getattr(getattr(sys.modules.get(top), "__spec__", None), "origin", None)
        spec = PathFinder.find_spec(top, [folder])
        if spec and spec.origin and origin not in ("built-in", "frozen"):
            for name in ours:
                if name.partition(".")[0] == top:
                    del sys.modules[name]


def _register_command(code: str) -> str:
    """Lets pdb and tracebacks show its lines, and returns it as Python would run it."""
    import linecache  # Here, because it is slow to import before 3.13.

    if DEDENTS_COMMANDS:
        from textwrap import dedent

        code = dedent(code)
    lines = [line + "\n" for line in without_suffix(code, "\n").split("\n")]
    for cache in (linecache.cache, of_program("linecache").cache):
        cache[COMMAND_FILE] = (len(code), None, lines, COMMAND_FILE)
    return code
