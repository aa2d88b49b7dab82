"""Join the edits of a retry to those that are held, and guess nothing.

- A failure is answered only by an edit that makes its change or touches its place.
- A held edit is dropped only by its twin, or by an edit to the same lines.
- An edit that changes nothing withdraws the edits at its lines.
- If a new edit could as well be a new version of a held one as an addition, all are let go.

    held    A = 1 -> A = 2        failed  B = 0 -> B = 2
    retry   B = 1 -> B = 2        makes the failed change, and takes its place
    retry   C = 1 -> C = 2        is an addition, and B is asked for again
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from ...parser.withdrawals import EVERYTHING
from ...plan.footprints import Footprints, Span
from ...plan.planner import changes_nothing
from ...text.lines import added_lines, has_word, join, similarity
from ...types import DeleteFile, Edit, Failure, Hunk, MoveFile, as_block
from .state import HeldOrFailed

_ALIKE = 0.5
_DISTINCT_LINE = 6


class Unclear(Exception):
    """There is more than one way to read the retry."""


class Merged(NamedTuple):
    slots: list[HeldOrFailed]
    withdrawn: list[Edit]


class _Change(NamedTuple):
    """The lines that an edit takes out and puts in, whatever their place."""

    taken: frozenset[str]
    put: frozenset[str]


def merge(slots: Sequence[HeldOrFailed], new: Sequence[Edit], places: Footprints) -> Merged:
    """The slots with `new` in their places. A failure that got no answer stays."""
    return _Merger(slots, places).merged(new) if slots else Merged(list(new), [])


class _Merger:
    def __init__(self, slots: Sequence[HeldOrFailed], places: Footprints) -> None:
        self._places, self._count = places, len(slots)
        self._slots = dict(enumerate(slots))
        """Those that are still there."""
        self._position: dict[int, int] = {}
        """For each new edit, the first slot that it replaces."""
        self._change = cache(_change)

    def merged(self, new: Sequence[Edit]) -> Merged:
        edits = {
            i: e for i, e in enumerate(new) if not (isinstance(e, Hunk) and changes_nothing(e))
        }
        withdrawn = [
            gone for i, e in enumerate(new) if i not in edits for gone in self._withdraw(e)
        ]
        self._pair(edits, lambda slot: _edit(slot))
        fresh = {index: edit for index, edit in edits.items() if index not in self._position}
        self._pair(fresh, self._failed_change)
        fixes = set(self._position)
        everything = {*self._held(None).values(), *edits.values()}
        for index, edit in fresh.items():
            self._replace_held(index, edit, is_fix=index in fixes)
        for at, failure in self._failed(None).items():
            self._answer(at, failure, fresh, fixes, everything)
        return Merged(self._ordered(edits), withdrawn)

    def _take(self, at: int, index: int) -> None:
        del self._slots[at]
        self._position.setdefault(index, at)

    def _held(self, beside: Edit | None) -> dict[int, Edit]:
        return {at: s for at, s in self._in_file(beside).items() if not isinstance(s, Failure)}

    def _failed(self, beside: Edit | None) -> dict[int, Failure]:
        return {at: s for at, s in self._in_file(beside).items() if isinstance(s, Failure)}

    def _in_file(self, edit: Edit | None) -> dict[int, HeldOrFailed]:
        return {a: s for a, s in self._slots.items() if not edit or self._same_file(_edit(s), edit)}

    def _same_file(self, one: Edit, other: Edit) -> bool:
        return one.path == other.path or self._places.path(one) == self._places.path(other)

    def _pair(self, edits: dict[int, Edit], key: Callable[[HeldOrFailed], object]) -> None:
        """Put each edit in the place of a slot with an equal key, one to one and in order."""
        waiting: dict[object, list[int]] = {}
        for at, slot in reversed(self._slots.items()):
            waiting.setdefault(key(slot), []).append(at)
        for index, edit in edits.items():
            if same := waiting.get(key(Failure(edit, "not_found"))):
                self._take(same.pop(), index)

    def _failed_change(self, slot: HeldOrFailed) -> object:
        """What the failure is to add, which a misquote leaves as it is."""
        if not isinstance(slot, Failure) or not isinstance(slot.edit, Hunk):
            return object()
        taken, put = self._change(slot.edit)
        is_distinct = any(len(line) >= _DISTINCT_LINE - 1 and has_word(line) for line in put)
        key = (put, bool(taken)) if is_distinct else (put, taken)
        return (self._places.path(slot.edit), key) if put or taken else object()

    def _withdraw(self, withdrawal: Edit) -> list[Edit]:
        assert isinstance(withdrawal, Hunk)
        everything = withdrawal.path in EVERYTHING
        slots = self._in_file(None if everything else withdrawal)
        if withdrawal.search.strip() and not everything:
            quoted = {at: s for at, s in slots.items() if self._names(withdrawal, _edit(s))}
            # One that names no edit can only mean the file's one failure, or its one edit.
            only = {at: slots[at] for at in self._failed(withdrawal)} or slots
            slots = quoted or only
            if len(slots) > 1:
                raise Unclear
        return [_edit(self._slots.pop(at)) for at in slots]

    def _names(self, withdrawal: Hunk, edit: Edit) -> bool:
        if not isinstance(edit, Hunk):
            return True
        lines = added_lines("", withdrawal.search)
        return lines <= added_lines("", f"{edit.search}\n{edit.replace}") or (
            self._places.of(withdrawal).fits
            and _overlap(self._places.of(withdrawal).quoted, self._places.of(edit).changed)
        )

    def _replace_held(self, index: int, edit: Edit, *, is_fix: bool) -> None:
        for at, held in self._held(edit).items():
            if self._supersedes(edit, held, is_fix=is_fix):
                self._take(at, index)

    def _supersedes(self, edit: Edit, held: Edit, *, is_fix: bool) -> bool:
        if isinstance(edit, MoveFile) or isinstance(held, MoveFile):
            return type(edit) is type(held) or isinstance(edit, DeleteFile)
        if not isinstance(edit, Hunk):
            return True  # It says what becomes of the whole file.
        if not self._places.exists(edit):
            return not edit.search and self._is_new_version(edit, held)
        if not isinstance(held, Hunk):
            if isinstance(held, DeleteFile) or self._places.of(edit).fits:
                raise Unclear  # Is it for the file as it was, or as the held edit leaves it?
            return False
        new, old = self._places.of(edit), self._places.of(held)
        if new.fits and old.fits:
            lines = [span for span in old.changed if span[0] < span[1]]
            if _overlap([span for span in new.changed if span[0] < span[1]], lines):
                if not all(any(a <= c and d <= b for a, b in new.quoted) for c, d in old.changed):
                    raise Unclear  # The rest of the held edit would be lost in silence.
                return True
            if new.changed == old.changed and not is_fix:
                return self._is_new_version(edit, held)
        builds_on_it = not self._change(held).put.isdisjoint(added_lines("", edit.search))
        if not (is_fix or builds_on_it) and self._adds_the_same(edit, held):
            raise Unclear
        return False

    def _is_new_version(self, edit: Hunk, held: Edit) -> bool:
        """Two insertions at one point are the same if they look it. Otherwise no one can tell."""
        if similarity(*(join(sorted(self._change(e).put)) for e in (edit, held))) < _ALIKE:
            raise Unclear
        return True

    def _adds_the_same(self, edit: Hunk, held: Hunk) -> bool:
        """A held insertion may have come again, from the other side or revised."""
        new, old = self._change(edit), self._change(held)
        shared = any(len(line) >= _DISTINCT_LINE and has_word(line) for line in new.put & old.put)
        grows = len(new.put) > len(new.taken) and len(old.put) > len(old.taken)
        alike = (
            not (new.taken or old.taken)
            and similarity(*(join(sorted(c.put)) for c in (new, old))) > 0.8
        )
        return grows and (shared or alike)

    def _answer(
        self, at: int, failure: Failure, edits: dict[int, Edit], fixes: set[int], all_: set[Edit]
    ) -> None:
        """`fixes` answer other failures, and so answer this one only by making its change too."""
        wanted = self._change(failure.edit).put
        made = {
            line for e in all_ if self._same_file(e, failure.edit) for line in self._change(e).put
        }
        for index, edit in edits.items():
            if self._same_file(edit, failure.edit):
                answers = self._touches(edit, failure.edit, must_add=index in fixes)
                # Part of a fix that was split. The rest may come later.
                answers = answers and not (
                    self._change(edit).put < wanted
                    and not wanted <= made
                    and self._change(edit).put
                )
            else:
                answers = index not in fixes and self._is_same_for_other_file(edit, failure)
            if answers:
                self._take(at, index)
                return

    def _touches(self, edit: Edit, failed: Edit, *, must_add: bool) -> bool:
        if isinstance(edit, MoveFile) or isinstance(failed, MoveFile):
            return type(edit) is type(failed)
        if not (isinstance(edit, Hunk) and isinstance(failed, Hunk)):
            return not must_add
        new, old = self._change(edit), self._change(failed)
        if any(map(has_word, old.put)) and old.put <= new.put:
            return True
        if must_add:
            return False
        if edit.search == failed.search or (not failed.search and new.put & old.put):
            return True
        at_its_place = _overlap(self._places.of(edit).changed, self._places.of(failed).quoted)
        at_its_edge = not (new.taken or old.taken) and _overlap(
            self._places.of(edit).quoted, self._places.of(failed).quoted
        )
        return at_its_place or at_its_edge

    def _is_same_for_other_file(self, edit: Edit, failure: Failure) -> bool:
        """The failed edit again, under the name that it should have had."""
        if failure.cause == "not_found" and self._places.path(edit) not in failure.other_paths:
            return False  # The same change in two files is common, and is two edits.
        wrong_name = (
            "not_found",
            "missing_file",
            "outside_root",
            "denied",
            "bad_target",
            "file_exists",
        )
        alike = isinstance(edit, DeleteFile | MoveFile) == isinstance(
            failure.edit, DeleteFile | MoveFile
        )
        same = self._change(edit).put == self._change(failure.edit).put
        suggested = self._places.path(edit) in failure.other_paths
        return (
            failure.cause in wrong_name
            and alike
            and same
            and (
                suggested
                or self._change(edit)
                == self._change(failure.edit)
                != _Change(frozenset(), frozenset())
            )
        )

    def _ordered(self, edits: dict[int, Edit]) -> list[HeldOrFailed]:
        ordered: list[tuple[int, int, HeldOrFailed]] = []
        latest: dict[str, int] = {}
        for index, edit in edits.items():
            # An addition stays behind the edit that it followed, which it may build on.
            path = self._places.path(edit)
            at = self._position.get(index, latest.get(path, self._count))
            at = min(
                [at, *(h for h, held in self._held(edit).items() if self._precedes(edit, held))]
            )
            latest[path] = max(at, latest.get(path, 0))
            ordered.append((at, index, edit))
        last = max(edits, default=0) + 1
        ordered += [(at, last, slot) for at, slot in self._slots.items()]
        return [slot for *_, slot in sorted(ordered, key=lambda item: item[:2])]

    def _precedes(self, edit: Edit, held: Edit) -> bool:
        """It quotes the file as it was before the held edit."""
        if not (isinstance(edit, Hunk) and isinstance(held, Hunk)):
            return isinstance(held, MoveFile)
        new = self._places.of(edit)
        return (
            bool(edit.search) and new.fits and _overlap(new.quoted, self._places.of(held).changed)
        )


def _edit(slot: HeldOrFailed) -> Edit:
    return slot.edit if isinstance(slot, Failure) else slot


def _change(edit: Edit) -> _Change:
    block = as_block(edit)
    taken, put = (
        added_lines(block.updated, block.original),
        added_lines(block.original, block.updated),
    )
    return _Change(frozenset(taken), frozenset(put))


def _overlap(left: Sequence[Span], right: Sequence[Span]) -> bool:
    return any(a == b or (a[0] < b[1] and b[0] < a[1]) for a in left for b in right)
