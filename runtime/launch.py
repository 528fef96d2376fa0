"""Runs the user's program under the debugger, the recorder or the test reporter."""

import sys

preloaded = set(sys.modules)
# Python's own cache suits the runtime, which never changes. The user's code has another.
sys.dont_write_bytecode = False

from sidestep_runtime.isolation import load  # noqa: E402

load("sidestep_runtime.start").start_program(sys.argv[1], preloaded)
