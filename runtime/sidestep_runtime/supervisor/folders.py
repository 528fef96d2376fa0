"""A folder that mirrors a revision: the server writes to it and asks what changed in it."""

import fcntl
import os
import signal
import stat
import sys
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Tuple

from ..environments.baseline import Baseline
from ..environments.plan import parents_of
from ..frames import Message
from .shells import shell_processes
from .watcher import Watcher

_Signature = Tuple[int, int, int]
_Entry = Tuple[str, os.stat_result]

# A smaller folder is walked in a few milliseconds, and a machine has few watchers to give.
MIN_WATCHED_FILES = 1000
ATTEMPTS, RETRY_SECONDS = 25, 0.002


def _signature(status: os.stat_result) -> _Signature:
    # Unlike the modification time, the change time cannot be set back by `cp -p` or `touch`.
    return status.st_ctime_ns, status.st_size, status.st_ino


def _take_lease(descriptor: int) -> None:
    """Others who open the file wait until it is closed. No effect if one has it open already."""
    if sys.platform != "linux":
        return
    with suppress(OSError):  # Not every file system has leases.
        # A waiting process is announced by a signal, and this one is ignored by default.
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
        for _ in range(ATTEMPTS):
            with suppress(BlockingIOError):
                fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_WRLCK)
                return
            time.sleep(RETRY_SECONDS)


def _set_executable(descriptor: int, is_executable: bool) -> None:
    """As git does, this goes by the owner's bit, and lets whoever can read the file run it."""
    mode = stat.S_IMODE(os.fstat(descriptor).st_mode)
    if bool(mode & stat.S_IXUSR) != is_executable:
        os.fchmod(descriptor, mode | (mode & 0o444) >> 2 if is_executable else mode & ~0o111)


def remove(path: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        os.chmod(path, 0o700)
        for name in os.listdir(path):
            remove(os.path.join(path, name))
        os.rmdir(path)
    elif os.path.lexists(path):
        os.unlink(path)


class Folder:
    def __init__(self, root: str) -> None:
        self.root = root
        self._known: dict[str, _Signature] = {}
        # Folders, links, pipes and sockets.
        self._others: set[str] = set()
        self._unwritten: list[str] = []
        self._shells: dict[str, list[bytes]] | None = {}
        self._watcher: Watcher | None = None
        self._written: set[str] = set()
        self._is_all_touched = False
        self._baseline: Baseline | None = None
        # What came from the baseline, and the server has not changed.
        self._pristine: set[str] = set()
        self._empty_folders: set[str] = set()
        os.makedirs(root, exist_ok=True)

    def fill(self, baseline: Baseline, is_scratch: bool) -> None:
        """Makes an empty folder a copy of the baseline. A scratch one is cleaned, never scanned."""
        self._baseline = baseline
        self._others.update(baseline.folders)
        for name, status in baseline.fill(self.root, writes_history=not is_scratch):
            if is_scratch or stat.S_ISREG(status.st_mode):
                self._known[name] = _signature(status)
            else:
                self._others.add(name)
        if is_scratch:
            self._pristine = set(self._known)
            self._empty_folders = self._others - self._needed_folders()

    def write(self, files: list[Message], removed: list[Message], contents: bytes) -> None:
        names = {entry["path"] for entry in (*files, *removed)}
        self._pristine -= names
        if self._watcher:
            self._written |= names
        for entry in removed:
            if "leftover" in entry:
                self._discard(entry["path"], is_whole=entry["leftover"] == "whole")
            elif not self._keeps_unscanned_change(entry):
                self._remove(entry["path"])
        offset = 0
        for entry in files:
            start, offset = offset, offset + entry["size"]
            path = self._clear_path(entry["path"])
            is_new = not os.path.exists(path)
            with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o666), "wb") as file:
                if entry.get("sparesChange"):
                    _take_lease(file.fileno())
                if is_new or not self._keeps_unscanned_change(entry):
                    file.write(contents[start:offset])
                    file.truncate()
                    _set_executable(file.fileno(), bool(entry.get("executable")))
                    self._known[entry["path"]] = _signature(os.fstat(file.fileno()))

    def scan(self, skipped: list[str]) -> Message:
        """What changed since the last scan or write, and whether a shell can have done it."""
        shells_before, self._shells = self._shells, shell_processes(self.root)
        touched = self._touched()
        found = dict(self._walk(self._starting_points(touched), set(skipped)))
        # Again, since a shell may have written during the walk.
        shells = shell_processes(self.root) if shells_before or self._shells else self._shells
        files = {
            name: _signature(each) for name, each in found.items() if stat.S_ISREG(each.st_mode)
        }
        before = {name: self._known.pop(name) for name in self._within(self._known, touched)}
        others_before, others = self._within(self._others, touched), found.keys() - files.keys()
        self._known.update(files)
        self._others -= others_before
        self._others |= others
        unwritten, self._unwritten = self._unwritten, []
        return {
            "changed": [
                {
                    "path": name,
                    "size": signature[1],
                    "isNew": name not in before,
                    "executable": bool(found[name].st_mode & stat.S_IXUSR),
                }
                for name, signature in files.items()
                if before.get(name) != signature
            ],
            "removed": [name for name in before if name not in files],
            "othersMade": list(others - others_before),
            "othersRemoved": list(others_before - others),
            "unwritten": unwritten,
            "shells": None
            if shells is None
            else {
                "areAlive": bool(self._shells or shells),
                "haveRun": not shells_before == self._shells == shells
                or any(state not in (b"S", b"T") for state, *_ in shells.values()),
            },
        }

    def written(self, skipped: list[str], limit: int) -> list[Message]:
        """The files that a run has made or changed. The next `clean` still finds them."""
        touched = self._touched()
        self._is_all_touched = touched is None
        self._written |= touched or set()
        changed = (
            {"path": name, "size": status.st_size}
            for name, status in self._walk(self._starting_points(touched), set(skipped))
            if stat.S_ISREG(status.st_mode) and self._known.get(name) != _signature(status)
        )
        return list(islice(changed, limit))

    def clean(self) -> list[str]:
        """Removes all that the server did not write as it is. Returns what it must write again."""
        touched = self._touched()
        starts = list(self._starting_points(touched))
        has_folder = any(stat.S_ISDIR(status.st_mode) for _, status in starts)
        folders = self._needed_folders() if has_folder else set()
        kept = set(self._remove_unknown(starts, folders))
        lost = self._within(self._known, touched) - kept
        for name in lost:
            del self._known[name]
        for name in self._within(self._empty_folders, touched):
            with suppress(OSError):
                os.makedirs(os.path.join(self.root, name))
        return [name for name in lost if name in folders or not self._copy_again(name)]

    def read(self, name: str, max_bytes: int, offset: int) -> bytes:
        descriptor = os.open(
            os.path.join(self.root, name), os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
        )
        with open(descriptor, "rb") as file:
            if offset:
                file.seek(offset)
            return file.read(max_bytes)

    def _touched(self) -> set[str] | None:
        """The names that may have changed, with all below them. None stands for all."""
        written, self._written = self._written, set()
        is_all, self._is_all_touched = self._is_all_touched, False
        if self._watcher:
            names, watched = None if is_all else self._watcher.touched(), self._watcher.watched
            if names is not None:
                # The server may write into a tool's folder, which no scan has entered.
                above = {parent for name in written for parent in parents_of(name)}
                return names | written | {each for each in above if each + "/" not in watched}
            self._watcher.close()
            self._watcher = None
        if len(self._known) >= MIN_WATCHED_FILES:
            with suppress(OSError):
                self._watcher = Watcher(self.root)
        return None

    def _within(self, names: Collection[str], touched: set[str] | None) -> set[str]:
        if touched is None:
            return set(names)
        found = {name for name in touched if name in names}
        folders = touched & self._others
        if folders:
            prefixes = tuple(name + "/" for name in _outermost(folders))
            found.update(name for name in names if name.startswith(prefixes))
        return found

    def _needed_folders(self) -> set[str]:
        one_in_each_folder = {name.rpartition("/")[0]: name for name in self._known}
        folders = {parent for name in one_in_each_folder.values() for parent in parents_of(name)}
        return folders | self._empty_folders

    def _copy_again(self, name: str) -> bool:
        if not (self._baseline and name in self._pristine):
            return False
        # A revision may have a file where the baseline has a folder.
        if any(parent in self._known for parent in parents_of(name)):
            return False
        remove(self._clear_path(name))
        self._known[name] = _signature(self._baseline.copy(name, self.root))
        return True

    def _starting_points(self, touched: set[str] | None) -> Iterator[_Entry]:
        return self._entries("") if touched is None else self._existing(_outermost(touched))

    def _entries(self, prefix: str) -> Iterator[_Entry]:
        if self._watcher:
            self._watcher.watch(prefix)
        try:
            names = os.listdir(os.path.join(self.root, prefix))
        except OSError:
            names = []
        return self._existing(prefix + name for name in names)

    def _existing(self, names: Iterable[str]) -> Iterator[_Entry]:
        for name in names:
            try:
                yield name, os.lstat(f"{self.root}/{name}")
            except (FileNotFoundError, NotADirectoryError):
                continue

    def _walk(self, entries: Iterable[_Entry], skipped: set[str]) -> Iterator[_Entry]:
        for name, status in entries:
            yield name, status
            if stat.S_ISDIR(status.st_mode) and (
                os.path.basename(name) not in skipped
                or any(path.startswith(name + "/") for path in self._known)
            ):
                yield from self._walk(self._entries(name + "/"), skipped)

    def _remove_unknown(self, entries: Iterable[_Entry], folders: set[str]) -> Iterator[str]:
        """Yields the files that stay."""
        for name, status in entries:
            if stat.S_ISDIR(status.st_mode) and name in folders:
                yield from self._remove_unknown(self._entries(name + "/"), folders)
            elif self._known.get(name) == _signature(status):
                yield name
            else:
                remove(os.path.join(self.root, name))

    def _keeps_unscanned_change(self, entry: Message) -> bool:
        """A change that no scan has reported yet is not written over. The next scan names it."""
        if not entry.get("sparesChange"):
            return False
        try:
            status = os.lstat(os.path.join(self.root, entry["path"]))
        except OSError:
            return False
        if not stat.S_ISREG(status.st_mode) or self._known.get(entry["path"]) == _signature(status):
            return False
        self._unwritten.append(entry["path"])
        return True

    def _discard(self, name: str, is_whole: bool) -> None:
        """Removes what a program made. A folder stays if someone has put something in it."""
        path = os.path.join(self.root, name)
        with suppress(OSError):
            parent = os.path.dirname(path)
            os.chmod(parent, os.stat(parent).st_mode | stat.S_IRWXU)
            if is_whole or os.path.islink(path) or not os.path.isdir(path):
                remove(path)
            else:
                os.rmdir(path)
            self._known.pop(name, None)
            self._others.discard(name)

    def _clear_path(self, name: str) -> str:
        """Clears whatever the program left in the way, so that a write never follows a link."""
        os.makedirs(self.root, exist_ok=True)
        for parent in parents_of(name):
            folder = os.path.join(self.root, parent)
            if os.path.islink(folder) or not os.path.isdir(folder):
                remove(folder)
                os.mkdir(folder)
                self._others.add(parent)
        path = os.path.join(self.root, name)
        # A plain file is overwritten in place, which keeps the rest of a mode set with chmod.
        if os.path.islink(path) or not (os.path.isfile(path) and os.access(path, os.W_OK)):
            remove(path)
        return path

    def _remove(self, name: str) -> None:
        self._known.pop(name, None)
        remove(self._clear_path(name))
        for parent in reversed(parents_of(name)):
            folder = os.path.join(self.root, parent)
            if os.listdir(folder):
                break
            os.rmdir(folder)
            self._others.discard(parent)


def _outermost(names: set[str]) -> list[str]:
    return [name for name in names if names.isdisjoint(parents_of(name))]
