"""Files held in a dictionary."""

from collections import Counter
from collections.abc import Iterator, Mapping, MutableMapping

from ..text.codec import decode
from .paths import confine, folders_of
from .store import SimpleStore, unfit


class MemoryFiles(SimpleStore, MutableMapping[str, str]):
    """A store for tests, previews and sandboxes: a mapping from paths to their text."""

    def __init__(self, files: Mapping[str, str | bytes] | None = None) -> None:
        super().__init__()
        self._files: dict[str, bytes] = {}
        self._folders: Counter[str] = Counter()
        for path, content in (files or {}).items():
            self[path] = content

    def __getitem__(self, path: str) -> str:
        return decode(self._files[path])[0]

    def __setitem__(self, path: str, content: str | bytes) -> None:
        if (path := confine(path)) not in self._files:
            self._folders.update(folders_of(path))
        self._files[path] = content.encode() if isinstance(content, str) else content

    def __delitem__(self, path: str) -> None:
        del self._files[path]
        self._folders.subtract(folders_of(path))

    def __iter__(self) -> Iterator[str]:
        return iter(self.names())

    def __len__(self) -> int:
        return len(self._files)

    def __contains__(self, path: object) -> bool:
        return path in self._files

    def names(self) -> list[str]:
        """The paths of all the files."""
        return list(self._files)

    def read_bytes(self, path: str) -> bytes | None:
        """The file's exact bytes, or None if there is no such file."""
        return self._files.get(path)

    def write_bytes(self, path: str, data: bytes | None) -> None:
        """Set the file's bytes, or with None delete it."""
        if data is None:
            del self[path]
        else:
            self[path] = data

    def read(self, path: str, limit: int, *, to_write: bool = False) -> bytes | None:
        """The file's bytes, or None. A path that is a folder, or lies under a file, is refused."""
        if path not in self._files:
            if self._folders[path]:
                raise unfit(IsADirectoryError())
            if any(folder in self._files for folder in folders_of(path)):
                raise unfit(NotADirectoryError())
        return super().read(path, limit)
