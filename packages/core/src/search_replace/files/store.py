"""What a place that holds files must provide."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple

from ..errors import StaleFileError, StorageError, TargetError
from ..threads import resolved
from ..types import FileChange
from ..words import say
from .ignore import LeftOut, not_ignored
from .paths import confine, folders_of


class Receipt(NamedTuple):
    """What a store tells of a write, and needs back to undo it."""

    notes: tuple[str, ...] = ()
    attributes: Mapping[str, Any] = {}
    """The mode, owner and so on of the files that were deleted."""
    folders: tuple[str, ...] = ()
    """The folders that were made, outermost first."""


class Store(ABC):
    """A place that holds files, which an `Editor` takes as its root.

    Paths are relative to the store's root, with forward slashes. For a store of your own,
    `search_replace.agent.SimpleStore` is less work.
    """

    root: str | None = None
    """The folder on this machine, if the files are in one."""

    def resolve(self, path: str) -> str:
        """The one spelling of `path`, links followed. PathEscapeError if it leaves the root."""
        return confine(path)

    @abstractmethod
    def read(self, path: str, limit: int, *, to_write: bool = False) -> bytes | None:
        """The file's bytes, or None. TargetError if it is no file to read, or to write."""

    @abstractmethod
    def write(self, changes: Sequence[FileChange], undoing: Receipt | None = None) -> Receipt:
        """Make all the changes or none. StaleFileError unless each `before` still holds."""

    @abstractmethod
    def locked(self) -> AbstractContextManager[None]:
        """Keep other writers out."""

    def recover(self) -> tuple[str, ...]:
        """Clear up after a write that was interrupted, and say what was done."""
        return ()

    def is_same_file(self, path: str, other: str) -> bool:
        """Whether two resolved paths are one file, as on a disk that ignores letter case."""
        return path == other

    def names(self) -> Iterable[str]:
        """The paths of the files, for suggestions and searches. By default, none."""
        return ()

    def _walk(self, limit: int, top: str = "", left_out: LeftOut | None = None) -> Iterator[str]:
        """The files in the folder `top` that git would not ignore, or all if it ignores each."""
        prefix, names = f"{top}/" if top else "", list(resolved(self.names()))
        inside = [path for path in names if path.startswith(prefix)]
        kept = set(not_ignored(names, lambda path: self.read(path, limit)))
        if top and kept.isdisjoint(inside):
            return iter(inside)
        folders = {folder for path in kept for folder in folders_of(path)}
        for path in inside:
            if left_out is not None and path not in kept:
                above = (f"{folder}/" for folder in folders_of(path) if folder not in folders)
                left_out[next(above, path)] = "ignored"
        return filter(kept.__contains__, inside)

    def _names_in(self, folder: str) -> Iterable[str]:
        """Those of the files and folders that stand directly in `folder`."""
        prefix = f"{folder}/" if folder else ""
        inside = (
            path.removeprefix(prefix) for path in resolved(self.names()) if path.startswith(prefix)
        )
        return {path.partition("/")[0] for path in inside}

    def _read_walked(self, path: str, limit: int, resolve: Callable[[str], str]) -> bytes | None:
        """A listed name may be a link, so it meets the path rules again."""
        return self.read(resolve(path), limit)


class SimpleStore(Store):
    """A store with no transactions of its own. A write that fails is rolled back file by file.

    Subclasses supply `read_bytes` and `write_bytes`, which may be async.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()

    @abstractmethod
    def read_bytes(self, path: str) -> Awaitable[bytes | None] | bytes | None:
        """The file's bytes, or None if there is no such file."""

    @abstractmethod
    def write_bytes(self, path: str, data: bytes | None) -> Awaitable[None] | None:
        """Write the file, or with None delete it."""

    def read(self, path: str, limit: int, *, to_write: bool = False) -> bytes | None:
        """`read_bytes`, refusing a folder or a file of more than `limit` bytes."""
        try:
            data = resolved(self.read_bytes(path), cancellable=False)
        except (IsADirectoryError, NotADirectoryError, PermissionError) as error:
            raise unfit(error) from error
        if data is not None and len(data) > limit:
            raise too_large(limit)
        return data

    def write(self, changes: Sequence[FileChange], undoing: Receipt | None = None) -> Receipt:
        """Write each change with `write_bytes`, and put the old bytes back if one fails."""
        for change in changes:
            if self._differs(change):
                raise stale(change.path)
        begun: list[FileChange] = []
        try:
            # Deletions go last, so that a move which is cut short leaves two copies and not none.
            for change in sorted(changes, key=lambda change: change.after is None):
                begun.append(change)
                resolved(self.write_bytes(change.path, change.after), cancellable=False)
        except BaseException as error:
            self._roll_back(begun, error)
            if isinstance(error, OSError):
                raise write_failed(error) from error
            raise
        return Receipt()

    def _differs(self, change: FileChange) -> bool:
        return resolved(self.read_bytes(change.path), cancellable=False) != change.before

    def _roll_back(self, changes: list[FileChange], cause: BaseException) -> None:
        left = []
        for change in reversed(changes):
            try:
                if self._differs(change):
                    resolved(self.write_bytes(change.path, change.before), cancellable=False)
            except Exception:
                left.append(change.path)
        if left:
            message = f"A write failed ({cause}), and {', '.join(left)} could not be restored."
            raise StorageError(message) from cause

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep out the other threads that use this object."""
        with self._lock:
            yield


def unfit(error: OSError) -> TargetError:
    if isinstance(error, IsADirectoryError):
        return TargetError("it is a directory")
    if isinstance(error, NotADirectoryError):
        return TargetError("a parent of it is a file, not a directory")
    return TargetError("permission to read it is denied")


def too_large(limit: int) -> TargetError:
    return TargetError(say("too_large", limit))


def stale(path: str) -> StaleFileError:
    return StaleFileError(f"{path} has changed since it was read. Nothing was written.")


def write_failed(error: OSError) -> StorageError:
    return StorageError(f"The write failed, and no file was changed: {error}")
