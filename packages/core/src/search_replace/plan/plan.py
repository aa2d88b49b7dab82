"""A plan, and the versioned JSON in which plans and edits are stored."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import Any

from ..errors import UsageError
from ..types import Consent, DeleteFile, Edit, FileChange, Hunk, MoveFile, PartEdit, WriteFile

_VERSION = 2
_EDIT_KINDS: dict[str, type[Edit]] = {
    "hunk": Hunk,
    "write": WriteFile,
    "delete": DeleteFile,
    "move": MoveFile,
    "part": PartEdit,
    "consent": Consent,
}


@dataclass(frozen=True, slots=True)
class Plan:
    """Exactly what a commit will write. Falsy when that is nothing."""

    changes: tuple[FileChange, ...] = ()
    diff: str = ""
    notes: tuple[str, ...] = ()
    edits: tuple[Edit, ...] = field(default=(), repr=False)

    def __bool__(self) -> bool:
        return bool(self.changes)

    @property
    def paths(self) -> tuple[str, ...]:
        """The files that a commit would create, change or delete."""
        return tuple(change.path for change in self.changes)

    @property
    def digest(self) -> str:
        """Equal for two plans that turn the same bytes into the same bytes."""
        import hashlib

        total = hashlib.sha256()
        for change in self.changes:
            for part in (change.path.encode(), change.before, change.after):
                total.update(b"-" if part is None else b"%d:%b" % (len(part), part))
        return total.hexdigest()

    def to_json(self) -> str:
        """The plan as versioned JSON, with the files' whole contents, to commit later."""
        import json
        from base64 import b64encode

        changes = [
            {k: b64encode(v).decode() if isinstance(v, bytes) else v for k, v in asdict(c).items()}
            for c in self.changes
        ]
        edits = [edit_to_dict(edit) for edit in self.edits]
        fields = {"changes": changes, "diff": self.diff, "notes": self.notes, "edits": edits}
        return json.dumps({"version": _VERSION, "digest": self.digest, **fields})

    @classmethod
    def from_json(cls, text: str | bytes) -> "Plan":
        """A plan that `to_json` wrote. Raises `UsageError` if it is damaged or too new."""
        from base64 import b64decode

        def as_bytes(value: str | None) -> bytes | None:
            return None if value is None else b64decode(value, validate=True)

        with stored(text, "plan", _VERSION) as data:
            changes = tuple(
                FileChange(c["path"], as_bytes(c["before"]), as_bytes(c["after"]), c["moved_from"])
                for c in data["changes"]
            )
            edits = tuple(map(edit_from_dict, data["edits"]))
            plan = cls(changes, data["diff"], tuple(data["notes"]), edits)
            if plan.digest != data["digest"]:
                raise ValueError("its changes do not match its digest")
            return plan


@contextmanager
def stored(text: str | bytes, what: str, version: int) -> Iterator[dict[str, Any]]:
    """The fields of stored JSON. Anything wrong with them, here or in the body, is a UsageError."""
    import json

    try:
        data = json.loads(text)
        if data["version"] not in range(1, version + 1):
            raise ValueError(f"it has version {data['version']}, and the newest known is {version}")
        yield data
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise UsageError(f"Cannot read the saved {what}: {error}") from error


def edit_to_dict(edit: Edit) -> dict[str, Any]:
    kind = next(name for name, cls in _EDIT_KINDS.items() if isinstance(edit, cls))
    return {"kind": kind, **asdict(edit)}


def edit_from_dict(data: Mapping[str, Any]) -> Edit:
    fields: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in data.items()}
    return _EDIT_KINDS[fields.pop("kind")](**fields)
