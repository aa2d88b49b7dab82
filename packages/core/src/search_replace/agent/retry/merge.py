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
from typing import NamedTuple

from ...parser.withdrawals import EVERYTHING
from ...plan.planner import changes_nothing
from ...types import Edit, Failure, Hunk, as_block
from .relations import Relations, Unclear
from .state import HeldOrFailed

_MOST_PAIRS = 250_000


class TooManyPairs(Exception):
    """To compare each new edit with each old one would be slow."""


class Merged(NamedTuple):
    slots: list[HeldOrFailed]
    withdrawn: list[Edit]


def merge(slots: Sequence[HeldOrFailed], new: Sequence[Edit], relations: Relations) -> Merged:
    """The slots with `new` in their places. A failure that got no answer stays."""
    if not slots:
        return Merged(list(new), [])
    merger, edits, withdrawn = _Merger(slots, relations), dict[int, Edit](), list[Edit]()
    merger.limit_pairs(sum(isinstance(edit, Hunk) and edit.search == edit.replace for edit in new))
    for index, edit in enumerate(new):
        if isinstance(edit, Hunk) and (changes_nothing(edit) or merger.is_blank_withdrawal(edit)):
            withdrawn += merger.withdraw(edit)
        else:
            edits[index] = edit
    fresh = merger.pair(edits, {**merger.held, **merger.failed_edits()}, lambda edit: edit)
    others = merger.pair(fresh, merger.failed_edits(), relations.purpose)
    merger.limit_pairs(len(edits))
    for index, edit in fresh.items():
        merger.replace_held(index, edit, is_fix=index not in others)
    merger.answer_failures(fresh, others, [*merger.held.values(), *edits.values()])
    return Merged(merger.ordered(edits), withdrawn)


class _Merger:
    def __init__(self, slots: Sequence[HeldOrFailed], relations: Relations) -> None:
        self._is, self._count = relations, len(slots)
        self.held = {at: s for at, s in enumerate(slots) if not isinstance(s, Failure)}
        self.failed = {at: s for at, s in enumerate(slots) if isinstance(s, Failure)}
        self._position: dict[int, int] = {}
        """For each new edit, the first slot that it replaces."""

    def failed_edits(self) -> dict[int, Edit]:
        return {at: failure.edit for at, failure in self.failed.items()}

    def limit_pairs(self, count: int) -> None:
        """Each of `count` new edits is about to be compared with every slot that is left."""
        if count * (len(self.held) + len(self.failed)) > _MOST_PAIRS:
            raise TooManyPairs

    def _beside(self, edit: Edit, slots: dict[int, Edit]) -> dict[int, Edit]:
        path = self._is.path(edit)
        return {a: e for a, e in slots.items() if e.path == edit.path or self._is.path(e) == path}

    def _drop(self, at: int, successor: int | None = None) -> None:
        (self.held if at in self.held else self.failed).pop(at)
        if successor is not None:
            self._position.setdefault(successor, at)

    def is_blank_withdrawal(self, hunk: Hunk) -> bool:
        """With no text on either side it makes an empty file, unless that cannot be meant."""
        if hunk.search or hunk.replace:
            return False
        quoting = {
            a: e for a, e in (self.held | self.failed_edits()).items() if as_block(e).original
        }
        return hunk.path in EVERYTHING or bool(self._beside(hunk, quoting))

    def withdraw(self, withdrawal: Hunk) -> list[Edit]:
        meant = {**self.held, **self.failed_edits()}
        if withdrawal.path not in EVERYTHING:
            meant = self._beside(withdrawal, meant)
            if not meant and withdrawal.search == "\n":
                raise Unclear  # The model wants something left out, and it is not known what.
        if withdrawal.path not in EVERYTHING and withdrawal.search.strip():
            named = {at: e for at, e in meant.items() if self._is.is_withdrawn_by(e, withdrawal)}
            # One that names no edit can only mean the file's one failure, or its one edit.
            meant = named or self._beside(withdrawal, self.failed_edits()) or meant
            if len(meant) > 1:
                raise Unclear
        for at in meant:
            self._drop(at)
        return list(meant.values())

    def pair(
        self, edits: dict[int, Edit], slots: dict[int, Edit], key: Callable[[Edit], object]
    ) -> dict[int, Edit]:
        """Put each edit in the place of a slot with an equal key, in order. Returns the rest."""
        waiting: dict[object, list[int]] = {}
        for at in sorted(slots, reverse=True):
            waiting.setdefault(key(slots[at]), []).append(at)
        for index, edit in edits.items():
            if same := waiting.get(key(edit)):
                self._drop(same.pop(), index)
        return {index: edit for index, edit in edits.items() if index not in self._position}

    def replace_held(self, index: int, edit: Edit, *, is_fix: bool) -> None:
        for at, held in self._beside(edit, self.held).items():
            if self._is.replaces(edit, held, is_fix=is_fix):
                self._drop(at, index)

    def answer_failures(
        self, edits: dict[int, Edit], spare: dict[int, Edit], everything: list[Edit]
    ) -> None:
        """An edit that is not `spare` has answered one failure, so its place proves nothing."""
        # One changed line cannot correct two, however alike they look.
        capacity = {index: max(1, *map(len, self._is.change(e))) for index, e in spare.items()}
        for at, failure in list(self.failed.items()):
            failed, wanted = failure.edit, self._is.change(failure.edit).put
            in_file = self._beside(failed, dict(enumerate(everything))).values()
            made = wanted.intersection(line for e in in_file for line in self._is.change(e).put)
            beside = self._beside(failed, edits)
            answers = [i for i, edit in beside.items() if self._is.covers(edit, failed)]
            for index, edit in spare.items():
                # Part of a fix that was split, whose rest may come later, answers nothing yet.
                is_part = made < wanted and frozenset() < self._is.change(edit).put < wanted
                is_part = is_part and bool(as_block(failed).original)
                may_answer = index in beside and not is_part and capacity[index] > 0
                if may_answer and self._is.touches(edit, failed):
                    capacity[index] -= isinstance(edit, Hunk)
                    answers.append(index)
                elif index not in beside and capacity[index] and self._is.renames(edit, failure):
                    capacity[index] = 0
                    answers.append(index)
            if answers:
                self._drop(at, answers[0])

    def ordered(self, edits: dict[int, Edit]) -> list[HeldOrFailed]:
        ordered: list[tuple[int, int, HeldOrFailed]] = []
        latest: dict[str, int] = {}
        for index, edit in edits.items():
            # An addition stays behind the edit that it followed, which it may build on.
            path, held = self._is.path(edit), self._beside(edit, self.held)
            at = self._position.get(index, latest.get(path, self._count))
            at = min([at, *(before for before, e in held.items() if self._is.precedes(edit, e))])
            latest[path] = max(at, latest.get(path, 0))
            ordered.append((at, index, edit))
        last = max(edits, default=0) + 1
        ordered += [
            (at, last, slot) for slots in (self.held, self.failed) for at, slot in slots.items()
        ]
        return [slot for *_, slot in sorted(ordered, key=lambda item: item[:2])]
