"""What has become of each edit of a reply. It is written, skipped with a note, or failed."""

from collections import defaultdict
from dataclasses import replace

from ..files.paths import is_secret
from ..log import debug
from ..matching.place import Doubt
from ..types import Edit, Failure, Hunk
from ..words import Fact, note
from .overlay import Overlay

# Feedback has no space for more hints than this, and each costs a pass over the file.
_MOST_DIAGNOSED = 25
_QUOTING = ("check", "symbol", "loses_text")
_NOT_QUOTED = "The file may hold secrets, so it is not quoted."


class Ledger:
    def __init__(self, overlay: Overlay) -> None:
        self._overlay = overlay
        self.notes: list[str] = []
        self.written: defaultdict[str, list[int]] = defaultdict(list)
        """The numbers of the edits that made each file what it is."""
        self.doubts: dict[int, Doubt] = {}
        self.skipped: set[int] = set()
        self.failures: list[Failure] = []
        self.failed_paths: set[str] = set()

    @property
    def wants_hints(self) -> bool:
        return len(self.failures) < _MOST_DIAGNOSED

    def count_ended(self) -> int:
        return len(self.skipped.union(*self.written.values(), (f.number for f in self.failures)))

    def note(self, path: str, number: int, fact: Fact | None) -> None:
        if fact:
            self.notes.append(note(path, number, fact))

    def skip(self, edit: Edit, number: int, fact: Fact | None) -> None:
        self.note(edit.path, number, fact)
        debug("%s: edit %d %s", edit.path, number, fact)
        self.skipped.add(number)

    def fail(self, failure: Failure, path: str) -> None:
        """Record a failure, without those of the file's lines that a model should not be sent."""
        quotes_file = failure.excerpts or failure.difference or failure.cause in _QUOTING
        content, edit = self._overlay.get(path) if quotes_file else None, failure.edit
        if quotes_file and (is_secret(failure.path) or self._overlay.holds_secrets(path)):
            failure = replace(failure, excerpts=(), difference=None, detail=_NOT_QUOTED)
        elif content and content.cells and isinstance(edit, Hunk):
            # A notebook's JSON holds its outputs, which are long and of no use to a model.
            failure = failure if content.cells.are_meant_by(edit) else replace(failure, excerpts=())
        debug("%s: edit %d fails: %s", path, failure.number, failure.cause)
        self.failures.append(failure)
        self.failed_paths.add(path)
