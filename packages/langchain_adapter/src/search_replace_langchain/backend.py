"""A deepagents backend as a file store. It is duck-typed, so deepagents is no dependency."""

import os
import posixpath
from collections.abc import Callable, Iterable
from typing import Any, Protocol, TypeAlias, runtime_checkable

from search_replace.agent import Root, SimpleStore, confine

_ERRORS = {
    "is_directory": IsADirectoryError,
    "permission_denied": PermissionError,
    "invalid_path": NotADirectoryError,
}


@runtime_checkable
class Backend(Protocol):
    """The part of deepagents' `BackendProtocol` that edits need."""

    def download_files(self, paths: list[str]) -> list[Any]: ...
    def upload_files(self, files: list[tuple[str, bytes]]) -> list[Any]: ...
    def delete(self, file_path: str) -> Any: ...


Files: TypeAlias = Root | Backend | Callable[[Any], Backend]


class BackendFiles(SimpleStore):
    """The files of a deepagents backend, as the root of an agent or an `Editor`.

    `root` is a folder in the backend's own paths, to which all edits are confined. A write that
    fails is rolled back file by file, since a backend has no transactions.
    """

    def __init__(self, backend: Backend, *, root: str | None = None) -> None:
        super().__init__()
        self._backend = backend
        folder = getattr(backend, "cwd", None)
        virtual = getattr(backend, "virtual_mode", True)
        self._prefix = root or ("/" if virtual or folder is None else os.fspath(folder))
        if folder is not None and hasattr(backend, "virtual_mode"):
            self.root = os.path.realpath(
                os.path.join(folder, self._prefix.lstrip("/") if virtual else self._prefix)
            )

    def resolve(self, path: str) -> str:
        """`path` from the root. It may also be given as the backend spells it, as in `/a.py`."""
        path = confine(path, self._prefix)
        if self.root is None:
            return path
        # A backend on disk follows links, so the path rules must see where they lead.
        actual = os.path.realpath(os.path.join(self.root, path))
        return confine(
            *(posixpath.join("/", name.replace(os.sep, "/")) for name in (actual, self.root))
        )

    def read_bytes(self, path: str) -> bytes | None:
        """Download the file. None if there is no such file."""
        # Not `read`, which pages and drops carriage returns.
        [response] = self._backend.download_files([posixpath.join(self._prefix, path)])
        if response.error == "file_not_found":
            return None
        _raise_for(response)
        return bytes(response.content)

    def write_bytes(self, path: str, data: bytes | None) -> None:
        """Upload the file, or with None delete it."""
        full = posixpath.join(self._prefix, path)
        _raise_for(
            self._backend.delete(full)
            if data is None
            else self._backend.upload_files([(full, data)])[0]
        )

    def names(self) -> Iterable[str]:
        """The files that the backend's `glob` finds under the root. None if it has no `glob`."""
        glob = getattr(self._backend, "glob", None)
        try:
            # A star passes over the names that start with a dot.
            found = [glob(pattern, self._prefix) for pattern in ("*", ".*")] if glob else []
        except NotImplementedError:
            return ()
        paths = (match["path"] for result in found for match in result.matches or ())
        return sorted({confine(path, self._prefix) for path in paths})


def as_root(files: Files) -> Root:
    """A function that gives each run its root may give a backend too."""
    return (lambda context: _as_store(files(context))) if callable(files) else _as_store(files)


def _as_store(files: Any) -> Any:
    return BackendFiles(files) if isinstance(files, Backend) else files


def _raise_for(response: Any) -> None:
    if response.error:
        raise _ERRORS.get(response.error, OSError)(f"{response.path}: {response.error}")
