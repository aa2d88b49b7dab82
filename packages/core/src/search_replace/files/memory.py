"""Files held in a dictionary."""

from collections.abc import Iterable, Iterator, Mapping

from .codec import decode
from .paths import confine
from .store import SimpleStore, unfit


class MemoryFiles(SimpleStore):
    """A store for tests, previews and sandboxes. `files[path]` is text, and `get` gives bytes."""

    def __init__(self, files: Mapping[str, str | bytes] | None = None) -> None:
        super().__init__()
        self._files: dict[str, bytes] = {}
        for path, content in (files or {}).items():
            self[path] = content

    def __getitem__(self, path: str) -> str:
        return decode(self._files[confine(path)])[0]

    def __setitem__(self, path: str, content: str | bytes) -> None:
        self.put(confine(path), content.encode() if isinstance(content, str) else content)

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def __contains__(self, path: object) -> bool:
        return path in self._files

    def keys(self) -> list[str]:
        return list(self._files)

    def names(self) -> Iterable[str]:
        return self.keys()

    def get(self, path: str) -> bytes | None:
        return self._files.get(path)

    def put(self, path: str, data: bytes | None) -> None:
        if data is None:
            del self._files[path]
        else:
            self._files[path] = data

    def read(self, path: str, limit: int, *, to_write: bool = False) -> bytes | None:
        for name in () if path in self._files else self.keys():
            if name.startswith(path + "/"):
                raise unfit(IsADirectoryError())
            if path.startswith(name + "/"):
                raise unfit(NotADirectoryError())
        return super().read(path, limit)
