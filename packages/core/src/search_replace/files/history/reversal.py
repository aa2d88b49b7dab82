"""From records to the one write that takes them back."""

from collections.abc import Sequence
from typing import NamedTuple

from ...errors import StaleFileError
from ...types import FileChange
from ..disk.syscalls import Attributes
from ..paths import folders_of
from ..store import Receipt
from .folder import File, Folder, Record


class Reversal(NamedTuple):
    changes: list[FileChange]
    undoing: Receipt
    takes_back: list[str]


def reversals(records: Sequence[Record], folder: Folder) -> list[Reversal]:
    """One, unless a file has become a folder. No single write can do that, so then one for each."""
    whole = _reversal(records, folder)
    paths = {change.path for change in whole.changes}
    if any(above in paths for path in paths for above in folders_of(path)):
        return [_reversal([record], folder) for record in reversed(records)]
    return [whole]


def _reversal(records: Sequence[Record], folder: Folder) -> Reversal:
    oldest: dict[str, File] = {}
    now: dict[str, str | None] = {}
    replaced = set[str]()  # These are other files by now, with modes of their own.
    for file in (file for record in records for file in record["files"]):
        path = file["path"]
        if now.get(path, file["old"]) != file["old"]:
            raise StaleFileError(
                f"{path} was changed between two of these writes, and that change would be "
                "lost. Nothing was written."
            )
        oldest.setdefault(path, file)
        now[path] = file["new"]
        if file["new"] is None or file["moved_from"]:
            replaced.add(path)
    made = (file for file in oldest.values() if file["old"] is None and now[file["path"]])
    moves = {file["moved_from"]: file["path"] for file in made}
    changes = [
        FileChange(path, folder.content(now[path]), folder.content(file["old"]), moves.get(path))
        for path, file in oldest.items()
        if now[path] != file["old"]
    ]
    attributes = {path: kept for path in replaced if (kept := _attributes(oldest[path]))}
    folders = tuple(sorted({made for record in records for made in record["folders"]}))
    return Reversal(changes, Receipt((), attributes, folders), [r["id"] for r in records])


def _attributes(file: File) -> Attributes | None:
    if not file["access"]:
        return None
    mode, user, group = file["access"]
    extended = {name: bytes.fromhex(value) for name, value in file.get("extended", {}).items()}
    return Attributes(mode, (user, group), extended)
