"""A deepagents backend as a file store. It is duck-typed, so deepagents is no dependency."""

import os
import posixpath
from typing import Any, Protocol, TypeAlias, runtime_checkable

from search_replace.agent import Root, SimpleStore, confine

_ERRORS = {
    "is_directory": IsADirectoryError,
    "permission_denied": PermissionError,
    "invalid_path": NotADirectoryError,
}


@runtime_checkable
class Backend(Protocol):
    def download_files(self, paths: list[str]) -> list[Any]: ...
    def upload_files(self, files: list[tuple[str, bytes]]) -> list[Any]: ...
    def delete(self, file_path: str) -> Any: ...


Files: TypeAlias = Root | Backend


class BackendFiles(SimpleStore):
    """The files under `root`, a folder in the backend's own paths."""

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
        path = confine(path, self._prefix)
        if self.root is None:
            return path
        # A backend on disk follows links, so the path rules must see where they lead.
        actual = os.path.realpath(os.path.join(self.root, path))
        return confine(
            *(posixpath.join("/", name.replace(os.sep, "/")) for name in (actual, self.root))
        )

    def read_bytes(self, path: str) -> bytes | None:
        # Not `read`, which pages and drops carriage returns.
        [response] = self._backend.download_files([posixpath.join(self._prefix, path)])
        if response.error == "file_not_found":
            return None
        _raise_for(response)
        return bytes(response.content)

    def write_bytes(self, path: str, data: bytes | None) -> None:
        full = posixpath.join(self._prefix, path)
        _raise_for(
            self._backend.delete(full)
            if data is None
            else self._backend.upload_files([(full, data)])[0]
        )


def as_root(files: Files) -> Root:
    return BackendFiles(files) if isinstance(files, Backend) else files


def _raise_for(response: Any) -> None:
    if response.error:
        raise _ERRORS.get(response.error, OSError)(f"{response.path}: {response.error}")
