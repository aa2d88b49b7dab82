"""Which cell of a notebook each new cell is, so that its outputs and its id stay with it."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ..errors import TargetError
from .lines import align, similarity

_MOST_PAIRS = 10_000
_SAME_CELL = 0.5
_UNCLEAR = "it is unclear which cell is which, and outputs could be lost. Edit one cell at a time"


class Cell(NamedTuple):
    kind: str
    source: str


def origins_of(
    old: Sequence[Cell], new: Sequence[Cell], has_hidden: Sequence[bool], reached: range | None
) -> list[int | None]:
    """For each new cell, the old one that it is. Cells outside `reached` have not changed."""
    start, below = (reached.start, len(old) - reached.stop) if reached else (0, 0)
    if start + below > len(new):
        start = below = 0
    end, new_end = len(old) - below, len(new) - below
    inner = _origins(
        old[start:end], new[start:new_end], has_hidden[start:end], is_local=bool(reached)
    )
    return [
        *range(start),
        *(None if at is None else start + at for at in inner),
        *range(end, len(old)),
    ]


def _origins(
    old: Sequence[Cell], new: Sequence[Cell], has_hidden: Sequence[bool], *, is_local: bool
) -> list[int | None]:
    """The same cell, or one that has moved, or one that was changed where it stood, or both."""
    runs = align(list(map(repr, old)), list(map(repr, new)))
    origins = {j: i for run in runs if run.same for i, j in zip(run.old, run.new, strict=True)}
    free = {old[i]: i for run in runs if not run.same for i in run.old}
    moved = {j: free.pop(cell) for j, cell in enumerate(new) if j not in origins and cell in free}
    copies = Counter(old)
    equal = {cell for i, cell in enumerate(old) if copies[cell] > 1 and has_hidden[i]}
    if equal and not _keep_their_places(equal, old, new, has_moves=bool(moved)):
        raise TargetError(_UNCLEAR)
    origins |= moved
    for run in runs:
        taken = set(origins.values()) if not run.same else set(run.old)
        gone, come = (
            [i for i in run.old if i not in taken],
            [j for j in run.new if j not in origins],
        )
        origins |= _changed(old, new, gone, come, has_hidden, keeps_first=is_local)
    gone = sorted({*range(len(old))}.difference(origins.values()))
    origins |= _alike(old, new, gone, [j for j in range(len(new)) if j not in origins])
    return [origins.get(j) for j in range(len(new))]


def _keep_their_places(
    equal: set[Cell], old: Sequence[Cell], new: Sequence[Cell], *, has_moves: bool
) -> bool:
    """Cells with equal text can be told apart only by their order."""
    before, after = ([cell for cell in cells if cell in equal] for cells in (old, new))
    is_in_place = len(old) == len(new) and all(
        cell == old[j] for j, cell in enumerate(new) if cell in equal
    )
    return not after or (not has_moves and (before == after or is_in_place))


def _changed(
    old: Sequence[Cell],
    new: Sequence[Cell],
    gone: list[int],
    come: list[int],
    has_hidden: Sequence[bool],
    *,
    keeps_first: bool,
) -> dict[int, int]:
    """Pair cells by likeness, and the rest by place. An edit that starts in a cell keeps it."""
    origins = _alike(old, new, gone, come)
    gone, come = (
        [i for i in gone if i not in origins.values()],
        [j for j in come if j not in origins],
    )
    if keeps_first and gone[:1] == come[:1] == [0]:
        origins[come.pop(0)] = gone.pop(0)
    same_kinds = [old[i].kind for i in gone] == [new[j].kind for j in come]
    if same_kinds or len(gone) == len(come) == 1:
        return origins | dict(zip(come, gone, strict=True))
    if any(has_hidden[i] and old[i].kind == new[j].kind for i in gone for j in come):
        raise TargetError(_UNCLEAR)
    return origins


def _alike(
    old: Sequence[Cell], new: Sequence[Cell], gone: list[int], come: list[int]
) -> dict[int, int]:
    origins: dict[int, int] = {}
    pairs = [(i, j) for i in gone for j in come] if len(gone) * len(come) <= _MOST_PAIRS else []
    for likeness, i, j in sorted(
        ((_likeness(old[i], new[j]), i, j) for i, j in pairs), reverse=True
    ):
        if likeness >= _SAME_CELL and j not in origins and i not in origins.values():
            origins[j] = i
    return origins


def _likeness(old: Cell, new: Cell) -> float:
    has_grown = old.source and old.source in new.source
    return max(similarity(old.source, new.source), _SAME_CELL if has_grown else 0)
