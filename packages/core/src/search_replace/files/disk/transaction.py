"""Write several files as one, after the manner of SQLite's rollback journal.

Journal; stage each new file beside its target and keep a backup; replace the targets; rename the
journal, which is the commit; clear up. A lone file's own rename is its commit, so it needs no
backup, and its journal only serves to find the litter.
"""

import os
import posixpath
import stat
from collections.abc import Sequence
from contextlib import suppress

from ...errors import StorageError
from ...types import FileChange
from ...words import note, say
from ..store import Receipt, stale, write_failed
from . import syscalls
from .journal import COMMITTED, PENDING, Entry, Journal, digest, recover


def commit(root: str, changes: Sequence[FileChange], undoing: Receipt, *, fsync: bool) -> Receipt:
    try:
        write = _Write(root, changes, undoing, fsync)
    except OSError as error:
        raise write_failed(error) from error
    notes: tuple[str, ...] = tuple(note(path, 0, say("hard_link")) for path in write.linked)
    try:
        write.stage()
        write.put_in_place()
        write.finish()
    except BaseException as error:
        in_place = write.is_in_place()
        _recover_after(root, error, in_place=in_place)
        if not isinstance(error, OSError):
            raise
        if not in_place:
            raise write_failed(error) from error
        # Reporting a failure now would make the model send an applied edit again.
        notes += (f"The edits were written, but clearing up afterwards failed: {error}",)
    return Receipt(notes, write.deleted_attributes(), tuple(write.journal.folders))


def _recover_after(root: str, cause: BaseException, *, in_place: bool) -> None:
    try:
        recover(root)
    except OSError as error:
        if not in_place:
            raise StorageError(
                f"The write failed ({cause}), and so did its rollback ({error}). "
                "The next apply, or recover(), will finish the rollback."
            ) from cause


class _Write:
    def __init__(
        self, root: str, changes: Sequence[FileChange], undoing: Receipt, fsync: bool
    ) -> None:
        self._root, self._changes, self._undoing, self._fsync = root, changes, undoing, fsync
        self._alone = len(changes) == 1
        self._committing = self._committed = False
        entries = [Entry(change.path, None, None) for change in changes]
        if not self._alone:
            for change in changes:
                self._verify(change)
            entries = [Entry(c.path, digest(c.before), digest(c.after)) for c in changes]
        self._attributes: dict[str, syscalls.Attributes] = {}
        for change in changes:
            if change.before is not None:
                try:
                    self._attributes[change.path] = syscalls.attributes_of(self._full(change.path))
                except FileNotFoundError:
                    raise stale(change.path) from None
        kept = [c.path for c in changes if c.kind == "update"]
        self.linked = [path for path in kept if syscalls.has_other_names(self._full(path))]
        self.journal = Journal(root, os.urandom(6).hex(), entries, self._missing_folders())

    def _full(self, path: str) -> str:
        return os.path.join(self._root, path)

    def _attributes_for(self, change: FileChange) -> syscalls.Attributes | None:
        """They follow the content: from where it moved, or from the write that is being undone."""
        restored = None if change.moved_from else self._undoing.attributes.get(change.path)
        return restored or self._attributes.get(change.moved_from or change.path)

    def _missing_folders(self) -> list[str]:
        missing = set()
        for change in self._changes:
            folder = posixpath.dirname(change.path) if change.before is None else ""
            while folder and folder not in missing and not syscalls.status(self._full(folder)):
                missing.add(folder)
                folder = posixpath.dirname(folder)
        return sorted(missing)

    def _verify(self, change: FileChange) -> None:
        found = syscalls.status(self._full(change.path))
        irregular = found is not None and not stat.S_ISREG(found.st_mode)
        if irregular or syscalls.read(self._full(change.path)) != change.before:
            raise stale(change.path)

    def _sync_folders(self, paths: Sequence[str]) -> None:
        """A lone file's folder is synced only once, after its rename."""
        if self._fsync and (self._committed or not self._alone):
            for folder in {os.path.dirname(self._full(path)) for path in paths}:
                syscalls.sync_folder(folder)

    def stage(self) -> None:
        journal = self.journal
        journal.save(fsync=self._fsync and not self._alone)
        self._sync_folders([PENDING])
        for folder in journal.folders:
            os.mkdir(self._full(folder))
        for index, change in enumerate(self._changes):
            if change.after is not None:
                attributes = self._attributes_for(change)
                syscalls.create(journal.staged(index), change.after, attributes, fsync=self._fsync)
            if change.before is not None and not self._alone:
                target, backup = journal.target(index), journal.backup(index)
                syscalls.keep_copy(target, backup, change.before, fsync=self._fsync)
        self._sync_folders([change.path for change in self._changes] + journal.folders)

    def put_in_place(self) -> None:
        for index, change in enumerate(self._changes):
            # As late as can be: text editors do not take the lock, and on a case-insensitive
            # disk an earlier change may have been to this same file.
            self._verify(change)
            self._committing = self._alone
            if change.after is None:
                syscalls.remove(self.journal.target(index))
            else:
                syscalls.replace(self.journal.staged(index), self.journal.target(index))
        if not self._alone:
            self._sync_folders([change.path for change in self._changes])
            self._committing = True
            syscalls.replace(self._full(PENDING), self._full(COMMITTED))
        self._committed = True

    def is_in_place(self) -> bool:
        """A rename can take effect and still report an error, as on NFS, so ask the disk."""
        if self._committing and not self._committed:
            with suppress(OSError):
                if self._alone:
                    return syscalls.read(self.journal.target(0)) == self._changes[0].after
                return syscalls.status(self._full(COMMITTED)) is not None
        return self._committed

    def finish(self) -> None:
        if self._alone:
            syscalls.remove(self._full(PENDING))
            self._sync_folders([self._changes[0].path, *self.journal.folders])
        else:
            self._sync_folders([COMMITTED])
            self.journal.clear(COMMITTED)
        for folder in reversed(self._undoing.folders):
            syscalls.remove_if_empty(self._full(folder))

    def deleted_attributes(self) -> dict[str, syscalls.Attributes]:
        gone = [c.path for c in self._changes if c.after is None or c.moved_from]
        return {path: self._attributes[path] for path in gone if path in self._attributes}
