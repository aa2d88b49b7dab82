"""One root's history as it is stored.

contents/SHA256     the bytes that a file had, or got
NUMBER.json         one write, or one rewind
pending             the write that is under way
root                what tells this project from a later one at the same path
forgotten           the labels of the writes that were dropped, as lines of JSON lists
aliases             other names of a label, as lines of JSON pairs
"""

import json
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NotRequired, TypedDict

from ..disk import syscalls
from ..disk.journal import digest

VERSION = 2
MOST_SECONDS = 30 * 24 * 3600
_MOST_ENTRIES = 200
_MOST_BYTES = 256 * 2**20
_MOST_BYTES_OF_LABELS = 4 * 2**20


class File(TypedDict):
    path: str
    old: str | None
    new: str | None
    moved_from: str | None
    access: list[int] | None
    """The mode, user and group that it had before."""
    extended: NotRequired[dict[str, str]]
    """Its extended attributes, among them its ACL, in hexadecimal."""


class Record(TypedDict):
    version: int
    id: str
    time: float
    label: str
    step: NotRequired[str]
    size: int
    files: list[File]
    folders: list[str]
    takes_back: list[str]
    """A rewind hides the writes with these ids. A redo names a rewind, and removes it."""


class Folder:
    def __init__(self, path: Path, *, fsync: bool = False) -> None:
        self.path, self._fsync = path, fsync
        self._contents, self._pending = path / "contents", path / "pending"

    def records(self) -> list[Record]:
        """Oldest first. A damaged one is passed over."""
        return [record for path in self._paths() if (record := _load(path))]

    def pending(self) -> Record | None:
        return _load(self._pending)

    def begin(self, record: Record, contents: Iterable[bytes]) -> None:
        """The record comes first, so that no one takes its contents for unused."""
        self._contents.mkdir(mode=0o700, exist_ok=True)
        self.save(self._pending, json.dumps(record).encode())
        for data in contents:
            if syscalls.read(str(path := self._contents / (digest(data) or ""))) != data:
                self.save(path, data)
        if self._fsync:
            syscalls.sync_folder(str(self._contents))
            syscalls.sync_folder(str(self.path))

    def keep_pending(self, record: Record) -> None:
        paths = self._paths()
        if record["label"] == "redo" and record["takes_back"]:
            for path in paths:
                if (other := _load(path)) and other["id"] in record["takes_back"]:
                    path.unlink()
            self.drop_pending()
        else:
            self._pending.replace(self.path / f"{int(paths[-1].stem) + 1 if paths else 1:09}.json")

    def drop_pending(self) -> None:
        self._pending.unlink(missing_ok=True)

    def content(self, name: str | None) -> bytes | None:
        data = None if name is None else (self._contents / name).read_bytes()
        if digest(data) != name:
            raise ValueError("a recorded file is damaged")
        return data

    def prune(self, *, keep: bool = True) -> None:
        """Drop what is past a limit, or all. The newest record stays whatever its size."""
        stored = set(os.listdir(self._contents))
        kept, size = list(filter(None, [self.pending()])), 0
        for count, path in enumerate(reversed(self._paths())):
            record = _load(path)
            size += record["size"] if record else 0
            is_old = record is not None and record["time"] < time.time() - MOST_SECONDS
            keep &= not is_old and count < _MOST_ENTRIES and (count == 0 or size <= _MOST_BYTES)
            if record and keep:
                kept.append(record)
                continue
            if record and record["label"] and not record["takes_back"]:
                self.append("forgotten", [record["label"]])
            path.unlink(missing_ok=True)
        used = {name for r in kept for file in r["files"] for name in (file["old"], file["new"])}
        for name in stored - used:
            (self._contents / name).unlink(missing_ok=True)

    def lines(self, name: str) -> list[list[str]]:
        found = []
        for line in (syscalls.read(str(self.path / name)) or b"").splitlines():
            with suppress(ValueError, TypeError):
                found.append(list(json.loads(line)))
        return found

    def append(self, name: str, line: list[str]) -> None:
        path = self.path / name
        with open(path, "a", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write("\n" + json.dumps(line))
        if path.stat().st_size > _MOST_BYTES_OF_LABELS:
            self.save(path, path.read_bytes()[-_MOST_BYTES_OF_LABELS // 2 :])

    def save(self, path: Path, data: bytes) -> None:
        temporary = str(self.path / "partial")
        syscalls.remove(temporary)
        try:
            syscalls.create(temporary, data, None, fsync=self._fsync, private=True)
            syscalls.replace(temporary, str(path))
        finally:
            syscalls.remove(temporary)

    def _paths(self) -> list[Path]:
        return sorted(self.path.glob("[0-9]" * 9 + ".json"))


def _load(path: Path) -> Record | None:
    """None if it is missing or damaged. One from a later release is an error, and stays."""
    try:
        record: Record = json.loads(path.read_bytes())
        is_newer = record["version"] > VERSION
        is_whole = Record.__required_keys__ <= record.keys()
    except (FileNotFoundError, ValueError, LookupError, TypeError):
        return None
    if is_newer:
        raise ValueError(f"{path.name} has version {record['version']}, which is not known")
    return record if is_whole else None
