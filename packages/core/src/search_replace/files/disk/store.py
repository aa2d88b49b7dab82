"""Files under a folder of this machine."""

import errno
import os
import stat
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from ...errors import StorageError, TargetError, UsageError
from ...types import FileChange
from ..ignore import LeftOut
from ..paths import PathRules
from ..store import Receipt, Store, too_large, unfit
from . import locks, syscalls
from .journal import interrupted_write_of, recover
from .transaction import commit

_UNFIT = {
    errno.ENAMETOOLONG: "its name is too long",
    errno.ELOOP: "it is a loop of symbolic links",
}


class DiskFiles(Store):
    root: str

    def __init__(self, root: str | os.PathLike[str], *, fsync: bool, lock_timeout: float) -> None:
        if not os.fspath(root):
            raise UsageError('The root is empty. For the working folder, pass ".".')
        self.root = os.path.realpath(root)
        if not os.path.isdir(self.root):
            raise UsageError(f"The root {os.fspath(root)} is not a directory.")
        self.fsync, self._lock_timeout = fsync, lock_timeout

    def resolve(self, path: str) -> str:
        try:
            return syscalls.resolve(self.root, path)
        except UnicodeEncodeError as error:
            raise TargetError(
                f"its name cannot be written in this locale ({error.encoding})"
            ) from error

    def read(self, path: str, limit: int, *, to_write: bool = False) -> bytes | None:
        """A file that an unfinished write has changed reads as its rollback will leave it."""
        full = self._full(path)
        try:
            status = syscalls.status(full)
            if to_write:
                _refuse_read_only(full, status)
            if status and not stat.S_ISREG(status.st_mode):
                raise _not_regular(status)
            if status and status.st_size > limit:
                raise too_large(limit)
            data = syscalls.read(full) if status else None
            if interrupted := interrupted_write_of(full):
                return interrupted[0].after_rollback(interrupted[1], data)
            return data
        except (NotADirectoryError, PermissionError) as error:
            raise unfit(error) from error
        except OSError as error:
            if error.errno in _UNFIT:
                raise TargetError(_UNFIT[error.errno]) from error
            raise StorageError(f"Cannot read {path}: {error}") from error

    def write(self, changes: Sequence[FileChange], undoing: Receipt | None = None) -> Receipt:
        recovered = tuple(note for change in changes for note in self._recover_nested(change.path))
        receipt = commit(self.root, changes, undoing or Receipt(), fsync=self.fsync)
        return receipt._replace(notes=recovered + receipt.notes)

    def _full(self, path: str) -> str:
        return os.path.join(self.root, *path.split("/"))

    def _recover_nested(self, path: str) -> tuple[str, ...]:
        """The lock covers the roots below this one, but not the files of a root above it."""
        interrupted = interrupted_write_of(self._full(path))
        if interrupted is None:
            return ()
        root = interrupted[0].root
        if len(root) < len(self.root):
            raise StorageError(
                f"A write from {root} that changes {path} was interrupted. Nothing was written. "
                f"Roll it back first, with: search-replace recover --root {root}"
            )
        return _recovered(root)

    @contextmanager
    def locked(self) -> Iterator[None]:
        with locks.locked(self.root, self._lock_timeout):
            yield

    def recover(self) -> tuple[str, ...]:
        return _recovered(self.root)

    def _walk(self, limit: int, top: str = "", left_out: LeftOut | None = None) -> Iterator[str]:
        from ..tree import Tree  # Most edits need no listing, and pathlib is slow to import.

        return Tree(self.root, PathRules()).paths_in(top, left_out)

    def _names_in(self, folder: str) -> list[str]:
        try:
            return os.listdir(self._full(folder))
        except OSError:
            return []

    def _read_walked(self, path: str, limit: int, resolve: Callable[[str], str]) -> bytes | None:
        """The walker has followed no link, and a search reads thousands of files."""
        full = self._full(path)
        return syscalls.read(full) if os.lstat(full).st_size <= limit else None

    def is_same_file(self, path: str, other: str) -> bool:
        try:
            return os.path.samefile(self._full(path), self._full(other))
        except OSError:
            return False


def _recovered(root: str) -> tuple[str, ...]:
    try:
        return recover(root)
    except OSError as error:
        raise StorageError(f"Cannot recover from an interrupted write: {error}") from error


def _not_regular(status: os.stat_result) -> TargetError:
    if stat.S_ISDIR(status.st_mode):
        return unfit(IsADirectoryError())
    if stat.S_ISLNK(status.st_mode):
        return TargetError(_UNFIT[errno.ELOOP])
    return TargetError("it is not a regular file, but a FIFO, socket or device")


def _refuse_read_only(full: str, status: os.stat_result | None) -> None:
    """A rename would get past a file's own permissions, so they are honoured here."""
    regular = status is not None and stat.S_ISREG(status.st_mode)
    if status and regular and not (status.st_mode & 0o222 and os.access(full, os.W_OK)):
        raise TargetError("it is read-only")
    folder = os.path.dirname(full)
    while (parent := syscalls.status(folder)) is None:
        folder = os.path.dirname(folder)
    if not stat.S_ISDIR(parent.st_mode):
        raise unfit(NotADirectoryError())
    if not os.access(folder, os.W_OK):
        raise TargetError("its directory is read-only")
    is_sticky = parent.st_mode & stat.S_ISVTX
    if status and is_sticky and os.geteuid() not in (0, status.st_uid, parent.st_uid):
        raise TargetError(
            "it is another user's, in a directory that lets only its owner replace it"
        )
