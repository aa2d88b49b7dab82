"""A record of each write, kept outside the project, so that it can be taken back after a restart.

    FOLDER/ROOT-HASH/contents/SHA256     the bytes that a file had, or got
    FOLDER/ROOT-HASH/NUMBER.json         one write
    FOLDER/ROOT-HASH/pending             the write that is under way
    FOLDER/ROOT-HASH/forgotten           the labels of the latest entries that were dropped

The record is saved as `pending` before the write begins. Whoever next holds the root's lock, the
writer or anyone after a kill, looks at the files to see whether it happened, and keeps or drops it.
"""

import hashlib
import json
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple, NotRequired, TypedDict

from ..errors import StaleFileError, StorageError, TargetError, UsageError
from ..types import FileChange, HistoryEntry
from .disk import syscalls
from .disk.journal import digest
from .store import Receipt, Store

_VERSION = 1
_MOST_ENTRIES = 200
_MOST_BYTES = 256 * 2**20
_MOST_SECONDS = 30 * 24 * 3600
_ANY_SIZE = 2**62


class _File(TypedDict):
    path: str
    old: str | None
    new: str | None
    moved_from: str | None
    access: list[int] | None
    """The mode, user and group that it had before."""


class _Record(TypedDict):
    version: int
    id: str
    time: float
    label: str
    step: NotRequired[str]
    size: int
    files: list[_File]
    folders: list[str]
    takes_back: list[str]
    """Set in a rewind, which leaves no entry of its own and removes these."""


class Rewind(NamedTuple):
    changes: list[FileChange]
    undoing: Receipt
    takes_back: list[str]


class History:
    """Each method must be called under the store's lock, after the store has recovered."""

    def __init__(
        self, store: Store, home: str | os.PathLike[str] | None, *, fsync: bool, optional: bool
    ) -> None:
        """If `optional`, a write goes ahead with a note when it cannot be recorded."""
        if home is None and store.root is None:
            raise UsageError("This store is not a folder, so give `history` a folder of its own.")
        key = hashlib.sha256(os.fsencode(store.root or "")).hexdigest()[:24]
        self._store, self._fsync, self._optional = store, fsync, optional
        self._folder = Path(home or _default_home()).expanduser().absolute() / key
        if not optional:
            self._refuse_folder_in_project()

    def _refuse_folder_in_project(self) -> None:
        """A model could read there what the path rules keep from it."""
        if self._store.root and self._folder.resolve().is_relative_to(self._store.root):
            raise UsageError("The history folder must be outside the project.")

    def write(
        self,
        changes: Sequence[FileChange],
        undoing: Receipt | None,
        label: str,
        takes_back: Sequence[str] = (),
        step: str = "",
    ) -> Receipt:
        """Write through the store, and record that."""
        try:
            with self._failing_as("No file was changed, since the history cannot be written"):
                self._refuse_folder_in_project()
                self._settle()
                record = self._begin(changes, label, step, list(takes_back))
        except (StorageError, UsageError) as error:
            if not self._optional or takes_back:
                raise
            note = f"This write cannot be undone: it was not recorded ({error.__cause__ or error})."
            receipt = self._store.write(changes, undoing)
            return receipt._replace(notes=(*receipt.notes, note))
        try:
            receipt = self._store.write(changes, undoing)
        except Exception:
            # Left pending, it would pass for done once a person made one of its changes.
            with suppress(OSError, StorageError):
                if not any(map(self._is_as_written, record["files"])):
                    (self._folder / "pending").unlink()
            raise
        # The write is done, whatever becomes of its record. The next one settles that.
        with suppress(StorageError), self._failing_as("Cannot complete the history"):
            self._settle(happened=True)
        return receipt

    def entries(self) -> list[HistoryEntry]:
        with self._failing_as("Cannot read the history"):
            self._settle()
            return [
                HistoryEntry(
                    record["id"],
                    datetime.fromtimestamp(record["time"], UTC),
                    record["label"],
                    tuple(file["path"] for file in record["files"]),
                )
                for record in reversed(self._records())
            ]

    def changes_of(self, label: str, step: str) -> list[FileChange]:
        with self._failing_as("Cannot read the history"):
            self._settle()
            return [
                FileChange(
                    f["path"], self._content(f["old"]), self._content(f["new"]), f["moved_from"]
                )
                for record in self._records()
                if (record["label"], record.get("step")) == (label, step)
                for f in record["files"]
            ]

    def rewind(self, name: str) -> Rewind:
        """What takes back the write with this id, or the first with this label, and all since."""
        with self._failing_as("Cannot read the history"):
            self._settle()
            records = self._records()
            first = next((i for i, r in enumerate(records) if name in (r["id"], r["label"])), None)
            if first is None or not name:
                raise UsageError(f"The history has no entry {name!r}.")
            if name in self._forgotten():
                raise UsageError(f"The first writes of {name!r} are no longer in the history.")
            return self._reversed(records[first:])

    def _reversed(self, records: list[_Record]) -> Rewind:
        oldest: dict[str, _File] = {}
        now: dict[str, str | None] = {}
        for file in (file for record in records for file in record["files"]):
            path = file["path"]
            if now.get(path, file["old"]) != file["old"]:
                raise StaleFileError(
                    f"{path} was changed between two of these writes, and that change would be "
                    "lost. Nothing was written."
                )
            oldest.setdefault(path, file)
            now[path] = file["new"]
        made = (f for f in oldest.values() if f["old"] is None and now[f["path"]] is not None)
        moves = {file["moved_from"]: file["path"] for file in made}
        changes = [
            FileChange(path, self._content(now[path]), self._content(file["old"]), moves.get(path))
            for path, file in oldest.items()
            if now[path] != file["old"]
        ]
        attributes = {
            path: syscalls.Attributes(access[0], (access[1], access[2]), {})
            for path, file in oldest.items()
            if (access := file["access"]) and (now[path] is None or _was_replaced(path, records))
        }
        folders = tuple(sorted({folder for record in records for folder in record["folders"]}))
        return Rewind(changes, Receipt((), attributes, folders), [r["id"] for r in records])

    def _begin(
        self, changes: Sequence[FileChange], label: str, step: str, takes_back: list[str]
    ) -> _Record:
        self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        for folder in (self._folder, self._folder / "contents"):
            folder.mkdir(mode=0o700, exist_ok=True)
        contents = [data for c in changes for data in (c.before, c.after) if data is not None]
        for data in contents:
            if not (path := self._folder / "contents" / (digest(data) or "")).exists():
                self._save(path, data)
        files = [
            _File(
                path=c.path,
                old=digest(c.before),
                new=digest(c.after),
                moved_from=c.moved_from,
                access=self._access(c.path),
            )
            for c in changes
        ]
        record = _Record(
            version=_VERSION,
            id=os.urandom(4).hex(),
            time=time.time(),
            label=label,
            step=step,
            size=sum(map(len, contents)),
            files=files,
            folders=sorted({f for c in changes for f in self._missing_folders(c.path)}),
            takes_back=takes_back,
        )
        self._save(self._folder / "pending", json.dumps(record).encode())
        return record

    def _access(self, path: str) -> list[int] | None:
        found = self._store.root and syscalls.status(os.path.join(self._store.root, path))
        return [found.st_mode & 0o7777, found.st_uid, found.st_gid] if found else None

    def _missing_folders(self, path: str) -> Iterator[str]:
        root = self._store.root
        while root and (path := path.rpartition("/")[0]) and not os.path.lexists(f"{root}/{path}"):
            yield path

    def _settle(self, *, happened: bool = False) -> None:
        pending = self._folder / "pending"
        if not pending.exists():
            return
        record, paths = _load(pending), self._paths()
        if not (happened or any(map(self._is_as_written, record["files"]))):
            pending.unlink()
        elif record["takes_back"]:
            for path in paths:
                if _load(path)["id"] in record["takes_back"]:
                    path.unlink()
            pending.unlink()
        else:
            pending.replace(self._folder / f"{int(paths[-1].stem) + 1 if paths else 1:09}.json")
        self._prune()

    def _is_as_written(self, file: _File) -> bool:
        try:
            return digest(self._store.read(file["path"], _ANY_SIZE)) == file["new"]
        except TargetError:
            return False

    def _prune(self) -> None:
        """The newest entry stays whatever its size. No rewind can pass a damaged one."""
        size, used, dropping = 0, set[str | None](), False
        for count, path in enumerate(reversed(self._paths())):
            try:
                record = _load(path)
            except json.JSONDecodeError:
                dropping = True
                path.unlink()
                continue
            size += record["size"]
            too_much = count >= _MOST_ENTRIES or (count > 0 and size > _MOST_BYTES)
            if dropping := dropping or too_much or record["time"] < time.time() - _MOST_SECONDS:
                self._forget(record["label"])
                path.unlink()
            else:
                used.update(name for file in record["files"] for name in (file["old"], file["new"]))
        for name in set(os.listdir(self._folder / "contents")) - used:
            (self._folder / "contents" / name).unlink()

    def _forgotten(self) -> list[str]:
        path = self._folder / "forgotten"
        return list(json.loads(path.read_bytes())) if path.exists() else []

    def _forget(self, label: str) -> None:
        if label not in (labels := self._forgotten()):
            kept = [*labels[-_MOST_ENTRIES:], label]
            self._save(self._folder / "forgotten", json.dumps(kept).encode())

    def _paths(self) -> list[Path]:
        return sorted(self._folder.glob("[0-9]*.json"))

    def _records(self) -> list[_Record]:
        return list(map(_load, self._paths()))

    def _content(self, name: str | None) -> bytes | None:
        data = None if name is None else (self._folder / "contents" / name).read_bytes()
        if digest(data) != name:
            raise ValueError("a recorded file is damaged")
        return data

    def _save(self, path: Path, data: bytes) -> None:
        temporary = self._folder / "contents" / "partial"
        syscalls.remove(str(temporary))
        syscalls.create(str(temporary), data, None, fsync=self._fsync, private=True)
        syscalls.replace(str(temporary), str(path))

    @contextmanager
    def _failing_as(self, what: str) -> Iterator[None]:
        try:
            yield
        except (UsageError, StaleFileError):
            raise
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise StorageError(f"{what} in {self._folder}: {error}") from error


def _was_replaced(path: str, records: list[_Record]) -> bool:
    """Whether the file at `path` is another one by now, with a mode of its own."""
    files = (file for record in records for file in record["files"] if file["path"] == path)
    return any(file["new"] is None or file["moved_from"] for file in files)


def _load(path: Path) -> _Record:
    record: _Record = json.loads(path.read_bytes())
    if record["version"] != _VERSION:
        raise ValueError(f"{path.name} has version {record['version']}, which is not known")
    return record


def _default_home() -> Path:
    from platformdirs import user_state_path

    return user_state_path("search-replace", appauthor=False) / "history"
