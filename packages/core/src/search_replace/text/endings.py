"""Find the paths that a name may stand for, without going through all of them."""

from bisect import bisect_left
from collections.abc import Callable, Iterable


class Endings:
    def __init__(self, paths: Iterable[str], fold: Callable[[str], str] = str) -> None:
        self._fold = fold
        self._backwards = sorted((self._key(path), path) for path in paths)

    def paths_for(self, name: str, most: int = 2) -> list[str]:
        """The first paths that are `name`, or are `name` below some folders."""
        key = self._key(name)
        at = bisect_left(self._backwards, (key, ""))
        return [path for known, path in self._backwards[at : at + most] if known.startswith(key)]

    def _key(self, path: str) -> str:
        return self._fold(f"/{path}")[::-1]
