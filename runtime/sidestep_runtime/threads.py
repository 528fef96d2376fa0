"""The program's threads, read without calling `threading`, which it may have patched."""

from _thread import get_ident

from .isolation import of_program


def thread_name() -> str:
    thread = of_program("threading")._active.get(get_ident())
    return str(thread._name) if thread else f"Thread {get_ident():x}"
