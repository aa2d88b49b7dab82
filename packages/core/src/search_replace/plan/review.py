"""Judge a file once all of a reply's edits are in it.

Only the final text is judged, because a file may be broken between two edits that belong together.
Parsing is slow, so a file is parsed only if an edit was a guess, showed a sign of damage, or the
caller asked for it.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ..checks.structure import is_text_as_document, leaves_half_a_conflict
from ..checks.syntax import check_file, check_syntax, may_be_wrong
from ..errors import TargetError, UsageError
from ..matching.place import Doubt
from ..matching.refusal import Refusal
from ..text.notebook import is_notebook
from ..types import Check, Edit, FileChange
from ..words import say
from .ledger import Ledger
from .overlay import Content, Overlay

_LARGEST_PARSED_FOR_A_NOTE = 2**20


class Reviewer(NamedTuple):
    overlay: Overlay
    ledger: Ledger
    checks: tuple[Check, ...]
    notes_syntax: bool

    def review(self, change: FileChange, edits: Sequence[Edit], most_bytes: int) -> None:
        path, content, ledger = change.path, self.overlay.get(change.path), self.ledger
        if content is None:
            return
        *earlier, last = numbers = list(dict.fromkeys(ledger.written[path]))
        is_too_large = len(change.after or b"") > most_bytes
        objection = Refusal("file_too_large", most_bytes) if is_too_large else None
        if objection := objection or self._objection(path, content):
            for number in earlier:
                ledger.fail(Refusal("released").failure(edits[number - 1], number), path)
            ledger.fail(objection.failure(edits[last - 1], last), path)
            return
        doubts = {number: ledger.doubts[number] for number in numbers if number in ledger.doubts}
        is_noted = self.notes_syntax and len(change.after or b"") <= _LARGEST_PARSED_FOR_A_NOTE
        if not (content.is_edited and (doubts or is_noted)) or check_syntax in self.checks:
            return
        if not (error := check_syntax(path, *_texts(content))):
            return
        error = "It would not parse." if self.overlay.holds_secrets(path) else error
        for number in (blamed := _blamed_for_error(path, content, doubts)):
            refusal = Refusal(doubts[number].rule, *doubts[number].values, error)
            ledger.fail(refusal.failure(edits[number - 1], number), path)
        if self.notes_syntax and not blamed:
            ledger.note(path, 0, say("does_not_parse", error.removesuffix(".")))

    def _objection(self, path: str, content: Content) -> Refusal | None:
        """It fails every edit to the file."""
        if not (content.is_edited or self.checks):
            return None
        try:
            if content.is_edited and is_text_as_document(path, content.document):
                return Refusal("not_a_document")
            if leaves_half_a_conflict(content.document):
                return Refusal("half_a_conflict")
        except TargetError:
            return None  # A binary file that was only moved.
        # Nothing can open a broken notebook, not even to mend it.
        checks = (check_file, *self.checks) if is_notebook(path) else self.checks
        answers = (check(path, *_texts(content)) for check in checks)
        objection = next((answer for answer in answers if answer is not None), None)
        if not isinstance(objection, str | None):
            raise UsageError(f"A check must return an objection or None, not {objection!r}.")
        return None if objection is None else Refusal("check_objects", objection or "No reason.")


def _texts(content: Content) -> tuple[str | None, str]:
    old = None if content.source is None else content.document.original.to_str()
    return old, content.document.text.to_str()


def _blamed_for_error(path: str, content: Content, doubts: dict[int, Doubt]) -> list[int]:
    """The doubted edits, unless the error stays when every sign of damage is undone.

    Tree-sitter rejects some valid code, and an honest `&amp;` nearby is not the cause of that.
    """
    text = mended = content.document.text.body
    for doubt in doubts.values():
        if doubt.mended == doubt.text or doubt.text not in mended or not may_be_wrong(path):
            return list(doubts)
        mended = mended.replace(doubt.text, doubt.mended)
    return list(doubts) if check_syntax(path, mended, text) else []
