"""What a scan has learnt of each path, in one SQLite file for all projects.

Each row says which bytes it describes, so the worst that a race between processes can cost is a
second parse. A row that fails its checksum is passed over, and a damaged file is started anew.
"""

import json
import os
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Generic, TypeVar

FORMAT = 4
"""Raise this with any change to what `summarise` returns, to `Entry`, or to what a walk lists."""

_MOST_SECONDS = 30 * 24 * 3600
_MOST_BYTES = 500_000_000
_SCHEMA = """
    PRAGMA auto_vacuum = FULL; PRAGMA synchronous = OFF; PRAGMA foreign_keys = ON;
    CREATE TABLE IF NOT EXISTS caches (name PRIMARY KEY, used);
    CREATE TABLE IF NOT EXISTS rows (
        name REFERENCES caches ON DELETE CASCADE, path, checksum, body, PRIMARY KEY (name, path)
    );
"""
_USE = "INSERT INTO caches VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET used = excluded.used"
_PRUNE = """
    DELETE FROM caches WHERE name != ? AND name IN (
        SELECT name FROM (
            SELECT name, used, sum(sum(length(body))) OVER (ORDER BY used DESC) AS with_newer
            FROM caches LEFT JOIN rows USING (name) GROUP BY name
        ) WHERE used < ? OR with_newer > ?
    )
"""
_Row = TypeVar("_Row")


class Cache(Generic[_Row]):
    """Rows by path. `make` builds one from the items of its JSON array."""

    def __init__(self, folder: Path, name: str, make: Callable[..., _Row]) -> None:
        self._file, self._name, self._make = folder / "map.sqlite3", name, make
        self._has_pruned = False

    def load(self) -> dict[str, _Row]:
        query, rows = "SELECT path, checksum, body FROM rows WHERE name = ?", []
        with suppress(OSError), self._opened() as database:
            rows = database.execute(query, [self._name]).fetchall()
            database.execute(_USE, [self._name, time.time()])
        with suppress(ValueError, TypeError):
            sound = ((path, body) for path, checksum, body in rows if checksum == zlib.crc32(body))
            return {os.fsdecode(path): self._make(*json.loads(body)) for path, body in sound}
        return {}

    def save(self, rows: Mapping[str, _Row], changed: Iterable[str]) -> None:
        """Store or remove the row of each `changed` path. Raises OSError."""
        with self._opened() as database:
            database.execute(_USE, [self._name, time.time()])
            for path in changed:
                key = self._name, os.fsencode(path)
                database.execute("DELETE FROM rows WHERE name = ? AND path = ?", key)
                if path in rows:
                    body = json.dumps(rows[path], separators=(",", ":")).encode()
                    values = *key, zlib.crc32(body), body
                    database.execute("INSERT INTO rows VALUES (?, ?, ?, ?)", values)
            if not self._has_pruned:
                self._has_pruned = True
                database.execute(_PRUNE, [self._name, time.time() - _MOST_SECONDS, _MOST_BYTES])

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        """One transaction. Raises OSError."""
        self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self._file.exists():
            self._file.touch(mode=0o600)
        try:
            with closing(sqlite3.connect(self._file)) as database, database:
                database.executescript(_SCHEMA)
                yield database
        except sqlite3.DatabaseError as error:
            if not isinstance(error, sqlite3.OperationalError):  # It is more than busy or full.
                self._file.unlink(missing_ok=True)
            raise OSError(error) from error
