"""Files held in a dictionary."""

from collections.abc import Iterator, Mapping, MutableMapping

from ..text.codec import decode
from .paths import confine
from .store import SimpleStore, unfit


class MemoryFiles(SimpleStore, MutableMapping[str, str]):
    """A store for tests, previews and sandboxes: a mapping from paths to their text."""

    def __init__(self, files: Mapping[str, str | bytes] | None = None) -> None:
        super().__init__()
        self._files: dict[str, bytes] = {}
        for path, content in (files or {}).items():
            self[path] = content

    def __getitem__(self, path: str) -> str:
        return decode(self._files[path])[0]

    def __setitem__(self, path: str, content: str | bytes) -> None:
        self._files[confine(path)] = content.encode() if isinstance(content, str) else content

    def __delitem__(self, path: str) -> None:
        del self._files[path]

    def __iter__(self) -> Iterator[str]:
        return iter(self.names())

    def __len__(self) -> int:
        return len(self._files)

    def __contains__(self, path: object) -> bool:
        return path in self._files

    def names(self) -> list[str]:
        return list(self._files)

    def read_bytes(self, path: str) -> bytes | None:
        return self._files.get(path)

    def write_bytes(self, path: str, data: bytes | None) -> None:
        if data is None:
            del self[path]
        else:
            self[path] = data

    def read(self, path: str, limit: int, *, to_write: bool = False) -> bytes | None:
        for name in () if path in self._files else self.names():
            if name.startswith(path + "/"):
                raise unfit(IsADirectoryError())
            if path.startswith(name + "/"):
                raise unfit(NotADirectoryError())
        return super().read(path, limit)
