"""A folder that mirrors a revision: the server writes to it and asks what changed in it."""

import os
import stat
from collections.abc import Iterator

from ..frames import Message

_Signature = tuple[int, int, int]


def _signature(status: os.stat_result) -> _Signature:
    # Unlike the modification time, the change time cannot be set back by `cp -p` or `touch`.
    return status.st_ctime_ns, status.st_size, status.st_ino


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
        os.makedirs(root, exist_ok=True)

    def write(self, files: list[Message], removed: list[str], contents: bytes) -> None:
        for name in removed:
            self._remove(name)
        offset = 0
        for entry in files:
            path = self._make_room(entry["path"])
            with open(path, "wb") as file:
                file.write(contents[offset : offset + entry["size"]])
            offset += entry["size"]
            self._known[entry["path"]] = _signature(os.lstat(path))

    def scan(self, skipped: list[str]) -> Message:
        """The regular files that changed or went away since the last scan or write."""
        before, self._known = self._known, dict(self._walk("", set(skipped), self._known))
        return {
            "changed": [
                {"path": name, "size": signature[1]}
                for name, signature in self._known.items()
                if before.get(name) != signature
            ],
            "removed": [name for name in before if name not in self._known],
        }

    def clean(self) -> list[str]:
        """Removes all that the server did not write as it is. Returns what it must write again."""
        one_in_each_folder = {name.rpartition("/")[0]: name for name in self._known}
        folders = {parent for name in one_in_each_folder.values() for parent in _parents(name)}
        kept = set(self._remove_unknown("", folders))
        lost = [name for name in self._known if name not in kept]
        for name in lost:
            del self._known[name]
        return lost

    def read(self, name: str, max_bytes: int) -> bytes:
        descriptor = os.open(
            os.path.join(self.root, name), os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
        )
        with open(descriptor, "rb") as file:
            return file.read(max_bytes)

    def _entries(self, prefix: str) -> Iterator[tuple[str, os.stat_result]]:
        folder = os.path.join(self.root, prefix)
        try:
            names = os.listdir(folder)
        except OSError:
            return
        for name in names:
            try:
                yield prefix + name, os.lstat(folder + name)
            except FileNotFoundError:
                continue

    def _walk(
        self, prefix: str, skipped: set[str], known: dict[str, _Signature]
    ) -> Iterator[tuple[str, _Signature]]:
        for name, status in self._entries(prefix):
            if stat.S_ISREG(status.st_mode):
                yield name, _signature(status)
            elif stat.S_ISDIR(status.st_mode) and (
                os.path.basename(name) not in skipped
                or any(path.startswith(name + "/") for path in known)
            ):
                yield from self._walk(name + "/", skipped, known)

    def _remove_unknown(self, prefix: str, folders: set[str]) -> Iterator[str]:
        """Yields the files that stay."""
        for name, status in self._entries(prefix):
            if stat.S_ISDIR(status.st_mode) and name in folders:
                yield from self._remove_unknown(name + "/", folders)
            elif self._known.get(name) == _signature(status):
                yield name
            else:
                remove(os.path.join(self.root, name))

    def _make_room(self, name: str) -> str:
        """Clears whatever the program left in the way, so that a write never follows a link."""
        os.makedirs(self.root, exist_ok=True)
        for parent in _parents(name):
            folder = os.path.join(self.root, parent)
            if os.path.islink(folder) or not os.path.isdir(folder):
                remove(folder)
                os.mkdir(folder)
        path = os.path.join(self.root, name)
        # A plain file is overwritten in place, which keeps a mode set with chmod.
        if os.path.islink(path) or not (os.path.isfile(path) and os.access(path, os.W_OK)):
            remove(path)
        return path

    def _remove(self, name: str) -> None:
        self._known.pop(name, None)
        remove(self._make_room(name))
        for parent in reversed(_parents(name)):
            folder = os.path.join(self.root, parent)
            if os.listdir(folder):
                break
            os.rmdir(folder)


def _parents(name: str) -> list[str]:
    parts = name.split("/")
    return ["/".join(parts[:count]) for count in range(1, len(parts))]
