"""A plan, and the versioned JSON in which plans and edits are stored."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any

from ..errors import UsageError
from ..text.diff import diff
from ..types import Consent, DeleteFile, Edit, FileChange, Hunk, MoveFile, PartEdit, WriteFile

if TYPE_CHECKING:
    from .hunks import PlanHunk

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
    part_of: str = field(default="", repr=False, compare=False)
    """If `only` made this plan, the digest of the whole one."""

    def __bool__(self) -> bool:
        return bool(self.changes)

    @property
    def paths(self) -> tuple[str, ...]:
        """The files that a commit would create, change or delete."""
        return tuple(change.path for change in self.changes)

    @property
    def hunks(self) -> tuple["PlanHunk", ...]:
        """The parts that can be approved alone, each with its `path` and `diff`."""
        from .hunks import hunks_of

        return hunks_of(self.changes, self.edits)

    def only(self, chosen: Iterable["str | int | PlanHunk"]) -> "Plan":
        """A smaller plan, of these files, these hunks, or the hunks at these indexes.

        A move between files is kept only if all its files are chosen, or its hunk is.
        """
        from .hunks import only

        hunks, wanted = self.hunks, _listed(chosen)
        for each in wanted:
            if isinstance(each, bool) or each not in (*self.paths, *range(len(hunks)), *hunks):
                raise UsageError(f"The plan has no file or hunk {each!r}.")
        kept = [
            hunk
            for index, hunk in enumerate(hunks)
            if index in wanted or hunk in wanted or set(hunk.paths) <= set(wanted)
        ]
        changes = tuple(only(self.changes, kept))
        if changes == self.changes:
            return self
        # The notes and the edits are left behind, since they speak of the whole plan.
        return Plan(changes, diff(changes, None, {}), part_of=self.part_of or self.digest)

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
        names = {"version": _VERSION, "digest": self.digest, "part_of": self.part_of}
        return json.dumps({**names, **fields})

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
            plan = cls(changes, data["diff"], tuple(data["notes"]), edits, data.get("part_of", ""))
            if plan.digest != data["digest"]:
                raise ValueError("its changes do not match its digest")
            return plan


def _listed(chosen: object) -> list[object]:
    return (
        list(chosen) if isinstance(chosen, Iterable) and not isinstance(chosen, str) else [chosen]
    )


def left_of(plan: Plan, part: Plan) -> str:
    """The diff of what is left to write once `part` of the plan is written."""
    done = {change.path: change.after for change in part.changes}
    rest = [replace(change, before=done.get(change.path, change.before)) for change in plan.changes]
    return diff([change for change in rest if change.before != change.after], None, {})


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
