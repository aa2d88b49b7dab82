"""What one edit is to another, judged by their changes and by their places in the file."""

import re
from functools import cache
from typing import NamedTuple

from ...plan.footprints import Footprints, Span
from ...text.lines import added_lines, has_word, join, normalized_lines, similarity
from ...types import DeleteFile, Edit, Failure, Hunk, MoveFile, as_block

_REVISED = 0.5
_NEARLY_THE_SAME = 0.8
_DISTINCT_LINE = 5
_WRONG_NAME = ("missing_file", "outside_root", "denied", "bad_target", "file_exists")


class Unclear(Exception):
    """There is more than one way to read the retry."""


class Change(NamedTuple):
    """The lines that an edit takes out and puts in, whatever their place."""

    taken: frozenset[str]
    put: frozenset[str]


class Relations:
    def __init__(self, places: Footprints) -> None:
        self._places, self.path, self.change = places, places.path, cache(_change)

    def purpose(self, edit: Edit) -> object:
        """Equal for two hunks that make one change. A misquote leaves the new lines as they are."""
        taken, put = self.change(edit)
        if not isinstance(edit, Hunk) or not (taken or put):
            return object()
        return self.path(edit), put, bool(taken) if any(map(_is_distinct, put)) else taken

    def is_withdrawn_by(self, edit: Edit, withdrawal: Hunk) -> bool:
        if not isinstance(edit, Hunk):
            return True
        if added_lines("", withdrawal.search) <= added_lines("", f"{edit.search}\n{edit.replace}"):
            return True
        place = self._places.of(withdrawal)
        return place.fits and _overlap(place.quoted, self._places.of(edit).changed)

    def replaces(self, edit: Edit, held: Edit, *, is_fix: bool) -> bool:
        """Whether `edit` is a new version of a held edit in its file. Raises `Unclear`."""
        if isinstance(edit, MoveFile) or isinstance(held, MoveFile):
            return type(edit) is type(held) or isinstance(edit, DeleteFile)
        if not isinstance(edit, Hunk):
            return True  # It says what becomes of the whole file.
        if not self._places.exists(edit):
            return not edit.search and self._is_revision(edit, held)
        if not isinstance(held, Hunk):
            if isinstance(held, DeleteFile) or self._places.of(edit).fits:
                raise Unclear  # Is it for the file as it was, or as the held edit leaves it?
            return False
        new, old = self._places.of(edit), self._places.of(held)
        if new.fits and old.fits and _overlap(_lines(new.changed), _lines(old.changed)):
            if not all(any(a <= c and d <= b for a, b in new.changed) for c, d in old.changed):
                raise Unclear  # The rest of the held edit would be lost in silence.
            return True
        if is_fix or not self.change(held).put.isdisjoint(added_lines("", edit.search)):
            return False  # It answers a failure, or builds on what the held edit writes.
        if new.fits and new.changed == old.changed:
            return self._is_same_insertion(edit, held)
        if self._adds_the_same(edit, held):
            raise Unclear
        return False

    def _likeness(self, one: Edit, other: Edit) -> float:
        return similarity(*(join(sorted(self.change(edit).put)) for edit in (one, other)))

    def _is_revision(self, edit: Hunk, held: Edit) -> bool:
        """Two texts for one new file are the same if they look it. Otherwise no one can tell."""
        if self._likeness(edit, held) < _REVISED:
            raise Unclear
        return True

    def _is_same_insertion(self, edit: Hunk, held: Hunk) -> bool:
        """`import re` may be meant as well as `import os`, or in its place."""
        if self.change(held).put <= self.change(edit).put or self._subject(edit) == self._subject(
            held
        ):
            return True
        raise Unclear

    def _subject(self, hunk: Hunk) -> str:
        """What the first new line defines or calls: its text up to a `=`, a `:` or a bracket."""
        first = next((x for x in normalized_lines(hunk.replace) if x in self.change(hunk).put), "")
        return re.split(r"[=:(]", first)[0]

    def _adds_the_same(self, edit: Hunk, held: Hunk) -> bool:
        """A held insertion may have come again, from the other side or revised."""
        new, old = self.change(edit), self.change(held)
        if len(new.put) <= len(new.taken) or len(old.put) <= len(old.taken):
            return False
        alike = not (new.taken or old.taken) and self._likeness(edit, held) > _NEARLY_THE_SAME
        return alike or any(map(_is_distinct, new.put & old.put))

    def covers(self, edit: Edit, failed: Edit) -> bool:
        """Whether `edit` makes the failed edit's change, among others."""
        wanted = self.change(failed).put
        return any(map(has_word, wanted)) and wanted <= self.change(edit).put

    def touches(self, edit: Edit, failed: Edit) -> bool:
        """Whether `edit` is at the place of a failed edit in its file."""
        if not (isinstance(edit, Hunk) and isinstance(failed, Hunk)):
            return isinstance(edit, MoveFile) == isinstance(failed, MoveFile)
        new, old = self.change(edit), self.change(failed)
        if edit.search == failed.search or (not failed.search and new.put & old.put):
            return True
        here, there = self._places.of(edit), self._places.of(failed)
        inserts = not (new.taken or old.taken)
        near = _overlap(here.quoted if inserts else here.changed, there.quoted)
        # The likely place of a misquote is itself a guess, so the texts must be kin too.
        return near and (inserts or self._are_kin(new, old))

    @staticmethod
    def _are_kin(new: Change, old: Change) -> bool:
        sides = zip(new, old, strict=True)
        return any(
            similarity(a, b) >= _REVISED for x, y in sides for a in x for b in sorted(y)[:20]
        )

    def renames(self, edit: Edit, failure: Failure) -> bool:
        """Whether `edit` is the failed one again, under the name that it should have had."""
        new, old = self.change(edit), self.change(failure.edit)
        same_kind = isinstance(edit, DeleteFile) == isinstance(failure.edit, DeleteFile)
        if self.path(edit) in failure.other_paths:
            return same_kind and new.put == old.put
        # The same change in two files that both exist is common, and is two edits.
        return failure.cause in _WRONG_NAME and new == old and any(new)

    def precedes(self, edit: Edit, held: Edit) -> bool:
        """Whether `edit` quotes the file as it was before the held edit."""
        if not (isinstance(edit, Hunk) and isinstance(held, Hunk)):
            return isinstance(held, MoveFile) and edit.path != held.to
        new = self._places.of(edit)
        return (
            bool(edit.search) and new.fits and _overlap(new.quoted, self._places.of(held).changed)
        )


def _change(edit: Edit) -> Change:
    block = as_block(edit)
    old, new = block.original, block.updated
    return Change(frozenset(added_lines(new, old)), frozenset(added_lines(old, new)))


def _is_distinct(line: str) -> bool:
    return len(line) >= _DISTINCT_LINE and has_word(line)


def _lines(spans: list[Span]) -> list[Span]:
    """Without the points at which lines are only inserted."""
    return [span for span in spans if span[0] < span[1]]


def _overlap(left: list[Span], right: list[Span]) -> bool:
    return any(a == b or (a[0] < b[1] and b[0] < a[1]) for a in left for b in right)
