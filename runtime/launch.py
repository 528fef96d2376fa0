"""Runs the user's program under the debugger, the recorder or the test reporter."""

import sys

MODES = {"debug": "debugger.main", "record": "recorder.main", "evaluate": "evaluate"}


def launch(mode: str) -> None:
    preloaded = set(sys.modules)
    # Python's own cache suits the runtime, which never changes. The user's code has another.
    sys.dont_write_bytecode = False
    from sidestep_runtime.bytecode import BytecodeCache
    from sidestep_runtime.channel import Channel
    from sidestep_runtime.program import Program

    module = __import__(f"sidestep_runtime.{MODES[mode]}", fromlist=["main"])
    sys.dont_write_bytecode = True

    channel = Channel()
    request = channel.receive()
    program = Program(request["program"], preloaded)
    BytecodeCache(program.root, request["bytecode"]).install()
    module.main(channel, program, request)


launch(sys.argv[1])
