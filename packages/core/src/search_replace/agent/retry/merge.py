"""Join the edits of a retry to those that are held.

- An edit that answers a failure takes its place.
- A held edit is dropped only by the same edit again, or by an edit to the same lines.
- An edit that changes nothing withdraws the edits at its lines.
- If a new edit could as well be a new version of a held one as an addition, that is `Unclear`.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from ...parser.orders import EVERYTHING
from ...plan.planner import changes_nothing
from ...types import Edit, Failure, Hunk, as_block
from .answers import answers
from .places import Places
from .relations import Relations, Unclear
from .state import Sent, edit_of

_MOST_PAIRS = 50_000


class Merged(NamedTuple):
    edits: list[Edit]
    """The held edits and the new ones, in the order in which they apply."""
    kept: Sequence[Edit] = ()
    """Those of them that are from an earlier reply."""
    unanswered: Sequence[Failure] = ()
    withdrawn: Sequence[Edit] = ()


def merge(slots: Sequence[Sent], new: Sequence[Edit], places: Places) -> Merged:
    """Raises `Unclear`, also if there are too many edits to compare each with each."""
    if not slots:
        return Merged(list(new))
    if len(slots) * len(new) > _MOST_PAIRS:
        raise Unclear
    merger, edits, withdrawn = _Merger(slots, places), dict[int, Edit](), list[Edit]()
    for index, edit in enumerate(new):
        if isinstance(edit, Hunk) and (changes_nothing(edit) or merger.is_blank_withdrawal(edit)):
            withdrawn += merger.withdraw(edit)
        else:
            edits[index] = edit
    fresh = merger.take_resent(edits)
    fixes = merger.take_answers(fresh)
    for index, edit in fresh.items():
        merger.replace_held(index, edit, is_fix=index in fixes)
    kept, unanswered = list(merger.held.values()), list(merger.failed.values())
    return Merged(merger.ordered(edits), kept, unanswered, withdrawn)


def not_redone(earlier: Sequence[Sent], new: Sequence[Edit], places: Places) -> list[Sent]:
    """Those of the `earlier` edits that no new one makes or withdraws."""
    withdrawals = [edit for edit in new if isinstance(edit, Hunk) and edit.search == edit.replace]
    if not earlier or any(each.path in EVERYTHING for each in withdrawals):
        return []
    left = [sent for sent in earlier if edit_of(sent) not in new]
    for each in withdrawals:  # One that quotes a line means the edits at that line alone.
        means = partial(Relations(places).is_withdrawn_by, withdrawal=each)
        same_file = [sent for sent in left if sent.path == each.path]
        meant = [sent for sent in same_file if not each.search.strip() or means(edit_of(sent))]
        left = [sent for sent in left if sent not in meant]
    new = [edit for edit in new if edit not in withdrawals]
    if len(left) * len(new) > _MOST_PAIRS:
        return left
    redone = answers(dict(enumerate(left)), dict(enumerate(new)), places)
    return [sent for at, sent in enumerate(left) if at not in redone]


class _Merger:
    def __init__(self, slots: Sequence[Sent], places: Places) -> None:
        self._places, self._is, self._count = places, Relations(places), len(slots)
        self.held = {at: s for at, s in enumerate(slots) if not isinstance(s, Failure)}
        self.failed = {at: s for at, s in enumerate(slots) if isinstance(s, Failure)}
        self._position: dict[int, int] = {}
        """For each new edit, the first slot that it replaces."""

    def _failed_edits(self) -> dict[int, Edit]:
        return {at: failure.edit for at, failure in self.failed.items()}

    def _same_file(self, edit: Edit, slots: dict[int, Edit]) -> dict[int, Edit]:
        path = self._places.path(edit)
        return {at: other for at, other in slots.items() if self._places.path(other) == path}

    def _drop(self, at: int, successor: int | None = None) -> None:
        (self.held if at in self.held else self.failed).pop(at)
        if successor is not None:
            self._position.setdefault(successor, at)

    def is_blank_withdrawal(self, hunk: Hunk) -> bool:
        """With no text on either side it makes an empty file, unless that cannot be meant."""
        if hunk.search or hunk.replace:
            return False
        sent = self.held | self._failed_edits()
        quoting = {at: edit for at, edit in sent.items() if as_block(edit).original}
        return hunk.path in EVERYTHING or bool(self._same_file(hunk, quoting))

    def withdraw(self, withdrawal: Hunk) -> list[Edit]:
        meant = self.held | self._failed_edits()
        if withdrawal.path not in EVERYTHING:
            meant = self._same_file(withdrawal, meant)
            if not meant and withdrawal.search == "\n":
                raise Unclear  # The model wants something left out, and it is not known what.
        if withdrawal.path not in EVERYTHING and withdrawal.search.strip():
            named = {at: e for at, e in meant.items() if self._is.is_withdrawn_by(e, withdrawal)}
            # One that names no edit can only mean the file's one failure, or its one edit.
            meant = named or self._same_file(withdrawal, self._failed_edits()) or meant
            if len(meant) > 1:
                raise Unclear
        for at in meant:
            self._drop(at)
        return list(meant.values())

    def take_resent(self, edits: dict[int, Edit]) -> dict[int, Edit]:
        """Put each edit that was sent before in its old place. Returns the others."""
        waiting: dict[Edit, list[int]] = {}
        for at, edit in sorted((self.held | self._failed_edits()).items(), reverse=True):
            waiting.setdefault(edit, []).append(at)
        for index, edit in edits.items():
            if same := waiting.get(edit):
                self._drop(same.pop(), index)
        return {index: edit for index, edit in edits.items() if index not in self._position}

    def take_answers(self, edits: dict[int, Edit]) -> set[int]:
        """Put each edit that answers a failure in its place. Returns those edits."""
        # So that a new version of a held edit does not pass for a correction, those compete.
        held = {
            at: edit
            for at, edit in self.held.items()
            if any(self._is.at_same_lines(new, edit) for new in edits.values())
        }
        found = answers({**self.failed, **held}, edits, self._places)
        fixes = {at: indexes for at, indexes in found.items() if at in self.failed}
        for at, indexes in fixes.items():
            self._drop(at, indexes[0])
        return {index for indexes in fixes.values() for index in indexes}

    def replace_held(self, index: int, edit: Edit, *, is_fix: bool) -> None:
        for at, held in self._same_file(edit, self.held).items():
            if self._is.replaces(edit, held, is_fix=is_fix):
                self._drop(at, index)

    def ordered(self, edits: dict[int, Edit]) -> list[Edit]:
        ordered: list[tuple[int, int, Edit]] = []
        latest: dict[str, int] = {}
        for index, edit in edits.items():
            # An addition stays behind the edit that it followed, which it may build on.
            path, held = self._places.path(edit), self._same_file(edit, self.held)
            at = self._position.get(index, latest.get(path, self._count))
            at = min([at, *(before for before, e in held.items() if self._is.precedes(edit, e))])
            latest[path] = max(at, latest.get(path, 0))
            ordered.append((at, index, edit))
        last = max(edits, default=0) + 1
        ordered += [(at, last, edit) for at, edit in self.held.items()]
        return [edit for *_, edit in sorted(ordered, key=lambda item: item[:2])]
