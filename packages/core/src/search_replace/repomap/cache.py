"""File summaries on disk, as compressed JSON, spread over shards so that an edit rewrites little.

There is no lock. A shard is replaced whole, and each entry says which bytes it describes, so the
worst that a race between processes can cost is a second parse. A shard that fails zlib's checksum
reads as empty, and is written again.
"""

import json
import os
import sys
import tempfile
import zlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from .source import Source
from .words import Bag

FORMAT = 1
"""Raise this with any change to what `summarise` returns, or to the rows below."""

_SHARDS = 64


class Entry(NamedTuple):
    grammar: int
    stamp: str
    """The file's size and times, or "" if they were too recent to vouch for its bytes."""
    digest: str
    source: Source


class Cache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def load(self) -> dict[str, Entry]:
        entries: dict[str, Entry] = {}
        for shard in range(_SHARDS):
            with suppress(OSError, zlib.error, ValueError, TypeError, AttributeError):
                rows = json.loads(zlib.decompress(self._location(shard).read_bytes()))
                entries |= {path: _from_row(row) for path, row in rows.items()}
        return entries

    def save(self, entries: Mapping[str, Entry], changed: Iterable[str]) -> None:
        """Rewrite the shards that hold the `changed` paths. Raises OSError."""
        shards: dict[int, list[str]] = {_shard(path): [] for path in changed}
        for path in entries:
            shards.get(_shard(path), []).append(path)
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for shard, paths in shards.items():
            rows = {path: _to_row(entries[path]) for path in paths}
            self._replace(shard, zlib.compress(json.dumps(rows).encode(), level=1))

    def _location(self, shard: int) -> Path:
        return self.folder / f"{shard:02}.json.z"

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


def _to_row(entry: Entry) -> list[Any]:
    *file, (skipped, outline, names, defined, terms, defined_terms) = entry
    bags = [(" ".join(counts), list(counts.values())) for counts, _ in (terms, defined_terms)]
    return [*file, skipped, outline, " ".join(names), " ".join(defined), *bags]


def _from_row(row: list[Any]) -> Entry:
    grammar, stamp, digest, skipped, outline, names, defined, terms, defined_terms = row
    words = _words(names), _words(defined), _bag(*terms), _bag(*defined_terms)
    return Entry(grammar, stamp, digest, Source(skipped, outline, *words))


def _words(joined: str) -> tuple[str, ...]:
    return tuple(map(sys.intern, joined.split()))


def _bag(terms: str, counts: list[int]) -> Bag:
    return Bag(dict(zip(_words(terms), counts, strict=True)), sum(counts))
