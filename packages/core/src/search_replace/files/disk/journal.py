"""The rollback journal, and the one recovery routine that serves exceptions and kills alike.

The journal is written before any other file, and names them all. While it has its first name the
write has not happened, and recovery rolls it back. Once renamed, recovery only clears up.
"""

import errno
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from ...errors import PathEscapeError, StorageError
from ..paths import OWN_PREFIX, is_reserved
from . import syscalls

PENDING, COMMITTED = OWN_PREFIX + "journal", OWN_PREFIX + "committed"
_VERSION = 1


class Entry(NamedTuple):
    path: str
    old: str | None
    new: str | None
    """SHA-256 digests, None for no file. Both are None where there is nothing to roll back."""


class Journal(NamedTuple):
    root: str
    token: str
    entries: list[Entry]
    folders: list[str]

    def target(self, index: int) -> str:
        return os.path.join(self.root, *self.entries[index].path.split("/"))

    def staged(self, index: int) -> str:
        return self._beside(index, "new")

    def backup(self, index: int) -> str:
        return self._beside(index, "old")

    def _beside(self, index: int, suffix: str) -> str:
        name = f"{OWN_PREFIX}{self.token}-{index}.{suffix}"
        return os.path.join(os.path.dirname(self.target(index)), name)

    def save(self, *, fsync: bool) -> None:
        import json

        def content(own: os.stat_result) -> bytes:
            files = [entry._asdict() for entry in self.entries]
            rest = json.dumps({"token": self.token, "files": files, "folders": self.folders})
            return _opening(self.root, own) + rest[1:].encode()

        syscalls.create(os.path.join(self.root, PENDING), content, None, fsync=fsync)

    def after_rollback(self, index: int, now: bytes | None) -> bytes | None:
        """What a file that holds `now` will hold once this write is rolled back."""
        _, old, new = self.entries[index]
        backup = syscalls.read(self.backup(index)) if old else None
        return backup if digest(now) == new and digest(backup) == old else now

    def roll_back(self) -> list[str]:
        """Restore each file that still has the new bytes, and say what became of the files."""
        notes = []
        for index, (path, old, new) in enumerate(self.entries):
            if old == new:
                continue
            now = _digest_at(self.target(index))
            if now == new and old is None:
                syscalls.remove(self.target(index))
            elif now == new and _digest_at(self.backup(index)) == old:
                syscalls.replace(self.backup(index), self.target(index))
            else:
                notes += [] if now == old else [f"{path} was changed since, and is kept as it is."]
                continue
            notes.append(f"{path} was restored.")
        return notes

    def clear(self, name: str) -> None:
        """Remove the temporary files, and last of all the journal, which has this `name`."""
        for index in range(len(self.entries)):
            for path in (self.staged(index), self.backup(index)):
                with _unless_hopeless():
                    syscalls.remove(path)
        for folder in reversed(self.folders if name == PENDING else []):
            with _unless_hopeless():
                syscalls.remove_if_empty(os.path.join(self.root, folder))
        syscalls.remove(os.path.join(self.root, name))


@contextmanager
def _unless_hopeless() -> Iterator[None]:
    """Litter that can never be removed must not keep the journal, and so block every write."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOTDIR, errno.ENAMETOOLONG, errno.EPERM, errno.EACCES):
            raise


def interrupted_write_of(path: str) -> tuple[Journal, int] | None:
    """The journal and entry of an unfinished write to this file, from any root above it."""
    folder = path
    while folder != (folder := os.path.dirname(folder)):
        with suppress(OSError, StorageError):
            journal = _load(folder, PENDING)
            for index, entry in enumerate(journal.entries if journal else ()):
                if journal and entry.old != entry.new and journal.target(index) == path:
                    return journal, index
    return None


def digest(data: bytes | None) -> str | None:
    import hashlib

    return None if data is None else hashlib.sha256(data).hexdigest()


def _digest_at(path: str) -> str | None:

    try:
        found = syscalls.status(path)
    except NotADirectoryError:
        return "replaced"
    return digest(syscalls.read(path)) if not found or stat.S_ISREG(found.st_mode) else "replaced"


def recover(root: str) -> tuple[str, ...]:
    notes = []
    for name in (COMMITTED, PENDING):
        if journal := _load(root, name):
            outcome = "rolled back" if name == PENDING else "found complete"
            notes.append(f"An interrupted write was {outcome}.")
            notes += journal.roll_back() if name == PENDING else []
            journal.clear(name)
    return tuple(notes)


def _opening(root: str, own: os.stat_result) -> bytes:
    """The journal's first bytes. The inodes tie it to this file in this folder."""
    inodes = own.st_ino, os.stat(root).st_ino
    return b'{"version": %d, "inode": %d, "root_inode": %d, ' % (_VERSION, *inodes)


def _load(root: str, name: str) -> Journal | None:
    path = os.path.join(root, name)
    own = syscalls.status(path)
    if own is None:
        return None
    import json

    foreign = StorageError(
        f"{path} was not written in this folder by this release, so it is not trusted. "
        f"Check the files that it names, then delete it and any other {OWN_PREFIX}* files."
    )
    if not stat.S_ISREG(own.st_mode):
        raise foreign
    text, opening = syscalls.read(path) or b"", _opening(root, own)
    if not opening.startswith(text[: len(opening)]):
        raise foreign
    try:
        data = json.loads(text)
    except ValueError:  # Cut short while it was written, so nothing else had begun.
        return Journal(root, "", [], [])
    try:
        journal = Journal(root, data["token"], [Entry(**f) for f in data["files"]], data["folders"])
        paths = [entry.path for entry in journal.entries] + journal.folders
        if re.fullmatch(r"[0-9a-f]+", journal.token) and all(_confined(root, p) for p in paths):
            return journal
    except (PathEscapeError, LookupError, TypeError, ValueError) as error:
        raise foreign from error
    raise foreign


def _confined(root: str, path: str) -> bool:
    folder, _, name = path.rpartition("/")
    plain = name not in ("", ".", "..") and not os.path.isabs(path) and not is_reserved(path)
    return plain and syscalls.resolve(root, folder or ".") == (folder or ".")
