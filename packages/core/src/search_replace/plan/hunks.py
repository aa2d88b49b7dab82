"""A plan's changes as hunks, which a person can approve one by one."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from io import BytesIO
from itertools import pairwise
from typing import NamedTuple

from ..text.diff import diff
from ..text.lines import differences
from ..text.notebook import is_notebook
from ..types import Edit, FileChange, PartEdit

_NEAR_LINES = 6  # As in a diff, changes whose context meets are one hunk.


class _Stretch(NamedTuple):
    """Lines of a file that give way to others. With no `stop`, all of the file's change."""

    path: str
    start: int = 0
    stop: int | None = None
    new: bytes = b""


@dataclass(frozen=True, slots=True)
class PlanHunk:
    """A part of a plan that is written or left as one. A move is one hunk, with both its ends."""

    paths: tuple[str, ...]
    diff: str
    _stretches: tuple[_Stretch, ...] = field(repr=False)

    @property
    def path(self) -> str:
        """Its file, or the first of them."""
        return self.paths[0]


def hunks_of(changes: Sequence[FileChange], edits: Sequence[Edit]) -> tuple[PlanHunk, ...]:
    sources = {change.moved_from for change in changes}
    words = {s: lines for c in changes for s, lines in _stretches(c, c.path in sources)}
    groups = {stretch: [stretch] for stretch in words}
    for one, other in (*_near(list(words)), *_moves(changes, edits, words)):
        if groups[one] is not groups[other]:
            groups[one].extend(joining := groups[other])
            groups.update(dict.fromkeys(joining, groups[one]))
    by_path = {change.path: change for change in changes}
    hunks = []
    for group in {id(group): group for group in groups.values()}.values():
        paths = tuple(dict.fromkeys(stretch.path for stretch in group))
        shown = diff(_narrowed([by_path[path] for path in paths], group), None, {})
        hunks.append(PlanHunk(paths, shown, tuple(group)))
    return tuple(hunks)


def only(changes: Sequence[FileChange], hunks: Iterable[PlanHunk]) -> list[FileChange]:
    return _narrowed(changes, [stretch for hunk in hunks for stretch in hunk._stretches])


def _narrowed(changes: Sequence[FileChange], stretches: Collection[_Stretch]) -> list[FileChange]:
    kept = []
    for change in changes:
        own = sorted((s for s in stretches if s.path == change.path), reverse=True)
        if own and own[0].stop is not None:
            lines = _lines(change.before)
            for _, start, stop, new in own:
                lines[start:stop] = [new]
            change = replace(change, after=b"".join(lines))
        kept += [change] if own else []
    return kept


class _Words(NamedTuple):
    """The lines with words that a stretch removes and adds, without their margins."""

    removed: set[bytes]
    added: set[bytes]


def _stretches(change: FileChange, is_moved: bool) -> Iterator[tuple[_Stretch, _Words]]:
    old, new = _lines(change.before), _lines(change.after)
    # Half of a notebook's JSON is no notebook, and in UTF-16 a line break is not one byte.
    has_lines = not is_notebook(change.path) and b"\0" not in (change.before or b"")
    if change.kind != "update" or change.moved_from or is_moved or not has_lines:
        yield _Stretch(change.path), _words(old, new)
        return
    for start, stop, low, high in differences(_as_text(old), _as_text(new)):
        stretch = _Stretch(change.path, start, stop, b"".join(new[low:high]))
        yield stretch, _words(old[start:stop], new[low:high])


def _near(stretches: Sequence[_Stretch]) -> Iterator[tuple[_Stretch, _Stretch]]:
    for above, below in pairwise(stretches):
        if above.path == below.path and below.start - (above.stop or 0) <= _NEAR_LINES:
            yield above, below


def _moves(
    changes: Sequence[FileChange], edits: Sequence[Edit], words: dict[_Stretch, _Words]
) -> Iterator[tuple[_Stretch, _Stretch]]:
    """A file that moves, a part with `move_to`, and lines that go here and mostly arrive there."""
    for change in changes:
        if change.moved_from and _Stretch(change.moved_from) in words:
            yield _Stretch(change.moved_from), _Stretch(change.path)
    sources = {edit.path for edit in edits if isinstance(edit, PartEdit) and edit.move_to}
    arrivals = defaultdict[bytes, list[_Stretch]](list)
    for stretch, (_, added) in words.items():
        for line in added:
            arrivals[line].append(stretch)
    for stretch, (removed, _) in words.items():
        moved = removed & arrivals.keys()
        if stretch.path in sources or 2 * len(moved) >= len(removed):
            yield from ((stretch, other) for line in moved for other in arrivals[line])


def _words(old: Sequence[bytes], new: Sequence[bytes]) -> _Words:
    before, after = (
        {x.strip() for x in side if re.search(rb"[\w\x80-\xff]", x)} for side in (old, new)
    )
    return _Words(before - after, after - before)


def _lines(data: bytes | None) -> list[bytes]:
    return BytesIO(data or b"").readlines()


def _as_text(lines: Sequence[bytes]) -> list[str]:
    return [line.decode("latin-1") for line in lines]
