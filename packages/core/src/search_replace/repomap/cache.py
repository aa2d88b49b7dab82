"""File summaries on disk, as JSON, spread over shards so that an edit rewrites little.

One more shard holds the listings of the folders.

There is no lock. A shard is replaced whole, and each entry says which bytes it describes, so the
worst that a race between processes can cost is a second parse. A shard that fails its checksum
reads as empty, and is written again.
"""

import json
import os
import tempfile
import zlib
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from ..files.tree import Listing
from .entry import Entry, entry_from_json
from .prune import prune_beside

FORMAT = 4
"""Raise this with any change to what `summarise` returns, to `Entry`, or to what a walk lists."""

_SHARDS = 32
_LISTINGS = _SHARDS
_Row = TypeVar("_Row")


class Cache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._has_pruned = False

    def load(self) -> dict[str, Entry]:
        entries: dict[str, Entry] = {}
        for shard in range(_SHARDS):
            entries |= self._read(shard, entry_from_json)
        with suppress(OSError):
            os.utime(self.folder)  # Pruning goes by the time of last use.
        return entries

    def save(self, entries: Mapping[str, Entry], changed: Iterable[str]) -> None:
        """Rewrite the shards that hold the `changed` paths. Raises OSError."""
        shards: dict[int, list[str]] = {_shard(path): [] for path in changed}
        for path in entries:
            shards.get(_shard(path), []).append(path)
        for shard, paths in shards.items():
            self._write(shard, {path: entries[path] for path in paths})
        if not self._has_pruned:
            self._has_pruned = True
            with suppress(OSError):
                prune_beside(self.folder)

    def load_listings(self) -> dict[str, Listing]:
        return self._read(_LISTINGS, Listing)

    def save_listings(self, listings: Mapping[str, Listing]) -> None:
        with suppress(OSError):  # It costs only a walk, and `save` reports the same trouble.
            self._write(_LISTINGS, listings)

    def _location(self, shard: int) -> Path:
        return self.folder / f"{shard:02}.jsonl"

    def _read(self, shard: int, make: Callable[..., _Row]) -> dict[str, _Row]:
        with suppress(OSError, ValueError, TypeError, AttributeError):
            checksum, _, body = self._location(shard).read_bytes().partition(b"\n")
            if int(checksum) == zlib.crc32(body):
                return {path: make(*row) for path, row in json.loads(body).items()}
        return {}

    def _write(self, shard: int, rows: Mapping[str, object]) -> None:
        body = json.dumps(rows, separators=(",", ":"), check_circular=False).encode()
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor, temporary = tempfile.mkstemp(dir=self.folder, suffix=".tmp")
        try:
            with open(descriptor, "wb") as file:
                file.write(b"%d\n%b" % (zlib.crc32(body), body))
            os.replace(temporary, self._location(shard))
        finally:
            Path(temporary).unlink(missing_ok=True)


def _shard(path: str) -> int:
    return zlib.crc32(path.encode()) % _SHARDS
