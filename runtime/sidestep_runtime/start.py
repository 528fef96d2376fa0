"""Starts a mode: in the process that the server launched, or in a Python that the program did."""

import os
import sys
from typing import Any

from .bytecode import BytecodeCache
from .channel import Channel
from .isolation import load
from .program import Program, forget_shadowed_modules
from .subprocesses import invitation, is_resource_tracker
from .versions.process import arguments, unbuffer_output

MODES = {
    "debug": "debugger.main",
    "record": "recorder.main",
    "evaluate": "evaluate",
    "trials": "trials.main",
}


def _load_mode(mode: str) -> Any:
    module = load(f"{__package__}.{MODES[mode]}")
    sys.dont_write_bytecode = True
    return module


def start_program(mode: str, preloaded: set[str]) -> None:
    module = _load_mode(mode)
    unbuffer_output()
    channel = Channel.inherit()
    request = channel.receive()
    if request["program"].get("runner") == "tox":
        load(f"{__package__}.tox").run_until_tests(channel, request, preloaded)
    program = Program(request["program"], preloaded)
    BytecodeCache(program.root, request["bytecode"]).install()
    load(f"{__package__}.figures").windows.install(program.root)
    if "invitation" in request:
        invitation.set({**request["invitation"], "root": program.root})
    module.main(channel, program, request)


def start_subprocess(preloaded: set[str]) -> None:
    details = invitation.take()
    channel = Channel()
    request = channel.join(details) if details and not is_resource_tracker() else None
    if details and request:
        module = _load_mode(details["mode"])
        BytecodeCache(details["root"], details["bytecode"]).install()
        load(f"{__package__}.figures").windows.install(details["root"])
        # Python has yet to put the script's folder on its path.
        script = os.path.abspath(arguments()[0])
        forget_shadowed_modules(preloaded, os.path.dirname(script))
        invitation.set(details)
        module.follow(channel, details, request)
