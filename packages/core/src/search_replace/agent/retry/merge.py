"""Join the edits of a retry to those that are held.

Each new edit, in this order of trust: makes the very change of a failed edit; is the twin of a
held or failed one; changes the same lines as a held one; fixes a failure in its file; is extra.
"""

import posixpath
from collections.abc import Callable, Sequence
from functools import cache, lru_cache

from ...plan.planner import Footprint, Planner
from ...text.lines import added_lines, has_word, normalized_lines
from ...types import Edit, Failure, Hunk, MoveFile, as_block
from .state import HeldOrFailed

_WRONG_PATH = ("missing_file", "outside_root", "denied", "bad_target", "not_found", "file_exists")


def merge(
    slots: Sequence[HeldOrFailed], new: Sequence[Edit], planner: Callable[[], Planner]
) -> list[HeldOrFailed]:
    """The slots with `new` in their places. A failure that got no answer stays."""
    if not slots:
        return list(new)
    merger = _Merger(slots, new, cache(lambda hunk: planner().footprint(hunk)))
    merger.pair(_is_same_edit)
    merger.pair(_makes_failed_change)
    others = merger.unplaced()
    merger.pair(lambda slot, edit: _is_twin(slot, edit, planner().exists))
    merger.supersede(others)
    merger.fix_by_file()
    return merger.result()


def _edit(slot: HeldOrFailed) -> Edit:
    return slot.edit if isinstance(slot, Failure) else slot


def _path(item: HeldOrFailed) -> str:
    return posixpath.normpath(item.path)


@lru_cache(maxsize=256)
def _change(edit: Edit) -> tuple[set[str], set[str]]:
    """The non-blank lines that an edit takes out and puts in."""
    block = as_block(edit)
    return added_lines(block.updated, block.original), added_lines(block.original, block.updated)


def _is_same_edit(slot: HeldOrFailed, new: Edit) -> bool:
    return _edit(slot) == new


def _makes_failed_change(slot: HeldOrFailed, new: Edit) -> bool:
    if not isinstance(slot, Failure) or not any(_change(new)):
        return False
    if _path(slot) == _path(new):
        return _change(slot.edit) == _change(new)
    return slot.cause in _WRONG_PATH and _change(slot.edit) == _change(new)


def _is_twin(slot: HeldOrFailed, new: Edit, exists: Callable[[str], bool]) -> bool:
    old = _edit(slot)
    if _path(old) != _path(new) or type(old) is not type(new):
        return False
    if isinstance(old, Hunk) and isinstance(new, Hunk):
        same = (old.search.rstrip("\n"), old.anchors) == (new.search.rstrip("\n"), new.anchors)
        placed_alike = isinstance(slot, Failure) or old.line == new.line
        return (
            same
            and placed_alike
            and bool(old.search or old.replace == new.replace or not exists(new.path))
        )
    return True


def _overlap(left: tuple[int, int], right: tuple[int, int]) -> bool:
    return left == right or (left[0] < right[1] and right[0] < left[1])


class _Merger:
    def __init__(
        self,
        slots: Sequence[HeldOrFailed],
        new: Sequence[Edit],
        footprint: Callable[[Hunk], Footprint | None],
    ) -> None:
        self._slots, self._new, self._footprint = slots, new, footprint
        self._open = dict(enumerate(slots))
        """The slots that no new edit has taken."""
        self._unplaced = dict(enumerate(new))
        self._place: dict[int, int] = {}
        """For each new edit, the slot at which it goes."""

    def _take(self, index: int, at: int) -> None:
        self._unplaced.pop(index, None)
        self._place.setdefault(index, at)
        del self._open[at]

    def pair(self, belongs: Callable[[HeldOrFailed, Edit], bool]) -> None:
        """One to one, and in order."""
        for index, edit in list(self._unplaced.items()):
            at = next((at for at, slot in self._open.items() if belongs(slot, edit)), None)
            if at is not None:
                self._take(index, at)

    def _held(self, edit: Edit) -> list[tuple[int, Edit]]:
        found = self._open.items()
        return [(i, s) for i, s in found if not isinstance(s, Failure) and _path(s) == _path(edit)]

    def _failed(self, edit: Edit) -> list[tuple[int, Failure]]:
        found = self._open.items()
        return [(i, s) for i, s in found if isinstance(s, Failure) and _path(s) == _path(edit)]

    def _prints(self, new: Edit, held: Edit) -> tuple[Footprint, Footprint] | None:
        if isinstance(new, Hunk) and isinstance(held, Hunk) and new.search and held.search:
            left, right = self._footprint(new), self._footprint(held)
            return (left, right) if left and right else None
        return None

    def unplaced(self) -> dict[int, Edit]:
        return dict(self._unplaced)

    def supersede(self, edits: dict[int, Edit]) -> None:
        for index, edit in edits.items():
            whole_file = not isinstance(edit, Hunk | MoveFile)
            for at, held in self._held(edit):
                prints = self._prints(edit, held)
                same_lines = prints and any(
                    _overlap(a, b) for a in prints[0].changed for b in prints[1].changed
                )
                if same_lines or (whole_file and isinstance(held, Hunk)):
                    self._take(index, at)
            # One edit may do the work of several that failed.
            taken, put = _change(edit)
            for at, failure in self._failed(edit):
                lost, wanted = _change(failure.edit)
                covered = wanted <= put if any(map(has_word, wanted)) else lost and lost <= taken
                clashed = failure.cause == "changed_earlier" and index in self._place
                alone = not any(
                    wanted <= _change(e)[1] for e in self._unplaced.values() if e != edit
                )
                if whole_file or clashed or (covered and alone and failure.cause != "ambiguous"):
                    self._take(index, at)

    def fix_by_file(self) -> None:
        for index, edit in list(self._unplaced.items()):
            quoted = set(normalized_lines(as_block(edit).original + "\n" + as_block(edit).updated))

            def likeness(item: tuple[int, Failure], quoted: set[str] = quoted) -> int:
                block = as_block(item[1].edit)
                return len(
                    quoted.intersection(normalized_lines(block.original + "\n" + block.updated))
                )

            failed = self._failed(edit)
            misplaced = [
                (at, slot)
                for at, slot in self._open.items()
                if isinstance(slot, Failure) and _path(edit) in slot.other_paths
            ]
            if failed or misplaced:
                self._take(index, max(failed or misplaced, key=likeness)[0])

    def result(self) -> list[HeldOrFailed]:
        places: dict[int, int] = {}
        for index, edit in enumerate(self._new):
            # An extra edit stays behind the one that it followed, which it may build on.
            kin = [places[i] for i in range(index) if _path(self._new[i]) == _path(edit)]
            at = self._place.get(index, max(kin, default=len(self._slots)))
            for held_at, held in self._held(edit):
                prints = self._prints(edit, held)
                quotes_its_lines = prints and any(
                    _overlap(prints[0].quoted, b) for b in prints[1].changed
                )
                if quotes_its_lines or isinstance(held, MoveFile):
                    at = min(at, held_at)
            places[index] = at
        ordered: list[tuple[int, int, HeldOrFailed]] = [
            (at, i, self._new[i]) for i, at in places.items()
        ]
        ordered += [(at, len(self._new), slot) for at, slot in self._open.items()]
        return [slot for *_, slot in sorted(ordered, key=lambda item: item[:2])]
