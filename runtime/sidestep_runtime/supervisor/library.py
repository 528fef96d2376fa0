"""Finds the source of the standard library and of installed packages, and no other file."""

import os
import sys


def find_source(name: str, own_folders: list[str]) -> tuple[str, str] | None:
    """For an absolute path or one below a folder on Python's path: both of those, in that order."""
    folders = [each for each in sys.path if os.path.isabs(each)]
    # The innermost first, since site-packages lies inside the standard library's folder.
    by_depth = sorted(folders, key=len, reverse=True)
    own = tuple(os.path.join(os.path.realpath(each), "") for each in own_folders)
    installed = os.path.join(os.path.realpath(sys.prefix), "lib", "")
    for candidate in [os.path.normpath(os.path.join(each, name)) for each in folders]:
        real = os.path.realpath(candidate)
        # A virtual environment may lie among the session's files, of which some may be hidden.
        is_own = real.startswith(own) and not real.startswith(installed)
        if is_own or not (real.endswith(".py") and os.path.isfile(real)):
            continue
        for folder in by_depth:
            if candidate.startswith(os.path.join(folder, "")):
                return candidate, os.path.relpath(candidate, folder)
    return None
