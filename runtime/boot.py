"""The first code in a sandbox, passed with `python -c`: unpacks the runtime from stdin.

Without its annotations it parses on Python 2.7, so that it can refuse an old version in words.
"""

import binascii
import json
import os
import select
import sys

MARKER = b"sidestep-stream-1\n"
SOURCE_TIME = 10**9


def read_line() -> bytes:
    # Unbuffered, so that the frames after the bundle stay in the pipe for the supervisor.
    line = b""
    while not line.endswith(b"\n"):
        line += os.read(0, 1) or sys.exit(0)
    return line


def leave_ascii_locale() -> None:
    """Python 3.6 could not name most files in it. Later versions leave it by themselves."""
    is_ascii = sys.getfilesystemencoding() == "ascii"
    env = {name: value for name, value in os.environ.items() if name not in ("LC_ALL", "LC_CTYPE")}
    env["LANG"] = "C.UTF-8"
    if is_ascii and env != dict(os.environ):
        with open("/proc/self/cmdline", "rb") as file:
            os.execve(sys.executable, file.read().split(b"\0")[:-1], env)


def boot(base: str) -> None:
    if sys.version_info < (3, 6):  # noqa: UP036
        sys.exit("Sidestep needs Python 3.6 or newer, and this is " + sys.version.split()[0])
    leave_ascii_locale()
    # A server that dies before it attaches to a pod leaves a stdin that never closes.
    if not select.select([0], [], [], 15 * 60)[0]:
        sys.exit("No server attached to it")
    # Docker clients may write their attach options to stdin before our first byte.
    while not read_line().endswith(MARKER):
        pass
    size = int(read_line())
    bundle = b""
    while len(bundle) < size:
        bundle += os.read(0, size - len(bundle)) or sys.exit(0)

    folder = os.path.join(base, "runtime")
    for name, source in json.loads(bundle).items():
        path = os.path.join(folder, name)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "wb") as file:
            file.write(binascii.a2b_base64(source) if name.endswith(".pyc") else source.encode())
        # Bytecode is valid only for a source with the time that it was compiled from.
        os.utime(path, (SOURCE_TIME, SOURCE_TIME))
    sys.path.insert(0, folder)

    from sidestep_runtime.supervisor.main import supervise

    os.write(1, MARKER)
    supervise(os.path.realpath(base))


boot(sys.argv[1])
