"""The frozen values that pass between the parts of the kit."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, NotRequired, TypeAlias, TypedDict

if TYPE_CHECKING:
    from datetime import datetime

__all__ = [
    "DEFAULT_FENCE",
    "Account",
    "ApplyResult",
    "Check",
    "Consent",
    "CutOff",
    "DeleteFile",
    "Edit",
    "EditBlock",
    "Excerpt",
    "Failure",
    "FailureData",
    "Fence",
    "FileChange",
    "HistoryEntry",
    "Hunk",
    "HunkData",
    "Limits",
    "MoveFile",
    "Outcome",
    "ParseResult",
    "Parsed",
    "PartEdit",
    "WriteFile",
]

Fence: TypeAlias = tuple[str, str]
DEFAULT_FENCE: Fence = ("```", "```")

Check: TypeAlias = Callable[[str, str | None, str], str | None]
"""Takes a path, its old text (None if new) and its new text. Returns an objection, or None."""


@dataclass(frozen=True, slots=True)
class EditBlock:
    """One SEARCH/REPLACE block: in the file at `path`, replace `original` with `updated`."""

    path: str
    original: str
    updated: str


@dataclass(frozen=True, slots=True)
class ParseResult:
    """What `parse_edit_blocks` read: the reply's blocks, in order."""

    edits: list[EditBlock]


@dataclass(frozen=True, slots=True)
class Hunk:
    """Replace `search` in a file. With an empty `search`, insert, append or create."""

    path: str
    search: str
    replace: str
    _: KW_ONLY
    match: Literal["lines", "text", "literal", "all"] = "lines"
    """Whole lines; a tool's string; one literal substring; or every literal occurrence."""
    line: int | None = None
    """Where `search` starts, counted from 1 in the file as it was before the reply."""
    anchors: tuple[str, ...] = ()
    """Lines that stand above the place, outermost first."""
    heading: str | None = None
    """A line that may stand above the place. It only chooses among several matches."""
    at_end: bool = False
    in_order: bool = False
    """The hunk belongs to a diff, so its file exists and it follows the hunk before it."""
    final_newline: bool | None = None
    """Whether the file is to end in a newline. None keeps what it has."""
    blob: str | None = None
    """The git id of the bytes that the hunk was computed from."""
    divider: str | None = None
    """Set when lines of `replace` that equal this one could be the block's real divider."""
    past_anchor: bool = False
    """The last anchor only says "below here", so the place may lie beyond its block."""
    whole_word: bool | None = None
    """For `match="all"`: whether to spare longer words. None refuses, where that matters."""
    symbol: str = ""
    """The definition, heading or key that is the only place to look."""


@dataclass(frozen=True, slots=True)
class PartEdit:
    """Point at whole lines of a file, and replace, delete, move, shift or surround them.

    The part is a `symbol`, the lines of `search`, or those from `search` to `through`. With none
    of these, the two insertions go to the top and the end of the file.
    """

    path: str
    _: KW_ONLY
    symbol: str = ""
    search: str = ""
    through: str = ""
    replace: str = ""
    insert_before: str = ""
    insert_after: str = ""
    indent: int = 0
    delete: bool = False
    move_to: str = ""
    rewrite: bool = False
    """The model consents to what `replace` leaves out."""


@dataclass(frozen=True, slots=True)
class WriteFile:
    """Create a file. Only with `overwrite` may it exist already."""

    path: str
    text: str
    _: KW_ONLY
    overwrite: bool = False
    verbatim: bool = False
    """Git computed this very text, so it is not searched for a model's slips."""
    rewrite: bool = False
    """The model consents to what this loses of the file."""


@dataclass(frozen=True, slots=True)
class Consent:
    """The model means the rewrite of this file that was refused for what it loses."""

    path: str


@dataclass(frozen=True, slots=True)
class DeleteFile:
    """Delete a file. With `text`, only if that is what it holds."""

    path: str
    _: KW_ONLY
    text: str | None = None


@dataclass(frozen=True, slots=True)
class MoveFile:
    """Move or rename a file. Nothing may be at `to` yet."""

    path: str
    to: str


Edit: TypeAlias = Hunk | PartEdit | WriteFile | DeleteFile | MoveFile | Consent


class Parsed(NamedTuple):
    """What a parser read: the edits, and remarks on what it passed over."""

    edits: list[Edit]
    notes: tuple[str, ...] = ()
    dialect: str = "edit"
    """Whose terms the feedback speaks in."""


def as_block(edit: Edit) -> EditBlock:
    """The nearest SEARCH/REPLACE block, for the fields that search-replace-py defined."""
    if isinstance(edit, Hunk):
        return EditBlock(edit.path, edit.search, edit.replace)
    if isinstance(edit, PartEdit):
        quoted = "\n".join(filter(None, [edit.symbol, edit.search, edit.through]))
        return EditBlock(edit.path, quoted, edit.insert_before + edit.replace + edit.insert_after)
    return EditBlock(edit.path, "", edit.text if isinstance(edit, WriteFile) else "")


class Limits(NamedTuple):
    """The most that an `Editor` takes of a reply, of edits and of a file, and gives as feedback.

    `work` bounds the sum, over a reply's files, of a file's edits times its bytes.
    """

    reply_bytes: int = 16 * 2**20
    edits: int = 10_000
    file_bytes: int = 64 * 2**20
    feedback_chars: int = 12_000
    work: int = 2**28


class Excerpt(NamedTuple):
    """Real lines of a file, and the number of the first."""

    line: int
    text: str


Cause: TypeAlias = Literal[
    "not_found",
    "ambiguous",
    "perhaps_applied",
    "changed_earlier",
    "unclear_fit",
    "unclear_divider",
    "placeholder",
    "missing_file",
    "file_exists",
    "bad_target",
    "encoding",
    "outside_root",
    "denied",
    "check",
    "released",
    "unseen",
    "loses_text",
    "symbol",
]


class FailureData(TypedDict):
    """A `Failure` as plain JSON."""

    path: str
    cause: Cause
    number: int
    lines: list[int]
    detail: str


class ResultData(TypedDict):
    """An `ApplyResult` as plain JSON."""

    paths: list[str]
    diff: str
    notes: list[str]


class HunkData(TypedDict):
    """One of a plan's `hunks` as plain JSON."""

    paths: list[str]
    diff: str


class Account(ResultData):
    """What became of one reply, as plain JSON for the framework's own channel."""

    status: Literal["applied", "failed", "proposed", "rejected", "checked"]
    """`checked` ends a run with nothing more to write: `verify` ran, or there is a last note."""
    hunks: NotRequired[list[HunkData]]
    """The parts of a proposal. To approve some, answer with `{"only": [their indexes]}`."""
    reason: NotRequired[str]
    """Why it was rejected."""
    failures: list[FailureData]
    verified: NotRequired[bool]
    """Whether `verify` passed, if it ran."""
    unresolved: NotRequired[str]
    """What still stood in the way, if the run gave up on these edits."""


class HistoryEntry(NamedTuple):
    """One recorded write. `Editor.rewind` takes its `id`. An agent labels its writes by run."""

    id: str
    time: "datetime"
    label: str
    paths: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Failure:
    """Why one edit did not fit. Line numbers count in the file as it was before the reply."""

    edit: Edit
    cause: Cause
    _: KW_ONLY
    number: int = 1
    """The edit's place in its reply, from 1."""
    rule: str = ""
    """The id of the rule that refused it, where the cause has several."""
    detail: str = ""
    """More about the cause, such as a check's objection."""
    lines: tuple[int, ...] = ()
    """Where the matches, or the closest lines, start."""
    excerpts: tuple[Excerpt, ...] = ()
    """The file's own lines at those places."""
    difference: tuple[str, str] | None = None
    """The first line that differs: as sent, and as the file has it."""
    earlier: int | None = None
    """The number of the edit that changed these lines first."""
    other_paths: tuple[str, ...] = ()
    """The files that may have been meant."""

    @property
    def path(self) -> str:
        """The file that the edit names."""
        return self.edit.path

    def to_dict(self) -> FailureData:
        """The failure as plain JSON, without the edit or the file's lines."""
        return {
            "path": printable(self.path),
            "cause": self.cause,
            "number": self.number,
            "lines": list(self.lines),
            "detail": printable(self.detail),
        }


@dataclass(frozen=True, slots=True)
class FileChange:
    """One file's bytes before and after; None where it does not exist.

    A move is two changes: the old path's deletion, and a creation with `moved_from`.
    """

    path: str
    before: bytes | None = field(repr=False)
    after: bytes | None = field(repr=False)
    moved_from: str | None = None

    @property
    def kind(self) -> Literal["create", "update", "delete"]:
        """What becomes of the file."""
        return "create" if self.before is None else "delete" if self.after is None else "update"


@dataclass(frozen=True, slots=True)
class ApplyResult:
    """What a commit wrote, or what a dry run would write."""

    updated_edits: list[EditBlock]
    _: KW_ONLY
    changes: tuple[FileChange, ...] = field(default=(), compare=False)
    diff: str = field(default="", compare=False, repr=False)
    notes: tuple[str, ...] = field(default=(), compare=False)
    root: str | None = field(default=None, compare=False, repr=False)
    """The folder that was written to. None for other stores, and for a dry run."""
    _receipt: Any = field(default=None, compare=False, repr=False)

    @property
    def paths(self) -> tuple[str, ...]:
        """The files that were created, changed or deleted."""
        return tuple(change.path for change in self.changes)

    def to_dict(self) -> ResultData:
        """The result as plain JSON, without the data that undo needs."""
        return {"paths": list(self.paths), "diff": self.diff, "notes": list(self.notes)}


@dataclass(frozen=True, slots=True, kw_only=True)
class Outcome(ApplyResult):
    """What a whole run wrote, with its net diff. It has no paths if the model only answered.

    One from an adapter has no `changes`, since a conversation does not store the files' bytes.
    """

    reply: str
    """The model's last reply."""
    failures: tuple[Failure, ...] = field(default=(), repr=False)
    """What failed on the way."""
    unresolved: str | None = None
    """Under `on_unresolved="report"`, what stood in the way of the edits that were not written."""
    verified: bool | None = None
    """Whether `verify` passed in the end. None if it did not run."""
    messages: tuple[dict[str, Any], ...] = field(default=(), compare=False, repr=False)
    """In the plain loop, the conversation with the last reply. Add the next request to it."""
    status: Literal["applied", "unchanged", "proposed", "rejected", "failed"] = "unchanged"
    """What became of the run's last edits. Earlier ones may be written whatever it is."""
    label: str = field(default="", compare=False)
    """Give this to `Editor.rewind` to take the run back."""
    verify_output: str = field(default="", repr=False)
    """What `verify` printed or returned the last time."""
    reason: str = ""
    """Why a person last rejected edits of this run."""
    rejected_diff: str = field(default="", repr=False)
    """What they rejected."""
    _fingerprints: Mapping[str, Sequence[str]] = field(
        default_factory=dict, compare=False, repr=False
    )
    """Those of each file before and after the run."""

    @property
    def paths(self) -> tuple[str, ...]:
        """The files that the run created, changed or deleted."""
        return tuple(self._fingerprints or (change.path for change in self.changes))


class CutOff(str):
    """Wrap the text of a reply that the model did not finish. Nothing of it is written."""

    __slots__ = ()


def printable(text: str) -> str:
    """`text` with U+FFFD for each lone surrogate, so that it can be printed and sent."""
    if text.isascii():
        return text
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
