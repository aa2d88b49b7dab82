"""File summaries on disk, as JSON, spread over shards so that an edit rewrites little.

There is no lock. A shard is replaced whole, and each entry says which bytes it describes, so the
worst that a race between processes can cost is a second parse. A shard that fails its checksum
reads as empty, and is written again.
"""

import json
import os
import tempfile
import zlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from .entry import Entry, entry_from_json
from .prune import prune_beside

FORMAT = 2
"""Raise this with any change to what `summarise` returns, or to `Entry`."""

_SHARDS = 32


class Cache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._has_pruned = False

    def load(self) -> dict[str, Entry]:
        entries: dict[str, Entry] = {}
        for shard in range(_SHARDS):
            with suppress(OSError, ValueError, TypeError, AttributeError):
                checksum, _, body = self._location(shard).read_bytes().partition(b"\n")
                if int(checksum) == zlib.crc32(body):
                    rows = json.loads(body).items()
                    entries |= {path: entry_from_json(*row) for path, row in rows}
        with suppress(OSError):
            os.utime(self.folder)  # Pruning goes by the time of last use.
        return entries

    def save(self, entries: Mapping[str, Entry], changed: Iterable[str]) -> None:
        """Rewrite the shards that hold the `changed` paths. Raises OSError."""
        shards: dict[int, list[str]] = {_shard(path): [] for path in changed}
        for path in entries:
            shards.get(_shard(path), []).append(path)
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for shard, paths in shards.items():
            rows = {path: entries[path] for path in paths}
            body = json.dumps(rows, separators=(",", ":"), check_circular=False).encode()
            self._replace(shard, b"%d\n%b" % (zlib.crc32(body), body))
        if not self._has_pruned:
            self._has_pruned = True
            with suppress(OSError):
                prune_beside(self.folder)

    def _location(self, shard: int) -> Path:
        return self.folder / f"{shard:02}.jsonl"

    def _replace(self, shard: int, data: bytes) -> None:
        descriptor, temporary = tempfile.mkstemp(dir=self.folder, suffix=".tmp")
        try:
            with open(descriptor, "wb") as file:
                file.write(data)
            os.replace(temporary, self._location(shard))
        finally:
            Path(temporary).unlink(missing_ok=True)


def _shard(path: str) -> int:
    return zlib.crc32(path.encode()) % _SHARDS
