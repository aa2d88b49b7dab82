"""What a new edit is to a held one: a new version of it, an addition, or unclear."""

import re
from functools import cache
from typing import NamedTuple

from ...text.lines import added_lines, has_word, join, normalized_lines, similarity
from ...types import DeleteFile, Edit, Hunk, MoveFile, PartEdit, as_block
from .places import Places, Span, overlap

_REVISED = 0.5
_NEARLY_THE_SAME = 0.8
_DISTINCT_LINE = 5


class Unclear(Exception):
    """There is more than one way to read the retry."""


class Change(NamedTuple):
    """The lines that an edit takes out and puts in, whatever their place."""

    taken: frozenset[str]
    put: frozenset[str]


class Relations:
    def __init__(self, places: Places) -> None:
        self._places, self.change = places, cache(_change)

    def is_withdrawn_by(self, edit: Edit, withdrawal: Hunk) -> bool:
        if not isinstance(edit, Hunk | PartEdit):
            return True
        if added_lines("", withdrawal.search) <= added_lines(
            "", f"{edit.symbol}\n{edit.search}\n{edit.replace}"
        ):
            return True
        place = self._places.of(withdrawal)
        return place.fits and overlap(place.quoted, self._places.of(edit).changed)

    def at_same_lines(self, edit: Edit, held: Edit) -> bool:
        if not (isinstance(edit, Hunk | PartEdit) and isinstance(held, Hunk | PartEdit)):
            return False
        if self._places.path(edit) != self._places.path(held):
            return False
        new, old = self._places.of(edit), self._places.of(held)
        return new.fits and old.fits and overlap(new.changed, old.changed)

    def replaces(self, edit: Edit, held: Edit, *, is_fix: bool) -> bool:
        """Whether `edit` is a new version of a held edit in its file. Raises `Unclear`."""
        if isinstance(edit, MoveFile) or isinstance(held, MoveFile):
            return type(edit) is type(held) or isinstance(edit, DeleteFile)
        if not isinstance(edit, Hunk | PartEdit):
            return True  # It says what becomes of the whole file.
        if not self._places.exists(edit):
            return not edit.search and self._is_revision(edit, held)
        if not isinstance(held, Hunk | PartEdit):
            if isinstance(held, DeleteFile) or self._places.of(edit).fits:
                raise Unclear  # Is it for the file as it was, or as the held edit leaves it?
            return False
        new, old = self._places.of(edit), self._places.of(held)
        if new.fits and old.fits and overlap(_lines(new.changed), _lines(old.changed)):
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

    def _is_revision(self, edit: Edit, held: Edit) -> bool:
        """Two texts for one new file are the same if they look it. Otherwise no one can tell."""
        if self._likeness(edit, held) < _REVISED:
            raise Unclear
        return True

    def _is_same_insertion(self, edit: Edit, held: Edit) -> bool:
        """`import re` may be meant as well as `import os`, or in its place."""
        if self.change(held).put <= self.change(edit).put or self._subject(edit) == self._subject(
            held
        ):
            return True
        raise Unclear

    def _subject(self, hunk: Edit) -> str:
        """What the first new line defines or calls: its text up to a `=`, a `:` or a bracket."""
        first = next(
            (x for x in normalized_lines(as_block(hunk).updated) if x in self.change(hunk).put), ""
        )
        return re.split(r"[=:(]", first)[0]

    def _adds_the_same(self, edit: Edit, held: Edit) -> bool:
        """A held insertion may have come again, from the other side or revised."""
        new, old = self.change(edit), self.change(held)
        if len(new.put) <= len(new.taken) or len(old.put) <= len(old.taken):
            return False
        alike = not (new.taken or old.taken) and self._likeness(edit, held) > _NEARLY_THE_SAME
        return alike or any(map(_is_distinct, new.put & old.put))

    def precedes(self, edit: Edit, held: Edit) -> bool:
        """Whether `edit` quotes the file as it was before the held edit."""
        if not (isinstance(edit, Hunk | PartEdit) and isinstance(held, Hunk | PartEdit)):
            return isinstance(held, MoveFile) and edit.path != held.to
        new = self._places.of(edit)
        return bool(edit.search) and new.fits and overlap(new.quoted, self._places.of(held).changed)


def _change(edit: Edit) -> Change:
    block = as_block(edit)
    old, new = block.original, block.updated
    return Change(frozenset(added_lines(new, old)), frozenset(added_lines(old, new)))


def _is_distinct(line: str) -> bool:
    return len(line) >= _DISTINCT_LINE and has_word(line)


def _lines(spans: list[Span]) -> list[Span]:
    """Without the points at which lines are only inserted."""
    return [span for span in spans if span[0] < span[1]]
