"""Record each write to one root, and choose the records that a rewind or a redo takes back.

A record is saved as pending before its write begins. Whoever next holds the root's lock, the writer
or anyone after a kill, looks at the files to see whether it happened, and keeps or drops it.
"""

import hashlib
import os
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from ...errors import StaleFileError, StorageError, TargetError, UsageError
from ...types import FileChange, HistoryEntry
from ...words import say
from ..disk import syscalls
from ..disk.journal import digest
from ..paths import folders_of
from ..store import Receipt, Store
from . import expiry
from .folder import VERSION, File, Folder, Record
from .reversal import Reversal, reversals

_ANY_SIZE = 2**62


class History:
    """Call its methods under the store's lock, after the store has recovered."""

    def __init__(
        self, store: Store, home: str | os.PathLike[str] | None, *, fsync: bool, optional: bool
    ) -> None:
        """If `optional`, a write goes ahead with a note when it cannot be recorded."""
        if home is None and store.root is None:
            raise UsageError("This store is not a folder, so give `history` a folder of its own.")
        self._store, self._home, self._fsync, self._optional = store, home, fsync, optional
        if not optional:
            _ = self._folder

    @cached_property
    def _folder(self) -> Folder:
        from platformdirs import user_state_path

        root = self._store.root
        try:
            home = self._home or user_state_path("search-replace", appauthor=False) / "history"
            path = Path(home).expanduser().absolute()
        except RuntimeError as error:
            raise UsageError("There is no home folder to keep the history in.") from error
        # A model could read there what the path rules keep from it.
        if root and path.resolve().is_relative_to(root):
            raise UsageError("The history folder must be outside the project.")
        name = hashlib.sha256(os.fsencode(root or "")).hexdigest()[:24]
        return Folder(path / name, fsync=self._fsync)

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
            with self._open("No file was changed, since the history cannot be written"):
                record = self._begin(changes, label, step, list(takes_back))
        except (StorageError, UsageError) as error:
            self._abandon()
            if not self._optional or takes_back:
                raise
            receipt = self._store.write(changes, undoing)
            note = say("not_recorded", str(error.__cause__ or error).removesuffix("."))
            return receipt._replace(notes=(*receipt.notes, note))
        try:
            receipt = self._store.write(changes, undoing)
        except Exception:
            # Left pending, it would pass for done once a person made one of its changes.
            with suppress(OSError, StorageError):
                if not any(map(self._is_as_written, record["files"])):
                    self._abandon()
            raise
        # The write is done, whatever becomes of its record. The next one settles that.
        with suppress(OSError, ValueError):
            self._keep(record)
        return receipt

    def adopt(self, changes: list[FileChange], label: str) -> list[FileChange]:
        """Record as this run's what its `verify` changed. Returns those that are no other run's."""
        with suppress(StorageError, UsageError), self._open():
            writer = {file["path"]: r["label"] for r in self._writes() for file in r["files"]}
            if changes := [c for c in changes if writer.get(c.path, label) == label]:
                self._keep(self._begin(changes, label, "", []))
        return changes

    def add_alias(self, alias: str, label: str) -> None:
        """A host may give a run a new id when it resumes. This needs no lock."""
        with suppress(OSError, UsageError):
            if [alias, label] not in self._folder.lines("aliases"):
                self._folder.append("aliases", [alias, label])

    def copy_of(self, fingerprint: str) -> bytes | None:
        """The recorded bytes whose hash starts so, if there are any. This needs no lock."""
        with suppress(OSError, ValueError, UsageError):
            for path in self._folder.path.glob(f"contents/{fingerprint}*"):
                return self._folder.content(path.name)
        return None

    def entries(self) -> list[HistoryEntry]:
        with self._open():
            return [
                HistoryEntry(
                    record["id"],
                    datetime.fromtimestamp(record["time"], UTC),
                    record["label"],
                    tuple(file["path"] for file in record["files"]),
                )
                for record in reversed(self._writes())
            ]

    def changes_of(self, label: str, step: str) -> list[FileChange]:
        with suppress(*[StorageError, UsageError] * self._optional), self._open():
            content = self._folder.content
            return [
                FileChange(f["path"], content(f["old"]), content(f["new"]), f["moved_from"])
                for record in self._writes()
                if (record["label"], record.get("step")) == (label, step)
                for f in record["files"]
            ]
        return []

    def rewind(self, name: str) -> list[Reversal]:
        """What takes back the write with this id and all since, or the writes with this label."""
        with self._open():
            writes = self._writes()
            for at, record in enumerate(writes):
                if record["id"] == name:
                    return reversals(writes[at:], self._folder)
            aliases = (line[1] for line in self._folder.lines("aliases") if line[:-1] == [name])
            labels = {name, *aliases} - {""}
            run = [record for record in writes if record["label"] in labels]
            if any(labels.intersection(line) for line in self._folder.lines("forgotten")):
                raise UsageError(f"The first writes of {name!r} are no longer in the history.")
            if not run:
                raise UsageError(
                    f"The history has no entry {name!r}. It wrote nothing, or is rewound."
                )
            return self._alone(run, writes)

    def rewind_last(self, label: str | None) -> list[Reversal]:
        with self._open():
            writes = self._writes()
            if own := [record for record in writes if label in (None, record["label"])]:
                return self._alone(own[-1:], writes)
        raise UsageError("No write is left, so there is nothing to undo.")

    def redo(self) -> list[Reversal]:
        with self._open():
            if rewinds := [record for record in self._folder.records() if record["takes_back"]]:
                step = rewinds[-1].get("step")  # Shared by the writes of one rewind.
                same = [record for record in rewinds if record.get("step") == step]
                return [reversals([record], self._folder)[0] for record in reversed(same)]
        raise UsageError("Nothing was taken back, so there is nothing to redo.")

    def forget(self) -> None:
        path = self._folder.path
        try:
            for folder in path.parent.glob(f"{path.name}*"):
                shutil.rmtree(folder)
        except OSError as error:
            raise StorageError(f"Cannot delete the history in {path}: {error}") from error

    def _alone(self, run: list[Record], writes: list[Record]) -> list[Reversal]:
        """Later work on the same files rests on these writes, whatever bytes it has left."""
        touched = set[str]()
        for record in writes:
            paths = {file["path"] for file in record["files"]}
            if record in run:
                touched |= paths
            elif shared := touched & paths:
                raise StaleFileError(
                    f"A later write, {record['id']}, has changed {min(shared)} too. "
                    "Take that back first. Nothing was written."
                )
        return reversals(run, self._folder)

    def _writes(self) -> list[Record]:
        """Those that have not been taken back, oldest first."""
        records = self._folder.records()
        hidden = {name for record in records for name in record["takes_back"]}
        return [r for r in records if not r["takes_back"] and r["id"] not in hidden]

    @contextmanager
    def _open(self, failure: str = "Cannot read the history") -> Iterator[None]:
        folder = self._folder
        try:
            self._set_aside_if_of_another_project()
            if record := folder.pending():
                if any(map(self._is_as_written, record["files"])):
                    self._keep(record)
                else:
                    self._abandon()
            yield
        except (UsageError, StaleFileError):
            raise
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise StorageError(f"{failure} in {folder.path}: {error}") from error

    def _set_aside_if_of_another_project(self) -> None:
        path, root = self._folder.path, self._store.root
        if not root or not path.is_dir():
            return
        now, known = syscalls.birth(root), syscalls.read(str(path / "root")) or b""
        # Version 1 has no such file, but a project cannot be younger than its last write.
        is_same = known == repr(now).encode() if known.strip(b"\0") else now <= path.stat().st_mtime
        if not is_same:
            path.rename(f"{path}-{os.urandom(4).hex()}")

    def _begin(
        self, changes: Sequence[FileChange], label: str, step: str, takes_back: list[str]
    ) -> Record:
        contents = [data for c in changes for data in (c.before, c.after) if data is not None]
        above = {folder for change in changes for folder in folders_of(change.path)}
        root = self._store.root
        record = Record(
            version=VERSION,
            id=os.urandom(4).hex(),
            time=time.time(),
            label=label,
            step=step,
            size=sum(map(len, contents)),
            files=list(map(self._file, changes)),
            folders=sorted(f for f in above if root and not os.path.lexists(f"{root}/{f}")),
            takes_back=takes_back,
        )
        expiry.make_folder(self._folder.path)
        self._folder.begin(record, contents)
        return record

    def _file(self, change: FileChange) -> File:
        old, new = digest(change.before), digest(change.after)
        file = File(path=change.path, old=old, new=new, moved_from=change.moved_from, access=None)
        if self._store.root and old:
            with suppress(FileNotFoundError):
                mode, owner, extended = syscalls.attributes_of(f"{self._store.root}/{change.path}")
                file["access"] = [mode, *owner]
                file["extended"] = {name: value.hex() for name, value in extended.items()}
        return file

    def _keep(self, record: Record) -> None:
        folder, root = self._folder, self._store.root
        # Only now, since a container's first write gives a folder of its image a new birth.
        born = repr(syscalls.birth(root)).encode() if root else None
        if born and syscalls.read(str(folder.path / "root")) != born:
            folder.save(folder.path / "root", born)
        folder.keep_pending(record)
        folder.prune()
        with suppress(OSError):
            expiry.sweep_if_due(folder.path, record["size"])

    def _abandon(self) -> None:
        with suppress(OSError, ValueError, UsageError):
            self._folder.drop_pending()
            self._folder.prune()

    def _is_as_written(self, file: File) -> bool:
        try:
            return digest(self._store.read(file["path"], _ANY_SIZE)) == file["new"]
        except TargetError:
            return False
