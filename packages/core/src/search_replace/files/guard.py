"""A store seen through the path rules. Everything that a model names comes through here."""

import posixpath
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from ..errors import PathEscapeError, TargetError
from .ignore import LeftOut
from .paths import PathRules, check_name, normalized
from .store import Store


class GuardedStore(NamedTuple):
    store: Store
    rules: PathRules
    file_bytes: int

    def resolve(self, path: str, *, follow: bool = True) -> str:
        """The store's own name for `path`, if both that and the written one are permitted."""
        path = path.replace("\\", "/") if sys.platform == "win32" else path
        check_name(path)
        actual = self.store.resolve(path)
        if actual == ".":
            raise TargetError("it is a directory")
        if actual == path:
            self.rules.check(actual)
            return actual
        check_name(actual)
        self.rules.check(actual)
        folder, name = posixpath.split(path)
        unfollowed = posixpath.normpath(posixpath.join(self.store.resolve(folder or "."), name))
        written = normalized(path).removeprefix(f"{self.store.root}/")
        self.rules.check(unfollowed)
        if not (written.startswith(("/", "../")) or ":/" in written):
            self.rules.check(written)
        if not follow and unfollowed.casefold() != actual.casefold():
            raise TargetError("it is a symbolic link, which is never moved, replaced or deleted")
        return actual

    def read(self, path: str, *, to_write: bool = False) -> bytes | None:
        """The bytes at a resolved path."""
        return self.store.read(path, self.file_bytes, to_write=to_write)

    def exists(self, path: str) -> bool:
        """Whether a file or a folder is at a resolved path."""
        try:
            return self.store.read(path, 0) is not None
        except TargetError:
            return True  # A folder, or a file that is larger than nothing.

    def names(self, top: str = "", left_out: LeftOut | None = None) -> Iterator[str]:
        """The files in the folder `top`, less those that the rules or git ignore."""
        return filter(self.rules.permits, self.store._walk(self.file_bytes, top, left_out))

    def read_listed(self, path: str) -> bytes | None:
        """The bytes of a file that `names` gave. None if it is too large, or cannot be read."""
        with suppress(OSError, TargetError, PathEscapeError):
            return self.store._read_walked(path, self.file_bytes, self.resolve)
        return None
